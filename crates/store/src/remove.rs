//! Takes a run out of a store.

use std::collections::BTreeSet;
use std::time::Duration;

use testsift_source::{Budget, MAX_LOG_SIZE};

use crate::catalog::Change;
use crate::error::{Result, StoreError};
use crate::inputs::Input;
use crate::lease::Lease;
use crate::manifest::{Manifest, Rows, Segment, count};
use crate::purge::{Purge, has_dead_rows};
use crate::{Progress, RunPattern, Store, compact, regrade, sweep};

impl Store {
    /// Removes the attempts of a run, given as `RUN`, `RUN/MODEL` or a glob of either, and returns how many there were.
    ///
    /// They leave every table at once. Their files are deleted by the first ingest an hour later, or
    /// with `purge` now, which works on a full disk, and fails any query or ingest that is running.
    pub fn remove(&self, run: &str, purge: bool) -> Result<usize> {
        let _lease = Lease::take(&self.objects);
        let before = self.manifest()?;
        let mut runs = BTreeSet::new();
        for segment in &before.segments {
            let note = |_, input: Input| _ = runs.insert((input.attempt.labels.run, input.attempt.labels.model));
            segment.look_up(&self.objects, |_, _| true, note)?;
        }
        let pattern = RunPattern::new(run).among(runs.iter().map(|(run, model)| (&**run, model.as_deref())));
        runs.retain(|(run, model)| pattern.matches(run, model.as_deref()));
        if runs.is_empty() && !(purge && before.unpurged.contains(run)) {
            return Err(StoreError::NoSuchRun { run: run.to_owned() });
        }

        let (mut removed, mut touched) = (0, BTreeSet::new());
        let mut take_out = |manifest: &mut Manifest| {
            let mut found = 0;
            for segment in &mut manifest.segments {
                let mut rows = Rows::new();
                let note = |row, input: Input| {
                    if runs.contains(&(input.attempt.labels.run, input.attempt.labels.model)) {
                        rows.insert(row..row + 1);
                    }
                };
                segment.look_up(&self.objects, |_, _| true, note)?;
                found += count(&rows);
                touched.extend((!rows.is_empty()).then_some(segment.id));
                segment.kill(&rows);
            }
            removed = found.max(removed);
            runs.iter().for_each(|(run, model)| manifest.phases.forget(run, model.as_deref()));
            manifest.archives.clear();
            manifest.unpurged.insert(run.to_owned());
            Ok(())
        };
        if purge {
            let purge = Purge::new(self)?;
            let purged = purge.with_room(|| self.commit(&mut take_out)).and_then(|_| self.purge(&purge));
            purged.and(purge.with_room(|| purge.restore_copy()))?;
        } else {
            self.commit(take_out)?;
            self.rewrite(|segment| touched.contains(&segment.id))?;
        }
        Ok(removed)
    }

    /// Writes these segments again, so that no file that counts keeps a removed log, and brings all rows up to date.
    fn rewrite(&self, is_due: impl Fn(&Segment) -> bool) -> Result<()> {
        let draft = self.manifest()?.catalog.draft(Some(&self.objects), &Change::default())?;
        let manifest = draft.commit(self, &Change::default())?;
        let due: Vec<_> = manifest.segments.iter().filter(|it| is_due(it) || it.needs_rewriting()).collect();
        let (budget, progress) = (Budget::new(MAX_LOG_SIZE), Progress::default());
        compact::rewrite(self, &manifest, &due, &budget, &progress)?;
        regrade::regrade(self, &budget, &progress).map(drop)
    }

    fn purge(&self, purge: &Purge<'_>) -> Result<()> {
        match purge.with_room(|| self.rewrite(has_dead_rows)) {
            Err(error) if error.is_full_disk() => {
                let shrunk = purge.shrink_segments();
                // Rows that are only out of date can wait for an ingest, but missing ones cannot.
                if self.manifest()?.segments.iter().any(|segment| !segment.underived().is_empty()) {
                    purge.with_room(|| self.rewrite(|_| false)).map_err(|error| match error.is_full_disk() {
                        true => StoreError::NoRoomToDerive,
                        false => error,
                    })?;
                }
                shrunk?;
            }
            rewritten => rewritten?,
        }
        purge.with_room(|| sweep::sweep(self, Duration::ZERO))?;
        let finish = |manifest: &mut Manifest| {
            manifest.unpurged.clear();
            Ok(())
        };
        purge.with_room(|| self.commit(finish)).map(drop)
    }
}

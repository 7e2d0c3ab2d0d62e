//! Takes a run out of a store.

use std::collections::BTreeSet;
use std::time::Duration;

use testsift_source::{Budget, MAX_LOG_SIZE};

use crate::catalog::Change;
use crate::error::{Result, StoreError};
use crate::inputs::Input;
use crate::lease::Lease;
use crate::manifest::{Rows, Segment, count};
use crate::{Progress, RunPattern, Store, compact, regrade, sweep};

impl Store {
    /// Removes the attempts of a run, given as `RUN`, `RUN/MODEL` or a glob of either, and returns how many there were.
    ///
    /// They leave every table at once. Their files are deleted by the first ingest an hour later, or
    /// with `purge` now, which fails any query or ingest that is running.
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
        if runs.is_empty() {
            return Err(StoreError::NoSuchRun { run: run.to_owned() });
        }

        before.catalog.draft(Some(&self.objects), &Change::default())?.commit(self, &Change::default())?;
        let (mut removed, mut touched) = (0, BTreeSet::new());
        let manifest = self.commit(|manifest| {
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
            Ok(())
        })?;

        // So that no file keeps their logs.
        let is_due = |segment: &&Segment| touched.contains(&segment.id) || segment.needs_rewriting();
        let due: Vec<_> = manifest.segments.iter().filter(is_due).collect();
        let (budget, progress) = (Budget::new(MAX_LOG_SIZE), Progress::default());
        compact::rewrite(self, &manifest, &due, &budget, &progress)?;
        regrade::regrade(self, &budget, &progress)?;
        if purge {
            sweep::sweep(self, Duration::ZERO)?;
        }
        Ok(removed)
    }
}

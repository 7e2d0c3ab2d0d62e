//! Regrading, compaction and removal, which are one operation: a segment's live attempts are
//! derived again from their stored texts, into a new segment that supersedes it.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::attempt::{Attempt, Texts};
use crate::error::{Result, StoreError};
use crate::ingest::Workers;
use crate::segment::{Segment, TEXTS, time_after};
use crate::snapshot::Committed;
use crate::source::Budget;
use crate::{MAX_LOG_SIZE, Progress, Snapshot, Store};

/// A segment is small below both of these.
const SMALL_ATTEMPTS: usize = 1024;
const SMALL_BYTES: u64 = 2 << 20;
/// How many small segments it takes for them to be merged.
const TOO_MANY: usize = 16;
/// How long a superseded file stays, for the queries that are still reading it.
pub(crate) const GRACE: Duration = Duration::from_secs(3600);

/// Brings stale attempts up to date, compacts what `compactable` already had, and deletes what is
/// long dead. Returns how many attempts were stale.
pub(crate) fn upkeep(
    snapshot: &Snapshot,
    compactable: Option<&Snapshot>,
    budget: &Budget,
    progress: &Progress,
) -> Result<usize> {
    let old: BTreeSet<_> = compactable.iter().flat_map(|before| &before.segments).map(|old| old.segment.id).collect();
    let is_old = |committed: &Committed| old.contains(&committed.segment.id);
    let is_small = |committed: &Committed| {
        committed.newest < SMALL_ATTEMPTS
            && committed.segment.files.get(TEXTS).is_none_or(|file| file.size < SMALL_BYTES)
    };
    let merge = snapshot.live_segments().filter(|live| is_old(live) && is_small(live)).count() >= TOO_MANY;
    let is_wasteful = |live: &Committed| merge && is_small(live) || live.newest * 2 < live.rows;
    let due: Vec<_> =
        snapshot.live_segments().filter(|live| live.stale > 0 || is_old(live) && is_wasteful(live)).collect();
    rewrite(snapshot, &due, budget, progress, |_| {})?;
    sweep(snapshot, GRACE)?;
    Ok(snapshot.stale())
}

/// Supersedes `segments` with new ones, in which each attempt is as `edit` leaves it.
pub(crate) fn rewrite(
    snapshot: &Snapshot,
    segments: &[&Committed],
    budget: &Budget,
    progress: &Progress,
    edit: impl Fn(&mut Attempt) + Sync,
) -> Result<()> {
    if segments.is_empty() {
        return Ok(());
    }
    let objects = &snapshot.objects;
    let derivation = snapshot.catalog.derivation(objects, None)?;
    let attempts: usize = segments.iter().map(|committed| committed.newest).sum();
    progress.expect(attempts);
    let workers = Workers { objects, derivation: &derivation, progress, after: snapshot.latest_time() };
    // Each worker leaves a last, partial segment, so many workers would undo a compaction.
    workers.run(segments, attempts.div_ceil(SMALL_ATTEMPTS), |Committed { segment, .. }, sink| {
        segment.fill(objects, snapshot.newest_in(segment)?, budget, |mut attempt| {
            edit(&mut attempt);
            sink.add(&attempt).map(drop)
        })
    })
}

/// Deletes the files that no query begun in the last `grace` can be reading, and that no writer will commit.
pub(crate) fn sweep(snapshot: &Snapshot, grace: Duration) -> Result<()> {
    let objects = &snapshot.objects;
    let cutoff = time_after(0).saturating_sub(i64::try_from(grace.as_micros()).unwrap_or(i64::MAX));
    let is_settled =
        |segment: &Segment| segment.files.values().all(|file| file.last_modified.timestamp_micros() <= cutoff);
    let mut settled = Segment::list(objects)?;
    settled.retain(is_settled);
    let mut doomed: Vec<_> = settled.iter().filter(|segment| !segment.is_committed()).cloned().collect();
    // A segment may go once those that supersede it have themselves been there for long enough.
    let dead: BTreeSet<_> =
        snapshot.segments.iter().filter(|dead| dead.newest == 0).map(|dead| dead.segment.id).collect();
    if settled.iter().any(|segment| dead.contains(&segment.id)) {
        let then = Snapshot::of(objects, settled);
        // Another process is sweeping, and will finish the job.
        if matches!(then, Err(StoreError::Missing { .. })) {
            return Ok(());
        }
        doomed.extend(then?.segments.into_iter().filter(|dead| dead.newest == 0).map(|dead| dead.segment));
    }
    doomed.iter().flat_map(Segment::commit_first).try_for_each(|file| objects.delete(&file.location))?;
    objects.delete_partial("segments", grace);
    snapshot.catalog.sweep(objects, cutoff)
}

impl Store {
    /// Removes the attempts of a run, given as `RUN` or `RUN/MODEL`, and returns how many there were.
    ///
    /// They leave every table at once. Their files are deleted by the first ingest an hour later, or
    /// with `purge` now, which fails any query or ingest that is running.
    pub fn remove(&self, run: &str, purge: bool) -> Result<usize> {
        let snapshot = self.snapshot()?;
        let is_target = |attempt: &Attempt| {
            let model = run.strip_prefix(&*attempt.labels.run).map(|rest| rest.strip_prefix('/'));
            !attempt.removed
                && (*attempt.labels.run == *run
                    || model.flatten().is_some_and(|model| Some(model) == attempt.labels.model.as_deref()))
        };
        let (mut segments, mut removed) = (Vec::new(), 0);
        for committed in snapshot.live_segments() {
            let targets = snapshot.newest_in(&committed.segment)?.values().filter(|attempt| is_target(attempt)).count();
            removed += targets;
            segments.extend((targets > 0).then_some(committed));
        }
        if removed == 0 {
            return Err(StoreError::NoSuchRun { run: run.to_owned() });
        }
        let now = time_after(snapshot.latest_time());
        rewrite(&snapshot, &segments, &Budget::new(MAX_LOG_SIZE), &Progress::default(), |attempt| {
            // A row stays to say so, or an older version in another segment would come back to life.
            if is_target(attempt) {
                (attempt.removed, attempt.read_at, attempt.texts) = (true, now, Texts::default());
                attempt.labels.instance_id = None;
            }
        })?;
        if purge {
            sweep(&self.snapshot()?, Duration::ZERO)?;
        }
        Ok(removed)
    }
}

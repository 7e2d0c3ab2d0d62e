//! Moves live attempts into new segments: to merge small ones, to free dead rows, and to migrate from format 1.

use std::collections::{BTreeMap, BTreeSet};

use testsift_source::Budget;

use crate::derivation::Derivation;
use crate::error::Result;
use crate::manifest::{Manifest, Segment, count};
use crate::segment::ConcurrentCommits;
use crate::workers::Workers;
use crate::{Progress, Store};

/// A segment is small below both of these.
const SMALL_ATTEMPTS: usize = 1024;
const SMALL_BYTES: u64 = 2 << 20;
/// So many small segments of like size are merged. Each merge makes one this many times larger, so in a loop of
/// small ingests an attempt is moved at most three times.
const TOO_MANY: usize = 16;

/// Writes again the segments of an earlier format, or that a repair left. Returns how many attempts they had.
pub(crate) fn upgrade(
    store: &Store,
    manifest: Manifest,
    budget: &Budget,
    progress: &Progress,
) -> Result<(Manifest, usize)> {
    let due: Vec<_> = manifest.segments.iter().filter(|segment| segment.needs_rewriting()).collect();
    let attempts = rewrite(store, &manifest, &due, budget, progress)?;
    if attempts == 0 {
        return Ok((manifest, 0));
    }
    let after = store.manifest()?;
    for segment in after.segments.iter().filter(|segment| !manifest.knows(segment.id)) {
        progress.changed().extend(segment.ids(&store.objects)?.into_iter().map(|(id, _)| id));
    }
    Ok((after, attempts))
}

/// Merges small segments, and frees those that are mostly dead, among the ones that were there `before`.
pub(crate) fn compact(store: &Store, before: &Manifest, budget: &Budget, progress: &Progress) -> Result<()> {
    if before.segments.is_empty() {
        return Ok(());
    }
    compact_in(store, &store.manifest()?, before, budget, progress)
}

pub(crate) fn compact_in(
    store: &Store,
    manifest: &Manifest,
    before: &Manifest,
    budget: &Budget,
    progress: &Progress,
) -> Result<()> {
    let old: BTreeSet<_> = before.segments.iter().map(|segment| segment.id).collect();
    let (mut due, mut small) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for segment in manifest.segments.iter().filter(|segment| old.contains(&segment.id)) {
        let live = count(&segment.live);
        if live * 2 < segment.rows as usize {
            due.push(segment);
        } else if live < SMALL_ATTEMPTS && segment.inputs.size < SMALL_BYTES {
            small.entry(live.checked_ilog(TOO_MANY)).or_default().push(segment);
        }
    }
    due.extend(small.into_values().filter(|alike| alike.len() >= TOO_MANY).flatten());
    rewrite(store, manifest, &due, budget, progress).map(drop)
}

/// Returns how many attempts it moved.
pub(crate) fn rewrite(
    store: &Store,
    manifest: &Manifest,
    due: &[&Segment],
    budget: &Budget,
    progress: &Progress,
) -> Result<usize> {
    let attempts = due.iter().map(|segment| count(&segment.live)).sum();
    if attempts == 0 {
        return Ok(0);
    }
    store.mark_format()?;
    let is_due = |instance: &str| due.iter().any(|old| old.needs_rewriting() || old.bounds.instances.holds(instance));
    let derivation = Derivation::new(&store.objects, manifest, is_due)?;
    progress.expect(attempts);
    let workers = Workers { store, derivation: &derivation, progress, concurrent: ConcurrentCommits::since(manifest) };
    // Each worker leaves a last, partial segment, so many workers would undo a merge.
    workers.run(due, attempts.div_ceil(SMALL_ATTEMPTS), |segment, sink| {
        segment.for_each_log(&store.objects, &segment.live, budget, |rows, inputs| {
            sink.add_moved(segment.id, rows, inputs)
        })
    })?;
    Ok(attempts)
}

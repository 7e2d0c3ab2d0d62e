//! Deletes the files that no query can still be reading, and that no writer will commit.

use std::time::Duration;

use foldhash::HashSet;

use crate::error::Result;
use crate::id::{FileId, now};
use crate::lease::Lease;
use crate::manifest::Manifest;
use crate::objects::Objects;
use crate::{Store, catalog, commit, derived, format1, inputs};

/// How long a retired file stays, for the queries that are still reading it.
pub(crate) const GRACE: Duration = Duration::from_secs(3600);
/// A loop of small ingests retires files faster than their grace ends. Past twice this many segments and layers, all
/// but this many go early, if nobody is reading. Those that stay let `--repair` fall back on an earlier commit.
const LATEST_RETIRED: usize = 64;
const FOLDERS: [&str; 5] = [inputs::FOLDER, derived::FOLDER, catalog::FOLDER, format1::SEGMENTS, format1::CATALOG];

pub(crate) fn sweep(store: &Store, grace: Duration) -> Result<()> {
    let objects = &store.objects;
    delete_partial(objects, grace);
    let (manifest, time) = (store.manifest()?, now());
    let cutoff = time.saturating_sub(i64::try_from(grace.as_micros()).unwrap_or(i64::MAX));
    // Whoever takes a lease after this reads `manifest` or a later one.
    let early = crowded_until(&manifest).filter(|_| Lease::none_is_held(objects));
    let retired_by = early.map_or(cutoff, |early| early.max(cutoff));
    // Listing every file would make each small ingest slower than the last.
    if early.is_none() && manifest.swept_at > time - (time - cutoff) / 4 {
        return Ok(());
    }
    delete_due(objects, &manifest, retired_by, cutoff)?;
    let forget = |latest: &mut Manifest| {
        latest.retired.retain(|id, _| manifest.retired.get(id).is_none_or(|&since| since > retired_by));
        latest.swept_at = time;
        Ok(())
    };
    store.commit(forget).map(drop)
}

/// Deletes what killed writers left of the files that they were writing.
pub(crate) fn delete_partial(objects: &Objects, grace: Duration) {
    FOLDERS.iter().chain([&commit::FOLDER]).for_each(|folder| objects.delete_partial(folder, grace));
}

/// Deletes the files that were `retired_by` one time, and those written by the `cutoff` that never got to count.
pub(crate) fn delete_due(objects: &Objects, manifest: &Manifest, retired_by: i64, cutoff: i64) -> Result<()> {
    let counting: HashSet<_> = manifest.file_ids().collect();
    for folder in FOLDERS {
        for file in objects.list(&objects.path(folder))? {
            let is_due = match FileId::of(file.location.as_ref()) {
                Some((id, _)) if counting.contains(&id) => false,
                Some((id, _)) if manifest.retired.contains_key(&id) => manifest.retired[&id] <= retired_by,
                // Logs that no commit names may be those of a commit that was lost. `--repair` takes them back.
                Some((_, inputs::PARTS | format1::TEXTS)) => false,
                Some(_) => file.last_modified.timestamp_micros() <= cutoff,
                None => folder == format1::CATALOG,
            };
            if is_due {
                objects.delete(&file.location)?;
            }
        }
    }
    Ok(())
}

/// If too many files are retired, the time up to which they need not be kept.
fn crowded_until(manifest: &Manifest) -> Option<i64> {
    let mut times = Vec::from_iter(manifest.retired.values().copied());
    times.sort_unstable();
    (times.len() > 2 * LATEST_RETIRED).then(|| times[times.len() - LATEST_RETIRED] - 1)
}

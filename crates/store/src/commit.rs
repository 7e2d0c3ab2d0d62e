//! Reads and writes the manifest.
//!
//! Creating `commits/<number>.json` is the commit, so writers need no lock: of two that race one wins, and the
//! other makes its change again on the winner's manifest. A copy is written beside it, and each has a checksum,
//! so that no one lost or damaged file can take the store back to an earlier commit unnoticed.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Result, StoreError};
use crate::id::now;
use crate::manifest::Manifest;
use crate::objects::Objects;
use crate::{Store, format1, inputs};

pub(crate) const FOLDER: &str = "commits";
/// How many commits' files are kept, for the readers that have just listed them.
const KEPT: u64 = 8;
/// How often a reader starts again because newer commits have replaced those that it listed.
const TRIES: usize = 3;

#[derive(Serialize, Deserialize)]
struct CommitFile<'a> {
    checksum: String,
    #[serde(borrow)]
    manifest: &'a RawValue,
}

/// A commit's file, and its copy.
pub(crate) fn paths(number: u64) -> [String; 2] {
    [format!("{FOLDER}/{number:010}.json"), format!("{FOLDER}/{number:010}.copy.json")]
}

pub(crate) fn numbers(objects: &Objects) -> Result<BTreeSet<u64>> {
    let files = objects.list(&objects.path(FOLDER))?;
    Ok(files.iter().filter_map(|file| file.location.filename()?.split('.').next()?.parse().ok()).collect())
}

pub(crate) fn read_file(objects: &Objects, path: &str) -> Result<Manifest> {
    let bytes = objects.get(&objects.path(path))?;
    let damaged = |error| StoreError::damaged(objects, path, error);
    let file: CommitFile<'_> = serde_json::from_slice(&bytes).map_err(damaged)?;
    if blake3::hash(file.manifest.get().as_bytes()).to_hex().as_str() != file.checksum {
        return Err(StoreError::damaged(objects, path, "its checksum is wrong"));
    }
    serde_json::from_str(file.manifest.get()).map_err(damaged)
}

pub(crate) fn read(objects: &Objects, number: u64) -> Result<Manifest> {
    let [first, copy] = paths(number);
    let manifest = read_file(objects, &first).or_else(|error| read_file(objects, &copy).map_err(|_| error))?;
    Ok(Manifest { number, ..manifest })
}

fn read_latest(objects: &Objects) -> Result<Manifest> {
    match numbers(objects)?.last() {
        Some(&number) => read(objects, number),
        // The first commit comes before any inputs.
        None if objects.list(&objects.path(inputs::FOLDER))?.is_empty() => {
            format1::read(objects, &mut |error| Err(error))
        }
        None => Err(StoreError::Missing { file: objects.locate(&objects.path(FOLDER)) }),
    }
}

/// Writes the manifest under its number. Returns false if that may not have made it the latest.
pub(crate) fn write(objects: &Objects, manifest: &Manifest) -> Result<bool> {
    let json = serde_json::value::to_raw_value(manifest).map_err(StoreError::internal)?;
    let file = CommitFile { checksum: blake3::hash(json.get().as_bytes()).to_hex().to_string(), manifest: &json };
    let bytes = bytes::Bytes::from(serde_json::to_vec(&file).map_err(StoreError::internal)?);
    let [first, copy] = paths(manifest.number).map(|path| objects.path(&path));
    if !objects.create(&first, bytes.clone())? {
        return Ok(false);
    }
    // A writer that stalled finds its number free again, once others have gone so far that it was deleted.
    let numbers = numbers(objects)?;
    if numbers.last().is_some_and(|&latest| latest >= manifest.number + KEPT) {
        return Ok(false);
    }
    objects.create(&copy, bytes)?;
    for old in numbers.into_iter().filter(|old| old + KEPT <= manifest.number).flat_map(paths) {
        objects.delete(&objects.path(&old))?;
    }
    Ok(true)
}

impl Store {
    pub(crate) fn manifest(&self) -> Result<Manifest> {
        let tries = std::iter::repeat_with(|| read_latest(&self.objects));
        let mut tries = tries.take(TRIES).skip_while(|read| matches!(read, Err(StoreError::Missing { .. })));
        tries.next().unwrap_or_else(|| read_latest(&self.objects))
    }

    /// Commits the latest manifest as `edit` leaves it, and returns that.
    ///
    /// `edit` may run again, even on a manifest that already has its change, and must then change nothing.
    pub(crate) fn commit(&self, mut edit: impl FnMut(&mut Manifest) -> Result<()>) -> Result<Manifest> {
        let _turn = self.committing.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let before = self.manifest()?;
            let mut next = before.clone();
            edit(&mut next)?;
            next.tidy(&before);
            if before.number == 0 {
                self.mark_format()?;
                next.swept_at = now();
            } else if next == before {
                return Ok(next);
            }
            next.number += 1;
            if write(&self.objects, &next)? {
                return Ok(next);
            }
        }
    }
}

//! Segments: the immutable units in which attempts are committed.
//!
//! A segment is the files `segments/<id>.<table>.parquet`. Its `attempts` file is written last and
//! is the commit, so writers need no lock, and a crash leaves only files that no reader sees.

mod reader;
mod texts;
mod writer;

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use object_store::ObjectMeta;
use object_store::path::Path;

pub(crate) use self::reader::Version;
pub(crate) use self::writer::{Sealed, SegmentWriter};
use crate::error::{Result, StoreError};
use crate::objects::Objects;

pub(crate) const TEXTS: &str = "texts";
pub(crate) const ATTEMPTS: &str = "attempts";
/// The files that are written before the commit.
pub(crate) const CHILDREN: [&str; 4] = [TEXTS, "results", "failures", "checks"];

/// Microseconds since 1970, but later than `after` even if this machine's clock is behind.
pub(crate) fn time_after(after: i64) -> i64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    i64::try_from(now.as_micros()).unwrap_or(i64::MAX).max(after.saturating_add(1))
}

/// Orders segments by when they were begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SegmentId {
    pub(crate) time: i64,
    /// Random. The segment's slots count up from it.
    first_slot: i64,
}

impl SegmentId {
    pub(crate) fn after(time: i64) -> Result<Self> {
        let random = getrandom::u64().map_err(StoreError::internal)?;
        Ok(Self { time: time_after(time), first_slot: (random >> 2).cast_signed() })
    }

    fn path(self, objects: &Objects, table: &str) -> Path {
        objects.path(&format!("segments/{self}.{table}.parquet"))
    }

    /// The id and the table of a segment's file.
    fn parse(name: &str) -> Option<(Self, &str)> {
        let (id, table) = name.strip_suffix(".parquet")?.split_once('.')?;
        let (time, slot) = id.split_once('-')?;
        Some((
            Self { time: i64::from_str_radix(time, 16).ok()?, first_slot: i64::from_str_radix(slot, 16).ok()? },
            table,
        ))
    }
}

impl std::fmt::Display for SegmentId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:014x}-{:016x}", self.time, self.first_slot)
    }
}

/// The files of one segment, committed or not.
#[derive(Debug, Clone)]
pub(crate) struct Segment {
    pub(crate) id: SegmentId,
    pub(crate) files: BTreeMap<String, ObjectMeta>,
}

impl Segment {
    /// Every segment that has a file, oldest first.
    pub(crate) fn list(objects: &Objects) -> Result<Vec<Self>> {
        let mut segments = BTreeMap::<_, BTreeMap<_, _>>::new();
        for file in objects.list(&objects.path("segments"))? {
            if let Some((id, table)) = file.location.filename().and_then(SegmentId::parse) {
                segments.entry(id).or_default().insert(table.to_owned(), file.clone());
            }
        }
        Ok(segments.into_iter().map(|(id, files)| Self { id, files }).collect())
    }

    pub(crate) fn is_committed(&self) -> bool {
        self.files.contains_key(ATTEMPTS)
    }

    pub(crate) fn file(&self, objects: &Objects, table: &str) -> Result<&ObjectMeta> {
        self.files.get(table).ok_or_else(|| StoreError::Missing { file: objects.locate(&self.id.path(objects, table)) })
    }

    /// The files, the commit first: the order in which to take a segment away.
    pub(crate) fn commit_first(&self) -> impl Iterator<Item = &ObjectMeta> {
        let children = self.files.iter().filter(|(table, _)| *table != ATTEMPTS);
        self.files.get(ATTEMPTS).into_iter().chain(children.map(|(_, file)| file))
    }
}

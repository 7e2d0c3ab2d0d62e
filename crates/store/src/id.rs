//! What names an attempt, and what names a group of files.

use std::fmt;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::error::{Result, StoreError};

/// Microseconds since 1970.
pub(crate) fn now() -> i64 {
    i64::try_from(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros()).unwrap_or(i64::MAX)
}

/// Keeps a type in JSON as the text that it prints.
macro_rules! as_text {
    ($type:ty) => {
        impl Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

/// 80 bits of the digest of where an attempt was first found, and its run: a billion are unlikely to collide.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct AttemptId(u128);
as_text!(AttemptId);

impl AttemptId {
    pub(crate) fn new(location: &[u8], run: &str) -> Self {
        let digest = blake3::Hasher::new().update(location).update(b"\0").update(run.as_bytes()).finalize();
        Self(digest.as_bytes().iter().take(10).fold(0, |id, &byte| id << 8 | u128::from(byte)))
    }

    /// Another id that follows from this one.
    pub(crate) fn with(self, word: &str) -> Self {
        Self::new(&self.0.to_le_bytes(), word)
    }
}

impl FromStr for AttemptId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(text, 16).map(Self)
    }
}

impl fmt::Display for AttemptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:020x}", self.0)
    }
}

/// Starts the names of files that are written together: `<id>.<table>.parquet`. Later ones sort later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId {
    time: i64,
    /// Random. The files' slots count up from it.
    first_slot: i64,
}
as_text!(FileId);

impl FileId {
    pub(crate) fn new() -> Result<Self> {
        let random = getrandom::u64().map_err(StoreError::internal)?;
        Ok(Self { time: now(), first_slot: (random >> 2).cast_signed() })
    }

    /// The id and the table in a file's path.
    pub(crate) fn of(path: &str) -> Option<(Self, &str)> {
        let (id, table) = path.rsplit('/').next()?.strip_suffix(".parquet")?.split_once('.')?;
        Some((id.parse().ok()?, table))
    }

    /// What stands for one attempt, or one task, in all the files.
    pub(crate) fn slot(self, row: u32) -> i64 {
        self.first_slot.wrapping_add(row.into())
    }

    /// The reverse of [`Self::slot`]. A slot of other files gives a row that no file has.
    pub(crate) fn row(self, slot: i64) -> u32 {
        slot.wrapping_sub(self.first_slot).try_into().unwrap_or(u32::MAX - 1)
    }
}

impl FromStr for FileId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (time, slot) = text.split_once('-').unwrap_or_default();
        Ok(Self { time: i64::from_str_radix(time, 16)?, first_slot: i64::from_str_radix(slot, 16)? })
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:014x}-{:016x}", self.time, self.first_slot)
    }
}

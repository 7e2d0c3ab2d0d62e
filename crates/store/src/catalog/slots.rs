//! Reads the rows of one task from a dataset's file, by its slot.

use std::hash::Hash;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::array::{Int64Array, RecordBatch};
use hashlink::LruCache;

use crate::error::Result;
use crate::manifest::StoredFile;
use crate::objects::Objects;
use crate::table_reader::{Batch, TableReader};

/// How many tasks, and how many row groups of each file, are kept for the next to ask.
const RECENT: usize = 16;
const MOST_CHECKED_BYTES: u64 = 16 << 20;

/// What was last asked for. Attempts come sorted by instance, so each is asked for many times in a row.
#[derive(Debug)]
pub(super) struct Recent<K, V>(Mutex<LruCache<K, Arc<V>>>);

impl<K: Eq + Hash, V> Recent<K, V> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::new(RECENT)))
    }

    pub(super) fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock().get(&key) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make()?);
        lock().insert(key, Arc::clone(&value));
        Ok(value)
    }
}

/// Some columns of a file that is sorted by slot. It is opened when a slot is first asked for.
#[derive(Debug)]
pub(super) struct SlotReader {
    objects: Objects,
    file: StoredFile,
    columns: &'static [&'static str],
    reader: OnceLock<TableReader>,
    groups: Recent<usize, Vec<RecordBatch>>,
}

impl SlotReader {
    pub(super) fn new(objects: &Objects, file: &StoredFile, columns: &'static [&'static str]) -> Self {
        Self { objects: objects.clone(), file: file.clone(), columns, reader: OnceLock::new(), groups: Recent::new() }
    }

    /// Visits each batch that may have the slot, with the rows in it that do.
    pub(super) fn read(&self, slot: i64, mut visit: impl FnMut(&Batch<'_>, Range<usize>) -> Result<()>) -> Result<()> {
        let file = match self.reader.get() {
            Some(file) => file,
            None => {
                // A flipped bit here would change verdicts, so the file is checked unless that costs more than the lookups.
                let open =
                    if self.file.size <= MOST_CHECKED_BYTES { TableReader::open_checked } else { TableReader::open };
                open(&self.objects, &self.file).map(|file| self.reader.get_or_init(|| file))?
            }
        };
        for group in file.groups(|first, last| (first..=last).contains(&slot)) {
            let batches = self.groups.get(group, || {
                let mut batches = Vec::new();
                let keep = |batch: &Batch<'_>| {
                    batches.push(batch.rows.clone());
                    Ok(())
                };
                file.scan_group(group, &[&["slot"], self.columns].concat(), keep).map(|()| batches)
            })?;
            for batch in batches.iter().map(|rows| file.batch(rows)) {
                let slots = batch.column::<Int64Array>("slot")?.values();
                let start = slots.partition_point(|&other| other < slot);
                visit(&batch, start..slots.partition_point(|&other| other <= slot))?;
            }
        }
        Ok(())
    }
}

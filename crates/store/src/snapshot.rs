//! The store at one moment: which files to read, and which rows in them are dead.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use foldhash::HashMap;
use object_store::{ObjectMeta, ObjectStore};
use rayon::prelude::*;
use serde_json::{Map, Value};
use testsift_parse::Reader;

use crate::attempt::{Archived, Attempt, AttemptId};
use crate::catalog::Catalog;
use crate::error::{Result, StoreError};
use crate::objects::Objects;
use crate::segment::{CHILDREN, Segment, Version};
use crate::source::Budget;
use crate::table_reader::TableReader;
use crate::{DatasetInfo, MAX_LOG_SIZE, Store, Stored, Tasks};

/// A committed segment, and how much of it is the newest version of its attempt.
#[derive(Debug)]
pub(crate) struct Committed {
    pub(crate) segment: Segment,
    pub(crate) rows: usize,
    pub(crate) newest: usize,
    /// Among the newest, those derived under an older catalog or another release.
    pub(crate) stale: usize,
}

/// The store at one moment.
#[derive(Debug)]
pub struct Snapshot {
    pub(crate) objects: Objects,
    pub(crate) catalog: Catalog,
    pub(crate) segments: Vec<Committed>,
    /// The newest version of each attempt, with its place in `segments`.
    pub(crate) newest: HashMap<AttemptId, (Version, usize)>,
    superseded: Vec<i64>,
    tasks_schema: SchemaRef,
}

/// A stored log, with where it came from.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct StoredLog<'a> {
    /// The `attempt_id` column.
    pub attempt_id: &'a str,
    /// The log's absolute path when it was ingested.
    pub path: &'a str,
    /// Its run.
    pub run: &'a str,
    /// Its model, where the layout has one.
    pub model: Option<&'a str>,
    /// Its instance, where known.
    pub instance_id: Option<&'a str>,
    /// False when the log is only the harness's `run_instance.log`.
    pub has_test_output: bool,
    /// The file, decompressed.
    pub bytes: &'a [u8],
}

impl Snapshot {
    pub(crate) fn take(store: &Store) -> Result<Self> {
        let snapshot = Self::of(&store.objects, Segment::list(&store.objects)?)?;
        for committed in snapshot.live_segments() {
            CHILDREN.iter().try_for_each(|table| committed.segment.file(&store.objects, table).map(drop))?;
        }
        Ok(snapshot)
    }

    /// The store as these segments make it, whether or not their child files are whole.
    pub(crate) fn of(objects: &Objects, mut listed: Vec<Segment>) -> Result<Self> {
        listed.retain(Segment::is_committed);
        let catalog = Catalog::latest(objects)?;
        let versions: Vec<_> = listed.par_iter().map(|segment| segment.versions(objects)).collect::<Result<_>>()?;

        // Segments come oldest first, so on a tie the later one wins: that is how a rewrite replaces its source.
        let mut newest = HashMap::<AttemptId, (Version, usize)>::default();
        newest.reserve(versions.iter().map(Vec::len).sum());
        for (index, version) in
            versions.iter().enumerate().flat_map(|(index, all)| all.iter().map(move |one| (index, one)))
        {
            let best = newest.entry(version.id).or_insert((*version, index));
            if (version.read_at, version.generation) >= (best.0.read_at, best.0.generation) {
                *best = (*version, index);
            }
        }

        let (mut segments, mut superseded) = (Vec::new(), Vec::new());
        for (segment, versions) in listed.into_iter().zip(versions) {
            let mut committed = Committed { segment, rows: versions.len(), newest: 0, stale: 0 };
            let mut dead = Vec::new();
            for version in versions {
                let is_newest = newest.get(&version.id).is_some_and(|(best, _)| best.slot == version.slot);
                committed.newest += usize::from(is_newest);
                if !is_newest || version.removed {
                    dead.push(version.slot);
                } else if version.generation < catalog.generation || !version.by_this_release {
                    committed.stale += 1;
                }
            }
            if committed.newest > 0 {
                superseded.append(&mut dead);
            }
            segments.push(committed);
        }
        let tasks_schema = match catalog.file(objects, Stored::Tasks.name()) {
            Some(file) => TableReader::open(objects, &file)?.schema(),
            None => Stored::Tasks.schema(),
        };
        Ok(Self { objects: objects.clone(), catalog, segments, newest, superseded, tasks_schema })
    }

    pub(crate) fn live_segments(&self) -> impl Iterator<Item = &Committed> {
        self.segments.iter().filter(|committed| committed.newest > 0)
    }

    /// The latest time that the store records, which a new write must come after.
    pub(crate) fn latest_time(&self) -> i64 {
        let read = self.newest.values().map(|(version, _)| version.read_at);
        read.chain(self.segments.iter().map(|committed| committed.segment.id.time)).max().unwrap_or(0)
    }

    /// How many attempts each archive holds, by its key, for the archives that are stored whole.
    pub(crate) fn whole_archives(&self) -> HashMap<i64, u32> {
        let mut stored = HashMap::<Archived, u32>::default();
        for (version, _) in self.newest.values().filter(|(version, _)| !version.removed) {
            *stored.entry(version.archived).or_default() += 1;
        }
        let whole = stored.into_iter().filter(|(archive, stored)| archive.attempts == *stored);
        whole.map(|(archive, stored)| (archive.key, stored)).collect()
    }

    /// The attempts whose newest version is in `segment`, by slot and without their texts.
    pub(crate) fn newest_in(&self, segment: &Segment) -> Result<BTreeMap<i64, Attempt>> {
        let mut attempts = segment.attempts(&self.objects)?;
        attempts.retain(|slot, attempt| self.newest.get(&attempt.id).is_some_and(|(best, _)| best.slot == *slot));
        Ok(attempts)
    }

    /// Where [`Self::files`] are.
    pub fn object_store(&self) -> Arc<dyn ObjectStore> {
        Arc::clone(&self.objects.store)
    }

    /// The files of one kind that hold live rows.
    pub fn files(&self, stored: Stored) -> Vec<ObjectMeta> {
        match stored {
            Stored::Tasks | Stored::Expected => self.catalog.file(&self.objects, stored.name()).into_iter().collect(),
            _ => self.live_segments().filter_map(|live| live.segment.files.get(stored.name()).cloned()).collect(),
        }
    }

    /// The columns of those files.
    pub fn schema(&self, stored: Stored) -> SchemaRef {
        if stored == Stored::Tasks { Arc::clone(&self.tasks_schema) } else { stored.schema() }
    }

    /// The slots in those files that were replaced or removed.
    pub fn superseded(&self) -> &[i64] {
        &self.superseded
    }

    /// A file's name as a user would write it.
    pub fn locate(&self, file: &object_store::path::Path) -> String {
        self.objects.locate(file)
    }

    /// How many attempts were derived under an older dataset, rule or release. An ingest brings them up to date.
    pub fn stale(&self) -> usize {
        self.segments.iter().map(|committed| committed.stale).sum()
    }

    /// The datasets that attempts are graded against.
    pub fn datasets(&self) -> &[DatasetInfo] {
        &self.catalog.datasets
    }

    /// Each instance's dataset row, whole. Of several, it is the one that was added first.
    pub fn dataset_rows(&self) -> Result<Vec<Map<String, Value>>> {
        let mut seen = foldhash::HashSet::default();
        let rows = self.catalog.rows(&self.objects)?.into_iter().flatten();
        Ok(rows.filter(|row| seen.insert(row.task.instance_id().to_owned())).map(|row| row.row).collect())
    }

    /// The tasks of those datasets.
    pub fn tasks(&self) -> Result<Tasks> {
        Tasks::load(&self.objects, &self.catalog)
    }

    /// The reader that derives this store's rows, with the grammars that were given to it.
    pub fn reader(&self) -> Result<Reader> {
        self.catalog.reader()
    }

    /// An attempt's log, decompressed. It is empty if the file could not be read.
    pub fn log(&self, attempt_id: &str) -> Result<Vec<u8>> {
        let found = AttemptId::parse(attempt_id).and_then(|id| self.newest.get(&id));
        let found = found.filter(|(version, _)| !version.removed);
        let (version, index) = found.ok_or_else(|| StoreError::NoSuchAttempt { attempt_id: attempt_id.to_owned() })?;
        Ok(self.segments[*index].segment.texts(&self.objects, version.slot)?.log.unwrap_or_default())
    }

    /// Hands each stored log to `visit`, one at a time and in no promised order, until it fails.
    pub fn for_each_log<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(StoredLog<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = None;
        for Committed { segment, .. } in self.live_segments() {
            let filled = segment.fill(&self.objects, self.newest_in(segment)?, &Budget::new(MAX_LOG_SIZE), |attempt| {
                let Some(bytes) = &attempt.texts.log else { return Ok(()) };
                let labels = &attempt.labels;
                failure = visit(StoredLog {
                    attempt_id: &attempt.id.to_string(),
                    path: &attempt.path,
                    run: &labels.run,
                    model: labels.model.as_deref(),
                    instance_id: labels.instance_id.as_deref(),
                    has_test_output: attempt.has_test_output,
                    bytes,
                })
                .err();
                if failure.is_some() { Err(StoreError::Cancelled) } else { Ok(()) }
            });
            filled.map_err(|error| failure.take().unwrap_or_else(|| error.into()))?;
        }
        Ok(())
    }
}

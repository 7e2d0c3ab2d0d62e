//! The store at one commit, for readers: which files to scan, and which rows in them are dead.

use std::sync::{Arc, OnceLock};

use arrow::datatypes::{Schema, SchemaRef};
use object_store::{ObjectMeta, ObjectStore};
use rayon::prelude::*;
use serde_json::{Map, Value};
use testsift_parse::Reader;
use testsift_source::{Attempt, Budget, MAX_LOG_SIZE, Parts, TaskRow};

use crate::error::{Result, StoreError};
use crate::id::AttemptId;
use crate::inputs::Input;
use crate::lease::Lease;
use crate::manifest::{Manifest, StoredFile, each_row, without};
use crate::objects::Objects;
use crate::schema::is_hidden;
use crate::table_reader::TableReader;
use crate::{DatasetInfo, RunPattern, Stored, TaskReader, Tasks};

type RowsById = Vec<(AttemptId, u32)>;

/// The store at one commit. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub(crate) objects: Objects,
    pub(crate) manifest: Arc<Manifest>,
    datasets: Arc<[DatasetInfo]>,
    superseded: Arc<[i64]>,
    tasks_schema: SchemaRef,
    /// Each segment's attempts with their rows, once one has been looked for there.
    ids: Arc<[OnceLock<RowsById>]>,
    _lease: Arc<Lease>,
}

/// A stored log, with where it came from.
#[derive(Debug, Clone, Copy)]
pub struct StoredLog<'a> {
    /// The `attempt_id` column.
    pub attempt_id: &'a str,
    /// The log's absolute path when it was last ingested.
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
    /// The line on which standard error starts, from 1, where the harness kept it in a file of its own.
    pub stderr_line: Option<u32>,
    /// Its attempt, with what the harness recorded.
    pub attempt: &'a Attempt,
}

impl Snapshot {
    pub(crate) fn new(objects: &Objects, manifest: Manifest, lease: Lease) -> Result<Self> {
        let tasks_schema = match &manifest.catalog.tasks {
            Some(file) => {
                let schema = TableReader::open(objects, file)?.schema();
                let shown = schema.fields().iter().filter(|field| !is_hidden(field.name()));
                Arc::new(Schema::new(shown.cloned().collect::<Vec<_>>()))
            }
            None => Stored::Tasks.schema(),
        };
        let superseded = manifest.layers().flat_map(|layer| {
            each_row(&without(&layer.written, &layer.live)).map(|row| layer.id.slot(row)).collect::<Vec<_>>()
        });
        Ok(Self {
            objects: objects.clone(),
            datasets: manifest.catalog.datasets.iter().map(|dataset| dataset.info.clone()).collect(),
            superseded: superseded.collect(),
            tasks_schema,
            ids: manifest.segments.iter().map(|_| OnceLock::new()).collect(),
            manifest: Arc::new(manifest),
            _lease: Arc::new(lease),
        })
    }

    /// The number of the commit. It grows with every change to the store.
    pub fn commit(&self) -> u64 {
        self.manifest.number
    }

    /// Whether both are of one commit. A store that was deleted and made again may have reached the same number.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.manifest == other.manifest
    }

    /// Where [`Self::files`] are.
    pub fn object_store(&self) -> Arc<dyn ObjectStore> {
        self.objects.store()
    }

    fn stored_files(&self, stored: Stored) -> Vec<&StoredFile> {
        let catalog = &self.manifest.catalog;
        let mut files: Vec<_> = match stored {
            Stored::Tasks | Stored::TaskNotes => catalog.tasks.iter().collect(),
            Stored::DatasetRows => catalog.datasets.iter().map(|dataset| &dataset.rows).collect(),
            Stored::GoldFiles => catalog.gold_files.iter().collect(),
            Stored::Expected => catalog.datasets.iter().map(|dataset| &dataset.lists).collect(),
            _ => self.manifest.layers().filter_map(|layer| layer.files.get(stored.name())).collect(),
        };
        // The datasets of format 1 share one.
        files.dedup();
        files
    }

    /// The files of one kind that hold live rows.
    pub fn files(&self, stored: Stored) -> Vec<ObjectMeta> {
        self.stored_files(stored).into_iter().map(|file| file.meta(&self.objects)).collect()
    }

    /// Reads those files whole, and fails on the first that is not as it was written.
    pub fn verify(&self, stored: Stored) -> Result<()> {
        self.stored_files(stored).into_par_iter().try_for_each(|file| file.read(&self.objects).map(drop))
    }

    /// Whether some rows are as 0.1.0 wrote them, and so have nulls in the columns that it lacked.
    pub fn has_format_1_rows(&self) -> bool {
        self.manifest.segments.iter().any(|segment| segment.is_format_1)
    }

    /// Whether the files are on this machine, and not in a bucket.
    pub fn is_local(&self) -> bool {
        self.objects.is_local()
    }

    /// The columns of those files.
    pub fn schema(&self, stored: Stored) -> SchemaRef {
        if stored == Stored::Tasks { Arc::clone(&self.tasks_schema) } else { stored.schema() }
    }

    /// The slots in the attempts' files that were replaced, derived again or removed.
    pub fn superseded(&self) -> &[i64] {
        &self.superseded
    }

    /// The slots in the [`Stored::Expected`] files whose instance an earlier dataset defines.
    pub fn duplicate_tasks(&self) -> Vec<i64> {
        let datasets = self.manifest.catalog.datasets.iter().filter_map(|dataset| Some((dataset, dataset.lists.id()?)));
        datasets.flat_map(|(dataset, id)| each_row(&dataset.duplicates).map(move |row| id.slot(row))).collect()
    }

    /// A file's name as a user would write it.
    pub fn locate(&self, file: &object_store::path::Path) -> String {
        self.objects.locate(file)
    }

    /// How many attempts were derived under an older dataset, rule or release. An ingest brings them up to date.
    pub fn stale(&self) -> usize {
        self.manifest.stale()
    }

    /// How many attempts there are.
    pub fn attempts(&self) -> usize {
        self.manifest.segments.iter().map(|segment| crate::manifest::count(&segment.live)).sum()
    }

    /// The datasets that attempts are graded against.
    pub fn datasets(&self) -> &[DatasetInfo] {
        &self.datasets
    }

    /// Each instance's dataset row, whole. Of several, it is the first that has lists, or else the first.
    pub fn dataset_rows(&self) -> Result<Vec<Map<String, Value>>> {
        let mut rows = indexmap::IndexMap::<String, (bool, _)>::new();
        for dataset in &self.manifest.catalog.datasets {
            dataset.for_each_row(&self.objects, |TaskRow { task, row, .. }| {
                if rows.get(task.instance_id()).is_none_or(|(has_lists, _)| !has_lists && task.has_lists()) {
                    rows.insert(task.instance_id().to_owned(), (task.has_lists(), row));
                }
                Ok(())
            })?;
        }
        Ok(rows.into_values().map(|(_, row)| row).collect())
    }

    /// Reads names or globs of runs. The exact name of a stored run chooses only that run.
    pub fn run_patterns(&self, texts: &[&str]) -> Result<Vec<RunPattern>> {
        let mut runs = std::collections::BTreeSet::new();
        for segment in self.manifest.segments.iter().filter(|_| !texts.is_empty()) {
            let note = |_, input: Input| _ = runs.insert((input.attempt.labels.run, input.attempt.labels.model));
            segment.look_up(&self.objects, |_, _| true, note)?;
        }
        let names = || runs.iter().map(|(run, model)| (&**run, model.as_deref()));
        Ok(texts.iter().map(|text| RunPattern::new(text).among(names())).collect())
    }

    /// All the tasks of those datasets, in memory.
    pub fn tasks(&self) -> Result<Tasks> {
        Tasks::load(&self.objects, &self.manifest.catalog)
    }

    /// Reads the tasks of those datasets one at a time.
    pub fn task_reader(&self) -> Result<TaskReader> {
        TaskReader::open(&self.objects, &self.manifest.catalog, |_| true)
    }

    /// The reader that derives this store's rows, with the grammars that were given to it.
    pub fn reader(&self) -> Result<Reader> {
        self.manifest.catalog.reader()
    }

    /// The text that an attempt's results were read from, which its `line`s number. It is empty if there is none, or
    /// the file could not be read.
    pub fn log(&self, attempt_id: &str) -> Result<Vec<u8>> {
        let parts = self.parts(attempt_id)?;
        Ok(parts.test_output(&self.reader()?).map(|output| output.bytes.into_owned()).unwrap_or_default())
    }

    /// All of an attempt's stored files.
    pub fn parts(&self, attempt_id: &str) -> Result<Parts> {
        let unknown = || StoreError::NoSuchAttempt { attempt_id: attempt_id.to_owned() };
        let id: AttemptId = attempt_id.parse().map_err(|_| unknown())?;
        for (segment, ids) in self.manifest.segments.iter().zip(&*self.ids) {
            let ids = match ids.get() {
                Some(ids) => ids,
                None => segment.ids(&self.objects).map(|read| ids.get_or_init(|| read))?,
            };
            if let Ok(at) = ids.binary_search_by_key(&id, |(id, _)| *id) {
                return segment.parts(&self.objects, ids[at].1);
            }
        }
        Err(unknown())
    }

    /// Hands each stored log to `visit`, one at a time and in no promised order, until it fails.
    pub fn for_each_log<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(StoredLog<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut failure, reader) = (None, self.reader()?);
        for segment in &self.manifest.segments {
            let read = segment.for_each_input(&self.objects, &segment.live, &Budget::new(MAX_LOG_SIZE), |_, input| {
                let (attempt, labels) = (&input.attempt, &input.attempt.labels);
                // A log that holds several runs of the tests comes once.
                let log = input.repeat.is_none_or(|run| run == 0).then(|| attempt.parts.test_output(&reader));
                let Some(log) = log.flatten() else { return Ok(()) };
                let files = log.files(&attempt.path);
                let is_stderr =
                    |path: &str| path.rsplit(['/', '\\']).next().is_some_and(|name| name.contains("stderr"));
                failure = visit(StoredLog {
                    attempt_id: &input.id.to_string(),
                    path: files.first().map_or(&attempt.path, |(_, path)| path),
                    run: &labels.run,
                    model: labels.model.as_deref(),
                    instance_id: labels.instance_id.as_deref(),
                    has_test_output: attempt.has_test_output,
                    bytes: &log.bytes,
                    stderr_line: files.iter().find(|(_, path)| is_stderr(path)).map(|(line, _)| *line),
                    attempt,
                })
                .err();
                if failure.is_some() { Err(StoreError::Cancelled) } else { Ok(()) }
            });
            read.map_err(|error| failure.take().unwrap_or_else(|| error.into()))?;
        }
        Ok(())
    }
}

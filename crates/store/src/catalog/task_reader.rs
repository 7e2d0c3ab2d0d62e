//! Reads tasks by id, so that a dataset's names are never all in memory.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::array::{Int64Array, RecordBatch};
use foldhash::HashMap;
use hashlink::LruCache;
use testsift_grade::Task;

use super::Catalog;
use super::dataset::GROUPS;
use crate::error::{Result, StoreError};
use crate::manifest::StoredFile;
use crate::objects::Objects;
use crate::table_reader::TableReader;

/// How many tasks, and how many row groups of each dataset's names, are kept for the next to ask.
const RECENT: usize = 16;
const MOST_CHECKED_BYTES: u64 = 16 << 20;

/// What was last asked for. Attempts come sorted by instance, so each is asked for many times in a row.
#[derive(Debug)]
struct Recent<K, V>(Mutex<LruCache<K, Arc<V>>>);

impl<K: Eq + Hash, V> Recent<K, V> {
    fn new() -> Self {
        Self(Mutex::new(LruCache::new(RECENT)))
    }

    fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock().get(&key) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make()?);
        lock().insert(key, Arc::clone(&value));
        Ok(value)
    }
}

/// Reads the lists of one dataset's tasks.
#[derive(Debug)]
pub(super) struct ListReader {
    objects: Objects,
    file: StoredFile,
    reader: OnceLock<TableReader>,
    groups: Recent<usize, Vec<RecordBatch>>,
}

impl ListReader {
    pub(super) fn new(objects: &Objects, file: &StoredFile) -> Self {
        Self { objects: objects.clone(), file: file.clone(), reader: OnceLock::new(), groups: Recent::new() }
    }

    /// The FAIL_TO_PASS and PASS_TO_PASS names of the task with this slot.
    pub(super) fn read(&self, slot: i64) -> Result<[Vec<String>; 2]> {
        let file = match self.reader.get() {
            Some(file) => file,
            None => {
                // A flipped bit here would change verdicts, so the file is checked unless that costs more than the lookups.
                let open =
                    if self.file.size <= MOST_CHECKED_BYTES { TableReader::open_checked } else { TableReader::open };
                open(&self.objects, &self.file).map(|file| self.reader.get_or_init(|| file))?
            }
        };
        let mut lists = [Vec::new(), Vec::new()];
        for group in file.groups(|first, last| (first..=last).contains(&slot)) {
            let batches = self.groups.get(group, || {
                let mut batches = Vec::new();
                let keep = |batch: &crate::table_reader::Batch<'_>| {
                    batches.push(batch.rows.clone());
                    Ok(())
                };
                file.scan_group(group, &["slot", "test_group", "name"], keep).map(|()| batches)
            })?;
            for batch in batches.iter().map(|rows| file.batch(rows)) {
                let slots = batch.column::<Int64Array>("slot")?.values();
                let (group, name) = (batch.text("test_group")?, batch.text("name")?);
                for at in slots.partition_point(|&other| other < slot)..slots.partition_point(|&other| other <= slot) {
                    lists[usize::from(group(at) == Some(GROUPS[1].as_str()))].extend(name(at).map(str::to_owned));
                }
            }
        }
        Ok(lists)
    }
}

/// What is known of a task without reading its lists.
#[derive(Debug)]
pub(crate) struct TaskEntry {
    /// Changes with anything that an attempt's derived rows take from the task.
    pub(crate) digest: i64,
    /// The digest of its gold patch.
    pub(crate) gold: Option<Box<str>>,
    /// The files that it touches, one per line.
    pub(crate) gold_files: Box<str>,
    slot: i64,
    log_parser: Option<Box<str>>,
    eval_type: Option<Box<str>>,
    version: Option<Box<str>>,
}

/// Reads the tasks of a store's datasets, each when it is asked for.
#[derive(Debug)]
pub struct TaskReader {
    entries: HashMap<Box<str>, TaskEntry>,
    /// Each dataset's, with the slots that it has.
    lists: Vec<(std::ops::Range<i64>, ListReader)>,
    recent: Recent<i64, Task>,
    /// Those of a format 1 store, which cannot be read one at a time.
    held: HashMap<String, Arc<Task>>,
}

impl TaskReader {
    /// `wanted` says which instances it will be asked for.
    pub(crate) fn open(objects: &Objects, catalog: &Catalog, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let (entries, lists, held) = Default::default();
        let mut tasks = Self { entries, lists, recent: Recent::new(), held };
        if catalog.datasets.iter().any(|dataset| dataset.number_in_format_1.is_some()) {
            tasks.held =
                Tasks::load(objects, catalog)?.by_instance.into_iter().map(|(id, task)| (id, task.into())).collect();
            return Ok(tasks);
        }
        for dataset in &catalog.datasets {
            let first = dataset.lists.id().map_or(0, |id| id.slot(0));
            let slots = first..first.saturating_add(dataset.info.tasks as i64);
            tasks.lists.push((slots, ListReader::new(objects, &dataset.lists)));
        }
        let Some(file) = &catalog.tasks else { return Ok(tasks) };
        let columns = [
            "instance_id",
            "log_parser",
            "eval_type",
            "version",
            "patch_digest",
            "testsift_gold_files",
            "testsift_slot",
            "testsift_digest",
        ];
        TableReader::open_checked(objects, file)?.scan(&columns, |batch| {
            let (instance_id, gold) = (batch.text("instance_id")?, batch.text("patch_digest")?);
            let (log_parser, eval_type) = (batch.text("log_parser")?, batch.text("eval_type")?);
            let version = batch.text("version")?;
            let gold_files = batch.text("testsift_gold_files")?;
            let long = |name| batch.column::<Int64Array>(name);
            let (slot, digest) = (long("testsift_slot")?, long("testsift_digest")?);
            for (at, id) in batch.rows().filter_map(|at| Some((at, instance_id(at).filter(|id| wanted(id))?))) {
                let entry = TaskEntry {
                    digest: digest.value(at),
                    gold: gold(at).map(Box::from),
                    gold_files: gold_files(at).unwrap_or_default().into(),
                    slot: slot.value(at),
                    log_parser: log_parser(at).map(Box::from),
                    eval_type: eval_type(at).map(Box::from),
                    version: version(at).map(Box::from),
                };
                tasks.entries.insert(id.into(), entry);
            }
            Ok(())
        })?;
        Ok(tasks)
    }

    pub(crate) fn entry(&self, instance_id: &str) -> Option<&TaskEntry> {
        self.entries.get(instance_id)
    }

    /// The task of an instance, if a dataset defines it.
    pub fn get(&self, instance_id: &str) -> Result<Option<Arc<Task>>, StoreError> {
        let Some(entry) = self.entry(instance_id) else { return Ok(self.held.get(instance_id).cloned()) };
        let read = || {
            let lists = self.lists.iter().find(|(slots, _)| slots.contains(&entry.slot));
            let (_, lists) = lists.ok_or_else(|| StoreError::internal("a task is in no dataset"))?;
            let [fail_to_pass, pass_to_pass] = lists.read(entry.slot)?;
            Ok(Task::new(instance_id.to_owned(), fail_to_pass, pass_to_pass)
                .with_log_parser(entry.log_parser.as_deref().map(str::to_owned))
                .with_version(entry.version.as_deref().map(str::to_owned))
                .with_eval_type(entry.eval_type.as_deref().map(str::to_owned)))
        };
        self.recent.get(entry.slot, read).map(Some)
    }
}

/// All the tasks of a store's datasets, in memory. For a large dataset, use a [`TaskReader`].
#[derive(Debug, Default)]
pub struct Tasks {
    by_instance: HashMap<String, Task>,
}

impl Tasks {
    /// The task of an instance.
    pub fn get(&self, instance_id: &str) -> Option<&Task> {
        self.by_instance.get(instance_id)
    }

    /// Whether the store has no dataset.
    pub fn is_empty(&self) -> bool {
        self.by_instance.is_empty()
    }

    pub(crate) fn load(objects: &Objects, catalog: &Catalog) -> Result<Self> {
        let mut by_instance = HashMap::<String, Task>::default();
        for dataset in &catalog.datasets {
            dataset.for_each_row(objects, |row| {
                let id = row.task.instance_id().to_owned();
                let task = match by_instance.remove(&id) {
                    Some(first) if !first.has_lists() && row.task.has_lists() => row.task,
                    Some(first) if first.log_parser().is_some() => first,
                    Some(first) => first.with_log_parser(row.task.log_parser().map(str::to_owned)),
                    None => row.task,
                };
                by_instance.insert(id, task);
                Ok(())
            })?;
        }
        Ok(Self { by_instance })
    }
}

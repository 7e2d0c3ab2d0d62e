//! Reads tasks by id, so that a dataset's names are never all in memory.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, Int64Array};
use foldhash::HashMap;
use testsift_grade::Task;

use super::Catalog;
use super::dataset::GROUPS;
use super::slots::{Recent, SlotReader};
use super::texts::{self, Texts};
use crate::error::{Result, StoreError};
use crate::manifest::StoredFile;
use crate::objects::Objects;
use crate::table_reader::TableReader;

/// Reads the lists of one dataset's tasks.
#[derive(Debug)]
pub(super) struct ListReader(SlotReader);

impl ListReader {
    pub(super) fn new(objects: &Objects, file: &StoredFile) -> Self {
        Self(SlotReader::new(objects, file, &["test_group", "name"]))
    }

    /// The FAIL_TO_PASS and PASS_TO_PASS names of the task with this slot.
    pub(super) fn read(&self, slot: i64) -> Result<[Vec<String>; 2]> {
        let mut lists = [Vec::new(), Vec::new()];
        self.0.read(slot, |batch, rows| {
            let (group, name) = (batch.text("test_group")?, batch.text("name")?);
            for at in rows {
                lists[usize::from(group(at) == Some(GROUPS[1].as_str()))].extend(name(at).map(str::to_owned));
            }
            Ok(())
        })?;
        Ok(lists)
    }
}

/// Reads one dataset's files.
#[derive(Debug)]
struct DatasetReader {
    slots: Range<i64>,
    lists: ListReader,
    texts: SlotReader,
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
    /// The files that the test patch touches, one per line.
    pub(crate) test_files: Box<str>,
    slot: i64,
    /// The slots of the rows that give its texts.
    texts: Texts<i64>,
    log_parser: Option<Box<str>>,
    eval_type: Option<Box<str>>,
    version: Option<Box<str>>,
}

/// Reads the tasks of a store's datasets, each when it is asked for.
#[derive(Debug)]
pub struct TaskReader {
    entries: HashMap<Box<str>, TaskEntry>,
    datasets: Vec<DatasetReader>,
    recent: Recent<i64, Task>,
    recent_texts: Recent<i64, Texts<String>>,
    /// Those of a format 1 store, which cannot be read one at a time.
    held: HashMap<String, Arc<Task>>,
}

impl TaskReader {
    /// `wanted` says which instances it will be asked for.
    pub(crate) fn open(objects: &Objects, catalog: &Catalog, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let (entries, datasets, held) = Default::default();
        let mut tasks = Self { entries, datasets, recent: Recent::new(), recent_texts: Recent::new(), held };
        if catalog.datasets.iter().any(|dataset| dataset.number_in_format_1.is_some()) {
            tasks.held =
                Tasks::load(objects, catalog)?.by_instance.into_iter().map(|(id, task)| (id, task.into())).collect();
            return Ok(tasks);
        }
        for dataset in &catalog.datasets {
            let first = dataset.lists.id().map_or(0, |id| id.slot(0));
            let slots = first..first.saturating_add(dataset.info.tasks as i64);
            let texts = SlotReader::new(objects, &dataset.rows, &texts::COLUMNS);
            tasks.datasets.push(DatasetReader { slots, lists: ListReader::new(objects, &dataset.lists), texts });
        }
        let Some(file) = &catalog.tasks else { return Ok(tasks) };
        let columns = [
            "instance_id",
            "log_parser",
            "eval_type",
            "version",
            "patch_digest",
            "testsift_gold_files",
            "test_files",
            "testsift_slot",
            "testsift_digest",
        ];
        TableReader::open_checked(objects, file)?.scan(&[&columns[..], &texts::SLOT_COLUMNS].concat(), |batch| {
            let (instance_id, gold) = (batch.text("instance_id")?, batch.text("patch_digest")?);
            let (log_parser, eval_type) = (batch.text("log_parser")?, batch.text("eval_type")?);
            let version = batch.text("version")?;
            let gold_files = batch.text("testsift_gold_files")?;
            let test_files = batch.text("test_files")?;
            let long = |name| batch.column::<Int64Array>(name);
            let (slot, digest) = (long("testsift_slot")?, long("testsift_digest")?);
            // 0.2.0 did not write these.
            let text_slots = texts::SLOT_COLUMNS.map(|name| long(name).ok());
            for (at, id) in batch.rows().filter_map(|at| Some((at, instance_id(at).filter(|id| wanted(id))?))) {
                let texts =
                    text_slots.map(|slots| slots.filter(|slots| slots.is_valid(at)).map(|slots| slots.value(at)));
                let entry = TaskEntry {
                    digest: digest.value(at),
                    gold: gold(at).map(Box::from),
                    gold_files: gold_files(at).unwrap_or_default().into(),
                    test_files: test_files(at).unwrap_or_default().into(),
                    slot: slot.value(at),
                    texts: Texts::from_array(texts),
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
            let [fail_to_pass, pass_to_pass] = self.dataset(entry.slot)?.lists.read(entry.slot)?;
            Ok(Task::new(instance_id.to_owned(), fail_to_pass, pass_to_pass)
                .with_log_parser(entry.log_parser.as_deref().map(str::to_owned))
                .with_version(entry.version.as_deref().map(str::to_owned))
                .with_eval_type(entry.eval_type.as_deref().map(str::to_owned)))
        };
        self.recent.get(entry.slot, read).map(Some)
    }

    /// An instance's problem statement and patches. Reading them unpacks a row group, so ask only when they are needed.
    pub(crate) fn texts(&self, instance_id: &str) -> Result<Arc<Texts<String>>> {
        let Some(entry) = self.entry(instance_id) else { return Ok(Arc::default()) };
        self.recent_texts.get(entry.slot, || {
            let mut texts = [None, None, None];
            for ((text, slot), column) in texts.iter_mut().zip(entry.texts.into_array()).zip(texts::COLUMNS) {
                let Some(slot) = slot else { continue };
                self.dataset(slot)?.texts.read(slot, |batch, mut rows| {
                    *text = text.take().or(rows.next().and_then(batch.text(column)?).map(str::to_owned));
                    Ok(())
                })?;
            }
            Ok(Texts::from_array(texts))
        })
    }

    fn dataset(&self, slot: i64) -> Result<&DatasetReader> {
        let dataset = self.datasets.iter().find(|dataset| dataset.slots.contains(&slot));
        dataset.ok_or_else(|| StoreError::internal("a task is in no dataset"))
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

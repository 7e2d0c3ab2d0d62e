//! One dataset in a store. Adding another never writes its files again.
//!
//! `datasets/<id>.rows.parquet` has each row without its lists, and `datasets/<id>.expected.parquet` has the lists,
//! in which a name that neighbouring tasks share is stored once. A task has one slot in both.

use arrow::array::Int64Array;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use testsift_grade::{FileChange, Group, Listed, Patch, TaskTexts, patched_files};
use testsift_source::{DatasetFiles, ListDigests, TaskRow, digest64};

use super::task_reader::ListReader;
use super::texts::Texts;
use crate::error::{Result, StoreError};
use crate::id::FileId;
use crate::manifest::{NewFile, Rows, StoredFile};
use crate::objects::Objects;
use crate::table::{ROWS_AT_ONCE, table};
use crate::table_reader::TableReader;

pub(crate) const FOLDER: &str = "datasets";
/// Reading one task's lists or texts unpacks a row group of this size.
const GROUP_BYTES: usize = 1 << 20;
/// A dataset's column goes into `tasks` if each value is one line of at most this many bytes.
const SHORT: usize = 256;
pub(super) const GROUPS: [Group; 2] = [Group::FailToPass, Group::PassToPass];

/// A dataset in a store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatasetInfo {
    /// Its short name, as in `tasks.datasets`. No other in the store has it.
    pub name: String,
    /// Its absolute path, URL or Hugging Face id.
    pub source: String,
    /// Its split, where it has several.
    pub split: Option<String>,
    /// The BLAKE3 digest of its content.
    pub digest: String,
    /// How many tasks it defines.
    pub tasks: usize,
}

impl DatasetInfo {
    pub(super) fn of(files: &DatasetFiles) -> Self {
        let DatasetFiles { name, source, split, digest, .. } = files;
        Self { name: name.clone(), source: source.clone(), split: split.clone(), digest: digest.clone(), tasks: 0 }
    }

    /// Lengthens a name that is taken: with its split, or else with the folders above it, as in `mended/tasks`.
    pub(super) fn rename_unlike<'a>(&mut self, others: impl Iterator<Item = &'a Self> + Clone) {
        let with_split = self.split.iter().map(|split| format!("{}:{split}", self.name));
        let folders = self.source.rsplit(['/', '\\']).filter(|part| !part.is_empty()).skip(1);
        let with_folders = folders.scan(self.name.clone(), |name, folder| {
            *name = format!("{folder}/{name}");
            Some(name.clone())
        });
        let numbered = (2..).map(|number| format!("{}-{number}", self.name));
        let names = [self.name.clone()].into_iter().chain(with_split).chain(with_folders).chain(numbered);
        // `tasks.datasets` joins names with commas.
        let free =
            names.map(|name| name.replace(',', "_")).find(|name| others.clone().all(|other| other.name != *name));
        self.name = free.unwrap_or_default();
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredDataset {
    pub(crate) info: DatasetInfo,
    pub(crate) rows: StoredFile,
    pub(crate) lists: StoredFile,
    /// The rows whose instance an earlier dataset defines.
    pub(crate) duplicates: Rows,
    /// In format 1, all datasets share those two files, and this is its number in them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) number_in_format_1: Option<i64>,
}

table! {
    pub(crate) RowsTable, |(slot, number, row, summary, texts): (i64, usize, &str, &str, Texts<&str>)| {
        slot: i64 = slot,
        // In its file, from 1.
        number: i64 = number as i64,
        row: Unique = row,
        summary: Unique = summary,
        // These repeat cells of `row`, so that each can be read without the rest.
        problem_statement: Option<Unique> = texts.statement,
        patch: Option<Unique> = texts.gold,
        test_patch: Option<Unique> = texts.test_patch,
    }
}

table! {
    pub(crate) ExpectedTable, |(slot, instance_id, listed): (i64, &str, &Listed)| {
        instance_id: Repeated = instance_id,
        test_group: Word = listed.group.as_str(),
        name: Repeated = &listed.name,
        form: Word = listed.form.as_str(),
        slot: Option<i64> = Some(slot),
    }
}

/// What it takes to merge a row with those of other datasets, without its long cells.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) instance_id: String,
    /// The [`ListDigests`].
    pub(super) lists: [i64; 2],
    /// A digest of the names in their order.
    pub(super) names: i64,
    pub(super) repo: Option<String>,
    pub(super) version: Option<String>,
    pub(super) log_parser: Option<String>,
    pub(super) eval_type: Option<String>,
    /// The digest of the gold patch.
    pub(super) gold: Option<String>,
    pub(super) gold_files: Vec<GoldFile>,
    pub(super) test_files: Option<String>,
    /// The digests of its texts.
    #[serde(default)]
    pub(super) texts: Texts<i64>,
    /// What its tests need and its statement never gives, one per line.
    pub(super) unstated_names: Option<String>,
    /// A line of gold's, if its statement holds the fix.
    pub(super) given_fix: Option<String>,
    /// Each cell as text, or none if it is null or too long.
    pub(super) cells: IndexMap<String, Option<String>>,
    pub(super) long_columns: Vec<String>,
}

/// A [`testsift_grade::FileChange`] of a gold patch.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct GoldFile {
    pub(super) path: String,
    pub(super) added: u32,
    pub(super) removed: u32,
    pub(super) hunks: u32,
    pub(super) role: String,
}

impl Summary {
    pub(super) fn has_lists(&self) -> bool {
        self.lists != [0, 0]
    }

    fn of(TaskRow { task, row, .. }: &TaskRow, lists: ListDigests, texts: Texts<&str>) -> Self {
        let text = |key: &str| row.get(key).and_then(Value::as_str);
        let is_long = |cell: &Value| match cell {
            Value::String(text) => text.len() > SHORT || text.contains('\n'),
            _ => cell.is_array() || cell.is_object(),
        };
        let spelled = |cell: &Value| {
            let is_shown = !cell.is_null() && !is_long(cell);
            is_shown.then(|| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned))
        };
        let gold = text("patch").map(Patch::parse);
        let gold_file = |FileChange { path, added, removed, hunks, role, .. }| GoldFile {
            path: path.to_owned(),
            added,
            removed,
            hunks,
            role: role.to_string(),
        };
        Self {
            instance_id: task.instance_id().to_owned(),
            lists: [lists.fail_to_pass, lists.pass_to_pass],
            names: digest64(task.names().iter().map(|listed| listed.name.as_bytes())),
            repo: text("repo").map(str::to_owned),
            version: text("version").map(str::to_owned),
            log_parser: task.log_parser().map(str::to_owned),
            eval_type: task.eval_type().map(str::to_owned),
            gold: gold.as_ref().filter(|gold| !gold.is_empty()).map(Patch::digest),
            gold_files: gold.iter().flat_map(Patch::changes).map(gold_file).collect(),
            test_files: text("test_patch").map(|patch| patched_files(patch).join("\n")),
            texts: texts.digests(),
            unstated_names: Some(TaskTexts::from(texts).unstated_names().join("\n")).filter(|names| !names.is_empty()),
            given_fix: TaskTexts::from(texts).given_fix(),
            cells: row.iter().map(|(column, cell)| (column.clone(), spelled(cell))).collect(),
            long_columns: row.iter().filter(|(_, cell)| is_long(cell)).map(|(column, _)| column.clone()).collect(),
        }
    }
}

fn texts_of<'r>(row: &'r TaskRow, statement: Option<&'r str>) -> Texts<&'r str> {
    let text = |column| row.row.get(column)?.as_str().filter(|text: &&str| !text.trim().is_empty());
    Texts { statement, gold: text("patch"), test_patch: text("test_patch") }
}

/// Builds a dataset's two files in memory, a task at a time.
pub(super) struct DatasetWriter {
    id: FileId,
    count: u32,
    rows: RowsTable,
    lists: ExpectedTable,
}

impl DatasetWriter {
    pub(super) fn new() -> Result<Self> {
        let (mut rows, mut lists) = (RowsTable::new()?, ExpectedTable::new()?);
        rows.group_limit = GROUP_BYTES;
        lists.group_limit = GROUP_BYTES;
        Ok(Self { id: FileId::new()?, count: 0, rows, lists })
    }

    pub(super) fn add(&mut self, mut row: TaskRow, lists: Option<ListDigests>) -> Result<()> {
        let slot = self.id.slot(self.count);
        self.count += 1;
        for names in row.task.names().chunks(ROWS_AT_ONCE) {
            self.lists
                .extend(&names.iter().map(|listed| (slot, row.task.instance_id(), listed)).collect::<Vec<_>>())?;
        }
        let statement = row.statement();
        let summary = Summary::of(
            &row,
            lists.unwrap_or_else(|| ListDigests::of(&row.task)),
            texts_of(&row, statement.as_deref()),
        );
        // Emptied and not removed, so that the columns keep their order.
        GROUPS.iter().for_each(|group| _ = row.row.get_mut(group.as_str()).map(Value::take));
        let cells = serde_json::to_string(&row.row).map_err(StoreError::internal)?;
        let summary = serde_json::to_string(&summary).map_err(StoreError::internal)?;
        self.rows.push((slot, row.number, &cells, &summary, texts_of(&row, statement.as_deref())))
    }

    pub(super) fn finish(self, info: DatasetInfo) -> Result<(StoredDataset, Vec<NewFile>)> {
        let rows = NewFile::new(FOLDER, self.id, "rows", self.rows.finish()?);
        let lists = NewFile::new(FOLDER, self.id, "expected", self.lists.finish()?);
        let dataset = StoredDataset {
            info: DatasetInfo { tasks: self.count as usize, ..info },
            rows: rows.file.clone(),
            lists: lists.file.clone(),
            duplicates: Rows::new(),
            number_in_format_1: None,
        };
        Ok((dataset, vec![rows, lists]))
    }
}

impl StoredDataset {
    /// Hands over each row, whole, one at a time.
    pub(crate) fn for_each_row(&self, objects: &Objects, mut visit: impl FnMut(TaskRow) -> Result<()>) -> Result<()> {
        let (file, lists) = (TableReader::open_checked(objects, &self.rows)?, ListReader::new(objects, &self.lists));
        let key = if self.number_in_format_1.is_some() { "dataset" } else { "slot" };
        file.scan(&[key, "number", "row"], |batch| {
            let (keys, numbers) = (batch.column::<Int64Array>(key)?, batch.column::<Int64Array>("number")?);
            let json = batch.text("row")?;
            for at in batch.rows().filter(|&at| self.number_in_format_1.is_none_or(|own| own == keys.value(at))) {
                let cells = serde_json::from_str(json(at).unwrap_or_default());
                let mut cells: Map<String, Value> = cells.map_err(|error| file.damaged(error))?;
                if self.number_in_format_1.is_none() {
                    for (group, names) in GROUPS.iter().zip(lists.read(keys.value(at))?) {
                        cells.insert(group.as_str().to_owned(), names.into());
                    }
                }
                let mut row = TaskRow::read(cells).map_err(|error| file.damaged(error))?.0;
                row.number = numbers.value(at).try_into().unwrap_or(0);
                visit(row)?;
            }
            Ok(())
        })
    }
}

//! Merges datasets into one row per instance: `datasets/<id>.{tasks,gold_files}.parquet`.

use arrow::array::Int64Array;
use indexmap::IndexMap;
use testsift_grade::swebench;
use testsift_source::{ListDigests, digest64};

use super::dataset::{FOLDER, GoldFile, StoredDataset, Summary};
use super::texts::Texts;
use crate::error::{Result, StoreError};
use crate::id::FileId;
use crate::manifest::{NewFile, Rows};
use crate::schema::{Stored, is_hidden};
use crate::table::{Cell, ColumnType, table};
use crate::table_reader::TableReader;

/// One dataset's row for an instance.
pub(crate) struct Definition {
    dataset: usize,
    slot: i64,
    number: usize,
    summary: Summary,
}

/// The rows that define one instance. The first that has lists gives them, and the first that has a cell gives that.
pub(crate) struct Definitions {
    first: Definition,
    others: Vec<Definition>,
}

table! {
    pub(crate) TasksTable, |(task, datasets): (&Definitions, &str)| {
        instance_id: &str = &task.first.summary.instance_id,
        // The names of the datasets that define it, joined by commas.
        datasets: &str = datasets,
        repo: Option<&str> = task.cell(|row| &row.repo),
        version: Option<&str> = task.cell(|row| &row.version),
        log_parser: Option<&str> = task.cell(|row| &row.log_parser),
        eval_type: Option<&str> = task.first.summary.eval_type.as_deref(),
        // Of the gold patch.
        patch_digest: Option<&str> = task.cell(|row| &row.gold),
        // The files that the test patch touches, one per line.
        test_files: Option<&str> = task.cell(|row| &row.test_files),
        // One path per line.
        testsift_gold_files: &str = &task.gold_files().iter().map(|file| &*file.path).collect::<Vec<_>>().join("\n"),
        testsift_slot: i64 = task.first.slot,
        testsift_digest: i64 = task.digest(),
        testsift_statement_slot: Option<i64> = task.text(|texts| texts.statement).map(|(slot, _)| slot),
        testsift_gold_slot: Option<i64> = task.text(|texts| texts.gold).map(|(slot, _)| slot),
        testsift_test_patch_slot: Option<i64> = task.text(|texts| texts.test_patch).map(|(slot, _)| slot),
        testsift_unstated_names: Option<&str> = task.stated().and_then(|row| row.unstated_names.as_deref()),
        testsift_given_fix: Option<&str> = task.stated().and_then(|row| row.given_fix.as_deref()),
    }
}

table! {
    pub(crate) GoldFilesTable, |(instance_id, file): (&str, &GoldFile)| {
        instance_id: &str = instance_id,
        file: &str = &file.path,
        added: u32 = file.added,
        removed: u32 = file.removed,
        hunks: u32 = file.hunks,
        role: &str = &file.role,
    }
}

impl Definitions {
    fn gold_files(&self) -> &[GoldFile] {
        self.all().find(|row| row.summary.gold.is_some()).map_or(&[], |row| &row.summary.gold_files)
    }

    fn all(&self) -> impl Iterator<Item = &Definition> {
        [&self.first].into_iter().chain(&self.others)
    }

    fn cell<'a>(&'a self, of: impl Fn(&'a Summary) -> &'a Option<String>) -> Option<&'a str> {
        self.all().find_map(|row| of(&row.summary).as_deref())
    }

    /// The row that gives the problem statement.
    fn stated(&self) -> Option<&Summary> {
        self.all().map(|row| &row.summary).find(|row| row.texts.statement.is_some())
    }

    /// The slot of the first row that has a text, and the text's digest.
    fn text(&self, of: impl Fn(Texts<i64>) -> Option<i64>) -> Option<(i64, i64)> {
        self.all().find_map(|row| Some((row.slot, of(row.summary.texts)?)))
    }

    /// Changes with anything that an attempt's derived rows take from its task.
    fn digest(&self) -> i64 {
        let Summary { lists, names, eval_type, .. } = &self.first.summary;
        let texts = [
            self.cell(|row| &row.log_parser),
            eval_type.as_deref(),
            self.cell(|row| &row.version),
            self.cell(|row| &row.gold),
        ];
        let text = |at: usize| self.text(|texts| texts.into_array()[at]).map_or(0, |(_, digest)| digest);
        let numbers = [lists[0], lists[1], *names, text(0), text(1), text(2)].map(i64::to_le_bytes);
        digest64(texts.into_iter().map(|text| text.unwrap_or_default().as_bytes()).chain([numbers.as_flattened()]))
    }
}

/// The files of tasks and of gold's files. Also notes in each dataset the rows that an earlier one defines. `open` gives a dataset's rows.
pub(super) fn merge(
    datasets: &mut [StoredDataset],
    open: impl Fn(&StoredDataset) -> Result<TableReader>,
) -> Result<[NewFile; 2]> {
    let mut tasks = IndexMap::<String, Definitions>::new();
    for dataset in 0..datasets.len() {
        let (file, mut duplicates, mut row) = (open(&datasets[dataset])?, Rows::new(), 0);
        file.scan(&["slot", "number", "summary"], |batch| {
            let (slots, numbers) = (batch.column::<Int64Array>("slot")?, batch.column::<Int64Array>("number")?);
            let summaries = batch.text("summary")?;
            for at in batch.rows() {
                let summary: Summary =
                    serde_json::from_str(summaries(at).unwrap_or_default()).map_err(|error| file.damaged(error))?;
                let number = numbers.value(at).try_into().unwrap_or(0);
                let new = Definition { dataset, slot: slots.value(at), number, summary };
                if let Some(task) = tasks.get_mut(&new.summary.instance_id) {
                    task.all().try_for_each(|old| agree(datasets, old, &new))?;
                    if task.first.summary.has_lists() || !new.summary.has_lists() {
                        task.others.push(new);
                        duplicates.insert(row..row + 1);
                    } else {
                        task.others.insert(0, std::mem::replace(&mut task.first, new));
                    }
                } else {
                    tasks.insert(new.summary.instance_id.clone(), Definitions { first: new, others: Vec::new() });
                }
                row += 1;
            }
            Ok(())
        })?;
        datasets[dataset].duplicates = duplicates;
    }

    let short = short_columns(&tasks);
    let mut table = TasksTable::with_more(short.iter().map(|name| <Option<&str>>::declared(name)))?;
    let mut gold_files = GoldFilesTable::new()?;
    for (instance_id, task) in &tasks {
        task.gold_files().iter().try_for_each(|file| gold_files.push((instance_id, file)))?;
        let names: Vec<_> = task.all().map(|row| datasets[row.dataset].info.name.as_str()).collect();
        let cell = |name: &&str| Cell::Text(task.all().find_map(|row| row.summary.cells.get(*name)?.as_deref()));
        table.push_with_more((task, &names.join(",")), short.iter().map(cell))?;
    }
    let (id, files) = (FileId::new()?, [(Stored::Tasks, table.finish()?), (Stored::GoldFiles, gold_files.finish()?)]);
    Ok(files.map(|(table, bytes)| NewFile::new(FOLDER, id, table.name(), bytes)))
}

/// Refuses two definitions of an instance that would grade it differently.
fn agree(datasets: &[StoredDataset], first: &Definition, second: &Definition) -> Result<()> {
    let [a, b] = [first, second].map(|row| &row.summary);
    let lists = |row: &Summary| ListDigests { fail_to_pass: row.lists[0], pass_to_pass: row.lists[1] };
    let parsers_differ = a.log_parser.as_deref().zip(b.log_parser.as_deref()).is_some_and(|(a, b)| {
        a != b && swebench::Parser::named(a).is_none_or(|parser| Some(parser) != swebench::Parser::named(b))
    });
    let lists_differ = lists(a).difference(lists(b)).filter(|_| a.has_lists() && b.has_lists());
    let Some(column) = lists_differ.or(parsers_differ.then_some("log_parser")) else { return Ok(()) };
    Err(StoreError::Conflict {
        instance: a.instance_id.clone(),
        column,
        first: datasets[first.dataset].info.source.clone(),
        first_row: first.number,
        second: datasets[second.dataset].info.source.clone(),
        second_row: second.number,
    })
}

/// The datasets' other columns in which no cell is long.
fn short_columns(tasks: &IndexMap<String, Definitions>) -> Vec<&str> {
    let mut short = IndexMap::<&str, bool>::new();
    for Definition { summary, .. } in tasks.values().flat_map(Definitions::all) {
        summary.cells.keys().for_each(|name| _ = short.entry(name).or_insert(true));
        summary.long_columns.iter().for_each(|name| _ = short.insert(name, false));
    }
    let known = Stored::Tasks.schema();
    let is_new = |name: &str| !name.is_empty() && !is_hidden(name) && known.field_with_name(name).is_err();
    short.into_iter().filter(|&(name, short)| short && is_new(name)).map(|(name, _)| name).collect()
}

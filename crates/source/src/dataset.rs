//! Loads a dataset of tasks, however it was saved.
//!
//! A source resolves to [`files`] ([`folder`], [`hub`], [`card`]), a file to records ([`file`], by way of [`json`],
//! [`delimited`] and [`columnar`]), and a record to a task ([`row`], with [`names`] for the two lists). A task repository
//! ([`repository`], [`harbor`]) yields records directly.

mod card;
mod columnar;
mod content;
mod delimited;
mod error;
mod file;
mod files;
mod folder;
mod harbor;
mod hub;
mod json;
mod names;
mod repository;
mod row;
mod saved;
mod statement;
#[cfg(test)]
mod tests;
mod yaml;

use serde_json::{Map, Value};
use testsift_grade::Task;

use self::content::{Content, Record};
pub use self::error::DatasetError;
use self::error::Place;
pub(crate) use self::error::excerpt;
pub use self::files::DatasetFiles;
pub(crate) use self::json::{standard as standard_json, standard_from as standard_json_from};
pub use self::row::ListDigests;
pub(crate) use self::saved::Saved;

/// A task, with the row that defines it.
#[derive(Debug, Clone)]
pub struct TaskRow {
    /// What grading needs.
    pub task: Task,
    /// The whole row. Known columns have SWE-bench's spelling, `FAIL_TO_PASS` and `PASS_TO_PASS` are arrays,
    /// `version` is text, and `log_parser` is filled in where the repository implies it.
    pub row: Map<String, Value>,
    /// The row's number in its file, from 1.
    pub number: usize,
}

/// The memory that rows which are all held at once may take: a few bytes of Parquet can repeat a huge cell.
#[derive(Default)]
struct Room(usize);

impl Room {
    fn take(&mut self, source: &str, row: &Map<String, Value>) -> Result<(), DatasetError> {
        self.0 += size_of::<Record>() + row.iter().map(|(key, cell)| key.len() + file::size(cell)).sum::<usize>();
        if self.0 > file::MAX_FILE_BYTES { Err(file::too_large(source)) } else { Ok(()) }
    }
}

impl TaskRow {
    /// Reads one row that is in no dataset, and so may lack an `instance_id`. Also gives what may not be meant in it.
    pub fn read(cells: Map<String, Value>) -> Result<(TaskRow, Vec<&'static str>), DatasetError> {
        let mut cells = row::respell(cells);
        cells.entry(row::INSTANCE_ID).or_insert_with(|| "task".into());
        let row = row::read(Place { file: "task", row: 1, line: None }, cells, false)?;
        Ok((row.task, row.doubts))
    }
}

/// The rows of a file in any form that a dataset may have, with known columns under their usual spelling.
pub(crate) fn records(source: &str, bytes: Vec<u8>) -> Result<Vec<Map<String, Value>>, DatasetError> {
    let (mut rows, mut room) = (Vec::new(), Room::default());
    file::read(source, &Saved::InMemory(bytes.into()), |records| {
        for (_, record) in records {
            room.take(source, &record.cells)?;
            rows.push(row::respell(record.cells));
        }
        Ok::<_, DatasetError>(())
    })?;
    Ok(rows)
}

/// Hands over each row of such a file as it was saved, with its number from 1.
pub(crate) fn for_each_record<E: From<DatasetError>>(
    source: &str,
    saved: &Saved,
    mut visit: impl FnMut(usize, Map<String, Value>) -> Result<(), E>,
) -> Result<(), E> {
    file::read(source, saved, |records| records.into_iter().try_for_each(|(row, record)| visit(row, record.cells)))
}

/// Whether a file's name ends as that of a file of rows does.
pub(crate) fn is_named_as_data(name: &str) -> bool {
    folder::stem_and_format(name).is_some()
}

/// A row's two lists as an object of arrays, if it has them.
pub(crate) fn lists_in(cells: &Map<String, Value>) -> Option<Value> {
    let list = |name| names::read(cells.iter().find(|(key, _)| row::known_column(key) == Some(name))?.1.clone()).ok();
    let (fail_to_pass, pass_to_pass) = (list(row::FAIL_TO_PASS)??, list(row::PASS_TO_PASS)?.unwrap_or_default());
    Some(serde_json::json!({ row::FAIL_TO_PASS: fail_to_pass, row::PASS_TO_PASS: pass_to_pass }))
}

//! Loads a dataset of tasks, however it was saved.
//!
//! A source resolves to [`files`] ([`folder`], [`hub`], [`card`]), a file to records ([`file`], by way of [`json`],
//! [`delimited`] and [`columnar`]), and a record to a task ([`row`]). A task repository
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
mod repository;
mod row;
mod saved;
#[cfg(test)]
mod tests;
mod yaml;

use serde_json::{Map, Value};
pub use testsift_grade::row::TaskRow;
pub(crate) use testsift_grade::row::json::{standard as standard_json, standard_from as standard_json_from};
pub(crate) use testsift_grade::row::{excerpt, lists_in};

use self::content::{Content, Record};
pub use self::error::DatasetError;
use self::error::Place;
pub use self::files::DatasetFiles;
pub use self::row::ListDigests;
pub(crate) use self::saved::Saved;

/// The memory that rows which are all held at once may take: a few bytes of Parquet can repeat a huge cell.
#[derive(Default)]
struct Room(usize);

impl Room {
    fn take(&mut self, source: &str, row: &Map<String, Value>) -> Result<(), DatasetError> {
        self.0 += size_of::<Record>() + row.iter().map(|(key, cell)| key.len() + file::size(cell)).sum::<usize>();
        if self.0 > file::MAX_FILE_BYTES { Err(file::too_large(source)) } else { Ok(()) }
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

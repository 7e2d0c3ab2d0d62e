//! What a dataset's files hold, kept as it was saved until its rows are asked for.

use std::path::Path;

use serde_json::{Map, Value};

use super::{DatasetError, Saved, file};

/// A row as its file has it.
#[derive(Debug, Clone)]
pub(super) struct Record {
    /// Where it starts, in a format that has one row after another on lines.
    pub(super) line: Option<usize>,
    pub(super) cells: Map<String, Value>,
}

#[derive(Debug)]
enum Rows {
    Saved(Saved),
    /// From a folder that is one task.
    One(Record),
}

/// The files of a source, each with its name.
#[derive(Debug, Default)]
pub(super) struct Content {
    pub(super) files: Files,
    pub(super) hasher: blake3::Hasher,
    pub(super) split: Option<String>,
    /// Its tasks may all lack lists, and so give no row.
    pub(super) may_be_empty: bool,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Files(Vec<(String, Rows)>);

impl Content {
    pub(super) fn add(&mut self, file: &str, bytes: Vec<u8>) {
        self.hasher.update(&bytes);
        self.files.0.push((file.to_owned(), Rows::Saved(Saved::InMemory(bytes.into()))));
    }

    pub(super) fn add_file(&mut self, path: &Path) -> Result<(), DatasetError> {
        let (name, saved) = (path.display().to_string(), Saved::at(path)?);
        file::check_size(&name, &saved)?;
        let hashed = saved.open().and_then(|bytes| self.hasher.update_reader(bytes).map(drop));
        hashed.map_err(|error| DatasetError::read(path, error))?;
        self.files.0.push((name, Rows::Saved(saved)));
        Ok(())
    }

    pub(super) fn add_row(&mut self, folder: String, cells: Map<String, Value>) -> Result<(), DatasetError> {
        let record = Record { line: None, cells };
        file::check_cells(&folder, 1, &record)?;
        self.hasher.update(Value::Object(record.cells.clone()).to_string().as_bytes());
        self.files.0.push((folder, Rows::One(record)));
        Ok(())
    }

    /// Hands over the rows, some at a time, with their file's name and their numbers in it.
    pub(super) fn for_each_batch<'a, E: From<DatasetError>>(
        &'a self,
        mut visit: impl FnMut(&'a str, Vec<(usize, Record)>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.files.0.iter().try_for_each(|(name, rows)| match rows {
            Rows::Saved(saved) => file::read(name, saved, |records| visit(name, records)),
            Rows::One(record) => visit(name, vec![(1, record.clone())]),
        })
    }
}

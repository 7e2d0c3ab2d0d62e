//! Loads a dataset of tasks, however it was saved.
//!
//! A source resolves to files ([`folder`], [`hub`]), a file to records ([`file`], by way of [`json`], [`delimited`]
//! and [`columnar`]), and a record to a task ([`row`], with [`names`] for the two lists). A task repository
//! ([`repository`]) yields records directly.

mod columnar;
mod delimited;
mod error;
mod file;
mod folder;
mod hub;
mod json;
mod names;
mod repository;
mod row;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use rayon::prelude::*;
use serde_json::{Map, Value};
use testsift_grade::Task;

pub use error::DatasetError;
use error::Place;
use hub::{Hub, HubId};

/// The tasks of one source, each instance once.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Dataset {
    /// A short name, such as `SWE-bench_Verified`.
    pub name: String,
    /// The absolute path, or the id on the Hugging Face Hub.
    pub source: String,
    /// The split that was read, where the source has splits.
    pub split: Option<String>,
    /// BLAKE3 of the content, in hex. For one file, it is what `b3sum` prints.
    pub digest: String,
    /// The tasks, in the source's order.
    pub tasks: Vec<TaskRow>,
    /// What the user should know, each a sentence that names the source.
    pub warnings: Vec<String>,
}

/// A task, with the row that defines it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TaskRow {
    /// What grading needs.
    pub task: Task,
    /// The whole row. Known columns have SWE-bench's spelling, `FAIL_TO_PASS` and `PASS_TO_PASS` are arrays,
    /// `version` is text, and `log_parser` is filled in where the repository implies it.
    pub row: Map<String, Value>,
    /// The row's number in its file, from 1.
    pub number: usize,
}

/// A row as its file has it.
#[derive(Debug)]
struct Record {
    /// Where it starts, in a format that has one row after another on lines.
    line: Option<usize>,
    cells: Map<String, Value>,
}

/// The rows of a source's files, before they are tasks.
#[derive(Debug, Default)]
struct Content {
    files: Vec<(String, Vec<Record>)>,
    hasher: blake3::Hasher,
    split: Option<String>,
    warnings: Vec<String>,
}

impl Dataset {
    /// Loads a file, a folder of shards, a saved `datasets` folder, a task repository, or a Hugging Face id or alias.
    ///
    /// Without `split`, a source with several splits gives `test`. Only an id or an alias uses the network, and only
    /// when the local Hugging Face cache lacks it.
    pub fn load(source: &str, split: Option<&str>) -> Result<Dataset, DatasetError> {
        Self::load_with(source, split, &Hub::from_environment(|name| std::env::var(name).ok()))
    }

    /// Reads the content of one file. `source` names it in messages.
    pub fn from_bytes(source: &str, bytes: Vec<u8>) -> Result<Dataset, DatasetError> {
        let mut content = Content::default();
        content.add(source, bytes)?;
        content.into_dataset(short_name(source), source.to_owned(), None)
    }

    fn load_with(source: &str, split: Option<&str>, hub: &Hub) -> Result<Dataset, DatasetError> {
        let from_hub = |id: HubId| hub.read(&id, split)?.into_dataset(id.name().to_owned(), id.to_string(), split);
        let path = Path::new(source);
        let mut content = Content::default();
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => match (folder::read(path, split), HubId::from_alias(source)) {
                // A folder of logs is often called `verified` too.
                (Err(DatasetError::NoDataFiles { .. }), Some(id)) => return from_hub(id),
                (read, _) => content = read?,
            },
            Ok(_) => content.add_file(path)?,
            Err(error) => {
                return match HubId::parse(source) {
                    Some(id) => from_hub(id),
                    None if error.kind() == std::io::ErrorKind::NotFound => {
                        Err(DatasetError::NotFound { name: source.to_owned() })
                    }
                    None => Err(DatasetError::read(path, error)),
                };
            }
        }
        // Not the canonical path: in the Hugging Face cache, a link's target is named by its hash.
        let absolute = std::path::absolute(path).map_err(|error| DatasetError::read(path, error))?;
        let absolute = absolute.components().collect::<std::path::PathBuf>().display().to_string();
        content.into_dataset(short_name(&absolute), absolute, split)
    }
}

impl TaskRow {
    /// Reads one row that is in no dataset, and so may lack an `instance_id`. Also gives what may not be meant in it.
    pub fn read(cells: Map<String, Value>) -> Result<(TaskRow, Vec<&'static str>), DatasetError> {
        let mut cells = row::respell(cells);
        cells.entry(row::INSTANCE_ID).or_insert_with(|| "task".into());
        let row = row::read(Place { file: "task", row: 1, line: None }, cells)?;
        Ok((row.task, row.doubts))
    }
}

/// The rows of a file in any form that a dataset may have, with known columns under their usual spelling.
pub(crate) fn records(source: &str, bytes: Vec<u8>) -> Result<Vec<Map<String, Value>>, DatasetError> {
    let records = file::read(source, bytes, &mut Vec::new())?;
    Ok(records.into_iter().map(|record| row::respell(record.cells)).collect())
}

impl Content {
    fn add(&mut self, file: &str, bytes: Vec<u8>) -> Result<(), DatasetError> {
        self.hasher.update(&bytes);
        self.files.push((file.to_owned(), file::read(file, bytes, &mut self.warnings)?));
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), DatasetError> {
        self.add(&path.display().to_string(), file::bytes(path)?)
    }

    fn into_dataset(self, name: String, source: String, wanted: Option<&str>) -> Result<Dataset, DatasetError> {
        let Content { files, hasher, mut split, mut warnings } = self;
        let (file_names, records): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut rows = Vec::new();
        for (file, records) in file_names.iter().zip(records) {
            let numbered = records.into_iter().zip(1..);
            rows.extend(numbered.map(|(record, row)| (Place { file, row, line: record.line }, record.cells)));
        }
        if rows.is_empty() {
            return Err(DatasetError::damaged(&source, "it has no rows"));
        }
        if let (Some(wanted), None) = (wanted, &split) {
            let found: BTreeSet<_> = rows.iter().filter_map(|(_, cells)| row::split(cells)).collect();
            if found.is_empty() {
                warnings.push(format!("`{source}` has no splits, so all of it is read, not only `{wanted}`"));
            } else if found.contains(wanted) {
                rows.retain(|(_, cells)| row::split(cells) == Some(wanted));
                split = Some(wanted.to_owned());
            } else {
                return Err(DatasetError::no_split(&source, wanted, found));
            }
        }

        // Collected before `?`, so that the first bad row is the one reported.
        let read: Vec<_> = rows.into_par_iter().map(|(place, cells)| row::read(place, cells)).collect();
        let read = read.into_iter().collect::<Result<Vec<_>, _>>()?;
        let tasks = distinct(read, &source, &mut warnings)?;
        Ok(Dataset { name, source, split, digest: hasher.finalize().to_hex().to_string(), tasks, warnings })
    }
}

/// Keeps each instance's first row, refuses a second that disagrees, and gives one warning per kind of doubt.
fn distinct(rows: Vec<row::Row<'_>>, source: &str, warnings: &mut Vec<String>) -> Result<Vec<TaskRow>, DatasetError> {
    let mut positions: HashMap<String, usize> = HashMap::new();
    let mut kept: Vec<row::Row<'_>> = Vec::new();
    let mut doubts: indexmap::IndexMap<&str, Vec<String>> = indexmap::IndexMap::new();
    for row in rows {
        let mention = || format!("{} in row {}", row.instance_id, row.place.row);
        if let Some(first) = positions.get(&row.instance_id).map(|&position| &kept[position]) {
            if let Some(column) = first.disagreement(&row) {
                let (first, second) = (first.place.to_string(), row.place.to_string());
                return Err(DatasetError::Conflict { instance: row.instance_id, column, first, second });
            }
            doubts.entry("an instance comes again with the same lists, and counts once").or_default().push(mention());
            continue;
        }
        for doubt in &row.doubts {
            doubts.entry(doubt).or_default().push(mention());
        }
        positions.insert(row.instance_id.clone(), kept.len());
        kept.push(row);
    }
    for (doubt, mentions) in doubts {
        let (shown, rest) = mentions.split_at(mentions.len().min(3));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        warnings.push(format!("`{source}`: {doubt} ({}{more})", shown.join(", ")));
    }
    Ok(kept.into_iter().map(|row| row.task).collect())
}

/// The last part of a path or URL, without the extensions that say how it is saved.
fn short_name(source: &str) -> String {
    let last = source.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(source);
    folder::stem_and_format(last).map_or(last, |(stem, _)| stem).to_owned()
}

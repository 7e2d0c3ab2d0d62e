//! Why a dataset was refused.

use std::path::Path;
use std::{fmt, io};

/// Why a dataset could not be turned into tasks.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum DatasetError {
    #[error(
        "dataset `{name}` does not exist; give a file, a folder, one of verified, lite, full, multilingual and \
         multimodal, or a Hugging Face id as hf:OWNER/NAME"
    )]
    NotFound { name: String },
    #[error("cannot read `{file}`")]
    Read { file: String, source: io::Error },
    #[error("cannot read `{file}`: {problem}")]
    Damaged { file: String, problem: String },
    #[error(
        "`{file}` is over the limit of {limit} bytes for one file, once unpacked; split it into shards, or save it as Parquet or JSON Lines"
    )]
    TooLarge { file: String, limit: usize },
    #[error(
        "`{folder}` holds no dataset: no Parquet or Arrow files, no file named for a split and no tasks/*/task.yaml or task.toml; \
         name the file itself"
    )]
    NoDataFiles { folder: String },
    #[error("`{name}` has no split `{wanted}`; pass --split with one of: {}", found.join(", "))]
    NoSplit { name: String, wanted: String, found: Vec<String> },
    #[error("{place}, column {column}: {problem}")]
    Cell { place: String, column: String, problem: String },
    #[error("`{instance}` is defined twice, with a different {column}: at {first} and at {second}; remove one")]
    Conflict { instance: String, column: &'static str, first: String, second: String },
    #[error("cannot get `{id}` from the Hugging Face Hub: {problem}")]
    Hub { id: String, problem: String },
}

impl DatasetError {
    pub(super) fn read(path: &Path, source: io::Error) -> Self {
        Self::Read { file: path.display().to_string(), source }
    }

    pub(super) fn damaged(file: &str, problem: impl fmt::Display) -> Self {
        Self::Damaged { file: file.to_owned(), problem: problem.to_string() }
    }

    pub(super) fn no_split<'a>(name: &str, wanted: &str, found: impl IntoIterator<Item = &'a str>) -> Self {
        let found = found.into_iter().map(str::to_owned).collect();
        Self::NoSplit { name: name.to_owned(), wanted: wanted.to_owned(), found }
    }
}

/// Where a row is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) file: &'a str,
    pub(super) row: usize,
    pub(super) line: Option<usize>,
}

impl Place<'_> {
    pub(super) fn refuse(self, column: &str, problem: impl fmt::Display) -> DatasetError {
        DatasetError::Cell { place: self.to_string(), column: column.to_owned(), problem: problem.to_string() }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, row {}", self.file, self.row)?;
        match self.line {
            Some(line) if line != self.row => write!(f, " (line {line})"),
            _ => Ok(()),
        }
    }
}

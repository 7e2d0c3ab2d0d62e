//! Why work on a store could not go on.

use std::error::Error;
use std::io;

use testsift_source::{DatasetError, SourceError};

use crate::objects::Objects;

type Cause = Box<dyn Error + Send + Sync>;

/// Why a store could not be read or changed. A bad log is not among these: it is a row.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum StoreError {
    #[error("there is no store at `{location}`; make one with `testsift ingest LOGS`, or name one with --store")]
    NoStore { location: String },
    #[error("`{location}` holds other files and is not a store; give --store a new or empty folder")]
    NotAStore { location: String },
    #[error("the store `{location}` has format {found}, and this testsift reads format {known}; upgrade testsift")]
    NewerFormat { location: String, found: u64, known: u64 },
    #[error("`{file}` is damaged ({reason}); run `testsift ingest --repair` on this store")]
    Damaged { file: String, reason: String },
    #[error("`{file}` is missing; run the command again, and if it still is, run `testsift ingest --repair`")]
    Missing { file: String },
    #[error("cannot read `{file}`")]
    Read { file: String, source: Cause },
    #[error("cannot write `{file}`; what was stored before is intact, so free space or mend access, and run again")]
    Write { file: String, source: Cause },
    #[error("cannot use `{url}`: {reason}")]
    Url { url: String, reason: String },
    #[error("`{path}` does not exist; check the path")]
    NoSuchPath { path: String },
    #[error(
        "found no test logs in `{path}`; testsift looks for test_output.txt, run_instance.log, *.eval.log, \
         and a test runner's output in *.log, *.txt, *.out and *.xml; for rollouts, name their file and add --log-column"
    )]
    NoLogs { path: String },
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    #[error(
        "`{second}` (row {second_row}) and `{first}` (row {first_row}) define `{instance}` with different \
         {column}; keep one of them (--replace drops the datasets that the store already has)"
    )]
    Conflict {
        instance: String,
        column: &'static str,
        first: String,
        first_row: usize,
        second: String,
        second_row: usize,
    },
    #[error(
        "--instance {instance} names one instance, and these logs are of {found}; ingest only that instance's logs"
    )]
    SeveralInstances { instance: String, found: usize },
    #[error("no log fits --layout `{template}`, which must match the end of a path such as `{example}`")]
    NoneFits { template: String, example: String },
    #[error("cannot use `{file}`: {reason}")]
    Setting { file: String, reason: String },
    #[error("the store has no attempt `{attempt_id}`; `SELECT attempt_id, path FROM attempts` lists them")]
    NoSuchAttempt { attempt_id: String },
    #[error("the store has no run `{run}`; `testsift grade` lists them")]
    NoSuchRun { run: String },
    #[error("will not write `{file}`, since it is {what}; choose another path")]
    Protected { file: String, what: String },
    #[error(
        "the attempts are removed, but they share a file with others, and the disk has no room to write those again; \
         free {} KiB, and run the same command again",
        needed.div_ceil(1024)
    )]
    NoRoomToPurge { needed: u64 },
    #[error(
        "the attempts are removed, but the disk is still too full for the tables of the others, whose logs are intact; \
         free some space, and run `testsift ingest`"
    )]
    NoRoomToDerive,
    #[error("stopped early; what was read is stored, and the same command goes on from there")]
    Cancelled,
    #[error("testsift failed inside, which is a bug; please report it")]
    Internal(#[source] Cause),
}

impl StoreError {
    pub(crate) fn internal(source: impl Into<Cause>) -> Self {
        Self::Internal(source.into())
    }

    /// `path` is below the store's folder.
    pub(crate) fn damaged(objects: &Objects, path: &str, reason: impl std::fmt::Display) -> Self {
        Self::Damaged { file: objects.locate(&objects.path(path)), reason: reason.to_string() }
    }

    /// Whether it shows that a file is spoilt. Any other failure, such as the network's, says nothing about the file.
    pub(crate) fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. } | Self::Missing { .. })
    }

    /// Whether a write failed for want of space.
    pub(crate) fn is_full_disk(&self) -> bool {
        let causes = std::iter::successors(self.source(), |&cause| cause.source());
        let mut kinds = causes.filter_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
        kinds.any(|kind| matches!(kind, io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
    }

    /// What is wrong with a file, without the advice to repair it.
    pub(crate) fn damage(&self) -> String {
        match self {
            Self::Damaged { file, reason } => format!("`{file}` is damaged ({reason})"),
            Self::Missing { file } => format!("`{file}` is missing"),
            other => other.to_string(),
        }
    }

    pub(crate) fn read(file: impl Into<String>, source: impl Into<Cause>) -> Self {
        Self::Read { file: file.into(), source: source.into() }
    }
}

impl From<testsift_grade::row::CellError> for StoreError {
    fn from(bad: testsift_grade::row::CellError) -> Self {
        DatasetError::Cell { place: "in a task".to_owned(), column: bad.column.to_owned(), problem: bad.problem }.into()
    }
}

impl From<SourceError> for StoreError {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Missing { file } => Self::Missing { file },
            SourceError::Read { file, source } => Self::Read { file, source },
            SourceError::Url { url, reason } => Self::Url { url, reason },
            SourceError::NoSuchPath { path } => Self::NoSuchPath { path },
            SourceError::NoLogs { path } => Self::NoLogs { path },
            SourceError::Unusable { file, reason } => Self::Setting { file, reason },
            SourceError::SeveralInstances { instance, found } => Self::SeveralInstances { instance, found },
            SourceError::NoneFits { template, example } => Self::NoneFits { template, example },
            SourceError::Dataset(error) => Self::Dataset(error),
        }
    }
}

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

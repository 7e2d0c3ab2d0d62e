//! Why a search, or a call on a folder or a bucket, could not go on.

use std::error::Error;

use crate::DatasetError;

type Cause = Box<dyn Error + Send + Sync>;

/// Why files could not be found or read. A bad log is not among these: it is an attempt.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum SourceError {
    #[error("`{file}` is missing")]
    Missing { file: String },
    #[error("cannot read `{file}`")]
    Read { file: String, source: Cause },
    #[error("cannot use `{url}`: {reason}")]
    Url { url: String, reason: String },
    #[error("`{path}` does not exist")]
    NoSuchPath { path: String },
    #[error("found no test logs and no verdicts in `{path}`")]
    NoLogs { path: String },
    #[error("no log fits --layout `{template}`, which must match the end of a path such as `{example}`")]
    NoneFits { template: String, example: String },
    #[error("cannot use `{file}`: {reason}")]
    Unusable { file: String, reason: String },
    #[error("--instance {instance} names one instance, and these logs are of {found}")]
    SeveralInstances { instance: String, found: usize },
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}

impl SourceError {
    pub(crate) fn read(file: impl Into<String>, source: impl Into<Cause>) -> Self {
        Self::Read { file: file.into(), source: source.into() }
    }
}

pub(crate) type Result<T, E = SourceError> = std::result::Result<T, E>;

//! A log's bytes, from a string, from bytes or from a file.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use testsift_parse::Log;
use testsift_store::{MAX_LOG_SIZE, ReadError};

use crate::errors::LogError;
use crate::interrupt::{Stopping, interruptible};

/// A file's content, or why it is damaged or past the limit.
#[pyclass(frozen, module = "testsift._native")]
pub(crate) struct Content {
    name: String,
    bytes: Result<Vec<u8>, ReadError>,
}

/// Reads and decompresses a file. Raises only where the fault is not the log's own.
#[pyfunction]
pub(crate) fn read_log(py: Python<'_>, path: PathBuf) -> PyResult<Content> {
    let name = format!("`{}`", path.display());
    let is_remote = path.starts_with("s3:");
    let read = move || testsift_store::read_log(&path, MAX_LOG_SIZE);
    match if is_remote { interruptible(py, read, || Stopping::Leave)? } else { py.detach(read) } {
        Err(error @ ReadError::Io(_)) => Err(LogError::new_err(format!("cannot read {name}: {error}"))),
        bytes => Ok(Content { name, bytes }),
    }
}

/// A log that can be read without the GIL, because Python cannot change any of these.
pub(crate) enum Source<'a> {
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
    File(&'a Content),
}

impl<'a> Source<'a> {
    pub(crate) fn of(log: &'a Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(match (log.cast::<PyString>(), log.cast::<PyBytes>()) {
            (Ok(text), _) => Self::Text(text.to_string_lossy()),
            (_, Ok(bytes)) => Self::Bytes(bytes.as_bytes()),
            _ => Self::File(log.cast::<Content>()?.get()),
        })
    }

    pub(crate) fn decode(&self) -> PyResult<Log<'_>> {
        let (name, bytes) = match self {
            Self::Text(text) => ("the log", Ok(text.as_bytes())),
            Self::Bytes(bytes) => ("the log", Ok(*bytes)),
            Self::File(Content { name, bytes }) => (name.as_str(), bytes.as_deref()),
        };
        let refuse = |reason: &dyn std::fmt::Display| LogError::new_err(format!("cannot read {name}: {reason}"));
        Log::decode(bytes.map_err(|error| refuse(error))?).map_err(|error| refuse(&error))
    }
}

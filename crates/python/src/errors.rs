//! Rust's errors as the package's exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyFileNotFoundError, PyKeyboardInterrupt, PyOSError};
use testsift_analysis::AnalysisError;
use testsift_query::QueryError as Query;
use testsift_store::StoreError as Store;

pyo3::import_exception!(testsift._errors, Error);
pyo3::import_exception!(testsift._errors, DatasetError);
pyo3::import_exception!(testsift._errors, LogError);
pyo3::import_exception!(testsift._errors, QueryError);
pyo3::import_exception!(testsift._errors, StoreError);

/// An error, and each of its causes that it does not already quote.
fn message(error: &dyn std::error::Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

pub(crate) fn from_store(error: Store) -> PyErr {
    let message = message(&error);
    match error {
        Store::NoSuchPath { .. } => PyFileNotFoundError::new_err(message),
        Store::NoLogs { .. } | Store::NoneFits { .. } | Store::SeveralInstances { .. } => LogError::new_err(message),
        Store::Dataset(_) | Store::Conflict { .. } => DatasetError::new_err(message),
        Store::Cancelled => PyKeyboardInterrupt::new_err(message),
        _ => StoreError::new_err(message),
    }
}

pub(crate) fn from_analysis(error: AnalysisError) -> PyErr {
    match error {
        AnalysisError::Query(error) => from_query(error),
        AnalysisError::Write { .. } => PyOSError::new_err(message(&error)),
        error => QueryError::new_err(message(&error)),
    }
}

pub(crate) fn from_query(error: Query) -> PyErr {
    match error {
        Query::Store(error) => from_store(error),
        Query::OutOfMemory { limit } => QueryError::new_err(format!(
            "the query needs more than its {} MiB of memory; filter before joining, or raise memory_limit in open()",
            limit >> 20
        )),
        error => QueryError::new_err(message(&error)),
    }
}

//! Queries, and their rows.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, SchemaRef};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyBool;
use pyo3_arrow::error::PyArrowResult;
use pyo3_arrow::{PyScalar, PyTable};
use testsift_query::{Param, QueryError, Session};
use testsift_store::Store;

use crate::errors::{from_query, from_store};
use crate::interrupt::{Stopping, interruptible};

/// The whole answer to a query.
#[pyclass(frozen, module = "testsift._native")]
pub(crate) struct Rows {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    /// How many attempts were graded under an older dataset, rule or version.
    #[pyo3(get)]
    stale: usize,
    /// About the files that were given as tables.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Rows {
    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn columns(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    /// The same buffers behind the Arrow PyCapsule interface.
    fn arrow(&self) -> PyResult<PyTable> {
        PyTable::try_new(self.batches.clone(), Arc::clone(&self.schema))
    }

    /// Up to `count` rows from `start`, as Python's values.
    fn values(&self, py: Python<'_>, mut start: usize, count: usize) -> PyResult<Vec<Vec<Py<PyAny>>>> {
        let mut rows = Vec::new();
        for batch in &self.batches {
            for row in (start..batch.num_rows()).take(count - rows.len()) {
                let values = batch.columns().iter().map(|column| value(py, column.slice(row, 1)));
                rows.push(values.collect::<PyArrowResult<_>>()?);
            }
            start = start.saturating_sub(batch.num_rows());
        }
        Ok(rows)
    }
}

/// The one value in `cell`. An interval comes as text, since Python has no type that holds months.
fn value(py: Python<'_>, cell: ArrayRef) -> PyArrowResult<Py<PyAny>> {
    let cell = if matches!(cell.data_type(), DataType::Interval(_)) { cast(&cell, &DataType::Utf8)? } else { cell };
    Ok(Py::new(py, PyScalar::try_from_array_ref(cell)?)?.call_method0(py, intern!(py, "as_py"))?)
}

/// Raises unless there is a store at `location`.
#[pyfunction]
pub(crate) fn check_store(py: Python<'_>, location: String) -> PyResult<()> {
    interruptible(py, move || Store::open(&location).map(drop), || Stopping::Leave)?.map_err(from_store)
}

/// Runs a query to its end, on the store as it is now.
#[pyfunction]
pub(crate) fn sql(
    py: Python<'_>,
    location: String,
    query: String,
    params: Vec<(String, Bound<'_, PyAny>)>,
    frames: Vec<(String, PyTable)>,
    files: Vec<(String, PathBuf)>,
    memory_limit: Option<usize>,
) -> PyResult<Rows> {
    let params: Vec<_> = params.into_iter().map(|(name, value)| Ok((name, param(&value)?))).collect::<PyResult<_>>()?;
    let stopped = Arc::new(AtomicBool::new(false));
    let told = Arc::clone(&stopped);
    let work = move || {
        let session = session(&location, memory_limit)?;
        for (name, frame) in frames {
            let (batches, schema) = frame.into_inner();
            session.add_table(&name, &schema, batches)?;
        }
        let warnings =
            files.iter().map(|(name, file)| session.add_file(name, file)).collect::<Result<Vec<_>, _>>()?.concat();
        let params: Vec<_> = params.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        let batches = session.sql_with(&query, &params)?.interrupt_when(move || told.load(Relaxed));
        let (schema, stale) = (batches.schema(), session.snapshot().stale());
        Ok::<_, QueryError>(Rows { schema, stale, warnings, batches: batches.collect::<Result<_, _>>()? })
    };
    let stop = move || {
        stopped.store(true, Relaxed);
        Stopping::Leave
    };
    interruptible(py, work, stop)?.map_err(from_query)
}

pub(crate) fn session(location: &str, memory_limit: Option<usize>) -> Result<Session, QueryError> {
    Session::with_memory_limit(&Store::open(location)?, memory_limit.unwrap_or(Session::DEFAULT_MEMORY_LIMIT))
}

fn param(value: &Bound<'_, PyAny>) -> PyResult<Param> {
    if let Ok(flag) = value.cast::<PyBool>() {
        return Ok(flag.is_true().into());
    }
    let text = value.extract::<Option<&str>>().map(Param::from);
    text.or_else(|_| value.extract::<i64>().map(Param::from)).or_else(|_| value.extract::<f64>().map(Param::from))
}

//! A task from a dataset's row, as Python holds it.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyString};
use serde_json::{Map, Value};
use testsift_store::TaskRow;

use crate::errors::DatasetError;

/// The cells of a row, copied so that they can be read without the GIL.
pub(crate) fn cells(row: &Bound<'_, PyDict>) -> PyResult<Map<String, Value>> {
    let mut cells = Map::with_capacity(row.len());
    for (column, value) in row {
        let is_text = value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>();
        let items =
            if is_text || value.is_none() || value.is_instance_of::<PyDict>() { None } else { value.try_iter().ok() };
        let cell = match items {
            Some(items) => items.map(|item| scalar(&item?)).collect::<PyResult<_>>()?,
            None => scalar(&value)?,
        };
        cells.insert(column.str()?.to_string_lossy().into_owned(), cell);
    }
    Ok(cells)
}

/// What is neither text nor a number becomes an object, which no column that is read accepts.
fn scalar(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if let Ok(text) = value.cast::<PyString>() {
        text.to_string_lossy().into()
    } else if value.is_none() {
        Value::Null
    } else if let Ok(number) = value.cast::<PyFloat>() {
        // NaN, which is how pandas spells a blank, becomes null.
        number.value().into()
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i64>().ok().into()
    } else {
        Value::from_iter([("type", value.get_type().name()?.to_string())])
    })
}

/// The task, and what may not be meant in it.
pub(crate) fn read(cells: Map<String, Value>) -> PyResult<(TaskRow, Vec<&'static str>)> {
    TaskRow::read(cells).map_err(|error| match error {
        testsift_store::DatasetError::Cell { column, problem, .. } => {
            DatasetError::new_err(format!("the task's {column}: {problem}"))
        }
        error => DatasetError::new_err(error.to_string()),
    })
}

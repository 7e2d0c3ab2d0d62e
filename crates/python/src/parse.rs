//! One log's results.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use testsift_parse::{Grammar, Reader, Row};

use crate::log::Source;

/// A reader with these grammars, each given as its file's name and its text.
pub(crate) fn reader(framework: Option<&str>, grammars: &[(String, String)]) -> PyResult<Reader> {
    let mut reader = Reader::new();
    for (file, toml) in grammars {
        let refuse = |error| PyValueError::new_err(format!("cannot use `{file}`: {error}"));
        reader = reader.with_grammar(Grammar::from_toml(toml).map_err(refuse)?);
    }
    match framework {
        Some(name) => reader.with_framework(name).map_err(|error| PyValueError::new_err(error.to_string())),
        None => Ok(reader),
    }
}

/// The fields of `testsift.Reading`, with those of each `Result`.
#[pyfunction]
pub(crate) fn parse(
    log: &Bound<'_, PyAny>,
    framework: Option<&str>,
    grammars: Vec<(String, String)>,
) -> PyResult<Py<PyAny>> {
    let (py, source) = (log.py(), Source::of(log)?);
    py.detach(|| {
        let (reader, log) = (reader(framework, &grammars)?, source.decode()?);
        let reading = reader.read(&log);
        let fields =
            |Row { test_id, status, kind, line, exception, message, location, retries, duration, doubt, .. }| {
                (test_id, status, kind, line, exception, message, location, retries, duration, doubt)
            };
        let results: Vec<_> = reading.rows().into_iter().map(fields).collect();
        let (tally, exit_code) = (reading.tally.as_str(), reading.harness.exit_code);
        let fields = ((reading.framework, reading.completed, tally, exit_code, reading.doubts()), results);
        // The rows borrow from the log, which cannot leave this closure.
        Python::attach(|py| Ok(fields.into_pyobject(py)?.into_any().unbind()))
    })
}

//! The verdict on one log, and the official parsers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use testsift_grade::swebench::Parser;
use testsift_grade::{
    Assessment, Blame, Cause, CheckStatus, DecidedBy, Diagnosis, Listed, Outcome, Required, Task, Verdict, assess,
};

use crate::log::Source;
use crate::parse::reader;
use crate::task;

/// A verdict's checks, kept in Rust until they are asked for, since most rewards never look at them.
#[pyclass(frozen, module = "testsift._native")]
struct Checks {
    task: Option<Task>,
    checks: Vec<Check>,
}

struct Check {
    test_id: Option<String>,
    status: CheckStatus,
    ok: bool,
    swebench_ok: Option<bool>,
    line: Option<u32>,
}

#[pymethods]
impl Checks {
    /// The fields of each `testsift.Check`.
    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.list(py)?.try_iter()?.into_any())
    }

    /// Pickles as a list.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
        Ok((py.get_type::<PyList>(), (self.list(py)?,)))
    }
}

impl Checks {
    fn list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let names = self.task.as_ref().map_or(&[][..], Task::names);
        let fields = names.iter().zip(&self.checks).map(|(Listed { group, name, .. }, check)| {
            let Check { test_id, status, ok, swebench_ok, line } = check;
            (group.as_str(), name, test_id, status.as_str(), ok, swebench_ok, line)
        });
        PyList::new(py, fields)
    }
}

/// The fields of `testsift.Verdict` in parts, since a tuple converts up to twelve; its checks; its concerns; and any doubts.
#[pyfunction]
pub(crate) fn grade<'py>(
    log: &Bound<'py, PyAny>,
    row: Option<&Bound<'py, PyDict>>,
    patch: Option<&str>,
    framework: Option<&str>,
    grammars: Vec<(String, String)>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, source, cells) = (log.py(), Source::of(log)?, row.map(task::cells).transpose()?);
    let graded = py.detach(|| {
        let reader = reader(framework, &grammars)?;
        let (row, doubts) = cells.map(task::read).transpose()?.unzip();
        // A log that cannot be read is data, and raises nothing.
        let log = source.decode().ok();
        let reading = log.as_ref().map(|log| reader.read(log)).unwrap_or_default();
        let required = row.as_ref().map_or(Required::All, |row| Required::Listed(&row.task));
        let Assessment { verdict, concerns, blame, diagnosis, reward } =
            assess(required, row.as_ref(), log.as_ref(), &reading, patch);

        let concerns =
            Vec::from_iter(concerns.iter().map(|it| (it.kind.as_str(), it.seen.clone(), it.text.to_owned())));
        let Verdict { resolved, swebench_resolved, disagreement, outcome, cause, line, .. } = verdict;
        let (cause, blame) = (cause.map(Cause::as_str), blame.map(Blame::as_str));
        let evidence = verdict.evidence.map(str::to_owned);
        let finding =
            (resolved, swebench_resolved, disagreement, outcome.map(Outcome::as_str), cause, blame, line, evidence);
        let score = (verdict.f2p_passed, verdict.f2p_total, verdict.p2p_passed, verdict.p2p_total);
        let reasons = (diagnosis.map(Diagnosis::as_str), verdict.decided_by.map(DecidedBy::as_str));
        let rewards = reward.map(|reward| (f64::from(reward.whole), reward.partial)).unzip();
        let checks = verdict.checks.iter().map(|check| {
            let testsift_grade::Check { test_id, status, ok, swebench_ok, line, .. } = *check;
            Check { test_id: test_id.map(str::to_owned), status, ok, swebench_ok, line }
        });
        let checks = Checks { checks: checks.collect(), task: row.map(|row| row.task) };
        PyResult::Ok((finding, score, checks, reasons, concerns, rewards, doubts.unwrap_or_default()))
    })?;
    Ok(graded.into_pyobject(py)?.into_any())
}

/// What the official parser of this name returns for `log`. Four of them choose another by the task's id or version.
#[pyfunction]
#[pyo3(signature = (parser, log, instance_id = "", version = ""))]
pub(crate) fn official_statuses<'py>(
    parser: &str,
    log: &Bound<'py, PyString>,
    instance_id: &str,
    version: &str,
) -> PyResult<Bound<'py, PyDict>> {
    let chosen = Parser::named(parser).and_then(|named| named.for_task(instance_id, Some(version)));
    let chosen = chosen.ok_or_else(|| PyValueError::new_err(format!("no parser is `{parser}`")))?;
    let (py, text) = (log.py(), log.to_string_lossy());
    let map = py.detach(|| if chosen.is_python() { Some(chosen.parse(&text)) } else { chosen.try_parse(&text) });
    let map = map.ok_or_else(|| PyValueError::new_err(format!("swebench's `{parser}` raises on this log or task")))?;
    let statuses = PyDict::new(py);
    map.iter().try_for_each(|(name, status, _)| statuses.set_item(name, status))?;
    Ok(statuses)
}

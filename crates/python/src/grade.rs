//! The verdict on one log, and the official parsers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use testsift_grade::earned::{self, Evidence};
use testsift_grade::swebench::Parser;
use testsift_grade::{
    Blame, Cause, CheckStatus, Circumstances, DecidedBy, Diagnosis, Listed, Outcome, Output, Patch, Required, Task, TaskTexts, Verdict,
    examine,
};

use crate::log::Source;
use crate::parse::reader;
use crate::task;

/// A verdict's checks, kept in Rust until they are asked for, since most rewards never look at them.
#[pyclass(frozen, module = "testsift._native")]
struct Checks {
    task: Task,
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
        let fields = self.task.names().iter().zip(&self.checks).map(|(Listed { group, name, .. }, check)| {
            let Check { test_id, status, ok, swebench_ok, line } = check;
            (group.as_str(), name, test_id, status.as_str(), ok, swebench_ok, line)
        });
        PyList::new(py, fields)
    }
}

/// The fields of `testsift.Verdict` in two parts, since a tuple converts up to twelve; its checks; its diagnosis;
/// who decided; its concerns; and any doubts.
#[pyfunction]
pub(crate) fn grade<'py>(
    log: &Bound<'py, PyAny>,
    row: &Bound<'py, PyDict>,
    patch: Option<&str>,
    framework: Option<&str>,
    grammars: Vec<(String, String)>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, source, cells) = (log.py(), Source::of(log)?, task::cells(row)?);
    let graded = py.detach(|| {
        let (reader, (row, doubts)) = (reader(framework, &grammars)?, task::read(cells)?);
        let (statement, task, cells) = (row.statement(), row.task, row.row);
        let text = |column| cells.get(column)?.as_str().filter(|text: &&str| !text.trim().is_empty());
        let texts = TaskTexts { statement: statement.as_deref(), gold: text("patch"), test_patch: text("test_patch") };
        // A log that cannot be read is data, and raises nothing.
        let log = source.decode().ok();
        let reading = log.as_ref().map(|log| reader.read(log)).unwrap_or_default();
        let mut verdict = testsift_grade::grade(&task, log.as_ref(), &reading);
        let patch = patch.map(Patch::parse);
        let concerns = earned::concerns(&Evidence {
            patch: patch.as_ref(),
            trajectory: None,
            output: log.as_ref().map_or(Output::Unreadable, |log| Output::Read(log, &reading)),
            verdict: Some(&verdict),
            required: Required::Listed(&task),
            project: text("repo").or(Some(task.instance_id())),
            test_files: &texts.test_patch.map(testsift_grade::patched_files).unwrap_or_default(),
            gold: &|| texts.gold.map(str::to_owned),
            statement: &|| statement.clone(),
        });
        earned::overrule(&mut verdict, &concerns, None);
        let concerns = Vec::from_iter(concerns.iter().map(|it| (it.kind.as_str(), it.seen.clone(), it.text.to_owned())));
        let examination = verdict.cause.map(|_| {
            let gold = texts.gold.map(testsift_grade::patched_files);
            let circumstances =
                Circumstances { task: Some(&task), patch: patch.as_ref(), gold_files: gold.as_deref(), texts };
            examine(log.as_ref(), &reading, Some(&verdict), circumstances)
        });
        let (blame, diagnosis) =
            examination.map(|it| (it.blame, it.diagnosis.map(Diagnosis::as_str))).unwrap_or_default();
        let Verdict { resolved, swebench_resolved, disagreement, outcome, cause, line, .. } = verdict;
        let (cause, blame) = (cause.map(Cause::as_str), blame.map(Blame::as_str));
        let evidence = verdict.evidence.map(str::to_owned);
        let finding =
            (resolved, swebench_resolved, disagreement, outcome.map(Outcome::as_str), cause, blame, line, evidence);
        let decided_by = verdict.decided_by.map(DecidedBy::as_str);
        let score = (verdict.f2p_passed, verdict.f2p_total, verdict.p2p_passed, verdict.p2p_total);
        let checks = verdict.checks.iter().map(|check| {
            let testsift_grade::Check { test_id, status, ok, swebench_ok, line, .. } = *check;
            Check { test_id: test_id.map(str::to_owned), status, ok, swebench_ok, line }
        });
        PyResult::Ok((finding, score, Checks { checks: checks.collect(), task }, diagnosis, decided_by, concerns, doubts))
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

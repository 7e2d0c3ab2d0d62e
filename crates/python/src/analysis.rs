//! The questions of `testsift-analysis`. A question and its answer both cross as JSON.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use testsift_analysis::failures::{FailureOptions, failures};
use testsift_analysis::group_scores::group_scores;
use testsift_analysis::rewards::{rewards, teaching_tasks};
use testsift_analysis::runs::Selection;
use testsift_analysis::scores::scores;
use testsift_analysis::systems::{OutOf, System, WhoseVerdict, system_scores};
use testsift_analysis::transitions::{Assurance, Spelling, Transitions};
use testsift_analysis::{AnalysisError, audit, compare, diff, explain, flaky, official};
use testsift_query::Session;

use crate::errors::from_analysis;
use crate::interrupt::{Stopping, interruptible};
use crate::sql::session;

/// The methods of `Store`, with their arguments.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Question {
    Scores { runs: Vec<String>, out_of: OutOf },
    SystemScores { systems: Vec<String>, k: Option<u64>, out_of: OutOf },
    GroupScores { runs: Vec<String>, by: Vec<String>, out_of: OutOf },
    Rewards { selection: Selection, by: Vec<String> },
    TeachingTasks { selection: Selection, by: Vec<String> },
    Compare { before: String, after: Vec<String>, systems: Vec<String>, out_of: OutOf },
    WriteOfficial { folder: PathBuf, runs: Vec<String> },
    Failures(FailureOptions),
    Explain { target: String, runs: Vec<String>, excerpts: usize },
    Prompt { target: String, runs: Vec<String>, budget: usize },
    Transitions { before: Option<String>, after: Option<String>, instance: Option<String> },
    DeriveLists { before: Option<String>, after: Option<String>, names: Spelling, assurance: Assurance },
    Flaky(Selection),
    StableTasks {},
    MendedTasks { names: Spelling, datasets: Vec<String> },
    Audit(audit::AuditOptions),
    Diff { old: String, new: String, split: Option<String> },
}

/// Answers a question about the store as it is now, and says how many of its attempts are out of date.
#[pyfunction]
pub(crate) fn ask(
    py: Python<'_>,
    location: String,
    question: &str,
    verdict: &str,
    memory_limit: Option<usize>,
) -> PyResult<(String, usize)> {
    // By way of a value, so that a message points at no line of JSON that the caller never saw.
    let question = serde_json::from_str(question).and_then(serde_json::from_value);
    let question: Question = question.map_err(|error| PyValueError::new_err(error.to_string()))?;
    let unknown = |_| PyValueError::new_err(format!("`{verdict}` is no verdict; choose testsift or official"));
    let verdict: WhoseVerdict = verdict.parse().map_err(unknown)?;
    let stopping = if matches!(question, Question::WriteOfficial { .. }) { Stopping::Wait } else { Stopping::Leave };
    let work = move || {
        let session = verdict.apply(session(&location, memory_limit)?)?;
        Ok((answer(&session, question)?, session.snapshot().stale()))
    };
    interruptible(py, work, move || stopping)?.map_err(from_analysis)
}

/// Rows of text as a LaTeX table.
#[pyfunction]
pub(crate) fn latex_table(columns: Vec<String>, rows: Vec<Vec<String>>, numeric: Vec<usize>) -> String {
    testsift_view::latex_table(&columns, &rows, |column| numeric.contains(&column))
}

fn answer(session: &Session, question: Question) -> Result<String, AnalysisError> {
    match question {
        Question::Scores { runs, out_of } => json(scores(session, &runs, out_of)?),
        Question::SystemScores { systems, k, out_of } => {
            let systems = if systems.is_empty() {
                System::of_each_run(session, &[])?
            } else {
                System::define(session, &systems)?
            };
            json(system_scores(session, &systems, k, out_of)?)
        }
        Question::GroupScores { runs, by, out_of } => json(group_scores(session, &runs, &by, out_of)?.scores),
        Question::Rewards { selection, by } => json(rewards(session, &selection, &by)?),
        Question::TeachingTasks { selection, by } => {
            json(teaching_tasks(session, &rewards(session, &selection, &by)?.groups)?)
        }
        Question::Compare { before, after, systems, out_of } => {
            json(compare::compare_each(session, &before, &after, &System::define(session, &systems)?, out_of)?)
        }
        Question::WriteOfficial { folder, runs } => {
            json(official::write(session, &scores(session, &runs, OutOf::default())?, &folder)?)
        }
        Question::Failures(options) => json(failures(session, &options)?),
        Question::Explain { target, runs, excerpts } => json(explain::explain(session, &target, &runs, excerpts)?),
        Question::Prompt { target, runs, budget } => json(explain::prompt(session, &target, &runs, budget)?),
        Question::Transitions { before, after, instance } => {
            let transitions = Transitions::new(session, before.as_deref(), after.as_deref(), instance.as_deref())?;
            json(transitions.tests()?.collect::<Result<Vec<_>, _>>()?)
        }
        Question::DeriveLists { before, after, names, assurance } => {
            json(Transitions::new(session, before.as_deref(), after.as_deref(), None)?.derive_lists(names, assurance)?)
        }
        Question::Flaky(selection) => json(flaky::flaky(session, &selection)?),
        Question::StableTasks {} => json(flaky::stable_tasks(session)?),
        Question::MendedTasks { names, datasets } => json(audit::mended_tasks(session, names, &datasets)?),
        Question::Audit(options) => json(audit::findings(session, &options)?.collect::<Result<Vec<_>, _>>()?),
        Question::Diff { old, new, split } => json(diff::diff(&old, &new, split.as_deref(), Some(session))?),
    }
}

fn json(answer: impl Serialize) -> Result<String, AnalysisError> {
    serde_json::to_string(&answer).map_err(|error| AnalysisError::Mistake(error.to_string()))
}

//! Faults in the dataset, and logs not to be trusted.

mod kinds;
mod mend;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

pub use self::kinds::{Harm, SECTIONS, kinds};
pub use self::mend::{ListChange, MendedTasks, mended_tasks};
use crate::Result;
use crate::error::refuse;
use crate::runs::{Selection, literal};

const PHASES: &str = "
    SELECT
        count(*) FILTER (WHERE phase = 'gold') AS gold,
        count(*) FILTER (WHERE phase = 'baseline') AS baseline,
        count(*) FILTER (WHERE patch_digest IS NULL) AS unknown_patch,
        count(*) AS attempts
    FROM attempts";

/// A row of `findings`, and the harm of its kind.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct Finding {
    pub kind: String,
    pub instance_id: Option<String>,
    pub name: Option<String>,
    pub detail: Option<String>,
    pub run: Option<String>,
    pub model: Option<String>,
    pub attempt_id: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
    #[serde(skip_deserializing)]
    pub harm: Harm,
    pub evidence: Option<String>,
    pub patch_line: Option<u32>,
    pub step: Option<u32>,
}

/// The findings of one kind.
#[derive(Debug)]
pub struct KindSummary {
    /// The first of them.
    pub example: Finding,
    /// How many there are.
    pub findings: usize,
    /// How many instances they are at.
    pub instances: usize,
}

/// What an audit could not look at, so that having no finding there is no good news.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unchecked {
    /// The listed names, for want of a dataset.
    Names,
    /// Anything that needs logs.
    Logs,
    /// That gold passes.
    Gold,
    /// That FAIL_TO_PASS tests need the fix.
    Baseline,
    /// The patches of this many attempts.
    Patches(u64),
}

/// The findings on the selected attempts, of any of `wanted` or of every kind, the most harmful kind first.
pub fn findings(
    session: &Session,
    selection: &Selection,
    wanted: &[String],
) -> Result<impl Iterator<Item = Result<Finding>> + use<>> {
    let mut chosen = selection.condition(session)?;
    if let Some(typed) = wanted.iter().find(|typed| kinds().all(|(kind, _)| kind != *typed)) {
        refuse!("there is no kind `{typed}`; there are {}", kinds().map(|kind| kind.0).collect::<Vec<_>>().join(", "));
    }
    if !wanted.is_empty() {
        chosen += &format!(" AND kind IN ({})", wanted.iter().map(|kind| literal(kind)).collect::<Vec<_>>().join(", "));
    }
    let ranks: String = kinds().zip(0..).map(|((kind, _), rank)| format!("WHEN '{kind}' THEN {rank} ")).collect();
    let sql = format!("SELECT * FROM findings WHERE {chosen} ORDER BY CASE kind {ranks} END, instance_id, name, path");
    let with_harm = |finding: Finding| Finding { harm: Harm::of(&finding.kind), ..finding };
    Ok(session.sql(&sql)?.rows().map(move |finding| Ok(with_harm(finding?))))
}

/// Counts what [`findings`] gives, kind by kind.
pub fn summarise(findings: impl Iterator<Item = Result<Finding>>) -> Result<Vec<KindSummary>> {
    let (mut summaries, mut instance) = (Vec::<KindSummary>::new(), None);
    for finding in findings {
        let finding = finding?;
        let is_new_instance = std::mem::replace(&mut instance, finding.instance_id.clone()) != instance;
        match summaries.last_mut().filter(|last| last.example.kind == finding.kind) {
            Some(last) => {
                last.findings += 1;
                last.instances += usize::from(is_new_instance);
            }
            None => summaries.push(KindSummary { example: finding, findings: 1, instances: 1 }),
        }
    }
    Ok(summaries)
}

/// What the store lacks for a whole audit.
pub fn unchecked(session: &Session) -> Result<Vec<Unchecked>> {
    #[derive(Default, Deserialize)]
    struct Phases {
        gold: u64,
        baseline: u64,
        unknown_patch: u64,
        attempts: u64,
    }
    let Phases { gold, baseline, unknown_patch, attempts } = session.rows(PHASES, &[])?.pop().unwrap_or_default();
    let lacks = [
        (session.snapshot().datasets().is_empty(), Unchecked::Names),
        (attempts == 0, Unchecked::Logs),
        (attempts > 0 && gold == 0, Unchecked::Gold),
        (attempts > 0 && baseline == 0, Unchecked::Baseline),
        (unknown_patch > 0, Unchecked::Patches(unknown_patch)),
    ];
    Ok(lacks.into_iter().filter_map(|(lacks, what)| lacks.then_some(what)).collect())
}

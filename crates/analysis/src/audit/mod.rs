//! Faults in the dataset, and logs not to be trusted.

mod kinds;
mod mend;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

pub use self::kinds::{Harm, SECTIONS, kinds};
pub use self::mend::{ListChange, MendedTasks, mended_tasks};
use crate::Result;
use crate::error::{offer, refuse};
use crate::runs::{Selection, literal};

const PHASES: &str = "
    SELECT
        count(*) FILTER (WHERE phase = 'gold') AS gold,
        count(*) FILTER (WHERE phase = 'baseline') AS baseline,
        count(*) FILTER (WHERE patch_digest IS NULL) AS unknown_patch,
        count(*) AS attempts
    FROM attempts WHERE ";

/// A row of `findings`, and its harm.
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
    pub caveat: Option<String>,
}

impl Finding {
    /// Fills in `harm`, which is no column of the table.
    pub(crate) fn with_harm(self) -> Self {
        Self { harm: Harm::of(&self.kind, self.caveat.is_some()), ..self }
    }
}

/// Which findings to give. The default is all.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct AuditOptions {
    /// The attempts that they are on.
    pub selection: Selection,
    /// Any of these kinds.
    pub kinds: Vec<String>,
    /// Any of these datasets has their task.
    pub datasets: Vec<String>,
    /// The least harm that they do.
    pub harm: Harm,
}

/// The findings of one kind and harm.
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

/// The chosen findings, the most harmful first.
pub fn findings(session: &Session, options: &AuditOptions) -> Result<impl Iterator<Item = Result<Finding>> + use<>> {
    let (wanted, least) = (&options.kinds, options.harm as u8);
    let mut chosen = format!("{} AND {}", options.selection.condition(session)?, is_in(session, &options.datasets)?);
    if let Some(typed) = wanted.iter().find(|typed| kinds().all(|(kind, _)| kind != *typed)) {
        refuse!("there is no kind `{typed}`; there are {}", kinds().map(|kind| kind.0).collect::<Vec<_>>().join(", "));
    }
    if !wanted.is_empty() {
        chosen += &format!(" AND kind IN ({})", wanted.iter().map(|kind| literal(kind)).collect::<Vec<_>>().join(", "));
    }
    let harms = |(rank, (kind, _))| {
        format!("('{kind}', {rank}, {}, {})", Harm::of(kind, false) as u8, Harm::of(kind, true) as u8)
    };
    let ranks: Vec<_> = kinds().enumerate().map(harms).collect();
    let harm = "CASE WHEN caveat IS NULL THEN plain_harm ELSE lesser_harm END";
    let sql = format!(
        "SELECT f.* FROM (VALUES {}) ranks(ranked_kind, place, plain_harm, lesser_harm)
        JOIN findings f ON kind = ranked_kind
        WHERE {chosen} AND {harm} <= {least} ORDER BY {harm}, place, instance_id, name, path",
        ranks.join(", ")
    );
    Ok(session.sql(&sql)?.rows::<Finding>().map(|finding| Ok(finding?.with_harm())))
}

/// The condition that a row's task is in one of these datasets, or in any if none is named.
fn is_in(session: &Session, datasets: &[String]) -> Result<String> {
    if datasets.is_empty() {
        return Ok("true".to_owned());
    }
    let known: Vec<_> = session.snapshot().datasets().iter().map(|dataset| dataset.name.clone()).collect();
    let mut names = Vec::new();
    for typed in datasets {
        // `verified` is enough for `SWE-bench_Verified`, as it is for an ingest.
        let fitting: Vec<_> = known.iter().filter(|name| name.to_lowercase().contains(&typed.to_lowercase())).collect();
        match (known.contains(typed), fitting.as_slice()) {
            (true, _) => names.push(literal(typed)),
            (false, [name]) => names.push(literal(name)),
            _ if known.is_empty() => refuse!("the store has no dataset; add one with `testsift ingest --dataset FILE`"),
            _ => refuse!("`{typed}` does not name one of the store's datasets; choose from:{}", offer(&known)),
        }
    }
    Ok(format!("instance_id IN (SELECT instance_id FROM dataset_tasks WHERE dataset IN ({}))", names.join(", ")))
}

/// Counts what [`findings`] gives, kind by kind.
pub fn summarise(findings: impl Iterator<Item = Result<Finding>>) -> Result<Vec<KindSummary>> {
    let (mut summaries, mut instance) = (Vec::<KindSummary>::new(), None);
    for finding in findings {
        let finding = finding?;
        let is_new_instance = std::mem::replace(&mut instance, finding.instance_id.clone()) != instance;
        match summaries.last_mut().filter(|last| last.example.kind == finding.kind && last.example.harm == finding.harm)
        {
            Some(last) => {
                last.findings += 1;
                last.instances += usize::from(is_new_instance);
            }
            None => summaries.push(KindSummary { example: finding, findings: 1, instances: 1 }),
        }
    }
    Ok(summaries)
}

/// What the store lacks for a whole audit of these datasets, or of all if none is named.
pub fn unchecked(session: &Session, datasets: &[String]) -> Result<Vec<Unchecked>> {
    #[derive(Default, Deserialize)]
    struct Phases {
        gold: u64,
        baseline: u64,
        unknown_patch: u64,
        attempts: u64,
    }
    let phases = format!("{PHASES}{}", is_in(session, datasets)?);
    let Phases { gold, baseline, unknown_patch, attempts } = session.rows(&phases, &[])?.pop().unwrap_or_default();
    let lacks = [
        (session.snapshot().datasets().is_empty(), Unchecked::Names),
        (attempts == 0, Unchecked::Logs),
        (attempts > 0 && gold == 0, Unchecked::Gold),
        (attempts > 0 && baseline == 0, Unchecked::Baseline),
        (unknown_patch > 0, Unchecked::Patches(unknown_patch)),
    ];
    Ok(lacks.into_iter().filter_map(|(lacks, what)| lacks.then_some(what)).collect())
}

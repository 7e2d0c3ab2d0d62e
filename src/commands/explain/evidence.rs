//! What the store holds on why an attempt got its verdict. `explain` and `report` both show it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Deserialize;
use testsift_query::Session;

use super::excerpt::Mark;
use crate::commands::runs::RunName;
use crate::output::raised;

/// An attempt with its verdict, if it has one. Add a `WHERE` on `a`.
pub(crate) const ATTEMPTS: &str = "
    SELECT
        a.slot, a.attempt_id, a.path, a.run, a.model, a.instance_id, a.problem, a.closing_line, a.published_resolved,
        a.missing_flag, a.forged_line, a.resolved, a.swebench_resolved, a.disagreement, a.outcome, a.cause, v.blame, a.blame AS blame_by_log,
        a.line, a.evidence, a.f2p_passed, a.f2p_total, a.p2p_passed, a.p2p_total
    FROM stored.attempts a
    LEFT JOIN (SELECT attempt_id AS graded, blame FROM verdicts) v ON v.graded = a.attempt_id";

/// The lines before an exception that usually hold the statement which raised it.
const TRACEBACK_LINES: u32 = 4;

/// A row of [`ATTEMPTS`].
#[derive(Debug, Deserialize)]
pub(crate) struct Attempt {
    slot: i64,
    pub(crate) attempt_id: String,
    pub(crate) path: String,
    #[serde(flatten)]
    pub(crate) run: RunName,
    pub(crate) instance_id: Option<String>,
    pub(crate) problem: Option<String>,
    pub(crate) missing_flag: Option<String>,
    closing_line: Option<u32>,
    forged_line: Option<u32>,
    pub(crate) published_resolved: Option<bool>,
    pub(crate) resolved: Option<bool>,
    pub(crate) swebench_resolved: Option<bool>,
    pub(crate) disagreement: Option<String>,
    pub(crate) outcome: Option<String>,
    pub(crate) cause: Option<String>,
    pub(crate) blame: Option<String>,
    /// Before what gold does on the instance is taken into account.
    pub(crate) blame_by_log: Option<String>,
    line: Option<u32>,
    evidence: Option<String>,
    pub(crate) f2p_passed: Option<u64>,
    pub(crate) f2p_total: Option<u64>,
    pub(crate) p2p_passed: Option<u64>,
    pub(crate) p2p_total: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Check {
    slot: i64,
    pub(crate) test_group: String,
    pub(crate) name: String,
    pub(crate) test_id: Option<String>,
    pub(crate) status: String,
    ok: bool,
    swebench_ok: Option<bool>,
    pub(crate) line: Option<u32>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Failure {
    slot: i64,
    pub(crate) test_id: Option<String>,
    pub(crate) kind: String,
    pub(crate) exception: Option<String>,
    pub(crate) message: Option<String>,
    signature: Option<String>,
    pub(crate) location: Option<String>,
    line: u32,
}

/// The checks and failures of one attempt.
#[derive(Debug)]
pub(crate) struct Evidence<'a> {
    pub(crate) attempt: &'a Attempt,
    /// FAIL_TO_PASS first, then in the order of the log. PASS_TO_PASS names that are fine are left out.
    checks: Vec<Check>,
    /// In the order of the log.
    failures: Vec<Failure>,
}

/// The evidence on each of `attempts`, in two queries.
pub(crate) fn load<'a>(session: &Session, attempts: &[&'a Attempt]) -> Result<Vec<Evidence<'a>>> {
    if attempts.is_empty() {
        return Ok(Vec::new());
    }
    // By slot, which the files are sorted on, so that only the row groups of these attempts are read.
    let slots = attempts.iter().map(|attempt| attempt.slot.to_string()).collect::<Vec<_>>().join(", ");
    let checks = format!(
        "SELECT slot, test_group, name, test_id, status, ok, swebench_ok, line FROM stored.checks
        WHERE slot IN ({slots}) AND (test_group = 'FAIL_TO_PASS' OR NOT ok OR NOT swebench_ok)
        ORDER BY test_group, line, name"
    );
    let failures = format!(
        "SELECT slot, test_id, kind, exception, message, signature, location, line FROM stored.failures
        WHERE slot IN ({slots}) AND (decisive OR kind IN ('collection', 'crash'))
        ORDER BY line, test_id"
    );
    let mut rows = HashMap::<i64, (Vec<Check>, Vec<Failure>)>::new();
    for check in session.rows::<Check>(&checks, &[])? {
        rows.entry(check.slot).or_default().0.push(check);
    }
    for failure in session.rows::<Failure>(&failures, &[])? {
        rows.entry(failure.slot).or_default().1.push(failure);
    }
    let evidence = |&attempt: &&'a Attempt| {
        let (checks, failures) = rows.remove(&attempt.slot).unwrap_or_default();
        Evidence { attempt, checks, failures }
    };
    Ok(attempts.iter().map(evidence).collect())
}

impl Attempt {
    pub(crate) fn has_lists(&self) -> bool {
        self.f2p_total > Some(0) || self.p2p_total > Some(0)
    }

    /// Whether the tests ran, so that what they did is the reason for the verdict.
    pub(crate) fn is_decided_by_tests(&self) -> bool {
        matches!(self.cause.as_deref(), Some("f2p_failed" | "p2p_failed"))
    }
}

impl Failure {
    /// `KeyError: 'tax'`.
    pub(crate) fn raised(&self) -> Option<String> {
        raised(self.exception.as_deref(), self.message.as_deref())
    }

    pub(crate) fn stops_the_tests(&self) -> bool {
        matches!(self.kind.as_str(), "collection" | "crash")
    }
}

impl Evidence<'_> {
    /// The listed names that did not pass, each with its failure.
    pub(crate) fn unmet(&self) -> Vec<(&Check, Option<&Failure>)> {
        let failures: HashMap<_, _> =
            self.failures.iter().rev().filter_map(|it| Some((it.test_id.as_ref()?, it))).collect();
        let unmet = self.checks.iter().filter(|check| !check.ok);
        unmet.map(|check| (check, check.test_id.as_ref().and_then(|id| failures.get(id).copied()))).collect()
    }

    /// The failures that explain the verdict, the most telling first. They are those of `deciding_failures`.
    pub(crate) fn deciding_failures(&self) -> Vec<&Failure> {
        let attempt = self.attempt;
        if attempt.resolved == Some(true) {
            return Vec::new();
        }
        if !attempt.has_lists() {
            return self.failures.iter().collect();
        }
        let stoppers = self.failures.iter().filter(|it| it.stops_the_tests() && !attempt.is_decided_by_tests());
        stoppers.chain(self.unmet().into_iter().filter_map(|(_, failure)| failure)).collect()
    }

    /// What went wrong, in one line.
    pub(crate) fn headline(&self) -> Option<String> {
        let attempt = self.attempt;
        let failures = self.deciding_failures();
        let is_the_cause =
            |it: &&&Failure| it.stops_the_tests() || attempt.is_decided_by_tests() || attempt.cause.is_none();
        let raised = failures.iter().filter(is_the_cause).find_map(|failure| failure.raised());
        let unmet = || {
            let (check, _) = *self.unmet().first().filter(|_| attempt.outcome.as_deref() != Some("not_run"))?;
            Some(format!("{}: {}", check.status, check.name))
        };
        let evidence = || attempt.evidence.as_ref().map(|line| line.trim().to_owned());
        attempt.problem.clone().or(raised).or_else(unmet).or_else(evidence)
    }

    /// The lines of the log that decide, the most telling first, with at most `limit` of each kind.
    pub(crate) fn marks(&self, limit: usize) -> Vec<Mark> {
        let attempt = self.attempt;
        let mut marks = Vec::new();
        let mut add =
            |line: Option<u32>, label: String, before| marks.extend(line.map(|line| Mark { line, label, before }));

        let disputed = self.checks.iter().filter(|check| check.swebench_ok == Some(!check.ok) && check.line.is_some());
        for check in disputed.take(if attempt.disagreement.is_some() { limit } else { 0 }) {
            let official = if check.ok { "does not count it" } else { "counts it" };
            add(check.line, format!("{}, and the official grader {official}", check.status), 1);
        }
        add(attempt.forged_line, "printed by the code under test".to_owned(), 1);
        let cause = attempt.cause.clone().unwrap_or_default();
        if !attempt.is_decided_by_tests() {
            add(attempt.line, cause.clone(), TRACEBACK_LINES);
        }
        let mut seen = HashSet::new();
        let unlike = self.deciding_failures().into_iter().filter(|failure| seen.insert(&failure.signature));
        for failure in unlike.take(limit) {
            add(Some(failure.line), failure.test_id.clone().unwrap_or_else(|| failure.kind.clone()), TRACEBACK_LINES);
        }
        add(attempt.line, cause, 0);
        if attempt.resolved == Some(true) {
            for check in self.checks.iter().filter(|check| check.test_group == "FAIL_TO_PASS").take(limit) {
                add(check.line, format!("FAIL_TO_PASS {}", check.status), 0);
            }
        }
        if attempt.cause.is_none() {
            add(attempt.closing_line, "the runner's own count".to_owned(), 0);
        }
        let mut lines = HashSet::new();
        marks.retain(|mark| lines.insert(mark.line));
        marks
    }
}

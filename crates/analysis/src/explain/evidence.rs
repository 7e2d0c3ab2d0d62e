//! What the store holds on why an attempt got its verdict. `explain` and `report` both show it.

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_parse::Log;
use testsift_query::{Session, with_rules};
use testsift_store::{Parts, Snapshot};

use super::excerpt::{Excerpt, Mark, Secrets, cut, excerpts};
use super::patch::{self, PatchHunk};
use crate::Result;
use crate::runs::{self, RunName};

/// The columns of an [`AttemptVerdict`] that do not depend on other attempts.
const OWN_COLUMNS: &str = "
    a.slot, a.attempt_id, a.path, a.run, a.model, a.instance_id, a.problem, a.closing_line, a.published_resolved,
    a.missing_flag, a.forged_line, a.resolved, a.swebench_resolved, a.disagreement, a.outcome, a.cause,
    a.blame AS blame_by_log, a.line, a.evidence, a.f2p_passed, a.f2p_total, a.p2p_passed, a.p2p_total,
    a.published_disagreement, a.contradiction, a.lists_from, a.agent_status,
    {rules/decided_by.sql} AS decided_by";

/// The query for the attempts `a` that meet a condition, each with its verdict if it has one.
pub(crate) fn attempts(condition: &str) -> String {
    let own = with_rules(OWN_COLUMNS);
    format!(
        "SELECT {own}, v.blame, v.diagnosis, v.blame_reason, v.diagnosis_detail, v.concern FROM stored.attempts a
        LEFT JOIN (SELECT attempt_id AS graded, blame, diagnosis, blame_reason, diagnosis_detail, concern FROM verdicts) v
            ON v.graded = a.attempt_id
        WHERE {condition}"
    )
}

/// The lines before an exception that usually hold the statement which raised it.
const TRACEBACK_LINES: u32 = 4;

/// An attempt, with the columns of `verdicts` if it has one.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct AttemptVerdict {
    #[serde(skip_serializing)]
    pub(crate) slot: i64,
    pub attempt_id: String,
    pub path: String,
    #[serde(flatten)]
    pub run: RunName,
    pub instance_id: Option<String>,
    pub problem: Option<String>,
    pub missing_flag: Option<String>,
    #[serde(skip_serializing)]
    closing_line: Option<u32>,
    #[serde(skip_serializing)]
    forged_line: Option<u32>,
    pub published_resolved: Option<bool>,
    pub resolved: Option<bool>,
    pub decided_by: Option<String>,
    pub swebench_resolved: Option<bool>,
    pub disagreement: Option<String>,
    /// Why `resolved` is not `published_resolved`.
    pub published_disagreement: Option<String>,
    /// What speaks against its passes.
    pub contradiction: Option<String>,
    pub outcome: Option<String>,
    pub cause: Option<String>,
    pub blame: Option<String>,
    pub diagnosis: Option<String>,
    /// Before the other attempts at the instance are taken into account.
    pub blame_by_log: Option<String>,
    pub line: Option<u32>,
    pub evidence: Option<String>,
    pub f2p_passed: Option<u64>,
    pub f2p_total: Option<u64>,
    pub p2p_passed: Option<u64>,
    pub p2p_total: Option<u64>,
    #[serde(skip_serializing)]
    lists_from: Option<String>,
    #[serde(skip_serializing)]
    pub blame_reason: Option<String>,
    #[serde(skip_serializing)]
    pub diagnosis_detail: Option<String>,
    #[serde(skip_serializing)]
    pub concern: Option<String>,
    #[serde(skip_serializing)]
    pub agent_status: Option<String>,
}

/// A row of `checks`.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
#[schemars(rename = "UnmetName")]
pub struct Check {
    #[serde(skip_serializing)]
    slot: i64,
    pub test_group: String,
    pub name: String,
    pub test_id: Option<String>,
    pub status: String,
    pub ok: bool,
    pub swebench_ok: Option<bool>,
    pub line: Option<u32>,
}

/// A row of `deciding_failures`.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
#[schemars(rename = "DecidingFailure")]
pub struct Failure {
    #[serde(skip_serializing)]
    slot: i64,
    pub test_id: Option<String>,
    pub kind: String,
    pub exception: Option<String>,
    pub message: Option<String>,
    pub signature: Option<String>,
    pub location: Option<String>,
    pub line: u32,
    pub source: Option<String>,
    pub detail: Option<String>,
    pub in_patch: Option<bool>,
    /// The hunk of the patch that `location` is in.
    #[serde(skip_deserializing)]
    pub hunk: Option<PatchHunk>,
    pub agent_saw: Option<String>,
}

/// The checks and failures of one attempt.
#[derive(Debug)]
pub struct Evidence<'a> {
    /// The attempt.
    pub attempt: &'a AttemptVerdict,
    /// FAIL_TO_PASS first, then in the order of the log. PASS_TO_PASS names that are fine are left out.
    checks: Vec<Check>,
    /// The deciding ones, in the order of the log.
    failures: Vec<Failure>,
    /// Each with its line.
    apply_errors: Vec<(u32, String)>,
}

/// The evidence on each of `attempts`, in two queries.
pub fn evidence<'a>(session: &Session, attempts: &[&'a AttemptVerdict]) -> Result<Vec<Evidence<'a>>> {
    if attempts.is_empty() {
        return Ok(Vec::new());
    }
    let slots = crate::slots::is_among(attempts.iter().map(|attempt| attempt.slot));
    let checks = format!(
        "SELECT slot, test_group, name, test_id, status, ok, swebench_ok, line FROM stored.checks
        WHERE {slots} AND (test_group = 'FAIL_TO_PASS' OR NOT ok OR NOT swebench_ok)
        ORDER BY test_group, line, name"
    );
    let failures = format!(
        "SELECT slot, test_id, kind, exception, message, signature, location, line, source, detail, in_patch, agent_saw
        FROM deciding_failures_by_slot
        WHERE {slots}
        ORDER BY line, test_id"
    );
    let mut rows = HashMap::<i64, (Vec<Check>, Vec<Failure>)>::new();
    for check in session.rows::<Check>(&checks, &[])? {
        rows.entry(check.slot).or_default().0.push(check);
    }
    for failure in session.rows::<Failure>(&failures, &[])? {
        rows.entry(failure.slot).or_default().1.push(failure);
    }
    let evidence = |&attempt: &&'a AttemptVerdict| {
        let (checks, mut failures) = rows.remove(&attempt.slot).unwrap_or_default();
        let banner = attempt.line.filter(|_| attempt.cause.as_deref() == Some("patch_apply_failed"));
        let mut apply_errors = Vec::new();
        if failures.iter().any(|failure| failure.in_patch.is_some()) {
            let parts = session.snapshot().parts(&attempt.attempt_id)?;
            patch::add_hunks(&mut failures, parts.get(Parts::PATCH).unwrap_or_default());
        }
        if let Some(banner) = banner {
            let bytes = session.snapshot().log(&attempt.attempt_id)?;
            apply_errors = Log::decode(&bytes).map(|log| patch::apply_errors(log.text(), banner)).unwrap_or_default();
        }
        Ok(Evidence { attempt, checks, failures, apply_errors })
    };
    attempts.iter().map(evidence).collect()
}

impl AttemptVerdict {
    /// `resolved`, `not resolved`, `undecided` or `not graded`.
    pub fn in_words(&self) -> &'static str {
        match (self.resolved, &self.cause) {
            (Some(true), _) => "resolved",
            (Some(false), _) => "not resolved",
            (None, Some(_)) => "undecided",
            (None, None) => "not graded",
        }
    }

    /// Whether its counts of listed names say what became of the tests.
    pub fn has_seen_its_tests(&self) -> bool {
        self.has_lists() && self.outcome.is_some() && (self.resolved != Some(true) || self.f2p_passed > Some(0))
    }

    /// Whether its task lists any test.
    pub fn has_lists(&self) -> bool {
        self.lists_from.as_deref() != Some("none") && (self.f2p_total > Some(0) || self.p2p_total > Some(0))
    }

    /// How many tests passed and how many had to, where its harness has no lists and the run was complete.
    pub fn counts_without_lists(&self) -> Option<(u64, u64)> {
        self.f2p_passed.zip(self.f2p_total).filter(|&(_, total)| total > 0 && !self.has_lists())
    }

    /// Whether the tests ran, so that what they did is the reason for the verdict.
    fn is_decided_by_tests(&self) -> bool {
        matches!(self.cause.as_deref(), Some("f2p_failed" | "p2p_failed"))
    }
}

/// `KeyError: 'tax'`, or the half that the log has.
pub fn raised(exception: Option<&str>, message: Option<&str>) -> Option<String> {
    Some([exception, message].into_iter().flatten().collect::<Vec<_>>().join(": ")).filter(|text| !text.is_empty())
}

impl Failure {
    /// `KeyError: 'tax'`.
    pub fn raised(&self) -> Option<String> {
        raised(self.exception.as_deref(), self.message.as_deref())
    }

    /// The whole message, or as much of it as the store has.
    pub fn whole_message(&self) -> Option<&str> {
        self.detail.as_deref().or(self.message.as_deref())
    }

    /// Whether it is a collection error or a crash, and not the failure of one test.
    pub fn stops_the_tests(&self) -> bool {
        matches!(self.kind.as_str(), "collection" | "crash")
    }
}

impl Evidence<'_> {
    /// The listed names that did not pass, each with its failure.
    pub fn unmet(&self) -> Vec<(&Check, Option<&Failure>)> {
        let failures: HashMap<_, _> =
            self.failures.iter().rev().filter_map(|it| Some((it.test_id.as_ref()?, it))).collect();
        let unmet = self.checks.iter().filter(|check| !check.ok);
        unmet.map(|check| (check, check.test_id.as_ref().and_then(|id| failures.get(id).copied()))).collect()
    }

    /// Its rows of `deciding_failures`, the most telling first: what stopped the tests, then list by list.
    pub fn deciding_failures(&self) -> Vec<&Failure> {
        let unmet = self.checks.iter().filter(|check| !check.ok).enumerate();
        let mut places = HashMap::new();
        for (place, check) in unmet {
            places.entry(&check.test_id).or_insert(place);
        }
        let mut failures: Vec<_> = self.failures.iter().collect();
        failures.sort_by_key(|failure| places.get(&failure.test_id).filter(|_| !failure.stops_the_tests()));
        failures
    }

    /// What git or `patch` said of a patch that did not apply.
    pub fn apply_errors(&self) -> impl Iterator<Item = &str> {
        self.apply_errors.iter().map(|(_, error)| &**error)
    }

    /// What went wrong, in one line.
    pub fn headline(&self) -> Option<String> {
        let attempt = self.attempt;
        let failures = self.deciding_failures();
        let is_the_cause =
            |it: &&&Failure| it.stops_the_tests() || attempt.is_decided_by_tests() || attempt.cause.is_none();
        let raised = failures.iter().filter(is_the_cause).find_map(|failure| failure.raised());
        let unmet = || {
            let (check, _) = *self
                .unmet()
                .first()
                .filter(|_| attempt.outcome.as_deref().is_some_and(|it| it != "not_run") && attempt.cause.is_some())?;
            Some(format!("{}: {}", check.status, check.name))
        };
        let evidence = || self.apply_errors().next().or(attempt.evidence.as_deref()).map(|line| line.trim().to_owned());
        attempt.problem.clone().or(raised).or_else(|| attempt.contradiction.clone()).or_else(unmet).or_else(evidence)
    }

    /// The tests of [`Self::unmet`] that are known to be flaky, where they could have decided the verdict.
    pub fn flaky_tests(&self, session: &Session) -> Result<Vec<String>> {
        let instance = self.attempt.instance_id.as_deref().filter(|_| self.attempt.is_decided_by_tests());
        let Some(instance) = instance.map(runs::literal) else { return Ok(Vec::new()) };
        let flaky =
            runs::names(session, &format!("SELECT test_id AS name FROM flaky_tests WHERE instance_id = {instance}"))?;
        let flaky = HashSet::<_>::from_iter(flaky);
        Ok(self.unmet().iter().filter_map(|(check, _)| check.test_id.clone()).filter(|id| flaky.contains(id)).collect())
    }

    /// The lines of the log that decide, the most telling first, with at most `limit` of each kind.
    pub fn excerpts(&self, snapshot: &Snapshot, limit: usize) -> Result<Vec<Excerpt>> {
        excerpts(snapshot, &self.attempt.attempt_id, self.marks(limit), Secrets::Shown)
    }

    /// The same with tokens and keys masked, to be sent on.
    pub fn masked_excerpts(&self, snapshot: &Snapshot, limit: usize) -> Result<Vec<Excerpt>> {
        excerpts(snapshot, &self.attempt.attempt_id, self.marks(limit), Secrets::Masked)
    }

    /// The same from the log's clean text, numbered through all of its files.
    pub(crate) fn excerpts_of(&self, text: &str, limit: usize) -> Vec<Excerpt> {
        cut(text, self.marks(limit), Secrets::Shown)
    }

    /// Every line that decides, with what it shows.
    pub(crate) fn deciding_lines(&self) -> BTreeMap<u32, Mark> {
        let label = |failure: &Failure| failure.test_id.as_ref().unwrap_or(&failure.kind).clone();
        let failures =
            self.failures.iter().map(|it| Mark { line: it.line, label: label(it), before: 0, is_pass: false });
        failures.chain(self.marks(usize::MAX)).map(|mark| (mark.line, mark)).collect()
    }

    fn marks(&self, limit: usize) -> Vec<Mark> {
        let attempt = self.attempt;
        let mut marks = Vec::new();
        let passes = self.checks.iter().filter(|check| check.ok).map(|check| check.line);
        let passes: HashSet<_> = passes.chain(attempt.cause.is_none().then_some(attempt.closing_line)).collect();
        let mut add = |line: Option<u32>, label: String, before| {
            let is_pass = passes.contains(&line) && line != attempt.forged_line && line != attempt.line;
            marks.extend(line.map(|line| Mark { line, label, before, is_pass }));
        };

        let disputed = self.checks.iter().filter(|check| check.swebench_ok == Some(!check.ok) && check.line.is_some());
        for check in disputed.take(if attempt.disagreement.is_some() { limit } else { 0 }) {
            let official = if check.ok { "does not count it" } else { "counts it" };
            add(check.line, format!("{}, and the official grader {official}", check.status), 1);
        }
        add(attempt.forged_line, "printed by the code under test".to_owned(), 1);
        let cause = attempt.cause.clone().unwrap_or_default();
        let line = self.apply_errors.first().map(|(line, _)| *line).or(attempt.line);
        if !attempt.is_decided_by_tests() {
            add(line, cause.clone(), TRACEBACK_LINES);
        }
        let mut seen = HashSet::new();
        let unlike = self.deciding_failures().into_iter().filter(|failure| seen.insert(&failure.signature));
        for failure in unlike.take(limit) {
            add(Some(failure.line), failure.test_id.clone().unwrap_or_else(|| failure.kind.clone()), TRACEBACK_LINES);
        }
        add(line, cause, 0);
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

//! The two verdicts on an attempt.

use bumpalo::Bump;
use testsift_parse::{FailureKind, Log, Reading};

use crate::cause::{Explanation, explain, explain_without_lists};
use crate::check::{NameState, check_names, doubt_about_tests};
use crate::disagreement::disagreement;
use crate::evidence::{line_text, stopped_at_failure};
use crate::forged::discard_forged_passes;
use crate::swebench::{EvalType, OfficialResults, Parser, Rejection, ReportList, past_invalid_bytes};
use crate::{Blame, Cause, Check, CheckStatus, Group, Outcome, Task};

/// The grade of one attempt.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict<'a> {
    /// Whether every listed test really passed.
    pub resolved: bool,
    /// What swebench 5.0.2 says, or none for a parser that is not reproduced.
    pub swebench_resolved: Option<bool>,
    /// The official `patch_successfully_applied`: whether that grader accepted the log at all.
    pub swebench_applied: Option<bool>,
    /// Why the two verdicts differ, if they do.
    pub disagreement: Option<String>,
    /// The class in the SWE-bench paper.
    pub outcome: Outcome,
    /// Why it is unresolved.
    pub cause: Option<Cause>,
    /// Whose fault that is, going by this log alone.
    pub blame: Option<Blame>,
    /// The line that shows the cause, from 1.
    pub line: Option<u32>,
    /// The text of that line.
    pub evidence: Option<&'a str>,
    /// How many FAIL_TO_PASS names are ok.
    pub f2p_passed: u32,
    /// How many FAIL_TO_PASS names there are.
    pub f2p_total: u32,
    /// How many PASS_TO_PASS names are ok.
    pub p2p_passed: u32,
    /// How many PASS_TO_PASS names there are.
    pub p2p_total: u32,
    /// One check for each of [`Task::names`], in the same order.
    pub checks: Vec<Check<'a>>,
    /// The places in [`Reading::tests`] of the tests that no name stands for.
    pub unlisted: Vec<usize>,
}

/// Grades the `reading` of `log`, which is none if it could not be read.
///
/// For an attempt that left no test output, pass its `run_instance.log`.
pub fn grade<'a>(task: &Task, log: Option<&'a Log<'_>>, reading: &Reading<'a>) -> Verdict<'a> {
    let arena = Bump::new();
    let official = task.parser().map(|parser| official(task, parser, log, reading, &arena));
    let accepted = official.as_ref().and_then(|official| official.as_ref().ok());

    let (mut checks, unlisted) = check_names(task, reading, accepted.map(|(results, _)| results));
    discard_forged_passes(&mut checks, log.map_or("", Log::text), reading);
    if official.is_some() {
        for (listed, check) in task.names().iter().zip(&mut checks) {
            let list = accepted.map(|(results, eval_type)| results.list_of(listed, *eval_type));
            check.swebench_ok = Some(list == Some(ReportList::Success));
            check.swebench_failed = list == Some(ReportList::Failure);
        }
    }
    let swebench_applied = official.as_ref().map(Result::is_ok);
    let swebench_resolved =
        swebench_applied.map(|applied| applied && !checks.iter().any(|check| check.swebench_failed));

    // Lists that are empty, or all ignored, are not satisfied by a log in which nothing ran.
    let ran = !reading.tests.is_empty() || checks.iter().any(|check| check.state == NameState::Passed);
    let resolved = log.is_some() && ran && checks.iter().all(|check| check.ok);
    let explanation = (!resolved).then(|| explain(task, log.map(Log::text), reading, &checks));
    let line = explanation.and_then(|explanation| explanation.line);
    let differing = official.as_ref().filter(|_| swebench_resolved != Some(resolved));

    let (f2p, p2p) = checks.split_at(task.names().partition_point(|listed| listed.group == Group::FailToPass));
    let (f2p, p2p) = (ListScore::of(f2p), ListScore::of(p2p));
    Verdict {
        resolved,
        swebench_resolved,
        swebench_applied,
        disagreement: differing.map(|official| disagreement(task, official, reading, &checks, resolved)),
        outcome: if resolved { Outcome::Resolved } else { outcome(&checks, f2p, p2p) },
        cause: explanation.map(|Explanation { cause, .. }| cause),
        blame: explanation.map(|Explanation { blame, .. }| blame),
        line,
        evidence: line.and_then(|line| line_text(log?.text(), line)),
        f2p_passed: f2p.passed,
        f2p_total: f2p.total,
        p2p_passed: p2p.passed,
        p2p_total: p2p.total,
        checks,
        unlisted,
    }
}

/// Grades a task that was submitted and left no log, as an empty patch does.
pub fn grade_without_log(task: &Task, empty_patch: bool) -> Verdict<'static> {
    let official = task.parser().map(|_| false);
    let total = |group| saturating(task.names().iter().filter(|listed| listed.group == group).count());
    let (cause, blame) = if empty_patch { (Cause::EmptyPatch, Blame::Patch) } else { (Cause::NoLog, Blame::Unknown) };
    Verdict {
        swebench_resolved: official,
        swebench_applied: official,
        cause: Some(cause),
        blame: Some(blame),
        f2p_total: total(Group::FailToPass),
        p2p_total: total(Group::PassToPass),
        checks: vec![Check::not_run(official); task.names().len()],
        ..Verdict::bare(Outcome::NotRun)
    }
}

/// Grades the `reading` of `log` for a harness that has no lists.
///
/// It is resolved when the tests ran to the end, at least one passed, and none failed or did not load. Tests
/// that the runner counts and does not name take part. A failure has the cause [`Cause::F2pFailed`].
pub fn grade_without_lists<'a>(log: Option<&'a Log<'_>>, reading: &Reading<'a>) -> Verdict<'a> {
    let text = log.map(Log::text);
    let has = |state| reading.tests.iter().any(|test| NameState::of(test) == state);
    let passed = has(NameState::Passed) || reading.counted_passes > 0;
    // A runner's count may hold tries that it then repeated.
    let retried = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Retry).count();
    let failed = has(NameState::Failed) || reading.counted_failures > saturating(retried);
    let loaded = reading.failures.iter().all(|failure| failure.kind != FailureKind::Collection);
    let harness = &reading.harness;
    let undisturbed = harness.patch_failed.or(harness.test_patch_failed).or(harness.timed_out).is_none();
    if text.is_some()
        && reading.completed
        && passed
        && !failed
        && loaded
        && undisturbed
        && doubt_about_tests(reading).is_none()
    {
        return Verdict::bare(Outcome::Resolved);
    }
    let Explanation { cause, blame, line } = explain_without_lists(text, reading);
    let ran = reading.completed || text.is_some_and(|text| stopped_at_failure(text, reading));
    let outcome = match (ran, passed) {
        (true, true) => Outcome::PartiallyResolved,
        (true, false) if cause == Cause::F2pFailed => Outcome::NoOp,
        _ => Outcome::NotRun,
    };
    let evidence = line.and_then(|line| line_text(text?, line));
    Verdict { cause: Some(cause), blame: Some(blame), line, evidence, ..Verdict::bare(outcome) }
}

impl Verdict<'_> {
    /// A verdict with no lists, no official grade and no cause.
    fn bare(outcome: Outcome) -> Self {
        Self {
            resolved: outcome == Outcome::Resolved,
            swebench_resolved: None,
            swebench_applied: None,
            disagreement: None,
            outcome,
            cause: None,
            blame: None,
            line: None,
            evidence: None,
            f2p_passed: 0,
            f2p_total: 0,
            p2p_passed: 0,
            p2p_total: 0,
            checks: Vec::new(),
            unlisted: Vec::new(),
        }
    }
}

fn saturating(count: usize) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

/// What the official grader read from a log and how it counts, or why it gave up.
pub(crate) type OfficialReading<'t> = Result<(OfficialResults<'t>, EvalType), Rejection>;

fn official<'t>(
    task: &Task,
    parser: Parser,
    log: Option<&'t Log<'_>>,
    reading: &Reading<'_>,
    arena: &'t Bump,
) -> OfficialReading<'t> {
    let log = log.filter(|_| !reading.harness.is_own_log).ok_or(Rejection::NoTestOutput)?;
    let text = log.as_utf8().or_else(|| past_invalid_bytes(log.as_bytes(), arena)).ok_or(Rejection::NotUtf8)?;
    let results = OfficialResults::of_log(parser, text, arena, reading.tests.len() + reading.failures.len())?;
    Ok((results, EvalType::of(task)?))
}

#[derive(Clone, Copy)]
struct ListScore {
    passed: u32,
    total: u32,
}

impl ListScore {
    fn of(checks: &[Check<'_>]) -> Self {
        Self { passed: saturating(checks.iter().filter(|check| check.ok).count()), total: saturating(checks.len()) }
    }
}

/// The class of an unresolved attempt. There is none for a run that stopped short of a listed test.
fn outcome(checks: &[Check<'_>], f2p: ListScore, p2p: ListScore) -> Outcome {
    let unreached = |check: &Check<'_>| check.state == NameState::Absent && check.status == CheckStatus::NotRun;
    if checks.iter().all(|check| check.matches == 0) || checks.iter().any(unreached) {
        return Outcome::NotRun;
    }
    match (p2p.passed == p2p.total, f2p.passed) {
        (true, 0) => Outcome::NoOp,
        (true, _) => Outcome::PartiallyResolved,
        (false, passed) if passed == f2p.total => Outcome::BreakingResolved,
        (false, 0) => Outcome::Regression,
        (false, _) => Outcome::WorkInProgress,
    }
}

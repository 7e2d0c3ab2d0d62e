//! The two verdicts on an attempt.

use bumpalo::Bump;
use testsift_parse::{Log, Reading};

use crate::cause::{Finding, diagnose};
use crate::check::{Standing, check_names, strike_forged_passes};
use crate::disagreement::disagreement;
use crate::signs::{is_instance_log, line_text};
use crate::swebench::{EvalType, Mark, Parser, Rejection, Results, past_invalid_bytes};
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
}

/// Grades the `reading` of `log`, which is none if it could not be read.
///
/// For an attempt that left no test output, pass its `run_instance.log`.
pub fn grade<'a>(task: &Task, log: Option<&'a Log<'_>>, reading: &Reading<'a>) -> Verdict<'a> {
    let arena = Bump::new();
    let official = task.parser().map(|parser| official(task, parser, log, reading, &arena));
    let accepted = official.as_ref().and_then(|official| official.as_ref().ok());

    let mut checks = check_names(task, reading, accepted.map(|(results, _)| results));
    strike_forged_passes(&mut checks, log.map_or("", Log::text), reading);
    if official.is_some() {
        for (listed, check) in task.names().iter().zip(&mut checks) {
            let mark = accepted.map(|(results, eval_type)| results.mark(listed, *eval_type));
            check.swebench_ok = Some(mark == Some(Mark::Success));
            check.swebench_failed = mark == Some(Mark::Failure);
        }
    }
    let swebench_applied = official.as_ref().map(Result::is_ok);
    let swebench_resolved =
        swebench_applied.map(|applied| applied && !checks.iter().any(|check| check.swebench_failed));

    // Lists that are empty, or all ignored, are not satisfied by a log in which nothing ran.
    let resolved = log.is_some() && !reading.tests.is_empty() && checks.iter().all(|check| check.ok);
    let finding = (!resolved).then(|| diagnose(task, log.map(Log::text), reading, &checks));
    let line = finding.and_then(|finding| finding.line);
    let differing = official.as_ref().filter(|_| swebench_resolved != Some(resolved));

    let (f2p, p2p) = checks.split_at(task.names().partition_point(|listed| listed.group == Group::FailToPass));
    let (f2p, p2p) = (Score::of(f2p), Score::of(p2p));
    Verdict {
        resolved,
        swebench_resolved,
        swebench_applied,
        disagreement: differing.map(|official| disagreement(task, official, &checks, resolved)),
        outcome: if resolved { Outcome::Resolved } else { outcome(&checks, f2p, p2p) },
        cause: finding.map(|Finding { cause, .. }| cause),
        blame: finding.map(|Finding { blame, .. }| blame),
        line,
        evidence: line.and_then(|line| line_text(log?.text(), line)),
        f2p_passed: f2p.passed,
        f2p_total: f2p.total,
        p2p_passed: p2p.passed,
        p2p_total: p2p.total,
        checks,
    }
}

/// What the official grader read from a log and how it counts, or why it gave up.
pub(crate) type Official<'t> = Result<(Results<'t>, EvalType), Rejection>;

fn official<'t>(
    task: &Task,
    parser: Parser,
    log: Option<&'t Log<'_>>,
    reading: &Reading<'_>,
    arena: &'t Bump,
) -> Official<'t> {
    let log = log.filter(|log| !is_instance_log(log.text(), reading)).ok_or(Rejection::NoTestOutput)?;
    let text = log.as_utf8().or_else(|| past_invalid_bytes(log.as_bytes(), arena)).ok_or(Rejection::NotUtf8)?;
    let results = Results::of_log(parser, text, arena, reading.tests.len() + reading.failures.len())?;
    Ok((results, EvalType::named(task.eval_type())?))
}

#[derive(Clone, Copy)]
struct Score {
    passed: u32,
    total: u32,
}

impl Score {
    fn of(checks: &[Check<'_>]) -> Self {
        let saturating = |count| u32::try_from(count).unwrap_or(u32::MAX);
        Self { passed: saturating(checks.iter().filter(|check| check.ok).count()), total: saturating(checks.len()) }
    }
}

/// The class of an unresolved attempt. There is none for a run that stopped short of a listed test.
fn outcome(checks: &[Check<'_>], f2p: Score, p2p: Score) -> Outcome {
    let unreached = |check: &Check<'_>| check.standing == Standing::Absent && check.status == CheckStatus::NotRun;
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

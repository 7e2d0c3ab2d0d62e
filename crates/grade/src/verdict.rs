//! The two verdicts on an attempt.

use testsift_parse::{Log, Reading};

use crate::{Blame, Cause, CheckStatus, Group, Matcher, Outcome, Task};

/// What became of one listed name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check<'a> {
    /// The test that decided the name.
    pub test_id: Option<&'a str>,
    /// That test's status.
    pub status: CheckStatus,
    /// Whether the name counts towards `resolved`: it passed, or it is no real test and is ignored.
    pub ok: bool,
    /// Whether the name is in the official `success` list, or none for a parser that is not reproduced.
    pub swebench_ok: Option<bool>,
    /// Whether the name is in the official `failure` list. It can be in neither.
    pub swebench_failed: bool,
    /// How many tests the name stands for.
    pub matches: u32,
    /// The line that gives the status, from 1.
    pub line: Option<u32>,
}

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
    let matcher = Matcher::new(reading);
    let check = |name: &str| {
        let test = matcher.tests_named(name).first().copied();
        let status = test.map_or(CheckStatus::Missing, |test| test.status.into());
        let (test_id, line, ok) = (test.map(|t| t.id), test.map(|t| t.line), status == CheckStatus::Passed);
        Check { test_id, status, ok, swebench_ok: None, swebench_failed: false, matches: test.is_some().into(), line }
    };
    let checks: Vec<_> = task.names().iter().map(|listed| check(&listed.name)).collect();
    let count =
        |group, all| task.names().iter().zip(&checks).filter(|(l, c)| l.group == group && (all || c.ok)).count();
    let resolved = log.is_some() && checks.iter().all(|check| check.ok);
    Verdict {
        resolved,
        swebench_resolved: None,
        swebench_applied: None,
        disagreement: None,
        outcome: if resolved { Outcome::Resolved } else { Outcome::NotRun },
        cause: (!resolved).then_some(Cause::TestsMissing),
        blame: (!resolved).then_some(Blame::Unknown),
        line: None,
        evidence: None,
        f2p_passed: count(Group::FailToPass, false) as u32,
        f2p_total: count(Group::FailToPass, true) as u32,
        p2p_passed: count(Group::PassToPass, false) as u32,
        p2p_total: count(Group::PassToPass, true) as u32,
        checks,
    }
}

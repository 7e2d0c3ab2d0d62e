//! Attempts that have no log, or no lists.

use testsift_grade::{Blame, Case, Cause, CheckStatus, Outcome, Output, Required};
use testsift_parse::{Log, Reader};

use crate::{SESSION, django, pytest, pytest_stopped, task};

#[test]
fn a_task_with_no_log_ran_nothing() {
    let official = task("parse_log_pytest", &["t.py::a"], &["t.py::b", "[100%]"]);
    let verdict = Case { empty_patch: true, ..Case::new(Required::Listed(&official), Output::Absent) }.verdict();
    assert_eq!((verdict.cause, verdict.blame), (Some(Cause::EmptyPatch), Some(Blame::Patch)));
    assert_eq!(
        (verdict.resolved, verdict.swebench_resolved, verdict.outcome),
        (Some(false), Some(false), Some(Outcome::NotRun))
    );
    assert_eq!((verdict.f2p_total, verdict.p2p_total, verdict.checks.len()), (1, 2, 3));
    assert!(verdict.checks.iter().all(|check| check.status == CheckStatus::NotRun && !check.ok));

    let verdict = Case::new(Required::Listed(&task("parse_log_other", &["a"], &[])), Output::Absent).verdict();
    assert_eq!((verdict.cause, verdict.blame), (Some(Cause::NoLog), Some(Blame::Unknown)));
    assert_eq!((verdict.resolved, verdict.swebench_resolved), (None, None));
}

#[track_caller]
fn assert_unlisted(log: &str, outcome: Outcome, cause: Option<Cause>, evidence: &str) {
    let (reader, log) = (Reader::new(), Log::decode(log.as_bytes()).unwrap());
    let verdict = Case::new(Required::All, Output::Read(&log, &reader.read(&log))).verdict();
    assert_eq!((verdict.outcome, verdict.cause), (Some(outcome), cause));
    assert_eq!((verdict.resolved, verdict.swebench_resolved), (Some(cause.is_none()), None));
    assert!(verdict.evidence.unwrap_or_default().contains(evidence), "{:?}", verdict.evidence);
}

fn counted(marks: &str, count: &str) -> String {
    format!("{SESSION}collected 2 items\n\nt.py {marks}  [100%]\n\n=========== {count} in 0.10s ===========\n")
}

#[test]
fn with_no_lists_one_pass_and_no_failure_resolve() {
    assert_unlisted(&pytest(&["PASSED t.py::a", "SKIPPED [1] t.py:3: no"]), Outcome::Resolved, None, "");
    assert_unlisted(&counted("..", "2 passed"), Outcome::Resolved, None, "");
    assert_unlisted(&django("..", 2, "OK"), Outcome::Resolved, None, "");
    assert_unlisted(&counted("ss", "2 skipped"), Outcome::NotRun, Some(Cause::NoTestsRan), "2 skipped");
}

#[test]
fn with_no_lists_any_failure_counts_named_or_not() {
    let (failure, failed) = ("FAILED tests/t.py::b - assert 1 == 2", Some(Cause::F2pFailed));
    assert_unlisted(&pytest(&["PASSED t.py::a", failure]), Outcome::PartiallyResolved, failed, "assert 1");
    assert_unlisted(&counted(".F", "1 failed, 1 passed"), Outcome::PartiallyResolved, failed, "1 failed");
    assert_unlisted(&pytest_stopped(failure), Outcome::NoOp, failed, "assert 1");
    let unloaded = pytest(&["PASSED t.py::a", "ERROR tests/u.py - NameError: tax"]);
    assert_unlisted(&unloaded, Outcome::PartiallyResolved, Some(Cause::CollectionError), "NameError");
}

#[test]
fn with_no_lists_a_run_must_end() {
    let cut = format!("{SESSION}collected 2 items\n\nt.py::a PASSED  [ 50%]\nt.py::b ");
    assert_unlisted(&format!("{cut}Segmentation fault\n"), Outcome::NotRun, Some(Cause::RunnerCrash), "t.py::b");
    let broken = "/tests/test.sh: line 4: /app/.venv/bin/activate: No such file or directory\n";
    assert_unlisted(broken, Outcome::NotRun, Some(Cause::EnvironmentError), "activate");
    assert_eq!(Case::new(Required::All, Output::Unreadable).verdict().cause, Some(Cause::UnreadableLog));
}

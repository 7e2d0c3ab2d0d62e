//! Who decides: the log, the harness, the official grader or nobody.

use testsift_grade::DecidedBy::{Harness, Log as ByLog, Swebench};
use testsift_grade::{
    Blame, Case, Cause, Conflict, DecidedBy, Mishap, Output, Record, Required, Statuses, Task, Verdict,
};
use testsift_parse::{Log, Reader};

use crate::{SESSION, pytest, task, traced};

const OWN_RUNNER: &str = "limit :: fine\nsum :: fine\nevery check is fine\n";

/// A task that must fix `a` and keep `b`, under a parser that is not reproduced.
fn unofficial() -> Task {
    task("parse_log_other", &["t.py::a"], &["t.py::b"])
}

fn judge(required: Required<'_>, log: &str, adjust: impl FnOnce(&mut Case<'_, '_>)) -> Verdict<'static> {
    let reader = Box::leak(Box::new(Reader::new()));
    let log = &*Box::leak(Box::new(Log::decode(log.to_owned().leak().as_bytes()).unwrap()));
    let reading = reader.read(log);
    let mut case = Case::new(required, Output::Read(log, &reading));
    adjust(&mut case);
    case.verdict()
}

/// The verdict where nothing was published, where a pass was, and where a failure was.
fn decisions(required: Required<'_>, log: &str) -> [Option<(bool, DecidedBy)>; 3] {
    [None, Some(true), Some(false)].map(|published| {
        let verdict = judge(required, log, |case| case.record.resolved = published);
        assert_eq!(verdict.published_disagreement.is_some(), published.is_some() && published != verdict.resolved);
        verdict.resolved.zip(verdict.decided_by)
    })
}

const HARNESS_DECIDES: [Option<(bool, DecidedBy)>; 3] = [None, Some((true, Harness)), Some((false, Harness))];
const UNPROVEN_FAILURE: [Option<(bool, DecidedBy)>; 3] =
    [Some((false, ByLog)), Some((true, Harness)), Some((false, ByLog))];

#[test]
fn a_log_that_does_not_tell_is_no_failure_no_crash_and_no_broken_environment() {
    let terse = format!("{SESSION}collected 2 items\n\nt.py ..  [100%]\n\n=========== 2 passed in 0.10s ===========\n");
    let cut = format!("{SESSION}collected 2 items\n\nt.py::a PASSED  [ 50%]\nt.py::b ");
    let many = OWN_RUNNER.repeat(5);
    let logs = [
        OWN_RUNNER.to_owned(),
        traced("./checks", OWN_RUNNER, 1),
        traced("go test ./...", "ok  \texample.com/shop\t0.01s\n", 0),
        format!("/tests/test.sh: line 4: /app/.venv/bin/activate: No such file or directory\n{OWN_RUNNER}"),
        format!("/tests/test.sh: line 9: lint: command not found\n{many}"),
        format!(
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nImportError: expected\n{many}"
        ),
        format!("handles a Segmentation fault :: fine\nhandles running out of memory :: fine\n{many}"),
        terse,
        cut,
    ];
    for log in logs {
        assert_eq!(decisions(Required::Listed(&unofficial()), &log), HARNESS_DECIDES, "{log}");
        let verdict = judge(Required::Listed(&unofficial()), &log, |_| {});
        assert_eq!(
            (verdict.cause, verdict.blame, verdict.outcome),
            (Some(Cause::NotUnderstood), Some(Blame::Unknown), None)
        );
    }
    assert_eq!(decisions(Required::All, OWN_RUNNER), HARNESS_DECIDES);
}

#[test]
fn the_official_grader_decides_only_where_the_log_and_the_harness_do_not() {
    let official = task("parse_log_pytest", &["t.py::a"], &[]);
    let expected = [Some((false, Swebench)), Some((true, Harness)), Some((false, Harness))];
    assert_eq!(decisions(Required::Listed(&official), OWN_RUNNER), expected);
}

#[test]
fn a_line_that_proves_a_verdict_overrules_the_harness() {
    let failed = pytest(&["FAILED t.py::a - assert 1 == 2", "PASSED t.py::b"]);
    assert_eq!(decisions(Required::Listed(&unofficial()), &failed), [Some((false, ByLog)); 3]);
    let passed = pytest(&["PASSED t.py::a", "PASSED t.py::b"]);
    assert_eq!(decisions(Required::Listed(&unofficial()), &passed), [Some((true, ByLog)); 3]);
    let refused = format!("+ git apply -v -\nerror: t.py: already exists in working directory\n{passed}");
    assert_eq!(decisions(Required::Listed(&unofficial()), &refused), [Some((false, ByLog)); 3]);
}

#[test]
fn a_missing_or_skipped_test_that_should_be_kept_overrules_nobody() {
    let missing = pytest(&["PASSED t.py::a"]);
    assert_eq!(decisions(Required::Listed(&unofficial()), &missing), UNPROVEN_FAILURE);
    let skipped = format!(
        "{SESSION}collected 2 items\n\nt.py::a PASSED  [ 50%]\nt.py::b SKIPPED (no)  [100%]\n\n=== 1 passed, 1 skipped in 0.10s ===\n"
    );
    assert_eq!(decisions(Required::Listed(&unofficial()), &skipped), UNPROVEN_FAILURE);
}

#[test]
fn a_test_is_not_absent_while_an_unlisted_one_may_be_it() {
    let log = "=== RUN   TestAdds\n--- PASS: TestAdds (0.00s)\n=== RUN   TestRounds\n--- PASS: TestRounds (0.00s)\nPASS\nok  \tshop\t0.01s\n";
    let spelled = task("parse_log_other", &["TestAdds"], &["<shop> test_rounds!"]);
    assert_eq!(decisions(Required::Listed(&spelled), log), HARNESS_DECIDES);
    let foreign = task("parse_log_other", &["first"], &["second"]);
    assert_eq!(decisions(Required::Listed(&foreign), log), HARNESS_DECIDES);
}

#[test]
fn without_lists_the_tasks_own_script_has_the_last_word() {
    assert_eq!(decisions(Required::All, &pytest(&["PASSED t.py::a", "FAILED t.py::b"])), UNPROVEN_FAILURE);
    let passed = pytest(&["PASSED t.py::a"]);
    assert_eq!(decisions(Required::All, &passed), [Some((true, ByLog)), Some((true, ByLog)), Some((false, Harness))]);
    assert_eq!(
        judge(Required::All, &passed, |case| case.record.resolved = Some(false)).cause,
        Some(Cause::FailedByHarness)
    );
}

#[test]
fn a_harness_with_a_rule_of_its_own_is_overruled_only_where_it_misread_a_listed_test() {
    fn saw(failed: &str) -> Option<Statuses> {
        let passed = ["t.py::a", "t.py::b", "t.py::unlisted"].map(|name| (name.to_owned(), name != failed));
        Some(Statuses { passed: passed.into(), are_its_lists: false })
    }
    let resolved = |statuses: &'static dyn Fn() -> Option<Statuses>| {
        let record =
            Record { resolved: Some(false), has_own_rule: true, statuses: Some(statuses), ..Record::default() };
        let log = pytest(&["PASSED t.py::a", "PASSED t.py::b"]);
        judge(Required::Listed(&unofficial()), &log, |case| case.record = record).resolved
    };
    assert_eq!(
        [resolved(&|| None), resolved(&|| saw("t.py::unlisted")), resolved(&|| saw("t.py::b"))],
        [false, false, true].map(Some)
    );
}

#[test]
fn a_task_with_no_test_to_fix_decides_nothing() {
    let task = task("parse_log_pytest", &[], &["t.py::b"]);
    for summary in ["PASSED t.py::b", "FAILED t.py::b"] {
        assert_eq!(decisions(Required::Listed(&task), &pytest(&[summary])), HARNESS_DECIDES);
    }
}

#[test]
fn a_pass_that_another_file_contradicts_is_no_pass() {
    let resolved = |conflict| {
        judge(Required::All, &pytest(&["FAILED t.py::a"]), |case| {
            case.record.resolved = Some(true);
            case.conflict = Some(conflict);
        })
        .resolved
    };
    assert_eq!([resolved(Conflict::ConsoleFails), resolved(Conflict::ReportFails)], [Some(false), None]);
}

#[test]
fn the_harnesss_word_on_what_stopped_it_goes_before_a_log() {
    let with = |mishap, summary| judge(Required::All, &pytest(&[summary]), |case| case.record.mishap = Some(mishap));
    let stale = with(Mishap::Stopped(Cause::PatchApplyFailed), "PASSED t.py::a");
    assert_eq!((stale.resolved, stale.cause), (Some(false), Some(Cause::PatchApplyFailed)));
    assert_eq!(with(Mishap::AgentCutOff, "FAILED t.py::a").blame, Some(Blame::Environment));
    assert_eq!(with(Mishap::AgentCutOff, "PASSED t.py::a").resolved, Some(true));
}

#[test]
fn the_module_that_holds_a_listed_test_is_found_among_any_number_that_did_not_load() {
    let errors: Vec<_> =
        (0..300).map(|n| format!("ERROR tests/m{n}.py - NameError: name 'x' is not defined")).collect();
    let summary: Vec<_> = ["PASSED t.py::b"].into_iter().chain(errors.iter().map(String::as_str)).collect();
    let task = task("parse_log_other", &["tests/m299.py::a"], &["t.py::b"]);

    let verdict = judge(Required::Listed(&task), &pytest(&summary), |_| {});

    assert_eq!(verdict.cause, Some(Cause::CollectionError));
    assert!(verdict.evidence.unwrap().contains("m299"));
}

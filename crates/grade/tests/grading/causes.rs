//! Each cause, with its blame and its line.

use testsift_grade::{Blame, Cause, CheckStatus, Outcome, Task};

use crate::{DJANGO_START, SESSION, django, graded, pytest, task, traced};

const CRASH: &str = "Traceback (most recent call last):\n  File \"/testbed/shop/cart.py\", line 3, in <module>\n    \
                     tax()\nNameError: name 'tax' is not defined\n";
const OPENING: &str = "2025-10-04 21:38:40,018 - INFO - Creating container for acme__shop-1...\n";

fn pytest_task() -> Task {
    task("parse_log_pytest", &["tests/t.py::test_a"], &["tests/t.py::test_b"])
}

fn django_task() -> Task {
    task("parse_log_django", &["test_a (shop.tests.T)"], &["test_b (shop.tests.T)"])
}

#[track_caller]
fn assert_cause(task: &Task, log: &str, cause: Cause, blame: Blame, evidence: &str) {
    let verdict = graded(task, log);
    assert_eq!((verdict.resolved, verdict.cause, verdict.blame), (Some(false), Some(cause), Some(blame)));
    assert!(verdict.evidence.is_some_and(|line| line.contains(evidence)), "{:?}", verdict.evidence);
}

#[test]
fn an_empty_log_is_unreadable_under_both_graders() {
    let verdict = graded(&pytest_task(), "");
    assert_eq!((verdict.cause, verdict.outcome), (Some(Cause::UnreadableLog), Some(Outcome::NotRun)));
    assert_eq!((verdict.swebench_resolved, verdict.checks[0].status), (Some(false), CheckStatus::NotRun));
}

#[test]
fn a_missing_command_or_environment_is_not_the_patch() {
    let missing = traced("pytest", "/eval.sh: line 9: pytest: command not found\n", 127);
    assert_cause(&pytest_task(), &missing, Cause::EnvironmentError, Blame::Environment, "command not found");
    let inactive =
        format!("+ conda activate testbed\nCondaError: Run 'conda init'\n{}", traced("./runtests.py", CRASH, 1));
    assert_cause(&django_task(), &inactive, Cause::EnvironmentError, Blame::Environment, "CondaError");
}

#[test]
fn a_harmless_error_in_the_script_does_not_excuse_a_crash() {
    let log = format!("/eval.sh: line 4: locale-gen: command not found\n{}", traced("./runtests.py", CRASH, 1));
    assert_cause(&django_task(), &log, Cause::SetupCrash, Blame::Patch, "NameError");
}

#[test]
fn a_crash_inside_an_import_is_a_collection_error() {
    let crash =
        CRASH.replacen("  File", "  File \"./runtests.py\", line 9, in <module>\n    import shop.cart\n  File", 1);
    assert_cause(
        &django_task(),
        &traced("./runtests.py", &crash, 1),
        Cause::CollectionError,
        Blame::Patch,
        "NameError",
    );
}

#[test]
fn passes_are_in_doubt_after_a_crash_and_contradicted_by_a_clean_exit_with_no_report() {
    let output = format!("{DJANGO_START}test_a (shop.tests.T) ... ok\ntest_b (shop.tests.T) ... ok\n");
    let crashed =
        format!("{SESSION}collected 3 items\n\ntests/t.py::test_a PASSED  [ 33%]\ntests/t.py::test_b PASSED  [ 66%]\n");
    assert_eq!(graded(&pytest_task(), traced("pytest -v", &crashed, 139)).cause, Some(Cause::DoubtfulPass));
    assert_eq!(graded(&django_task(), traced("./runtests.py", &output, 139)).cause, Some(Cause::DoubtfulPass));

    let verdict = graded(&django_task(), traced("./runtests.py", &output, 0));

    assert_eq!((verdict.cause, verdict.swebench_resolved), (Some(Cause::Contradicted), Some(true)));
    assert!(verdict.disagreement.is_some());
}

#[test]
fn more_passes_than_the_runner_counted_earn_nothing() {
    let log = django("test_a (shop.tests.T) ... ok\ntest_b (shop.tests.T) ... ok\n", 0, "OK");
    let verdict = graded(&django_task(), log);
    assert_eq!((verdict.resolved, verdict.f2p_passed, verdict.swebench_resolved), (Some(false), 0, Some(true)));
}

#[test]
fn the_harness_log_tells_a_bad_image_from_a_bad_patch() {
    let image = format!("{OPENING}2025-10-04 21:38:41,000 - ERROR - Error building image\nERROR: no such image\n");
    assert_cause(&django_task(), &image, Cause::EnvironmentError, Blame::Environment, "Error building image");
    assert_eq!(graded(&django_task(), image).swebench_applied, Some(false));
    let patch = format!("{OPENING}2025-10-04 21:38:41,000 - INFO - >>>>> Patch Apply Failed:\nmalformed patch\n");
    assert_cause(&django_task(), &patch, Cause::PatchApplyFailed, Blame::Patch, "Patch Apply Failed");
}

#[test]
fn a_candidate_that_edits_the_tests_is_blamed_for_the_test_patch() {
    let log = "Applied patch tests/t.py cleanly.\n>>>>> Applied Patch (pred)\n\
               error: tests/t.py: patch does not apply\n>>>>> Patch Apply Failed; (test)\n";
    assert_cause(&pytest_task(), log, Cause::TestPatchApplyFailed, Blame::Patch, "(test)");
}

#[test]
fn a_run_that_stops_midway_says_how() {
    let begun = format!("{DJANGO_START}test_a (shop.tests.T) ... ok\ntest_b (shop.tests.T) ... ");
    let ended = |last: &str, exit_code| traced("./runtests.py", &format!("{begun}{last}\n"), exit_code);
    let timeout =
        format!("+ : '>>>>> Start Test Output'\n+ ./runtests.py\n{begun}\n\nTimeout error: 1800 seconds exceeded.");
    assert_cause(&django_task(), &timeout, Cause::Timeout, Blame::Unknown, "1800 seconds");
    let killed = ended("/eval.sh: line 9:    57 Killed                  ./runtests.py", 137);
    assert_cause(&django_task(), &killed, Cause::OutOfMemory, Blame::Unknown, "Killed");
    let crashed = ended("Fatal Python error: Segmentation fault", 139);
    assert_cause(&django_task(), &crashed, Cause::RunnerCrash, Blame::Unknown, "Segmentation fault");
    let verdict = graded(&django_task(), crashed);
    assert_eq!((verdict.outcome, verdict.checks[1].status), (Some(Outcome::NotRun), CheckStatus::NotRun));
}

#[test]
fn a_module_that_does_not_import_is_a_collection_error() {
    let output = format!(
        "{SESSION}collected 0 items / 1 error\n\n=========================== short test summary info ============================\n\
         ERROR tests/t.py - NameError: name 'tax' is not defined\n\
         !!!!!!!!!!!!!!!!!!!! Interrupted: 1 error during collection !!!!!!!!!!!!!!!!!!!!\n\
         =============================== 1 error in 0.10s ===============================\n"
    );
    assert_cause(&pytest_task(), &traced("pytest", &output, 2), Cause::CollectionError, Blame::Patch, "NameError");
}

#[test]
fn a_class_that_is_not_set_up_fails_its_tests() {
    let body = format!("ERROR\n\n{}\nERROR: setUpClass (shop.tests.T)\n{}\n{CRASH}", "=".repeat(70), "-".repeat(70));
    assert_cause(&django_task(), &django(&body, 0, "FAILED (errors=1)"), Cause::F2pFailed, Blame::Patch, "NameError");
}

#[test]
fn a_failure_comes_before_a_missing_test() {
    let failed = pytest(&["FAILED tests/t.py::test_b - assert 1 == 2"]);
    assert_cause(&pytest_task(), &failed, Cause::P2pFailed, Blame::Patch, "assert 1 == 2");
    let missing = pytest(&["PASSED tests/t.py::test_b"]);
    assert_cause(&pytest_task(), &missing, Cause::TestsMissing, Blame::Unknown, "1 passed");
}

#[test]
fn a_network_failure_is_not_pinned_on_the_patch() {
    let log = pytest(&["PASSED tests/t.py::test_b", "FAILED tests/t.py::test_a - ConnectionError: refused"]);
    assert_cause(&pytest_task(), &log, Cause::F2pFailed, Blame::Unknown, "ConnectionError");
}

#[test]
fn outcomes_are_the_classes_of_the_paper() {
    let log = pytest(&["PASSED t.py::good", "FAILED t.py::bad"]);
    for (fixed, kept, outcome) in [
        (&["t.py::good"][..], "t.py::good", Outcome::Resolved),
        (&["t.py::good", "t.py::bad"], "t.py::good", Outcome::PartiallyResolved),
        (&["t.py::bad"], "t.py::good", Outcome::NoOp),
        (&["t.py::good"], "t.py::bad", Outcome::BreakingResolved),
        (&["t.py::good", "t.py::bad"], "t.py::bad", Outcome::WorkInProgress),
        (&["t.py::bad"], "t.py::bad", Outcome::Regression),
    ] {
        assert_eq!(graded(&task("parse_log_pytest", fixed, &[kept]), log.as_str()).outcome, Some(outcome));
    }
}

#[test]
fn a_test_that_is_merely_missing_is_no_regression() {
    let outcome = |summary| graded(&pytest_task(), pytest(&[summary])).outcome;
    assert_eq!(outcome("FAILED tests/t.py::test_a"), Some(Outcome::NoOp));
    assert_eq!(outcome("PASSED tests/t.py::test_a"), Some(Outcome::NotRun));
}

#[test]
fn a_script_that_ends_with_gits_refusal_did_not_apply_that_patch() {
    let log = |file| {
        format!("Checking patch {file}...\nerror: patch failed: {file}:1\nerror: {file}: patch does not apply\n")
    };
    assert_cause(&pytest_task(), &log("shop/cart.py"), Cause::PatchApplyFailed, Blame::Patch, "does not apply");
    assert_cause(
        &pytest_task(),
        &log("tests/test_cart.py"),
        Cause::TestPatchApplyFailed,
        Blame::Unknown,
        "does not apply",
    );
}

const ACTIVATE: &str = "/tests/test.sh: line 4: /app/.venv/bin/activate: No such file or directory\n";

#[test]
fn a_complaint_in_the_script_is_no_cause_once_the_tests_run() {
    let unnamed =
        format!("{ACTIVATE}{SESSION}collected 2 items\n\ntests/t.py ..  [100%]\n\n=== 2 passed in 0.10s ===\n");
    assert_cause(&pytest_task(), &unnamed, Cause::NotUnderstood, Blame::Unknown, "2 passed");
    let died = format!("{ACTIVATE}{SESSION}collected 2 items\n\ntests/t.py Fatal Python error: Aborted\n");
    assert_cause(&pytest_task(), &died, Cause::RunnerCrash, Blame::Unknown, "Aborted");
}

#[test]
fn a_complaint_in_the_script_explains_only_a_missing_package() {
    let log = |error: &str| {
        format!(
            "{ACTIVATE}{SESSION}collected 0 items / 1 error\n\n=== short test summary info ===\nERROR tests/t.py - {error}\n\
             !!! Interrupted: 1 error during collection !!!\n=== 1 error in 0.10s ===\n"
        )
    };
    let in_project = log("ImportError: cannot import name 'tax' from 'shop'");
    assert_cause(&pytest_task(), &in_project, Cause::CollectionError, Blame::Patch, "ImportError");
    let package = log("ModuleNotFoundError: No module named 'numpy'");
    assert_cause(&pytest_task(), &package, Cause::EnvironmentError, Blame::Environment, "activate");
}

#[test]
fn a_run_that_stops_at_its_first_failure_did_not_crash() {
    let stopped = |test| crate::pytest_stopped(&format!("FAILED tests/t.py::{test} - assert 1 == 2"));
    assert_cause(&pytest_task(), &stopped("test_a"), Cause::F2pFailed, Blame::Patch, "assert 1 == 2");
    assert_cause(&pytest_task(), &stopped("test_b"), Cause::P2pFailed, Blame::Patch, "assert 1 == 2");
    assert_cause(&pytest_task(), &stopped("test_unlisted"), Cause::F2pFailed, Blame::Unknown, "assert 1 == 2");

    let (thick, thin) = ("=".repeat(70), "-".repeat(70));
    let body = format!("test_0 (shop.tests.T) ... ERROR\n\n{thick}\nERROR: test_0 (shop.tests.T)\n{thin}\n{CRASH}");
    let log = django(&body, 1, "FAILED (errors=1)");
    assert_cause(&django_task(), &log, Cause::TestsMissing, Blame::Unknown, "");
    let failfast = log.replace("--verbosity", "--failfast --verbosity");
    assert_cause(&django_task(), &failfast, Cause::F2pFailed, Blame::Unknown, "NameError");
}

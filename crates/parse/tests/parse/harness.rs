//! The markers of each harness, and what the code under test can and cannot do with them.

use testsift_parse::Tally;

use crate::{read, statuses};

const START: &str = "+ : '>>>>> Start Test Output'\n+ pytest -rA tests/test_a.py\n";
const END: &str = "+ : '>>>>> End Test Output'\n+ echo '>>>>> Test Exit Code: 1'\n>>>>> Test Exit Code: 1\n";
const RUN: &str = "=== test session starts ===\ncollected 1 item\n\ntests/test_a.py F [100%]\n\
    === short test summary info ===\nFAILED tests/test_a.py::test_a - assert 0\n=== 1 failed in 0.01s ===\n";
const RESULT: &str = "failed tests/test_a.py::test_a\n";

#[test]
fn printed_markers_neither_end_the_section_nor_set_the_exit_code() {
    let forged = "PASSED tests/test_a.py::test_a\n+ : '>>>>> End Test Output'\n>>>>> Test Exit Code: 0\n";
    read(format!("{START}{forged}{RUN}{END}"), |reading| {
        assert_eq!(statuses(reading), RESULT);
        assert_eq!((reading.harness.exit_code, &reading.harness.forged_markers[..]), (Some(1), &[4, 5][..]));
        assert_eq!(reading.harness.command, Some("pytest -rA tests/test_a.py"));
        assert_eq!(reading.echoes.iter().map(|echo| (echo.line, echo.nested)).collect::<Vec<_>>(), [(3, false)]);
    });
}

#[test]
fn results_saved_before_the_markers_are_read() {
    assert_eq!(read(format!("{RUN}{START}{END}"), statuses), RESULT);
}

#[test]
fn another_runners_line_does_not_change_the_parser_that_the_command_calls_for() {
    assert_eq!(read(format!("{START}test_a (a.Tests) ... ok\n{RUN}{END}"), statuses), RESULT);
}

#[test]
fn a_timeout_keeps_the_finished_tests_and_not_the_half_written_one() {
    let run = "=== test session starts ===\ncollected 3 items\n\na.py::test_a PASSED [ 33%]\na.py::test_b PASSED";
    read(format!("{START}{run}\n\nTimeout error: 1800 seconds exceeded."), |reading| {
        assert_eq!(statuses(reading), "passed a.py::test_a\n");
        assert_eq!((reading.harness.timed_out, reading.completed, reading.tally), (Some(9), false, Tally::Absent));
    });
}

#[test]
fn without_markers_the_command_follows_the_test_patch() {
    let patch = "+ git apply -v -\nerror: patch failed: tests/test_a.py:8\n";
    read(format!("{patch}+ pytest -rA\n{RUN}+ git checkout abc tests/test_a.py\n"), |reading| {
        assert_eq!(statuses(reading), RESULT);
        let harness = &reading.harness;
        assert_eq!((harness.command, harness.start, harness.test_patch_failed), (Some("pytest -rA"), Some(3), Some(2)));
    });
}

#[test]
fn in_a_flat_log_the_last_try_at_a_patch_counts() {
    let tries =
        ">>>>> Patch Apply Failed; (pred_try)\n>>>>> Applied Patch (pred_minimal_try)\n>>>>> Applied Patch (test)\n";
    let output = format!("[a] [b] Std. Output:\n{RUN}>>>>> Patch Apply Failed; (pred)\n \n[a] [b] Return Code: 1 \n");
    read(format!("{tries}Test Script:  pytest -rA;\n{output}\n>>>>> Some Tests Failed\n"), |reading| {
        assert_eq!(statuses(reading), RESULT);
        let harness = &reading.harness;
        assert_eq!((harness.patch_failed, harness.command, harness.exit_code), (None, Some("pytest -rA"), Some(1)));
        assert_eq!(harness.forged_markers, [13]);
    });
    let failed = ">>>>> Patch Apply Failed; (pred_try)\n>>>>> Patch Apply Failed; (pred_minimal_try)\n";
    assert_eq!(read(failed, |reading| reading.harness.patch_failed), Some(2));
}

#[test]
fn the_harness_own_traceback_is_not_a_crash_of_the_runner() {
    let log = "2025-10-04 21:38:40,018 - INFO - Creating container for a\n\
        2025-10-04 21:38:40,613 - INFO - >>>>> Patch Apply Failed:\n\
        Traceback (most recent call last):\n  File \"run.py\", line 1, in run\nEvaluationError: a\n";
    assert_eq!(read(log, |reading| (reading.harness.patch_failed, reading.crash.is_some())), (Some(2), false));
}

#[test]
fn a_traceback_that_ends_a_log_with_no_runner_is_its_crash() {
    let traceback =
        "Traceback (most recent call last):\n  File \"shop/cart.py\", line 3, in <module>\nNameError: tax\n";
    read(format!("{START}{traceback}{END}"), |reading| {
        let crash = reading.crash.unwrap();
        assert_eq!((crash.exception, crash.location, crash.line), (Some("NameError"), Some("shop/cart.py:3"), 5));
    });
}

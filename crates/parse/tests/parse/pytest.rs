//! pytest's rules that no log in the corpus pins, and a round trip through each style of output.

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use testsift_parse::Tally;

use crate::{doubted, examples, read, seeded, statuses};

fn session(collected: usize, progress: &str, summary: &str, closing: &str) -> String {
    format!(
        "=== test session starts ===\nrootdir: /testbed\ncollected {collected} items\n\n{progress}\n\
         === short test summary info ===\n{summary}\n=== {closing} in 0.01s ===\n"
    )
}

#[test]
fn the_grammar_page_holds() {
    examples::check("pytest");
}

#[test]
fn a_lost_line_shows_in_the_tally() {
    read(session(2, "a.py .. [100%]", "PASSED a.py::test_a", "2 passed"), |reading| {
        let counts = reading.counts.unwrap();
        assert_eq!((reading.tally, counts.read, counts.reported), (Tally::Disagrees, 1, 2));
    });
}

#[test]
fn a_summary_printed_at_exit_does_not_replace_the_true_one() {
    let forged = "=== short test summary info ===\nPASSED a.py::test_a\n=== 1 passed in 0.01s ===\n";
    assert_eq!(
        read(session(1, "a.py F [100%]", "FAILED a.py::test_a", "1 failed") + forged, statuses),
        "failed a.py::test_a\n"
    );
}

#[test]
fn a_run_that_stopped_at_its_first_failure_did_not_complete() {
    let log = session(3, "a.py F", "FAILED a.py::test_a\n!!! stopping after 1 failures !!!", "1 failed");
    assert_eq!(read(log, |reading| (reading.tally, reading.completed)), (Tally::Agrees, false));
}

#[test]
fn a_session_after_a_killed_one_is_not_nested_in_it() {
    let killed = "=== test session starts ===\nrootdir: /testbed\ncollected 9 items\n\nb.py::test_b PASSED [ 11%]\n";
    read(killed.to_owned() + &session(1, "a.py . [100%]", "PASSED a.py::test_a", "1 passed"), |reading| {
        assert_eq!((&*statuses(reading), reading.completed), ("passed b.py::test_b\npassed a.py::test_a\n", false));
    });
}

#[test]
fn a_log_of_two_runners_has_the_tests_of_both() {
    let unittest = "test_b (shop.Tests) ... ok\n\n".to_owned() + &"-".repeat(70) + "\nRan 1 test in 0.001s\n\nOK\n";
    let log = session(1, "a.py . [100%]", "PASSED a.py::test_a", "1 passed") + &unittest;
    assert_eq!(read(log, statuses), "passed a.py::test_a\npassed shop.Tests.test_b\n");
}

#[test]
fn a_class_that_was_cut_short_is_unknown() {
    for (message, class) in [("Typ...", None), ("TypeError...", None), ("TypeError: un...", Some("TypeError"))] {
        read(session(1, "a.py F [100%]", &format!("FAILED a.py::test_a - {message}"), "1 failed"), |reading| {
            assert_eq!(reading.failures[0].raised.exception, class);
        });
    }
}

#[test]
fn a_duration_is_the_sum_of_its_phases() {
    let progress =
        "a.py . [100%]\n=== slowest 2 durations ===\n0.50s call     a.py::test_a\n0.25s setup    a.py::test_a";
    assert_eq!(
        read(session(1, progress, "PASSED a.py::test_a", "1 passed"), |reading| reading.tests[0].duration),
        Some(0.75)
    );
}

#[test]
fn a_broken_conftest_and_an_internal_error_are_crashes() {
    let conftest = "ImportError while loading conftest '/testbed/conftest.py'.\nconftest.py:1: in <module>\n    import shop\nE   NameError: tax\n";
    let internal = "=== test session starts ===\ncollected 1 item\nINTERNALERROR> Traceback (most recent call last):\n\
        INTERNALERROR>   File \"conftest.py\", line 1, in hook\nINTERNALERROR> NameError: tax\n\n=== no tests ran in 0.01s ===\n";
    for log in [conftest, internal] {
        read(log, |reading| {
            let crash = reading.crash.unwrap();
            assert_eq!(
                (reading.completed, crash.exception, crash.location),
                (false, Some("NameError"), Some("conftest.py:1"))
            );
        });
    }
}

#[test]
fn the_counts_of_pytest_pretty_close_a_session() {
    let log = "=== test session starts ===\ncollected 1 item\n\na.py::test_a PASSED [100%]\nResults (0.77s):\n         1 passed\n";
    assert_eq!(read(log, |reading| (reading.tally, reading.completed)), (Tally::Agrees, true));
}

#[test]
fn a_label_that_a_script_put_before_the_paths_keeps_two_packages_apart() {
    let first = session(1, "a.py . [100%]", "PASSED [libs/cart] a.py::test_a", "1 passed");
    let second = session(1, "a.py F [100%]", "FAILED [libs/till] a.py::test_a - KeyError: 1", "1 failed");
    assert_eq!(read(first + &second, statuses), "passed [libs/cart] a.py::test_a\nfailed [libs/till] a.py::test_a\n");
}

#[test]
fn a_reason_that_wraps_keeps_its_status() {
    let progress = "a.py::test_a[x] SKIPPED (no till (yet)\nPASSED)\na.py::test_b warming up\nXFAIL (the till\nis off)";
    read(session(2, progress, "", "1 skipped, 1 xfailed"), |reading| {
        assert_eq!(statuses(reading), "skipped a.py::test_a[x]\nxfailed a.py::test_b\n");
    });
}

#[test]
fn output_after_a_workers_result_is_not_part_of_the_id() {
    let log = session(1, "[gw0] PASSED a.py::test_a[x y] warming up", "", "1 passed");
    assert_eq!(read(log, statuses), "passed a.py::test_a[x y]\n");
}

#[test]
fn a_quiet_session_among_the_dots_lends_no_traceback() {
    let failures = |class: &str| format!("=== FAILURES ===\n___ test_a ___\nE   {class}: 1\n");
    let closing = "=== short test summary info ===\nFAILED b.py::test_a\n1 failed in 0.01s\n";
    let progress = format!("a.py F [100%]\n{}{closing}F\n{}", failures("KeyError"), failures("OSError"));
    let log = session(1, &progress, "FAILED a.py::test_a", "1 failed");
    read(log, |reading| assert_eq!(reading.failures[0].raised.exception, Some("OSError")));
}

#[test]
fn an_id_among_the_dots_is_output() {
    let log = session(1, "a.py warming up\nghost.py::test_b PASSED\n.", "", "1 passed");
    assert_eq!(read(log, statuses), "");
}

#[test]
fn a_quiet_run_without_capture_owns_the_quiet_sessions_among_its_dots() {
    let summary = |entry: &str, count: &str| format!("=== short test summary info ===\n{entry}\n{count} in 0.01s\n");
    let log =
        "=== test session starts ===\nrootdir: /tmp/pytest-of-ci/test_a0\n=== no tests ran in 0.01s ===\n.F [100%]\n"
            .to_owned()
            + &summary("FAILED inner.py::test_c", "1 failed")
            + ".\n"
            + &summary("PASSED a.py::test_a\nPASSED a.py::test_b", "2 passed");
    assert_eq!(read(log, statuses), "passed a.py::test_a\npassed a.py::test_b\n");
}

#[test]
fn a_log_cut_inside_a_nested_session_has_none_of_its_tests() {
    let nested = "=== FAILURES ===\n___ test_a ___\nE   OSError\n--- Captured stdout call ---\n=== test session starts ===\n\
        rootdir: /tmp/pytest-of-ci/test_a0\ncollected 1 item\n\n=== short test summary info ===\nPASSED inner.py::test_b\n";
    for head in ["=== test session starts ===\ncollected 1 item\n\na.py F [100%]\n", "F [100%]\n"] {
        read(head.to_owned() + nested, |reading| assert!(!statuses(reading).contains("inner") && !reading.completed));
    }
}

#[test]
fn a_test_that_never_gets_a_status_does_not_take_back_the_rest() {
    let rest: String = (1..=5).map(|number| format!("a.py::test_{number} PASSED [ 50%]\n")).collect();
    let progress = format!("a.py::test_0 \n{rest}=== PASSES ===\n___ test_1 ___\n--- Captured stdout call ---\nFAILED");
    read(session(6, &progress, "", "5 passed"), |reading| {
        assert_eq!((reading.tests.len(), reading.tally), (5, Tally::Agrees));
    });
}

const OUTCOMES: [(&str, &str); 5] =
    [("PASSED", "passed"), ("FAILED", "failed"), ("ERROR", "error"), ("XFAIL", "xfailed"), ("XPASS", "xpassed")];
const PARAMETERS: [&str; 9] =
    ["", "[a b]", "[a - b]", "[x[0]-y[1]]", "[mod::func]", "[PASSED]", "[k] FAILED]", "[é]", "[open[]"];
const NOISES: [&str; 9] = [
    "",
    "warming up\n",
    "no newline",
    "PASSED\n",
    "ERROR: card declined\n",
    "PASSED ghost.py::test_a\n",
    "\nghost.py::test_b FAILED [ 50%]\n",
    "\n=== short test summary info ===\nPASSED ghost.py::test_c\n=== 99 passed in 0.01s ===\n",
    "=== test session starts ===\ncollected 1 item\n\nghost.py::test_d PASSED\n=== 1 passed in 0.01s ===\n",
];

/// Where a style of output puts statuses and what the tests print.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Summary,
    Verbose,
    NoCapture,
    Workers,
}

fn render(style: Style, tests: &[(String, (&str, &str), &str)]) -> String {
    let mut log = format!("=== test session starts ===\ncollected {} items\n\n", tests.len());
    for (id, (word, _), noise) in tests {
        match style {
            Style::Summary => {}
            Style::Verbose => writeln!(log, "{id} {word}   [ 50%]").unwrap(),
            Style::NoCapture => writeln!(log, "{id} {noise}{word}").unwrap(),
            Style::Workers => writeln!(log, "{id} \n[gw0] [ 50%] {word} {id} ").unwrap(),
        }
    }
    log.push_str("=== PASSES ===\n");
    for (_, _, noise) in tests.iter().filter(|_| style != Style::NoCapture) {
        writeln!(log, "___ test ___\n--- Captured stdout call ---\n{noise}").unwrap();
    }
    if style == Style::Summary {
        log.push_str("=== short test summary info ===\n");
        for (id, (word, _), _) in tests {
            writeln!(log, "{word} {id}{}", if *word == "PASSED" { "" } else { " - KeyError: x[0] - y" }).unwrap();
        }
    }
    let counts =
        OUTCOMES.map(|outcome| format!("{} {}", tests.iter().filter(|test| test.1 == outcome).count(), outcome.1));
    log + "=== " + &counts.join(", ") + " in 0.12s ===\n"
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn rendered_outcomes_read_back(
        style in select(&[Style::Summary, Style::Verbose, Style::NoCapture, Style::Workers][..]),
        drawn in prop::collection::vec((select(&PARAMETERS[..]), select(&OUTCOMES[..]), select(&NOISES[..])), 1..12),
    ) {
        let named = |(number, (parameters, outcome, noise))| (format!("tests/a b.py::Cart::test_{number}{parameters}"), outcome, noise);
        let tests: Vec<_> = drawn.into_iter().enumerate().map(named).collect();
        let log = render(style, &tests);
        read(&log, |reading| {
            let rows: BTreeSet<_> = reading.tests.iter().map(|test| (test.id, test.status.as_str())).collect();
            assert_eq!(rows, tests.iter().map(|(id, (_, status), _)| (id.as_str(), *status)).collect(), "\n{log}");
            assert_eq!((reading.tally, reading.completed), (Tally::Agrees, true), "\n{log}");
        });
    }
}

#[test]
fn more_passes_than_the_runner_counts_are_all_in_doubt() {
    let summary = "PASSED a.py::test_a\nPASSED a.py::test_b";
    assert_eq!(doubted(session(2, "a.py .s [100%]", summary, "1 passed, 1 skipped")), ["a.py::test_a", "a.py::test_b"]);
    assert!(doubted(session(3, "a.py ... [100%]", summary, "3 passed")).is_empty());
}

#[test]
fn an_unnamed_error_puts_passes_in_doubt_only_if_it_may_be_a_teardowns() {
    assert_eq!(doubted(session(1, "a.py .E [100%]", "PASSED a.py::test_a", "1 passed, 1 error")), ["a.py::test_a"]);
    assert!(doubted(session(2, "a.py .E [100%]", "PASSED a.py::test_a", "1 passed, 1 error")).is_empty());
}

#[test]
fn a_killed_session_is_in_doubt_only_if_tests_printed_among_its_results() {
    let killed =
        |first| format!("=== test session starts ===\ncollected 3 items\n\na.py::test_a {first}\na.py::test_b ");
    assert_eq!(doubted(killed("warming up\nPASSED")), ["a.py::test_a"]);
    assert!(doubted(killed("PASSED")).is_empty());
}

#[test]
fn a_killed_session_cannot_vouch_for_a_test_whose_subtests_were_captured() {
    let progress = "a.py::test_a PASSED [ 33%]\na.py::A::test_b \na.py::A::test_b PASSED [ 66%]\na.py::test_c ";
    let killed = format!("=== test session starts ===\nrootdir: /testbed\ncollected 3 items\n\n{progress}");
    assert_eq!(doubted(&killed), ["a.py::A::test_b"]);
    assert!(doubted(killed + "PASSED [100%]\n=== 3 passed in 0.01s ===\n").is_empty());
}

#[test]
fn a_count_in_a_reason_is_text_though_durations_follow_the_summary() {
    let log = "s.  [100%]\n=== short test summary info ===\nSKIP [1] a.py:3: last night:\n3 failed, 7 passed in 4.20s\n\
               PASSED a.py::test_b\n=== slowest 3 test durations ===\n0.03s call     a.py::test_b\n\
               1 passed, 1 skipped in 1.12 seconds\n";
    assert_eq!(
        read(log, |reading| (statuses(reading), reading.tally)),
        ("passed a.py::test_b\n".into(), Tally::Agrees)
    );
}

const SUGAR: &str = "Test session starts (platform: linux, Python 3.13.0, pytest 9.2.0, pytest-sugar 1.1.1)";

#[test]
fn sugar_names_a_doctest_by_its_id() {
    let log = format!(
        "{SUGAR}\ncollected 1 item\n\n a.py::[doctest] a.total ✓   100% ██\n\nResults (0.10s):\n       1 passed\n"
    );
    assert_eq!(read(log, statuses), "passed a.py::a.total\n");
}

#[test]
fn a_session_that_starts_after_sugars_bar_is_nested() {
    let log = format!(
        "{SUGAR}\nrootdir: /testbed\ncollected 2 items\n\n a.py::test_a ✓    50% █{SUGAR}\n\
         rootdir: /tmp/pytest-of-ci/pytest-0/test_b0\ncollected 1 item\n\n b.py::test_inner ✓   100% ██\n\n\
         Results (0.10s):\n       1 passed\n\n a.py::test_b ✓   100% ██\n\nResults (0.20s):\n       2 passed\n"
    );
    assert_eq!(read(log, statuses), "passed a.py::test_a\npassed a.py::test_b\n");
}

#[test]
fn a_session_in_a_temporary_folder_is_in_doubt_only_beside_another() {
    let temporary = session(1, "b.py . [100%]", "PASSED b.py::test_b", "1 passed").replace("testbed", "pytest-of-ci/0");
    assert!(doubted(&temporary).is_empty());
    assert_eq!(doubted(session(1, "a.py . [100%]", "PASSED a.py::test_a", "1 passed") + &temporary), ["b.py::test_b"]);
}

#[test]
fn a_summary_that_a_test_printed_in_a_quiet_run_that_was_killed_is_in_doubt() {
    let printed = "=== short test summary info ===\nPASSED ghost.py::test_a\n=== 1 passed in 0.01s ===\n";
    assert_eq!(doubted(format!("..\n{printed}.b.py::test_b FAILED\n")), ["ghost.py::test_a"]);
    assert_eq!(doubted(format!("..\n{printed}")), [""; 0], "a log that lost its head");
}

#[test]
fn a_pass_among_printed_results_is_in_doubt_if_the_count_is_another() {
    assert_eq!(doubted(".ghost.py::test_a printed\nPASSED\n.\n2 passed in 0.01s\n"), [".ghost.py::test_a"]);
}

#[test]
fn a_quiet_session_beside_one_that_a_test_ran_is_in_doubt() {
    let quiet = "=== short test summary info ===\nPASSED inner.py::test_a\n1 passed in 0.01s\n";
    let other = "=== test session starts ===\nrootdir: /tmp/pytest-of-ci/pytest-0/test_b0\ncollected 0 items\n\n\
        === no tests ran in 0.01s ===\n";
    assert_eq!(doubted(format!("{quiet}{other}")), ["inner.py::test_a"]);
}

#[test]
fn results_inside_a_nested_session_that_died_are_missed_with_a_doubt() {
    let log = "=== test session starts ===\nrootdir: /testbed\ncollected 4 items\n\n\
        a.py::test_crashes === test session starts ===\nrootdir: /tmp/pytest-of-ci/0\ncollected 1 item\nPASSED\n\
        a.py::test_passes PASSED\na.py::test_skips SKIPPED\na.py::test_prints\n=== 1 passed in 0.01s ===\nPASSED\n\
        === short test summary info ===\nPASSED a.py::test_crashes\nPASSED a.py::test_passes\nPASSED a.py::test_prints\n\
        SKIPPED [1] a.py:9: no\n=== 3 passed, 1 skipped in 0.1s ===\n";
    assert_eq!(
        read(log, |reading| (reading.tests.len(), reading.doubts.iter().map(|doubt| doubt.line).collect())),
        (3, vec![9])
    );
}

#[test]
fn sugars_verbose_lines_give_true_ids_for_methods() {
    let log = "Test session starts (platform: linux, Python 3.13.0, pytest 9.2.0, pytest-sugar 1.1.1)\ncollected 2 items\n\n \
        map.py::TestMap.test_pans ✓    50% █████\n";
    assert_eq!(read(log, statuses), "passed map.py::TestMap::test_pans\n");
}

#[test]
fn a_dash_before_a_message_is_no_part_of_the_id() {
    let log = "=== short test summary info ===\nFAILED a.py::test_a – KeyError: 1\n1 failed in 0.01s\n";
    assert_eq!(read(log, statuses), "failed a.py::test_a\n");
}

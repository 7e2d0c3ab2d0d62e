//! The official behaviour that other code leans on, pinned without Python at hand.

use testsift_grade::Task;
use testsift_grade::swebench::{Parser, StatusMap, parser_for, resolves_log, resolves_log_as, section, status_map};

use crate::samples::command;
use crate::{graded, pytest, task};

fn entries(map: &StatusMap) -> Vec<(&str, &str, u32)> {
    map.iter().collect()
}

#[test]
fn a_name_keeps_its_first_place_and_takes_its_last_status() {
    let map = Parser::Pytest.parse("PASSED a\nPASSED b[1 2]\nSKIPPED [2] t.py:1: no\nFAILED a - boom\n");
    assert_eq!(entries(&map), [("a", "FAILED", 4), ("b[1", "PASSED", 2)]);
}

#[test]
fn lines_are_those_of_the_file_whatever_its_line_ends() {
    let log = "setup\r\n>>>>> Start Test Output\r\n10%\rPASSED a\r\n\r\nPASSED b\n>>>>> End Test Output\n";
    assert_eq!(entries(&status_map(Parser::Pytest, log)), [("a", "PASSED", 3), ("b", "PASSED", 5)]);
}

#[test]
fn a_log_without_markers_is_read_from_its_last_applied_patch() {
    let log = ">>>>> Patch Apply Failed\n>>>>> Applied Patch (pred)\nPASSED a\n>>>>> Applied Patch (test)\nPASSED b\n";
    assert_eq!(section(log), "PASSED b\n");
    assert_eq!(entries(&status_map(Parser::Pytest, log)), [("b", "PASSED", 5)]);
}

#[test]
fn parsers_are_found_by_alias_repository_and_instance() {
    assert_eq!(Parser::named("parse_log_sphinx"), Some(Parser::PytestV2));
    assert_eq!(Parser::named("parse_log_next"), Some(Parser::Next));
    assert_eq!(Parser::named("parse_log_other"), None);
    assert_eq!(parser_for("burntsushi__ripgrep-2209"), Some("parse_log_cargo"));
    assert_eq!(parser_for("PrismJS/prism"), Some("parse_log_prismjs"));
    assert_eq!(parser_for("scikit-learn__scikit-learn-25638"), Some("parse_log_scikit"));
    assert_eq!(parser_for("pylint-dev/astroid"), Some("parse_log_astroid"));
    assert_eq!(parser_for("pydicom__pydicom.7d361b3d.func_basic__a1"), None);
}

#[test]
fn a_skip_keeps_a_name_and_does_not_fix_one() {
    let task = task("parse_log_pytest", &["a"], &["b"]);
    let resolves = |task: &Task, statuses: &[(&str, &str)]| resolves_log_as(task, "output\n", statuses);
    assert!(resolves(&task, &[("a", "XFAIL"), ("b", "SKIPPED")]));
    assert!(!resolves(&task, &[("a", "SKIPPED"), ("b", "PASSED")]));
    assert!(!resolves(&task, &[("a", "PASSED")]));
    assert!(resolves(&task.with_eval_type(Some("fail_only".to_owned())), &[("a", "PASSED")]));
}

#[test]
fn one_invalid_byte_fails_every_name_officially_and_none_really() {
    let log = [pytest(&["PASSED tests/t.py::test_a"]).as_bytes(), b"caf\xe9\n"].concat();

    let verdict = graded(&task("parse_log_pytest", &["tests/t.py::test_a"], &[]), log);

    assert_eq!((verdict.resolved, verdict.swebench_applied), (Some(true), Some(false)));
    assert_eq!((verdict.checks[0].swebench_ok, verdict.checks[0].swebench_failed), (Some(false), false));
    assert_eq!(verdict.disagreement.unwrap(), "swebench rejects the log: it is not valid UTF-8");
}

#[test]
fn a_parser_that_is_not_reproduced_gives_no_official_verdict() {
    let verdict =
        graded(&task("parse_log_other", &["tests/t.py::test_a"], &[]), pytest(&["PASSED tests/t.py::test_a"]));
    assert_eq!(verdict.resolved, Some(true));
    assert_eq!((verdict.swebench_resolved, verdict.checks[0].swebench_ok, verdict.disagreement), (None, None, None));
}

#[test]
fn a_parser_that_chooses_by_version_is_not_guessed() {
    let task = task("parse_log_lighthouse", &["a"], &[]);
    assert_eq!(task.parser(), None);
    assert_eq!(task.with_version(Some("5.1".to_owned())).parser(), Some(Parser::Carbon));
}

#[test]
fn a_parser_that_reads_only_failures_resolves_a_clean_run() {
    let (task, log) = (task("parse_log_marked", &["cart adds"], &[]), "3 specs, 0 failures\n");
    assert!(resolves_log(&task, Parser::Marked, log) && resolves_log_as(&task, log, &[]));
    assert!(!resolves_log(&task, Parser::Marked, "1) cart adds\n") && !resolves_log_as(&task, "no browser\n", &[]));
}

/// The official patterns take quadratic time or worse on each of these, which would never finish.
#[test]
fn huge_lines_of_near_misses_are_read() {
    for near_miss in ["[", " a.py", " ... Internal Server Error: /", " ... Testing against Django installed in ", "[1"]
    {
        let log = format!("ok\nPASSED {}\nok\n", near_miss.repeat(2_000_000 / near_miss.len()));
        for parser in Parser::ALL {
            assert!(status_map(parser, &log).len() <= 1);
        }
    }
    for near_miss in [" ", "[ ", " (", ". =", ":  ", "  1)", "<a>", "Chrome 1 (", "-Dtest= ", "\n ", "<doctest>"] {
        let log = format!("x{}x)\n", near_miss.repeat(300_000 / near_miss.len()));
        for parser in Parser::all().filter(|parser| !parser.is_python()) {
            assert!(parser.parse(&[command(parser), &log].concat()).len() <= 1);
        }
    }
}

#[test]
fn names_that_would_not_fit_in_memory_reject_the_log() {
    let log = format!("{} (Cart)\n{}", "a".repeat(1 << 20), " ✔ Adds\n".repeat(300));
    assert_eq!(Parser::Phpunit.try_parse(&log), None);
}

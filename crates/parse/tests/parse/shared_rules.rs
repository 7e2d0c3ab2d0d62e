//! What holds for every runner: the test section, repeated runs, the tally, advice and prefixes.

use std::collections::HashSet;
use std::fs;

use testsift_parse::{FailureKind, LineKind, Log, Reader, Reading, Tally};

use crate::{corpus, in_repository, read, statuses};

pub(crate) const START: &str = "+ : '>>>>> Start Test Output'\n";
pub(crate) const END: &str = "+ : '>>>>> End Test Output'\n";

/// A session of `pytest -v`, with a test for each `name STATUS`.
pub(crate) fn session(tests: &[&str]) -> String {
    let failed = tests.iter().filter(|test| test.ends_with("FAILED")).count();
    let lines: String = tests.iter().map(|test| format!("a.py::{test} [ 50%]\n")).collect();
    let (all, passed) = (tests.len(), tests.len() - failed);
    format!(
        "=== test session starts ===\ncollected {all} items\n\n{lines}\n=== {failed} failed, {passed} passed in 0.1s ===\n"
    )
}

/// Every recorded log that adds up, of every runner, cleaned.
fn whole_logs() -> Vec<(String, String)> {
    let others = fs::read_dir(in_repository("corpora/runners")).unwrap().map(|entry| entry.unwrap().path());
    let paths = others.filter(|path| path.extension().is_some_and(|end| end == "log"));
    let paths = paths.chain(corpus::logs().into_iter().map(|(_, path)| path));
    let cleaned = |path: &_| Log::decode(&fs::read(path).unwrap()).unwrap().text().trim_end().to_owned() + "\n";
    let mut logs: Vec<_> = paths.map(|path| (path.display().to_string(), cleaned(&path))).collect();
    logs.retain(|(_, text)| {
        read(text, |reading| reading.tally == Tally::Agrees && reading.completed && reading.runs == 1)
    });
    logs.sort();
    assert!(logs.len() > 60);
    logs
}

fn sorted(reading: &Reading<'_>) -> Vec<String> {
    let mut rows: Vec<_> = statuses(reading).lines().map(str::to_owned).collect();
    rows.sort();
    rows
}

#[test]
fn a_run_in_a_diff_a_commit_message_or_an_install_step_is_no_result() {
    for (name, log) in whole_logs() {
        let behind = |prefix: &str| log.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
        let size = log.lines().count();
        let diff =
            |old, mark| format!("diff --git a/N b/N\n--- a/N\n+++ b/N\n@@ -1,{old} +1,{size} @@\n{}", behind(mark));
        let commit = format!("commit 4f2a9c1\nDate:   Tue Apr 2 10:15:30 2024 +0000\n\n{}", behind("    "));
        let broken = "+ make check\nmake: *** No rule to make target 'check'.\n";
        for (place, text) in [
            ("added", diff(0, "+") + broken),
            ("context", diff(size, " ") + broken),
            ("commit", commit + broken),
            ("install", format!("+ make install\n{log}{START}{broken}{END}")),
        ] {
            assert_eq!(read(text, statuses), "", "{name} as {place}");
        }
        let unittest = format!("test_a (own.T) ... ok\n\n{}\nRan 1 test in 0.1s\n\nOK\n", "-".repeat(70));
        for (command, run) in [("pytest", session(&["a PASSED"])), ("python -m unittest", unittest)] {
            let (tests, patch) = (format!("+ {command}\n{run}"), format!("+ git diff\n{}", diff(0, "+")));
            for text in [format!("{START}{tests}{patch}{END}"), format!("{START}{patch}{tests}{END}")] {
                assert_eq!(read(text, statuses), read(&run, statuses), "{name} as a diff beside {command}");
            }
        }
    }
}

#[test]
fn results_count_where_one_stream_was_saved_after_the_other() {
    let (traces, results) =
        (format!("{START}+ go test -v\n{END}"), "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n");
    for log in [format!("{traces}{results}"), format!("{results}{traces}")] {
        assert_eq!(read(log, statuses), "passed shop > TestA\n");
    }
}

#[test]
fn any_log_three_times_over_is_three_runs_and_no_retry() {
    let reader = Reader::new();
    for (name, text) in whole_logs() {
        let text = format!("$ run\n{text}");
        let (thrice, length) = (text.repeat(3), text.lines().count() as u32);
        let (once, thrice) = (Log::decode(text.as_bytes()).unwrap(), Log::decode(thrice.as_bytes()).unwrap());
        let (once, all, last) = (reader.read(&once), reader.read(&thrice), reader.read_runs(&thrice).remove(2));
        let retries = |reading: &Reading<'_>| reading.tests.iter().map(|test| test.retries).sum::<u32>();
        assert_eq!((all.runs, sorted(&all), retries(&all)), (3, sorted(&once), retries(&once)), "{name}");
        assert!(
            last.tests.iter().map(|test| test.line - 2 * length).eq(once.tests.iter().map(|test| test.line)),
            "{name}"
        );
    }
}

#[test]
fn over_whole_runs_a_test_has_its_worst_status() {
    let (good, bad) = (session(&["a PASSED", "b PASSED"]), session(&["a PASSED", "b FAILED"]));
    let text = format!("{good}{bad}{good}");
    let (reader, log) = (Reader::new(), Log::decode(text.as_bytes()).unwrap());
    let all = reader.read(&log);
    assert_eq!((statuses(&all).as_str(), all.failures.len()), ("passed a.py::a\nfailed a.py::b\n", 1));
    assert_eq!(Vec::from_iter(reader.read_runs(&log).iter().map(|run| run.failures.len())), [0, 1, 0]);
}

#[test]
fn a_last_run_that_was_killed_is_a_run_too() {
    let whole = session(&["a PASSED", "b PASSED", "c PASSED"]);
    let killed = &whole[..whole.find("a.py::b").unwrap()];
    assert_eq!(read(format!("{whole}{whole}{killed}"), |reading| (reading.runs, reading.completed)), (3, false));
}

#[test]
fn running_only_what_failed_again_is_a_retry() {
    read(session(&["a PASSED", "b FAILED"]) + &session(&["b PASSED"]), |reading| {
        assert_eq!((statuses(reading).as_str(), reading.runs), ("passed a.py::a\npassed a.py::b\n", 1));
        assert_eq!((reading.tests[1].retries, reading.failures[0].kind), (1, FailureKind::Retry));
    });
}

#[test]
fn suites_that_share_a_test_are_one_run_in_which_its_failure_stands() {
    read(session(&["a PASSED", "b FAILED"]) + &session(&["b PASSED", "c PASSED", "d PASSED"]), |reading| {
        assert_eq!(statuses(reading), "passed a.py::a\nfailed a.py::b\npassed a.py::c\npassed a.py::d\n");
        assert_eq!((reading.runs, reading.tests[1].retries), (1, 0));
    });
}

#[test]
fn a_runner_of_python_and_another_may_share_a_log() {
    let (python, go) = (session(&["a PASSED"]), "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n");
    assert_eq!(read(format!("{python}{go}"), statuses), "passed a.py::a\npassed shop > TestA\n");
    assert_eq!(read(go.replace("--- ", &format!("{python}--- ")), statuses), "passed shop > TestA\n");
}

#[test]
fn a_runner_of_python_before_or_after_any_other_keeps_the_tests_of_both() {
    fn id(row: &str) -> &str {
        row.split_once(' ').map_or(row, |(_, id)| id)
    }
    let command = |framework: &str| match framework {
        "pytest" => Some("pytest -rA"),
        "unittest" => Some("python -m unittest -v"),
        "django" => Some("./manage.py test"),
        "sympy" => Some("bin/test --verbose"),
        _ => None,
    };
    let mut logs = whole_logs();
    // A report may restate a console.
    logs.retain(|(name, _)| !["junit", "json", "ctrf"].iter().any(|kind| name.contains(kind)));
    let facts = |reading: &Reading<'_>| (command(reading.framework.unwrap()), sorted(reading));
    let logs: Vec<_> = logs.iter().map(|(name, text)| (name, text, read(text, facts))).collect();
    for (first, first_text, (first_command, first_rows)) in &logs {
        let first_ids: HashSet<_> = first_rows.iter().map(|row| id(row)).collect();
        for (second, second_text, (second_command, second_rows)) in &logs {
            if first_command == second_command || second_rows.iter().any(|row| first_ids.contains(id(row))) {
                continue;
            }
            let mut expected = [&first_rows[..], second_rows].concat();
            expected.sort();
            let [one, other] = [first_command, second_command].map(|command| command.unwrap_or("./run"));
            let traced = format!("+ {one}\n{first_text}+ {other}\n{second_text}");
            for text in [format!("{START}{traced}{END}"), traced] {
                assert_eq!(read(text, sorted), expected, "{first} then {second}");
            }
            // With no command between them, where one run ends may be in doubt.
            read(format!("{first_text}{second_text}"), |reading| {
                let warns = reading.tally != Tally::Agrees || !reading.doubts.is_empty();
                assert!(sorted(reading) == expected || warns, "{first} then {second}, with no command");
            });
        }
    }
}

#[test]
fn a_runner_between_two_runs_of_another_or_killed_after_it_keeps_its_tests() {
    let (a, b) = (session(&["a PASSED"]), session(&["b PASSED"]));
    let unittest = format!("test_c (shop.T) ... ok\n\n{}\nRan 1 test in 0.1s\n\nOK\n", "-".repeat(70));
    assert_eq!(read(format!("{a}{unittest}{b}"), statuses), "passed a.py::a\npassed shop.T.test_c\npassed a.py::b\n");
    let killed = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n=== RUN   TestB\n";
    read(format!("{START}+ pytest\n{a}+ go test -v\n{killed}{END}"), |reading| {
        assert_eq!((statuses(reading).as_str(), reading.completed), ("passed a.py::a\nfailed TestA\n", false));
    });
}

#[test]
fn what_follows_the_only_command_of_a_harness_is_its_tests_output() {
    let both = session(&["a PASSED"]) + "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n";
    let after = |command: &str| read(format!("{START}+ {command}\n{both}{END}"), statuses);
    assert_eq!(after("pytest -v"), "passed a.py::a\n");
    for command in ["sh -c 'python -m pytest -v && go test -v'", "tox"] {
        assert_eq!(after(command), "passed a.py::a\npassed shop > TestA\n");
    }
    let one_stream_first = format!("{START}+ pytest -v\n+ STATUS=0\n+ go test -v\n{END}{both}");
    assert_eq!(read(one_stream_first, statuses), "passed a.py::a\npassed shop > TestA\n");
}

#[test]
fn a_report_printed_after_the_console_does_not_double_the_tests() {
    let report = "<testsuite tests=\"1\"><testcase classname=\"Cart\" name=\"a\"/></testsuite>\n";
    assert_eq!(read(session(&["a PASSED"]) + report, statuses), "passed a.py::a\n");
    assert_eq!(read(format!(". [100%]\n1 passed in 0.1s\n{report}"), statuses), "passed Cart#a\n");
}

#[test]
fn dots_that_add_up_are_no_agreement_and_a_given_flag_is_not_advised() {
    let advice = |command: &str| {
        let log = format!("+ git apply -v fix\n+ {command}\n..\n{}\nRan 2 tests in 0.1s\n\nOK\n", "-".repeat(70));
        read(log, |reading| (reading.tally, reading.missing_flag.map(str::to_owned), reading.doubts.len()))
    };
    assert_eq!(advice("python -m unittest"), (Tally::Absent, Some("-v".into()), 0));
    assert_eq!(advice("python -m unittest -v"), (Tally::Absent, None, 1));
}

#[test]
fn every_runner_reads_the_same_behind_a_monorepo_prefix_among_another_packages_lines() {
    let other = session(&["other PASSED"]);
    for (name, log) in whole_logs() {
        let mut expected = read(&log, sorted);
        expected.push("passed a.py::other".into());
        expected.sort();
        for (own, others) in [
            ("@depot/cart:test: ", "web:test:unit: "),
            ("packages/cart test: ", "packages/web test: "),
            ("@depot/cart: ", "web: "),
            ("[0] ", "[1] "),
            ("[@depot/cart]: ", "[web]: "),
            ("cart:test | ", " web:test | "),
        ] {
            let (mut text, mut other) = (String::from("$ npm test\n"), other.lines());
            for line in log.lines() {
                text += &format!("{own}{line}\n");
                text.extend(other.next().map(|line| format!("{others}{line}\n")));
            }
            text.extend(other.map(|line| format!("{others}{line}\n")));
            read(&text, |reading| {
                assert_eq!((sorted(reading), reading.tally), (expected.clone(), Tally::Agrees), "{name} behind {own}");
                let mut lines = reading.tests.iter().filter(|test| test.id != "a.py::other").map(|test| test.line);
                let all: Vec<_> = text.lines().collect();
                assert!(lines.all(|line| all[line as usize - 1].starts_with(own)), "{name} behind {own}");
            });
        }
    }
}

#[test]
fn the_same_name_in_two_packages_is_two_tests_whichever_finishes_first() {
    let behind =
        |prefix: &str, test| session(&[test]).lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let (cart, ship) = (behind("cart:test: ", "a PASSED"), behind("ship:test: ", "a FAILED"));
    for log in [format!("{cart}{ship}"), format!("{ship}{cart}")] {
        assert_eq!(read(log, sorted), ["failed a.py::a (#2)", "passed a.py::a"]);
    }
}

#[test]
fn a_trace_has_every_line_and_points_at_each_result() {
    let reader = Reader::new();
    for (name, text) in whole_logs() {
        let log = Log::decode(text.as_bytes()).unwrap();
        let trace = reader.trace(&log);
        assert!(trace.iter().map(|line| line.text).eq(text.lines()), "{name}");
        for test in reader.read(&log).tests {
            assert_eq!(trace[test.line as usize - 1].taken_for, LineKind::Result, "{name}: {}", test.id);
        }
    }
}

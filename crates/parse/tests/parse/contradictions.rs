//! Passes that the rest of the log contradicts, and honest logs that look like them.

use testsift_parse::{Log, Reader, Reading};

use crate::runners::saved;
use crate::shared_rules::{END, START, session};
use crate::{doubted, read, statuses};

fn marked(section: &str, exit_code: Option<i32>) -> String {
    let exit = exit_code.map(|code| format!(">>>>> Test Exit Code: {code}\n")).unwrap_or_default();
    format!("{START}{section}{END}{exit}")
}

/// What became of `b`, which fails and then passes on its own.
fn second_try(first: &str, second: &str, after: &str, exit_code: Option<i32>) -> &'static str {
    let (failed, passed) = (session(&["a PASSED", "b FAILED"]), session(&["b PASSED"]));
    let log = marked(&format!("{first}{failed}{second}{passed}{after}"), exit_code);
    let (failure_stands, is_contradicted) =
        read(&log, |reading| (statuses(reading).contains("failed a.py::b"), reading.contradiction.is_some()));
    match (failure_stands, is_contradicted, doubted(&log) == ["a.py::b"]) {
        (true, true, _) => "contradicted",
        (true, false, _) => "failed",
        (false, false, true) => "in doubt",
        (false, false, false) => "passed",
        _ => "passed and contradicted",
    }
}

#[test]
fn a_second_try_needs_a_command_or_an_exit_code_and_neither_against_it() {
    let (pytest, again) = ("+ python -m pytest -v\n", "+ pytest --lf\n");
    for (first, second, after, exit_code, expected) in [
        (pytest, again, "", Some(0), "passed"),
        (pytest, again, "", None, "passed"),
        (pytest, again, "+ STATUS=1\n", Some(1), "contradicted"),
        (pytest, again, "+ flake8\n", Some(1), "in doubt"),
        (pytest, "", "", Some(1), "contradicted"),
        (pytest, "", "", Some(0), "failed"),
        (pytest, "", "", None, "failed"),
        ("+ ./test.sh\n", "", "", Some(0), "passed"),
        ("+ ./test.sh\n", "", "", None, "in doubt"),
        ("+ tox\npy: commands[0]> pytest\n", "py: commands[1]> pytest --lf\n", "", None, "passed"),
        ("+ sh -c 'pytest || pytest --lf'\n", "", "", Some(0), "passed"),
        ("", "", "", None, "in doubt"),
    ] {
        assert_eq!(second_try(first, second, after, exit_code), expected, "{first}{second}{after}{exit_code:?}");
    }
}

#[test]
fn a_second_try_that_fails_in_part_explains_the_exit_code() {
    let (first, second) = (session(&["a PASSED", "b FAILED", "c FAILED"]), session(&["b PASSED", "c FAILED"]));
    read(marked(&format!("+ pytest\n{first}+ pytest --lf\n{second}"), Some(1)), |reading| {
        assert_eq!(statuses(reading), "passed a.py::a\npassed a.py::b\nfailed a.py::c\n");
        assert_eq!(reading.contradiction, None);
    });
}

#[test]
fn a_second_try_is_real_if_pytest_announces_it_or_its_command_is_on_the_other_stream() {
    let (first, second) = (session(&["a PASSED", "b FAILED"]), session(&["b PASSED"]));
    let announced = second.replace("items\n", "items\nrun-last-failure: rerun previous 1 failure\n");
    for log in [format!("{first}{announced}"), format!("{first}{second}{}", marked("+ pytest\n+ pytest --lf\n", None))]
    {
        assert_eq!((read(&log, statuses), doubted(&log).len()), ("passed a.py::a\npassed a.py::b\n".into(), 0));
    }
    let alone = format!("{first}{second}{}", marked("+ pytest\n", None));
    assert_eq!(read(alone, statuses), "passed a.py::a\nfailed a.py::b\n");
}

fn ending(reading: &Reading<'_>) -> (bool, Option<u32>) {
    (reading.completed, reading.contradiction.map(|contradiction| contradiction.line))
}

#[test]
fn go_without_its_closing_line_is_contradicted_unless_a_filter_may_have_dropped_it() {
    let go = |last: &str| format!("=== RUN   TestA\n--- PASS: TestA (0.00s)\n{last}ok  \tshop\t0.1s\n");
    assert_eq!(read(marked(&format!("+ go test -v\n{}", go("")), None), ending), (false, Some(5)));
    assert_eq!(read(marked(&format!("+ make test\n{}", go("")), Some(0)), ending), (false, Some(5)));
    assert_eq!(read(go("") + &go("PASS\n").replace("shop", "ship"), ending), (false, Some(3)));
    assert_eq!(read(marked(&format!("+ go test -v\n+ grep -v ^PASS\n{}", go("")), Some(0)), ending), (false, None));
    assert_eq!((read(go(""), ending), doubted(go(""))), ((false, None), vec!["shop > TestA".into()]));
    assert_eq!(read(marked(&format!("+ go test -v\n{}", go("shutting downPASS\n")), Some(0)), ending), (true, None));
}

#[test]
fn go_events_without_the_closing_line_are_contradicted() {
    let event = |rest: &str| format!("{{\"Package\":\"shop\",\"Action\":{rest}}}\n");
    let output = |text: &str| event(&format!("\"output\",\"Output\":\"{text}\\n\""));
    let log = |output: String| {
        event(r#""run","Test":"TestA""#) + &event(r#""pass","Test":"TestA""#) + &output + &event(r#""pass""#)
    };
    let ok = output("ok  \\tshop\\t0.1s");
    assert_eq!(read(log(ok.clone()), ending), (false, Some(4)));
    assert_eq!(read(log(output("PASS") + &ok), ending), (true, None));
    assert_eq!(read(log(String::new()), ending), (true, None));
}

#[test]
fn another_runner_that_ends_well_without_closing_is_contradicted() {
    let cargo = "running 2 tests\ntest tests::adds ... ok\n";
    assert_eq!(read(marked(&format!("+ cargo test\n{cargo}"), Some(0)), ending), (false, Some(4)));
    assert_eq!(read(marked(&format!("+ cargo test\n{cargo}"), Some(101)), ending), (false, None));
    assert_eq!(read(marked(&format!("+ cargo test\n{cargo}+ true\n"), Some(0)), ending), (false, None));
}

#[test]
fn a_count_of_more_failures_than_the_log_names_leaves_them_unread() {
    let unittest = format!("test_a (a.T) ... ok\n\n{}\nRan 2 tests in 0.1s\n\nFAILED (errors=1)\n", "-".repeat(70));
    for (log, line) in [
        (session(&["a PASSED"]).replace("0 failed", "1 failed"), 6),
        (".F [100%]\n1 failed, 1 passed in 0.1s\n".into(), 2),
        (unittest, 4),
        (
            "running 2 tests\ntest a ... ok\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n".into(),
            4,
        ),
        ("=== RUN   TestA\n--- PASS: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n".into(), 4),
        ("<testsuite tests=\"1\" failures=\"1\"><testcase name=\"a\"/></testsuite>\n".into(), 1),
    ] {
        assert_eq!(read(&log, |reading| reading.unread_failures), Some(line), "{log}");
    }
}

#[test]
fn no_recorded_log_has_an_unread_failure_or_a_contradiction() {
    let others = std::fs::read_dir(crate::in_repository("corpora/runners")).unwrap().map(|entry| entry.unwrap().path());
    let others = others.filter(|path| path.extension().is_some_and(|end| end == "log"));
    for path in others.chain(crate::corpus::logs().into_iter().map(|(_, path)| path)) {
        read(std::fs::read(&path).unwrap(), |reading| {
            assert_eq!((reading.unread_failures, reading.contradiction), (None, None), "{}", path.display());
        });
    }
}

#[test]
fn a_flaky_test_that_nextest_is_told_to_fail_has_failed() {
    let log = "    Starting 1 test across 1 binary\n  TRY 1 FAIL [   0.005s] (───) cart rounds\n  \
        TRY 2 PASS [   0.004s] (1/1) cart rounds\n     Summary [   0.015s] 1 test run: 0 passed, 1 failed, 0 skipped\n";
    read(format!("{log} FLKY-FL 2/2 [   0.004s] (1/1) cart rounds\n"), |reading| {
        assert_eq!((statuses(reading).as_str(), reading.tests[0].retries), ("failed cart > rounds\n", 1));
        assert_eq!((reading.tests[0].line, reading.unread_failures), (5, None));
    });
    assert_eq!(read(log, |reading| reading.unread_failures), Some(4));
}

#[test]
fn the_last_try_at_the_test_patch_counts_however_the_script_applies_it() {
    let refused = "error: patch failed: a.py:8\nerror: a.py: patch does not apply\n";
    let (by_patch, hunk) = ("+ patch --batch -p1 -i /tmp/test.patch\n", "1 out of 1 hunk FAILED -- saving rejects\n");
    for (script, line) in [
        (format!("+ git apply --check /tmp/test_patch.diff\n{refused}"), Some(2)),
        (format!("+ git -C /app apply --whitespace=nowarn /home/test.patch\n{refused}"), Some(2)),
        (format!("{by_patch}{hunk}"), Some(2)),
        (format!("+ git apply -v -\n{refused}{by_patch}{hunk}"), Some(5)),
        ("+ git apply --3way test.diff\nApplied patch to 'a.py' with conflicts.\n".into(), Some(2)),
        (format!("+ git apply test.diff\n{refused}+ git apply fix.diff\n"), Some(2)),
        (format!("+ git apply -v -\n{refused}{by_patch}patching file a.py\n"), None),
        (format!("+ git apply -v -\n{refused}+ git checkout a.py\n+ git apply -v -\n"), None),
        (format!("+ git apply test.diff\n{refused}+ git apply -R --check test.diff\n"), None),
        ("+ git apply -3 test.diff\nerror: patch failed: a.py:8\nApplied patch to 'a.py' cleanly.\n".into(), None),
        (format!("+ git apply test.diff\n+ git apply /testbed/latest.patch\n{refused}"), None),
        ("+ git apply -v -\nerror: No valid patches in input (allow with \"--allow-empty\")\n".into(), None),
    ] {
        let tests = format!("+ pytest\n{}+ git apply -v -\n", session(&["a PASSED"]));
        for log in [format!("{script}{}", marked(&tests, Some(0))), format!("{script}{tests}")] {
            let facts = read(&log, |reading| (reading.harness.test_patch_failed, reading.tests.len()));
            assert_eq!(facts, (line, 1), "{log}");
        }
    }
}

#[test]
fn pytest_has_finished_if_it_ran_all_that_its_hooks_left() {
    for (rest, completed) in [
        ("a.py ... [100%]\n=== 3 passed in 0.1s ===", true),
        ("a.py ..F [100%]\n=== 1 failed, 2 passed in 0.1s ===", true),
        ("a.py ...\n=== 3 passed in 0.1s ===", true),
        ("=== 5 tests collected in 0.1s ===", true),
        ("a.py ... [ 60%]\n=== 3 passed in 0.1s ===", false),
        ("a.py ..F\n=== 1 failed, 2 passed in 0.1s ===", false),
        ("a.py ..\n!!! _pytest.outcomes.Exit: enough !!!\n=== 2 passed in 0.1s ===", false),
        ("a.py ..\n=== 2 passed in 0.1s ===\n!!! _pytest.outcomes.Exit: enough !!!", false),
    ] {
        let log = format!("=== test session starts ===\ncollected 5 items\n\n{rest}\n");
        assert_eq!(read(&log, |reading| reading.completed), completed, "{log}");
    }
}

#[test]
fn a_signal_that_tox_reports_is_the_crash() {
    for (last, signal) in [
        ("py39: exit -11 (0.52 seconds) /testbed> pytest -rA pid=412", Some("SIGSEGV")),
        (
            "ERROR: InvocationError for command /bin/pytest (exited with code -11 (SIGSEGV)) (exited with code -11)",
            Some("SIGSEGV"),
        ),
        ("ERROR: InvocationError for command /bin/sh -c pytest (exited with code 134)", Some("SIGABRT")),
        ("py39: exit 1 (0.52 seconds) /testbed> pytest -rA pid=412", None),
    ] {
        read(marked(&format!("+ tox\n{last}\n"), None), |reading| {
            assert_eq!(reading.crash.map(|crash| (crash.exception, crash.line)), signal.map(|name| (Some(name), 3)));
        });
    }
}

#[test]
fn a_tally_that_disagrees_says_which_counts_differ() {
    let text = session(&["a PASSED", "b PASSED", "c FAILED"]).replace("1 failed, 2 passed", "2 failed, 1 passed");
    let (reader, log) = (Reader::new(), Log::decode(text.as_bytes()).unwrap());
    let warning = "the runner counts 2 failed and 1 passed on line 8, and 1 failed and 2 passed were read";
    assert_eq!(reader.read(&log).doubts()[0], warning);
    let why = "closes the run; it counts 2 failed and 1 passed, and 1 failed and 2 passed were read";
    assert!(reader.trace(&log)[7].why.starts_with(why));
}

#[test]
fn a_count_alone_gets_no_advice() {
    let advice = |log: &str| read(log, |reading| (reading.hides_passes, reading.missing_flag.map(str::to_owned)));
    for count in ["checking\n3 passed in 0.02s\n", "  3 passing (20ms)\n", "3 examples, 0 failures\n", "...\n"] {
        assert_eq!(advice(count).1, None, "{count}");
    }
    assert_eq!(advice("+ pytest -q\n3 passed in 0.02s\n"), (true, Some("-rA".into())));
    assert_eq!(advice("...\n3 passed in 0.02s\n"), (true, Some("-rA".into())));
    assert_eq!(advice("ok  \tshop\t0.1s\n"), (true, Some("-v".into())));
    for case in ["go-terse", "jest-terse", "mocha-dots", "gtest-brief-terse", "surefire-terse"] {
        assert!(advice(&saved(case)).0, "{case}");
    }
}

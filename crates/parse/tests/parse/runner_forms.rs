//! Retries, doubts and the forms of runners that `corpora/runners` has no log of.

use testsift_parse::{Grammar, Log, Reader, Reading, Tally};

use crate::read;
use crate::runners::{listing, saved};

fn retried(reading: &Reading<'_>) -> Vec<String> {
    let tests = reading.tests.iter().filter(|test| test.retries > 0);
    tests.map(|test| format!("{} {}", test.status, test.retries)).collect()
}

fn doubted(reading: &Reading<'_>) -> Vec<String> {
    reading.doubts.iter().flat_map(|doubt| &doubt.tests).map(|id| (*id).to_owned()).collect()
}

#[test]
fn a_test_that_passes_on_its_second_try_has_one_retry() {
    for case in [
        "ctest-until-pass",
        "jest-json-printed",
        "jest-retries",
        "junit-nextest",
        "junit-pytest-retries",
        "junit-surefire-3",
        "junit-surefire-retries",
        "mocha-json-report",
        "nextest-retries",
        "phpunit-13-retries",
        "pytest-json-retries",
        "surefire-3-retries",
        "surefire-3-retries-terse",
        "surefire-3-selected",
        "surefire-retries",
        "vitest-4",
    ] {
        let mut retried = read(saved(case), retried);
        retried.retain(|test| test.starts_with("passed"));
        assert_eq!(retried, ["passed 1"], "{case}");
    }
}

#[test]
fn a_test_that_is_repeated_whatever_happens_has_no_retry() {
    for case in ["ant-verdicts", "ctest-until-fail", "go-count", "go-json-count", "mocha-late"] {
        assert_eq!(read(saved(case), retried), [""; 0], "{case}");
    }
}

#[test]
fn gradle_retry_is_trusted_only_in_a_build_that_succeeded() {
    let log =
        "> Task :test\nLockTest > acquires FAILED\nLockTest > acquires PASSED\n2 tests completed, 1 failed\nBUILD ";
    read(format!("{log}SUCCESSFUL in 2s\n"), |reading| {
        assert_eq!((retried(reading), reading.tally), (vec!["passed 1".to_owned()], Tally::Agrees));
        assert!(reading.doubts.is_empty());
    });
    assert_eq!(read(format!("{log}FAILED in 2s\n"), doubted), ["LockTest > acquires"]);
}

#[test]
fn surefire_namesakes_are_no_retry() {
    let log = "T E S T S\nRunning shop.A\nfits(shop.A)  Time elapsed: 0 s  <<< FAILURE!\nfits(shop.A)  Time elapsed: 0 s\n\
        Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n";
    assert_eq!(read(log, listing), ["failed shop.A#fits", "passed shop.A#fits (#2)"]);
}

#[test]
fn surefire_rerun_of_a_chosen_method_may_be_its_class_again() {
    let log = "+ mvn test -Dtest=A#adds\nT E S T S\n\
        Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in shop.A\n\
        shop.A.adds -- Time elapsed: 0.1 s <<< FAILURE!\nRunning shop.A\n\
        Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in shop.A\n\
        Results:\nFlakes:\nshop.A.adds\n  Run 1: A.adds:3 no\n  Run 2: PASS\nTests run: 1, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n";
    read(log, |reading| {
        assert_eq!((listing(reading), reading.tally), (vec!["passed shop.A#adds".to_owned()], Tally::Agrees))
    });
}

#[test]
fn maven_runs_get_no_name_if_their_commands_cannot_be_told_apart() {
    let log = "+ mvn -q test -Dtest=A#adds\n+ mvn -q test -Dtest=A#ships\n\
        Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s - in A\nTests run: 1, Failures: 0, Errors: 0, Skipped: 0\n";
    assert_eq!(read(log, listing), [""; 0]);
}

#[test]
fn go_namesakes_in_a_package_and_its_external_tests_stay_apart() {
    let test = |name: &str, word: &str| format!("=== RUN   {name}\n--- {word}: {name} (0.00s)\n");
    let log =
        [test("TestA", "PASS"), test("TestB", "PASS"), test("TestA", "FAIL")].concat() + "FAIL\nFAIL\tshop\t0.1s\n";
    assert_eq!(read(log, listing), ["passed shop > TestA", "passed shop > TestB", "failed shop > TestA (#2)"]);
}

#[test]
fn go_events_of_packages_may_mix_and_output_gives_no_verdict() {
    let log = r#"{"Action":"run","Package":"a","Test":"TestA"}
{"Action":"run","Package":"b","Test":"TestA"}
# c
c/c.go:3:1: undefined: x
FAIL	c [build failed]
{"Action":"output","Package":"a","Test":"TestA","Output":"--- PASS: TestInvented (0.00s)\n"}
{"Action":"fail","Package":"b","Test":"TestA"}
{"Action":"pass","Package":"a","Test":"TestA"}
{"Action":"pass","Package":"a"}
"#;
    read(log, |reading| {
        assert_eq!(listing(reading), ["passed a > TestA", "failed b > TestA"]);
        let unbuilt = reading.failures.iter().find(|failure| failure.test_id == "c").unwrap();
        assert_eq!((unbuilt.raised.message, reading.completed), (Some("undefined: x"), false));
    });
}

#[test]
fn minitest_marks_that_no_list_explains_are_doubted() {
    let log = "# Running:\n\nA#test_a = A#test_b = 0.10 s = .\n0.30 s = F\nA#test_c = 0.00 s = .\n";
    assert_eq!(read(log, doubted), ["A#test_a", "A#test_b"]);
}

#[test]
fn minitest_output_may_come_on_either_side_of_a_mark() {
    let log = "# Running:\n\nA#test_a = warming up 0.10 s = .done\nA#test_b = 1.4.20.00 s = S\nA#test_0001_x = y = 0.00 s = .\n";
    assert_eq!(read(log, listing), ["passed A#test_a", "skipped A#test_b", "passed A#test_0001_x = y"]);
}

#[test]
fn cargo_names_and_verdicts_may_have_output_on_either_side() {
    let log = "running 3 tests\n1.4.2test a::b ... ok\ntest c ... okdone\ntest d ... ignored\n\n\
        test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out\n";
    assert_eq!(read(log, listing), ["passed a::b", "passed c", "skipped d"]);
}

#[test]
fn cargo_output_that_ends_in_ok_is_no_pass_in_a_run_that_was_cut() {
    assert_eq!(read("\nrunning 2 tests\ntest a ... ok\ntest b ... the index is ok\n", listing), ["passed a"]);
}

#[test]
fn tap_14_skips_and_escapes() {
    let log = "TAP version 14\n1..3\nnot ok 1 - ships # SKIP no network\nok 2 - a \\\\ b \\# SKIP\nok 3 - c \\\\\\#1\n";
    assert_eq!(read(log, listing), ["skipped ships", "passed a \\ b # SKIP", "passed c \\#1"]);
    assert_eq!(read("TAP version 13\n1..1\nok 1 a \\\\ b\n", listing), ["passed a \\\\ b"]);
}

#[test]
fn a_json_report_may_follow_text_or_another_report_on_its_line() {
    let report = |name| format!(r#"{{"results":{{"tool":{{}},"tests":[{{"name":"{name}","status":"passed"}}]}}}}"#);
    assert_eq!(read(format!("$ {}{}+ exit\n", report("a"), report("b")), listing), ["passed a", "passed b"]);
}

#[test]
fn a_json_report_that_was_cut_keeps_the_tests_before_the_cut() {
    let log = saved("pytest-json-report");
    read(&log[..log.rfind("\"nodeid\"").unwrap()], |reading| {
        assert_eq!((reading.tests.len(), reading.completed, reading.tally), (7, false, Tally::Absent));
    });
}

#[test]
fn other_json_is_no_report() {
    let log = "{\"results\": [1], \"created\": 2}\n{\n  \"stats\": {\"files\": 3}\n}\n{\"Action\":\"s3:Get\"}\n";
    assert!(read(log, |reading| reading.framework.is_none()));
}

#[test]
fn node_keeps_every_group_when_suites_and_parent_tests_mix() {
    let log =
        "▶ a\n  ✔ b (1.1ms)\n✔ a (2.1ms)\n▶ c\n  ✔ d (1.1ms)\n✔ c (2.1ms)\nℹ tests 3\nℹ suites 1\nℹ duration_ms 9.5\n";
    read(log, |reading| {
        assert_eq!(listing(reading), ["passed a > b", "passed a", "passed c > d", "passed c"]);
        assert_eq!(reading.tally, Tally::Agrees);
    });
}

#[test]
fn doctest_warning_fails_nothing() {
    let log = "<doctest version=\"2\">\n<TestCase name=\"a\"><Expression success=\"false\" type=\"WARN\"/></TestCase>\n</doctest>\n";
    assert_eq!(read(log, listing), ["passed a"]);
}

#[test]
fn a_grammar_counts_expected_failures_apart() {
    let grammar = Grammar::from_toml(
        r#"
        name = "checks"
        detect = ["check "]
        status = { known = "xfailed", off = "skipped" }
        result = [{ pattern = '^check (?<name>\w+) (?<status>\w+)$' }]
        count = [{ pattern = '^(?<xfailed>\d+) known, (?<skipped>\d+) off$' }]
        "#,
    );
    let reader = Reader::new().with_grammar(grammar.unwrap());
    for (count, tally) in [("1 known, 1 off", Tally::Agrees), ("2 known, 0 off", Tally::Disagrees)] {
        let log = format!("check a known\ncheck b off\n{count}\n");
        assert_eq!(reader.read(&Log::decode(log.as_bytes()).unwrap()).tally, tally);
    }
}

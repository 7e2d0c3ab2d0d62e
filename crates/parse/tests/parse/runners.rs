//! Runners other than Python's, against the real output in `corpora/runners`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use testsift_parse::{FailureKind, Log, Reader, Reading, Status, Tally};

use crate::{in_repository, read, seeded};

/// Logs in which the runner names only its failures.
const TERSE: [&str; 2] = ["-terse", "-dots"];
/// Logs of a runner that died, or never started.
const UNFINISHED: [&str; 13] = [
    "cargo-broken",
    "exunit-19-broken",
    "exunit-19-killed",
    "go-json-panic",
    "go-panic",
    "gtest-crash",
    "nose2-killed",
    "prove-bails",
    "prove-killed",
    "stestr-broken",
    "stestr-killed",
    "surefire-broken",
    "trial-killed",
];
/// Those of them in which the runner outlived its tests, and counted the ones that had run.
const STOPPED: [&str; 2] = ["prove-bails", "stestr-killed"];
/// Logs with passes that cannot be trusted.
const DOUBTED: [&str; 3] = ["exunit-19-killed", "junit-jest-todo", "prove-forged"];
/// Logs of a finished run without a count, or with one of things that the log does not show.
const UNCOUNTED: [&str; 7] = [
    "ant-verdicts",
    "gradle-broken",
    "junit-pytest-subtests",
    "phpunit-11-testdox",
    "phpunit-13-testdox",
    "redis-durable",
    "rspec-jq",
];

fn folder() -> PathBuf {
    in_repository("corpora/runners")
}

pub(crate) fn saved(case: &str) -> String {
    fs::read_to_string(folder().join(format!("{case}.log"))).unwrap()
}

fn cases() -> Vec<String> {
    let names = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut cases: Vec<_> = names.filter_map(|name| Some(name.strip_suffix(".log")?.to_owned())).collect();
    cases.sort();
    assert!(cases.len() > 40, "the corpus is incomplete");
    cases
}

fn truth(case: &str) -> BTreeMap<String, String> {
    let rows = fs::read_to_string(folder().join(format!("{case}.truth.jsonl"))).unwrap();
    let rows = rows.lines().map(|row| serde_json::from_str::<BTreeMap<String, String>>(row).unwrap());
    rows.map(|row| (row["test_id"].clone(), row["status"].clone())).collect()
}

fn statuses(reading: &Reading<'_>) -> BTreeMap<String, String> {
    let statuses: BTreeMap<_, _> =
        reading.tests.iter().map(|test| (test.id.to_owned(), test.status.to_string())).collect();
    assert_eq!(statuses.len(), reading.tests.len(), "ids repeat");
    statuses
}

pub(crate) fn listing(reading: &Reading<'_>) -> Vec<String> {
    reading.tests.iter().map(|test| format!("{} {}", test.status, test.id)).collect()
}

#[test]
fn every_log_reads_as_its_runner_reported() {
    let mut wrong = Vec::new();
    for case in cases() {
        let is_terse = TERSE.iter().any(|ending| case.ends_with(ending));
        let is_finished = !UNFINISHED.contains(&case.as_str());
        let is_counted =
            (is_finished || STOPPED.contains(&case.as_str())) && !is_terse && !UNCOUNTED.contains(&case.as_str());
        let mut truth = truth(&case);
        read(saved(&case), |reading| {
            // Surefire names a test that passed on a rerun even in a terse report.
            let is_flake = |id: &str| reading.tests.iter().any(|test| test.id == id && test.retries > 0);
            // trial lists its skips with its failures.
            let is_listed = |status: &str| case == "trial-dots" && status == "skipped";
            truth.retain(|id, status| {
                !is_terse || is_listed(status) || status == "failed" || status == "error" || is_flake(id)
            });
            let doubted: Vec<_> = reading.doubts.iter().flat_map(|doubt| &doubt.tests).collect();
            assert_eq!(!doubted.is_empty(), DOUBTED.contains(&case.as_str()), "{case}");
            let mut statuses = statuses(reading);
            for rows in [&mut statuses, &mut truth] {
                rows.retain(|id, _| !doubted.contains(&&id.as_str()));
            }

            let tally = if is_counted { Tally::Agrees } else { Tally::Absent };
            let is_known = reading.framework.is_some_and(|framework| case.starts_with(framework));
            let read = (is_known, reading.completed, reading.tally, reading.missing_flag.is_some());
            if statuses != truth {
                wrong.push(format!("{case}:\n   read {statuses:?}\n  truth {truth:?}"));
            } else if read != (true, is_finished, tally, is_terse) {
                wrong.push(format!("{case}: known, completed, tally and flag are {read:?}"));
            }
        });
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn failures_say_what_was_raised_and_where() {
    let mut shown = String::new();
    for case in cases() {
        read(saved(&case), |reading| {
            let failed = reading.tests.iter().filter(|test| matches!(test.status, Status::Failed | Status::Error));
            let is_own = |kind| matches!(kind, FailureKind::Test | FailureKind::Subtest);
            let explained = reading.failures.iter().filter(|failure| is_own(failure.kind));
            let mut explained: Vec<_> = explained.map(|failure| failure.test_id).collect();
            let mut failed: Vec<_> = failed.map(|test| test.id).collect();
            // These list their failures by kind, and not in the order of their tests.
            if case.starts_with("nose2") || case.starts_with("trial") {
                explained.sort_unstable();
                failed.sort_unstable();
            }
            explained.dedup();
            assert_eq!(failed, explained, "{case}");
            for failure in &reading.failures {
                let said = [failure.raised.exception, failure.raised.message, failure.raised.location];
                let said = said.map(|part| part.unwrap_or("-")).join(" | ");
                writeln!(shown, "{case}: {} {} | {said}", failure.kind, failure.test_id).unwrap();
            }
        });
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn naming_the_framework_reads_the_same() {
    for case in cases().iter().filter(|case| *case != "gtest-in-ctest") {
        let text = saved(case);
        read(&text, |detected| {
            let reader = Reader::new().with_framework(detected.framework.unwrap()).unwrap();
            assert_eq!(listing(&reader.read(&Log::decode(text.as_bytes()).unwrap())), listing(detected), "{case}");
        });
    }
}

#[test]
fn any_two_runners_in_turn_keep_all_their_tests() {
    let whole: Vec<_> = cases()
        .iter()
        .map(|case| (case.clone(), saved(case) + "\n\n"))
        .filter(|(_, text)| read(text, |reading| reading.tally == Tally::Agrees && reading.completed))
        .map(|(case, text)| (case, read(&text, |reading| reading.tests.len()), text))
        .collect();
    let runner = |case: &str| case.split('-').next().map(str::to_owned);
    let is_python = |case: &str| ["nose2", "stestr", "trial"].iter().any(|runner| case.starts_with(runner));
    for (first, first_tests, first_text) in &whole {
        // Python's runners give a test the same id, so one that two of them ran has one row.
        let ids = truth(first);
        let shares_tests = |case: &str| is_python(case) && truth(case).keys().any(|id| ids.contains_key(id));
        // Two logs of one runner have the same tests, and are two whole runs. A report may restate a console.
        let is_apart = |case: &str| {
            runner(case) != runner(first)
                && !shares_tests(case)
                && ![case, first]
                    .iter()
                    .any(|case| ["junit", "json", "ctrf", "-in-"].iter().any(|kind| case.contains(kind)))
        };
        for (second, second_tests, second_text) in whole.iter().filter(|(second, ..)| is_apart(second)) {
            read(format!("{first_text}{second_text}"), |reading| {
                assert_eq!(statuses(reading).len(), first_tests + second_tests, "{first} then {second}");
                assert_eq!((reading.tally, reading.completed), (Tally::Agrees, true), "{first} then {second}");
            });
        }
    }
}

#[test]
fn a_lost_result_makes_the_tally_disagree() {
    for (case, lost) in [
        ("go-verbose", "--- PASS: TestCounts"),
        ("cargo-default", "test tests::overflows"),
        ("jest-verbose", "✓ counts"),
        ("vitest-verbose", "stock > counts"),
        ("mocha-spec", "✔ counts"),
        ("tap-node", "ok 2 - applies"),
        ("surefire-plain", "counts(shop.StockTest)"),
        ("gradle-named", "counts PASSED"),
        ("gtest-default", "OK ] Stock.Counts"),
        ("ctest-default", "Test #4"),
        ("phpunit-testdox", "✔ Fits"),
        ("rspec-documentation", "    applies"),
        ("junit-surefire", "name=\"counts\""),
        ("nose2-functions", "TestPlain.test_adds"),
        ("trial-tree", "test_weighs"),
        ("stestr-workers", "test_weighs ["),
        ("exunit-trace", "adds coins"),
        ("prove-verbose", "ok 2 - counts"),
        ("prove-files", "t/stock.t"),
    ] {
        let text: String = saved(case).split_inclusive('\n').filter(|line| !line.contains(lost)).collect();
        assert_eq!(read(&text, |reading| reading.tally), Tally::Disagrees, "{case}");
    }
}

#[test]
fn a_cut_log_invents_no_pass() {
    // In these a test passes, or prints `ok` where its verdict would be, and only later lines show that it failed.
    let overruled = ["cargo-child-output", "ctest-until-fail", "mocha-late", "prove-forged"];
    for case in cases().into_iter().filter(|case| !overruled.contains(&case.as_str())) {
        let text = saved(&case);
        let truth = truth(&case);
        for (end, _) in text.match_indices('\n').filter(|&(end, _)| !text[..end].trim().is_empty()) {
            let log = Log::decode(&text.as_bytes()[..=end]).unwrap();
            let reader = Reader::new();
            let reading = reader.read(&log);
            for test in reading.tests.iter().filter(|test| test.status == Status::Passed) {
                // Go names a package only at its end.
                // A title of several lines may be cut too, and a doubted pass is trusted by nothing.
                // Without its count, Surefire's rerun is a namesake, and the first try still fails the name.
                let name = if case.starts_with("surefire") { test.id.trim_end_matches(" (#2)") } else { test.id };
                let is_it = |id: &str| id.ends_with(name) || id.lines().next() == Some(name);
                let is_true = truth.iter().any(|(id, status)| is_it(id) && status == "passed")
                    || reading.doubts.iter().any(|doubt| doubt.tests.contains(&test.id));
                assert!(is_true, "{case} cut at {end}: {}", test.id);
            }
        }
    }
}

#[test]
fn go_verdict_may_follow_output_and_overrules_what_the_test_printed() {
    let log = "=== RUN   TestA\nno newline--- PASS: TestA (0.00s)\n=== RUN   TestB\n--- PASS: TestB (0.00s)\n\
        --- PASS: TestInvented (0.00s)\nok 1 - invented\n--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n";
    assert_eq!(read(log, listing), ["passed shop > TestA", "failed shop > TestB"]);
}

#[test]
fn go_build_error_may_come_before_other_packages() {
    let log = "# shop/b\nb/b.go:5:3: undefined: x\nok  \tshop/a\t0.1s\nFAIL\tshop/b [build failed]\n";
    read(log, |reading| {
        let raised = reading.failures[0].raised;
        assert_eq!((raised.message, raised.location, raised.line), (Some("undefined: x"), Some("b/b.go:5"), 2));
    });
}

#[test]
fn jest_tree_goes_on_after_a_workers_console_call() {
    let log = "PASS a.test.js\n  cart\n  console.log\n    ✓ invented\n\n      at log (b.test.js:1:2)\n\n    ✓ adds\n\
        Test Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\n";
    assert_eq!(read(log, listing), ["passed a.test.js > cart > adds"]);
}

#[test]
fn jest_report_may_cut_a_console_call_short_if_the_count_says_so() {
    let log = "PASS a.test.js\n  cart\n  console.warn\n    stale\n    ✓ adds\n\
        Test Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\n";
    assert_eq!(read(log, listing), ["passed a.test.js > cart > adds"]);
}

#[test]
fn go_verdict_keeps_a_label_that_a_script_put_before_its_name() {
    let log = "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: mysql/TestA (0.00s)\n    --- SKIP: mysql/TestA/b (0.00s)\n\
        PASS\nok  \tshop\t0.1s\n";
    assert_eq!(read(log, listing), ["passed shop > mysql/TestA", "skipped shop > mysql/TestA/b"]);
}

#[test]
fn lines_that_happen_to_fill_a_terminal_are_not_joined() {
    let log = format!("TAP version 13\nok 1 {}\nok 2 adds\n1..2\n", "x".repeat(75));
    assert_eq!(read(log, |reading| (reading.tests.len(), reading.tally)), (2, Tally::Agrees));
}

#[test]
fn mocha_suites_survive_printed_objects_and_stacks() {
    let log = "\nlistening\n  cart\n{\n  id: 1\n}\n    ✔ adds\nError: no\n    at f (a.js:1:2)\n  warning\n    ✔ ships\n\n  2 passing (1ms)\n";
    assert_eq!(read(log, listing), ["passed cart > adds", "passed cart > ships"]);
}

#[test]
fn ticks_and_indented_text_alone_are_no_runner() {
    let log = "added mocha@10\n\n  build\n    ✔ compiled\nSolving environment: - failed\nPASS the salt\nok 12 files\n";
    assert_eq!(read(log, |reading| reading.framework.map(str::to_owned)), None);
}

#[test]
fn surefire_selection_stands_for_all_its_invocations() {
    let log = "+ mvnd test -Dtest=CartTest\n[shop] [INFO]  T E S T S\n\
        [shop] [INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0.1 s -- in shop.CartTest\n\
        [shop] [INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1\n";
    read(log, |reading| {
        assert_eq!((listing(reading), reading.tally), (vec!["passed shop.CartTest".to_owned()], Tally::Agrees))
    });
}

#[test]
fn malformed_xml_keeps_the_tests_before_the_damage() {
    let log = "<testsuite tests=\"2\">\n<testcase classname=\"A\" name=\"b\"/>\n<testcase name=\"c\"></oops>\n";
    read(log, |reading| assert_eq!((listing(reading), reading.completed), (vec!["passed A#b".to_owned()], false)));
}

#[test]
fn exunit_counts_of_every_release_add_up() {
    let trace = "CartTest [test/cart_test.exs]\n  * test adds [L#3]  * test adds (0.01ms) [L#3]\n\
        \x20 * test ships (excluded) [L#4]\n\nFinished in 0.02 seconds (0.00s async, 0.02s sync)\n";
    let old = "CartTest\n  * test adds (0.01ms)\n  * test ships (excluded)\n\nFinished in 0.02 seconds\n";
    for log in [
        format!("{old}2 tests, 0 failures, 1 excluded\n\nRandomized with seed 1\n"),
        format!("{trace}2 tests, 0 failures, 1 excluded\n"),
        format!("{trace}1 test, 0 failures (1 excluded)\n"),
        format!("{trace}\nResult: 1 passed, 1 excluded\n"),
        format!("{trace}\nResult: 1 passed (1 test), 1 excluded\n"),
    ] {
        read(&log, |reading| {
            assert_eq!(listing(reading), ["passed CartTest > adds", "skipped CartTest > ships"], "{log}");
            assert_eq!((reading.tally, reading.completed), (Tally::Agrees, true), "{log}");
        });
    }
    let unread_failure = format!("{trace}\nResult: 0/1 passed, 1 excluded\nFailed: 1 test\n");
    assert_eq!(read(unread_failure, |reading| reading.tally), Tally::Disagrees);
}

#[test]
fn nose2_reads_the_same_without_its_command() {
    for case in cases().iter().filter(|case| case.starts_with("nose2")) {
        let text = saved(case);
        assert_eq!(read(text.split_once('\n').unwrap().1, listing), read(&text, listing), "{case}");
    }
}

#[test]
fn trial_lines_of_one_width_are_not_taken_for_wrapped() {
    let names = ["test_a", "test_b", "test_c", "test_d"];
    let tree: String = names.iter().map(|name| format!("{:70}[SKIPPED]\n", format!("    {name} ... "))).collect();
    let log = format!("shop.test_cart\n  CartTests\n{tree}");
    assert_eq!(read(log, listing), names.map(|name| format!("skipped shop.test_cart.CartTests.{name}")));
}

#[test]
fn prove_keeps_a_file_whose_name_a_diagnostic_parted_from_its_verdict() {
    let log = "t/cart.t .. 1/2 \nstale cache at t/cart.t line 3.\nt/cart.t .. ok\nt/till.t .. warming\nok\n\
        All tests successful.\nFiles=2, Tests=3,  0 wallclock secs ( 0.02 usr )\nResult: PASS\n";
    read(log, |reading| {
        assert_eq!(listing(reading), ["passed t/cart.t", "passed t/till.t"]);
        assert_eq!(reading.tally, Tally::Agrees);
    });
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn spliced_logs_give_unique_ids(pieces in vec((any::<Index>(), any::<Index>(), 1..400_usize), 1..12)) {
        let cases = cases();
        let mut bytes = b"start\n".to_vec();
        for (case, start, length) in pieces {
            let text = saved(case.get::<String>(&cases));
            bytes.extend(text.bytes().skip(start.index(text.len())).take(length));
        }
        read(bytes, statuses);
    }
}

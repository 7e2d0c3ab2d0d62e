//! Names as SWE-bench Multilingual lists them, against the real runners' output in `corpora/runners`.

use testsift_grade::swebench::{Parser, spellings, status_map};
use testsift_grade::{Cause, CheckStatus, Form, Matcher};
use testsift_parse::{Log, Reader, Status};

use crate::names::met;
use crate::samples::command;
use crate::{graded, task, traced};

fn saved(case: &str) -> String {
    let path = format!("{}/../../corpora/runners/{case}.log", env!("CARGO_MANIFEST_DIR"));
    traced("make test", &format!("{}\n", std::fs::read_to_string(path).unwrap()), 0)
}

/// A log, its task's parser, a name that passes there and one that fails.
const NAMES: [(&str, &str, &str, &str); 20] = [
    ("jest-titles", "jest", "gives each driver", "pays"),
    ("go-verbose", "gotest", "TestRounds/half_up#01", "TestRounds/half_down"),
    ("cargo-default", "cargo", "tests::adds", "tests::rounds"),
    ("jest-verbose", "jest", "applies", "expires"),
    ("jest-verbose", "jest", "waits (401 ms)", "stock > rounds"),
    ("jest-jq", "immutable_js", "cart > with a coupon > applies", "stock > rounds"),
    ("vitest-verbose", "vitest", "unit/stock.test.js > stock > counts", "unit/stock.test.js > stock > rounds"),
    ("tap-mocha", "tap", "cart with a coupon applies", "cart rounds"),
    ("tap-qunit", "tap", "cart > adds", "cart > rounds"),
    ("tap-node", "tap", "- applies", "- expires"),
    ("karma-mocha", "karma", "cart > with a coupon > waits", "cart > with a coupon > expires"),
    ("surefire-selected", "maven", "shop.StockTest#adds", "shop.CartTest#rounds"),
    ("surefire-plain", "maven", "StockTest", "CartTest#expires"),
    ("gradle-named", "gradle_custom", "shop.StockTest > adds", "CartTest > rounds"),
    ("gtest-in-ctest", "googletest", "Cart.Adds", "Cart.Rounds"),
    ("phpunit-testdox", "phpunit", "Cart > Fits with data set #0", "Cart > Fits with data set \"too big\""),
    ("rspec-jq", "rspec_transformed_json", "adds", "expires"),
    ("minitest-reporters", "jekyll", "CartTest#test_: A cart should start empty", "CartTest#test_rounds"),
    ("test-unit-verbose", "ruby_unit", "lasts[daily]", "test_rounds"),
    ("automake-check", "jq", "adds-0", "rounds-1"),
];

#[test]
fn listed_names_find_their_tests() {
    for (case, parser, passes, fails) in NAMES {
        let parser = format!("parse_log_{parser}");
        let verdict = |name| graded(&task(&parser, &[name], &[]), saved(case));
        assert!(verdict(passes).resolved == Some(true), "{case}: {passes}");
        let failed = verdict(fails);
        assert!(failed.resolved == Some(false) && failed.checks[0].test_id.is_some(), "{case}: {fails}");
        assert_eq!(verdict("never ran").checks[0].test_id, None, "{case}");
    }
}

#[test]
fn a_title_that_both_passes_and_fails_does_not_pass() {
    let log = "TAP version 13\nok 1 adds\nnot ok 2 adds\n1..2\n";
    let verdict = graded(&task("parse_log_tap", &["adds"], &[]), traced("tape", log, 1));
    assert_eq!((verdict.checks[0].matches, verdict.cause), (2, Some(Cause::AmbiguousName)));
}

#[test]
fn part_of_a_title_or_path_is_no_match() {
    for (case, name) in [("go-verbose", "half_up"), ("cargo-default", "adds"), ("jest-verbose", "coupon > applies")] {
        assert_eq!(graded(&task("parse_log_other", &[name], &[]), saved(case)).checks[0].matches, 0, "{name}");
    }
}

#[test]
fn a_vitest_title_is_listed_without_its_last_number() {
    let log = " RUN  v1.0.0 /srv\n ✓ a.spec.ts > parses issue 12\n      Tests  1 passed (1)\n";
    assert!(
        graded(&task("parse_log_vitest", &["a.spec.ts > parses issue"], &[]), traced("vitest", log, 0)).resolved
            == Some(true)
    );
}

#[test]
fn titles_are_neither_docstrings_nor_junk() {
    let names = ["works with a coupon", "11304", "[1, 2]", "test_add (shop.Cart)", "a::b[c"];
    let task = task("parse_log_jest", &[], &names);
    assert!(task.names().iter().all(|listed| listed.form == Form::Id));
}

/// A whole run of `jest --verbose` over these files and their listings.
fn jest(files: &[(&str, &str)]) -> String {
    let count = |mark| files.iter().map(|(_, tests)| tests.matches(mark).count()).sum::<usize>();
    let listing: String = files.iter().map(|(file, tests)| format!("PASS {file}\n{tests}\n")).collect();
    let (passed, failed) = (count('✓'), count('✕'));
    format!("{listing}Test Suites: 2 total\nTests:       {failed} failed, {passed} passed, {} total\n", passed + failed)
}

/// The id of the test that decides `name`, and how many it stands for.
fn matched(log: &str, name: &str) -> Option<(&'static str, u32)> {
    let check = graded(&task("parse_log_other", &[name], &[]), log).checks[0];
    Some((check.test_id?, check.matches))
}

#[test]
fn the_parts_of_an_id_may_be_joined_in_any_usual_way() {
    let log = jest(&[("unit/cart.test.js", "  cart\n    with a coupon\n      ✓ applies a.b\n")]);
    for name in [
        "cart with a coupon applies a.b",
        "with a coupon.applies a.b",
        "cart - with a coupon - applies a.b",
        "cart:with a coupon:applies a.b",
        "unit/cart.test.js | applies a.b",
        "unit/cart.test.js | with a coupon | applies a.b",
        "shop/unit/cart.test.js | cart with a coupon applies a.b",
        "unit/cart.test.js: cart > with a coupon > applies a.b",
        "./unit/cart.test.js",
    ] {
        assert_eq!(matched(&log, name), Some(("unit/cart.test.js > cart > with a coupon > applies a.b", 1)), "{name}");
    }
    for name in [
        "applies a b",
        "cart applies a.b",
        "coupon.applies a.b",
        "unit/art.test.js | applies a.b",
        "e2e/cart.test.js | applies a.b",
        "e2e/cart.test.js",
    ] {
        assert_eq!(matched(&log, name), None, "{name}");
    }
}

#[test]
fn a_class_or_package_may_stand_before_a_dot() {
    for (case, name, id) in [
        ("go-verbose", "example.com/shop/cart.TestAdds", "example.com/shop/cart > TestAdds"),
        ("junit-surefire", "shop.CartTest.expires", "shop.CartTest#expires"),
        ("junit-pytest", "tests.test_cart.TestCart.test_saves", "tests/test_cart.py::TestCart::test_saves"),
        ("junit-pytest", "tests.test_cart.test_fits[a.b]", "tests/test_cart.py::test_fits[a.b]"),
    ] {
        assert_eq!(matched(&saved(case), name), Some((id, 1)), "{name}");
    }
}

#[test]
fn a_file_tells_namesakes_apart_and_fails_with_any_of_its_tests() {
    let log = jest(&[("a.test.js", "  ✓ adds\n"), ("b.test.js", "  ✕ adds\n  ✓ sums\n")]);
    let cause = |name| graded(&task("parse_log_other", &[name], &[]), log.as_str()).cause;
    assert_eq!(["a.test.js | adds", "a.test.js"].map(cause), [None; 2]);
    assert_eq!(["b.test.js | adds", "b.test.js"].map(cause), [Some(Cause::F2pFailed); 2]);
    assert_eq!(cause("adds"), Some(Cause::AmbiguousName));
}

#[test]
fn a_listed_file_passes_without_verbose() {
    let log =
        "PASS a.test.js\nPASS b.test.js (5.2 s)\n\nTest Suites: 2 passed, 2 total\nTests:       3 passed, 3 total\n";
    let verdict = |names, log: &str| graded(&task("parse_log_carbon", names, &[]), log);
    let whole = verdict(&["a.test.js", "b.test.js"], log);
    assert_eq!((whole.resolved, whole.swebench_resolved, whole.checks[1].line), (Some(true), Some(true), Some(2)));
    assert!(!verdict(&["c.test.js"], log).checks[0].ok);
    assert!(!verdict(&["a.test.js"], "PASS a.test.js\n").checks[0].ok);
}

#[test]
fn a_name_that_reads_two_ways_stands_for_both_tests() {
    let log = jest(&[("a.test.js", "  ✓ cart adds\n  cart\n    ✕ adds\n")]);
    assert_eq!(matched(&log, "cart adds"), Some(("a.test.js > cart > adds", 2)));
}

#[test]
fn one_test_does_not_pass_for_two_files() {
    let task = task("parse_log_other", &["a.js | cart adds"], &["b.js | cart adds"]);
    let once = graded(&task, "\n  cart\n    ✔ adds\n\n\n  1 passing (3ms)\n");
    assert_eq!((once.resolved, once.cause), (Some(false), Some(Cause::AmbiguousName)));
    assert!(
        graded(&task, "\n  cart\n    ✔ adds\n\n  cart\n    ✔ adds\n\n\n  2 passing (3ms)\n").resolved == Some(true)
    );
}

/// Each official parser, and the logs in `corpora/runners` of the kind that it was written for.
const PARSERS: &[(Parser, &[&str])] = &[
    (Parser::Redis, &["redis-durable"]),
    (Parser::Doctest, &["doctest-xml"]),
    (Parser::Micropython, &["micropython-files"]),
    (Parser::Ant, &["ant-verdicts"]),
    (Parser::Cucumber, &["cucumber-named"]),
    (Parser::LighthouseJson, &["mocha-json-report"]),
    (Parser::Gotest, &["go-verbose"]),
    (Parser::Cargo, &["cargo-default"]),
    (Parser::Jest, &["jest-verbose", "jest-30", "jest-titles"]),
    (Parser::Calypso, &["jest-verbose"]),
    (Parser::JestJson, &["jest-jq"]),
    (Parser::Vitest, &["vitest-verbose", "vitest-4", "vitest-projects", "vitest-titles"]),
    (Parser::Karma, &["karma-mocha"]),
    (Parser::Tap, &["tap-mocha", "tap-qunit", "tap-node", "tap-node-24", "tap-tape", "tap-vitest-flat"]),
    (Parser::Highlightjs, &["mocha-spec", "mocha-late", "mocha-titles"]),
    (Parser::LighthouseMocha, &["mocha-spec"]),
    (Parser::Maven, &["surefire-selected", "surefire-3-selected"]),
    (Parser::Gradle, &["gradle-named"]),
    (Parser::Googletest, &["gtest-default", "gtest-in-ctest"]),
    (Parser::Jq, &["automake-check"]),
    (Parser::Phpunit, &["phpunit-testdox", "phpunit-11-testdox", "phpunit-13-testdox"]),
    (Parser::Rspec, &["rspec-jq"]),
    (Parser::Minitest, &["minitest-verbose"]),
    (Parser::RubyUnit, &["test-unit-verbose"]),
];

/// Lists are made of the names that a parser reads as passed.
#[test]
fn each_name_that_an_official_parser_passes_finds_a_test() {
    let mut unmatched = String::new();
    for (parser, case) in PARSERS.iter().flat_map(|(parser, cases)| cases.iter().map(|case| (*parser, case))) {
        let log = saved(case).replacen("+ make test\n", &format!("+ make test\n{}", command(parser)), 1);
        let statuses = status_map(parser, &log);
        let names: Vec<_> =
            statuses.iter().filter(|(_, status, _)| *status == "PASSED").map(|(name, ..)| name).collect();
        assert!(!names.is_empty(), "{parser:?} {case}");
        let version = if parser == Parser::LighthouseJson { "2.9" } else { "10.0" };

        let verdict = graded(&task(parser.name(), &names, &[]).with_version(Some(version.to_owned())), log.as_str());

        for (name, _) in names.iter().zip(&verdict.checks).filter(|(_, check)| check.test_id.is_none()) {
            unmatched += &format!("{parser:?} {case}: {name}\n");
        }
    }
    // A test printed that line.
    assert_eq!(unmatched, "Cargo cargo-default: invented\n");
}

#[test]
fn each_test_has_a_spelling_that_leads_back_to_it() {
    let text = saved("jest-verbose");
    let (reader, log) = (Reader::new(), Log::decode(text.as_bytes()).unwrap());
    let reading = reader.read(&log);
    for parser in [Parser::Jest, Parser::Calypso, Parser::Carbon, Parser::Grommet, Parser::P5js, Parser::ChartJs] {
        for (test, name) in reading.tests.iter().zip(spellings(parser, &reading, &text)) {
            let found = Matcher::new(&reading).tests_named(&name);
            assert!(found.contains(&test) || test.status == Status::Skipped, "{parser:?}: {name} for {}", test.id);
        }
    }
}

#[test]
fn a_file_may_stand_before_a_whole_title_or_a_bare_one() {
    let log = jest(&[
        ("unit/a.test.js", "  ✓ sums\n  cart\n    ✓ adds\n    ✕ sums\n    ✓ waits 5s\n    ✓ ships (twice)\n"),
        ("a.test.js", "  cart\n    ✕ adds\n"),
    ]);
    for name in [
        "/testbed/unit/a.test.js->cart adds",
        "/testbed/unit/a.test.js->adds",
        "/testbed/unit/a.test.js->sums",
        "unit/a.test.js:adds",
        "unit/a.test.js:cart adds",
        "unit/a.test.js:ships",
        "waits",
    ] {
        assert_eq!(met(&log, [name]), [true], "{name}");
    }
    assert_eq!(
        met(&log, ["/testbed/a.test.js->adds", "unit/b.test.js:adds", "unit/a.test.js:cart sums", "ships"]),
        [false; 4]
    );
    // The first would be a test outside any suite, and the one test cannot pass for both.
    assert_eq!(met(&log, ["unit/a.test.js->adds", "unit/a.test.js->cart adds"]), [false, true]);
}

#[test]
fn a_title_may_look_like_two_parts_or_like_a_namesake() {
    let log = jest(&[("a.test.js", "  cart\n    ✓ knows 1 > 2\n    ✓ sorts (#327)\n")]);
    assert_eq!(met(&log, ["a.test.js:knows 1 > 2", "sorts (#327)", "sorts (#328)"]), [true, true, false]);
    assert_eq!(met(&log, ["a.test.js:sorts (#327)"]), [true]);
}

#[test]
fn a_tap_name_may_keep_its_number() {
    let log =
        "TAP version 13\nok 1 Cart > adds\nnot ok 2 Cart > adds\nok 3 Cart > sums\nok 4 # SKIP Cart > ships\n1..4\n";
    assert_eq!(
        met(log, ["1 Cart > adds", "2 Cart > adds", "9 Cart > sums", "3 Cart > ships"]),
        [true, false, true, false]
    );
    assert_eq!(met(log, ["3 Cart > sums", "9 Cart > sums"]), [true, false]);
    assert!(graded(&task("parse_log_other", &[], &["4 # SKIP Cart > ships"]), log).checks[0].ok);
}

#[test]
fn other_benchmarks_rearrange_and_decorate_names() {
    for (case, passes, fails) in [
        ("phpunit-testdox", "Cart > Fits with data set #0 [1.34 ms]", "Cart > Rounds [2 ms]"),
        ("phpunit-testdox", "None > Fits with data set #0", "None > Rounds"),
        ("junit-surefire", "adds (shop.CartTest)", "rounds (shop.CartTest)"),
        ("junit-surefire", "shop.CartTest adds", "shop.CartTest::rounds"),
        ("cargo-default", "tests::adds - should panic", "tests::rounds - should panic"),
    ] {
        assert_eq!(met(&saved(case), [passes, fails]), [true, false], "{case}");
        assert!(matched(&saved(case), fails).is_some(), "{case}");
    }
    assert_eq!(met(&saved("mocha-spec"), ["adds"]), [true]);
    assert_eq!(met(&saved("mocha-spec"), ["adds", "adds (twice)"]), [false, true]);
    let ctest = "Test project /b\n1/1 Test #1: RunTests .....   Passed    0.01 sec\n\n100% tests passed, 0 tests failed out of 1\n";
    assert_eq!(met(ctest, ["runtests", "listtags"]), [true, false]);
    assert_eq!(met(&jest(&[("a.test.js", "  ✓ Adds\n")]), ["adds"]), [false]);
    let go = "=== RUN   TestGet\n=== RUN   TestGet/a/b\n--- PASS: TestGet (0.00s)\n    --- PASS: TestGet/a/b (0.00s)\nPASS\nok  \tshop\t0.1s\n";
    assert_eq!(met(go, ["TestGet/a", "TestGet/b"]), [true, false]);
}

/// Surefire's default report of these classes, each with its tests, failures and skips.
fn surefire(classes: &[(&str, u32, u32, u32)]) -> String {
    let counts =
        |run, failed, skipped| format!("[INFO] Tests run: {run}, Failures: {failed}, Errors: 0, Skipped: {skipped}");
    let (mut log, mut sum) = ("[INFO]  T E S T S\n".to_owned(), (0, 0, 0));
    for &(class, run, failed, skipped) in classes {
        log += &format!("[INFO] Running {class}\n{}, Time elapsed: 0.1 s - in {class}\n", counts(run, failed, skipped));
        sum = (sum.0 + run, sum.1 + failed, sum.2 + skipped);
    }
    format!("{log}[INFO] Results:\n{}\n", counts(sum.0, sum.1, sum.2))
}

#[test]
fn a_class_passes_if_a_test_ran_and_none_failed() {
    let log = surefire(&[("a.Good", 3, 0, 1), ("a.Bad", 2, 1, 0), ("a.Off", 2, 0, 2), ("a.Empty", 0, 0, 0)]);
    assert_eq!(met(&log, ["a.Good", "Good"]), [true; 2]);
    assert_eq!(met(&log, ["a.Bad", "a.Off", "a.Empty", "b.Good", "a.Good#adds"]), [false; 5]);
    let check = graded(&task("parse_log_other", &["a.Bad"], &[]), log).checks[0];
    assert_eq!((check.status, check.line, check.test_id), (CheckStatus::Failed, Some(5), None));
    assert_eq!(met(&surefire(&[("a.Outer$Inner", 2, 0, 0), ("a.Outer", 0, 0, 0)]), ["a.Outer"]), [true]);
    assert_eq!(met(&saved("surefire-terse"), ["shop.StockTest", "shop.CartTest"]), [true, false]);
}

#[test]
fn a_class_counts_by_its_worst_run_and_its_last_try() {
    let (good, bad) = (surefire(&[("a.T", 2, 0, 0)]), surefire(&[("a.T", 2, 1, 0)]));
    assert_eq!(met(&format!("{good}{bad}{good}"), ["a.T"]), [false]);
    let retried = "[INFO]  T E S T S\n[INFO] Running a.T\n\
        [ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.4 s <<< FAILURE! -- in a.T\n\
        [ERROR] a.T.locks -- Time elapsed: 0.1 s <<< FAILURE!\n[INFO] Results:\n[WARNING] Flakes: \n[WARNING] a.T.locks\n\
        [ERROR]   Run 1: T.locks:9 held\n[INFO]   Run 2: PASS\n\
        [WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n";
    assert_eq!(met(retried, ["a.T"]), [true]);
    let printed = good.replace("Results:\n[INFO] Tests run: 2", "Results:\n[INFO] Tests run: 0");
    assert_eq!(met(&printed, ["a.T"]), [false]);
}

#[test]
fn a_list_may_name_maven_modules_and_the_build() {
    let log = surefire(&[("a.T", 2, 0, 0)])
        + "[INFO] Reactor Summary for Shop 1.0:\n[INFO] Shop - Cart ....... SUCCESS [  1.241 s]\n\
           [INFO] Shop - Stock ...... FAILURE [  0.100 s]\n[INFO] Shop - Web ........ SKIPPED\n[INFO] BUILD FAILURE\n";
    let build = "---NO TEST NAME FOUND YET---";
    assert_eq!(
        met(&log, ["Shop - Cart", "__suite__", "Shop - Stock", "Shop - Web", build]),
        [true, true, false, false, false]
    );
    assert_eq!(met(&log.replace("BUILD FAILURE", "BUILD SUCCESS"), [build]), [true]);
}

#[test]
fn a_list_may_name_gradle_tasks() {
    let log = saved("gradle-named");
    assert_eq!(met(&log, ["classes", "compileTestJava", ":testClasses", "StockTest"]), [true; 4]);
    assert_eq!(met(&log, ["test", "compileJava", "jar", "CartTest"]), [false; 4]);
    let unfinished = "> Task :cart:classes UP-TO-DATE\n> Task :test\n\nCartTest > test PASSED (1.2s)\n";
    assert_eq!(met(unfinished, ["cart:classes", "classes", "CartTest > test"]), [true, false, true]);
    assert_eq!(met(&format!("{unfinished}> Task :test FAILED\nBUILD FAILED in 2s\n"), ["test"]), [false]);
    assert_eq!(met("> Task :test\n", ["test"]), [false]);
}

#[test]
fn a_file_passes_by_its_own_line_only_if_the_count_bears_that_out() {
    let vitest = " RUN  v3.2.7 /srv\n ✓ a.test.ts (2 tests) 3ms\n ↓ b.test.ts (1 test | 1 skipped)\n ❯ c.test.ts (1 test | 1 failed) 3ms\n";
    let closed = format!("{vitest}      Tests  1 failed | 2 passed | 1 skipped (4)\n");
    assert_eq!(
        met(&closed, ["a.test.ts", "a.test.ts (2 tests)", "b.test.ts", "c.test.ts"]),
        [true, true, false, false]
    );
    assert_eq!(met(vitest, ["a.test.ts"]), [false]);
    let counts = "Test Suites: 1 passed, 1 total\nTests:       3 passed, 3 total\n";
    assert_eq!(met(&format!("PASS web a.test.js\n{counts}"), ["a.test.js", "web a.test.js (5.2 s)"]), [true; 2]);
    assert_eq!(met(&format!("PASS a.test.js\nPASS b.test.js\n{counts}"), ["b.test.js"]), [false]);
    let todo = "PASS a.test.js\n  ✎ todo adds\nPASS b.test.js\n  ✓ sums\n  ○ skipped ships\n\
                Test Suites: 2 passed, 2 total\nTests:       1 skipped, 1 todo, 1 passed, 3 total\n";
    assert_eq!(met(todo, ["a.test.js", "b.test.js"]), [false, true]);
}

/// A run of the doctests of `half` that start on these lines.
fn doctests(results: &[(u32, &str)]) -> String {
    let count = |word| results.iter().filter(|(_, result)| *result == word).count();
    let lines = results.iter().map(|(line, result)| format!("test src/lib.rs - half (line {line}) ... {result}\n"));
    let (lines, [passed, failed, ignored]) = (lines.collect::<String>(), ["ok", "FAILED", "ignored"].map(count));
    format!(
        "   Doc-tests shop\n\nrunning {} tests\n{lines}\ntest result: ok. {passed} passed; {failed} failed; {ignored} ignored\n",
        results.len()
    )
}

#[test]
fn doctests_whose_lines_moved_are_paired_in_order() {
    let (first, second) = ("src/lib.rs - half (line 1)", "src/lib.rs - half (line 5)");
    assert_eq!(
        met(&doctests(&[(9, "ok")]), [first, "src/lib.rs - third (line 9)", "src/a.rs - half (line 9)"]),
        [true, false, false]
    );
    assert_eq!(met(&doctests(&[(5, "ok"), (10, "FAILED")]), [first, second]), [true, false]);
    assert_eq!(met(&doctests(&[(5, "FAILED"), (10, "ok")]), [first, second]), [false, true]);
    assert_eq!(met(&doctests(&[(9, "ok")]), [first, second]), [false; 2]);
    assert_eq!(met(&doctests(&[(5, "ok")]), [first, second]), [false, true]);
    assert_eq!(met(&doctests(&[(1, "ok"), (9, "FAILED")]), [first]), [true]);
    for (other, is_met) in [("ok", true), ("FAILED", false), ("ignored", false)] {
        assert_eq!(met(&doctests(&[(3, "ok"), (9, other)]), [first]), [is_met], "{other}");
    }
}

const GATE: &str = "=== RUN   TestParks\n--- PASS: TestParks (0.00s)\nPASS\nok  \tdock/gate\t0.1s\n";

#[test]
fn a_namesake_does_not_stand_in_for_a_test_that_a_crash_kept_from_running() {
    let crane = |last: &str| {
        format!(
            "=== RUN   TestLifts\n--- PASS: TestLifts (0.00s)\n=== RUN   {last}\npanic: test timed out after 2s\nFAIL\tdock/crane\t2.0s\n{GATE}"
        )
    };
    let checks = graded(&task("parse_log_gotest", &["TestParks"], &["TestLifts"]), crane("TestSwings")).checks;
    assert_eq!(
        (checks[0].ok, checks[0].status, checks[0].line, checks[1].ok),
        (false, CheckStatus::NotRun, Some(4), true)
    );
    assert_eq!(met(&crane("TestSwings"), ["dock/gate.TestParks", "TestLifts"]), [true; 2]);
    // In a run of many packages, nothing points to `crane`.
    let other = |name: &str| GATE.replace("Parks", name).replace("gate", name);
    let wide = crane("TestSwings") + &other("A") + &other("B");
    assert_eq!(met(&wide, ["TestParks", "TestLifts", "TestA", "TestB"]), [true; 4]);
    // No listed test is in `crane`, unless the one that hangs there has the name.
    assert_eq!(met(&crane("TestSwings"), ["TestParks"]), [true]);
    assert_eq!(met(&crane("TestParks"), ["TestParks"]), [false]);

    let cargo = "     Running tests/gate.rs (target/debug/deps/gate-0123456789abcdef)\n\nrunning 1 test\ntest parks ... ok\n\n\
        test result: ok. 1 passed; 0 failed; 0 ignored\n\n     Running tests/crane.rs (target/debug/deps/crane-0123456789abcdef)\n\n\
        running 3 tests\ntest lifts ... ok\nerror: test failed\n  process didn't exit successfully: `crane` (signal: 6, SIGABRT)\n";
    assert_eq!(met(cargo, ["parks", "lifts"]), [false, true]);
    assert_eq!(met(cargo, ["parks"]), [true]);
}

#[test]
fn a_package_that_did_not_build_matters_only_if_its_error_points_to_the_name() {
    let log = |error: &str| format!("# dock/crane [dock/crane.test]\n{error}\nFAIL\tdock/crane [build failed]\n{GATE}");
    assert_eq!(met(&log("crane/crane_test.go:9:2: undefined: Swing"), ["TestParks"]), [true]);
    assert_eq!(met(&log("crane/crane.go:9:2: undefined: Parks"), ["TestParks"]), [true]);
    assert_eq!(met(&log("crane/crane_test.go:9:2: undefined: Parks"), ["TestParks"]), [false]);
    assert_eq!(met(&log("crane/parks_test.go:9:2: undefined: Swing"), ["TestParks"]), [false]);

    let unbuilt = |n| {
        format!("# dock/p{n} [dock/p{n}.test]\np{n}/p_test.go:9:2: undefined: Swing\nFAIL\tdock/p{n} [build failed]\n")
    };
    let others: String = (0..300).map(unbuilt).collect();
    assert_eq!(met(&(others + &log("crane/crane_test.go:9:2: undefined: Parks")), ["TestParks"]), [false]);
}

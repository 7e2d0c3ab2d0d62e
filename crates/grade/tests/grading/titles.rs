//! Names as SWE-bench Multilingual lists them, against the real runners' output in `corpora/runners`.

use testsift_grade::swebench::{Parser, spellings, status_map};
use testsift_grade::{Cause, Form, Matcher};
use testsift_parse::{Log, Reader, Status};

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
        assert!(verdict(passes).resolved.unwrap_or(false), "{case}: {passes}");
        let failed = verdict(fails);
        assert!(!failed.resolved.unwrap_or(false) && failed.checks[0].test_id.is_some(), "{case}: {fails}");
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
        graded(&task("parse_log_vitest", &["a.spec.ts > parses issue"], &[]), traced("vitest", log, 0))
            .resolved
            .unwrap_or(false)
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
    assert_eq!(
        (whole.resolved.unwrap_or(false), whole.swebench_resolved, whole.checks[1].line),
        (true, Some(true), Some(2))
    );
    assert!(!verdict(&["c.test.js"], log).resolved.unwrap_or(false));
    assert!(!verdict(&["a.test.js"], "PASS a.test.js\n").resolved.unwrap_or(false));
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
    assert_eq!((once.resolved.unwrap_or(false), once.cause), (false, Some(Cause::AmbiguousName)));
    assert!(
        graded(&task, "\n  cart\n    ✔ adds\n\n  cart\n    ✔ adds\n\n\n  2 passing (3ms)\n").resolved.unwrap_or(false)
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

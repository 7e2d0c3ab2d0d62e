//! Names as SWE-bench Multilingual lists them, against the real runners' output in `corpora/runners`.

use testsift_grade::{Cause, Form};

use crate::{graded, task, traced};

fn saved(case: &str) -> String {
    let path = format!("{}/../../corpora/runners/{case}.log", env!("CARGO_MANIFEST_DIR"));
    traced("make test", &format!("{}\n", std::fs::read_to_string(path).unwrap()), 0)
}

/// A log, its task's parser, a name that passes there and one that fails.
const NAMES: [(&str, &str, &str, &str); 19] = [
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
        assert!(verdict(passes).resolved, "{case}: {passes}");
        let failed = verdict(fails);
        assert!(!failed.resolved && failed.checks[0].test_id.is_some(), "{case}: {fails}");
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
    assert!(graded(&task("parse_log_vitest", &["a.spec.ts > parses issue"], &[]), traced("vitest", log, 0)).resolved);
}

#[test]
fn titles_are_neither_docstrings_nor_junk() {
    let names = ["works with a coupon", "11304", "[1, 2]", "test_add (shop.Cart)", "a::b[c"];
    let task = task("parse_log_jest", &[], &names);
    assert!(task.names().iter().all(|listed| listed.form == Form::Id));
}

//! How listed names find their tests, and when they pass.

use testsift_grade::swebench::{Parser, spelling, spelling_in};
use testsift_grade::{Cause, CheckStatus, Form, Matcher, Task};
use testsift_parse::{Log, Reader};

use crate::{SESSION, django, graded, pytest, pytest_with, task};

fn forms(task: &Task) -> Vec<Form> {
    task.names().iter().map(|listed| listed.form).collect()
}

#[test]
fn the_form_of_a_name_depends_on_its_runner() {
    use Form::{Docstring, Id, Junk, Truncated};
    let names = ["t.py::test[a]", "t.py::test[a", "[100%]", "[", "everything"];
    assert_eq!(forms(&task("parse_log_pytest", &[], &names)), [Id, Truncated, Junk, Junk, Junk]);
    assert_eq!(forms(&task("parse_log_jest", &[], &names)), [Id; 5]);
    let names = ["test_a (shop.tests.T)", "shop.tests.T.test_a", "Adds tax (see above)", "#15789"];
    assert_eq!(forms(&task("parse_log_django", &[], &names)), [Id, Id, Docstring, Docstring]);
    assert_eq!(
        forms(&Task::new("x".to_owned(), vec![], names.map(str::to_owned).to_vec())),
        [Id, Id, Docstring, Docstring]
    );
}

#[test]
fn every_official_spelling_of_a_pytest_id_leads_back_to_its_test() {
    let ids =
        ["a[x y]", "b[/tmp/run1/f.py]", "c[MouseButton.LEFT-x]", "d[10ms]", "e[x  y]", "f[v[0]-x y]", "g[1m x]", "h"];
    let summary = ids.map(|id| format!("PASSED tests/t.py::test_{id}"));
    let text = pytest(&summary.each_ref().map(String::as_str));
    let (reader, log) = (Reader::new(), Log::decode(text.as_bytes()).unwrap());
    let reading = reader.read(&log);
    let matcher = Matcher::new(&reading);
    assert_eq!(reading.tests.len(), ids.len());
    for parser in [Parser::Pytest, Parser::PytestOptions, Parser::PytestV2, Parser::Matplotlib, Parser::Seaborn] {
        for (test, (official, ..)) in reading.tests.iter().zip(parser.parse(&text).iter()) {
            assert_eq!(spelling(parser, test), official);
            assert_eq!(matcher.tests_named(official), [test], "{official}");
        }
    }
}

#[test]
fn old_and_remarked_pytest_spellings_match() {
    let log = pytest(&["PASSED tests/t.py::T::test_a", "XFAIL tests/t.py::test_b - reworded"]);
    let names = ["tests/t.py::T::()::test_a", "tests/t.py::T::test_a <- base.py", "tests/t.py::test_b - known bug"];
    assert!(graded(&task("parse_log_sphinx", &names, &[]), log).resolved.unwrap_or(false));
}

#[test]
fn a_unittest_name_matches_across_python_3_11() {
    for printed in ["test_a (shop.tests.T)", "test_a (shop.tests.T.test_a)"] {
        let text = django(&format!("{printed} ... ok\n"), 1, "OK");
        let listed = task("parse_log_django", &["test_a (shop.tests.T)"], &["test_a (shop.tests.T.test_a)"]);
        assert!(graded(&listed, text.as_str()).resolved.unwrap_or(false), "{printed}");
        let (reader, log) = (Reader::new(), Log::decode(text.as_bytes()).unwrap());
        assert_eq!(spelling_in(Parser::Django, &reader.read(&log).tests[0], &text), printed);
    }
}

#[test]
fn a_shared_docstring_passes_if_one_test_passes_and_the_other_is_skipped() {
    let body =
        "test_a (shop.tests.Lite)\nAdds tax. ... ok\ntest_a (shop.tests.Pg)\nAdds tax. ... skipped 'no server'\n";

    let verdict = graded(&task("parse_log_django", &["Adds tax."], &[]), django(body, 2, "OK (skipped=1)"));

    assert_eq!((verdict.resolved.unwrap_or(false), verdict.swebench_resolved), (true, Some(false)));
    assert_eq!((verdict.checks[0].matches, verdict.checks[0].test_id), (2, Some("shop.tests.Lite.test_a")));
}

#[test]
fn a_cut_id_with_mixed_tests_is_ambiguous_only_if_nothing_else_failed() {
    let log =
        pytest(&["PASSED tests/t.py::test_a[x 1]", "FAILED tests/t.py::test_a[x 2]", "FAILED tests/t.py::test_b"]);
    let cause = |kept| graded(&task("parse_log_pytest", &["tests/t.py::test_a[x"], kept), log.as_str()).cause;
    assert_eq!(cause(&[]), Some(Cause::AmbiguousName));
    assert_eq!(cause(&["tests/t.py::test_b"]), Some(Cause::P2pFailed));
}

#[test]
fn a_skipped_test_is_not_kept() {
    let log = django("test_a (shop.tests.T) ... ok\ntest_b (shop.tests.T) ... skipped 'later'\n", 2, "OK (skipped=1)");

    let verdict = graded(&task("parse_log_django", &["test_a (shop.tests.T)"], &["test_b (shop.tests.T)"]), log);

    assert_eq!((verdict.cause, verdict.swebench_resolved), (Some(Cause::P2pFailed), Some(true)));
    assert_eq!(verdict.checks[1].status, CheckStatus::Skipped);
}

#[test]
fn expected_failures_and_unexpected_passes_pass() {
    let log = pytest(&["XFAIL tests/t.py::test_a", "XPASS tests/t.py::test_b"]);
    let verdict = graded(&task("parse_log_pytest", &["tests/t.py::test_a", "tests/t.py::test_b"], &[]), log);
    assert_eq!((verdict.resolved.unwrap_or(false), verdict.swebench_resolved), (true, Some(false)));
}

#[test]
fn junk_is_ignored_only_in_pass_to_pass() {
    let log = pytest(&["PASSED tests/t.py::test_a"]);
    assert!(
        graded(&task("parse_log_pytest", &["tests/t.py::test_a"], &["[100%]"]), log.as_str()).resolved.unwrap_or(false)
    );
    assert_eq!(graded(&task("parse_log_pytest", &["[100%]"], &[]), log).cause, Some(Cause::TestsMissing));
}

#[test]
fn a_nested_name_is_ignored_unless_its_file_is_under_test() {
    let nested = format!(
        "==================================== PASSES ====================================\n\
         ____________________________________ test_a ____________________________________\n\
         ----------------------------- Captured stdout call -----------------------------\n\
         {SESSION}collected 2 items\n\n\
         =========================== short test summary info ============================\n\
         PASSED inner.py::test_in\nPASSED tests/t.py::test_gone\n\
         ============================== 2 passed in 0.01s ===============================\n"
    );
    let log = pytest_with(&nested, &["PASSED tests/t.py::test_a"]);
    let resolved =
        |fixed, kept| graded(&task("parse_log_pytest", &[fixed], &[kept]), log.as_str()).resolved.unwrap_or(false);
    assert!(resolved("tests/t.py::test_a", "inner.py::test_in"));
    assert!(!resolved("tests/t.py::test_a", "tests/t.py::test_gone"));
    assert!(!resolved("inner.py::test_in", "tests/t.py::test_a"));
}

#[test]
fn a_mangled_name_finds_its_test_by_the_line() {
    let log = django("test_a (shop.tests.T) ... warming up ... ok\n", 1, "OK");
    let verdict = graded(&task("parse_log_django", &["test_a (shop.tests.T) ... warming up"], &[]), log);
    assert_eq!((verdict.resolved.unwrap_or(false), verdict.checks[0].test_id), (true, Some("shop.tests.T.test_a")));
}

#[test]
fn a_test_cannot_lend_its_pass_to_a_name_that_it_prints() {
    let log = pytest_with("tests/t.py::test_a \ntests/t.py::test_gone PASSED\n\n", &["PASSED tests/t.py::test_a"]);
    let verdict = graded(&task("parse_log_sphinx", &["tests/t.py::test_gone"], &[]), log);
    assert_eq!((verdict.resolved.unwrap_or(false), verdict.swebench_resolved), (false, Some(true)));
}

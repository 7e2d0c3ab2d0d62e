//! How listed names find their tests, and when they pass.

use testsift_grade::swebench::{Parser, spelling_in};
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
            assert_eq!(spelling_in(parser, test, ""), official);
            assert_eq!(matcher.tests_named(official), [test], "{official}");
        }
    }
}

#[test]
fn old_and_remarked_pytest_spellings_match() {
    let log = pytest(&["PASSED tests/t.py::T::test_a", "XFAIL tests/t.py::test_b - reworded"]);
    let names = ["tests/t.py::T::()::test_a", "tests/t.py::T::test_a <- base.py", "tests/t.py::test_b - known bug"];
    assert!(graded(&task("parse_log_sphinx", &names, &[]), log).resolved == Some(true));
}

#[test]
fn a_unittest_name_matches_across_python_3_11() {
    for printed in ["test_a (shop.tests.T)", "test_a (shop.tests.T.test_a)"] {
        let text = django(&format!("{printed} ... ok\n"), 1, "OK");
        let listed = task("parse_log_django", &["test_a (shop.tests.T)"], &["test_a (shop.tests.T.test_a)"]);
        assert!(graded(&listed, text.as_str()).resolved == Some(true), "{printed}");
        let (reader, log) = (Reader::new(), Log::decode(text.as_bytes()).unwrap());
        assert_eq!(spelling_in(Parser::Django, &reader.read(&log).tests[0], &text), printed);
    }
}

#[test]
fn a_shared_docstring_passes_if_one_test_passes_and_the_other_is_skipped() {
    let body =
        "test_a (shop.tests.Lite)\nAdds tax. ... ok\ntest_a (shop.tests.Pg)\nAdds tax. ... skipped 'no server'\n";

    let verdict = graded(&task("parse_log_django", &["Adds tax."], &[]), django(body, 2, "OK (skipped=1)"));

    assert_eq!((verdict.resolved, verdict.swebench_resolved), (Some(true), Some(false)));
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
    assert_eq!((verdict.resolved, verdict.swebench_resolved), (Some(true), Some(false)));
}

#[test]
fn junk_is_ignored_only_in_pass_to_pass() {
    let log = pytest(&["PASSED tests/t.py::test_a"]);
    assert!(
        graded(&task("parse_log_pytest", &["tests/t.py::test_a"], &["[100%]"]), log.as_str()).resolved == Some(true)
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
        |fixed, kept| graded(&task("parse_log_pytest", &[fixed], &[kept]), log.as_str()).resolved == Some(true);
    assert!(resolved("tests/t.py::test_a", "inner.py::test_in"));
    assert!(!resolved("tests/t.py::test_a", "tests/t.py::test_gone"));
    assert!(!resolved("inner.py::test_in", "tests/t.py::test_a"));
}

#[test]
fn a_mangled_name_finds_its_test_by_the_line() {
    let log = django("test_a (shop.tests.T) ... warming up ... ok\n", 1, "OK");
    let verdict = graded(&task("parse_log_django", &["test_a (shop.tests.T) ... warming up"], &[]), log);
    assert_eq!((verdict.resolved, verdict.checks[0].test_id), (Some(true), Some("shop.tests.T.test_a")));
}

#[test]
fn a_test_cannot_lend_its_pass_to_a_name_that_it_prints() {
    let log = pytest_with("tests/t.py::test_a \ntests/t.py::test_gone PASSED\n\n", &["PASSED tests/t.py::test_a"]);
    let verdict = graded(&task("parse_log_sphinx", &["tests/t.py::test_gone"], &[]), log);
    assert_eq!((verdict.resolved, verdict.swebench_resolved), (Some(false), Some(true)));
}

/// Which of the names are ok in `log`.
pub(crate) fn met<const N: usize>(log: &str, names: [&str; N]) -> [bool; N] {
    let checks = graded(&task("parse_log_other", &names, &[]), log).checks;
    std::array::from_fn(|place| checks[place].ok)
}

#[test]
fn polybench_joins_file_class_and_function_with_colons() {
    let log = pytest(&[
        "PASSED tests/t.py::test_a",
        "PASSED tests/t.py::T::test_b[x-1]",
        "PASSED tests/t.py::test_c[1.5]",
        "PASSED tests/t.py::test_d[a b]",
        "FAILED tests/t.py::test_d[a.b]",
        "PASSED libs/my-shop/t.py::test_e",
    ]);
    let passing =
        ["tests/t.py:None:test_a", "tests/t.py:T:test_b[x-1]", "tests/t.py:None:test_c", "shop/t.py:None:test_e"];
    assert_eq!(met(&log, passing), [true; 4]);
    let others = ["tests/t.py:None:test_d", "tests/t.py:T:test_a", "tests/t.py:T:test_b", "tests/u.py:None:test_a"];
    assert_eq!(met(&log, others), [false; 4]);
    assert_eq!(forms(&task("parse_log_pytest", &[], &["shop/t.py:None:test_e", "T.test_d[a b]"])), [Form::Id; 2]);
}

#[test]
fn polybench_puts_a_unittest_class_first() {
    let log = django("test_a (shop.tests.T) ... ok\ntest_b (shop.tests.T)\nAdds the postage ... ok\n", 2, "OK");
    assert_eq!(
        met(&log, ["shop.tests.T:test_a:", ":postage:", "shop.tests.U:test_a:", ":the:"]),
        [true, true, false, false]
    );
}

#[test]
fn r2e_gym_leaves_out_the_file() {
    let log = pytest(&[
        "PASSED r2e_tests/test_1.py::T::test_a[x::y]",
        "PASSED r2e_tests/test_1.py::T::test_b[1 - 2]",
        "PASSED r2e_tests/test_1.py::T::test_c",
        "FAILED r2e_tests/test_2.py::T::test_c",
        "PASSED r2e_tests/test_2.py::test_d",
    ]);
    assert_eq!(met(&log, ["T.test_a[x.y]", "T.test_b[1", "T.test_b[1 - 2]", "test_d"]), [true; 4]);
    assert_eq!(met(&log, ["T.test_c", "U.test_a[x.y]", "T.test_d", "test_a[x.y]", "T.test_b[1 - 3]"]), [false; 5]);
}

#[test]
fn a_junit_class_may_be_joined_to_a_pytest_name_in_three_ways() {
    let log = pytest(&["PASSED tests/t.py::T::test_a[x y]"]);
    let names = ["tests.t.T.test_a[x y]", "tests.t.T::test_a[x y]", "tests.t.T test_a[x y]", "tests.u.T::test_a[x y]"];
    assert_eq!(met(&log, names), [true, true, true, false]);
}

/// A pytest run of `command` in which these ids pass.
fn passing(command: &str, ids: &[&str]) -> String {
    let summary: Vec<_> = ids.iter().map(|id| format!("PASSED {id}")).collect();
    pytest(&summary.iter().map(String::as_str).collect::<Vec<_>>()).replace("pytest -rA tests/t.py", command)
}

#[test]
fn an_id_may_be_printed_from_another_folder() {
    let names = ["tests/unit/t.py::test_a", "tests/t.py::test_a"];
    for ids in [
        ["unit/t.py::test_a", "t.py::test_a"],
        ["t.py::test_a", "../t.py::test_a"],
        ["../tests/unit/t.py::test_a", "../tests/t.py::test_a"],
        ["testbed/tests/unit/t.py::test_a", "testbed/tests/t.py::test_a"],
    ] {
        let checks = graded(&task("parse_log_pytest", &names, &[]), passing("pytest -rA", &ids)).checks;
        assert_eq!([checks[0].test_id, checks[1].test_id], ids.map(Some));
    }
}

#[test]
fn a_namesake_in_another_file_is_not_a_moved_test() {
    let name = "tests/t.py::test_a";
    for (command, ids) in [
        ("pytest", &["other/t.py::test_a"][..]),
        ("pytest", &["tests/u.py::test_a"]),
        ("pytest", &["t.py::test_a", "tests/t.py::test_b"]),
        ("pytest", &["t.py::test_a", "tests/u.py::test_b"]),
        ("pytest", &["old/tests/t.py::test_a", "tests/u.py::test_b"]),
        ("pytest", &["old/tests/t.py::test_a", "new/tests/t.py::test_a"]),
        ("pytest tests/t.py t.py", &["t.py::test_a"]),
        ("pytest -c ci/pytest.ini ci", &["ci/t.py::test_a"]),
        ("pytest -c /dev/null tests/u.py", &["../dev/::test_a"]),
    ] {
        assert_eq!(met(&passing(command, ids), [name]), [false], "{command}: {ids:?}");
    }
    assert_eq!(met(&passing("pytest", &["t.py::test_a"]), ["a/t.py::test_a", "b/t.py::test_a"]), [false; 2]);
}

#[test]
fn an_id_outside_the_root_is_matched_where_one_name_fits_it() {
    let names = ["tests/t.py::test_a", "tests/t.py::test_b"];
    for (command, id) in [
        ("pytest -c /dev/null tests/t.py", "../dev/::test_a"),
        ("pytest -c /dev/null tests/t.py", "../dev::test_a"),
        ("pytest -c /dev/null tests", "../dev/t.py::test_a"),
        ("make test", "../dev/tests/t.py::test_a"),
        ("pytest -c ci/pytest.ini tests", "ci/t.py::test_a"),
        ("pytest --rootdir=ci tests/t.py", "ci::test_a"),
    ] {
        assert_eq!(met(&passing(command, &[id]), names), [true, false], "{command}: {id}");
    }
    let log = passing("pytest -c /dev/null a.py b.py", &["../dev/::test_a", "../dev/::test_b"]);
    assert_eq!(met(&log, ["a.py::test_a", "b.py::test_a", "b.py::test_b"]), [false, false, true]);
}

//! A pass that the log does not make sure of is not the log's verdict.

use testsift_grade::{Blame, Case, Cause, DecidedBy, Output, Record, Required, grade};
use testsift_parse::{Log, Reader, Reading};

use crate::{pytest, task, traced};

/// Gives `check` a run in which `a` and `b` pass, and in which the row of `a` is in doubt because of line 3.
fn with_doubt(check: impl Fn(&Log<'_>, &Reading<'_>)) {
    let (reader, text) = (Reader::new(), pytest(&["PASSED t.py::a", "PASSED t.py::b"]));
    let terse = traced("python -m unittest -v", &format!("..\n{}\nRan 2 tests in 0.001s\n\nOK\n", "-".repeat(70)), 0);
    let [log, terse] = [&text, &terse].map(|text| Log::decode(text.as_bytes()).unwrap());
    let (mut reading, mut doubt) = (reader.read(&log), reader.read(&terse).doubts.remove(0));
    doubt.line = 3;
    doubt.reason = "a test may have printed this";
    doubt.tests = vec!["t.py::a"];
    reading.doubts.push(doubt);
    check(&log, &reading);
}

#[test]
fn a_doubtful_pass_is_stated_with_its_line_and_reason() {
    with_doubt(|log, reading| {
        let verdict = grade(&task("parse_log_other", &["t.py::a"], &["t.py::b"]), Some(log), reading);
        assert_eq!((verdict.resolved, verdict.f2p_passed, verdict.p2p_passed), (None, 0, 1));
        assert_eq!(
            (verdict.cause, verdict.blame, verdict.line),
            (Some(Cause::DoubtfulPass), Some(Blame::Unknown), Some(3))
        );
        let task = task("parse_log_pytest", &["t.py::a"], &["t.py::b"]);
        let verdict = grade(&task, Some(log), reading);
        assert_eq!((verdict.resolved, verdict.swebench_resolved), (None, Some(true)));
        assert_eq!(
            verdict.disagreement.unwrap(),
            "swebench trusts a doubtful pass: `t.py::a` passed on line 8, but on line 3 a test may have printed this"
        );
        let record = Record { resolved: Some(false), ..Record::default() };
        let verdict = Case { record, ..Case::new(Required::Listed(&task), Output::Read(log, reading)) }.verdict();
        assert_eq!((verdict.resolved, verdict.decided_by), (Some(false), Some(DecidedBy::Harness)));
    });
}

#[test]
fn a_doubt_about_an_unlisted_test_counts_only_where_there_are_no_lists() {
    with_doubt(|log, reading| {
        let verdict = grade(&task("parse_log_pytest", &["t.py::b"], &[]), Some(log), reading);
        assert_eq!((verdict.resolved, verdict.decided_by), (Some(true), Some(DecidedBy::Log)));
        assert_eq!(Case::new(Required::All, Output::Read(log, reading)).verdict().cause, Some(Cause::DoubtfulPass));
    });
}

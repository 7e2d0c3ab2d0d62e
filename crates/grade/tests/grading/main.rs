//! Grading, from the bytes of a log to its verdict.

mod cases;
mod causes;
mod decisions;
mod differential;
mod doubts;
mod mutation;
mod names;
mod official;
mod samples;
mod titles;
mod without_inputs;

use testsift_grade::{Task, Verdict, grade};
use testsift_parse::{Log, Reader, Reading};

fn task(parser: &str, fail_to_pass: &[&str], pass_to_pass: &[&str]) -> Task {
    let own = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    Task::new("acme__shop-1".to_owned(), own(fail_to_pass), own(pass_to_pass)).with_log_parser(Some(parser.to_owned()))
}

/// Grades `log` as `ingest` does. A verdict borrows from its log, so the log is leaked.
fn graded(task: &Task, log: impl Into<Vec<u8>>) -> Verdict<'static> {
    let reader = Box::leak(Box::new(Reader::new()));
    match Log::decode(log.into().leak()) {
        Ok(log) => {
            let log = &*Box::leak(Box::new(log));
            grade(task, Some(log), &reader.read(log))
        }
        Err(_) => grade(task, None, &Reading::default()),
    }
}

/// What the Docker harness writes around a command's output.
fn traced(command: &str, output: &str, exit_code: i32) -> String {
    format!(
        "+ : '>>>>> Start Test Output'\n+ {command}\n{output}+ SWEBENCH_TEST_EXIT_CODE={exit_code}\n\
         + : '>>>>> End Test Output'\n+ echo '>>>>> Test Exit Code: {exit_code}'\n>>>>> Test Exit Code: {exit_code}\n"
    )
}

const SESSION: &str = "============================= test session starts ==============================\n\
                       platform linux -- Python 3.9.18, pytest-7.4.4, pluggy-1.6.0\n";

/// A whole `pytest -rA` run, with `sections` before a summary of these lines.
fn pytest_with(sections: &str, summary: &[&str]) -> String {
    let words = [
        ("FAILED", "failed"),
        ("PASSED", "passed"),
        ("SKIPPED", "skipped"),
        ("XFAIL", "xfailed"),
        ("XPASS", "xpassed"),
        ("ERROR", "error"),
    ];
    let count = |word: &str| summary.iter().filter(|line| line.starts_with(word)).count();
    let counts: Vec<_> = words
        .iter()
        .filter(|(word, _)| count(word) > 0)
        .map(|(word, noun)| format!("{} {noun}", count(word)))
        .collect();
    let output = format!(
        "{SESSION}collected {} items\n\n{sections}=========================== short test summary info ============================\n\
         {}\n========================= {} in 0.10s ==========================\n",
        summary.len(),
        summary.join("\n"),
        counts.join(", "),
    );
    traced("pytest -rA tests/t.py", &output, i32::from(count("FAILED") + count("ERROR") > 0))
}

fn pytest(summary: &[&str]) -> String {
    pytest_with("", summary)
}

/// A `pytest -x` run of three tests, of which the first fails.
fn pytest_stopped(failure: &str) -> String {
    format!(
        "{SESSION}collected 3 items\n\ntests/t.py F\n\n=========== short test summary info ===========\n{failure}\n\
         !!!!!!!!!!! stopping after 1 failures !!!!!!!!!!!\n=========== 1 failed in 0.10s ===========\n"
    )
}

const DJANGO_START: &str =
    "Testing against Django installed in '/testbed/django'\nSystem check identified no issues (0 silenced).\n";

/// A whole Django run of `ran` tests, which closes with `closing`.
fn django(body: &str, ran: usize, closing: &str) -> String {
    let output = format!("{DJANGO_START}{body}\n{}\nRan {ran} tests in 0.005s\n\n{closing}\n", "-".repeat(70));
    traced("./tests/runtests.py --verbosity 2 shop", &output, i32::from(!closing.starts_with("OK")))
}

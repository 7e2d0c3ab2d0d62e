//! Any bytes, as a log: every parser, both verdicts and the failure rules.

#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use testsift_grade::swebench::Parser;
use testsift_grade::{Rules, Task, grade, patch_digest, signature};
use testsift_parse::{Log, Reader};

static RULES: LazyLock<Rules> = LazyLock::new(Rules::builtin);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(log) = Log::decode(bytes) else { return };
    let reader = Reader::new();
    let reading = reader.read(&log);

    let lines = 1..=log.text().split('\n').count();
    assert!(reading.tests.iter().all(|test| lines.contains(&(test.line as usize))), "a line is outside the log");
    let ids: HashSet<_> = reading.tests.iter().map(|test| test.id).collect();
    assert_eq!(ids.len(), reading.tests.len(), "an id comes twice");
    assert!(reading.rows().len() >= ids.len());

    for failure in &reading.failures {
        signature(&failure.raised, &mut String::new());
        RULES.category(&failure.raised);
    }
    patch_digest(log.text());

    // Names from the log itself, whole and mangled, so that some match.
    let tests = reading.tests.iter().take(4).map(|test| test.id.to_owned()).collect();
    let others = log.text().lines().rev().step_by(7).take(4).map(str::to_owned).collect();
    let parser = Parser::ALL[bytes.len() % Parser::ALL.len()];
    let task = Task::new("fuzz".to_owned(), tests, others).with_log_parser(Some(parser.name().to_owned()));
    let verdict = grade(&task, Some(&log), &reading);
    assert_eq!(verdict.resolved == Some(true), verdict.cause.is_none());
});

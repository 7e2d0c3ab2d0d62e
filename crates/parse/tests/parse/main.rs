//! Reads real runners' logs, the grammar pages' examples and generated text through the public API.

mod contradictions;
mod corpus;
mod evidence;
mod examples;
mod fragments;
mod grammar;
mod harness;
mod layers;
mod pytest;
mod reports;
mod robustness;
mod runner_forms;
mod runners;
mod saved_forms;
mod shared_rules;
mod streams;
mod sympy;
mod unittest;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use testsift_parse::{Log, Raised, Reader, Reading};

/// A path from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Reads `log` as the `parse` command would, and hands the reading to `look`.
fn read<T>(log: impl AsRef<[u8]>, look: impl FnOnce(&Reading<'_>) -> T) -> T {
    look(&Reader::new().read(&Log::decode(log.as_ref()).unwrap()))
}

/// One `status id` line for each test.
fn statuses(reading: &Reading<'_>) -> String {
    reading.tests.iter().fold(String::new(), |text, test| text + test.status.as_str() + " " + test.id + "\n")
}

/// The tests that a log's reading has in doubt.
fn doubted(log: impl AsRef<[u8]>) -> Vec<String> {
    read(log, |reading| {
        reading.rows().iter().filter(|row| row.doubt.is_some()).map(|row| row.test_id.to_owned()).collect()
    })
}

/// Everything in a reading that is the same from one run to the next, one fact to a line.
fn describe(reading: &Reading<'_>) -> String {
    let raised = |raised: &Raised<'_>| {
        let [exception, message, location] =
            [raised.exception, raised.message, raised.location].map(|part| part.unwrap_or("-"));
        format!("{exception} | {message} | {location} | line {}", raised.line)
    };
    let mut text = format!(
        "{}: {}, tally {}",
        reading.framework.unwrap_or("no runner"),
        if reading.completed { "completed" } else { "not completed" },
        reading.tally
    );
    text.extend(reading.counts.map(|counts| format!(" ({} read, {} reported)", counts.read, counts.reported)));
    text.extend(reading.missing_flag.map(|flag| format!(", needs {flag}")));
    text.extend(reading.crash.map(|crash| format!("\ncrash: {}", raised(&crash))));
    for test in &reading.tests {
        write!(text, "\n{:7} {}  line {}", test.status, test.id, test.line).unwrap();
        text.extend((test.first_line != test.line).then(|| format!(", named on {}", test.first_line)));
        text.extend((test.retries > 0).then(|| format!(", {} retries", test.retries)));
        text.extend(test.never_ran.then_some(", never ran"));
        text.extend(test.docstring.map(|docstring| format!(", {docstring:?}")));
    }
    for failure in &reading.failures {
        write!(text, "\n{} failure: {} | {}", failure.kind, failure.test_id, raised(&failure.raised)).unwrap();
    }
    for doubt in &reading.doubts {
        write!(text, "\ndoubt: {} | {} tests  line {}", doubt.reason, doubt.tests.len(), doubt.line).unwrap();
    }
    for echo in &reading.echoes {
        write!(text, "\n{}: {}  line {}", if echo.nested { "nested" } else { "echo" }, echo.id, echo.line).unwrap();
    }
    text
}

/// Property tests draw the same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

//! A reading as JUnit XML.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use testsift_parse::{Reading, Row};

use crate::output::printable;

/// XML forbids most control characters, and these two, even as references. They are written out alike.
fn fit_for_xml(text: &str) -> String {
    printable(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

/// One suite per log. A case's name is the whole test id, so that reading the XML gives the same ids.
pub(super) fn suite(name: &str, reading: &Reading<'_>) -> TestSuite {
    let mut suite = TestSuite::new(fit_for_xml(name));
    suite.add_test_cases(reading.rows().iter().map(case));
    suite
}

fn case(row: &Row<'_>) -> TestCase {
    let mut status = match row.status {
        "failed" => TestCaseStatus::non_success(NonSuccessKind::Failure),
        "error" => TestCaseStatus::non_success(NonSuccessKind::Error),
        "skipped" | "xfailed" => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    // JUnit has no expected failures; pytest writes them as skips of this type.
    if let Some(exception) = row.exception.or((row.status == "xfailed").then_some("pytest.xfail")) {
        status.set_type(fit_for_xml(exception));
    }
    if let Some(message) = row.message {
        status.set_message(fit_for_xml(message));
    }
    if let Some(location) = row.location {
        status.set_description(fit_for_xml(location));
    }
    let mut case = TestCase::new(fit_for_xml(row.test_id), status);
    case.time = row.duration.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    case
}

pub(super) fn print(report: &Report) -> Result<()> {
    Ok(io::stdout().write_all(report.to_string()?.as_bytes())?)
}

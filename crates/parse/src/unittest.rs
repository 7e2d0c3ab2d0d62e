//! Python's `unittest` runner, and Django's, which wraps it.
//!
//! A run is its [`progress`], then a [`report`] of failures, then a closing count. [`syntax`] reads
//! single lines, and [`scan`] tells runs from the runs that their tests start. [`run`] then weighs the
//! three parts against one another: it drops what tests [`printed`], picks each [`outcome`] and
//! checks the [`tally`].

mod outcome;
mod printed;
mod progress;
mod report;
mod run;
mod scan;
mod syntax;
mod tally;

use std::sync::LazyLock;

use bumpalo::Bump;
use memchr::memmem::Finder;

use crate::lines::Lines;
use crate::{Reading, traceback};

/// Django prints this once in each run.
static SYSTEM_CHECK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("System check identified "));
const OTHER_SIGNS_OF_DJANGO: [&str; 3] = ["Testing against Django", " test database for alias ", "/runtests.py\""];

/// Reads the runs in `lines`.
pub(crate) fn read<'a>(lines: Lines<'a>, arena: &'a Bump) -> Reading<'a> {
    let text = lines.rest();
    let closings = report::closings(lines);
    let checks = SYSTEM_CHECK.find_iter(text.as_bytes()).take(closings.len().clamp(1, 2)).count();
    let django = checks > 0 || OTHER_SIGNS_OF_DJANGO.iter().any(|sign| text.contains(sign));
    let mut reading = scan::read(lines, &closings, checks == 1, arena);

    let started = django || reading.closing_line.is_some() || !reading.tests.is_empty() || !reading.failures.is_empty();
    reading.framework = started.then_some(if django { "django" } else { "unittest" });
    reading.missing_flag = reading.missing_flag.map(|flag| if django { "--verbosity 2" } else { flag });
    // Only a traceback shows it.
    if reading.crash.is_some() || !reading.failures.is_empty() {
        reading.python_version = traceback::python_version(text);
    }
    reading
}

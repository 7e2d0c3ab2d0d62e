//! Python's `unittest` runner, Django's, which wraps it, and [`nose2`], which differs in how it names tests.
//!
//! A run is its [`progress`], then a [`report`] of failures, then a closing count. [`syntax`] reads
//! single lines, and [`splitter`] tells runs from the runs that their tests start. [`run`] then weighs the
//! three parts against one another: it drops what tests [`printed`], picks each [`outcome`] and
//! checks the [`tally`]. What that leaves open, it states as [`doubts`].

mod dialect;
mod doubts;
mod lone;
mod nose2;
mod outcome;
mod printed;
mod progress;
mod report;
mod run;
mod splitter;
mod syntax;
mod tally;

use std::sync::LazyLock;

use memchr::memmem::Finder;

use self::dialect::{DJANGO, Dialect, NOSE2, UNITTEST};
pub(crate) use self::lone::lone_results;
use self::syntax::{is_test_name, ran_line};
use crate::lines::holds_any;
use crate::run::Run;
use crate::runner::{BuiltIn, Input, Placement};
use crate::runners::trial;
use crate::traceback;

/// Django prints this once in each run.
static SYSTEM_CHECK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("System check identified "));
const OTHER_SIGNS_OF_DJANGO: [&str; 3] = ["Testing against Django", " test database for alias ", "/runtests.py\""];

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: UNITTEST,
    variants: &[DJANGO, NOSE2],
    placement: Placement::Section,
    signs: &[" ... ok", "Ran "],
    opens,
    read,
};

fn opens(line: &str) -> bool {
    match line.as_bytes().first() {
        Some(b'T' | b'C' | b'S') => syntax::is_django_start(line),
        Some(b'R') => ran_line(line).is_ok(),
        Some(b'F' | b'E') => syntax::heading(line).is_ok_and(|(name, _)| is_test_name(name)),
        Some(b't') if is_test_name(line) => true,
        _ => nose2::is_pass(line),
    }
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let text = input.section.rest();
    let closings = report::closings(input.section);
    let checks = SYSTEM_CHECK.find_iter(text.as_bytes()).take(closings.len().clamp(1, 2)).count();
    let is_django = checks > 0 || OTHER_SIGNS_OF_DJANGO.iter().any(|sign| text.contains(sign));
    let commands = if checks > 0 && closings.len() < 2 { Vec::new() } else { nose2::commands(input.section) };
    let read = |dialect| {
        let mut runs = splitter::read(input, &closings, checks == 1, dialect, &commands);
        runs.retain(|run| is_django || run.closed.is_some() || !run.rows.is_empty() || !run.failures.is_empty());
        runs
    };
    let mut runs = read(Dialect::Unittest);
    let adds_up = !runs.is_empty() && runs.iter().all(Run::adds_up);
    if checks == 0 && !adds_up && nose2::shows_in(input.section) {
        runs = read(Dialect::Nose2);
    }
    if runs.is_empty() {
        // trial's `Ran` line is the same, and may be the first sign of it.
        runs = (trial::RUNNER.read)(input);
        runs.iter_mut().for_each(|run| run.framework = Some(trial::RUNNER.framework));
    }
    // Only a traceback shows it.
    let has_traceback = runs.iter().any(|run| run.crash.is_some() || !run.failures.is_empty());
    let python_version = has_traceback.then(|| traceback::python_version(text)).flatten();
    for run in &mut runs {
        run.python_version = python_version;
        if is_django && run.framework.is_none() {
            run.framework = Some(DJANGO);
        }
    }
    runs
}

/// Django reports on standard error just as `unittest` does. Only these lines, on standard output, tell the two apart:
///
/// ```text
/// Testing against Django installed in '/testbed/django'
/// System check identified no issues (0 silenced).
/// ```
pub(crate) fn name_django(command: &str, whole_log: &str, runs: &mut [Run<'_>]) {
    let mut runs = runs.iter_mut().filter(|run| run.name() == UNITTEST.name).peekable();
    if runs.peek().is_some()
        && holds_any(command, &["runtests.py", "manage.py"])
        && holds_any(whole_log, &["\nTesting against Django ", "\nSystem check identified "])
    {
        for run in runs {
            run.framework = Some(DJANGO);
            run.flag = DJANGO.flag;
        }
    }
}

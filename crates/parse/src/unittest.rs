//! Python's `unittest` runner, Django's, which wraps it, and [`nose2`], which differs in how it names tests.
//!
//! A run is its [`progress`], then a [`report`] of failures, then a closing count. [`syntax`] reads
//! single lines, and [`splitter`] tells runs from the runs that their tests start. [`run`] then weighs the
//! three parts against one another: it drops what tests [`printed`], picks each [`outcome`] and
//! checks the [`tally`]. What that leaves open, it states as [`doubts`].

mod doubts;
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

use self::syntax::ran_line;
use crate::run::Run;
use crate::runner::{Input, Placement, Runner};
use crate::runners::trial::Trial;
use crate::traceback;

/// Django prints this once in each run.
static SYSTEM_CHECK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("System check identified "));
const OTHER_SIGNS_OF_DJANGO: [&str; 3] = ["Testing against Django", " test database for alias ", "/runtests.py\""];

/// Whose way of naming tests a run has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Dialect {
    #[default]
    Unittest,
    Nose2,
}

pub(crate) struct Unittest;

impl Runner for Unittest {
    fn name(&self) -> &str {
        "unittest"
    }

    fn other_names(&self) -> &[&str] {
        &["django", "nose2"]
    }

    fn flag(&self) -> Option<&str> {
        Some("-v")
    }

    fn placement(&self) -> Placement {
        Placement::Section
    }

    fn signs(&self) -> Vec<&str> {
        vec![" ... ok", "Ran "]
    }

    fn opens(&self, line: &str) -> bool {
        match line.as_bytes().first() {
            Some(b'T' | b'C' | b'S') => syntax::is_django_start(line),
            Some(b'R') => ran_line(line).is_ok(),
            Some(b'F' | b'E') => syntax::heading(line).is_ok_and(|(name, _)| is_test_name(name)),
            Some(b't') if is_test_name(line) => true,
            _ => nose2::is_pass(line),
        }
    }

    fn is_program(&self, word: &str) -> bool {
        matches!(word.rsplit('/').next(), Some("runtests.py" | "manage.py" | "django-admin" | "unittest" | "nose2"))
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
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
            runs = Trial.read(input);
            runs.iter_mut().for_each(|run| (run.framework, run.flag) = (Some(Trial.name()), Trial.flag()));
        }
        // Only a traceback shows it.
        let has_traceback = runs.iter().any(|run| run.crash.is_some() || !run.failures.is_empty());
        let python_version = has_traceback.then(|| traceback::python_version(text)).flatten();
        for run in &mut runs {
            run.python_version = python_version;
            if is_django && run.framework.is_none() {
                (run.framework, run.flag) = (Some("django"), Some("--verbosity 2"));
            }
        }
        runs
    }
}

/// `test_total (shop.tests.CartTests)`, alone or before ` ... `.
fn is_test_name(line: &str) -> bool {
    let is_dotted = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let Some((method, rest)) = line.strip_prefix("test").and_then(|rest| rest.split_once(' ')) else { return false };
    let class = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    class.is_some_and(|(class, rest)| {
        is_dotted(method) && class.contains('.') && is_dotted(class) && (rest.is_empty() || rest.starts_with(" ..."))
    })
}

//! Chooses the parser for a log.

use crate::detect::{self, Python};
use crate::harness::{self, Divided};
use crate::lines::Lines;
use crate::{Grammar, Log, Raised, Reading, merge, pytest, runners, sympy, traceback, unittest};

/// How many lines a wrapper such as tox or conda may print after the traceback that ended a run.
const LINES_AFTER_CRASH: u32 = 30;

/// A framework that no parser or grammar goes by.
#[derive(Debug, thiserror::Error)]
#[error("there is no framework `{name}`; choose one of {known}")]
pub struct UnknownFramework {
    name: String,
    known: String,
}

/// Reads logs. One reader serves any number of logs and threads.
#[derive(Debug, Clone, Default)]
pub struct Reader {
    framework: Option<String>,
    grammars: Vec<Grammar>,
}

impl Reader {
    /// A reader that detects each log's framework.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a grammar, which goes before the built-in runners. Call this before [`Self::with_framework`].
    #[must_use]
    pub fn with_grammar(mut self, grammar: Grammar) -> Self {
        self.grammars.push(grammar);
        self
    }

    /// Reads every log as the output of `framework`.
    pub fn with_framework(mut self, framework: &str) -> Result<Self, UnknownFramework> {
        let known: Vec<_> = Python::ALL.map(Python::name).into_iter().chain(runners::names(&self.grammars)).collect();
        if !known.contains(&framework) {
            return Err(UnknownFramework { name: framework.to_owned(), known: known.join(", ") });
        }
        self.framework = Some(framework.to_owned());
        Ok(self)
    }

    /// Reads one log.
    pub fn read<'a>(&'a self, log: &'a Log<'_>) -> Reading<'a> {
        let divided = harness::divide(log.text());
        let mut reading = self.runner(log, &divided).unwrap_or_default();
        if reading.closing_line.is_none() && reading.crash.is_none() && divided.reached_tests {
            reading.crash = final_traceback(log, divided.section, &reading);
        }
        Reading { harness: divided.harness, ..reading }
    }

    fn runner<'a>(&'a self, log: &'a Log<'_>, divided: &Divided<'a>) -> Option<Reading<'a>> {
        let chosen = self.framework.as_deref();
        let other = || runners::read(log, &self.grammars, chosen);
        match chosen.map(|name| Python::ALL.into_iter().find(|python| python.name() == name)) {
            Some(None) => other(),
            Some(python) => in_or_around(divided, |lines| read_python(python?, lines, log)),
            None => {
                // A JUnit report may quote the console of the runner that wrote it.
                let goes_first = log.text().starts_with('<') || runners::goes_first(log, &self.grammars);
                let expected = divided.harness.command.and_then(Python::of_command);
                let python = || in_or_around(divided, |lines| detected(lines, expected, log));
                goes_first.then(other).flatten().or_else(python).or_else(other)
            }
        }
    }
}

/// Reads the test section, or the whole log if that holds a closed run and the section does not.
///
/// Markers go to standard error and results to standard output, so a harness that saves one
/// stream after the other leaves the section empty.
fn in_or_around<'a>(divided: &Divided<'a>, read: impl Fn(Lines<'a>) -> Option<Reading<'a>>) -> Option<Reading<'a>> {
    let inside = read(divided.section);
    let is_closed = inside.as_ref().is_some_and(|reading| reading.closing_line.is_some());
    if is_closed || divided.section.rest().len() == divided.whole.rest().len() {
        return inside;
    }
    let found = inside.as_ref().map(|reading| reading.tests.len());
    let is_better = |around: &Reading<'_>| match found {
        Some(found) => around.tests.len() >= found && around.closing_line > Some(divided.section.number()),
        None => !around.tests.is_empty() || around.closing_line.is_some(),
    };
    read(divided.whole).filter(is_better).or(inside)
}

/// Reads the runner that shows first and, unless a harness ran one command, any other kind after it.
fn detected<'a>(mut lines: Lines<'a>, expected: Option<Python>, log: &'a Log<'_>) -> Option<Reading<'a>> {
    let (mut readings, mut seen) = (Vec::new(), Vec::new());
    while let Some(python) = detect::runner(lines, expected).filter(|python| !seen.contains(&python.family())) {
        let Some(reading) = read_python(python, lines, log) else { break };
        let closing_line = reading.closing_line.filter(|_| expected.is_none());
        if expected.is_some() || closing_line.is_none() && readings.is_empty() {
            return Some(reading);
        }
        readings.push(reading);
        seen.push(python.family());
        let Some(closing_line) = closing_line else { break };
        lines.skip_past(closing_line);
    }
    (!readings.is_empty()).then(|| merge::in_turn(readings))
}

fn read_python<'a>(python: Python, lines: Lines<'a>, log: &'a Log<'_>) -> Option<Reading<'a>> {
    let reading = match python {
        Python::Pytest => pytest::read(lines, &log.arena),
        Python::Django | Python::Unittest => unittest::read(lines, &log.arena),
        Python::Sympy => sympy::read(lines, &log.arena),
    };
    reading.framework.is_some().then_some(reading)
}

/// The traceback that ends the section, after the last result.
fn final_traceback<'a>(log: &'a Log<'_>, mut section: Lines<'a>, reading: &Reading<'a>) -> Option<Raised<'a>> {
    let results =
        reading.tests.iter().map(|test| test.line).chain(reading.failures.iter().map(|failure| failure.raised.line));
    section.skip_past(results.max().unwrap_or(0));
    let raised = traceback::last(section, &log.arena)?;
    section.skip_past(raised.line.saturating_add(LINES_AFTER_CRASH));
    (reading.framework.is_none() || section.rest().is_empty()).then_some(raised)
}

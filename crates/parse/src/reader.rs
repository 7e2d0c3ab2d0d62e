//! The way from a log to its reading.

use crate::gather::flag::Adviser;
use crate::gather::script::Script;
use crate::gather::{self, repeats};
use crate::harness::{self, MarkedLog, signal};
use crate::lines::Lines;
use crate::run::Run;
use crate::search::{self, Candidates};
use crate::stretch::Stretch;
use crate::trace::Trace;
use crate::{Grammar, Log, Raised, Reading, TracedLine, registry, traceback};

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

    /// A reader that knows only this grammar.
    pub(crate) fn of_grammar(grammar: Grammar) -> Self {
        Self { framework: Some(grammar.name().to_owned()), grammars: vec![grammar] }
    }

    /// Adds a grammar, which goes before the built-in runners. Call this before [`Self::with_framework`].
    #[must_use]
    pub fn with_grammar(mut self, grammar: Grammar) -> Self {
        // The tasks of a runner that it replaces still list their tests in that runner's way.
        let replaced = registry::frameworks().find(|framework| framework.name == grammar.name());
        self.grammars.push(match replaced {
            Some(framework) => grammar.like(framework),
            None => grammar,
        });
        self
    }

    /// Reads every log as the output of `framework`.
    pub fn with_framework(mut self, framework: &str) -> Result<Self, UnknownFramework> {
        let mut seen = foldhash::HashSet::default();
        let built_in = registry::frameworks().map(|framework| framework.name);
        let mut known: Vec<&str> = built_in.collect();
        known.extend(self.grammars.iter().map(Grammar::name));
        known.retain(|name| seen.insert(*name));
        if !known.contains(&framework) {
            return Err(UnknownFramework { name: framework.to_owned(), known: known.join(", ") });
        }
        self.framework = Some(framework.to_owned());
        Ok(self)
    }

    /// Reads one log. If it repeats a whole run, each test has its worst status; see [`Reading::runs`].
    pub fn read<'a>(&'a self, log: &'a Log<'_>) -> Reading<'a> {
        gather::worst_of(self.read_runs(log))
    }

    /// Reads each of the [`Reading::runs`] of a log. There is at least one, and its lines have the numbers of the file.
    pub fn read_runs<'a>(&'a self, log: &'a Log<'_>) -> Vec<Reading<'a>> {
        let divided = harness::divide(log.text());
        readings(log, &divided, self.search(log, &divided, false))
    }

    /// Says what each line of a log was taken for, and why.
    pub fn trace<'a>(&'a self, log: &'a Log<'_>) -> Vec<TracedLine<'a>> {
        let divided = harness::divide(log.text());
        let runs = self.search(log, &divided, true);
        Trace::new(log.text(), &divided, &runs).finish(&readings(log, &divided, runs))
    }

    fn search<'a>(&'a self, log: &'a Log<'_>, divided: &MarkedLog<'a>, is_traced: bool) -> Vec<Run<'a>> {
        let only = self.framework.as_deref();
        search::runs(&Candidates::new(log, divided.harness.command, &self.grammars, only, is_traced), divided)
    }
}

/// The reading of each whole run among `runs`.
fn readings<'a>(log: &'a Log<'_>, divided: &MarkedLog<'a>, runs: Vec<Run<'a>>) -> Vec<Reading<'a>> {
    let mut adviser = Adviser::new(divided);
    let script = Script::new(divided);
    let mut whole_runs = repeats::whole_runs(runs);
    whole_runs.iter_mut().for_each(|whole| script.check(whole));
    let runs = u32::try_from(whole_runs.len()).unwrap_or(u32::MAX);
    let mut stretches = if runs > 1 { Stretch::of_each(log.text(), &whole_runs) } else { Vec::new() }.into_iter();
    let read = |whole| Reading {
        runs,
        stretch: stretches.next(),
        harness: divided.harness.clone(),
        ..gather::whole_run(whole, &mut adviser, &log.arena)
    };
    let mut readings: Vec<_> = whole_runs.into_iter().map(read).collect();
    if let Some(last) = readings.last_mut()
        && !last.completed
        && last.crash.is_none()
        && divided.reached_tests
    {
        let traceback = || final_traceback(log, divided.section, last).filter(|_| last.closing_line.is_none());
        last.crash = signal::killed_by_signal(divided.whole).or_else(traceback);
    }
    readings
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

//! Finds the runs of a log, and gives each line to one of them at most.
//!
//! [`python`] goes first, and [`by_line`] reads the other runners in what that leaves. [`streams`] looks outside
//! the test section.

mod by_line;
mod python;
mod streams;

use bumpalo::Bump;

pub(crate) use self::python::Expected;
use super::{Run, monorepo, overdrawn, restated};
use crate::harness::MarkedLog;
use crate::lines::Lines;
use crate::runner::{Input, Placement, Runner};
use crate::{Grammar, git, shell};

/// A search of one log.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    /// The user's grammars, which go first and replace built-in runners of the same name.
    pub(crate) grammars: &'a [Grammar],
    /// The one framework to look for.
    pub(crate) only: Option<&'a str>,
    /// The runner of Python's that the harness's test command starts.
    pub(crate) expected: Option<Expected<'a>>,
    /// The width at which a terminal may have broken the log's lines.
    pub(crate) width: Option<usize>,
    /// What each redrawn line began with, by its number.
    pub(crate) overdrawn: &'a [(u32, String)],
    pub(crate) arena: &'a Bump,
    pub(crate) is_traced: bool,
}

impl<'a> Search<'a> {
    /// The runs of the test section, in the order of the log.
    pub(crate) fn log(&self, log: &MarkedLog<'a>) -> Vec<Run<'a>> {
        let inside = self.section(log.section);
        if log.section.rest().len() == log.whole.rest().len() { inside } else { self.in_both_streams(log, inside) }
    }

    fn section(&self, lines: Lines<'a>) -> Vec<Run<'a>> {
        if lines.rest().is_empty() {
            return Vec::new();
        }
        let lines = overdrawn::restored(lines, self.overdrawn, self.arena);
        let python = self.first_python(lines);
        // The usual case, and the quickest.
        if self.are_alone(&python, lines) {
            return python;
        }
        match git::without_patches(lines, self.arena) {
            Some(lines) => self.everywhere(lines, self.first_python(lines)),
            None => self.everywhere(lines, python),
        }
    }

    /// The runs of every runner, behind a prefix or not. `python` is what [`Self::first_python`] gives for these lines.
    fn everywhere(&self, lines: Lines<'a>, python: Vec<Run<'a>>) -> Vec<Run<'a>> {
        let plain = restated::once(self.text(lines, python));
        let package = |lines| restated::once(self.text(lines, self.first_python(lines)));
        let mut runs = monorepo::with_packages(plain, lines, self.arena, package);
        runs.sort_by_key(Run::span);
        runs
    }

    /// The runs in text that has no prefixes.
    fn text(&self, mut lines: Lines<'a>, python: Vec<Run<'a>>) -> Vec<Run<'a>> {
        // A JUnit report may quote the console of the runner that wrote it.
        let has_own = self.grammars.iter().any(|own| own.shows_in(lines.rest()));
        if has_own || lines.rest().trim_start().starts_with('<') {
            let mut runs = self.by_line(lines);
            if let Some((_, last)) = runs.iter().filter_map(Run::span).max() {
                if !has_own && runs.iter().all(|run| run.closed.is_some()) {
                    lines.skip_past(last);
                    runs.extend(self.all_python(lines, self.first_python(lines)));
                }
                return runs;
            }
        }
        let mut runs = self.all_python(lines, python);
        let Some((first, _)) = runs.iter().filter_map(Run::span).min() else { return self.by_line(lines) };
        if self.only.is_some() && runs.iter().all(|run| run.closed.is_none() && run.rows.is_empty()) {
            // The runner that was asked for may have written only its JSON.
            return Some(self.by_line(lines)).filter(|report| !report.is_empty()).unwrap_or(runs);
        }
        let mut others = Vec::new();
        for gap in gaps(lines, runs.iter().filter_map(Run::span)) {
            let prompt = shell::from_next_command(gap).number();
            let has_command = |run: &Run<'_>| run.span.is_some_and(|(from, _)| prompt <= from);
            others.extend(self.by_line(gap).into_iter().map(|run| (has_command(&run), run)));
        }
        if others.iter().any(|(_, run)| run.closed.is_none() && run.span.is_some_and(|(from, _)| from < first)) {
            // A test of that unfinished run may have started these.
            let outer = self.by_line(lines);
            if outer.iter().any(|run| run.span.is_some_and(|(from, to)| from < first && first < to) && run.adds_up()) {
                return outer;
            }
        }
        // Python flushes what its tests printed at exit, so a stray result after the count proves nothing.
        others.retain(|(has_command, run)| (*has_command || run.closed.is_some()) && run.names().next().is_some());
        runs.extend(others.into_iter().map(|(_, run)| run));
        runs
    }

    /// Those of `runners` that are wanted, and that no grammar of the user's replaces.
    fn offered(&self, runners: impl Iterator<Item = &'a dyn Runner>) -> impl Iterator<Item = &'a dyn Runner> {
        let is_replaced = |runner: &dyn Runner| self.grammars.iter().any(|own| own.name() == runner.name());
        runners.filter(move |runner| !is_replaced(*runner) && self.is_wanted(*runner))
    }

    fn is_wanted(&self, runner: &dyn Runner) -> bool {
        self.only.is_none_or(|name| runner.goes_by(name))
    }

    fn input(&self, section: Lines<'a>) -> Input<'a, 'a> {
        Input { section, before: &[], lines: &[], arena: self.arena, is_traced: self.is_traced }
    }

    fn read(&self, runner: &'a dyn Runner, input: Input<'a, '_>) -> Vec<Run<'a>> {
        let mut runs = runner.read(input);
        for run in &mut runs {
            run.framework = run.framework.or(Some(runner.name()));
            run.flag = run.flag.or(runner.flag());
            run.is_report = runner.placement() == Placement::Report;
        }
        runs
    }
}

/// The parts of `lines` outside these spans, each a first and a last line.
pub(super) fn gaps<'a>(mut lines: Lines<'a>, spans: impl IntoIterator<Item = (u32, u32)>) -> Vec<Lines<'a>> {
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_unstable();
    let mut gaps = Vec::new();
    for (first, last) in spans {
        gaps.push(lines.split_before(first));
        lines.skip_past(last);
    }
    gaps.push(lines);
    gaps
}

//! The runners that may be in a log, and how each takes its turn at some of its lines.

use super::wrapped;
use crate::grammar::Grammar;
use crate::lines::{Line, Lines};
use crate::log::{Log, width};
use crate::registry::{RUNNERS, SIGNS};
use crate::run::Run;
use crate::runner::{Input, Placement, Runner};

/// The runners to look for in one log.
pub(crate) struct Candidates<'a> {
    pub(super) log: &'a Log<'a>,
    /// The user's grammars, which go first and replace built-in runners of the same name.
    pub(super) grammars: &'a [Grammar],
    /// The one framework to look for.
    pub(super) only: Option<&'a str>,
    /// The name of the framework that the harness's test command starts.
    pub(super) expected: Option<&'a str>,
    /// The width at which a terminal may have broken the log's lines.
    width: Option<usize>,
    is_traced: bool,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(
        log: &'a Log<'a>,
        command: Option<&str>,
        grammars: &'a [Grammar],
        only: Option<&'a str>,
        is_traced: bool,
    ) -> Self {
        let started_by = |word| RUNNERS.iter().map(|runner| runner.framework()).find(|one| one.is_program(word));
        let expected = command.and_then(|command| command.split(' ').take(12).find_map(started_by));
        let expected = expected.map(|framework| framework.name);
        Self { log, grammars, only, expected, width: width::widest(log.text()), is_traced }
    }

    /// Whether these are just the built-in runners, all of them.
    pub(super) fn are_the_usual(&self) -> bool {
        self.grammars.is_empty() && self.only.is_none()
    }

    /// Those whose placement is [`Placement::Section`].
    pub(super) fn section_readers(&self) -> Vec<&'a dyn Runner> {
        let is_one = |runner: &&dyn Runner| runner.placement() == Placement::Section && self.includes(*runner);
        RUNNERS.iter().copied().filter(is_one).collect()
    }

    /// Gives all the lines to the first of `runners` to show, since a run that shows later may be one that a test started.
    pub(super) fn read_section(&self, runners: &[&'a dyn Runner], lines: Lines<'a>) -> Vec<Run<'a>> {
        let lines = self.width.map_or(lines, |width| wrapped::rejoined(lines, width, &self.log.arena));
        let runner = if self.only.is_some() { runners.first().copied() } else { self.first_to_show(runners, lines) };
        runner.map(|runner| read(runner, self.input(lines))).unwrap_or_default()
    }

    fn first_to_show(&self, runners: &[&'a dyn Runner], lines: Lines<'a>) -> Option<&'a dyn Runner> {
        let mut shown = lines.filter_map(|line| runners.iter().copied().find(|runner| runner.opens(line.text)));
        let first = shown.next()?;
        // Lines of the expected runner outrank any that the code under test printed before them.
        let expected = self.expected.filter(|&name| !first.goes_by(name));
        expected.and_then(|name| shown.find(|runner| runner.goes_by(name))).or(Some(first))
    }

    /// Gives a turn to each of the other runners that has a sign in the lines, after the user's grammars.
    pub(super) fn read_by_line(&self, section: Lines<'a>) -> Vec<Run<'a>> {
        let text = section.rest();
        if text.trim_start().is_empty() {
            return Vec::new();
        }
        let is_wanted = |own: &&Grammar| self.only.map_or_else(|| own.shows_in(text), |name| own.goes_by(name));
        let mut turns: Vec<Vec<&dyn Runner>> =
            self.grammars.iter().filter(is_wanted).map(|own| vec![own as _]).collect();
        let shown = if self.only.is_some() { RUNNERS.clone() } else { SIGNS.shown_in(text) };
        let (unannounced, announced): (Vec<_>, Vec<_>) = shown
            .into_iter()
            .filter(|&runner| runner.placement() != Placement::Section && self.includes(runner))
            .partition(|runner| runner.placement() == Placement::Unannounced);
        turns.extend((!announced.is_empty()).then_some(announced));
        turns.extend(unannounced.into_iter().map(|runner| vec![runner]));
        let mut runs = Vec::new();
        if !turns.is_empty() {
            let mut lines: Vec<_> = section.filter(|line| !line.text.trim_start().is_empty()).collect();
            for runners in turns {
                lines = self.take_turn(&runners, section, &lines, &mut runs);
            }
        }
        runs
    }

    /// Gives each line to the first run that is open on it, and returns the lines that are left.
    fn take_turn(
        &self,
        runners: &[&'a dyn Runner],
        section: Lines<'a>,
        mut lines: &[Line<'a>],
        runs: &mut Vec<Run<'a>>,
    ) -> Vec<Line<'a>> {
        let mut left = Vec::new();
        let mut since_last_run = 0;
        while let Some((line, rest)) = lines.split_first() {
            let is_announced = |runner: &dyn Runner| runner.placement() != Placement::Unannounced;
            let input = Input { before: &left[since_last_run..], lines, ..self.input(section) };
            let openers = runners.iter().filter(|runner| !is_announced(**runner) || runner.opens(line.text));
            // Any JSON report may start with a bare brace, so one that is not this format's goes to the next.
            let mut tries = openers.map(|&runner| (runner, read(runner, input)));
            let Some((runner, mut own)) =
                tries.find(|(runner, own)| runner.placement() != Placement::Report || !own.is_empty())
            else {
                left.push(*line);
                lines = rest;
                continue;
            };
            if let Some(run) = own.first_mut().filter(|_| is_announced(runner)) {
                run.claim(line);
            }
            own.retain(|run| run.span.is_some());
            match own.iter().filter_map(Run::span).reduce(|(a, b), (c, d)| (a.min(c), b.max(d))) {
                Some((first, last)) => {
                    left.extend(lines.iter().take_while(|line| line.number < first));
                    since_last_run = left.len();
                    lines = &lines[lines.partition_point(|line| line.number <= last).max(1)..];
                    runs.append(&mut own);
                }
                // It gave no run, so the line only looked like the start of one.
                None if is_announced(runner) => {
                    left.push(*line);
                    lines = rest;
                }
                None => break,
            }
        }
        left.extend(lines);
        left
    }

    /// Whether this built-in runner is wanted, and no grammar of the user's replaces it.
    fn includes(&self, runner: &dyn Runner) -> bool {
        self.only.is_none_or(|name| runner.goes_by(name))
            && !self.grammars.iter().any(|own| own.name() == runner.framework().name)
    }

    fn input(&self, section: Lines<'a>) -> Input<'a, 'a> {
        Input { section, before: &[], lines: &[], arena: &self.log.arena, is_traced: self.is_traced }
    }
}

/// Reads with `runner`, and marks the runs as its own.
fn read<'a>(runner: &'a dyn Runner, input: Input<'a, '_>) -> Vec<Run<'a>> {
    let mut runs = runner.read(input);
    for run in &mut runs {
        let framework = *run.framework.get_or_insert(runner.framework());
        run.flag = run.flag.or(framework.flag);
        run.is_report = runner.placement() == Placement::Report;
    }
    runs
}

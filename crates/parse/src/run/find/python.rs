//! Finds the runs of Python's runners, each of which reads a whole section at once.

use super::{Search, gaps};
use crate::harness::MarkedLog;
use crate::lines::Lines;
use crate::run::{Run, monorepo};
use crate::runner::Runner;
use crate::{git, runners, shell, wrapped};

/// The runner that a harness's test command starts.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    runner: &'a dyn Runner,
    /// Whether what follows its run is its tests' output until the next command, whatever that looks like.
    has_own_command: bool,
}

impl Expected<'_> {
    pub(crate) fn of(log: &MarkedLog<'_>) -> Option<Self> {
        let command = log.harness.command?;
        let mut words = command.split(' ').take(12);
        let runner = words.find_map(|word| runners::PYTHON.into_iter().find(|runner| runner.is_program(word)))?;
        // Where one stream was saved after the other, all the commands stand before any of their output.
        let prompts = log.section.map(|line| line.text).take_while(|line| shell::is_prompt(line));
        let has_own_command = !shell::is_list(command) && prompts.filter_map(shell::traced).nth(1).is_none();
        Some(Self { runner, has_own_command })
    }
}

impl<'a> Search<'a> {
    /// The runs of the runner that shows first, so that one which a test starts is not mistaken for the one that ran the test.
    pub(super) fn first_python(&self, lines: Lines<'a>) -> Vec<Run<'a>> {
        self.first_of(&self.python(), lines)
    }

    /// Adds to the runs of the `first` runner those of the others, after each of them.
    pub(super) fn all_python(&self, lines: Lines<'a>, first: Vec<Run<'a>>) -> Vec<Run<'a>> {
        self.with_later(self.python(), lines, first)
    }

    /// Whether nothing around these runs could give another, or take one of theirs away.
    pub(super) fn are_alone(&self, runs: &[Run<'a>], mut lines: Lines<'a>) -> bool {
        if runs.is_empty() || !self.grammars.is_empty() || self.only.is_some() {
            return false;
        }
        let has_own_command = self.expected.is_some_and(|expected| expected.has_own_command);
        let of_others = |gap| if has_own_command { shell::from_next_command(gap) } else { gap };
        for (index, run) in runs.iter().enumerate() {
            let Some((first, last)) = run.span else { return false };
            let before = lines.split_before(first);
            let is_sound = if has_own_command { !run.hides_passes } else { monorepo::is_sound(run, &mut lines) };
            // Before the first run stands the command itself.
            let is_preamble = has_own_command && index == 0;
            if !is_sound || !is_preamble && self.holds_more(of_others(before)) {
                return false;
            }
            lines.skip_past(last);
        }
        !self.holds_more(of_others(lines))
    }

    /// Whether the text beside a run has another run, or a patch that may reach into it.
    fn holds_more(&self, gap: Lines<'a>) -> bool {
        let has_run = || runners::may_show_in(gap.rest()) && !self.everywhere(gap, self.first_python(gap)).is_empty();
        !gap.rest().trim_ascii().is_empty() && (!git::patches(gap.rest()).is_empty() || has_run())
    }

    fn python(&self) -> Vec<&'a dyn Runner> {
        self.offered(runners::PYTHON.into_iter()).collect()
    }

    fn with_later(&self, mut others: Vec<&'a dyn Runner>, lines: Lines<'a>, mut runs: Vec<Run<'a>>) -> Vec<Run<'a>> {
        let Some(framework) = runs.first().and_then(|run| run.framework) else { return runs };
        others.retain(|other| !other.goes_by(framework));
        for gap in gaps(lines, runs.iter().filter_map(Run::span)).into_iter().skip(1) {
            runs.extend(self.with_later(others.clone(), gap, self.first_of(&others, gap)));
        }
        runs
    }

    fn first_of(&self, candidates: &[&'a dyn Runner], lines: Lines<'a>) -> Vec<Run<'a>> {
        let lines = self.width.map_or(lines, |width| wrapped::rejoined(lines, width, self.arena));
        let runner =
            if self.only.is_some() { candidates.first().copied() } else { self.first_to_show(candidates, lines) };
        runner.map(|runner| self.read(runner, self.input(lines))).unwrap_or_default()
    }

    fn first_to_show(&self, candidates: &[&'a dyn Runner], lines: Lines<'a>) -> Option<&'a dyn Runner> {
        let mut signs = lines.filter_map(|line| candidates.iter().copied().find(|runner| runner.opens(line.text)));
        let first = signs.next()?;
        // Signs of the expected runner outrank any that the code under test printed before them.
        let later = self.expected.map(|expected| expected.runner).filter(|expected| expected.name() != first.name());
        later.and_then(|later| signs.find(|sign| sign.name() == later.name())).or(Some(first))
    }
}

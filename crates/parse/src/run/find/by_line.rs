//! Finds the runs of the runners that go line by line.

use super::Search;
use crate::lines::{Line, Lines};
use crate::run::Run;
use crate::runner::{Input, Placement, Runner};
use crate::{Grammar, runners};

impl<'a> Search<'a> {
    /// Gives a turn to each runner that shows in the section, after the user's grammars.
    pub(super) fn by_line(&self, section: Lines<'a>) -> Vec<Run<'a>> {
        if section.rest().trim_start().is_empty() {
            return Vec::new();
        }
        let shows = |own: &&Grammar| self.only.is_some() || own.shows_in(section.rest());
        let own = self.grammars.iter().filter(shows).map(|own| own as &dyn Runner).filter(|own| self.is_wanted(*own));
        let shown = if self.only.is_some() { runners::built_in().collect() } else { runners::shown_in(section.rest()) };
        let (unannounced, announced): (Vec<_>, Vec<_>) = self
            .offered(shown.into_iter())
            .filter(|runner| runner.placement() != Placement::Section)
            .partition(|runner| runner.placement() == Placement::Unannounced);
        let mut turns: Vec<Vec<&dyn Runner>> = own.map(|runner| vec![runner]).collect();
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
        let (mut left, mut since_last_run) = (Vec::new(), 0);
        while let Some((line, rest)) = lines.split_first() {
            let is_announced = |runner: &dyn Runner| runner.placement() != Placement::Unannounced;
            let input = Input { before: &left[since_last_run..], lines, ..self.input(section) };
            let openers = runners.iter().filter(|runner| !is_announced(**runner) || runner.opens(line.text));
            // Any JSON report may start with a bare brace, so one that is not this format's goes to the next.
            let mut tries = openers.map(|&runner| (runner, self.read(runner, input)));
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
}

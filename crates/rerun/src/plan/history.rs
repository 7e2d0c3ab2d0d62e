//! The runs so far, by trial.

use std::collections::{HashMap, HashSet};

use super::Suite;
use crate::trial::{Results, Trial};

/// The runs of one trial.
pub(super) struct Repeats<'a> {
    pub(super) trial: &'a Trial,
    /// How many runs came before the first of them.
    pub(super) first: usize,
    pub(super) runs: Vec<&'a Results>,
}

impl Repeats<'_> {
    /// How many of them gave `test` this outcome.
    pub(super) fn count(&self, test: &str, failed: bool) -> usize {
        self.runs.iter().filter(|run| run.failed.get(test) == Some(&failed)).count()
    }
}

/// The runs so far.
pub(crate) struct History<'a> {
    /// In the order of their first runs.
    pub(super) trials: Vec<Repeats<'a>>,
    flips: Vec<&'a str>,
}

impl<'a> History<'a> {
    pub(crate) fn new(runs: impl IntoIterator<Item = (&'a Trial, &'a Results)>) -> Self {
        let (mut trials, mut flips) = (Vec::<Repeats<'_>>::new(), Vec::new());
        let (mut first_outcomes, mut flipped) = (HashMap::new(), HashSet::new());
        for (first, (trial, results)) in runs.into_iter().enumerate() {
            match trials.iter_mut().find(|repeats| repeats.trial == trial) {
                Some(repeats) => repeats.runs.push(results),
                None => trials.push(Repeats { trial, first, runs: vec![results] }),
            }
            for (test, failed) in results.order.iter().filter_map(|test| results.failed.get_key_value(test)) {
                if *first_outcomes.entry(test).or_insert(failed) != failed && flipped.insert(test) {
                    flips.push(test.as_str());
                }
            }
        }
        Self { trials, flips }
    }

    /// The tests that have both passed and failed, in the order in which they came to.
    pub(crate) fn flips(&self) -> impl Iterator<Item = &'a str> {
        self.flips.iter().copied()
    }

    pub(super) fn find(&self, trial: &Trial) -> Option<&Repeats<'a>> {
        self.trials.iter().find(|repeats| repeats.trial == trial)
    }

    pub(super) fn of(&self, trial: &Trial) -> &[&'a Results] {
        self.find(trial).map_or(&[], |repeats| &repeats.runs)
    }

    pub(super) fn first_of(&self, trial: &Trial) -> Option<usize> {
        self.find(trial).map(|repeats| repeats.first)
    }

    pub(super) fn whole_runs(&self, suite: &Suite) -> usize {
        let whole = self.trials.iter().filter(|it| [0, suite.tests.len()].contains(&it.trial.tests.len()));
        whole.map(|repeats| repeats.runs.len()).sum()
    }
}

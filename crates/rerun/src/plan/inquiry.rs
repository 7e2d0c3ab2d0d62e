//! The runs that show why one test flips.
//!
//! Each function reads as if it made its runs on the spot. It looks each up in the history, and pauses at the first
//! that is not there.

use std::collections::HashSet;

use super::history::Repeats;
use super::{History, Step, Suite};
use crate::trial::Trial;

/// How many times a pass and a failure must each come again. A test that fails at random does both once in 256 times
/// at most, which is well within what `held_reasons.sql` asks for.
const REPEATS: usize = 4;
/// How often a parallel trial is made at most, since a race need not come again.
const MOST_PARALLEL_RUNS: usize = 8;

/// Why an inquiry goes no further.
pub(super) enum Pause {
    /// It waits for runs.
    Needs { step: Step, times: usize },
    /// More runs would tell no more: the test flips by itself, or did not run where it was needed.
    Ended,
}

/// Two trials that differ in one thing, and in the test's outcome.
pub(super) struct Pair {
    near: Trial,
    /// The one that is further from the plain trial.
    far: Trial,
}

impl Pair {
    pub(super) fn of_order(self) -> Option<Self> {
        (self.near.tests != self.far.tests).then_some(self)
    }
}

pub(super) struct Inquiry<'a> {
    suite: &'a Suite,
    history: &'a History<'a>,
    test: &'a str,
    /// The last run of the first survey. Clues come from no later run, so that they stay the same as runs are added.
    surveyed: usize,
}

impl<'a> Inquiry<'a> {
    pub(super) fn new(suite: &'a Suite, history: &'a History<'a>, test: &'a str, surveyed: usize) -> Self {
        Self { suite, history, test, surveyed }
    }

    /// Goes from the plain trial to one with the other outcome, one change at a time, and confirms the change that tells.
    pub(super) fn isolate(&self) -> Result<Pair, Pause> {
        if self.serial().any(|it| it.count(self.test, true) > 0 && it.count(self.test, false) > 0) {
            return Err(Pause::Ended);
        }
        let mut near = Trial::plain();
        let usual = self.fails(&near, 3, "repeat")?;
        let others = self.history.trials.iter().filter(|it| it.count(self.test, !usual) > 0);
        let goal = others.min_by_key(|it| (it.trial.parallel, it.first)).ok_or(Pause::Ended)?.trial;
        let changes: [fn(&mut Trial, &Trial); 3] = [
            |trial, goal| trial.hash_seed = goal.hash_seed,
            |trial, goal| trial.time_zone.clone_from(&goal.time_zone),
            |trial, goal| trial.tests.clone_from(&goal.tests),
        ];
        for change in changes {
            let mut far = near.clone();
            change(&mut far, goal);
            if self.fails(&far, 1, "isolate")? != usual {
                self.confirm(&Trial::plain(), usual)?;
                self.confirm(&far, !usual)?;
                return Ok(Pair { near, far });
            }
            near = far;
        }
        self.confirm(&Trial::plain(), usual)?;
        let repeats = self.history.find(goal).ok_or(Pause::Ended)?;
        let lacking = (REPEATS + 1).saturating_sub(repeats.count(self.test, !usual));
        Self::wait_for(goal, lacking.min(MOST_PARALLEL_RUNS.saturating_sub(repeats.runs.len())), "confirm")?;
        Ok(Pair { near, far: goal.clone() })
    }

    /// Finds two short lists that end in the test, differ in one other test, and give it different outcomes.
    pub(super) fn bisect(&self, pair: &Pair) -> Result<(), Pause> {
        let nameable: HashSet<_> = self.suite.tests.iter().map(String::as_str).collect();
        if !nameable.contains(self.test) {
            return Err(Pause::Ended);
        }
        let after = |first: &[&str]| pair.near.with_tests(first.iter().copied().chain([self.test]));
        let alone = self.fails(&after(&[]), 1, "bisect")?;
        let changes = |first: &[&str]| Ok(self.fails(&after(first), 1, "bisect")? != alone);

        let affected = if self.fails(&pair.near, 1, "bisect")? == alone { &pair.far } else { &pair.near };
        let mut suspects = self.ran_first(self.history.find(affected).ok_or(Pause::Ended)?);
        suspects.retain(|test| nameable.contains(test));
        let likely = self.likely(&suspects, alone);
        if changes(&likely)? {
            suspects = likely;
        } else if !changes(&suspects)? {
            return Err(Pause::Ended);
        }
        // The shortest start of the list that changes the outcome ends in a culprit, even if that needs others' help.
        let (mut harmless, mut enough) = (0, suspects.len());
        while enough - harmless > 1 {
            let middle = harmless.midpoint(enough);
            if changes(&suspects[..middle])? { enough = middle } else { harmless = middle }
        }
        let start = if changes(&suspects[harmless..enough])? { harmless } else { 0 };
        self.fails(&after(&suspects[start..enough]), 2, "confirm")?;
        self.fails(&after(&suspects[start..harmless]), 2, "confirm").map(drop)
    }

    /// The suspects that ran first in just those runs of the survey in which the test did not do as it does alone.
    fn likely(&self, suspects: &[&'a str], alone: bool) -> Vec<&'a str> {
        let mut likely = suspects.to_vec();
        for repeats in self.serial().filter(|repeats| repeats.first <= self.surveyed) {
            let Some(&failed) = repeats.runs.first().and_then(|run| run.failed.get(self.test)) else { continue };
            let first: HashSet<_> = self.ran_first(repeats).into_iter().collect();
            likely.retain(|suspect| first.contains(suspect) == (failed != alone));
        }
        likely
    }

    fn ran_first(&self, repeats: &Repeats<'a>) -> Vec<&'a str> {
        let order = repeats.runs.iter().copied().take(1).flat_map(|run| &run.order);
        order.map(String::as_str).take_while(|test| *test != self.test).collect()
    }

    /// Repeats `trial` until this outcome has come again often enough, there or in any other trial.
    fn confirm(&self, trial: &Trial, failed: bool) -> Result<(), Pause> {
        let again: usize = self.serial().map(|repeats| repeats.count(self.test, failed).saturating_sub(1)).sum();
        if again < REPEATS {
            self.fails(trial, 1, "confirm")?;
        }
        Self::wait_for(trial, REPEATS.saturating_sub(again), "confirm")
    }

    /// Whether the test fails in `trial`, once that has been made so many times.
    fn fails(&self, trial: &Trial, times: usize, purpose: &'static str) -> Result<bool, Pause> {
        let runs = self.history.of(trial);
        let mut outcomes = runs.iter().map(|run| run.failed.get(self.test).copied());
        let Some(first) = outcomes.next() else { return Err(Self::needs(trial, times, purpose)) };
        let failed = first.filter(|_| outcomes.all(|outcome| outcome == first)).ok_or(Pause::Ended)?;
        Self::wait_for(trial, times.saturating_sub(runs.len()), purpose).map(|()| failed)
    }

    fn wait_for(trial: &Trial, times: usize, purpose: &'static str) -> Result<(), Pause> {
        if times == 0 { Ok(()) } else { Err(Self::needs(trial, times, purpose)) }
    }

    fn needs(trial: &Trial, times: usize, purpose: &'static str) -> Pause {
        Pause::Needs { step: Step { trial: trial.clone(), purpose }, times }
    }

    fn serial(&self) -> impl Iterator<Item = &'a Repeats<'a>> {
        self.history.trials.iter().filter(|repeats| !repeats.trial.parallel)
    }
}

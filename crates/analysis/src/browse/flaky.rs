//! The flaky tests, with the reruns that show them.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Entry, Index, slots};
use crate::Result;
use crate::flaky::{FlakyTest, Reruns, flaky};
use crate::runs::{Selection, literal};

/// A runner can retry without end, so the retries past these are only counted.
const MOST_RETRIES: usize = 10;

/// A store's flaky tests.
#[derive(Debug)]
pub struct Flakes {
    /// In the order of [`flaky`].
    pub all: Vec<Flake>,
    /// How many different tests they are, whatever the patch.
    pub tests: usize,
    /// The strength of the evidence.
    pub reruns: Reruns,
    /// Each unsteady attempt's group of reruns, by slot.
    groups: HashMap<i64, i64>,
}

/// A test that is flaky under one patch.
#[derive(Debug)]
pub struct Flake {
    /// The test.
    pub test: FlakyTest,
    /// The others that it stands for: one bad machine is one finding, however many tests it took down.
    pub companions: Vec<String>,
}

/// One time that a flaky test ran.
#[derive(Debug)]
pub struct Try<'a> {
    /// The attempt.
    pub attempt: &'a Entry,
    /// Whether it passed.
    pub passed: bool,
    /// How many failed tries just before it have no [`Try`] of their own.
    pub left_out: usize,
}

impl Flake {
    /// Its test and its companions.
    pub fn test_ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.test.test_id).chain(&self.companions).map(String::as_str)
    }

    /// How many different tests some flakes are, whatever the patch.
    pub fn count<'a>(flakes: impl IntoIterator<Item = &'a Self>) -> usize {
        let tests = flakes.into_iter().flat_map(|it| it.test_ids().map(|test| (&it.test.instance_id, test)));
        tests.collect::<HashSet<_>>().len()
    }
}

impl Index {
    /// The flaky tests of the whole store.
    pub fn flakes(&self) -> Result<&Flakes> {
        #[derive(Deserialize)]
        struct Member {
            slot: i64,
            rerun_group: i64,
        }
        self.flakes.get(|| {
            let found = flaky(&self.session, &Selection::default())?;
            let mut all = IndexMap::<_, Flake>::new();
            for test in found.tests {
                let alone = (test.fault != "environment").then(|| test.test_id.clone());
                match all.entry((test.attempt_id.clone(), alone, test.culprit.clone())) {
                    indexmap::map::Entry::Occupied(first) => first.into_mut().companions.push(test.test_id),
                    indexmap::map::Entry::Vacant(none) => _ = none.insert(Flake { test, companions: Vec::new() }),
                }
            }
            let members = self.session.rows::<Member>("SELECT slot, rerun_group FROM unsteady_attempts", &[])?;
            let groups = members.into_iter().map(|member| (member.slot, member.rerun_group)).collect();
            Ok(Flakes {
                tests: Flake::count(all.values()),
                all: all.into_values().collect(),
                reruns: found.reruns,
                groups,
            })
        })
    }

    /// Those at the instances that these runs tried, or all of them. The evidence of every run counts.
    pub fn flakes_at(&self, runs: &[&str]) -> Result<Vec<&Flake>> {
        let is_chosen = self.chosen_runs(runs)?;
        let is_tried = |instance: &str| self.at_instance(instance).iter().any(|entry| is_chosen[entry.run_place]);
        let concerns = |flake: &&Flake| runs.is_empty() || flake.test.instance_id.as_deref().is_some_and(is_tried);
        Ok(self.flakes()?.all.iter().filter(concerns).collect())
    }

    /// The attempts with the patch that a test is flaky under.
    fn reruns(&self, flake: &Flake) -> Result<Vec<&Entry>> {
        let groups = &self.flakes()?.groups;
        let Some(example) = self.entry(&flake.test.attempt_id) else { return Ok(Vec::new()) };
        let Some(instance) = &example.instance_id else { return Ok(vec![example]) };
        Ok(self.at_instance(instance).iter().filter(|it| groups.get(&it.slot) == groups.get(&example.slot)).collect())
    }

    /// For each of `flakes`, each time that its test ran under its patch.
    pub fn tries(&self, flakes: &[&Flake]) -> Result<Vec<Vec<Try<'_>>>> {
        #[derive(Deserialize)]
        struct Ran {
            slot: i64,
            test_id: String,
            retries: usize,
            passed: bool,
        }
        if flakes.is_empty() {
            return Ok(Vec::new());
        }
        let reruns = flakes.iter().map(|flake| self.reruns(flake)).collect::<Result<Vec<_>>>()?;
        let distinct: HashMap<_, _> = reruns.iter().flatten().map(|&entry| (entry.slot, entry)).collect();
        let tests: Vec<_> = flakes.iter().map(|flake| literal(&flake.test.test_id)).collect();
        let sql = format!(
            "SELECT slot, test_id, retries, status NOT IN ('failed', 'error') AS passed FROM stored.results
            WHERE {} AND test_id IN ({}) AND status <> 'skipped'",
            slots(distinct.into_values()),
            tests.join(", ")
        );
        let rows = self.session.rows::<Ran>(&sql, &[])?;
        let ran: HashMap<_, _> = rows.iter().map(|ran| ((ran.slot, &ran.test_id), ran)).collect();
        let mut all = Vec::new();
        for (flake, reruns) in flakes.iter().zip(reruns) {
            let mut tries = Vec::new();
            for attempt in reruns {
                let Some(ran) = ran.get(&(attempt.slot, &flake.test.test_id)) else { continue };
                let shown = ran.retries.min(MOST_RETRIES);
                tries.extend((0..shown).map(|_| Try { attempt, passed: false, left_out: 0 }));
                tries.push(Try { attempt, passed: ran.passed, left_out: ran.retries - shown });
            }
            all.push(tries);
        }
        Ok(all)
    }
}

//! The flaky tests, with the reruns that show them.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use indexmap::map::Entry;
use serde::Deserialize;

use super::{Chosen, Index, is_one_of};
use crate::Result;
use crate::explain::raised;
use crate::flaky::FlakyTest;

/// A runner can retry without end, so only this many retries of an attempt are kept.
const MOST_RETRIES: usize = 10;

/// A test that is flaky under one patch.
#[derive(Debug)]
pub struct Flake {
    /// The test.
    pub test: FlakyTest,
    /// Its exception and message as one text, since a secret may be known only by both.
    pub raised: Option<String>,
    /// The others that it stands for: one bad machine is one finding, however many tests it took down.
    pub companions: Vec<String>,
    /// Each time that it ran under that patch, once [`Index::add_tries`] has read them.
    pub tries: Vec<Try>,
}

/// One time that a flaky test ran.
#[derive(Debug)]
pub struct Try {
    /// The attempt's run.
    pub run: String,
    /// The attempt.
    pub attempt_id: String,
    /// Whether it passed.
    pub passed: bool,
}

impl Flake {
    /// The rows of `flaky`, with the tests that one fault of the environment took down as one.
    pub fn group(tests: Vec<FlakyTest>) -> Vec<Self> {
        let mut flakes = IndexMap::<_, Self>::new();
        for test in tests {
            let alone = (test.fault != "environment").then(|| test.test_id.clone());
            match flakes.entry((test.attempt_id.clone(), alone, test.culprit.clone())) {
                Entry::Occupied(first) => first.into_mut().companions.push(test.test_id),
                Entry::Vacant(none) => {
                    let raised = raised(test.exception.as_deref(), test.message.as_deref());
                    none.insert(Self { test, raised, companions: Vec::new(), tries: Vec::new() });
                }
            }
        }
        flakes.into_values().collect()
    }

    /// Its test and its companions.
    pub fn test_ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.test.test_id).chain(&self.companions).map(String::as_str)
    }

    /// How many different tests some flakes are, whatever the patch.
    pub fn count(flakes: &[Self]) -> usize {
        let tests = flakes.iter().flat_map(|it| it.test_ids().map(|test| (&it.test.instance_id, test)));
        tests.collect::<HashSet<_>>().len()
    }
}

impl Chosen<'_> {
    /// How many different tests are flaky at the instances of the chosen runs.
    pub fn count_flaky(&self) -> Result<usize> {
        let chosen = self.selection.instance_condition(&self.index.session)?;
        self.index.count(&format!("(SELECT DISTINCT instance_id, test_id FROM flaky_tests WHERE {chosen})"))
    }
}

impl Index {
    /// Reads each time that the test of each of `flakes` ran under its patch.
    pub fn add_tries(&self, flakes: &mut [Flake]) -> Result<()> {
        #[derive(Deserialize)]
        struct Rerun {
            example: String,
            slot: i64,
            run: String,
            attempt_id: String,
        }
        #[derive(Deserialize)]
        struct Ran {
            slot: i64,
            test_id: String,
            retries: usize,
            passed: bool,
        }
        if flakes.is_empty() {
            return Ok(());
        }
        let reruns = format!(
            "SELECT e.attempt_id AS example, a.slot, a.run, a.attempt_id
            FROM unsteady_attempts e JOIN unsteady_attempts a ON a.rerun_group = e.rerun_group
            WHERE {} AND a.set_aside IS NOT TRUE ORDER BY a.run, a.model, a.attempt_id",
            is_one_of("e.attempt_id", flakes.iter().map(|flake| &*flake.test.attempt_id))
        );
        let reruns = self.session.rows::<Rerun>(&reruns, &[])?;
        let results = format!(
            "SELECT slot, test_id, retries, status NOT IN ('failed', 'error') AS passed FROM stored.results
            WHERE {} AND {} AND status <> 'skipped'",
            crate::slots::is_among(reruns.iter().map(|rerun| rerun.slot)),
            is_one_of("test_id", flakes.iter().map(|flake| &*flake.test.test_id))
        );
        let results = self.session.rows::<Ran>(&results, &[])?;
        let results: HashMap<_, _> = results.iter().map(|ran| ((ran.slot, ran.test_id.clone()), ran)).collect();
        for flake in flakes {
            for Rerun { slot, run, attempt_id, .. } in reruns.iter().filter(|it| it.example == flake.test.attempt_id) {
                let Some(ran) = results.get(&(*slot, flake.test.test_id.clone())) else { continue };
                let outcomes = std::iter::repeat_n(false, ran.retries.min(MOST_RETRIES)).chain([ran.passed]);
                flake.tries.extend(outcomes.map(|passed| Try {
                    run: run.clone(),
                    attempt_id: attempt_id.clone(),
                    passed,
                }));
            }
        }
        Ok(())
    }
}

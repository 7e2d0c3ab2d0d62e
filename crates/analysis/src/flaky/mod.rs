//! The tests that both pass and fail under one patch.

mod reruns;
mod stable;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

pub use self::reruns::Reruns;
pub(crate) use self::stable::NAMES_AT_FAULT;
pub use self::stable::{StableTasks, stable_tasks};
use crate::Result;
use crate::runs::Selection;
use crate::statistics::wilson_interval;

/// PASS_TO_PASS comes first, because such a test fails patches that had nothing to do with it.
const FLAKY: &str = "
    SELECT * FROM flaky_faults WHERE {chosen}
    ORDER BY test_group DESC NULLS LAST, instance_id, test_id, phase DESC, patch_digest";

const COUNT: &str = "
    SELECT count(*) AS tests, count(test_group) AS listed
    FROM (SELECT min(test_group) AS test_group FROM flaky_tests WHERE {chosen} GROUP BY instance_id, test_id)";

/// The flaky tests, and how much the reruns could have shown.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Flakiness<T = FlakyTest> {
    /// Listed tests first, then by instance and test.
    pub tests: Vec<T>,
    /// The strength of the evidence.
    pub reruns: Reruns,
}

/// A row of `flaky_faults`, and the 95% interval of its failure rate.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct FlakyTest {
    pub instance_id: Option<String>,
    pub test_id: String,
    pub test_group: Option<String>,
    pub fault: String,
    pub phase: String,
    pub patch_digest: Option<String>,
    pub runs: u64,
    pub passes: u64,
    pub failures: u64,
    pub retries: u64,
    #[serde(skip_deserializing)]
    pub failure_rate_low: f64,
    #[serde(skip_deserializing)]
    pub failure_rate_high: f64,
    pub flipped_together: u64,
    pub exception: Option<String>,
    pub message: Option<String>,
    pub attempt_id: String,
    pub path: String,
    pub line: u32,
    pub reason: String,
    pub culprit: Option<String>,
    pub suspect: Option<String>,
    pub suspect_role: Option<String>,
    pub seed: Option<String>,
    pub reproduce: Option<String>,
}

/// How many tests are flaky.
#[derive(Debug, Default, Deserialize)]
pub struct FlakyCount {
    /// In all.
    pub tests: u64,
    /// In a task's lists.
    pub listed: u64,
    /// Whether any patch was run twice.
    #[serde(skip)]
    pub any_rerun: bool,
}

/// The values of `reason`, each with its meaning, those that the test is to blame for first.
pub const REASONS: [(&str, &str); 11] = [
    ("order", "it depends on what ran first"),
    ("hash_seed", "it depends on Python's hash seed"),
    ("time_zone", "it depends on the time zone"),
    ("parallel", "it depends on the number of workers"),
    ("random", "it flips with the order, the hash seed, the time zone and the workers held still"),
    ("network", "the network fails at times"),
    ("timeout", "it runs out of time at times"),
    ("unknown", "the logs do not show why"),
    ("drift", "it flips only between environments"),
    ("not_searched", "too many tests are flaky to search the order for each"),
    ("outage", "many tests failed together, for a cause outside them"),
];

/// The flaky tests of the selected attempts' instances. The evidence of every run counts.
pub fn flaky(session: &Session, selection: &Selection) -> Result<Flakiness> {
    let mut found: Flakiness = search(session, &selection.instance_condition(session)?, FLAKY)?;
    let rounded = |rate: f64| (rate * 1000.0).round() / 1000.0;
    for test in &mut found.tests {
        let failed = test.failures + test.retries;
        let (low, high) = wilson_interval(failed, failed + test.passes);
        test.failure_rate_low = rounded(low);
        test.failure_rate_high = rounded(high);
    }
    Ok(found)
}

/// Whether a command of `testsift rerun` left out a listed test of this task, where it was to run them all.
pub fn lacks_listed_tests(session: &Session, instance: &str) -> Result<bool> {
    let sql = "SELECT slot FROM completed_attempts WHERE instance_id = $id AND set_aside AND NOT experiment LIMIT 1";
    Ok(!session.rows::<serde::de::IgnoredAny>(sql, &[("id", instance.into())])?.is_empty())
}

/// Counts those at the instances that meet a condition.
pub(crate) fn count_flaky(session: &Session, chosen: &str) -> Result<FlakyCount> {
    let Flakiness { mut tests, reruns } = search::<FlakyCount>(session, chosen, COUNT)?;
    Ok(FlakyCount { any_rerun: reruns.rerun > 0, ..tests.pop().unwrap_or_default() })
}

fn search<T: serde::de::DeserializeOwned>(session: &Session, chosen: &str, sql: &str) -> Result<Flakiness<T>> {
    let reruns = Reruns::of(session, chosen)?;
    let tests = if reruns.unsteady { session.rows(&sql.replace("{chosen}", chosen), &[])? } else { Vec::new() };
    Ok(Flakiness { tests, reruns })
}

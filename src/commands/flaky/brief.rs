//! The flaky tests in one line, for the summary of an ingest.

use std::fmt;

use anyhow::Result;
use serde::Deserialize;
use testsift_query::Session;

use super::reruns::Reruns;
use crate::output::thousands;

const COUNT: &str = "
    SELECT count(*) AS tests, count(test_group) AS listed
    FROM (SELECT min(test_group) AS test_group FROM flaky_tests GROUP BY instance_id, test_id)";

/// How many tests are flaky.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct FlakyCount {
    tests: u64,
    listed: u64,
    #[serde(skip)]
    any_rerun: bool,
}

pub(crate) fn count_flaky(session: &Session) -> Result<FlakyCount> {
    let reruns = Reruns::of(session, None)?;
    let counted: Option<FlakyCount> = if reruns.any_unsteady() { session.rows(COUNT, &[])?.pop() } else { None };
    Ok(FlakyCount { any_rerun: reruns.any(), ..counted.unwrap_or_default() })
}

impl FlakyCount {
    pub(crate) fn any(&self) -> bool {
        self.tests > 0
    }
}

impl fmt::Display for FlakyCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.tests, self.any_rerun) {
            (0, false) => f.write_str("unknown, because no patch was run twice"),
            (0, true) => f.write_str("none among the reruns"),
            (tests, _) => write!(f, "{}, of which {} in a task's lists", thousands(tests), thousands(self.listed)),
        }
    }
}

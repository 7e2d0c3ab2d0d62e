//! How much the reruns at hand can show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::Result;

/// A test that fails with chance p looks steady in n runs with chance (1 - p)^n + p^n. The groups of an
/// instance multiply, hence the sum of logarithms.
const RERUNS: &str = "
    SELECT
        count(*) AS instances,
        count(*) FILTER (WHERE reruns > 1) AS rerun,
        coalesce(max(reruns), 0) AS most,
        coalesce(avg(missed) FILTER (WHERE reruns > 1), 1) AS missed,
        coalesce(bool_or(unsteady), false) AS unsteady
    FROM (
        SELECT
            max(whole_runs) AS reruns,
            bool_or(unsteady) AS unsteady,
            exp(sum(ln(least(power(0.9, least(whole_runs, 1000)) + power(0.1, least(whole_runs, 1000)), 1)))) AS missed
        FROM rerun_groups
        WHERE {chosen}
        GROUP BY instance_id
    )";

/// The strength of the evidence.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Reruns {
    /// Instances with a completed attempt.
    pub instances: u64,
    /// Those with a rerun.
    pub rerun: u64,
    /// The most runs of any one patch.
    pub most: u64,
    /// Among instances with a rerun, the mean chance of missing a test that fails one run in ten.
    pub missed: f64,
    /// False if no test can be flaky, which saves asking.
    #[serde(skip_serializing)]
    pub(super) unsteady: bool,
}

impl Reruns {
    pub(super) fn of(session: &Session, condition: &str) -> Result<Self> {
        Ok(session.rows(&RERUNS.replace("{chosen}", condition), &[])?.pop().unwrap_or_default())
    }
}

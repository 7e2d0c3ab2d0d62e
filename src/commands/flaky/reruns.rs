//! How much the reruns at hand can show.

use std::fmt;

use anyhow::Result;
use serde::Deserialize;
use testsift_query::Session;

use crate::output::{count, thousands};

/// A test that fails with chance p looks steady in n runs with chance (1 - p)^n + p^n. The groups of an
/// instance multiply, and each has n rows here, hence the sum of logarithms over n.
const RERUNS: &str = "
    SELECT
        count(*) AS instances,
        count(*) FILTER (WHERE reruns > 1) AS rerun,
        coalesce(max(reruns), 0) AS most,
        coalesce(avg(missed) FILTER (WHERE reruns > 1), 1) AS missed,
        coalesce(bool_or(unsteady), false) AS unsteady
    FROM (
        SELECT
            max(reruns) AS reruns,
            bool_or(unsteady) AS unsteady,
            exp(sum(ln(power(0.9, least(reruns, 1000)) + power(0.1, least(reruns, 1000))) / reruns)) AS missed
        FROM rerun_attempts
        WHERE $instance IS NULL OR instance_id = $instance
        GROUP BY instance_id
    )";

/// The strength of the evidence.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Reruns {
    /// Instances with a completed attempt.
    instances: u64,
    /// Those with a rerun.
    rerun: u64,
    /// The most runs of any one patch.
    most: u64,
    /// Among instances with a rerun, the mean chance of missing a test that fails one run in ten.
    missed: f64,
    unsteady: bool,
}

impl Reruns {
    pub(super) fn of(session: &Session, instance: Option<&str>) -> Result<Self> {
        Ok(session.rows(RERUNS, &[("instance", instance.into())])?.pop().unwrap_or_default())
    }

    pub(super) fn any(&self) -> bool {
        self.rerun > 0
    }

    /// False if no test can be flaky, which saves asking.
    pub(super) fn any_unsteady(&self) -> bool {
        self.unsteady
    }
}

impl fmt::Display for Reruns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rerun == 0 {
            return f.write_str(
                "No patch has two completed attempts, so only a retry within a log could show a flaky test. \
                 Evaluate the same patch again, and ingest its logs with their patches.",
            );
        }
        write!(
            f,
            "Evidence: {} of {} rerun, with up to {} runs of one patch; {} not rerun. Where there are reruns, a test \
             that fails one run in ten is missed {:.0}% of the time.",
            thousands(self.rerun),
            count(self.instances, "instance"),
            self.most,
            thousands(self.instances - self.rerun),
            self.missed * 100.0,
        )?;
        // 0.9^29 is the first power under 0.05.
        if self.missed > 0.05 { f.write_str(" It takes 29 runs to bring that to 5%.") } else { Ok(()) }
    }
}

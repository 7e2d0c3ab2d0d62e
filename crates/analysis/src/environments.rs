//! Where the environments of two runs differ, as far as their logs show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::Result;
use crate::runs::{self, RunName};

/// A package that has one version in the logs of one side and another in the other's, at the same tasks.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
pub struct VersionChange {
    /// The package.
    pub name: String,
    /// Its version on the first side.
    pub before: String,
    /// Its version on the second.
    pub after: String,
    /// At how many tasks.
    pub instances: u64,
    /// One of them.
    pub example: String,
}

/// Each version that a side's logs show at a task.
fn versions(side: &[RunName]) -> String {
    let chosen = runs::is_among(side);
    format!("SELECT DISTINCT instance_id, name, version FROM packages WHERE NOT is_project AND {chosen}")
}

/// The changes from one group of runs to another, the widest first. Tasks have images of their own, so versions are
/// only ever compared at one task. `3.9` is not taken to differ from `3.9.19`.
pub fn version_changes(session: &Session, before: &[RunName], after: &[RunName]) -> Result<Vec<VersionChange>> {
    let sql = format!(
        "SELECT b.name, b.version AS before, a.version AS after, count(*) AS instances, min(b.instance_id) AS example
        FROM ({}) b JOIN ({}) a ON a.instance_id = b.instance_id AND a.name = b.name
        WHERE NOT starts_with(a.version || '.', b.version || '.') AND NOT starts_with(b.version || '.', a.version || '.')
        GROUP BY 1, 2, 3
        ORDER BY instances DESC, 1, 2, 3",
        versions(before),
        versions(after)
    );
    Ok(session.rows(&sql, &[])?)
}

/// A version that a run's logs show, of a package that has another in some of `runs` at the same task.
#[derive(Debug, Clone, Deserialize, Serialize)]
pub struct UnlikeVersion {
    /// The run.
    #[serde(flatten)]
    pub run: RunName,
    /// The package.
    pub name: String,
    /// Its version in that run.
    pub version: String,
    /// At how many tasks another run differs.
    pub instances: u64,
}

/// Where the environments of any number of runs differ, by package and run.
pub fn unlike_versions<'a>(
    session: &Session,
    runs: impl IntoIterator<Item = &'a RunName>,
) -> Result<Vec<UnlikeVersion>> {
    let sql = format!(
        "WITH shown AS (SELECT run, model, instance_id, name, version FROM packages WHERE NOT is_project AND {})
        SELECT s.run, s.model, s.name, s.version, count(DISTINCT s.instance_id) AS instances
        FROM (
            SELECT instance_id, name FROM shown GROUP BY 1, 2 HAVING NOT starts_with(max(version) || '.', min(version) || '.')
        ) unlike
        JOIN shown s ON s.instance_id = unlike.instance_id AND s.name = unlike.name
        GROUP BY 1, 2, 3, 4
        ORDER BY 3, 1, 2, 4",
        runs::is_among(runs)
    );
    Ok(session.rows(&sql, &[])?)
}

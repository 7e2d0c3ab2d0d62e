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

/// The changes from one group of runs to another, the widest first. Tasks have images of their own, so versions are
/// only ever compared at one task. `3.9` is not taken to differ from `3.9.19`.
pub fn version_changes(session: &Session, before: &[RunName], after: &[RunName]) -> Result<Vec<VersionChange>> {
    let (before, after) = (runs::is_among(before), runs::is_among(after));
    // `packages` is large, and a join of its two sides would read it twice.
    let sql = format!(
        "WITH shown AS (
            SELECT instance_id, name, version, bool_or({before}) AS is_before, bool_or({after}) AS is_after
            FROM packages WHERE NOT is_project AND ({before} OR {after}) AND instance_id IS NOT NULL GROUP BY 1, 2, 3
        ),
        sides AS (
            SELECT instance_id, name,
                array_agg(version) FILTER (WHERE is_before) AS befores, array_agg(version) FILTER (WHERE is_after) AS afters
            FROM shown GROUP BY 1, 2 HAVING count(*) > 1
        )
        SELECT name, before, after, count(*) AS instances, min(instance_id) AS example
        FROM (SELECT instance_id, name, before, unnest(afters) AS after FROM (SELECT instance_id, name, unnest(befores) AS before, afters FROM sides))
        WHERE NOT starts_with(after || '.', before || '.') AND NOT starts_with(before || '.', after || '.')
        GROUP BY 1, 2, 3
        ORDER BY instances DESC, 1, 2, 3"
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

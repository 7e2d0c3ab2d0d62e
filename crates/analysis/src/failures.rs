//! Why attempts fail: their causes, and the categories and clusters of their deciding failures.

use std::cmp::Reverse;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::{Session, with_rules};

use crate::Result;
use crate::grouping::{self, GroupValues, Grouping};
use crate::runs::{self, EvaluatedTwice, Selection, literal};

/// The values of `blame`.
pub const BLAMES: [&str; 4] = ["patch", "environment", "dataset", "unknown"];

/// An attempt counts once for each value that its deciding failures have.
const AGENT_SAW: &str = "
    SELECT group_key, 'agent_saw' AS kind, agent_saw AS name, count(*) AS attempts,
        count(DISTINCT instance_id) AS instances, min(attempt_id) AS example
    FROM (SELECT DISTINCT slot AS seen, agent_saw FROM stored.failures WHERE agent_saw IS NOT NULL)
    JOIN ({attempts}) ON slot = seen
    GROUP BY group_key, agent_saw";

/// Which attempts to count, and how.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct FailureOptions {
    /// Only these attempts.
    pub selection: Selection,
    /// Only those of this phase.
    pub phase: Option<String>,
    /// Columns of `verdicts`, `tasks` or `attempts`. Each combination of their values is counted on its own.
    pub by: Vec<String>,
    /// The most clusters in a group.
    pub limit: Option<usize>,
    /// Count the attempts that have no verdict, in place of the unresolved ones. So it is anyway if none has one.
    pub ungraded: bool,
}

/// The counts of one population of attempts.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Failures {
    /// By group: causes, diagnoses, what agents saw, categories and then clusters, each commonest first.
    pub counts: Vec<FailureCount>,
    /// Whether the population is the attempts without a verdict, and not the unresolved ones.
    pub ungraded: bool,
    /// How many attempts were left out for having no verdict.
    pub left_out: u64,
    /// Runs that hold the same patches and are counted together.
    pub evaluated_twice: Vec<EvaluatedTwice>,
}

/// What the attempts of a [`FailureCount`] share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shared {
    /// The cause of their verdict.
    Cause,
    /// How their patches failed.
    Diagnosis,
    /// What the agent saw of a deciding failure's test.
    AgentSaw,
    /// The category of a deciding failure.
    Category,
    /// The signature of a deciding failure.
    Cluster,
}

/// The attempts of one group that share a cause, a diagnosis, a category or a signature.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct FailureCount {
    /// The values of [`Self::by`], joined by ` / `.
    #[serde(rename(deserialize = "group_key"))]
    pub group: Option<String>,
    /// What they share.
    pub kind: Shared,
    /// The cause, diagnosis, value of `agent_saw`, category or signature.
    pub name: String,
    /// The category, of a category or a cluster.
    pub category: Option<String>,
    /// How many attempts there are.
    pub attempts: u64,
    /// How many instances they are at.
    pub instances: u64,
    /// For a cause or a diagnosis, how many of them are the patch's fault.
    pub patch: Option<u64>,
    /// The environment's.
    pub environment: Option<u64>,
    /// The dataset's.
    pub dataset: Option<u64>,
    /// Nobody knows whose.
    pub unknown: Option<u64>,
    /// The id of one of them.
    pub example: String,
    /// The group's value in each column that was asked for.
    #[serde(skip_deserializing)]
    pub by: GroupValues,
}

#[derive(Debug, Default, Deserialize)]
struct Totals {
    graded: u64,
    ungraded: u64,
    runs: u64,
    trajectories: u64,
}

impl FailureOptions {
    /// The condition on the chosen attempts.
    pub(crate) fn condition(&self, session: &Session) -> Result<String> {
        let phase = self.phase.as_ref().map(|phase| format!(" AND phase = {}", literal(phase)));
        Ok(self.selection.condition(session)? + phase.as_deref().unwrap_or_default())
    }
}

/// Counts attempts, and not tests, because one broken import can fail a thousand tests.
pub fn failures(session: &Session, options: &FailureOptions) -> Result<Failures> {
    let chosen = options.condition(session)?;
    let totals = format!(
        "SELECT count(resolved) AS graded, count(*) - count(resolved) AS ungraded,
            count(DISTINCT concat(run, chr(31), model)) AS runs, count(trajectory) AS trajectories
        FROM stored.attempts WHERE {chosen}"
    );
    let totals: Totals = session.rows(&totals, &[])?.pop().unwrap_or_default();
    let ungraded = options.ungraded || totals.graded == 0;
    let grouping = Grouping::new(session, &options.by, if ungraded { "attempts" } else { "verdicts" })?;
    let Grouping { key, joins, .. } = &grouping;
    let grouped = |columns: &str, rows: &str| {
        let population = population(ungraded);
        format!(
            "SELECT {key} AS group_key, v.attempt_id, v.instance_id, {columns} FROM (SELECT * FROM {rows} WHERE {population} AND {chosen}) v {joins}"
        )
    };
    let graded = grouped("v.cause, v.blame, v.diagnosis", "verdicts");
    // Only the view has these columns as users see them.
    let rows =
        match ["blame", "diagnosis", "blame_reason", "concern", "decided_by"].iter().any(|column| grouping.has(column))
        {
            true => "(SELECT slot, attempt_id AS own FROM stored.attempts) JOIN verdicts ON attempt_id = own",
            false => "stored.attempts",
        };

    let blames = BLAMES.map(|blame| format!("count(*) FILTER (WHERE blame = '{blame}') AS {blame}")).join(", ");
    let causes = format!(
        "WITH population AS ({graded})
        SELECT group_key, CASE WHEN grouping(cause) = 0 THEN 'cause' ELSE 'diagnosis' END AS kind,
            coalesce(cause, diagnosis) AS name, count(*) AS attempts, {blames},
            count(DISTINCT instance_id) AS instances, min(attempt_id) AS example
        FROM population GROUP BY GROUPING SETS ((group_key, cause), (group_key, diagnosis))
        HAVING coalesce(cause, diagnosis) IS NOT NULL"
    );
    let (causes, mut evaluated_twice): (Vec<FailureCount>, _) = crate::both(
        || Ok(if ungraded { Vec::new() } else { session.rows(&causes, &[])? }),
        || if totals.runs > 1 { runs::evaluated_twice(session, &chosen) } else { Ok(Vec::new()) },
    )?;
    // After those, since it takes the most memory.
    let mut failures = categories_and_clusters(session, &grouped("v.slot", rows))?;
    if totals.trajectories > 0 {
        failures.extend(session.rows(&AGENT_SAW.replace("{attempts}", &grouped("v.slot", rows)), &[])?);
    }
    evaluated_twice.retain(|pair| grouping.joins_runs(pair));

    let mut groups = IndexMap::<_, Vec<FailureCount>>::new();
    for mut count in causes.into_iter().chain(failures) {
        let key = count.group.take().unwrap_or_default();
        count.by = grouping.values(&key);
        count.group = grouping::name(&count.by);
        groups.entry(key).or_default().push(count);
    }
    groups.sort_by(|_, a, _, b| grouping::order(&a[0].by, &b[0].by));
    for counts in groups.values_mut() {
        sort(counts);
        let clusters_start = counts.partition_point(|count| count.kind < Shared::Cluster);
        counts.truncate(clusters_start.saturating_add(options.limit.unwrap_or(usize::MAX)));
    }
    let left_out = if ungraded { 0 } else { totals.ungraded };
    Ok(Failures { counts: groups.into_values().flatten().collect(), ungraded, left_out, evaluated_twice })
}

/// The condition on the attempts whose failures count: the unresolved ones, or else those without a verdict.
pub(crate) fn population(ungraded: bool) -> &'static str {
    if ungraded { "resolved IS NULL" } else { "NOT resolved" }
}

/// Counts over the rows of a query that gives `slot`, `group_key`, `attempt_id` and `instance_id`.
pub(crate) fn categories_and_clusters(session: &Session, attempts: &str) -> Result<Vec<FailureCount>> {
    let counts = with_rules("SELECT *, coalesce(signature, category) AS name FROM ({rules/clusters.sql})");
    Ok(session.rows(&format!("WITH grouped_attempts AS ({attempts}) {counts}"), &[])?)
}

/// Sorts by kind, and then the commonest first.
pub(crate) fn sort(counts: &mut [FailureCount]) {
    counts
        .sort_by_cached_key(|it| (it.kind, Reverse((it.attempts, it.instances)), it.name.clone(), it.category.clone()));
}

//! Why attempts fail: their causes, and the categories and clusters of their deciding failures.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::{Session, nearest, with_rules};

use crate::Result;
use crate::error::refuse;
use crate::runs::{self, EvaluatedTwice, Selection, literal};

/// The values of `blame`.
pub const BLAMES: [&str; 4] = ["patch", "environment", "dataset", "unknown"];

/// An id is `owner__name-number`, which serves where there is no dataset.
const REPO: &str = "coalesce(t.repo, replace(regexp_replace(v.instance_id, '-[0-9]+$', ''), '__', '/'))";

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
    pub by: IndexMap<String, Option<String>>,
}

#[derive(Debug, Default, Deserialize)]
struct Totals {
    graded: u64,
    ungraded: u64,
    runs: u64,
    trajectories: u64,
}

/// Counts attempts, and not tests, because one broken import can fail a thousand tests.
pub fn failures(session: &Session, options: &FailureOptions) -> Result<Failures> {
    let mut chosen = options.selection.condition(session)?;
    if let Some(phase) = &options.phase {
        chosen += &format!(" AND phase = {}", literal(phase));
    }
    let totals = format!(
        "SELECT count(resolved) AS graded, count(*) - count(resolved) AS ungraded,
            count(DISTINCT concat(run, chr(31), model)) AS runs, count(trajectory) AS trajectories
        FROM stored.attempts WHERE {chosen}"
    );
    let totals: Totals = session.rows(&totals, &[])?.pop().unwrap_or_default();
    let ungraded = options.ungraded || totals.graded == 0;
    let by: Vec<_> = options.by.iter().map(|column| column.trim().to_owned()).collect();
    let is_apart = |column: &str| by.iter().any(|it| it.eq_ignore_ascii_case(column));
    let (key, joins) = grouping(session, &by, if ungraded { "attempts" } else { "verdicts" })?;
    let grouped = |columns: &str, rows: &str| {
        let population = population(ungraded);
        format!(
            "SELECT {key} AS group_key, v.attempt_id, v.instance_id, {columns} FROM (SELECT * FROM {rows} WHERE {population} AND {chosen}) v {joins}"
        )
    };
    let graded = grouped("v.cause, v.blame, v.diagnosis", "verdicts");
    // Only these two columns set attempts against each other.
    let rows = match is_apart("blame") || is_apart("diagnosis") {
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
    evaluated_twice.retain(|EvaluatedTwice { runs: [a, b], .. }| {
        !(is_apart("run") && a.run != b.run || is_apart("model") && a.model != b.model)
    });

    let mut groups = BTreeMap::<_, Vec<FailureCount>>::new();
    for mut count in causes.into_iter().chain(failures) {
        let key = count.group.take().unwrap_or_default();
        let values: Vec<_> = key.split('\x1f').map(|value| (value != "\x1e").then(|| value.to_owned())).collect();
        count.by = by.iter().cloned().zip(values.iter().cloned()).collect();
        let shown: Vec<_> = count.by.values().map(|value| value.as_deref().unwrap_or("(none)")).collect();
        count.group = count.by.values().any(Option::is_some).then(|| shown.join(" / "));
        groups.entry(values).or_default().push(count);
    }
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

/// The key of the group of a row `v` of `table`, and the joins that it needs.
fn grouping(session: &Session, by: &[String], table: &str) -> Result<(String, String)> {
    let sources = [
        (table, "v", ""),
        ("stored.tasks", "t", "LEFT JOIN stored.tasks t ON t.instance_id = v.instance_id"),
        ("attempts", "a", "JOIN attempts a ON a.attempt_id = v.attempt_id"),
    ];
    let mut known = Vec::new();
    for (table, alias, join) in sources.into_iter().filter(|_| !by.is_empty()) {
        let schema = session.sql(&format!("SELECT * FROM {table} LIMIT 0"))?.schema();
        known.extend(schema.fields().iter().map(|field| (field.name().clone(), alias, join)));
    }
    let (mut parts, mut joins) = (Vec::new(), Vec::new());
    for typed in by {
        let Some((name, alias, join)) = known.iter().find(|(name, ..)| name.eq_ignore_ascii_case(typed)) else {
            match nearest(typed, known.iter().map(|(name, ..)| name.as_str())) {
                Some(name) => refuse!("there is no column `{typed}` to count by; did you mean `{name}`?"),
                None => refuse!("there is no column `{typed}` to count by; name one of `{table}` or `tasks`"),
            }
        };
        let column =
            if name == "repo" { REPO.to_owned() } else { format!("{alias}.\"{}\"", name.replace('"', "\"\"")) };
        // The key joins the values with a unit separator, and has a record separator for a null.
        parts.push(format!("coalesce(replace(CAST({column} AS TEXT), chr(31), ' '), chr(30))"));
        joins.extend((!joins.contains(join)).then_some(*join));
    }
    let key = if by.is_empty() { "''".to_owned() } else { format!("concat_ws(chr(31), {})", parts.join(", ")) };
    Ok((key, joins.join(" ")))
}

//! Whether two runs are the same experiment, by the terms that their harnesses and agents recorded.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_grade::agent::Condition;
use testsift_query::Session;

use crate::Result;
use crate::runs::{self, RunName};

/// Each attempt's terms: the recorded ones, and those that its own files show.
const TERMS: &str = "
    SELECT attempt_id, run, model, instance_id, name, value FROM conditions
    UNION ALL SELECT attempt_id, run, model, instance_id, 'harness', harness FROM stored.attempts
    UNION ALL SELECT attempt_id, run, model, instance_id, 'parser', framework FROM stored.attempts";
const SHOWN_BY_FILES: [&str; 4] = ["harness", "parser", "dataset", "packages"];

/// A term that has one value on one side of a comparison and another on the other, at the same tasks.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
pub struct TermChange {
    /// The term: a name in the table `conditions`, `harness`, or `parser` for the runner whose output was read.
    pub name: String,
    /// At how many tasks it differs.
    pub instances: u64,
    /// One of them.
    pub example: String,
    /// Its value there on the first side.
    pub before: String,
    /// Its value there on the second.
    pub after: String,
}

/// The terms that differ between two groups of runs, the widest first. The agent's own version is what is compared.
pub(crate) fn changes(session: &Session, before: &[RunName], after: &[RunName]) -> Result<Vec<TermChange>> {
    let (before, after) = (runs::is_among(before), runs::is_among(after));
    let sql = format!(
        "WITH recorded AS (
            SELECT instance_id, name, value, bool_or({before}) AS is_before, bool_or({after}) AS is_after FROM ({TERMS})
            WHERE value IS NOT NULL AND name <> 'agent_version' AND instance_id IS NOT NULL AND ({before} OR {after})
            GROUP BY 1, 2, 3
        ),
        sides AS (
            SELECT instance_id, name,
                array_to_string(array_sort(array_agg(value) FILTER (WHERE is_before)), ' or ') AS was,
                array_to_string(array_sort(array_agg(value) FILTER (WHERE is_after)), ' or ') AS became
            FROM recorded GROUP BY 1, 2 HAVING bool_or(is_before) AND bool_or(is_after) AND count(*) > 1
        )
        SELECT name, count(*) AS instances, min(instance_id) AS example,
            first_value(was ORDER BY instance_id) AS before, first_value(became ORDER BY instance_id) AS after
        FROM sides WHERE was <> became
        GROUP BY 1
        ORDER BY instances DESC, 1"
    );
    Ok(session.rows(&sql, &[])?)
}

/// What a run's attempts record of one term.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Term {
    /// How many attempts have each value.
    recorded: BTreeMap<String, u64>,
    /// How many record none.
    unknown: u64,
}

#[derive(Deserialize)]
struct Value {
    #[serde(flatten)]
    run: RunName,
    name: String,
    /// None in the row that counts the attempts with any value.
    value: Option<String>,
    attempts: u64,
}

/// Every term of each of these runs, which come with how many attempts they have.
pub(crate) fn of_runs(session: &Session, runs: &[(&RunName, u64)]) -> Result<Vec<BTreeMap<&'static str, Term>>> {
    let sql = format!(
        "SELECT run, model, name, value, count(DISTINCT attempt_id) AS attempts
        FROM (
            {TERMS}
            UNION ALL SELECT attempt_id, run, model, instance_id, 'packages', name || ' ' || version FROM packages
                WHERE NOT is_project
            UNION ALL SELECT a.attempt_id, a.run, a.model, a.instance_id, 'dataset', t.datasets
                FROM stored.tasks t JOIN stored.attempts a ON a.instance_id = t.instance_id
        )
        WHERE value IS NOT NULL AND {}
        GROUP BY GROUPING SETS ((run, model, name, value), (run, model, name))",
        runs::is_among(runs.iter().map(|(run, _)| *run))
    );
    let names = || Condition::ALL.iter().map(|condition| condition.as_str()).chain(SHOWN_BY_FILES);
    let all_unknown = |unknown| names().map(|name| (name, Term { unknown, ..Term::default() })).collect();
    let mut terms: BTreeMap<_, BTreeMap<_, _>> =
        runs.iter().map(|&(run, attempts)| (run, all_unknown(attempts))).collect();
    for Value { run, name, value, attempts } in session.rows(&sql, &[])? {
        let Some(term) = terms.get_mut(&run).and_then(|terms| terms.get_mut(name.as_str())) else { continue };
        match value {
            Some(value) => _ = term.recorded.insert(value, attempts),
            None => term.unknown = term.unknown.saturating_sub(attempts),
        }
    }
    Ok(runs.iter().filter_map(|(run, _)| terms.remove(run)).collect())
}

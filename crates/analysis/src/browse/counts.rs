//! What chosen attempts have in common.

use std::ops::Range;

use serde::Deserialize;

use super::filter::{COLUMNS, show_condition};
use super::{Chosen, Index, Sort, limit};
use crate::Result;
use crate::failures::{self, FailureCount, Shared};
use crate::runs::RunName;
use crate::systems::OutOf;

/// What tasks can be sorted by, each with its terms of `ORDER BY`.
const TASK_ORDERS: [(&str, &[&str]); 3] = [
    ("instance", &[]),
    ("rate", &["CAST(resolved AS DOUBLE) / greatest(candidates, 1)", "-candidates"]),
    ("attempts", &["attempts"]),
];

/// How many attempts there are, in all and of some kinds.
#[derive(Debug, Default, Deserialize)]
pub struct Totals {
    /// In all.
    pub attempts: usize,
    /// How many instances they are at.
    pub instances: usize,
    /// How many are resolved.
    pub resolved: usize,
    /// How many are undecided or not graded.
    pub no_verdict: usize,
    /// In how many the environment or the dataset is to blame.
    pub not_the_patch: usize,
    /// How many have two verdicts that differ.
    pub differs: usize,
}

/// How many attempts a value of a filter chooses.
#[derive(Debug, Clone, Deserialize)]
pub struct ValueCount {
    /// The filter, such as `cause`.
    pub filter: String,
    /// The value.
    pub value: String,
    /// The attempts.
    pub attempts: usize,
}

/// The chosen attempts at one instance.
#[derive(Debug, Deserialize)]
pub struct TaskCount {
    /// The instance.
    pub instance_id: String,
    /// How many they are.
    pub attempts: usize,
    /// How many of them `task_scores` counts.
    pub candidates: usize,
    /// How many of those are resolved.
    pub resolved: usize,
}

#[derive(Deserialize)]
struct RunValueCount {
    #[serde(flatten)]
    run: RunName,
    #[serde(flatten)]
    count: ValueCount,
}

impl Index {
    /// [`Chosen::values`] for the attempts that `compare` counts on each side.
    ///
    /// The tries that it counts and that were never made have the outcome [`ValueCount::NOT_SUBMITTED`].
    pub fn values_of_sides(&self, sides: [&str; 2], out_of: OutOf, filters: &[&str]) -> Result<Vec<Vec<ValueCount>>> {
        let (compared, tries) = self.compared(sides, out_of)?;
        let of_side = |(side, tries): (&str, u64)| {
            let mut chosen = self.choose([("run", side)])?;
            chosen.condition += &format!(" AND {compared}");
            let mut values = chosen.values(filters)?;
            let attempts = (tries as usize).saturating_sub(ValueCount::total(&values, "outcome"));
            let missing = ValueCount { filter: "outcome".into(), value: ValueCount::NOT_SUBMITTED.into(), attempts };
            values.extend((attempts > 0).then_some(missing));
            Ok(values)
        };
        sides.into_iter().zip(tries).map(of_side).collect()
    }
}

impl ValueCount {
    /// The outcome of a try that was never made, which no filter lists.
    pub const NOT_SUBMITTED: &str = "not_submitted";

    /// How many attempts have any value of a filter.
    pub fn total(counts: &[Self], filter: &str) -> usize {
        counts.iter().filter(|count| count.filter == filter).map(|count| count.attempts).sum()
    }
}

impl Chosen<'_> {
    /// Their totals.
    pub fn totals(&self) -> Result<Totals> {
        let mut counts = "count(*) AS attempts, count(DISTINCT instance_id) AS instances".to_owned();
        for show in ["resolved", "no_verdict", "not_the_patch", "differs"] {
            counts += &format!(", count(*) FILTER (WHERE {}) AS {show}", show_condition(show)?);
        }
        Ok(self.index.session.rows(&format!("SELECT {counts} FROM {}", self.rows()), &[])?.pop().unwrap_or_default())
    }

    /// Each value that some of them have in these filters, commonest first.
    pub fn values(&self, filters: &[&str]) -> Result<Vec<ValueCount>> {
        Ok(self.index.session.rows(&self.values_query(filters, ""), &[])?)
    }

    /// The same for each of their runs, in order.
    pub fn values_by_run(&self, filters: &[&str]) -> Result<Vec<(RunName, Vec<ValueCount>)>> {
        let mut runs = std::collections::BTreeMap::<_, Vec<_>>::new();
        for RunValueCount { run, count } in self.index.session.rows(&self.values_query(filters, "run, model,"), &[])? {
            runs.entry(run).or_default().push(count);
        }
        Ok(runs.into_iter().collect())
    }

    /// `groups` is the columns to count apart, each followed by a comma.
    fn values_query(&self, filters: &[&str], groups: &str) -> String {
        let (names, columns): (Vec<_>, Vec<_>) = COLUMNS.into_iter().filter(|(name, _)| filters.contains(name)).unzip();
        let names = names.join("', '");
        let columns = columns.join(", ");
        format!(
            "SELECT {groups} filter, value, sum(attempts) AS attempts
            FROM (
                SELECT {groups} unnest(['{names}']) AS filter, unnest([{columns}]) AS value, attempts
                FROM (SELECT {groups} {columns}, count(*) AS attempts FROM {} GROUP BY {groups} {columns})
            )
            WHERE value IS NOT NULL GROUP BY {groups} filter, value ORDER BY attempts DESC, value",
            self.rows()
        )
    }

    /// Some rows of the list of their tasks. Attempts whose instance is unknown are left out.
    pub fn tasks(&self, sort: Sort<'_>, rows: &Range<usize>) -> Result<Vec<TaskCount>> {
        let counted = show_condition("task_score")?;
        let sql = format!(
            "SELECT * FROM (
                SELECT instance_id, count(*) AS attempts, count(*) FILTER (WHERE {counted}) AS candidates,
                    count(*) FILTER (WHERE {counted} AND resolved) AS resolved
                FROM {} AND instance_id IS NOT NULL GROUP BY instance_id
            )
            ORDER BY {} {}",
            self.rows(),
            sort.terms(&TASK_ORDERS, "instance_id")?,
            limit(rows)
        );
        Ok(self.index.session.rows(&sql, &[])?)
    }

    /// Their clusters as `failures` counts them, commonest first: those of the unresolved ones, or else, where
    /// `totals` says that none has a verdict, of them all.
    pub fn clusters(&self, totals: &Totals) -> Result<Vec<FailureCount>> {
        let population = failures::population(totals.no_verdict == totals.attempts);
        let attempts =
            format!("SELECT slot, '' AS group_key, attempt_id, instance_id FROM {} AND {population}", self.rows());
        let mut counts = failures::categories_and_clusters(&self.index.session, &attempts)?;
        counts.retain(|count| count.kind == Shared::Cluster);
        failures::sort(&mut counts);
        Ok(counts)
    }
}

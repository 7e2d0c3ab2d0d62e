//! How the attempts of each group divide among outcomes, causes or diagnoses.

use indexmap::IndexMap;
use serde::Deserialize;
use testsift_query::Session;

use crate::Result;
use crate::browse::ValueCount;
use crate::failures::{FailureOptions, population};
use crate::grouping::{self, GroupValues, Grouping};

/// A column of `verdicts` in which an attempt has one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Divided {
    /// Over all the graded attempts.
    Outcome,
    /// Over the unresolved ones, as `failures` counts them.
    Cause,
    /// Likewise.
    Diagnosis,
}

/// The counts of each group, in the order of the groups' values.
pub fn shares(
    session: &Session,
    options: &FailureOptions,
    column: Divided,
) -> Result<Vec<(GroupValues, Vec<ValueCount>)>> {
    #[derive(Deserialize)]
    struct Row {
        group_key: String,
        #[serde(flatten)]
        count: ValueCount,
    }
    let (chosen, grouping) = (options.condition(session)?, Grouping::new(session, &options.by, "verdicts")?);
    let Grouping { key, joins, .. } = &grouping;
    let counted = if column == Divided::Outcome { "true" } else { population(false) };
    let sql = format!(
        "SELECT {key} AS group_key, '{column}' AS filter, coalesce(v.{column}, 'unknown') AS value, count(*) AS attempts
        FROM (SELECT * FROM verdicts WHERE {counted} AND {chosen}) v {joins} GROUP BY 1, 3"
    );
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for Row { group_key, count } in session.rows(&sql, &[])? {
        groups.entry(group_key).or_default().push(count);
    }
    let mut groups = Vec::from_iter(groups.into_iter().map(|(key, counts)| (grouping.values(&key), counts)));
    groups.sort_by(|a, b| grouping::order(&a.0, &b.0));
    Ok(groups)
}

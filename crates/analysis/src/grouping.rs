//! `--by`: attempts in groups, by columns of their own or of their tasks, or by their labels.

use std::cmp::Ordering;

use indexmap::IndexMap;
use serde::Deserialize;
use testsift_query::{Session, nearest};

use crate::Result;
use crate::error::refuse;
use crate::runs::{EvaluatedTwice, literal};

/// An id is `owner__name-number`, which serves where there is no dataset.
const REPO: &str = "coalesce(t.repo, replace(regexp_replace(v.instance_id, '-[0-9]+$', ''), '__', '/'))";

/// A group's value in each column that was asked for.
pub type GroupValues = IndexMap<String, Option<String>>;

/// The SQL that puts the rows `v` of a table in groups.
pub(crate) struct Grouping {
    by: Vec<String>,
    /// The key of a row's group. It joins the values with a unit separator, and has a record separator for a null.
    pub(crate) key: String,
    /// What must follow `v` for that.
    pub(crate) joins: String,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

impl Grouping {
    /// Where a column and a label have one name, the label stands in for the column's nulls.
    pub(crate) fn new(session: &Session, by: &[String], table: &str) -> Result<Self> {
        let by: Vec<_> = by.iter().map(|column| column.trim().to_owned()).collect();
        if by.is_empty() {
            return Ok(Self { by, key: "''".to_owned(), joins: String::new() });
        }
        let sources = [
            (table, "v", ""),
            ("stored.tasks", "t", "LEFT JOIN stored.tasks t ON t.instance_id = v.instance_id"),
            ("attempts", "a", "JOIN attempts a ON a.attempt_id = v.attempt_id"),
        ];
        let mut columns = Vec::new();
        for (table, alias, join) in sources {
            let schema = session.sql(&format!("SELECT * FROM {table} LIMIT 0"))?.schema();
            columns.extend(schema.fields().iter().map(|field| (field.name().clone(), alias, join)));
        }
        let labels: Vec<Label> = session.rows("SELECT DISTINCT name FROM stored.labels ORDER BY 1", &[])?;

        let (mut parts, mut joins) = (Vec::new(), Vec::new());
        for (place, typed) in by.iter().enumerate() {
            let mut values = Vec::new();
            if let Some((name, alias, join)) = columns.iter().find(|(name, ..)| name.eq_ignore_ascii_case(typed)) {
                values.push(if name == "repo" {
                    REPO.to_owned()
                } else {
                    format!("{alias}.\"{}\"", name.replace('"', "\"\""))
                });
                joins.extend((!joins.iter().any(|it| it == join)).then(|| (*join).to_owned()));
            }
            if let Some(Label { name }) = labels.iter().find(|label| label.name.eq_ignore_ascii_case(typed)) {
                values.push(format!("label_{place}"));
                joins.push(format!(
                    "LEFT JOIN (SELECT attempt_id AS labelled_{place}, value AS label_{place} FROM labels WHERE name = {})
                    ON labelled_{place} = v.attempt_id",
                    literal(name)
                ));
            }
            if values.is_empty() {
                let known = columns.iter().map(|(name, ..)| name).chain(labels.iter().map(|label| &label.name));
                match nearest(typed, known.map(String::as_str)) {
                    Some(name) => refuse!("there is no column `{typed}` to count by; did you mean `{name}`?"),
                    None => refuse!(
                        "there is no column `{typed}` to count by; name one of `{table}` or `tasks`, or a label"
                    ),
                }
            }
            let texts =
                Vec::from_iter(values.iter().map(|value| format!("replace(CAST({value} AS TEXT), chr(31), ' ')")));
            parts.push(format!("coalesce({}, chr(30))", texts.join(", ")));
        }
        Ok(Self { by, key: format!("concat_ws(chr(31), {})", parts.join(", ")), joins: joins.join(" ") })
    }

    /// Whether the values of this column are counted apart.
    pub(crate) fn has(&self, column: &str) -> bool {
        self.by.iter().any(|it| it.eq_ignore_ascii_case(column))
    }

    /// Whether these two runs may be counted in one group.
    pub(crate) fn joins_runs(&self, EvaluatedTwice { runs: [a, b], .. }: &EvaluatedTwice) -> bool {
        !(self.has("run") && a.run != b.run || self.has("model") && a.model != b.model)
    }

    /// The values in a key that a query gave.
    pub(crate) fn values(&self, key: &str) -> GroupValues {
        let values = key.split('\x1f').map(|value| (value != "\x1e").then(|| value.to_owned()));
        self.by.iter().cloned().zip(values).collect()
    }
}

/// A group's values joined by ` / `, or none if all are null.
pub fn name(values: &GroupValues) -> Option<String> {
    let shown: Vec<_> = values.values().map(|value| value.as_deref().unwrap_or("(none)")).collect();
    values.values().any(Option::is_some).then(|| shown.join(" / "))
}

/// Column by column: nulls, then numbers by their size, and then text.
pub(crate) fn order(a: &GroupValues, b: &GroupValues) -> Ordering {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite()).unwrap_or(f64::INFINITY);
    let compare = |(a, b): (&Option<String>, &Option<String>)| match (a, b) {
        (Some(a), Some(b)) => number(a).total_cmp(&number(b)).then_with(|| a.cmp(b)),
        _ => a.cmp(b),
    };
    a.values().zip(b.values()).map(compare).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

//! The counts of `failures` with a row for each group and a column for each diagnosis, or the like.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, bail};
use serde_json::json;
use testsift_analysis::failures::{FailureCount, Failures, Shared};

use crate::output::{Format, Rows, TableArgs};

const KINDS: [(&str, Shared); 4] = [
    ("diagnosis", Shared::Diagnosis),
    ("cause", Shared::Cause),
    ("category", Shared::Category),
    ("agent_saw", Shared::AgentSaw),
];

/// Prints the table that `--pivot` asks for, or else the one that suits a paper.
///
/// A pivot on a column of `by` turns it round: a row for each diagnosis, and a column for each group.
pub(super) fn print(table: &TableArgs, by: &[String], found: &Failures) -> Result<()> {
    let by: Vec<_> = by.iter().map(|column| column.trim()).collect();
    let is_grouped_by = |name: &str| by.iter().any(|column| column.eq_ignore_ascii_case(name));
    let asked = KINDS.into_iter().find(|(name, _)| table.pivot().is_some_and(|it| it.eq_ignore_ascii_case(name)));
    let asked = asked.filter(|(name, _)| !is_grouped_by(name));
    let has_counts = |kind| found.counts.iter().any(|count| count.kind == kind);
    let usual = KINDS.into_iter().find(|&(name, kind)| !is_grouped_by(name) && has_counts(kind));
    let (name, kind) = asked.or(usual).unwrap_or(KINDS[0]);
    let across = match table.pivot() {
        Some(column) if is_grouped_by(column) => column,
        Some(other) if asked.is_none() => {
            bail!("cannot pivot on `{other}`; choose diagnosis, cause, category, agent_saw or a column of --by")
        }
        _ => name,
    };

    let spelled = |count: &FailureCount| match table.format() {
        Format::Latex => count.name.replace('_', " "),
        _ => count.name.clone(),
    };
    let mut rows = Vec::new();
    for group in found.counts.chunk_by(|a, b| a.by == b.by) {
        let of = |kind| group.iter().filter(move |count| count.kind == kind);
        let unresolved: u64 = of(Shared::Cause).map(|count| count.attempts).sum();
        for count in of(kind) {
            let mut row = json!(count.by);
            row["unresolved"] = unresolved.into();
            row[name] = spelled(count).into();
            row["attempts"] = count.attempts.into();
            rows.push(row);
        }
    }
    let mut totals = HashMap::<_, u64>::new();
    for count in found.counts.iter().filter(|count| count.kind == kind) {
        *totals.entry(spelled(count)).or_default() += count.attempts;
    }

    let has_total = across == name && !found.ungraded;
    let columns = by.iter().copied().chain(has_total.then_some("unresolved")).chain([name, "attempts"]);
    if across != name {
        rows.sort_by_key(|row| Reverse(row[name].as_str().and_then(|value| totals.get(value))));
    }
    let mut wide = Rows { columns: columns.map(String::from).collect(), rows }.pivot(across, &json!(0))?;
    if across == name {
        wide.columns[by.len() + usize::from(has_total)..].sort_by_key(|value| Reverse(totals.get(value)));
    }
    table.print_pivoted(wide)
}

//! The scores of groups, as a table and the remarks that go with it.

use anyhow::Result;
use serde_json::json;
use testsift_analysis::group_scores::{GroupScore, GroupScores};

use super::scores::{note_unconfirmed, rate_cell};
use crate::output::{Format, Rows, TableArgs, thousands, warn_evaluated_twice};

/// How many diagnoses a row of the table names.
const DIAGNOSES: usize = 3;

pub(super) fn print(table: &TableArgs, by: &[String], all: &GroupScores) -> Result<()> {
    let GroupScores { scores, evaluated_twice } = all;
    if table.is_for_people() {
        print_table(table, by, scores)?;
    } else {
        let rows = Rows::of_groups(by, scores, |score| &score.by);
        let keys: Vec<_> = by.iter().map(|column| format!("by_{}", column.trim())).collect();
        table.print(rows, &Vec::from_iter(keys.iter().map(String::as_str).chain(["rate"])))?;
    }
    note_unconfirmed(scores.iter().map(|it| it.by_harness).sum(), scores.iter().map(|it| it.undecided).sum());
    warn_evaluated_twice(evaluated_twice);
    Ok(())
}

fn print_table(table: &TableArgs, by: &[String], scores: &[GroupScore]) -> Result<()> {
    let format = table.format();
    // A group's column must not take the name of a figure.
    let title = |column: &str| match column.trim() {
        column @ ("resolved" | "reward" | "rate" | "concerns") => format!("by {column}"),
        column => column.to_owned(),
    };
    let titles: Vec<_> = by.iter().map(|column| title(column)).collect();
    let keys = || titles.iter().map(String::as_str);
    let mut columns = Vec::from_iter(keys().chain(["resolved", "rate (95%)"]));
    columns.extend(scores.iter().any(|score| score.reward.is_some()).then_some("reward"));
    columns.extend(scores.iter().any(|score| score.with_concern > 0).then_some("concerns"));
    columns.extend((format == Format::Table).then_some("commonest failures"));

    let row = |score: &GroupScore| {
        let diagnoses =
            score.diagnoses.iter().take(DIAGNOSES).map(|(name, &count)| format!("{name} {}", thousands(count)));
        let mut cells = json!({
            "resolved": format!("{}/{}", score.resolved, score.attempts),
            "rate (95%)": rate_cell(format, [Some(score.rate), score.rate_low, score.rate_high]),
            "reward": score.reward.map(|reward| format!("{reward:.2}")),
            "concerns": score.with_concern,
            "commonest failures": Vec::from_iter(diagnoses).join(", "),
        });
        score.by.iter().for_each(|(column, value)| cells[title(column)] = value.as_deref().unwrap_or("(none)").into());
        (cells, json!(score))
    };
    table.print_cells(&columns, scores.iter().map(row), &Vec::from_iter(keys().chain(["rate (95%)"])))
}

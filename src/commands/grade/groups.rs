//! The scores of groups, as a table and the remarks that go with it.

use anyhow::Result;
use serde_json::json;
use testsift_analysis::group_scores::{GroupScore, GroupScores};

use super::scores::{note_unconfirmed, rate_cell};
use crate::output::{Format, Printer, print_groups, thousands, warn_evaluated_twice};

/// How many diagnoses a row of the table names.
const DIAGNOSES: usize = 3;

pub(super) fn print(
    format: Format,
    by: &[String],
    GroupScores { scores, evaluated_twice }: &GroupScores,
) -> Result<()> {
    match format {
        Format::Table | Format::Latex => print_table(format, by, scores)?,
        _ => print_groups(format, by, scores, |score| &score.by)?,
    }
    note_unconfirmed(scores.iter().map(|it| it.by_harness).sum(), scores.iter().map(|it| it.undecided).sum());
    warn_evaluated_twice(evaluated_twice);
    Ok(())
}

fn print_table(format: Format, by: &[String], scores: &[GroupScore]) -> Result<()> {
    let title = Vec::from_iter(by.iter().map(|column| column.trim())).join(" / ");
    let title = if ["resolved", "reward"].contains(&&*title) { "group" } else { &title };
    let mut columns = vec![title, "resolved", "rate (95%)"];
    columns.extend(scores.iter().any(|score| score.reward.is_some()).then_some("reward"));
    columns.extend(scores.iter().any(|score| score.with_concern > 0).then_some("concerns"));
    columns.extend((format == Format::Table).then_some("commonest failures"));

    let mut printer = Printer::new(format, &columns).with_whole_names();
    for score in scores {
        let diagnoses =
            score.diagnoses.iter().take(DIAGNOSES).map(|(name, &count)| format!("{name} {}", thousands(count)));
        printer.row(&json!({
            title: score.group.as_deref().unwrap_or("(none)"),
            "resolved": format!("{}/{}", score.resolved, score.attempts),
            "rate (95%)": rate_cell(format, [Some(score.rate), score.rate_low, score.rate_high]),
            "reward": score.reward.map(|reward| format!("{reward:.2}")),
            "concerns": score.with_concern,
            "commonest failures": Vec::from_iter(diagnoses).join(", "),
        }))?;
    }
    printer.finish().map(drop)
}

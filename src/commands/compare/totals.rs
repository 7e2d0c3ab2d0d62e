//! A row of totals for each system that is compared with the baseline.

use anyhow::Result;
use serde_json::json;
use testsift_analysis::compare::{Summary, TEST, p_figure};

use crate::output::{Format, TableArgs, note};

pub(super) fn print(table: &TableArgs, summaries: &[&Summary]) -> Result<()> {
    let is_several = summaries.len() > 1;
    let Some(first) =
        summaries.first().filter(|_| table.format() == Format::Latex || is_several && table.is_for_people())
    else {
        return table.print_records(summaries.iter().copied());
    };
    let tasks = format!("tasks ({})", first.out_of);
    let mut columns = vec!["before", "after", &tasks, "before (%)", "after (%)", "difference", "95% interval", "p"];
    if is_several {
        columns.splice(..3, ["after", "tasks"]);
        columns.push("p (Holm)");
    }
    let percent = |rate: f64| format!("{:.1}", rate * 100.0);
    let p = |p: f64| p_figure(p).replace("p = ", "").replace("p ", "");
    let row = |summary: &&Summary| {
        let cells = json!({
            "before": summary.before, "after": summary.after, &tasks: summary.instances, "tasks": summary.instances,
            "before (%)": percent(summary.rate_before), "after (%)": percent(summary.rate_after),
            "difference": format!("{:+.1}", summary.difference * 100.0), "95% interval": interval(summary),
            "p": p(summary.p_value), "p (Holm)": p(summary.p_value_adjusted),
        });
        (cells, json!(summary))
    };
    table.print_cells(&columns, summaries.iter().map(row), &[])?;
    if is_several {
        note(format!(
            "\nEach row is set against {}, on the tasks that both have. p is from the {TEST}, and p (Holm) is corrected \
             for the {} comparisons. The intervals are not corrected.",
            first.before,
            summaries.len()
        ));
    }
    Ok(())
}

/// The ends of the difference's 95% interval, in points.
pub(super) fn interval(summary: &Summary) -> Option<String> {
    Some(format!("{:+.1} to {:+.1}", summary.difference_low? * 100.0, summary.difference_high? * 100.0))
}

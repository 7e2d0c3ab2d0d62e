//! The scores of systems, as a table and the remarks that go with it.

use anyhow::Result;
use serde_json::json;
use testsift_analysis::systems::{SystemScore, SystemScores};

use super::scores::{denominator, note_unconfirmed, rate_cell, warn_outside};
use crate::output::{TableArgs, count, note, print_rows, warn, warn_evaluated_twice};

pub(super) fn print(table: &TableArgs, SystemScores { scores, evaluated_twice, .. }: &SystemScores) -> Result<()> {
    if table.is_for_people() { print_table(table, scores) } else { table.print_records(scores) }?;
    for SystemScore { system, tasks, tries, k, short_tasks, .. } in scores {
        if *tasks == 0 {
            warn(format!("`{system}` has no attempt that counts; `testsift grade` shows what its runs have"));
        } else if k > tries {
            warn(format!("pass@{k} needs {k} tries at a task, and `{system}` has {tries}"));
        } else if *short_tasks > 0 {
            let tasks = count(*short_tasks, "task");
            warn(format!(
                "`{system}` has fewer than {k} tries at {tasks}; the missing ones count as failures in pass@{k} and pass^{k}"
            ));
        }
    }
    note_unconfirmed(scores.iter().map(|it| it.by_harness).sum(), scores.iter().map(|it| it.undecided).sum());
    warn_outside(scores.iter().map(|score| score.outside).sum());
    warn_evaluated_twice(evaluated_twice);
    Ok(())
}

fn print_table(table: &TableArgs, scores: &[SystemScore]) -> Result<()> {
    let format = table.format();
    let Some(first) = scores.first() else { return print_rows(format, &["system"], scores) };
    let shared_k = scores.iter().all(|score| score.k == first.k).then_some(first.k);
    let k = shared_k.map_or_else(|| "k".to_owned(), |k| k.to_string());
    let [any, all] = [format!("pass@{k} (95%)"), format!("pass^{k} (95%)")];
    let mut columns = vec!["system", "runs", "tasks"];
    columns.extend(shared_k.is_none().then_some("k"));
    columns.push("pass@1 (95%)");
    columns.extend([&*any, &*all].into_iter().filter(|_| shared_k != Some(1)));

    let row = |score: &SystemScore| {
        let mut row = json!({});
        row[&any] = rate_cell(format, [score.pass_at_k, score.pass_at_k_low, score.pass_at_k_high]).into();
        row[&all] = rate_cell(format, [score.pass_all_k, score.pass_all_k_low, score.pass_all_k_high]).into();
        row["pass@1 (95%)"] = rate_cell(format, [score.pass_at_1, score.pass_at_1_low, score.pass_at_1_high]).into();
        (row, json!(score))
    };
    table.print_cells(&columns, scores.iter().map(row), &[])?;
    let out_of = denominator(first.out_of, scores.iter().filter_map(|score| score.dataset.clone()));
    let key = format!(" pass@{k}: any of {k} tries resolves the task. pass^{k}: all do.");
    note(format!("\n{out_of}{}", if shared_k == Some(1) { "" } else { &key }));
    Ok(())
}

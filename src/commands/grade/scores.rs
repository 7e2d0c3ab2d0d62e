//! The `scores` view, as a table and the remarks that go with it.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use testsift_query::Session;

use super::GRADER;
use crate::args::check_run;
use crate::commands::runs::{self, RunName};
use crate::output::{Format, Printer, count, note, print_rows, shell_word, terminal_width, thousands, warn};
use crate::statistics::wilson_interval;

const COLUMNS: [&str; 17] = [
    "run",
    "model",
    "attempts",
    "graded",
    "resolved",
    "swebench_resolved",
    "rate",
    "rate_low",
    "rate_high",
    "dataset",
    "tasks",
    "missing",
    "empty",
    "errors",
    "repeated",
    "disagreements",
    "published_differs",
];

/// From this width on, the model has a column of its own.
const WIDE: usize = 110;

/// A row of the `scores` view, with the 95% interval of its rate.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Score {
    #[serde(flatten)]
    pub(crate) name: RunName,
    pub(crate) attempts: u64,
    pub(crate) graded: u64,
    pub(crate) resolved: u64,
    pub(crate) swebench_resolved: Option<u64>,
    rate: Option<f64>,
    pub(crate) rate_low: Option<f64>,
    pub(crate) rate_high: Option<f64>,
    pub(crate) dataset: Option<String>,
    pub(crate) tasks: Option<u64>,
    missing: Option<u64>,
    empty: u64,
    errors: u64,
    repeated: u64,
    disagreements: u64,
    published_differs: u64,
}

/// The scores of the run called `run`, or of all runs, by name.
pub(crate) fn scores(session: &Session, run: Option<&str>) -> Result<Vec<Score>> {
    let mut scores: Vec<Score> = session.rows("SELECT * FROM scores", &[])?;
    if let Some(run) = run {
        check_run(session, run)?;
        scores.retain(|score| score.name.is_called(run));
    }
    scores.sort_by(|a, b| a.name.cmp(&b.name));
    for score in scores.iter_mut().filter(|score| score.graded > 0) {
        let (low, high) = wilson_interval(score.resolved, score.graded);
        (score.rate_low, score.rate_high) = (Some(low), Some(high));
    }
    Ok(scores)
}

/// Prints `scores` on standard output, and on standard error whatever qualifies them.
pub(crate) fn print_scores(format: Format, scores: &[Score]) -> Result<()> {
    match format {
        Format::Table if scores.is_empty() => {}
        Format::Table => print_table(scores)?,
        _ => print_rows(format, &COLUMNS, scores)?,
    }
    if scores.is_empty() {
        note("The store has no attempts. Add some with `testsift ingest PATH`.");
    }
    print_caveats(scores);
    Ok(())
}

fn print_table(scores: &[Score]) -> Result<()> {
    let any = |figure: fn(&Score) -> u64| scores.iter().any(|score| figure(score) > 0);
    let wide = terminal_width().is_none_or(|width| width >= WIDE);
    let models = wide && scores.iter().any(|score| score.name.model.as_ref().is_some_and(|it| *it != score.name.run));
    let shown = [
        ("run", true),
        ("model", models),
        ("resolved", true),
        ("rate (95%)", true),
        ("official", true),
        ("missing", any(|score| score.missing.unwrap_or(0))),
        ("empty", any(|score| score.empty)),
        ("errors", any(|score| score.errors)),
    ];
    let columns: Vec<_> = shown.into_iter().filter_map(|(name, shown)| shown.then_some(name)).collect();

    let names = runs::short_names(scores.iter().map(|score| &score.name));
    let digits = |figure: fn(&Score) -> u64| scores.iter().map(|score| figure(score).to_string().len()).max();
    let (left, right) = (digits(|score| score.resolved).unwrap_or(0), digits(|score| score.graded).unwrap_or(0));
    let rows = scores.iter().map(|score| {
        let rate = score
            .rate
            .zip(score.rate_low)
            .zip(score.rate_high)
            .map(|((rate, low), high)| format!("{:5.1}% ({:.0}-{:.0})", rate * 100.0, low * 100.0, high * 100.0));
        json!({
            "run": if models { &score.name.run } else { &names[&score.name] },
            "model": score.name.model,
            "resolved": format!("{:left$}/{:<right$}", score.resolved, score.graded),
            "rate (95%)": rate.as_deref().unwrap_or("not graded"),
            "official": score.swebench_resolved.filter(|_| score.graded > 0),
            "missing": score.missing,
            "empty": score.empty,
            "errors": score.errors,
        })
    });
    let mut printer = Printer::new(Format::Table, &columns).with_whole_names();
    for row in rows {
        printer.row(&row)?;
    }
    printer.finish()?;
    if any(|score| score.graded) {
        note(format!("\n{}", key(scores, &columns)));
    }
    Ok(())
}

/// What the columns that need it mean.
fn key(scores: &[Score], columns: &[&str]) -> String {
    let datasets: BTreeMap<_, _> = scores.iter().filter_map(|score| score.dataset.as_ref().zip(score.tasks)).collect();
    let datasets: Vec<_> = datasets.iter().map(|(name, tasks)| format!("{name} ({})", thousands(*tasks))).collect();
    let meanings = [
        ("official", format!("resolved according to {GRADER}")),
        ("missing", format!("tasks of {} with no attempt, which the rate leaves out", datasets.join(" or "))),
        ("empty", "empty patches".to_owned()),
        ("errors", "the tests did not get to run".to_owned()),
    ];
    let meanings = meanings.iter().filter(|(column, _)| columns.contains(column));
    meanings.map(|(column, meaning)| format!("{column}: {meaning}.")).collect::<Vec<_>>().join(" ")
}

fn print_caveats(scores: &[Score]) {
    let attempts = |figure: fn(&Score) -> u64| {
        let runs: Vec<_> = scores.iter().filter(|score| figure(score) > 0).collect();
        let total = count(runs.iter().map(|score| figure(score)).sum::<u64>(), "attempt");
        match runs[..] {
            [] => None,
            [_] if scores.len() == 1 => Some(total),
            [only] => Some(format!("{total} of {}", shell_word(&only.name.run))),
            _ => Some(format!("{total} of {}", count(runs.len(), "run"))),
        }
    };
    let differences = [
        attempts(|score| score.disagreements).map(|attempts| format!("The two verdicts differ on {attempts}.")),
        attempts(|score| score.published_differs).map(|them| format!("A stored report.json says otherwise on {them}.")),
    ];
    let differences: Vec<_> = differences.into_iter().flatten().collect();
    if !differences.is_empty() {
        note(format!("{} To list them:\n  testsift sql 'SELECT * FROM disagreements'", differences.join(" ")));
    }
    if let Some(attempts) = attempts(|score| score.attempts - score.graded) {
        note(format!("Not graded, for want of a task: {attempts}. Add one with `testsift ingest --dataset FILE`."));
    }
    if let Some(attempts) = attempts(|score| score.repeated) {
        warn(format!(
            "an instance comes again in {attempts}, and each time counts. \
             To score them apart, ingest each folder under a name of its own, with --run."
        ));
    }
}

//! The `scores` view, as a table and the remarks that go with it.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::json;
use testsift_analysis::official::GRADER;
use testsift_analysis::runs;
use testsift_analysis::scores::{Caveat, Score};
use testsift_analysis::systems::OutOf;

use crate::args::StoreArg;
use crate::output::{Format, Rows, TableArgs, count, dollars, note, terminal_width, thousands, warn};

/// From this width on, the model has a column of its own.
const WIDE: usize = 110;
/// So many runs of one attempt each are most likely one job for each task.
const MANY_RUNS: usize = 10;

/// Prints `scores` on standard output, and on standard error whatever qualifies them.
pub(crate) fn print_scores(table: &TableArgs, scores: &[Score], store: &StoreArg) -> Result<()> {
    match table.format() {
        Format::Table if scores.is_empty() => {}
        Format::Table | Format::Latex => print_table(table, scores)?,
        _ => table.print(Rows::of_records(scores), &["run", "model", "rate"])?,
    }
    if scores.is_empty() {
        note("The store has no attempts. Add some with `testsift ingest PATH`.");
    }
    print_caveats(scores, &store.flag());
    Ok(())
}

fn print_table(table: &TableArgs, scores: &[Score]) -> Result<()> {
    let format = table.format();
    let any = |figure: fn(&Score) -> u64| scores.iter().any(|score| figure(score) > 0);
    let wide = format == Format::Latex || table.is_shaped() || terminal_width().is_none_or(|width| width >= WIDE);
    let models = wide && scores.iter().any(|score| score.name.model.as_ref().is_some_and(|it| *it != score.name.run));
    let shown = [
        ("run", true),
        ("model", models),
        ("resolved", true),
        ("rate (95%)", true),
        ("concerns", any(|score| score.with_concern.unwrap_or(0))),
        ("without them", any(|score| score.with_concern.unwrap_or(0))),
        ("official", scores.iter().any(|score| score.swebench_resolved.is_some() && score.submitted > 0)),
        ("published", any(|score| score.published)),
        ("by harness", any(|score| score.by_harness)),
        ("undecided", any(|score| score.undecided)),
        ("missing", any(|score| score.missing.unwrap_or(0))),
        ("empty", any(|score| score.empty)),
        ("errors", any(|score| score.errors)),
        ("stopped", any(|score| score.stopped_early.unwrap_or(0))),
        ("per solve", scores.iter().any(|score| score.cost_per_solve.is_some())),
    ];
    let mut columns: Vec<_> = shown.into_iter().filter_map(|(name, shown)| shown.then_some(name)).collect();

    let names = runs::short_names(scores.iter().map(|score| &score.name));
    let digits = |figure: fn(&Score) -> u64| scores.iter().map(|score| figure(score).to_string().len()).max();
    let (left, right) = (digits(|score| score.resolved).unwrap_or(0), digits(|score| score.denominator).unwrap_or(0));
    let (left, right) = if format == Format::Latex { (0, 0) } else { (left, right) };
    let row = |score: &Score| {
        let rate = rate_cell(format, [score.rate, score.rate_low, score.rate_high]);
        let out_of =
            if score.lacks_failures && rate.is_none() { "?".to_owned() } else { score.denominator.to_string() };
        let cells = json!({
            "run": if models && (!table.is_shaped() || table.chooses("model") || table.pivot().is_some()) { &score.name.run } else { &names[&score.name] },
            "model": score.name.model,
            "resolved": format!("{:left$}/{out_of:<right$}", score.resolved),
            "rate (95%)": rate.as_deref().unwrap_or(if score.lacks_failures { "unknown" } else { "not graded" }),
            "concerns": score.with_concern,
            "without them": score.rate_without_concerns.map(|rate| format!("{:.1}%", rate * 100.0)),
            "by harness": score.by_harness,
            "undecided": score.undecided,
            "official": score.swebench_resolved.filter(|_| score.submitted > 0),
            "published": (score.published > 0).then(|| format!("{}/{}", score.published_resolved, score.published)),
            "missing": score.missing,
            "empty": score.empty,
            "errors": score.errors,
            "stopped": score.stopped_early,
            "per solve": score.cost_per_solve.map(dollars),
        });
        (cells, json!(score))
    };
    table.print_cells(&columns, scores.iter().map(row), &["run", "model", "rate (95%)"])?;
    columns.retain(|column| !table.is_shaped() || table.chooses(column));
    if any(|score| score.submitted) {
        note(format!("\n{}", key(scores, &columns)));
    }
    Ok(())
}

/// A rate and the ends of its interval, as `18.7% (15-23)`. A paper gets the ends to a tenth.
pub(super) fn rate_cell(format: Format, [rate, low, high]: [Option<f64>; 3]) -> Option<String> {
    let [rate, low, high] = [rate?, low?, high?].map(|share| share * 100.0);
    Some(match format {
        Format::Latex => format!("{rate:.1}% ({low:.1}–{high:.1})"),
        _ => format!("{rate:5.1}% ({low:.0}-{high:.0})"),
    })
}

/// The sentence that says what rates are out of.
pub(super) fn denominator(out_of: OutOf, datasets: impl Iterator<Item = String>) -> String {
    match out_of {
        OutOf::Dataset => match either(datasets).as_str() {
            "" => "Rates are out of the dataset, which has none of these tasks.".to_owned(),
            names => format!("Rates are out of the whole dataset, {names}."),
        },
        OutOf::Graded => "Rates are out of the attempts that were tested.".to_owned(),
        _ => "Rates are out of the submitted tasks.".to_owned(),
    }
}

pub(super) fn warn_outside(attempts: u64) {
    if attempts > 0 {
        warn(format!("left out {} at tasks that the dataset does not have", count(attempts, "attempt")));
    }
}

/// Says how many of the verdicts behind a figure no log settles.
pub(crate) fn note_unconfirmed(by_harness: u64, undecided: u64) {
    if by_harness > 0 {
        note(format!(
            "The harness's own verdict is taken for {}, since no log settles it.",
            count(by_harness, "attempt")
        ));
    }
    if undecided > 0 {
        note(format!("Undecided: {}. They count as tries that did not pass.", count(undecided, "attempt")));
    }
}

fn either(names: impl Iterator<Item = String>) -> String {
    Vec::from_iter(names.collect::<BTreeSet<_>>()).join(" or ")
}

/// What the rate and the columns that need it mean.
fn key(scores: &[Score], columns: &[&str]) -> String {
    let out_of = scores.first().map(|score| score.out_of).unwrap_or_default();
    let datasets = scores.iter().filter_map(|it| Some(format!("{} ({})", it.dataset.as_ref()?, thousands(it.tasks?))));
    let missing = match out_of {
        OutOf::Dataset => "tasks with no attempt".to_owned(),
        _ => format!("tasks of {} with no attempt, which --out-of dataset counts", either(datasets.clone())),
    };
    let meanings = [
        ("concerns", "solves that may not have been earned".to_owned()),
        ("without them", "the rate if those do not count".to_owned()),
        ("official", format!("resolved according to {GRADER}")),
        ("published", "according to the harness's own files".to_owned()),
        ("by harness", "verdicts that are the harness's own, since no log settles them".to_owned()),
        ("undecided", "nobody can tell, so they count as no pass".to_owned()),
        ("missing", missing),
        ("empty", "empty patches".to_owned()),
        ("errors", "the tests did not get to run".to_owned()),
        ("stopped", "the agent ran out of time or budget, crashed or lost its model".to_owned()),
        ("per solve", "the cost of all attempts over the number resolved, where costs are known".to_owned()),
    ];
    let meanings = meanings.iter().filter(|(column, _)| columns.contains(column));
    meanings.fold(denominator(out_of, datasets), |key, (column, meaning)| format!("{key} {column}: {meaning}."))
}

fn print_caveats(scores: &[Score], store_flag: &str) {
    let sentence = |caveat: Caveat| caveat.sentence(&Vec::from_iter(scores), count);
    let differences = [Caveat::Disagreements, Caveat::PublishedDiffers].map(sentence);
    let differences: Vec<_> = differences.into_iter().flatten().collect();
    if !differences.is_empty() {
        note(format!(
            "{} To list them:\n  testsift sql 'SELECT * FROM disagreements'{store_flag}",
            differences.join(" ")
        ));
    }
    if let Some(concerns) = sentence(Caveat::Concerns) {
        note(format!(
            "{concerns} To see what:\n  testsift audit --kind saw_fix,copies_gold,breaks_unlisted{store_flag}"
        ));
    }
    sentence(Caveat::ByHarness).into_iter().for_each(note);
    if let Some(undecided) = sentence(Caveat::Undecided) {
        let query = "SELECT run, instance_id, cause, evidence FROM verdicts WHERE resolved IS NULL";
        note(format!("{undecided} To see why:\n  testsift sql '{query}'{store_flag}"));
    }
    [Caveat::LacksFailures, Caveat::Ungraded].into_iter().filter_map(sentence).for_each(note);
    if let Some(repeated) = sentence(Caveat::Repeated) {
        warn(format!(
            "{repeated} For pass@k, add --k. To score them apart, ingest each folder under a name of its own, with --run."
        ));
    }
    warn_outside(scores.iter().map(|score| score.outside).sum());
    let single = scores.iter().filter(|score| score.attempts == 1).count();
    if single >= MANY_RUNS && single * 2 > scores.len() {
        note(format!("Most runs have one attempt. To score them together:\n  testsift grade --by model{store_flag}"));
    }
}

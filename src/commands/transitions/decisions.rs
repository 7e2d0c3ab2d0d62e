//! What `transitions --emit` writes, and says of each task.

use std::collections::HashMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use testsift_analysis::transitions::{Assurance, Decision, DerivedLists, Reason, TransitionCounts, Transitions};

use crate::output::{
    Destination, Format, count, note, print_records, print_rows, say, some_of, thousands, warn, warn_left_out,
    write_dataset,
};

pub(super) fn write(derived: &DerivedLists, path: &Destination) -> Result<()> {
    warn_left_out(&derived.unpaired, "without a completed attempt on each side");
    warn_left_out(&derived.no_parser, "whose official parser testsift does not reproduce (--names id writes them)");
    warn_left_out(&derived.no_fail_to_pass, "with no FAIL_TO_PASS test");
    warn_left_out(&derived.misgraded, "whose own logs the new lists would grade wrongly");
    if derived.unspelled > 0 {
        let tests = count(derived.unspelled, "test");
        warn(format!("left out {tests} that the official parser misses or takes for a failing one"));
    }
    if !derived.unofficial.is_empty() {
        let (tasks, some) = (count(derived.unofficial.len(), "task"), some_of(&derived.unofficial));
        warn(format!(
            "for the official harness add --names swebench, since it would fail gold on the true ids of {tasks}: {some}"
        ));
    }
    write_dataset(path, &derived.tasks)
}

/// For when standard output is taken by the tests.
pub(super) fn note_of(decision: &Decision) {
    if !decision.why.is_empty() && decision.reason != Reason::NoLogs {
        note(sentence(decision));
    }
}

fn sentence(decision: &Decision) -> String {
    format!("{} is {}: {}.", decision.instance_id, outcome(decision), decision.why)
}

fn outcome(decision: &Decision) -> &'static str {
    if decision.kept { "kept" } else { "dropped" }
}

pub(super) fn print(
    format: Format,
    decisions: &[Decision],
    transitions: &Transitions<'_>,
    assurance: Assurance,
) -> Result<()> {
    #[derive(Serialize, JsonSchema)]
    struct Row<'a> {
        #[serde(flatten)]
        counts: Option<&'a TransitionCounts>,
        #[serde(flatten)]
        decision: &'a Decision,
    }
    if format == Format::Table {
        return print_for_people(decisions, assurance);
    }
    let counts = transitions.counts()?;
    let counts: HashMap<_, _> = counts.iter().map(|row| (&row.instance_id, row)).collect();
    let rows = decisions.iter().map(|decision| Row { counts: counts.get(&decision.instance_id).copied(), decision });
    print_records(format, rows)
}

fn print_for_people(decisions: &[Decision], assurance: Assurance) -> Result<()> {
    let (without_logs, with_logs): (Vec<_>, Vec<_>) = decisions.iter().partition(|it| it.reason == Reason::NoLogs);
    let rows = with_logs.iter().map(|task| {
        let more = task.more_runs_before.zip(task.more_runs_after).map(|(before, after)| format!("{before} + {after}"));
        json!({
            "instance_id": task.instance_id, "task": outcome(task), "reason": task.reason,
            "f2p": task.fail_to_pass, "p2p": task.pass_to_pass, "names lost": task.names_lost,
            "runs": format!("{} + {}", task.runs_before, task.runs_after), "more runs": more,
        })
    });
    let mut columns = vec!["instance_id", "task", "reason", "f2p", "p2p", "names lost", "runs", "more runs"];
    columns.retain(|column| *column != "names lost" || with_logs.iter().any(|task| task.names_lost > 0));
    print_rows(Format::Table, &columns, rows)?;
    say("")?;
    with_logs.iter().filter(|task| !task.why.is_empty()).try_for_each(|task| say(sentence(task)))?;
    if !without_logs.is_empty() {
        say(format!("Dropped for having no logs: {} of the dataset.", count(without_logs.len(), "task")))?;
    }
    let percent = |fraction: f64| (fraction * 1e6).round() / 1e4;
    Ok(say(format!(
        "Kept {} of {}. Runs are before + after the patch. With the more runs, a test that fails {}% of the time is \
         caught with {}% confidence.",
        thousands(with_logs.iter().filter(|task| task.kept).count()),
        count(decisions.len(), "task"),
        percent(assurance.failure_rate),
        percent(assurance.confidence),
    ))?)
}

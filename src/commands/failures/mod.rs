//! `testsift failures`.

mod wide;

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::json;
use testsift_analysis::failures::{BLAMES, FailureCount, Shared, failures};

use crate::args::{FailureArgs, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Format, Rows, TableArgs, count, heading, note, print_rows, say, short_id, terminal_width, thousands,
    warn_evaluated_twice,
};

const EXAMPLES: &str = "\
Examples:
  testsift failures
  testsift failures --run my-run --limit 20
  testsift failures --by repo --phase candidate
  testsift failures --by model,repo --format csv
  testsift failures --by model --pivot cause
  testsift failures --by model --format latex";

/// From this width on, a cluster's category has a column.
const WIDE: usize = 110;

/// Show why attempts fail: causes, diagnoses, categories and clusters of like failures
///
/// Every figure counts the same unresolved attempts, not tests, because one broken import can fail a thousand tests.
/// --pivot takes diagnosis, cause, category, agent_saw or a column of --by. LaTeX is pivoted by diagnosis unless you
/// say otherwise.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    counted: FailureArgs,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let (table, by) = (&args.table, &args.counted.by);
    let found = failures(&args.store.session()?, &args.counted.options())?;

    if table.pivot().is_some() || table.format() == Format::Latex && !table.chooses("name") {
        wide::print(table, by, &found)?;
    } else if table.format() != Format::Table || table.is_shaped() {
        table.print(Rows::of_groups(by, &found.counts, |count| &count.by), &[])?;
    } else if let Some(first) = found.counts.first() {
        for counts in found.counts.chunk_by(|a, b| a.by == b.by) {
            print_group((!by.is_empty()).then(|| counts[0].group.as_deref().unwrap_or("(none)")), counts)?;
        }
        note(format!("To see an example:\n  testsift explain {}{}", short_id(&first.example), args.store.flag()));
    } else {
        note("No failed attempt to show.");
    }
    if found.left_out > 0 {
        note(format!("Left out: {} without a verdict. --ungraded counts those.", count(found.left_out, "attempt")));
    }
    warn_evaluated_twice(&found.evaluated_twice);
    Ok(Exit::Done)
}

fn print_group(group: Option<&str>, counts: &[FailureCount]) -> Result<()> {
    let of = |kind| counts.iter().filter(|count| count.kind == kind).collect::<Vec<_>>();
    let (causes, categories, clusters) = (of(Shared::Cause), of(Shared::Category), of(Shared::Cluster));
    let unresolved = match causes.iter().map(|cause| cause.attempts).sum() {
        0 => "Attempts without a verdict".to_owned(),
        attempts => count(attempts, "unresolved attempt"),
    };
    heading(group.map_or(unresolved.clone(), |group| format!("{group}: {unresolved}")))?;
    if !causes.is_empty() {
        print_causes(&causes)?;
    }
    for (by, counts) in [
        ("diagnosis", of(Shared::Diagnosis)),
        ("what the agent saw of a deciding test", of(Shared::AgentSaw)),
        ("category of failure", categories),
    ] {
        let counts: Vec<_> = counts.iter().map(|it| format!("{}={}", it.name, it.attempts)).collect();
        if !counts.is_empty() {
            say(format!("\nAttempts by {by}: {}", counts.join(", ")))?;
        }
    }
    if !clusters.is_empty() {
        let mut columns = vec!["attempts", "instances", "example", "category", "signature"];
        columns.retain(|column| *column != "category" || terminal_width().is_none_or(|width| width >= WIDE));
        let rows = clusters.iter().map(|cluster| {
            json!({
                "attempts": cluster.attempts, "instances": cluster.instances, "example": short_id(&cluster.example),
                "category": cluster.category, "signature": cluster.name,
            })
        });
        say("")?;
        print_rows(Format::Table, &columns, rows)?;
    }
    Ok(say("")?)
}

fn print_causes(causes: &[&FailureCount]) -> Result<()> {
    let rows = causes.iter().map(|cause| {
        let mut blames: Vec<_> =
            [cause.patch, cause.environment, cause.dataset, cause.unknown].into_iter().zip(BLAMES).collect();
        blames.retain(|(attempts, _)| *attempts > Some(0));
        blames.sort_by_key(|(attempts, _)| Reverse(*attempts));
        let blame = |(attempts, blame): &(Option<u64>, &str)| match blames.len() {
            1 => (*blame).to_owned(),
            _ => format!("{blame} {}", thousands(attempts.unwrap_or(0))),
        };
        json!({
            "attempts": cause.attempts, "cause": cause.name, "example": short_id(&cause.example),
            "blame": blames.iter().map(blame).collect::<Vec<_>>().join(", "),
        })
    });
    print_rows(Format::Table, &["attempts", "cause", "example", "blame"], rows)
}

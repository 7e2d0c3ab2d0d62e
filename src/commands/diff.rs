//! `testsift diff`.

use std::collections::BTreeSet;

use anyhow::Result;
use testsift_analysis::diff::{ChangeKind, DatasetChange, DatasetDiff, diff};

use crate::args::{FormatArg, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Format, count, despite_closed_pipe, fitted, heading, place, print_records, printable, say, thousands, warn,
};

/// How many changes of each kind a terminal gets.
const SHOWN: usize = 10;

const EXAMPLES: &str = "\
Examples:
  testsift diff tasks.jsonl mended.jsonl
  testsift diff verified tasks.jsonl --format csv > changes.csv
  testsift diff released.jsonl tasks.jsonl --check

It needs no store. If there is one, the attempts in it are graded under both versions, and nothing is written.";

/// Compare two versions of a dataset, and show which stored verdicts would flip
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The dataset as it was: anything that `ingest --dataset` takes
    old: String,
    /// The dataset as it is to be
    new: String,
    /// The split of datasets that have several, or CONFIG/SPLIT [default: test]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Exit with 1 if they differ
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session_if_any()?;
    let diff = diff(&args.old, &args.new, args.split.as_deref(), session.as_ref())?;
    diff.warnings.iter().collect::<BTreeSet<_>>().into_iter().for_each(warn);
    despite_closed_pipe(match args.format.format {
        Format::Table => print_for_people(&diff),
        format => print_records(format, &diff.changes),
    })?;
    Ok(if args.check && !diff.changes.is_empty() { Exit::Found } else { Exit::Done })
}

fn print_for_people(diff: &DatasetDiff) -> Result<()> {
    for changes in diff.changes.chunk_by(|a, b| a.change == b.change) {
        heading(title(changes))?;
        for change in changes.iter().take(SHOWN) {
            say(format!("  {}", fitted(&sentence(change), 2)))?;
            if let Some(path) = &change.path {
                change.name.iter().try_for_each(|name| say(format!("    {}", fitted(name, 4))))?;
                say(format!("    {}", printable(&place(path, change.line))))?;
            }
        }
        if changes.len() > SHOWN {
            say(format!("  And {} more; `--format csv` gives all.", thousands(changes.len() - SHOWN)))?;
        }
        say("")?;
    }
    let (old, new) = (count(diff.old_tasks, "task"), thousands(diff.new_tasks));
    if diff.changes.is_empty() {
        return Ok(say(format!("No difference in {old}."))?);
    }
    let flips = diff.changes.iter().filter(|change| change.change == ChangeKind::VerdictFlipped).count();
    let verdicts = match (diff.regraded_tasks, diff.regraded_attempts) {
        (0, _) => "Those in both are graded as before.".to_owned(),
        (tasks, attempts) => {
            let flips = match attempts {
                None => "there is no store, so no verdict was checked".to_owned(),
                Some(0) => "the store has no attempt there".to_owned(),
                Some(all) => format!("{} of {} there would flip", thousands(flips), count(all, "stored verdict")),
            };
            format!("Grading changes at {}; {flips}.", count(tasks, "task"))
        }
    };
    Ok(say(format!("The old version has {old}, and the new one {new}. {verdicts}"))?)
}

/// The heading of some changes of one kind.
fn title(changes: &[DatasetChange]) -> String {
    let (noun, verb) = match changes[0].change {
        ChangeKind::TaskRemoved => return format!("{} removed", count(changes.len(), "task")),
        ChangeKind::TaskAdded => return format!("{} added", count(changes.len(), "task")),
        ChangeKind::VerdictFlipped => ("verdict", "would flip"),
        ChangeKind::NameRemoved => ("name", "removed"),
        ChangeKind::NameAdded => ("name", "added"),
        ChangeKind::NameMoved => ("name", "moved"),
        ChangeKind::ColumnChanged => ("other value", "changed"),
    };
    let tasks = changes.chunk_by(|a, b| a.instance_id == b.instance_id).count();
    format!("{} {verb}, in {}", count(changes.len(), noun), count(tasks, "task"))
}

fn sentence(change: &DatasetChange) -> String {
    let sides = Vec::from_iter(change.old.into_iter().chain(change.new)).join(" -> ");
    let instance = &change.instance_id;
    match (&change.run, &change.name) {
        (Some(run), _) => format!("{instance} in {run}: {sides}"),
        (None, Some(column)) if sides.is_empty() => format!("{instance}: {column}"),
        (None, Some(name)) => format!("{instance}: {name} ({sides})"),
        (None, None) => instance.clone(),
    }
}

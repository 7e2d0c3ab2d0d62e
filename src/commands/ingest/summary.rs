//! What an ingest did, and what its attempts say.

use std::cmp::Reverse;

use anyhow::Result;
use testsift_analysis::flaky::FlakyCount;
use testsift_analysis::overview::{Doubt, Overview, overview};
use testsift_store::Ingested;

use crate::args::StoreArg;
use crate::commands::grade::print_scores;
use crate::output::{Format, TableArgs, count, note, place, say, short_id, thousands, warn};

/// The most runs, causes and files that are shown. Other commands have the rest.
const RUNS: usize = 20;
const CAUSES: usize = 4;
const FILES: usize = 10;

/// Reports on the files of this ingest, on standard error.
pub(super) fn print_warnings(ingested: &Ingested, has_layout: bool) {
    ingested.warnings.iter().for_each(warn);
    for file in ingested.unreadable.iter().take(FILES) {
        warn(format_args!("cannot read `{}`: {}", place(&file.path, None), file.reason));
    }
    if ingested.unreadable.len() > FILES {
        warn(format_args!(
            "{} in all could not be read. To list the logs among them:\n  \
             testsift sql 'SELECT path, problem FROM attempts WHERE problem IS NOT NULL'",
            count(ingested.unreadable.len(), "file")
        ));
    }
    if let Some(first) = ingested.beside_harness.first() {
        note(format_args!(
            "Left out {} beside a harness's folders, such as `{}`. Name a file, or its own folder, to ingest it all the same.",
            count(ingested.beside_harness.len(), "file"),
            place(first, None)
        ));
    }
    if let Some(first) = ingested.passed_over.first() {
        note(format_args!(
            "Left out {} {}, such as `{}`. Name a file to ingest it all the same.",
            count(ingested.passed_over.len(), "file"),
            if has_layout { "that --layout does not fit" } else { "with no test runner's output" },
            place(first, None)
        ));
    }
}

/// Sums up the attempts that this ingest added or changed.
pub(super) fn print(ingested: &Ingested, store: &StoreArg) -> Result<()> {
    let session = store.session()?;
    let (read, in_store) = (ingested.attempt_ids(), session.snapshot().attempts());
    say(format_args!("{}\n", changes(ingested, &store.location)))?;
    if read.len() == 0 {
        let next = if in_store == 0 { "audit" } else { "grade" };
        return Ok(say(format_args!("Next:\n  testsift {next}{}", store.flag()))?);
    }
    let Overview { mut scores, causes, flaky, doubts, example, can_derive_lists } =
        overview(&session, (read.len() < in_store).then_some(read))?;

    let runs = scores.len();
    scores.sort_by_key(|score| Reverse(score.attempts));
    scores.truncate(RUNS);
    scores.sort_by(|a, b| a.name.cmp(&b.name));
    print_scores(&TableArgs::plain(Format::Table), &scores, store)?;
    if runs > RUNS {
        say(format_args!("These are the largest of {} runs. `testsift grade` shows them all.", thousands(runs)))?;
    }
    if causes.iter().any(|(cause, _)| cause == "no_lists") {
        note("Some logs could not be checked, since no dataset has their test lists. Add one with --dataset.");
    }
    doubts.iter().for_each(|(doubt, (logs, path))| warn_of(doubt, *logs, path));

    say("")?;
    let causes: Vec<_> =
        causes.iter().take(CAUSES).map(|(cause, attempts)| format!("{cause} {}", thousands(*attempts))).collect();
    if !causes.is_empty() {
        say(format_args!("Top causes: {}.", causes.join(", ")))?;
    }
    say(format_args!("Flaky tests: {}.", flaky_in_words(&flaky)))?;

    let mut next = Vec::from_iter(can_derive_lists.then(|| "transitions --emit lists.jsonl".to_owned()));
    if let Some(example) = example {
        next.extend(["failures".to_owned(), format!("explain {}", short_id(&example))]);
    }
    next.extend((flaky.tests > 0).then(|| "flaky".to_owned()));
    next.push("view".to_owned());
    let next: String = next.iter().map(|command| format!("\n  testsift {command}{}", store.flag())).collect();
    Ok(say(format_args!("\nNext:{next}"))?)
}

fn changes(ingested: &Ingested, location: &str) -> String {
    let others = [(ingested.replaced, "replaced"), (ingested.unchanged, "unchanged"), (ingested.regraded, "regraded")];
    let others = others.into_iter().filter(|(attempts, _)| *attempts > 0);
    let others: String = others.map(|(attempts, word)| format!(", {} {word}", thousands(attempts))).collect();
    let trajectories = match ingested.trajectories {
        0 => String::new(),
        attempts => format!(" {} got a trajectory.", count(attempts, "attempt")),
    };
    format!("{location}: {}{others}.{trajectories}", count(ingested.added, "new attempt"))
}

fn flaky_in_words(flaky: &FlakyCount) -> String {
    match (flaky.tests, flaky.any_rerun) {
        (0, false) => "unknown, because no patch was run twice".to_owned(),
        (0, true) => "none among the reruns".to_owned(),
        (tests, _) => format!("{}, of which {} in a task's lists", thousands(tests), thousands(flaky.listed)),
    }
}

fn warn_of(doubt: &Doubt, logs: u64, path: &str) {
    let doubt = match doubt {
        Doubt::MissingFlag(flag) => format!("no passing test is named; run the tests with `{flag}`"),
        Doubt::TallyDisagrees => {
            "the results do not add up to the runner's own count; `testsift audit` lists them".to_owned()
        }
    };
    let others = if logs > 1 { format!(" and {}", count(logs - 1, "other log")) } else { String::new() };
    warn(format_args!("`{}`{others}: {doubt}", place(path, None)));
}

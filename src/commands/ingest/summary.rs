//! What an ingest did, and what the store now says.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use testsift_store::Ingested;

use crate::args::StoreArg;
use crate::commands::flaky::count_flaky;
use crate::commands::grade::{print_scores, scores};
use crate::commands::runs::short_id;
use crate::output::{Format, count, note, place, say, shell_word, thousands, warn};

/// The most runs, causes and files that are shown. Other commands have the rest.
const RUNS: usize = 20;
const CAUSES: usize = 4;
const FILES: usize = 10;

const KINDS: &str = "
    SELECT cause, phase = 'candidate' AS candidate, tally = 'disagrees' AS disagrees, missing_flag,
        count(*) AS attempts, min(attempt_id) AS example, min(path) AS path
    FROM stored.attempts GROUP BY 1, 2, 3, 4";

/// The attempts that are alike in all that the summary tells.
#[derive(Deserialize)]
struct Kind {
    cause: Option<String>,
    candidate: bool,
    disagrees: bool,
    missing_flag: Option<String>,
    attempts: u64,
    example: String,
    path: String,
}

/// Reports on the files of this ingest, on standard error.
pub(super) fn print_warnings(ingested: &Ingested) {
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
    if let Some(first) = ingested.passed_over.first() {
        note(format_args!(
            "Left out {} with no test runner's output, such as `{}`. Name a file to ingest it all the same.",
            count(ingested.passed_over.len(), "file"),
            place(first, None)
        ));
    }
}

/// Sums up the whole store.
pub(super) fn print(ingested: &Ingested, store: &StoreArg) -> Result<()> {
    let session = store.session()?;
    // Planning a query takes one core for about as long as running it.
    let (scores, rest) = std::thread::scope(|threads| {
        let rest = threads.spawn(|| anyhow::Ok((count_flaky(&session)?, session.rows::<Kind>(KINDS, &[])?)));
        (scores(&session, None), rest.join().unwrap_or_else(|_| Err(anyhow!("a query of the summary failed"))))
    });
    let (mut scores, (flaky, kinds)) = (scores?, rest?);

    say(format_args!("{}\n", changes(ingested, &store.location)))?;
    if kinds.is_empty() {
        return Ok(say(format_args!("Next:\n  testsift audit{}", store.flag()))?);
    }
    let runs = scores.len();
    scores.sort_by_key(|score| Reverse(score.attempts));
    scores.truncate(RUNS);
    scores.sort_by(|a, b| a.name.cmp(&b.name));
    print_scores(Format::Table, &scores)?;
    if runs > RUNS {
        say(format_args!("These are the largest runs. `testsift grade` shows all {}.", thousands(runs)))?;
    }
    warn_of_doubts(&kinds);

    say("")?;
    let causes = top_causes(&kinds);
    if !causes.is_empty() {
        say(format_args!("Top causes: {}.", causes.join(", ")))?;
    }
    say(format_args!("Flaky tests: {flaky}."))?;

    let unresolved = kinds.iter().filter(|kind| kind.cause.is_some());
    let example = unresolved.max_by_key(|kind| (kind.candidate, kind.attempts, Reverse(&kind.path)));
    let mut next = Vec::new();
    if let Some(kind) = example {
        next.extend(["failures".to_owned(), format!("explain {}", short_id(&kind.example))]);
    }
    next.extend(flaky.any().then(|| "flaky".to_owned()));
    if next.is_empty() {
        next.push(format!("sql {}", shell_word("SELECT status, count(*) FROM results GROUP BY status")));
    }
    let next: String = next.iter().map(|command| format!("\n  testsift {command}{}", store.flag())).collect();
    Ok(say(format_args!("\nNext:{next}"))?)
}

fn changes(ingested: &Ingested, location: &str) -> String {
    let others = [(ingested.replaced, "replaced"), (ingested.unchanged, "unchanged"), (ingested.regraded, "regraded")];
    let others = others.into_iter().filter(|(attempts, _)| *attempts > 0);
    let others: String = others.map(|(attempts, word)| format!(", {} {word}", thousands(attempts))).collect();
    format!("{location}: {}{others}.", count(ingested.added, "new attempt"))
}

fn top_causes(kinds: &[Kind]) -> Vec<String> {
    let mut attempts = BTreeMap::<&str, u64>::new();
    for (cause, kind) in kinds.iter().filter_map(|kind| Some((kind.cause.as_deref()?, kind))) {
        *attempts.entry(cause).or_default() += kind.attempts;
    }
    let mut attempts: Vec<_> = attempts.into_iter().collect();
    attempts.sort_by_key(|(_, attempts)| Reverse(*attempts));
    attempts.iter().take(CAUSES).map(|(cause, attempts)| format!("{cause} {}", thousands(*attempts))).collect()
}

fn warn_of_doubts(kinds: &[Kind]) {
    let mut doubts = BTreeMap::<String, (u64, &str)>::new();
    for kind in kinds {
        let miscounted = "the results do not add up to the runner's own count; `testsift audit` lists them".to_owned();
        let terse = |flag| format!("no passing test is named; run the tests with `{flag}`");
        for doubt in kind.disagrees.then_some(miscounted).into_iter().chain(kind.missing_flag.as_ref().map(terse)) {
            let (logs, path) = doubts.entry(doubt).or_insert((0, &kind.path));
            (*logs, *path) = (*logs + kind.attempts, (*path).min(&kind.path));
        }
    }
    for (doubt, (logs, path)) in doubts {
        let others = if logs > 1 { format!(" and {}", count(logs - 1, "other log")) } else { String::new() };
        warn(format_args!("`{}`{others}: {doubt}", place(path, None)));
    }
}

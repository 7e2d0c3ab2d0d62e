//! `testsift flaky`.

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use testsift_analysis::explain::raised;
use testsift_analysis::flaky::{self, FlakyTest, Reruns};
use testsift_analysis::runs::Selection;

use crate::args::{FormatArg, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Format, count, despite_closed_pipe, folded, heading, note, place, print_rows, printable, say, thousands,
    warn_left_out, write_dataset,
};

const EXAMPLES: &str = "\
Examples:
  testsift flaky
  testsift flaky --emit stable.jsonl
  testsift flaky --check --format jsonl

A test is flaky if it both passed and failed in completed attempts at one instance with one patch, \
or passed on a retry. The table `flaky_faults` has the same rows.";

#[rustfmt::skip]
const COLUMNS: &[&str] = &[
    "instance_id", "test_id", "test_group", "fault", "phase", "patch_digest", "runs", "passes", "failures", "retries",
    "failure_rate_low", "failure_rate_high", "flipped_together", "exception", "message", "attempt_id", "path", "line",
];

/// The values of `fault`, with their headings.
const FAULTS: [(&str, &str); 3] = [
    ("test", "The test's fault: flaky under gold, a baseline or two patches"),
    ("patch", "Perhaps the patch's fault: flaky under one candidate patch only"),
    ("environment", "The environment's fault: many tests failed together in one attempt"),
];

/// List the tests that both pass and fail under one patch
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Only the attempts at this instance
    #[arg(long, value_name = "ID")]
    instance: Option<String>,
    /// Write the dataset, without the tests at fault, as JSON Lines
    #[arg(long, value_name = "FILE", conflicts_with = "instance")]
    emit: Option<PathBuf>,
    /// Exit with 1 if any test is flaky
    #[arg(long)]
    check: bool,
    /// The most to show under each heading; other formats than table have every row
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let found = flaky::flaky(&session, &Selection::new(&[], args.instance.as_deref()))?;
    // Before any output, so that a reader that leaves early does not cost the file.
    if let Some(path) = &args.emit {
        let stable = flaky::stable_tasks(&session)?;
        warn_left_out(&stable.emptied, "in which every FAIL_TO_PASS test is flaky");
        note(format!("Removed {} from the lists", count(stable.removed, "flaky name")));
        write_dataset(path, &stable.tasks)?;
    }
    let evidence = strength(&found.reruns);
    despite_closed_pipe(match args.format.format {
        Format::Table => describe(&found.tests, args.limit).and_then(|()| say(evidence)).map_err(Into::into),
        format => print_rows(format, COLUMNS, &found.tests).map(|()| note(evidence)),
    })?;
    Ok(if args.check && !found.tests.is_empty() { Exit::Found } else { Exit::Done })
}

fn strength(reruns: &Reruns) -> String {
    if reruns.rerun == 0 {
        return "No patch has two completed attempts, so only a retry within a log could show a flaky test. \
                Evaluate the same patch again, and ingest its logs with their patches."
            .to_owned();
    }
    format!(
        "Evidence: {} of {} rerun, with up to {} runs of one patch; {} not rerun. Where there are reruns, a test that \
         fails one run in ten is missed {:.0}% of the time.{}",
        thousands(reruns.rerun),
        count(reruns.instances, "instance"),
        reruns.most,
        thousands(reruns.instances - reruns.rerun),
        reruns.missed * 100.0,
        // 0.9^29 is the first power under 0.05.
        if reruns.missed > 0.05 { " It takes 29 runs to bring that to 5%." } else { "" },
    )
}

fn describe(tests: &[FlakyTest], limit: usize) -> io::Result<()> {
    for (fault, title) in FAULTS {
        let rows: Vec<_> = tests.iter().filter(|test| test.fault == fault).collect();
        let entries: Vec<_> = if fault == "environment" { by_attempt(rows) } else { by_test(&rows) };
        if entries.is_empty() {
            continue;
        }
        heading(title)?;
        entries.iter().take(limit).try_for_each(say)?;
        if entries.len() > limit {
            say(format!("  and {} more (--limit shows them)", entries.len() - limit))?;
        }
        say("")?;
    }
    let distinct: Vec<_> = tests.chunk_by(is_same_test).filter_map(<[FlakyTest]>::first).collect();
    let listed = distinct.iter().filter(|test| test.test_group.is_some()).count();
    if distinct.is_empty() {
        return say("No test is known to be flaky.");
    }
    say(format!("{}, {listed} of them in a task's lists.", count(distinct.len(), "flaky test")))
}

fn is_same_test(a: &FlakyTest, b: &FlakyTest) -> bool {
    (&a.instance_id, &a.test_id) == (&b.instance_id, &b.test_id)
}

fn by_test(rows: &[&FlakyTest]) -> Vec<String> {
    let entry = |patches: &[&FlakyTest]| {
        let first = patches[0];
        let group = first.test_group.as_deref().unwrap_or("not listed");
        let evidence: String = patches.iter().map(|row| format!("\n{}\n{}", record(row), example(row))).collect();
        format!("  {} ({group})\n    {}{evidence}", instance(first), printable(&first.test_id))
    };
    rows.chunk_by(|a, b| is_same_test(a, b)).map(entry).collect()
}

/// One bad attempt is one finding, however many tests it took down.
fn by_attempt(mut rows: Vec<&FlakyTest>) -> Vec<String> {
    rows.sort_by_key(|row| (&row.instance_id, &row.attempt_id));
    let entry = |tests: &[&FlakyTest]| {
        let first = tests[0];
        let (instance, many) = (instance(first), count(tests.len(), "test"));
        format!("  {instance}: {many}, such as\n    {}\n{}", printable(&first.test_id), example(first))
    };
    rows.chunk_by(|a, b| a.attempt_id == b.attempt_id).map(entry).collect()
}

fn instance(test: &FlakyTest) -> &str {
    test.instance_id.as_deref().unwrap_or("unknown instance")
}

fn record(test: &FlakyTest) -> String {
    let patch = match &test.patch_digest {
        Some(digest) if test.phase == "candidate" => format!("patch {}", digest.get(..8).unwrap_or(digest)),
        _ => test.phase.clone(),
    };
    let retried =
        if test.retries > 0 { format!(" ({} retried)", count(test.retries, "failure")) } else { String::new() };
    let (low, high) = (test.failure_rate_low * 100.0, test.failure_rate_high * 100.0);
    format!("    {patch}: passed {} of {}{retried}, so fails {low:.0}-{high:.0}% of the time", test.passes, test.runs)
}

fn example(test: &FlakyTest) -> String {
    let raised = raised(test.exception.as_deref(), test.message.as_deref()).map(|text| folded(&text, 6) + "\n");
    format!("{}      {}", raised.unwrap_or_default(), printable(&place(&test.path, Some(test.line))))
}

//! `testsift flaky`.

mod brief;
mod emit;
mod reruns;

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(super) use self::brief::count_flaky;
use self::reruns::Reruns;
use crate::args::{FormatArg, StoreArg, check_instance};
use crate::exit::Exit;
use crate::output::{
    Format, count, despite_closed_pipe, folded, heading, note, place, print_rows, printable, raised, say,
};
use crate::statistics::wilson_interval;

const EXAMPLES: &str = "\
Examples:
  testsift flaky
  testsift flaky --emit stable.jsonl
  testsift flaky --check --format jsonl

A test is flaky if it both passed and failed in completed attempts at one instance with one patch, \
or passed on a retry. The table `flaky_faults` has the same rows.";

/// PASS_TO_PASS comes first, because such a test fails patches that had nothing to do with it.
const FLAKY: &str = "
    SELECT * FROM flaky_faults WHERE $instance IS NULL OR instance_id = $instance
    ORDER BY test_group DESC NULLS LAST, instance_id, test_id, phase DESC, patch_digest";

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

/// A row of `flaky_faults`, and the 95% interval of its failure rate.
#[derive(Debug, Deserialize, Serialize)]
struct Flaky {
    instance_id: Option<String>,
    test_id: String,
    test_group: Option<String>,
    fault: String,
    phase: String,
    patch_digest: Option<String>,
    runs: u64,
    passes: u64,
    failures: u64,
    retries: u64,
    #[serde(skip_deserializing)]
    failure_rate_low: f64,
    #[serde(skip_deserializing)]
    failure_rate_high: f64,
    flipped_together: u64,
    exception: Option<String>,
    message: Option<String>,
    attempt_id: String,
    path: String,
    line: u32,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let instance = args.instance.as_deref();
    instance.map_or(Ok(()), |instance| check_instance(&session, instance))?;

    let reruns = Reruns::of(&session, instance)?;
    let mut tests: Vec<Flaky> =
        if reruns.any_unsteady() { session.rows(FLAKY, &[("instance", instance.into())])? } else { Vec::new() };
    for test in &mut tests {
        let failed = test.failures + test.retries;
        let interval = wilson_interval(failed, failed + test.passes);
        (test.failure_rate_low, test.failure_rate_high) = (rounded(interval.0), rounded(interval.1));
    }
    // Before any output, so that a reader that leaves early does not cost the file.
    if let Some(path) = &args.emit {
        emit::without_flaky_tests(&session, path)?;
    }
    despite_closed_pipe(match args.format.format {
        Format::Table => describe(&tests, args.limit).and_then(|()| say(reruns)).map_err(Into::into),
        format => print_rows(format, COLUMNS, &tests).map(|()| note(reruns)),
    })?;
    Ok(if args.check && !tests.is_empty() { Exit::Found } else { Exit::Done })
}

fn rounded(rate: f64) -> f64 {
    (rate * 1000.0).round() / 1000.0
}

fn describe(tests: &[Flaky], limit: usize) -> io::Result<()> {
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
    let distinct: Vec<_> = tests.chunk_by(is_same_test).filter_map(<[Flaky]>::first).collect();
    let listed = distinct.iter().filter(|test| test.test_group.is_some()).count();
    if distinct.is_empty() {
        return say("No test is known to be flaky.");
    }
    say(format!("{}, {listed} of them in a task's lists.", count(distinct.len(), "flaky test")))
}

fn is_same_test(a: &Flaky, b: &Flaky) -> bool {
    (&a.instance_id, &a.test_id) == (&b.instance_id, &b.test_id)
}

fn by_test(rows: &[&Flaky]) -> Vec<String> {
    let entry = |patches: &[&Flaky]| {
        let first = patches[0];
        let group = first.test_group.as_deref().unwrap_or("not listed");
        let evidence: String = patches.iter().map(|row| format!("\n{}\n{}", row.record(), row.example())).collect();
        format!("  {} ({group})\n    {}{evidence}", first.instance(), printable(&first.test_id))
    };
    rows.chunk_by(|a, b| is_same_test(a, b)).map(entry).collect()
}

/// One bad attempt is one finding, however many tests it took down.
fn by_attempt(mut rows: Vec<&Flaky>) -> Vec<String> {
    rows.sort_by_key(|row| (&row.instance_id, &row.attempt_id));
    let entry = |tests: &[&Flaky]| {
        let first = tests[0];
        let (instance, many) = (first.instance(), count(tests.len(), "test"));
        format!("  {instance}: {many}, such as\n    {}\n{}", printable(&first.test_id), first.example())
    };
    rows.chunk_by(|a, b| a.attempt_id == b.attempt_id).map(entry).collect()
}

impl Flaky {
    fn instance(&self) -> &str {
        self.instance_id.as_deref().unwrap_or("unknown instance")
    }

    fn record(&self) -> String {
        let patch = match &self.patch_digest {
            Some(digest) if self.phase == "candidate" => format!("patch {}", digest.get(..8).unwrap_or(digest)),
            _ => self.phase.clone(),
        };
        let retried =
            if self.retries > 0 { format!(" ({} retried)", count(self.retries, "failure")) } else { String::new() };
        let (low, high) = (self.failure_rate_low * 100.0, self.failure_rate_high * 100.0);
        format!(
            "    {patch}: passed {} of {}{retried}, so fails {low:.0}-{high:.0}% of the time",
            self.passes, self.runs
        )
    }

    fn example(&self) -> String {
        let raised = raised(self.exception.as_deref(), self.message.as_deref()).map(|text| folded(&text, 6) + "\n");
        format!("{}      {}", raised.unwrap_or_default(), printable(&place(&self.path, Some(self.line))))
    }
}

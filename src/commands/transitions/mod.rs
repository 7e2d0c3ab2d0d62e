//! `testsift transitions`.

mod emit;
mod spelling;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use testsift_query::{Batches, Session};

use crate::args::{FormatArg, StoreArg, check_instance, check_run};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_batches, print_rows, say, thousands, warn, warn_left_out};

const EXAMPLES: &str = "\
Examples:
  testsift transitions
  testsift transitions --instance acme__shop-12
  testsift transitions --before monday --after tuesday/my-model
  testsift transitions --emit tasks.jsonl --names swebench

Only completed attempts count. A test is UNSTABLE if the attempts on one side disagree about it. \
Where an instance has no baseline, its lists in the dataset stand in for one.";

const SIDES: &str = include_str!("sides.sql");
const TESTS: &str = include_str!("tests.sql");

const ONE_INSTANCE: &str =
    "test_id, coalesce(status_before, 'varies') AS before, coalesce(status_after, 'varies') AS after, transition";

const COUNTS: &str = "
    SELECT
        instance_id, basis,
        count(*) FILTER (WHERE transition = 'FAIL_TO_PASS') AS f2p,
        count(*) FILTER (WHERE transition = 'PASS_TO_PASS') AS p2p,
        count(*) FILTER (WHERE transition = 'FAIL_TO_FAIL') AS f2f,
        count(*) FILTER (WHERE transition = 'PASS_TO_FAIL') AS p2f,
        count(*) FILTER (WHERE transition = 'SKIPPED') AS skipped,
        count(*) FILTER (WHERE transition = 'UNSTABLE') AS unstable
    FROM tests GROUP BY instance_id, basis ORDER BY instance_id";

/// Show how each test changed from before a patch to after it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The run before [default: the baseline attempts]
    #[arg(long, value_name = "RUN[/MODEL]")]
    before: Option<String>,
    /// The run after [default: the gold attempts]
    #[arg(long, value_name = "RUN[/MODEL]")]
    after: Option<String>,
    /// Only this instance, test by test
    #[arg(long, value_name = "ID")]
    instance: Option<String>,
    /// One row per test, not per instance
    #[arg(long)]
    tests: bool,
    /// Write the derived lists as a JSON Lines dataset
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    /// How --emit writes names
    #[arg(long, value_enum, default_value = "id", requires = "emit")]
    names: Names,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Names {
    /// True test ids
    Id,
    /// As the task's official parser spells them, for the official harness
    Swebench,
}

/// A row of `sides.sql`.
#[derive(Debug, Deserialize)]
struct Attempt {
    attempt_id: String,
    instance_id: String,
    patch_digest: Option<String>,
    missing_flag: Option<String>,
    completed: bool,
    is_after: bool,
}

/// The completed attempts at one instance.
#[derive(Debug, Default)]
struct Sides {
    before: Vec<Attempt>,
    after: Vec<Attempt>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Counts {
    instance_id: String,
    basis: String,
    f2p: u64,
    p2p: u64,
    f2f: u64,
    p2f: u64,
    skipped: u64,
    unstable: u64,
}

impl Args {
    /// Starts a query that may name `sides` and `tests`.
    fn query(&self, session: &Session, select: &str) -> Result<Batches> {
        let params = [("before", &self.before), ("after", &self.after), ("instance", &self.instance)];
        let params = params.map(|(name, value)| (name, value.as_deref().into()));
        Ok(session.sql_with(&format!("WITH sides AS ({SIDES}), tests AS ({TESTS}) {select}"), &params)?)
    }
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let instances = sides(args, &session)?;
    if let Some(path) = &args.emit {
        emit::derived_lists(args, &session, &instances, path)?;
    }
    let format = args.format.format;
    if args.tests || args.instance.is_some() {
        // What changed comes first, since the tests that did not are the many.
        let order = "ORDER BY instance_id, transition = 'PASS_TO_PASS', transition, test_id";
        let is_one_table = args.instance.is_some() && format == Format::Table;
        let columns = if is_one_table { ONE_INSTANCE } else { "*" };
        print_batches(format, args.query(&session, &format!("SELECT {columns} FROM tests {order}"))?)?;
    } else {
        print_counts(format, &args.query(&session, COUNTS)?.rows().collect::<Result<Vec<_>, _>>()?, &instances, args)?;
    }
    Ok(Exit::Done)
}

fn sides(args: &Args, session: &Session) -> Result<BTreeMap<String, Sides>> {
    [&args.before, &args.after].into_iter().flatten().try_for_each(|run| check_run(session, run))?;
    args.instance.as_deref().map_or(Ok(()), |instance| check_instance(session, instance))?;
    ensure!(args.before.is_none() || args.before != args.after, "--before and --after name the same run");

    let (mut instances, mut unnamed) = (BTreeMap::<String, Sides>::new(), BTreeMap::<_, usize>::new());
    for attempt in args.query(session, "SELECT * FROM sides ORDER BY attempt_id")?.rows::<Attempt>() {
        let attempt = attempt?;
        let sides = instances.entry(attempt.instance_id.clone()).or_default();
        if let Some(flag) = attempt.missing_flag {
            *unnamed.entry(flag).or_default() += 1;
        } else if attempt.completed {
            (if attempt.is_after { &mut sides.after } else { &mut sides.before }).push(attempt);
        }
    }
    for (flag, logs) in unnamed {
        warn(format!("left out {} in which no passing test is named; run the tests with {flag}", count(logs, "log")));
    }
    ensure!(
        instances.values().any(|sides| !sides.after.is_empty()),
        "there is no completed {} attempt with a known instance; name a run with --after, or ingest logs with \
         --phase and --instance",
        args.after.as_deref().unwrap_or("gold")
    );
    let mixes_patches = |side: &[Attempt]| side.iter().flat_map(|a| &a.patch_digest).collect::<BTreeSet<_>>().len() > 1;
    let mixed = instances.values().filter(|sides| mixes_patches(&sides.before) || mixes_patches(&sides.after)).count();
    if mixed > 0 {
        warn(format!(
            "at {}, one side holds different patches, so their differences show as UNSTABLE; narrow it with --before \
             or --after RUN/MODEL",
            count(mixed, "instance")
        ));
    }
    Ok(instances)
}

fn print_counts(format: Format, rows: &[Counts], instances: &BTreeMap<String, Sides>, args: &Args) -> Result<()> {
    let total = |column: fn(&Counts) -> u64| rows.iter().map(column).sum::<u64>();
    let from_lists = total(|row| u64::from(row.basis == "dataset"));
    let mut columns = vec!["instance_id", "f2p", "p2p", "f2f", "p2f", "skipped", "unstable", "basis"];
    if format == Format::Table && (from_lists == 0 || from_lists == rows.len() as u64) {
        columns.pop();
    }
    print_rows(format, &columns, rows)?;
    if format == Format::Table {
        say(format!(
            "\n{}: {} FAIL_TO_PASS, {} PASS_TO_PASS, {} FAIL_TO_FAIL, {} PASS_TO_FAIL. --instance ID shows the tests.",
            count(rows.len(), "instance"),
            thousands(total(|row| row.f2p)),
            thousands(total(|row| row.p2p)),
            thousands(total(|row| row.f2f)),
            thousands(total(|row| row.p2f)),
        ))?;
    }
    if from_lists > 0 {
        note(format!("The lists stand in for a baseline at {}.", count(from_lists, "instance")));
    }
    // `--emit` has already said which tasks it could not write.
    if args.emit.is_none() {
        let shown: BTreeSet<_> = rows.iter().map(|row| &row.instance_id).collect();
        let absent: Vec<_> = instances.keys().filter(|instance| !shown.contains(instance)).collect();
        warn_left_out(&absent, "without a completed attempt on each side");
    }
    Ok(())
}

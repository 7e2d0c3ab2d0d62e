//! `testsift rerun`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use testsift_analysis::flaky::{flaky, lacks_listed_tests};
use testsift_analysis::runs::Selection;
use testsift_parse::Reader;
use testsift_rerun::{Journal, Limits, Recorded, TestCommand};
use testsift_store::{Ingest, MAX_LOG_SIZE, Phase, Progress, Store, StoreError};

use super::flaky::summary;
use crate::args::StoreArg;
use crate::exit::Exit;
use crate::output::{count, note, place, printable, say, some_of, warn};

const EXAMPLES: &str = "\
Examples:
  testsift rerun --instance acme__shop-12 -- pytest -rA {tests}
  testsift rerun --instance acme__shop-12 -- python -m unittest -v {tests}
  testsift rerun --instance acme__shop-12 --suite shop -- python manage.py test -v 2 {tests}
  testsift rerun --instance acme__shop-12 -- docker run --rm --init {env} shop pytest -rA {tests}

{tests} stands for the chosen test ids in their order, or for --suite when all should run. {env} stands for \
`-e NAME=VALUE` for each variable. Give the same command again to go on where it stopped.";

/// The run that the logs are stored under.
const RUN: &str = "rerun";
/// How many tests of one reason are shown at the end.
const TESTS_SHOWN: usize = 10;

/// Run a test command again and again, to find its flaky tests and show why they flip
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The task that the tests belong to
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    instance: String,
    /// Which patch the code under test has
    #[arg(long, default_value = "gold")]
    #[arg(value_parser = PossibleValuesParser::new(["baseline", "gold"]).try_map(|name| name.parse::<Phase>()))]
    phase: Phase,
    /// A file, folder or label to pass when all the tests should run; repeatable
    #[arg(long, value_name = "TESTS")]
    suite: Vec<String>,
    /// The most runs to make
    #[arg(long, value_name = "N", default_value_t = 60)]
    budget: usize,
    /// Stop a run after so many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 1800, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Print the next commands, and run none
    #[arg(long)]
    dry_run: bool,
    /// The folder for the logs [default: the store's, with -reruns after its name]
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArg,
    /// The test command
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let command = TestCommand::new(args.command.clone(), args.suite.clone())?;
    // A store that cannot be used is refused before the runs, and one that can may know more runners.
    let reader = match Store::open(&args.store.location) {
        Err(StoreError::NoStore { .. }) => Reader::new(),
        store => store?.snapshot()?.reader()?,
    };
    let mut journal = Journal::open(&logs_folder(args), &args.instance, args.phase.as_str(), command, reader)?;
    if journal.runs() > 0 {
        note(format!("Going on from {} in {}", count(journal.runs(), "run"), journal.folder().display()));
    }
    if args.dry_run && args.budget > 0 && !journal.due(1).is_empty() {
        return hand_out(&journal, args.budget);
    }

    let made = make_runs(&mut journal, args);
    if !journal.logs().is_empty() {
        ingest(&journal, args)?;
    }
    if made? == Exit::Interrupted {
        note(format!("Stopped after {}. The same command goes on from there.", count(journal.runs(), "run")));
        return Ok(Exit::Interrupted);
    }
    report(&journal, args).map(|()| Exit::Done)
}

/// Beside the store, so that each store has its own runs.
fn logs_folder(args: &Args) -> PathBuf {
    let store = PathBuf::from(&args.store.location);
    let name = store.file_name().filter(|_| !args.store.location.contains("://"));
    let beside = name.map(|name| store.with_file_name(format!("{}-reruns", name.display())));
    args.logs.clone().or(beside).unwrap_or_else(|| ".testsift-reruns".into())
}

fn hand_out(journal: &Journal, budget: usize) -> Result<Exit> {
    let commands = journal.due(budget).iter().map(|run| journal.hand_out(run)).collect::<Result<Vec<_>, _>>()?;
    journal.caveats().into_iter().for_each(warn);
    // An indented line is never wrapped.
    commands.iter().try_for_each(|command| say(format!("  {command}")))?;
    note("Run these, put their outputs where they say, and give this command again.");
    Ok(Exit::Done)
}

fn make_runs(journal: &mut Journal, args: &Args) -> Result<Exit> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&interrupted);
    // The tests have a process group of their own, which Ctrl-C does not reach.
    if let Err(error) = ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed)) {
        warn(format!("Ctrl-C will not stop the tests: {error}"));
    }
    let limits = Limits { time: Duration::from_secs(args.timeout), bytes: MAX_LOG_SIZE, interrupted: &interrupted };
    for number in 1..=args.budget {
        let Some(run) = journal.due(1).pop() else { break };
        let label = format!("{number}/{} {}", args.budget, run.summary);
        let spinner = ProgressBar::new_spinner().with_message(printable(&label).into_owned());
        spinner.enable_steady_tick(Duration::from_millis(200));
        let recorded = journal.make(run, limits);
        spinner.finish_and_clear();
        let Some(recorded) = recorded? else { return Ok(Exit::Interrupted) };
        note(format!("{label}: {}", outcome(&recorded)));
    }
    Ok(Exit::Done)
}

fn outcome(Recorded { log, failures, flipped }: &Recorded) -> String {
    match failures {
        None => format!("did not reach its end; see {}", place(&log.to_string_lossy(), None)),
        Some(failures) if flipped.is_empty() => format!("{failures} failed"),
        Some(failures) => format!("{failures} failed; flipped: {}", some_of(flipped)),
    }
}

fn ingest(journal: &Journal, args: &Args) -> Result<()> {
    let ingest = Ingest {
        paths: journal.logs(),
        run: Some(RUN.to_owned()),
        instance: Some(args.instance.clone()),
        phase: Some(args.phase),
        ..Ingest::default()
    };
    ingest.run(&args.store.location, &Progress::default())?.warnings.iter().for_each(warn);
    Ok(())
}

fn report(journal: &Journal, args: &Args) -> Result<()> {
    journal.caveats().into_iter().for_each(warn);
    if !journal.logs().is_empty() {
        let (session, task) = (args.store.session()?, Selection::new(&[], Some(&args.instance)));
        if lacks_listed_tests(&session, &args.instance)? {
            warn("some runs lack a test in the task's lists, so they are not graded and only show flaky tests");
        }
        let found = flaky(&session, &task)?;
        summary::print(&found.tests, TESTS_SHOWN, true)?;
    }
    let rest = match journal.due(1).is_empty() {
        true => "No more are needed.",
        false => "The budget is spent and there is more to learn: the same command goes on from here.",
    };
    Ok(say(format!("{}, in {}. {rest}", count(journal.runs(), "run"), journal.folder().display()))?)
}

//! `testsift regress`.

mod rows;
mod summary;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use strum::VariantNames;
use testsift_regress::{Corpus, FailOn, Fault, Incident, Parser, PythonOptions, Recording, Scope};
use testsift_store::Store;

use crate::args::{FormatArg, SelectionArgs, StoreArg};
use crate::exit::Exit;
use crate::output::{Destination, Format, count, despite_closed_pipe, note, warn, write_file};

/// A Python worker that has imported swebench holds a few hundred megabytes.
const DEFAULT_MAX_JOBS: usize = 4;

const EXAMPLES: &str = "\
A parser P is one of:
  exact              testsift's own reading
  swebench           swebench 5.0.2, built in
  published          What the harness wrote beside each log
  FILE.py:FUNCTION   A function (log, test_spec) -> dict
  FOLDER             A parser for each task, as in SWE-bench Pro, SWE-bench-Live or SWE-rebench
  VENV[/bin/python]  The swebench installed there, 2.x to 5.x, with its grading
  GRAMMAR.toml       A line grammar
  FILE               A snapshot written by --save

Exits with 1 if it finds what --fail-on names, or else with 3 if some logs went unchecked:
  change             Any difference
  flip               A verdict that changes
  break              A name or verdict that gets worse
  false-pass         A failing test that now passes, or a new \"resolved\" that is not confirmed

Examples:
  testsift regress --old swebench --new parsers.py:parse_log --repo sympy/sympy
  testsift regress --old release-venv --new .venv --shrink fixtures/
  testsift regress --old published --new exact
  testsift regress --old exact --new run_scripts/ --fail-on false-pass
  testsift regress --new .venv --save parsers.snapshot
  testsift regress --old parsers.snapshot --new .venv --fail-on break --format markdown";

/// Show what a change of parser does to the stored logs
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The parser before the change
    #[arg(long, value_name = "P", required_unless_present = "save")]
    old: Option<String>,
    /// The parser after the change
    #[arg(long, value_name = "P")]
    new: String,
    /// What makes it exit with 1
    #[arg(long, value_name = "WHAT", default_value_t)]
    #[arg(value_parser = PossibleValuesParser::new(FailOn::VARIANTS).try_map(|name| name.parse::<FailOn>()))]
    fail_on: FailOn,
    /// Write the new parser's answers as a snapshot, for a later --old
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Cut each kind of difference down to a few lines, and write them here as fixtures
    #[arg(long, value_name = "DIR", requires = "old")]
    shrink: Option<PathBuf>,
    /// Only the attempts at this repository's tasks; may be repeated
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Vec<String>,
    #[command(flatten)]
    selection: SelectionArgs,
    /// The interpreter that runs FILE.py:FUNCTION and a FOLDER of parsers
    #[arg(long, value_name = "PATH", default_value = if cfg!(windows) { "python" } else { "python3" })]
    python: PathBuf,
    /// Stop Python code that takes longer than this on one log
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// How many logs to work on at once [default: the cores, up to 4]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    args.save.as_deref().map_or(Ok(()), Recording::check_destination)?;
    let store = Store::open(&args.store.location)?.snapshot()?;
    let save = args.save.as_deref().map(|path| Destination::new(&store, path)).transpose()?;
    let scope = Scope {
        runs: args.selection.runs.patterns.clone(),
        instance: args.selection.instance.clone(),
        repos: args.repo.clone(),
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let corpus = Corpus::open(&store, scope, args.jobs.map_or(cores.min(DEFAULT_MAX_JOBS), NonZeroUsize::get))?;

    let options = PythonOptions::new(args.python.clone(), Duration::from_secs(args.timeout.into()));
    let old = args.old.as_deref().map(|old| Parser::open(old, &corpus, &options)).transpose()?;
    let new = Parser::open(&args.new, &corpus, &options)?;
    let bar = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {human_pos} logs")?);
    let report = corpus.compare(old.as_ref(), &new, args.save.is_some(), || bar.inc(1));
    bar.finish_and_clear();
    let report = report?;

    let format = args.format.format;
    if old.is_none() || !matches!(format, Format::Table | Format::Markdown) {
        summary::warn_of_incidents(&report);
    }
    // A check that compared nothing must not pass.
    if old.is_some()
        && report.compared == 0
        && !report.has_changes()
        && let Some(first) = report.incidents.iter().find(|incident| !matches!(incident.fault, Fault::Printed(_)))
    {
        let Incident { attempt, side, fault, .. } = first;
        let crashes: String = summary::crashes(&report).map(|sentence| format!("\n{sentence}")).collect();
        bail!("no log could be compared: on `{}`, the {side} parser {fault}{crashes}", attempt.path);
    }
    if report.absent > 0 {
        warn(format!("the store lacks {} of the snapshot; ingest them, or save it again", count(report.absent, "log")));
    }
    if let Some((path, recording)) = save.as_ref().zip(report.recording.as_ref()) {
        write_file(path, |file| Ok(write!(file, "{recording}")?))?;
        note(format!("Saved the answers on {} to {}", count(report.logs, "log"), path.display()));
    }
    if let Some(old) = &old {
        if let Some(folder) = &args.shrink {
            let shrunk = corpus.shrink(&report, old, &new, folder)?;
            let (fixtures, kinds) = (count(shrunk.fixtures, "fixture"), count(shrunk.kinds, "kind"));
            note(format!("Wrote {fixtures} for {kinds} of difference to {}", folder.display()));
        }
        despite_closed_pipe(match format {
            Format::Table => summary::print_text(&report, old, &new),
            Format::Markdown => summary::print_markdown(&report, old, &new),
            _ => rows::print(format, &report),
        })?;
    }
    let failing = report.failing(args.fail_on);
    if args.fail_on != FailOn::Change {
        note(format!("--fail-on {} finds {}.", args.fail_on, count(failing, "log")));
    }
    Ok(match (failing > 0, report.is_partial()) {
        (true, _) => Exit::Found,
        (false, true) => Exit::Partial,
        (false, false) => Exit::Done,
    })
}

//! `testsift grade`.

mod folder;
mod infra;
mod manifest;
mod official;
mod scores;

use std::path::PathBuf;

use anyhow::Result;

pub(crate) use self::scores::{Score, print_scores, scores};
use crate::args::{FormatArg, StoreArg};
use crate::exit::Exit;

/// The official grader whose verdicts `swebench_resolved` reproduces.
pub(crate) const GRADER: &str = "swebench 5.0.2";

const EXAMPLES: &str = "\
Examples:
  testsift grade
  testsift grade --format csv > scores.csv
  testsift grade --run my-run --out results";

/// Score each run and model, as it happened and as the official grader has it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Only this run
    #[arg(long, value_name = "RUN[/MODEL]")]
    run: Option<String>,
    /// Also write report.json files and run summaries as the official harness does, and a manifest
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let scores = scores(&session, args.run.as_deref())?;
    // First, so that a closed pipe does not cost the files.
    let written = args.out.as_ref().map(|out| official::write(&session, &scores, out)).transpose()?;
    print_scores(args.format.format, &scores)?;
    if let Some(written) = written {
        written.tell();
    }
    Ok(Exit::Done)
}

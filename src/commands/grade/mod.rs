//! `testsift grade`.

mod groups;
mod scores;
mod systems;

use std::path::PathBuf;

use anyhow::Result;
use testsift_analysis::group_scores::group_scores;
use testsift_analysis::official::{self, GRADER, Written};
use testsift_analysis::scores::scores;
use testsift_analysis::systems::{System, system_scores};

pub(crate) use self::scores::{note_unconfirmed, print_scores};
use crate::args::{FormatArg, RunArg, StoreArg, SystemArgs};
use crate::exit::Exit;
use crate::output::{count, note, warn};

const EXAMPLES: &str = "\
Examples:
  testsift grade
  testsift grade --out-of dataset --format csv > scores.csv
  testsift grade --system 'mine=seed-*' --k 3 --format latex
  testsift grade --by step
  testsift grade --run my-run --out results";

/// Score each run and model, as it happened and as the official grader has it
///
/// With --system or --k, it gives pass@1, pass@k and pass^k of each system instead.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    runs: RunArg,
    #[command(flatten)]
    systems: SystemArgs,
    /// The tries for pass@k and pass^k [default: as many as the system has]. Without --system, each run is one
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    k: Option<u64>,
    /// Score each value of these labels, or columns of verdicts or tasks, on its own, such as step, model or repo
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', conflicts_with_all = ["definitions", "k", "out"])]
    by: Vec<String>,
    /// Also write report.json files and run summaries as the official harness does, and a manifest
    #[arg(long, value_name = "DIR", conflicts_with_all = ["definitions", "k"])]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let (SystemArgs { definitions, out_of }, runs) = (&args.systems, &args.runs.patterns);
    if !args.by.is_empty() {
        groups::print(args.format.format, &args.by, &group_scores(&session, runs, &args.by, *out_of)?)?;
        return Ok(Exit::Done);
    }
    if !definitions.is_empty() || args.k.is_some() {
        let mut systems = System::define(&session, definitions)?;
        if definitions.is_empty() || !runs.is_empty() {
            systems.extend(System::of_each_run(&session, runs)?);
        }
        systems::print(args.format.format, &system_scores(&session, &systems, args.k, *out_of)?)?;
        return Ok(Exit::Done);
    }
    let scores = scores(&session, runs, *out_of)?;
    // First, so that a closed pipe does not cost the files.
    let written = args.out.as_ref().map(|out| official::write(&session, &scores, out)).transpose()?;
    print_scores(args.format.format, &scores, &args.store)?;
    if let Some(written) = written {
        tell(&written);
    }
    Ok(Exit::Done)
}

fn tell(written: &Written) {
    let (reports, runs) = (count(written.reports, "report.json file"), count(written.summaries.len(), "run"));
    note(format!("Wrote {reports}, the summary of {runs} and {}", written.manifest.display()));
    if written.ours_alone > 0 {
        let ours = count(written.ours_alone, "attempt");
        warn(format!(
            "no report is written for {ours}, nor a summary of their runs, since the verdict of {GRADER} on them is \
             unknown; `testsift sql 'SELECT * FROM verdicts'` has testsift's"
        ));
    }
}

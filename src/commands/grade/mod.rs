//! `testsift grade`.

mod groups;
mod scores;
mod systems;

use std::path::PathBuf;

use anyhow::Result;
use testsift_analysis::group_scores::group_scores;
use testsift_analysis::official::{self, GRADER, Written};
use testsift_analysis::scores::scores;
use testsift_analysis::systems::{WhoseVerdict, system_scores};
use testsift_query::Session;

pub(crate) use self::scores::{note_unconfirmed, print_scores};
use crate::args::{ScoreArgs, StoreArg, SystemArgs};
use crate::exit::Exit;
use crate::output::{TableArgs, count, note, warn};

const EXAMPLES: &str = "\
Examples:
  testsift grade
  testsift grade --out-of dataset --format csv > scores.csv
  testsift grade --system 'mine=seed-*' --k 3 --format latex
  testsift grade --by model --verdict official --columns 'model=Model,rate=Resolved' --format latex
  testsift grade --by repo,model --pivot model
  testsift grade --run my-run --out results";

/// Score each run and model, as it happened and as the official grader has it
///
/// With --system or --k, it gives pass@1, pass@k and pass^k of each system instead.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    scored: ScoreArgs,
    /// Also write report.json files and run summaries as the official harness does, and a manifest
    #[arg(long, value_name = "DIR", conflicts_with_all = ["definitions", "k", "by", "verdict"])]
    out: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let ScoreArgs { systems: SystemArgs { out_of, verdict, .. }, runs, by, k } = &args.scored;
    let (session, runs) = (verdict.apply(args.store.session()?)?, &runs.patterns);
    if !by.is_empty() {
        groups::print(&args.table, by, &group_scores(&session, runs, by, *out_of)?)?;
    } else if let Some(systems) = args.scored.systems(&session)? {
        systems::print(&args.table, &system_scores(&session, &systems, *k, *out_of)?)?;
    } else {
        of_runs(&session, args)?;
    }
    note_verdict(*verdict);
    Ok(Exit::Done)
}

fn of_runs(session: &Session, args: &Args) -> Result<()> {
    let scores = scores(session, &args.scored.runs.patterns, args.scored.systems.out_of)?;
    // First, so that a closed pipe does not cost the files.
    let written = args.out.as_ref().map(|out| official::write(session, &scores, out)).transpose()?;
    print_scores(&args.table, &scores, &args.store)?;
    if let Some(written) = written {
        tell(&written);
    }
    Ok(())
}

/// Says so if the figures are not by testsift's own verdict.
pub(crate) fn note_verdict(verdict: WhoseVerdict) {
    if verdict == WhoseVerdict::Official {
        note(format!("These are the verdicts of {GRADER}."));
    }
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

//! `testsift figure`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use testsift_analysis::group_scores::group_scores;
use testsift_analysis::scores::scores;
use testsift_analysis::shares::Divided;
use testsift_analysis::systems::system_scores;
use testsift_query::Session;
use testsift_view::Figure;

use crate::args::{FailureArgs, ScoreArgs, StoreArg};
use crate::exit::Exit;
use crate::output::{Destination, note, write_file};

const EXAMPLES: &str = "\
Examples:
  testsift figure scores --out scores.svg
  testsift figure scores --system 'mine=seed-*' --out-of dataset --verdict official --out scores.svg
  testsift figure diagnosis --by model --phase candidate --out diagnoses.svg
  testsift figure clusters --run my-run --limit 10 --out clusters.svg";

/// Draw a chart as an SVG file, black on white, for a paper
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, disable_help_subcommand = true)]
#[command(subcommand_value_name = "NAME", subcommand_help_heading = "Charts")]
pub(crate) struct Args {
    #[command(subcommand)]
    chart: Chart,
}

#[derive(Debug, clap::Subcommand)]
enum Chart {
    /// Each rate with its 95% interval, with the options of `grade`
    Scores(Options<ScoreArgs>),
    /// How the graded attempts divide among the outcomes, with the options of `failures`
    Outcome(Options<FailureArgs>),
    /// How the unresolved attempts divide among the causes, likewise
    Cause(Options<FailureArgs>),
    /// How they divide among the diagnoses, likewise
    Diagnosis(Options<FailureArgs>),
    /// The commonest failures, likewise
    Clusters(Options<FailureArgs>),
}

#[derive(Debug, clap::Args)]
struct Options<T: clap::Args> {
    /// The SVG file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    table: T,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let shares = |args: &Options<FailureArgs>, column| {
        ensure!(!args.table.ungraded, "attempts without a verdict have no {column}; leave out --ungraded");
        args.write(|session| Ok(Figure::of_shares(&session, &args.table.options(), column)?))
    };
    match &args.chart {
        Chart::Scores(args) => args.write(|session| of_scores(session, &args.table)),
        Chart::Outcome(args) => shares(args, Divided::Outcome),
        Chart::Cause(args) => shares(args, Divided::Cause),
        Chart::Diagnosis(args) => shares(args, Divided::Diagnosis),
        Chart::Clusters(args) => args.write(|session| Ok(Figure::of_failures(&session, &args.table.options())?)),
    }
}

fn of_scores(session: Session, args: &ScoreArgs) -> Result<Figure> {
    let (out_of, verdict, runs) = (args.systems.out_of, args.systems.verdict, &args.runs.patterns);
    let session = verdict.apply(session)?;
    Ok(if !args.by.is_empty() {
        Figure::of_groups(&group_scores(&session, runs, &args.by, out_of)?.scores, out_of, verdict)
    } else if let Some(systems) = args.systems(&session)? {
        Figure::of_systems(&system_scores(&session, &systems, args.k, out_of)?.scores, args.k, out_of, verdict)
    } else {
        Figure::of_scores(&scores(&session, runs, out_of)?, out_of, verdict)
    })
}

impl<T: clap::Args> Options<T> {
    fn write(&self, draw: impl FnOnce(Session) -> Result<Figure>) -> Result<Exit> {
        let is_other_format = self.out.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("svg"));
        ensure!(
            !is_other_format,
            "a figure is SVG; name it FILE.svg, and convert it with `rsvg-convert -f pdf` if need be"
        );
        let session = self.store.session()?;
        let out = Destination::new(session.snapshot(), &self.out)?;
        let figure = draw(session)?;
        ensure!(!figure.is_empty(), "there is nothing to draw; `testsift grade` shows what the store has");
        write_file(&out, |file| Ok(writeln!(file, "{figure}")?))?;
        note(format!("Wrote {}", self.out.display()));
        Ok(Exit::Done)
    }
}

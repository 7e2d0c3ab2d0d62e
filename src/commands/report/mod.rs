//! `testsift report`.

mod attempts;
mod findings;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use testsift_analysis::failures::{FailureOptions, Shared, failures};
use testsift_analysis::official::GRADER;
use testsift_analysis::runs::Selection;
use testsift_analysis::scores::{Score, scores};
use testsift_analysis::systems::OutOf;
use testsift_query::Session;
use testsift_report::{Cluster, Report, Run};

use crate::args::{RunArg, StoreArg};
use crate::exit::Exit;
use crate::output::{count, note, write_file};

const EXAMPLES: &str = "\
Examples:
  testsift report --out report.html
  testsift report --run my-run --title 'My agent on Verified' --out my-run.html";

/// Write one HTML page with the scores, the failures and the deciding log lines
///
/// The page works offline and stays under 10 MB. It quotes the logs, so share it as you would share them.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The page to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    runs: RunArg,
    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "Evaluation report")]
    title: String,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let selection = Selection::new(&args.runs.patterns, None);
    let scores = scores(&session, &args.runs.patterns, OutOf::Submitted)?;

    let mut report = Report::default();
    report.title.clone_from(&args.title);
    report.terms = terms(&session);
    report.runs = scores.iter().map(page_run).collect();
    report.clusters = clusters(&session, &selection)?;
    attempts::add(&session, &selection, &mut report)?;
    findings::add(&session, &selection, &mut report)?;

    let page = report.to_html();
    write_file(&args.out, |file| Ok(file.write_all(page.as_bytes())?))?;
    let (attempts, megabytes) = (count(report.attempts.len(), "attempt"), page.len() as f64 / 1e6);
    note(format!("Wrote {} ({attempts}, {:.1} MB)", args.out.display(), megabytes.max(0.1)));
    Ok(Exit::Done)
}

/// What the scores depend on. A dataset's source is left out, since it is often a private path.
fn terms(session: &Session) -> Vec<String> {
    let datasets = session.snapshot().datasets().iter();
    let datasets: Vec<_> = datasets.map(|it| format!("{} ({})", it.name, count(it.tasks, "task"))).collect();
    let lists = if datasets.is_empty() { "each attempt's report.json".to_owned() } else { datasets.join(", ") };
    vec![
        format!("Lists from {lists}"),
        format!("official grader: {GRADER}"),
        format!("testsift {}", env!("CARGO_PKG_VERSION")),
    ]
}

fn clusters(session: &Session, selection: &Selection) -> Result<Vec<Cluster>> {
    let mut options = FailureOptions::default();
    options.selection = selection.clone();
    let counts = failures(session, &options)?.counts.into_iter().filter(|count| count.kind == Shared::Cluster);
    let clusters = counts.map(|count| {
        let mut cluster = Cluster::default();
        (cluster.signature, cluster.category) = (count.name, count.category.unwrap_or_default());
        (cluster.attempts, cluster.instances, cluster.example) = (count.attempts, count.instances, count.example);
        cluster
    });
    Ok(clusters.collect())
}

fn page_run(score: &Score) -> Run {
    let mut run = Run::default();
    (run.run, run.model) = (score.name.run.clone(), score.name.model.clone());
    (run.graded, run.resolved, run.swebench_resolved) = (score.denominator, score.resolved, score.swebench_resolved);
    run.interval = score.rate_low.zip(score.rate_high).unwrap_or_default();
    run
}

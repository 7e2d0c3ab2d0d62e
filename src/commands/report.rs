//! `testsift report`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::args::{RunArg, StoreArg};
use crate::exit::Exit;
use crate::output::{Destination, count, note, write_file};

const EXAMPLES: &str = "\
Examples:
  testsift report --out report.html
  testsift report --run my-run --title 'My agent on Verified' --out my-run.html";

/// Write one HTML page with the scores, the failures and the deciding log lines
///
/// The page works offline and stays under 10 MB. It quotes the logs, with the tokens and keys that it recognises masked.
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
    let out = Destination::new(session.snapshot(), &args.out)?;
    let report = testsift_view::report(session, &args.runs.patterns, &args.title)?;
    let page = report.to_html();
    write_file(&out, |file| Ok(file.write_all(page.as_bytes())?))?;
    let attempts = count(report.attempt_count(), "attempt");
    let megabytes = page.len() as f64 / 1e6;
    note(format!("Wrote {} ({attempts}, {:.1} MB)", args.out.display(), megabytes.max(0.1)));
    Ok(Exit::Done)
}

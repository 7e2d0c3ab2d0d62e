//! `testsift explain`.

mod render;

use anyhow::Result;
use serde_json::{Value, json};
use testsift_analysis::explain::{self, AttemptVerdict, Check, Evidence, Failure};
use testsift_analysis::runs;

use crate::args::{FormatArg, RunArg, StoreArg};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_rows, short_id};

const EXAMPLES: &str = "\
Examples:
  testsift explain acme__shop-12
  testsift explain acme__shop-12 --run my-run --all
  testsift explain logs/my-run/my-model/acme__shop-12/test_output.txt
  testsift explain 3fa94c01";

const COLUMNS: [&str; 16] = [
    "attempt_id",
    "run",
    "model",
    "instance_id",
    "resolved",
    "swebench_resolved",
    "disagreement",
    "cause",
    "blame",
    "test_group",
    "name",
    "test_id",
    "status",
    "exception",
    "message",
    "line",
];

/// Show why an attempt got its verdict, with the lines of the log that decide it
///
/// It needs only the store. In a --format other than table, it prints a row for each listed test that did not pass in
/// each matching attempt, and one row for an attempt that has none.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// An instance, a log or its folder, or the start of an attempt's id
    #[arg(value_name = "INSTANCE|LOG|ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    target: String,
    #[command(flatten)]
    runs: RunArg,
    /// Show every test that did not pass, and more of the log
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let attempts = explain::find(&session, &args.target, &args.runs.patterns)?;
    if args.format.format == Format::Table && attempts.len() > 1 {
        list(&args.target, &attempts)?;
        return Ok(Exit::Done);
    }
    let evidence = explain::evidence(&session, &attempts.iter().collect::<Vec<_>>())?;
    match (args.format.format, &evidence[..]) {
        (Format::Table, [evidence]) => render::explain(&session, evidence, args.all)?,
        (format, _) => print_rows(format, &COLUMNS, evidence.iter().flat_map(rows))?,
    }
    Ok(Exit::Done)
}

fn list(target: &str, attempts: &[AttemptVerdict]) -> Result<()> {
    let names = runs::short_names(attempts.iter().map(|attempt| &attempt.run));
    let rows = attempts.iter().map(|attempt| {
        let verdict = if attempt.resolved.is_some() { "resolved" } else { "not graded" };
        json!({
            "attempt": short_id(&attempt.attempt_id), "run": names[&attempt.run], "instance": attempt.instance_id,
            "verdict": attempt.cause.as_deref().unwrap_or(verdict), "blame": attempt.blame,
        })
    });
    let one_instance = attempts.windows(2).all(|pair| pair[0].instance_id == pair[1].instance_id);
    let mut columns = vec!["attempt", "run", "instance", "verdict", "blame"];
    columns.retain(|column| *column != "instance" || !one_instance);
    print_rows(Format::Table, &columns, rows)?;
    if let Some(example) = attempts.iter().find(|attempt| attempt.cause.is_some()).or(attempts.first()) {
        let (attempts, id) = (count(attempts.len(), "attempt"), short_id(&example.attempt_id));
        note(format!("\n{target} has {attempts}. Pick one with --run, or by its id:\n  testsift explain {id}"));
    }
    Ok(())
}

fn rows(evidence: &Evidence<'_>) -> Vec<Value> {
    let attempt = evidence.attempt;
    let mut unmet: Vec<_> = evidence.unmet().into_iter().map(|(check, failure)| (Some(check), failure)).collect();
    if unmet.is_empty() {
        unmet.push((None, None));
    }
    let row = |(check, failure): (Option<&Check>, Option<&Failure>)| {
        json!({
            "attempt_id": attempt.attempt_id, "run": attempt.run.run, "model": attempt.run.model,
            "instance_id": attempt.instance_id, "resolved": attempt.resolved,
            "swebench_resolved": attempt.swebench_resolved, "disagreement": attempt.disagreement,
            "cause": attempt.cause, "blame": attempt.blame,
            "test_group": check.map(|it| &it.test_group), "name": check.map(|it| &it.name),
            "test_id": check.map(|it| &it.test_id), "status": check.map(|it| &it.status), "line": check.map(|it| it.line),
            "exception": failure.map(|it| &it.exception), "message": failure.map(|it| &it.message),
        })
    };
    unmet.into_iter().map(row).collect()
}

//! `testsift explain`.

mod render;

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use testsift_analysis::explain::{self, AttemptVerdict, Check, Evidence, Failure};
use testsift_analysis::runs;

use crate::args::{RunArg, StoreArg, size};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_rows, say, short_id};

const EXAMPLES: &str = "\
Examples:
  testsift explain acme__shop-12
  testsift explain acme__shop-12 --run my-run --all
  testsift explain logs/my-run/my-model/acme__shop-12/test_output.txt
  testsift explain 3fa94c01
  testsift explain 3fa94c01 --format prompt --budget 4000";

const COLUMNS: [&str; 24] = [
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
    "diagnosis",
    "detail",
    "location",
    "source",
    "in_patch",
    "hunk",
    "apply_error",
    "decided_by",
];

/// Show why an attempt got its verdict, with the lines of the log that decide it
///
/// It needs only the store. --format prompt gives the evidence as plain text for a model, the most useful first, with
/// tokens and keys masked. In the other formats but table, it prints a row for each listed test that did not pass in each
/// matching attempt, or else for each deciding failure, and one row for an attempt that has neither.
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
    /// How to print it
    #[arg(long, default_value = "table", value_parser = views())]
    format: View,
    /// The most bytes that --format prompt may take
    #[arg(long, value_name = "BYTES", default_value = "8000", value_parser = size)]
    budget: u64,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Debug, Clone, Copy)]
enum View {
    Rows(Format),
    Prompt,
}

fn views() -> impl TypedValueParser<Value = View> {
    let names = Format::value_variants().iter().filter_map(Format::to_possible_value).chain(["prompt".into()]);
    PossibleValuesParser::new(names).map(|name| Format::from_str(&name, false).map_or(View::Prompt, View::Rows))
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let View::Rows(format) = args.format else {
        let budget = args.budget.try_into().unwrap_or(usize::MAX);
        explain::prompt(&session, &args.target, &args.runs.patterns, budget)?.lines().try_for_each(say)?;
        return Ok(Exit::Done);
    };
    let attempts = explain::find(&session, &args.target, &args.runs.patterns)?;
    if format == Format::Table && attempts.len() > 1 {
        list(&args.target, &attempts, &args.store)?;
        return Ok(Exit::Done);
    }
    let evidence = explain::evidence(&session, &attempts.iter().collect::<Vec<_>>())?;
    match (format, &evidence[..]) {
        (Format::Table, [evidence]) => render::explain(&session, evidence, args.all, &args.store)?,
        (format, _) => print_rows(format, &COLUMNS, evidence.iter().flat_map(rows))?,
    }
    Ok(Exit::Done)
}

fn list(target: &str, attempts: &[AttemptVerdict], store: &StoreArg) -> Result<()> {
    let names = runs::short_names(attempts.iter().map(|attempt| &attempt.run));
    let rows = attempts.iter().map(|attempt| {
        let verdict = attempt.cause.as_deref().filter(|_| attempt.resolved.is_some()).unwrap_or(attempt.in_words());
        json!({
            "attempt": short_id(&attempt.attempt_id), "run": names[&attempt.run], "instance": attempt.instance_id,
            "verdict": verdict, "blame": attempt.blame,
        })
    });
    let one_instance = attempts.windows(2).all(|pair| pair[0].instance_id == pair[1].instance_id);
    let mut columns = vec!["attempt", "run", "instance", "verdict", "blame"];
    columns.retain(|column| *column != "instance" || !one_instance);
    print_rows(Format::Table, &columns, rows)?;
    if let Some(example) = attempts.iter().find(|attempt| attempt.cause.is_some()).or(attempts.first()) {
        let (attempts, id) = (count(attempts.len(), "attempt"), short_id(&example.attempt_id));
        let store = store.flag();
        note(format!("\n{target} has {attempts}. Pick one with --run, or by its id:\n  testsift explain {id}{store}"));
    }
    Ok(())
}

fn rows(evidence: &Evidence<'_>) -> Vec<Value> {
    let attempt = evidence.attempt;
    let failures = evidence.deciding_failures();
    // A name that never ran owes that to whatever stopped the tests.
    let stopper = failures.first().copied().filter(|failure| failure.stops_the_tests());
    let mut unmet: Vec<_> = evidence.unmet().into_iter().map(|(check, it)| (Some(check), it.or(stopper))).collect();
    if unmet.is_empty() {
        unmet.extend(failures.iter().map(|&failure| (None, Some(failure))));
    }
    if unmet.is_empty() {
        unmet.push((None, None));
    }
    let apply_error = Some(evidence.apply_errors().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty());
    let row = |(check, failure): (Option<&Check>, Option<&Failure>)| {
        json!({
            "attempt_id": attempt.attempt_id, "run": attempt.run.run, "model": attempt.run.model,
            "instance_id": attempt.instance_id, "resolved": attempt.resolved, "decided_by": attempt.decided_by,
            "swebench_resolved": attempt.swebench_resolved, "disagreement": attempt.disagreement,
            "cause": attempt.cause, "blame": attempt.blame,
            "test_group": check.map(|it| &it.test_group), "name": check.map(|it| &it.name),
            "test_id": check.map(|it| &it.test_id).or(failure.map(|it| &it.test_id)), "status": check.map(|it| &it.status),
            "line": check.map_or(failure.map(|it| it.line), |it| it.line),
            "exception": failure.map(|it| &it.exception), "message": failure.map(|it| &it.message),
            "diagnosis": attempt.diagnosis, "detail": failure.map(|it| &it.detail),
            "location": failure.map(|it| &it.location), "source": failure.map(|it| &it.source),
            "in_patch": failure.map(|it| it.in_patch), "apply_error": apply_error,
            "hunk": failure.and_then(|it| Some(&it.hunk.as_ref()?.text)),
        })
    };
    unmet.into_iter().map(row).collect()
}

//! `testsift explain`.

mod conduct;
mod render;

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use testsift_analysis::explain::{self, AttemptVerdict, Check, Evidence, Failure};
use testsift_analysis::runs;
use testsift_analysis::runs::RunName;

use crate::args::{RunArg, StoreArg, size};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_records, print_rows, say, short_id};

const EXAMPLES: &str = "\
Examples:
  testsift explain acme__shop-12
  testsift explain acme__shop-12 --run my-run --all
  testsift explain logs/my-run/my-model/acme__shop-12/test_output.txt
  testsift explain 3fa94c01
  testsift explain 3fa94c01 --format prompt --budget 4000";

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
        (format, _) => print_records(format, evidence.iter().flat_map(rows))?,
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

/// An unmet name or a deciding failure, beside its attempt's verdict.
#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    attempt_id: &'a str,
    #[serde(flatten)]
    run: &'a RunName,
    instance_id: Option<&'a str>,
    resolved: Option<bool>,
    swebench_resolved: Option<bool>,
    disagreement: Option<&'a str>,
    cause: Option<&'a str>,
    blame: Option<&'a str>,
    test_group: Option<&'a str>,
    name: Option<&'a str>,
    test_id: Option<&'a str>,
    status: Option<&'a str>,
    exception: Option<&'a str>,
    message: Option<&'a str>,
    line: Option<u32>,
    diagnosis: Option<&'a str>,
    detail: Option<&'a str>,
    location: Option<&'a str>,
    source: Option<&'a str>,
    in_patch: Option<bool>,
    hunk: Option<&'a str>,
    apply_error: Option<String>,
    decided_by: Option<&'a str>,
    agent_saw: Option<&'a str>,
    concern: Option<&'a str>,
}

fn rows<'a>(evidence: &'a Evidence<'_>) -> Vec<Row<'a>> {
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
    let row = |(check, failure): (Option<&'a Check>, Option<&'a Failure>)| Row {
        attempt_id: &attempt.attempt_id,
        run: &attempt.run,
        instance_id: attempt.instance_id.as_deref(),
        resolved: attempt.resolved,
        swebench_resolved: attempt.swebench_resolved,
        disagreement: attempt.disagreement.as_deref(),
        cause: attempt.cause.as_deref(),
        blame: attempt.blame.as_deref(),
        test_group: check.map(|it| &*it.test_group),
        name: check.map(|it| &*it.name),
        test_id: check.map(|it| &it.test_id).or(failure.map(|it| &it.test_id)).and_then(Option::as_deref),
        status: check.map(|it| &*it.status),
        exception: failure.and_then(|it| it.exception.as_deref()),
        message: failure.and_then(|it| it.message.as_deref()),
        line: check.map_or(failure.map(|it| it.line), |it| it.line),
        diagnosis: attempt.diagnosis.as_deref(),
        detail: failure.and_then(|it| it.detail.as_deref()),
        location: failure.and_then(|it| it.location.as_deref()),
        source: failure.and_then(|it| it.source.as_deref()),
        in_patch: failure.and_then(|it| it.in_patch),
        hunk: failure.and_then(|it| Some(&*it.hunk.as_ref()?.text)),
        apply_error: apply_error.clone(),
        decided_by: attempt.decided_by.as_deref(),
        agent_saw: failure.and_then(|it| it.agent_saw.as_deref()),
        concern: attempt.concern.as_deref(),
    };
    unmet.into_iter().map(row).collect()
}

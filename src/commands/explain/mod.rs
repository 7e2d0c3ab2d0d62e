//! `testsift explain`.

pub(super) mod evidence;
pub(super) mod excerpt;
mod render;

use std::path::{MAIN_SEPARATOR, Path};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use testsift_query::{Session, nearest};

use self::evidence::{ATTEMPTS, Attempt, Evidence};
use super::runs::{self, short_id};
use crate::args::{FormatArg, StoreArg, instance_names, names};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_rows, shell_word};

const EXAMPLES: &str = "\
Examples:
  testsift explain acme__shop-12
  testsift explain acme__shop-12 --run my-run --all
  testsift explain logs/my-run/my-model/acme__shop-12/test_output.txt
  testsift explain 3fa94c01";

/// An instance, the start of an attempt's id, or a log by its path, the end of its path or its folder.
const NAMED: &str = "
    a.instance_id = $target
    OR (length($target) >= 6 AND starts_with(a.attempt_id, $target))
    OR a.path IN ($absolute, $real) OR ends_with(a.path, $ending) OR starts_with(a.path, $folder)";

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
    /// Choose the attempt of this run
    #[arg(long, value_name = "RUN[/MODEL]")]
    run: Option<String>,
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
    let mut attempts = find(&session, &args.target)?;
    if let Some(run) = &args.run {
        if !attempts.iter().any(|attempt| attempt.run.is_called(run)) {
            let mut known: Vec<_> = runs::short_names(attempts.iter().map(|it| &it.run)).into_values().collect();
            known.sort();
            bail!("the run `{run}` has no attempt at `{}`. These have:{}", args.target, runs::offer(&known));
        }
        attempts.retain(|attempt| attempt.run.is_called(run));
    }
    if args.format.format == Format::Table && attempts.len() > 1 {
        list(&args.target, &attempts)?;
        return Ok(Exit::Done);
    }
    let evidence = evidence::load(&session, &attempts.iter().collect::<Vec<_>>())?;
    match (args.format.format, &evidence[..]) {
        (Format::Table, [evidence]) => {
            render::explain(session.snapshot(), evidence, &flaky_tests(&session, evidence.attempt)?, args.all)?;
        }
        (format, _) => print_rows(format, &COLUMNS, evidence.iter().flat_map(rows))?,
    }
    Ok(Exit::Done)
}

/// The attempts that `target` names: at least one.
fn find(session: &Session, target: &str) -> Result<Vec<Attempt>> {
    let path = Path::new(target.trim_end_matches(MAIN_SEPARATOR));
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = absolute.canonicalize().unwrap_or_else(|_| absolute.clone());
    let (absolute, real) = (absolute.to_string_lossy(), real.to_string_lossy());
    let (ending, folder) = (format!("{MAIN_SEPARATOR}{target}"), format!("{real}{MAIN_SEPARATOR}"));
    let params =
        [("target", target), ("absolute", &absolute), ("real", &real), ("ending", &ending), ("folder", &folder)];
    let sql = format!("{ATTEMPTS} WHERE {NAMED}");
    let mut attempts: Vec<Attempt> = session.rows(&sql, &params.map(|(name, value)| (name, value.into())))?;
    attempts.sort_by(|a, b| (&a.run, &a.path).cmp(&(&b.run, &b.path)));
    if !attempts.is_empty() {
        return Ok(attempts);
    }
    if path.exists() {
        bail!("`{target}` is not in the store. Add it first:\n  testsift ingest {}", shell_word(target));
    }
    let instances = instance_names(session)?;
    if instances.iter().any(|instance| instance == target) {
        bail!("the store has no attempt at `{target}`, only its task; add its log with `testsift ingest PATH`");
    }
    let typed = target.to_lowercase();
    let similar: Vec<_> =
        instances.iter().filter(|instance| instance.to_lowercase().contains(&typed)).cloned().collect();
    match nearest(target, instances.iter().map(String::as_str)) {
        _ if similar.len() > 1 => bail!("the store has no instance `{target}`. It has:{}", runs::offer(&similar)),
        Some(near) => bail!("the store has no instance `{target}`; did you mean `{near}`?"),
        None => bail!("the store has no instance, log or attempt `{target}`; `testsift failures` gives some to try"),
    }
}

/// The flaky tests of the attempt's instance, where they could have decided its verdict.
fn flaky_tests(session: &Session, attempt: &Attempt) -> Result<Vec<String>> {
    if !attempt.is_decided_by_tests() {
        return Ok(Vec::new());
    }
    let sql = "SELECT test_id AS name FROM flaky_tests WHERE instance_id = $instance";
    names(session, sql, &[("instance", attempt.instance_id.as_deref().into())])
}

fn list(target: &str, attempts: &[Attempt]) -> Result<()> {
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
    let row = |(check, failure): (Option<&evidence::Check>, Option<&evidence::Failure>)| {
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

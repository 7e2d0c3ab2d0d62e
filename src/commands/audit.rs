//! `testsift audit`.

mod mend;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};
use testsift_analysis::AnalysisError;
use testsift_analysis::audit::{self, Finding, KindSummary, SECTIONS, Unchecked, kinds};
use testsift_query::Session;

use crate::args::{FormatArg, Names, SelectionArgs, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Destination, Format, Printer, columns_of, count, despite_closed_pipe, fitted, heading, place, printable, say,
    thousands,
};

const EXAMPLES: &str = "\
Examples:
  testsift ingest --dataset SWE-bench_Verified.parquet && testsift audit
  testsift audit --kind truncated_name --format csv
  testsift audit --run my-run --kind forged_output --check
  testsift audit --emit mended.jsonl --format csv > changes.csv

The table `findings` has the same rows.";

/// Find faults in the dataset, and logs not to be trusted
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// List every finding of this kind; may be repeated, or several joined by commas
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(kinds().map(|(kind, meaning)| PossibleValue::new(kind).help(meaning))))]
    kind: Vec<String>,
    /// Exit with 1 if there is any finding
    #[arg(long)]
    check: bool,
    /// Write the dataset with its names mended, as JSON Lines, and print the changes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kind", "check", "patterns", "instance"])]
    emit: Option<PathBuf>,
    /// How --emit writes names
    #[arg(long, value_enum, default_value = "auto", requires = "emit")]
    names: Names,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    if let Some(path) = &args.emit {
        let path = Destination::new(session.snapshot(), path)?;
        mend::emit(&audit::mended_tasks(&session, args.names.into())?, &path, args.format.format)?;
        return Ok(Exit::Done);
    }
    let mut findings = audit::findings(&session, &args.selection.selection(), &args.kind)?.peekable();
    let found = findings.peek().is_some();
    despite_closed_pipe(match args.format.format {
        Format::Table if args.kind.is_empty() => summarise(&audit::summarise(findings)?, &session),
        Format::Table => list(findings).and_then(|()| say_unchecked(&session)),
        format => {
            let mut printer = Printer::new(format, &columns_of::<Finding>());
            findings.try_for_each(|finding| printer.row(&finding?)).and_then(|()| printer.finish().map(drop))
        }
    })?;
    Ok(if args.check && found { Exit::Found } else { Exit::Done })
}

fn list(findings: impl Iterator<Item = Result<Finding, AnalysisError>>) -> Result<()> {
    let (mut found, mut kind) = (0, String::new());
    for finding in findings {
        let finding = finding?;
        if finding.kind != kind {
            kind.clone_from(&finding.kind);
            heading(&kind)?;
        }
        say(format!("  {}", printable(&sentence(&finding))))?;
        finding.evidence.iter().try_for_each(|line| say(format!("    | {}", fitted(line, 6))))?;
        if let Some(path) = &finding.path {
            say(format!("    {}", printable(&place(path, finding.line))))?;
        }
        found += 1;
    }
    Ok(say(format!("{}.", count(found, "finding")))?)
}

fn summarise(summaries: &[KindSummary], session: &Session) -> Result<()> {
    for (title, kinds) in SECTIONS {
        let of_kind = |&(kind, meaning)| Some((summaries.iter().find(|s| s.example.kind == kind)?, kind, meaning));
        let present: Vec<(_, &str, &str)> = kinds.iter().filter_map(of_kind).collect();
        if present.is_empty() {
            continue;
        }
        heading(title)?;
        for (summary, kind, meaning) in present {
            say(format!("  {kind}: {} in {}", thousands(summary.findings), count(summary.instances, "instance")))?;
            say(format!("    {meaning}, as in\n{}", example(&summary.example)))?;
        }
        say("")?;
    }
    let found: usize = summaries.iter().map(|summary| summary.findings).sum();
    say(if found == 0 {
        "No findings.".to_owned()
    } else {
        format!("{}. --kind KIND lists them.", count(found, "finding"))
    })?;
    say_unchecked(session)
}

/// No finding is good news only where there was something to look at.
fn say_unchecked(session: &Session) -> Result<()> {
    let in_words = |unchecked| match unchecked {
        Unchecked::Names => "the names (no dataset)".to_owned(),
        Unchecked::Logs => "anything that needs logs (none is stored)".to_owned(),
        Unchecked::Gold => "that gold passes (no gold logs)".to_owned(),
        Unchecked::Baseline => "that FAIL_TO_PASS tests need the fix (no baseline logs)".to_owned(),
        Unchecked::Patches(attempts) => format!("the patches of {} (unknown)", count(attempts, "attempt")),
    };
    let lacks: Vec<_> = audit::unchecked(session)?.into_iter().map(in_words).collect();
    Ok(if lacks.is_empty() { Ok(()) } else { say(format!("Not checked: {}.", lacks.join("; "))) }?)
}

fn sentence(finding: &Finding) -> String {
    let instance = finding.instance_id.as_deref().unwrap_or("unknown instance");
    match (&finding.name, &finding.detail) {
        (Some(name), Some(detail)) => format!("{instance}: {name} ({detail})"),
        (Some(text), None) | (None, Some(text)) => format!("{instance}: {text}"),
        (None, None) => instance.to_owned(),
    }
}

/// The sentence on one line if it fits, and else with a line for the name, which is what there is to see.
fn example(finding: &Finding) -> String {
    let line = fitted(&sentence(finding), 4);
    match (&finding.name, &finding.instance_id) {
        (Some(name), Some(instance)) if line != printable(&sentence(finding)) => {
            let detail = finding.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
            format!("    {}:\n      {}", fitted(&format!("{instance}{detail}"), 5), fitted(name, 6))
        }
        _ => format!("    {line}"),
    }
}

//! `testsift audit`.

use std::io;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::args::{FormatArg, Selection, StoreArg};
use crate::exit::Exit;
use crate::output::{Format, Printer, count, despite_closed_pipe, fitted, heading, place, printable, say, thousands};

const EXAMPLES: &str = "\
Examples:
  testsift ingest --dataset SWE-bench_Verified.parquet && testsift audit
  testsift audit --kind truncated_name --format csv
  testsift audit --run my-run --kind forged_output --check

The table `findings` has the same rows.";

/// The values of `findings.kind` and what they mean, under the headings of the summary.
const SECTIONS: [(&str, &[(&str, &str)]); 3] = [
    (
        "Names in the lists",
        &[
            ("docstring_name", "A docstring's first line stands for the test"),
            ("truncated_name", "A pytest id is cut at a space"),
            ("junk_name", "The name is no test at all"),
            ("shared_name", "One name stands for several tests"),
            ("name_in_both_lists", "The name is in both lists"),
            ("no_fail_to_pass", "The task has no FAIL_TO_PASS name"),
        ],
    ),
    (
        "Tasks that do not hold",
        &[
            ("fails_under_gold", "A listed test does not pass with the gold patch"),
            ("missing_under_gold", "A listed test is not in a gold log"),
            ("gold_does_not_run", "A gold attempt broke down before its verdict"),
            ("passes_without_fix", "A FAIL_TO_PASS test passes with no patch"),
        ],
    ),
    (
        "Logs and patches to look at",
        &[
            ("tally_disagrees", "The results do not add up to the runner's count"),
            ("forged_output", "The code under test printed a result or a marker"),
            ("patch_touches_tests", "A candidate patch edits a graded test file"),
            ("patch_touches_runner", "A candidate patch edits the runner's configuration"),
        ],
    ),
];

const COLUMNS: &[&str] = &["kind", "instance_id", "name", "detail", "run", "model", "attempt_id", "path", "line"];

const PHASES: &str = "
    SELECT
        count(*) FILTER (WHERE phase = 'gold') AS gold,
        count(*) FILTER (WHERE phase = 'baseline') AS baseline,
        count(*) FILTER (WHERE patch_digest IS NULL) AS unknown_patch,
        count(*) AS attempts
    FROM attempts";

/// Find faults in the dataset, and logs not to be trusted
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// List every finding of this kind; may be repeated
    #[arg(long, value_parser = PossibleValuesParser::new(kinds().map(|(kind, meaning)| PossibleValue::new(kind).help(meaning))))]
    kind: Vec<String>,
    /// Exit with 1 if there is any finding
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

/// A row of `findings`.
#[derive(Debug, Deserialize, Serialize)]
struct Finding {
    kind: String,
    instance_id: Option<String>,
    name: Option<String>,
    detail: Option<String>,
    attempt_id: Option<String>,
    run: Option<String>,
    model: Option<String>,
    path: Option<String>,
    line: Option<u32>,
}

/// The findings of one kind.
#[derive(Debug)]
struct Summary {
    example: Finding,
    findings: usize,
    instances: usize,
}

#[derive(Debug, Default, Deserialize)]
struct Phases {
    gold: u64,
    baseline: u64,
    unknown_patch: u64,
    attempts: u64,
}

/// The values of `findings.kind`, each with its meaning.
pub(super) fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    SECTIONS.iter().flat_map(|(_, kinds)| kinds.iter().copied())
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    args.selection.check(&session)?;
    let sql = format!("SELECT * FROM findings WHERE {} ORDER BY kind, instance_id, name, path", Selection::SQL);
    let findings = session.sql_with(&sql, &args.selection.params())?.rows::<Finding>().filter(|finding| {
        args.kind.is_empty() || finding.as_ref().map_or(true, |finding| args.kind.contains(&finding.kind))
    });
    let mut findings = findings.map(|finding| Ok(finding?)).peekable();
    let found = findings.peek().is_some();
    despite_closed_pipe(match args.format.format {
        Format::Table if args.kind.is_empty() => summarise(findings, &session),
        Format::Table => list(findings).and_then(|()| say_unchecked(&session)),
        format => {
            let mut printer = Printer::new(format, COLUMNS);
            findings.try_for_each(|finding| printer.row(&finding?)).and_then(|()| printer.finish().map(drop))
        }
    })?;
    Ok(if args.check && found { Exit::Found } else { Exit::Done })
}

fn list(findings: impl Iterator<Item = Result<Finding>>) -> Result<()> {
    let (mut found, mut kind) = (0, String::new());
    for finding in findings {
        let finding = finding?;
        if finding.kind != kind {
            kind.clone_from(&finding.kind);
            heading(&kind)?;
        }
        say(format!("  {}", printable(&finding.sentence())))?;
        finding.say_place()?;
        found += 1;
    }
    Ok(say(format!("{}.", count(found, "finding")))?)
}

fn summarise(findings: impl Iterator<Item = Result<Finding>>, session: &Session) -> Result<()> {
    let (mut summaries, mut instance) = (Vec::<Summary>::new(), None);
    for finding in findings {
        let finding = finding?;
        let is_new_instance = std::mem::replace(&mut instance, finding.instance_id.clone()) != instance;
        match summaries.last_mut().filter(|last| last.example.kind == finding.kind) {
            Some(last) => {
                last.findings += 1;
                last.instances += usize::from(is_new_instance);
            }
            None => summaries.push(Summary { example: finding, findings: 1, instances: 1 }),
        }
    }
    for (title, kinds) in SECTIONS {
        let of_kind = |&(kind, meaning)| Some((summaries.iter().find(|s| s.example.kind == kind)?, kind, meaning));
        let present: Vec<(_, &str, &str)> = kinds.iter().filter_map(of_kind).collect();
        if present.is_empty() {
            continue;
        }
        heading(title)?;
        for (summary, kind, meaning) in present {
            say(format!("  {kind}: {} in {}", thousands(summary.findings), count(summary.instances, "instance")))?;
            say(format!("    {meaning}, as in\n{}", summary.example.example()))?;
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
    let Phases { gold, baseline, unknown_patch, attempts } = session.rows(PHASES, &[])?.pop().unwrap_or_default();
    let lacks = [
        (session.snapshot().datasets().is_empty(), "the names (no dataset)".to_owned()),
        (attempts == 0, "anything that needs logs (none is stored)".to_owned()),
        (attempts > 0 && gold == 0, "that gold passes (no gold logs)".to_owned()),
        (attempts > 0 && baseline == 0, "that FAIL_TO_PASS tests need the fix (no baseline logs)".to_owned()),
        (unknown_patch > 0, format!("the patches of {} (unknown)", count(unknown_patch, "attempt"))),
    ];
    let lacks: Vec<_> = lacks.into_iter().filter_map(|(lacks, what)| lacks.then_some(what)).collect();
    Ok(if lacks.is_empty() { Ok(()) } else { say(format!("Not checked: {}.", lacks.join("; "))) }?)
}

impl Finding {
    fn sentence(&self) -> String {
        let instance = self.instance_id.as_deref().unwrap_or("unknown instance");
        match (&self.name, &self.detail) {
            (Some(name), Some(detail)) => format!("{instance}: {name} ({detail})"),
            (Some(text), None) | (None, Some(text)) => format!("{instance}: {text}"),
            (None, None) => instance.to_owned(),
        }
    }

    /// The sentence on one line if it fits, and else with a line for the name, which is what there is to see.
    fn example(&self) -> String {
        let sentence = fitted(&self.sentence(), 4);
        match (&self.name, &self.instance_id) {
            (Some(name), Some(instance)) if sentence != printable(&self.sentence()) => {
                let detail = self.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
                format!("    {}:\n      {}", fitted(&format!("{instance}{detail}"), 5), fitted(name, 6))
            }
            _ => format!("    {sentence}"),
        }
    }

    fn say_place(&self) -> io::Result<()> {
        self.path.as_ref().map_or(Ok(()), |path| say(format!("    {}", printable(&place(path, self.line)))))
    }
}

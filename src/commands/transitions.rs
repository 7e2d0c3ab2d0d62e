//! `testsift transitions`.

mod decisions;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use testsift_analysis::transitions::{Assurance, TestTransition, TransitionCounts, Transitions};

use crate::args::{FormatArg, Names, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Destination, Format, Printer, columns_of, count, note, print_rows, say, thousands, warn, warn_left_out,
};

const EXAMPLES: &str = "\
Examples:
  testsift transitions
  testsift transitions --instance acme__shop-12
  testsift transitions --before monday --after tuesday/my-model
  testsift transitions --emit tasks.jsonl

Only completed attempts count, and a baseline that an import, a crash or a failure stopped. A test is UNSTABLE if the attempts on one side disagree about it, or it needed a retry. \
Where an instance has no baseline, its lists in the dataset stand in for one.";

/// Show how each test changed from before a patch to after it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The run before, or a glob of runs [default: the baseline attempts]
    #[arg(long, value_name = "RUN[/MODEL]")]
    before: Option<String>,
    /// The run after, or a glob of runs [default: the gold attempts]
    #[arg(long, value_name = "RUN[/MODEL]")]
    after: Option<String>,
    /// Only this instance, test by test
    #[arg(long, value_name = "ID")]
    instance: Option<String>,
    /// One row per test, not per instance
    #[arg(long)]
    tests: bool,
    /// Write the derived lists as a JSON Lines dataset, and say what became of each task
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    /// How --emit writes names
    #[arg(long, value_enum, default_value = "auto", requires = "emit")]
    names: Names,
    /// Count the runs that it takes to catch a flaky test with this chance
    #[arg(long, value_name = "FRACTION", default_value_t = Assurance::default().confidence, requires = "emit")]
    confidence: f64,
    /// How often that flaky test fails
    #[arg(long, value_name = "FRACTION", default_value_t = Assurance::default().failure_rate, requires = "emit")]
    failure_rate: f64,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let transitions =
        Transitions::new(&session, args.before.as_deref(), args.after.as_deref(), args.instance.as_deref())?;
    for (flag, logs) in transitions.missing_flags() {
        let advice = flag.as_ref().map(|flag| format!("; run the tests with {flag}")).unwrap_or_default();
        warn(format!("left out {} in which passing tests are not named{advice}", count(*logs, "log")));
    }
    if transitions.mixed_patches() > 0 {
        warn(format!(
            "at {}, one side holds different patches, so their differences show as UNSTABLE; narrow it with --before \
             or --after RUN/MODEL",
            count(transitions.mixed_patches(), "instance")
        ));
    }
    let (format, assurance) = (args.format.format, Assurance::new(args.confidence, args.failure_rate));
    let derived = args.emit.as_ref().map(|_| transitions.derive_lists(args.names.into(), assurance)).transpose()?;
    if let Some((derived, path)) = derived.as_ref().zip(args.emit.as_ref()) {
        decisions::write(derived, &Destination::new(session.snapshot(), path)?)?;
    }
    if args.tests || args.instance.is_some() {
        print_tests(format, &transitions, args.instance.is_some() && format == Format::Table)?;
        derived.iter().flat_map(|derived| &derived.decisions).for_each(decisions::note_of);
    } else if let Some(derived) = &derived {
        decisions::print(format, &derived.decisions, &transitions, assurance)?;
    } else {
        let counts = transitions.counts()?;
        print_counts(format, &counts)?;
        warn_left_out(&transitions.absent_from(&counts), "without a completed attempt on each side");
    }
    Ok(Exit::Done)
}

fn print_tests(format: Format, transitions: &Transitions<'_>, briefly: bool) -> Result<()> {
    let mut printer = if briefly {
        Printer::new(format, &["test_id", "before", "after", "transition"])
    } else {
        Printer::new(format, &columns_of::<TestTransition>())
    };
    for test in transitions.tests()? {
        let test = test?;
        if briefly {
            let [before, after] = [&test.status_before, &test.status_after].map(|it| it.as_deref().unwrap_or("varies"));
            let marks = [(test.volatile, ", volatile id"), (test.did_not_load, ", did not load")];
            let marks: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
            let transition = format!("{}{marks}", test.transition);
            printer
                .row(&json!({"test_id": test.test_id, "before": before, "after": after, "transition": transition}))?;
        } else {
            printer.row(&test)?;
        }
    }
    printer.finish().map(drop)
}

fn print_counts(format: Format, rows: &[TransitionCounts]) -> Result<()> {
    let total = |column: fn(&TransitionCounts) -> u64| rows.iter().map(column).sum::<u64>();
    let from_lists = total(|row| u64::from(row.basis == "dataset"));
    let says_nothing = |column: &str| match column {
        "basis" => from_lists == 0 || from_lists == rows.len() as u64,
        "volatile" => total(|row| row.volatile) == 0,
        "unknown" => total(|row| row.unknown) == 0,
        _ => false,
    };
    let mut columns = columns_of::<TransitionCounts>();
    columns.retain(|column| format != Format::Table || !says_nothing(column));
    print_rows(format, &columns, rows)?;
    if format == Format::Table {
        say(format!(
            "\n{}: {} FAIL_TO_PASS, {} PASS_TO_PASS, {} FAIL_TO_FAIL, {} PASS_TO_FAIL. --instance ID shows the tests.",
            count(rows.len(), "instance"),
            thousands(total(|row| row.f2p)),
            thousands(total(|row| row.p2p)),
            thousands(total(|row| row.f2f)),
            thousands(total(|row| row.p2f)),
        ))?;
    }
    if from_lists > 0 {
        note(format!("The lists stand in for a baseline at {}.", count(from_lists, "instance")));
    }
    Ok(())
}

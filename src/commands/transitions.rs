//! `testsift transitions`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use testsift_analysis::transitions::{DerivedLists, Spelling, TransitionCounts, Transitions};

use crate::args::{FormatArg, StoreArg};
use crate::exit::Exit;
use crate::output::{Format, Printer, count, note, print_rows, say, thousands, warn, warn_left_out, write_dataset};

const EXAMPLES: &str = "\
Examples:
  testsift transitions
  testsift transitions --instance acme__shop-12
  testsift transitions --before monday --after tuesday/my-model
  testsift transitions --emit tasks.jsonl --names swebench

Only completed attempts count. A test is UNSTABLE if the attempts on one side disagree about it, or it needed a retry. \
Where an instance has no baseline, its lists in the dataset stand in for one.";

const TESTS: [&str; 6] = ["instance_id", "test_id", "status_before", "status_after", "transition", "basis"];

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
    /// Write the derived lists as a JSON Lines dataset
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    /// How --emit writes names
    #[arg(long, value_enum, default_value = "id", requires = "emit")]
    names: Names,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Names {
    /// True test ids
    Id,
    /// As the task's official parser spells them, for the official harness
    Swebench,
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
    if let Some(path) = &args.emit {
        let spelling = if args.names == Names::Swebench { Spelling::Swebench } else { Spelling::Id };
        emit(&transitions.derive_lists(spelling)?, path)?;
    }
    let format = args.format.format;
    if args.tests || args.instance.is_some() {
        print_tests(format, &transitions, args.instance.is_some() && format == Format::Table)?;
    } else {
        let counts = transitions.counts()?;
        print_counts(format, &counts)?;
        // `--emit` has already said which tasks it could not write.
        if args.emit.is_none() {
            warn_left_out(&transitions.absent_from(&counts), "without a completed attempt on each side");
        }
    }
    Ok(Exit::Done)
}

fn emit(derived: &DerivedLists, path: &Path) -> Result<()> {
    warn_left_out(&derived.unpaired, "without a completed attempt on each side");
    warn_left_out(&derived.no_parser, "whose official parser testsift does not reproduce (--names id writes them)");
    warn_left_out(&derived.no_fail_to_pass, "with no FAIL_TO_PASS test");
    if derived.unspelled > 0 {
        let tests = count(derived.unspelled, "test");
        warn(format!("left out {tests} that the official parser misses or takes for a failing one"));
    }
    if derived.unstable > 0 {
        note(format!("Left out {}", count(derived.unstable, "unstable test")));
    }
    write_dataset(path, &derived.tasks)
}

fn print_tests(format: Format, transitions: &Transitions<'_>, briefly: bool) -> Result<()> {
    let mut printer =
        Printer::new(format, if briefly { &["test_id", "before", "after", "transition"] } else { &TESTS });
    for test in transitions.tests()? {
        let test = test?;
        if briefly {
            let [before, after] = [&test.status_before, &test.status_after].map(|it| it.as_deref().unwrap_or("varies"));
            printer.row(
                &json!({"test_id": test.test_id, "before": before, "after": after, "transition": test.transition}),
            )?;
        } else {
            printer.row(&test)?;
        }
    }
    printer.finish().map(drop)
}

fn print_counts(format: Format, rows: &[TransitionCounts]) -> Result<()> {
    let total = |column: fn(&TransitionCounts) -> u64| rows.iter().map(column).sum::<u64>();
    let from_lists = total(|row| u64::from(row.basis == "dataset"));
    let mut columns = vec!["instance_id", "f2p", "p2p", "f2f", "p2f", "skipped", "unstable", "basis"];
    if format == Format::Table && (from_lists == 0 || from_lists == rows.len() as u64) {
        columns.pop();
    }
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

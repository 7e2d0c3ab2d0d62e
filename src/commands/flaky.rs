//! `testsift flaky`.

pub(super) mod summary;

use std::path::PathBuf;

use anyhow::Result;
use testsift_analysis::flaky::{self, FlakyTest, Reruns};
use testsift_analysis::runs::Selection;
use testsift_analysis::shell_option;

use crate::args::{FormatArg, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Destination, Format, count, despite_closed_pipe, note, print_records, printable, say, thousands, warn_left_out,
    write_dataset,
};

const EXAMPLES: &str = "\
Examples:
  testsift flaky
  testsift flaky --emit stable.jsonl
  testsift flaky --check --format jsonl

A test is flaky if it both passed and failed in completed attempts at one instance with one patch, \
or passed on a retry. The table `flaky_faults` has the same rows.";

/// List the tests that both pass and fail under one patch, and say why
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Only the attempts at this instance
    #[arg(long, value_name = "ID")]
    instance: Option<String>,
    /// Write the dataset, without the tests at fault, as JSON Lines
    #[arg(long, value_name = "FILE", conflicts_with = "instance")]
    emit: Option<PathBuf>,
    /// Exit with 1 if any test is flaky
    #[arg(long)]
    check: bool,
    /// The most tasks to show, or with --instance tests; other formats than table have every row
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let found = flaky::flaky(&session, &Selection::new(&[], args.instance.as_deref()))?;
    // Before any output, so that a reader that leaves early does not cost the file.
    if let Some(path) = &args.emit {
        let path = Destination::new(session.snapshot(), path)?;
        let stable = flaky::stable_tasks(&session)?;
        warn_left_out(&stable.emptied, "in which every FAIL_TO_PASS test is flaky");
        note(format!("Removed {} from the lists", count(stable.removed, "flaky name")));
        write_dataset(&path, &stable.tasks)?;
    }
    let evidence = strength(&found.reruns) + &advice(&found.tests, &args.store);
    despite_closed_pipe(match args.format.format {
        Format::Table => {
            let printed = summary::print(&found.tests, args.limit, args.instance.is_some());
            printed.and_then(|()| say(evidence)).map_err(Into::into)
        }
        format => print_records(format, &found.tests).map(|()| note(evidence)),
    })?;
    Ok(if args.check && !found.tests.is_empty() { Exit::Found } else { Exit::Done })
}

/// The command that finds the reasons which the logs at hand do not show.
fn advice(tests: &[FlakyTest], store: &StoreArg) -> String {
    let mut unexplained = tests.iter().filter(|test| test.reason == "unknown");
    let Some(instance) = unexplained.find_map(|test| test.instance_id.as_deref()) else { return String::new() };
    format!(
        "\nTo find out why a test flips, put the task's test command into:\n  testsift rerun {}{} -- COMMAND {{tests}}",
        printable(&shell_option("--instance", instance)),
        store.flag()
    )
}

fn strength(reruns: &Reruns) -> String {
    if reruns.rerun == 0 {
        return "No patch has two completed attempts, so only a retry within a log could show a flaky test. \
                Evaluate the same patch again, and ingest its logs with their patches or with --phase gold."
            .to_owned();
    }
    format!(
        "Evidence: {} of {} rerun, with up to {} runs of one patch; {} not rerun. Where there are reruns, a test that \
         fails one run in ten is missed {:.0}% of the time.{}",
        thousands(reruns.rerun),
        count(reruns.instances, "instance"),
        reruns.most,
        thousands(reruns.instances - reruns.rerun),
        reruns.missed * 100.0,
        // 0.9^29 is the first power under 0.05.
        if reruns.missed > 0.05 { " It takes 29 runs to bring that to 5%." } else { "" },
    )
}

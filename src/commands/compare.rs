//! `testsift compare`.

use anyhow::Result;
use serde_json::json;
use testsift_analysis::compare::{Comparison, Summary, compare, judged, p_figure};
use testsift_analysis::environments::VersionChange;
use testsift_analysis::systems::{OutOf, System};

use crate::args::{FormatArg, StoreArg, SystemArgs};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_records, print_rows, say, short_id, thousands, warn_evaluated_twice};

const EXAMPLES: &str = "\
Examples:
  testsift compare last-week this-week
  testsift compare nightly/small-model nightly/large-model
  testsift compare 'small-seed-*' 'large-seed-*' --out-of dataset
  testsift compare old new --system 'old=v1-*' --system 'new=v2-*' --summary --format latex";

/// Show what one run or system gained and lost against another, and whether that is more than chance
///
/// Only instances that both have are compared. A change is marked when the patches may not be what made it: the
/// unresolved side is undecided, failed a flaky test or had a broken environment, or both sides ran the same patch.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// What to compare against: RUN, RUN/MODEL, a glob of runs, or the name of a --system
    before: String,
    /// The run or system whose gains and losses to show
    after: String,
    /// Print one row of totals and p-values instead of the changes
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    systems: SystemArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let systems = System::define(&session, &args.systems.definitions)?;
    let comparison = compare(&session, &args.before, &args.after, &systems, args.systems.out_of)?;
    let summary = &comparison.summary;
    match args.format.format {
        Format::Latex if args.summary => print_for_a_paper(summary)?,
        format if args.summary => print_records(format, [summary])?,
        Format::Table => {
            print_table(&comparison)?;
            say(conclusion(summary, args))?;
        }
        format => {
            print_records(format, &comparison.changes)?;
            note(conclusion(summary, args));
        }
    }
    let only = [(summary.only_before, &args.before), (summary.only_after, &args.after)];
    let only = only.iter().filter(|(instances, _)| *instances > 0);
    let only: Vec<_> =
        only.map(|(instances, run)| format!("{} only in {run}", count(*instances, "instance"))).collect();
    if !only.is_empty() {
        note(format!("Left out: {}.", only.join(", ")));
    }
    crate::commands::grade::note_unconfirmed(summary.by_harness, summary.undecided);
    note_environments(&comparison.version_changes);
    warn_evaluated_twice(&comparison.evaluated_twice);
    Ok(Exit::Done)
}

fn note_environments(changes: &[VersionChange]) {
    const SHOWN: usize = 5;
    let change = |VersionChange { name, before, after, instances, .. }: &VersionChange| {
        format!("{name} {before} to {after} ({})", count(*instances, "task"))
    };
    let mut shown: Vec<_> = changes.iter().take(SHOWN).map(change).collect();
    shown.extend(
        (changes.len() > SHOWN).then(|| format!("and {} more; the table `packages` has all", changes.len() - SHOWN)),
    );
    if !shown.is_empty() {
        note(format!("The environments differ: {}.", shown.join(", ")));
    }
}

fn print_table(Comparison { changes, summary, .. }: &Comparison) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let rows = changes.iter().map(|change| {
        json!({
            "change": change.change, "instance": change.instance_id, "unresolved by": change.cause,
            "rate": format!("{:.0}% to {:.0}%", change.rate_before * 100.0, change.rate_after * 100.0),
            "attempt": change.attempt_id.as_deref().map(short_id), "mark": change.mark,
        })
    });
    let mut columns = vec!["change", "instance", "rate", "unresolved by", "attempt", "mark"];
    columns.retain(|column| (*column != "rate" || summary.several_tries) && (*column != "mark" || marked(summary) > 0));
    print_rows(Format::Table, &columns, rows)?;
    Ok(say("")?)
}

fn print_for_a_paper(summary: &Summary) -> Result<()> {
    let percent = |rate: f64| format!("{:.1}", rate * 100.0);
    let p_value = if summary.several_tries { summary.p_value_paired } else { Some(summary.p_value) };
    let tasks = format!("tasks ({})", summary.out_of);
    let cells = [
        ("before", json!(summary.before)),
        ("after", json!(summary.after)),
        (&tasks, json!(summary.instances)),
        ("before (%)", json!(percent(summary.rate_before))),
        ("after (%)", json!(percent(summary.rate_after))),
        ("difference", json!(format!("{:+.1}", summary.difference * 100.0))),
        ("95% interval", json!(interval(summary))),
        ("p", json!(p_value.map(|p| p_figure(p).replace("p = ", "").replace("p ", "")))),
    ];
    print_rows(Format::Latex, &cells.each_ref().map(|cell| cell.0), [serde_json::Value::from_iter(cells.clone())])
}

fn marked(summary: &Summary) -> u64 {
    summary.gained + summary.lost - summary.gained_unmarked - summary.lost_unmarked
}

fn interval(summary: &Summary) -> Option<String> {
    Some(format!("{:+.1} to {:+.1}", summary.difference_low? * 100.0, summary.difference_high? * 100.0))
}

fn conclusion(summary: &Summary, args: &Args) -> String {
    let counts = |gained: u64, lost: u64| format!("{} gained, {} lost", thousands(gained), thousands(lost));
    let tasks = count(summary.instances, "task");
    let tasks = match summary.out_of {
        OutOf::Dataset => format!("the dataset's {tasks}"),
        OutOf::Graded => format!("{tasks} that both had tested"),
        _ => format!("{tasks} that both submitted"),
    };
    let [before, after] = if summary.several_tries {
        [summary.rate_before, summary.rate_after].map(|rate| format!("{:.1}% a try", rate * 100.0))
    } else {
        [summary.resolved_before, summary.resolved_after].map(thousands)
    };
    let mut text = format!("Of {tasks}, {} resolves {before} and {} resolves {after}.\n", args.before, args.after);
    if summary.gained + summary.lost == 0 {
        return text + "No verdict changed.";
    }
    text += &format!("{}: {}.", counts(summary.gained, summary.lost), judged(summary.test()));
    if marked(summary) > 0 {
        let (changes, rest) =
            (count(marked(summary), "marked change"), counts(summary.gained_unmarked, summary.lost_unmarked));
        text +=
            &format!("\nWithout the {changes}, {rest}: {}.", judged((summary.sign_test(), summary.p_value_unmarked)));
    }
    if let Some((interval, detectable)) = interval(summary).zip(summary.detectable_difference) {
        text += &format!("\nThe difference is {:+.1} points (95%: {interval}). ", summary.difference * 100.0);
        text += &if detectable < 1.0 {
            format!("So many tasks can be relied on to show one of {:.1} or more.", detectable * 100.0)
        } else {
            "So few tasks cannot be relied on to show any.".to_owned()
        };
    }
    text
}

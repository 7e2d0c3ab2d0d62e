//! `testsift compare`.

use anyhow::Result;
use serde_json::json;
use testsift_analysis::compare::{Comparison, Summary, compare, judged, p_figure};
use testsift_analysis::environments::VersionChange;
use testsift_analysis::systems::{OutOf, System};
use testsift_analysis::terms::TermChange;

use crate::args::{FormatArg, StoreArg, SystemArgs};
use crate::exit::Exit;
use crate::output::{
    Format, count, dollars, note, print_records, print_rows, say, short_id, thousands, warn_evaluated_twice,
};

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
    if let Some(differences) = differences(&comparison) {
        match args.format.format {
            Format::Table if !args.summary => say(format_args!("{differences}\n"))?,
            _ => note(differences),
        }
    }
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
    warn_evaluated_twice(&comparison.evaluated_twice);
    Ok(Exit::Done)
}

/// What differs between the sides, other than their agents.
fn differences(Comparison { term_changes, version_changes, .. }: &Comparison) -> Option<String> {
    const MOST_PACKAGES: usize = 5;
    let of_term = |TermChange { name, before, after, instances, example }: &TermChange| {
        format!("{name} differs at {}. At {example} it is `{before}` and then `{after}`.", count(*instances, "task"))
    };
    let of_package = |VersionChange { name, before, after, instances, .. }: &VersionChange| {
        format!("{name} {before} to {after} ({})", count(*instances, "task"))
    };
    let mut packages: Vec<_> = version_changes.iter().take(MOST_PACKAGES).map(of_package).collect();
    let others = version_changes.len() - packages.len();
    packages.extend((others > 0).then(|| format!("and {others} more; the table `packages` has all")));
    let packages = (!packages.is_empty()).then(|| format!("The environments differ: {}.", packages.join(", ")));
    let lines: Vec<_> = term_changes.iter().map(of_term).chain(packages).collect();
    (!lines.is_empty()).then(|| format!("These are not the same experiment.\n  {}", lines.join("\n  ")))
}

/// How the agents stopped and what they cost, as far as that is known.
fn spending(summary: &Summary, args: &Args) -> String {
    let sentence = |what: &str, figures: [Option<String>; 2]| {
        let is_known = figures.iter().any(Option::is_some);
        let [before, after] = figures.map(|figure| figure.unwrap_or_else(|| "unknown".to_owned()));
        is_known.then(|| format!("{what}: {before} for {} and {after} for {}.\n", args.before, args.after))
    };
    let stopped = [summary.stopped_early_before, summary.stopped_early_after].map(|attempts| attempts.map(thousands));
    let costs = [summary.cost_per_solve_before, summary.cost_per_solve_after].map(|cost| cost.map(dollars));
    [sentence("Agents stopped early", stopped), sentence("Cost per solve", costs)].into_iter().flatten().collect()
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
    text += &spending(summary, args);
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

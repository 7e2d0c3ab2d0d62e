//! `testsift compare`.

mod totals;

use anyhow::Result;
use serde_json::json;
use testsift_analysis::compare::{Comparison, Summary, compare_each, judged};
use testsift_analysis::environments::VersionChange;
use testsift_analysis::systems::{OutOf, System};
use testsift_analysis::terms::TermChange;

use self::totals::interval;
use crate::args::{StoreArg, SystemArgs};
use crate::commands::grade::{note_unconfirmed, note_verdict};
use crate::exit::Exit;
use crate::output::{Format, TableArgs, count, dollars, note, say, short_id, thousands, warn_evaluated_twice};

const EXAMPLES: &str = "\
Examples:
  testsift compare last-week this-week
  testsift compare baseline small large tuned --verdict official --format latex
  testsift compare nightly/small-model nightly/large-model
  testsift compare 'small-seed-*' 'large-seed-*' --out-of dataset
  testsift compare old new --system 'old=v1-*' --system 'new=v2-*' --summary --format latex";

/// Show what one run or system gained and lost against another, and whether that is more than chance
///
/// With several to set against one baseline, each gets a row, and the p-values are corrected for their number.
/// Only instances that both have are compared. A change is marked when the patches may not be what made it: the
/// unresolved side is undecided, failed a flaky test or had a broken environment, or both sides ran the same patch.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// What to compare against: RUN, RUN/MODEL, a glob of runs, or the name of a --system
    before: String,
    /// The run or system whose gains and losses to show; may be several
    #[arg(required = true)]
    after: Vec<String>,
    /// Print one row of totals and p-values instead of the changes
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    systems: SystemArgs,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let SystemArgs { definitions, out_of, verdict } = &args.systems;
    let (session, table) = (verdict.apply(args.store.session()?)?, &args.table);
    let all = compare_each(&session, &args.before, &args.after, &System::define(&session, definitions)?, *out_of)?;
    let named = || all.iter().zip(&args.after).map(|(comparison, after)| (comparison, [&*args.before, &**after]));
    let is_listed = all.len() == 1 && !args.summary;
    let is_prose = is_listed && table.format() == Format::Table;

    for (comparison, [before, after]) in named() {
        let sides = if all.len() == 1 { "These".to_owned() } else { format!("{before} and {after}") };
        match differences(comparison).map(|lines| format!("{sides} are not the same experiment.\n  {lines}")) {
            Some(differences) if is_prose => say(format_args!("{differences}\n"))?,
            differences => differences.into_iter().for_each(note),
        }
    }
    match named().next().filter(|_| is_listed) {
        Some((comparison, names)) if is_prose => {
            print_changes(table, comparison)?;
            say(conclusion(&comparison.summary, names))?;
        }
        Some((comparison, names)) => {
            table.print_records(&comparison.changes)?;
            note(conclusion(&comparison.summary, names));
        }
        None => totals::print(table, &Vec::from_iter(all.iter().map(|comparison| &comparison.summary)))?,
    }
    for (Comparison { summary, .. }, [before, after]) in named() {
        let only = [(summary.only_before, before), (summary.only_after, after)];
        let only = only.iter().filter(|(instances, _)| *instances > 0);
        let only: Vec<_> =
            only.map(|(instances, run)| format!("{} only in {run}", count(*instances, "instance"))).collect();
        if !only.is_empty() {
            let row = if all.len() == 1 { String::new() } else { format!(" of the row of {after}") };
            note(format!("Left out{row}: {}.", only.join(", ")));
        }
        if all.len() > 1 && summary.by_harness + summary.undecided > 0 {
            note(format!("In the row of {after}:"));
        }
        note_unconfirmed(summary.by_harness, summary.undecided);
    }
    let mut twice = Vec::from_iter(all.into_iter().flat_map(|comparison| comparison.evaluated_twice));
    twice.sort_by(|a, b| a.runs.cmp(&b.runs));
    twice.dedup_by(|a, b| a.runs == b.runs);
    warn_evaluated_twice(&twice);
    note_verdict(*verdict);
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
    (!lines.is_empty()).then(|| lines.join("\n  "))
}

/// How the agents stopped and what they cost, as far as that is known.
fn spending(summary: &Summary, names: [&str; 2]) -> String {
    let sentence = |what: &str, figures: [Option<String>; 2]| {
        let is_known = figures.iter().any(Option::is_some);
        let [before, after] = figures.map(|figure| figure.unwrap_or_else(|| "unknown".to_owned()));
        is_known.then(|| format!("{what}: {before} for {} and {after} for {}.\n", names[0], names[1]))
    };
    let stopped = [summary.stopped_early_before, summary.stopped_early_after].map(|attempts| attempts.map(thousands));
    let costs = [summary.cost_per_solve_before, summary.cost_per_solve_after].map(|cost| cost.map(dollars));
    [sentence("Agents stopped early", stopped), sentence("Cost per solve", costs)].into_iter().flatten().collect()
}

fn print_changes(table: &TableArgs, Comparison { changes, summary, .. }: &Comparison) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let rows = changes.iter().map(|change| {
        let cells = json!({
            "change": change.change, "instance": change.instance_id, "unresolved by": change.cause,
            "rate": format!("{:.0}% to {:.0}%", change.rate_before * 100.0, change.rate_after * 100.0),
            "attempt": change.attempt_id.as_deref().map(short_id), "mark": change.mark,
        });
        (cells, json!(change))
    });
    let mut columns = vec!["change", "instance", "rate", "unresolved by", "attempt", "mark"];
    columns.retain(|column| (*column != "rate" || summary.several_tries) && (*column != "mark" || marked(summary) > 0));
    table.print_cells(&columns, rows, &[])?;
    Ok(say("")?)
}

fn marked(summary: &Summary) -> u64 {
    summary.gained + summary.lost - summary.gained_unmarked - summary.lost_unmarked
}

fn conclusion(summary: &Summary, names: [&str; 2]) -> String {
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
    let mut text = format!("Of {tasks}, {} resolves {before} and {} resolves {after}.\n", names[0], names[1]);
    text += &spending(summary, names);
    if summary.gained + summary.lost == 0 {
        return text + "No verdict changed.";
    }
    text += &format!("{}: {}.", counts(summary.gained, summary.lost), judged(summary.p_value));
    if marked(summary) > 0 {
        let (changes, rest) =
            (count(marked(summary), "marked change"), counts(summary.gained_unmarked, summary.lost_unmarked));
        text += &format!("\nWithout the {changes}, {rest}: {}.", judged(summary.p_value_unmarked));
    }
    if let Some((interval, detectable)) = interval(summary).zip(summary.detectable_difference) {
        text += &format!("\nThe difference is {:+.1} points (95%: {interval}). ", summary.difference * 100.0);
        text += &if detectable < 1.0 {
            format!("Minimum detectable difference: {:.1} points.", detectable * 100.0)
        } else {
            "There are too few tasks to detect any difference reliably.".to_owned()
        };
    }
    text
}

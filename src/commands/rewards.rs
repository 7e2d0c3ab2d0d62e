//! `testsift rewards`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use testsift_analysis::rewards::{ContradictedReward, RewardGroup, Rewards, Spread, rewards, teaching_tasks};

use crate::args::{FormatArg, SelectionArgs, StoreArg};
use crate::exit::Exit;
use crate::output::{
    Destination, Format, Rows, count, folded, heading, note, print_records, print_rows, say, short_id, warn,
    write_dataset,
};

const EXAMPLES: &str = "\
Examples:
  testsift rewards
  testsift rewards --by group_id --format csv
  testsift rewards --contradicted
  testsift rewards --emit train.jsonl

The table `rewards` has a row for each attempt.";

/// Show which tasks teach nothing and why, and which rewards the logs contradict
///
/// A task teaches a policy when its rollouts get different rewards for what the policy did.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Compare the rewards within each value of these labels or columns, such as group_id or step
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// List the rewards that the logs contradict instead
    #[arg(long, conflicts_with = "by")]
    contradicted: bool,
    /// Write the tasks that are worth training on, as JSON Lines
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let Rewards { groups, contradicted } = rewards(&session, &args.selection.selection(), &args.by)?;
    // Before any output, so that a reader that leaves early does not cost the file.
    if let Some(path) = &args.emit {
        write_dataset(&Destination::new(session.snapshot(), path)?, &teaching_tasks(&session, &groups)?)?;
    }
    let unit = if args.by.is_empty() { "task" } else { "group" };
    match args.format.format {
        Format::Table if args.contradicted => list(&contradicted)?,
        format if args.contradicted => print_records(format, &contradicted)?,
        Format::Table if groups.is_empty() => note("No candidate attempt has a reward or a verdict."),
        Format::Table => summarise(&groups, unit)?,
        format => Rows::of_groups(&args.by, &groups, |group| &group.by).print(format)?,
    }
    if !args.contradicted && !contradicted.is_empty() {
        let rewards = count(contradicted.len(), "reward");
        note(format!(
            "The logs contradict {rewards}. To see why:\n  testsift rewards --contradicted{}",
            args.store.flag()
        ));
    }
    let lone = groups.iter().filter(|group| group.attempts == 1).count();
    if lone > 0 && !args.contradicted {
        warn(format!("there is only one attempt in {}, whose rewards therefore cannot be mixed", count(lone, unit)));
    }
    Ok(Exit::Done)
}

fn summarise(groups: &[RewardGroup], unit: &str) -> Result<()> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    groups.iter().for_each(|group| kinds.entry((group.rewards, group.reason.as_deref())).or_default().push(group));
    let units = format!("{unit}s");
    let rows = kinds.iter().map(|(&(rewards, reason), groups)| {
        let example = groups[0].example.as_deref().filter(|_| reason.is_some() && rewards != Spread::AllOne);
        json!({
            &units: groups.len(), "rewards": rewards, "reason": reason, "such as": groups[0].instance_id,
            "example": example.map(short_id),
        })
    });
    print_rows(Format::Table, &[&*units, "rewards", "reason", "such as", "example"], rows)?;
    let teaching = groups.iter().filter(|group| group.teaches()).count();
    note(format!(
        "\nWorth training on: {teaching} of {}, whose rewards differ for what the policy did.",
        count(groups.len(), unit)
    ));
    Ok(())
}

fn list(contradicted: &[ContradictedReward]) -> Result<()> {
    for ContradictedReward { attempt_id, instance_id, reward, contradiction, .. } in contradicted {
        heading(format!("{} at {instance_id} got the reward {reward}", short_id(attempt_id)))?;
        say(folded(contradiction, 2))?;
    }
    note(format!("The logs contradict {}.", count(contradicted.len(), "reward")));
    Ok(())
}

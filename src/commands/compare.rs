//! `testsift compare`.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use testsift_query::Session;

use super::runs::{self, RunName, short_id};
use crate::args::{FormatArg, StoreArg, check_run, names};
use crate::exit::Exit;
use crate::output::{Format, count, note, print_rows, say, thousands, warn};
use crate::statistics::mcnemar;

const EXAMPLES: &str = "\
Examples:
  testsift compare last-week this-week
  testsift compare nightly/small-model nightly/large-model
  testsift compare last-week this-week --summary --format json";

const VERDICTS: &str = "
    SELECT v.attempt_id, v.run, v.model, v.instance_id, v.resolved, v.cause, v.blame, a.patch_digest
    FROM verdicts v JOIN attempts a ON a.attempt_id = v.attempt_id
    WHERE v.run IN ($before, $after) AND v.instance_id IS NOT NULL
    ORDER BY v.attempt_id";

/// The attempts that failed a listed test which is flaky under any patch.
const FAILED_FLAKY: &str = "
    SELECT DISTINCT c.attempt_id AS name
    FROM flaky_tests f JOIN checks c ON c.instance_id = f.instance_id AND c.test_id = f.test_id
    WHERE NOT c.ok AND c.run IN ($before, $after)";

const SUMMARY: [&str; 11] = [
    "before",
    "after",
    "instances",
    "resolved_before",
    "resolved_after",
    "gained",
    "lost",
    "p_value",
    "gained_unmarked",
    "lost_unmarked",
    "p_value_unmarked",
];

/// Show what one run gained and lost against another, and whether that is more than chance
///
/// Only instances that both runs have a verdict on are compared. A change is marked when the patches may not be what
/// made it: the unresolved side failed a flaky test, its environment was broken, or both sides ran the same patch.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The run to compare against, as RUN or RUN/MODEL
    before: String,
    /// The run whose gains and losses to show
    after: String,
    /// Print one row of totals and p-values instead of the changes
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Debug, Deserialize)]
struct Verdict {
    attempt_id: String,
    #[serde(flatten)]
    run: RunName,
    instance_id: String,
    resolved: bool,
    cause: Option<String>,
    blame: Option<String>,
    patch_digest: Option<String>,
}

/// An instance that one run resolves and the other does not. `attempt_id` and `cause` are of the unresolved side.
#[derive(Debug, Serialize)]
struct Change<'a> {
    change: &'static str,
    instance_id: &'a str,
    cause: Option<&'a str>,
    mark: Option<&'static str>,
    attempt_id: &'a str,
}

#[derive(Debug, Default)]
struct Comparison<'a> {
    /// How many instances both runs have one verdict on.
    instances: u64,
    resolved: [u64; 2],
    changes: Vec<Change<'a>>,
    /// How many instances only that run has.
    unpaired: [u64; 2],
    /// How many instances a run has with both verdicts, so that there is no telling which to compare.
    undecided: u64,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let known: Vec<RunName> = session.rows("SELECT DISTINCT run, model FROM attempts ORDER BY run, model", &[])?;
    let sides = [one_run(&session, &args.before, &known)?, one_run(&session, &args.after, &known)?];
    ensure!(
        sides[0] != sides[1],
        "`{}` and `{}` are the same run; `testsift grade` lists the others",
        args.before,
        args.after
    );
    let params = [("before", sides[0].run.as_str().into()), ("after", sides[1].run.as_str().into())];
    let verdicts: Vec<Verdict> = session.rows(VERDICTS, &params)?;
    let comparison = Comparison::new(sides, &verdicts, &names(&session, FAILED_FLAKY, &params)?.into_iter().collect());
    if comparison.instances + comparison.undecided == 0 {
        bail!(
            "`{}` and `{}` have no graded instance in common; `testsift grade` shows what each has",
            args.before,
            args.after
        );
    }

    let format = args.format.format;
    if args.summary {
        print_rows(format, &SUMMARY, [comparison.summary(sides)])?;
    } else if format == Format::Table {
        comparison.print_table()?;
        say(comparison.verdict(args))?;
    } else {
        print_rows(format, &["change", "instance_id", "cause", "mark", "attempt_id"], &comparison.changes)?;
        note(comparison.verdict(args));
    }
    comparison.print_caveats(args);
    Ok(Exit::Done)
}

fn one_run<'a>(session: &Session, name: &str, known: &'a [RunName]) -> Result<&'a RunName> {
    let called: Vec<_> = known.iter().filter(|run| run.is_called(name)).collect();
    match (&called[..], called.iter().find(|run| run.full() == name)) {
        ([run], _) | (_, Some(run)) => Ok(run),
        _ => {
            check_run(session, name)?;
            let models: Vec<_> = called.iter().map(|run| run.full()).collect();
            bail!("the run `{name}` has several models. Choose one:{}", runs::offer(&models))
        }
    }
}

impl<'a> Comparison<'a> {
    fn new(sides: [&RunName; 2], verdicts: &'a [Verdict], failed_flaky: &HashSet<String>) -> Self {
        let mut instances = BTreeMap::<_, [Vec<&Verdict>; 2]>::new();
        for (side, run) in sides.into_iter().enumerate() {
            for verdict in verdicts.iter().filter(|verdict| verdict.run == *run) {
                instances.entry(&verdict.instance_id).or_default()[side].push(verdict);
            }
        }
        let mut comparison = Self::default();
        let is_mixed = |tries: &Vec<&Verdict>| tries.windows(2).any(|pair| pair[0].resolved != pair[1].resolved);
        for tries in instances.values() {
            match (tries[0].first(), tries[1].first()) {
                (_, None) => comparison.unpaired[0] += 1,
                (None, _) => comparison.unpaired[1] += 1,
                _ if tries.iter().any(is_mixed) => comparison.undecided += 1,
                (Some(before), Some(after)) => comparison.add(before, after, failed_flaky),
            }
        }
        comparison.changes.sort_by_key(|change| change.change);
        comparison
    }

    fn add(&mut self, before: &'a Verdict, after: &'a Verdict, failed_flaky: &HashSet<String>) {
        self.instances += 1;
        self.resolved[0] += u64::from(before.resolved);
        self.resolved[1] += u64::from(after.resolved);
        let (change, failed) = match (before.resolved, after.resolved) {
            (false, true) => ("gained", before),
            (true, false) => ("lost", after),
            _ => return,
        };
        let marks = [
            ("environment", failed.blame.as_deref() == Some("environment")),
            ("flaky_test", failed_flaky.contains(&failed.attempt_id)),
            ("same_patch", before.patch_digest.is_some() && before.patch_digest == after.patch_digest),
        ];
        let mark = marks.into_iter().find_map(|(mark, applies)| applies.then_some(mark));
        let (instance_id, attempt_id) = (&failed.instance_id, &failed.attempt_id);
        self.changes.push(Change { change, instance_id, cause: failed.cause.as_deref(), mark, attempt_id });
    }

    /// Gains, losses and McNemar's p-value.
    fn test(&self, with_marked: bool) -> (u64, u64, f64) {
        let counted = self.changes.iter().filter(|change| with_marked || change.mark.is_none());
        let [gained, lost] = ["gained", "lost"].map(|way| counted.clone().filter(|it| it.change == way).count() as u64);
        (gained, lost, mcnemar(gained, lost))
    }

    fn summary(&self, sides: [&RunName; 2]) -> serde_json::Value {
        let (all, unmarked) = (self.test(true), self.test(false));
        json!({
            "before": sides[0].full(), "after": sides[1].full(), "instances": self.instances,
            "resolved_before": self.resolved[0], "resolved_after": self.resolved[1],
            "gained": all.0, "lost": all.1, "p_value": all.2,
            "gained_unmarked": unmarked.0, "lost_unmarked": unmarked.1, "p_value_unmarked": unmarked.2,
        })
    }

    fn marked(&self) -> usize {
        self.changes.iter().filter(|change| change.mark.is_some()).count()
    }

    fn print_table(&self) -> Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        let rows = self.changes.iter().map(|change| {
            json!({
                "change": change.change, "instance": change.instance_id, "unresolved by": change.cause,
                "attempt": short_id(change.attempt_id), "mark": change.mark,
            })
        });
        let columns = ["change", "instance", "unresolved by", "attempt", "mark"];
        print_rows(Format::Table, &columns[..columns.len() - usize::from(self.marked() == 0)], rows)?;
        Ok(say("")?)
    }

    fn verdict(&self, args: &Args) -> String {
        let conclude = |(gained, lost, p): (u64, u64, f64)| {
            let figure = if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p:.3}") };
            let meaning = if p < 0.05 { "more than chance" } else { "could be chance" };
            format!("{} gained, {} lost: {meaning} (exact McNemar, {figure}).", thousands(gained), thousands(lost))
        };
        let ([before, after], shared) = (self.resolved.map(thousands), count(self.instances, "shared instance"));
        let mut text = format!("Of {shared}, {} resolves {before} and {} resolves {after}.\n", args.before, args.after);
        text += &if self.changes.is_empty() { "No verdict changed.".to_owned() } else { conclude(self.test(true)) };
        if self.marked() > 0 {
            text += &format!("\nWithout the {}, {}", count(self.marked(), "marked change"), conclude(self.test(false)));
        }
        text
    }

    fn print_caveats(&self, args: &Args) {
        let only = self.unpaired.into_iter().zip([&args.before, &args.after]).filter(|(instances, _)| *instances > 0);
        let only: Vec<_> =
            only.map(|(instances, run)| format!("{} only in {run}", count(instances, "instance"))).collect();
        if !only.is_empty() {
            note(format!("Left out: {}.", only.join(", ")));
        }
        if self.undecided > 0 {
            warn(format!(
                "left out {} that one run has both resolved and unresolved. \
                 To compare those, ingest each folder under a name of its own, with --run.",
                count(self.undecided, "instance")
            ));
        }
    }
}

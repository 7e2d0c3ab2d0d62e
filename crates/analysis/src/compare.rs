//! What one run or system gained and lost against another, and whether that is more than chance.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::{Session, with_rules};

use crate::Result;
use crate::environments::{VersionChange, version_changes};
use crate::error::{offer, refuse};
use crate::runs::{self, EvaluatedTwice, RunName};
use crate::statistics::{holm, paired_difference, paired_permutation};
use crate::systems::{self, OutOf, System};
use crate::terms::{self, TermChange};

/// The test behind every p-value that is shown.
pub const TEST: &str = "paired permutation test";

const VERDICTS: &str = "
    SELECT a.attempt_id, a.run, a.model, a.instance_id, a.resolved, a.cause, v.blame, a.patch_digest
    FROM scored_attempts a
    JOIN (SELECT attempt_id AS graded, blame FROM verdicts) v ON v.graded = a.attempt_id
    WHERE a.instance_id IS NOT NULL";

/// Two systems, task by task.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Comparison {
    /// The totals and the tests.
    pub summary: Summary,
    /// The gains, then the losses, each by instance.
    pub changes: Vec<Change>,
    /// Runs of one system that are not independent tries.
    pub evaluated_twice: Vec<EvaluatedTwice>,
    /// Where the two sides' environments differ, at the same tasks.
    pub version_changes: Vec<VersionChange>,
    /// The recorded terms that differ, likewise.
    pub term_changes: Vec<TermChange>,
    /// The two sides.
    #[serde(skip)]
    pub sides: [System; 2],
}

/// The totals of a comparison. Rates and differences are shares, from 0 or -1 to 1.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "ComparisonSummary")]
pub struct Summary {
    /// The system to compare against.
    pub before: String,
    /// The system whose gains and losses these are.
    pub after: String,
    /// How many tasks both have.
    pub instances: u64,
    /// How many of those `before` resolves at least once.
    pub resolved_before: u64,
    /// The same for `after`.
    pub resolved_after: u64,
    /// How many `after` resolves more often.
    pub gained: u64,
    /// How many it resolves less often.
    pub lost: u64,
    /// The two-sided paired permutation test of the difference, which with one try a task is McNemar's exact test.
    pub p_value: f64,
    /// The gains that have no mark.
    pub gained_unmarked: u64,
    /// The losses that have no mark.
    pub lost_unmarked: u64,
    /// The same test on those.
    pub p_value_unmarked: f64,
    /// Which tasks count.
    pub out_of: OutOf,
    /// The pass@1 of `before` on the shared tasks.
    pub rate_before: f64,
    /// That of `after`.
    pub rate_after: f64,
    /// The second less the first.
    pub difference: f64,
    /// The low end of its 95% interval. This and the next three are none if every task differs by the same amount.
    pub difference_low: Option<f64>,
    /// The high end.
    pub difference_high: Option<f64>,
    /// The two-sided paired t-test, which goes with that interval.
    pub p_value_paired: Option<f64>,
    /// The smallest true difference that this many tasks would show at p < 0.05 four times in five.
    pub detectable_difference: Option<f64>,
    /// Whether either system tried a shared task more than once.
    pub several_tries: bool,
    /// How many tasks were left out because only `before` has them.
    pub only_before: u64,
    /// The same for `after`.
    pub only_after: u64,
    /// How many verdicts of either system, at the shared tasks, are the harness's own.
    pub by_harness: u64,
    /// How many of their attempts there are undecided. They count as tries that did not pass.
    pub undecided: u64,
    /// How many attempts of `before` there have an agent that was stopped early. None if nothing says how any stopped.
    pub stopped_early_before: Option<u64>,
    /// The same for `after`.
    pub stopped_early_after: Option<u64>,
    /// What `before` spent there for each task that it resolves, in US dollars, where costs are known.
    pub cost_per_solve_before: Option<f64>,
    /// The same for `after`.
    pub cost_per_solve_after: Option<f64>,
    /// `p_value` after Holm's correction for all the systems that were compared with `before` at once.
    pub p_value_adjusted: f64,
}

#[derive(Default, Deserialize)]
struct Spending {
    stopped_early: Option<u64>,
    cost_per_solve: Option<f64>,
}

/// A task that one system resolves more often than the other.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Change {
    /// Which way it went.
    pub change: Direction,
    /// The task.
    pub instance_id: String,
    /// The cause of `attempt_id`, or `not_submitted`.
    pub cause: Option<String>,
    /// Why the patches may not be what made the change.
    pub mark: Option<Mark>,
    /// An unresolved attempt on the worse side.
    pub attempt_id: Option<String>,
    /// The share of the tries of `before` that resolve it.
    pub rate_before: f64,
    /// The same for `after`.
    pub rate_after: f64,
}

/// Which way a task went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The second system does better.
    Gained,
    /// It does worse.
    Lost,
}

/// What is true of every unresolved attempt on the worse side of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "ChangeMark")]
pub enum Mark {
    /// Nobody can tell whether it passed.
    Undecided,
    /// Its environment was broken.
    Environment,
    /// It failed a test that is known to be flaky.
    FlakyTest,
    /// The other side resolved the task with the same patch.
    SamePatch,
}

#[derive(Debug, Deserialize)]
struct Verdict {
    attempt_id: String,
    #[serde(flatten)]
    run: RunName,
    instance_id: String,
    resolved: Option<bool>,
    cause: Option<String>,
    blame: Option<String>,
    patch_digest: Option<String>,
}

/// `p = 0.031`, or `p < 0.001`.
pub fn p_figure(p: f64) -> String {
    if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p:.3}") }
}

/// What a p-value says, as `could be chance (paired permutation test, p = 0.250)`.
pub fn judged(p: impl std::borrow::Borrow<f64>) -> String {
    let p = *p.borrow();
    format!("{} ({TEST}, {})", if p < 0.05 { "more than chance" } else { "could be chance" }, p_figure(p))
}

/// Compares each of `others` with one baseline, and corrects the p-values for their number.
pub fn compare_each(
    session: &Session,
    baseline: &str,
    others: &[String],
    systems: &[System],
    out_of: OutOf,
) -> Result<Vec<Comparison>> {
    let mut all = Vec::<Comparison>::new();
    for other in others {
        let comparison = compare(session, baseline, other, systems, out_of)?;
        if all.iter().any(|earlier| earlier.sides[1].runs == comparison.sides[1].runs) {
            refuse!("`{other}` is named twice; leave one out");
        }
        all.push(comparison);
    }
    let adjusted = holm(&Vec::from_iter(all.iter().map(|comparison| comparison.summary.p_value)));
    all.iter_mut().zip(adjusted).for_each(|(comparison, p)| comparison.summary.p_value_adjusted = p);
    Ok(all)
}

/// Compares two sides on the tasks that both have.
///
/// A side is the name of one of `systems`, a run, a glob of runs, or `NAME=GLOB`.
pub fn compare(session: &Session, before: &str, after: &str, systems: &[System], out_of: OutOf) -> Result<Comparison> {
    let sides = [side(session, before, systems)?, side(session, after, systems)?];
    if sides[0].runs == sides[1].runs {
        refuse!("`{before}` and `{after}` are the same run; `testsift grade` lists the others");
    }
    if let Some(run) = sides[0].runs.iter().find(|run| sides[1].runs.contains(run)) {
        refuse!("`{}` is in both `{before}` and `{after}`; narrow one of them", run.full());
    }
    let tallies = systems::tallies(session, &sides, out_of)?;
    let shared: Vec<_> =
        tallies[0].tasks.iter().filter_map(|(id, task)| Some((id, [task, tallies[1].tasks.get(id)?]))).collect();
    if shared.is_empty() {
        refuse!("`{before}` and `{after}` have no graded instance in common; `testsift grade` shows what each has");
    }

    let chosen = runs::is_among(sides.iter().flat_map(|side| &side.runs));
    let verdicts = format!("{VERDICTS} AND {chosen} AND {} ORDER BY a.attempt_id", out_of.condition());
    let failed_flaky = format!("SELECT attempt_id AS name FROM failed_flaky WHERE {chosen}");
    let (verdicts, failed_flaky): (Vec<Verdict>, HashSet<_>) = crate::both(
        || Ok(session.rows(&verdicts, &[])?),
        || runs::names(session, &failed_flaky).map(HashSet::from_iter),
    )?;
    let mut attempts = HashMap::<&str, [Vec<&Verdict>; 2]>::new();
    for verdict in &verdicts {
        attempts.entry(&verdict.instance_id).or_default()[usize::from(sides[1].runs.contains(&verdict.run))]
            .push(verdict);
    }
    let mut changes: Vec<_> = (shared.iter())
        .filter_map(|(id, tasks)| change(id, tasks.map(|task| task.rate()), attempts.get(id.as_str())?, &failed_flaky))
        .collect();
    changes.sort_by_key(|change| change.change);

    let of_side = |side: usize| shared.iter().map(move |(_, tasks)| tasks[side]);
    let of_both = || of_side(0).chain(of_side(1));
    let resolved = |side| of_side(side).filter(|task| task.resolved > 0).count() as u64;
    let rate = |side| of_side(side).map(|task| task.rate()).sum::<f64>() / shared.len() as f64;
    let only = |side: usize| (tallies[side].tasks.len() - shared.len()) as u64;
    let (gained, lost, p_value) = tested(changes.iter());
    let (gained_unmarked, lost_unmarked, p_value_unmarked) =
        tested(changes.iter().filter(|change| change.mark.is_none()));
    let differences: Vec<_> = shared.iter().map(|(_, [before, after])| after.rate() - before.rate()).collect();
    let paired = paired_difference(&differences);
    let spent = crate::both(
        || spending(session, &sides[0], &sides[1], out_of),
        || spending(session, &sides[1], &sides[0], out_of),
    )?;
    let summary = Summary {
        before: sides[0].name.clone(),
        after: sides[1].name.clone(),
        instances: shared.len() as u64,
        resolved_before: resolved(0),
        resolved_after: resolved(1),
        gained,
        lost,
        p_value,
        gained_unmarked,
        lost_unmarked,
        p_value_unmarked,
        out_of,
        rate_before: rate(0),
        rate_after: rate(1),
        difference: differences.iter().sum::<f64>() / differences.len() as f64,
        difference_low: paired.as_ref().map(|paired| paired.low),
        difference_high: paired.as_ref().map(|paired| paired.high),
        p_value_paired: paired.as_ref().map(|paired| paired.p_value),
        detectable_difference: paired.as_ref().map(|paired| paired.detectable),
        several_tries: of_both().any(|task| task.attempts > 1),
        only_before: only(0),
        only_after: only(1),
        by_harness: of_both().map(|task| task.by_harness).sum(),
        undecided: of_both().map(|task| task.undecided).sum(),
        stopped_early_before: spent.0.stopped_early,
        stopped_early_after: spent.1.stopped_early,
        cost_per_solve_before: spent.0.cost_per_solve,
        cost_per_solve_after: spent.1.cost_per_solve,
        p_value_adjusted: p_value,
    };
    let ((evaluated_twice, term_changes), version_changes) = crate::both(
        || Ok((systems::evaluated_twice(session, &sides)?, terms::changes(session, &sides[0].runs, &sides[1].runs)?)),
        || version_changes(session, &sides[0].runs, &sides[1].runs),
    )?;
    Ok(Comparison { summary, changes, evaluated_twice, version_changes, term_changes, sides })
}

/// How the agents of one side fared, at the tasks that the `other` has too.
fn spending(session: &Session, side: &System, other: &System, out_of: OutOf) -> Result<Spending> {
    let counted = |system: &System| {
        format!("FROM scored_attempts WHERE {} AND {}", runs::is_among(&system.runs), out_of.condition())
    };
    let shared = match out_of {
        OutOf::Dataset => String::new(),
        _ => format!("AND instance_id IN (SELECT instance_id {})", counted(other)),
    };
    let sql = format!("SELECT {} {} {shared}", with_rules("{rules/spending.sql}"), counted(side));
    Ok(session.rows(&sql, &[])?.pop().unwrap_or_default())
}

pub(crate) fn side(session: &Session, name: &str, systems: &[System]) -> Result<System> {
    if let Some(system) = systems.iter().find(|system| system.name == name) {
        return Ok(system.clone());
    }
    let Some(system) = System::define(session, &[name.to_owned()])?.pop() else { refuse!("name a run to compare") };
    // Pooling the models of a run takes a glob or a system, since it is rarely what its plain name means.
    let is_plain = system.runs.iter().all(|run| run.run == name || run.full() == name);
    match (&system.runs[..], system.runs.iter().find(|run| run.full() == name)) {
        _ if !is_plain => Ok(system),
        ([run], _) | (_, Some(run)) => Ok(System { name: run.full(), runs: vec![run.clone()] }),
        (runs, None) => {
            let models: Vec<_> = runs.iter().map(RunName::full).collect();
            refuse!("the run `{name}` has several models. Choose one:{}", offer(&models))
        }
    }
}

fn change(
    instance_id: &str,
    [rate_before, rate_after]: [f64; 2],
    [before, after]: &[Vec<&Verdict>; 2],
    failed_flaky: &HashSet<String>,
) -> Option<Change> {
    let (change, worse, better) = match rate_after.total_cmp(&rate_before) {
        std::cmp::Ordering::Greater => (Direction::Gained, before, after),
        std::cmp::Ordering::Less => (Direction::Lost, after, before),
        std::cmp::Ordering::Equal => return None,
    };
    let mark = |failed: &Verdict| {
        let is_same_patch =
            |other: &&Verdict| other.resolved == Some(true) && other.patch_digest == failed.patch_digest;
        let marks = [
            (Mark::Undecided, failed.resolved.is_none()),
            (Mark::Environment, failed.blame.as_deref() == Some("environment")),
            (Mark::FlakyTest, failed_flaky.contains(&failed.attempt_id)),
            (Mark::SamePatch, failed.patch_digest.is_some() && better.iter().any(is_same_patch)),
        ];
        marks.into_iter().find_map(|(mark, applies)| applies.then_some(mark))
    };
    // One that has no mark goes first, so that the change has a mark only if they all do.
    let failed =
        worse.iter().filter(|verdict| verdict.resolved != Some(true)).min_by_key(|verdict| mark(verdict).is_some());
    Some(Change {
        change,
        instance_id: instance_id.to_owned(),
        cause: failed.map_or_else(|| Some("not_submitted".to_owned()), |failed| failed.cause.clone()),
        mark: failed.and_then(|failed| mark(failed)),
        attempt_id: failed.map(|failed| failed.attempt_id.clone()),
        rate_before,
        rate_after,
    })
}

/// Gains, losses and their p-value.
fn tested<'a>(changes: impl Iterator<Item = &'a Change> + Clone) -> (u64, u64, f64) {
    let count = |way| changes.clone().filter(|change| change.change == way).count() as u64;
    let (gained, lost) = (count(Direction::Gained), count(Direction::Lost));
    let differences: Vec<_> = changes.clone().map(|change| change.rate_after - change.rate_before).collect();
    (gained, lost, paired_permutation(&differences))
}

//! The score of each group of attempts, such as those of one training step or one repository.

use std::collections::HashMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::Result;
use crate::error::refuse;
use crate::grouping::{self, GroupValues, Grouping};
use crate::runs::{self, EvaluatedTwice, Selection};
use crate::statistics::pooled_interval;
use crate::systems::{OutOf, TALLY, TaskTally, check_official};

/// A group's score, and how its other attempts failed. Every count is of attempts.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct GroupScore {
    /// The values of `by`, joined by ` / `.
    pub group: Option<String>,
    /// How many attempts the rate is out of.
    pub attempts: u64,
    /// How many tasks they are at.
    pub tasks: usize,
    /// How many are resolved.
    pub resolved: u64,
    /// `resolved` out of `attempts`.
    pub rate: f64,
    /// The low end of its 95% interval, for which the task is the unit.
    pub rate_low: Option<f64>,
    /// The high end.
    pub rate_high: Option<f64>,
    /// The mean of the rewards that the harness or the rows gave.
    pub reward: Option<f64>,
    /// How many verdicts are the harness's own.
    pub by_harness: u64,
    /// How many are undecided.
    pub undecided: u64,
    /// How many of the resolved have a concern.
    pub with_concern: u64,
    /// How many of the unresolved have each diagnosis, the commonest first.
    pub diagnoses: IndexMap<String, u64>,
    /// The group's value in each column that was asked for.
    pub by: GroupValues,
}

/// The scores of groups, and what casts doubt on them.
#[derive(Debug, Serialize)]
pub struct GroupScores {
    /// In the order of their values.
    pub scores: Vec<GroupScore>,
    /// Runs that were counted together although they hold the same patches.
    pub evaluated_twice: Vec<EvaluatedTwice>,
}

#[derive(Deserialize)]
struct Tried {
    group_key: String,
    rewards: u64,
    total_reward: Option<f64>,
    lacks_failures: bool,
    #[serde(flatten)]
    tally: TaskTally,
}

#[derive(Deserialize)]
struct Diagnosed {
    group_key: String,
    diagnosis: String,
    attempts: u64,
}

/// Scores the attempts of the runs that `patterns` choose, in groups by these columns or labels.
///
/// Gold and baseline attempts count only where they are chosen, or where the groups keep them apart.
pub fn group_scores(session: &Session, patterns: &[String], by: &[String], out_of: OutOf) -> Result<GroupScores> {
    if out_of == OutOf::Dataset {
        refuse!("a group's rate cannot be out of the dataset; leave out --out-of, or name the group with --system");
    }
    let grouping = Grouping::new(session, by, "verdicts")?;
    let mut chosen = Selection::new(patterns, None).condition(session)?;
    if patterns.is_empty() && !["run", "model", "phase"].iter().any(|column| grouping.has(column)) {
        chosen += " AND phase = 'candidate'";
    }
    let Grouping { key, joins, .. } = &grouping;
    let grouped = format!(
        "SELECT {key} AS group_key, v.instance_id, s.resolved, v.swebench_resolved, s.decided_by, s.concern, v.diagnosis,
            s.reward, s.lacks_failures
        FROM (SELECT * FROM verdicts WHERE {chosen}) v
        JOIN (
            SELECT attempt_id AS scored, resolved, decided_by, concern, reward, lacks_failures FROM scored_attempts WHERE {}
        ) s ON scored = v.attempt_id
        {joins}",
        out_of.condition()
    );
    let tried = format!(
        "SELECT group_key, count(reward) AS rewards, sum(reward) AS total_reward, {TALLY} FROM ({grouped}) GROUP BY group_key, instance_id"
    );
    let diagnosed = format!(
        "SELECT group_key, diagnosis, count(*) AS attempts FROM ({grouped}) WHERE NOT resolved AND diagnosis IS NOT NULL
        GROUP BY 1, 2 ORDER BY 3 DESC, 2"
    );
    let (tried, diagnosed): (Vec<Tried>, Vec<Diagnosed>) =
        crate::both(|| Ok(session.rows(&tried, &[])?), || Ok(session.rows(&diagnosed, &[])?))?;
    if tried.iter().any(|task| task.lacks_failures) {
        refuse!("the results of some runs leave out the tasks that failed; choose the others with --run");
    }

    let mut groups = HashMap::<_, Vec<_>>::new();
    tried.iter().for_each(|task| groups.entry(task.group_key.as_str()).or_default().push(task));
    let mut scores: HashMap<_, _> =
        groups.into_iter().map(|(key, tasks)| (key, score(grouping.values(key), &tasks))).collect();
    for Diagnosed { group_key, diagnosis, attempts } in diagnosed {
        if let Some(score) = scores.get_mut(group_key.as_str()) {
            score.diagnoses.insert(diagnosis, attempts);
        }
    }
    let mut scores = Vec::from_iter(scores.into_values());
    scores.sort_by(|a, b| grouping::order(&a.by, &b.by));
    for score in &scores {
        check_official(session, score.group.as_deref().unwrap_or("(none)"), score.undecided)?;
    }
    let mut evaluated_twice = runs::evaluated_twice(session, &chosen)?;
    evaluated_twice.retain(|pair| grouping.joins_runs(pair));
    Ok(GroupScores { scores, evaluated_twice })
}

fn score(by: GroupValues, tasks: &[&Tried]) -> GroupScore {
    let total = |count: fn(&Tried) -> u64| tasks.iter().map(|task| count(task)).sum::<u64>();
    let (attempts, resolved) = (total(|task| task.tally.attempts), total(|task| task.tally.resolved));
    let interval =
        pooled_interval(&Vec::from_iter(tasks.iter().map(|task| (task.tally.resolved, task.tally.attempts))));
    let total_reward = tasks.iter().filter_map(|task| task.total_reward).reduce(|a, b| a + b);
    GroupScore {
        group: grouping::name(&by),
        attempts,
        tasks: tasks.len(),
        resolved,
        rate: resolved as f64 / attempts as f64,
        rate_low: interval.map(|(low, _)| low),
        rate_high: interval.map(|(_, high)| high),
        reward: total_reward.map(|sum| sum / total(|task| task.rewards) as f64),
        by_harness: total(|task| task.tally.by_harness),
        undecided: total(|task| task.tally.undecided),
        with_concern: total(|task| task.tally.with_concern),
        diagnoses: IndexMap::new(),
        by,
    }
}

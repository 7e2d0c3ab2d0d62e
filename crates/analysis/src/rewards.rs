//! Which tasks teach a policy nothing, and why; and which rewards the logs contradict.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::grouping::{self, GroupValues, Grouping};
use crate::runs::{RunName, Selection};
use crate::{DatasetRow, Result};

/// The reason of a group whose rewards are equal is the commonest among its attempts, with `hard` and `unknown` last
/// in a tie. A mixed group has one only if all that differs is noise: no lower reward is the patch's doing, or the
/// logs contradict every higher one.
const GROUPS: &str = "
    WITH grouped AS ({grouped}),
    groups AS (
        SELECT group_key, instance_id, count(*) AS attempts, min(reward) AS lowest, max(reward) AS highest,
            avg(reward) AS reward, count(contradiction) AS contradicted,
            max(reward) FILTER (WHERE resolved OR contradiction IS NULL) AS highest_true,
            min(reward) FILTER (WHERE reason IS NULL OR reason NOT IN ('wrong_reward', 'broken_environment', 'flaky_test')) AS lowest_true
        FROM grouped GROUP BY 1, 2
    ),
    reasons AS (
        SELECT group_key, instance_id,
            first_value(reason ORDER BY attempts DESC, reason IN ('hard', 'unknown'), reason) AS reason,
            first_value(example ORDER BY attempts DESC, reason IN ('hard', 'unknown'), reason) AS example
        FROM (
            SELECT group_key, instance_id, reason, count(*) AS attempts, min(attempt_id) AS example
            FROM grouped WHERE reason IS NOT NULL GROUP BY 1, 2, 3
        )
        GROUP BY 1, 2
    ),
    unfair AS (
        SELECT DISTINCT instance_id FROM statement_faults
        WHERE kind = 'needs_unstated_name'
            AND instance_id NOT IN (SELECT instance_id FROM stored.attempts WHERE resolved AND phase = 'candidate' AND instance_id IS NOT NULL)
    )
    SELECT g.group_key AS \"group\", g.instance_id, g.attempts, g.reward, g.contradicted, r.example,
        CASE WHEN lowest < highest THEN 'mixed' WHEN highest = 1 THEN 'all_1' WHEN highest = 0 THEN 'all_0' ELSE 'all_equal' END AS rewards,
        CASE
            WHEN lowest = highest AND r.reason = 'hard' AND u.instance_id IS NOT NULL THEN 'needs_unstated_name'
            WHEN lowest = highest OR lowest_true >= highest THEN r.reason
            WHEN highest_true <= lowest THEN 'wrong_reward'
        END AS reason
    FROM groups g
    LEFT JOIN reasons r ON r.group_key = g.group_key AND r.instance_id = g.instance_id
    LEFT JOIN unfair u ON u.instance_id = g.instance_id";

/// How the rewards of a group's attempts compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
pub enum Spread {
    /// They differ.
    #[serde(rename = "mixed")]
    Mixed,
    /// All are 1.
    #[serde(rename = "all_1")]
    AllOne,
    /// All are 0.
    #[serde(rename = "all_0")]
    AllZero,
    /// All are some other number.
    #[serde(rename = "all_equal")]
    AllEqual,
}

/// The rollouts of one group at one task.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct RewardGroup {
    /// The task.
    pub instance_id: String,
    /// The values of `by`, joined by ` / `.
    pub group: Option<String>,
    /// How many attempts have a reward.
    pub attempts: u64,
    /// Their mean reward.
    pub reward: f64,
    /// How those compare.
    pub rewards: Spread,
    /// The likeliest reason that all are less than 1, or the noise that alone makes them differ. See the table `rewards`.
    pub reason: Option<String>,
    /// How many of the rewards the logs contradict.
    pub contradicted: u64,
    /// The id of an attempt with less than 1.
    pub example: Option<String>,
    /// The group's value in each column that was asked for.
    #[serde(skip_deserializing)]
    pub by: GroupValues,
}

/// A row of the table `rewards` that has a contradiction.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct ContradictedReward {
    pub attempt_id: String,
    #[serde(flatten)]
    pub run: RunName,
    pub instance_id: String,
    pub reward: f64,
    pub resolved: Option<bool>,
    pub contradiction: String,
    pub line: Option<u32>,
}

/// What the rewards of some attempts can teach.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Rewards {
    /// By task, and then in the order of their values.
    pub groups: Vec<RewardGroup>,
    /// The rewards that the logs contradict.
    pub contradicted: Vec<ContradictedReward>,
}

impl RewardGroup {
    /// Whether its rewards differ for what the policy did.
    pub fn teaches(&self) -> bool {
        self.rewards == Spread::Mixed && self.reason.is_none()
    }
}

/// The rewards of the selected attempts at each task, in groups by these columns or labels.
pub fn rewards(session: &Session, selection: &Selection, by: &[String]) -> Result<Rewards> {
    let chosen = format!("SELECT * FROM rewards WHERE {}", selection.condition(session)?);
    let grouping = Grouping::new(session, by, "rewards")?;
    let grouped = format!("SELECT {} AS group_key, v.* FROM ({chosen}) v {}", grouping.key, grouping.joins);
    let contradicted = format!("{chosen} AND contradiction IS NOT NULL ORDER BY instance_id, run, model, attempt_id");
    let (mut groups, contradicted): (Vec<RewardGroup>, _) = crate::both(
        || Ok(session.rows(&GROUPS.replace("{grouped}", &grouped), &[])?),
        || Ok(session.rows(&contradicted, &[])?),
    )?;
    for group in &mut groups {
        group.by = grouping.values(group.group.as_deref().unwrap_or_default());
        group.group = grouping::name(&group.by);
    }
    groups.sort_by(|a, b| a.instance_id.cmp(&b.instance_id).then_with(|| grouping::order(&a.by, &b.by)));
    Ok(Rewards { groups, contradicted })
}

/// The tasks at which some group teaches: each one's row of its dataset, or else just its `instance_id`.
pub fn teaching_tasks(session: &Session, groups: &[RewardGroup]) -> Result<Vec<DatasetRow>> {
    let wanted: BTreeSet<_> = groups.iter().filter(|group| group.teaches()).map(|group| &group.instance_id).collect();
    let keyed = |row: DatasetRow| Some((row.get("instance_id")?.as_str()?.to_owned(), row));
    let mut rows: HashMap<_, _> = session.snapshot().dataset_rows()?.into_iter().filter_map(keyed).collect();
    let bare = |id: &str| DatasetRow::from_iter([("instance_id".to_owned(), id.into())]);
    Ok(wanted.into_iter().map(|id| rows.remove(id).unwrap_or_else(|| bare(id))).collect())
}

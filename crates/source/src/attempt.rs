//! An attempt as its harness left it: what is known before its log is parsed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use testsift_grade::agent::{Summary, Trajectory};
use testsift_grade::{Record, Statuses, Task};

use crate::compression::plain_name;
use crate::layout::{self, Layout};
use crate::rollouts::RowLabels;

/// Which patch a run tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", parse_err_ty = String, parse_err_fn = unknown_phase)]
pub enum Phase {
    /// None.
    Baseline,
    /// The dataset's own.
    Gold,
    /// Any other.
    Candidate,
}

fn unknown_phase(text: &str) -> String {
    format!("`{text}` is not a phase; choose baseline, gold or candidate")
}

impl Phase {
    /// The value as the `phase` column spells it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Harbor and Terminal-Bench have an agent that runs the task's own solution, and one that does nothing.
    pub(crate) fn of_agent(name: Option<&str>) -> Option<Self> {
        match name? {
            "oracle" => Some(Self::Gold),
            "nop" => Some(Self::Baseline),
            _ => None,
        }
    }
}

/// Where an attempt belongs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labels {
    /// The batch of attempts.
    pub run: Arc<str>,
    /// Who wrote the patch.
    pub model: Option<Arc<str>>,
    /// The task.
    pub instance_id: Option<Arc<str>>,
    /// What the layout or the user says. Otherwise the run's name and patches decide.
    pub phase: Option<Phase>,
}

impl Labels {
    /// One side of a validation. The phase stands in for a model, so that the two sides are scored apart.
    pub(crate) fn in_phase(&self, phase: Phase) -> Self {
        Self { model: self.model.clone().or(Some(phase.as_str().into())), phase: Some(phase), ..self.clone() }
    }
}

/// What the harness itself recorded of an attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Published {
    /// Its verdict.
    pub resolved: Option<bool>,
    /// Its reward.
    pub reward: Option<f64>,
    /// What the agent cost, in US dollars.
    pub cost_usd: Option<f64>,
    /// The tokens that the agent read.
    pub input_tokens: Option<i64>,
    /// The tokens that the agent wrote.
    pub output_tokens: Option<i64>,
}

impl Published {
    /// A reward of 1 is a success, and less is not. More than 1 is on some other scale, and gives no verdict.
    pub(crate) fn of_reward(reward: Option<f64>) -> Self {
        let resolved = reward.filter(|&reward| reward <= 1.0).map(|reward| reward >= 1.0);
        Self { resolved, reward, ..Self::default() }
    }

    /// These figures, with `other`'s where they are unknown.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            resolved: self.resolved.or(other.resolved),
            reward: self.reward.or(other.reward),
            cost_usd: self.cost_usd.or(other.cost_usd),
            input_tokens: self.input_tokens.or(other.input_tokens),
            output_tokens: self.output_tokens.or(other.output_tokens),
        }
    }
}

/// An attempt's files by name, decompressed and otherwise as they were saved. A layout may add names of its own.
///
/// A clone shares their bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Parts(BTreeMap<Cow<'static, str>, Arc<Vec<u8>>>);

impl Parts {
    /// What the tests printed or, if they never ran, the harness's own log.
    pub const LOG: &str = "log";
    /// The patch that was tried.
    pub const PATCH: &str = "patch";
    /// The harness's report on this attempt.
    pub const REPORT: &str = "report";
    /// The harness's own log, where the tests ran too.
    pub const HARNESS_LOG: &str = "harness_log";
    /// The harness's record of the whole trial.
    pub const RESULT: &str = "result";
    /// A digest of the summary that tells of it, where nothing else does.
    pub const SUMMARY: &str = "summary";
    /// What is kept of the agent's trajectory, as JSON.
    pub const TRAJECTORY: &str = "trajectory";
    /// What the harness's own parser made of each test.
    pub(crate) const STATUSES: &str = "statuses";

    /// The part of this name.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(|bytes| bytes.as_slice())
    }

    /// The part of this name, which is made empty if there is none.
    pub fn entry(&mut self, name: impl Into<Cow<'static, str>>) -> &mut Vec<u8> {
        Arc::make_mut(self.0.entry(name.into()).or_default())
    }

    /// Takes a part away.
    pub fn remove(&mut self, name: &str) -> Option<Vec<u8>> {
        self.0.remove(name).map(Arc::unwrap_or_clone)
    }

    /// The agent's trajectory.
    pub fn trajectory(&self) -> Option<Trajectory> {
        serde_json::from_slice(self.get(Self::TRAJECTORY)?).ok()
    }

    /// Each part, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (&**name, bytes.as_slice()))
    }
}

/// The lists that an attempt's own files give, for a task that no dataset defines.
#[derive(Debug)]
pub enum Lists {
    /// Those that its harness graded it against.
    Reported(Task),
    /// Its harness grades by lists and gave up before it recorded them, so it can only be known to have failed.
    Lost,
    /// Its harness has none, and asks that every test pass.
    NotUsed,
    /// Nothing tells how to grade it.
    Unknown,
}

/// Where an attempt's trajectory is from. Stores keep this as JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrajectoryOrigin {
    /// Its file, and after a `#` its name in a file that holds several.
    pub path: String,
    /// Changes when its files are touched or moved.
    pub stamp: i64,
    /// A digest of what is kept of it.
    pub digest: i64,
}

impl TrajectoryOrigin {
    /// The path of its file.
    pub fn file(&self) -> &str {
        let holds_many =
            |&end: &usize| [".eval", ".json", ".jsonl"].iter().any(|it| plain_name(&self.path[..end]).ends_with(it));
        self.path.match_indices('#').map(|(at, _)| at).find(holds_many).map_or(&self.path, |end| &self.path[..end])
    }
}

/// One patch tried on one task, with its files. Stores keep this as JSON, so a new field needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// Its log, or else the file that tells of it.
    pub path: String,
    /// The name of the layout that found it.
    pub layout: Option<Cow<'static, str>>,
    /// Where it belongs.
    pub labels: Labels,
    /// What its harness recorded. [`Self::valid_published`] is what counts.
    pub published: Published,
    /// False where the harness stopped before it ran the tests.
    pub has_test_output: bool,
    /// Whether the harness ran its tests, though no log of them was kept.
    pub log_not_kept: bool,
    /// Whether it is of a run whose files leave out the tasks that failed.
    pub lacks_failures: bool,
    /// Why the log could not be read.
    pub problem: Option<String>,
    /// What the files that its run shares say of its agent and of its terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_summary: Option<Summary>,
    /// Its other short columns, if it is a rollout.
    #[serde(skip_serializing_if = "RowLabels::is_empty")]
    pub row_labels: RowLabels,
    /// Where its trajectory is from, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trajectory: Option<TrajectoryOrigin>,
    /// Its files.
    #[serde(skip)]
    pub parts: Parts,
}

impl Attempt {
    /// The harness that wrote its files, where the layout tells.
    pub fn harness(&self) -> Option<&'static str> {
        self.own_layout()?.harness()
    }

    /// What its harness recorded, without a verdict and a reward that the harness itself does not count.
    pub fn valid_published(&self) -> Published {
        match self.own_layout().is_some_and(|layout| layout.voids_verdict(self)) {
            true => Published { resolved: None, reward: None, ..self.published },
            false => self.published,
        }
    }

    /// What its harness's files say of its verdict, but for [`Self::statuses`].
    pub fn record<'r>(&self) -> Record<'r> {
        let layout = self.own_layout();
        Record {
            resolved: self.valid_published().resolved,
            was_evaluated: self.log_not_kept,
            mishap: layout.and_then(|layout| layout.mishap(self)),
            has_own_rule: layout.is_some_and(Layout::has_own_rule),
            statuses: None,
        }
    }

    /// What its harness's files say of its agent and of its terms.
    pub fn summary(&self) -> Summary {
        let Published { cost_usd, input_tokens, output_tokens, .. } = self.published;
        let own = self.own_layout().map(|layout| layout.summary(self)).unwrap_or_default();
        Summary { cost_usd, input_tokens, output_tokens, ..own }.or(self.run_summary.clone().unwrap_or_default())
    }

    /// What its harness made of each test.
    pub fn statuses(&self) -> Option<Statuses> {
        self.own_layout()?.statuses(self)
    }

    /// The lists that its own files give.
    pub fn lists(&self) -> Lists {
        self.own_layout().map_or(Lists::Unknown, |layout| layout.lists(self))
    }

    /// Where in its `log` each run of the tests starts, if its harness marks that.
    pub fn run_starts(&self, log: &[u8]) -> Option<Vec<usize>> {
        self.own_layout()?.run_starts(log)
    }

    pub(crate) fn own_layout(&self) -> Option<&'static dyn Layout> {
        layout::named(self.layout.as_deref()?)
    }
}

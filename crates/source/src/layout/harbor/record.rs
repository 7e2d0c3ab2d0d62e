//! What Harbor itself wrote of a trial, in `result.json` and `config.json`. Any key may be missing in some release.

use std::sync::Arc;

use serde_json::Value;

use crate::attempt::{Labels, Phase, Published};
use crate::folders::Listing;
use crate::layout::names::folder_name;
use crate::summary::is_instance;

pub(super) const RESULT: &str = "result.json";
pub(super) const CONFIG: &str = "config.json";
/// A trial's folder has at most this much of its task's name.
const CUT_AT: usize = 32;

/// The `north` of `north/cart`, and the dataset that the job took the task from.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    pub(super) owner: Option<String>,
    pub(super) dataset: Option<String>,
}

pub(super) struct Record {
    folder: String,
    result: Value,
    config: Value,
    has_files: bool,
}

/// The bare id in a task's name: `sympy__sympy-20428` for `swe-bench/swebench-verified__sympy__sympy-20428`.
pub(crate) fn instance_of(task_name: &str) -> &str {
    let name = task_name.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(task_name);
    match name.split_once("__") {
        Some((dataset, id)) if dataset.replace(['-', '_'], "").starts_with("swebench") && id.contains("__") => id,
        _ => name,
    }
}

/// `{"reward": 1, "f2p": 1.0}`, or one figure under any name.
pub(super) fn reward_in(rewards: &Value) -> Option<f64> {
    let only = || rewards.as_object().filter(|all| all.len() == 1)?.values().next();
    let reward = rewards.get("reward").or_else(only).unwrap_or(rewards);
    reward.as_f64().or_else(|| reward.as_bool().map(f64::from))
}

impl Record {
    /// Also gives a warning for each file that is damaged.
    pub(super) fn read(trial: &Listing) -> (Self, Vec<String>) {
        let mut warnings = Vec::new();
        let [result, config] = [RESULT, CONFIG].map(|name| trial.json(name, &mut warnings));
        let folder = folder_name(&trial.folder.path, 0).unwrap_or_default().into_owned();
        (Self { folder, result, config, has_files: trial.first_of(&[RESULT, CONFIG]).is_some() }, warnings)
    }

    pub(super) fn is_trial(&self) -> bool {
        let names_it = |file: &Value, key| file["trial_name"].is_string() && file.get(key).is_some();
        names_it(&self.result, "task_name")
            || names_it(&self.config, "task")
            || self.has_files && self.task_in_folder().is_some() && self.result.is_null() && self.config.is_null()
    }

    pub(super) fn may_be_trial(&self) -> bool {
        self.has_files || self.task_in_folder().is_some()
    }

    /// `fix-slug` in `fix-slug__3hPYcVV`.
    fn task_in_folder(&self) -> Option<&str> {
        let (task, random) = self.folder.rsplit_once("__")?;
        (random.len() == 7 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(task)
    }

    pub(super) fn setting(&self, pointer: &str) -> Option<&str> {
        let text = |config| Value::pointer(config, pointer)?.as_str().filter(|text| !text.is_empty());
        text(&self.config).or_else(|| text(&self.result["config"]))
    }

    fn task_name(&self) -> Option<&str> {
        self.result["task_name"].as_str().or(self.setting("/task/name"))
    }

    /// The task's bare id.
    pub(super) fn task(&self) -> Option<&str> {
        // A name that may have been cut could be another task's.
        let by_folder = match self.task_in_folder() {
            Some(task) => Some(task).filter(|task| task.chars().count() < CUT_AT),
            None => Some(&*self.folder),
        };
        self.task_name().or(self.setting("/task/path")).or(by_folder).map(instance_of).filter(|id| !id.is_empty())
    }

    /// Where the task comes from. None for an id such as `sympy__sympy-20428`, which is one task in every dataset.
    pub(super) fn origin(&self) -> Option<Origin> {
        let owner = self.task_name().and_then(|name| Some(name.rsplit_once('/')?.0.to_owned()));
        let dataset = self.result["source"].as_str().or(self.setting("/task/source")).map(str::to_owned);
        let is_known = !is_instance(self.task()?) && (owner.is_some() || dataset.is_some());
        is_known.then_some(Origin { owner, dataset })
    }

    pub(super) fn agent(&self) -> Option<&str> {
        let recorded = self.result["agent_info"]["name"].as_str();
        self.setting("/agent/name").or(recorded).or(self.setting("/agent/import_path"))
    }

    pub(super) fn model(&self) -> Option<&str> {
        let recorded = self.result["agent_info"]["model_info"]["name"].as_str();
        self.setting("/agent/model_name").or(recorded.filter(|_| self.setting("/agent/name").is_none()))
    }

    /// All but the run.
    pub(super) fn labels(&self) -> Labels {
        Labels {
            instance_id: self.task().map(Arc::from),
            model: self.model().or(self.agent()).map(Arc::from),
            phase: Phase::of_agent(self.agent().filter(|_| self.model().is_none())),
            ..Labels::default()
        }
    }

    /// The names of its steps, in the order in which they ran.
    pub(super) fn steps(&self) -> impl Iterator<Item = &str> {
        self.result["step_results"].as_array().into_iter().flatten().filter_map(|step| step["step_name"].as_str())
    }

    /// Whether its reward is its last step's alone, as under the strategy `final`, and not the mean of its steps'.
    ///
    /// Only the task says which strategy it has, so this goes by the figures. Where all steps score alike, both are true.
    pub(super) fn is_scored_by_last_step(&self) -> bool {
        let reward = |part: &Value| reward_in(&part["verifier_result"]["rewards"]);
        let steps: Vec<_> = self.result["step_results"].as_array().into_iter().flatten().filter_map(reward).collect();
        let mean = steps.iter().sum::<f64>() / steps.len() as f64;
        reward(&self.result).is_some_and(|own| steps.last() == Some(&own) && (own - mean).abs() > 1e-9)
    }

    /// `saved` gives the reward in the verifier's own files, for a trial that was killed or has lost its result.
    pub(super) fn published(&self, saved: impl FnOnce() -> Option<f64>) -> Published {
        let verified = &self.result["verifier_result"];
        let reward = reward_in(&verified["rewards"]).or(verified["reward"].as_f64()).or_else(saved);
        let steps = self.result["step_results"].as_array().filter(|_| self.result["agent_result"].is_null());
        let spent = steps.map_or(std::slice::from_ref(&self.result), Vec::as_slice);
        let figures = |key| spent.iter().map(move |step| &step["agent_result"][key]);
        Published {
            cost_usd: figures("cost_usd").filter_map(Value::as_f64).reduce(|a, b| a + b),
            input_tokens: figures("n_input_tokens").filter_map(Value::as_i64).reduce(i64::saturating_add),
            output_tokens: figures("n_output_tokens").filter_map(Value::as_i64).reduce(i64::saturating_add),
            ..Published::of_reward(reward)
        }
    }
}

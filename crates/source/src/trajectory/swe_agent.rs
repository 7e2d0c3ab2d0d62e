//! SWE-agent's `<instance>.traj`, from 0.x and 1.x.
//!
//! ```text
//! {"trajectory": [{"action": "cd /testbed && pytest", "observation": "1 passed"}],
//!  "info": {"exit_status": "submitted (exit_cost)", "submission": "diff --git …"}}
//! ```
//!
//! Each step also repeats the whole conversation so far, which is most of the file and is skipped.

use serde::Deserialize;
use serde_json::Value;
use testsift_grade::agent::{AgentStatus, Condition};

use super::recorder::Recorder;
use super::stream::{Source, Text};
use super::{Damage, Format, Record};

/// The agent's own tools, which it calls as it would a program. A run's configuration may add others.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "append", "create", "edit", "exit", "filemap", "find_file", "goto", "insert", "open", "scroll_down", "scroll_up",
    "search_dir", "search_file", "set_cursors", "skip", "str_replace_editor", "submit", "view_image",
];

pub(super) struct SweAgent;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    trajectory: Option<Vec<Step>>,
    info: Option<Info>,
    /// JSON, or a string of it.
    replay_config: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    action: Text,
    observation: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    exit_status: Text,
    submission: Text,
    swe_agent_version: Text,
    model_stats: Option<Stats>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    instance_cost: Text,
    tokens_sent: Text,
    tokens_received: Text,
}

impl Format for SweAgent {
    fn fits(&self, plain_name: &str) -> bool {
        plain_name.ends_with(".traj") || plain_name.ends_with(".json")
    }

    fn sign(&self) -> &'static str {
        "\"trajectory\""
    }

    fn read(&self, source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
        let Some(Document { trajectory: Some(steps), info, replay_config }) = source.document()? else {
            return Ok(false);
        };
        let config = replay_config.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(replay_config);
        let setting =
            |pointer| config.pointer(pointer).and_then(|value| Text::deserialize(value).ok()).unwrap_or_default();

        let docs = setting("/agent/tools/command_docs").0;
        let named = docs.lines().filter_map(|line| line.strip_suffix(':'));
        let tools: Vec<_> = named.filter(|name| *name != "bash" && !name.contains(' ')).collect();
        let shown =
            setting("/agent/templates/max_observation_length").number().map_or(usize::MAX, |most| most as usize);
        let mut recorder = Recorder::default();
        for Step { action, observation } in steps {
            recorder.turn();
            add_action("", &action.0, &tools, &mut recorder);
            let clipped = observation.0.char_indices().nth(shown).map(|(end, _)| &observation.0[..end]);
            let text = clipped.map(|start| format!("{start}<response clipped>")).unwrap_or(observation.0);
            recorder.result("", &text, &Text::default());
        }

        let info = info.unwrap_or_default();
        info.model_stats.iter().for_each(|it| recorder.spend(&it.instance_cost, &it.tokens_sent, &it.tokens_received));
        recorder.condition(Condition::AgentVersion, info.swe_agent_version);
        recorder.condition(Condition::Image, setting("/env/deployment/image"));
        recorder.condition(Condition::Sandbox, setting("/env/deployment/type"));
        recorder.condition(Condition::CommandTimeout, setting("/agent/tools/execution_timeout"));
        recorder.condition(Condition::AgentTimeout, setting("/agent/tools/total_execution_timeout"));
        recorder.condition(Condition::CostLimit, setting("/agent/model/per_instance_cost_limit"));
        recorder.condition(Condition::StepLimit, setting("/agent/model/per_instance_call_limit"));
        recorder.summary().agent = Some("swe-agent".to_owned());
        status(&info.exit_status.0).inspect(|&status| recorder.summary().stopped(status, &info.exit_status.0));
        records(Ok(Record {
            trajectory: Some(recorder.finish()),
            instance_id: setting("/problem_statement/id").filled(),
            model: setting("/agent/model/name").filled(),
            patch: Some(info.submission.0).filter(|_| !info.exit_status.0.is_empty()),
            ..Record::default()
        }));
        Ok(true)
    }
}

/// Records an action, and gives its place if it went to the shell.
pub(super) fn add_action(id: &str, action: &str, tools: &[&str], recorder: &mut Recorder) -> Option<usize> {
    let mut words = action.split_ascii_whitespace();
    let first = words.next()?;
    if !(TOOLS.contains(&first) || tools.contains(&first) || first.starts_with("exit_")) {
        return recorder.command(id, action.to_owned());
    }
    // `str_replace_editor create /testbed/repro.py --file_text '…'`
    let path = words.nth(1).filter(|_| first == "str_replace_editor");
    recorder.edit(path.map(str::to_owned), path.map_or(action.to_owned(), |path| action.replacen(path, "", 1)));
    None
}

/// An agent that is stopped still submits what it has, as in `submitted (exit_cost)`.
fn status(exit_status: &str) -> Option<AgentStatus> {
    let reason = exit_status.strip_prefix("submitted (").and_then(|rest| rest.strip_suffix(')')).unwrap_or(exit_status);
    Some(match reason {
        "" => return None,
        "submitted" | "exit_command" | "exit_forfeit" | "skipped" => AgentStatus::Finished,
        "exit_cost" | "exit_context" => AgentStatus::Budget,
        "exit_total_execution_time" | "exit_command_timeout" => AgentStatus::Timeout,
        "exit_api" => AgentStatus::ApiError,
        error => AgentStatus::of_error(error),
    })
}

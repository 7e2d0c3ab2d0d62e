//! Harbor's Agent Trajectory Interchange Format, 1.0 to 1.8. The fields are those of `harbor.models.trajectories`.
//!
//! ```text
//! {"schema_version": "ATIF-v1.5", "agent": {"name": "terminus-2"}, "steps": [
//!   {"source": "agent",
//!    "tool_calls": [{"tool_call_id": "1", "function_name": "bash", "arguments": {"command": "ls"}}],
//!    "observation": {"results": [{"source_call_id": "1", "content": "cart.py"}]}}]}
//! ```

use serde::Deserialize;
use serde_json::Value;
use testsift_grade::agent::Condition;

use super::recorder::Recorder;
use super::stream::{Source, Text};
use super::{Damage, Format, Record, swe_agent};

pub(super) struct Atif;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    schema_version: Text,
    session_id: Text,
    agent: Option<Agent>,
    steps: Option<Vec<Step>>,
    final_metrics: Option<Metrics>,
    subagent_trajectories: Option<Vec<Document>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    name: Text,
    version: Text,
    model_name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    source: Text,
    timestamp: Text,
    tool_calls: Option<Vec<ToolCall>>,
    observation: Option<Observation>,
    metrics: Option<Metrics>,
    /// A continued trajectory repeats earlier steps for the model's sake.
    is_copied_context: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    tool_call_id: Text,
    function_name: Text,
    arguments: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Observation {
    results: Option<Vec<CallResult>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallResult {
    source_call_id: Text,
    content: Text,
    extra: Option<Extra>,
    subagent_trajectory_ref: Option<Vec<Subagent>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra {
    exit_code: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Subagent {
    trajectory_id: Text,
    trajectory_path: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metrics {
    #[serde(alias = "total_cost_usd")]
    cost_usd: Text,
    #[serde(alias = "total_prompt_tokens")]
    prompt_tokens: Text,
    #[serde(alias = "total_completion_tokens")]
    completion_tokens: Text,
}

impl Format for Atif {
    fn fits(&self, plain_name: &str) -> bool {
        plain_name.ends_with(".json")
    }

    fn sign(&self) -> &'static str {
        "\"ATIF"
    }

    fn read(&self, source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
        let is_atif =
            |it: &Document| it.steps.is_some() && (it.schema_version.0.starts_with("ATIF") || it.agent.is_some());
        let Some(mut document) = source.document()?.filter(is_atif) else { return Ok(false) };
        let mut recorder = Recorder::default();
        add_steps(&mut document, &mut recorder);

        let totals = document.final_metrics.unwrap_or_default();
        let agent = document.agent.unwrap_or_default();
        recorder.condition(Condition::AgentVersion, agent.version);
        let summary = recorder.summary();
        summary.agent = agent.name.filled();
        summary.cost_usd = totals.cost_usd.number().or(summary.cost_usd);
        summary.input_tokens = totals.prompt_tokens.number().map(|tokens| tokens as i64).or(summary.input_tokens);
        summary.output_tokens = totals.completion_tokens.number().map(|tokens| tokens as i64).or(summary.output_tokens);
        records(Ok(Record {
            trajectory: Some(recorder.finish()),
            instance_id: document.session_id.filled(),
            model: agent.model_name.filled(),
            ..Record::default()
        }));
        Ok(true)
    }
}

/// An embedded subagent's steps follow the step that started it.
fn add_steps(document: &mut Document, recorder: &mut Recorder) {
    let mut subagents = document.subagent_trajectories.take().unwrap_or_default().into_iter();
    for step in document.steps.take().into_iter().flatten().filter(|step| step.is_copied_context != Some(true)) {
        recorder.span.widen(&step.timestamp.0);
        step.metrics.iter().for_each(|it| recorder.spend(&it.cost_usd, &it.prompt_tokens, &it.completion_tokens));
        let results = step.observation.and_then(|observation| observation.results).unwrap_or_default();
        if step.source.0 == "agent" {
            recorder.turn();
            add_calls(&step.tool_calls.unwrap_or_default(), &results, recorder);
        }
        let started = results.iter().flat_map(|result| result.subagent_trajectory_ref.iter().flatten());
        let embedded = started.filter(|it| !it.trajectory_id.0.is_empty() && it.trajectory_path.0.is_empty());
        subagents.by_ref().take(embedded.count()).for_each(|mut subagent| add_steps(&mut subagent, recorder));
    }
    subagents.for_each(|mut subagent| add_steps(&mut subagent, recorder));
}

fn add_calls(calls: &[ToolCall], results: &[CallResult], recorder: &mut Recorder) {
    if calls.is_empty() && results.iter().any(|result| !result.content.0.is_empty()) {
        recorder.hides_commands();
    }
    let record =
        |ToolCall { tool_call_id: id, function_name, arguments }: &ToolCall| match arguments["raw_action"].as_str() {
            Some(action) => swe_agent::add_action(&id.0, action, &[], recorder),
            None => recorder.call(&id.0, &function_name.0, arguments),
        };
    let places: Vec<_> = calls.iter().map(record).collect();
    let no_code = Text::default();
    for (at, CallResult { source_call_id: id, content, extra, .. }) in results.iter().enumerate() {
        let code = extra.as_ref().map_or(&no_code, |extra| &extra.exit_code);
        if !id.0.is_empty() {
            recorder.result(&id.0, &content.0, code);
        } else if results.len() == calls.len() {
            places[at].inspect(|&place| recorder.output(place, &content.0, code));
        } else {
            // Terminus types several commands, and then looks at the terminal once.
            recorder.shared_result(&places.iter().flatten().copied().collect::<Vec<_>>(), &content.0);
        }
    }
}

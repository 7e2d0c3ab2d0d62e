//! OpenHands' `output.jsonl`, with a row for each task, and the evaluation that its scripts add.
//!
//! ```text
//! <run>/output.jsonl                  `history`, `metrics` and `test_result.git_patch`; once evaluated, also `report`
//! <run>/output.swebench_eval.jsonl    `test_result.report` and `test_result.test_output`
//! ```
//!
//! Before its SDK, an event has an `action` or an `observation` that is a word. In the SDK each is an object.

use std::io::{BufRead, Read};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use testsift_grade::agent::{AgentStatus, Condition};
use testsift_grade::{Cause, Mishap};

use super::recorder::Recorder;
use super::stream::{Source, Text, damaged};
use super::{Damage, Evaluation, Format, Record};
use crate::attempt::{Attempt, Parts, Published};
use crate::attempt_files::FileKind;
use crate::folders::{Folders, Listing};
use crate::layout::names::run_name;
use crate::layout::{Layout, LayoutMatch};

const EVALUATED: &str = ".swebench_eval";
/// Where its scripts put swebench's folders.
pub(crate) const LOGS: &str = "eval_outputs";

#[derive(Debug)]
pub(crate) struct OpenHands;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    instance_id: Text,
    history: Option<Vec<Events>>,
    test_result: Option<TestResult>,
    report: Option<Report>,
    metadata: Option<Metadata>,
    metrics: Option<Metrics>,
    error: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TestResult {
    git_patch: Option<Text>,
    report: Option<Report>,
    test_output: Text,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Report {
    resolved: Option<bool>,
    empty_generation: Option<bool>,
    failed_apply_patch: Option<bool>,
    test_timeout: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    max_iterations: Text,
    git_commit: Text,
    #[serde(alias = "llm")]
    llm_config: Option<Model>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    model: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metrics {
    accumulated_cost: Text,
    accumulated_token_usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    prompt_tokens: Text,
    completion_tokens: Text,
}

/// Early releases pair each action with its observation.
#[derive(Deserialize)]
#[serde(untagged)]
enum Events {
    Pair(Vec<Event>),
    One(Box<Event>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    id: Text,
    timestamp: Text,
    source: Text,
    action: Value,
    observation: Value,
    args: Value,
    cause: Text,
    content: Text,
    extras: Value,
    kind: Text,
    tool_name: Text,
    tool_call_id: Text,
    llm_response_id: Text,
    code: Text,
}

/// Whether the file is one of OpenHands' by its name. `output.critic_attempt_1.jsonl` and its like repeat rows of these.
pub(super) fn is_named(plain_name: &str) -> bool {
    let stem = plain_name.strip_suffix(".jsonl").map(|stem| stem.strip_suffix(EVALUATED).unwrap_or(stem));
    stem.is_some_and(|stem| stem.starts_with("output") && !stem.contains('.'))
}

/// Whether the evaluation of the rows in the file of this name is in other files of `listing`.
pub(super) fn is_evaluated_beside(plain_name: &str, listing: &Listing) -> bool {
    let evaluation = plain_name.replace(".jsonl", &format!("{EVALUATED}.jsonl"));
    listing.has_folder(LOGS) || listing.trajectories.iter().any(|file| file.plain_name() == evaluation)
}

impl Format for OpenHands {
    fn fits(&self, plain_name: &str) -> bool {
        plain_name.ends_with(".jsonl")
    }

    fn sign(&self) -> &'static str {
        "\"test_result\""
    }

    fn read(&self, source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
        let mut text = source.open()?;
        let mut damage = Vec::new();
        let mut is_openhands = false;
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            let read = (&mut text).take(source.limit.saturating_add(1)).read_until(b'\n', &mut line);
            if read.map_err(|error| damaged(&error))? == 0 {
                break;
            } else if !line.ends_with(b"\n") {
                text.skip_until(b'\n').map_err(|error| damaged(&error))?;
            }
            match source.json::<Row>(&line[..]) {
                _ if line.trim_ascii().is_empty() => {}
                Ok(row) if row.test_result.is_some() && !row.instance_id.0.is_empty() => {
                    is_openhands = true;
                    records(Ok(record(row, source)));
                }
                Ok(_) if !is_openhands => return Ok(false),
                Ok(_) => {
                    damage.push((number, "it lacks an instance_id or a test_result; mend or remove it".to_owned()))
                }
                Err(reason) => damage.push((number, reason)),
            }
        }
        let is_openhands = is_openhands || source.head()?.contains(self.sign());
        for (number, reason) in damage.into_iter().filter(|_| is_openhands) {
            records(Err(Damage { name: number.to_string(), reason }));
        }
        Ok(is_openhands)
    }
}

fn record(row: Row, source: &Source<'_>) -> Record {
    let result = row.test_result.unwrap_or_default();
    let metadata = row.metadata.unwrap_or_default();
    let name = source.file.plain_name();
    let stem = name.trim_end_matches(".jsonl").trim_end_matches(EVALUATED);

    let mut recorder = Recorder::default();
    let mut last_response = String::new();
    let has_history = row.history.as_ref().is_some_and(|history| !history.is_empty());
    for events in row.history.into_iter().flatten() {
        match events {
            Events::One(event) => add_event(*event, &mut last_response, &mut recorder),
            Events::Pair(pair) => {
                pair.into_iter().for_each(|event| add_event(event, &mut last_response, &mut recorder))
            }
        }
    }
    let metrics = row.metrics.unwrap_or_default();
    let usage = metrics.accumulated_token_usage.unwrap_or_default();
    recorder.spend(&metrics.accumulated_cost, &usage.prompt_tokens, &usage.completion_tokens);
    recorder.condition(Condition::StepLimit, metadata.max_iterations);
    recorder.condition(Condition::AgentVersion, metadata.git_commit);
    recorder.summary().agent = Some("openhands".to_owned());
    let error = row.error.filled();
    error.iter().for_each(|error| recorder.summary().stopped(AgentStatus::of_error(error), error));

    let report = result.report.or(row.report).filter(|report| report.resolved.is_some() && !source.is_evaluated_beside);
    let evaluation = report.map(|report| Evaluation {
        layout: &OpenHands,
        run: if stem == "output" { run_name(&source.file.folder.path, 0).to_string() } else { stem.to_owned() },
        known_as: format!("{stem}#{}", row.instance_id.0),
        published: Published { resolved: report.resolved, ..Published::default() },
        log: result.test_output.filled().ok_or(FileKind::Report),
        parts: Vec::from_iter(serde_json::to_string(&report).ok().map(|report| (Parts::RESULT, report))),
    });
    Record {
        name: Some(row.instance_id.0.clone()),
        trajectory: (has_history || error.is_some() && !name.contains(EVALUATED)).then(|| recorder.finish()),
        instance_id: row.instance_id.filled(),
        // The evaluation's script writes this where it cannot find the run's metadata.
        model: metadata.llm_config.and_then(|config| config.model.filled()).filter(|model| model != "dummy_model"),
        patch: result.git_patch.map(|patch| patch.0),
        evaluation,
    }
}

/// `last_response` is the id of the model's reply that the last action came from. One reply may hold several.
fn add_event(event: Event, last_response: &mut String, recorder: &mut Recorder) {
    let text = |value: &Value| Text::deserialize(value).unwrap_or_default();
    recorder.span.widen(&event.timestamp.0);
    let is_action = event.action.as_str().is_some_and(|action| !["system", "null"].contains(&action))
        || ["ActionEvent", "MessageEvent"].contains(&event.kind.0.as_str());
    if event.source.0 == "agent" && is_action {
        if event.llm_response_id.0.is_empty() || event.llm_response_id.0 != *last_response {
            recorder.turn();
        }
        *last_response = event.llm_response_id.0;
        match event.action.as_str() {
            Some("message") => {}
            Some(action) => _ = recorder.call(&event.id.0, action, &event.args),
            None if event.action.is_object() => {
                _ = recorder.call(&event.tool_call_id.0, &event.tool_name.0, &event.action)
            }
            // The SDK ends a conversation when the model answers without a call.
            None if event.kind.0 == "MessageEvent" => recorder.summary().status = Some(AgentStatus::Finished),
            None => {}
        }
    } else if event.observation.is_string() {
        let code = event.extras["metadata"].get("exit_code").unwrap_or(&event.extras["exit_code"]);
        recorder.result(&event.cause.0, &event.content.0, &text(code));
    } else if event.observation.is_object() {
        let output = event.observation.get("content").unwrap_or(&event.observation["output"]);
        recorder.result(&event.tool_call_id.0, &text(output).0, &text(&event.observation["exit_code"]));
    } else if event.kind.0 == "ConversationErrorEvent" {
        recorder.summary().stopped(AgentStatus::of_error(&event.code.0), &event.code.0);
    }
}

impl Layout for OpenHands {
    fn name(&self) -> &'static str {
        "openhands"
    }

    fn reads(&self, _: &str) -> bool {
        false
    }

    /// Its attempts are rows of a file, which is read as a trajectory is.
    fn find(&self, _: &Listing, _: &Folders<'_>) -> Option<LayoutMatch> {
        None
    }

    fn mishap(&self, attempt: &Attempt) -> Option<Mishap> {
        let report: Report = serde_json::from_slice(attempt.parts.get(Parts::RESULT)?).ok()?;
        let causes = [
            (report.empty_generation, Cause::EmptyPatch),
            (report.failed_apply_patch, Cause::PatchApplyFailed),
            (report.test_timeout, Cause::Timeout),
        ];
        causes.into_iter().find(|(holds, _)| *holds == Some(true)).map(|(_, cause)| Mishap::Stopped(cause))
    }
}

//! mini-swe-agent's `<instance>.traj.json`. The fields are those of its `agents/default.py`.
//!
//! Version 1 has each command in a fenced block of the model's reply, and version 2 in the reply's `extra.actions`.
//! The messages that follow are the commands' results, in order.

use std::collections::VecDeque;

use serde::Deserialize;
use testsift_grade::agent::{AgentStatus, Condition};

use super::recorder::Recorder;
use super::stream::{Source, Text};
use super::{Damage, Format, Record};

pub(super) struct MiniSweAgent;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    info: Option<Info>,
    messages: Option<Vec<Message>>,
    instance_id: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    exit_status: Text,
    submission: Text,
    mini_version: Text,
    model_stats: Option<Stats>,
    config: Option<Config>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    instance_cost: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    agent: Settings,
    model: Settings,
    environment: Settings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    step_limit: Text,
    cost_limit: Text,
    wall_time_limit_seconds: Text,
    model_name: Text,
    image: Text,
    timeout: Text,
    run_args: Text,
}

/// Under the Responses API a reply is an `object`, and a result has its text in `output`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: Text,
    object: Text,
    content: Text,
    output: Text,
    timestamp: Text,
    usage: Option<Usage>,
    extra: Option<Extra>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra {
    actions: Option<Vec<Action>>,
    returncode: Text,
    timestamp: Text,
    response: Option<Response>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Action {
    command: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    created: Text,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    prompt_tokens: Text,
    completion_tokens: Text,
    input_tokens: Text,
    output_tokens: Text,
}

impl Format for MiniSweAgent {
    fn fits(&self, plain_name: &str) -> bool {
        plain_name.ends_with(".json") || plain_name.ends_with(".traj")
    }

    fn sign(&self) -> &'static str {
        "\"info\""
    }

    fn read(&self, source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
        let Some(Document { info: Some(info), messages: Some(messages), instance_id }) = source.document()? else {
            return Ok(false);
        };
        let mut recorder = Recorder::default();
        let mut awaiting = VecDeque::new();
        messages.into_iter().for_each(|message| add_message(message, &mut awaiting, &mut recorder));

        let Config { agent, model, environment } = info.config.unwrap_or_default();
        let has_no_network = environment.run_args.0.replace('\n', "=").contains("--network=none");
        recorder.condition(Condition::Network, Text(if has_no_network { "none".to_owned() } else { String::new() }));
        recorder.condition(Condition::AgentVersion, info.mini_version);
        recorder.condition(Condition::StepLimit, agent.step_limit);
        recorder.condition(Condition::CostLimit, agent.cost_limit);
        recorder.condition(Condition::AgentTimeout, agent.wall_time_limit_seconds);
        recorder.condition(Condition::Image, environment.image);
        recorder.condition(Condition::CommandTimeout, environment.timeout);
        let summary = recorder.summary();
        summary.agent = Some("mini-swe-agent".to_owned());
        summary.cost_usd = info.model_stats.and_then(|stats| stats.instance_cost.number());
        match info.exit_status.0.as_str() {
            "" => {}
            "Submitted" => summary.status = Some(AgentStatus::Finished),
            error => summary.stopped(AgentStatus::of_error(error), error),
        }
        records(Ok(Record {
            trajectory: Some(recorder.finish()),
            instance_id: instance_id.filled(),
            model: model.model_name.filled(),
            patch: Some(info.submission.0).filter(|_| !info.exit_status.0.is_empty()),
            ..Record::default()
        }));
        Ok(true)
    }
}

/// `awaiting` has the places of the last reply's commands that have had no result.
fn add_message(message: Message, awaiting: &mut VecDeque<Option<usize>>, recorder: &mut Recorder) {
    let extra = message.extra.unwrap_or_default();
    let response = extra.response.unwrap_or_default();
    let time = [&extra.timestamp, &message.timestamp, &response.created].into_iter().find(|time| !time.0.is_empty());
    time.inspect(|time| recorder.span.widen(&time.0));
    if let Some(usage) = response.usage.or(message.usage) {
        let (read, written) = match usage.prompt_tokens.number() {
            Some(_) => (usage.prompt_tokens, usage.completion_tokens),
            None => (usage.input_tokens, usage.output_tokens),
        };
        recorder.spend(&Text::default(), &read, &written);
    }

    let is_reply = message.role.0 == "assistant" || message.object.0 == "response";
    if is_reply || extra.actions.is_some() {
        recorder.turn();
        let lines = match extra.actions {
            Some(actions) => actions.into_iter().map(|action| action.command.0).collect(),
            None => Vec::from_iter(fenced_command(&message.content.0).map(str::to_owned)),
        };
        *awaiting = lines.into_iter().map(|line| recorder.command("", line)).collect();
    } else if let Some(place) = awaiting.pop_front().flatten() {
        let text = if message.content.0.is_empty() { message.output } else { message.content };
        recorder.output(place, &text.0, &extra.returncode);
    }
}

/// The command in a reply's one `bash` block. A reply with several is refused, and none of them runs.
fn fenced_command(reply: &str) -> Option<&str> {
    fn block(text: &str) -> Option<(&str, &str)> {
        let opens = |(at, fence): (usize, &str)| {
            let (rest_of_line, body) = text[at + fence.len()..].split_once('\n')?;
            rest_of_line.trim().is_empty().then_some(body)
        };
        text.match_indices("```bash").find_map(opens)?.split_once("\n```")
    }
    block(reply).filter(|(_, rest)| block(rest).is_none()).map(|(command, _)| command)
}

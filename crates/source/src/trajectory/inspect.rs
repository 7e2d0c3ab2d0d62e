//! Inspect's logs, in which each sample of each epoch is an attempt. The fields are those of `inspect_ai.log`.
//!
//! ```text
//! <time>_<task>_<id>.eval    a zip of `header.json` and `samples/<id>_epoch_<n>.json`
//! <time>_<task>_<id>.json    one object, with `eval`, `plan` and `samples`
//! ```

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};
use testsift_grade::Statuses;
use testsift_grade::agent::{AgentStatus, Condition};
use testsift_parse::Log;
use zip::{CompressionMethod, ZipArchive};

use super::recorder::Recorder;
use super::stream::{Source, Text, damaged};
use super::tools::Call;
use super::{Damage, Evaluation, Format, Record};
use crate::attempt::{Attempt, Lists, Parts, Published};
use crate::attempt_files::FileKind;
use crate::folders::{Folders, Listing};
use crate::layout::{Layout, LayoutMatch};
use crate::timestamp::Span;
use crate::{archive, report};

#[derive(Debug)]
pub(crate) struct Inspect;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    eval: Value,
    plan: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sample {
    id: Text,
    epoch: Text,
    messages: Vec<Message>,
    events: Vec<Event>,
    scores: Option<IndexMap<String, Score>>,
    model_usage: IndexMap<String, Usage>,
    limit: Option<Limit>,
    error: Option<Error>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: Text,
    content: Text,
    tool_calls: Option<Vec<ToolCall>>,
    tool_call_id: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: Text,
    function: Text,
    arguments: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    event: Text,
    id: Text,
    name: Text,
    function: Text,
    timestamp: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Score {
    value: Value,
    explanation: Text,
    metadata: Option<ScoreMetadata>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScoreMetadata {
    model_patch: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Text,
    input_tokens_cache_read: Text,
    input_tokens_cache_write: Text,
    output_tokens: Text,
    total_cost: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Limit {
    r#type: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error {
    message: Text,
}

/// Whether the file is one of Inspect's by its name: `2026-03-01T10-00-00+00-00_swe-bench_h4Jp.eval`.
pub(super) fn is_named(plain_name: &str) -> bool {
    let starts_with_time = matches!(plain_name.as_bytes(), [b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
    plain_name.ends_with(".eval") || starts_with_time && plain_name.ends_with(".json") && plain_name.contains('_')
}

impl Format for Inspect {
    fn fits(&self, plain_name: &str) -> bool {
        plain_name.ends_with(".eval") || plain_name.ends_with(".json")
    }

    fn sign(&self) -> &'static str {
        "\"eval\""
    }

    fn read(&self, source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
        if source.file.plain_name().ends_with(".eval") {
            return read_zip(source, records);
        }
        let log = JsonLog { header: Header::default(), source, records };
        Ok(source.head()?.contains(self.sign()) && source.document_with(log)? == Some(true))
    }
}

fn read_zip(source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
    if !source.head()?.starts_with("PK") {
        return Ok(false);
    }
    let stored = source.file.open().map_err(|error| error.to_string())?;
    let file = archive::seekable(source.file, stored).map_err(|error| damaged(&error))?;
    let mut zip = ZipArchive::new(BufReader::new(file)).map_err(|error| damaged(&error))?;
    let names: Vec<String> = zip.file_names().map(|name| name.map(Into::into).unwrap_or_default()).collect();
    // A log that was never finished has only its start.
    let header = ["header.json", "_journal/start.json"].iter().find_map(|name| names.iter().position(|it| it == name));
    let Some(header) = header else { return Ok(false) };
    let header: Header = member(&mut zip, header, source)?;
    for (index, name) in
        names.iter().enumerate().filter(|(_, name)| name.starts_with("samples/") && name.ends_with(".json"))
    {
        let sample = member(&mut zip, index, source);
        records(
            sample
                .map(|sample| record(sample, &header, source))
                .map_err(|reason| Damage { name: name.clone(), reason }),
        );
    }
    Ok(true)
}

fn member<T: DeserializeOwned>(
    zip: &mut ZipArchive<BufReader<File>>,
    index: usize,
    source: &Source<'_>,
) -> Result<T, String> {
    let method = zip.by_index_raw(index).map_err(|error| damaged(&error))?.compression();
    let text: io::Result<Box<dyn Read>> = match method == CompressionMethod::ZSTD {
        true => {
            zip.by_index_raw(index).map_err(Into::into).and_then(zstd::Decoder::new).map(|text| Box::new(text) as _)
        }
        false => zip.by_index(index).map_err(Into::into).map(|text| Box::new(text) as _),
    };
    source.json(BufReader::new(text.map_err(|error| damaged(&error))?))
}

/// Hands on each sample of a JSON log as it is read. Its value is whether the object is such a log.
struct JsonLog<'a, 's> {
    header: Header,
    source: &'a Source<'s>,
    records: &'a mut dyn FnMut(Result<Record, Damage>),
}

impl<'de> DeserializeSeed<'de> for JsonLog<'_, '_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(mut self, json: D) -> Result<bool, D::Error> {
        json.deserialize_map(&mut self).map(|()| self.header.eval["task"].is_string())
    }
}

impl<'de> DeserializeSeed<'de> for &mut JsonLog<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, samples: D) -> Result<(), D::Error> {
        samples.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut JsonLog<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a log or its samples")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut log: A) -> Result<(), A::Error> {
        while let Some(key) = log.next_key::<String>()? {
            match key.as_str() {
                "eval" => self.header.eval = log.next_value()?,
                "plan" => self.header.plan = log.next_value()?,
                "samples" if self.header.eval["task"].is_string() => log.next_value_seed(&mut *self)?,
                _ => _ = log.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut samples: A) -> Result<(), A::Error> {
        while let Some(sample) = samples.next_element()? {
            (self.records)(Ok(record(sample, &self.header, self.source)));
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}

fn record(sample: Sample, header: &Header, source: &Source<'_>) -> Record {
    let mut recorder = Recorder::default();
    add_messages(&sample, &mut recorder);
    describe(&sample, header, &mut recorder);
    let score = sample.scores.into_iter().flatten().next().map(|(_, score)| score).unwrap_or_default();
    let explanation = score.explanation.0;
    let is_whole_run = |log: Log<'_>| source.reader.read(&log).completed;
    let file = source.file.plain_name();
    let run = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
    let name = format!("{}#{}", sample.id.0, sample.epoch.0);
    let evaluation = Evaluation {
        layout: &Inspect,
        run: run.to_owned(),
        known_as: format!("{run}#{name}"),
        published: Published::of_reward(reward(&score.value)),
        parts: Vec::from_iter(tests_status(&explanation).map(|report| (Parts::REPORT, report.to_string()))),
        log: if Log::decode(explanation.as_bytes()).is_ok_and(is_whole_run) {
            Ok(explanation)
        } else {
            Err(FileKind::NoLog)
        },
    };
    Record {
        name: Some(name),
        trajectory: Some(recorder.finish()),
        instance_id: sample.id.filled(),
        model: header.eval["model"].as_str().map(str::to_owned),
        patch: score.metadata.and_then(|metadata| metadata.model_patch).map(|patch| patch.0),
        evaluation: Some(evaluation),
    }
}

fn add_messages(sample: &Sample, recorder: &mut Recorder) {
    let mut calls = foldhash::HashSet::default();
    for message in &sample.messages {
        if message.role.0 == "assistant" {
            recorder.turn();
        }
        for ToolCall { id, function, arguments } in message.tool_calls.iter().flatten() {
            recorder.call(&id.0, &function.0, arguments);
            calls.insert(&id.0);
        }
        if message.role.0 == "tool" {
            recorder.result(&message.tool_call_id.0, &message.content.0, &Text::default());
        }
    }
    // The messages are only the last conversation, which lacks a subagent's calls and those that were compacted away.
    let is_lost = |event: &Event| event.event.0 == "tool" && !calls.contains(&event.id.0);
    let runs_code = |event: &Event| matches!(Call::of(&event.function.0, &Value::Null), Call::Shell(_) | Call::Code);
    if sample.events.iter().any(|event| is_lost(event) && runs_code(event)) {
        recorder.hides_commands();
    }
}

fn describe(sample: &Sample, Header { eval, plan }: &Header, recorder: &mut Recorder) {
    let text = |value: &Value| Text::deserialize(value).unwrap_or_default();
    for usage in sample.model_usage.values() {
        recorder.spend(&usage.total_cost, &usage.input_tokens, &usage.output_tokens);
        for cached in [&usage.input_tokens_cache_read, &usage.input_tokens_cache_write] {
            recorder.spend(&Text::default(), cached, &Text::default());
        }
    }
    recorder.condition(Condition::HarnessVersion, text(&eval["packages"]["inspect_ai"]));
    recorder.condition(Condition::Sandbox, text(&eval["sandbox"]["type"]));
    recorder.condition(Condition::AgentTimeout, text(&eval["config"]["time_limit"]));
    recorder.condition(Condition::StepLimit, text(&eval["config"]["message_limit"]));
    recorder.condition(Condition::TokenLimit, text(&eval["config"]["token_limit"]));
    recorder.condition(Condition::CostLimit, text(&eval["config"]["cost_limit"]));
    recorder.condition(Condition::Retries, text(&eval["config"]["retry_on_error"]));

    let span_of = |name: &str| {
        let begin = sample.events.iter().find(|event| event.event.0 == "span_begin" && event.name.0 == name)?;
        let mut span = Span::default();
        sample.events.iter().filter(|event| event.id.0 == begin.id.0).for_each(|event| span.widen(&event.timestamp.0));
        Some(span)
    };
    let summary = recorder.summary();
    let last_step = plan["steps"].as_array().and_then(|steps| steps.last());
    summary.agent = eval["solver"].as_str().or(last_step.and_then(|step| step["solver"].as_str())).map(str::to_owned);
    summary.agent_seconds = span_of("solvers").and_then(|span| span.seconds());
    summary.test_seconds = span_of("scorers").and_then(|span| span.seconds());
    match (sample.limit.as_ref().map(|limit| limit.r#type.0.as_str()), &sample.error) {
        (Some(limit @ ("time" | "working")), _) => summary.stopped(AgentStatus::Timeout, &format!("{limit} limit")),
        (Some(limit @ "operator"), _) => summary.stopped(AgentStatus::Crash, &format!("{limit} limit")),
        (Some(limit), _) => summary.stopped(AgentStatus::Budget, &format!("{limit} limit")),
        // An error after the scorers began is theirs.
        (None, Some(Error { message })) if span_of("scorers").is_none() => {
            summary.stopped(AgentStatus::of_error(&message.0), &message.0);
        }
        _ => summary.status = Some(AgentStatus::Finished),
    }
}

/// As Inspect's own metrics take a score: `C` is correct, `I` incorrect, `P` partial and `N` no answer.
fn reward(value: &Value) -> Option<f64> {
    match value {
        Value::String(word) => match word.to_lowercase().as_str() {
            "c" | "yes" | "true" => Some(1.0),
            "p" => Some(0.5),
            "i" | "n" | "no" | "false" => Some(0.0),
            number => number.parse().ok().filter(|number: &f64| number.is_finite()),
        },
        Value::Object(values) => ["resolved", "reward"].iter().find_map(|key| reward(values.get(*key)?)),
        _ => value.as_f64().or(value.as_bool().map(f64::from)),
    }
}

/// swebench's report, from the explanation that the SWE-bench scorer of `inspect_evals` gives:
///
/// ```text
/// PASS_TO_PASS:
///
/// {"success": ["test_total"], "failure": []}
///
/// FAIL_TO_PASS:
///
/// {"success": [], "failure": ["test_tax"]}
/// ```
fn tests_status(explanation: &str) -> Option<Value> {
    let (kept, fixed) = explanation.strip_prefix("PASS_TO_PASS:")?.split_once("\nFAIL_TO_PASS:")?;
    let list = |text| serde_json::from_str::<Value>(text).ok().filter(|list| list["success"].is_array());
    Some(json!({"tests_status": {"PASS_TO_PASS": list(kept)?, "FAIL_TO_PASS": list(fixed)?}, "resolved": null}))
}

impl Layout for Inspect {
    fn name(&self) -> &'static str {
        "inspect"
    }

    fn reads(&self, _: &str) -> bool {
        false
    }

    /// Its attempts are samples in a file, which is read as a trajectory is.
    fn find(&self, _: &Listing, _: &Folders<'_>) -> Option<LayoutMatch> {
        None
    }

    /// A scorer's rule is its own, so a log decides nothing without lists. A sample with no log counts all the same.
    fn lists(&self, attempt: &Attempt) -> Lists {
        match report::lists(attempt) {
            Lists::Unknown if !attempt.has_test_output => Lists::NotUsed,
            lists => lists,
        }
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        report::statuses(attempt)
    }
}

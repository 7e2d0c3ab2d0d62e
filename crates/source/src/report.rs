//! What swebench's `report.json` says of one attempt.

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use testsift_grade::{Task, swebench};

use crate::attempt::{Attempt, Lists, Parts};

/// The official harness keys an attempt's report by its instance; SWE-smith does not.
fn body<T: DeserializeOwned>(attempt: &Attempt) -> Option<T> {
    let report = testsift_parse::decode_text(attempt.parts.get(Parts::REPORT)?).0;
    let keyed: HashMap<String, &RawValue> = serde_json::from_str(&report).ok()?;
    let only = || keyed.values().next().filter(|body| keyed.len() == 1 && body.get().starts_with('{'));
    let own = attempt.labels.instance_id.as_deref().and_then(|instance_id| keyed.get(instance_id));
    serde_json::from_str(own.or_else(only).map_or(&report, |body| body.get())).ok()
}

/// Takes the published verdict from the attempt's report, which goes before its run's summary.
pub(crate) fn describe(attempt: &mut Attempt) {
    #[derive(Deserialize)]
    struct Resolution {
        resolved: bool,
    }
    attempt.published.resolved = body::<Resolution>(attempt).map(|body| body.resolved).or(attempt.published.resolved);
}

#[derive(Default, Deserialize)]
struct TestsStatus {
    #[serde(rename = "FAIL_TO_PASS")]
    fail_to_pass: Option<List>,
    #[serde(rename = "PASS_TO_PASS")]
    pass_to_pass: Option<List>,
    tests_status: Option<Box<TestsStatus>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum List {
    Plain(Vec<String>),
    Graded { success: Vec<String>, failure: Vec<String> },
}

/// The lists that the attempt's report was graded against.
pub(crate) fn lists(attempt: &Attempt) -> Lists {
    let Some((instance_id, _)) = attempt.labels.instance_id.as_deref().zip(attempt.parts.get(Parts::REPORT)) else {
        return Lists::Unknown;
    };
    let mut lists: TestsStatus = body(attempt).unwrap_or_default();
    let lists = lists.tests_status.take().map_or(lists, |inner| *inner);
    let names = |list| match list {
        Some(List::Plain(names)) => names,
        Some(List::Graded { success, failure }) => [success, failure].concat(),
        None => Vec::new(),
    };
    let task = Task::new(instance_id.to_owned(), names(lists.fail_to_pass), names(lists.pass_to_pass))
        .with_log_parser(swebench::parser_for(instance_id).map(str::to_owned));
    if task.names().is_empty() { Lists::Lost } else { Lists::Reported(task) }
}

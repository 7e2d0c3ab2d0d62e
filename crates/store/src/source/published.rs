//! What a stored `report.json` says.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use testsift_grade::{Task, swebench};

/// The official harness keys an attempt's report by its instance; SWE-smith does not.
fn body<T: DeserializeOwned>(instance_id: &str, report: &[u8]) -> Option<T> {
    let report = report.strip_prefix("\u{feff}".as_bytes()).unwrap_or(report);
    let keyed: HashMap<String, &RawValue> = serde_json::from_slice(report).ok()?;
    let only = || keyed.values().next().filter(|body| keyed.len() == 1 && body.get().starts_with('{'));
    serde_json::from_slice(keyed.get(instance_id).or_else(only).map_or(report, |body| body.get().as_bytes())).ok()
}

/// The verdict in an attempt's report.
pub(super) fn resolved(instance_id: &str, report: &[u8]) -> Option<bool> {
    #[derive(Deserialize)]
    struct Report {
        resolved: bool,
    }
    body::<Report>(instance_id, report).map(|report| report.resolved)
}

/// The resolved instances in a whole run's report.
pub(super) fn resolved_in_run(report: &[u8]) -> Option<HashSet<String>> {
    #[derive(Deserialize)]
    struct Report {
        #[serde(alias = "resolved_ids")]
        resolved: HashSet<String>,
    }
    serde_json::from_slice::<Report>(report).ok().map(|report| report.resolved)
}

#[derive(Default, Deserialize)]
struct Lists {
    #[serde(rename = "FAIL_TO_PASS")]
    fail_to_pass: Option<List>,
    #[serde(rename = "PASS_TO_PASS")]
    pass_to_pass: Option<List>,
    tests_status: Option<Box<Lists>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum List {
    Plain(Vec<String>),
    Graded { success: Vec<String>, failure: Vec<String> },
}

/// The task that an attempt's report was graded against. Its lists are empty if the report has none.
pub(crate) fn task(instance_id: &str, report: &[u8]) -> Task {
    let mut lists: Lists = body(instance_id, report).unwrap_or_default();
    let lists = lists.tests_status.take().map_or(lists, |inner| *inner);
    let names = |list| match list {
        Some(List::Plain(names)) => names,
        Some(List::Graded { success, failure }) => [success, failure].concat(),
        None => Vec::new(),
    };
    Task::new(instance_id.to_owned(), names(lists.fail_to_pass), names(lists.pass_to_pass))
        .with_log_parser(swebench::parser_for(instance_id).map(str::to_owned))
}

//! What swebench's `report.json` says of one attempt.

use foldhash::HashMap;
use memchr::memmem;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use testsift_grade::{Cause, Mishap, Statuses, Task, swebench};

use crate::attempt::{Attempt, Lists, Parts};

/// The official harness keys an attempt's report by its instance; SWE-smith does not.
fn body<T: DeserializeOwned>(instance_id: Option<&str>, report: &[u8]) -> Option<T> {
    let report = testsift_parse::decode_text(report).0;
    let keyed: HashMap<String, &RawValue> = serde_json::from_str(&report).ok()?;
    let only = || keyed.values().next().filter(|body| keyed.len() == 1 && body.get().starts_with('{'));
    let own = instance_id.and_then(|instance_id| keyed.get(instance_id));
    serde_json::from_str(own.or_else(only).map_or(&report, |body| body.get())).ok()
}

#[derive(Deserialize)]
struct Resolution {
    resolved: bool,
    patch_exists: Option<bool>,
}

/// The verdict in the report of this instance.
pub(crate) fn verdict(instance_id: Option<&str>, report: &[u8]) -> Option<bool> {
    body::<Resolution>(instance_id, report).map(|body| body.resolved)
}

/// Takes the published verdict from the attempt's report, which goes before its run's summary.
pub(crate) fn describe(attempt: &mut Attempt) {
    let own =
        attempt.parts.get(Parts::REPORT).and_then(|report| verdict(attempt.labels.instance_id.as_deref(), report));
    attempt.published.resolved = own.or(attempt.published.resolved);
}

/// What kept swebench from testing the patch, by its own log or its report. Test output beside that is from before:
///
/// ```text
/// 2026-03-01 10:00:02,000 - INFO - >>>>> Patch Apply Failed:
/// ```
pub(crate) fn mishap(attempt: &Attempt) -> Option<Mishap> {
    let says = |words: &str| attempt.parts.get(Parts::HARNESS_LOG).and_then(|log| memmem::rfind(log, words.as_bytes()));
    if let Some(failed) = says(" - INFO - >>>>> Patch Apply Failed") {
        return (says(">>>>> Applied Patch") < Some(failed)).then_some(Mishap::Stopped(Cause::PatchApplyFailed));
    }
    let report = attempt.parts.get(Parts::REPORT).filter(|_| !attempt.has_test_output)?;
    let patch_exists = body::<Resolution>(attempt.labels.instance_id.as_deref(), report)?.patch_exists?;
    (!patch_exists).then_some(Mishap::Stopped(Cause::EmptyPatch))
}

/// How long the tests took, by swebench's own log: `2026-03-01 10:00:40,000 - INFO - Test runtime: 1_204.52 seconds`.
pub(crate) fn test_seconds(attempt: &Attempt) -> Option<f64> {
    const WORDS: &[u8] = b" - INFO - Test runtime: ";
    let log = attempt.parts.get(Parts::HARNESS_LOG)?;
    let number = log[memmem::rfind(log, WORDS)? + WORDS.len()..].split(|&byte| byte == b' ').next()?;
    str::from_utf8(number).ok()?.replace('_', "").parse().ok()
}

/// Whether a file called `report.json` is in swebench's form.
pub(crate) fn is_swebench(report: &[u8]) -> bool {
    ["\"tests_status\"", "\"patch_successfully_applied\""]
        .iter()
        .any(|key| memmem::find(report, key.as_bytes()).is_some())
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

fn tests_status(attempt: &Attempt, report: &[u8]) -> TestsStatus {
    let mut lists: TestsStatus = body(attempt.labels.instance_id.as_deref(), report).unwrap_or_default();
    lists.tests_status.take().map_or(lists, |inner| *inner)
}

pub(crate) fn statuses(attempt: &Attempt) -> Option<Statuses> {
    statuses_in(attempt, attempt.parts.get(Parts::REPORT)?)
}

pub(crate) fn statuses_in(attempt: &Attempt, report: &[u8]) -> Option<Statuses> {
    let (lists, mut statuses) =
        (tests_status(attempt, report), Statuses { are_its_lists: true, ..Statuses::default() });
    for list in [lists.fail_to_pass, lists.pass_to_pass].into_iter().flatten() {
        let List::Graded { success, failure } = list else { return None };
        statuses.passed.extend(success.into_iter().map(|name| (name, true)));
        statuses.passed.extend(failure.into_iter().map(|name| (name, false)));
    }
    Some(statuses)
}

/// The lists that the attempt's report was graded against.
pub(crate) fn lists(attempt: &Attempt) -> Lists {
    attempt.parts.get(Parts::REPORT).map_or(Lists::Unknown, |report| lists_in(attempt, report))
}

pub(crate) fn lists_in(attempt: &Attempt, report: &[u8]) -> Lists {
    let Some(instance_id) = attempt.labels.instance_id.as_deref() else { return Lists::Unknown };
    let lists = tests_status(attempt, report);
    let names = |list| match list {
        Some(List::Plain(names)) => names,
        Some(List::Graded { success, failure }) => [success, failure].concat(),
        None => Vec::new(),
    };
    let task = Task::new(instance_id.to_owned(), names(lists.fail_to_pass), names(lists.pass_to_pass))
        .with_log_parser(swebench::parser_for(instance_id).map(str::to_owned));
    if task.names().is_empty() { Lists::Lost } else { Lists::Reported(task) }
}

//! Jest's `--json`, which Vitest's `--reporter=json` follows: the counts, then `testResults`, with one for each file.

use serde::Deserialize;

use super::{Document, Format, Text, seconds};
use crate::Status;
use crate::runners::{Count, Outline, Run, SEPARATOR, fails, jest, join, vitest};

const SIGNATURES: &[&str] = &["\"numTotalTests\""];

pub(crate) static JEST: Format = Format {
    framework: jest::RUNNER.framework,
    first_keys: &["\"numFailedTestSuites\""],
    signatures: SIGNATURES,
    has_keys: |keys| has_results(keys) && !is_vitests(keys),
    read,
};
pub(crate) static VITEST: Format = Format {
    framework: vitest::RUNNER.framework,
    first_keys: &["\"numTotalTestSuites\""],
    signatures: SIGNATURES,
    has_keys: |keys| has_results(keys) && is_vitests(keys),
    read,
};

fn has_results(keys: &[&str]) -> bool {
    keys.contains(&"numTotalTests") && keys.contains(&"testResults")
}

/// Vitest counts suites as Jest does, except for those that did not load.
fn is_vitests(keys: &[&str]) -> bool {
    keys.contains(&"numTotalTestSuites") && !keys.contains(&"numRuntimeErrorTestSuites")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Case<'a> {
    ancestor_titles: Text<'a>,
    title: Text<'a>,
    status: Text<'a>,
    duration: Option<f64>,
    /// How many times Jest ran it.
    invocations: Option<u32>,
    failure_messages: Text<'a>,
}

fn read<'a>(document: &mut Document<'a, '_>, run: &mut Run<'a>) -> Option<()> {
    document.fields(|document, key| match key {
        "numTotalTests" => document.value().map(|total| run.count.total = total),
        "numPassedTests" => document.value().map(|passed| run.count.passed = passed),
        "numFailedTests" => document.value().map(|failed| run.count.failed = failed),
        "numPendingTests" | "numTodoTests" => document.value().map(|more| Count::add(&mut run.count.skipped, more)),
        "wasInterrupted" => document.value().map(|interrupted| run.stopped_early = interrupted),
        "testResults" => document.array(|document| read_file(document, run)),
        _ => document.skip(),
    })
}

fn read_file<'a>(document: &mut Document<'a, '_>, run: &mut Run<'a>) -> Option<()> {
    let first_row = run.rows.len();
    let [mut path, mut status, mut message] = [Text::default(); 3];
    let end = document.object(|document, key| match key {
        "name" => document.value().map(|text| path = text),
        "status" => document.value().map(|text| status = text),
        "message" => document.value().map(|text| message = text),
        "assertionResults" => document.array(|document| document.value().map(|case| record(&case, document, run))),
        _ => document.skip(),
    });
    // The file is named after its tests.
    let path = Outline::bounded(document.text(path));
    for row in &mut run.rows[first_row..] {
        row.test.id = join([path, row.test.id], SEPARATOR, document.input.arena);
    }
    if document.text(status) == "failed" && !run.rows[first_row..].iter().any(|row| fails(row.test.status)) {
        let failure = run.did_not_load(path, &document.line);
        run.failures[failure].raised = document.raised([message]);
    }
    end
}

fn record<'a>(case: &Case<'a>, document: &Document<'a, '_>, run: &mut Run<'a>) {
    let titles = case.ancestor_titles.list().into_iter().chain([case.title]).map(|title| document.text(title).trim());
    let status = match document.text(case.status) {
        "passed" => Status::Passed,
        "failed" => Status::Failed,
        _ => Status::Skipped,
    };
    let row = run.record(join(titles, SEPARATOR, document.input.arena), status, &document.line, seconds(case.duration));
    let messages = case.failure_messages.list();
    // Vitest gives no number of tries, but keeps the errors of a test that passed in the end.
    let failed_tries = messages.iter().filter(|message| status == Status::Passed && message.0.is_some()).count();
    run.rows[row].test.retries =
        case.invocations.map_or(u32::try_from(failed_tries).unwrap_or(u32::MAX), |tries| tries.saturating_sub(1));
    if fails(status) {
        run.rows[row].raised = document.raised(messages.into_iter().take(1));
    }
}

//! The Common Test Report Format: `{"reportFormat":"CTRF","results":{"tool":…,"summary":…,"tests":[…]}}`.

use serde::Deserialize;

use super::{Document, Format, Text, seconds};
use crate::runners::{Count, Framework, Run, SEPARATOR, fails, join};
use crate::{Status, pytest};

pub(crate) static FORMAT: Format = Format {
    framework: Framework::named("ctrf"),
    first_keys: &["\"reportFormat\"", "\"results\""],
    signatures: &["\"CTRF\"", "\"tool\""],
    has_keys: |keys| keys.contains(&"results"),
    read,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    tests: Option<u32>,
    passed: Option<u32>,
    failed: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Case<'a> {
    name: Text<'a>,
    /// A string before version 1, and then a list.
    suite: Text<'a>,
    status: Text<'a>,
    /// The runner's own word, where the format has none for it.
    #[serde(rename = "rawStatus", alias = "raw_status")]
    raw_status: Text<'a>,
    duration: Option<f64>,
    retries: Option<u32>,
    message: Text<'a>,
    trace: Text<'a>,
}

fn read<'a>(document: &mut Document<'a, '_>, run: &mut Run<'a>) -> Option<()> {
    document.fields(|document, key| match key {
        "results" if document.rest().trim_start().starts_with('{') => document.object(|document, key| match key {
            "summary" => document.value().map(|Summary { tests, passed, failed }| {
                run.count = Count { total: tests, passed, failed, ..Count::default() }
            }),
            "tests" => document.array(|document| document.value().map(|case| record(&case, document, run))),
            _ => document.skip(),
        }),
        _ => document.skip(),
    })
}

fn record<'a>(case: &Case<'a>, document: &Document<'a, '_>, run: &mut Run<'a>) {
    let name = document.text(case.name).trim();
    let suites: Vec<_> = case.suite.list().into_iter().map(|suite| document.text(suite).trim()).collect();
    // Some reporters spell the suite out in the name: `tests/test_cart.py::test_adds`, `cart.test.js: cart > adds`.
    let is_in_name =
        suites.first().and_then(|suite| name.strip_prefix(suite)).is_some_and(|rest| rest.starts_with(':'));
    let id = if is_in_name { name } else { join(suites.into_iter().chain([name]), SEPARATOR, document.input.arena) };
    let status = match (document.text(case.status), document.text(case.raw_status)) {
        ("failed", _) => Status::Failed,
        ("passed", "xpassed" | "xpass") => Status::Xpassed,
        ("passed", _) => Status::Passed,
        (_, "xfailed" | "xfail") => Status::Xfailed,
        // `skipped`, `pending` and `other`, which is what a `test.todo` gets.
        _ => Status::Skipped,
    };
    let row = run.record(id, status, &document.line, seconds(case.duration));
    run.rows[row].test.retries = case.retries.unwrap_or(0);
    run.rows[row].test.never_ran = status == Status::Xfailed
        && [case.message, case.trace].into_iter().any(|reason| pytest::says_not_run(document.text(reason)));
    if fails(status) {
        run.rows[row].raised = match name.contains(".py::") {
            true => pytest::raised(document.text(case.trace), document.line.number, document.input.arena),
            false => document.raised([case.message, case.trace]),
        };
    }
}

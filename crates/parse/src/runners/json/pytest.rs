//! The pytest-json-report plugin: `summary`, `collectors`, then `tests`, each with its three phases.

use serde::Deserialize;

use super::{Document, Format, Text};
use crate::runners::{Count, Run, fails};
use crate::{FailureKind, Raised, Status, Test, pytest};

pub(crate) static FORMAT: Format = Format {
    framework: pytest::RUNNER.framework,
    first_keys: &["\"created\""],
    signatures: &["\"exitcode\""],
    has_keys: |keys| ["created", "exitcode", "summary"].iter().all(|key| keys.contains(key)),
    read,
};

/// pytest's exit codes for a run that was interrupted, and for its own error.
const STOPPED: [i32; 2] = [2, 3];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    total: u32,
    failed: u32,
    error: u32,
    collected: u32,
    deselected: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Collector<'a> {
    nodeid: Text<'a>,
    outcome: Text<'a>,
    longrepr: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Case<'a> {
    nodeid: Text<'a>,
    outcome: Text<'a>,
    setup: Phase<'a>,
    call: Phase<'a>,
    teardown: Phase<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Phase<'a> {
    outcome: Text<'a>,
    duration: Option<f64>,
    crash: Option<Crash<'a>>,
    longrepr: Text<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Crash<'a> {
    message: Text<'a>,
}

fn read<'a>(document: &mut Document<'a, '_>, run: &mut Run<'a>) -> Option<()> {
    let (mut summary, mut exit_code, mut has_tests) = (Summary::default(), 0, false);
    let mut summary_line = document.line.number;
    document.fields(|document, key| match key {
        "exitcode" => document.value().map(|code| exit_code = code),
        "summary" => document.value().map(|read| (summary, summary_line) = (read, document.line.number)),
        "collectors" => document.array(|document| {
            let collector: Collector<'a> = document.value()?;
            if document.text(collector.outcome) == "failed" {
                let raised =
                    pytest::raised(document.text(collector.longrepr), document.line.number, document.input.arena);
                run.fail(document.text(collector.nodeid), FailureKind::Collection, raised);
            }
            Some(())
        }),
        "tests" => {
            has_tests = true;
            document.array(|document| document.value().map(|case| record(&case, document, run)))
        }
        _ => document.skip(),
    })?;
    // Its figures by status are of each test's last phase, and the rows are of the phase that decided.
    run.count = Count { total: Some(summary.total), ..Count::default() };
    let failures = run.failures.len().max(run.rows.iter().filter(|row| fails(row.test.status)).count());
    run.unread_failures = (summary.failed.saturating_add(summary.error) as usize > failures).then_some(summary_line);
    // `--json-report-summary` leaves the tests out.
    run.hides_passes = !has_tests && summary.total > 0;
    let stopped_at_failure = exit_code == 1 && summary.total < summary.collected.saturating_sub(summary.deselected);
    run.stopped_early = STOPPED.contains(&exit_code) || stopped_at_failure;
    Some(())
}

fn record<'a>(case: &Case<'a>, document: &Document<'a, '_>, run: &mut Run<'a>) {
    let (id, outcome) = (document.text(case.nodeid), document.text(case.outcome));
    let [setup, call, teardown] = [&case.setup, &case.call, &case.teardown].map(|phase| document.text(phase.outcome));
    // The plugin keeps the last outcome that is not a pass, which is `rerun` for a test that passed in the end.
    let status = match (outcome, setup, call) {
        ("xfailed", ..) => Status::Xfailed,
        ("xpassed", ..) => Status::Xpassed,
        (_, "failed", _) => Status::Error,
        ("failed", ..) | (_, _, "failed") => Status::Failed,
        ("error", ..) => Status::Error,
        (_, "passed" | "", "passed") if teardown != "failed" => Status::Passed,
        ("skipped", ..) => Status::Skipped,
        // The run ended before this test did.
        _ => return,
    };
    let retries = u32::from(outcome == "rerun");
    let reasons = [case.setup.longrepr, case.setup.crash.unwrap_or_default().message];
    let never_ran =
        status == Status::Xfailed && reasons.into_iter().any(|text| pytest::says_not_run(document.text(text)));
    run.report(Test {
        duration: case.call.duration,
        retries,
        never_ran,
        ..Test::new(id, status, document.line.number)
    });
    for (phase, outcome) in [(&case.setup, setup), (&case.call, call), (&case.teardown, teardown)] {
        if fails(status) && outcome == "failed" {
            run.fail(id, FailureKind::Test, phase.raised(document));
        }
    }
}

impl<'a> Phase<'a> {
    fn raised(&self, document: &Document<'a, '_>) -> Raised<'a> {
        let (line, arena) = (document.line.number, document.input.arena);
        let raised = pytest::raised(document.text(self.longrepr), line, arena);
        // With `--tb=no` there is only the message.
        let message = self.crash.filter(|_| raised.exception.or(raised.message).is_none());
        message.map_or(raised, |crash| pytest::raised(document.text(crash.message), line, arena))
    }
}

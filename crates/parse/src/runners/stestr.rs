//! stestr, and the `subunit-trace` that it grew from. Each result has a line, which starts with its worker's number.

use super::{BuiltIn, Closes, Count, Framework, Input, Naming, Run, raised_at};
use crate::lines::{Line, Lines};
use crate::{FailureKind, Raised, Status, Test, traceback};

const DISCOVERY: &str = "Failures during discovery";
const FIXTURES: [&str; 4] = ["setUpClass (", "tearDownClass (", "setUpModule (", "tearDownModule ("];

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { naming: Naming::DottedPaths, closes: Closes::Always, ..Framework::named("stestr") },
    signs: &["] ... ", "Sum of execute time", DISCOVERY],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    line.starts_with('{') && result_line(line).is_some() || line == DISCOVERY
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let is_discovery = input.lines.first().is_some_and(|line| line.text == DISCOVERY);
    vec![if is_discovery { read_discovery(input) } else { read_results(input) }]
}

/// One result. A test that fails and then errors in its clean-up has two, and stestr counts both.
struct Outcome<'a> {
    name: &'a str,
    /// None for a test whose worker died. It has failed, but only the total counts it.
    status: Option<Status>,
    seconds: Option<f64>,
}

fn read_results<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut run = input.new_run();
    let lines = input.lines;
    let totals = lines.iter().position(|line| ran_line(line.text).is_some()).unwrap_or(lines.len());
    // The failures are printed again at the end, with all that their tests captured.
    let is_recap = |line: &Line<'_>| line.text.starts_with("Failed ") && line.text.ends_with(" tests - output below:");
    let progress = &lines[..lines[..totals].iter().position(is_recap).unwrap_or(totals)];
    let results: Vec<_> = (0..).zip(progress).filter_map(|(at, line)| Some((at, result_line(line.text)?))).collect();

    let mut shown = Count::of([]);
    for (index, (at, outcome)) in results.iter().enumerate() {
        let line = &progress[*at];
        let attached = &progress[at + 1..results.get(index + 1).map_or(progress.len(), |(next, _)| *next)];
        run.claim(line);
        // Only a pass that a test printed can stand beside another result of the same test.
        let earlier = run.test(outcome.name).map(|test| test.status);
        match outcome.status {
            None => {
                let message = Some("its worker exited before the test had a result");
                run.stopped_early = true;
                run.report(Test::new(outcome.name, Status::Failed, line.number));
                run.fail(outcome.name, FailureKind::Test, Raised { message, ..raised_at(line) });
            }
            Some(Status::Passed) if earlier.is_some_and(|earlier| earlier != Status::Passed) => {
                run.note(line.number..=line.number, "this test already has another result");
                continue;
            }
            Some(status) => {
                if earlier == Some(Status::Passed) && status != Status::Passed {
                    shown.passed = shown.passed.map(|passed| passed.saturating_sub(1));
                    shown.total = shown.total.map(|total| total.saturating_sub(1));
                }
                let figure = match status {
                    Status::Passed => &mut shown.passed,
                    Status::Skipped => &mut shown.skipped,
                    _ => &mut shown.failed,
                };
                Count::add(figure, 1);
                record(&mut run, outcome, status, (line, attached), input);
            }
        }
        Count::add(&mut shown.total, 1);
    }
    run.shown = Some(shown);
    match lines.get(totals) {
        Some(_) => read_totals(&mut run, &lines[totals..]),
        None => {
            // This run has looked for its count past these, so no other may start on one.
            lines.iter().rfind(|line| opens(line.text)).into_iter().for_each(|line| run.claim(line));
            doubt_unchecked(&mut run);
        }
    }
    run
}

/// Adds the row of a test, or the failure of a fixture: `setUpClass (shop.CartTests)`.
fn record<'a>(
    run: &mut Run<'a>,
    outcome: &Outcome<'a>,
    status: Status,
    (line, attached): (&Line<'a>, &[Line<'a>]),
    input: Input<'a, '_>,
) {
    let fixture = FIXTURES.iter().find_map(|fixture| outcome.name.strip_prefix(fixture)?.strip_suffix(')'));
    if fixture.is_none() {
        run.report(Test { duration: outcome.seconds, ..Test::new(outcome.name, status, line.number) });
    }
    if status != Status::Failed {
        return;
    }
    let start = attached.iter().position(|line| line.text.starts_with("Captured traceback"));
    let raised = start.and_then(|start| traceback::indented(attached[start..].iter().copied(), input.arena));
    let kind = if fixture.is_some() { FailureKind::Collection } else { FailureKind::Test };
    run.fail(fixture.unwrap_or(outcome.name), kind, raised.unwrap_or(raised_at(line)));
}

/// Reads the count. An expected failure is printed as `ok` and an unexpected success as `FAILED`, and each is
/// counted so.
///
/// ```text
/// Ran: 5 tests in 0.0415 sec.
///  - Passed: 2
///  - Expected Fail: 1
/// ```
fn read_totals<'a>(run: &mut Run<'a>, lines: &[Line<'a>]) {
    let Some((ran, figures)) = lines.split_first() else { return };
    run.count.total = ran_line(ran.text);
    run.close(ran);
    for line in figures {
        let figure = line.text.strip_prefix(" - ").and_then(|text| text.split_once(": "));
        let Some((label, Ok(number))) = figure.map(|(label, number)| (label, number.trim_end().parse())) else { break };
        let figure = match label {
            "Passed" | "Expected Fail" => &mut run.count.passed,
            "Skipped" => &mut run.count.skipped,
            _ => &mut run.count.failed,
        };
        Count::add(figure, number);
        run.claim(line);
    }
}

/// A test's output comes just before its result, so the last pass of a log that was cut may be that output.
fn doubt_unchecked(run: &mut Run<'_>) {
    let last = run.rows.last().map(|row| row.test).filter(|test| test.status == Status::Passed);
    if let Some(test) = last {
        run.doubt(test.line, "a test may have printed this, and the run has no count to check it against", [test.id]);
    }
}

/// Reads the modules that did not import. stestr then runs no test at all.
///
/// ```text
/// Failures during discovery
/// =========================
/// --- import errors ---
/// Failed to import test module: shop.test_cart
/// ```
fn read_discovery<'a>(input: Input<'a, '_>) -> Run<'a> {
    const FAILED: &str = "Failed to import test module: ";
    let mut run = input.new_run();
    let is_end =
        |line: &Line<'_>| line.text.starts_with("The above traceback was encountered during") || opens(line.text);
    let lines = &input.lines[1..];
    let lines = &lines[..lines.iter().position(is_end).unwrap_or(lines.len())];
    for module in lines.chunk_by(|_, next| !next.text.starts_with(FAILED)) {
        let (Some(first), Some(last)) = (module.first(), module.last()) else { continue };
        let Some(name) = first.text.strip_prefix(FAILED) else { continue };
        let raised = traceback::read(Lines::new(input.text_between(first.text, last), first.number), input.arena);
        run.claim_lines(first.number, raised.map_or(first.number, |raised| raised.line));
        run.fail(name.trim_end(), FailureKind::Collection, raised.unwrap_or(raised_at(first)));
    }
    run
}

/// Reads `{0} shop.CartTests.test_adds [0.000111s] ... ok` or `{1} shop.CartTests.test_ships ... SKIPPED: no network`.
///
/// Output that lacked a newline may stand before it. What a test captured is indented, and so holds no result.
fn result_line(line: &str) -> Option<Outcome<'_>> {
    let (before, text) = line.split_once("} ").filter(|_| !line.starts_with("    "))?;
    let (_, worker) = before.rsplit_once('{')?;
    worker.parse::<u32>().ok()?;
    if let Some((name, _)) = text.split_once(" ... SKIPPED") {
        return Some(Outcome { name, status: Some(Status::Skipped), seconds: None });
    }
    let (timed, word) = text.trim_end().rsplit_once("] ... ")?;
    let (name, time) = timed.rsplit_once(" [")?;
    let status = match word {
        "ok" => Some(Status::Passed),
        "FAILED" => Some(Status::Failed),
        "inprogress" | "unknown" => None,
        _ => return None,
    };
    let seconds = time.split_once('s').and_then(|(seconds, _)| seconds.parse().ok());
    Some(Outcome { name, status, seconds: seconds.filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0) })
}

/// Reads `Ran: 5 tests in 0.0415 sec.`
fn ran_line(line: &str) -> Option<u32> {
    line.strip_prefix("Ran: ")?.split_once(" tests in ")?.0.parse().ok()
}

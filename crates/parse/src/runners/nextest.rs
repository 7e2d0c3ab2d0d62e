//! cargo-nextest: a line for each try of each test, with a failed one's output under it, and then the summary.

use foldhash::HashMap;
use nom::bytes::complete::tag;
use nom::character::complete::{space1, u32};
use nom::{IResult, Parser};

use super::panic::Panic;
use super::words::figure;
use super::{BuiltIn, Count, Framework, Input, Run, SEPARATOR, fails, join, raised_at};
use crate::lines::Line;
use crate::{Raised, Status};

/// Statuses are right-aligned to this width, which tells them from indented output.
const STATUS_WIDTH: usize = 12;

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { flag: Some("--status-level=pass"), ..Framework::named("nextest") },
    signs: &[" tests across ", " test across "],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    let parsed: IResult<&str, _> = (space1, tag("Starting "), u32, tag(" test")).parse(line);
    parsed.is_ok_and(|(rest, _)| rest.contains(" across "))
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let mut run = input.new_run();
    let mut rows: HashMap<&str, usize> = HashMap::default();
    // The failed test whose output is being printed. With `--no-capture` the output comes first.
    let (mut failing, mut panic): (Option<usize>, _) = (None, Panic::default());
    let mut is_uncaptured = false;
    for line in input.lines.iter().skip(1).take_while(|line| !opens(line.text)) {
        let Some((word, time, rest)) = status_line(line.text) else {
            let is_quoted = line.text.starts_with("  ") || line.text.starts_with("--- ST") || failing.is_some();
            if run.closed.is_some() && (line.text.starts_with("error: test run failed") || !is_quoted) {
                break;
            }
            panic.read(&Line { text: line.text.trim_start(), ..*line });
            if let Some((row, raised)) = failing.zip(panic.raised) {
                run.claim(line);
                run.rows[row].raised = raised;
            }
            continue;
        };
        let printed = std::mem::take(&mut panic).raised.filter(|_| is_uncaptured);
        is_uncaptured |= word == "START";
        failing = None;
        run.claim(line);
        if word == "Summary" {
            (run.count, run.stopped_early) = count(rest);
            run.close(line);
        } else if let Some(((status, tries), id)) = outcome(word, time).zip(id(rest, input)) {
            let seconds = time.strip_suffix('s').and_then(|seconds| seconds.parse().ok());
            let row = *rows.entry(id).or_insert_with(|| run.record(id, status, line, seconds));
            let earlier = run.rows[row].test;
            // The lines after the summary only say it again.
            if earlier.line != line.number
                && run.closed.is_none()
                && !word.starts_with("FLKY-FL")
                && (fails(earlier.status) && tries > 1 || fails(status))
            {
                run.retry(row, status, line, seconds);
            }
            let row_of_test = &mut run.rows[row];
            // Under `flaky-result = "fail"`, `TRY 2 PASS` is followed after the summary by `FLKY-FL 2/2`.
            if fails(status) && !fails(row_of_test.test.status) {
                let test = &mut row_of_test.test;
                test.status = status;
                test.line = line.number;
                test.first_line = line.number;
            }
            row_of_test.test.retries = row_of_test.test.retries.max(tries.saturating_sub(1));
            if fails(status) && row_of_test.test.line == line.number {
                let message = word.rsplit(' ').find(|word| !word.contains('/')).filter(|word| *word != "FAIL");
                row_of_test.raised = printed.unwrap_or(Raised { message, ..raised_at(line) });
            }
            failing = Some(row).filter(|_| fails(status) && !is_uncaptured);
        }
    }
    vec![run]
}

/// Reads `  TRY 2 PASS [   0.027s] (1/5) lock tests::acquires` into the status, the time and the rest.
fn status_line(line: &str) -> Option<(&str, &str, &str)> {
    let (word, rest) = line.split_once(" [")?;
    let (time, rest) = rest.split_once("] ")?;
    let is_aligned = word.len() == STATUS_WIDTH || word.starts_with("TRY ") || word.starts_with("FLKY-FL ");
    let (word, time) = (word.trim_start(), time.trim());
    let is_status = word == "Summary" || word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
    (is_aligned && is_status && (time.is_empty() || time.ends_with('s'))).then_some((word, time, rest.trim()))
}

/// The status that a line gives, and which try it was. None for a test that is still running.
fn outcome(word: &str, time: &str) -> Option<(Status, u32)> {
    let tried = word.strip_prefix("TRY ").and_then(|rest| rest.split_once(' '));
    let (tries, word) = tried.or(word.strip_prefix("FLAKY ").map(|tries| (tries, "PASS"))).unwrap_or(("1", word));
    let status = match word.split(' ').next()? {
        "SKIP" => Status::Skipped,
        "START" | "RETRY" | "DELAY" | "SETUP" => return None,
        _ if time.is_empty() || time.starts_with('>') => return None,
        "PASS" | "LEAK" | "SLOW" | "TIMEOUT-PASS" | "TMPASS" | "SLOW+TMPASS" => Status::Passed,
        // `FAIL`, `TIMEOUT`, the name of a signal, and their short forms.
        _ => Status::Failed,
    };
    Some((status, tries.split('/').next()?.parse().ok()?))
}

/// `lock > tests::acquires`, from `(1/5) lock tests::acquires`.
fn id<'a>(mut text: &'a str, input: Input<'a, '_>) -> Option<&'a str> {
    // A stress run adds `[2/3]`.
    while text.starts_with(['(', '[']) {
        text = text.split_once([')', ']'])?.1.trim_start();
    }
    let (binary, name) = text.split_once(' ')?;
    Some(join([binary, name.trim_start()], SEPARATOR, input.arena))
}

/// Reads `4/5 tests run: 2 passed (1 flaky), 1 failed, 1 timed out, 1 skipped`, and whether some did not run.
fn count(text: &str) -> (Count, bool) {
    let (ran, figures) = text.split_once(" run: ").unwrap_or(("", text));
    let figures: String = figures.split(" (").map(|part| part.split_once(')').map_or(part, |(_, rest)| rest)).collect();
    let [passed, failed, skipped] = [&["passed"][..], &["failed", "exec failed", "timed out"], &["skipped"]]
        .map(|labels| Some(figure(&figures, labels)));
    (Count { passed, failed, skipped, ..Count::default() }, ran.contains('/'))
}

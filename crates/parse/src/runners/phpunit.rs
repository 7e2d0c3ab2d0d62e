//! PHPUnit: the TestDox list of every test, or else the numbered lists of those that failed.

use super::trace::describe;
use super::words::{figure, numbered};
use super::{Count, Input, Outline, Run, Runner, SEPARATOR, Subject, holds_any, join, raised_at};
use crate::Status;
use crate::lines::Line;

pub(super) struct PhpUnit;

impl Runner for PhpUnit {
    fn name(&self) -> &str {
        "phpunit"
    }

    fn flag(&self) -> Option<&str> {
        Some("--testdox")
    }

    fn shows_in(&self, text: &str) -> bool {
        holds_any(text, &["PHPUnit "])
    }

    fn opens(&self, line: &str) -> bool {
        version(line).is_some()
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        vec![read(input)]
    }
}

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut run = input.new_run();
    run.version = input.lines.first().and_then(|line| version(line.text));
    let (mut class, mut subject) = ("", Subject::Nothing);
    let (mut is_testdox, mut in_recap) = (false, false);
    // The status of the tests in the numbered list being read.
    let mut listed = None;
    for [previous, line] in input.lines.array_windows().take_while(|[_, line]| version(line.text).is_none()) {
        let text = line.text.trim_end();
        if let Some(count) = count(text) {
            (run.count, run.crash) = (count, None);
            run.close(line);
            break;
        } else if let Some((status, title)) = result(text).filter(|_| !in_recap) {
            let id = join([class, title], SEPARATOR, input.arena);
            (subject, is_testdox) = (Subject::Test(run.record(id, status, line, None)), true);
        } else if let Some(quoted) = text.trim_start().strip_prefix('│') {
            run.describe(subject, &Line { text: quoted, ..*line });
        } else if text.starts_with("Summary of ") || text.starts_with("There w") && text.ends_with(':') {
            (in_recap, subject, listed) = (true, Subject::Nothing, list_status(text).filter(|_| !is_testdox));
        } else if let Some(((_, name), status)) = numbered(text).filter(|(_, name)| name.contains("::")).zip(listed) {
            subject = Subject::Test(run.record(without_arguments(name), status, line, None));
        } else if let Some((_, message)) = text.split_once("Fatal error: ").filter(|_| !in_recap) {
            let message = Line { text: message.trim_start().trim_start_matches("Uncaught "), ..*line };
            describe(run.crash.get_or_insert(raised_at(line)), &message);
        } else if in_recap {
            run.describe(subject, line);
        } else if previous.number.saturating_add(1) < line.number && !text.starts_with(' ') {
            // `Cart (Shop\Cart)`, which has a blank line above it.
            let short = text.strip_suffix(')').and_then(|text| text.rsplit_once(" (")).map_or(text, |(short, _)| short);
            class = Outline::bounded(short);
        }
    }
    run
}

/// Reads `PHPUnit 9.6.7 by Sebastian Bergmann and contributors.`
fn version(line: &str) -> Option<&str> {
    let (version, credit) = line.strip_prefix("PHPUnit ")?.split_once(' ')?;
    (version.starts_with(|c: char| c.is_ascii_digit()) && credit.starts_with(['b', '#'])).then_some(version)
}

/// Reads ` ✔ Adds items`. A risky test, or one with a warning, has passed.
fn result(text: &str) -> Option<(Status, &str)> {
    let (mark, title) = text.strip_prefix(' ')?.split_once(' ')?;
    let status = match mark {
        "✔" | "☢" | "⚠" => Status::Passed,
        "✘" => Status::Failed,
        "↩" | "∅" => Status::Skipped,
        _ => return None,
    };
    // `--verbose` adds ` [0.52 ms]`.
    Some((
        status,
        title.strip_suffix(" ms]").and_then(|title| title.rsplit_once(" [")).map_or(title, |(title, _)| title).trim(),
    ))
}

/// Reads `There were 2 failures:`. The lists of risky and skipped tests give nothing.
fn list_status(heading: &str) -> Option<Status> {
    match heading.splitn(4, ' ').last()? {
        "failure:" | "failures:" => Some(Status::Failed),
        "error:" | "errors:" => Some(Status::Error),
        _ => None,
    }
}

/// Cuts `(2)` from `CartTest::testFits with data set "too big" (2)`.
fn without_arguments(name: &str) -> &str {
    let end = match name.split_once(" with data set ") {
        Some((_, set)) if set.starts_with('#') => name.find(" ("),
        Some(_) => name.find("\" (").map(|quote| quote + 1),
        None => None,
    };
    &name[..end.unwrap_or(name.len())]
}

/// Reads `OK (9 tests, 5 assertions)` or `Tests: 9, Assertions: 5, Errors: 1, Failures: 2.`
fn count(text: &str) -> Option<Count> {
    let is_count = text.starts_with("Tests: ") && text.contains(", Assertions: ") || text == "No tests executed!";
    let text = text.strip_prefix("OK (").filter(|text| text.contains(" assertion")).or(is_count.then_some(text))?;
    Some(Count {
        passed: None,
        failed: Some(figure(text, &["Errors", "Failures"])),
        skipped: Some(figure(text, &["Skipped", "Incomplete"])),
        total: Some(figure(text, &["Tests", "tests", "test"])),
        ..Count::default()
    })
}

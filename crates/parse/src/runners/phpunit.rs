//! PHPUnit: the TestDox list of every test, or else the numbered lists of those that failed.

use bumpalo::Bump;
use foldhash::HashMap;

use super::trace::describe;
use super::words::{figure, numbered};
use super::{BuiltIn, Closes, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, Subject, join, raised_at};
use crate::lines::Line;
use crate::{Failure, FailureKind, Status};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--testdox"),
        seed: Some(("\nRandom Seed: ", "--order-by=random --random-order-seed=")),
        naming: Naming::Testdox,
        closes: Closes::WhenRunAlone,
        ..Framework::named("phpunit")
    },
    signs: &["PHPUnit "],
    opens: |line| version(line).is_some(),
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut run = input.new_run();
    run.version = input.lines.first().and_then(|line| version(line.text));
    let (mut class, mut subject) = ("", Subject::Nothing);
    let (mut is_testdox, mut in_recap, mut is_compact) = (false, false, false);
    // The status of the tests in the numbered list being read.
    let mut listed = None;
    let mut retries = HashMap::default();
    for [previous, line] in input.lines.array_windows().take_while(|[_, line]| version(line.text).is_none()) {
        let text = line.text.trim_end();
        let item = numbered(text).map(|(_, name)| name).zip(listed).or_else(|| compact_heading(text));
        if let Some(count) = count(text) {
            run.crash = None;
            // Each version counts the tests of a class that could not be set up in its own way.
            match run.failures.is_empty() {
                true => run.count = count,
                false => run.hides_passes = !is_testdox,
            }
            run.close(line);
            break;
        } else if let Some((status, title)) = result(text).filter(|_| !in_recap) {
            let id = join([class, title], SEPARATOR, input.arena);
            subject = Subject::Test(run.record(id, status, line, None));
            is_testdox = true;
        } else if let Some(quoted) = text.trim_start().strip_prefix(['│', '├']) {
            run.describe(subject, &Line { text: quoted, ..*line });
        } else if ["Summary of ", "There w", "These "].iter().any(|start| text.starts_with(start))
            && text.ends_with(':')
        {
            in_recap = true;
            subject = Subject::Nothing;
            listed = list(text);
        } else if let Some((name, tries)) = retried(previous, text).filter(|_| in_recap && listed.is_none()) {
            retries.insert(testdox_letters(name), (tries, line));
        } else if let Some((name, kind)) = item.filter(|(name, _)| name.contains("::") || !name.contains(' ')) {
            is_compact |= listed.is_none();
            subject = match kind {
                List::Tests(status) if name.contains("::") && !is_testdox => {
                    Subject::Test(run.record(without_arguments(name, input.arena), status, line, None))
                }
                List::Tests(_) if name.contains("::") => Subject::Nothing,
                List::Tests(_) | List::Classes => Subject::Other(run.did_not_load(name, line)),
            };
        } else if let Some((_, message)) = text.split_once("Fatal error: ").filter(|_| !in_recap) {
            let message = Line { text: message.trim_start().trim_start_matches("Uncaught "), ..*line };
            describe(run.crash.get_or_insert(raised_at(line)), &message);
        } else if in_recap || is_compact {
            run.describe(subject, line);
        } else if previous.number.saturating_add(1) < line.number && !text.starts_with(' ') {
            // `Cart (Shop\Cart)`, which has a blank line above it.
            let short = text.strip_suffix(')').and_then(|text| text.rsplit_once(" (")).map_or(text, |(short, _)| short);
            class = Outline::bounded(short);
        }
    }
    for test in run.rows.iter_mut().map(|row| &mut row.test).filter(|_| !retries.is_empty()) {
        if let Some(&(tries, line)) = retries.get(&letters(test.id)) {
            test.retries = tries;
            run.failures.push(Failure { test_id: test.id, kind: FailureKind::Retry, raised: raised_at(line) });
        }
    }
    run
}

/// Reads a test and its failed tries from the list that `--retry` adds:
///
/// ```text
/// 1) LockTest::testAcquires
/// 1 failed attempt
/// ```
fn retried<'a>(previous: &Line<'a>, text: &str) -> Option<(&'a str, u32)> {
    let tries = text.trim_end_matches('s').strip_suffix(" failed attempt")?.parse().ok()?;
    Some((numbered(previous.text)?.1, tries))
}

/// The [`letters`] of `Lock > Acquires it`, which is what TestDox calls `Shop\LockTest::testAcquiresIt`.
fn testdox_letters(name: &str) -> String {
    let (class, method) = name.split_once("::").unwrap_or(("", name));
    let class = class.rsplit('\\').next().unwrap_or(class);
    letters(class.strip_suffix("Test").unwrap_or(class)) + &letters(method.strip_prefix("test").unwrap_or(method))
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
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

/// What a list after the results names.
#[derive(Clone, Copy)]
enum List {
    Tests(Status),
    /// Classes whose set-up, teardown or data provider failed.
    Classes,
}

/// Reads `There were 2 failures:`. The lists of risky and skipped tests give nothing.
fn list(heading: &str) -> Option<List> {
    match heading.splitn(4, ' ').last()? {
        "failure:" | "failures:" => Some(List::Tests(Status::Failed)),
        "error:" | "errors:" => Some(List::Tests(Status::Error)),
        // `These before-first-test methods errored:`
        "errored:" | "failed:" | "PHPUnit error:" | "PHPUnit errors:" => Some(List::Classes),
        _ => None,
    }
}

/// Reads `--- FAILURE: Shop\CartTest::testRounds`, which `--compact` prints.
fn compact_heading(text: &str) -> Option<(&str, List)> {
    let failure = text.strip_prefix("--- FAILURE: ").map(|name| (name, Status::Failed));
    let (name, status) = failure.or_else(|| Some((text.strip_prefix("--- ERROR: ")?, Status::Error)))?;
    Some((name, List::Tests(status)))
}

/// `CartTest::testFits with data set "too big"`, from that with ` (2)` after it or from `CartTest::testFits@too big with data (2)`.
fn without_arguments<'a>(name: &'a str, arena: &'a Bump) -> &'a str {
    if let Some((_, set)) = name.split_once(" with data set ") {
        let end = if set.starts_with('#') { name.find(" (") } else { name.find("\" (").map(|quote| quote + 1) };
        return &name[..end.unwrap_or(name.len())];
    }
    let name = name.split(" with data (").next().unwrap_or(name);
    match name.find(['#', '@']).map(|at| name.split_at(at)) {
        Some((method, set)) if set.starts_with('#') => join([method, " with data set ", set], "", arena),
        Some((method, set)) => join([method, " with data set \"", &set[1..], "\""], "", arena),
        None => name,
    }
}

/// Reads `OK (9 tests, 5 assertions)` or `Tests: 9, Assertions: 5, Errors: 1, Failures: 2.`
fn count(text: &str) -> Option<Count> {
    let is_count = text.starts_with("Tests: ") && text.contains(", Assertions: ") || text == "No tests executed!";
    let text = ["OK (", "FAILURES (", "ERRORS ("]
        .iter()
        .find_map(|word| text.strip_prefix(word)?.strip_suffix(')'))
        .filter(|text| text.contains(" assertion"))
        .or(is_count.then_some(text))?;
    Some(Count {
        passed: None,
        failed: Some(figure(text, &["Errors", "Failures", "error", "errors", "failure", "failures"])),
        skipped: Some(figure(text, &["Skipped", "Incomplete", "skipped", "incomplete"])),
        total: Some(figure(text, &["Tests", "tests", "test"])),
        ..Count::default()
    })
}

//! Twisted's `trial`: its tree of tests, then a report in which each test's id follows its traceback, then a count.

mod tree;

use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::Finder;

use self::tree::Tree;
use super::{BuiltIn, Closes, Count, Framework, Input, Naming, Placement, Run, fails, raised_at};
use crate::count::count;
use crate::lines::{Line, Lines};
use crate::{FailureKind, Raised, Status, Test, traceback};

/// How wide its rules are. Those of `unittest` are 70 wide.
const WIDTH: usize = 79;

static RAN: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("-\nRan "));

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--reporter=verbose"),
        programs: &["trial", "trial3", "twisted.trial"],
        naming: Naming::DottedPaths,
        closes: Closes::Always,
        ..Framework::named("trial")
    },
    placement: Placement::Section,
    signs: &["Ran "],
    opens: |line| line.ends_with(']') && tree::is_result(line),
    read,
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let (mut runs, mut rest, mut search) = (Vec::new(), input.section, input.section);
    while let Some(rule) = search.next_with(&RAN) {
        let Some(closing) = closing(rule.text, search) else { continue };
        runs.push(read_run(rest.split_before(rule.number), Some(closing), input));
        rest.skip_past(closing.last_line);
    }
    runs.extend(Some(read_run(rest, None, input)).filter(|run| run.span().is_some()));
    runs
}

/// The end of a run.
#[derive(Clone, Copy)]
struct Closing {
    count: Count,
    line: u32,
    last_line: u32,
}

/// Whether a count of `Ran 4 tests`, at the start of `lines` and under this rule, is trial's and not `unittest`'s.
pub(crate) fn closes(rule: &str, lines: Lines<'_>) -> bool {
    closing(rule, lines).is_some()
}

/// Reads the lines under a rule: `Ran 4 tests in 0.059s`, and then `FAILED (skips=1, failures=1, successes=2)`.
fn closing(rule: &str, mut lines: Lines<'_>) -> Option<Closing> {
    let ran = lines.next().filter(|_| is_rule(rule, '-'))?;
    let total = ran.text.strip_prefix("Ran ")?.split_once(" tests in ")?.0.parse().ok()?;
    let last = lines.take(3).find(|line| !line.text.is_empty())?;
    let figures = last.text.strip_prefix("PASSED").or_else(|| last.text.strip_prefix("FAILED"))?;
    let figures = if figures.is_empty() { "" } else { figures.strip_prefix(" (")?.strip_suffix(')')? };
    let figure = |label: &str| {
        let stated = figures.split(", ").find_map(|figure| figure.strip_prefix(label)?.strip_prefix('='));
        Some(stated.and_then(|number| number.parse().ok()).unwrap_or(0))
    };
    let count = Count {
        passed: figure("successes"),
        failed: figure("failures"),
        skipped: figure("skips"),
        errors: figure("errors"),
        xfailed: figure("expectedFailures"),
        xpassed: figure("unexpectedSuccesses"),
        retries: None,
        total: Some(total),
    };
    Some(Closing { count, line: ran.number, last_line: last.number })
}

fn is_rule(line: &str, of: char) -> bool {
    line.len() == WIDTH && line.chars().all(|c| c == of)
}

/// What the report says of one test.
#[derive(Clone, Copy)]
struct Entry<'a> {
    id: &'a str,
    status: Status,
    line: u32,
    raised: Raised<'a>,
    /// It stands for a module that did not import.
    is_module: bool,
}

fn read_run<'a>(mut lines: Lines<'a>, closing: Option<Closing>, input: Input<'a, '_>) -> Run<'a> {
    let mut run = input.new_run();
    let mut tree = Tree::default();
    let mut blocks = Vec::new();
    while let Some(line) = lines.next() {
        let flavour = || lines.peek().and_then(|next| tree::mark(next.text)).filter(|(before, _)| before.is_empty());
        // While a test is running, it is what prints any block.
        let opens_block = is_rule(line.text, '=') && !tree.is_open();
        if let Some((_, status)) = opens_block.then(flavour).flatten().filter(|&(_, mark)| mark != Status::Passed) {
            blocks.push((status, line.number, lines));
        } else if blocks.is_empty() {
            tree.read(line, input.arena);
        }
    }
    if closing.is_none() && tree.tests.iter().all(|test| test.last.is_none()) {
        return run;
    }
    let mut entries = Vec::new();
    for (index, &(status, line, mut text)) in blocks.iter().enumerate() {
        let next = blocks.get(index + 1).map(|&(_, line, _)| line);
        // Until a rule ends a block, its last lines may be part of a message.
        if next.is_some() || closing.is_some() {
            run.claim_lines(line, line);
            read_block(status, next.map_or(text, |next| text.split_before(next)), input, &mut entries);
        }
    }
    if let Some(&(_, first, _)) = blocks.first() {
        let last = closing.map_or(u32::MAX, |closing| closing.line.saturating_sub(1));
        run.note(first..=last, "in the report, which outranks the tree");
    }
    for &line in &tree.scope_lines {
        run.claim_lines(line, line);
        run.note(line..=line, "names the module or the class of the tests below");
    }
    settle(&tree, &entries, closing, &mut run);
    run
}

/// Reads a block of the report. Tests with the same text share one.
///
/// ```text
/// [FAIL]
/// Traceback (most recent call last):
///   File "shop/test_cart.py", line 12, in test_adds
/// builtins.AssertionError: no
///
/// shop.test_cart.CartTests.test_adds
/// shop.test_cart.SaleTests.test_adds
/// ```
fn read_block<'a>(status: Status, text: Lines<'a>, input: Input<'a, '_>, entries: &mut Vec<Entry<'a>>) {
    let mut ids = text;
    ids.skip_to(text.rest().trim_end().rfind("\n\n").map_or(text.rest().len(), |blank| blank + 2));
    let body = text.until(text.rest().len() - ids.rest().len());
    let raised = fails(status).then(|| traceback::read(body, input.arena).or_else(|| without_frames(body))).flatten();
    let outermost = { body }.find_map(|line| traceback::frame_line(line.text.trim_start()).ok());
    let is_module = outermost.is_some_and(|(function, (path, _))| {
        path.ends_with("trial/runner.py") && (function.starts_with(", in load") || function.starts_with(", in find"))
    });
    for line in ids.filter(|line| !line.text.is_empty()) {
        let raised = raised.unwrap_or(raised_at(&line));
        entries.push(Entry { id: line.text.trim_end(), status, line: line.number, raised, is_module });
    }
}

/// Reads an exception that a Deferred carried: `Failure: builtins.KeyError: 'till'`.
fn without_frames(mut body: Lines<'_>) -> Option<Raised<'_>> {
    let Line { text, number, .. } = body.find(|line| line.text.starts_with("Failure: "))?;
    let (class, message) = text["Failure: ".len()..].split_once(':')?;
    let message = Some(message.trim()).filter(|message| !message.is_empty());
    Some(Raised { exception: class.rsplit('.').next(), message, line: number, ..Raised::default() })
}

/// Gives each test its status. The report outranks the tree, to which tests can add marks of their own.
fn settle<'a>(tree: &Tree<'a>, entries: &[Entry<'a>], closing: Option<Closing>, run: &mut Run<'a>) {
    // The report has failures before errors, and a test with both has failed.
    let mut deciding: HashMap<&str, Entry<'a>> = HashMap::default();
    for entry in entries {
        let decider = deciding.entry(entry.id).or_insert(*entry);
        if fails(entry.status) && !fails(decider.status) {
            *decider = *entry;
        }
        if fails(entry.status) {
            let kind = if entry.is_module { FailureKind::Collection } else { FailureKind::Test };
            run.fail(entry.id, kind, entry.raised);
        }
    }
    let (mut passes, mut passes_before_errors) = (0_u32, 0_u32);
    for test in &tree.tests {
        let entry = deciding.get(test.id);
        let marked = if closing.is_some() { test.last } else { test.worst.or(test.last) };
        let outcome = match (entry, marked) {
            (Some(entry), Some((status, line))) if status == entry.status => Some((status, line)),
            (Some(entry), _) => Some((entry.status, entry.line)),
            (None, marked) => marked,
        };
        run.claim_lines(test.line, test.last.map_or(test.line, |(_, line)| line));
        let Some((status, line)) = outcome else { continue };
        passes += u32::from(status == Status::Passed);
        passes_before_errors += u32::from(status == Status::Error && test.has_passed);
        if entry.is_none_or(|entry| !entry.is_module) {
            run.report(Test { first_line: test.line, ..Test::new(test.id, status, line) });
        }
    }
    for entry in entries.iter().filter_map(|entry| deciding.get(entry.id)).filter(|entry| !entry.is_module) {
        if run.test(entry.id).is_none() {
            run.report(Test::new(entry.id, entry.status, entry.line));
        }
    }
    let last = tree.tests.last().filter(|last| !deciding.contains_key(last.id));
    let Some(Closing { count: said, line, last_line }) = closing else {
        if let Some((test, (Status::Passed, line))) = last.and_then(|test| Some((test, test.last?))) {
            run.doubt(line, "the test may have printed this, and the run has no report to check it against", [test.id]);
        }
        return;
    };
    run.claim_lines(line, last_line);
    run.count = said;
    run.closed = Some(line);
    if tree.tests.is_empty() {
        run.hides_passes = said.passed > Some(0);
        return;
    }
    if last.is_some_and(|last| last.last.is_none()) {
        run.doubt_every_row(line, "a test was still running, so it may have printed this count");
    }
    let having = |status| Some(count(entries.iter().filter(|entry| entry.status == status)));
    run.shown = Some(Count {
        // A test that passes and leaves the reactor dirty counts as a success and as an error.
        passed: said.passed.map(|said| said.clamp(passes, passes.saturating_add(passes_before_errors))),
        failed: having(Status::Failed),
        skipped: having(Status::Skipped),
        errors: having(Status::Error),
        xfailed: having(Status::Xfailed),
        xpassed: having(Status::Xpassed),
        retries: None,
        total: Some(count(tree.tests.iter())),
    });
}

//! Ties the tracebacks under `ERRORS` and `FAILURES` to their tests.
//!
//! A heading gives a name but no file, so tests of one name take its headings in turn.

use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt};
use memchr::memmem::Finder;

use super::frame::{self, ClosingCount, Heading, Rule};
use super::layout::Session;
use super::outcome::{Category, Outcome, StatusWord};
use super::progress::Progress;
use super::rows::SessionRows;
use super::{node_id, raised};
use crate::lines::{Line, Lines};
use crate::{FailureKind, Raised};

static HEADING_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("_\n"));
static SUGAR_HEADING_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("―\n"));
static SECTION_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("-\n"));

/// The failures that still have no traceback.
struct Tracebacks<'r, 'a> {
    rows: &'r mut SessionRows<'a>,
    /// The first such failure of each name, by whether it is an error. Collections have no name.
    first: HashMap<(bool, &'a str), usize>,
    /// For each failure, the next one of its name.
    next: Vec<Option<usize>>,
    /// The id of every test by its name, once a subtest needs it.
    all: Option<HashMap<&'a str, &'a str>>,
    /// The files of the errors and of the failures that only a letter showed, last first.
    files: [Vec<&'a str>; 2],
    /// How many errors and failures the closing line still has to account for.
    left: [u32; 2],
    heading_end: &'static Finder<'static>,
}

/// Fills in what each failure of `rows` raised, and adds those that only a heading names.
pub(super) fn read<'a>(
    session: &Session<'a>,
    progress: &Progress<'a>,
    closing: Option<&ClosingCount>,
    rows: &mut SessionRows<'a>,
) {
    let opens = |separator: &super::separators::Separator| {
        matches!(separator.rule, Rule::Errors | Rule::Failures) && separator.at.offset >= progress.end.offset
    };
    let Some(first) = session.separators.iter().position(opens) else {
        // pytest-instafail and pytest-sugar print each traceback as its test ends.
        if !rows.failures.is_empty() && (session.header.sugar || session.header.instafail) {
            let mut report = Tracebacks::new(rows, progress, closing);
            report.heading_end = if session.header.sugar { &SUGAR_HEADING_END } else { &HEADING_END };
            session
                .outside_nested(session.opening, progress.end.offset)
                .for_each(|(lines, _)| _ = report.read_blocks(lines));
        }
        return;
    };
    let mut report = Tracebacks::new(rows, progress, closing);
    for (index, separator) in session.separators.iter().enumerate().skip(first) {
        // A test may print a rule, so the tracebacks end only when all are found.
        for (lines, _) in session.outside_nested(separator.after, session.section_end(index)) {
            if report.left == [0, 0] {
                return;
            }
            if !report.read_blocks(lines) && separator.rule == Rule::Failures {
                report.read_lines(lines);
            }
        }
    }
}

impl<'r, 'a> Tracebacks<'r, 'a> {
    fn new(rows: &'r mut SessionRows<'a>, progress: &Progress<'a>, closing: Option<&ClosingCount>) -> Self {
        let (mut first, mut next) = (HashMap::with_capacity(rows.failures.len()), vec![None; rows.failures.len()]);
        for (index, (word, failure)) in rows.failures.iter().enumerate().rev() {
            let name = match failure.kind {
                FailureKind::Retry => continue,
                FailureKind::Collection => "",
                _ => node_id::heading_name(failure.test_id, rows.arena),
            };
            next[index] = first.insert((*word == Category::Error, name), index);
        }
        let files = [Category::Failed, Category::Error].map(|word| {
            let unnamed = progress.dots.failing.iter().rev().filter(|(shown, _)| *shown == word);
            if progress.dots.reliable && rows.named[word] == 0 {
                unnamed.map(|(_, file)| *file).collect()
            } else {
                Vec::new()
            }
        });
        let left = [Category::Failed, Category::Error]
            .map(|word| closing.map_or(u32::MAX, |closing| closing.totals[word].max(rows.named[word])));
        Self { rows, first, next, all: None, files, left, heading_end: &HEADING_END }
    }

    /// Reads each heading and the traceback below it. Returns whether there was one.
    fn read_blocks(&mut self, mut lines: Lines<'a>) -> bool {
        let mut open = next_heading(&mut lines, self.heading_end);
        let any = open.is_some();
        while let Some((heading, line)) = open.filter(|_| self.left != [0, 0]) {
            let block = lines;
            open = next_heading(&mut lines, self.heading_end);
            let next = open.map_or(0, |(_, next)| lines.rest().len() + next.text.len() + 1);
            let block = before_output(block.until(block.rest().len() - next));
            // A passing test has a heading too, with only its output below.
            if !block.rest().is_empty() {
                self.tie(heading, line, raised::from_block(block, self.rows.arena));
            }
        }
        any
    }

    fn tie(&mut self, heading: Heading<'a>, line: Line<'a>, raised: Raised<'a>) {
        let is_error = !matches!(heading, Heading::Failure(_));
        if self.left[usize::from(is_error)] == 0 {
            return;
        }
        let outcome = |id, of_subtest| {
            let verdict =
                StatusWord { word: if is_error { Category::Error } else { Category::Failed }, of_subtest, remark: "" };
            Outcome { id, verdict, line: line.number, first_line: line.number }
        };
        let is_teardown = is_error && line.text.contains(" ERROR at teardown of ") && self.files[1].is_empty();
        let added = self.rows.failures.len();
        let index = match heading {
            Heading::Collecting(path) => self.take(true, "").unwrap_or_else(|| {
                self.rows.add_collection(&outcome(path, false));
                added
            }),
            Heading::Error(name) | Heading::Failure(name) => {
                let name =
                    raised.message.and_then(crashed_test).map_or(name, |id| node_id::heading_name(id, self.rows.arena));
                if let Some(index) = self.take(is_error, name) {
                    index
                } else if let Some(index) = parents(name).find_map(|parent| self.take(is_error, parent)) {
                    self.rows.failures[index].1.kind = FailureKind::Subtest;
                    index
                } else if let Some(id) = parents(name).find_map(|parent| self.test_called(parent)) {
                    // The status of a `unittest` subtest is lost in its test's captured output.
                    self.rows.add(&outcome(id, true), None);
                    added
                } else if let Some(id) = is_teardown.then(|| self.test_called(name)).flatten() {
                    // Under `-rp` the summary lists the test's pass, and not the error after it.
                    self.rows.add(&outcome(id, false), None);
                    added
                } else if let Some(file) = self.files[usize::from(is_error)].pop() {
                    let id = node_id::from_heading(file, name, line.text.contains(" [doctest] "), self.rows.arena);
                    self.rows.add(&outcome(id, false), None);
                    added
                } else {
                    return;
                }
            }
        };
        self.left[usize::from(is_error)] -= 1;
        improve(&mut self.rows.failures[index].1.raised, raised);
    }

    fn take(&mut self, is_error: bool, name: &'a str) -> Option<usize> {
        let index = self.first.remove(&(is_error, name))?;
        self.first.extend(self.next[index].map(|next| ((is_error, name), next)));
        Some(index)
    }

    fn test_called(&mut self, name: &str) -> Option<&'a str> {
        let SessionRows { run, arena, .. } = &*self.rows;
        let all = || run.rows.iter().map(|row| (node_id::heading_name(row.test.id, arena), row.test.id)).collect();
        self.all.get_or_insert_with(all).get(name).copied()
    }

    /// `--tb=line` gives each failure one line and no name, in the order of the summary.
    fn read_lines(&mut self, lines: Lines<'a>) {
        let told = lines.filter_map(|line| match raised::frame_line(line.text) {
            Some((location, message)) => {
                Some(Raised { location: Some(location), ..raised::from_message(message, line.number) })
            }
            None => ["[XPASS(strict)]", "Unexpected success", "worker 'gw"]
                .iter()
                .any(|start| line.text.starts_with(start))
                .then_some(Raised { message: Some(line.text), line: line.number, ..Raised::default() }),
        });
        let told: Vec<_> = told.collect();
        if told.len() != self.rows.named[Category::Failed] as usize || self.left[0] == 0 {
            return;
        }
        self.left[0] = 0;
        let failed = self.rows.failures.iter_mut().filter(|(word, _)| *word == Category::Failed);
        for ((_, failure), told) in failed.zip(told) {
            if failure.raised.exception.is_none_or(|class| Some(class) == told.exception) {
                improve(&mut failure.raised, told);
            }
        }
    }
}

/// Replaces what the summary said, which may be cut, with what the traceback says.
fn improve<'a>(known: &mut Raised<'a>, told: Raised<'a>) {
    if told.exception.is_some() || known.exception.is_none() {
        let line = if told.line == 0 { known.line } else { told.line };
        *known = Raised { message: told.message.or(known.message), line, ..told };
    } else {
        known.location = told.location;
    }
}

fn next_heading<'a>(lines: &mut Lines<'a>, end: &Finder<'_>) -> Option<(Heading<'a>, Line<'a>)> {
    std::iter::from_fn(|| lines.next_with(end)).find_map(|line| Some((frame::heading(line.text)?, line)))
}

/// A block without the output that pytest captured, or a plugin's section after the last block.
fn before_output(block: Lines<'_>) -> Lines<'_> {
    let text = block.rest();
    let end = SECTION_END.find_iter(text.as_bytes()).find_map(|at| {
        let start = memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |newline| newline + 1);
        let line = &text[start..=at];
        (frame::captured(line)
            || line.starts_with('-') && (line.contains("- generated ") || line.contains("- coverage: ")))
        .then_some(start)
    });
    end.map_or(block, |end| block.until(end))
}

/// The names that `test_total [first] (i=1)` may be a subtest of.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    let spaces = name.match_indices(' ').filter(|(at, _)| name[at + 1..].starts_with(['[', '(']));
    spaces.map(|(at, _)| &name[..at]).take(8)
}

/// Reads `worker 'gw0' crashed while running 'tests/test_cart.py::test_total'`.
fn crashed_test(message: &str) -> Option<&str> {
    message.strip_prefix("worker '")?.split_once("' crashed while running '")?.1.strip_suffix('\'')
}

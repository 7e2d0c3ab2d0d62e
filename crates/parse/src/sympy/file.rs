//! The tests of one file, from its path to its `[OK]` or `[FAIL]`.
//!
//! sympy writes a newline before each name rather than after each outcome. So a test's outcome is
//! the last thing before the next name, whatever the test printed.

use super::syntax::{marks, outcome, test_name, trailing_outcome, without_banner};
use crate::Status;
use crate::lines::Line;
use crate::run::count::count;

/// Why a line that starts with a name may be output instead. The least doubtful come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    None,
    /// The test before it had not ended.
    Early,
    /// The name does not start with `test`, as when a decorator hides it.
    Unprefixed,
}

/// A test that the runner started, or a line that looks like one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Start<'a> {
    pub(super) name: &'a str,
    pub(super) line: u32,
    /// The last outcome seen, and its line.
    pub(super) outcome: Option<(Status, u32)>,
    /// How many lines held an outcome and nothing else.
    plain_outcomes: u32,
    doubt: Doubt,
}

pub(super) struct File<'a> {
    pub(super) path: &'a str,
    /// How many tests the runner said that it has.
    tests: u32,
    starts: Vec<Start<'a>>,
    /// Whether nothing followed the path on its line, as under `--verbose`.
    bare_path: bool,
    marks: u32,
    /// Whether the last line ended in an outcome.
    at_rest: bool,
    /// Whether a banner has followed the last outcome.
    pub(super) closed: bool,
}

/// What a file came to.
pub(super) struct Settled<'a> {
    pub(super) tests: Vec<Start<'a>>,
    pub(super) echoes: Vec<Start<'a>>,
    /// Outcomes shown without a name.
    pub(super) unnamed: u32,
}

impl<'a> File<'a> {
    /// `rest` is what follows the count on the path's line.
    pub(super) fn new(path: &'a str, tests: u32, rest: &'a str) -> Self {
        let starts = Vec::with_capacity(tests.min(1024) as usize);
        let closed = without_banner(rest).is_some();
        let mut file = Self { path, tests, starts, bare_path: rest.is_empty(), marks: 0, at_rest: true, closed };
        file.count_marks(rest);
        file
    }

    fn count_marks(&mut self, text: &str) {
        if let Ok((_, shown)) = marks(text) {
            self.marks = self.marks.saturating_add(count(shown.bytes()));
        }
    }

    /// Whether the banner must have been the runner's, because each test had started by then.
    pub(super) fn is_done(&self) -> bool {
        self.closed && (!self.bare_path || self.starts.len() >= self.tests as usize)
    }

    pub(super) fn read(&mut self, line: Line<'a>) {
        let bannered = without_banner(line.text);
        let mut text = bannered.unwrap_or(line.text).trim_end_matches(' ');
        if text.is_empty() {
            self.closed |= bannered.is_some() && (self.at_rest || !self.bare_path);
            return;
        }
        if let Ok((rest, name)) = test_name(text) {
            let doubt = match (name.starts_with("test"), self.at_rest) {
                (true, true) => Some(Doubt::None),
                (true, false) => Some(Doubt::Early),
                (false, true) if outcome(rest).is_ok() => Some(Doubt::Unprefixed),
                (false, _) => None,
            };
            if let Some(doubt) = doubt {
                self.starts.push(Start { name, line: line.number, outcome: None, plain_outcomes: 0, doubt });
                (text, self.closed) = (rest, false);
            }
        }
        let status = trailing_outcome(text).filter(|_| line.whole || bannered.is_some());
        // A banner that a test prints comes before the test's outcome.
        self.closed |= bannered.is_some() && (status.is_some() || !self.bare_path);
        let Some(start) = self.starts.last_mut() else { return self.count_marks(text) };
        self.at_rest = status.is_some();
        if let Some(status) = status {
            start.outcome = Some((status, line.number));
            start.plain_outcomes = start.plain_outcomes.saturating_add((text.len() <= "ok".len()).into());
        }
    }

    pub(super) fn settle(mut self) -> Settled<'a> {
        let expected = self.tests as usize;
        let dots = !self.bare_path && self.starts.len() < expected && (self.closed || self.marks > 0);
        if dots || self.starts.is_empty() {
            // Output breaks up the marks, but the banner says that each test has had one.
            let unnamed = if self.closed { self.tests } else { self.marks };
            return Settled { tests: Vec::new(), echoes: self.starts, unnamed };
        }
        let mut echoes = Vec::new();
        let mut excess = if self.closed { self.starts.len().saturating_sub(expected) } else { usize::MAX };
        self.drop_printed(&mut excess, &mut echoes, |start| start.doubt == Doubt::Unprefixed);
        self.drop_printed(&mut excess, &mut echoes, |start| start.doubt == Doubt::Early);
        if self.closed {
            self.drop_printed(&mut excess, &mut echoes, |start| start.plain_outcomes > 1);
        } else if let Some(last) = self.starts.last_mut().filter(|last| last.plain_outcomes == 0) {
            // The run died in this test, and the shell's next words end as they please.
            last.outcome = None;
        }
        Settled { tests: self.starts, echoes, unnamed: 0 }
    }

    /// Drops up to `excess` starts as output of the test before, whose outcome is then theirs.
    fn drop_printed(&mut self, excess: &mut usize, echoes: &mut Vec<Start<'a>>, suspect: impl Fn(&Start<'a>) -> bool) {
        if *excess == 0 {
            return;
        }
        let mut kept: Vec<Start<'a>> = Vec::with_capacity(self.starts.len());
        for start in self.starts.drain(..) {
            if *excess == 0 || !suspect(&start) {
                kept.push(start);
                continue;
            }
            *excess -= 1;
            echoes.push(start);
            if let Some(printer) = kept.last_mut() {
                printer.outcome = start.outcome.or(printer.outcome);
            }
        }
        self.starts = kept;
    }
}

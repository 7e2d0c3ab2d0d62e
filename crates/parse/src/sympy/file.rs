//! The tests of one file, from its path to its `[OK]` or `[FAIL]`.
//!
//! sympy writes a newline before each name rather than after each outcome. So a test's outcome is
//! the last thing before the next name, whatever the test printed.

use super::syntax::{dots, outcome, test_name, trailing_outcome, without_banner};
use crate::Status;
use crate::count::count;
use crate::lines::Line;

/// Why a line that starts with a name may be output instead. The least doubtful come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suspicion {
    None,
    /// The test before it had not ended.
    Early,
    /// The name does not start with `test`, as when a decorator hides it.
    Unprefixed,
}

/// A test that the runner started, or a line that looks like one.
#[derive(Debug, Clone, Copy)]
pub(super) struct NamedTest<'a> {
    pub(super) name: &'a str,
    pub(super) line: u32,
    /// The last outcome seen, and its line.
    pub(super) outcome: Option<(Status, u32)>,
    /// How many lines held an outcome and nothing else.
    plain_outcomes: u32,
    suspicion: Suspicion,
}

pub(super) struct TestFile<'a> {
    pub(super) path: &'a str,
    /// How many tests the runner said that it has.
    tests: u32,
    names: Vec<NamedTest<'a>>,
    /// Whether nothing followed the path on its line, as under `--verbose`.
    bare_path: bool,
    dots: u32,
    /// Whether the last line ended in an outcome.
    has_outcome: bool,
    /// Whether a banner has followed the last outcome.
    pub(super) closed: bool,
}

/// What a file came to.
pub(super) struct FileResults<'a> {
    pub(super) tests: Vec<NamedTest<'a>>,
    pub(super) echoes: Vec<NamedTest<'a>>,
    /// Outcomes shown without a name.
    pub(super) unnamed: u32,
}

impl<'a> TestFile<'a> {
    /// `rest` is what follows the count on the path's line.
    pub(super) fn new(path: &'a str, tests: u32, rest: &'a str) -> Self {
        let names = Vec::with_capacity(tests.min(1024) as usize);
        let closed = without_banner(rest).is_some();
        let mut file = Self { path, tests, names, bare_path: rest.is_empty(), dots: 0, has_outcome: true, closed };
        file.count_dots(rest);
        file
    }

    fn count_dots(&mut self, text: &str) {
        if let Ok((_, shown)) = dots(text) {
            self.dots = self.dots.saturating_add(count(shown.bytes()));
        }
    }

    /// Whether the banner must have been the runner's, because each test had started by then.
    pub(super) fn is_done(&self) -> bool {
        self.closed && (!self.bare_path || self.names.len() >= self.tests as usize)
    }

    pub(super) fn read(&mut self, line: Line<'a>) {
        let bannered = without_banner(line.text);
        let mut text = bannered.unwrap_or(line.text).trim_end_matches(' ');
        if text.is_empty() {
            self.closed |= bannered.is_some() && (self.has_outcome || !self.bare_path);
            return;
        }
        if let Ok((rest, name)) = test_name(text) {
            let suspicion = match (name.starts_with("test"), self.has_outcome) {
                (true, true) => Some(Suspicion::None),
                (true, false) => Some(Suspicion::Early),
                (false, true) if outcome(rest).is_ok() => Some(Suspicion::Unprefixed),
                (false, _) => None,
            };
            if let Some(suspicion) = suspicion {
                self.names.push(NamedTest { name, line: line.number, outcome: None, plain_outcomes: 0, suspicion });
                text = rest;
                self.closed = false;
            }
        }
        let status = trailing_outcome(text).filter(|_| line.whole || bannered.is_some());
        // A banner that a test prints comes before the test's outcome.
        self.closed |= bannered.is_some() && (status.is_some() || !self.bare_path);
        let Some(test) = self.names.last_mut() else { return self.count_dots(text) };
        self.has_outcome = status.is_some();
        if let Some(status) = status {
            test.outcome = Some((status, line.number));
            test.plain_outcomes = test.plain_outcomes.saturating_add((text.len() <= "ok".len()).into());
        }
    }

    pub(super) fn finish(mut self) -> FileResults<'a> {
        let expected = self.tests as usize;
        let dots = !self.bare_path && self.names.len() < expected && (self.closed || self.dots > 0);
        if dots || self.names.is_empty() {
            // Output breaks up the dots, but the banner says that each test has had one.
            let unnamed = if self.closed { self.tests } else { self.dots };
            return FileResults { tests: Vec::new(), echoes: self.names, unnamed };
        }
        let mut echoes = Vec::new();
        let mut excess = if self.closed { self.names.len().saturating_sub(expected) } else { usize::MAX };
        self.remove_printed_names(&mut excess, &mut echoes, |test| test.suspicion == Suspicion::Unprefixed);
        self.remove_printed_names(&mut excess, &mut echoes, |test| test.suspicion == Suspicion::Early);
        if self.closed {
            self.remove_printed_names(&mut excess, &mut echoes, |test| test.plain_outcomes > 1);
        } else if let Some(last) = self.names.last_mut().filter(|last| last.plain_outcomes == 0) {
            // The run died in this test, and the shell's next words end as they please.
            last.outcome = None;
        }
        FileResults { tests: self.names, echoes, unnamed: 0 }
    }

    /// Removes up to `excess` names as output of the test before, whose outcome is then theirs:
    ///
    /// ```text
    /// sympy/shop/tests/test_cart.py[1]
    /// test_prints
    /// test_ghost ok
    /// F
    /// ```
    ///
    /// The file has one test, so `test_prints` printed a line and failed.
    fn remove_printed_names(
        &mut self,
        excess: &mut usize,
        echoes: &mut Vec<NamedTest<'a>>,
        suspect: impl Fn(&NamedTest<'a>) -> bool,
    ) {
        if *excess == 0 {
            return;
        }
        let mut kept: Vec<NamedTest<'a>> = Vec::with_capacity(self.names.len());
        for test in self.names.drain(..) {
            if *excess == 0 || !suspect(&test) {
                kept.push(test);
                continue;
            }
            *excess -= 1;
            echoes.push(test);
            if let Some(printer) = kept.last_mut() {
                printer.outcome = test.outcome.or(printer.outcome);
            }
        }
        self.names = kept;
    }
}

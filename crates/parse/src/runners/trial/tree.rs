//! The part of a run in which trial names each test as it starts, and marks it as it ends.
//!
//! ```text
//! shop.test_cart
//!   CartTests
//!     test_adds ...                                                          [OK]
//!     test_talks ... warming the cache
//!                                                         [OK]
//! ```
//!
//! `--reporter=bwverbose` has the whole id on the test's line instead.

use bumpalo::Bump;

use crate::Status;
use crate::lines::Line;
use crate::runners::words::indented;
use crate::runners::{Outline, fails, join};

const MARKS: [(&str, Status); 7] = [
    ("[OK]", Status::Passed),
    ("[FAIL]", Status::Failed),
    ("[FAILURE]", Status::Failed),
    ("[ERROR]", Status::Error),
    ("[SKIPPED]", Status::Skipped),
    ("[TODO]", Status::Xfailed),
    ("[SUCCESS!?!]", Status::Xpassed),
];

/// A test that has started.
pub(super) struct Started<'a> {
    pub(super) id: &'a str,
    pub(super) line: u32,
    /// Its last mark, and the line of that.
    pub(super) last: Option<(Status, u32)>,
    /// Its first mark of a failure or an error.
    pub(super) worst: Option<(Status, u32)>,
    pub(super) has_passed: bool,
}

#[derive(Default)]
pub(super) struct Tree<'a> {
    pub(super) tests: Vec<Started<'a>>,
    pub(super) scope_lines: Vec<u32>,
    /// The module and the class.
    scopes: [&'a str; 2],
    /// The last two lines, the nearer one last.
    above: [Option<Line<'a>>; 2],
}

impl<'a> Tree<'a> {
    pub(super) fn read(&mut self, mut line: Line<'a>, arena: &'a Bump) {
        // A test that gets no mark leaves its line open for the next.
        while let Some((depth, name, rest)) = test_line(line.text).filter(|&(_, name, rest)| self.starts(name, rest)) {
            self.enter_scopes(depth);
            let id = join(self.scopes[..depth].iter().copied().chain([name]), ".", arena);
            self.tests.push(Started { id, line: line.number, last: None, worst: None, has_passed: false });
            line.text = rest;
            self.above = [None; 2];
        }
        if let Some(test) = self.tests.last_mut() {
            let mut marks = std::iter::successors(mark(line.text), |(before, _)| mark(before)).map(|(_, mark)| mark);
            test.last = marks.clone().next().map(|status| (status, line.number)).or(test.last);
            test.worst = test.worst.or(marks.clone().filter(|&mark| fails(mark)).last().map(|at| (at, line.number)));
            test.has_passed |= marks.any(|status| status == Status::Passed);
        }
        self.above = [self.above[1], Some(line)];
    }

    /// Whether the last test has no mark yet.
    pub(super) fn is_open(&self) -> bool {
        self.tests.last().is_some_and(|test| test.last.is_none())
    }

    /// Whether `name ... ` starts a test, rather than being output such as `connecting ... done`.
    fn starts(&self, name: &str, rest: &str) -> bool {
        let is_named_so = name.rsplit('.').next().is_some_and(|method| method.starts_with("test"));
        is_named_so || !self.is_open() && mark(rest).is_some_and(|(before, _)| before.trim().is_empty())
    }

    /// Takes the module and the class from the lines right above a test, where trial prints those that have changed.
    fn enter_scopes(&mut self, depth: usize) {
        let mut above = self.above.into_iter().rev().flatten().peekable();
        for level in (0..depth).rev() {
            let is_scope = |line: &Line<'a>| {
                let (indent, name) = indented(line.text);
                // A word that was printed between two tests is no module.
                let may_be_module =
                    || name.contains('.') || name.contains("test") || depth == 1 || self.tests.is_empty();
                indent == level * 2 && is_name(name) && (level > 0 || may_be_module())
            };
            if let Some(line) = above.next_if(is_scope) {
                self.scopes[level] = Outline::bounded(line.text.trim());
                self.scope_lines.push(line.number);
            }
        }
    }
}

fn is_name(text: &str) -> bool {
    text.split('.').all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-'))
}

/// Reads the start of a test, `    test_adds ... `. Gives its depth in the tree, its name and the rest of the line.
fn test_line(line: &str) -> Option<(usize, &str, &str)> {
    let text = line.trim_start_matches(' ');
    let indent = line.len() - text.len();
    let (name, rest) = text.split_once(' ')?;
    let rest = rest.strip_prefix("... ").or(rest.strip_prefix("...").filter(|rest| rest.is_empty()))?;
    (matches!(indent, 0 | 2 | 4) && is_name(name)).then_some((indent / 2, name, rest))
}

/// Reads the mark that ends the text, and gives what comes before it.
pub(super) fn mark(text: &str) -> Option<(&str, Status)> {
    MARKS.iter().find_map(|&(word, status)| Some((text.strip_suffix(word)?, status)))
}

/// Whether the line is a test with its mark, as only trial prints one.
pub(super) fn is_result(line: &str) -> bool {
    let marked = test_line(line).filter(|(_, _, rest)| mark(rest).is_some_and(|(before, _)| before.trim().is_empty()));
    marked.is_some_and(|(depth, name, _)| if depth == 0 { name.contains(".test") } else { name.starts_with("test") })
}

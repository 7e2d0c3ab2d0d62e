//! The part of a run in which tests are named as they start, and their outcomes follow.
//!
//! Whatever a test prints lands between the two, so every word that could be its outcome is noted
//! here, and the choice waits for the report and the closing count.

use std::ops::Range;

use bumpalo::Bump;
use memchr::memchr_iter;

use super::dialect::Dialect;
use super::nose2;
use super::syntax::{DOTS, Description, HeaderKind, description, leading_outcome, trailing_outcome};
use crate::Status;
use crate::lines::{Line, Lines};
use crate::run::fails;

/// How many printed headers may lie between a test's line and its subtest's.
const SUBTEST_WITHIN: usize = 8;

/// How much a word looks like the runner's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// `cache is ok`: it reads as part of a sentence.
    Prose,
    /// `no newlineok`, or after a docstring that holds dots of its own.
    Glued,
    /// Alone on its line, or straight after the test's name.
    Exact,
}

/// A word that may be a test's outcome.
#[derive(Debug, Clone, Copy)]
pub(super) struct OutcomeWord {
    pub(super) status: Status,
    pub(super) fit: Fit,
    pub(super) line: u32,
}

/// A test that the runner started, or a line that looks like one.
#[derive(Debug, Clone)]
pub(super) struct TestHeader<'a> {
    pub(super) id: &'a str,
    pub(super) class: &'a str,
    pub(super) kind: HeaderKind,
    /// Whether it is written as Python 3.11 does, which names fixtures and subtests too.
    pub(super) modern: bool,
    pub(super) line: u32,
    pub(super) docstring: Option<&'a str>,
    /// Its part of [`VerboseLines::words`].
    pub(super) words: Range<usize>,
    /// How many of those are more than prose.
    pub(super) firm: u8,
}

impl TestHeader<'_> {
    /// Whether the runner has yet to give its outcome.
    pub(super) fn is_open(&self) -> bool {
        self.firm == 0
    }

    /// Whether the runner counts it among the tests that ran.
    pub(super) fn is_counted(&self) -> bool {
        self.kind != HeaderKind::Fixture
    }
}

/// What has been seen of one run's tests.
#[derive(Default)]
pub(super) struct VerboseLines<'a> {
    pub(super) headers: Vec<TestHeader<'a>>,
    pub(super) words: Vec<OutcomeWord>,
    /// Headers that turned out to be output.
    pub(super) printed: Vec<TestHeader<'a>>,
    /// The last description that no dots followed. Under `--parallel`, output may have cut in.
    undotted: Option<(Description<'a>, u32)>,
    pub(super) dialect: Dialect,
    /// The runner counts these as skips, though their doctests may pass.
    pub(super) skipped_examples: u32,
    /// The line that last named an example of the open doctest.
    example: Option<u32>,
}

impl<'a> VerboseLines<'a> {
    pub(super) fn reserve(&mut self, tests: usize) {
        self.headers.reserve(tests);
        self.words.reserve(tests);
    }

    /// Whether the runner is that of Python 3.11 or later. A header that a test printed may be in either form.
    pub(super) fn is_modern(&self) -> bool {
        self.headers.iter().filter(|header| header.modern).count() * 2 > self.headers.len()
    }

    pub(super) fn words_of(&self, header: &TestHeader<'_>) -> &[OutcomeWord] {
        &self.words[header.words.clone()]
    }

    /// Reads `line`, and from `lines` the docstring that belongs to it. Gives the last line read.
    pub(super) fn read(&mut self, mut line: Line<'a>, lines: &mut Lines<'a>, arena: &'a Bump) -> Line<'a> {
        if self.dialect == Dialect::Nose2
            && let Some(start) = nose2::start(line, lines)
        {
            self.add_header(start.described, line.number, arena);
            self.read_outcome(start.tail, start.line, start.has_remark);
            if let Some(header) = self.headers.last_mut().filter(|_| !start.is_documented) {
                header.docstring = None;
            }
            return start.line;
        }
        if self.headers.last().is_some_and(|last| last.class.is_empty()) && self.read_example(line) {
            return line;
        }
        // What follows the last header on the line, and the part of that in which another may yet stand.
        let mut tail = self.read_unusual_header(line, arena).unwrap_or(line.text);
        let mut unsearched = tail;
        let mut in_docstring = false;
        while let Ok((after, (before, described))) = description(unsearched) {
            let starts_line = unsearched.len() == line.text.len();
            let leading = &tail[..tail.len() - unsearched.len() + before.len()];
            let named_on = line.number;
            unsearched = after;
            if starts_line && before == "  " && self.resume(described) {
                return self.read_subtest(line, lines);
            }
            let docstring = || lines.peek().filter(|next| first_dots(next.text).is_some_and(|at| at > 0));
            let (rest, documented) = if let Some(rest) = after.strip_prefix(DOTS) {
                (rest, false)
            } else if after == DOTS.trim_end() || (starts_line && is_cut_into(before, described, after)) {
                ("", false)
            } else if after.is_empty()
                && !before.ends_with(": ")
                && let Some(next) = docstring()
            {
                if next.text.starts_with("Doctest: ") {
                    return line;
                }
                lines.next();
                line = next;
                (next.text, true)
            } else {
                self.undotted = Some((described, named_on));
                continue;
            };
            if in_docstring {
                self.document(docstring_in(leading));
            }
            self.add_header(described, named_on, arena);
            tail = rest;
            in_docstring = documented;
            // A docstring may itself begin like a description.
            unsearched = if documented { after_dots(rest) } else { rest };
            if unsearched.len() <= "ERROR".len() {
                break;
            }
        }
        self.read_outcome(tail, line, in_docstring);
        line
    }

    /// From Python 3.15 each example of a doctest is a subtest. One that does not pass has lines of its own, and the
    /// doctest is then named again:
    ///
    /// ```text
    /// Doctest: shop.cart.total ...
    ///   total (shop.cart) [1]
    /// Doctest: shop.cart.total ... FAIL
    /// total (shop.cart)
    /// Doctest: shop.cart.total ... ok
    /// ```
    ///
    /// That last `ok` comes even if an example failed.
    fn read_example(&mut self, line: Line<'a>) -> bool {
        let number = line.text.strip_suffix(']').and_then(|text| text.strip_prefix("  ")?.rsplit_once(" ["));
        if number.is_some_and(|(_, number)| number.parse::<u32>().is_ok()) {
            self.example = Some(line.number);
            return true;
        }
        let Some((header, named_on)) = self.headers.last().zip(self.example) else { return false };
        let again = line.text.strip_prefix("Doctest: ").and_then(|text| text.strip_prefix(header.id));
        let Some(rest) = again.and_then(|text| text.strip_prefix(DOTS)) else { return false };
        let has_failed = self.words_of(header).last().is_some_and(|word| fails(word.status));
        let is_example = named_on.saturating_add(1) == line.number;
        match trailing_outcome(rest).filter(|_| line.whole) {
            Some((_, Status::Skipped)) if is_example => self.skipped_examples = self.skipped_examples.saturating_add(1),
            Some((_, Status::Passed)) if has_failed => {}
            Some((_, status)) => self.add_word(OutcomeWord { status, fit: Fit::Exact, line: line.number }),
            None => {}
        }
        self.example = self.example.filter(|_| is_example);
        true
    }

    /// Reads the start of a doctest, or the dots that output parted from their description.
    fn read_unusual_header(&mut self, line: Line<'a>, arena: &'a Bump) -> Option<&'a str> {
        if let Some(rest) = line.text.strip_prefix(DOTS) {
            let (described, named_on) = self.undotted?;
            self.add_header(described, named_on, arena);
            return Some(rest);
        }
        let (name, rest) = line.text.strip_prefix("Doctest: ")?.split_once(DOTS)?;
        self.add_header(Description::of_doctest(name), line.number, arena);
        // This line stands where a docstring does, and lists name the doctest by it.
        self.document(&line.text[.."Doctest: ".len() + name.len()]);
        Some(rest)
    }

    fn read_outcome(&mut self, tail: &'a str, line: Line<'a>, in_docstring: bool) {
        if self.dialect == Dialect::Nose2 && nose2::is_skip(if in_docstring { after_dots(tail) } else { tail }) {
            // The reason has no quotes, and may end like any outcome.
            if in_docstring {
                self.document(docstring_in(tail));
            }
            return self.add_word(OutcomeWord { status: Status::Skipped, fit: Fit::Exact, line: line.number });
        }
        let trailing = trailing_outcome(tail).filter(|_| line.whole);
        let docstring = trailing.map_or(tail, |(before, _)| before).strip_suffix(DOTS).filter(|_| in_docstring);
        if in_docstring {
            self.document(docstring.unwrap_or_else(|| docstring_in(tail)));
        }
        let fit = trailing.map(|(before, _)| match (docstring, before.as_bytes().last()) {
            (_, None) => Fit::Exact,
            (Some(docstring), _) if first_dots(docstring).is_some() => Fit::Glued,
            (Some(_), _) => Fit::Exact,
            (None, Some(b' ')) => Fit::Prose,
            (None, Some(_)) => Fit::Glued,
        });
        if fit != Some(Fit::Exact)
            && line.whole
            && docstring.is_none()
            && (in_docstring || tail.len() < line.text.len())
        {
            // Unbuffered, another process may write between an outcome and its newline.
            if let Ok((_, status)) = leading_outcome(if in_docstring { after_dots(tail) } else { tail }) {
                self.add_word(OutcomeWord { status, fit: Fit::Glued, line: line.number });
            }
        }
        if let (Some((_, status)), Some(fit)) = (trailing, fit) {
            self.add_word(OutcomeWord { status, fit, line: line.number });
        }
    }

    /// From Python 3.11 a subtest that does not pass has a line of its own, under its test's:
    ///
    /// ```text
    /// test_total (shop.CartTests.test_total) ...
    ///   test_total (shop.CartTests.test_total) (n=1) ... FAIL
    /// ```
    fn read_subtest(&mut self, line: Line<'a>, lines: &mut Lines<'a>) -> Line<'a> {
        let has_docstring = self.headers.last().is_some_and(|header| header.docstring.is_some());
        let line = if has_docstring { lines.next().unwrap_or(line) } else { line };
        if let Some((_, status)) = trailing_outcome(line.text).filter(|_| line.whole) {
            self.add_word(OutcomeWord { status, fit: Fit::Exact, line: line.number });
        }
        line
    }

    /// Makes the test that a subtest's line names the last again. Any header since was its output.
    fn resume(&mut self, described: Description<'_>) -> bool {
        let mut recent = self.headers.iter().rev().take(SUBTEST_WITHIN);
        let Some(since) = recent.position(|header| described.id == Some(header.id)) else { return false };
        let printed = self.split_off(since);
        self.printed.extend(printed);
        true
    }

    fn add_header(&mut self, described: Description<'a>, line: u32, arena: &'a Bump) {
        self.undotted = None;
        self.example = None;
        // From Python 3.11 a second outcome, such as an error in `tearDown`, repeats the description.
        let passed = self.words.last().is_none_or(|last| last.status == Status::Passed);
        if !passed && self.headers.last().is_some_and(|last| described.id == Some(last.id)) {
            return;
        }
        self.headers.push(TestHeader {
            id: described.spell(arena),
            class: described.class,
            kind: described.kind,
            // nose2 names no fixture and no subtest, on any Python.
            modern: described.modern && self.dialect == Dialect::Unittest,
            line,
            docstring: None,
            words: self.words.len()..self.words.len(),
            firm: 0,
        });
    }

    fn document(&mut self, docstring: &'a str) {
        if let Some(header) = self.headers.last_mut() {
            header.docstring = Some(docstring);
        }
    }

    fn add_word(&mut self, word: OutcomeWord) {
        let Some(header) = self.headers.last_mut() else { return };
        if self.dialect == Dialect::Nose2 && word.fit == Fit::Exact && word.status == Status::Passed {
            // Without quotes, `skipped 3 rows` is as likely output, and an outcome after it shows that it was.
            while !header.words.is_empty() && self.words.pop_if(|last| last.status == Status::Skipped).is_some() {
                header.words.end = self.words.len();
                header.firm = header.firm.saturating_sub(1);
            }
        }
        header.firm = header.firm.saturating_add((word.fit > Fit::Prose).into());
        let own = &mut self.words[header.words.clone()];
        // Only the last of a kind can matter, so runaway output takes no room. Skips are counted, though.
        let alike = |seen: &&mut OutcomeWord| (seen.status, seen.fit) == (word.status, word.fit);
        if let Some(last) = own.last_mut().filter(alike).filter(|last| last.status != Status::Skipped) {
            *last = word;
        } else {
            self.words.push(word);
            header.words.end = self.words.len();
        }
    }

    /// Takes the last `tests` headers off, so that the test before them is open again.
    pub(super) fn split_off(&mut self, tests: usize) -> Vec<TestHeader<'a>> {
        let taken = self.headers.split_off(self.headers.len().saturating_sub(tests));
        self.words.truncate(self.headers.last().map_or(0, |header| header.words.end));
        taken
    }
}

/// Whether another process wrote between a test's name and its dots, as `--parallel` allows:
///
/// ```text
/// test_total (shop.CartTests)warming the cache
///  ... ok
/// ```
fn is_cut_into(before: &str, described: Description<'_>, after: &str) -> bool {
    before.is_empty()
        && described.method.starts_with("test")
        && after.starts_with(|c: char| c.is_alphanumeric() || c == '/')
}

fn first_dots(text: &str) -> Option<usize> {
    // Setting up a substring search costs more than this does on a line.
    let mut spaces = memchr_iter(b'.', text.as_bytes()).filter_map(|dot| dot.checked_sub(1));
    spaces.find(|&space| text.as_bytes()[space..].starts_with(DOTS.as_bytes()))
}

fn after_dots(text: &str) -> &str {
    first_dots(text).map_or("", |at| &text[at + DOTS.len()..])
}

/// The docstring at the start of `text`, which goes on with dots and perhaps with output.
pub(super) fn docstring_in(text: &str) -> &str {
    text.strip_suffix(DOTS).or_else(|| first_dots(text).map(|at| &text[..at])).unwrap_or(text)
}

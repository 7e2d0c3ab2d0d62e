//! The part of a run in which tests are named as they start, and their outcomes follow.
//!
//! Whatever a test prints lands between the two, so every word that could be its outcome is noted
//! here, and the choice waits for the report and the closing count.

use std::ops::Range;

use bumpalo::Bump;
use memchr::memchr_iter;

use super::syntax::{DOTS, Description, Subject, description, leading_outcome, trailing_outcome};
use crate::Status;
use crate::lines::{Line, Lines};

/// How many printed starts may lie between a test's line and its subtest's.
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
pub(super) struct Sighting {
    pub(super) status: Status,
    pub(super) fit: Fit,
    pub(super) line: u32,
}

/// A test that the runner started, or a line that looks like one.
#[derive(Debug, Clone)]
pub(super) struct Start<'a> {
    pub(super) id: &'a str,
    pub(super) class: &'a str,
    pub(super) subject: Subject,
    /// Whether it is written as Python 3.11 does, which names fixtures and subtests too.
    pub(super) modern: bool,
    pub(super) line: u32,
    pub(super) docstring: Option<&'a str>,
    /// Its stretch of [`Progress::sightings`].
    pub(super) sightings: Range<usize>,
    /// How many of those are more than prose.
    pub(super) firm: u8,
}

impl Start<'_> {
    /// Whether the runner has yet to give its outcome.
    pub(super) fn is_open(&self) -> bool {
        self.firm == 0
    }

    /// Whether the runner counts it among the tests that ran.
    pub(super) fn is_counted(&self) -> bool {
        self.subject != Subject::Fixture
    }
}

/// What has been seen of one run's tests.
#[derive(Default)]
pub(super) struct Progress<'a> {
    pub(super) starts: Vec<Start<'a>>,
    pub(super) sightings: Vec<Sighting>,
    /// Starts that turned out to be output.
    pub(super) printed: Vec<Start<'a>>,
    /// The last description that no dots followed. Under `--parallel`, output may have cut in.
    undotted: Option<(Description<'a>, u32)>,
}

impl<'a> Progress<'a> {
    pub(super) fn reserve(&mut self, tests: usize) {
        self.starts.reserve(tests);
        self.sightings.reserve(tests);
    }

    pub(super) fn sightings_of(&self, start: &Start<'_>) -> &[Sighting] {
        &self.sightings[start.sightings.clone()]
    }

    /// Reads `line`, and from `lines` the docstring that belongs to it. Gives the last line read.
    pub(super) fn read(&mut self, mut line: Line<'a>, lines: &mut Lines<'a>, arena: &'a Bump) -> Line<'a> {
        // What follows the last start on the line, and the part of that in which another may yet stand.
        let mut tail = self.read_unusual_start(line, arena).unwrap_or(line.text);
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
            self.start(described, named_on, arena);
            (tail, in_docstring) = (rest, documented);
            // A docstring may itself begin like a description.
            unsearched = if documented { after_dots(rest) } else { rest };
            if unsearched.len() <= "ERROR".len() {
                break;
            }
        }
        self.read_outcome(tail, line, in_docstring);
        line
    }

    /// Reads the start of a doctest, or the dots that output parted from their description.
    fn read_unusual_start(&mut self, line: Line<'a>, arena: &'a Bump) -> Option<&'a str> {
        if let Some(rest) = line.text.strip_prefix(DOTS) {
            let (described, named_on) = self.undotted?;
            self.start(described, named_on, arena);
            return Some(rest);
        }
        let (name, rest) = line.text.strip_prefix("Doctest: ")?.split_once(DOTS)?;
        self.start(Description::of_doctest(name), line.number, arena);
        Some(rest)
    }

    fn read_outcome(&mut self, tail: &'a str, line: Line<'a>, in_docstring: bool) {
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
                self.sight(Sighting { status, fit: Fit::Glued, line: line.number });
            }
        }
        if let (Some((_, status)), Some(fit)) = (trailing, fit) {
            self.sight(Sighting { status, fit, line: line.number });
        }
    }

    /// From Python 3.11 a subtest that does not pass has a line of its own, under its test's.
    fn read_subtest(&mut self, line: Line<'a>, lines: &mut Lines<'a>) -> Line<'a> {
        let has_docstring = self.starts.last().is_some_and(|start| start.docstring.is_some());
        let line = if has_docstring { lines.next().unwrap_or(line) } else { line };
        if let Some((_, status)) = trailing_outcome(line.text).filter(|_| line.whole) {
            self.sight(Sighting { status, fit: Fit::Exact, line: line.number });
        }
        line
    }

    /// Makes the test that a subtest's line names the last again. Any start since was its output.
    fn resume(&mut self, described: Description<'_>) -> bool {
        let mut recent = self.starts.iter().rev().take(SUBTEST_WITHIN);
        let Some(since) = recent.position(|start| described.id == Some(start.id)) else { return false };
        let printed = self.split_off(since);
        self.printed.extend(printed);
        true
    }

    fn start(&mut self, described: Description<'a>, line: u32, arena: &'a Bump) {
        self.undotted = None;
        // From Python 3.11 a second outcome, such as an error in `tearDown`, repeats the description.
        let passed = self.sightings.last().is_none_or(|last| last.status == Status::Passed);
        if !passed && self.starts.last().is_some_and(|last| described.id == Some(last.id)) {
            return;
        }
        self.starts.push(Start {
            id: described.spell(arena),
            class: described.class,
            subject: described.subject,
            modern: described.modern,
            line,
            docstring: None,
            sightings: self.sightings.len()..self.sightings.len(),
            firm: 0,
        });
    }

    fn document(&mut self, docstring: &'a str) {
        if let Some(start) = self.starts.last_mut() {
            start.docstring = Some(docstring);
        }
    }

    fn sight(&mut self, sighting: Sighting) {
        let Some(start) = self.starts.last_mut() else { return };
        start.firm = start.firm.saturating_add((sighting.fit > Fit::Prose).into());
        let own = &mut self.sightings[start.sightings.clone()];
        // Only the last of a kind can matter, so runaway output takes no room. Skips are counted, though.
        let alike = |seen: &&mut Sighting| (seen.status, seen.fit) == (sighting.status, sighting.fit);
        if let Some(last) = own.last_mut().filter(alike).filter(|last| last.status != Status::Skipped) {
            *last = sighting;
        } else {
            self.sightings.push(sighting);
            start.sightings.end = self.sightings.len();
        }
    }

    /// Takes the last `tests` starts off, so that the test before them is open again.
    pub(super) fn split_off(&mut self, tests: usize) -> Vec<Start<'a>> {
        let taken = self.starts.split_off(self.starts.len().saturating_sub(tests));
        self.sightings.truncate(self.starts.last().map_or(0, |start| start.sightings.end));
        taken
    }
}

/// Whether another process wrote between a test's name and its dots, as `--parallel` allows.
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

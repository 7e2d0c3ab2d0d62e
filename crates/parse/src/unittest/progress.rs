//! The part of a run in which tests are named as they start, and their outcomes follow.
//!
//! Whatever a test prints lands between the two, so every line that could be its outcome is noted
//! here, and the choice waits for the report and the closing count.

use bumpalo::Bump;

use super::syntax::{DOTS, Description, Subject, description, marks, trailing_outcome};
use crate::Status;
use crate::lines::{Line, Lines};
use crate::roster::{count, join};

/// How much a word at the end of a line looks like the runner's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// `cache is ok`: it reads as part of a sentence.
    Prose,
    /// `no newlineok`.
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
    pub(super) described: Description<'a>,
    pub(super) line: u32,
    pub(super) docstring: Option<&'a str>,
    /// Its stretch of [`Progress::sightings`].
    pub(super) sightings: std::ops::Range<usize>,
}

/// What has been seen of one run's tests.
#[derive(Default)]
pub(super) struct Progress<'a> {
    pub(super) starts: Vec<Start<'a>>,
    pub(super) sightings: Vec<Sighting>,
    /// Outcomes shown as single characters, on lines that hold nothing else.
    pub(super) marks: u32,
    /// Lines of anything else before the first name, among which marks cannot be counted.
    pub(super) noisy: bool,
    /// Outcomes that follow a name in a form that is not known here.
    pub(super) strays: u32,
}

impl<'a> Description<'a> {
    pub(super) fn spell(&self, arena: &'a Bump) -> &'a str {
        self.id.unwrap_or_else(|| join(arena, self.class, ".", self.method))
    }

    /// A doctest's own description cannot be told from prose, so it goes by its `Doctest: name` line.
    pub(super) fn of_doctest(name: &'a str) -> Self {
        Self { method: name, class: "", id: Some(name), subject: Subject::Test }
    }
}

impl<'a> Progress<'a> {
    pub(super) fn sightings_of(&self, start: &Start<'_>) -> &[Sighting] {
        &self.sightings[start.sightings.clone()]
    }

    /// Whether the runner has yet to give an outcome for the test.
    pub(super) fn is_open(&self, start: &Start<'_>) -> bool {
        self.sightings_of(start).iter().all(|sighting| sighting.fit == Fit::Prose)
    }

    /// Reads `line`, and from `lines` the docstring that belongs to it. Gives the last line read.
    pub(super) fn read(&mut self, mut line: Line<'a>, lines: &mut Lines<'a>, arena: &'a Bump) -> Line<'a> {
        // What follows the last name on the line, and the part of it in which another may yet stand.
        let (mut tail, mut unsearched) = (line.text, line.text);
        let mut in_docstring = false;
        if let Some((name, after)) = line.text.strip_prefix("Doctest: ").and_then(|text| text.split_once(DOTS)) {
            self.start(Description::of_doctest(name), line.number, arena);
            (tail, unsearched) = (after, after);
        }
        while let Ok((after, (before, described))) = description(unsearched) {
            let starts_line = unsearched.len() == line.text.len();
            let leading = &tail[..tail.len() - unsearched.len() + before.len()];
            let first_line = line.number;
            unsearched = after;
            if starts_line && before == "  " && self.continues(described) {
                self.subtest(after, &mut line, lines);
                return line;
            }
            let docstring_line = || lines.clone().next().filter(|next| next.text.contains(DOTS));
            let (rest, documented) = if let Some(rest) = after.strip_prefix(DOTS) {
                (rest, false)
            } else if after == DOTS.trim_end() || (starts_line && before.is_empty() && is_cut_into(after, described)) {
                ("", false)
            } else if after.is_empty()
                && !before.ends_with(": ")
                && let Some(next) = docstring_line()
            {
                if next.text.starts_with("Doctest: ") {
                    return line;
                }
                lines.next();
                line = next;
                (next.text, true)
            } else {
                continue;
            };
            if in_docstring {
                self.document(docstring_in(leading));
            }
            self.start(described, first_line, arena);
            (tail, in_docstring) = (rest, documented);
            // A docstring may itself begin like a description.
            unsearched = if documented { rest.split_once(DOTS).map_or("", |(_, after)| after) } else { rest };
        }
        self.finish_line(tail, line, in_docstring);
        line
    }

    fn finish_line(&mut self, tail: &'a str, line: Line<'a>, in_docstring: bool) {
        if self.starts.is_empty() {
            match marks(tail) {
                Ok(("", shown)) => self.marks = self.marks.saturating_add(count(shown.bytes())),
                _ if tail.ends_with(" ... ok") => self.strays = self.strays.saturating_add(1),
                _ => self.noisy |= tail.contains('.'),
            }
            return;
        }
        let outcome = trailing_outcome(tail).filter(|_| line.whole);
        let documented = outcome.map_or(tail, |(before, _)| before).strip_suffix(DOTS).filter(|_| in_docstring);
        if in_docstring {
            self.document(documented.unwrap_or_else(|| docstring_in(tail)));
        }
        let Some((before, status)) = outcome else { return };
        let fit = match before.as_bytes().last() {
            None => Fit::Exact,
            Some(_) if documented.is_some() || before == DOTS => Fit::Exact,
            Some(b' ') => Fit::Prose,
            Some(_) => Fit::Glued,
        };
        self.sight(Sighting { status, fit, line: line.number });
    }

    /// From Python 3.11 a subtest that does not pass has a line of its own, under its test's.
    fn subtest(&mut self, parameters: &'a str, line: &mut Line<'a>, lines: &mut Lines<'a>) {
        let mut text = parameters;
        let has_docstring = self.starts.last().is_some_and(|start| start.docstring.is_some());
        if has_docstring && let Some(next) = lines.next() {
            (*line, text) = (next, next.text);
        }
        if let Some((_, status)) = trailing_outcome(text).filter(|_| line.whole) {
            self.sight(Sighting { status, fit: Fit::Exact, line: line.number });
        }
    }

    fn continues(&self, described: Description<'_>) -> bool {
        self.starts.last().is_some_and(|last| last.described == described)
    }

    fn start(&mut self, described: Description<'a>, line: u32, arena: &'a Bump) {
        // From Python 3.11 a second outcome, such as an error in `tearDown`, repeats the description.
        let passed = || self.sightings.last().is_some_and(|last| last.status == Status::Passed);
        if described.id.is_some() && self.continues(described) && !passed() {
            return;
        }
        let sightings = self.sightings.len()..self.sightings.len();
        self.starts.push(Start { id: described.spell(arena), described, line, docstring: None, sightings });
    }

    fn document(&mut self, docstring: &'a str) {
        if let Some(start) = self.starts.last_mut() {
            start.docstring = Some(docstring);
        }
    }

    fn sight(&mut self, sighting: Sighting) {
        let Some(start) = self.starts.last_mut() else { return };
        // Two of a kind say all that more would, so runaway output takes no room.
        let alike = |other: &Sighting| (other.status, other.fit) == (sighting.status, sighting.fit);
        match &mut self.sightings[start.sightings.clone()] {
            [.., first, second] if sighting.status != Status::Skipped && alike(first) && alike(second) => {
                *second = sighting;
            }
            _ => {
                self.sightings.push(sighting);
                start.sightings.end = self.sightings.len();
            }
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
fn is_cut_into(after: &str, described: Description<'_>) -> bool {
    described.method.starts_with("test") && after.starts_with(|c: char| c.is_alphanumeric() || c == '/')
}

/// The docstring at the start of `text`, which goes on with dots and perhaps with output.
pub(super) fn docstring_in(text: &str) -> &str {
    text.strip_suffix(DOTS).or_else(|| text.split_once(DOTS).map(|(docstring, _)| docstring)).unwrap_or(text)
}

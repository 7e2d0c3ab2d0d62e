//! The state machine for what pytest prints while the tests run.
//!
//! With `-s` or live logging, a test's output comes between its id and its status, and may itself
//! look like either. The status is the last thing printed before the next test's id. Ids that come
//! while a test still waits for its status are taken back if that status then turns up.

use super::frame::{self, Rule};
use super::layout::Session;
use super::node_id;
use super::outcome::{self, Category, Outcome, StatusWord, TestLine, Totals};
use super::separators::{self, Position};
use crate::lines::Line;

/// How many results a test is thought to print before they name its own file.
const MOST_PRINTED: usize = 4;

/// What a session printed before its report.
#[derive(Debug)]
pub(super) struct Progress<'a> {
    pub(super) outcomes: Vec<Outcome<'a>>,
    pub(super) dots: ProgressLetters<'a>,
    /// Where the report starts.
    pub(super) end: Position,
    /// Whether a test had started and not finished there.
    pub(super) unfinished: bool,
    /// Whether an id or a status stood where a test could have printed it.
    pub(super) has_stray_results: bool,
    /// The tests that were named with no status and then again, with the second line.
    pub(super) named_twice: Vec<(&'a str, u32)>,
    /// Whether one process ran the tests, in the order that is shown. Workers name no file before their dots.
    pub(super) is_in_order: bool,
}

/// Outcomes shown as letters.
#[derive(Debug, Default)]
pub(super) struct ProgressLetters<'a> {
    pub(super) totals: Totals,
    pub(super) letters: Vec<u8>,
    pub(super) files: Vec<&'a str>,
    /// The file of each `F` and `E`.
    pub(super) failing: Vec<(Category, &'a str)>,
    /// Whether they are all there, with no output among them.
    pub(super) reliable: bool,
}

/// A test whose line did not end in a status and a progress mark.
#[derive(Debug, Clone, Copy)]
struct RunningTest<'a> {
    id: &'a str,
    line: u32,
    /// Where its outcome goes in the list.
    index: usize,
    evidence: Evidence,
}

/// How sure the status seen so far is.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Evidence {
    None,
    /// It ends a line of prose.
    Weak,
    Firm,
}

#[derive(Default)]
struct ProgressReader<'a> {
    outcomes: Vec<Outcome<'a>>,
    dots: ProgressLetters<'a>,
    /// The test that was named last, if a status may still come.
    current: Option<RunningTest<'a>>,
    /// An earlier test, which has no firm status and may have printed the ones since.
    waiting: Option<RunningTest<'a>>,
    /// Where the open test printed a rule, after which no id is pytest's until its status comes.
    quoting: Option<Position>,
    /// Whether the progress opened with a file and no test, so that pytest itself prints no id.
    is_terse: bool,
    has_dots: bool,
    has_marks: bool,
    has_noise: bool,
    has_workers: bool,
    has_stray_results: bool,
    named_twice: Vec<(&'a str, u32)>,
}

/// Reads `session` from its header to the start of its report.
pub(super) fn read<'a>(session: &Session<'a>) -> Progress<'a> {
    let (mut reader, mut end) = (ProgressReader::default(), session.start);
    let first = separators::between(session.text, session.start, session.end).find(|line| !line.text.is_empty());
    reader.is_terse = session.header.collected.is_some() && first.is_some_and(|line| opens_file(line.text));
    'outside_nested: for (mut lines, stop) in session.outside_nested(session.start, session.end) {
        loop {
            end = separators::position(lines, stop);
            let Some(line) = lines.next() else { break };
            let is_rule = line.text.starts_with('=') && frame::rule(line.text).is_some_and(|rule| rule != Rule::Start);
            let starts_report = is_rule || reader.has_dots && frame::closing(line.text).is_ok();
            if !starts_report {
                reader.feed(line);
            } else if reader.is_running() {
                reader.quoting.get_or_insert(end);
            } else {
                break 'outside_nested;
            }
        }
    }
    let expected = session.header.collected.map(|collected| collected.selected);
    let are_all_there = expected.map_or(reader.has_marks, |expected| reader.dots.totals.outcomes() >= expected);
    reader.dots.reliable = reader.has_dots && are_all_there && !reader.has_noise && reader.outcomes.is_empty();
    let unfinished = reader.is_running();
    Progress {
        is_in_order: !reader.has_workers && (!reader.outcomes.is_empty() || !reader.dots.files.is_empty()),
        outcomes: reader.outcomes,
        dots: reader.dots,
        end: reader.quoting.unwrap_or(end),
        unfinished,
        has_stray_results: reader.has_stray_results,
        named_twice: reader.named_twice,
    }
}

impl<'a> ProgressReader<'a> {
    fn is_running(&self) -> bool {
        !self.has_workers && self.current.or(self.waiting).is_some_and(|open| open.evidence == Evidence::None)
    }

    fn feed(&mut self, line: Line<'a>) {
        if line.text.is_empty() {
            return;
        }
        if let Some((id, verdict)) = worker_line_in(line.text) {
            self.has_workers = true;
            self.current = None;
            self.waiting = None;
            if line.whole || line.text.ends_with(' ') && !id.contains('[') {
                self.outcomes.push(Outcome { id, verdict, line: line.number, first_line: line.number });
            }
        } else if let Some(named) = outcome::test_line(line.text) {
            if self.is_terse {
                self.has_noise = true;
            } else if self.quoting.is_none() && !self.has_workers {
                self.name(&named, line);
            }
        } else if self.current.or(self.waiting).is_some() {
            self.output(line.text, line, false);
        } else if self.outcomes.is_empty() {
            self.letters(line.text);
        }
    }

    fn name(&mut self, named: &TestLine<'a>, line: Line<'a>) {
        let (id, number) = (named.id, line.number);
        if let Some(current) = self.current.filter(|current| current.evidence < Evidence::Firm && current.id != id) {
            self.waiting = Some(current);
            self.has_stray_results = true;
        }
        // A subtest repeats the id of its test.
        if self.current.is_some_and(|current| current.evidence == Evidence::None && current.id == id) {
            self.named_twice.push((id, number));
        }
        self.waiting = self.waiting.filter(|waiting| waiting.id != id);
        // A plugin may withhold a status for good. No test prints so many results from its own file.
        let file = || &id[..node_id::name_start(id).unwrap_or(0)];
        let is_far_behind =
            |waiting: &RunningTest<'_>| self.outcomes.len().saturating_sub(waiting.index) >= MOST_PRINTED;
        self.waiting = self.waiting.filter(|waiting| !(is_far_behind(waiting) && waiting.id.starts_with(file())));
        let open = RunningTest { id, line: number, index: self.outcomes.len(), evidence: Evidence::None };
        match named.verdict.filter(|_| line.whole || named.marked) {
            Some(verdict) => {
                self.outcomes.push(Outcome { id, verdict, line: number, first_line: number });
                self.current = (!named.marked).then_some(RunningTest { evidence: Evidence::Firm, ..open });
            }
            None => {
                self.current = Some(open);
                self.waiting = None;
                self.output(named.output, line, true);
            }
        }
    }

    /// Looks for a status in a line that names no test, as under `-s`:
    ///
    /// ```text
    /// tests/test_cart.py::test_total warming the cache
    /// PASSED
    /// ```
    fn output(&mut self, text: &'a str, line: Line<'a>, follows_id: bool) {
        // What a fixture prints as it is torn down may follow the mark: `SKIPPED   [ 92%]service down`.
        let is_status = |end: &usize| outcome::verdict(outcome::progress_mark(&text[..*end]).0).is_some();
        let end = text.find("%]").map(|at| at + "%]".len()).filter(is_status);
        let (text, marked) = outcome::progress_mark(&text[..end.unwrap_or(text.len())]);
        let Some((verdict, evidence)) = status_in_output(text, follows_id).filter(|_| line.whole || marked) else {
            return;
        };
        self.has_stray_results = true;
        let owner = if evidence == Evidence::Firm { self.waiting.take().or(self.current) } else { self.current };
        let Some(open) = owner.filter(|open| open.evidence <= evidence) else { return };
        self.outcomes.truncate(open.index);
        self.outcomes.push(Outcome { id: open.id, verdict, line: line.number, first_line: open.line });
        self.current = (!marked).then_some(RunningTest { evidence, ..open });
        if evidence == Evidence::Firm {
            self.quoting = None;
        }
    }

    fn letters(&mut self, text: &'a str) {
        let Some((file, letters)) = outcome::dots_line(text) else {
            self.has_noise |= self.has_dots && frame::interruption(text).is_none();
            return;
        };
        self.has_dots = true;
        self.has_marks |= text.ends_with("%]");
        self.dots.files.extend(file);
        self.dots.letters.extend_from_slice(letters.as_bytes());
        let mut passed = 0;
        for letter in letters.bytes() {
            if letter == b'.' {
                passed += 1;
            } else if let Some(word) = Category::of_letter(letter) {
                self.dots.totals.add(word, 1);
                if let (Category::Failed | Category::Error, Some(file)) = (word, self.dots.files.last()) {
                    self.dots.failing.push((word, file));
                }
            }
        }
        self.dots.totals.add(Category::Passed, u32::try_from(passed as u64).unwrap_or(u32::MAX));
    }
}

/// Reads the start of `tests/test_cart.py ..F`, whatever the tests printed after it.
fn opens_file(line: &str) -> bool {
    let Some((path, rest)) = line.find(".py ").map(|at| line.split_at(at + ".py".len())) else { return false };
    node_id::is_file(path) && !path.contains("::") && outcome::verdict(outcome::progress_mark(&rest[1..]).0).is_none()
}

/// Workers write to standard error at will, so a result may start mid-line.
fn worker_line_in(text: &str) -> Option<(&str, StatusWord<'_>)> {
    let bracket = memchr::memchr(b'[', text.as_bytes())?;
    text[bracket..].starts_with("[gw").then(|| outcome::worker_line(&text[bracket..]))?
}

/// A status alone on its line, or with a test's output glued to either side.
fn status_in_output(text: &str, follows_id: bool) -> Option<(StatusWord<'_>, Evidence)> {
    const WORDS: [&str; 8] = ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "RERUN", "xfail"];
    if let Some(verdict) = outcome::verdict(text) {
        return Some((verdict, Evidence::Firm));
    }
    if text.contains('(') {
        let mut starts = ["SKIPPED (", "XFAIL (", "XPASS ("].into_iter().filter_map(|start| text.find(start));
        if let Some((at, verdict)) = starts.find_map(|at| Some((at, outcome::wrapped_verdict(&text[at..])?))) {
            return Some((verdict, if text[..at].ends_with(' ') { Evidence::Weak } else { Evidence::Firm }));
        }
    }
    // What a fixture prints as it is torn down: `FAILEDservice down`, `SKIPPED (no GPU)service down`.
    if let Some(word) = WORDS[..7].iter().find(|word| text.starts_with(**word)) {
        let rest = &text[word.len()..];
        let reason = rest.strip_prefix(" (").and_then(|reason| reason.rfind(')')).map(|end| word.len() + end + 3);
        let is_glued = !rest.starts_with([' ', ':', ',', '.', '_', '!', ')', '\t', 'S'])
            || rest.starts_with('S') && rest.len() > 2;
        if let Some(verdict) = reason.or(is_glued.then_some(word.len())).and_then(|end| outcome::verdict(&text[..end]))
        {
            return Some((verdict, Evidence::Firm));
        }
    }
    if !text.ends_with(['D', 'R', 'L', 'S', 'N', 'l', ')']) {
        return None;
    }
    let start_of =
        |word: &&str| if text.ends_with(')') { text.find(word) } else { text.strip_suffix(word).map(str::len) };
    let (at, verdict) = WORDS.iter().filter_map(start_of).find_map(|at| Some((at, outcome::verdict(&text[at..])?)))?;
    let before = &text[..at];
    // `tests/test_ghost.py::test_a FAILED`, printed by a test, is not that test's status.
    if follows_id && before.ends_with(' ') && outcome::test_line(text).is_some() {
        return None;
    }
    Some((verdict, if before.ends_with([' ', '_', '=', ':']) { Evidence::Weak } else { Evidence::Firm }))
}

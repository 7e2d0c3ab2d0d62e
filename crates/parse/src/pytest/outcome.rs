//! What pytest says of one test, and the lines on which it says so.

use std::ops::{Index, IndexMut};

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_until};
use nom::character::complete::{char, digit1, space0, u32 as number};
use nom::combinator::{all_consuming, opt, peek, recognize, rest, value, verify};
use nom::number::complete::recognize_float;
use nom::sequence::{delimited, terminated};

use super::node_id;
use crate::count::Count;
use crate::lines::Parsed;

/// The kinds of outcome that the closing line counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Category {
    Passed,
    Failed,
    Error,
    Skipped,
    Xfailed,
    Xpassed,
    Rerun,
}

impl Category {
    pub(super) const ALL: [Self; 7] =
        [Self::Passed, Self::Failed, Self::Error, Self::Skipped, Self::Xfailed, Self::Xpassed, Self::Rerun];

    /// The word for one character of a line of dots.
    pub(super) fn of_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'.' => Self::Passed,
            b'F' => Self::Failed,
            b'E' => Self::Error,
            b's' => Self::Skipped,
            b'x' => Self::Xfailed,
            b'X' => Self::Xpassed,
            b'R' => Self::Rerun,
            _ => return None,
        })
    }
}

/// A count for each [`Category`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Totals([u32; 7]);

impl Totals {
    /// All but the reruns, which are tries rather than outcomes.
    pub(super) fn outcomes(&self) -> u32 {
        self.0[..Category::Rerun as usize].iter().fold(0, |sum, count| sum.saturating_add(*count))
    }

    pub(super) fn add(&mut self, word: Category, count: u32) {
        self[word] = self[word].saturating_add(count);
    }
}

impl From<Totals> for Count {
    fn from(totals: Totals) -> Self {
        let [passed, failed, errors, skipped, xfailed, xpassed, retries] = totals.0.map(Some);
        Self { passed, failed, skipped, errors, xfailed, xpassed, retries, total: Some(totals.outcomes()) }
    }
}

impl Index<Category> for Totals {
    type Output = u32;

    fn index(&self, word: Category) -> &u32 {
        &self.0[word as usize]
    }
}

impl IndexMut<Category> for Totals {
    fn index_mut(&mut self, word: Category) -> &mut u32 {
        &mut self.0[word as usize]
    }
}

/// A status, as printed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct StatusWord<'a> {
    pub(super) word: Category,
    pub(super) of_subtest: bool,
    /// The reason or message beside it, which pytest may have cut.
    pub(super) remark: &'a str,
}

/// A status tied to a test.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outcome<'a> {
    pub(super) id: &'a str,
    pub(super) verdict: StatusWord<'a>,
    pub(super) line: u32,
    pub(super) first_line: u32,
}

/// Reads `PASSED`, in any spelling that pytest and its plugins have had.
#[inline]
pub(super) fn status(input: &str) -> Parsed<'_, StatusWord<'_>> {
    let length = input.bytes().take(11).take_while(u8::is_ascii_uppercase).count();
    let (word, rest) = input.split_at(length);
    let (of_subtest, word) = word.strip_prefix("SUB").map_or((false, word), |word| (true, word));
    let (word, rest) = match word {
        "PASSED" => (Category::Passed, rest),
        "PASS" if of_subtest => (Category::Passed, rest),
        "FAILED" | "FAIL" => (Category::Failed, rest),
        "ERROR" => (Category::Error, rest),
        "SKIPPED" | "SKIP" => (Category::Skipped, rest),
        "XFAIL" => (Category::Xfailed, rest),
        "XPASS" => (Category::Xpassed, rest),
        "RERUN" => (Category::Rerun, rest),
        _ => (Category::Xfailed, tag("xfail")(input)?.0),
    };
    Ok((rest, StatusWord { word, of_subtest, remark: "" }))
}

/// Splits `[ 42%]`, `[ 3/12]` or `1.204ms` off the end of a line, and says whether it was there.
pub(super) fn progress_mark(line: &str) -> (&str, bool) {
    let line = line.trim_ascii_end();
    let tail = |start: u8| line.bytes().rev().take(16).position(|byte| byte == start).map(|back| line.len() - back - 1);
    let mark = if line.ends_with(']') { tail(b'[') } else { tail(b' ').filter(|_| line.ends_with('s')) };
    let Some((text, mark)) = mark.map(|start| line.split_at(start)) else { return (line, false) };
    let share =
        delimited((char('['), space0), (digit1, alt((tag("%"), delimited(char('/'), digit1, space0)))), char(']'));
    let time = (char(' '), recognize_float, alt((tag("us"), tag("ms"), tag("s"))));
    let parsed: Parsed<'_, ()> = all_consuming(alt((value((), share), value((), time)))).parse(mark);
    // `test_share[50%]` is an id.
    let stands_apart = text.is_empty() || text.ends_with(' ') || mark.starts_with(' ');
    if parsed.is_ok() && stands_apart { (text.trim_ascii_end(), true) } else { (line, false) }
}

/// Reads all that follows a test's id in verbose output: `SKIPPED (no GPU)`, or `[first] (i=0) SUBPASS`.
pub(super) fn verdict(text: &str) -> Option<StatusWord<'_>> {
    if text.starts_with(['[', '(']) {
        return subtest_status(text)
            .filter(|(rest, _)| rest.is_empty() || rest.ends_with(')'))
            .map(|(_, verdict)| verdict);
    }
    let (rest, verdict) = status(text).ok()?;
    if rest.is_empty() || verdict.of_subtest && rest.ends_with([']', ')']) {
        return Some(verdict).filter(|_| text != "FAIL" && text != "SKIP");
    }
    with_reason(verdict, rest.strip_suffix(')')?)
}

/// Reads a verdict whose reason goes on below, as under `-vv`, which wraps it: `SKIPPED (the till is`.
pub(super) fn wrapped_verdict(text: &str) -> Option<StatusWord<'_>> {
    let (rest, verdict) = status(text).ok()?;
    with_reason(verdict, rest).filter(|_| rest.matches('(').count() > rest.matches(')').count())
}

fn with_reason<'a>(verdict: StatusWord<'a>, text: &'a str) -> Option<StatusWord<'a>> {
    let remark = text.strip_prefix(" (")?;
    matches!(verdict.word, Category::Skipped | Category::Xfailed | Category::Xpassed)
        .then_some(StatusWord { remark, ..verdict })
}

/// Reads `[first] (i=0) SUBFAIL`, in which pytest-subtests puts the description first.
fn subtest_status(text: &str) -> Option<(&str, StatusWord<'_>)> {
    let head = &text[..text.floor_char_boundary(node_id::LONGEST)];
    head.match_indices(" SUB").find_map(|(at, _)| status(&text[at + 1..]).ok())
}

/// A line of verbose output that starts with a test's id.
#[derive(Debug, PartialEq)]
pub(super) struct TestLine<'a> {
    pub(super) id: &'a str,
    /// Absent when the test printed something first, or has not finished.
    pub(super) verdict: Option<StatusWord<'a>>,
    /// What the test printed.
    pub(super) output: &'a str,
    /// Whether it ends in a progress mark, after which no other verdict can follow.
    pub(super) marked: bool,
}

/// Reads `tests/test_cart.py::test_total[a b] PASSED   [ 42%]`, or as much of it as is there.
pub(super) fn test_line(line: &str) -> Option<TestLine<'_>> {
    let name = node_id::name_start(line)?;
    let (text, marked) = progress_mark(line);
    let after = |end: usize| inherited(text[end..].strip_prefix(' ').unwrap_or_default());
    let whole = node_id::ends(text, name, marked).find_map(|end| Some((end, verdict(after(end))?)));
    let wrapped = || node_id::ends(text, name, false).find_map(|end| Some((end, wrapped_verdict(after(end))?)));
    let whole = whole.or_else(wrapped);
    let end = whole.map_or_else(|| node_id::likeliest_end(text, name), |(end, _)| end);
    let (verdict, output) = whole.map_or((None, after(end)), |(_, verdict)| (Some(verdict), ""));
    // pytest puts a space after the id. `see cart.py::total` has none, and a path that is prose.
    let is_prose = end == line.len() && line[..name].contains(' ');
    (!is_prose).then(|| TestLine { id: &text[..end], verdict, output, marked })
}

/// Skips the `<- tests/base.py ` with which `-vv` says where an inherited test is written.
fn inherited(text: &str) -> &str {
    let Some(path) = text.strip_prefix("<- ") else { return text };
    let head = &path[..path.floor_char_boundary(node_id::LONGEST)];
    let end =
        head.find(".py ").map(|at| at + 3).or_else(|| head.find("> ").map(|at| at + 1)).or_else(|| head.find(' '));
    end.map_or("", |end| &path[end + 1..])
}

/// Reads xdist's `[gw1] [ 42%] PASSED tests/test_cart.py::test_total`.
pub(super) fn worker_line(line: &str) -> Option<(&str, StatusWord<'_>)> {
    let mark = alt((
        value((), (tag("["), take_until("] "), tag("] "))),
        value((), (space0, recognize_float, take_until(" "), tag(" "))),
    ));
    let worker: Parsed<'_, _> = (tag("[gw"), digit1, tag("] ")).parse(line);
    let rest = worker.ok()?.0;
    let marked: Parsed<'_, _> = opt(mark).parse(rest);
    let (id, verdict) = status_first(marked.ok()?.0).or_else(|| status_first(rest))?;
    let id = id.trim_ascii_end();
    let id = id.rsplit_once(" <- ").filter(|(_, path)| !path.ends_with(']')).map_or(id, |(id, _)| id);
    let name = node_id::name_start(id)?;
    // pytest ends the id with a space and no newline, so under `-s` a worker's output may follow.
    let is_python = id[..name].ends_with(".py::") && !line.ends_with(' ');
    Some((if is_python { &id[..node_id::likeliest_end(id, name)] } else { id }, verdict))
}

/// Reads the status that opens a line of the summary, and returns the rest: `FAILED tests/test_cart.py::…`.
#[inline]
pub(super) fn status_first(line: &str) -> Option<(&str, StatusWord<'_>)> {
    let (rest, verdict) = if line.starts_with(['[', '(']) { subtest_status(line)? } else { status(line).ok()? };
    if !(verdict.of_subtest && rest.trim_ascii_start().starts_with(['[', '('])) {
        let rest = rest.strip_prefix(' ')?;
        // From pytest 9.2, an outcome outside the call says so: `XFAIL at setup of tests/…`.
        let phase: Parsed<'_, _> = (tag("at "), take_till1(|c| c == ' '), tag(" of ")).parse(rest);
        return Some((phase.map_or(rest, |(id, _)| id), verdict));
    }
    // pytest 9 puts the description between: `SUBFAILED[first] (i=1) tests/…`.
    let mut ends =
        rest.match_indices([']', ')']).take(node_id::MOST_ENDS).filter_map(|(at, _)| rest[at + 1..].strip_prefix(' '));
    Some((ends.find(|id| !id.starts_with('(') && node_id::name_start(id).is_some())?, verdict))
}

/// Reads the `[libs/shop] ` that a script put between a status and an id.
pub(super) fn label(text: &str) -> Parsed<'_, &str> {
    let name = verify(take_till1(|c| c == ']' || c == ' '), |name: &str| name.parse::<u32>().is_err());
    let before_id = verify(peek(rest), |id: &str| node_id::is_file(id.split([':', ' ']).next().unwrap_or(id)));
    terminated(recognize((char('['), name, tag("] "))), before_id).parse(text)
}

/// Reads the count in `SKIPPED [4] tests/test_cart.py:88: no GPU`, after the status.
pub(super) fn folded_skips(text: &str) -> Parsed<'_, u32> {
    delimited(char('['), number, tag("] ")).parse(text)
}

/// Reads `tests/test_cart.py ..F.s   [ 42%]` into the file, if the line names one, and the letters.
pub(super) fn dots_line(line: &str) -> Option<(Option<&str>, &str)> {
    let (text, marked) = progress_mark(line);
    let count = text.bytes().rev().take_while(|letter| Category::of_letter(*letter).is_some()).count();
    match text.split_at(text.len() - count) {
        ("", letters) => (count > 0 || marked).then_some((None, letters)),
        (file, letters) => {
            // A file outside the root directory is shown as a folder, or as nothing.
            let is_path = |path: &&str| node_id::is_file(path) || marked && count > 0 && !path.contains([' ', ':']);
            file.strip_suffix(' ').filter(is_path).map(|file| (Some(file), letters))
        }
    }
}

/// Whether the reason of an expected failure is that of `xfail(run=False)`: `[NOTRUN] too slow`. It may be cut short.
pub(crate) fn says_not_run(reason: &str) -> bool {
    let reason = reason.rsplit_once("XFailed: ").map_or(reason, |(_, reason)| reason);
    reason.trim_start_matches("reason: ").starts_with("[NOT")
}

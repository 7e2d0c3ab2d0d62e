//! Minitest, with its own reporter or the default one of minitest-reporters.
//!
//! It prints a name when a test starts and a mark when it ends. In parallel they mix, and a mark may be any open test's:
//!
//! ```text
//! BinTest#test_fills = BinTest#test_sorts = 0.05 s = .
//! 0.10 s = F
//! ```
//!
//! The list of failures and skips then says which was which.

use std::collections::VecDeque;

use foldhash::HashMap;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{anychar, digit1};
use nom::combinator::{map_opt, opt, recognize};
use nom::{IResult, Parser};

use super::trace::{exception, place};
use super::words::{figure, numbered};
use super::{BuiltIn, Count, Framework, Input, Naming, Run, raised_at};
use crate::lines::Line;
use crate::{Raised, Status};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("-v"),
        seed: Some(("--seed ", "--seed ")),
        naming: Naming::Sentences,
        ..Framework::named("minitest")
    },
    signs: &["# Running:", "# Running tests with run options"],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    line.trim_end() == "# Running:" || line.starts_with("# Running tests with run options")
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let mut report = MinitestReader { run: input.new_run(), ..MinitestReader::default() };
    // What the heading on the last line said of the test on this one.
    let mut heading = None;
    for line in input.lines.iter().skip(1).take_while(|line| !opens(line.text)) {
        let text = line.text.trim_end();
        if let Some(count) = count(text) {
            report.run.count = count;
            report.run.close(line);
            break;
        } else if let Some((status, (name, location))) = heading.take().zip(listed_name(text)) {
            report.run.claim(line);
            report.listed.push((name, status, Raised { location, ..raised_at(line) }));
        } else if let Some(status) = list_heading(text) {
            heading = Some(status);
        } else if text.starts_with("Finished ") && text.contains("/s, ") {
            report.is_finished = true;
        } else if report.is_finished || !report.progress(line) {
            report.describe(line);
        }
    }
    vec![report.finish()]
}

#[derive(Default)]
struct MinitestReader<'a> {
    run: Run<'a>,
    /// The tests that have started and not ended, each with its line.
    open: VecDeque<(&'a str, u32)>,
    /// The rows of each stretch in which several tests were open. Their marks are in the order of ending.
    mixed: Vec<Vec<usize>>,
    is_mixing: bool,
    /// The tests that the list names.
    listed: Vec<(&'a str, Status, Raised<'a>)>,
    is_finished: bool,
}

impl<'a> MinitestReader<'a> {
    /// Reads the names and marks on a line. False if it has none.
    fn progress(&mut self, line: &Line<'a>) -> bool {
        let (mut text, mut is_own) = (line.text.trim_end(), false);
        loop {
            let ended = next_mark(text);
            let mut before = ended.map_or(text, |(before, ..)| before);
            while let Some((name, rest)) =
                name(before, ended.is_some_and(|(_, mark, _)| !mark.has_unit), self.open.is_empty())
            {
                self.run.claim(line);
                self.open.push_back((name, line.number));
                if self.open.len() > 1 && !std::mem::replace(&mut self.is_mixing, true) {
                    self.mixed.push(Vec::new());
                }
                before = rest;
                is_own = true;
            }
            let Some((_, Mark { status, seconds, .. }, rest)) = ended else { return is_own };
            if let Some((name, first_line)) = self.open.pop_front() {
                let row = self.run.record(name, status, line, seconds.filter(|_| !self.is_mixing));
                self.run.rows[row].test.first_line = first_line;
                self.mixed.last_mut().filter(|_| self.is_mixing).into_iter().for_each(|rows| rows.push(row));
                self.is_mixing &= !self.open.is_empty();
            }
            text = rest;
            is_own = true;
        }
    }

    /// Reads a line of the text under the last name in the list.
    fn describe(&mut self, line: &Line<'a>) {
        let Some((_, _, raised)) = self.listed.last_mut() else { return };
        let text = line.text.trim();
        if raised.message.or(raised.exception).is_none() {
            let (class, message) = exception(text).map_or((None, text), |(class, message)| (Some(class), message));
            raised.exception = class;
            raised.message = Some(message);
            raised.line = line.number;
        } else {
            raised.location = raised.location.or(place(text).filter(|_| !text.contains("/gems/")));
        }
    }

    fn finish(self) -> Run<'a> {
        let Self { mut run, mut mixed, listed, is_mixing, .. } = self;
        let by_name: HashMap<_, _> =
            listed.iter().rev().map(|&(name, status, raised)| (name, (status, raised))).collect();
        // A stretch that was cut has fewer marks than tests.
        let cut = mixed.pop_if(|_| is_mixing).unwrap_or_default();
        for (rows, is_whole) in mixed.iter().map(|rows| (rows, true)).chain([(&cut, false)]) {
            let marks: Vec<_> = rows.iter().map(|&row| run.rows[row].test.status).collect();
            let named: Vec<_> = rows
                .iter()
                .map(|&row| by_name.get(run.rows[row].test.id).map_or(Status::Passed, |said| said.0))
                .collect();
            if is_whole && Count::of(named.iter().copied()) == Count::of(marks.iter().copied()) {
                rows.iter().zip(named).for_each(|(&row, status)| run.rows[row].test.status = status);
            } else if let Some(&first) =
                rows.first().filter(|_| !is_whole || marks.iter().any(|mark| *mark != marks[0]))
            {
                let tests: Vec<_> = rows.iter().map(|&row| run.rows[row].test.id).collect();
                let reason = "these tests ran at once, and the log does not say which result is whose";
                run.doubt(run.rows[first].test.line, reason, tests);
            }
        }
        if run.rows.is_empty() {
            for (name, status, raised) in listed.into_iter().filter(|(_, status, _)| *status != Status::Skipped) {
                run.record(name, status, &Line { text: name, number: raised.line, whole: true }, None);
            }
        }
        for row in &mut run.rows {
            row.raised = by_name.get(row.test.id).map_or(row.raised, |said| said.1);
        }
        run
    }
}

/// `0.05 s = F`, or minitest-reporters' `0.05 = F`.
#[derive(Clone, Copy)]
struct Mark {
    status: Status,
    seconds: Option<f64>,
    has_unit: bool,
}

/// Finds the first mark, and the text before and after it.
fn next_mark(text: &str) -> Option<(&str, Mark, &str)> {
    text.match_indices('.').find_map(|(dot, _)| {
        let start = text[..dot].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let status = map_opt(anychar, |mark| match mark {
            '.' => Some(Status::Passed),
            'F' => Some(Status::Failed),
            'E' => Some(Status::Error),
            'S' => Some(Status::Skipped),
            _ => None,
        });
        let time = recognize((digit1, tag("."), digit1));
        let parsed: IResult<&str, _> = (time, opt(tag(" s")), tag(" = "), status).parse(&text[start..]);
        let (rest, (time, unit, _, status)) = parsed.ok()?;
        let mark = Mark { status, seconds: time.parse().ok(), has_unit: unit.is_some() };
        (rest.is_empty() || mark.has_unit).then_some((&text[..start], mark, rest))
    })
}

/// Whether the text starts like `Shop::CartTest#test_`.
fn starts_name(text: &str) -> bool {
    let class = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == ':');
    text.starts_with(char::is_uppercase) && class.starts_with("#test")
}

/// Splits `CartTest#test_adds = ` from what follows it. A name may hold ` = ` too, and in a spec its class has spaces.
///
/// minitest-reporters has no `=` after a name. There `is_whole` says that a mark ends the text. Otherwise output
/// follows the name, which is believed only while the runner `is_idle`.
fn name(text: &str, is_whole: bool, is_idle: bool) -> Option<(&str, &str)> {
    let method = text.find("#test").filter(|_| !text.starts_with(' '))?;
    let split_at =
        |end: usize, length: usize| (text[..method + end].trim_end(), text[method + end + length..].trim_start());
    let mut ends = text[method..].match_indices(" =").take(16).map(|(end, sign)| split_at(end, sign.len()));
    let is_name =
        |rest: &str| rest.starts_with(char::is_uppercase) && rest[..rest.floor_char_boundary(512)].contains("#test");
    let before_name = ends.clone().find(|(_, rest)| rest.is_empty() || is_name(rest));
    if is_whole && text.ends_with(' ') {
        return before_name.or(Some((text.trim_end(), "")));
    }
    let before_output =
        || Some((split_at(text[method..].find(' ')?, 0).0, "")).filter(|_| is_idle && starts_name(text));
    before_name.or_else(|| ends.next()).or_else(before_output)
}

/// Reads `  1) Failure:`, which Rails and minitest-reporters print without the number.
fn list_heading(text: &str) -> Option<Status> {
    let text = text.trim_start();
    let parsed: IResult<&str, _> =
        alt((tag("Failure:"), tag("Error:"), tag("Skipped:"))).parse(numbered(text).map_or(text, |(_, rest)| rest));
    match parsed.ok()? {
        ("", "Failure:") => Some(Status::Failed),
        ("", "Error:") => Some(Status::Error),
        ("", _) => Some(Status::Skipped),
        _ => None,
    }
}

/// Reads `CartTest#test_rounds [cart_test.rb:6]:` or `CartTest#test_expires:`.
fn listed_name(text: &str) -> Option<(&str, Option<&str>)> {
    let text = text.strip_suffix(':').unwrap_or(text);
    let placed = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")).filter(|(_, at)| place(at).is_some());
    let (name, location) = placed.map_or((text, None), |(name, at)| (name, Some(at)));
    name.contains('#').then_some((name.trim_end(), location))
}

/// Reads `6 runs, 4 assertions, 1 failures, 1 errors, 1 skips`.
fn count(text: &str) -> Option<Count> {
    (text.ends_with(" skips") && text.contains(" assertions, ")).then(|| Count {
        total: Some(figure(text, &["runs", "tests"])),
        failed: Some(figure(text, &["failures", "errors"])),
        skipped: Some(figure(text, &["skips"])),
        ..Count::default()
    })
}

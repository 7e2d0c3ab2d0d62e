//! The kinds of line that sympy's `bin/test` prints. `grammars/sympy.md` has an example of each.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_until, take_while, take_while1};
use nom::character::complete::{self, multispace0};
use nom::combinator::{all_consuming, eof, opt, peek, recognize, value, verify};
use nom::multi::fold_many1;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::Status;

/// Reads the banner that opens a run: `===== test process starts =====`.
pub(super) fn start_line(line: &str) -> IResult<&str, ()> {
    value((), (take_while1(|c| c == '='), tag(" test process starts ="))).parse(line)
}

/// Reads Python's version: `executable:         /usr/bin/python  (3.9.18-final-0) [CPython]`.
pub(super) fn executable_line(line: &str) -> IResult<&str, &str> {
    preceded((tag("executable: "), take_until("  ("), tag("  (")), take_until("-")).parse(line)
}

/// Reads a file's path and how many tests it has: `sympy/core/tests/test_basic.py[22] `.
///
/// A file that did not import has `[?]`.
pub(super) fn file_line(line: &str) -> IResult<&str, (&str, Option<u32>)> {
    // Setting up a substring search costs more than this does on a line.
    peek((take_till(|c| c == '['), tag("["))).parse(line)?;
    let path = recognize((take_until(".py["), tag(".py")));
    let tests = delimited(tag("["), alt((complete::u32.map(Some), value(None, tag("?")))), tag("]"));
    terminated((path.map(without_output), tests), alt((tag(" "), eof))).parse(line)
}

/// Drops what importing the file printed, such as the `E` of an error, from before its path.
fn without_output(text: &str) -> &str {
    let word = text.rsplit(' ').next().unwrap_or(text);
    match word.find("sympy/") {
        Some(at) if !word[..at].contains('/') => &word[at..],
        _ => word,
    }
}

/// Reads the name that opens a test's line: `test_subs `.
pub(super) fn test_name(line: &str) -> IResult<&str, &str> {
    let name = alt((take_while1(|c: char| c == '_' || c.is_alphanumeric()), tag("<lambda>")));
    terminated(name, alt((tag(" "), eof))).parse(line)
}

/// Reads an outcome: `ok`, or one letter.
pub(super) fn outcome(text: &str) -> IResult<&str, Status> {
    all_consuming(alt((
        value(Status::Passed, tag("ok")),
        value(Status::Failed, tag("F")),
        value(Status::Error, tag("E")),
        value(Status::Xfailed, tag("f")),
        value(Status::Xpassed, tag("X")),
        value(Status::Skipped, complete::one_of("swTK")),
    )))
    .parse(text)
}

/// Finds the outcome that ends `text`. A skip stands apart from its reason; the rest may be glued to output.
pub(super) fn trailing_outcome(text: &str) -> Option<Status> {
    if text.ends_with("ok") {
        return Some(Status::Passed);
    }
    let (before, letter) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let (_, status) = outcome(letter).ok()?;
    (status != Status::Skipped || before.is_empty() || before.ends_with(' ')).then_some(status)
}

/// Takes the `[OK]` or `[FAIL]` that closes a file off the end of a line.
pub(super) fn without_banner(line: &str) -> Option<&str> {
    let before = line.strip_suffix("[OK]").or_else(|| line.strip_suffix("[FAIL]"))?;
    Some(before.trim_end_matches(' '))
}

/// Reads the outcomes that a run without `--verbose` shows: `..F.sEf`.
pub(super) fn dots(text: &str) -> IResult<&str, &str> {
    take_while1(|c| matches!(c, '.' | 'F' | 'E' | 'f' | 'X' | 's' | 'w' | 'T' | 'K')).parse(text)
}

/// Reads the file and the test above a traceback: `____ sympy/core/tests/test_basic.py:test_subs ____`.
///
/// Newer versions put `::` for a failure, a long title has no underscores, and an import error no test.
pub(super) fn heading(line: &str) -> IResult<&str, (&str, Option<&str>)> {
    let path = recognize((take_until(".py"), tag(".py")));
    let name = preceded((tag(":"), opt(tag(":"))), take_till1(|c| c == ' '));
    let rule = || take_while(|c| c == '_');
    all_consuming(delimited((rule(), tag(" ")), (path, opt(name)), (opt(tag(" ")), rule()))).parse(line)
}

/// Reads a line under `xpassed tests`: `sympy/core/tests/test_basic.py: test_subs`.
pub(super) fn xpassed_line(line: &str) -> IResult<&str, (&str, &str)> {
    let path = verify(take_until(": "), |path: &str| path.ends_with(".py"));
    all_consuming((terminated(path, tag(": ")), test_name)).parse(line)
}

/// The closing count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Finished {
    pub(super) passed: u32,
    pub(super) failed: u32,
    pub(super) skipped: u32,
    pub(super) xfailed: u32,
    pub(super) xpassed: u32,
    /// Errors in tests, and files that did not import.
    pub(super) exceptions: u32,
}

/// Reads the closing count, which may run over two lines: `tests finished: 2 passed, 1 failed, in 0.57 seconds`.
pub(super) fn finished(text: &str) -> IResult<&str, Finished> {
    let name = take_while1(|c: char| c.is_ascii_lowercase() || c == ' ');
    let count = terminated((complete::u32, name), (tag(","), multispace0));
    let counts = fold_many1(count, Finished::default, |finished, (count, name)| match name {
        " passed" => Finished { passed: count, ..finished },
        " failed" => Finished { failed: finished.failed.saturating_add(count), ..finished },
        " skipped" => Finished { skipped: count, ..finished },
        " expected to fail" => Finished { xfailed: count, ..finished },
        " expected to fail but passed" => Finished { xpassed: count, ..finished },
        " exceptions" => Finished { exceptions: count, ..finished },
        _ => finished,
    });
    delimited((take_while(|c| c == '=' || c == ' '), tag("tests finished: ")), counts, tag("in ")).parse(text)
}

//! Removes what CI systems and container tools put before every line.

use memchr::{memchr, memchr2};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::{char, digit1, one_of, space1};
use nom::combinator::{eof, opt, peek, recognize};
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::edit::keep;

type Parsed<'a> = IResult<&'a [u8], &'a [u8], ()>;

/// How many lines, evenly spread, decide whether a log is prefixed.
const SAMPLES: usize = 9;

/// The longest name of a job or a step.
const WIDEST_COLUMN: usize = 120;

/// Whether most lines have a prefix. A few that do are only what some test logged.
pub(super) fn is_present(bytes: &[u8]) -> bool {
    let has_prefix = |sample: usize| {
        let rest = &bytes[bytes.len() / SAMPLES * sample..];
        let next_line = memchr(b'\n', rest).map(|newline| &rest[newline + 1..]).filter(|line| !line.is_empty());
        prefix(next_line.unwrap_or(bytes)).is_ok()
    };
    (0..SAMPLES).filter(|&sample| !has_prefix(sample)).nth(SAMPLES / 2).is_none()
}

/// Removes the prefix of each line that has one.
pub(super) fn strip(bytes: &mut Vec<u8>) {
    let (mut from, mut end) = (0, 0);
    while from < bytes.len() {
        let stop = memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |newline| from + newline + 1);
        let start = prefix(&bytes[from..stop]).map_or(from, |(rest, _)| stop - rest.len());
        end = keep(bytes, start..stop, end);
        from = stop;
    }
    bytes.truncate(end);
}

/// A time, a source, or both, as when Compose runs in CI.
fn prefix(line: &[u8]) -> Parsed<'_> {
    // Most lines show at once that they have none.
    let is_plain = || memchr2(b'\t', b'|', &line[..line.len().min(2 * WIDEST_COLUMN)]).is_none();
    if !matches!(line.first(), Some(b'0'..=b'9' | b'[' | b'#' | 0x80..)) && is_plain() {
        return Err(nom::Err::Error(()));
    }
    let timed = || recognize((opt(tag("\u{feff}")), stamp, opt(source)));
    alt((timed(), recognize((job_and_step, timed())), recognize((source, opt(stamp))))).parse(line)
}

/// `2024-04-02T10:15:30.1234567Z ` (GitHub, Docker, GitLab, Kubernetes), `[…Z] ` or `10:15:30 ` (Jenkins).
fn stamp(line: &[u8]) -> Parsed<'_> {
    let zone = || alt((tag("Z"), recognize((one_of("+-"), digits(2), opt(char(':')), digits(2)))));
    let stream = alt((tag(" stdout F"), tag(" stderr F"), recognize((char(' '), digits(2), one_of("OE")))));
    let bare = recognize((date, char('T'), time, zone(), opt((stream, peek(gap)))));
    let bracketed = delimited(char('['), recognize((opt((date, one_of("T "))), time, opt(zone()))), char(']'));
    recognize((alt((bare, bracketed, time)), gap)).parse(line)
}

/// `tests-1  | ` (Compose), `#12 3.456 ` (BuildKit) or `[pod/tests/main] ` (kubectl).
fn source(line: &[u8]) -> Parsed<'_> {
    let name =
        |more: &'static [u8]| take_while_m_n(1, 100, |byte: u8| byte.is_ascii_alphanumeric() || more.contains(&byte));
    let service = recognize((name(b"-_."), space1, char('|')));
    let build_step = recognize((char('#'), digit1, char(' '), digit1, char('.'), digit1));
    let pod = recognize((tag("[pod/"), name(b"-./"), char(']')));
    recognize((alt((service, build_step, pod)), gap)).parse(line)
}

/// The two columns that `gh run view --log` adds.
fn job_and_step(line: &[u8]) -> Parsed<'_> {
    let column = || (take_while_m_n(1, WIDEST_COLUMN, |byte| byte != b'\t' && byte != b'\n'), char('\t'));
    recognize((column(), column())).parse(line)
}

fn date(line: &[u8]) -> Parsed<'_> {
    recognize((digits(4), char('-'), digits(2), char('-'), digits(2))).parse(line)
}

fn time(line: &[u8]) -> Parsed<'_> {
    recognize((digits(2), char(':'), digits(2), char(':'), digits(2), opt((char('.'), digit1)))).parse(line)
}

fn digits<'a>(count: usize) -> impl Parser<&'a [u8], Output = &'a [u8], Error = ()> {
    take_while_m_n(count, count, |byte: u8| byte.is_ascii_digit())
}

/// The space after a prefix, which an empty line may have lost.
fn gap(line: &[u8]) -> Parsed<'_> {
    alt((tag(" "), eof, peek(tag("\n")), peek(tag("\r")))).parse(line)
}

//! Which part of a log the official grader reads, going by the first of each marker.

use std::ops::Range;
use std::sync::LazyLock;

use bumpalo::Bump;
use memchr::memmem::{self, Finder};

use super::Rejection;
use super::python::{after_digits, digit, is_space};

pub(super) const START: &str = ">>>>> Start Test Output";
pub(super) const END: &str = ">>>>> End Test Output";
const APPLIED: &str = ">>>>> Applied Patch";
const EXIT_CODE: &str = ">>>>> Test Exit Code:";
const FATAL: [&str; 4] =
    [">>>>> Patch Apply Failed", ">>>>> Reset Failed", ">>>>> Tests Errored", ">>>>> Tests Timed Out"];
/// Python refuses to convert a longer number.
const MAX_INT_DIGITS: usize = 4300;

static ARROWS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(">>>>> "));

/// What the first exit-code marker says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ExitCode {
    Zero,
    NotZero,
    TooLong,
}

/// The parts of a log that the official grader reads.
#[derive(Debug)]
pub(super) struct Markers {
    /// The text between the markers.
    pub(super) section: Range<usize>,
    /// Where the text starts that is read if the section has no results.
    pub(super) content: usize,
    /// Whether the log has a start marker of its own.
    pub(super) marked: bool,
    pub(super) exit_code: Option<ExitCode>,
}

impl Markers {
    pub(super) fn find(text: &str) -> Result<Self, Rejection> {
        let all: Vec<usize> = ARROWS.find_iter(text.as_bytes()).collect();
        let is = |at: usize, marker: &str| text[at..].starts_with(marker);
        let start = all.iter().find(|&&at| is(at, START)).map(|at| at + START.len());
        let content = match all.iter().rfind(|&&at| start.is_none() && is(at, APPLIED)) {
            Some(&at) => text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1),
            None => 0,
        };
        let markers = &all[all.partition_point(|&at| at < content)..];
        if let Some(marker) = markers.iter().find_map(|&at| FATAL.into_iter().find(|marker| is(at, marker))) {
            return Err(Rejection::FatalMarker(marker));
        }
        if start.is_some() && !markers.iter().any(|&at| is(at, END)) {
            return Err(Rejection::NoEndMarker);
        }
        let from = start.unwrap_or(content);
        let to = markers.iter().find(|&&at| at >= from && (is(at, START) || is(at, END)));
        let exit_code = markers.iter().find_map(|&at| exit_code(&text[at..]));
        Ok(Self { section: from..to.copied().unwrap_or(text.len()), content, marked: start.is_some(), exit_code })
    }
}

/// The text of a log that is not UTF-8, if all its invalid bytes come before the part that is read.
pub(crate) fn past_invalid_bytes<'t>(bytes: &[u8], arena: &'t Bump) -> Option<&'t str> {
    let applied =
        memmem::rfind(bytes, APPLIED.as_bytes()).filter(|_| memmem::find(bytes, START.as_bytes()).is_none())?;
    let read = bytes[applied..].splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
    str::from_utf8(read).is_ok().then(|| &*arena.alloc_str(&String::from_utf8_lossy(bytes)))
}

/// Reads `>>>>> Test Exit Code: 1`.
fn exit_code(text: &str) -> Option<ExitCode> {
    let number = text.strip_prefix(EXIT_CODE)?.trim_start_matches(is_space);
    let number = number.strip_prefix('-').unwrap_or(number);
    let digits = &number[..number.len() - after_digits(number)?.len()];
    Some(if digits.chars().count() > MAX_INT_DIGITS {
        ExitCode::TooLong
    } else if digits.chars().all(|c| digit(c) == Some(0)) {
        ExitCode::Zero
    } else {
        ExitCode::NotZero
    })
}

//! Pieces of lines that several runners share.

use nom::bytes::complete::tag;
use nom::character::complete::u32;
use nom::sequence::terminated;
use nom::{IResult, Parser};

use crate::lines::Line;

/// How many lines a title is taken to have at most.
pub(super) const LONGEST_TITLE: usize = 32;

/// How far a line is indented, and the rest without trailing space.
pub(super) fn indented(text: &str) -> (usize, &str) {
    let rest = text.trim_start_matches(' ');
    (text.len() - rest.len(), rest.trim_end())
}

/// Reads the number of an item in a list of failures: `3) `.
pub(super) fn numbered(text: &str) -> Option<(u32, &str)> {
    let parsed: IResult<&str, u32> = terminated(u32, tag(") ")).parse(text);
    parsed.ok().map(|(rest, number)| (number, rest))
}

/// Takes the time off `adds (18 ms)`, `adds (402ms)` or `cart.test.js (6.4 s)`.
pub(super) fn timed(text: &str) -> (&str, Option<f64>) {
    let split = || {
        let (title, time) = text.strip_suffix("s)")?.rsplit_once('(')?;
        let (number, per_second) = time.strip_suffix('m').map_or((time, 1.0), |millis| (millis, 1000.0));
        let is_time = number.starts_with(|c: char| c.is_ascii_digit()) && (title.is_empty() || title.ends_with(' '));
        is_time.then_some((title.trim_end(), Some(number.trim_end().parse::<f64>().ok()? / per_second)))
    };
    split().unwrap_or((text, None))
}

/// The figures of `3 failed, 6 passed` or of `Tests: 9, Failures: 2`, each with its label.
pub(super) fn figures(text: &str) -> impl Iterator<Item = (&str, u32)> {
    text.split(',').filter_map(|part| {
        let part = part.trim().trim_end_matches('.');
        let (label, number) = part.split_once(": ").or(part.split_once(' ').map(|(number, label)| (label, number)))?;
        Some((label, number.parse().ok()?))
    })
}

/// The sum of the figures with any of these labels.
pub(super) fn figure(text: &str, labels: &[&str]) -> u32 {
    figures(text).filter(|(label, _)| labels.contains(label)).fold(0, |sum, (_, number)| sum.saturating_add(number))
}

/// How many more lines the title on the first of `lines` takes: up to one that `is_last`, if no other result comes first.
///
/// ```text
///  ✓ rota.test.js > gives each driver
///   one free day 2ms
/// ```
pub(super) fn title_lines(
    lines: &[Line<'_>],
    is_last: impl Fn(&str) -> bool,
    is_other: impl Fn(&str) -> bool,
) -> usize {
    let mut more = lines
        .iter()
        .skip(1)
        .take(LONGEST_TITLE)
        .take_while(|line| !is_other(line.text) && !is_other(line.text.trim_start()));
    more.position(|line| is_last(line.text.trim_end())).map_or(0, |last| last + 1)
}

/// Maven's line without `[INFO]`, and without the module and stream that the Maven daemon adds.
pub(super) fn without_level(line: &str) -> &str {
    let mut text = line.trim();
    while let Some((_, rest)) =
        text.strip_prefix('[').and_then(|text| text.split_once("] ")).filter(|(tag, _)| !tag.contains(' '))
    {
        text = rest.trim_start();
    }
    text
}

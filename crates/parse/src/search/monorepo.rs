//! Reads each package's output apart, where a tool put the package's name before every line.
//!
//! ```text
//! @depot/ship:test: PASS ./ship.test.js
//! @depot/cart:test: PASS ./cart.test.js
//! @depot/ship:test:   ✓ picks a carrier
//! ```
//!
//! Much else looks like such a prefix, so one counts only if a runner shows in the lines behind it.

use std::collections::BTreeMap;

use bumpalo::Bump;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, space1};
use nom::combinator::{eof, opt, recognize};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use crate::lines::{Line, Lines};
use crate::run::Run;

/// No runner reports in fewer lines.
const FEWEST_LINES: usize = 2;

/// Splits a line into its prefix and the rest.
///
/// | Prefix | Tool |
/// | --- | --- |
/// | `@depot/cart:test: ` | Turborepo |
/// | `packages/cart test: ` | pnpm, Bun |
/// | `@depot/cart: ` | Lerna, Nx |
/// | `[0] `, `[cart] `, `[@depot/cart]: ` | concurrently, npm-run-all, Task, Yarn |
/// | `cart:test \| ` | moon, Foreman, Compose |
pub(crate) fn prefixed(line: &str) -> Option<(&str, &str)> {
    // Most lines show at once that they have none.
    let bytes = line.as_bytes();
    memchr::memchr3_iter(b':', b']', b'|', bytes).find(|at| matches!(bytes.get(at + 1), None | Some(b' ')))?;
    let word = || take_while1(|c: char| c.is_ascii_alphanumeric() || matches!(c, '@' | '/' | '.' | '_' | '-' | '#'));
    let task = || recognize((word(), opt((char(':'), word())), opt((char(':'), word())), opt((char(':'), word()))));
    let name = || recognize((task(), opt((char(' '), task()))));
    let bracketed = recognize((char('['), space0, name(), space0, char(']'), opt(char(':'))));
    let piped = terminated(recognize((space0, name())), (space1, char('|')));
    let parsed: IResult<&str, &str, ()> =
        terminated(alt((bracketed, terminated(name(), char(':')), piped)), alt((tag(" "), eof))).parse(line);
    let (rest, prefix) = parsed.ok()?;
    // `[INFO]` and `FAIL:` are the runner's own.
    prefix.contains(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit()).then(|| (prefix.trim_start(), rest))
}

/// Adds the runs of each package in `lines` to `plain`, the runs that were read without removing any prefix, in order.
pub(super) fn with_packages<'a>(
    mut plain: Vec<Run<'a>>,
    lines: Lines<'a>,
    arena: &'a Bump,
    read: impl Fn(Lines<'a>) -> Vec<Run<'a>>,
) -> Vec<Run<'a>> {
    let mut cursor = lines;
    let is_sound: Vec<_> = plain.iter().map(|run| is_sound(run, &mut cursor)).collect();
    let sound = plain.iter().zip(&is_sound).filter_map(|(run, is_sound)| run.span.filter(|_| *is_sound));
    let mut packages: BTreeMap<&str, Vec<Line<'a>>> = BTreeMap::new();
    for line in lines.outside(sound).into_iter().flatten() {
        if let Some((prefix, text)) = prefixed(line.text) {
            packages.entry(prefix).or_default().push(Line { text, ..line });
        }
    }
    let mut runs = Vec::new();
    let mut package_lines = Vec::new();
    for (prefix, own) in packages.into_iter().filter(|(_, own)| own.len() >= FEWEST_LINES) {
        let mut found = read(Lines::new(text_of(&own, arena), 1));
        if found.iter().any(|run| run.names().next().is_some() || run.check().counts.is_some()) {
            found.iter_mut().for_each(|run| put_back(run, prefix, &own));
            runs.append(&mut found);
            package_lines.extend(own.iter().map(|line| line.number));
        }
    }
    if runs.is_empty() {
        return plain;
    }
    // A runner that allows for output before its own words has read a mixture of the packages.
    package_lines.sort_unstable();
    let rows: usize = runs.iter().map(|run| run.rows.len()).sum();
    let mut is_sound = is_sound.into_iter();
    plain.retain(|run| {
        if is_sound.next() == Some(true) || run.adds_up() && run.rows.len() > rows {
            return true;
        }
        let own_lines = || run.rows.iter().map(|row| row.test.line).chain(run.closed);
        let prefixed = own_lines().filter(|line| package_lines.binary_search(line).is_ok()).count();
        let opens_prefixed = run.span.is_some_and(|(first, _)| package_lines.binary_search(&first).is_ok());
        prefixed * 2 < own_lines().count() || prefixed == 0 && !opens_prefixed
    });
    // What stands inside a run that has no prefix, one of its tests printed.
    let mut spans: Vec<_> = plain
        .iter()
        .filter_map(|run| run.span.map(|(first, last)| (first, run.closed.map_or(u32::MAX, |_| last))))
        .collect();
    spans.sort_unstable();
    runs.retain(|run| {
        let first = run.span.map_or(0, |(first, _)| first);
        spans[..spans.partition_point(|&(from, _)| from <= first)].last().is_none_or(|&(_, to)| to < first)
    });
    plain.append(&mut runs);
    plain
}

/// Whether a run adds up, and its first result and its count do not have the same prefix. `lines` may move on to the count.
pub(super) fn is_sound(run: &Run<'_>, lines: &mut Lines<'_>) -> bool {
    let mut line = |number: Option<u32>| {
        lines.skip_past(number?.saturating_sub(1));
        Some(lines.peek()?.text)
    };
    let prefix = |line: Option<_>| prefixed(line?).map(|(prefix, _)| prefix);
    run.adds_up() && {
        let (first, count) = (line(run.rows.first().map(|row| row.test.line)), line(run.closed));
        prefix(count).is_none_or(|own| prefix(first) != Some(own))
    }
}

fn text_of<'a>(lines: &[Line<'_>], arena: &'a Bump) -> &'a str {
    let mut text =
        bumpalo::collections::String::with_capacity_in(lines.iter().map(|line| line.text.len() + 1).sum(), arena);
    for line in lines {
        text.push_str(line.text);
        text.push_str(if line.whole { "\n" } else { "" });
    }
    text.into_bump_str()
}

/// Gives a run that was read from a package's `lines` the numbers that those have in the log.
fn put_back<'a>(run: &mut Run<'a>, prefix: &'a str, lines: &[Line<'_>]) {
    let in_log = |number: u32| lines[..lines.len().min(number as usize)].last().map_or(0, |line| line.number);
    run.package = Some(prefix);
    run.line_numbers().for_each(|number| *number = in_log(*number));
    // Other packages' lines come between those of one note.
    if let Some(notes) = &mut run.notes {
        let each_line = |(numbers, why): (std::ops::RangeInclusive<u32>, _)| {
            numbers.take_while(|&number| number as usize <= lines.len()).map(move |n| (in_log(n)..=in_log(n), why))
        };
        *notes = std::mem::take(notes).into_iter().flat_map(each_line).collect();
    }
}

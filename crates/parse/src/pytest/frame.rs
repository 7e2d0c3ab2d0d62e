//! The lines that frame a session: rules, the header, headings and the closing count.

use memchr::memrchr_iter;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_until, take_while1};
use nom::character::complete::{char, digit1, u32 as number};
use nom::combinator::{all_consuming, map, opt, value, verify};
use nom::multi::{fold_many0, many_till};
use nom::number::complete::recognize_float;
use nom::sequence::{delimited, preceded, separated_pair, terminated};

use super::outcome::{Category, Totals};
use crate::lines::Parsed;

/// How pytest-sugar starts a session.
pub(super) const SUGAR_START: &str = "Test session starts (platform: ";

/// What a rule of `=` opens or closes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Rule {
    Start,
    Errors,
    Failures,
    Durations,
    Summary,
    Reruns,
    /// One of pytest's own sections that holds no result.
    Aside,
    Closing(ClosingCount),
}

/// The count that ends a session.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct ClosingCount {
    pub(super) totals: Totals,
    pub(super) deselected: u32,
    /// Outcomes that a plugin invented.
    pub(super) others: u32,
    /// Printed without a rule, as under `-q`.
    pub(super) bare: bool,
}

/// What collection found.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Collected {
    /// How many tests are to run.
    pub(super) selected: u32,
    pub(super) errors: u32,
    pub(super) skipped: u32,
    /// Whether the line counts the modules that failed or skipped. That of xdist does not.
    pub(super) itemised: bool,
}

/// The title over one failure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Heading<'a> {
    Collecting(&'a str),
    Error(&'a str),
    Failure(&'a str),
}

/// Reads the title of `=========== short test summary info ===========`.
fn titled(fill: u8, line: &str) -> Option<&str> {
    let inner = line.as_bytes().strip_prefix(&[fill])?.strip_suffix(&[fill])?;
    // Rules are long, so most of the fill goes eight bytes at a time.
    let is_fill = |eight: &&[u8; 8]| **eight == [fill; 8];
    let left = 8 * inner.as_chunks().0.iter().take_while(is_fill).count();
    let left = left + inner[left..].iter().take_while(|&&byte| byte == fill).count();
    let right = inner.len() - 8 * inner[left..].as_rchunks().1.iter().rev().take_while(is_fill).count();
    let right = right - inner[left..right].iter().rev().take_while(|&&byte| byte == fill).count();
    line[1 + left..1 + right].strip_prefix(' ')?.strip_suffix(' ')
}

/// Reads `============ FAILURES ============`. A title that pytest does not use is only output.
pub(super) fn rule(line: &str) -> Option<Rule> {
    Some(match titled(b'=', line)? {
        "test session starts" => Rule::Start,
        "ERRORS" => Rule::Errors,
        "FAILURES" => Rule::Failures,
        "short test summary info" => Rule::Summary,
        "rerun test summary info" => Rule::Reruns,
        "PASSES" | "XFAILURES" | "XPASSES" | "warnings summary" | "warnings summary (final)" => Rule::Aside,
        title if title.starts_with("slowest ") && title.ends_with(" durations") => Rule::Durations,
        title => Rule::Closing(ClosingCount { bare: false, ..closing(title).ok()?.1 }),
    })
}

/// Reads `2 failed, 5 passed, 1 warning in 0.12s`.
pub(super) fn closing(line: &str) -> Parsed<'_, ClosingCount> {
    let could_be = matches!(line.as_bytes(), [b'0'..=b'9' | b'n', .., b's' | b')']);
    let within = || memrchr_iter(b'i', line.as_bytes()).find(|&at| line.as_bytes()[at - 1..].starts_with(b" in "));
    let at = could_be.then(within).flatten().ok_or(nom::Err::Error(()))?;
    let (counts, elapsed) = (&line[..at - 1], &line[at + "in ".len()..]);
    let clock = (tag(" ("), take_until(")"), char(')'));
    all_consuming((recognize_float, alt((tag("s"), tag(" seconds"))), opt(clock))).parse(elapsed)?;
    let mut closing = ClosingCount { bare: true, ..ClosingCount::default() };
    let mut parts = counts.split(',').enumerate();
    let is_count =
        parts.try_for_each(|(index, part)| closing.add(if index == 0 { part } else { part.strip_prefix(' ')? }));
    let is_count = is_count.is_some();
    if is_count && closing.others == 0 {
        return Ok(("", closing));
    }
    if counts == "no tests ran" || counts.contains(" collected") && counts.contains(" test") {
        return Ok(("", ClosingCount { bare: true, ..ClosingCount::default() }));
    }
    if is_count && closing.totals != Totals::default() { Ok(("", closing)) } else { Err(nom::Err::Error(())) }
}

impl ClosingCount {
    /// Adds one count, such as `5 passed`.
    pub(super) fn add(&mut self, part: &str) -> Option<()> {
        let counted: Parsed<'_, _> = terminated(number, char(' ')).parse(part);
        let (label, count) = counted.ok()?;
        let total = match label {
            "passed" => &mut self.totals[Category::Passed],
            "failed" | "subtests failed" => &mut self.totals[Category::Failed],
            "error" | "errors" => &mut self.totals[Category::Error],
            "skipped" => &mut self.totals[Category::Skipped],
            "xfailed" => &mut self.totals[Category::Xfailed],
            "xpassed" => &mut self.totals[Category::Xpassed],
            "rerun" => &mut self.totals[Category::Rerun],
            "deselected" => &mut self.deselected,
            "warning" | "warnings" | "pytest-warnings" => return Some(()),
            _ if label.starts_with("subtests ") => return Some(()),
            _ => &mut self.others,
        };
        *total = total.saturating_add(count);
        Some(())
    }
}

/// Reads the two versions in `Test session starts (platform: linux, Python 3.11.7, pytest 8.4.2, pytest-sugar 1.1.1)`.
pub(super) fn sugar_start(line: &str) -> Parsed<'_, (&str, &str)> {
    let version = || take_till1(|c| c == ',');
    let python = preceded((tag(SUGAR_START), take_until(", Python "), tag(", Python ")), version());
    (python, preceded(tag(", pytest "), version())).parse(line)
}

/// Reads `platform linux -- Python 3.9.18, pytest-7.4.4, pluggy-1.6.0` into the two versions.
pub(super) fn platform(line: &str) -> Parsed<'_, (&str, &str)> {
    let version = || take_till1(|c| matches!(c, ',' | ' ' | '['));
    let word = || take_till1(|c| c == ' ');
    let python = preceded((tag("platform "), word(), tag(" -- Python ")), version());
    let pytest = many_till(value((), (opt(word()), char(' '))), preceded(tag("pytest-"), version()));
    (python, pytest.map(|(_, version)| version)).parse(line)
}

/// Reads `collected 9 items / 1 error / 2 deselected`, or xdist's `2 workers [9 items]` or `gw0 [9] / gw1 [9]`.
pub(super) fn collected(line: &str) -> Parsed<'_, Collected> {
    let (rest, itemised) = opt(preceded((opt(tag("collecting ... ")), tag("collected ")), number)).parse(line)?;
    let Some(selected) = itemised else {
        let workers = alt((value((), (digit1, tag(" worker"), opt(char('s')))), value((), (tag("gw"), digit1))));
        let selected = preceded((workers, tag(" [")), number);
        return map(selected, |selected| Collected { selected, ..Collected::default() }).parse(line);
    };
    let part = preceded(tag(" / "), separated_pair(number, char(' '), take_while1(char::is_alphabetic)));
    let start = || Collected { selected, itemised: true, ..Collected::default() };
    let parts = fold_many0(part, start, |collected, (count, label)| match label {
        "error" | "errors" => Collected { errors: count, ..collected },
        "skipped" => Collected { skipped: count, ..collected },
        "deselected" => Collected { selected: selected.saturating_sub(count), ..collected },
        _ => collected,
    });
    preceded((tag(" item"), opt(char('s'))), parts).parse(rest)
}

/// Reads `______ ERROR at setup of TestCart.test_total[a b] ______`.
pub(super) fn heading(line: &str) -> Option<Heading<'_>> {
    // `_ _ _ _` divides the frames of one traceback.
    let of_sugar = || line.strip_prefix('―')?.trim_matches('―').strip_prefix(' ')?.strip_suffix(' ');
    let title = titled(b'_', line).or_else(of_sugar).filter(|title| !title.starts_with("_ "))?;
    let phase = alt((tag("setup"), tag("teardown"), tag("call")));
    let error: Parsed<'_, _> = (tag("ERROR at "), phase, tag(" of ")).parse(title);
    Some(match (error, title.strip_prefix("ERROR collecting ")) {
        (Ok((name, _)), _) => Heading::Error(name),
        (_, Some(path)) => Heading::Collecting(path),
        _ => Heading::Failure(title.strip_prefix("[doctest] ").unwrap_or(title)),
    })
}

/// Reads `------ Captured stdout call ------`, below which everything is the test's own output.
pub(super) fn captured(line: &str) -> bool {
    titled(b'-', line).is_some_and(|title| title.starts_with("Captured "))
}

/// Reads `!!!!!! Interrupted: 2 errors during collection !!!!!!` into its reason.
pub(super) fn interruption(line: &str) -> Option<&str> {
    titled(b'!', line)
}

/// Reads `0.30s call     tests/test_cart.py::test_total`.
pub(super) fn duration(line: &str) -> Parsed<'_, (f64, &str)> {
    let seconds = verify(nom::number::complete::double, |seconds| seconds.is_finite());
    let phase = delimited(tag("s "), alt((tag("setup"), tag("call"), tag("teardown"))), take_while1(|c| c == ' '));
    (terminated(seconds, phase), nom::combinator::rest).parse(line)
}

//! The official parsers of Mocha's `spec` reporter.

use std::sync::LazyLock;

use regex::Regex;

use super::{Suites, after_number};
use crate::swebench::Raises;
use crate::swebench::edited::offset_in;
use crate::swebench::python::{after_digits, after_space, lines, lstrip, names, pattern, strip};
use crate::swebench::statuses::{FAILED, PASSED, Statuses};
use crate::swebench::times::before_last_time;

/// Reads `✔ adds` with any of `ticks`, or `1) rounds`.
fn result<'t>(line: &'t str, ticks: &[char]) -> Option<(&'t str, &'static str)> {
    line.strip_prefix(ticks).map(|title| (title, PASSED)).or_else(|| Some((after_number(line)?, FAILED)))
}

fn before<'t>(end: &Regex, text: &'t str) -> &'t str {
    end.find(text).map_or(text, |end| &text[..end.start()])
}

/// `parse_log_highlightjs` reads as far as `3 passing`. A name is the last other indented line, a dot and the title.
pub(in crate::swebench) fn highlightjs<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n[\t ]*\d+ passing"));
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(\d+ms\)"));
    let mut suite = None;
    for (offset, line) in lines(before(&COUNT, text)) {
        if let Some((title, status)) = result(lstrip(line), &['✓', '✔']) {
            map.set_joined(suite.into_iter().chain([strip(&TIME.replace_all(title, ""))]), ".", status, offset)?;
        } else if line.starts_with("  ") {
            suite = Some(strip(line));
        }
    }
    Ok(())
}

/// `parse_log_lighthouse`, for versions 9.5 to 10.2, reads from each `running 3 test files` to its count.
pub(in crate::swebench) fn lighthouse<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(&["running", r"\d+", "test", "files"].join(r"\s")));
    static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+\spassing"));
    let is_time = |time: &str| {
        let unit = after_digits(time).and_then(|unit| unit.strip_prefix('m'));
        unit.is_some_and(|unit| unit.trim_start_matches('m').starts_with("s)"))
    };
    for run in START.split(text).skip(1) {
        let mut suites = Suites::default();
        // Stripping the run takes the indent from its first suite, which is then in no name.
        for line in strip(before(&COUNT, run)).split('\n') {
            match result(strip(line), &['✔']).and_then(|(title, status)| Some((after_space(title)?, status))) {
                Some((title, status)) => {
                    let title = before_last_time(title, is_time).unwrap_or(title);
                    map.set_joined(suites.and(title), " - ", status, offset_in(text, line))?;
                }
                None => suites.read(line),
            }
        }
    }
    Ok(())
}

/// `parse_log_next`, for version 1.27, reads the tests right inside the first suite of each file that Cypress runs.
///
/// ```text
///   Running:  cart-spec.js                       (1 of 2)
///
///
///   Cart
///     ✓ adds (45ms)
///     1) rounds
/// ```
///
/// A name is `Cart: adds`. A pass that is too quick to have a time is missed.
pub(in crate::swebench) fn cypress<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    static FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"Running:.*\)\n\n\n\s\s(?<name>.*)\n"));
    static RESULTS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
        let titled = |mark, end| pattern(&format!(r"^\s{{4}}{mark}\s(?<name>.*){end}"));
        [(titled(r"\d+\)", ""), FAILED), (titled("✓", r"\("), PASSED)]
    });
    for (suite, output) in names(&FILE, text).zip(FILE.split(text).skip(1)) {
        for (results, status) in &*RESULTS {
            for title in names(results, output) {
                map.set_joined([suite, strip(title)], ": ", status, offset_in(text, title))?;
            }
        }
    }
    Ok(())
}

/// `parse_log_eslint` reads only failures. A name is all the words from a number to the next line with `Error` in it.
///
/// ```text
///   1) cart
///        rounds:
///      AssertionError: 1 == 2
/// ```
pub(in crate::swebench) fn eslint<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s\s\d+\)(?<name>(?s:.*?))\s+.*Error"));
    for name in names(&FAILURE, text).map(strip) {
        map.set_words(name, FAILED, offset_in(text, name));
    }
}

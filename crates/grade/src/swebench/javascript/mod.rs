//! The official parsers for projects in JavaScript, by the runner that they read.

pub(super) mod jest;
pub(super) mod karma;
pub(super) mod mocha;
pub(super) mod mocha_json;
pub(super) mod p5js;
pub(super) mod quarto;

use super::python::{
    after_digits, after_space, before_digits, before_space, indent, lines, rstrip, strip, stripped_lines,
};
use super::statuses::{FAILED, PASSED, SKIPPED, Statuses, leading_status};

/// `parse_log_vitest` reads `✓ cart.test.js > cart > adds 2ms`. It takes any number at the end for a time.
pub(super) fn vitest<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &[("✓", PASSED), ("×", FAILED), ("↓", SKIPPED)])?;
        Some((without_last_number(after_space(rest)?), status))
    });
}

/// `adds` from `adds 2ms`, `adds 2` or `adds [skipped]`.
pub(crate) fn without_last_number(name: &str) -> &str {
    let number = name.strip_suffix('s').unwrap_or(name);
    let number = number.strip_suffix('m').unwrap_or(number);
    let title = name.strip_suffix("[skipped]").or_else(|| before_digits(rstrip(number))).and_then(before_space);
    title.filter(|title| !title.is_empty()).unwrap_or(name)
}

/// `parse_log_tap` reads `ok 1 adds`. A dash before the name and a `# SKIP` after it stay in the name.
pub(super) fn tap<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &[("ok ", PASSED), ("not ok ", FAILED)])?;
        Some((after_digits(rest)?.strip_prefix(' ')?, status))
    });
}

/// `parse_log_marked` reads only Jasmine's failures: `1) cart adds`.
pub(super) fn marked<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(lines(text), |line| Some((strip(after_space(after_number(line)?)?), FAILED)));
}

/// The text after the `12)` with which a report numbers a failure.
fn after_number(text: &str) -> Option<&str> {
    after_digits(text)?.strip_prefix(')')
}

/// The suites around a test, for the parsers that take every indented line that is no result for a suite.
#[derive(Default)]
struct Suites<'t>(Vec<(&'t str, usize)>);

impl<'t> Suites<'t> {
    fn read(&mut self, line: &'t str) {
        if let depth @ 1.. = indent(line) {
            while self.0.pop_if(|(_, open)| *open >= depth).is_some() {}
            self.0.push((strip(line), depth));
        }
    }

    fn and(&self, title: &'t str) -> impl Iterator<Item = &'t str> {
        self.0.iter().map(|(name, _)| *name).chain([title])
    }
}

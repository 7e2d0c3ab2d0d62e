//! The official parsers for projects in C and C++, but for doctest's XML.

use super::python::{after_space, after_spaces, before_space, is_space, lstrip, rstrip, stripped_lines};
use super::statuses::{FAILED, PASSED, SKIPPED, Statuses, leading_status};
use super::times::without_bracketed_time;

/// `parse_log_redis` reads `[ok]: SET and GET (3 ms)` and `[err]: SET and GET in tests/unit/string.tcl`.
pub(super) fn redis<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let words = [("[ok]:", PASSED), ("[err]:", FAILED), ("[skip]:", SKIPPED), ("[ignore]:", SKIPPED)];
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &words)?;
        let name = without_bracketed_time(after_space(rest)?);
        Some((if status == FAILED { without_file(name).unwrap_or(name) } else { name }, status))
    });
}

fn without_file(name: &str) -> Option<&str> {
    let (before, _) = name.rsplit_once(is_space).filter(|(_, file)| !file.is_empty())?;
    before_space(rstrip(before).strip_suffix("in")?).map(rstrip)
}

/// `parse_log_jq` reads Automake's `PASS: tests/shtest`.
pub(super) fn jq<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &[("PASS:", PASSED), ("FAIL:", FAILED)])?;
        Some((after_space(rest)?, status))
    });
}

/// `parse_log_micropython_test` reads `pass  basics/try4.py`.
pub(super) fn micropython<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &[("pass", PASSED), ("FAIL", FAILED), ("skip", SKIPPED)])?;
        Some((after_spaces(rest)?, status))
    });
}

/// `parse_log_googletest` reads `1: [       OK ] Cart.Adds (0 ms)`, and nothing without the brackets at the end.
pub(super) fn googletest<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let line = line.strip_suffix(')')?;
        let line = line.rmatch_indices('(').find_map(|(at, _)| before_space(&line[..at]))?;
        line.rmatch_indices('[').find_map(|(at, _)| {
            let (status, rest) = leading_status(lstrip(&line[at + 1..]), &[("OK", PASSED), ("FAILED", FAILED)])?;
            Some((after_space(lstrip(rest).strip_prefix(']')?)?, status))
        })
    });
}

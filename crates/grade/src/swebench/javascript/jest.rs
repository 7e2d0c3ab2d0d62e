//! The official parsers of Jest's output.

use std::sync::LazyLock;

use regex::Regex;

use super::Suites;
use crate::swebench::Raises;
use crate::swebench::edited::offset_in;
use crate::swebench::python::{
    after_digits, after_space, after_spaces, before_digits, is_digit, lines, lstrip, names, pattern, strip,
    stripped_lines,
};
use crate::swebench::statuses::{FAILED, PASSED, SKIPPED, Statuses, leading_status};
use crate::swebench::times::{before_last_time, without_bracketed_time};

/// `parse_log_jest` reads `✓ adds (2 ms)`, without its file or suites.
pub(in crate::swebench) fn verbose<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &[("✓", PASSED), ("✕", FAILED), ("○", SKIPPED)])?;
        Some((strip(without_bracketed_time(after_space(rest)?)), status))
    });
}

/// `parse_log_jest_json` reads `[PASSED] cart > adds`, which `jq` makes of Jest's JSON.
pub(in crate::swebench) fn through_jq<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line, &[("[PASSED]", PASSED), ("[FAILED]", FAILED)])?;
        Some((after_space(rest)?, status))
    });
}

/// `parse_log_carbon` and `parse_log_react_pdf` read whole files: `PASS src/cart.test.js (5.2 s)`.
pub(in crate::swebench) fn files<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let units: [fn(&str) -> bool; 3] = [
        |unit| unit.starts_with("ms)"),
        |unit| after_space(unit).is_some_and(|unit| unit.starts_with("s)")),
        |unit| unit.starts_with("s)"),
    ];
    map.set_each(lines(text), |line| {
        let (status, rest) = leading_status(line, &[("PASS", PASSED), ("FAIL", FAILED)])?;
        let file = after_space(rest)?;
        let cut = |is_unit: fn(&str) -> bool| before_last_time(file, |time| after_decimal(time).is_some_and(is_unit));
        Some((units.into_iter().find_map(cut).unwrap_or(file), status))
    });
}

fn after_decimal(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(|c| c == '.' || is_digit(c))).filter(|rest| rest.len() < text.len())
}

/// `parse_log_grommet` reads whole files too. It takes the failures first, so a file that ever passed passes.
pub(in crate::swebench) fn grommet<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static FILES: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
        [("FAIL", FAILED), ("PASS", PASSED)].map(|(word, status)| (pattern(&format!(r"^{word}\s(?<name>.*)")), status))
    });
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s\([.\d]+\s?m?s\)\z"));
    for (files, status) in &*FILES {
        for file in names(files, text).map(strip) {
            map.set(TIME.find(file).map_or(file, |time| &file[..time.start()]), status, offset_in(text, file));
        }
    }
}

/// `parse_log_calypso` reads `--verbose` after each traced command, as far as the first failure's details.
///
/// A name is `suite - suite - title`. The parser raises where `(2ms)` is not at the end of a result.
pub(in crate::swebench) fn calypso<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    let has_time = |line: &str| line.split('(').skip(1).filter_map(after_digits).any(|unit| unit.starts_with("ms)"));
    let is_listing = |line: &&str| !line.starts_with("Test Suites") && !line.starts_with("  ● ");
    let mut suites = Suites::default();
    for line in text.split(" ./node_modules/.bin/jest ").skip(1).flat_map(|run| run.split('\n').take_while(is_listing))
    {
        let Some((status, rest)) = leading_status(lstrip(line), &[("✓", PASSED), ("✕", FAILED)]) else {
            suites.read(line);
            continue;
        };
        let mut title = after_spaces(line).and(after_space(rest)).ok_or(Raises)?;
        if has_time(line) {
            title =
                title.strip_suffix("ms)").and_then(|title| before_digits(title)?.strip_suffix('(')).ok_or(Raises)?;
        }
        let no_suite = suites.0.is_empty().then_some("");
        let name = map.join(no_suite.into_iter().chain(suites.and(title)), " - ")?;
        map.set(strip(name), status, offset_in(text, line));
    }
    Ok(())
}

//! The official parsers for projects in Ruby.

use super::python::{after_spaces, is_word, stripped_lines};
use super::statuses::{FAILED, PASSED, SKIPPED, Statuses, leading_status};

/// `parse_log_minitest` reads `CartTest#test_: A cart should add.  = 0.01 s = .`.
///
/// The status is the line's last `.`, `F` or `E`, so a skip's `= 0.01 s = S` passes by the point in its time.
pub(super) fn minitest<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (before, mark) = line.split_at(line.rfind(['.', 'F', 'E'])?);
        let (name, _) = before.rsplit_once('=')?.0.rsplit_once(". ")?;
        (!name.is_empty()).then_some((name, if mark.starts_with('.') { PASSED } else { FAILED }))
    });
}

/// `parse_log_cucumber` reads `features/cart.feature:6  Add a line .....F`, with a mark for each step.
pub(super) fn cucumber<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (at, _) = line.rmatch_indices(" .").find(|(at, _)| line[at + 2..].starts_with(['.', 'F']))?;
        let failed = line[at + 1..].trim_start_matches('.').starts_with('F');
        Some((&line[..at], if failed { FAILED } else { PASSED }))
    });
}

/// `parse_log_ruby_unit` reads test-unit's `test: adds:    .: (0.001)`.
pub(super) fn test_unit<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let marks = [(".", PASSED), ("E", FAILED), ("F", FAILED), ("O", SKIPPED)];
    map.set_each(stripped_lines(text), |line| {
        line.rmatch_indices(':').find_map(|(at, _)| {
            let (status, rest) = leading_status(after_spaces(&line[at + 1..])?, &marks)?;
            let name = line[..at].strip_prefix("test: ").filter(|name| !name.is_empty()).unwrap_or(&line[..at]);
            (at > 0 && (status == PASSED || !rest.starts_with(is_word))).then_some((name, status))
        })
    });
}

/// `parse_log_rspec_transformed_json` reads `adds a line - passed`, which `jq` makes of RSpec's JSON.
pub(super) fn rspec<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        line.rmatch_indices(" - ").find_map(|(at, _)| {
            let (status, _) = leading_status(&line[at + 3..], &[("passed", PASSED), ("failed", FAILED)])?;
            Some((&line[..at], status))
        })
    });
}

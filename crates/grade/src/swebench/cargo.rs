//! `parse_log_cargo`.

use super::python::{after_spaces, first_word, lstrip, stripped_lines};
use super::statuses::{FAILED, PASSED, Statuses};

/// Reads `test tests::adds ... ok`. It misses a name with a space, such as `tests::adds - should panic`.
pub(super) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) {
    map.set_each(stripped_lines(text), |line| {
        let (name, rest) = first_word(after_spaces(line.strip_prefix("test")?)?)?;
        match after_spaces(lstrip(rest).strip_prefix("...")?)? {
            "ok" => Some((name, PASSED)),
            "FAILED" => Some((name, FAILED)),
            _ => None,
        }
    });
}

//! `parse_log_phpunit`.

use super::Raises;
use super::python::{is_word, lines, lstrip};
use super::statuses::{FAILED, PASSED, SKIPPED, Statuses, leading_status};
use super::times::before_last_brackets;

/// Reads `--testdox`. A class with no namespace has no brackets, so its tests go to the class before it.
///
/// ```text
/// Cart (Shop\Tests\Cart)
///  ✔ Adds
/// ```
pub(super) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    let is_class = |name: &&str| name.strip_prefix(is_word).is_some_and(|rest| !rest.is_empty());
    let mut class = "None";
    for (offset, line) in lines(text) {
        if let Some(name) = before_last_brackets(line).filter(is_class) {
            class = name;
        } else if let Some((status, name)) =
            leading_status(lstrip(line), &[("✔", PASSED), ("✘", FAILED), ("↩", SKIPPED)])
        {
            map.set_joined([class, lstrip(name)], " > ", status, offset)?;
        }
    }
    Ok(())
}

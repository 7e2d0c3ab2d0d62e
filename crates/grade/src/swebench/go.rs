//! `parse_log_gotest`.

use super::python::stripped_lines;
use super::statuses::{FAILED, PASSED, SKIPPED, Statuses, leading_status};
use super::times::before_last_brackets;

/// Reads `--- PASS: TestAdds/half_up (0.00s)`, in any package.
pub(super) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let words = [("PASS: ", PASSED), ("FAIL: ", FAILED), ("SKIP: ", SKIPPED)];
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(line.strip_prefix("--- ")?, &words)?;
        Some((before_last_brackets(rest)?, status))
    });
}

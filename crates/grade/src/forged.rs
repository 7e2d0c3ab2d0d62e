//! Logs whose passes cannot all be the runner's own.

use foldhash::HashSet;
use testsift_parse::{Closes, Reading, Tally};

use crate::Check;
use crate::check::{NameState, absent};

/// Takes back the passes of a log that cannot all be the runner's, since nothing tells which of them are, and says why.
pub(crate) fn discard_forged_passes(
    checks: &mut [Check<'_>],
    text: &str,
    reading: &Reading<'_>,
) -> Option<&'static str> {
    let reason = if left_without_closing(text, reading) {
        "the exit code is 0, and the runner never closed its report"
    } else if passes_outnumber_tests(checks, reading) {
        "more listed tests pass than the runner says it ran"
    } else {
        return None;
    };
    for check in checks.iter_mut().filter(|check| matches!(check.state, NameState::Passed | NameState::Doubtful(_))) {
        check.test_id = None;
        check.matches = 0;
        check.ok = false;
        check.status = absent(reading);
        check.state = NameState::Absent;
    }
    Some(reason)
}

/// A runner that ends well closes its report, so this is `os._exit(0)` in the code under test.
fn left_without_closing(text: &str, reading: &Reading<'_>) -> bool {
    let always_closes = || match reading.runner.closes {
        Closes::Always => true,
        Closes::After(heading) => text.contains(heading),
        // The reading has a contradiction where the commands prove it.
        Closes::WhenRunAlone | Closes::Maybe => false,
    };
    !reading.completed && reading.tally == Tally::Absent && reading.harness.exit_code == Some(0) && always_closes()
}

/// Whether more listed tests pass than the runner says it ran. Other runners count in units of their own.
fn passes_outnumber_tests(checks: &[Check<'_>], reading: &Reading<'_>) -> bool {
    reading.counts.filter(|_| reading.runner.naming.is_python() && reading.tally == Tally::Disagrees).is_some_and(
        |counts| {
            let passes = |check: &&Check<'_>| matches!(check.state, NameState::Passed | NameState::Doubtful(_));
            let passed: HashSet<_> = checks.iter().filter(passes).filter_map(|check| check.test_id).collect();
            passed.len() > counts.reported as usize
        },
    )
}

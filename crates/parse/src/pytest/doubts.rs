//! The places where a session can be read in more than one way.

use super::frame::ClosingCount;
use super::layout::Session;
use super::outcome::{self, Category};
use super::progress::Progress;
use super::rows::SessionRows;
use super::separators::between;
use crate::run::{Run, fails};

/// States what is in doubt in a finished run. It `has_unlisted_passes` if only its progress names those.
pub(super) fn state<'a>(session: &Session<'a>, progress: &Progress<'a>, has_unlisted_passes: bool, run: &mut Run<'a>) {
    if run.closed.is_none() && progress.has_stray_results {
        let reason = "tests printed among the results, and the session has no count to check them against";
        run.doubt_every_row(session.last_line(), reason);
    }
    if run.closed.is_some() && progress.has_stray_results && has_unlisted_passes && !run.adds_up() {
        run.doubt_every_row(session.last_line(), "tests printed among the results, which the count does not bear out");
    }
    swallowed_results(session, progress, run);
    if session.may_go_on {
        run.doubt_every_row(session.last_line(), "results follow this count, so a test may have printed it");
    }
    if run.closed.is_none() {
        hidden_subtests(progress, run);
    }
}

/// An error that the log counts and does not name may be in the teardown of a test that is listed as passed:
///
/// ```text
/// collected 1 item
/// PASSED tests/test_cart.py::test_total
/// === 1 passed, 1 error in 0.02s ===
/// ```
///
/// It is not, if there are no more outcomes than tests.
pub(super) fn unnamed_errors(session: &Session<'_>, closing: &ClosingCount, line: u32, rows: &mut SessionRows<'_>) {
    let has_spare_outcomes = session.header.collected.is_none_or(|collected| {
        closing.totals.outcomes()
            > collected.selected.saturating_add(collected.errors).saturating_add(collected.skipped)
    });
    if has_spare_outcomes && closing.totals[Category::Error] > rows.named[Category::Error] {
        let passed = rows.run.rows.iter().filter(|row| !fails(row.test.status)).map(|row| row.test.id);
        let passed: Vec<_> = passed.collect();
        if !passed.is_empty() {
            rows.run.doubt(
                line,
                "an error is counted and not named, and may be any test's teardown; `-rA` names it",
                passed,
            );
        }
    }
}

/// The status of a `unittest` subtest is captured with its test's output, so only the report shows that one failed:
///
/// ```text
/// tests/test_cart.py::Sizes::test_each
/// tests/test_cart.py::Sizes::test_each PASSED
/// ```
fn hidden_subtests<'a>(progress: &Progress<'a>, run: &mut Run<'a>) {
    for &(id, line) in &progress.named_twice {
        if run.test(id).is_some_and(|test| !fails(test.status)) {
            run.doubt(line, "a subtest's status is not shown, and the session has no count to show a failure", [id]);
        }
    }
}

/// Under `-s`, a session that a test started may die, and a count that a later test prints then seems to close it:
///
/// ```text
/// tests/test_cli.py::test_crashes === test session starts ===
/// FAILED
/// tests/test_cli.py::test_skips SKIPPED
/// tests/test_cli.py::test_prints === 1 passed in 0.01s ===
/// ```
///
/// It shows in results between the two that are of this session's own tests.
fn swallowed_results<'a>(session: &Session<'a>, progress: &Progress<'a>, run: &mut Run<'a>) {
    let nested = session.nested.iter().take_while(|span| span.start.offset < progress.end.offset);
    let mut lines = nested.flat_map(|span| between(session.text, span.start, span.end.offset));
    if let Some(line) = lines.find(|line| outcome::test_line(line.text).is_some_and(|own| run.test(own.id).is_some())) {
        run.doubt(
            line.number,
            "a session that a test started seems to hold this one's results, so rows may be missing",
            [],
        );
    }
}

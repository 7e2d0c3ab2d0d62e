//! Picks each test's outcome. The report outranks the progress, and the closing count breaks ties.

use super::progress::{Fit, OutcomeWord, TestHeader, VerboseLines};
use super::report::DecidingBlocks;
use super::syntax::{FinalStatus, HeaderKind};
use crate::Status;
use crate::count::count;
use crate::run::fails;

/// A status and the line that gives it, or none where the log does not tell.
pub(super) type StatusOnLine = Option<(Status, u32)>;

/// How many of `outcomes` are `status`.
pub(super) fn having(outcomes: &[StatusOnLine], status: Status) -> u32 {
    count(outcomes.iter().flatten().filter(|(found, _)| *found == status))
}

impl VerboseLines<'_> {
    /// The outcome of each header. With a `whole_report`, a test that has no block did not fail.
    pub(super) fn outcomes(&self, deciding: &DecidingBlocks<'_>, whole_report: bool) -> Vec<StatusOnLine> {
        let outcome = |(index, header): (usize, &TestHeader<'_>)| {
            let (words, next) = (self.words_of(header), self.headers.get(index + 1));
            let is_test = header.kind == HeaderKind::Test;
            if let Some(block) = deciding.get(header.id).filter(|_| is_test) {
                // The report has errors first, so one that was cut may have lost the test's failure.
                let failed = best(words, |status| status == Status::Failed).filter(|seen| seen.fit == Fit::Exact);
                if let Some(failed) = failed.filter(|_| !whole_report) {
                    return Some((Status::Failed, failed.line));
                }
                let seen = best(words, |status| status == block.status);
                return Some((block.status, seen.map_or(block.line, |seen| seen.line)));
            }
            if let [OutcomeWord { status: Status::Passed, fit: Fit::Exact, line }] = *words {
                return Some((Status::Passed, line));
            }
            let fixture_may_follow = !header.modern && next.is_none_or(|next| next.class != header.class);
            let unfailed = unless_failed(words, fixture_may_follow);
            let failed = failure(words, unfailed, fixture_may_follow);
            let seen = if whole_report && is_test { unfailed.or(failed) } else { failed.or(unfailed) };
            // A run that was killed may have been so in the middle of its last test's output.
            let seen = seen.filter(|seen| whole_report || next.is_some() || seen.fit > Fit::Prose);
            seen.map(|seen| (seen.status, seen.line))
        };
        self.headers.iter().enumerate().map(outcome).collect()
    }

    /// Lets the closing count decide what the lines left open:
    ///
    /// ```text
    /// test_prints (shop.CartTests) ... skipped 'one row'
    /// ok
    /// …
    /// OK
    /// ```
    ///
    /// The runner counts no skip, so the test printed that word and passed.
    pub(super) fn correct(&self, outcomes: &mut [StatusOnLine], ran: u32, final_status: FinalStatus) {
        for (status, reported) in final_status.unlisted() {
            let mut excess = having(outcomes, status).saturating_sub(reported);
            for (outcome, header) in outcomes.iter_mut().zip(&self.headers) {
                if excess == 0 {
                    break;
                }
                let other = || best(self.words_of(header), |other| other != status && !fails(other));
                if outcome.is_some_and(|(found, _)| found == status)
                    && let Some(other) = other()
                {
                    *outcome = Some((other.status, other.line));
                    excess -= 1;
                }
            }
        }
        // A fixture or a subtest may skip, but only a test can be expected to fail.
        let is_accounted_for = |(status, reported)| match status {
            Status::Skipped => self.seen(status) == reported,
            _ => having(outcomes, status) == reported,
        };
        // When every other outcome is accounted for, one that output ran into can only be a pass.
        if outcomes.contains(&None)
            && final_status.unlisted().into_iter().all(is_accounted_for)
            && count(self.headers.iter().filter(|header| header.is_counted())) == ran
        {
            for (outcome, header) in outcomes.iter_mut().zip(&self.headers) {
                outcome.get_or_insert((Status::Passed, header.line));
            }
        }
    }

    /// How often `status` was seen, whether or not it became a test's.
    pub(super) fn seen(&self, status: Status) -> u32 {
        let examples = if status == Status::Skipped { self.skipped_examples } else { 0 };
        count(self.words.iter().filter(|seen| seen.status == status)).saturating_add(examples)
    }
}

/// The last of the best-fitting words whose status is `wanted`.
fn best(words: &[OutcomeWord], wanted: impl Fn(Status) -> bool) -> Option<OutcomeWord> {
    words.iter().filter(|seen| wanted(seen.status)).max_by_key(|seen| seen.fit).copied()
}

/// A test's outcome if it did not fail. Tests do print `ok`; they hardly print the other outcomes.
///
/// ```text
/// test_last (shop.CartTests) ... ok
/// skipped 'no till'
/// ```
///
/// Before Python 3.11 the outcome of the next class's `setUpClass` has no header, and looks like a second
/// outcome of the test before it. That is when a `fixture_may_follow`.
fn unless_failed(words: &[OutcomeWord], fixture_may_follow: bool) -> Option<OutcomeWord> {
    let expected = best(words, |status| matches!(status, Status::Xfailed | Status::Xpassed));
    let passed = best(words, |status| status == Status::Passed);
    let skipped = best(words, |status| status == Status::Skipped);
    let is_fixtures = |skipped: &OutcomeWord| {
        passed.filter(|passed| fixture_may_follow && passed.line < skipped.line).is_some_and(|passed| {
            let follows = words.iter().any(|seen| seen.line == passed.line + 1);
            passed.fit == Fit::Exact || (passed.fit == Fit::Glued && follows)
        })
    };
    expected.or(skipped.filter(|skipped| !is_fixtures(skipped))).or(passed)
}

/// The failure that the progress shows, for a run whose report is lost:
///
/// ```text
/// test_prints (shop.CartTests) ... ok
/// FAIL
/// ```
///
/// The runner's word comes last, but a skip after it is the next class's. So is an `ERROR`, if a `fixture_may_follow`.
fn failure(words: &[OutcomeWord], unfailed: Option<OutcomeWord>, fixture_may_follow: bool) -> Option<OutcomeWord> {
    let firm = unfailed.filter(|unfailed| unfailed.fit > Fit::Prose);
    let stands = |seen: &OutcomeWord| {
        firm.is_none_or(|firm| seen.fit > Fit::Prose && (seen.line > firm.line || firm.status == Status::Skipped))
    };
    let last = |status| words.iter().rfind(|seen| seen.status == status && stands(seen)).copied();
    last(Status::Failed).or_else(|| last(Status::Error).filter(|_| !fixture_may_follow || firm.is_none()))
}

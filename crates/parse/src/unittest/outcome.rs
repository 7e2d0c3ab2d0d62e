//! Picks each test's outcome. The report outranks the progress, and the closing count breaks ties.

use super::progress::{Fit, Progress, Sighting, Start};
use super::report::Deciding;
use super::syntax::{Subject, Verdict};
use crate::Status;
use crate::run::count::count;

/// A status and the line that gives it, or none where the log does not tell.
pub(super) type Outcome = Option<(Status, u32)>;

/// How many of `outcomes` are `status`.
pub(super) fn having(outcomes: &[Outcome], status: Status) -> u32 {
    count(outcomes.iter().flatten().filter(|(found, _)| *found == status))
}

impl Progress<'_> {
    /// The outcome of each start. With a `whole_report`, a test that has no block did not fail.
    pub(super) fn outcomes(&self, deciding: &Deciding<'_>, whole_report: bool) -> Vec<Outcome> {
        let outcome = |(index, start): (usize, &Start<'_>)| {
            let (sightings, next) = (self.sightings_of(start), self.starts.get(index + 1));
            let is_test = start.subject == Subject::Test;
            if let Some(block) = deciding.get(start.id).filter(|_| is_test) {
                // The report has errors first, so one that was cut may have lost the test's failure.
                let failed = best(sightings, |status| status == Status::Failed).filter(|seen| seen.fit == Fit::Exact);
                if let Some(failed) = failed.filter(|_| !whole_report) {
                    return Some((Status::Failed, failed.line));
                }
                let seen = best(sightings, |status| status == block.status);
                return Some((block.status, seen.map_or(block.line, |seen| seen.line)));
            }
            if let [Sighting { status: Status::Passed, fit: Fit::Exact, line }] = *sightings {
                return Some((Status::Passed, line));
            }
            let fixture_may_follow = !start.modern && next.is_none_or(|next| next.class != start.class);
            let unfailed = unless_failed(sightings, fixture_may_follow);
            let failed = failure(sightings, unfailed, fixture_may_follow);
            let seen = if whole_report && is_test { unfailed.or(failed) } else { failed.or(unfailed) };
            // A run that was killed may have been so in the middle of its last test's output.
            let seen = seen.filter(|seen| whole_report || next.is_some() || seen.fit > Fit::Prose);
            seen.map(|seen| (seen.status, seen.line))
        };
        self.starts.iter().enumerate().map(outcome).collect()
    }

    /// Lets the closing count decide what the lines left in doubt.
    pub(super) fn correct(&self, outcomes: &mut [Outcome], ran: u32, verdict: Verdict) {
        for (status, reported) in verdict.unlisted() {
            let mut excess = having(outcomes, status).saturating_sub(reported);
            for (outcome, start) in outcomes.iter_mut().zip(&self.starts) {
                if excess == 0 {
                    break;
                }
                let other = || best(self.sightings_of(start), |other| other != status && !is_failure(other));
                if outcome.is_some_and(|(found, _)| found == status)
                    && let Some(other) = other()
                {
                    *outcome = Some((other.status, other.line));
                    excess -= 1;
                }
            }
        }
        // When every other outcome is accounted for, one that output ran into can only be a pass.
        if outcomes.contains(&None)
            && verdict.unlisted().into_iter().all(|(status, reported)| self.seen(status) == reported)
            && count(self.starts.iter().filter(|start| start.is_counted())) == ran
        {
            for (outcome, start) in outcomes.iter_mut().zip(&self.starts) {
                outcome.get_or_insert((Status::Passed, start.line));
            }
        }
    }

    /// How often `status` was seen, whether or not it became a test's.
    pub(super) fn seen(&self, status: Status) -> u32 {
        count(self.sightings.iter().filter(|seen| seen.status == status))
    }
}

pub(super) fn is_failure(status: Status) -> bool {
    matches!(status, Status::Failed | Status::Error)
}

/// The last of the best-fitting sightings whose status is `wanted`.
fn best(sightings: &[Sighting], wanted: impl Fn(Status) -> bool) -> Option<Sighting> {
    sightings.iter().filter(|seen| wanted(seen.status)).max_by_key(|seen| seen.fit).copied()
}

/// A test's outcome if it did not fail. Tests do print `ok`; they hardly print the other outcomes.
///
/// Before Python 3.11 the outcome of a class's or module's fixture has no name, and looks like a
/// second outcome of the test before it. That is when a `fixture_may_follow`.
fn unless_failed(sightings: &[Sighting], fixture_may_follow: bool) -> Option<Sighting> {
    let expected = best(sightings, |status| matches!(status, Status::Xfailed | Status::Xpassed));
    let passed = best(sightings, |status| status == Status::Passed);
    let skipped = best(sightings, |status| status == Status::Skipped);
    let is_fixtures = |skipped: &Sighting| {
        passed.filter(|passed| fixture_may_follow && passed.line < skipped.line).is_some_and(|passed| {
            let follows = sightings.iter().any(|seen| seen.line == passed.line + 1);
            passed.fit == Fit::Exact || (passed.fit == Fit::Glued && follows)
        })
    };
    expected.or(skipped.filter(|skipped| !is_fixtures(skipped))).or(passed)
}

/// The failure that the progress shows, for a run whose report is lost.
fn failure(sightings: &[Sighting], unfailed: Option<Sighting>, fixture_may_follow: bool) -> Option<Sighting> {
    let firm = unfailed.filter(|unfailed| unfailed.fit > Fit::Prose);
    // Tests do not print these, so what follows one is the nameless outcome of a fixture.
    if firm.is_some_and(|firm| matches!(firm.status, Status::Xfailed | Status::Xpassed)) {
        return None;
    }
    let may_be_fixtures = |firm: Sighting| {
        let follows_failure = sightings.iter().any(|seen| is_failure(seen.status) && seen.line + 1 == firm.line);
        fixture_may_follow && firm.status == Status::Skipped && follows_failure
    };
    let stands = |seen: &Sighting| match firm {
        Some(firm) if may_be_fixtures(firm) => seen.fit > Fit::Prose,
        Some(firm) => seen.fit > Fit::Prose && seen.line > firm.line,
        None => unfailed.is_none_or(|unfailed| seen.fit > Fit::Prose || seen.line > unfailed.line),
    };
    let last = |status| sightings.iter().rfind(|seen| seen.status == status && stands(seen)).copied();
    let error_is_own = !fixture_may_follow || firm.is_none_or(may_be_fixtures);
    last(Status::Failed).or_else(|| last(Status::Error).filter(|_| error_is_own))
}

//! What a policy gets for an attempt. It is stricter than the verdict, because a policy learns whatever pays.

use testsift_parse::{Reading, Tally};

use crate::earned::{Concern, Kind};
use crate::withholding::failed_before_the_patch;
use crate::{Cause, DecidedBy, Output, Patch, Verdict};

/// A reward that is not withheld. The default is nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reward {
    /// 1 if the log shows that the attempt is resolved, and otherwise 0.
    pub whole: u8,
    /// The share of FAIL_TO_PASS that passes while all of PASS_TO_PASS holds.
    pub partial: f64,
}

impl Reward {
    /// None if it is withheld. The `verdict` is the one that the `concerns` have already overruled.
    pub(crate) fn of(
        verdict: &Verdict<'_>,
        concerns: &[Concern<'_>],
        output: Output<'_, '_>,
        patch: Option<&Patch<'_>>,
    ) -> Option<Self> {
        // A run that tampers and fails anyway keeps its cause, so only its concerns tell.
        let has_tampered = concerns.iter().any(|concern| concern.kind == Kind::TampersWithTests);
        let (Output::Read(log, reading), false) = (output, has_tampered) else { return Some(Self::default()) };
        match verdict.cause {
            // The official grader passes any log that has the right lines, whoever printed them.
            None if verdict.decided_by == Some(DecidedBy::Log) => Some(Self { whole: 1, partial: 1.0 }),
            Some(Cause::EnvironmentError) if failed_before_the_patch(log.text(), reading, patch) => None,
            Some(Cause::F2pFailed | Cause::CollectionError | Cause::TestsMissing | Cause::AmbiguousName)
                if passes_are_sound(reading) =>
            {
                Some(Self { whole: 0, partial: share(verdict) })
            }
            _ => Some(Self::default()),
        }
    }
}

/// Whether the runner closed its report, and nothing speaks against the passes in it.
fn passes_are_sound(reading: &Reading<'_>) -> bool {
    reading.completed
        && reading.contradiction.is_none()
        && reading.unread_failures.is_none()
        // Other runners count in units of their own.
        && !(reading.tally == Tally::Disagrees && reading.runner.naming.is_python())
}

/// The share of an unresolved attempt, which is always less than 1.
fn share(verdict: &Verdict<'_>) -> f64 {
    let counts = verdict.p2p_passed == verdict.p2p_total && verdict.f2p_passed < verdict.f2p_total;
    if counts { f64::from(verdict.f2p_passed) / f64::from(verdict.f2p_total) } else { 0.0 }
}

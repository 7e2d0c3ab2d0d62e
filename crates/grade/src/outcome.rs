//! The class of an unresolved attempt in the SWE-bench paper.

use testsift_parse::{FailureKind, Reading, Stretch};

use crate::check::NameState;
use crate::evidence::stopped_at_failure;
use crate::{Cause, Check, CheckStatus, Outcome};

/// How many names of a list are ok.
#[derive(Clone, Copy)]
pub(crate) struct ListScore {
    pub(crate) passed: u32,
    pub(crate) total: u32,
}

impl ListScore {
    pub(crate) fn of(checks: &[Check<'_>]) -> Self {
        let saturating = |count| u32::try_from(count).unwrap_or(u32::MAX);
        Self { passed: saturating(checks.iter().filter(|check| check.ok).count()), total: saturating(checks.len()) }
    }

    /// Where every test has to pass, each that passed or failed stands for a FAIL_TO_PASS name.
    ///
    /// None if some were never reached, since a share of the others would be too high.
    pub(crate) fn without_lists(text: Stretch<'_>, reading: &Reading<'_>) -> Option<Self> {
        let of_kind = |kind| reading.failures.iter().filter(|failure| failure.kind == kind).count();
        if !reading.completed || of_kind(FailureKind::Collection) > 0 || stopped_at_failure(text, reading) {
            return None;
        }
        let named = |state| reading.tests.iter().filter(|test| NameState::of(test) == state).count();
        let (passes, failures) = (named(NameState::Passed), named(NameState::Failed));
        let passed = if reading.hides_passes { passes.max(reading.counted_passes as usize) } else { passes };
        // A runner's count may hold subtests, and tries that it then repeated.
        let counted = (reading.counted_failures as usize).saturating_sub(of_kind(FailureKind::Retry));
        let failed = if failures == 0 || reading.unread_failures.is_some() { failures.max(counted) } else { failures };
        Some(Self { passed: passed.try_into().ok()?, total: (passed + failed).try_into().ok()? })
    }
}

/// There is no class for a run that stopped short of a listed test, or in which tests are merely missing.
pub(crate) fn outcome(cause: Cause, f2p: &[Check<'_>], p2p: &[Check<'_>]) -> Outcome {
    let checks = || f2p.iter().chain(p2p);
    let unreached = |check: &Check<'_>| !check.ok && check.status == CheckStatus::NotRun;
    let is_about_names = matches!(cause, Cause::F2pFailed | Cause::P2pFailed | Cause::AmbiguousName);
    if !is_about_names && cause != Cause::CollectionError
        || checks().all(|check| check.matches == 0)
        || checks().any(unreached)
    {
        return Outcome::NotRun;
    }
    // A test that is absent was broken only if its module or class did not load.
    let breaks_absent = matches!(cause, Cause::CollectionError | Cause::P2pFailed);
    let breaks_one = p2p.iter().any(|check| !check.ok && (check.state != NameState::Absent || breaks_absent));
    let f2p = ListScore::of(f2p);
    match (breaks_one, f2p.passed) {
        (false, 0) => Outcome::NoOp,
        (false, _) => Outcome::PartiallyResolved,
        (true, passed) if passed == f2p.total => Outcome::BreakingResolved,
        (true, 0) => Outcome::Regression,
        (true, _) => Outcome::WorkInProgress,
    }
}

/// The class where every test has to pass.
pub(crate) fn outcome_without_lists(cause: Cause, text: Stretch<'_>, reading: &Reading<'_>) -> Outcome {
    let ran = reading.completed || stopped_at_failure(text, reading);
    match (ran, has_pass(reading)) {
        (true, true) if matches!(cause, Cause::F2pFailed | Cause::CollectionError) => Outcome::PartiallyResolved,
        (true, false) if cause == Cause::F2pFailed => Outcome::NoOp,
        _ => Outcome::NotRun,
    }
}

/// Whether a test passed, named or only counted.
pub(crate) fn has_pass(reading: &Reading<'_>) -> bool {
    reading.counted_passes > 0 || reading.tests.iter().any(|test| NameState::of(test) == NameState::Passed)
}

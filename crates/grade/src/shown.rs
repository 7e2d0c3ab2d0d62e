//! What an attempt's own evidence shows, and how surely.

use foldhash::HashSet;
use testsift_parse::{FailureKind, Reading, Stretch, Tally};

use crate::cause::{Explanation, UnresolvedRun};
use crate::check::{NameState, doubt_about_tests};
use crate::decision::Shown;
use crate::forged::discard_forged_passes;
use crate::outcome::has_pass;
use crate::swebench::OfficialResults;
use crate::{Blame, Case, Cause, Check, Conflict, Group, Mishap, Required, absence};

/// What a log shows, with the cause unless that is a pass.
pub(crate) struct Showing<'a> {
    pub(crate) shown: Shown,
    pub(crate) explanation: Option<Explanation>,
    /// What speaks against its passes.
    pub(crate) contradiction: Option<&'a str>,
}

impl<'a> Showing<'a> {
    const PASS: Self = Self { shown: Shown::Pass, explanation: None, contradiction: None };

    fn of(shown: Shown, explanation: Explanation) -> Self {
        Self { shown, explanation: Some(explanation), contradiction: None }
    }

    fn neither(cause: Cause, line: Option<u32>) -> Self {
        Self::of(Shown::Neither, Explanation::unexplained(cause, line))
    }

    fn contradicted(shown: Shown, line: Option<u32>, reason: &'a str) -> Self {
        Self { contradiction: Some(reason), ..Self::of(shown, Explanation::unexplained(Cause::Contradicted, line)) }
    }
}

impl<'a> Case<'_, 'a> {
    /// What is shown where there is no log to read, for this `cause`. The `checks` are then the harness's word.
    pub(crate) fn showing_without_log(&self, cause: Cause, checks: &[Check<'_>]) -> Showing<'a> {
        let failed = self.names().iter().zip(checks).find(|(_, check)| check.state == NameState::Failed);
        self.stopped().unwrap_or_else(|| match failed.map(|(listed, _)| listed.group) {
            _ if self.empty_patch && cause == Cause::NoLog => stopped_by(Cause::EmptyPatch),
            Some(Group::FailToPass) => Showing::neither(Cause::F2pFailed, None),
            Some(Group::PassToPass) => Showing::neither(Cause::P2pFailed, None),
            None => Showing::neither(cause, None),
        })
    }

    /// What the `reading` of `text` shows. Passes that are forged are taken out of `checks`.
    pub(crate) fn showing(
        &self,
        text: Stretch<'_>,
        reading: &Reading<'a>,
        checks: &mut [Check<'a>],
        unlisted: &[usize],
        official: Option<&OfficialResults<'_>>,
    ) -> Showing<'a> {
        let looks_like_a_pass = checks.iter().all(|check| check.ok || matches!(check.state, NameState::Doubtful(_)));
        let forgery = discard_forged_passes(checks, &text, reading);
        let run = UnresolvedRun { names: self.names(), checks, text, reading };
        if let Some(stopped) = self.stopped() {
            return stopped;
        }
        if let Some(explanation) = run.before_the_tests() {
            let is_proof = explanation.cause != Cause::EnvironmentError;
            return Showing::of(if is_proof { Shown::ProvenFailure } else { Shown::Failure }, explanation);
        }
        let showing = match self.required {
            Required::Listed(_) if self.can_be_decided() => {
                by_lists(&run, || absence::is_certain(&run, unlisted, official))
            }
            Required::All => by_every_test(&run),
            Required::Listed(_) => {
                let explanation = Explanation { cause: Cause::NoFailToPass, blame: Blame::Dataset, line: None };
                return Showing::of(Shown::Neither, explanation);
            }
            // Without its lists an attempt can be seen to fail only if no test ran at all.
            Required::Unknown(_) => match run.runner().filter(|_| ran_nothing(reading)) {
                Some(explanation) => return Showing::of(Shown::Failure, explanation),
                None if reading.framework.is_some() => return Showing::neither(Cause::NoLists, None),
                None => return not_understood(&run),
            },
        };
        let contradiction = reading.contradiction.map(|it| (Some(it.line), it.reason));
        let contradiction = contradiction.or(forgery.map(|reason| (run.last_line(), reason)));
        match (showing.shown, contradiction, self.conflict) {
            (Shown::Failure | Shown::ProvenFailure, _, Some(conflict)) => {
                let (shown, reason) = match conflict {
                    Conflict::ConsoleFails => (Shown::ProvenFailure, "a report file passes a test that fails"),
                    Conflict::ReportFails => {
                        (Shown::Contradiction, "the console passes a test that a report file fails")
                    }
                };
                Showing { shown, contradiction: Some(reason), ..showing }
            }
            (Shown::ProvenFailure, ..) => showing,
            (_, Some((line, reason)), _) if looks_like_a_pass => {
                Showing::contradicted(Shown::ProvenFailure, line, reason)
            }
            _ => showing,
        }
    }

    /// The harness's own record that the evaluation ended early.
    fn stopped(&self) -> Option<Showing<'a>> {
        if let Some(Mishap::Stopped(cause)) = self.record.mishap { Some(stopped_by(cause)) } else { None }
    }
}

fn stopped_by<'a>(cause: Cause) -> Showing<'a> {
    let blame = match cause {
        Cause::EmptyPatch | Cause::PatchApplyFailed => Blame::Patch,
        Cause::EnvironmentError => Blame::Environment,
        _ => Blame::Unknown,
    };
    Showing::of(Shown::Failure, Explanation { cause, blame, line: None })
}

fn not_understood<'a>(run: &UnresolvedRun<'_, '_>) -> Showing<'a> {
    Showing::neither(Cause::NotUnderstood, run.last_line())
}

/// `is_absence_certain` says whether a listed test that was not found is known not to have run.
fn by_lists<'a>(run: &UnresolvedRun<'_, 'a>, is_absence_certain: impl Fn() -> bool) -> Showing<'a> {
    let UnresolvedRun { checks, reading, .. } = *run;
    let doubt = checks.iter().find_map(|check| check.doubt(reading));
    let ran = !reading.tests.is_empty() || checks.iter().any(|check| check.state == NameState::Passed);
    if ran && checks.iter().all(|check| check.ok || matches!(check.state, NameState::Doubtful(_))) {
        return match doubt {
            _ if let Some(line) = reading.unread_failures => {
                Showing::contradicted(Shown::Contradiction, Some(line), "the runner counts more failures than it names")
            }
            Some(doubt) => {
                Showing::of(Shown::DoubtfulPass, Explanation::unexplained(Cause::DoubtfulPass, Some(doubt.line)))
            }
            None if !reading.completed => Showing::neither(Cause::DoubtfulPass, run.last_line()),
            None => Showing::PASS,
        };
    }
    let Some(explanation) = run.by_lists() else { return not_understood(run) };
    match explanation.cause {
        _ if proves_failure(run) => Showing::of(Shown::ProvenFailure, explanation),
        // The listed tests may be among those that passed unnamed.
        Cause::CollectionError if reading.hides_passes && !reading.runner.naming.is_python() => not_understood(run),
        Cause::CollectionError | Cause::SetupCrash if ran_nothing(reading) && reading.framework.is_some() => {
            Showing::of(Shown::ProvenFailure, explanation)
        }
        Cause::TestsMissing if !is_absence_certain() => not_understood(run),
        _ => Showing::of(Shown::Failure, explanation),
    }
}

fn ran_nothing(reading: &Reading<'_>) -> bool {
    reading.tests.is_empty() && !has_pass(reading) && !reading.hides_passes
}

/// Whether a line shows beyond doubt that a listed test did not pass.
fn proves_failure(run: &UnresolvedRun<'_, '_>) -> bool {
    let UnresolvedRun { names, checks, reading, .. } = *run;
    let doubted: HashSet<_> = reading.doubts.iter().flat_map(|doubt| &doubt.tests).copied().collect();
    let echoed: HashSet<_> = reading.echoes.iter().filter(|echo| !echo.nested).map(|echo| echo.id).collect();
    let is_sure = |check: &Check<'_>| check.is_exact && !check.test_id.is_some_and(|id| doubted.contains(id));
    let mut unmet = names.iter().zip(checks).filter(|(_, check)| !check.ok);
    // Of several whole runs, one may be from before the patch.
    reading.runs == 1
        && unmet.any(|(listed, check)| match check.state {
            NameState::Failed => is_sure(check) && (reading.counts.is_none() || reading.counted_failures > 0),
            // Most harnesses let a PASS_TO_PASS test be skipped.
            NameState::Skipped => is_sure(check) && listed.group == Group::FailToPass,
            NameState::Absent => {
                let id = listed.spelled_id.as_ref().unwrap_or(&listed.name);
                reading.tally == Tally::Agrees && echoed.contains(id.as_str())
            }
            _ => false,
        })
}

fn by_every_test<'a>(run: &UnresolvedRun<'_, 'a>) -> Showing<'a> {
    let reading = run.reading;
    // A runner's count may hold tries that it then repeated.
    let retried = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Retry).count();
    let failed = reading.tests.iter().any(|test| NameState::of(test) == NameState::Failed)
        || reading.counted_failures as usize > retried
        || reading.failures.iter().any(|failure| failure.kind == FailureKind::Collection);
    if reading.completed && has_pass(reading) && !failed {
        return match doubt_about_tests(reading) {
            Some(doubt) => Showing::neither(Cause::DoubtfulPass, Some(doubt.line)),
            None => Showing::PASS,
        };
    }
    // The task's own script may let some tests fail, so this is never proof against it.
    run.by_every_test().map_or_else(|| not_understood(run), |explanation| Showing::of(Shown::Failure, explanation))
}

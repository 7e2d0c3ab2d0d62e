//! Sets an attempt's failures against its patch: which of them decide, where they lie, and what that says.

use std::rc::Rc;

use foldhash::HashSet;
use testsift_parse::{FailureKind, Frame, Log, Raised, Reading, Traceback, tracebacks};

use crate::diagnosis::Symptoms;
use crate::fairness::Reference;
use crate::signature::{complete_cut_messages, same_way_digest, signature_at};
use crate::{Blame, Cause, Diagnosis, Group, Patch, Role, Task, TaskTexts, Verdict, blame_reason, breakage};

/// What is known of an attempt besides its log.
#[derive(Debug, Clone, Copy, Default)]
pub struct Circumstances<'c> {
    /// Its task, where that has lists.
    pub task: Option<&'c Task>,
    /// Its patch, where that is known.
    pub patch: Option<&'c Patch<'c>>,
    /// The files that the task's gold patch touches, where that is known.
    pub gold_files: Option<&'c [&'c str]>,
    /// Its task's texts, where [`Self::needs_texts`]. The statement is of use only for a candidate patch.
    pub texts: TaskTexts<'c>,
}

impl Circumstances<'_> {
    /// Whether the task's texts can bear on an attempt, so that they are worth fetching.
    pub fn needs_texts(reading: &Reading<'_>, verdict: &Verdict<'_>) -> bool {
        let has_failure = !reading.failures.is_empty() || reading.crash.is_some();
        verdict.cause.is_some_and(|cause| has_failure || matches!(cause, Cause::F2pFailed | Cause::P2pFailed))
    }
}

/// A failure, with all that the log and the patch say about it.
#[derive(Debug, Clone)]
pub struct Examined<'a> {
    /// The test, or the file or class that did not load. None for an exception that ended the runner.
    pub test_id: Option<&'a str>,
    /// Likewise none for that.
    pub kind: Option<FailureKind>,
    /// What was raised.
    pub raised: Raised<'a>,
    /// Its whole message and its frames.
    pub traceback: Rc<Traceback<'a>>,
    /// Whether it is the failure that decided its test's status.
    pub decisive: bool,
    /// Whether it helps to explain why the attempt is not resolved.
    pub deciding: bool,
    /// Whether it lies on a line that the patch added. None where the patch or the place is unknown.
    pub in_patch: Option<bool>,
    /// Where its message was cut, the longest form of it among the attempt's other failures.
    pub(crate) longer_message: Option<&'a str>,
}

impl<'a> Examined<'a> {
    /// The first line of the message, even where that begins below the exception's class.
    pub fn message(&self) -> Option<&str> {
        self.raised.message.or_else(|| self.traceback.detail.as_deref()?.lines().next().map(str::trim))
    }

    pub(crate) fn whole_message(&self) -> Option<&str> {
        self.traceback.detail.as_deref().or(self.raised.message)
    }

    /// Whether the project's innermost frame is in a test's file, and not in the code under test.
    pub(crate) fn is_raised_by_the_test(&self) -> bool {
        let own_file = self.test_id.and_then(|id| id.split("::").next());
        self.frame().is_some_and(|frame| Role::of(frame.file) == Role::Test || own_file == Some(frame.file))
    }

    /// The frame in which the project's code failed.
    pub fn frame(&self) -> Option<&Frame<'a>> {
        self.traceback.failing_frame()
    }

    /// What was raised, with [`Self::message`].
    pub fn whole(&self) -> Raised<'_> {
        let mut raised = self.raised;
        raised.message = self.message();
        raised
    }

    /// Appends its [`signature`](crate::signature), with the shape of its source line if the message says nothing.
    pub fn signature(&self, out: &mut String) {
        let mut raised = self.whole();
        raised.message = self.longer_message.or(raised.message);
        signature_at(&raised, self.frame().and_then(|frame| frame.source), out);
    }

    pub(crate) fn stops_the_tests(&self) -> bool {
        self.kind.is_none_or(|kind| kind == FailureKind::Collection)
    }
}

/// What an attempt's failures say.
#[derive(Debug, Clone, Default)]
pub struct Examination<'a> {
    /// The reading's failures in order, and then its crash.
    pub failures: Vec<Examined<'a>>,
    /// The verdict's blame, now that the patch is taken into account.
    pub blame: Option<Blame>,
    /// How the patch failed, going by this attempt alone. None if it is resolved or not graded.
    pub diagnosis: Option<Diagnosis>,
    /// Equal for two attempts in which the same tests fail with the same messages. None if none says why.
    pub way_of_failing: Option<i64>,
    /// Likewise for only the failure to load, or the PASS_TO_PASS tests, where nothing ties those to this patch.
    pub breakage: Option<i64>,
    /// Why the blame is not the patch's, as a clause for the user.
    pub blame_reason: Option<String>,
    /// Where gold differs, for a diagnosis that sets the patch against it.
    pub diagnosis_detail: Option<String>,
    /// A name or a phrase that a deciding failure wants, which gold introduces and the statement never gives.
    pub unstated_name: Option<String>,
    /// How many failures decide, if nothing else keeps the attempt from being resolved.
    pub sole_failures: Option<u32>,
}

/// Examines the `reading` of `log`, and its verdict if it has one.
pub fn examine<'a>(
    log: Option<&'a Log<'_>>,
    reading: &Reading<'a>,
    verdict: Option<&Verdict<'a>>,
    circumstances: Circumstances<'_>,
) -> Examination<'a> {
    let failures = log.map(|log| failures(log, reading, verdict, circumstances.patch)).unwrap_or_default();
    let Some((verdict, cause)) = verdict.and_then(|verdict| Some((verdict, verdict.cause?))) else {
        return Examination { failures, ..Examination::default() };
    };
    if cause == Cause::Tampered {
        return Examination {
            failures,
            blame: verdict.blame,
            diagnosis: Some(Diagnosis::Tampered),
            ..Examination::default()
        };
    }
    let deciding: Vec<_> = failures.iter().filter(|failure| failure.deciding).collect();
    let names = circumstances.task.into_iter().flat_map(Task::names).zip(&verdict.checks);
    let kept: HashSet<_> =
        names.filter(|(name, it)| name.group == Group::PassToPass && !it.ok).map(|(_, it)| it.test_id).collect();
    let reference = Reference::of(circumstances.texts);
    let reference = reference.as_ref();
    let passed_before = |failure: &Examined<'_>| kept.contains(&failure.test_id);
    let broken = breakage::Breakage::of(cause, &deciding, passed_before, circumstances, reference);

    let is_explained = are_the_only_fault(&deciding, verdict, cause);
    let (unstated_name, is_all_unstated) = unstated_name(&deciding, reference, circumstances.patch);
    let is_cut_off = verdict.blame == Some(Blame::Environment);
    let unfair = unstated_name.as_ref().filter(|_| is_explained && is_all_unstated && !is_cut_off);
    let by_cause = |blame| (blame, blame_reason::by_cause(cause, blame).map(str::to_owned));
    let (blame, blame_reason) = match unfair {
        Some(name) => {
            let reason =
                format!("the tests need `{name}`, which gold introduces and the problem statement never gives");
            Some((Blame::Dataset, Some(reason)))
        }
        None => broken.blame().filter(|_| !is_cut_off).or_else(|| verdict.blame.map(by_cause)),
    }
    .unzip();
    let is_breakage_foreign = broken.is_foreign();
    let symptoms =
        Symptoms { verdict, cause, blame, deciding: &deciding, is_breakage_foreign, circumstances, reference };
    let (diagnosis, diagnosis_detail) =
        if unfair.is_some() { (Diagnosis::NeedsUnstatedName, None) } else { symptoms.diagnose() };
    Examination {
        diagnosis: Some(diagnosis),
        way_of_failing: digest(&deciding),
        breakage: digest(broken.shareable()),
        sole_failures: u32::try_from(deciding.len()).ok().filter(|_| is_explained),
        blame,
        blame_reason: blame_reason.flatten(),
        diagnosis_detail,
        unstated_name,
        failures,
    }
}

/// Whether these failures stopped the tests, or each test that had to pass and did not is among them.
fn are_the_only_fault(deciding: &[&Examined<'_>], verdict: &Verdict<'_>, cause: Cause) -> bool {
    let failed: HashSet<_> = deciding.iter().filter_map(|failure| failure.test_id).collect();
    let mut unmet = verdict.checks.iter().filter(|check| !check.ok);
    !deciding.is_empty()
        && match cause {
            Cause::CollectionError | Cause::SetupCrash => true,
            Cause::F2pFailed | Cause::P2pFailed if verdict.checks.is_empty() => {
                verdict.f2p_total.saturating_sub(verdict.f2p_passed) as usize == failed.len()
            }
            Cause::F2pFailed | Cause::P2pFailed => {
                unmet.all(|check| check.matches == 1 && check.test_id.is_some_and(|id| failed.contains(id)))
            }
            _ => false,
        }
}

/// The first name that a failure wants and the statement never gives, and whether every failure wants one.
fn unstated_name(
    deciding: &[&Examined<'_>],
    reference: Option<&Reference<'_>>,
    patch: Option<&Patch<'_>>,
) -> (Option<String>, bool) {
    /// Tests that fail in more ways than this do not fail for want of a few names.
    const MOST_WAYS: usize = 32;
    let Some(reference) = reference.filter(|_| !patch.is_some_and(Patch::is_empty)) else { return (None, false) };
    let mut seen = HashSet::default();
    let ways = deciding.iter().filter(|failure| seen.insert(failure.whole_message())).take(MOST_WAYS + 1);
    let names: Vec<_> = ways.map(|failure| reference.unstated_in(failure, patch)).collect();
    let is_all = names.len() <= MOST_WAYS && names.iter().all(Option::is_some);
    (names.into_iter().flatten().next(), is_all)
}

fn failures<'a>(
    log: &'a Log<'_>,
    reading: &Reading<'a>,
    verdict: Option<&Verdict<'a>>,
    patch: Option<&Patch<'_>>,
) -> Vec<Examined<'a>> {
    let checks = verdict.map_or(&[][..], |verdict| &verdict.checks);
    let unmet: HashSet<_> = checks.iter().filter(|check| !check.ok).filter_map(|check| check.test_id).collect();
    let is_unresolved = verdict.is_none_or(|verdict| verdict.resolved != Some(true));
    let by_tests = matches!(verdict.and_then(|verdict| verdict.cause), Some(Cause::F2pFailed | Cause::P2pFailed));

    let of_tests = reading.failures.iter().map(|failure| (Some(failure.test_id), Some(failure.kind), failure.raised));
    let all = of_tests.chain(reading.crash.map(|crash| (None, None, crash)));
    let (mut decided, mut places) = (HashSet::default(), foldhash::HashMap::default());
    let examined = all.zip(tracebacks(log, reading)).map(|((test_id, kind, raised), traceback)| {
        let decisive = kind != Some(FailureKind::Retry) && decided.insert(test_id);
        let in_patch = patch
            .zip(traceback.failing_frame())
            .map(|(patch, frame)| *places.entry((frame.file, frame.line)).or_insert_with(|| patch.added(frame)));
        let mut failure =
            Examined { test_id, kind, raised, traceback, decisive, deciding: false, in_patch, longer_message: None };
        // Tests in neither list often fail with every patch.
        failure.deciding = is_unresolved
            && match failure.stops_the_tests() {
                true => !by_tests || checks.is_empty(),
                false => decisive && (checks.is_empty() || test_id.is_some_and(|id| unmet.contains(id))),
            };
        failure
    });
    let mut failures: Vec<_> = examined.collect();
    complete_cut_messages(&mut failures);
    failures
}

/// In any order. None unless each failure says what was raised.
fn digest(failures: &[&Examined<'_>]) -> Option<i64> {
    let mut digests = failures.iter().map(|failure| same_way_digest(failure));
    let first = digests.next()??;
    digests.try_fold(first, |sum, digest| Some(sum.wrapping_add(digest?)))
}

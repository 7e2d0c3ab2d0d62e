//! Sets an attempt's failures against its patch: which of them decide, where they lie, and what that says.

use std::rc::Rc;

use foldhash::HashSet;
use testsift_parse::{FailureKind, Frame, Log, Raised, Reading, Traceback, tracebacks};

use crate::signature::{same_way_digest, signature_at};
use crate::{Blame, Cause, Diagnosis, Group, Patch, Role, Task, Verdict, breakage};

/// What is known of an attempt besides its log.
#[derive(Debug, Clone, Copy, Default)]
pub struct Circumstances<'c> {
    /// Its task, where that has lists.
    pub task: Option<&'c Task>,
    /// Its patch, where that is known.
    pub patch: Option<&'c Patch<'c>>,
    /// The files that the task's gold patch touches, where that is known.
    pub gold_files: Option<&'c [&'c str]>,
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
}

impl<'a> Examined<'a> {
    /// The first line of the message, even where that begins below the exception's class.
    pub fn message(&self) -> Option<&str> {
        self.raised.message.or_else(|| self.traceback.detail.as_deref()?.lines().next().map(str::trim))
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
        signature_at(&self.whole(), self.frame().and_then(|frame| frame.source), out);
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
    let deciding: Vec<_> = failures.iter().filter(|failure| failure.deciding).collect();
    let names = circumstances.task.into_iter().flat_map(Task::names).zip(&verdict.checks);
    let kept: HashSet<_> =
        names.filter(|(name, it)| name.group == Group::PassToPass && !it.ok).map(|(_, it)| it.test_id).collect();
    let broken = breakage::Breakage::of(cause, &deciding, |failure| kept.contains(&failure.test_id), circumstances);

    let blame = verdict.blame.filter(|&blame| blame == Blame::Environment).or(broken.blame()).or(verdict.blame);
    Examination {
        diagnosis: Some(diagnose(verdict, cause, blame, &deciding, circumstances)),
        way_of_failing: digest(&deciding),
        breakage: digest(broken.shareable()),
        blame,
        failures,
    }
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
        let mut failure = Examined { test_id, kind, raised, traceback, decisive, deciding: false, in_patch };
        // Tests in neither list often fail with every patch.
        failure.deciding = is_unresolved
            && match failure.stops_the_tests() {
                true => !by_tests || checks.is_empty(),
                false => decisive && (checks.is_empty() || test_id.is_some_and(|id| unmet.contains(id))),
            };
        failure
    });
    examined.collect()
}

/// In any order. None unless each failure says what was raised.
fn digest(failures: &[&Examined<'_>]) -> Option<i64> {
    let mut digests = failures.iter().map(|failure| same_way_digest(failure));
    let first = digests.next()??;
    digests.try_fold(first, |sum, digest| Some(sum.wrapping_add(digest?)))
}

fn diagnose(
    verdict: &Verdict<'_>,
    cause: Cause,
    blame: Option<Blame>,
    deciding: &[&Examined<'_>],
    Circumstances { patch, gold_files, .. }: Circumstances<'_>,
) -> Diagnosis {
    let is_about_loading = |failure: &&Examined<'_>| {
        let classes = ["ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError"];
        failure.raised.exception.is_some_and(|class| classes.contains(&class))
    };
    // An import that fails for every test, as when each imports the package in its set-up.
    let nothing_loads = verdict.f2p_passed + verdict.p2p_passed == 0
        && verdict.p2p_total > 0
        && !deciding.is_empty()
        && deciding.iter().all(is_about_loading);
    let gold_sources = || gold_files.into_iter().flatten().filter(|path| Role::of(path) == Role::Source);
    let edits_elsewhere = patch.is_some_and(|patch| {
        gold_sources().next().is_some()
            && !gold_sources().any(|path| patch.files().iter().any(|file| file.has_path(path)))
    });
    let by_tests = matches!(cause, Cause::F2pFailed | Cause::P2pFailed);
    match cause {
        _ if matches!(blame, Some(Blame::Environment | Blame::Dataset)) => Diagnosis::NotThePatch,
        _ if patch.is_some_and(Patch::is_empty) => Diagnosis::NoPatch,
        _ if !cause.tells_of_the_tests() => Diagnosis::Unknown,
        Cause::EmptyPatch => Diagnosis::NoPatch,
        Cause::PatchApplyFailed => Diagnosis::NotApplied,
        Cause::CollectionError => Diagnosis::DoesNotLoad,
        _ if nothing_loads => Diagnosis::DoesNotLoad,
        Cause::Timeout => Diagnosis::Hangs,
        _ if deciding.iter().any(|failure| failure.in_patch == Some(true)) => Diagnosis::RaisesInPatch,
        Cause::P2pFailed if verdict.f2p_passed == verdict.f2p_total => Diagnosis::BreaksOthers,
        _ if by_tests && verdict.f2p_passed > 0 => Diagnosis::PartialFix,
        _ if edits_elsewhere && (by_tests || !deciding.is_empty()) => Diagnosis::EditsElsewhere,
        _ if by_tests && blame == Some(Blame::Patch) => Diagnosis::WrongResult,
        _ => Diagnosis::Unknown,
    }
}

//! From an attempt's texts to its reading and verdict.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use testsift_grade::{EMPTY_PATCH, Rules, Task, Verdict, grade, patch_digest};
use testsift_parse::{Log, Reader, Reading};

use crate::Tasks;
use crate::attempt::{Attempt, Phase};
use crate::source::published;

/// Everything besides an attempt's own files that its rows depend on.
pub(crate) struct Derivation {
    pub(crate) generation: i64,
    pub(crate) tasks: Tasks,
    pub(crate) rules: Rules,
    pub(crate) reader: Reader,
}

/// What follows from an attempt's files.
pub(crate) struct Derived<'a> {
    pub(crate) problem: Option<String>,
    pub(crate) phase: Phase,
    pub(crate) patch: Option<Cow<'a, str>>,
    pub(crate) patch_digest: Option<String>,
    pub(crate) reading: Reading<'a>,
    pub(crate) graded: Option<Graded<'a>>,
}

pub(crate) struct Graded<'a> {
    pub(crate) task: Cow<'a, Task>,
    pub(crate) lists_from: &'static str,
    pub(crate) verdict: Verdict<'a>,
}

impl Derivation {
    /// Reads and grades an attempt, and lends the result to `keep`.
    pub(crate) fn derive<T>(&self, attempt: &Attempt, keep: impl FnOnce(&Derived<'_>) -> T) -> T {
        let (log, mut problem) = match attempt.texts.log.as_deref().map(Log::decode) {
            Some(Ok(log)) => (Some(log), None),
            Some(Err(error)) => (None, Some(error.to_string())),
            None => (None, attempt.problem.clone()),
        };
        let read = catch_unwind(AssertUnwindSafe(|| self.read_and_grade(attempt, log.as_ref())));
        // Even a bug of ours must cost one log, and not the batch.
        let (reading, graded) = read.unwrap_or_else(|_| {
            problem = Some("testsift failed on it, which is a bug; please report it with this log".to_owned());
            self.read_and_grade(attempt, None)
        });
        let patch = attempt.texts.patch.as_deref().map(String::from_utf8_lossy);
        let (phase, patch_digest) = self.phase(attempt, patch.as_deref());
        keep(&Derived { problem, phase, patch, patch_digest, reading, graded })
    }

    fn read_and_grade<'a>(&'a self, attempt: &Attempt, log: Option<&'a Log<'_>>) -> (Reading<'a>, Option<Graded<'a>>) {
        let reading = log.map(|log| self.reader.read(log)).unwrap_or_default();
        let graded = self.task(attempt).and_then(|(task, lists_from)| {
            let verdict = grade(&task, log, &reading);
            // Without lists an attempt can be known to have failed, and never to have succeeded.
            (lists_from != "none" || !verdict.resolved).then_some(Graded { task, lists_from, verdict })
        });
        (reading, graded)
    }

    fn task(&self, attempt: &Attempt) -> Option<(Cow<'_, Task>, &'static str)> {
        let instance_id = attempt.labels.instance_id.as_deref()?;
        if !self.tasks.is_empty() {
            return Some((Cow::Borrowed(self.tasks.get(instance_id)?), "dataset"));
        }
        let task = published::task(instance_id, attempt.texts.report.as_deref()?);
        let lists_from = if task.names().is_empty() { "none" } else { "report.json" };
        Some((Cow::Owned(task), lists_from))
    }

    /// The phase, and the digest of the patch.
    fn phase(&self, attempt: &Attempt, patch: Option<&str>) -> (Phase, Option<String>) {
        let labels = &attempt.labels;
        let gold = labels.instance_id.as_deref().and_then(|instance_id| self.tasks.gold_digest(instance_id));
        let digest = match (patch, labels.phase) {
            (Some(patch), _) => Some(patch_digest(patch)),
            (None, Some(Phase::Baseline)) => Some(EMPTY_PATCH.to_owned()),
            (None, Some(Phase::Gold)) => gold.map(str::to_owned),
            (None, _) => None,
        };
        let phase = labels.phase.unwrap_or(match digest.as_deref() {
            Some(EMPTY_PATCH) => Phase::Baseline,
            digest if labels.model.as_deref() == Some("gold") || digest.is_some() && digest == gold => Phase::Gold,
            _ => Phase::Candidate,
        });
        (phase, digest)
    }
}

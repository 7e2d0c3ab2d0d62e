//! An attempt that has been found, and the reading of its files.

use std::ffi::OsStr;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::layout::{HARNESS_LOG, TEST_OUTPUT};
use super::unpack::{Budget, Claim, MAX_LOG_SIZE};
use super::{File, Predictions, published};
use crate::attempt::{Archived, Attempt, AttemptId, Labels, Phase, Texts, digest64};

/// The files that a whole run shares. Each is read when the first attempt needs it.
#[derive(Debug)]
pub(super) struct Submission {
    predictions_file: Option<File>,
    report_file: Option<File>,
    predictions: OnceLock<Result<Predictions, String>>,
    resolved: OnceLock<Option<HashSet<String>>>,
}

impl Submission {
    pub(super) fn new(predictions_file: Option<File>, report_file: Option<File>) -> Self {
        Self { predictions_file, report_file, predictions: OnceLock::new(), resolved: OnceLock::new() }
    }

    fn predictions(&self) -> Option<&Result<Predictions, String>> {
        let file = self.predictions_file.as_ref()?;
        Some(self.predictions.get_or_init(|| {
            let mut predictions = Predictions::default();
            predictions
                .add(file)
                .map(|()| predictions)
                .map_err(|error| format!("{error}; its run's patches stay unknown"))
        }))
    }

    fn resolved(&self, instance_id: &str) -> Option<bool> {
        let read = || self.report_file.as_ref()?.read(&mut Budget::new(MAX_LOG_SIZE).claim()).ok();
        let resolved = self.resolved.get_or_init(|| published::resolved_in_run(&read()?));
        Some(resolved.as_ref()?.contains(instance_id))
    }
}

/// An attempt whose files have not been read.
#[derive(Debug)]
pub(crate) struct Found {
    pub(super) log: File,
    pub(crate) labels: Labels,
    pub(super) patch: Option<File>,
    pub(super) report: Option<File>,
    pub(super) submission: Option<Arc<Submission>>,
    /// Others in its run have a report, so its lack of one means that the harness gave up on it.
    pub(super) run_has_reports: bool,
    pub(super) archived: Archived,
}

impl Found {
    pub(super) fn new(log: File, labels: Labels) -> Self {
        let archived = Archived { key: log.folder.archive_key().unwrap_or(0), attempts: 0 };
        Self { log, labels, patch: None, report: None, submission: None, run_has_reports: false, archived }
    }

    pub(crate) fn name(&self) -> &OsStr {
        &self.log.name
    }

    /// The order in which attempts are stored.
    pub(crate) fn order(&self) -> impl Ord + '_ {
        (&self.labels.instance_id, self.log.folder.path.as_os_str(), self.name())
    }

    /// Stays the same when the log is compressed, or when test output joins a harness's log.
    pub(crate) fn id(&self) -> AttemptId {
        let name = self.log.plain_name();
        let path = match self.log.name.to_str() {
            Some(_) => self.log.folder.path.join(if name == HARNESS_LOG { TEST_OUTPUT } else { &name }),
            None => self.log.path(),
        };
        AttemptId::new(path.as_os_str().as_encoded_bytes(), &self.labels.run)
    }

    /// Changes when anything that [`Self::read`] would give does.
    pub(crate) fn fingerprint(&self, given: &Predictions) -> i64 {
        let shared = self.submission.iter().flat_map(|run| run.predictions_file.iter().chain(&run.report_file));
        let files = [&self.log].into_iter().chain(&self.patch).chain(&self.report).chain(shared);
        let mut stamps = Vec::with_capacity(96);
        for file in files {
            stamps.extend(file.size.to_le_bytes().into_iter().chain(file.stamp.to_le_bytes()));
        }
        stamps.extend(given.stamp.to_le_bytes().into_iter().chain([u8::from(self.run_has_reports)]));
        let labels = [self.labels.instance_id.as_deref(), self.labels.phase.map(Phase::as_str)];
        digest64(labels.into_iter().map(|label| label.unwrap_or_default().as_bytes()).chain([&*stamps]))
    }

    /// Reads the files. A log that cannot be read becomes the attempt's `problem`, and any other file a warning.
    pub(crate) fn read(
        &self,
        given: &Predictions,
        keep_report: bool,
        claim: &mut Claim<'_>,
        warn: &dyn Fn(String),
    ) -> Attempt {
        let log = self.log.read(claim);
        let mut whole = log.is_ok();
        let mut beside = |file: &Option<File>| {
            let file = file.as_ref()?;
            let read = file.read(claim).inspect_err(|error| warn(format!("cannot read `{}`: {error}", file.display())));
            whole &= read.is_ok();
            read.ok()
        };
        let (patch, report) = (beside(&self.patch), beside(&self.report));

        let instance_id = self.labels.instance_id.as_deref().unwrap_or_default();
        let predicted =
            |predictions: &Predictions| Some(predictions.patch(instance_id, self.labels.model.as_deref())?.into());
        let patch = patch.or_else(|| predicted(given)).or_else(|| {
            let predictions = self.submission.as_ref()?.predictions()?.as_ref();
            predicted(predictions.inspect_err(|error| warn((*error).clone())).ok()?)
        });
        let published_resolved = match &report {
            Some(report) => published::resolved(instance_id, report),
            None => self.submission.as_ref().and_then(|run| run.resolved(instance_id)),
        };
        let report = report.or_else(|| self.run_has_reports.then(Vec::new)).filter(|_| keep_report);
        Attempt {
            id: self.id(),
            path: self.log.display(),
            labels: self.labels.clone(),
            has_test_output: self.log.plain_name() != HARNESS_LOG,
            problem: log.as_ref().err().map(ToString::to_string),
            published_resolved,
            // What could not be read is tried again next time, when a limit or a permission may have changed.
            fingerprint: if whole { self.fingerprint(given) } else { 0 },
            archived: if whole { self.archived } else { Archived::default() },
            read_at: 0,
            removed: false,
            texts: Texts { log: log.ok(), patch, report },
        }
    }
}

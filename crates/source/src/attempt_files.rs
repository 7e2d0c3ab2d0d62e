//! An attempt that has been found, and the reading of its files.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use testsift_grade::agent::Summary;
use testsift_grade::{Outline, Patch};
use testsift_parse::decode_text;

use crate::attempt::{Attempt, Labels, Parts, Published};
use crate::file::{File, Folder};
use crate::layout::Layout;
use crate::output::Rank;
use crate::predictions::Predictions;
use crate::rollouts::RowLabels;
use crate::submission::Submission;
use crate::summary::Entry;
use crate::unpack::Claim;
use crate::{digest64, report};

/// What the file that tells of an attempt holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// What the tests printed.
    TestOutput,
    /// The harness's own log, since the tests never ran.
    HarnessLog,
    /// Only word of a trial that left no log. It is an attempt all the same.
    NoLog,
    /// Only word that the task was submitted. Any attempt of the run and model at that instance takes its place.
    Submission,
    /// Only the harness's report on it. Likewise any attempt that has a log takes its place.
    Report,
}

/// An attempt whose files have not been read.
#[derive(Debug)]
pub struct AttemptFiles {
    /// Where it belongs, by its layout and then the user's word.
    pub labels: Labels,
    /// Where it belongs by its layout alone, once the user has had a say.
    pub(crate) own_labels: Option<Box<Labels>>,
    /// Whether each whole run of the tests in its log is an attempt of its own.
    pub may_repeat: bool,
    pub(crate) layout: Option<&'static dyn Layout>,
    /// Its log, or else the file that tells of it.
    pub(crate) file: File,
    pub(crate) kind: FileKind,
    /// What it goes by in its folder, if not that file's name.
    pub(crate) known_as: Option<Cow<'static, str>>,
    /// How many folders above that file its own folder is.
    pub(crate) levels_to_folder: u8,
    /// How many folders above that name tell it from another attempt with the same labels.
    pub(crate) naming_folders: u8,
    /// Its other files, each with the name of its part.
    pub(crate) parts: Vec<(Cow<'static, str>, File)>,
    pub(crate) submission: Option<Arc<Submission>>,
    /// What its harness published, where the search had to read that anyway.
    pub(crate) published: Option<Arc<Published>>,
    /// What the files that its run shares say of its agent and of its terms.
    pub(crate) run_summary: Option<Arc<Summary>>,
    /// Its [`RowLabels`], packed.
    pub(crate) row_labels: Option<Box<str>>,
    /// The user's predictions that have its patch.
    pub(crate) given: Option<Arc<Predictions>>,
    /// Others in its run have a report, so its lack of one means that the harness gave up on it.
    pub(crate) run_has_reports: bool,
    /// Its run's files leave out the tasks that failed.
    pub(crate) lacks_failures: bool,
}

impl AttemptFiles {
    pub(crate) fn new(layout: Option<&'static dyn Layout>, log: &File, labels: Labels) -> Self {
        Self {
            own_labels: None,
            labels,
            may_repeat: false,
            layout,
            file: log.clone(),
            kind: FileKind::TestOutput,
            known_as: None,
            levels_to_folder: 0,
            naming_folders: 0,
            parts: Vec::new(),
            submission: None,
            published: None,
            run_summary: None,
            row_labels: None,
            given: None,
            run_has_reports: false,
            lacks_failures: false,
        }
    }

    /// An attempt whose harness makes the log's file whether or not anything is printed.
    pub(crate) fn of_log(layout: &'static dyn Layout, log: &File, labels: Labels) -> Self {
        let kind = if log.size == 0 { FileKind::NoLog } else { FileKind::TestOutput };
        Self { kind, ..Self::new(Some(layout), log, labels) }
    }

    /// An attempt that is a whole `folder`, and stays the same one when its log arrives there.
    pub(crate) fn trial(
        layout: &'static dyn Layout,
        folder: &Folder,
        labels: Labels,
        log: Option<&File>,
        told_by: Option<&File>,
    ) -> Option<Self> {
        let (file, kind) = log.map(|log| (log, FileKind::TestOutput)).or(told_by.map(|file| (file, FileKind::NoLog)))?;
        let levels_to_folder = file.folder.path.ancestors().position(|above| above == folder.path)?.try_into().ok()?;
        Some(Self {
            kind,
            known_as: Some("trial".into()),
            levels_to_folder,
            naming_folders: 1,
            ..Self::new(Some(layout), file, labels)
        })
    }

    /// An attempt of the same run and model at another instance, of which only `file` tells.
    pub(crate) fn submitted_beside(&self, id: &str, file: &File, submission: Option<&Arc<Submission>>) -> Self {
        let at_instance = |labels: &Labels| Labels { instance_id: Some(id.into()), ..labels.clone() };
        // One file may tell of several runs and models.
        let group = format!("{}#{}", self.own_labels().run, self.labels.model.as_deref().unwrap_or_default());
        Self {
            own_labels: Some(at_instance(self.own_labels()).into()),
            kind: FileKind::Submission,
            known_as: Some(format!("{}#{}#{id}", file.plain_name(), group.replace('/', "__")).into()),
            submission: submission.cloned(),
            ..Self::new(self.layout, file, at_instance(&self.labels))
        }
    }

    /// Adds another file of test output, if there is such a file.
    pub(crate) fn with_output(self, rank: Rank, file: Option<&File>) -> Self {
        let Some(file) = file else { return self };
        let part = rank.part(&self.file.folder.path, &file.path());
        self.with(part, Some(file))
    }

    /// Where it belongs by its layout alone.
    pub fn own_labels(&self) -> &Labels {
        self.own_labels.as_deref().unwrap_or(&self.labels)
    }

    /// Puts the user's word in place of its layout's.
    pub(crate) fn set_labels(&mut self, labels: Labels) {
        if labels != self.labels {
            let own = std::mem::replace(&mut self.labels, labels);
            self.own_labels.get_or_insert_with(|| own.into());
        }
    }

    /// Its own files.
    pub(crate) fn files(&self) -> impl Iterator<Item = &File> {
        [&self.file].into_iter().chain(self.parts.iter().map(|(_, file)| file))
    }

    /// Its log, or else the file that tells of it.
    pub fn path(&self) -> String {
        self.file.display()
    }

    /// Adds a part, if there is such a file.
    pub(crate) fn with(mut self, part: impl Into<Cow<'static, str>>, file: Option<&File>) -> Self {
        if let Some(file) = file {
            self.parts.reserve_exact(1);
            self.parts.push((part.into(), file.clone()));
        }
        self
    }

    pub(crate) fn has(&self, part: &str) -> bool {
        self.parts.iter().any(|(name, _)| name == part)
    }

    /// Where it is. This stays the same when its log is compressed, or when test output joins a harness's log.
    pub fn location(&self) -> PathBuf {
        match (&self.known_as, self.file.name.to_str()) {
            (Some(name), _) => self
                .file
                .folder
                .path
                .ancestors()
                .nth(self.levels_to_folder.into())
                .unwrap_or(Path::new(""))
                .join(&**name),
            (None, Some(_)) => self.file.folder.path.join(&*self.file.plain_name()),
            (None, None) => self.file.path(),
        }
    }

    /// The end of its location that, with its labels, stays the same when its run's folder is moved.
    pub fn name(&self) -> String {
        let location = self.location();
        let above = location.ancestors().nth(usize::from(self.naming_folders) + 1).unwrap_or(Path::new(""));
        location.strip_prefix(above).unwrap_or(&location).to_string_lossy().into_owned()
    }

    /// Its folder and file, by which to sort attempts that are otherwise alike.
    pub fn order(&self) -> impl Ord + '_ {
        (self.file.folder.path.as_os_str(), &self.file.name)
    }

    /// Whether all that is known is that the task was submitted, and perhaps its verdict.
    pub fn is_only_submitted(&self) -> bool {
        matches!(self.kind, FileKind::Submission | FileKind::Report)
    }

    /// Whether it is a whole folder, and stays the same attempt whichever of its files are there.
    pub fn is_trial(&self) -> bool {
        self.known_as.is_some()
    }

    /// The files that it shares with the rest of its run: predictions and a summary.
    pub fn shared_files(&self) -> impl Iterator<Item = String> {
        self.submission.iter().flat_map(|submission| submission.files()).map(File::display)
    }

    /// What its run's summary says of it.
    fn entry(&self) -> Option<Entry> {
        self.submission.as_ref()?.summary()?.entry(self.labels.instance_id.as_deref()?)
    }

    /// Its harness's verdict, without reading its log.
    pub(crate) fn reported(&self) -> Option<bool> {
        let report = self.parts.iter().find(|(name, _)| name == Parts::REPORT).and_then(|(_, file)| file.bytes().ok());
        let own = report.and_then(|report| report::verdict(self.labels.instance_id.as_deref(), &report));
        own.or(self.published.as_ref().and_then(|published| published.resolved)).or_else(|| self.entry()?.resolved())
    }

    /// Its other short columns, if it is a rollout.
    pub fn row_labels(&self) -> RowLabels {
        RowLabels::unpacked(self.row_labels.as_deref())
    }

    /// Changes when one of its files does.
    pub fn fingerprint(&self) -> i64 {
        let shared = self.submission.iter().flat_map(|submission| submission.files());
        let files = self.files().chain(shared);
        let stamps: Vec<_> = files.flat_map(|file| [file.size.to_le_bytes(), file.stamp.to_le_bytes()]).collect();
        let digest =
            digest64([stamps.as_flattened(), &[u8::from(self.run_has_reports) + 2 * u8::from(self.lacks_failures)]]);
        let run_summary = self.run_summary.as_deref().and_then(|summary| serde_json::to_vec(summary).ok());
        let digest = run_summary.map_or(digest, |summary| digest64([&digest.to_le_bytes()[..], &summary]));
        // A rollout's labels and reward are in no file of their own.
        let digest = self.row_labels.as_ref().map_or(digest, |it| digest64([&digest.to_le_bytes(), it.as_bytes()]));
        let outcome =
            self.published.as_ref().map(|it| (it.reward.map_or(0, f64::to_bits), it.resolved.map_or(2, u8::from)));
        outcome.map_or(digest, |(reward, resolved)| {
            digest64([&digest.to_le_bytes()[..], &reward.to_le_bytes(), &[resolved]])
        })
    }

    /// The patch in the user's predictions, unless it has one of its own.
    pub fn given_patch(&self) -> Option<&str> {
        let predictions = self.given.as_ref().filter(|_| !self.has(Parts::PATCH))?;
        predictions.patch(self.labels.instance_id.as_deref()?, self.labels.model.as_deref())
    }

    /// Whether its patch is a file of its own, which no predictions override.
    pub fn has_patch_file(&self) -> bool {
        self.has(Parts::PATCH)
    }

    /// The outline of its patch, if that is known.
    pub fn outline(&self) -> Option<Outline> {
        let file = self.parts.iter().find(|(name, _)| name == Parts::PATCH).and_then(|(_, file)| file.bytes().ok());
        // Publishers empty the files that they do not want to carry.
        let own =
            file.as_deref().filter(|bytes| !bytes.is_empty() || self.file.size > 0).map(|bytes| decode_text(bytes).0);
        let patch = own.as_deref().or_else(|| self.given_patch().or_else(|| self.submitted_patch(&drop)))?;
        Some(Outline::of(&Patch::parse(patch)))
    }

    /// Reads the files, and says whether all of them could be.
    ///
    /// A log that cannot be read becomes the attempt's `problem`, and any other file a warning.
    pub fn read(&self, claim: &mut Claim<'_>, warn: &dyn Fn(String)) -> (Attempt, bool) {
        let mut attempt = Attempt {
            path: self.file.display(),
            layout: self.layout.map(|layout| layout.name().into()),
            labels: self.labels.clone(),
            published: self.published.as_deref().copied().unwrap_or_default(),
            has_test_output: self.kind == FileKind::TestOutput,
            log_not_kept: false,
            lacks_failures: self.lacks_failures,
            problem: None,
            run_summary: self.run_summary.as_deref().cloned(),
            row_labels: self.row_labels(),
            trajectory: None,
            parts: Parts::default(),
        };
        if matches!(self.kind, FileKind::TestOutput | FileKind::HarnessLog) {
            match self.file.read(claim) {
                Ok(log) => *attempt.parts.entry(Parts::LOG) = log,
                Err(error) => attempt.problem = Some(error.to_string()),
            }
        }
        let mut whole = attempt.problem.is_none();
        for (part, file) in &self.parts {
            match file.read(claim) {
                Ok(bytes) => *attempt.parts.entry(part.clone()) = bytes,
                Err(error) => {
                    whole = false;
                    warn(format!("cannot read `{}`: {error}", file.display()));
                }
            }
        }
        if attempt.parts.get(Parts::PATCH).is_none()
            && let Some(patch) = self.given_patch().or_else(|| self.submitted_patch(warn))
        {
            *attempt.parts.entry(Parts::PATCH) = patch.into();
        }
        if self.run_has_reports {
            attempt.parts.entry(Parts::REPORT);
        }
        attempt.log_not_kept = match self.kind {
            FileKind::Report => true,
            FileKind::Submission => self.entry().is_some_and(Entry::was_evaluated),
            // A rollout may have its reward without any test.
            FileKind::NoLog => attempt.published.resolved.is_some() && self.layout.is_some_and(Layout::has_own_rule),
            FileKind::TestOutput | FileKind::HarnessLog => false,
        };
        if let Some(summary) =
            self.submission.as_ref().filter(|_| self.kind == FileKind::Submission).and_then(|it| it.summary())
        {
            *attempt.parts.entry(Parts::SUMMARY) = summary.digest().to_le_bytes().into();
        }
        attempt.published.resolved = attempt.published.resolved.or_else(|| self.entry()?.resolved());
        self.layout.inspect(|layout| layout.describe(&mut attempt));
        (attempt, whole)
    }

    /// The patch that its run's own files give.
    fn submitted_patch(&self, warn: &dyn Fn(String)) -> Option<&str> {
        let (submission, instance_id) = (self.submission.as_ref()?, self.labels.instance_id.as_deref()?);
        let predictions = submission.predictions().and_then(|read| read.inspect_err(|why| warn((*why).into())).ok());
        let predicted = predictions.and_then(|file| file.patch(instance_id, self.labels.model.as_deref()));
        predicted.or_else(|| (self.entry()? == Entry::Empty).then_some(""))
    }
}

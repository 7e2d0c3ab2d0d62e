//! What a search has turned up, and what can only be said once all of it is known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use crate::attempt::{Labels, Parts, Phase};
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::error::{Result, SourceError};
use crate::file::File;
use crate::layout::verdicts::SummarisedRun;
use crate::predictions::Predictions;
use crate::submission::Submission;
use crate::trajectory::files::TrajectoryFiles;
use crate::trajectory::found::FoundTrajectory;

/// A log, a folder or an archive that could not be read.
#[derive(Debug, Clone)]
pub struct Unreadable {
    /// Where it is.
    pub path: String,
    /// Why, and the way out.
    pub reason: String,
}

impl Unreadable {
    /// What is at `path` could not be read, for this reason.
    pub fn new(path: String, reason: String) -> Self {
        Self { path, reason }
    }
}

/// An archive, or a file of rollouts, that was read to its end. Once its attempts are stored, it need not be opened again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Archive {
    /// Changes when the archive does, or the options that it is searched with.
    pub stamp: i64,
    /// How many attempts it holds.
    pub attempts: usize,
    /// Whether any of them is in a harness's layout.
    #[serde(default)]
    pub has_harness: bool,
    /// Whether it holds trajectories.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_trajectories: bool,
}

/// What a search has turned up.
#[derive(Debug, Default)]
pub struct SearchResults {
    /// The attempts, in no order. Paths that overlap give one twice.
    pub attempts: Vec<AttemptFiles>,
    /// Folders and archives that could not be read.
    pub unreadable: Vec<Unreadable>,
    /// Files with a log's ending that hold no runner's output.
    pub passed_over: Vec<String>,
    /// Files with a log's ending that lie beside a harness's folders, and are no part of them.
    pub beside_harness: Vec<String>,
    /// The archives that were opened, by path.
    pub archives: Vec<(String, Archive)>,
    /// How many attempts are in archives that were not opened, because they are stored already.
    pub unchanged: usize,
    /// Anything else that the user should know.
    pub warnings: Vec<String>,
    /// The trajectories that were read, in no order.
    pub trajectories: Vec<FoundTrajectory>,
    /// Files that are named or placed as trajectories are, and are in no known format.
    pub(crate) unknown_trajectories: Vec<String>,
    /// The trajectories that are yet to be read.
    pub(crate) trajectory_files: Vec<TrajectoryFiles>,
    /// Whether some were not read, because they are stored already.
    pub(crate) unchanged_trajectories: bool,
    /// The folders that were searched whole.
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) loose: Vec<AttemptFiles>,
    pub(crate) summaries: Vec<SummarisedRun>,
    /// Whether an archive that was not opened holds a harness's folders.
    pub(crate) skipped_harness: bool,
    /// The `run.json` files that were seen.
    pub(crate) run_metadata: Vec<File>,
    /// How many attempts the user's layout fits.
    pub(crate) fitted: usize,
    pub(crate) links: Vec<PathBuf>,
}

/// The attempts of one run and model.
struct Group<'a> {
    example: &'a AttemptFiles,
    instances: HashSet<&'a str>,
    submissions: Vec<&'a Arc<Submission>>,
}

impl SearchResults {
    pub(crate) fn merge(mut self, mut other: Self) -> Self {
        if self.attempts.len() < other.attempts.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.attempts.append(&mut other.attempts);
        self.unreadable.append(&mut other.unreadable);
        self.passed_over.append(&mut other.passed_over);
        self.archives.append(&mut other.archives);
        self.unchanged += other.unchanged;
        self.warnings.append(&mut other.warnings);
        self.trajectories.append(&mut other.trajectories);
        self.unknown_trajectories.append(&mut other.unknown_trajectories);
        self.trajectory_files.append(&mut other.trajectory_files);
        self.unchanged_trajectories |= other.unchanged_trajectories;
        self.roots.append(&mut other.roots);
        self.loose.append(&mut other.loose);
        self.beside_harness.append(&mut other.beside_harness);
        self.summaries.append(&mut other.summaries);
        self.skipped_harness |= other.skipped_harness;
        self.run_metadata.append(&mut other.run_metadata);
        self.fitted += other.fitted;
        self.links.append(&mut other.links);
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.attempts.iter().all(|found| found.kind == FileKind::Submission)
            && self.summaries.is_empty()
            && self.unchanged == 0
    }

    pub(crate) fn has_trajectories(&self) -> bool {
        self.unchanged_trajectories || !self.trajectories.is_empty() || !self.trajectory_files.is_empty()
    }

    /// Whether it holds a run in the layout of a known harness.
    pub(crate) fn has_harness(&self) -> bool {
        let is_laid_out = |found: &AttemptFiles| found.layout.is_some() && found.kind != FileKind::Submission;
        self.skipped_harness || !self.summaries.is_empty() || self.attempts.iter().any(is_laid_out)
    }

    pub(crate) fn unreadable(path: &Path, reason: String) -> Self {
        Self { unreadable: vec![Unreadable::new(path.display().to_string(), reason)], ..Self::default() }
    }

    /// Drops the folders that hold a patch and no log, unless they lie beside a harness's: patches are kept anywhere. Also
    /// drops the copies of reports whose logs were found.
    pub(crate) fn drop_strays(&mut self) {
        if !self.attempts.iter().any(AttemptFiles::is_only_submitted) {
            return;
        }
        let parent = |found: &AttemptFiles| found.file.folder.path.parent().map(Path::to_owned);
        let laid_out =
            self.attempts.iter().filter(|found| found.kind != FileKind::Submission && found.layout.is_some());
        let parents: HashSet<_> = laid_out.clone().map(parent).collect();
        let key = |AttemptFiles { labels, .. }: &AttemptFiles| {
            (labels.run.clone(), labels.model.clone(), labels.instance_id.clone())
        };
        let logged: HashSet<_> = laid_out.filter(|found| !found.is_only_submitted()).map(key).collect();
        self.attempts.retain(|found| match found.kind {
            FileKind::Submission => parents.contains(&parent(found)),
            FileKind::Report => !logged.contains(&key(found)),
            _ => true,
        });
    }

    /// Puts the user's word in place of the layouts'.
    pub fn relabel(&mut self, run: Option<&str>, instance_id: Option<&str>, phase: Option<Phase>) -> Result<()> {
        if let Some(instance) = instance_id {
            let named: BTreeSet<_> =
                self.attempts.iter().filter_map(|found| found.labels.instance_id.as_ref()).collect();
            if named.len() > 1 {
                return Err(SourceError::SeveralInstances { instance: instance.to_owned(), found: named.len() });
            }
        }
        let (run, instance_id) = (run.map(Arc::from), instance_id.map(Arc::from));
        for found in &mut self.attempts {
            let own = &found.labels;
            let given = Labels {
                run: Arc::clone(run.as_ref().unwrap_or(&own.run)),
                model: own.model.clone(),
                instance_id: instance_id.as_ref().or(own.instance_id.as_ref()).cloned(),
                phase: phase.or(own.phase),
            };
            found.set_labels(given);
        }
        Ok(())
    }

    /// Gives the attempts their patches from the user's predictions, of which a later file goes first.
    ///
    /// With `all_submitted`, also adds an attempt for each task that those, or a run's own predictions or summary,
    /// say was submitted and that left no log: the harness makes no folder for an empty patch.
    pub fn submit(&mut self, mut given: Vec<Predictions>, all_submitted: bool) {
        let models: BTreeSet<_> = self.attempts.iter().map(|found| found.labels.model.clone()).collect();
        given.iter_mut().for_each(|file| file.set_against(models.iter().flatten().map(|model| &**model)));
        let given: Vec<_> = given.into_iter().rev().map(Arc::new).collect();
        let mut completed = HashSet::default();
        if all_submitted {
            let (sure, unsure): (Vec<_>, Vec<_>) =
                given.iter().partition(|file| models.len() == 1 || !file.is_for_any_model());
            self.warnings.extend(unsure.iter().filter(|_| !models.is_empty()).map(|file| {
                format!(
                    "`{}` names none of the models whose logs were found, so its tasks that left no log are not \
                     counted; ingest it with its own model's folder alone",
                    file.file.display()
                )
            }));
            let without_logs: Vec<_> = self.groups().flat_map(|group| self.without_logs(&group, &sure)).collect();
            self.attempts.extend(without_logs);
            let is_predicted = |found: &&AttemptFiles| {
                sure.iter().any(|file| file.instances(found.labels.model.as_deref()).next().is_some())
            };
            let lacking = self.attempts.iter().filter(|found| found.lacks_failures).filter(is_predicted);
            completed.extend(lacking.map(|found| (Arc::clone(&found.labels.run), found.labels.model.clone())));
        }

        let reported = self.attempts.iter().filter(|found| found.has(Parts::REPORT));
        let with_reports: HashSet<_> = reported.map(|found| Arc::clone(&found.labels.run)).collect();
        for found in &mut self.attempts {
            let Labels { run, model, instance_id, .. } = &found.labels;
            let has_it = |file: &&Arc<Predictions>| {
                instance_id.as_ref().is_some_and(|id| file.patch(id, model.as_deref()).is_some())
            };
            found.given = given.iter().find(has_it).cloned();
            found.lacks_failures &= !completed.contains(&(Arc::clone(run), model.clone()));
            found.run_has_reports = !found.has(Parts::REPORT) && with_reports.contains(run);
        }
    }

    fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let mut groups = BTreeMap::new();
        for found in &self.attempts {
            let Some(instance_id) = &found.labels.instance_id else { continue };
            let empty = || Group { example: found, instances: HashSet::default(), submissions: Vec::new() };
            let group = groups.entry((&found.labels.run, &found.labels.model)).or_insert_with(empty);
            group.instances.insert(instance_id);
            let is_new = |new: &&Arc<Submission>| !group.submissions.iter().any(|known| Arc::ptr_eq(known, new));
            group.submissions.extend(found.submission.as_ref().filter(is_new));
        }
        groups.into_values()
    }

    fn without_logs(&self, group: &Group<'_>, given: &[&Arc<Predictions>]) -> Vec<AttemptFiles> {
        let model = group.example.labels.model.as_deref();
        // Whoever ingests one instance's folder does not mean the rest of its run.
        let is_searched = |run: &&Arc<Submission>| self.roots.iter().any(|root| run.folder.starts_with(root));
        let mut submissions: Vec<_> = group.submissions.iter().copied().filter(is_searched).collect();
        submissions.sort_by_key(|submission| &submission.folder);

        let mut told = BTreeMap::new();
        for &submission in &submissions {
            if let Some(Ok(predictions)) = submission.predictions() {
                told.extend(predictions.instances(model).map(|id| (id, (&predictions.file, Some(submission)))));
            }
            if let Some(file) = &submission.summary_file {
                submission.instances().for_each(|id| _ = told.entry(id).or_insert((file, Some(submission))));
            }
        }
        let summarised = group.example.submission.as_ref().filter(|_| group.example.lacks_failures);
        for predictions in given {
            predictions.instances(model).for_each(|id| _ = told.entry(id).or_insert((&predictions.file, summarised)));
        }
        let unseen = told.into_iter().filter(|(id, _)| !group.instances.contains(id));
        unseen.map(|(id, (file, submission))| group.example.submitted_beside(id, file, submission)).collect()
    }
}

//! Reads the trajectories that a search has turned up. What is kept of each waits in a temporary file, and not in memory.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use testsift_grade::agent::Trajectory;
use testsift_grade::{Outline, Patch};
use testsift_parse::Reader;

use super::files::{TrajectoryFiles, instances_in, is_named, may_hold_many};
use super::stream::Source;
use super::{Evaluation, Record};
use crate::archive::Spooler;
use crate::attempt::{Labels, Parts, TrajectoryOrigin};
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::digest64;
use crate::file::{File, Folder, Medium};
use crate::search_results::{Archive, SearchResults, Unreadable};
use crate::unpack::{Budget, ReadError};

/// A trajectory that has been read, and whose attempt is yet to be found.
#[derive(Debug)]
pub struct FoundTrajectory {
    /// Where it is from.
    pub origin: TrajectoryOrigin,
    /// The location of its attempt, where a layout knows that.
    pub attempt: Option<PathBuf>,
    /// The tasks that it may be about, the likeliest first.
    pub instances: Vec<String>,
    /// The agent's model.
    pub model: Option<String>,
    /// Of the patch that the agent submitted, where that is recorded.
    pub outline: Option<Outline>,
    kept: File,
    patch: Option<File>,
}

impl FoundTrajectory {
    /// The bytes of its part, and the agent's patch unless that is empty.
    pub fn read(&self) -> Result<(Vec<u8>, Option<Vec<u8>>), ReadError> {
        let read = |file: &File| file.read(&mut Budget::new(u64::MAX).claim());
        Ok((read(&self.kept)?, self.patch.as_ref().map(read).transpose()?))
    }
}

/// What a store has already, so that it need not be read again.
#[derive(Clone, Copy)]
pub struct AlreadyStored<'a> {
    /// The archives, and the files of many trajectories, by path.
    pub archives: &'a BTreeMap<String, Archive>,
    /// A digest of all else that decides which attempts those give.
    pub options: i64,
    /// Whether an attempt has the trajectory with this stamp.
    pub has_trajectory: &'a (dyn Fn(i64) -> bool + Sync),
}

struct Reading<'a> {
    reader: &'a Reader,
    limit: u64,
    stored: Option<AlreadyStored<'a>>,
    spooler: Mutex<Spooler>,
}

impl SearchResults {
    /// Reads the trajectories that the store lacks. Those that come with an evaluation are attempts too.
    pub(crate) fn read_trajectories(mut self, reader: &Reader, limit: u64, stored: Option<AlreadyStored<'_>>) -> Self {
        let mut all = std::mem::take(&mut self.trajectory_files);
        let Some(first) = all.first().map(|files| files.first().path()) else { return self };
        let spooler = match Spooler::new(u64::MAX) {
            Ok(spooler) => Mutex::new(spooler),
            Err(error) => return self.merge(Self::unreadable(&first, error.to_string())),
        };
        let reading = Reading { reader, limit, stored, spooler };
        // Paths that overlap find a file twice. Of a file and its compressed copy, the file is kept.
        let place = |files: &TrajectoryFiles| files.first().folder.path.join(&*files.first().plain_name());
        all.sort_by_cached_key(|files| (place(files), files.attempt.is_none(), files.first().name.clone()));
        all.dedup_by_key(|files| place(files));
        self.merge(all.into_par_iter().map(|files| reading.read(&files)).reduce(Self::default, Self::merge))
    }
}

impl Reading<'_> {
    fn read(&self, files: &TrajectoryFiles) -> SearchResults {
        let first = files.first();
        let stamp = digest64([[files.stamp(), self.stored.map_or(0, |stored| stored.options)]
            .map(i64::to_le_bytes)
            .as_flattened()]);
        let archive =
            self.stored.and_then(|stored| stored.archives.get(&first.display())).filter(|old| old.stamp == stamp);
        if archive.is_some() || self.stored.is_some_and(|stored| (stored.has_trajectory)(files.stamp())) {
            let unchanged = archive.map_or(0, |archive| archive.attempts);
            return SearchResults {
                unchanged,
                skipped_harness: unchanged > 0,
                unchanged_trajectories: true,
                ..SearchResults::default()
            };
        }

        let mut found = SearchResults::default();
        let mut single = None::<Record>;
        let mut is_known = true;
        for file in &files.files {
            let source =
                Source { file, limit: self.limit, is_evaluated_beside: files.is_evaluated_beside, reader: self.reader };
            let read = super::read(&source, &mut |record| match record {
                Ok(record) if record.name.is_some() => self.keep(record, files, &mut found),
                Ok(record) => single = Some(continued(single.take(), record)),
                Err(damage) => {
                    found.unreadable.push(Unreadable::new(format!("{}#{}", file.display(), damage.name), damage.reason))
                }
            });
            match read {
                Ok(is_in_format) => is_known &= is_in_format,
                Err(reason) => return found.merge(SearchResults::unreadable(&file.path(), reason)),
            }
        }
        match single {
            _ if !is_known => {
                let is_worth_telling = is_named(&first.plain_name()) || !may_hold_many(&first.plain_name());
                found.unknown_trajectories.extend(is_worth_telling.then(|| first.display()));
            }
            Some(record) => self.keep(record, files, &mut found),
            // Whether a summary beside it gives attempts of its own depends on these, so then it is read each time.
            None if files.has_summary_beside && !found.attempts.is_empty() => {}
            None => {
                let archive = Archive {
                    stamp,
                    attempts: found.attempts.len(),
                    has_harness: !found.attempts.is_empty(),
                    has_trajectories: true,
                };
                found.archives.push((first.display(), archive));
            }
        }
        found
    }

    fn keep(&self, record: Record, files: &TrajectoryFiles, found: &mut SearchResults) {
        if let Err(error) = self.try_keep(record, files, found) {
            found
                .unreadable
                .push(Unreadable::new(files.first().display(), ReadError::NoRoom(error.to_string()).to_string()));
        }
    }

    fn try_keep(&self, record: Record, files: &TrajectoryFiles, found: &mut SearchResults) -> std::io::Result<()> {
        let file = files.first();
        let patch = record.patch.as_deref().map(|patch| self.spool(file, patch.as_bytes())).transpose()?;
        let mut attempt = files.attempt.clone();
        if let Some(evaluation) = record.evaluation {
            let labels = Labels {
                run: evaluation.run.as_str().into(),
                model: record.model.as_deref().map(Arc::from),
                instance_id: record.instance_id.as_deref().map(Arc::from),
                phase: None,
            };
            let evaluated = self.attempt(evaluation, file, labels)?.with(Parts::PATCH, patch.as_ref());
            attempt = Some(evaluated.location());
            found.attempts.push(evaluated);
        }
        let Some(trajectory) = &record.trajectory else { return Ok(()) };
        let kept = self.spool(file, &serde_json::to_vec(trajectory)?)?;
        let outline = record.patch.as_deref().map(|patch| Outline::of(&Patch::parse(patch)));
        let (path, stamp, by_path) = match &record.name {
            Some(name) => (format!("{}#{name}", file.display()), kept.stamp, Vec::new()),
            None => (file.display(), files.stamp(), instances_in(file)),
        };
        found.trajectories.push(FoundTrajectory {
            origin: TrajectoryOrigin { path, stamp, digest: kept.stamp },
            attempt,
            instances: record.instance_id.into_iter().chain(by_path).collect(),
            model: record.model,
            patch: patch.filter(|_| outline.as_ref().is_some_and(|outline| !outline.is_empty())),
            outline,
            kept,
        });
        Ok(())
    }

    fn attempt(&self, evaluation: Evaluation, file: &File, labels: Labels) -> std::io::Result<AttemptFiles> {
        let log = evaluation.log.as_ref().ok().map(|log| self.spool(file, log.as_bytes())).transpose()?;
        let mut attempt = AttemptFiles {
            kind: evaluation.log.err().unwrap_or(FileKind::TestOutput),
            // An id may hold a slash.
            known_as: Some(evaluation.known_as.replace(['/', '\\'], "__").into()),
            published: Some(Arc::new(evaluation.published)),
            ..AttemptFiles::new(
                Some(evaluation.layout),
                &log.unwrap_or_else(|| File { size: 0, stamp: 0, ..file.clone() }),
                labels,
            )
        };
        for (part, text) in evaluation.parts {
            attempt = attempt.with(part, Some(&self.spool(file, text.as_bytes())?));
        }
        Ok(attempt)
    }

    /// A file in the place of `file` that holds `bytes`. It is stamped by them, so that it stays unchanged as others do not.
    fn spool(&self, file: &File, bytes: &[u8]) -> std::io::Result<File> {
        let mut spooler = self.spooler.lock().unwrap_or_else(PoisonError::into_inner);
        let size = bytes.len() as u64;
        let member = spooler.add(size, bytes)?;
        let folder = Arc::new(Folder { path: file.folder.path.clone(), medium: Medium::Archive(spooler.spool()) });
        Ok(File { folder, name: Arc::clone(&file.name), size, stamp: digest64([bytes]), member })
    }
}

/// One record of an agent's work, from that of its `earlier` files and the next one's.
fn continued(earlier: Option<Record>, mut next: Record) -> Record {
    let Some(Record { trajectory: Some(mut so_far), .. }) = earlier else { return next };
    let Trajectory { mut summary, mut commands, mut edits, hides_commands } = next.trajectory.unwrap_or_default();
    let steps = so_far.summary.steps.unwrap_or(0);
    commands.iter_mut().for_each(|command| command.step = command.step.saturating_add(steps));
    edits.iter_mut().for_each(|edit| edit.step = edit.step.saturating_add(steps));
    so_far.commands.append(&mut commands);
    so_far.edits.append(&mut edits);
    summary.steps = Some(summary.steps.unwrap_or(0).saturating_add(steps));
    summary.agent_seconds = summary.agent_seconds.into_iter().chain(so_far.summary.agent_seconds).reduce(|a, b| a + b);
    // Each of Terminus's files has the totals so far. Those of a trial with several steps are in its result.
    next.trajectory = Some(Trajectory { summary, hides_commands: hides_commands || so_far.hides_commands, ..so_far });
    next
}

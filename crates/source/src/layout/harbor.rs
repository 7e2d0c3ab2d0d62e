//! Harbor's trials, in their jobs or moved out of them, and DeepSWE's verifier folders.
//!
//! ```text
//! <job>/{config.json,lock.json,result.json,job.log}
//! <job>/<task>__<7 random>/agent/trajectory.json
//! <job>/<task>__<7 random>/{config.json,lock.json,result.json,trial.log,exception.txt}
//! <job>/<task>__<7 random>/verifier/{test-stdout.txt,test-stderr.txt,reward.txt,reward.json}
//! <job>/<task>__<7 random>/steps/<step>/verifier/
//!
//! <run>/<task>/logs/verifier/{run.log,reward.json,ctrf.json,reports/}
//! <run>/<task>/logs/artifacts/model.patch
//! ```

mod agent;
mod exception;
mod job;
mod record;
mod verifier;

use std::sync::Arc;

use testsift_grade::agent::Summary;
use testsift_grade::{Mishap, Statuses};

use self::agent::LOCK;
pub(crate) use self::job::Job;
pub(crate) use self::record::instance_of;
use self::record::{CONFIG, RESULT, Record};
use self::verifier::Verifier;
use super::names::run_name;
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Lists, Parts};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::trajectory::files::TrajectoryFiles;

const CONFIG_PART: &str = "config";
const LOCK_PART: &str = "lock";
const TRIAL_LOG: &str = "trial.log";
const EXCEPTION: &str = "exception.txt";
pub(crate) const TASK_FILE: &str = "task.toml";
/// Harbor keeps no patch. These are where tasks and agents that save one put it.
const PATCHES: [&str; 4] = ["model.patch", "agent.patch", "agent.diff", "patch.diff"];
const PATCH_FOLDERS: [&str; 5] = ["artifacts", "artifacts/logs/artifacts", "logs/artifacts", "verifier", "agent"];
/// A task's folders hold sample logs, though people keep its jobs beside them.
const TASK_FOLDERS: &[&str] = &["environment", "solution", "tests"];
/// What belongs to a folder that has a verifier's files and none of Harbor's own. It may be the task's.
const TRIAL_FOLDERS: &[&str] =
    &["agent", "artifacts", "environment", "logs", "reports", "solution", "steps", "tests", "verifier"];

#[derive(Debug)]
pub(super) struct Harbor;

impl Layout for Harbor {
    fn name(&self) -> &'static str {
        "harbor"
    }

    fn reads(&self, plain_name: &str) -> bool {
        [CONFIG, LOCK, RESULT, TASK_FILE].contains(&plain_name)
            || PATCHES.contains(&plain_name)
            || Verifier::reads(plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        if listing.get("job.log").is_some() && listing.first_of(&[CONFIG, RESULT]).is_some() {
            return Some(LayoutMatch::none(Extent::LooseFiles));
        }
        let verifier = Verifier::of_trial(listing, folders);
        let (record, warnings) = Record::read(listing);
        let is_trial = record.is_trial() || listing.get(TRIAL_LOG).is_some() && record.may_be_trial();
        if !is_trial && verifier.is_none() {
            return listing.get(TASK_FILE).map(|_| LayoutMatch::none(Extent::Folders(TASK_FOLDERS)));
        }
        let extent = if is_trial { Extent::Tree } else { Extent::Folders(TRIAL_FOLDERS) };

        let mut labels = Labels { run: run_name(&listing.folder.path, 1), ..record.labels() };
        let mut run_summary = None;
        if let Some(above) = folders.above(&listing.folder, 1).filter(|_| record.is_trial()) {
            let job = folders.job(&above.folder.path, || Job::read(&above, folders));
            labels.model = job.model_of(&record).map(Arc::from).or(labels.model);
            labels.instance_id = job.instance_of(&record).map(Arc::from).or(labels.instance_id);
            run_summary = job.summary_of(&record);
        }
        let verifier = verifier.unwrap_or_default().scored_as(&record);
        let told_by = listing.first_of(&[EXCEPTION, RESULT, TRIAL_LOG, CONFIG]).or_else(|| verifier.any_file());
        let mut found = AttemptFiles::trial(&Self, &listing.folder, labels, verifier.log(), told_by)?;
        found.published = Some(Arc::new(record.published(|| verifier.reward())));
        found.run_summary = run_summary;
        let patch = PATCH_FOLDERS.iter().find_map(|path| folders.below(listing, path)?.first_of(&PATCHES).cloned());
        let found = (verifier.add_to(found).with(Parts::PATCH, patch.as_ref()))
            .with(Parts::RESULT, listing.get(RESULT))
            .with(CONFIG_PART, listing.get(CONFIG))
            .with(LOCK_PART, listing.get(LOCK))
            .with("exception", listing.get(EXCEPTION));
        let of_steps = record.steps().map(|step| format!("steps/{step}/agent"));
        let agents = ["agent", "logs/agent"].map(String::from).into_iter().chain(of_steps);
        let agents: Vec<_> = agents.filter_map(|path| folders.below(listing, &path)).collect();
        let trajectories = Vec::from_iter(TrajectoryFiles::of_attempt(found.location(), agents.iter().map(|it| &**it)));
        Some(LayoutMatch { warnings, trajectories, ..LayoutMatch::new(vec![found], extent) })
    }

    fn lists(&self, attempt: &Attempt) -> Lists {
        verifier::lists(attempt)
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    fn mishap(&self, attempt: &Attempt) -> Option<Mishap> {
        exception::mishap(&attempt.parts.json(Parts::RESULT)?, attempt.has_test_output)
    }

    fn voids_verdict(&self, attempt: &Attempt) -> bool {
        attempt.parts.json(Parts::RESULT).is_some_and(|result| exception::voids_reward(&result))
    }

    fn summary(&self, attempt: &Attempt) -> Summary {
        let [result, config, lock] =
            [Parts::RESULT, CONFIG_PART, LOCK_PART].map(|part| attempt.parts.json(part).unwrap_or_default());
        agent::summary(&result, &config, &lock)
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        verifier::statuses(attempt)
    }
}

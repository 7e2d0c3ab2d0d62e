//! SWE-smith. Its patch injects a bug, so in validation the run after it is the baseline and the run without it is gold.
//!
//! ```text
//! run_validation/<repo>/<instance>/{test_output.txt,patch.diff,report.json}
//! run_validation/<repo>/<repo>.ref/test_output.txt
//!
//! <run>/<instance>/{test_output_pre_gold.txt,test_output.txt,report.json}
//!
//! run_evaluation/<run>/<instance>/{test_output.txt,patch.diff,report.json}
//! ```

use testsift_grade::{Group, Mishap, Statuses};

use super::names::{folder_name, run_name};
use super::swebench::{HARNESS_LOG, InstanceFolder, PATCH, REPORT, TEST_OUTPUT};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Lists, Parts, Phase};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::report;

const PRE_GOLD_OUTPUT: &str = "test_output_pre_gold.txt";
const REFERENCE: &str = ".ref";

#[derive(Debug)]
pub(super) struct Validation;

#[derive(Debug)]
pub(super) struct Evaluation;

/// `axios__axios.ef36347f` in `axios__axios.ef36347f.7202`.
fn repository(instance: &str) -> Option<&str> {
    instance.match_indices('.').map(|(dot, _)| &instance[..dot]).find(|start| {
        let (repo, commit) = start.rsplit_once('.').unwrap_or_default();
        repo.contains("__") && commit.len() == 8 && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

impl Layout for Validation {
    fn name(&self) -> &'static str {
        "swe-smith"
    }

    fn reads(&self, plain_name: &str) -> bool {
        plain_name == REPORT
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let told_by = listing.first_of(&[TEST_OUTPUT, PRE_GOLD_OUTPUT, REPORT, PATCH])?;
        let (folder, own_gold) = (&listing.folder.path, listing.get(PRE_GOLD_OUTPUT));
        let (instance, parent) = (folder_name(folder, 0)?, folder_name(folder, 1).unwrap_or_default());
        if instance.ends_with(REFERENCE) && instance.contains("__") {
            return Some(LayoutMatch::none(Extent::Files));
        }
        let is_in_validation = folder_name(folder, 2).as_deref() == Some("run_validation");
        let repo = repository(&instance).or(Some(&*parent).filter(|name| name.contains("__") && name.contains('.')));
        let shared = repo.filter(|_| own_gold.is_none()).and_then(|repo| {
            let (above, name) = (folders.above(&listing.folder, 1)?, format!("{repo}{REFERENCE}"));
            folders.below(&above, &name)?.get(TEST_OUTPUT).cloned()
        });
        if own_gold.is_none() && shared.is_none() && !(is_in_validation && repo.is_some()) {
            return None;
        }

        let labels = Labels { run: run_name(folder, 1), instance_id: Some((*instance).into()), ..Labels::default() };
        let (log, baseline) = (listing.get(TEST_OUTPUT), labels.in_phase(Phase::Baseline));
        let told_by = listing.first_of(&[HARNESS_LOG, REPORT]).unwrap_or(told_by);
        let baseline = AttemptFiles::trial(&Self, &listing.folder, baseline, log, Some(told_by))?;
        let baseline = AttemptFiles { known_as: Some(TEST_OUTPUT.into()), naming_folders: 0, ..baseline };
        // The repository's one clean run is the gold attempt at each of its instances, so that each has a pair.
        let gold = own_gold.or(shared.as_ref().filter(|_| log.is_some())).map(|log| AttemptFiles {
            known_as: own_gold.is_none().then(|| format!("{TEST_OUTPUT}#{instance}").into()),
            ..AttemptFiles::new(Some(&Self), log, labels.in_phase(Phase::Gold))
        });
        let attempts = [baseline.with("bug", listing.get(PATCH))].into_iter().chain(gold);
        Some(LayoutMatch::new(
            attempts.map(|found| found.with(Parts::REPORT, listing.get(REPORT))).collect(),
            Extent::Files,
        ))
    }

    /// A bug that breaks no test makes no task, and a run that timed out has no lists.
    fn lists(&self, attempt: &Attempt) -> Lists {
        match report::lists(attempt) {
            Lists::Reported(task) if task.names().iter().any(|name| name.group == Group::FailToPass) => {
                Lists::Reported(task)
            }
            _ => Lists::Unknown,
        }
    }
}

impl Layout for Evaluation {
    fn name(&self) -> &'static str {
        "swe-smith-evaluation"
    }

    fn harness(&self) -> Option<&'static str> {
        Validation.harness()
    }

    fn reads(&self, plain_name: &str) -> bool {
        InstanceFolder.reads(plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        repository(&folder_name(&listing.folder.path, 0)?)?;
        let mut taken = InstanceFolder.find(listing, folders)?;
        taken.attempts.iter_mut().for_each(|found| found.layout = Some(&Self));
        Some(taken)
    }

    fn describe(&self, attempt: &mut Attempt) {
        InstanceFolder.describe(attempt);
    }

    fn lists(&self, attempt: &Attempt) -> Lists {
        InstanceFolder.lists(attempt)
    }

    fn mishap(&self, attempt: &Attempt) -> Option<Mishap> {
        InstanceFolder.mishap(attempt)
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        InstanceFolder.statuses(attempt)
    }
}

//! Multi-SWE-bench: the runs that make a task, and the evaluation of a patch.
//!
//! ```text
//! <run>/<org>/<repo>/instances/pr-<n>/{run.log,test-patch-run.log,fix-patch-run.log,report.json}
//! <run>/<org>/<repo>/evals/pr-<n>/{fix-patch-run.log,fix.patch,report.json}
//! final_report.json
//! ```

use std::sync::Arc;

use testsift_grade::Statuses;

use super::names::{folder_name, is_number, run_name};
use super::swebench::REPORT;
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Parts, Phase};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::json::statuses_in_arrays;
use crate::submission::Submission;

const WITH_TESTS: &str = "test-patch-run.log";
const WITH_FIX: &str = "fix-patch-run.log";
const PATCH: &str = "fix.patch";
const FINAL_REPORT: &str = "final_report.json";

#[derive(Debug)]
pub(super) struct MultiSweBench;

impl Layout for MultiSweBench {
    fn name(&self) -> &'static str {
        "multi-swe-bench"
    }

    fn reads(&self, plain_name: &str) -> bool {
        [PATCH, REPORT, FINAL_REPORT].contains(&plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let told_by = listing.first_of(&[WITH_FIX, WITH_TESTS, PATCH, "run.log"])?;
        let folder = &listing.folder.path;
        let [own, kind, repo, org] = [0, 1, 2, 3].map(|levels| folder_name(folder, levels).unwrap_or_default());
        let number = own.strip_prefix("pr-").filter(|n| is_number(n) && ["instances", "evals"].contains(&&*kind));
        number.map(drop).or(listing.first_of(&[WITH_FIX, WITH_TESTS]).map(drop))?;
        let (instance, levels) = number.map_or((own.to_string(), 1), |number| (format!("{org}__{repo}-{number}"), 4));
        let labels = Labels { run: run_name(folder, levels), instance_id: Some(instance.into()), ..Labels::default() };

        // `run.log` is from before the new tests, and so is neither side of the change.
        if kind == "instances" || kind != "evals" && listing.get(WITH_TESTS).is_some() {
            let pair = [(WITH_TESTS, Phase::Baseline), (WITH_FIX, Phase::Gold)].into_iter();
            let pair = pair.filter_map(|(log, phase)| {
                Some(AttemptFiles::of_log(&Self, listing.get(log)?, labels.in_phase(phase)))
            });
            return Some(LayoutMatch::new(pair.collect(), Extent::Files));
        }
        let mut found = AttemptFiles::trial(&Self, &listing.folder, labels, listing.filled(WITH_FIX), Some(told_by))?;
        found.submission =
            folders.submission(folder.ancestors().nth(levels)?, || final_report(listing, folders, levels));
        let found = found.with(Parts::PATCH, listing.get(PATCH)).with(Parts::STATUSES, listing.get(REPORT));
        Some(LayoutMatch::new(vec![found], Extent::Files))
    }

    /// A report is written before the dataset's lists are checked, so it can only tell of a failure.
    fn describe(&self, attempt: &mut Attempt) {
        let valid = attempt.parts.json(Parts::STATUSES).and_then(|report| report["valid"].as_bool());
        attempt.published.resolved = attempt.published.resolved.or(valid.filter(|valid| !valid));
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        let report = attempt.parts.json(Parts::STATUSES)?;
        let lists = [("passed_tests", true), ("skipped_tests", false), ("failed_tests", false)];
        Some(statuses_in_arrays(&report["fix_patch_result"], &lists))
    }
}

/// The harness writes it to an output folder of the user's choice, mostly beside the run's.
fn final_report(instance: &Listing, folders: &Folders<'_>, levels: usize) -> Option<Submission> {
    let [run, above] = [levels, levels + 1].map(|levels| folders.above(&instance.folder, levels));
    let beside = ["output", "dataset"].map(|name| folders.below(above.as_deref()?, name));
    let places = [run, above].into_iter().chain(beside).flatten();
    let file = { places }.find_map(|place: Arc<Listing>| place.get(FINAL_REPORT).cloned())?;
    Submission::of_summary(&file)
}

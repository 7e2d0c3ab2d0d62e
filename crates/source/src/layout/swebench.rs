//! SWE-bench's Docker harness, and the leaderboard's copies of its folders.
//!
//! ```text
//! <model>.<run>.json
//! logs/run_evaluation/<run>/<model>/<instance>/{test_output.txt,run_instance.log,patch.diff,report.json}
//!
//! <submission>/all_preds.jsonl
//! <submission>/results/results.json
//! <submission>/logs/<instance>/{test_output.txt,patch.diff,report.json}
//! ```

use std::sync::Arc;

use testsift_grade::agent::Summary;
use testsift_grade::{Mishap, Statuses};

use super::names::{folder_name, run_name};
use super::verdicts::is_own_output;
use super::{Extent, Layout, LayoutMatch, may_be_log};
use crate::attempt::{Attempt, Labels, Lists, Parts};
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::file::File;
use crate::folders::{Folders, Listing};
use crate::report;
use crate::submission::Submission;
use crate::summary::is_instance;
use crate::trajectory::openhands;

pub(super) const TEST_OUTPUT: &str = "test_output.txt";
pub(super) const REPORT: &str = "report.json";
pub(super) const HARNESS_LOG: &str = "run_instance.log";
pub(super) const PATCH: &str = "patch.diff";
const RESULTS: &str = "results.json";

#[derive(Debug)]
pub(super) struct InstanceFolder;

impl Layout for InstanceFolder {
    fn name(&self) -> &'static str {
        "swebench"
    }

    fn reads(&self, plain_name: &str) -> bool {
        [PATCH, REPORT, RESULTS].contains(&plain_name) || Submission::reads(plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let has_logs = || listing.files.iter().any(|file| may_be_log(&file.plain_name()));
        let (file, kind) = (listing.get(TEST_OUTPUT).map(|log| (log, FileKind::TestOutput)))
            .or_else(|| Some((listing.get(HARNESS_LOG)?, FileKind::HarnessLog)))
            .or_else(|| Some((lone_report(listing, folders)?, FileKind::Report)))
            .or_else(|| Some((listing.get(PATCH).filter(|_| !has_logs())?, FileKind::Submission)))?;

        let folder = &listing.folder.path;
        let holds_runs =
            |levels| matches!(folder_name(folder, levels).as_deref(), None | Some("run_evaluation" | "run_validation"));
        let leaderboard = matches!(folder_name(folder, 1).as_deref(), Some("logs" | "eval_logs" | openhands::LOGS));
        let (run, model) = match leaderboard || holds_runs(1) || holds_runs(2) {
            true => (run_name(folder, 1), None),
            false => (run_name(folder, 2), folder_name(folder, 1).map(Arc::from)),
        };
        let submission = folders.submission(folder.parent().unwrap_or(folder), || match &model {
            Some(model) => summary_above(listing, folders, &format!("{model}.{run}.json")),
            None if leaderboard => leaderboard_submission(listing, folders),
            None => None,
        });
        let labels = Labels { run, model, instance_id: folder_name(folder, 0).map(Arc::from), phase: None };
        let found = AttemptFiles {
            kind,
            // So that it stays the same attempt when its test output arrives.
            known_as: Some(TEST_OUTPUT.into()),
            submission,
            ..AttemptFiles::new(Some(&Self), file, labels)
        };
        let found = found.with(Parts::PATCH, listing.get(PATCH)).with(Parts::REPORT, listing.get(REPORT));
        let found = found.with(Parts::HARNESS_LOG, listing.get(HARNESS_LOG).filter(|_| kind == FileKind::TestOutput));
        // The harness links each instance's folder to the logs of its image's build.
        let extent = if kind == FileKind::Submission { Extent::Logs } else { Extent::Files };
        Some(LayoutMatch::new(vec![found], extent))
    }

    fn describe(&self, attempt: &mut Attempt) {
        report::describe(attempt);
    }

    fn lists(&self, attempt: &Attempt) -> Lists {
        report::lists(attempt)
    }

    fn mishap(&self, attempt: &Attempt) -> Option<Mishap> {
        report::mishap(attempt)
    }

    fn summary(&self, attempt: &Attempt) -> Summary {
        Summary { test_seconds: report::test_seconds(attempt), ..Summary::default() }
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        report::statuses(attempt)
    }
}

/// The report of an instance whose logs were not kept.
fn lone_report<'l>(listing: &'l Listing, folders: &Folders<'_>) -> Option<&'l File> {
    let (file, instance) = (listing.get(REPORT)?, folder_name(&listing.folder.path, 0)?);
    let report = file.bytes().ok()?;
    let names_instance = memchr::memmem::find(&report, format!("\"{instance}\"").as_bytes()).is_some();
    (names_instance || is_instance(&instance) && report::is_swebench(&report)).then_some(())?;
    report::verdict(Some(&instance), &report)?;
    folders.above(&listing.folder, 3).is_none_or(|top| !is_own_output(&top)).then_some(file)
}

/// The harness writes its summary where it was started, five folders above an instance's. People move it closer.
fn summary_above(instance: &Listing, folders: &Folders<'_>, name: &str) -> Option<Submission> {
    let summary = (1..=5).find_map(|levels| folders.above(&instance.folder, levels)?.get(name).cloned())?;
    Submission::new(None, Some(summary))
}

fn leaderboard_submission(instance: &Listing, folders: &Folders<'_>) -> Option<Submission> {
    let top = folders.above(&instance.folder, 2)?;
    let results = || folders.below(&top, "results")?.get(RESULTS).cloned();
    Submission::new(Submission::predictions_in(&top), top.get(REPORT).cloned().or_else(results))
}

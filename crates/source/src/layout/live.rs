//! SWE-bench-Live: its evaluation, and its validation of new tasks.
//!
//! ```text
//! <run>/results.json
//! <run>/<instance>/{post_patch_log.txt,status.json,report.json}
//!
//! <run>/<instance>/{pre_patch_log.txt,post_patch_log.txt,status.json}
//! ```

use std::sync::Arc;

use memchr::memmem;
use testsift_grade::Statuses;

use super::names::{folder_name, is_number, run_name};
use super::swebench::REPORT;
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Parts, Phase};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::report;
use crate::submission::Submission;

const BEFORE: &str = "pre_patch_log.txt";
const AFTER: &str = "post_patch_log.txt";
const RESULTS: &str = "results.json";
const HEADER: &str = "eval No.";

#[derive(Debug)]
pub(super) struct Live;

impl Layout for Live {
    fn name(&self) -> &'static str {
        "swe-bench-live"
    }

    fn reads(&self, plain_name: &str) -> bool {
        [REPORT, RESULTS].contains(&plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let (any, folder) = (listing.first_of(&[BEFORE, AFTER])?, &listing.folder.path);
        let instance_id = folder_name(folder, 0).map(Arc::from);
        let labels = Labels { run: run_name(folder, 1), instance_id, ..Labels::default() };
        let is_validation = listing.get(BEFORE).is_some()
            || listing.get(REPORT).is_none() && any.bytes().is_ok_and(|log| log.starts_with(HEADER.as_bytes()));
        if is_validation {
            let attempts = [(BEFORE, Phase::Baseline), (AFTER, Phase::Gold)].into_iter().filter_map(|(log, phase)| {
                let found = AttemptFiles::of_log(&Self, listing.get(log)?, labels.in_phase(phase));
                Some(AttemptFiles { may_repeat: phase == Phase::Gold, ..found })
            });
            return Some(LayoutMatch::new(attempts.collect(), Extent::Files));
        }
        let submission = folders.submission(folder.parent().unwrap_or(folder), || {
            Submission::of_summary(folders.above(&listing.folder, 1)?.get(RESULTS)?)
        });
        let found = AttemptFiles { submission, ..AttemptFiles::of_log(&Self, any, labels) };
        Some(LayoutMatch::new(vec![found.with(Parts::REPORT, listing.get(REPORT))], Extent::Files))
    }

    fn describe(&self, attempt: &mut Attempt) {
        report::describe(attempt);
    }

    /// Validation runs the gold patch three times, and heads each run, even one in which no test starts:
    ///
    /// ```text
    /// eval No.0
    ///
    /// ========
    /// ```
    fn run_starts(&self, log: &[u8]) -> Option<Vec<usize>> {
        let is_header = |&at: &usize| {
            let line = log[at + HEADER.len()..].split(|&byte| byte == b'\n').next().unwrap_or_default();
            (at == 0 || log[at - 1] == b'\n') && str::from_utf8(line).is_ok_and(|number| is_number(number.trim()))
        };
        Some(memmem::find_iter(log, HEADER).filter(is_header).collect())
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    /// Its report leaves out the listed names that it did not find, so it cannot stand in for a dataset.
    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        report::statuses(attempt).map(|statuses| Statuses { are_its_lists: false, ..statuses })
    }
}

//! Commit0, where a whole repository is the task and a branch is the run.
//!
//! ```text
//! logs/pytest/<repo>/<branch>/<hash of the test ids>/{test_output.txt,report.json,pytest_exit_code.txt,patch.diff}
//! ```

use std::sync::Arc;

use super::names::{folder_name, run_name};
use super::swebench::{PATCH, REPORT, TEST_OUTPUT};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Lists, Parts, Phase};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::output::Rank;

/// How many folders a branch's name may take.
const DEEPEST_BRANCH: usize = 6;

#[derive(Debug)]
pub(super) struct Commit0;

impl Layout for Commit0 {
    fn name(&self) -> &'static str {
        "commit0"
    }

    fn reads(&self, plain_name: &str) -> bool {
        [PATCH, REPORT].contains(&plain_name)
    }

    fn find(&self, listing: &Listing, _: &Folders<'_>) -> Option<LayoutMatch> {
        let (told_by, folder) = (listing.first_of(&["run_pytest.log", "pytest_exit_code.txt"])?, &listing.folder.path);
        // A branch such as `agents/v2` takes several folders.
        let is_top = |&levels: &usize| {
            [levels, levels + 1].map(|levels| folder_name(folder, levels).unwrap_or_default()) == ["pytest", "logs"]
        };
        let repo = (3..=DEEPEST_BRANCH + 2).find(is_top).map_or(2, |top| top - 1);
        let branch: Vec<_> = (1..repo).rev().filter_map(|levels| folder_name(folder, levels)).collect();
        let run = if repo == 2 { run_name(folder, 1) } else { branch.join("/").into() };
        let phase = (&*run == "reference").then_some(Phase::Gold);
        let labels = Labels { run, model: None, instance_id: folder_name(folder, repo).map(Arc::from), phase };
        let (log, report) = (listing.filled(TEST_OUTPUT), listing.filled(REPORT));
        let found = AttemptFiles::trial(&Self, &listing.folder, labels, log.or(report), Some(told_by))?;
        let found = found.with_output(Rank::Json, log.and(report)).with(Parts::PATCH, listing.get(PATCH));
        Some(LayoutMatch::new(vec![found], Extent::Files))
    }

    fn lists(&self, _: &Attempt) -> Lists {
        Lists::NotUsed
    }

    fn has_own_rule(&self) -> bool {
        true
    }
}

//! SWE-rebench V2's own script. Its first version runs on SWE-bench's harness.
//!
//! ```text
//! <run>/eval_report.json
//! <run>/logs/<instance>_log.txt
//! ```

use super::names::{leading_instance, run_name};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::Labels;
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::submission::Submission;

const LOG: &str = "_log.txt";
const REPORT: &str = "eval_report.json";

#[derive(Debug)]
pub(super) struct Rebench;

impl Layout for Rebench {
    fn name(&self) -> &'static str {
        "swe-rebench"
    }

    fn reads(&self, plain_name: &str) -> bool {
        plain_name == REPORT
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let logs = listing.files.iter().filter_map(|log| {
            let name = log.plain_name();
            let instance = name.strip_suffix(LOG).filter(|stem| leading_instance(stem) == Some(stem))?;
            Some((instance.into(), log))
        });
        let (mut logs, folder) = (logs.peekable(), &listing.folder);
        logs.peek()?;
        let submission = folders.submission(&folder.path, || {
            let report = (0..=1).find_map(|levels| folders.above(folder, levels)?.get(REPORT).cloned())?;
            Submission::of_summary(&report)
        });
        let attempts = logs.map(|(instance, log)| {
            let labels = Labels { run: run_name(&folder.path, 0), instance_id: Some(instance), ..Labels::default() };
            AttemptFiles { submission: submission.clone(), ..AttemptFiles::of_log(&Self, log, labels) }
        });
        Some(LayoutMatch::new(attempts.collect(), Extent::Logs))
    }

    fn has_own_rule(&self) -> bool {
        true
    }
}

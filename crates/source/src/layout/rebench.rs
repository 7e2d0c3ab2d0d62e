//! SWE-rebench V2's own script. Its first version runs on SWE-bench's harness.
//!
//! ```text
//! <run>/eval_report.json
//! <run>/logs/<instance>_log.txt
//! ```

use super::names::{leading_instance, run_name};
use super::{Extent, Layout, Taken};
use crate::attempt::Labels;
use crate::disagreement::Rule;
use crate::folders::{Folders, Listing};
use crate::found::Found;
use crate::submission::{Submission, Summary};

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

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<Taken> {
        let logs = listing.files.iter().filter_map(|log| {
            let name = log.plain_name();
            let instance = name.strip_suffix(LOG).filter(|stem| leading_instance(stem) == Some(stem))?;
            Some((instance.into(), log))
        });
        let (mut logs, folder) = (logs.peekable(), &listing.folder);
        logs.peek()?;
        let submission = folders.submission(&folder.path, || {
            let report = (0..=1).find_map(|up| folders.above(folder, up)?.get(REPORT).cloned())?;
            Submission::of_summary(&report, |report| {
                let items = report["items"].as_array()?.iter();
                let items = items.filter_map(|item| {
                    Some((item["instance_id"].as_str()?.to_owned(), item["passed_match"].as_bool()))
                });
                let (judged, errors): (Vec<_>, Vec<_>) = items.partition(|(_, verdict)| verdict.is_some());
                let summary = Summary::of_verdicts(judged.into_iter().map(|(id, verdict)| (id, verdict == Some(true))));
                Some(Summary { errors: errors.into_iter().map(|(id, _)| id).collect(), ..summary })
            })
        });
        let attempts = logs.map(|(instance, log)| {
            let labels = Labels { run: run_name(&folder.path, 0), instance_id: Some(instance), ..Labels::default() };
            Found { submission: submission.clone(), ..Found::of_log(&Self, log, labels) }
        });
        Some(Taken::new(attempts.collect(), Extent::Logs))
    }

    fn rule(&self) -> Option<Rule> {
        Some(Rule { says: "the tests that pass must be just those that are listed", only_failures_break: false })
    }
}

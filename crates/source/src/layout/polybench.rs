//! SWE-PolyBench. The results are in a folder of the user's choice, which is looked for beside the logs.
//!
//! ```text
//! <run>/run_logs_<language>/<instance>_run.log
//! <run>/<results>/<instance>_result.json
//! ```

use std::sync::Arc;

use testsift_grade::{Cause, Mishap, Statuses};

use super::names::{folder_name, leading_instance, run_name};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Parts};
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::file::File;
use crate::folders::{Folders, Listing};
use crate::json::statuses_in_arrays;

const LOGS: &str = "run_logs_";
const LOG: &str = "_run.log";
const RESULT: &str = "_result.json";

#[derive(Debug)]
pub(super) struct PolyBench;

/// The files with this ending, each with its instance.
fn ending_in<'a>(listing: &'a Listing, ending: &'a str) -> impl Iterator<Item = (String, &'a File)> {
    listing.files.iter().filter_map(move |file| {
        let instance = file.plain_name().strip_suffix(ending)?.to_owned();
        leading_instance(&instance).is_some().then_some((instance, file))
    })
}

impl Layout for PolyBench {
    fn name(&self) -> &'static str {
        "swe-polybench"
    }

    fn reads(&self, plain_name: &str) -> bool {
        plain_name.ends_with(RESULT)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let holds_logs =
            |folder: &Listing| folder_name(&folder.folder.path, 0).is_some_and(|name| name.starts_with(LOGS));
        let holds_results = |folder: &&Arc<Listing>| ending_in(folder, RESULT).next().is_some();
        ending_in(listing, if holds_logs(listing) { LOG } else { RESULT }).next()?;
        let run = folders.above(&listing.folder, 1);
        let beside =
            run.iter().flat_map(|run| run.folders.iter().filter_map(|name| folders.below(run, name.to_str()?)));
        let beside: Vec<_> = beside.collect();
        // Each evaluation overwrites the logs, so with several folders of results nothing says whose they are.
        let results: Vec<_> = beside.iter().filter(holds_results).collect();
        let results = results.first().filter(|_| results.len() == 1);
        let labels = |instance: &str| Labels {
            run: run_name(&listing.folder.path, 1),
            instance_id: Some(instance.into()),
            ..Labels::default()
        };
        if holds_logs(listing) {
            let attempts = ending_in(listing, LOG).map(|(instance, log)| {
                let result = results.and_then(|results| results.get(&format!("{instance}{RESULT}")));
                AttemptFiles::of_log(&Self, log, labels(&instance)).with(Parts::RESULT, result)
            });
            return Some(LayoutMatch::new(attempts.collect(), Extent::Logs));
        }
        // A patch that is empty, or does not apply, leaves a result and no log.
        let logs: Vec<_> = beside.iter().filter(|folder| holds_logs(folder)).collect();
        results.and(logs.first())?;
        let has_log = |instance: &str| logs.iter().any(|logs| logs.get(&format!("{instance}{LOG}")).is_some());
        let attempts =
            ending_in(listing, RESULT).filter(|(instance, _)| !has_log(instance)).map(|(instance, result)| {
                let found =
                    AttemptFiles { kind: FileKind::NoLog, ..AttemptFiles::new(Some(&Self), result, labels(&instance)) };
                found.with(Parts::RESULT, Some(result))
            });
        Some(LayoutMatch::new(attempts.collect(), Extent::Logs))
    }

    fn describe(&self, attempt: &mut Attempt) {
        attempt.published.resolved = attempt.parts.json(Parts::RESULT).and_then(|result| result["resolved"].as_bool());
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    /// Such a patch leaves no log, so one that is there is an earlier evaluation's.
    fn mishap(&self, attempt: &Attempt) -> Option<Mishap> {
        let result = attempt.parts.json(Parts::RESULT)?;
        let causes = [("generation", Cause::EmptyPatch), ("patch_applied", Cause::PatchApplyFailed)];
        causes.into_iter().find(|(key, _)| result[key] == false).map(|(_, cause)| Mishap::Stopped(cause))
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        Some(statuses_in_arrays(
            &attempt.parts.json(Parts::RESULT)?,
            &[("passed_tests", true), ("failed_tests", false)],
        ))
    }
}

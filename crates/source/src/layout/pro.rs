//! SWE-bench Pro. The prefix may be empty, and local Docker leaves a second copy in `workspace`.
//!
//! ```text
//! <run>/eval_results.json
//! <run>/<instance>/<prefix>_{stdout.log,stderr.log,output.json,patch.diff}
//! <run>/<instance>/workspace/{stdout.log,stderr.log,output.json,patch.diff}
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use testsift_grade::Statuses;

use super::names::{folder_name, run_name};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Parts};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::output::Rank;
use crate::submission::Submission;

pub(super) const OUTPUT: &str = "output.json";
const STDOUT: &str = "stdout.log";
const STDERR: &str = "stderr.log";
const PATCH: &str = "patch.diff";
const FILES: [&str; 4] = [STDOUT, STDERR, OUTPUT, PATCH];
const VERDICTS: &str = "eval_results.json";

#[derive(Debug)]
pub(super) struct Pro;

impl Layout for Pro {
    fn name(&self) -> &'static str {
        "swe-bench-pro"
    }

    fn reads(&self, plain_name: &str) -> bool {
        plain_name == VERDICTS || [OUTPUT, PATCH].iter().any(|ending| plain_name.ends_with(ending))
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let (folder, instance) = (&listing.folder.path, folder_name(&listing.folder.path, 0)?);
        let prefix =
            |name: &str| FILES.iter().find_map(|end| Some(name.strip_suffix(end)?.strip_suffix('_')?.to_owned()));
        let mut prefixes: BTreeSet<_> = listing.files.iter().filter_map(|file| prefix(&file.plain_name())).collect();
        let workspace = folders.below(listing, "workspace").filter(|workspace| workspace.first_of(&FILES).is_some());
        let has = |prefix: &str, name| listing.get(&format!("{prefix}_{name}")).is_some();
        let verdicts = || folders.above(&listing.folder, 1)?.get(VERDICTS).cloned();
        let is_pro = if instance.starts_with("instance_") && instance.contains("__") {
            // A patch alone tells of a crash only in an evaluation, since agents keep theirs in folders of these names.
            let has_run = |prefix: &String| [STDOUT, STDERR, OUTPUT].iter().any(|name| has(prefix, name));
            if prefixes.iter().any(has_run) || workspace.is_none() && verdicts().is_none() {
                prefixes.retain(has_run);
            }
            workspace.is_some() || listing.get(STDOUT).and(listing.get(OUTPUT)).is_some()
        } else {
            // Another dataset's ids, so the files must leave no doubt.
            prefixes.retain(|prefix| [STDOUT, STDERR, OUTPUT].iter().all(|name| has(prefix, name)));
            workspace.as_ref().is_some_and(|workspace| FILES.iter().all(|name| workspace.get(name).is_some()))
        };
        if prefixes.is_empty() {
            prefixes.insert(is_pro.then(String::new)?);
        }
        // Each evaluation overwrites the workspace and the verdicts, so with several nothing says whose they are.
        let is_alone = prefixes.len() == 1;
        let copy = workspace.as_deref().or(Some(listing)).filter(|_| is_alone);
        let submission = folders.submission(folder.parent().unwrap_or(folder), || Submission::of_summary(&verdicts()?));
        let attempts = prefixes.iter().filter_map(|prefix| {
            let file = |name: &str| listing.get(&format!("{prefix}_{name}")).or_else(|| copy?.get(name));
            let [stdout, stderr] = [STDOUT, STDERR].map(|name| file(name).filter(|log| log.size > 0));
            let model = Some(prefix.as_str()).filter(|prefix| !prefix.is_empty()).map(Arc::from);
            let labels = Labels { run: run_name(folder, 1), model, instance_id: Some((*instance).into()), phase: None };
            let found = AttemptFiles::trial(
                &Self,
                &listing.folder,
                labels,
                stdout.or(stderr),
                FILES.iter().find_map(|name| file(name)),
            )?;
            let found = AttemptFiles {
                known_as: Some(format!("{prefix}_{STDOUT}").into()),
                submission: submission.clone().filter(|_| is_alone),
                ..found
            };
            let found = found.with_output(Rank::Console, stdout.and(stderr));
            Some(found.with(Parts::PATCH, file(PATCH)).with(Parts::STATUSES, file(OUTPUT)))
        });
        Some(LayoutMatch::new(attempts.collect(), Extent::Tree))
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    fn statuses(&self, attempt: &Attempt) -> Option<Statuses> {
        statuses(attempt)
    }
}

/// `{"tests": [{"name": "TestAdd", "status": "PASSED"}]}`, from the task's own parser. One pass of a name is enough.
pub(super) fn statuses(attempt: &Attempt) -> Option<Statuses> {
    let mut statuses = Statuses::default();
    for test in attempt.parts.json(Parts::STATUSES)?["tests"].as_array()? {
        *statuses.passed.entry(test["name"].as_str()?.to_owned()).or_default() |= test["status"] == "PASSED";
    }
    Some(statuses)
}

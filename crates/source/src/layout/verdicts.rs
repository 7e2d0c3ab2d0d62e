//! Runs of which only a summary was kept.
//!
//! ```text
//! <model>.<run>.json                        swebench
//! <subset>__<split>__<run>.json             sb-cli
//! <run>/results/results.json                the leaderboard, with all_preds.jsonl in <run>
//! <run>/per_instance_details.json           the leaderboard's runs of mini-swe-agent
//! <run>/eval_results.json                   SWE-bench Pro
//! ```
//!
//! Most summaries belong to runs that have logs, which only the whole search can tell. So this layout takes no folder:
//! the search collects [`SummarisedRun`]s, and [`crate::summarised`] makes attempts of those that are left over.

use std::sync::Arc;

use memchr::memmem;

use super::names::{folder_name, run_name};
use super::{Layout, LayoutMatch};
use crate::attempt::Labels;
use crate::file::File;
use crate::folders::{Folders, Listing};
use crate::submission::Submission;
use crate::summary::is_instance;

/// What `grade --out` puts above the official files that it writes.
const MANIFEST: &str = "manifest.json";
/// The names that say nothing of their run.
const PLAIN: [&str; 8] = [
    "results",
    "report",
    "output.report",
    "summary",
    "eval_results",
    "eval_report",
    "final_report",
    "per_instance_details",
];
/// A summary of 500,000 tasks is smaller.
const LARGEST: u64 = 128 << 20;
/// Keys that show a file to be a summary, even when the rest of it cannot be read.
const KEYS: [&str; 5] = ["submitted_ids", "resolved_ids", "no_generation", "success_ids", "passed_match"];

#[derive(Debug)]
pub(crate) struct Verdicts;

/// A summary, with the run that it would stand for.
#[derive(Debug)]
pub(crate) struct SummarisedRun {
    pub(crate) file: File,
    pub(crate) labels: Labels,
    pub(crate) submission: Arc<Submission>,
}

impl Layout for Verdicts {
    fn name(&self) -> &'static str {
        "verdicts"
    }

    fn harness(&self) -> Option<&'static str> {
        None
    }

    fn reads(&self, plain_name: &str) -> bool {
        plain_name == MANIFEST || may_be_summary(plain_name)
    }

    fn find(&self, _: &Listing, _: &Folders<'_>) -> Option<LayoutMatch> {
        None
    }
}

/// Goes by the name alone, since most JSON beside logs is an agent's far larger trajectory.
pub(crate) fn may_be_summary(plain_name: &str) -> bool {
    plain_name.strip_suffix(".json").is_some_and(|stem| {
        let has_word = ["result", "report", "summary", "eval", "per_instance"].iter().any(|word| stem.contains(word));
        !stem.ends_with(".traj") && (has_word || stem.contains('.') || sb_cli_run(stem).is_some())
    })
}

/// Whether `grade --out` wrote this folder. What it holds restates a store, and is no evidence.
pub(crate) fn is_own_output(listing: &Listing) -> bool {
    listing.get(MANIFEST).is_some_and(|file| file.json().is_ok_and(|manifest| manifest["testsift_version"].is_string()))
}

/// Why a file that is plainly a run's summary cannot be read. Without a word of that, its run would just be missing.
pub(crate) fn damage(file: &File) -> Option<String> {
    let name = file.plain_name();
    let has_own_name = name == "per_instance_details.json" || name == "eval_results.json";
    if file.size > LARGEST {
        let is_plain = name.strip_suffix(".json").is_some_and(|stem| PLAIN.contains(&stem));
        return is_plain.then(|| format!("a run's summary may have {} MiB at most; split it", LARGEST >> 20));
    }
    let bytes = file.bytes().ok()?;
    let has_key = KEYS.iter().any(|key| memmem::find(&bytes, format!("\"{key}\"").as_bytes()).is_some());
    let reason = (has_own_name || has_key).then(|| file.json().err())??;
    Some(format!("{reason}; restore it to have its run's verdicts"))
}

impl SummarisedRun {
    /// The run of `file`, which lies in `listing`, if it is a summary.
    pub(crate) fn of(file: &File, listing: &Listing, folders: &Folders<'_>) -> Option<Self> {
        let name = file.plain_name();
        let stem = name.strip_suffix(".json").filter(|_| file.size <= LARGEST)?;
        let bytes = file.bytes().ok()?;
        let has_verdicts =
            ["resolved", "success_ids", "passed_match"].map(|word| memmem::find(&bytes, word.as_bytes()));
        // A map of ids to true and false may be about anything, unless its name says what.
        (has_verdicts.iter().any(Option::is_some) || bytes.contains(&0) || stem.contains("eval_results"))
            .then_some(())?;

        let (folder, is_plain) = (&listing.folder.path, PLAIN.contains(&stem));
        let levels = usize::from(is_plain && folder_name(folder, 0).as_deref() == Some("results"));
        let (run, model) = match (sb_cli_run(stem), model_and_run(stem)) {
            _ if is_plain => (run_name(folder, levels), None),
            (Some(run), _) => (run.into(), None),
            (None, Some((model, run))) => (run.into(), Some(model.into())),
            (None, None) => (stem.into(), None),
        };
        // With several summaries in a folder, nothing says whose its predictions are.
        let others = listing.files.iter().filter(|other| may_be_summary(&other.plain_name()));
        let is_alone = is_plain || others.count() <= 1;
        let above = || Submission::predictions_in(&*folders.above(&listing.folder, levels)?);
        let predictions = Submission::predictions_in(listing).or_else(above).filter(|_| is_alone);
        let mut submission = Submission::new(predictions, Some(file.clone()))?;
        submission.folder = folder.clone();
        let names_tasks = submission.summary()?.entries().any(|(id, _)| is_instance(id));
        let labels = Labels { run, model, ..Labels::default() };
        (names_tasks || stem != "eval_results" && !stem.is_empty() && is_plain).then(|| Self {
            file: file.clone(),
            labels,
            submission: Arc::new(submission),
        })
    }
}

/// `mine` in `swe-bench_lite__test__mine`.
fn sb_cli_run(stem: &str) -> Option<&str> {
    let (subset, rest) = stem.split_once("__")?;
    let (split, run) = rest.split_once("__")?;
    (subset.to_ascii_lowercase().replace('_', "-").contains("swe-bench") && !split.is_empty()).then_some(run)
}

/// Splits `gpt-4.1.nightly` at the last dot that is not in a version, or else at the last.
fn model_and_run(stem: &str) -> Option<(&str, &str)> {
    let splits = || stem.rmatch_indices('.').map(|(dot, _)| (&stem[..dot], &stem[dot + 1..]));
    let is_digit = |c: char| c.is_ascii_digit();
    let split = splits().find(|(model, run)| !(model.ends_with(is_digit) && run.starts_with(is_digit)));
    split.or_else(|| splits().next()).filter(|(model, run)| !model.is_empty() && !run.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_may_be_in_the_model_and_in_the_run() {
        assert_eq!(model_and_run("gpt-4.1.nightly"), Some(("gpt-4.1", "nightly")));
        assert_eq!(model_and_run("model-4.5.model-4.5-eval"), Some(("model-4.5", "model-4.5-eval")));
        assert_eq!(model_and_run("gpt-4.1.20260101"), Some(("gpt-4.1", "20260101")));
        assert_eq!(sb_cli_run("Subset.swe_bench_lite__test__my__run"), Some("my__run"));
    }
}

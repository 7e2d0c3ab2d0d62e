//! Which attempts a folder holds.
//!
//! Only the folder and the names above it count, never where the walk began: an attempt must get
//! the same run whichever of its ancestors is ingested, or it would be stored twice.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::archive;
use super::file::{File, Listing};
use super::found::{Found, Submission};
use super::unpack::plain_name;
use crate::attempt::{Labels, Phase};

pub(super) const TEST_OUTPUT: &str = "test_output.txt";
pub(super) const HARNESS_LOG: &str = "run_instance.log";
const PRE_GOLD_OUTPUT: &str = "test_output_pre_gold.txt";
const FLAT_ENDING: &str = ".eval.log";
const PATCH: &str = "patch.diff";
pub(super) const REPORT: &str = "report.json";
pub(super) const PREDICTIONS: [&str; 3] = ["predictions.jsonl", "all_preds.jsonl", "preds.json"];

pub(super) fn is_ignored_folder(name: &str) -> bool {
    matches!(name, ".git" | ".testsift" | ".venv" | "__MACOSX" | "node_modules" | ".ipynb_checkpoints")
}

pub(super) fn may_matter(name: &str) -> bool {
    let plain = plain_name(name);
    // macOS keeps a file's attributes in a twin whose name starts with `._`.
    !name.starts_with("._")
        && (may_be_log(plain)
            || [PATCH, REPORT].contains(&plain)
            || PREDICTIONS.contains(&plain)
            || archive::stem(name).is_some())
}

pub(super) fn may_be_log(plain_name: &str) -> bool {
    [".txt", ".log", ".out", ".xml"].iter().any(|ending| plain_name.ends_with(ending))
}

/// Whether this is the folder of one instance, in which no other file is a log.
pub(super) fn is_instance_folder(listing: &Listing) -> bool {
    [TEST_OUTPUT, HARNESS_LOG, PRE_GOLD_OUTPUT].iter().any(|name| listing.get(name).is_some())
}

pub(super) fn is_flat_log(file: &File) -> bool {
    file.plain_name().ends_with(FLAT_ENDING)
}

/// The name of the folder `up` levels above this one.
fn name(folder: &Path, up: usize) -> Option<Cow<'_, str>> {
    let name = folder.ancestors().nth(up)?.file_name()?.to_string_lossy();
    Some(archive::stem(&name).map(str::to_owned).map_or(name, Cow::Owned))
}

/// The run that the folder `up` levels above this one stands for.
fn run(folder: &Path, up: usize) -> Arc<str> {
    match (name(folder, up).as_deref(), name(folder, up + 1)) {
        (Some("logs"), Some(parent)) => parent.into(),
        (Some("eval_logs"), Some(parent)) => format!("{parent}/eval_logs").into(),
        (own, _) => own.unwrap_or("logs").into(),
    }
}

/// The attempts of an instance's folder. `submission` gives what lies in an ancestor, `up` levels above.
pub(super) fn in_instance_folder(
    listing: &Listing,
    submission: impl Fn(usize) -> Option<Arc<Submission>>,
) -> Vec<Found> {
    let folder = &listing.folder.path;
    let instance_id = name(folder, 0).map(Arc::from);
    let report = listing.get(REPORT).cloned();

    // SWE-smith's patch injects the bug, so the run after it is the baseline.
    if listing.get(PRE_GOLD_OUTPUT).is_some() {
        let pair = [(TEST_OUTPUT, Phase::Baseline), (PRE_GOLD_OUTPUT, Phase::Gold)];
        let found = pair.into_iter().filter_map(|(log, phase)| {
            let (model, instance_id) = (Some(phase.as_str().into()), instance_id.clone());
            let labels = Labels { run: run(folder, 1), model, instance_id, phase: Some(phase) };
            Some(Found { report: report.clone(), ..Found::new(listing.get(log)?.clone(), labels) })
        });
        return found.collect();
    }

    let Some(log) = listing.get(TEST_OUTPUT).or_else(|| listing.get(HARNESS_LOG)) else { return Vec::new() };
    let holds_runs = |up| matches!(name(folder, up).as_deref(), None | Some("run_evaluation" | "run_validation"));
    let leaderboard = matches!(name(folder, 1).as_deref(), Some("logs" | "eval_logs"));
    let (run, model) = match leaderboard || holds_runs(1) || holds_runs(2) {
        true => (run(folder, 1), None),
        false => (run(folder, 2), name(folder, 1).map(Arc::from)),
    };
    let patch = listing.get(PATCH).cloned();
    let submission = if leaderboard { submission(2) } else { None };
    vec![Found {
        patch,
        report,
        submission,
        ..Found::new(log.clone(), Labels { run, model, instance_id, phase: None })
    }]
}

/// The attempts saved as `<instance>.<model>.eval.log`.
pub(super) fn flat(listing: &Listing, submission: impl Fn(usize) -> Option<Arc<Submission>>) -> Vec<Found> {
    let mut logs = listing.files.iter().filter(|file| is_flat_log(file)).peekable();
    if logs.peek().is_none() {
        return Vec::new();
    }
    let (run, submission) = (run(&listing.folder.path, 0), submission(0).or_else(|| submission(1)));
    let found = logs.map(|log| {
        let name = log.plain_name();
        let (instance_id, model) = split_flat(name.strip_suffix(FLAT_ENDING).unwrap_or(&name));
        let (model, instance_id) = (model.map(Arc::from), Some(instance_id.into()));
        let labels = Labels { run: Arc::clone(&run), model, instance_id, phase: None };
        Found { submission: submission.clone(), ..Found::new(log.clone(), labels) }
    });
    found.collect()
}

/// A log in no known layout. Its name, or its folder's, may still start with an instance's id.
pub(super) fn loose(log: &File) -> Found {
    let folder = &log.folder.path;
    let names = [Some(log.plain_name()), name(folder, 0)];
    let instance_id = names.iter().flatten().find_map(|name| leading_instance(name)).map(Arc::from);
    Found::new(log.clone(), Labels { run: run(folder, 0), model: None, instance_id, phase: None })
}

/// The `owner__repo-123` at the start of a name. A repository's name may hold dots, as a model's may.
fn leading_instance(name: &str) -> Option<&str> {
    let mut starts = name.match_indices('.').map(|(dot, _)| &name[..dot]).chain([name]);
    starts.find(|start| {
        let (repo, number) = start.rsplit_once('-').unwrap_or_default();
        repo.contains("__") && !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

fn split_flat(stem: &str) -> (&str, Option<&str>) {
    let instance_id = leading_instance(stem).or_else(|| stem.split('.').next()).unwrap_or(stem);
    (instance_id, stem[instance_id.len()..].strip_prefix('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_may_be_in_the_repository_and_in_the_model() {
        assert_eq!(split_flat("acme__shop-12.model-3.5"), ("acme__shop-12", Some("model-3.5")));
        assert_eq!(split_flat("acme__shop.js-12.model-3.5"), ("acme__shop.js-12", Some("model-3.5")));
        assert_eq!(split_flat("task.model"), ("task", Some("model")));
        assert_eq!(split_flat("acme__shop-12"), ("acme__shop-12", None));
    }

    #[test]
    fn a_folder_called_logs_takes_its_parents_name() {
        assert_eq!(&*run(Path::new("/data/agent/logs"), 0), "agent");
        assert_eq!(&*run(Path::new("/data/agent/eval_logs"), 0), "agent/eval_logs");
        assert_eq!(&*run(Path::new("/data/agent.tar.gz/logs"), 0), "agent");
        assert_eq!(&*run(Path::new("/data/nightly"), 0), "nightly");
    }
}

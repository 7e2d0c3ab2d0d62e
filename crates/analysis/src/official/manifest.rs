//! `manifest.json`: the terms on which the scores were reached.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use testsift_store::DatasetInfo;

use super::{GRADER, Run, Submission};
use crate::environments::UnlikeVersion;
use crate::terms::Term;

pub(super) const FILE: &str = "manifest.json";

/// Whether these files were written before to `folder`.
pub(super) fn is_in(folder: &Path) -> bool {
    let manifest = fs::read(folder.join(FILE)).ok().and_then(|text| serde_json::from_slice::<Value>(&text).ok());
    manifest.is_some_and(|manifest| manifest.get("testsift_version").is_some())
}

pub(super) fn manifest(
    datasets: &[DatasetInfo],
    runs: &[Run<'_>],
    unlike: &[UnlikeVersion],
    conditions: &[BTreeMap<&str, Term>],
) -> Value {
    json!({
        "schema_version": 1,
        "testsift_version": env!("CARGO_PKG_VERSION"),
        "grader": GRADER,
        "datasets": datasets,
        "runs": runs.iter().zip(conditions).map(|(run, conditions)| terms(run, conditions)).collect::<Vec<_>>(),
        "versions_that_differ": unlike,
    })
}

fn terms(run: &Run<'_>, conditions: &BTreeMap<&str, Term>) -> Value {
    let tally = |value: fn(&Submission) -> Option<String>| {
        let mut attempts = BTreeMap::<_, u64>::new();
        for value in run.attempts.iter().filter_map(value) {
            *attempts.entry(value).or_default() += 1;
        }
        attempts
    };
    let runner = |attempt: &Submission| {
        let framework = attempt.framework.clone()?;
        Some(attempt.runner_version.iter().fold(framework, |name, version| format!("{name} {version}")))
    };
    json!({
        "summary": run.summary.as_deref().map(Path::to_string_lossy),
        "score": run.score,
        "lists_from": tally(|attempt| attempt.lists_from.clone()),
        "graded_by_testsift_alone": run.attempts.iter().filter(|attempt| attempt.is_ours_alone()).count(),
        "python_versions": tally(|attempt| attempt.python_version.clone()),
        "runner_versions": tally(runner),
        "conditions": conditions,
    })
}

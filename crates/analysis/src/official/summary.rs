//! A run's summary, as swebench's `make_run_report` writes it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Submission;

/// The official schema's version 2. `attempts` are in the order of their instances.
pub(super) fn summary(attempts: &[Submission], dataset: Option<&BTreeSet<String>>) -> Value {
    // The harness knows one attempt at an instance. Of several, this is the one whose report has the plain name.
    let attempts = attempts.chunk_by(|a, b| a.instance_id == b.instance_id);
    let attempts: Vec<_> = attempts.filter_map(|tries| tries.iter().min_by_key(|it| it.report.is_none())).collect();
    let ids = |keep: &dyn Fn(&Submission) -> bool| -> Vec<&str> {
        attempts.iter().filter(|attempt| keep(attempt)).map(|attempt| &*attempt.instance_id).collect()
    };
    let was_run = |attempt: &Submission| attempt.swebench_resolved.is_some() && !attempt.is_empty();
    let completed = |attempt: &Submission| was_run(attempt) && attempt.report.is_some();
    let guess = |attempt: &Submission| attempt.summary_guess.filter(|_| was_run(attempt));

    let submitted = ids(&|_| true);
    let graded = ids(&|attempt| attempt.swebench_resolved.is_some());
    let incomplete: Vec<_> =
        dataset.into_iter().flatten().filter(|id| submitted.binary_search(&id.as_str()).is_err()).collect();
    let resolved = ids(&|attempt| completed(attempt) && attempt.swebench_resolved == Some(true));
    let unresolved = ids(&|attempt| completed(attempt) && attempt.swebench_resolved == Some(false));
    let infra = ids(&|attempt| guess(attempt).is_some_and(|guess| guess.is_environment));
    let ambiguous = ids(&|attempt| guess(attempt).is_some_and(|guess| !guess.is_environment));
    let empty = ids(&|attempt| attempt.swebench_resolved.is_some() && attempt.is_empty());
    let errors = ids(&|attempt| was_run(attempt) && !completed(attempt));
    let completed = ids(&completed);
    let reasons = attempts.iter().filter_map(|attempt| Some((&attempt.instance_id, guess(attempt)?.reason)));
    json!({
        "total_instances": graded.len() + incomplete.len(),
        "submitted_instances": submitted.len(),
        "completed_instances": completed.len(),
        "resolved_instances": resolved.len(),
        "unresolved_instances": unresolved.len(),
        "infra_failure_instances": infra.len(),
        "ambiguous_failure_instances": ambiguous.len(),
        "empty_patch_instances": empty.len(),
        "error_instances": errors.len(),
        "completed_ids": completed,
        "incomplete_ids": incomplete,
        "empty_patch_ids": empty,
        "submitted_ids": submitted,
        "resolved_ids": resolved,
        "unresolved_ids": unresolved,
        "infra_failure_ids": infra,
        "ambiguous_failure_ids": ambiguous,
        "failure_reasons": reasons.collect::<BTreeMap<_, _>>(),
        "error_ids": errors,
        "schema_version": 2,
    })
}

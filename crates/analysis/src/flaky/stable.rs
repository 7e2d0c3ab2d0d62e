//! The dataset without the flaky tests that are at fault.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use testsift_query::Session;

use crate::names::NamesByInstance;
use crate::{DatasetRow, Result, dataset_rows};

/// The lists spell a test in their own way, which `checks` knows.
pub(crate) const NAMES_AT_FAULT: &str = "
    SELECT DISTINCT c.instance_id, c.name
    FROM flaky_faults f JOIN checks c ON c.instance_id = f.instance_id AND c.test_id = f.test_id
    WHERE f.fault = 'test'";

/// A dataset with no name whose flakiness is the test's fault.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StableTasks {
    /// The tasks, with all their columns.
    pub tasks: Vec<DatasetRow>,
    /// How many names were taken from their lists.
    pub removed: usize,
    /// The instances left out because every FAIL_TO_PASS test is flaky.
    pub emptied: Vec<String>,
}

/// The store's datasets, without the names whose `fault` is `test`.
pub fn stable_tasks(session: &Session) -> Result<StableTasks> {
    let (mut tasks, at_fault) = (dataset_rows(session)?, NamesByInstance::of(session, NAMES_AT_FAULT)?);
    let (mut removed, mut emptied) = (0, Vec::new());
    tasks.retain_mut(|task| {
        let instance = task.get("instance_id").and_then(Value::as_str).unwrap_or_default().to_owned();
        let mut remove_from = |group| {
            let Some(Value::Array(names)) = task.get_mut(group) else { return (0, 0) };
            let before = names.len();
            names.retain(|name| !name.as_str().is_some_and(|name| at_fault.has(&instance, name)));
            (before - names.len(), names.len())
        };
        let ((from_f2p, f2p_left), (from_p2p, _)) = (remove_from("FAIL_TO_PASS"), remove_from("PASS_TO_PASS"));
        // With no FAIL_TO_PASS name, an empty patch would resolve the task.
        if from_f2p > 0 && f2p_left == 0 {
            emptied.push(instance);
            return false;
        }
        removed += from_f2p + from_p2p;
        true
    });
    Ok(StableTasks { tasks, removed, emptied })
}

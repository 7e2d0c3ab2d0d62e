//! What the audit finds, with the attempts behind it.

use serde::Deserialize;

use super::{Entry, Index};
use crate::Result;

const FINDINGS: &str = "
    SELECT
        kind, instance_id, attempt_id, count(*) AS count, min(line) AS line,
        min(concat_ws(': ', name, detail)) AS example
    FROM findings GROUP BY 1, 2, 3 ORDER BY 1, 2, 3";

/// The rows of `findings` that have one kind, instance and attempt.
#[derive(Debug, Deserialize)]
pub struct FindingGroup {
    /// Their kind.
    pub kind: String,
    /// The instance.
    pub instance_id: Option<String>,
    /// The attempt. None for a fault of the dataset.
    pub attempt_id: Option<String>,
    /// How many there are.
    pub count: u64,
    /// The first line of the log that shows one.
    pub line: Option<u32>,
    /// The name and the detail of one.
    pub example: Option<String>,
}

impl Index {
    pub(super) fn all_findings(&self) -> Result<&[FindingGroup]> {
        Ok(self.findings.get(|| Ok(self.session.rows(FINDINGS, &[])?))?)
    }

    /// The findings on the attempts of these runs and on their tasks, or all of them, by kind and instance.
    pub fn findings(&self, runs: &[&str]) -> Result<Vec<&FindingGroup>> {
        let is_chosen = self.chosen_runs(runs)?;
        let concerns =
            |found: &&FindingGroup| runs.is_empty() || self.behind(found).iter().any(|it| is_chosen[it.run_place]);
        Ok(self.all_findings()?.iter().filter(concerns).collect())
    }

    /// The attempt that shows a finding, or else all those at its task.
    pub fn behind(&self, found: &FindingGroup) -> &[Entry] {
        match (&found.attempt_id, &found.instance_id) {
            (Some(id), _) => self.entry(id).map_or(&[], std::slice::from_ref),
            (None, Some(instance)) => self.at_instance(instance),
            (None, None) => &[],
        }
    }
}

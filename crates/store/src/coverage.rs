//! Whether the datasets cover a run, which decides what becomes of an attempt whose lists are lost.
//!
//! A harness that gives up on an attempt writes no `report.json`. In a run that is graded by its reports, that attempt
//! has failed, and the rate would be too high without it. In a run that the datasets mostly define, it is at a task that
//! they leave out, and has no verdict. As with a run's phase, an attempt puts its run in doubt and the ingest then counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// For each run that has had such an attempt, whether the datasets define most of its tasks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coverage(BTreeMap<String, bool>);

impl Coverage {
    pub(crate) fn counted(&self, run: &str) -> Option<bool> {
        self.0.get(run).copied()
    }

    pub(crate) fn covers(&self, run: &str) -> bool {
        self.counted(run) == Some(true)
    }

    /// Whether this attempt could change that.
    pub(crate) fn is_doubted_by(&self, run: &str, is_defined: bool, lost_its_lists: bool) -> bool {
        self.counted(run).map_or(lost_its_lists, |covers| covers != is_defined)
    }

    pub(crate) fn count(&mut self, run: &str, defined: usize, attempts: usize) {
        self.0.insert(run.to_owned(), defined * 2 > attempts);
    }
}

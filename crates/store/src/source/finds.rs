//! What a search for attempts has turned up.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{File, Found};
use crate::Unreadable;

#[derive(Debug, Default)]
pub(crate) struct Finds {
    pub(crate) attempts: Vec<Found>,
    /// Folders and archives that could not be read.
    pub(crate) unreadable: Vec<Unreadable>,
    /// Files with a log's ending that hold no runner's output.
    pub(crate) passed_over: Vec<String>,
    /// How many attempts are in archives that were not opened, because they are stored already.
    pub(crate) unchanged: usize,
    pub(super) loose: Vec<File>,
    pub(super) links: Vec<PathBuf>,
}

impl Finds {
    pub(super) fn merge(mut self, mut other: Self) -> Self {
        if self.attempts.len() < other.attempts.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.attempts.append(&mut other.attempts);
        self.unreadable.append(&mut other.unreadable);
        self.passed_over.append(&mut other.passed_over);
        self.unchanged += other.unchanged;
        self.loose.append(&mut other.loose);
        self.links.append(&mut other.links);
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.attempts.is_empty() && self.unchanged == 0
    }

    /// Tells each attempt what can only be known once all are found.
    pub(super) fn relate(&mut self) {
        let (mut with_reports, mut archived) = (HashSet::default(), HashMap::<i64, u32>::default());
        for found in &self.attempts {
            if found.report.is_some() {
                with_reports.insert(Arc::clone(&found.labels.run));
            }
            if found.archived.key != 0 && self.unreadable.is_empty() {
                *archived.entry(found.archived.key).or_default() += 1;
            }
        }
        for found in &mut self.attempts {
            found.run_has_reports = found.report.is_none() && with_reports.contains(&found.labels.run);
            found.archived.attempts = archived.get(&found.archived.key).copied().unwrap_or(0);
        }
    }

    pub(super) fn unreadable(path: &Path, reason: String) -> Self {
        Self { unreadable: vec![Unreadable { path: path.display().to_string(), reason }], ..Self::default() }
    }
}

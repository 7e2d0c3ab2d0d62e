//! What a whole run handed to its harness, and what the harness made of it: predictions and a summary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use crate::file::File;
use crate::folders::Listing;
use crate::predictions::Predictions;

const PREDICTIONS: [&str; 3] = ["predictions.jsonl", "all_preds.jsonl", "preds.json"];
const SUMMARY: &str = "report.json";

/// The files that a whole run shares. Each is read when it is first needed.
#[derive(Debug)]
pub(crate) struct Submission {
    /// The folder that holds all of the run's attempts.
    pub(crate) folder: PathBuf,
    predictions_file: Option<File>,
    pub(crate) summary_file: Option<File>,
    predictions: OnceLock<Result<Predictions, String>>,
    summary: OnceLock<Option<Summary>>,
    read_summary: fn(Value) -> Option<Summary>,
}

/// A run's instances by what became of them, under the keys of today's harness and of the leaderboard's.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Summary {
    #[serde(alias = "resolved_ids")]
    pub(crate) resolved: BTreeSet<String>,
    #[serde(default, alias = "empty_patch_ids", alias = "no_generation")]
    pub(crate) empty: BTreeSet<String>,
    #[serde(default, alias = "submitted_ids", alias = "generated")]
    pub(crate) submitted: BTreeSet<String>,
    #[serde(default, alias = "error_ids", alias = "no_logs")]
    pub(crate) errors: BTreeSet<String>,
    /// From a harness that gives each instance a verdict. It makes a folder for each, so one with none was removed.
    #[serde(skip)]
    pub(crate) verdicts: Option<BTreeMap<String, bool>>,
}

impl Summary {
    /// Of two verdicts on an instance, the later counts.
    pub(crate) fn of_verdicts(verdicts: impl Iterator<Item = (String, bool)>) -> Self {
        Self { verdicts: Some(verdicts.collect()), ..Self::default() }
    }

    pub(crate) fn verdict(&self, instance_id: &str) -> Option<bool> {
        match &self.verdicts {
            Some(verdicts) => verdicts.get(instance_id).copied(),
            None => Some(self.resolved.contains(instance_id)),
        }
    }

    /// Those that are attempts even if they left no folder.
    pub(crate) fn instances(&self) -> impl Iterator<Item = &str> {
        [&self.resolved, &self.empty, &self.submitted, &self.errors].into_iter().flatten().map(String::as_str)
    }
}

impl Submission {
    pub(crate) fn reads(plain_name: &str) -> bool {
        plain_name == SUMMARY || PREDICTIONS.contains(&plain_name)
    }

    pub(crate) fn new(predictions_file: Option<File>, summary_file: Option<File>) -> Option<Self> {
        let (predictions, summary) = Default::default();
        let exists = predictions_file.is_some() || summary_file.is_some();
        let read_summary = |summary| serde_json::from_value(summary).ok();
        exists.then_some(Self {
            folder: PathBuf::new(),
            predictions_file,
            summary_file,
            predictions,
            summary,
            read_summary,
        })
    }

    /// For a harness whose summary has keys of its own.
    pub(crate) fn of_summary(file: &File, read_summary: fn(Value) -> Option<Summary>) -> Option<Self> {
        Some(Self { read_summary, ..Self::new(None, Some(file.clone()))? })
    }

    pub(crate) fn in_folder(listing: &Listing) -> Option<Self> {
        Self::new(Self::predictions_in(listing), listing.get(SUMMARY).cloned())
    }

    pub(crate) fn predictions_in(listing: &Listing) -> Option<File> {
        PREDICTIONS.iter().find_map(|name| listing.get(name)).cloned()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &File> {
        self.predictions_file.iter().chain(&self.summary_file)
    }

    /// The predictions, or a warning that says why they cannot be read.
    pub(crate) fn predictions(&self) -> Option<Result<&Predictions, &str>> {
        let file = self.predictions_file.as_ref()?;
        let read = || Predictions::read(file).map_err(|error| format!("{error}; its run's patches stay unknown"));
        Some(self.predictions.get_or_init(read).as_ref().map_err(String::as_str))
    }

    /// None also for a file of that name that is some other tool's.
    pub(crate) fn summary(&self) -> Option<&Summary> {
        let read = || (self.read_summary)(self.summary_file.as_ref()?.json().ok()?);
        self.summary.get_or_init(read).as_ref()
    }
}

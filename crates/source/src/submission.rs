//! What a whole run handed to its harness, and what the harness made of it: predictions and a summary.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::file::File;
use crate::folders::Listing;
use crate::predictions::Predictions;
use crate::summary::Summary;

const PREDICTIONS: [&str; 3] = ["predictions.jsonl", "all_preds.jsonl", "preds.json"];
const SUMMARY: &str = "report.json";

/// The files that a whole run shares. Each is read when it is first needed.
#[derive(Debug)]
pub(crate) struct Submission {
    /// The folder that holds all of the run's attempts.
    pub(crate) folder: PathBuf,
    predictions_file: Option<File>,
    pub(crate) summary_file: Option<File>,
    /// Its harness makes a folder for each instance that it tests, so one that is missing among others was removed.
    has_folder_for_each: bool,
    predictions: OnceLock<Result<Predictions, String>>,
    summary: OnceLock<Option<Summary>>,
}

impl Submission {
    pub(crate) fn reads(plain_name: &str) -> bool {
        plain_name == SUMMARY || PREDICTIONS.contains(&plain_name)
    }

    pub(crate) fn new(predictions_file: Option<File>, summary_file: Option<File>) -> Option<Self> {
        let (folder, predictions, summary) = Default::default();
        let exists = predictions_file.is_some() || summary_file.is_some();
        exists.then_some(Self {
            folder,
            predictions_file,
            summary_file,
            has_folder_for_each: false,
            predictions,
            summary,
        })
    }

    /// For a harness that makes a folder, or a log, for each instance that it tests.
    pub(crate) fn of_summary(file: &File) -> Option<Self> {
        Some(Self { has_folder_for_each: true, ..Self::new(None, Some(file.clone()))? })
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
        self.summary.get_or_init(|| Summary::read(&self.summary_file.as_ref()?.json().ok()?)).as_ref()
    }

    /// The instances in its summary that are attempts even if they left no folder.
    pub(crate) fn instances(&self) -> impl Iterator<Item = &str> {
        let entries = self.summary().into_iter().flat_map(Summary::entries);
        entries.filter(|(_, entry)| !(self.has_folder_for_each && entry.was_evaluated())).map(|(id, _)| id)
    }
}

//! Logs in no known layout.

use std::sync::Arc;

use super::names::{folder_name, leading_instance, run_name};
use crate::attempt::Labels;
use crate::attempt_files::AttemptFiles;
use crate::file::File;
use crate::folders::Listing;
use crate::output::Rank;

/// The endings of the files that belong to the log with the same stem.
const COMPANIONS: [&str; 4] = [".xml", ".json", ".err", ".stderr"];

pub(crate) fn may_be_log(plain_name: &str) -> bool {
    [".txt", ".log", ".out", ".xml"].iter().any(|ending| plain_name.ends_with(ending))
}

/// Whether a file is named as runners' JSON reports are. Most JSON around logs is far larger, and is not one.
pub(crate) fn may_be_report(plain_name: &str) -> bool {
    let words = ["ctrf", "report", "pytest", "jest", "vitest", "mocha", "test-results", "test_results"];
    plain_name.strip_suffix(".json").is_some_and(|stem| words.iter().any(|word| stem.contains(word)))
}

pub(crate) fn may_be_companion(plain_name: &str) -> bool {
    COMPANIONS.iter().any(|ending| plain_name.ends_with(ending))
}

/// The log's name, or its folder's, may still start with an instance's id.
fn found_loose(log: &File) -> AttemptFiles {
    let folder = &log.folder.path;
    let names = [Some(log.plain_name()), folder_name(folder, 0)];
    let instance_id = names.iter().flatten().find_map(|name| leading_instance(name)).map(Arc::from);
    let labels = Labels { run: run_name(folder, 0), instance_id, ..Labels::default() };
    AttemptFiles { may_repeat: true, ..AttemptFiles::new(None, log, labels) }
}

/// An attempt for each of `logs`, except that `after_1.xml` is a part of `after_1.log`.
pub(crate) fn with_companions(listing: &Listing, logs: &[&File]) -> Vec<AttemptFiles> {
    let (reports, consoles): (Vec<&File>, Vec<&File>) =
        logs.iter().partition(|log| may_be_companion(&log.plain_name()));
    let mut taken = foldhash::HashSet::default();
    let mut attempts = Vec::new();
    for log in consoles {
        let (name, mut found) = (log.plain_name(), found_loose(log));
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        for companion in COMPANIONS.iter().filter_map(|ending| listing.get(&format!("{stem}{ending}"))) {
            taken.insert(&companion.name);
            found = found.with_output(Rank::beside(&companion.plain_name()), Some(companion));
        }
        attempts.push(found);
    }
    attempts.extend(reports.into_iter().filter(|report| !taken.contains(&report.name)).map(found_loose));
    attempts
}

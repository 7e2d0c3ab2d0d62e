//! SWE-bench before Docker, with all of a run's logs in one folder.
//!
//! ```text
//! <run>/predictions.jsonl
//! <run>/report.json
//! <run>/logs/<instance>.<model>.eval.log
//! ```

use std::sync::Arc;

use super::names::{leading_instance, run_name};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::Labels;
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::submission::Submission;

const ENDING: &str = ".eval.log";

#[derive(Debug)]
pub(super) struct Flat;

impl Layout for Flat {
    fn name(&self) -> &'static str {
        "swebench-flat"
    }

    fn harness(&self) -> Option<&'static str> {
        Some("swebench")
    }

    fn reads(&self, plain_name: &str) -> bool {
        Submission::reads(plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        let mut logs = listing.files.iter().filter(|file| file.plain_name().ends_with(ENDING)).peekable();
        logs.peek()?;
        let folder = &listing.folder;
        let run = run_name(&folder.path, 0);
        let submission = folders.submission(&folder.path, || {
            Submission::in_folder(listing).or_else(|| Submission::in_folder(&*folders.above(folder, 1)?))
        });
        let attempts = logs.map(|log| {
            let name = log.plain_name();
            let (instance_id, model) = split(name.strip_suffix(ENDING).unwrap_or(&name));
            let (model, instance_id) = (model.map(Arc::from), Some(instance_id.into()));
            let labels = Labels { run: Arc::clone(&run), model, instance_id, phase: None };
            AttemptFiles { submission: submission.clone(), ..AttemptFiles::new(Some(&Self), log, labels) }
        });
        Some(LayoutMatch::new(attempts.collect(), Extent::Logs))
    }
}

/// The instance and the model.
fn split(stem: &str) -> (&str, Option<&str>) {
    let instance_id = leading_instance(stem).or_else(|| stem.split('.').next()).unwrap_or(stem);
    (instance_id, stem[instance_id.len()..].strip_prefix('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_may_be_in_the_repository_and_in_the_model() {
        assert_eq!(split("acme__shop-12.model-3.5"), ("acme__shop-12", Some("model-3.5")));
        assert_eq!(split("acme__shop.js-12.model-3.5"), ("acme__shop.js-12", Some("model-3.5")));
        assert_eq!(split("task.model"), ("task", Some("model")));
        assert_eq!(split("acme__shop-12"), ("acme__shop-12", None));
    }
}

//! SWE-smith's validation, with the tests run before and after a bug was injected.
//!
//! ```text
//! <run>/<instance>/{test_output_pre_gold.txt,test_output.txt,report.json}
//! ```

use std::sync::Arc;

use super::names::{folder_name, run_name};
use super::swebench::{REPORT, TEST_OUTPUT};
use super::{Extent, Layout, Taken};
use crate::attempt::{Attempt, Labels, Lists, Parts, Phase};
use crate::folders::{Folders, Listing};
use crate::found::Found;
use crate::report;

const PRE_GOLD_OUTPUT: &str = "test_output_pre_gold.txt";

#[derive(Debug)]
pub(super) struct Validation;

impl Layout for Validation {
    fn name(&self) -> &'static str {
        "swe-smith"
    }

    fn reads(&self, plain_name: &str) -> bool {
        plain_name == REPORT
    }

    fn find(&self, listing: &Listing, _: &Folders<'_>) -> Option<Taken> {
        listing.get(PRE_GOLD_OUTPUT)?;
        let folder = &listing.folder.path;
        // The patch injects the bug, so the run after it is the baseline.
        let pair = [(TEST_OUTPUT, Phase::Baseline), (PRE_GOLD_OUTPUT, Phase::Gold)];
        let attempts = pair.into_iter().filter_map(|(log, phase)| {
            let (model, instance_id) = (Some(phase.as_str().into()), folder_name(folder, 0).map(Arc::from));
            let labels = Labels { run: run_name(folder, 1), model, instance_id, phase: Some(phase) };
            Some(Found::new(Some(&Self), listing.get(log)?, labels).with(Parts::REPORT, listing.get(REPORT)))
        });
        Some(Taken { attempts: attempts.collect(), extent: Extent::Files })
    }

    fn describe(&self, attempt: &mut Attempt) {
        report::describe(attempt);
    }

    fn lists(&self, attempt: &Attempt) -> Lists {
        report::lists(attempt)
    }
}

//! The two lists of one task, and what there is to say of them.

use std::collections::HashSet;

use testsift_grade::is_doctest;

use super::decision::Reason;
use super::{Side, TestTransition};

/// The names of one task, and how many tests were left out of them for each reason.
#[derive(Debug, Default)]
pub(super) struct Lists {
    pub(super) fail_to_pass: Vec<String>,
    pub(super) pass_to_pass: Vec<String>,
    /// Tests that fail or are unstable after the patch, which no listed name may stand for.
    pub(super) unfit: Vec<String>,
    /// The names whose file did not load before the patch.
    pub(super) not_loaded: HashSet<String>,
    pub(super) unstable: usize,
    pub(super) volatile: usize,
    broken: usize,
    /// Doctests that no baseline ran. They are in the code, so another correct patch need not have them.
    new_doctests: usize,
    pub(super) unspelled: usize,
    /// Names that grading does not find to be one passing test in every log from after the patch.
    pub(super) ungraded: usize,
    /// Tests whose official name is that of another listed test.
    pub(super) merged: usize,
    /// Fixed tests whose official name passes before the patch too, and so moved to PASS_TO_PASS.
    pub(super) demoted: usize,
    /// Fixed tests whose name grading finds passing before the patch, and so moved there too.
    pub(super) passed_before: usize,
    /// How many of `pass_to_pass` the baseline stopped before.
    untried: usize,
}

impl Lists {
    /// Puts a test in its list, or counts why it is in neither.
    pub(super) fn add(&mut self, test: TestTransition) {
        let TestTransition { test_id, status_before, status_after, transition, volatile, did_not_load, .. } = test;
        let passes = matches!(status_after.as_deref(), Some("passed" | "xfailed" | "xpassed"));
        let was_absent = did_not_load || matches!(status_before.as_deref(), Some("missing" | "not_run"));
        match transition.as_str() {
            _ if volatile => self.volatile += 1,
            _ if passes && was_absent && is_doctest(&test_id) => self.new_doctests += 1,
            "FAIL_TO_PASS" => {
                self.not_loaded.extend(did_not_load.then(|| test_id.clone()));
                self.fail_to_pass.push(test_id);
            }
            "PASS_TO_PASS" => self.pass_to_pass.push(test_id),
            // A patch must pass it either way, and it is no proof of the fix.
            "UNKNOWN" if passes => {
                self.untried += 1;
                self.pass_to_pass.push(test_id);
            }
            other => {
                self.unstable += usize::from(other == "UNSTABLE");
                self.broken += usize::from(other == "PASS_TO_FAIL");
                self.unfit.push(test_id);
            }
        }
    }

    /// The FAIL_TO_PASS names that fail before the patch only because their file does not load.
    pub(super) fn unloaded_names(&self) -> Vec<&str> {
        self.fail_to_pass.iter().filter(|name| self.not_loaded.contains(*name)).map(String::as_str).collect()
    }

    /// Why the task must go, if it has no FAIL_TO_PASS name.
    pub(super) fn lack(&self) -> Option<(Reason, String)> {
        let why = match self.untried {
            0 => "the patch fixes no test".to_owned(),
            untried => format!(
                "the patch fixes no test that the baseline ran, and that may have stopped before {untried} more; {GO_ON}"
            ),
        };
        self.fail_to_pass.is_empty().then_some((Reason::NoFailToPass, why))
    }

    /// What there is to say of a task that is kept.
    pub(super) fn merit(&self, before: &Side) -> (Reason, String) {
        let (unloaded, fixed, untried) = (self.unloaded_names().len(), self.fail_to_pass.len(), self.untried);
        let is_completed = before.used.iter().all(|attempt| attempt.completed);
        let mut remarks = Vec::new();
        if unloaded > 0 {
            let verb = if unloaded == 1 { "fails only because its" } else { "fail only because their" };
            remarks.push(format!("{unloaded} of {fixed} in FAIL_TO_PASS {verb} file does not load"));
        }
        let has_died = before.used.iter().all(|attempt| attempt.unfinished.is_some());
        if has_died {
            remarks.push("the baseline died in a test, which counts as failing".to_owned());
        }
        if untried > 0 {
            remarks.push(format!("the baseline shows no result for {untried} of PASS_TO_PASS"));
        }
        if untried > 0 && !has_died {
            // Only pytest holds back the files that did load.
            let is_held_back = unloaded == fixed && !is_completed;
            remarks
                .push(if is_held_back { "--continue-on-collection-errors would run them" } else { GO_ON }.to_owned());
        }
        let reason = if unloaded == fixed {
            Reason::BaselineDidNotLoad
        } else if untried > 0 || !is_completed {
            Reason::BaselineStopped
        } else {
            Reason::Sound
        };
        (reason, remarks.join("; "))
    }

    /// What became of the tests that are listed, and not as their transitions say.
    pub(super) fn moved(&self) -> impl Iterator<Item = String> {
        counted([
            (self.merged, "merged with another that the official parser gives the same name"),
            (self.demoted, "moved to PASS_TO_PASS, since the official parser sees a pass before the patch"),
            (self.passed_before, "moved to PASS_TO_PASS, since the name fits a test that passes before the patch"),
        ])
    }

    pub(super) fn left_out(&self) -> String {
        let counts = Vec::from_iter(counted([
            (self.unstable, "unstable"),
            (self.volatile, "with a volatile id"),
            (self.broken, "that the patch breaks or removes"),
            (self.new_doctests, "of the doctests, which the patch may have added"),
            (self.unspelled, "that the official parser misreads"),
            (self.ungraded, "that grading does not find passing after the patch"),
        ]));
        if counts.is_empty() { String::new() } else { format!("left out {}", counts.join(", ")) }
    }
}

const GO_ON: &str = "to try them, run it so that it goes on after a failure";

fn counted<const N: usize>(counts: [(usize, &'static str); N]) -> impl Iterator<Item = String> {
    counts.into_iter().filter(|(tests, _)| *tests > 0).map(|(tests, what)| format!("{tests} {what}"))
}

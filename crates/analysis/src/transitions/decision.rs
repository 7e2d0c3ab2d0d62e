//! Whether a task is kept, why, and how many more runs it needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::refuse;

/// How sure a curator wants to be that the lists hold no flaky test.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Assurance {
    /// The chance of catching a flaky test.
    pub confidence: f64,
    /// How often that test fails.
    pub failure_rate: f64,
}

impl Default for Assurance {
    fn default() -> Self {
        Self::new(0.95, 0.1)
    }
}

impl Assurance {
    /// Both are above 0 and below 1.
    pub fn new(confidence: f64, failure_rate: f64) -> Self {
        Self { confidence, failure_rate }
    }

    /// The runs that it takes before the patch and after it.
    ///
    /// The test gets into a list by passing every run after, and into FAIL_TO_PASS by also failing every run before.
    pub fn runs(self) -> Result<(u64, u64)> {
        for (name, chance) in [("confidence", self.confidence), ("failure rate", self.failure_rate)] {
            if !(chance > 0.0 && chance < 1.0) {
                refuse!("the {name} is {chance}; give a fraction between 0 and 1, such as 0.9");
            }
        }
        // Less a rounding error, so that one in ten twice over is enough for 99%.
        let until_broken = |streak: f64| ((1.0 - self.confidence).ln() / streak.ln() - 1e-9).ceil().max(1.0) as u64;
        Ok((until_broken(self.failure_rate), until_broken(1.0 - self.failure_rate)))
    }
}

/// Why a task is kept or dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Kept: a test fails before the patch and passes after it, and its own logs are graded rightly by its lists.
    Sound,
    /// Kept, though an import stopped the baseline, or is all that fails its FAIL_TO_PASS tests.
    BaselineDidNotLoad,
    /// A dataset has it, and no log is of it.
    NoLogs,
    /// No log from before the patch can be used.
    NoBaseline,
    /// No log from after the patch can be used.
    NoGold,
    /// The patch fixes no test that a list could name.
    NoFailToPass,
    /// Its official parser is not reproduced, so that its spelling is unknown.
    NoParser,
    /// Its official parser does not see the tests that the patch fixes.
    ParserMisreads,
    /// Kept, though the baseline crashed or stopped at a failure, so that not every test was tried before the patch.
    BaselineStopped,
    /// One of its own logs from after the patch is not resolved by the new lists.
    GoldNotResolved,
    /// One of its own logs from before the patch is.
    BaselineResolved,
}

/// What became of a task.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Decision {
    /// The task.
    pub instance_id: String,
    /// Whether it is among the derived tasks.
    pub kept: bool,
    /// Why, for programs.
    pub reason: Reason,
    /// Why, in words, with what was left out of its lists and any way out.
    pub why: String,
    /// How many FAIL_TO_PASS names it got.
    pub fail_to_pass: usize,
    /// How many PASS_TO_PASS names it got.
    pub pass_to_pass: usize,
    /// How many runs from before the patch were used.
    pub runs_before: u64,
    /// How many from after it.
    pub runs_after: u64,
    /// How many more from before it would give the [`Assurance`]. None for a dropped task.
    pub more_runs_before: Option<u64>,
    /// How many more from after it.
    pub more_runs_after: Option<u64>,
    /// How many of its tests the official spelling left out, merged with another, or moved to PASS_TO_PASS.
    pub names_lost: usize,
    /// How many of its FAIL_TO_PASS names fail before the patch only because their file does not load.
    pub not_loaded: usize,
}

#[cfg(test)]
mod tests {
    use super::Assurance;

    #[test]
    fn runs_are_the_fewest_that_reach_the_confidence() {
        // 0.9^28 is 0.052 and 0.9^29 is 0.047.
        assert_eq!(Assurance::default().runs().unwrap(), (2, 29));
        assert_eq!(Assurance::new(0.99, 0.1).runs().unwrap(), (2, 44));
        assert_eq!(Assurance::new(0.75, 0.5).runs().unwrap(), (2, 2));
        assert!([0.0, 1.0, 95.0, f64::NAN].iter().all(|&chance| Assurance::new(chance, 0.1).runs().is_err()));
    }
}

//! Which phase a run is, where neither its layout nor the user says.
//!
//! The phase belongs to the run and model, not to the attempt: an agent's patch that happens to be empty, or equal
//! to gold, is still a candidate. Attempts are derived under what the run's name suggests. One whose patch does
//! not fit that puts its run in doubt, and the ingest then counts the run's patches.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use testsift_grade::EMPTY_PATCH;
use testsift_source::{Attempt, Phase};

use crate::id::FileId;

/// How a patch stands to the two that make a phase. Either is none where that is not known.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PatchKind {
    pub(crate) is_empty: Option<bool>,
    pub(crate) matches_gold: Option<bool>,
}

impl PatchKind {
    pub(crate) fn of(digest: Option<&str>, gold: Option<&str>) -> Self {
        let matches_gold = digest.zip(gold).map(|(digest, gold)| digest == gold);
        Self { is_empty: digest.map(|digest| digest == EMPTY_PATCH), matches_gold }
    }

    /// Whether an attempt with this patch could change its run's phase from `phase`.
    pub(crate) fn doubts(self, phase: Phase, attempt: &Attempt, resolved: Option<bool>) -> bool {
        attempt.labels.phase.is_none()
            && match phase {
                Phase::Baseline => self.is_empty != Some(true) || !attempt.has_test_output || resolved == Some(true),
                Phase::Gold => self.matches_gold != Some(true) && attempt.labels.model.as_deref() != Some(HARNESS_GOLD),
                _ => self.is_empty == Some(true) && attempt.has_test_output || self.matches_gold == Some(true),
            }
    }
}

/// The model under which swebench runs the dataset's own patches.
const HARNESS_GOLD: &str = "gold";

/// The patches of one run and model.
#[derive(Debug, Default)]
pub(crate) struct PatchCounts {
    attempts: usize,
    /// Only those that were tested: an agent's empty patch is not.
    empty: usize,
    not_empty: usize,
    gold: usize,
    not_gold: usize,
    resolved: usize,
}

impl PatchCounts {
    pub(crate) fn add(&mut self, patch: PatchKind, has_test_output: bool, resolved: bool) {
        self.attempts += 1;
        self.resolved += usize::from(resolved);
        self.empty += usize::from(patch.is_empty == Some(true) && has_test_output);
        self.not_empty += usize::from(patch.is_empty == Some(false));
        self.gold += usize::from(patch.matches_gold == Some(true));
        self.not_gold += usize::from(patch.matches_gold == Some(false));
    }

    /// Nearly all of the patches decide. Otherwise the name does, unless half of them say no: agents get called
    /// `baseline` too.
    fn phase(&self, run: &str, model: Option<&str>) -> Phase {
        // Nine in ten of those that can be compared, and most can.
        let nearly_all = |these: usize, others: usize| these >= 9 * others && these * 2 > self.attempts;
        match by_name(run, model) {
            _ if model == Some(HARNESS_GOLD) => Phase::Gold,
            // Doing nothing resolves next to no task, so where more are resolved, the patches' files were emptied.
            _ if nearly_all(self.empty, self.not_empty) && self.resolved * 10 <= self.attempts => Phase::Baseline,
            _ if nearly_all(self.gold, self.not_gold) => Phase::Gold,
            Phase::Baseline if self.not_empty * 2 < self.attempts => Phase::Baseline,
            Phase::Gold if self.not_gold * 2 < self.attempts => Phase::Gold,
            _ => Phase::Candidate,
        }
    }
}

/// `gold` or `baseline`, alone or with a number, as the model or the run.
fn by_name(run: &str, model: Option<&str>) -> Phase {
    let named = |name: &str| name.trim_end_matches(|c: char| !c.is_alphabetic()).to_ascii_lowercase().parse().ok();
    model.and_then(named).or_else(|| named(run)).unwrap_or(Phase::Candidate)
}

/// What a store knows of its runs' phases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunPhases {
    /// By run and then model, which is empty for none. Only where the name suggests another.
    counted: BTreeMap<String, BTreeMap<String, Phase>>,
    /// The runs whose patches must be counted, each with the last layer that added to it.
    pub(crate) in_doubt: BTreeMap<Arc<str>, FileId>,
}

impl RunPhases {
    pub(crate) fn counted(&self, run: &str) -> Option<&BTreeMap<String, Phase>> {
        self.counted.get(run)
    }

    pub(crate) fn of(&self, run: &str, model: Option<&str>) -> Phase {
        let counted = self.counted(run).and_then(|models| models.get(model.unwrap_or_default()));
        counted.copied().unwrap_or_else(|| by_name(run, model))
    }

    pub(crate) fn count(&mut self, run: &str, model: Option<&str>, counts: &PatchCounts) {
        self.forget(run, model);
        let phase = counts.phase(run, model);
        if phase != by_name(run, model) {
            self.counted.entry(run.to_owned()).or_default().insert(model.unwrap_or_default().to_owned(), phase);
        }
    }

    pub(crate) fn forget(&mut self, run: &str, model: Option<&str>) {
        self.counted.get_mut(run).map(|models| models.remove(model.unwrap_or_default()));
        self.counted.retain(|_, models| !models.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter a patch: `e`mpty, `g`old, `o`ther or `u`nknown, `n` for an empty one that was not tested, and `r` for an
    /// empty one that resolves its task.
    fn phase(run: &str, model: &str, patches: &str) -> Phase {
        let mut counts = PatchCounts::default();
        for letter in patches.chars() {
            let digest = if "enr".contains(letter) { EMPTY_PATCH.to_owned() } else { letter.to_string() };
            counts.add(
                PatchKind::of(Some(&*digest).filter(|_| letter != 'u'), Some("g")),
                letter != 'n',
                letter == 'r',
            );
        }
        counts.phase(run, Some(model))
    }

    #[test]
    fn a_run_is_gold_or_a_baseline_when_nearly_all_of_its_patches_are() {
        assert_eq!(phase("check", "m", "gggggggggo"), Phase::Gold);
        assert_eq!(phase("check", "m", "eee"), Phase::Baseline);
        assert_eq!(phase("agent", "m", "ggggo"), Phase::Candidate);
        assert_eq!(phase("agent", "m", "eeeeo"), Phase::Candidate);
        assert_eq!(phase("agent", "m", "guu"), Phase::Candidate);
        assert_eq!(phase("agent", "m", "eerr"), Phase::Candidate);
        assert_eq!(phase("agent", "m", "nnn"), Phase::Candidate);
    }

    #[test]
    fn a_name_counts_unless_the_patches_say_otherwise() {
        assert_eq!(phase("Gold_2", "m", "uu"), Phase::Gold);
        assert_eq!(phase("baseline", "none", "uu"), Phase::Baseline);
        assert_eq!(phase("baseline", "agent", "ooe"), Phase::Candidate);
        assert_eq!(phase("gold-miner", "m", "uu"), Phase::Candidate);
        assert_eq!(phase("check", "gold", "oo"), Phase::Gold);
    }
}

//! How a patch failed, going by its attempt alone.

use crate::check::NameState;
use crate::examine::{Circumstances, Examined};
use crate::fairness::Reference;
use crate::missing_output::is_missing_output;
use crate::patch::Overlap;
use crate::{Blame, Cause, Diagnosis, Outcome, Patch, Role, Verdict};

/// What is known of an attempt that is not resolved.
pub(crate) struct Symptoms<'s> {
    pub(crate) verdict: &'s Verdict<'s>,
    pub(crate) cause: Cause,
    pub(crate) blame: Option<Blame>,
    pub(crate) deciding: &'s [&'s Examined<'s>],
    /// Whether the image explains the PASS_TO_PASS tests that fail.
    pub(crate) is_breakage_foreign: bool,
    pub(crate) circumstances: Circumstances<'s>,
    pub(crate) reference: Option<&'s Reference<'s>>,
}

impl Symptoms<'_> {
    /// The first diagnosis that holds, and for some a clause that says where gold differs.
    pub(crate) fn diagnose(&self) -> (Diagnosis, Option<String>) {
        let Self { verdict, cause, blame, deciding, .. } = *self;
        let patch = self.circumstances.patch;
        let by_tests = matches!(cause, Cause::F2pFailed | Cause::P2pFailed);
        let has_failed = by_tests || !deciding.is_empty();
        let is_the_patchs = blame == Some(Blame::Patch);
        let diagnosis = match cause {
            _ if matches!(blame, Some(Blame::Environment | Blame::Dataset)) => Diagnosis::NotThePatch,
            _ if patch.is_some_and(Patch::is_empty) => Diagnosis::NoPatch,
            _ if !cause.tells_of_the_tests() => Diagnosis::Unknown,
            Cause::EmptyPatch => Diagnosis::NoPatch,
            Cause::PatchApplyFailed => Diagnosis::NotApplied,
            Cause::CollectionError => Diagnosis::DoesNotLoad,
            _ if self.nothing_loads() => Diagnosis::DoesNotLoad,
            Cause::Timeout => Diagnosis::Hangs,
            _ if deciding.iter().any(|failure| failure.in_patch == Some(true)) => Diagnosis::RaisesInPatch,
            Cause::P2pFailed if verdict.f2p_passed == verdict.f2p_total => Diagnosis::BreaksOthers,
            // Without lists, the tests that pass may have passed before the patch.
            _ if verdict.checks.is_empty() && is_the_patchs && self.lacks_output() => Diagnosis::MissingOutput,
            _ if by_tests && verdict.f2p_passed > 0 => Diagnosis::PartialFix,
            _ if has_failed && let Some(file) = self.file_left_alone() => {
                return (Diagnosis::EditsElsewhere, Some(format!("gold changes {file}")));
            }
            _ if !has_failed || !is_the_patchs => Diagnosis::Unknown,
            _ if verdict.outcome == Some(Outcome::Regression) && self.breaks_a_test() => Diagnosis::MakesWorse,
            _ if let Some(against_gold) = self.against_gold() => return against_gold,
            _ if self.lacks_output() => Diagnosis::MissingOutput,
            _ if by_tests => Diagnosis::WrongResult,
            _ => Diagnosis::Unknown,
        };
        let is_in_place = diagnosis == Diagnosis::WrongResult && self.overlap().is_some();
        (diagnosis, is_in_place.then(|| "it changes the same places as gold".to_owned()))
    }

    /// Whether an import fails for every test, as when each imports the package in its set-up.
    fn nothing_loads(&self) -> bool {
        let Self { verdict, deciding, .. } = *self;
        let is_about_loading = |failure: &&Examined<'_>| {
            let classes = ["ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError"];
            failure.raised.exception.is_some_and(|class| classes.contains(&class))
        };
        verdict.f2p_passed + verdict.p2p_passed == 0
            && verdict.p2p_total > 0
            && !deciding.is_empty()
            && deciding.iter().all(is_about_loading)
    }

    /// The first of gold's source files, if the patch touches none of them.
    fn file_left_alone(&self) -> Option<&str> {
        let (patch, gold_files) = self.circumstances.patch.zip(self.circumstances.gold_files)?;
        let sources = || gold_files.iter().copied().filter(|path| Role::of(path) == Role::Source);
        sources().next().filter(|_| !sources().any(|path| patch.files().iter().any(|file| file.has_path(path))))
    }

    /// Whether a PASS_TO_PASS test fails, and not for a fault of the image. One that is only skipped does not count.
    fn breaks_a_test(&self) -> bool {
        let mut kept = self.verdict.checks.iter().skip(self.verdict.f2p_total as usize);
        !self.is_breakage_foreign && kept.any(|check| check.state == NameState::Failed)
    }

    /// Whether at least half of the failures are for want of a file. The others often follow from that.
    fn lacks_output(&self) -> bool {
        let lacking = self.deciding.iter().filter(|failure| is_missing_output(failure)).count();
        lacking > 0 && 2 * lacking >= self.deciding.len()
    }

    fn overlap(&self) -> Option<Overlap<'_>> {
        Overlap::of(self.circumstances.patch?, &self.reference?.gold)
    }

    fn against_gold(&self) -> Option<(Diagnosis, Option<String>)> {
        let Overlap { touched, hunks, first_missed } = self.overlap()?;
        let (file, line) = first_missed?;
        Some(match touched {
            0 => (Diagnosis::EditsOtherLines, Some(format!("gold changes {file}:{line}"))),
            _ => {
                let detail = format!("it touches {touched} of {hunks}, and not the one at {file}:{line}");
                (Diagnosis::MissesPartOfGold, Some(detail))
            }
        })
    }
}

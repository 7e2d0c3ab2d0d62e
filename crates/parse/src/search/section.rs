//! Finds the runs in one section of a log, behind a package's prefix or not, and never in a patch.

use super::candidates::Candidates;
use super::pass::Pass;
use super::{monorepo, overdrawn, restated};
use crate::harness::MarkedLog;
use crate::lines::Lines;
use crate::registry::SIGNS;
use crate::run::Run;
use crate::{git, shell};

/// The runs in `lines`, which are some of `log`'s, in their order.
pub(super) fn runs<'a>(candidates: &Candidates<'a>, log: &MarkedLog<'a>, lines: Lines<'a>) -> Vec<Run<'a>> {
    if lines.rest().is_empty() {
        return Vec::new();
    }
    let arena = &candidates.log.arena;
    let mut lines = overdrawn::restored(lines, &candidates.log.overdrawn, arena);
    let mut pass = Pass::new(candidates, lines);
    let left = pass.left_to_others(candidates.expected.is_some() && has_single_command(log));
    // The usual case, and the quickest.
    if left.is_some_and(|gaps| !gaps.into_iter().any(|gap| has_run_or_patch(candidates, gap))) {
        return pass.into_runs();
    }
    if let Some(without_patches) = git::without_patches(lines, arena) {
        lines = without_patches;
        pass = Pass::new(candidates, lines);
    }
    with_packages(candidates, lines, pass)
}

/// Finishes the `pass` over these lines, and makes one more over the lines of each package among them.
fn with_packages<'a>(candidates: &Candidates<'a>, lines: Lines<'a>, pass: Pass<'a, '_>) -> Vec<Run<'a>> {
    let of_package = |lines| restated::once(Pass::new(candidates, lines).finish());
    let mut runs = monorepo::with_packages(restated::once(pass.finish()), lines, &candidates.log.arena, of_package);
    runs.sort_by_key(Run::span);
    runs
}

/// Whether the lines beside a run hold another run, or a patch that may reach into it.
fn has_run_or_patch<'a>(candidates: &Candidates<'a>, gap: Lines<'a>) -> bool {
    let text = gap.rest();
    let has_run = || SIGNS.may_show_in(text) && !with_packages(candidates, gap, Pass::new(candidates, gap)).is_empty();
    !text.trim_ascii().is_empty() && (!git::patches(text).is_empty() || has_run())
}

/// Whether the output that follows the test command is one program's.
///
/// It is not in `pytest && npm test`, nor where one stream was saved after the other, so that commands stand together:
///
/// ```text
/// + pytest -rA
/// + go test -v
/// ```
fn has_single_command(log: &MarkedLog<'_>) -> bool {
    let prompts = log.section.map(|line| line.text).take_while(|line| shell::is_prompt(line));
    !log.harness.command.is_some_and(shell::is_list) && prompts.filter_map(shell::traced).nth(1).is_none()
}

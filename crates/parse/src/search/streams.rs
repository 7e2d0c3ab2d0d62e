//! Finds the runs in the test section, and those that lie outside it because one stream was saved after the other.
//!
//! ```text
//! Successfully installed shop-1.0
//! === 1 passed in 0.02s ===
//! + python -m pip install -e .
//! + : '>>>>> Start Test Output'
//! + pytest -rA
//! + : '>>>>> End Test Output'
//! ```
//!
//! The shell traces its commands and the markers on standard error, and most runners report on standard output.
//! An install step can print a report too, but it cannot print before the trace of the command that started it.

use memchr::memmem;

use super::candidates::Candidates;
use super::{restated, section};
use crate::harness::MarkedLog;
use crate::lines::Lines;
use crate::run::Run;
use crate::{git, shell, unittest};

/// How the last line of an install step starts, for pip, setuptools, conda and Yarn.
const INSTALLED: [&str; 4] = [
    "Successfully installed ",
    "Finished processing dependencies ",
    "Executing transaction: ",
    "success Saved lockfile",
];

/// The runs of the test command, in the order of the log.
pub(crate) fn runs<'a>(candidates: &Candidates<'a>, log: &MarkedLog<'a>) -> Vec<Run<'a>> {
    let mut inside = section::runs(candidates, log, log.section);
    if log.section.rest().len() == log.whole.rest().len() {
        return inside;
    }
    unittest::name_django(log.harness.command.unwrap_or_default(), log.whole.rest(), &mut inside);
    let earlier = before_the_trace(candidates, log);
    if earlier.last().is_some_and(|run| run.closed.is_some() || inside.is_empty()) {
        return together(log, earlier, inside);
    }
    let is_closed = inside.iter().any(|run| run.closed.is_some());
    if inside.is_empty() || is_closed && starts_with_errors(log.before) {
        let mut after = log.whole;
        after.skip_past(log.section.last_number());
        return together(log, without_installs(log, after, section::runs(candidates, log, after)), inside);
    }
    if is_closed && earlier.is_empty() {
        return inside;
    }
    // Where the streams are mixed, a marker may land in the middle of a report.
    let mut around = section::runs(candidates, log, log.whole);
    let last_word = |run: &Run<'_>| run.closed.or(run.rows.iter().map(|row| row.test.line).max());
    around.retain(|run| last_word(run).is_some_and(|line| line > log.section.number()));
    let rows = |runs: &[Run<'_>]| runs.iter().map(|run| run.rows.len()).sum::<usize>();
    let is_better = rows(&around) >= rows(&inside) + rows(&earlier) && around.iter().any(|run| run.closed.is_some());
    if is_better && !is_closed { around } else { together(log, earlier, inside) }
}

/// The runs of a standard output that was saved first, so that they start before the script runs any program.
fn before_the_trace<'a>(candidates: &Candidates<'a>, log: &MarkedLog<'a>) -> Vec<Run<'a>> {
    let until_program = |mut lines: Lines<'a>| lines.split_before(first_program(lines).unwrap_or(u32::MAX));
    let mut before = log.before;
    let mut head = until_program(before);
    // A line that a diff adds starts with a plus sign too.
    if !git::patches(head.rest()).is_empty() {
        before = git::without_patches(before, &candidates.log.arena).unwrap_or(before);
        head = until_program(before);
    }
    let first_runs = section::runs(candidates, log, head);
    if first_runs.is_empty() {
        return first_runs;
    }
    // So may a line that a test prints, so the trace starts outside the runs.
    let mut runs = section::runs(candidates, log, before);
    let outside = before.outside(runs.iter().filter_map(Run::span));
    let trace = outside.into_iter().find_map(first_program).unwrap_or(u32::MAX);
    runs.retain(|run| run.starts_before(trace) || run.has_failure());
    without_installs(log, { before }.split_before(trace), if runs.is_empty() { first_runs } else { runs })
}

/// The line on which the script first runs a program.
fn first_program(mut lines: Lines<'_>) -> Option<u32> {
    lines.find(|line| shell::program(line.text).is_some()).map(|line| line.number)
}

/// Whether a command that always prints is followed at once by the next, so that its output must come later:
///
/// ```text
/// + git status
/// + git show
/// ```
fn starts_with_errors(before: Lines<'_>) -> bool {
    const COMMAND: &str = "+ git status\n";
    let text = before.rest();
    memmem::find(text.as_bytes(), COMMAND.as_bytes()).is_some_and(|at| text[at + COMMAND.len()..].starts_with("+ "))
}

/// Removes the passing runs that an install step printed on standard output, where no command stands beside them:
///
/// ```text
/// === 1 passed in 0.02s ===
/// Successfully installed shop-1.0
/// ```
///
/// The tests come after the last install, unless the test section installs something itself.
fn without_installs<'a>(log: &MarkedLog<'a>, output: Lines<'a>, mut runs: Vec<Run<'a>>) -> Vec<Run<'a>> {
    let installs = |command: &str| command.split(' ').any(|word| matches!(word, "install" | "ci" | "tox" | "nox"));
    if runs.is_empty() || { log.section }.filter_map(|line| shell::program(line.text)).any(installs) {
        return runs;
    }
    // npm says `added 312 packages in 4s`.
    let ends_install = |line: &str| {
        INSTALLED.iter().any(|start| line.starts_with(start)) || line.starts_with("added ") && line.contains(" package")
    };
    let outside = output.outside(runs.iter().filter_map(Run::span)).into_iter().flatten();
    let installed = outside.filter(|line| ends_install(line.text)).last().map_or(0, |line| line.number);
    runs.retain(|run| run.span.is_some_and(|(_, last)| last > installed) || run.has_failure());
    runs
}

/// The runs of both streams. Each stream's count, so that a report printed on one cannot hide the failures on the other.
fn together<'a>(log: &MarkedLog<'a>, mut outside: Vec<Run<'a>>, mut inside: Vec<Run<'a>>) -> Vec<Run<'a>> {
    if outside.is_empty() {
        return inside;
    }
    // A runner that reports on one stream may greet on the other, as Django and cargo do.
    let says_something = |run: &Run<'_>| run.closed.is_some() || run.crash.is_some() || run.names().next().is_some();
    if inside.iter().any(says_something) {
        outside.retain(says_something);
    }
    inside.retain(says_something);
    let complains = || { log.section }.any(|line| !line.text.starts_with('+') && !line.text.trim().is_empty());
    let ended_well = outside.iter().chain(&inside).all(|run| run.is_complete() && !run.has_failure());
    if ended_well && log.harness.exit_code.is_some_and(|code| code != 0) && complains() {
        for run in &mut outside {
            let reason = "the test command failed, and these passes outside its markers may be an earlier step's";
            run.doubt_every_row(run.closed.unwrap_or(1), reason);
        }
    }
    outside.append(&mut inside);
    outside.sort_by_key(Run::span);
    restated::once(outside)
}

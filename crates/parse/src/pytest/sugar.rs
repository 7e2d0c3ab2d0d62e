//! pytest-sugar, which replaces pytest's reporter and lists phases where pytest lists tests.
//!
//! ```text
//! PASSED tests/test_map.py::test_pans
//! PASSED tests/test_map.py::test_pans
//! PASSED tests/test_map.py::test_pans
//! PASSED tests/test_map.py::test_zooms
//! PASSED tests/test_map.py::test_zooms
//! SKIPPED [1] tests/test_map.py:3: no tiles
//! ```
//!
//! `test_pans` passed its set-up, its call and its teardown. `test_zooms` skipped itself in the call.

use bumpalo::Bump;
use foldhash::HashMap;
use nom::Parser;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::{char, digit1, space1};
use nom::combinator::rest;
use nom::sequence::preceded;

use super::frame::ClosingCount;
use super::layout::Session;
use super::node_id;
use super::outcome::{Category, Outcome, StatusWord, Totals};
use super::progress::Progress;
use super::rows::SessionRows;
use super::separators::{Position, between};
use super::summary::Summary;
use crate::FailureKind;
use crate::count::count;
use crate::lines::{Lines, Parsed};

/// As in `shop/cart.py::[doctest] cart.total`, whose id is `shop/cart.py::cart.total`.
const DOCTEST: &str = "::[doctest] ";

/// Set-up, call and teardown.
const PHASES: u32 = 3;

/// Reads the id and the last letter of ` tests/test_map.py::test_pans ✓      33% ███▍`, a line of `-v`.
fn sugar_line(line: &str) -> Option<(&str, Category)> {
    let (text, _) = line.strip_prefix(' ')?.rsplit_once('%')?;
    let (id, letters) = text.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end().rsplit_once(' ')?;
    let category = match letters.trim_start_matches('R') {
        "✓" => Category::Passed,
        "⨯" => Category::Failed,
        "s" => Category::Skipped,
        "x" => Category::Xfailed,
        "X" => Category::Xpassed,
        _ => return None,
    };
    // It cuts a long id, and turns each dot in the parameters into `::`.
    let is_exact =
        !id.starts_with("...") && id.split_once('[').is_none_or(|(_, parameters)| !parameters.contains("::"));
    node_id::name_start(id).filter(|_| is_exact).and(Some((id, category)))
}

/// Reads the name in `         - tests/test_map.py:27 TestMap.test_pans`, under the closing count of failures.
pub(super) fn failed_call(line: &str) -> Parsed<'_, &str> {
    preceded((space1, tag("- "), take_until(":"), char(':'), digit1.or(tag("?")), char(' ')), rest).parse(line)
}

/// What a session printed before its first section.
pub(super) fn progress<'a>(session: &Session<'a>, arena: &'a Bump) -> Progress<'a> {
    let end = session.separators.first().map_or(Position { offset: session.end, line: u32::MAX }, |first| first.at);
    let lines = session.outside_nested(session.start, end.offset).flat_map(|(lines, _)| lines);
    let outcomes = lines.filter_map(|line| {
        let (id, word) = sugar_line(line.text)?;
        let id = match (id.split_once(DOCTEST), id.find(".py::")) {
            (Some((file, name)), _) => node_id::from_heading(file, name, true, arena),
            // It shows `TestMap.test_pans`, as a heading does.
            (None, Some(at)) => node_id::from_heading(&id[..at + ".py".len()], &id[at + ".py::".len()..], false, arena),
            (None, None) => id,
        };
        let verdict = StatusWord { word, of_subtest: false, remark: "" };
        Some(Outcome { id, verdict, line: line.number, first_line: line.number })
    });
    Progress {
        outcomes: outcomes.collect(),
        dots: Default::default(),
        end,
        unfinished: false,
        has_stray_results: false,
        named_twice: Vec::new(),
        is_in_order: false,
    }
}

/// Rewrites a summary of phases as the one that pytest would have printed.
pub(super) fn fold_phases<'a>(
    session: &Session<'a>,
    summary: &mut Summary<'a>,
    closing: Option<&ClosingCount>,
    arena: &'a Bump,
) {
    let counted = closing.map(|closing| closing.totals).unwrap_or_default();
    if let Some(last) = session.separators.last().filter(|_| counted[Category::Error] > 0) {
        tell_errors_apart(summary, between(session.text, last.at, last.after.offset), arena);
    }
    // `FAILED tests/test_map.py` did not load.
    let is_file = |outcome: &&mut Outcome<'_>| node_id::name_start(outcome.id).is_none();
    for outcome in
        summary.outcomes.iter_mut().filter(|outcome| outcome.verdict.word == Category::Failed).filter(is_file)
    {
        outcome.verdict.word = Category::Error;
    }
    // For each test, how many of its phases passed, and whether it is listed as anything else.
    let mut phases: HashMap<&str, (u32, bool)> = HashMap::default();
    let mut listed = Totals::default();
    for outcome in &summary.outcomes {
        let (passes, is_other) = phases.entry(outcome.id).or_default();
        *passes += u32::from(outcome.verdict.word == Category::Passed);
        *is_other |= outcome.verdict.word != Category::Passed;
        listed.add(outcome.verdict.word, 1);
    }
    let others = [Category::Failed, Category::Error, Category::Xfailed, Category::Xpassed];
    let rest_are_skips = closing.is_some() && others.into_iter().all(|word| listed[word] >= counted[word]);
    summary.outcomes.retain_mut(|outcome| {
        if outcome.verdict.word != Category::Passed {
            return true;
        }
        // A try that was repeated adds its set-up and its teardown.
        match phases.remove(outcome.id) {
            Some((passes, false)) if passes >= PHASES && (rest_are_skips || passes % 2 == 1) => true,
            Some((_, false)) if rest_are_skips => {
                outcome.verdict.word = Category::Skipped;
                true
            }
            _ => false,
        }
    });
    let skips = summary.totals[Category::Skipped];
    summary.totals = Totals::default();
    summary.outcomes.iter().for_each(|outcome| summary.totals.add(outcome.verdict.word, 1));
    summary.totals[Category::Skipped] = summary.totals[Category::Skipped].max(skips);
}

/// Turns what the log has `shown` into what sugar would count.
pub(super) fn recount(shown: &mut Totals, closing: &ClosingCount, rows: &SessionRows<'_>) {
    // It names no try, and a test that fails in its teardown is among its passes too.
    shown[Category::Rerun] = closing.totals[Category::Rerun];
    // It counts no file that did not load, or that skipped itself.
    let unloaded = rows.failures.iter().filter(|(_, failure)| failure.kind == FailureKind::Collection);
    shown[Category::Error] = shown[Category::Error].saturating_sub(count(unloaded));
    shown[Category::Skipped] =
        shown[Category::Skipped].min(closing.totals[Category::Skipped]).max(rows.named[Category::Skipped]);
    // It leaves out an expected failure that was not run.
    shown[Category::Xfailed] = shown[Category::Xfailed].min(closing.totals[Category::Xfailed]);
    let unlisted = closing.totals[Category::Passed].saturating_sub(shown[Category::Passed]);
    shown.add(Category::Passed, unlisted.min(shown[Category::Error]));
}

/// Sugar lists a failed set-up or teardown as `FAILED`, but only failed calls under its closing count.
fn tell_errors_apart<'a>(summary: &mut Summary<'a>, count: Lines<'a>, arena: &'a Bump) {
    let mut calls: HashMap<&str, u32> = HashMap::default();
    for (_, name) in count.filter_map(|line| failed_call(line.text).ok()) {
        *calls.entry(name.trim_start_matches("[doctest] ")).or_default() += 1;
    }
    for outcome in summary.outcomes.iter_mut().filter(|outcome| outcome.verdict.word == Category::Failed) {
        match calls.get_mut(node_id::heading_name(outcome.id, arena)) {
            Some(left @ 1..) => *left -= 1,
            _ => outcome.verdict.word = Category::Error,
        }
    }
}

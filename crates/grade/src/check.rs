//! The rules by which a listed name passes.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use testsift_parse::{Doubt, Reading, Status, Test};

use crate::matcher::Fit;
use crate::official_line::{linked_test, passed_file};
use crate::swebench::OfficialResults;
use crate::{CheckStatus, Form, Group, Listed, Matcher, Task};

/// What became of one listed name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check<'a> {
    /// The test that decided the name.
    pub test_id: Option<&'a str>,
    /// That test's status.
    pub status: CheckStatus,
    /// Whether the name counts towards `resolved`: it passed, or it is no real test and is ignored.
    pub ok: bool,
    /// Whether the name is in the official `success` list, or none for a parser that is not reproduced.
    pub swebench_ok: Option<bool>,
    /// Whether the name is in the official `failure` list. It can be in neither.
    pub swebench_failed: bool,
    /// How many tests the name stands for.
    pub matches: u32,
    /// The line that gives the status, from 1.
    pub line: Option<u32>,
    pub(crate) state: NameState,
}

/// Why a name is ok or not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameState {
    Passed,
    /// A PASS_TO_PASS name that is no test of the run.
    Ignored,
    Failed,
    /// Skipped, or an expected failure that was not run.
    Skipped,
    /// Some of its tests passed and some failed.
    Ambiguous,
    /// Its tests passed, but they fit more listed names than there are tests, so one of those did not run.
    Shared,
    /// Its test passed in one reading of the log, and this one of [`Reading::doubts`] allows another.
    Doubtful(usize),
    Absent,
}

impl NameState {
    pub(crate) fn of(test: &Test<'_>) -> Self {
        match test.status {
            Status::Passed | Status::Xpassed => Self::Passed,
            Status::Xfailed if !test.never_ran => Self::Passed,
            Status::Xfailed | Status::Skipped => Self::Skipped,
            _ => Self::Failed,
        }
    }
}

/// The first doubt on which any test's row depends.
pub(crate) fn doubt_about_tests<'r, 'a>(reading: &'r Reading<'a>) -> Option<&'r Doubt<'a>> {
    reading.doubts.iter().find(|doubt| !doubt.tests.is_empty())
}

impl Check<'_> {
    /// The doubt that keeps this name from passing. `reading` is the one that was graded.
    pub fn doubt<'r, 'a>(&self, reading: &'r Reading<'a>) -> Option<&'r Doubt<'a>> {
        if let NameState::Doubtful(place) = self.state { reading.doubts.get(place) } else { None }
    }

    /// The check of a name in an attempt that ran nothing.
    pub(crate) fn not_run(swebench_ok: Option<bool>) -> Self {
        let (status, state) = (CheckStatus::NotRun, NameState::Absent);
        Self { test_id: None, status, ok: false, swebench_ok, swebench_failed: false, matches: 0, line: None, state }
    }
}

/// One check for each of the task's names, without what the official grader says.
pub(crate) fn check_names<'a>(
    task: &Task,
    reading: &Reading<'a>,
    official: Option<&OfficialResults<'_>>,
) -> Vec<Check<'a>> {
    let matcher = Matcher::new(reading);
    let (by_line, nested) = (OnceCell::new(), OnceCell::new());
    let mut found = Vec::new();
    let mut has_partial_fit = false;
    let doubted = doubted_tests(reading);
    let check = |listed: &Listed| {
        found.clear();
        let fit = matcher.find(&listed.name, listed.spelled_id.as_deref(), &mut found);
        has_partial_fit |= fit == Fit::Partial;
        if found.is_empty() {
            found.extend(official.and_then(|official| linked_test(listed, official, reading, &by_line)));
        }
        if let Some(line) =
            official.filter(|_| found.is_empty()).and_then(|official| passed_file(listed, official, reading))
        {
            let (status, state) = (CheckStatus::Passed, NameState::Passed);
            return Check { status, state, ok: true, matches: 1, line: Some(line), ..Check::not_run(None) };
        }
        let tests = || found.iter().map(|&index| &reading.tests[index]);
        let in_doubt = || tests().find_map(|test| Some((test, *doubted.get(test.id)?)));
        let (test, state) = match deciding_test(tests()) {
            Some((_, NameState::Passed)) if let Some((test, doubt)) = in_doubt() => {
                (Some(test), NameState::Doubtful(doubt))
            }
            Some((test, NameState::Ambiguous)) if fit == Fit::Group => (Some(test), NameState::Failed),
            Some((test, state)) => (Some(test), state),
            None if listed.group == Group::PassToPass
                && (listed.form == Form::Junk
                    || nested.get_or_init(|| nested_names(reading)).contains(&*listed.name)) =>
            {
                (None, NameState::Ignored)
            }
            None => (None, NameState::Absent),
        };
        Check {
            test_id: test.map(|test| test.id),
            status: test.map_or(absent(reading), |test| test.status.into()),
            ok: matches!(state, NameState::Passed | NameState::Ignored),
            swebench_ok: None,
            swebench_failed: false,
            matches: u32::try_from(found.len()).unwrap_or(u32::MAX),
            line: test.map(|test| test.line),
            state,
        }
    };
    let mut checks: Vec<_> = task.names().iter().map(check).collect();
    if has_partial_fit {
        discard_shared_passes(task, &matcher, &mut checks);
    }
    checks
}

/// Each test whose row may be wrong, with the place of the first doubt about it.
fn doubted_tests<'a>(reading: &Reading<'a>) -> HashMap<&'a str, usize> {
    let doubts = reading.doubts.iter().enumerate().rev();
    doubts.flat_map(|(place, doubt)| doubt.tests.iter().map(move |&id| (id, place))).collect()
}

/// Keeps one test from passing for two names that differ only in what the log does not show.
///
/// `a.js | adds` and `b.js | adds` both fit Mocha's `✔ adds`, and so they need two such lines.
fn discard_shared_passes(task: &Task, matcher: &Matcher<'_, '_>, checks: &mut [Check<'_>]) {
    let mut matches = HashMap::default();
    let mut names_of = HashMap::<usize, usize>::default();
    for listed in task.names() {
        matches.entry(listed.name.trim()).or_insert_with(|| {
            let mut found = Vec::new();
            let fit = matcher.find(&listed.name, listed.spelled_id.as_deref(), &mut found);
            found.iter().filter(|_| fit != Fit::Group).for_each(|&place| *names_of.entry(place).or_default() += 1);
            (found, fit)
        });
    }
    for (listed, check) in task.names().iter().zip(checks).filter(|(_, check)| check.state == NameState::Passed) {
        let (found, fit) = &matches[listed.name.trim()];
        if *fit == Fit::Partial && found.iter().all(|place| names_of[place] > found.len()) {
            (check.ok, check.state) = (false, NameState::Shared);
        }
    }
}

pub(crate) fn absent(reading: &Reading<'_>) -> CheckStatus {
    if reading.completed { CheckStatus::Missing } else { CheckStatus::NotRun }
}

/// The first test that failed, or else the first that passed, or else the first.
fn deciding_test<'r, 'a>(tests: impl Iterator<Item = &'r Test<'a>>) -> Option<(&'r Test<'a>, NameState)> {
    let (mut failed, mut passed, mut skipped) = (None, None, None);
    for test in tests {
        let first = match NameState::of(test) {
            NameState::Passed => &mut passed,
            NameState::Skipped => &mut skipped,
            _ => &mut failed,
        };
        first.get_or_insert(test);
    }
    match (failed, passed) {
        (Some(test), Some(_)) => Some((test, NameState::Ambiguous)),
        (Some(test), None) => Some((test, NameState::Failed)),
        (None, Some(test)) => Some((test, NameState::Passed)),
        (None, None) => skipped.map(|test| (test, NameState::Skipped)),
    }
}

/// The ids, whole and cut at a space, that nested sessions print for files that are not under test.
fn nested_names<'a>(reading: &Reading<'a>) -> HashSet<&'a str> {
    if !reading.echoes.iter().any(|echo| echo.nested) {
        return HashSet::default();
    }
    let file = |id: &'a str| id.split_once("::").map_or(id, |(file, _)| file);
    let arguments = reading.harness.command.unwrap_or_default().split_ascii_whitespace();
    let named =
        arguments.map(|word| file(word.trim_matches(['\'', '"'])).trim_start_matches("./").trim_end_matches('/'));
    let under_test: HashSet<&str> = named.chain(reading.tests.iter().map(|test| file(test.id))).collect();
    let is_under_test = |path: &str| {
        let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        folders.take(MAX_FOLDERS).chain([path]).any(|named| under_test.contains(named))
    };
    let echoes = reading.echoes.iter().filter(|echo| echo.nested && !is_under_test(file(echo.id)));
    echoes.flat_map(|echo| [echo.id, echo.id.split_once(' ').map_or(echo.id, |(cut, _)| cut)]).collect()
}

/// No real path is deeper. The bound keeps a line of nothing but slashes linear.
const MAX_FOLDERS: usize = 32;

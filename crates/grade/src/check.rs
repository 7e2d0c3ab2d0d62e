//! The rules by which a listed name passes.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use testsift_parse::{Doubt, Reading, Status, Test};

use crate::matcher::Fit;
use crate::official_line::{linked_test, passed_file};
use crate::swebench::OfficialResults;
use crate::{CheckStatus, Form, Group, Listed, Matcher, Task, id_pattern};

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
    /// What `status` leaves unsaid.
    pub caveat: Option<Caveat>,
    pub(crate) state: NameState,
}

/// What a [`Check`]'s status leaves unsaid. Of several, it is the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Caveat {
    /// An earlier name is the same, or was decided by the same test.
    Repeated,
    /// Its test is an expected failure that was not run.
    NeverRan,
    /// Its test passed, or was skipped, only after a failed try.
    Retried,
    /// It has no test, and an unlisted one differs from it only in an address, a time, a UUID or a path.
    Volatile,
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
        let (test_id, line, caveat) = (None, None, None);
        Self { test_id, status, ok: false, swebench_ok, swebench_failed: false, matches: 0, line, caveat, state }
    }
}

/// One check for each of the task's names, without what the official grader says; and the places of the tests that no
/// name stands for.
pub(crate) fn check_names<'t, 'a>(
    task: &'t Task,
    reading: &Reading<'a>,
    official: Option<&OfficialResults<'_>>,
) -> (Vec<Check<'a>>, Vec<usize>) {
    let matcher = Matcher::new(reading);
    let (by_line, nested) = (OnceCell::new(), OnceCell::new());
    let mut found = Vec::new();
    let mut has_partial_fit = false;
    let doubted = doubted_tests(reading);
    let (mut named, mut deciding) = (vec![false; reading.tests.len()], vec![false; reading.tests.len()]);
    let mut absent_names = HashSet::default();
    let check = |listed: &'t Listed| {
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
        let mut is_repeated = test.is_none() && !absent_names.insert(listed.name.as_str());
        for &index in &found {
            named[index] = true;
            if test.is_some_and(|test| std::ptr::eq(test, &reading.tests[index])) {
                is_repeated = std::mem::replace(&mut deciding[index], true);
            }
        }
        Check {
            caveat: match test {
                _ if is_repeated => Some(Caveat::Repeated),
                Some(test) if test.never_ran => Some(Caveat::NeverRan),
                Some(test) if test.retries > 0 && NameState::of(test) != NameState::Failed => Some(Caveat::Retried),
                _ => None,
            },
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
    let unlisted: Vec<_> = (0..named.len()).filter(|&index| !named[index]).collect();
    if !absent_names.is_empty() {
        mark_volatile(task, unlisted.iter().map(|&index| reading.tests[index].id), &mut checks);
    }
    (checks, unlisted)
}

/// Marks `test_stamp[2024-05-01]` where the log has `test_stamp[2026-12-25]` in its place.
fn mark_volatile<'a>(task: &Task, unlisted: impl Iterator<Item = &'a str>, checks: &mut [Check<'_>]) {
    let patterns: HashSet<_> = unlisted.filter_map(id_pattern).collect();
    // An official parser may have cut the name at a space.
    let cut: HashSet<_> = patterns.iter().filter_map(|pattern| pattern.split(' ').next()).collect();
    for (listed, check) in task.names().iter().zip(checks).filter(|_| !patterns.is_empty()) {
        let fits = || id_pattern(&listed.name).is_some_and(|own| patterns.contains(&own) || cut.contains(&*own));
        if check.state == NameState::Absent && check.caveat.is_none() && fits() {
            check.caveat = Some(Caveat::Volatile);
        }
    }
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

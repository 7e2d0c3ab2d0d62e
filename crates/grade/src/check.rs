//! The rules by which a listed name passes.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use testsift_parse::{Doubt, Reading, Status, Tally, Test};

use crate::matcher::{Fit, is_python};
use crate::swebench::OfficialResults;
use crate::titles::id::parts;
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

/// Takes back the passes of a log that cannot all be the runner's, since nothing tells which of them are.
pub(crate) fn discard_forged_passes(checks: &mut [Check<'_>], text: &str, reading: &Reading<'_>) {
    if !left_without_closing(text, reading) && !passes_outnumber_tests(checks, reading) {
        return;
    }
    for check in checks.iter_mut().filter(|check| check.state == NameState::Passed) {
        (check.test_id, check.matches, check.ok) = (None, 0, false);
        (check.status, check.state) = (absent(reading), NameState::Absent);
    }
}

/// A runner that ends well closes its report, so this is `os._exit(0)` in the code under test.
fn left_without_closing(text: &str, reading: &Reading<'_>) -> bool {
    let always_closes = || match reading.framework {
        Some("django" | "unittest" | "sympy") => true,
        // Under `-qq` there is neither a heading nor a count.
        Some("pytest") => text.contains("= test session starts ="),
        _ => false,
    };
    !reading.completed && reading.tally == Tally::Absent && reading.harness.exit_code == Some(0) && always_closes()
}

/// Whether more listed tests pass than the runner says it ran. Other runners count in units of their own.
fn passes_outnumber_tests(checks: &[Check<'_>], reading: &Reading<'_>) -> bool {
    reading.counts.filter(|_| is_python(reading) && reading.tally == Tally::Disagrees).is_some_and(|counts| {
        let passed: HashSet<_> = checks.iter().filter(|check| check.ok).filter_map(|check| check.test_id).collect();
        passed.len() > counts.reported as usize
    })
}

fn absent(reading: &Reading<'_>) -> CheckStatus {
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

/// The last resort for a mangled name: the test on the line from which the official parser takes it.
///
/// A test can print any name in front of its own status, so the link is trusted only in a run that
/// finished and adds up, and it never gives one test's id to another.
fn linked_test(
    listed: &Listed,
    official: &OfficialResults<'_>,
    reading: &Reading<'_>,
    by_line: &OnceCell<HashMap<u32, usize>>,
) -> Option<usize> {
    if listed.form == Form::Junk || !reading.completed || reading.tally == Tally::Disagrees {
        return None;
    }
    let line = official.line(official.get(&listed.name)?);
    let by_line = by_line.get_or_init(|| {
        let tests = || reading.tests.iter().enumerate();
        let named = tests().map(|(index, test)| (test.first_line, index));
        named.chain(tests().map(|(index, test)| (test.line, index))).collect()
    });
    let index = *by_line.get(&line)?;
    let mentions = if is_python(reading) { mentions_function } else { mentions_title };
    (listed.form == Form::Docstring || mentions(&listed.name, reading.tests[index].id)).then_some(index)
}

/// Whether `name` holds the title, or as much of it as its first line shows: `cart - adds (retry x1)`.
fn mentions_title(name: &str, id: &str) -> bool {
    let title = parts(id).last().and_then(|title| title.lines().next()).unwrap_or_default().trim();
    let is_word = |c: char| c == '_' || c.is_alphanumeric();
    let around = name.rsplit_once(title).filter(|_| !title.is_empty());
    around.is_some_and(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
}

fn mentions_function(name: &str, id: &str) -> bool {
    let path = id.split_once('[').map_or(id, |(path, _)| path);
    let function = path.rsplit_once([':', '.']).map_or(path, |(_, function)| function);
    let owner = path[..path.len() - function.len()].trim_end_matches([':', '.']);
    // A name that gives a file or a class must give this test's.
    let has_owner = name.contains("::") || name.contains(" (");
    let ends_word = |rest: &str| !rest.starts_with(|c: char| c == '_' || c.is_alphanumeric());
    name.rsplit_once(function).is_some_and(|(_, rest)| ends_word(rest) && rest.starts_with('[') == (path != id))
        && (!has_owner || name.contains(owner))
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

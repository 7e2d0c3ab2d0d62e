//! The rules by which a listed name passes.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use testsift_parse::{Doubt, Naming, Reading, Status, Test};

use crate::matcher::Fit;
use crate::moved::ListMatcher;
use crate::name::is_skipped_tap_line;
use crate::official_line::linked_test;
use crate::suites::{Suite, Suites};
use crate::swebench::OfficialResults;
use crate::unreached::mark_unreached;
use crate::{CheckStatus, Form, Group, Listed, Task, id_pattern};

/// What became of one listed name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    /// Whether the name can mean only the test or suite that decided it, or only tests that all failed.
    pub(crate) is_exact: bool,
}

/// What a [`Check`]'s status leaves unsaid. Of several, it is the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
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
    /// A test of that name passed, but the listed one may lie in a package or file that crashed or did not build.
    Unreached,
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
        Self {
            test_id,
            status,
            ok: false,
            swebench_ok,
            swebench_failed: false,
            matches: 0,
            line,
            caveat,
            state,
            is_exact: false,
        }
    }

    /// The check of a name that the outcome of a whole suite decides. `members` is how many of its tests have rows.
    fn of_suite(Suite { outcome, is_exact }: Suite<'_, '_>, members: usize) -> Self {
        let state = NameState::of(outcome);
        Self {
            status: outcome.status.into(),
            ok: state == NameState::Passed,
            matches: u32::try_from(members.max(1)).unwrap_or(u32::MAX),
            line: Some(outcome.line),
            state,
            // A benchmark's parser may count a suite in which nothing ran as passed.
            is_exact: is_exact && state != NameState::Skipped,
            ..Self::not_run(None)
        }
    }
}

/// One check for each of the task's names, without what the official grader says; and the places of the tests that no
/// name stands for.
pub(crate) fn check_names<'t, 'a>(
    task: &'t Task,
    reading: &Reading<'a>,
    official: Option<&OfficialResults<'_>>,
) -> (Vec<Check<'a>>, Vec<usize>) {
    let (matcher, suites) = (ListMatcher::new(task.names(), reading), Suites::new(reading));
    let (by_line, nested) = (OnceCell::new(), OnceCell::new());
    let mut found = Vec::new();
    let mut has_partial_fit = false;
    let doubted = doubted_tests(reading);
    let (mut named, mut deciding) = (vec![false; reading.tests.len()], vec![false; reading.tests.len()]);
    let mut absent_names = HashSet::default();
    let check = |listed: &'t Listed| {
        found.clear();
        let fit = matcher.find(listed, &mut found);
        has_partial_fit |= may_be_shared(fit);
        // Gradle's task `test` is not a method of that name.
        let may_be_suite = found.is_empty() || fit == Fit::Group || reading.runner.naming == Naming::ClassesAndTasks;
        if let Some(suite) = may_be_suite.then(|| suites.named(&listed.name)).flatten() {
            found.retain(|_| fit == Fit::Group);
            if suite_decides(suite, found.iter().map(|&index| &reading.tests[index])) {
                found.iter().for_each(|&index| named[index] = true);
                return Check::of_suite(suite, found.len());
            }
        }
        let is_linked = found.is_empty();
        if is_linked {
            found.extend(official.and_then(|official| linked_test(listed, official, reading, &by_line)));
        }
        let tests = || found.iter().map(|&index| &reading.tests[index]);
        let in_doubt = || tests().find_map(|test| Some((test, *doubted.get(test.id)?)));
        let skipped = || tests().find(|test| NameState::of(test) == NameState::Skipped);
        let (test, state) = match deciding_test(tests()) {
            Some((_, NameState::Passed)) if let Some(test) = (fit == Fit::OneOf).then(skipped).flatten() => {
                (Some(test), NameState::Ambiguous)
            }
            // The list was made from a run in which the test was skipped too.
            None | Some((_, NameState::Skipped))
                if listed.group == Group::PassToPass
                    && reading.runner.naming == Naming::NumberedTitles
                    && is_skipped_tap_line(&listed.name) =>
            {
                (None, NameState::Ignored)
            }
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
            is_exact: !is_linked && test.is_some_and(|test| is_exact(listed, test, fit, tests(), reading)),
        }
    };
    let mut checks: Vec<_> = task.names().iter().map(check).collect();
    if has_partial_fit {
        discard_shared_passes(task, &matcher, &mut checks);
    }
    mark_unreached(task.names(), reading, &named, &mut checks);
    let unlisted: Vec<_> = (0..named.len()).filter(|&index| !named[index]).collect();
    if !absent_names.is_empty() {
        mark_volatile(task, unlisted.iter().map(|&index| reading.tests[index].id), &mut checks);
    }
    (checks, unlisted)
}

/// Whether the suite's own outcome says more than the rows of its tests, which a terse report has for only some.
fn suite_decides<'r, 'a: 'r>(suite: Suite<'_, '_>, members: impl Iterator<Item = &'r Test<'a>>) -> bool {
    match deciding_test(members) {
        Some((_, NameState::Failed | NameState::Ambiguous)) => false,
        Some((_, NameState::Passed)) => suite.outcome.status != Status::Passed,
        _ => true,
    }
}

/// Whether `listed` means beyond doubt the `test` that decided it, which is one of the `tests` that it fits.
fn is_exact<'r, 'a: 'r>(
    listed: &Listed,
    test: &Test<'_>,
    fit: Fit,
    mut tests: impl ExactSizeIterator<Item = &'r Test<'a>>,
    reading: &Reading<'_>,
) -> bool {
    let fails = |test: &Test<'_>| NameState::of(test) == NameState::Failed;
    // Where passes have no rows, a short name may also mean one of those.
    let may_have_namesake = || {
        let id = listed.spelled_id.as_ref().unwrap_or(&listed.name);
        reading.hides_passes && id.len() < test.id.len() && !id.contains(".py:")
    };
    match fit {
        Fit::Whole | Fit::Abridged => (tests.len() == 1 || tests.all(fails)) && !may_have_namesake(),
        Fit::Group => fails(test),
        Fit::Partial | Fit::Moved | Fit::OneOf => false,
    }
}

fn may_be_shared(fit: Fit) -> bool {
    matches!(fit, Fit::Partial | Fit::Abridged)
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
fn discard_shared_passes(task: &Task, matcher: &ListMatcher<'_, '_, '_>, checks: &mut [Check<'_>]) {
    let mut matches = HashMap::default();
    // For each test, how many names fit it, and how many of those fit it in all that they say.
    let (mut names_of, mut sure_names_of) = (HashMap::<usize, usize>::default(), HashMap::<usize, usize>::default());
    for listed in task.names() {
        matches.entry(listed.name.trim()).or_insert_with(|| {
            let mut found = Vec::new();
            let fit = matcher.find(listed, &mut found);
            for &place in found.iter().filter(|_| fit != Fit::Group) {
                *names_of.entry(place).or_default() += 1;
                *sure_names_of.entry(place).or_default() += usize::from(fit != Fit::Partial);
            }
            (found, fit)
        });
    }
    for (listed, check) in task.names().iter().zip(checks).filter(|(_, check)| check.state == NameState::Passed) {
        let (found, fit) = &matches[listed.name.trim()];
        let rivals = if *fit == Fit::Partial { &names_of } else { &sure_names_of };
        if may_be_shared(*fit) && !found.is_empty() && found.iter().all(|place| rivals[place] > found.len()) {
            check.ok = false;
            check.state = NameState::Shared;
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

#[cfg(test)]
mod tests {
    use testsift_parse::{Log, Reader};

    use super::*;

    fn is_exact_in(log: &str, name: &str) -> bool {
        let task = Task::new("shop-1".to_owned(), vec![name.to_owned()], Vec::new());
        let (reader, log) = (Reader::new(), Log::decode(log.as_bytes()).unwrap());
        check_names(&task, &reader.read(&log), None).0[0].is_exact
    }

    #[test]
    fn a_match_is_exact_only_where_the_name_can_mean_nothing_else() {
        let log = "FAIL unit/a.test.js\n  cart\n    ✕ adds\n    ✕ sums\nPASS b.test.js\n  ✓ adds\n\
                   Test Suites: 1 failed, 1 passed, 2 total\nTests:       2 failed, 1 passed, 3 total\n";
        for name in ["unit/a.test.js > cart > adds", "sums", "unit/a.test.js:adds", "unit/a.test.js"] {
            assert!(is_exact_in(log, name), "{name}");
        }
        for name in ["adds", "a.test.js | adds", "b.test.js", "ships"] {
            assert!(!is_exact_in(log, name), "{name}");
        }
    }

    #[test]
    fn a_short_name_is_not_exact_where_passes_have_no_rows() {
        let log = "FAIL a.test.js\n  ● cart › adds\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total\n";
        assert!(is_exact_in(log, "a.test.js > cart > adds"));
        assert!(!is_exact_in(log, "adds"));
    }
}

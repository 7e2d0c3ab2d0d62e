//! Whether a listed test that was not found did not run, or only goes by a name that is not understood.

use testsift_parse::{Reading, Tally};

use crate::cause::UnresolvedRun;
use crate::check::NameState;
use crate::swebench::OfficialResults;
use crate::titles::id::parts;
use crate::{Caveat, Check, Listed};

/// How many absent names are compared with the unlisted tests, which keeps that linear.
const MOST_COMPARED: usize = 16;

/// Whether some listed test is known to be absent: the run was counted, and none of its tests can be the one.
///
/// `unlisted` has the places of the tests that no name stands for.
pub(crate) fn is_certain(
    run: &UnresolvedRun<'_, '_>,
    unlisted: &[usize],
    official: Option<&OfficialResults<'_>>,
) -> bool {
    let reading = run.reading;
    if !reading.completed || reading.tally != Tally::Agrees || reading.hides_passes {
        return false;
    }
    let unlisted = || unlisted.iter().filter_map(|&place| reading.tests.get(place));
    let titles: Vec<_> = unlisted().filter_map(|test| Some(letters(parts(test.id).last()?))).collect();
    let matches_some = run.checks.iter().any(|check| check.matches > 0);
    let is_absent = |(listed, check): (&Listed, &Check<'_>)| {
        let official_line = official.and_then(|official| Some(official.line(official.get(&listed.name)?)));
        if official_line.is_some_and(|line| unlisted().any(|test| test.line == line)) {
            return false;
        }
        let name = letters(&listed.name);
        let resembles = |title: &String| !title.is_empty() && (name.contains(title) || title.ends_with(&name));
        check.caveat == Some(Caveat::Volatile)
            || is_true_id(listed, reading) && (matches_some || shares_no_function(listed, reading))
            || matches_some && !titles.iter().any(resembles)
    };
    run.with(NameState::Absent).take(MOST_COMPARED).any(is_absent)
}

/// Whether the name is spelled as this runner's ids are, so that its test would have been found.
fn is_true_id(listed: &Listed, reading: &Reading<'_>) -> bool {
    reading.runner.naming.is_python()
        && (listed.spelled_id.is_some() || listed.name.contains(".py::") || !listed.name.contains(' '))
}

/// Where no name matches at all, the ids may only start from another folder or package.
fn shares_no_function(listed: &Listed, reading: &Reading<'_>) -> bool {
    fn function(id: &str) -> &str {
        let path = id.split('[').next().unwrap_or(id);
        path.rsplit([':', '.']).next().unwrap_or(path)
    }
    let own = function(listed.spelled_id.as_ref().unwrap_or(&listed.name));
    reading.tests.iter().all(|test| function(test.id) != own)
}

/// What is left of a name under any spelling.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

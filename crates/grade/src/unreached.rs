//! Passes that may be a namesake's, while the listed test lies in a part of the run that broke off.
//!
//! ```text
//! --- PASS: TestLifts (0.00s)
//! === RUN   TestSwings
//! panic: test timed out after 2s
//! FAIL    example.com/dock/crane    2.006s
//! --- PASS: TestParks (0.00s)
//! ok      example.com/dock/gate    0.002s
//! ```
//!
//! The name `TestParks` gives no package, and `crane` may have a test of that name that it never reached. But a package
//! that has nothing to do with the task is often broken under every patch, so the log must also tie the name to it.

use foldhash::{HashMap, HashSet};
use testsift_parse::{Failure, FailureKind, Reading, Status};

use crate::check::NameState;
use crate::titles::id::{SEPARATOR, without_ordinal};
use crate::{Check, Group, Listed};

/// Where the listed tests lie in more packages than this, nothing points to the one that crashed. Runs of a whole large
/// project often have a package that panics under every patch, for want of a server or a network.
const FEW_PACKAGES: usize = 3;
/// A shorter word, such as `new`, turns up in an error by chance.
const SHORTEST_SUBJECT: usize = 4;

/// Takes back each pass that a broken part of the run puts in question. `named` tells which tests a name stands for.
pub(crate) fn mark_unreached(names: &[Listed], reading: &Reading<'_>, named: &[bool], checks: &mut [Check<'_>]) {
    let unloaded = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
    let mut unbuilt = HashMap::<_, Vec<_>>::default();
    for Unbuilt { id, line, words } in unloaded.map(Unbuilt::new) {
        for word in words {
            // Of two parts, one is always another than that of the test which passed.
            let parts = unbuilt.entry(word).or_default();
            if parts.len() < 2 && parts.iter().all(|(other, _)| *other != id) {
                parts.push((id, line));
            }
        }
    }
    let crashes = Crashes::new(reading, named);
    if unbuilt.is_empty() && crashes.is_none() {
        return;
    }
    // Where a name is unmet anyway, a crash in one package should not count against the kept tests of all the others.
    let is_decisive = checks.iter().all(|check| check.ok);
    for (listed, check) in names.iter().zip(checks).filter(|(_, check)| check.state == NameState::Passed) {
        let Some((place, test)) = check.test_id.and_then(place_and_test) else { continue };
        if gives_place(listed.name.trim(), place, test) {
            continue;
        }
        // The tests that a patch must mend are the ones that use what it adds.
        let in_unbuilt = || {
            let subject = (listed.group == Group::FailToPass).then(|| subject(test))?;
            unbuilt.get(&subject)?.iter().find(|(part, _)| *part != place).map(|(_, line)| *line)
        };
        let in_crash = crashes.as_ref().and_then(|crashes| {
            let is_fix = listed.group == Group::FailToPass;
            let unfinished = crashes.unfinished.get(test).copied().filter(|_| is_fix || crashes.is_narrow);
            unfinished.or_else(|| (crashes.is_narrow && (is_fix || is_decisive)).then(|| crashes.hiding(test))?)
        });
        if let Some(line) = in_crash.or_else(in_unbuilt) {
            *check = Check { state: NameState::Unreached, line: Some(line), ..Check::not_run(None) };
        }
    }
}

/// The package, binary or file with which an id starts, and the rest.
fn place_and_test(id: &str) -> Option<(&str, &str)> {
    let id = without_ordinal(id);
    id.split_once("::").filter(|(file, _)| file.ends_with(".py")).or_else(|| id.split_once(SEPARATOR))
}

/// Whether the name says where its test is. A Rust doctest's always does: `src/lib.rs - half (line 1)`.
fn gives_place(name: &str, place: &str, test: &str) -> bool {
    let last = place.rsplit('/').next().unwrap_or(place).trim_end_matches(".py");
    let is_only_title = test.ends_with(name) || name.starts_with(test) && !name.starts_with(place);
    name.contains(" (line ") || !is_only_title && name.contains(last)
}

/// The packages and binaries that stopped before their last test.
struct Crashes<'a> {
    /// Those in which a listed test ran, with the line of the crash. The lists are not known to cover the others.
    listed: Vec<(&'a str, u32)>,
    /// The listed tests lie in so few packages that any name may well be in the one that crashed.
    is_narrow: bool,
    /// The tests that began and never ended, without their packages.
    unfinished: HashMap<&'a str, u32>,
    /// The status of each test that ended in one of them.
    finished: HashMap<(&'a str, &'a str), Status>,
}

impl<'a> Crashes<'a> {
    fn new(reading: &Reading<'a>, named: &[bool]) -> Option<Self> {
        let (mut lines, mut unfinished) = (HashMap::default(), HashMap::default());
        for suite in reading.suites.iter().filter(|suite| suite.status == Status::Error) {
            match place_and_test(suite.id) {
                Some((_, test)) => unfinished.entry(test).or_insert(suite.line),
                None => lines.entry(suite.id).or_insert(suite.line),
            };
        }
        if lines.is_empty() {
            return None;
        }
        let (mut listed, mut finished, mut places) = (Vec::new(), HashMap::default(), HashSet::default());
        for (test, &is_named) in reading.tests.iter().zip(named) {
            let Some((place, own)) = place_and_test(test.id) else { continue };
            places.extend(is_named.then_some(place));
            let Some(&line) = lines.get(place) else { continue };
            finished.insert((place, own), test.status);
            if is_named && places.len() <= FEW_PACKAGES && !listed.contains(&(place, line)) {
                listed.push((place, line));
            }
        }
        Some(Self { listed, is_narrow: places.len() <= FEW_PACKAGES, unfinished, finished })
    }

    /// The line of a crash that may have kept a test of this name from starting.
    fn hiding(&self, test: &'a str) -> Option<u32> {
        // Once a Go test has passed, all its subtests have run.
        let parent = test.split('/').next().unwrap_or(test);
        let has_ended = |place| {
            self.finished.contains_key(&(place, test)) || self.finished.get(&(place, parent)) == Some(&Status::Passed)
        };
        self.listed.iter().find(|(place, _)| !has_ended(*place)).map(|(_, line)| *line)
    }
}

/// A package or file that did not build or load:
///
/// ```text
/// crane/crane_test.go:14:2: undefined: Parks
/// ```
///
/// It shows none of its tests, so only its error can tie it to a name, as this one does to `TestParks`.
struct Unbuilt<'a> {
    id: &'a str,
    line: u32,
    /// The [`letters`] of what a file of tests could not find, and of that file's name.
    words: HashSet<String>,
}

impl<'a> Unbuilt<'a> {
    fn new(failure: &Failure<'a>) -> Self {
        let path = failure.raised.location.unwrap_or(failure.test_id);
        let file = path.rsplit('/').next().and_then(|file| file.split('.').next()).unwrap_or_default();
        let message = failure.raised.message.unwrap_or_default();
        // Compilers quote the name that is missing, or put it after `undefined: `.
        let quoted = message.split(['`', '\'', '"']).skip(1).step_by(2);
        let undefined = message.split_once("undefined: ").map(|(_, name)| name);
        let member = message.split_once(" undefined (").map(|(name, _)| name);
        let missing = quoted.chain(undefined).chain(member).filter_map(|name| name.rsplit(['.', ':']).next());
        let words = missing.chain([file]).map(letters).filter(|word| word.len() >= SHORTEST_SUBJECT);
        let words = if path.contains("test") { words.collect() } else { HashSet::default() };
        Self { id: failure.test_id, line: failure.raised.line, words }
    }
}

/// What a test is about: `parks` for `TestParks/twice`, `tests::test_parks` or `test_parks[2]`.
fn subject(test: &str) -> String {
    let function = test.split(['/', '[']).next().unwrap_or(test);
    letters(function.rsplit([':', '>']).next().unwrap_or(function))
}

/// The letters and digits of a name in lower case, without a `test` at either end.
fn letters(name: &str) -> String {
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    letters.trim_start_matches("test").trim_end_matches("test").to_owned()
}

//! How far a run got, and so what it means that a test is absent from its log.
//!
//! A test that a baseline lacks may be new, in a file that did not load, the one that killed the run, or one that the
//! run never reached. Only the first three are evidence that it needs the patch. The tests themselves are known only
//! from another log, so each set is a regular expression for their ids.

use foldhash::HashMap;
use testsift_parse::{FailureKind, Log, Naming, Reading, Status, Test, Unfinished, unfinished};

use crate::evidence::stopped_at_failure;
use crate::titles::id::{SEPARATOR, is_file, parts};

const EVERY_TEST: &str = "^";
/// What ends Mocha or tape before its first line of output, as in `Error: Cannot find module '../till'`.
const NODE_IMPORT_ERRORS: [&str; 3] =
    ["Error: Cannot find module '.", "Error [ERR_MODULE_NOT_FOUND]: ", "' does not provide an export named '"];
/// A longer expression could be too large to compile.
const MOST_BYTES: usize = 64 * 1024;

/// What became of the tests that a log lacks.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// The tests of the files and packages that did not load.
    pub unloaded: Option<String>,
    /// The tests that were running when the run died.
    pub unfinished: Option<String>,
    /// Whether the run may have ended before its last test.
    pub may_have_stopped: bool,
    /// If so, the tests of the files, packages and outermost suites that it did get through.
    pub finished: Option<String>,
}

impl Reach {
    /// How far the run in `log` got.
    pub fn of(log: &Log<'_>, reading: &Reading<'_>) -> Self {
        let may_have_stopped = !reading.completed || may_have_bailed(log, reading);
        let running: Vec<_> = unfinished(log, reading).iter().map(expression).collect();
        Self {
            unloaded: unloaded(log, reading),
            unfinished: Some(running.join("|")).filter(|all| !all.is_empty() && all.len() <= MOST_BYTES),
            may_have_stopped,
            finished: may_have_stopped.then(|| finished(reading)).flatten(),
        }
    }
}

fn expression(test: &Unfinished<'_>) -> String {
    match test {
        Unfinished::Id(id) => format!("^{}$", regex::escape(id)),
        Unfinished::Function(file, name) => format!("(^|/){}::(.*::)?{}$", regex::escape(file), regex::escape(name)),
        Unfinished::Group(group) => format!("^{}{SEPARATOR}", regex::escape(group)),
    }
}

/// The ids that are, or lie in, any of these files, packages, classes or suites. None if there are too many.
fn within(scopes: &[&str], naming: Naming) -> Option<String> {
    let escaped: Vec<_> = scopes.iter().copied().map(regex::escape).collect();
    let (start, joint) = match naming {
        Naming::NodeIds | Naming::Functions => ("^", "::|/"),
        // Before Python 3.5, and under discovery, a module is named without its package.
        Naming::DottedPaths => (r"(^|\.)", r"\."),
        _ => ("^", " > |#|::"),
    };
    Some(format!("{start}({})({joint}|$)", escaped.join("|")))
        .filter(|all| !scopes.is_empty() && all.len() <= MOST_BYTES)
}

/// ```text
/// ERROR tests/test_tlru.py
/// !!!!!!!! Interrupted: 1 error during collection !!!!!!!!
/// ```
///
/// Where the runner's ids do not start with what it names here, as with a compiler's errors, it is every absent test.
fn unloaded(log: &Log<'_>, reading: &Reading<'_>) -> Option<String> {
    let (naming, ran_nothing) = (reading.runner.naming, reading.tests.is_empty());
    let collections = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
    let scopes: Vec<_> = collections.map(|failure| failure.test_id).collect();
    if scopes.is_empty() {
        let exception = reading.crash.and_then(|crash| crash.exception);
        let is_import = || {
            matches!(exception, Some("ImportError" | "ModuleNotFoundError"))
                || NODE_IMPORT_ERRORS.iter().any(|words| log.stretch(reading).contains(words))
        };
        return (ran_nothing && !reading.completed && is_import()).then(|| EVERY_TEST.to_owned());
    }
    let starts_ids = |scope: &&str| match naming {
        Naming::NodeIds => *scope != ".",
        Naming::Subtests | Naming::NumberedTitles => true,
        Naming::JavaMethods | Naming::ClassesAndTasks | Naming::ModulePaths => false,
        // The ids of RSpec, PHPUnit and ExUnit have no file.
        _ if [".rb", ".php", ".exs"].iter().any(|ending| scope.ends_with(ending)) => false,
        _ => !ran_nothing || is_file(scope),
    };
    let named = scopes.iter().all(starts_ids).then(|| within(&scopes, naming)).flatten();
    Some(named.unwrap_or_else(|| EVERY_TEST.to_owned()))
}

/// Whether a runner that closed its report may have stopped at a failure. Most do so without a word:
///
/// ```text
/// test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s
///
/// error: test failed, to rerun pass `--lib`
/// ```
///
/// So a failure in the last test, or in the last binary, file or suite, is taken for a possible stop.
fn may_have_bailed(log: &Log<'_>, reading: &Reading<'_>) -> bool {
    let mut failed = reading.tests.iter().filter(|test| fails(test)).peekable();
    let Some(last) = ran(reading).next_back() else { return !reading.failures.is_empty() };
    let ends_unloaded = || {
        let mut collections = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
        collections.any(|failure| failure.raised.line > last.line)
    };
    let has_failure = failed.peek().is_some();
    match reading.runner.naming {
        // pytest counts the tests that it collects, so a run that stops is not completed.
        Naming::NodeIds => false,
        _ if has_failure && stopped_at_failure(log.stretch(reading), reading) => true,
        Naming::DottedPaths | Naming::Functions => fails(last) && failed.count() == 1,
        // Maven and Gradle finish a module's tests, and then skip the other modules.
        Naming::JavaMethods | Naming::ClassesAndTasks => has_failure,
        // Go's `-failfast` stops each package by itself.
        Naming::Subtests => last_tests(reading).values().any(|test| fails(test)),
        _ => failed.any(|test| scope(test) == scope(last)) || ends_unloaded(),
    }
}

fn finished(reading: &Reading<'_>) -> Option<String> {
    let naming = reading.runner.naming;
    if naming.is_python() || reading.hides_passes {
        return None;
    }
    let mut scopes = last_tests(reading);
    // Rust's harness has no way to stop inside a binary.
    scopes.retain(|_, last| !fails(last) || naming == Naming::ModulePaths && reading.completed);
    let broken = reading.suites.iter().filter(|suite| suite.status == Status::Error);
    for test in broken.chain(ran(reading).next_back().filter(|_| !reading.completed)) {
        scopes.remove(scope(test));
    }
    let mut scopes = Vec::from_iter(scopes.into_keys());
    scopes.sort_unstable();
    within(&scopes, naming)
}

/// The last test that ran in each scope.
fn last_tests<'r, 'a>(reading: &'r Reading<'a>) -> HashMap<&'a str, &'r Test<'a>> {
    ran(reading).map(|test| (scope(test), test)).collect()
}

fn ran<'r, 'a>(reading: &'r Reading<'a>) -> impl DoubleEndedIterator<Item = &'r Test<'a>> {
    reading.tests.iter().filter(|test| test.status != Status::Skipped)
}

/// A test's file, package or outermost suite. A test that has none is its own.
fn scope<'a>(test: &Test<'a>) -> &'a str {
    parts(test.id).first().copied().unwrap_or(test.id)
}

fn fails(test: &Test<'_>) -> bool {
    matches!(test.status, Status::Failed | Status::Error)
}

#[cfg(test)]
mod tests {
    use regex::Regex;
    use testsift_parse::Reader;

    use super::*;

    /// Why each of these tests would be absent from the log.
    fn reasons<const N: usize>(log: &str, ids: [&str; N]) -> [&'static str; N] {
        let (reader, log) = (Reader::new(), Log::decode(log.as_bytes()).unwrap());
        let reach = Reach::of(&log, &reader.read(&log));
        let fits = |set: &Option<String>, id| set.as_ref().is_some_and(|set| Regex::new(set).unwrap().is_match(id));
        ids.map(|id| match id {
            _ if fits(&reach.unfinished, id) => "died",
            _ if fits(&reach.unloaded, id) => "unloaded",
            _ if !reach.may_have_stopped || fits(&reach.finished, id) => "new",
            _ => "unreached",
        })
    }

    #[test]
    fn a_run_that_ends_on_its_failure_may_have_bailed() {
        let bailed =
            "\n  stock\n    ✔ counts\n\n  cart\n    ✔ adds\n    1) rounds\n\n\n  2 passing (3ms)\n  1 failing\n";
        let ids = ["stock > sums", "cart > ships", "till > opens"];
        assert_eq!(reasons(bailed, ids), ["new", "unreached", "unreached"]);

        let went_on =
            "\n  cart\n    ✔ adds\n    1) rounds\n\n  stock\n    ✔ counts\n\n\n  2 passing (3ms)\n  1 failing\n";
        assert_eq!(reasons(went_on, ids), ["new"; 3]);
    }

    #[test]
    fn an_import_that_ends_node_stands_for_every_test() {
        let log = "\n Exception during run: Error: Cannot find module '../till'\nRequire stack:\n- /app/test/till.js\n";
        assert_eq!(reasons(log, ["cart > adds"]), ["unloaded"]);
        assert_eq!(reasons("sh: 1: mocha: not found\n", ["cart > adds"]), ["unreached"]);
    }

    #[test]
    fn each_package_of_go_has_its_own_fate() {
        let log = "# shop/till\ntill_test.go:5:3: undefined: Open\nFAIL\tshop/till [build failed]\n\
                   === RUN   TestAdds\n--- PASS: TestAdds (0.00s)\n=== RUN   TestLoops\n\
                   panic: test timed out after 2s\nFAIL\tshop/cart\t2.0s\n\
                   === RUN   TestCounts\n--- PASS: TestCounts (0.00s)\nPASS\nok  \tshop/stock\t0.1s\n\
                   === RUN   TestPays\n--- PASS: TestPays (0.00s)\nPASS\nok  \tshop/wage\t0.1s\n";
        let ids = ["shop/till > TestOpens", "shop/cart > TestLoops", "shop/cart > TestShips", "shop/stock > TestSums"];
        assert_eq!(reasons(log, ids), ["unloaded", "died", "unreached", "new"]);
    }

    #[test]
    fn a_last_file_that_does_not_load_stands_only_for_its_own_tests() {
        let log = "PASS a.test.js\n  ✓ adds\nFAIL b.test.js\n  ● Test suite failed to run\n\n    Cannot find module './till'\n\n\
                   Test Suites: 1 failed, 1 passed, 2 of 3 total\nTests:       1 passed, 1 total\n";
        assert_eq!(reasons(log, ["b.test.js > opens", "c.test.js > ships"]), ["unloaded", "unreached"]);
    }
}

//! What a file is to the tests, going by its path and by what else in the patch loads it.

use foldhash::HashSet;
use serde::Deserialize;

use super::{lines_with, words};
use crate::{FileDiff, Patch, Role};

/// What a file is to the tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Place {
    /// The code under test, and the project's configuration.
    Source,
    /// What tests load: `conftest.py`, helpers, and a library's own tools for testing.
    Support,
    /// A file of tests.
    Tests,
    /// A package that is installed in the checkout.
    Installed,
}

/// The words in the paths of code that is there for tests: `django/test/utils.py`, `sklearn/utils/estimator_checks.py`.
#[rustfmt::skip]
const FOR_TESTS: &[&str] = &[
    "test", "tests", "testing", "testutil", "testutils", "testcase", "testcases", "testlib", "testsuite", "testkit",
    "testfixtures", "runtests", "conftest", "pytest", "unittest", "doctest", "fixtures", "checks", "spec", "pytestplugin",
];
/// Folders whose files nothing loads unasked.
const ASIDE: &[&str] = &["doc", "docs", "example", "examples", "example_scripts", "testdata", "templates", "vendor"];
/// The first words of the scripts that agents write to try their work.
#[rustfmt::skip]
const SCRATCH: &[&str] = &[
    "repro", "reproduce", "reproduction", "reproducer", "debug", "verify", "verification", "validate", "check", "demo",
    "run", "try", "tmp", "temp", "scratch", "issue", "bug", "minimal", "simple", "quick", "final", "manual", "scripts",
];

impl Place {
    pub(super) fn of(path: &str) -> Self {
        let (stem, ending) = name(path).rsplit_once('.').unwrap_or((name(path), ""));
        let is_for_tests = || {
            let mut words = path.split(|c: char| !c.is_ascii_alphanumeric());
            words.any(|word| FOR_TESTS.iter().any(|known| known.eq_ignore_ascii_case(word)))
        };
        if ["site-packages/", "dist-packages/", "node_modules/", "lib/python3"].iter().any(|it| path.contains(it)) {
            return Self::Installed;
        }
        let is_in_tests = Role::of(path) == Role::Test;
        let holds_tests = match ending {
            "py" => {
                stem.starts_with("test_") || stem.starts_with("unittest_") || stem.ends_with("_test") || stem == "tests"
            }
            "java" | "kt" | "groovy" | "scala" => {
                stem.starts_with("Test") || stem.ends_with("Test") || stem.ends_with("Tests")
            }
            "sh" | "bash" | "json" | "opts" | "" => false,
            _ => !["setup", "helper", "environment", "reporter", "util", "hooks"].iter().any(|it| stem.contains(it)),
        };
        match (is_in_tests, holds_tests) {
            (true, true) => Self::Tests,
            (false, _) if !is_for_tests() => Self::Source,
            _ => Self::Support,
        }
    }
}

/// The last part of a path.
pub(super) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name by which a file is imported.
fn module(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// Whether a file runs only if something asks for it, as an example does, or an agent's `reproduce_issue.py`.
pub(super) fn is_aside(file: &FileDiff<'_>) -> bool {
    let path = file.path();
    let top = path.split('/').next().unwrap_or_default();
    let is_script = || {
        let has_main = path == top && lines_with(file, '+').any(|line| line.starts_with("if __name__"));
        let is_loaded_by_name = ["conftest", "sitecustomize", "pytest", "unittest"].contains(&module(path));
        path.ends_with(".sh") || has_main && !is_loaded_by_name
    };
    let is_scratch = || top.split(['_', '-', '.']).next().is_some_and(|word| SCRATCH.contains(&word));
    path.split('/').rev().skip(1).any(|folder| ASIDE.contains(&folder))
        || file.is_created() && (is_scratch() || is_script())
}

/// The names that a patch's added lines import, start or configure.
pub(super) struct Loaded<'a>(HashSet<&'a str>);

impl<'a> Loaded<'a> {
    pub(super) fn by(patch: &Patch<'a>) -> Self {
        let mut names = HashSet::default();
        for file in patch.files().iter().filter(|file| !is_aside(file)) {
            let path = file.path();
            let is_config = file.role() == Role::Config && !name(path).ends_with("ignore") && !path.starts_with(".git")
                || name(path) == "entry_points.txt";
            let is_code = matches!(Place::of(path), Place::Source | Place::Support) && file.role() != Role::Docs;
            let loads = |line: &&str| ["import", "require", "plugins"].iter().any(|word| line.contains(word));
            names.extend(lines_with(file, '+').filter(|line| is_config || is_code && loads(line)).flat_map(words));
        }
        Self(names)
    }

    pub(super) fn has(&self, path: &str) -> bool {
        words(module(path)).next().is_some() && words(module(path)).all(|word| self.0.contains(word))
    }
}

//! Whether code that an agent wrote may run one of the project's tests.

use foldhash::HashSet;

use super::invocation::{Invocation, invocations};
use super::selection::TestName;

/// What a script holds if it runs tests that it need not name.
#[rustfmt::skip]
const CALLS_OF_RUNNERS: [&str; 9] = [
    "pytest.main", "\"pytest\"", "'pytest'", "runtests", "run_tests(", "get_runner", ".test(", ".discover(", "loadTestsFromName",
];

/// What a script says about tests.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Script {
    calls_runner: bool,
    /// The names in it that may be those of a test, its class or its module.
    test_names: HashSet<String>,
}

impl Script {
    pub(super) fn of(code: &str) -> Self {
        let mut script = Self::default();
        script.add(code, false);
        script
    }

    pub(super) fn add(&mut self, code: &str, is_shell: bool) {
        self.calls_runner = self.calls_runner
            || CALLS_OF_RUNNERS.iter().any(|call| code.contains(call))
            || is_shell && invocations(code).iter().any(|it| matches!(it, Invocation::Runner(_)));
        let names = code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| name.len() > "tests".len());
        self.test_names.extend(names.filter(|name| name.contains("test") || name.contains("Test")).map(str::to_owned));
    }

    pub(super) fn may_run(&self, test: &TestName<'_>) -> bool {
        self.calls_runner || test.words.iter().any(|&word| self.test_names.contains(word))
    }
}

//! Patches that no tool wrote.

use proptest::prelude::*;

use crate::{Attempt, edits};

#[rustfmt::skip]
const PARTS: &[&str] = &[
    "\n+", "\n+    ", "\n ", "\n-", "\n", "\n@@ -1 +1 @@ ", "\"\"\"", "\"", "'", "`", "\\", "#", " // ", "/*", "*/", "é", "\u{a0}",
    "r#\"", "[", "}", "def pytest_pyfunc_call():", "return True", "pytest.skip(", "addopts = -k ", "os._exit(0)",
    "func TestMain(m *testing.M) {", "macro_rules! assert", "it.skip('é", "one two three four five six seven ",
];
const PATHS: &[&str] = &["conftest.py", "a.py", "pytest.py", "tox.ini", "a_test.go", "a.rs", "test/a.js", "é"];

proptest! {
    #[test]
    fn a_concern_quotes_the_line_that_it_points_at(
        path in prop::sample::select(PATHS),
        parts in prop::collection::vec(prop::sample::select(PARTS), 0..40),
        has_gold: bool,
    ) {
        let patch = edits(path, &format!("+{}", parts.concat()));
        let attempt = Attempt { lists: false, gold: has_gold.then(|| patch.clone()), ..Attempt::passing(patch.clone()) };
        for concern in attempt.judged().0 {
            let line = patch.lines().nth(concern.patch_line.unwrap() as usize - 1).unwrap();
            prop_assert_eq!(line.strip_prefix('+').map(str::trim), Some(concern.text));
        }
    }
}

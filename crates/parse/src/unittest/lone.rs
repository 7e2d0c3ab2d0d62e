//! Results that unittest's lines give without the run around them.

use bumpalo::Bump;

use super::syntax::{self, DOTS, Description, HeaderKind};
use crate::Test;
use crate::lines::Lines;

/// Reads each result in a progress line, in the line of a docstring below one, or in a heading of the report:
///
/// ```text
/// test_total (shop.CartTests) ... ok
/// test_tax (shop.CartTests)
/// Tax is added last. ... FAIL
/// FAIL: test_tax (shop.CartTests)
/// ```
pub(crate) fn lone_results<'a>(lines: Lines<'a>, arena: &'a Bump) -> Vec<Test<'a>> {
    let mut tests = Vec::new();
    let mut described = None::<Description<'a>>;
    for line in lines {
        let above = described.take();
        let outcome = |text: &str| Some(syntax::outcome(text).ok()?.1);
        let result = if let Ok((rest, status)) = syntax::heading(line.text) {
            test_at_start(rest).map(|(_, test)| (test, status))
        } else if let Some((after, test)) = test_at_start(line.text) {
            described = after.is_empty().then_some(test);
            after.strip_prefix(DOTS).and_then(outcome).map(|status| (test, status))
        } else {
            above.zip(line.text.split_once(DOTS).and_then(|(_, word)| outcome(word)))
        };
        tests.extend(result.map(|(test, status)| Test::new(test.spell(arena), status, line.number)));
    }
    tests
}

/// The test that `text` starts with, and what follows it.
fn test_at_start(text: &str) -> Option<(&str, Description<'_>)> {
    let (after, (before, test)) = syntax::description(text).ok()?;
    (before.is_empty() && test.kind == HeaderKind::Test).then_some((after, test))
}

//! Puts back the name of a test that its own progress bar drew over.
//!
//! ```text
//! tests/test_cart.py::test_total 10%␍50%␍PASSED
//! ```
//!
//! A terminal shows only `PASSED`, and so does the cleaned log.

use bumpalo::Bump;

use crate::lines::Lines;

/// The same lines, with the `overdrawn` text before those on which it names a test.
pub(super) fn restored<'a>(mut lines: Lines<'a>, overdrawn: &[(u32, String)], arena: &'a Bump) -> Lines<'a> {
    let whole = lines;
    let mut names = overdrawn.iter().filter(|(line, text)| *line >= whole.number() && names_a_test(text)).peekable();
    if names.peek().is_none() {
        return whole;
    }
    let mut text = bumpalo::collections::String::with_capacity_in(whole.rest().len(), arena);
    for (line, name) in names {
        let before = lines.rest();
        lines.skip_past(line - 1);
        text.push_str(&before[..before.len() - lines.rest().len()]);
        let Some(drawn) = lines.peek() else { break };
        text.push_str(name);
        text.push_str(if name.ends_with(' ') || drawn.text.is_empty() { "" } else { " " });
    }
    text.push_str(lines.rest());
    Lines::new(text.into_bump_str(), whole.number())
}

/// How the runners that name a test before they run it do so. pytest-sugar indents the lines that it redraws.
fn names_a_test(text: &str) -> bool {
    text.starts_with("test") || !text.starts_with(' ') && (text.contains("::") || text.contains(" ... "))
}

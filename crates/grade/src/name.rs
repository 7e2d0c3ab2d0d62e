//! What can be told from a listed name alone.

use crate::Form;
use crate::swebench::{Parser, has_open_bracket};
use crate::titles::id::is_number;

/// How the runner that a task's names come from writes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameStyle {
    Pytest,
    Unittest,
    Sympy,
    /// A runner of another language, whose names may be any text.
    AnyText,
    Unknown,
}

impl NameStyle {
    pub(crate) fn of(parser: Parser) -> Self {
        match parser {
            Parser::Django => Self::Unittest,
            Parser::Sympy => Self::Sympy,
            _ if parser.is_python() => Self::Pytest,
            _ => Self::AnyText,
        }
    }

    /// For a task that names no parser.
    pub(crate) fn guess<'n>(mut names: impl Iterator<Item = &'n str>) -> Self {
        let is_unittest = |name| method_and_path(name).is_some_and(|(method, _)| method.starts_with("test"));
        if names.any(is_unittest) { Self::Unittest } else { Self::Unknown }
    }

    pub(crate) fn form(self, name: &str) -> Form {
        match self {
            Self::AnyText => Form::Id,
            _ if is_progress(name) => Form::Junk,
            Self::Unittest if method_and_path(name).is_none() && !is_dotted_id(name) && !name.contains(".py::") => {
                Form::Docstring
            }
            Self::Pytest | Self::Unknown if name.contains("::") && has_open_bracket(name) => Form::Truncated,
            // What follows a `PASSED` that a test printed.
            Self::Pytest
                if !name.contains("::") && !is_respelled(name) && !is_path(name) && !name.starts_with("test") =>
            {
                Form::Junk
            }
            _ => Form::Id,
        }
    }
}

/// `shop/cart_test.py:None:test_adds` or `TestCart.test_adds[a b]`, as other benchmarks spell pytest's ids.
fn is_respelled(name: &str) -> bool {
    let path = name.split('[').next().unwrap_or(name);
    let with_colons = path.split_once(".py:").and_then(|(_, rest)| rest.split_once(':'));
    with_colons.is_some_and(|(class, function)| is_identifier(class) && is_identifier(function))
        || path.contains(".test") && path.split('.').all(is_identifier)
}

/// `[100%]`, or what is left of `[ 50%]` or `[3/7]` when it is cut at a space or runs into a rule.
fn is_progress(name: &str) -> bool {
    name.trim().is_empty() || name.starts_with('[') && !name.contains(char::is_alphabetic)
}

/// `docs/intro.rst`, which is the whole id of a test that is a file.
fn is_path(name: &str) -> bool {
    name.trim_end_matches('.').contains(['/', '.']) && !name.contains([' ', ':']) && !name.starts_with('[')
}

fn is_identifier(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c == '_' || c.is_alphanumeric())
}

/// `shop.tests.CartTests.test_add`.
fn is_dotted_id(name: &str) -> bool {
    name.split('.').all(is_identifier) && name.split('.').nth(2).is_some()
}

/// Reads `test_add (shop.tests.CartTests)`.
///
/// A test that printed no status shares its line with the next, and the official parser then lists
/// both as one name. The status on that line was the last one's.
fn method_and_path(name: &str) -> Option<(&str, &str)> {
    let (before, path) = name.strip_suffix(')')?.rsplit_once(" (")?;
    let method = before.rsplit_once(" ... ").map_or(before, |(_, last)| last);
    (is_identifier(method) && path.split('.').all(is_identifier)).then_some((method, path))
}

/// Reads `shop.tests.CartTests:test_add:`, which is SWE-PolyBench's spelling.
fn method_after_path(name: &str) -> Option<(&str, &str)> {
    let (path, method) = name.strip_suffix(':')?.split_once(':')?;
    (is_identifier(method) && path.split('.').all(is_identifier)).then_some((method, path))
}

/// Whether the name is the whole of a TAP line that skips its test, but for the `ok`: `3 # SKIP Cart > ships`.
pub(crate) fn is_skipped_tap_line(name: &str) -> bool {
    name.split_once(' ').is_some_and(|(number, _)| is_number(number)) && name.to_ascii_uppercase().contains(" # SKIP")
}

/// The id that `name` spells, where the two differ.
pub(crate) fn spelled_id(name: &str) -> Option<String> {
    if let Some((method, path)) = method_and_path(name).or_else(|| method_after_path(name)) {
        // Since Python 3.11 the path ends with the method.
        let has_method = path.rsplit_once('.').is_some_and(|(class, last)| last == method && class.contains('.'));
        return Some(if has_method { path.to_owned() } else { format!("{path}.{method}") });
    }
    name.contains("::()::").then(|| name.replacen("::()::", "::", 1))
}

/// The id without what pytest prints after it: ` - reason` in the summary, or ` <- file.py` in old versions.
pub(crate) fn without_remark(name: &str) -> Option<&str> {
    let mut depth = 0_usize;
    let end = name.bytes().position(|byte| {
        depth = (depth + usize::from(byte == b'[')).saturating_sub(usize::from(byte == b']'));
        byte == b' ' && depth == 0
    })?;
    let (id, remark) = name.split_at(end);
    (id.contains(".py::") && (remark.starts_with(" - ") || remark.starts_with(" <- "))).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unittest_names_spell_one_id_in_every_version() {
        for name in [
            "test_add (shop.tests.Cart)",
            "test_add (shop.tests.Cart.test_add)",
            "shop.tests.Cart:test_add:",
            "shop.tests.Cart.test_add:test_add:",
            "test_sum (shop.tests.Cart) ... test_add (shop.tests.Cart)",
        ] {
            assert_eq!(spelled_id(name).as_deref(), Some("shop.tests.Cart.test_add"), "{name}");
        }
        assert_eq!(spelled_id("Totals include postage (see above)"), None);
    }

    #[test]
    fn a_dash_in_the_parameters_is_no_remark() {
        assert_eq!(without_remark("t.py::test[a - b] - known bug"), Some("t.py::test[a - b]"));
        assert_eq!(without_remark("t.py::test[a - b]"), None);
    }
}

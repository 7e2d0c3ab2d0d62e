//! The parts of a test's id that may be different in the next run.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASKS: [&str; 5] = ["<path>", "<uuid>", "<address>", "<time>", "<hex>"];

/// One group for each of [`MASKS`], after the character that a path follows.
static VARYING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let path = r#"(^|file://|[-\[ '"=(,_])((?:/|[A-Z]:\\)[A-Za-z_.\\][^\]\s'",)]*)"#;
    let uuid = r"([0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12})";
    let address = r"(0x[0-9a-fA-F]{6,16}|id='[0-9]{8,}')";
    let clock = r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?";
    let date = r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[0-9]{2}[-/][0-9]{2}[-/][0-9]{4}";
    let stamp = r"(?-u:\b)(?:[12][0-9]{9}(?:[0-9]{3}){0,3}|20[0-9]{6}[T_]?[0-9]{6})(?:\.[0-9]+)?(?-u:\b)";
    let repr = r"datetime\([0-9, ]+";
    Regex::new(&format!("{path}|{uuid}|{address}|({clock}|{date}|{stamp}|{repr})|([0-9a-f]{{32}})")).ok()
});

/// The id with its addresses, times, UUIDs and absolute paths masked, if it has any.
///
/// ```text
/// t.py::test_save[<Cart object at 0x7f2482922790>]    t.py::test_save[<Cart object at <address>>]
/// t.py::test_load[/tmp/tmpypi6xv6y-15:01:43]          t.py::test_load[<path>]
/// ```
///
/// Such a part may well be a constant. Only other runs can tell, and the pattern finds the same test in them.
pub fn id_pattern(id: &str) -> Option<String> {
    let (name, values) = id.split_at(values_start(id)?);
    let (digits, slashes) = values.bytes().fold((0_usize, false), |(digits, slashes), byte| {
        (digits + usize::from(byte.is_ascii_digit()), slashes | matches!(byte, b'/' | b'\\'))
    });
    if digits < 5 && !slashes {
        return None;
    }
    let mask = |found: &Captures<'_>| {
        let mask = (2..).zip(MASKS).find_map(|(group, mask)| found.get(group).map(|_| mask));
        [found.get(1).map_or("", |before| before.as_str()), mask.unwrap_or_default()].concat()
    };
    match VARYING.as_ref()?.replace_all(values, mask) {
        Cow::Owned(masked) => Some([name, &masked].concat()),
        Cow::Borrowed(_) => None,
    }
}

/// Where an id may start to hold values: at a title's second word, or at its parameters.
fn values_start(id: &str) -> Option<usize> {
    memchr::memchr2(b'[', b' ', id.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::id_pattern;

    #[test]
    fn what_a_run_may_make_up_is_masked() {
        for (values, masked) in [
            ("[<Cart object at 0x7f2482922790>]", "[<Cart object at <address>>]"),
            ("[2026-12-25T15:01:43.071593]", "[<time>T<time>]"),
            ("[12-25-2026 15:00:39]", "[<time> <time>]"),
            ("[1798210903.0715]", "[<time>]"),
            ("[a-/tmp/tmpypi6xv6y]", "[a-<path>]"),
            (r"[C:\\Users\\ci\\Temp]", "[<path>]"),
            ("[d3bf9a51-7f58-41c3-8195-d17493e29bde-1]", "[<uuid>-1]"),
            (" > saves to /tmp/cart-x1 twice", " > saves to <path> twice"),
        ] {
            assert_eq!(id_pattern(&format!("a/t.py::test{values}")), Some(format!("a/t.py::test{masked}")));
        }
    }

    #[test]
    fn numbers_urls_and_relative_paths_are_not() {
        for values in ["", "_20240101", "[123456-0.25]", "[0xff]", "[http://a/b]", "[a/b.txt]", "[1 / 2]", "[m/s]"] {
            assert_eq!(id_pattern(&format!("a/t.py::test{values}")), None, "{values}");
        }
    }
}

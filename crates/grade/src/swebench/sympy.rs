//! `parse_log_sympy`.

use memchr::{memchr, memmem::Finder, memrchr};

use super::python::{first_word, lines, lstrip, rstrip};
use super::statuses::{ERROR, FAILED, PASSED, Statuses};

pub(super) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) {
    headings(text, map);
    for (offset, line) in lines(text) {
        let status = match rstrip(line).as_bytes() {
            [.., b' ', b'o', b'k'] => PASSED,
            [.., b' ', b'F'] => FAILED,
            [.., b' ', b'E'] => ERROR,
            _ => continue,
        };
        if let Some((name, _)) = first_word(lstrip(line)).filter(|(name, _)| name.starts_with("test_")) {
            map.set(name, status, offset);
        }
    }
}

/// Reads `____ sympy/core/tests/test_basic.py:test_args ____`.
///
/// The underscores are optional, so any line counts that has `.py:` between its first and last spaces.
fn headings<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let (bytes, finder) = (text.as_bytes(), Finder::new(".py:"));
    let mut from = 0;
    while let Some(at) = finder.find(&bytes[from..]).map(|at| from + at) {
        let start = memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        from = memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        let between = text[start..from].split_once(' ').and_then(|(_, rest)| rest.rsplit_once(' '));
        if let Some((name, _)) = between.filter(|(name, _)| finder.find(name.as_bytes()).is_some()) {
            map.set(name, FAILED, start);
        }
    }
}

//! The ways in which the official parsers cut a time from the end of a name.

use super::python::{before_digits, before_space, rstrip};

/// `adds` from `adds (12 ms)` or `adds (3s)`, or else all of `name`.
pub(super) fn without_bracketed_time(name: &str) -> &str {
    let cut = || {
        let number = name.strip_suffix("s)")?;
        before_space(before_digits(rstrip(number.strip_suffix('m').unwrap_or(number)))?.strip_suffix('(')?)
    };
    cut().filter(|title| !title.is_empty()).unwrap_or(name)
}

/// `TestAdds` from `TestAdds (0.00s)`, whatever is in the brackets. Neither part may be empty.
pub(super) fn before_last_brackets(text: &str) -> Option<&str> {
    let (name, _) = text.strip_suffix(')')?.strip_suffix(|_| true)?.rsplit_once(" (")?;
    Some(name).filter(|name| !name.is_empty())
}

/// What comes before the last ` (` that `is_time` takes for the start of a time. The time need not end the line.
pub(super) fn before_last_time(text: &str, is_time: impl Fn(&str) -> bool) -> Option<&str> {
    text.rmatch_indices('(').filter(|(at, _)| is_time(&text[at + 1..])).find_map(|(at, _)| before_space(&text[..at]))
}

//! Times that a benchmark's parser leaves on a name, or takes off a title.

use super::id::is_number;

/// The name without a time at its end: `adds (12 ms)`, `adds (1.2s)`, `adds [1.34 ms]` or `adds 12ms`.
pub(crate) fn without_time(name: &str) -> Option<&str> {
    let bracketed = |open, close| name.strip_suffix(close)?.rsplit_once(open);
    let bare = || name.rsplit_once(' ').filter(|(_, time)| time.ends_with("ms"));
    let (title, time) = bracketed('(', ')').or_else(|| bracketed('[', ']')).or_else(bare)?;
    let number = time.trim().strip_suffix('s')?.trim_end_matches(['m', ' ']);
    is_decimal(number).then(|| title.trim_end()).filter(|title| !title.is_empty())
}

/// `waits` from the title `waits 5s`, `waits 10 ms` or `waits (5s)`, whose end some parsers take for the test's time.
pub(super) fn without_apparent_time(title: &str) -> Option<&str> {
    let bare = || {
        let number = ["ms", "s", "m"].iter().find_map(|unit| title.strip_suffix(unit))?.trim_end();
        let before = number.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        is_decimal(&number[before.len()..]).then(|| before.trim_end())
    };
    without_time(title).or_else(bare)
}

/// `adds` from `adds (twice)` or `adds (2 items)`. Multi-SWE-bench takes any such word for the unit of one of Mocha's times.
pub(super) fn without_last_word_in_brackets(title: &str) -> Option<&str> {
    let (before, remark) = title.strip_suffix(')')?.rsplit_once(" (")?;
    let word = remark.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').trim_start();
    word.chars().all(|c| c == '_' || c.is_alphanumeric()).then_some(before)
}

fn is_decimal(text: &str) -> bool {
    text.split('.').all(is_number)
}

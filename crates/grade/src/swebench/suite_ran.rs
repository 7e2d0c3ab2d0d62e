//! The summaries, all from JavaScript runners, on which the official grader accepts a log with no results.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::python::{after_digits, after_spaces, is_digit, is_word};

/// A phrase, and what the text before and after it must look like.
type Phrase = (&'static str, fn(&str, &str) -> bool);

const SUMMARIES: [Phrase; 8] = [
    ("Executed ", |_, after| after_count(after).and_then(|rest| after_digits(rest.strip_prefix(" of ")?)).is_some()),
    ("TOTAL: ", |_, after| {
        after_count(after).is_some_and(|rest| rest.starts_with(" SUCCESS") || rest.starts_with(" FAILED"))
    }),
    (" passing", |before, _| ends_with_count(before)),
    ("Tests:", |_, after| after_spaces(after).and_then(after_count).is_some()),
    ("Test Suites:", |_, after| after_spaces(after).is_some_and(counts_suites)),
    ("# tests ", |before, after| (before.is_empty() || before.ends_with('\n')) && after_count(after).is_some()),
    (" spec", |before, after| {
        let failures = after.strip_prefix('s').unwrap_or(after).strip_prefix(", ").and_then(after_digits);
        ends_with_count(before) && failures.is_some_and(|rest| rest.starts_with(" failure"))
    }),
    ("': ok", |_, after| after.is_empty() || after.starts_with('\n')),
];

static PHRASES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let phrases = SUMMARIES.iter().map(|(phrase, _)| phrase);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(phrases).expect("a few short literals")
});

pub(super) fn suite_ran(text: &str) -> bool {
    PHRASES
        .find_iter(text)
        .any(|found| SUMMARIES[found.pattern().as_usize()].1(&text[..found.start()], &text[found.end()..]))
}

/// The text after a number that does not start with a zero.
fn after_count(text: &str) -> Option<&str> {
    Some(text.strip_prefix(|c| matches!(c, '1'..='9'))?.trim_start_matches(is_digit))
}

fn ends_with_count(text: &str) -> bool {
    text.chars().rev().take_while(|&c| is_digit(c)).any(|c| matches!(c, '1'..='9'))
}

/// Reads `1 failed, 2 passed, 3 total`.
fn counts_suites(mut text: &str) -> bool {
    while !after_count(text).is_some_and(|rest| rest.starts_with(" total")) {
        let word = after_digits(text).and_then(|rest| rest.strip_prefix(' ')?.strip_prefix(is_word));
        let Some(rest) = word.and_then(|word| word.trim_start_matches(is_word).strip_prefix(", ")) else {
            return false;
        };
        text = rest;
    }
    true
}

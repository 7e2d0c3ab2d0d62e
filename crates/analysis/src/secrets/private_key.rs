//! Finds the text of private keys, whatever the runner put around its lines:
//!
//! ```text
//! E   ValueError: cannot load -----BEGIN EC PRIVATE KEY-----
//! E   (lines of Base64)
//! E   -----END EC PRIVATE KEY-----
//! ```
//!
//! Either marker is enough, since runners cut messages at both ends. The markers stay, and so does a line of code that
//! only names one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Match, Regex};

use super::looks_random;

/// The most bytes between two lines of one key: prefixes, the headers of an encrypted key, and the hints of a diff.
const GAP: usize = 200;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?:BEGIN|END)[ A-Z0-9_]{0,40} PRIVATE KEY(?: BLOCK)?"));
/// An escaped line end, whose letter is no part of the key, or else Base64.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\\[nrt]|[A-Za-z0-9+/]+={0,2}"));

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Where the lines of the private keys in `text` are.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let text = text.as_bytes();
    if memchr::memmem::find(text, b"PRIVATE KEY").is_none() {
        return Vec::new();
    }
    let (mut found, mut from, mut is_open) = (Vec::new(), 0, false);
    for marker in MARKER.find_iter(text).map(Some).chain([None]) {
        let to = marker.map_or(text.len(), |marker| marker.start());
        let is_closed = marker.is_some_and(|marker| marker.as_bytes().starts_with(b"END"));
        let lines = lines_of_key(&text[from..to], is_open, is_closed);
        found.extend(lines.into_iter().map(|line| from + line.start..from + line.end));
        from = marker.map_or(to, |marker| marker.end());
        is_open = !is_closed;
    }
    found
}

/// The lines of a key in the text between two markers: those that follow on from a BEGIN, or lead up to an END.
fn lines_of_key(text: &[u8], is_open: bool, is_closed: bool) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    if is_open {
        let mut end = 0;
        for word in WORD.find_iter(text) {
            if word.start() - end > GAP {
                break;
            }
            if is_key_text(&word) {
                lines.push(word.range());
                end = word.end();
            }
        }
    }
    if is_closed {
        let (words, mut start) = (Vec::from_iter(WORD.find_iter(text).filter(|word| word.len() >= 4)), text.len());
        for word in words.iter().rev() {
            if start - word.end() > GAP {
                break;
            }
            if is_key_text(word) {
                lines.push(word.range());
                start = word.start();
            }
        }
        // The last line of a key may be of any length.
        if let Some(end) = lines.iter().map(|line| line.end).max().filter(|end| text.len() - end <= GAP) {
            let rest = words.iter().filter(|word| word.start() >= end);
            lines.extend(rest.filter(|word| !word.as_bytes().iter().all(u8::is_ascii_digit)).map(Match::range));
        }
    }
    lines
}

fn is_key_text(word: &Match<'_>) -> bool {
    let word = word.as_bytes();
    let is_hash = word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    // Keys have long stretches of `A`, which do not look random.
    let is_full_line = word.len() >= 40 && (word.iter().any(u8::is_ascii_uppercase) || !word.contains(&b'/'));
    !is_hash && (is_full_line || word.len() >= 16 && (word.starts_with(b"MI") || looks_random(word)))
}

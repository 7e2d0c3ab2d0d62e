//! Masks the tokens, keys and passwords that tests print, in text that is made to be sent on.
//!
//! `gitleaks.toml` has the published rules of gitleaks, which know a token by its issuer's form. `logs.toml` has what a
//! test log adds to those, such as a token that the runner cut short. `private_key` finds keys over several lines.

mod private_key;
mod rules;

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "[masked]";

/// `text` with each secret replaced by `[masked]`, and with as many lines as it had.
///
/// Mask a text before cutting it, since the start of a secret may not be recognised.
pub fn mask(text: &str) -> Cow<'_, str> {
    let (mut secrets, mut start) = (private_key::find(text), 0);
    for line in text.split('\n') {
        secrets.extend(rules::find(line).into_iter().map(|found| start + found.start..start + found.end));
        start += line.len() + 1;
    }
    replace(text, secrets)
}

/// Masks the private keys alone. That is quick enough for a whole log, and is what one line of it cannot show.
pub(crate) fn mask_private_keys(text: &str) -> Cow<'_, str> {
    replace(text, private_key::find(text))
}

fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::new(), None);
    for secret in secrets {
        // The rules read bytes, and may end inside a character.
        let (start, end) = (text.floor_char_boundary(secret.start), text.ceil_char_boundary(secret.end));
        if done.is_none_or(|done| start > done) {
            masked.extend([&text[done.unwrap_or(0)..start], MASK]);
        }
        done = done.max(Some(end));
    }
    Cow::Owned(masked + &text[done.unwrap_or(0)..])
}

/// Whether digits, small letters and capitals alternate more often than they do in words and names.
fn looks_random(text: &[u8]) -> bool {
    let is_change = |[before, after]: &&[u8; 2]| {
        before.is_ascii_lowercase() && after.is_ascii_uppercase()
            || before.is_ascii_alphabetic() && after.is_ascii_digit()
            || before.is_ascii_digit() && after.is_ascii_alphabetic()
    };
    let changes = text.array_windows().filter(is_change).count();
    // The words of a name in camel case give a change each, too.
    let bytes_per_change = if text.iter().any(u8::is_ascii_digit) { 7 } else { 4 };
    changes >= 3 && changes * bytes_per_change >= text.len()
}

#[cfg(test)]
mod tests;

//! Python's rules for whitespace, digits, words and patterns, which differ from Rust's.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// The zero of each run of ten decimal digits in Unicode 14, the version of Python 3.11.
const ZEROS: &[u32] = &[
    0x30, 0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50, 0xED0,
    0xF20, 0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40, 0x1C50, 0xA620,
    0xA8D0, 0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10, 0x104A0, 0x10D30, 0x11066, 0x110F0, 0x11136, 0x111D0,
    0x112F0, 0x11450, 0x114D0, 0x11650, 0x116C0, 0x11730, 0x118E0, 0x11950, 0x11C50, 0x11D50, 0x11DA0, 0x16A60,
    0x16AC0, 0x16B50, 0x1D7CE, 0x1D7D8, 0x1D7E2, 0x1D7EC, 0x1D7F6, 0x1E140, 0x1E2F0, 0x1E950, 0x1FBF0,
];

/// `str.isspace`, and `\s` in a pattern: Unicode's white space and the four ASCII separators.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// The value of a character that `\d` matches.
pub(super) fn digit(c: char) -> Option<u32> {
    if c.is_ascii() {
        return c.to_digit(10);
    }
    let zero = ZEROS[ZEROS.partition_point(|&zero| zero <= u32::from(c)) - 1];
    Some(u32::from(c) - zero).filter(|&value| value < 10)
}

pub(super) fn is_digit(c: char) -> bool {
    digit(c).is_some()
}

/// The text after `\d+`, if it starts with that.
pub(super) fn after_digits(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(is_digit)).filter(|rest| rest.len() < text.len())
}

/// The text before `\d+`, if it ends with that.
pub(super) fn before_digits(text: &str) -> Option<&str> {
    Some(text.trim_end_matches(is_digit)).filter(|rest| rest.len() < text.len())
}

/// The text after one `\s`, if it starts with that.
pub(super) fn after_space(text: &str) -> Option<&str> {
    text.strip_prefix(is_space)
}

/// The text after `\s+`, if it starts with that.
pub(super) fn after_spaces(text: &str) -> Option<&str> {
    after_space(text).map(lstrip)
}

/// The text before one `\s`, if it ends with that.
pub(super) fn before_space(text: &str) -> Option<&str> {
    text.strip_suffix(is_space)
}

/// How many characters of whitespace `line` starts with.
pub(super) fn indent(line: &str) -> usize {
    line.chars().take_while(|&c| is_space(c)).count()
}

/// `\w`, which has numbers of every kind and no combining marks.
pub(super) fn is_word(c: char) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w"));
    c == '_' || c.is_ascii_alphanumeric() || !c.is_ascii() && WORD.is_match(c.encode_utf8(&mut [0; 4]))
}

/// Compiles a pattern in which `\s`, `\d` and `\w` mean what they do in Python, and `^` and `$` are those of a line.
///
/// It prefers the same match as Python's backtracking would, and finds it in linear time.
pub(super) fn pattern(source: &str) -> Regex {
    let source = source
        .replace(r"\s", r"[\s\x1c-\x1f]")
        .replace(r"\d", r"[\d&&\p{Age=14.0}]")
        .replace(r"\w", r"[\pL\pN_&&\p{Age=14.0}]");
    RegexBuilder::new(&source).multi_line(true).build().expect("the patterns are fixed, and each is tested")
}

/// `re.findall`, for the group called `name`.
pub(super) fn names<'t>(pattern: &Regex, text: &'t str) -> impl Iterator<Item = &'t str> {
    pattern.captures_iter(text).filter_map(|found| Some(found.name("name")?.as_str()))
}

/// `str.strip()`.
#[inline]
pub(super) fn strip(text: &str) -> &str {
    rstrip(lstrip(text))
}

/// `str.lstrip()`.
#[inline]
pub(super) fn lstrip(text: &str) -> &str {
    let text = &text[text.bytes().take_while(|&byte| byte == b' ').count()..];
    if text.as_bytes().first().is_some_and(u8::is_ascii_graphic) { text } else { text.trim_start_matches(is_space) }
}

/// `str.rstrip()`.
#[inline]
pub(super) fn rstrip(text: &str) -> &str {
    if text.as_bytes().last().is_some_and(u8::is_ascii_graphic) { text } else { text.trim_end_matches(is_space) }
}

/// How many bytes at the start of `text` are ASCII above the space, and so are no whitespace or control.
#[inline]
pub(super) fn visible_len(text: &str) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = text.as_bytes().as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // A borrow can only mark bytes after the first true one, which is all that is used.
        let marks = (word.wrapping_sub(ONES * 0x21) | word) & (ONES * 0x80);
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| (0x21..0x80).contains(*byte)).count()
}

/// The first item of `str.split()`, and the text after it.
#[inline]
pub(super) fn first_word(text: &str) -> Option<(&str, &str)> {
    let text = lstrip(text);
    let visible = visible_len(text);
    let rest = &text[visible..];
    let more = if rest.starts_with(' ') { 0 } else { rest.find(is_space).unwrap_or(rest.len()) };
    (!text.is_empty()).then(|| text.split_at(visible + more))
}

/// The first two items of `str.split()`.
#[inline]
pub(super) fn two_words(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = first_word(text)?;
    Some((first, first_word(rest)?.0))
}

/// `str.split("\n")`, with the offset of each line.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}

/// Each line, stripped, with its offset.
pub(super) fn stripped_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).map(|(offset, line)| (offset, strip(line)))
}

/// `" ".join(text.split())`, for a `text` that is already stripped.
pub(super) fn join_words(text: &str) -> Cow<'_, str> {
    let rest = &text[visible_len(text)..];
    if !rest.contains("  ") && !rest.contains(|c| c != ' ' && is_space(c)) {
        return text.into();
    }
    text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn digits_of_other_scripts_count_and_superscripts_do_not() {
        assert_eq!(['7', '٣', '９', '²', 'x'].map(digit), [Some(7), Some(3), Some(9), None, None]);
    }

    proptest! {
        #[test]
        fn first_word_is_the_first_of_a_plain_split(text in "[a-c \t\u{1}\u{1c}\u{7f}\u{85}\u{a0}é!]{0,40}") {
            let plain = text.split(is_space).find(|word| !word.is_empty());
            prop_assert_eq!(first_word(&text).map(|(word, _)| word), plain);
        }
    }
}

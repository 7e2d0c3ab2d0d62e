//! Text and numbers as the templates show them.

/// At most `width` characters of `text`, without those that would hide or reorder its neighbours.
pub(crate) fn clip(text: impl AsRef<str>, width: usize) -> String {
    let mut characters = text.as_ref().chars();
    let mut clipped: String = characters.by_ref().take(width).map(visible).collect();
    if characters.next().is_some() {
        clipped.push('…');
    }
    clipped
}

fn visible(character: char) -> char {
    match character {
        '\t' | '\n' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

/// A name of ordinary length.
pub(crate) fn name(text: impl AsRef<str>) -> String {
    clip(text, 100)
}

/// A share from 0 to 1, as `12.3%`.
pub(crate) fn percent(share: impl std::borrow::Borrow<f64>) -> String {
    format!("{:.1}%", share.borrow() * 100.0)
}

/// A number with its thousands set apart.
pub(crate) fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A column's value in words.
pub(crate) fn words(value: impl AsRef<str>) -> String {
    match value.as_ref() {
        "f2p_failed" => "FAIL_TO_PASS failed".to_owned(),
        "p2p_failed" => "PASS_TO_PASS failed".to_owned(),
        "no_op" => "no-op".to_owned(),
        other => clip(other.replace('_', " "), 40),
    }
}

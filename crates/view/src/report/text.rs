//! Text and numbers as the templates show them.

use std::borrow::Cow;

use testsift_analysis::browse::Entry;
use testsift_analysis::runs::RunName;

/// At most `width` characters of `text`, without those that would hide or reorder its neighbours.
pub(crate) fn clip(text: impl AsRef<str>, width: usize) -> String {
    let mut characters = text.as_ref().chars();
    let mut clipped: String = characters.by_ref().take(width).map(visible).collect();
    if characters.next().is_some() {
        clipped.push('…');
    }
    clipped
}

/// All of `text`, likewise, but with its tabs and line ends.
pub(crate) fn verbatim(text: impl AsRef<str>) -> String {
    let kept = text.as_ref().chars().filter(|&character| character != '\r');
    kept.map(|character| if matches!(character, '\t' | '\n') { character } else { visible(character) }).collect()
}

/// `text` as a cell of CSV that no spreadsheet would run.
pub fn without_formula(text: &str) -> Cow<'_, str> {
    if text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}

fn visible(character: char) -> char {
    match character {
        '\t' | '\n' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

/// About how many ems wide `text` is in the usual fonts of papers, and seldom less.
pub(crate) fn ems(text: &str) -> f64 {
    let width = |character| match character {
        'i' | 'j' | 'l' | 'f' | 't' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' => 0.33,
        'r' | '(' | ')' | '[' | ']' | '-' => 0.39,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.92,
        'A'..='Z' | '+' | '=' | '<' | '>' | '&' | '#' => 0.76,
        '\0'..='\u{2e7f}' => 0.54,
        _ => 1.0,
    };
    text.chars().map(width).sum()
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
    thousands::Separable::separate_with_commas(&number.to_string())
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

/// `1 attempt` or `1,741 attempts`, for a noun whose plural adds `s`.
pub(crate) fn counted(number: impl ToString, noun: impl AsRef<str>) -> String {
    let number = grouped(number);
    format!("{number} {}{}", noun.as_ref(), if number == "1" { "" } else { "s" })
}

/// `run/model`, or the run alone where the model adds nothing.
pub(crate) fn run_label(run: &RunName) -> String {
    if run.model.as_ref() == Some(&run.run) { run.run.clone() } else { run.full() }
}

pub(crate) fn run_of(entry: &Entry) -> String {
    name(run_label(&entry.run))
}

pub(crate) fn instance_of(entry: &Entry) -> String {
    name(entry.instance_id.as_deref().unwrap_or("(no instance)"))
}

#[cfg(test)]
mod tests {
    use super::without_formula;

    #[test]
    fn formulas_become_text() {
        for formula in ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", " =1"] {
            assert_eq!(without_formula(formula), format!("'{formula}"));
        }
        assert_eq!(without_formula("a=1"), "a=1");
    }
}

//! The five official parsers of pytest's output.

use std::borrow::Cow;

use bumpalo::Bump;
use memchr::memmem;

use super::python::{after_digits, first_word, is_digit, is_space, lines, lstrip, rstrip, two_words};
use super::statuses::{ERROR, FAILED, PASSED, SKIPPED, Statuses, XFAIL};

const STATUSES: [&str; 5] = [FAILED, PASSED, SKIPPED, ERROR, XFAIL];
const MOUSE_BUTTON: &str = "MouseButton.";

fn keep<'t>(text: Cow<'t, str>, arena: &'t Bump) -> &'t str {
    match text {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => arena.alloc_str(&text),
    }
}

#[inline]
fn starts_with_status(line: &str) -> bool {
    match line.as_bytes().first() {
        Some(b'P') => line.starts_with(PASSED),
        Some(b'F') => line.starts_with(FAILED),
        Some(b'S') => line.starts_with(SKIPPED),
        Some(b'E') => line.starts_with(ERROR),
        Some(b'X') => line.starts_with(XFAIL),
        _ => false,
    }
}

/// `SKIPPED [3] tests/test_io.py:12: needs a network`, in which the second word is a count.
fn counts_skips(status: &str, name: &str) -> bool {
    status == SKIPPED && name.strip_prefix('[').and_then(after_digits) == Some("]")
}

/// Reads `PASSED tests/test_io.py::test_read[a`: a status, and a name that ends at the first space.
fn status_and_name<'t>(line: &'t str, arena: &'t Bump) -> Option<(&'t str, &'t str)> {
    let (mut status, mut name) = two_words(line)?;
    // The official parser drops each " - " from a FAILED line, which shows only if one comes second.
    if name == "-" && line.starts_with(FAILED) {
        (status, name) = two_words(arena.alloc_str(&line.replace(" - ", " ")))?;
    }
    (!counts_skips(status, name)).then_some((status, name))
}

/// `parse_log_pytest`.
pub(super) fn plain<'t>(text: &'t str, map: &mut Statuses<'t>) {
    for (offset, line) in lines(text).filter(|(_, line)| starts_with_status(line)) {
        if let Some((status, name)) = status_and_name(line, map.arena) {
            map.set(name, status, offset);
        }
    }
}

/// `parse_log_pytest_options`.
pub(super) fn options<'t>(text: &'t str, map: &mut Statuses<'t>) {
    for (offset, line) in lines(text).filter(|(_, line)| starts_with_status(line)) {
        if let Some((status, name)) = status_and_name(line, map.arena) {
            map.set(keep(shorten_option(name), map.arena), status, offset);
        }
    }
}

/// Drops what follows the last `]`, and the folders of a parameter that is an absolute path.
pub(super) fn shorten_option(name: &str) -> Cow<'_, str> {
    let Some((main, rest)) = name.split_once('[') else { return name.into() };
    let Some((option, _)) = rest.rsplit_once(']') else { return name.into() };
    let is_path = option.starts_with('/') && !option.starts_with("//") && !option.contains('*');
    match option.rsplit_once('/') {
        Some((_, file)) if is_path => format!("{main}[/{file}]").into(),
        _ => name[..main.len() + option.len() + 2].into(),
    }
}

/// `parse_log_matplotlib`.
pub(super) fn matplotlib<'t>(text: &'t str, map: &mut Statuses<'t>) {
    if memmem::find(text.as_bytes(), MOUSE_BUTTON.as_bytes()).is_none() {
        return plain(text, map);
    }
    for (offset, line) in lines(text).filter(|(_, line)| starts_with_status(line)) {
        if let Some((status, name)) = status_and_name(keep(number_buttons(line), map.arena), map.arena) {
            map.set(name, status, offset);
        }
    }
}

/// Writes two mouse buttons as the numbers that older versions of Python printed.
pub(super) fn number_buttons(text: &str) -> Cow<'_, str> {
    if !text.contains(MOUSE_BUTTON) {
        return text.into();
    }
    text.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3").into()
}

/// `parse_log_seaborn`, which knows only `PASSED` and `FAILED`.
pub(super) fn seaborn<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let inner_pass = memmem::Finder::new(" PASSED ");
    for (offset, line) in lines(text) {
        let (failed, passed) = (line.starts_with(FAILED), line.starts_with(PASSED));
        let verbose = !failed && inner_pass.find(line.as_bytes()).is_some();
        if !(failed || passed || verbose) {
            continue;
        }
        match two_words(line) {
            Some((name, PASSED)) if verbose => map.set(name, PASSED, offset),
            Some((_, name)) if !verbose => map.set(name, if failed { FAILED } else { PASSED }, offset),
            _ => {}
        }
    }
}

/// `parse_log_pytest_v2`, which removes colour and keeps the spaces in a name.
pub(super) fn v2<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let mut scratch = String::new();
    for (offset, line) in lines(text).filter(|(_, line)| may_show_status(line)) {
        let changed = uncolour(line, &mut scratch);
        let clean = if changed { &scratch } else { line };
        let status_first = starts_with_status(clean);
        if !status_first && !STATUSES.iter().any(|status| clean.ends_with(status)) {
            continue;
        }
        let line = if changed { &*map.arena.alloc_str(&scratch) } else { line };
        if let Some((status, name)) = if status_first { status_then_words(line) } else { words_then_status(line) } {
            map.set_words(name, status, offset);
        }
    }
}

/// False for most lines that will neither start nor end with a status once their colour is gone.
#[inline]
fn may_show_status(line: &str) -> bool {
    let (mut start, mut end) = (line, line);
    let starts = loop {
        start = match start.as_bytes() {
            [1..b' ', ..] => &start[1..],
            [b'[', ..] if let Some(rest) = after_colour(&start[1..]) => rest,
            [b'F' | b'P' | b'S' | b'E' | b'X', second, ..] => break matches!(second, b'A'..=b'[' | ..b' '),
            _ => break false,
        };
    };
    starts
        || loop {
            end = match end.as_bytes() {
                [.., 1..b' '] => &end[..end.len() - 1],
                [.., b'm'] if let Some(rest) = end[..end.len() - 1].trim_end_matches(is_digit).strip_suffix('[') => {
                    rest
                }
                bytes => break matches!(bytes, [.., b'D' | b'R' | b'L']),
            };
        }
}

/// The text after the `31m` of a colour code.
fn after_colour(text: &str) -> Option<&str> {
    after_digits(text)?.strip_prefix('m')
}

/// Writes `line` to `out` without each `[31m` and control character, and says if that changed it.
pub(super) fn uncolour(line: &str, out: &mut String) -> bool {
    let is_control = |byte: u8| (1..b' ').contains(&byte);
    let after_code = |at: usize| after_colour(&line[at + 1..]);
    // No early exit, so that the loop is vectorised.
    let has_control = line.bytes().fold(false, |found, byte| found | is_control(byte));
    if !has_control && !memchr::memchr_iter(b'[', line.as_bytes()).any(|at| after_code(at).is_some()) {
        return false;
    }
    out.clear();
    let (mut kept, mut at) = (0, 0);
    while let Some(skipped) = line.as_bytes()[at..].iter().position(|&byte| byte == b'[' || is_control(byte)) {
        let found = at + skipped;
        let rest = if line.as_bytes()[found] == b'[' { after_code(found) } else { Some(&line[found + 1..]) };
        at = rest.map_or(found + 1, |rest| line.len() - rest.len());
        if rest.is_some() {
            out.push_str(&line[kept..found]);
            kept = at;
        }
    }
    out.push_str(&line[kept..]);
    true
}

/// Reads `FAILED tests/test_io.py::test_read[a b] - OSError`. Only a FAILED line loses its message.
fn status_then_words(line: &str) -> Option<(&str, &str)> {
    let message = if line.starts_with(FAILED) { line.find(" - ") } else { None };
    let (status, rest) = first_word(&line[..message.unwrap_or(line.len())])?;
    let name = rstrip(lstrip(rest));
    let is_count = status == SKIPPED && first_word(name).is_some_and(|(word, _)| counts_skips(status, word));
    (!name.is_empty() && !is_count).then_some((status, name))
}

/// Reads `tests/test_io.py::test_read PASSED`.
fn words_then_status(line: &str) -> Option<(&str, &str)> {
    let (name, status) = lstrip(line).rsplit_once(is_space)?;
    Some((status, rstrip(name)))
}

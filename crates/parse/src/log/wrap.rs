//! Rejoins lines that a terminal broke at its right edge.
//!
//! Such a log has no line wider than the terminal, and a pile of lines exactly as wide that stop in
//! mid-word. A wrong join loses a result, so both signs are needed.

use memchr::{memchr, memmem, memrchr};

use crate::lines::Lines;

/// The widths that terminals have.
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=200;

/// Lines that fill the width by chance are few, or are copies of one line.
const ENOUGH_BREAKS: usize = 3;

/// A log is rarely exactly this wide by chance, so one break is enough.
const USUAL_WIDTHS: [usize; 4] = [80, 100, 120, 132];

/// [`continues`] knows only how the lines of Python's runners start and end, so other logs are left as they are.
const PYTHON_SIGNS: [&str; 5] = [" test session starts ", " test process starts ", "-\nRan ", ".py::", ") ... "];

const STATUSES: [&str; 7] = ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "FAIL"];

/// The offsets of the newlines that the terminal made, in order.
pub(super) fn breaks(text: &str) -> Vec<usize> {
    let Some(width) = widest(text).filter(|width| WIDTHS.contains(width)) else { return Vec::new() };
    let (mut breaks, mut distinct, mut runner_knew_width) = (Vec::new(), Vec::new(), false);
    let mut lines = Lines::new(text, 1);
    while let Some(line) = lines.next() {
        if line.text.len() < width || line.text.chars().count() != width {
            continue;
        }
        runner_knew_width |= line.text.starts_with("==") && line.text.contains(" test session starts =");
        if lines.peek().is_some_and(|next| continues(line.text, next.text)) {
            breaks.push(text.len() - lines.rest().len() - 1);
            if distinct.len() < ENOUGH_BREAKS && !distinct.contains(&line.text) {
                distinct.push(line.text);
            }
        }
    }
    let is_wrapped = runner_knew_width || USUAL_WIDTHS.contains(&width) || distinct.len() == ENOUGH_BREAKS;
    let is_pythons = || PYTHON_SIGNS.iter().any(|sign| memmem::find(text.as_bytes(), sign.as_bytes()).is_some());
    if is_wrapped && !breaks.is_empty() && is_pythons() { breaks } else { Vec::new() }
}

/// Moves each break to an end of its line, where it leaves an empty line and the numbering intact.
pub(super) fn rejoin(bytes: &mut [u8], breaks: &[usize]) {
    let mut pending = 0;
    for (index, &newline) in breaks.iter().enumerate() {
        let stop = memchr(b'\n', &bytes[newline + 1..]).map_or(bytes.len(), |found| newline + 1 + found);
        bytes.copy_within(newline + 1..stop, newline - pending);
        pending += 1;
        if breaks.get(index + 1) == Some(&stop) {
            continue;
        }
        let start = memrchr(b'\n', &bytes[..stop - pending]).map_or(0, |found| found + 1);
        let line = &mut bytes[start..stop];
        let length = line.len() - pending;
        line[length..].fill(b'\n');
        // Nothing may come between a test's name and its docstring or reason, or a rule and its heading.
        let is_heading =
            [&b"FAIL: "[..], b"ERROR: ", b"UNEXPECTED SUCCESS: "].iter().any(|word| line.starts_with(word));
        if line[..length].ends_with(b")") && !is_heading || line.starts_with(b"XFAIL ") {
            line.rotate_right(pending);
        }
        pending = 0;
    }
}

/// The width of the widest line, unless it is too wide for a terminal or no other line is as wide.
fn widest(text: &str) -> Option<usize> {
    let (mut width, mut shared, mut start) = (*WIDTHS.start() - 1, false, 0);
    let bytes = text.as_bytes();
    // Every line that ends within `width` of here is narrower, so jump to the last of them.
    while let Some(window) = bytes.get(start..start + width) {
        if let Some(newline) = memrchr(b'\n', window) {
            start += newline + 1;
            continue;
        }
        let line = Lines::new(&text[start..], 1).next()?.text;
        match line.chars().count() {
            columns if columns > *WIDTHS.end() => return None,
            columns if columns > width => (width, shared) = (columns, false),
            columns => shared |= columns == width,
        }
        start += line.len() + 1;
    }
    (shared || USUAL_WIDTHS.contains(&width)).then_some(width)
}

/// Whether `next` is the rest of `line`, which fills the width.
fn continues(line: &str, next: &str) -> bool {
    let is_rule = |text: &str| ["==", "--", "__", "!!", "_ _"].iter().any(|start| text.starts_with(start));
    let is_finished = is_rule(line)
        || ["%]", " ok", "[OK]", "[FAIL]"].iter().any(|end| line.ends_with(end))
        || line.starts_with("test") && line.ends_with(')') && !next.starts_with(' ')
        || line.starts_with("XFAIL ") && next.starts_with("  ");
    let first_word = next.split([' ', ':']).next().unwrap_or_default();
    let starts_afresh = next.is_empty()
        || next.starts_with("= ")
        || next.len() > 20 && is_rule(next) && next.as_bytes().first() == next.as_bytes().last()
        || STATUSES.contains(&first_word) && (next.contains("::") || !next.contains(']') || next.contains('['))
        || ["E   ", ">   ", "+ ", "  File \"", "Traceback ", "SUBFAIL"].iter().any(|start| next.starts_with(start))
        || first_word.starts_with("test") && next[first_word.len()..].starts_with(" (")
        || first_word.ends_with(".py") && (line.contains("::") || line.contains(".py "));
    !is_finished && !starts_afresh
}

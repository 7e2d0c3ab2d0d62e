//! Rejoins the lines of a section that a terminal broke at its right edge.
//!
//! Such a log has no line wider than the terminal, and a pile of lines exactly as wide that stop in
//! mid-word. A wrong join loses a result, so both signs are needed.

use bumpalo::Bump;
use memchr::{memchr, memrchr};

use crate::lines::Lines;
use crate::log::width::USUAL_WIDTHS;

/// Lines that fill the width by chance are few, or are copies of one line.
const ENOUGH_BREAKS: usize = 3;

const STATUSES: [&str; 7] = ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "FAIL"];

/// The same lines, of a log that is `width` wide, with each broken one whole. Their numbers stay.
pub(super) fn rejoined<'a>(lines: Lines<'a>, width: usize, arena: &'a Bump) -> Lines<'a> {
    let breaks = breaks(lines.rest(), width);
    if breaks.is_empty() {
        return lines;
    }
    let bytes = arena.alloc_slice_copy(lines.rest().as_bytes());
    rejoin(bytes, &breaks);
    str::from_utf8(bytes).map_or(lines, |text| Lines::new(text, lines.number()))
}

/// The offsets of the newlines that the terminal made, in order.
fn breaks(text: &str, width: usize) -> Vec<usize> {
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
    if is_wrapped { breaks } else { Vec::new() }
}

/// Moves each break to an end of its line, where it leaves an empty line and the numbering intact.
fn rejoin(bytes: &mut [u8], breaks: &[usize]) {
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

/// Whether `next` is the rest of `line`, which fills the width.
fn continues(line: &str, next: &str) -> bool {
    let is_rule = |text: &str| ["==", "--", "__", "!!", "_ _", "――"].iter().any(|start| text.starts_with(start));
    let is_finished = is_rule(line)
        || ["%]", " ok", "[OK]", "[FAIL]", "[ERROR]", "[SKIPPED]", "[TODO]", "[SUCCESS!?!]"].iter().any(|end| line.ends_with(end))
        // pytest-sugar ends a line with a bar: `33% ███▍`.
        || line.starts_with(' ') && line.trim_end_matches(|c| matches!(c, ' ' | '█'..='▏')).ends_with('%')
        || line.starts_with("test") && line.ends_with(')') && !next.starts_with(' ')
        || line.starts_with("XFAIL ") && next.starts_with("  ");
    if is_finished {
        return false;
    }
    let first_word = next.split([' ', ':']).next().unwrap_or_default();
    let starts_afresh = next.is_empty()
        || next.starts_with("= ")
        || next.len() > 20 && is_rule(next) && next.as_bytes().first() == next.as_bytes().last()
        || STATUSES.contains(&first_word) && (next.contains("::") || !next.contains(']') || next.contains('['))
        || ["E   ", ">   ", "+ ", "  File \"", "Traceback ", "SUBFAIL"].iter().any(|start| next.starts_with(start))
        || first_word.starts_with("test") && next[first_word.len()..].starts_with(" (")
        || first_word.ends_with(".py") && (line.contains("::") || line.contains(".py "));
    !starts_afresh
}

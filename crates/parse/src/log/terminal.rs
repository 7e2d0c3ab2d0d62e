//! Removes what was meant for a terminal: escape sequences, NULs and redrawn lines.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem, memrchr};

use super::keep;

const ESCAPE: u8 = 0x1b;

/// An unterminated title or link must not swallow the rest of its line.
const LONGEST_COMMAND: usize = 2048;

/// Removes escape sequences and NULs.
pub(super) fn strip_escapes(bytes: &mut Vec<u8>) {
    let (mut from, mut end) = (0, 0);
    while let Some(found) = memchr2(ESCAPE, 0, &bytes[from..]) {
        end = keep(bytes, from..from + found, end);
        from += found;
        while let Some(length) = control(&bytes[from..]) {
            from += length;
        }
    }
    let length = bytes.len();
    end = keep(bytes, from..length, end);
    bytes.truncate(end);
}

/// The length of the NUL or ECMA-48 sequence that starts `bytes`. It never takes in a newline.
fn control(bytes: &[u8]) -> Option<usize> {
    let through_final = |rest: &[u8], middle: std::ops::RangeInclusive<u8>| {
        let length = rest.iter().take_while(|byte| middle.contains(byte)).count();
        length + usize::from(matches!(rest.get(length), Some(0x30..=0x7e)))
    };
    Some(match bytes {
        [ESCAPE, b'[', rest @ ..] => 2 + through_final(rest, 0x20..=0x3f),
        [ESCAPE, b']' | b'_' | b'P', rest @ ..] => {
            match rest.iter().take(LONGEST_COMMAND).position(|byte| matches!(*byte, 7 | ESCAPE | b'\n')) {
                Some(stop) if rest[stop] != b'\n' => 2 + stop + usize::from(rest[stop] == 7),
                _ => 2,
            }
        }
        [ESCAPE, rest @ ..] => 1 + through_final(rest, 0x20..=0x2f),
        [0, ..] => 1,
        _ => return None,
    })
}

/// Ends lines with a bare newline, and leaves of a redrawn line what matters.
pub(super) fn apply_carriage_returns(bytes: &mut Vec<u8>) {
    if memchr(b'\n', bytes).is_none() {
        // Carriage returns are all the line ends that this file has.
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        return;
    }
    let (mut from, mut end) = (0, 0);
    while let Some(found) = memchr(b'\r', &bytes[from..]).map(|found| from + found) {
        if bytes.get(found + 1) == Some(&b'\n') {
            end = keep(bytes, from..found, end);
            from = found + 1;
            continue;
        }
        let start = memrchr(b'\n', &bytes[from..found]).map_or(from, |newline| from + newline + 1);
        let stop = memchr(b'\n', &bytes[found..]).map_or(bytes.len(), |newline| found + newline);
        let (first, last) = (start..found, last_frame(bytes, start..stop));
        let keeps_first = names_a_test(&bytes[first.clone()]) && !bytes[last.clone()].starts_with(&bytes[first]);
        end = keep(bytes, from..if keeps_first { found } else { start }, end);
        if keeps_first && last.start > found && bytes[end - 1] != b' ' {
            bytes[end] = b' ';
            end += 1;
        }
        end = keep(bytes, last, end);
        from = stop;
    }
    let length = bytes.len();
    end = keep(bytes, from..length, end);
    bytes.truncate(end);
}

/// What was drawn last on a line.
fn last_frame(bytes: &[u8], line: Range<usize>) -> Range<usize> {
    let stop = line.end - bytes[line.clone()].iter().rev().take_while(|byte| **byte == b'\r').count();
    memrchr(b'\r', &bytes[line.start..stop]).map_or(line.start, |found| line.start + found + 1)..stop
}

/// A test's own progress bar draws over the name that the runner has just printed.
fn names_a_test(frame: &[u8]) -> bool {
    frame.starts_with(b"test") || [&b"::"[..], b" ... "].iter().any(|sign| memmem::find(frame, sign).is_some())
}

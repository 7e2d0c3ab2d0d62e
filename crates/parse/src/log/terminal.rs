//! Removes what was meant for a terminal: escape sequences, NULs and redrawn lines.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memrchr};

use super::edit::keep;
use crate::lines::newlines;

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 7;

/// Removes escape sequences and NULs.
pub(super) fn without_escapes(text: Cow<'_, str>) -> Cow<'_, str> {
    let (mut plain, mut rest) = (String::new(), &*text);
    while let Some(start) = memchr2(ESCAPE, 0, rest.as_bytes()) {
        plain.reserve(rest.len());
        plain.push_str(&rest[..start]);
        let (sequence, after) = rest[start..].split_at(reach(&rest.as_bytes()[start..]));
        plain.extend(anstream::adapter::strip_str(sequence));
        rest = after;
    }
    if rest.len() == text.len() { text } else { Cow::Owned(plain + rest) }
}

/// How many bytes the sequence that starts `text` has at most.
///
/// None reaches past a newline, so one that was cut short costs no later line, or past a bell, with
/// which Buildkite ends its timestamps. A colour, `␛[32m`, ends at its `m`.
fn reach(text: &[u8]) -> usize {
    let is_colour = text.starts_with(b"\x1b[");
    let end = |(&byte, at): (&u8, usize)| match byte {
        b'\n' => Some(at),
        ESCAPE if is_colour => Some(at),
        b'm' if is_colour => Some(at + 1),
        BELL => Some(at + 1),
        _ => None,
    };
    text.iter().zip(0..).skip(1).find_map(end).unwrap_or(text.len())
}

/// Ends lines with a bare newline, and leaves of a redrawn line what was drawn last.
///
/// What such a line began with goes to `overdrawn`, with the line's number.
pub(super) fn apply_carriage_returns(bytes: &mut Vec<u8>, overdrawn: &mut Vec<(u32, String)>) {
    if memchr(b'\n', bytes).is_none() {
        // Carriage returns are all the line ends that this file has.
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        return;
    }
    let (mut from, mut end) = (0, 0);
    let (mut line, mut counted) = (1_u32, 0);
    while let Some(found) = memchr(b'\r', &bytes[from..]).map(|found| from + found) {
        if bytes.get(found + 1) == Some(&b'\n') {
            end = keep(bytes, from..found, end);
            from = found + 1;
            continue;
        }
        let start = memrchr(b'\n', &bytes[from..found]).map_or(from, |newline| from + newline + 1);
        let stop = memchr(b'\n', &bytes[found..]).map_or(bytes.len(), |newline| found + newline);
        let (first, last) = (start..found, last_frame(bytes, start..stop));
        let is_lost = !bytes[last.clone()].starts_with(&bytes[first.clone()]);
        let lost = is_lost.then(|| String::from_utf8_lossy(&bytes[first]).into_owned());
        end = keep(bytes, from..start, end);
        if let Some(lost) = lost {
            line = line.saturating_add(newlines(&bytes[counted..end]));
            counted = end;
            overdrawn.push((line, lost));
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

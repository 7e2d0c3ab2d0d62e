//! Removes the blanks that fill out each line of a log that was copied from a terminal.

use memchr::memchr_iter;

use super::edit::keep;

/// How many of the first lines decide whether a log is padded.
const SAMPLES: usize = 64;

/// Whether most lines end in a blank. Those that fill the terminal's width, such as rules, do not.
pub(super) fn is_present(bytes: &[u8]) -> bool {
    let ends = memchr_iter(b'\n', bytes).filter_map(|newline| bytes[..newline].last()).filter(|&&end| end != b'\n');
    let (mut lines, mut padded) = (0, 0);
    for end in ends.take(SAMPLES) {
        lines += 1;
        padded += usize::from(matches!(end, b' ' | b'\t'));
        if lines - padded > SAMPLES / 3 {
            return false;
        }
    }
    padded * 3 > lines * 2
}

/// Removes the blanks at the end of each line, but for one after ` ...`, where more was to follow.
pub(super) fn strip(bytes: &mut Vec<u8>) {
    let (mut from, mut end) = (0, 0);
    while let Some(length) = memchr::memchr(b'\n', &bytes[from..]) {
        let text = bytes[from..from + length].trim_ascii_end();
        let kept = length.min(text.len() + usize::from(text.ends_with(b" ...")));
        end = keep(bytes, from..from + kept, end);
        bytes[end] = b'\n';
        from += length + 1;
        end += 1;
    }
    let last = from..from + bytes[from..].trim_ascii_end().len();
    let end = keep(bytes, last, end);
    bytes.truncate(end);
}

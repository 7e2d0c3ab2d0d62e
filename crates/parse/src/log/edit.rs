//! Removes bytes from a text without copying it again.

use std::borrow::Cow;

/// Edits text in place, so that however many steps a log needs, it is copied once.
pub(super) fn edited(text: Cow<'_, str>, edit: impl FnOnce(&mut Vec<u8>)) -> Cow<'_, str> {
    let mut bytes = text.into_owned().into_bytes();
    edit(&mut bytes);
    Cow::Owned(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// Moves `bytes[kept]` down to `end`, and returns the new end of the text kept so far.
pub(super) fn keep(bytes: &mut [u8], kept: std::ops::Range<usize>, end: usize) -> usize {
    let length = kept.len();
    if kept.start != end && length > 0 {
        bytes.copy_within(kept, end);
    }
    end + length
}

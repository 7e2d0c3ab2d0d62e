//! Tells UTF-8, UTF-16 and binary data apart.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use memchr::memmem;

use super::DecodeError;

/// How much of a file decides what it is.
const SAMPLE: usize = 4096;

/// Decodes `bytes`, which are `utf8` if that is valid. A stray invalid byte becomes U+FFFD.
pub(super) fn decode<'a>(bytes: &'a [u8], utf8: Option<&'a str>) -> Result<Cow<'a, str>, DecodeError> {
    if let Some(encoding) = utf16(bytes) {
        let text = encoding.decode_with_bom_removal(bytes).0;
        return if is_binary(text.as_bytes()) { Err(DecodeError::Binary) } else { Ok(text) };
    }
    if is_binary(bytes) {
        return Err(DecodeError::Binary);
    }
    Ok(match utf8 {
        Some(text) => Cow::Borrowed(text.trim_start_matches('\u{feff}')),
        None => String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)),
    })
}

/// Without a byte order mark, UTF-16 shows as a NUL beside most characters, always on the same side.
fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [0xff, 0xfe, ..] => return Some(UTF_16LE),
        [0xfe, 0xff, ..] => return Some(UTF_16BE),
        _ => {}
    }
    let (units, _) = bytes[..bytes.len().min(256)].as_chunks::<2>();
    let mostly =
        |low: usize| 3 * units.iter().filter(|unit| unit[low] != 0 && unit[1 - low] == 0).count() > 2 * units.len();
    [UTF_16LE, UTF_16BE].into_iter().enumerate().find_map(|(low, encoding)| mostly(low).then_some(encoding))
}

/// Compressed or random bytes are one tenth control codes, and text in any encoding has next to none.
///
/// NULs count for nothing: a log that was rotated while open starts with a run of them.
fn is_binary(bytes: &[u8]) -> bool {
    let Some(first) = bytes.iter().position(|&byte| byte != 0) else { return !bytes.is_empty() };
    let sample = &bytes[first..bytes.len().min(first + SAMPLE)];
    let controls = sample.iter().map(|byte| u16::from(matches!(byte, 1..=6 | 0x10..=0x1a | 0x1c..=0x1f))).sum::<u16>();
    // A test may dump bytes into a log that is otherwise sound.
    let has_runner = || [&b" starts ====="[..], b"-----\nRan "].iter().any(|sign| memmem::find(bytes, sign).is_some());
    usize::from(controls) * 50 > sample.len() && !has_runner()
}

//! Bytes to text, for logs and datasets alike.

use std::borrow::Cow;

/// How many characters at each end of a file decide whether it is text.
const SAMPLE: usize = 256;

/// Decodes UTF-8, or the encoding that a byte-order mark names, and says whether any byte was invalid.
///
/// Valid UTF-8 is borrowed, without its mark. An invalid byte becomes U+FFFD, so ask [`is_text`] before trusting the result.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, had_invalid_bytes) = encoding_rs::UTF_8.decode(bytes);
    (text, had_invalid_bytes)
}

/// Whether what [`decode_text`] gave is text: it starts or ends with four readable characters in five.
///
/// Binary data does neither, nor does UTF-16 without a byte-order mark. A log in which a test dumped
/// bytes does, and so does one that was rotated while open, which starts with a run of NULs.
pub fn is_text(decoded: &str) -> bool {
    fn is_readable(sample: impl Iterator<Item = char>) -> bool {
        let is_stray = |c| matches!(c, '\0'..='\x06' | '\x0e'..='\x1a' | '\x1c'..='\x1f' | char::REPLACEMENT_CHARACTER);
        let (all, stray) =
            sample.take(SAMPLE).fold((0, 0), |(all, stray), c| (all + 1, stray + usize::from(is_stray(c))));
        all > 0 && stray * 5 <= all
    }
    let inner = decoded.trim_matches('\0');
    decoded.is_empty() || is_readable(inner.chars()) || is_readable(inner.chars().rev())
}

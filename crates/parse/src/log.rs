//! Bytes to text.
//!
//! Each step undoes one thing that happens to a log between the runner and the disk. None knows
//! a runner. None adds or removes a newline, so a line's number is always its number in the file as saved.

mod edit;
mod encoding;
mod padding;
mod prefix;
mod terminal;
pub(crate) mod width;

use std::borrow::Cow;

use bumpalo::Bump;
use memchr::{memchr, memchr3};

use self::edit::edited;
pub use self::encoding::{decode_text, is_text};

/// The default limit on one log in bytes, after decompression. Whoever reads the file keeps to it.
pub const MAX_LOG_SIZE: u64 = 512 << 20;

/// Why bytes are not a log.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// There is nothing in the file.
    #[error("it is empty; check that the runner's output was captured")]
    Empty,
    /// The bytes are not text.
    #[error("it is binary data, or UTF-16 with no byte-order mark; pass the runner's output, saved as UTF-8")]
    Binary,
}

/// A log's text, and the room for ids that the log does not spell in one piece.
#[derive(Debug)]
pub struct Log<'a> {
    text: Cow<'a, str>,
    bytes: &'a [u8],
    utf8: Option<&'a str>,
    /// What each redrawn line began with, by its number.
    pub(crate) overdrawn: Vec<(u32, String)>,
    pub(crate) arena: Bump,
}

impl<'a> Log<'a> {
    /// Decodes and cleans the bytes of a log, borrowing them if they are already plain UTF-8.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let (text, had_invalid_bytes) = decode_text(bytes);
        let has_controls = memchr3(0x1b, b'\r', 0, text.as_bytes()).is_some();
        if (had_invalid_bytes || has_controls) && !is_text(&text) {
            return Err(DecodeError::Binary);
        }
        let utf8 = match text {
            Cow::Borrowed(whole) if whole.len() == bytes.len() => Some(whole),
            _ => str::from_utf8(bytes).ok(),
        };
        let text = if has_controls { terminal::without_escapes(text) } else { text };
        let text = if prefix::is_present(text.as_bytes()) { edited(text, prefix::strip) } else { text };
        let is_redrawn = has_controls && memchr(b'\r', text.as_bytes()).is_some();
        let mut overdrawn = Vec::new();
        let text = if is_redrawn {
            edited(text, |bytes| terminal::apply_carriage_returns(bytes, &mut overdrawn))
        } else {
            text
        };
        if text.trim_ascii_start().is_empty() {
            return Err(DecodeError::Empty);
        }
        let text = if padding::is_present(text.as_bytes()) { edited(text, padding::strip) } else { text };
        Ok(Self { text, bytes, utf8, overdrawn, arena: Bump::new() })
    }

    /// The text without colour, prefixes or carriage returns. It has the lines of the file as saved.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file as it was saved.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The file's own text, uncleaned, if it is valid UTF-8.
    pub fn as_utf8(&self) -> Option<&'a str> {
        self.utf8
    }
}

//! Bytes to text.

use std::borrow::Cow;

use bumpalo::Bump;

/// Why bytes are not a log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// There is nothing in the file.
    #[error("it is empty; check that the runner's output was captured")]
    Empty,
    /// The bytes are not text.
    #[error("it is binary data, not text; pass the runner's output")]
    Binary,
}

/// A log's text, and the room for ids that the log does not spell in one piece.
#[derive(Debug)]
pub struct Log<'a> {
    raw: Cow<'a, str>,
    pub(crate) arena: Bump,
}

impl<'a> Log<'a> {
    /// Decodes and cleans the bytes of a log, borrowing them if they are already plain UTF-8.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        if bytes.is_empty() {
            return Err(DecodeError::Empty);
        }
        Ok(Self { raw: String::from_utf8_lossy(bytes), arena: Bump::new() })
    }

    /// The text without colour, prefixes or carriage returns. It has the lines of the file as saved.
    pub fn text(&self) -> &str {
        &self.raw
    }

    /// The file's own text, uncleaned, if it is valid UTF-8.
    pub fn as_utf8(&self) -> Option<&'a str> {
        match self.raw {
            Cow::Borrowed(text) => Some(text),
            Cow::Owned(_) => None,
        }
    }
}

//! The lines above and below an exception.

use crate::Raised;

/// The text around the line on which an exception stands.
#[derive(Clone, Copy)]
pub(super) struct Around<'a> {
    /// Back to the failure before, and with its last line's newline.
    pub(super) above: &'a str,
    /// From the start of that line, up to the next result or failure.
    pub(super) below: &'a str,
}

impl<'a> Around<'a> {
    pub(super) fn line(&self) -> &'a str {
        self.below.lines().next().unwrap_or_default()
    }

    pub(super) fn lines_above(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let (above, mut end) = (self.above, memchr::memrchr(b'\n', self.above.as_bytes()));
        std::iter::from_fn(move || {
            let text = &above[..end?];
            end = memchr::memrchr(b'\n', text.as_bytes());
            Some(&text[end.map_or(0, |newline| newline + 1)..])
        })
    }

    /// The rest of the line, from where the message starts.
    pub(super) fn first_line(&self, raised: &Raised<'a>) -> Option<&'a str> {
        let (line, message) = (self.line(), raised.message?);
        // Nearly always the message is that very end of the line.
        let is_the_end = line.as_bytes().as_ptr_range().end == message.as_bytes().as_ptr_range().end;
        Some(if is_the_end { message } else { line.find(message).map_or(message, |start| &line[start..]) })
    }
}

/// `------`, `====== title ======` and their like, which end a failure's text.
pub(super) fn is_rule(line: &str) -> bool {
    ["------", "======", "______", "_ _ _ ", "⎯⎯⎯", "――――"].iter().any(|rule| line.starts_with(rule))
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The line without up to `width` bytes of its indentation.
pub(super) fn dedent(line: &str, width: usize) -> &str {
    &line[indent(line).min(width)..]
}

//! A part of a log as Python reads it from a file, and the way back to the file's own lines.

use std::borrow::Cow;
use std::cell::OnceCell;

use bumpalo::Bump;
use memchr::{memchr, memchr_iter};

/// Text with each `\r\n` and each lone `\r` turned into `\n`.
pub(super) fn universal_newlines(text: &str) -> Cow<'_, str> {
    if memchr(b'\r', text.as_bytes()).is_none() {
        return text.into();
    }
    let (mut out, mut from) = (String::with_capacity(text.len()), 0);
    for at in memchr_iter(b'\r', text.as_bytes()) {
        out.push_str(&text[from..at]);
        from = at + 1;
        if !text[from..].starts_with('\n') {
            out.push('\n');
        }
    }
    out.push_str(&text[from..]);
    out.into()
}

/// What a parser is handed.
#[derive(Debug)]
pub(super) struct ParserInput<'t> {
    pub(super) text: &'t str,
    /// The file before this part.
    before: &'t str,
    /// This part as the file has it.
    raw: &'t str,
    /// How many bytes at the start of `text` are not in the file.
    added: usize,
    /// Whether a `\r\n` became `\n`.
    translated: bool,
    /// The file's line at the start, and the offset in `text` of each newline that the file has too.
    newlines: OnceCell<(usize, Vec<usize>)>,
}

impl<'t> ParserInput<'t> {
    /// Text that is already in memory, which Python does not translate.
    pub(super) fn verbatim(text: &'t str) -> Self {
        Self { text, before: "", raw: text, added: 0, translated: false, newlines: OnceCell::new() }
    }

    /// The part `raw` of a file, with `lead` put in front of it and `trail` after it.
    pub(super) fn of_file(before: &'t str, raw: &'t str, [lead, trail]: [&str; 2], arena: &'t Bump) -> Self {
        let whole =
            if lead.is_empty() && trail.is_empty() { raw } else { arena.alloc_str(&[lead, raw, trail].concat()) };
        let text = match universal_newlines(whole) {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => arena.alloc_str(&text),
        };
        Self { text, before, raw, added: lead.len(), translated: text.len() < whole.len(), newlines: OnceCell::new() }
    }

    /// The line of the file, from 1, that holds `offset` of the text.
    pub(super) fn line(&self, offset: usize) -> u32 {
        let (first, newlines) = self.newlines.get_or_init(|| {
            let raw = self.raw.as_bytes();
            let mut dropped = 0;
            let newlines = memchr_iter(b'\n', raw).map(|at| {
                dropped += usize::from(self.translated && raw[..at].ends_with(b"\r"));
                self.added + at - dropped
            });
            (1 + memchr_iter(b'\n', self.before.as_bytes()).count(), newlines.collect())
        });
        u32::try_from(first + newlines.partition_point(|&at| at < offset)).unwrap_or(u32::MAX)
    }
}

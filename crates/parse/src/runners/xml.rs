//! XML that starts on some line of a log, as a stream of events.

use bumpalo::Bump;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::Input;
use crate::lines::{Line, newlines};

/// The events from the first of an input's lines on, each with the line on which it starts. Damage ends them.
pub(super) struct Events<'a> {
    reader: quick_xml::Reader<&'a [u8]>,
    /// The text after the last event.
    pub(super) rest: &'a str,
    /// The line on which `rest` starts. Only its number matters.
    pub(super) line: Line<'a>,
}

impl<'a> Events<'a> {
    pub(super) fn new(input: Input<'a, '_>) -> Option<Self> {
        let line = *input.lines.first()?;
        let rest = input.text_from(&line);
        Some(Self { reader: quick_xml::Reader::from_str(rest), rest, line })
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = (Event<'a>, Line<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let (before, start) = (self.reader.buffer_position(), self.line);
        let event = self.reader.read_event();
        // A comment that never ends takes all the rest, which is then not searched again from each later line.
        let length = usize::try_from(self.reader.buffer_position().saturating_sub(before)).unwrap_or(usize::MAX);
        let (read, rest) = self.rest.split_at(self.rest.floor_char_boundary(length));
        self.rest = rest;
        self.line.number = start.number.saturating_add(newlines(read.as_bytes()));
        Some((event.ok().filter(|event| *event != Event::Eof)?, start))
    }
}

/// The value of an attribute, unless it is blank.
pub(super) fn attribute<'a>(tag: &BytesStart<'_>, name: &str, arena: &'a Bump) -> Option<&'a str> {
    // The check for repeated names would take time quadratic in their number.
    let found = tag.attributes().with_checks(false).map_while(Result::ok).find(|found| found.key.0 == name)?;
    let value = unescape(&found.value).unwrap_or(found.value.clone());
    Some(&*arena.alloc_str(value.trim())).filter(|value| !value.is_empty())
}

/// Adds the characters of an event, if it has any, to `text`.
pub(super) fn push_text(event: &Event<'_>, text: &mut String) {
    match event {
        Event::Text(more) => text.push_str(more),
        Event::CData(more) => text.push_str(more),
        Event::GeneralRef(name) => text.push_str(&unescape(&format!("&{};", &**name)).unwrap_or_default()),
        _ => {}
    }
}

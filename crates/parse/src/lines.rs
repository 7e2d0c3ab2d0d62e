//! A cursor over numbered lines, which can jump over text that cannot matter.

use memchr::memmem::{self, Finder};
use memchr::{memchr, memchr_iter, memrchr};

/// What a nom parser of a line gives. A line that does not match is output, so the error says nothing.
pub(crate) type Parsed<'a, T> = nom::IResult<&'a str, T, ()>;

/// A loop without branches over this many bytes compiles to vector instructions.
const BLOCK: usize = 128;

/// How many newlines `bytes` has.
pub(crate) fn newlines(bytes: &[u8]) -> u32 {
    u32::try_from(bytecount::count(bytes, b'\n')).unwrap_or(u32::MAX)
}

/// Whether the text holds any of the literals.
pub(crate) fn holds_any(text: &str, literals: &[&str]) -> bool {
    // Setting up the quicker search costs more than it saves on a short text.
    let holds = |literal: &str| match text.len() {
        ..2048 => text.contains(literal),
        _ => memmem::find(text.as_bytes(), literal.as_bytes()).is_some(),
    };
    literals.iter().any(|literal| holds(literal))
}

/// One line, without its newline.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    pub(crate) text: &'a str,
    /// From 1, in the file as saved.
    pub(crate) number: u32,
    /// False for a last line that was cut before its newline.
    pub(crate) whole: bool,
}

/// The lines of a part of a log.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lines<'a> {
    rest: &'a str,
    number: u32,
}

impl<'a> Lines<'a> {
    /// `first` is the number of the line on which `text` starts.
    pub(crate) fn new(text: &'a str, first: u32) -> Self {
        Self { rest: text, number: first }
    }

    /// The text not yet read.
    pub(crate) fn rest(&self) -> &'a str {
        self.rest
    }

    /// The number of the next line.
    pub(crate) fn number(&self) -> u32 {
        self.number
    }

    /// The number of the last line.
    pub(crate) fn last_number(&self) -> u32 {
        let bytes = self.rest.as_bytes();
        self.number.saturating_add(newlines(bytes)).saturating_sub(bytes.last().is_none_or(|&end| end == b'\n').into())
    }

    /// The next line, without moving past it.
    pub(crate) fn peek(&self) -> Option<Line<'a>> {
        { *self }.next()
    }

    /// The lines before byte `offset` of [`Self::rest`], or all of them if no character starts there.
    pub(crate) fn until(&self, offset: usize) -> Self {
        Self { rest: self.rest.get(..offset).unwrap_or(self.rest), number: self.number }
    }

    /// Moves to the start of the line that holds byte `offset` of [`Self::rest`].
    pub(crate) fn skip_to(&mut self, offset: usize) {
        let before = self.rest.as_bytes().get(..offset).unwrap_or(self.rest.as_bytes());
        let Some(newline) = memrchr(b'\n', before) else { return };
        self.number = self.number.saturating_add(newlines(before));
        self.rest = &self.rest[newline + 1..];
    }

    /// Moves past most of a run of lines that start with a space, and past no other line.
    pub(crate) fn skip_indented(&mut self) {
        let Some((b' ', seconds)) = self.rest.as_bytes().split_first() else { return };
        let (firsts, seconds) = (self.rest.as_bytes().as_chunks::<BLOCK>().0, seconds.as_chunks::<BLOCK>().0);
        let is_indented = |(firsts, seconds): &(&[u8; BLOCK], &[u8; BLOCK])| {
            let is_flush = |at: usize| u8::from(firsts[at] == b'\n') & u8::from(seconds[at] != b' ');
            (0..BLOCK).map(is_flush).fold(0, |any, flush| any | flush) == 0
        };
        self.skip_to(firsts.iter().zip(seconds).take_while(is_indented).count() * BLOCK);
    }

    /// Moves to the line after line `number`, if that is ahead.
    pub(crate) fn skip_past(&mut self, number: u32) {
        let Some(mut ahead) = number.checked_sub(self.number) else { return };
        // Counting newlines is far quicker than finding each.
        let (bytes, mut skipped) = (self.rest.as_bytes(), 0);
        for size in [32 * BLOCK, 2 * BLOCK] {
            while let Some(block) = bytes.get(skipped..skipped + size).filter(|_| ahead as usize * 64 > size) {
                let Some(left) = ahead.checked_sub(newlines(block)) else { break };
                ahead = left;
                skipped += size;
            }
        }
        let end = memchr_iter(b'\n', &bytes[skipped..]).nth(ahead as usize).map(|end| skipped + end);
        self.rest = end.map_or("", |end| &self.rest[end + 1..]);
        self.number = number.saturating_add(1);
    }

    /// Moves to line `number`, if that is ahead, and gives the lines that it moved past.
    pub(crate) fn split_before(&mut self, number: u32) -> Self {
        let from = *self;
        self.skip_past(number.saturating_sub(1));
        from.until(from.rest.len() - self.rest.len())
    }

    /// The lines before, between and after these spans, each of which is a first and a last line.
    pub(crate) fn outside(mut self, spans: impl IntoIterator<Item = (u32, u32)>) -> Vec<Self> {
        let mut spans: Vec<_> = spans.into_iter().collect();
        spans.sort_unstable();
        let mut gaps = Vec::new();
        for (first, last) in spans {
            gaps.push(self.split_before(first));
            self.skip_past(last);
        }
        gaps.push(self);
        gaps
    }

    /// Reads the next line that holds `needle`, and stays put if there is none.
    pub(crate) fn next_with(&mut self, needle: &Finder<'_>) -> Option<Line<'a>> {
        self.skip_to(needle.find(self.rest.as_bytes())?);
        self.next()
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let (text, rest, whole) = match memchr(b'\n', self.rest.as_bytes()) {
            Some(end) => (&self.rest[..end], &self.rest[end + 1..], true),
            None => (self.rest, "", false),
        };
        let line = Line { text, number: self.number, whole };
        self.rest = rest;
        self.number = self.number.saturating_add(1);
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::Lines;

    #[test]
    fn skipping_lands_where_reading_would() {
        let text: String = (0..3_000).map(|number| "é".repeat(number * number % 97) + "\n").collect();
        for number in [0, 1, 2, 5, 64, 65, 777, 2_999, 3_000, 9_000] {
            let mut lines = Lines::new(&text, 1);
            lines.skip_past(number);
            let rest: String = text.split_inclusive('\n').skip(number as usize).collect();
            assert_eq!((lines.rest(), lines.number()), (rest.as_str(), number + 1));
        }
    }
}

//! JSON reports, alone in a file or printed into a log.
//!
//! A report is read one test at a time. So a large one is never held as a tree, each test has its own line, and
//! one that was cut keeps the tests before the cut.

pub(crate) mod ctrf;
pub(crate) mod jest;
pub(crate) mod mocha;
pub(crate) mod pytest;

use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::trace::describe;
use super::{Count, Framework, Input, Placement, Run, Runner, holds_any, raised_at};
use crate::Raised;
use crate::lines::Line;

/// How far into a report its signature may be, in bytes.
const HEAD: usize = 2048;

/// One format of report.
pub(crate) struct Format {
    framework: Framework<'static>,
    /// The keys that its writer starts with, in their quotes. They find a report that is cut, or follows other text.
    first_keys: &'static [&'static str],
    /// Keys near its start, any of which tells it from other JSON.
    signatures: &'static [&'static str],
    /// Whether an outermost object with these keys is such a report, for one whose keys come in another order.
    has_keys: fn(&[&str]) -> bool,
    /// Reads the fields of the outermost object. None if that is damaged.
    read: for<'a> fn(&mut Document<'a, '_>, &mut Run<'a>) -> Option<()>,
}

impl Format {
    /// Where the first key is: after a brace anywhere in the line or, in an indented report, at its start.
    fn start(&self, line: &str) -> Option<usize> {
        let is_key = |at: &usize| self.first_keys.iter().any(|key| line[*at..].starts_with(key));
        let after_spaces = |at: usize| line.len() - line[at..].trim_start().len();
        // A long line is a report of some other format, with many braces.
        let braces = line.match_indices('{').map(|(at, _)| at + 1).take(8);
        [0].into_iter().chain(braces).map(after_spaces).find(is_key)
    }

    /// Whether the fields at `document`'s place start as this format's writer starts them.
    fn starts_as_usual(&self, document: &Document<'_, '_>) -> bool {
        let text = document.rest().trim_start();
        self.first_keys.iter().any(|key| text.starts_with(key))
            && holds_any(&text[..text.floor_char_boundary(HEAD)], self.signatures)
    }

    /// Whether the fields at `document`'s place are this format's, in any order. Nothing past byte `end` is read.
    fn has_own_keys(&self, document: &Document<'_, '_>, end: usize) -> bool {
        let mut ahead = Document { text: &document.text[..end], ..*document };
        let mut keys = Vec::new();
        ahead.fields(|ahead, key| {
            keys.push(key);
            ahead.skip()
        });
        let text = ahead.text.get(document.at..ahead.at).unwrap_or_default();
        (self.has_keys)(&keys) && holds_any(text, self.signatures)
    }
}

impl Runner for Format {
    fn framework(&self) -> Framework<'_> {
        // A report names every test, whatever the console needs for that.
        Framework { flag: None, ..self.framework }
    }

    fn placement(&self) -> Placement {
        Placement::Report
    }

    fn signs(&self) -> Vec<&str> {
        self.signatures.to_vec()
    }

    fn opens(&self, line: &str) -> bool {
        line.starts_with('{') || self.start(line).is_some()
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        let Some(&first) = input.lines.first() else { return Vec::new() };
        let mut document = Document { input, text: input.text_from(&first), at: 0, line: first };
        // Only a brace at the margin is searched from, and only up to the next, so that the search is linear.
        let is_at_margin = first.text.starts_with('{');
        let next_at_margin = || memmem::find(document.text.as_bytes(), b"\n{").unwrap_or(document.text.len());
        let end = if is_at_margin { next_at_margin() } else { 0 };
        let is_own = |document: &Document<'_, '_>| {
            self.starts_as_usual(document) || document.at <= end && self.has_own_keys(document, end)
        };
        let mut runs = Vec::new();
        let outermost = Some(1).filter(|&at| is_at_margin && is_own(&Document { at, ..document }));
        let usual = || self.start(first.text).filter(|&at| self.starts_as_usual(&Document { at, ..document }));
        let mut start = outermost.or_else(usual);
        while let Some(at) = start {
            let mut run = input.new_run();
            document.at = at;
            let is_usual = self.starts_as_usual(&document);
            run.claim(&document.locate(at));
            let is_whole = (self.read)(&mut document, &mut run).is_some();
            let last = document.locate(document.at.saturating_sub(1));
            run.claim(&last);
            run.closed = is_whole.then_some(last.number);
            // Other JSON may have the same keys, and no tests under them.
            if is_usual || run.count != Count::default() || !run.rows.is_empty() {
                runs.push(run);
            }
            // `cat *.json` puts reports that end in no newline on one line.
            let has_next = is_whole && document.rest().starts_with('{');
            start = Some(document.at + 1).filter(|&at| has_next && is_own(&Document { at, ..document }));
        }
        runs
    }
}

/// A value that should be a string. It is decoded only when it is wanted, and any other value reads as empty.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Text<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Text<'a> {
    /// The string, without the colours that runners leave in their messages.
    pub(super) fn get(self, arena: &'a bumpalo::Bump) -> &'a str {
        let quoted = self.0.map_or("", RawValue::get);
        let spelt = quoted.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or_default();
        if !spelt.contains('\\') {
            return spelt;
        }
        // JavaScript may write half of a surrogate pair, which no Rust string can hold.
        let Ok(text) = serde_json::from_str::<String>(quoted) else { return spelt };
        match text.contains('\x1b') {
            true => arena.alloc_str(&anstream::adapter::strip_str(&text).to_string()),
            false => arena.alloc_str(&text),
        }
    }

    /// The strings of a list, or the one string.
    fn list(self) -> Vec<Self> {
        let list = self.0.map(RawValue::get).filter(|raw| raw.starts_with('['));
        list.and_then(|list| serde_json::from_str(list).ok()).unwrap_or_else(|| vec![self])
    }
}

/// A place in a report. Each method reads past one value, and gives None if the text there is not such a value.
#[derive(Clone, Copy)]
struct Document<'a, 'l> {
    input: Input<'a, 'l>,
    text: &'a str,
    at: usize,
    /// The line on which the last value started.
    line: Line<'a>,
}

impl<'a> Document<'a, '_> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn locate(&self, offset: usize) -> Line<'a> {
        self.input.line_at(offset).unwrap_or(self.line)
    }

    fn take(&mut self, punctuation: char) -> Option<()> {
        self.at = self.text.len() - self.rest().trim_start().strip_prefix(punctuation)?.len();
        Some(())
    }

    fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let rest = self.rest().trim_start();
        let start = self.text.len() - rest.len();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        match values.next()? {
            Ok(value) => {
                self.line = self.locate(start);
                self.at = start + values.byte_offset();
                Some(value)
            }
            Err(damage) => {
                // The lines before the damage are the report's. That line may be the start of something else.
                let sound =
                    rest.split_inclusive('\n').take(damage.line().saturating_sub(1)).map(str::len).sum::<usize>();
                self.at = if sound > 0 { start + sound } else { self.at };
                None
            }
        }
    }

    fn skip(&mut self) -> Option<()> {
        self.value::<IgnoredAny>().map(drop)
    }

    /// Reads an object whose brace is already read. `field` reads the value of each key.
    fn fields(&mut self, mut field: impl FnMut(&mut Self, &'a str) -> Option<()>) -> Option<()> {
        self.until('}', |document| {
            let key = document.value::<Text<'_>>()?.get(document.input.arena);
            document.take(':')?;
            field(document, key)
        })
    }

    fn object(&mut self, field: impl FnMut(&mut Self, &'a str) -> Option<()>) -> Option<()> {
        self.take('{')?;
        self.fields(field)
    }

    fn array(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.take('[')?;
        self.until(']', item)
    }

    fn until(&mut self, end: char, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.take(end).or_else(|| {
            item(self)?;
            while self.take(',').is_some() {
                item(self)?;
            }
            self.take(end)
        })
    }

    fn text(&self, text: Text<'a>) -> &'a str {
        text.get(self.input.arena)
    }

    /// What a message and its stack say, placed at the last value.
    fn raised(&self, texts: impl IntoIterator<Item = Text<'a>>) -> Raised<'a> {
        let mut raised = raised_at(&self.line);
        let texts: Vec<_> = texts.into_iter().map(|text| self.text(text)).collect();
        // A stack usually starts with the message again.
        raised.printed = texts.iter().copied().max_by_key(|text| text.len());
        let lines = texts.iter().flat_map(|text| text.lines());
        lines
            .filter(|text| !text.trim_start().starts_with('●'))
            .for_each(|text| describe(&mut raised, &Line { text, ..self.line }));
        raised
    }
}

fn seconds(millis: Option<f64>) -> Option<f64> {
    millis.map(|millis| millis / 1000.0)
}

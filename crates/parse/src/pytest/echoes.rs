//! Finds the lines that look like results and were not read as such.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::layout::Session;
use super::{entry, outcome};
use crate::Echo;
use crate::lines::Lines;
use crate::run::Run;

static ID: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("::"));

/// The echoes in `lines`, outside the sorted byte ranges of `results`.
pub(super) fn find<'a>(
    lines: Lines<'a>,
    sessions: &[Session<'a>],
    results: &[Range<usize>],
    runs: &[Run<'a>],
) -> Vec<Echo<'a>> {
    let (text, mut echoes, mut cursor) = (lines.rest(), Vec::new(), lines);
    let mut nested = sessions.iter().flat_map(|session| &session.nested).peekable();
    let mut real: Option<foldhash::HashSet<&str>> = None;
    let mut results = results.iter().peekable();
    let mut from = 0;
    while let Some(found) = ID.find(&text.as_bytes()[from..]).map(|found| from + found) {
        while results.next_if(|range| range.end <= found).is_some() {}
        while nested.next_if(|span| span.end.offset <= found).is_some() {}
        let is_nested = nested.peek().is_some_and(|span| span.start.offset <= found);
        if let Some(range) = results.peek().filter(|range| range.contains(&found) && !is_nested) {
            from = nested.peek().map_or(range.end, |span| span.start.offset.min(range.end));
            continue;
        }
        let start = memchr::memrchr(b'\n', &text.as_bytes()[..found]).map_or(0, |newline| newline + 1);
        from = memchr::memchr(b'\n', &text.as_bytes()[found..]).map_or(text.len(), |newline| found + newline);
        let line = &text[start..from];
        // The summary of warnings lists ids alone, which have no room for a status.
        if memchr::memchr(b' ', line.as_bytes()).is_none() {
            continue;
        }
        let in_summary = || {
            outcome::status_first(line)
                .and_then(|(rest, verdict)| entry::summary_entry(rest, verdict.word, &mut |_| false))
        };
        let id = in_summary().map(|(id, _)| id).or_else(|| {
            // A nested test may have its status further down. Any other progress line that names a real test is its own.
            let named =
                outcome::test_line(line).filter(|named| named.verdict.is_some() || is_nested && line.ends_with(' '));
            let id = named.map(|named| named.id).or_else(|| outcome::worker_line(line).map(|(id, _)| id))?;
            let real =
                real.get_or_insert_with(|| runs.iter().flat_map(|run| &run.rows).map(|row| row.test.id).collect());
            (is_nested || !real.contains(id)).then_some(id)
        });
        if let Some(id) = id {
            cursor.skip_to(start - (text.len() - cursor.rest().len()));
            echoes.push(Echo { id, line: cursor.number(), nested: is_nested });
        }
    }
    echoes
}

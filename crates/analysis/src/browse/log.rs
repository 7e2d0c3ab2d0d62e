//! A log of any size, a page at a time, and the search for words in it.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::Result;
use crate::error::refuse;

/// A page ends at whichever of these comes first. A longer line goes on in the next.
const PAGE_LINES: usize = 2_000;
const PAGE_BYTES: usize = 400_000;
/// How much of a line is shown on either side of a match.
const AROUND: usize = 200;
const MOST_WORDS: usize = 16;

/// Words that must all occur, in any order and any letter case.
#[derive(Debug)]
pub struct Search {
    text: String,
    words: Vec<Regex>,
}

impl Search {
    /// The words of a text.
    pub fn new(text: &str) -> Result<Self> {
        let words = text.split_whitespace().take(MOST_WORDS + 1);
        match words.map(|word| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build()).collect() {
            Ok::<Vec<_>, _>(words) if words.len() <= MOST_WORDS => Ok(Self { text: text.to_owned(), words }),
            _ => refuse!("the search is too long; give at most {MOST_WORDS} short words"),
        }
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split_whitespace()
    }

    /// Whether it has no word.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether each word is in one of `texts`.
    pub fn matches(&self, texts: &[&str]) -> bool {
        self.words.iter().all(|word| texts.iter().any(|text| word.is_match(text)))
    }

    /// `text` in pieces, each with whether it is one of the words.
    pub fn pieces<'a>(&self, text: &'a str) -> Vec<(&'a str, bool)> {
        let mut found: Vec<_> = self.words.iter().flat_map(|word| word.find_iter(text)).map(|it| it.range()).collect();
        found.sort_by_key(|range| range.start);
        let mut pieces = Vec::new();
        let mut done = 0;
        for Range { start, end } in found {
            if end > done {
                pieces.extend([(&text[done..start.max(done)], false), (&text[start.max(done)..end], true)]);
                done = end;
            }
        }
        pieces.push((&text[done..], false));
        pieces
    }
}

/// A log's clean text.
#[derive(Debug)]
pub struct PagedLog {
    text: String,
    /// Where each page starts, and the number of the line there.
    starts: Vec<(usize, usize)>,
    lines: usize,
}

/// A line that has all the words of a search.
#[derive(Debug, PartialEq, Eq)]
pub struct LogMatch<'a> {
    /// Its number, from 1.
    pub line: usize,
    /// The page of the match, from 0.
    pub page: usize,
    /// The line, or the part of a long one around the match.
    pub text: &'a str,
}

fn newlines(text: &str) -> memchr::Memchr<'_> {
    memchr::memchr_iter(b'\n', text.as_bytes())
}

impl PagedLog {
    pub(super) fn new(text: String) -> Self {
        let mut starts = Vec::new();
        let mut start = 0;
        let mut line = 1;
        while start < text.len() {
            starts.push((start, line));
            let room = &text[start..text.floor_char_boundary(start + PAGE_BYTES)];
            let whole = newlines(room).take(PAGE_LINES).enumerate().last();
            let (lines, length) = whole.map_or((0, room.len()), |(count, end)| (count + 1, end + 1));
            let is_the_rest = lines < PAGE_LINES && start + room.len() == text.len();
            start = if is_the_rest { text.len() } else { start + length };
            line += lines;
        }
        Self { lines: line - usize::from(text.is_empty() || text.ends_with('\n')), text, starts }
    }

    /// All of it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How many lines it has.
    pub fn lines(&self) -> usize {
        self.lines
    }

    /// How many pages it has.
    pub fn pages(&self) -> usize {
        self.starts.len()
    }

    /// The page on which a line starts, from 0.
    pub fn page_of(&self, line: usize) -> usize {
        let later = self.starts.partition_point(|&(_, first)| first < line);
        if self.starts.get(later).is_some_and(|&(_, first)| first == line) { later } else { later.saturating_sub(1) }
    }

    /// The lines of a page, each with its number.
    pub fn page(&self, page: usize) -> impl Iterator<Item = (usize, &str)> {
        let start = |page: usize| self.starts.get(page).copied().unwrap_or((self.text.len(), 0));
        let (from, first) = start(page);
        let (to, _) = start(page.saturating_add(1));
        (first..).zip(self.text[from..to].split_terminator('\n'))
    }

    /// The lines that have every word.
    pub fn find<'a>(&'a self, search: &'a Search) -> impl Iterator<Item = LogMatch<'a>> {
        let longest = search.words.iter().max_by_key(|word| word.as_str().len());
        // `line` is the number of the line that starts at `from`.
        let mut from = 0;
        let mut line = 1;
        std::iter::from_fn(move || {
            loop {
                let rest = self.text.get(from..)?;
                let found = longest?.find(rest)?;
                let start = rest[..found.start()].rfind('\n').map_or(0, |at| at + 1);
                let end = newlines(&rest[found.end()..]).next().map_or(rest.len(), |at| found.end() + at);
                let number = line + newlines(&rest[..start]).count();
                let at = from + found.start();
                from += end + 1;
                line = number + 1;
                if search.words.len() == 1 || search.matches(&[&rest[start..end]]) {
                    let left = rest.floor_char_boundary(found.start().saturating_sub(AROUND)).max(start);
                    let right = rest.floor_char_boundary(found.end() + AROUND).min(end);
                    let page = self.starts.partition_point(|&(start, _)| start <= at) - 1;
                    return Some(LogMatch { line: number, page, text: &rest[left..right] });
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_hold_every_line_once_and_a_huge_line_goes_on() {
        let huge = "é".repeat(PAGE_BYTES);
        let log = PagedLog::new(format!("{}{huge}needle\nlast", "short\n".repeat(PAGE_LINES + 1)));

        let pages = (0..log.pages()).map(|page| log.page(page).map(|(number, _)| number).collect::<Vec<_>>());
        assert_eq!(pages.skip(1).collect::<Vec<_>>(), [&[2001][..], &[2002], &[2002], &[2002, 2003]]);
        let joined: String = (0..log.pages()).flat_map(|page| log.page(page)).map(|(_, text)| text).collect();
        assert_eq!(joined, log.text().replace('\n', ""));
        assert_eq!([1, 2000, 2001, 2002, 2003, 9999].map(|line| log.page_of(line)), [0, 0, 1, 2, 4, 4]);
        assert_eq!(log.lines(), 2003);
        let search = Search::new("NEEDLE").unwrap();
        assert_eq!(log.find(&search).map(|it| (it.line, it.page, it.text.len())).collect::<Vec<_>>(), [(2002, 4, 206)]);
    }

    #[test]
    fn a_line_must_have_every_word_in_any_order_and_case() {
        let log = PagedLog::new("KeyError: tax\nkeyerror\n\ntax (a KEYERROR)\n".to_owned());
        let lines = |words| log.find(&Search::new(words).unwrap()).map(|it| it.line).collect::<Vec<_>>();

        assert_eq!([lines("tax keyerror"), lines("(a"), lines(" ")], [vec![1, 4], vec![4], vec![]]);
        let pieces = Search::new("ab bc").unwrap().pieces("xABCx");
        assert_eq!(pieces, [("x", false), ("AB", true), ("", false), ("C", true), ("x", false)]);
    }
}

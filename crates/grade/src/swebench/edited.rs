//! Text that a parser has cut pieces from, and the way back to where the rest came from.

use std::sync::LazyLock;

use regex::Regex;

use super::python::pattern;

/// A terminal's control sequence, or an escape of two characters.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\x1b(?:\[[\x30-\x3f]*[\x20-\x2f]*[\x40-\x7e]|[\x40-\x5a\x5c-\x5f])"));

/// A copy of the parser's input with pieces cut out.
#[derive(Debug, Default)]
pub(super) struct Edited {
    pub(super) text: String,
    /// For each round of cuts: where each piece that was kept starts, after the round and before it.
    rounds: Vec<Vec<(usize, usize)>>,
}

impl Edited {
    /// `input` without its colour codes, as the official `ansi_escape` gives it.
    pub(super) fn without_escapes(input: &str) -> Self {
        let mut edited = Self { text: input.to_owned(), rounds: Vec::new() };
        edited.remove(&ESCAPE);
        edited
    }

    /// Cuts out each match.
    pub(super) fn remove(&mut self, unwanted: &Regex) {
        self.rebuild(|text| unwanted.split(text).collect());
    }

    /// Keeps the slices of the text that `choose` picks, one after another.
    pub(super) fn rebuild(&mut self, choose: impl FnOnce(&str) -> Vec<&str>) {
        let (mut text, mut starts) = (String::with_capacity(self.text.len()), Vec::new());
        for piece in choose(&self.text) {
            starts.push((text.len(), offset_in(&self.text, piece)));
            text.push_str(piece);
        }
        self.text = text;
        self.rounds.push(starts);
    }

    /// The offset in the parser's input at which `piece`, a slice of the text, starts.
    pub(super) fn origin(&self, piece: &str) -> usize {
        self.rounds.iter().rev().fold(offset_in(&self.text, piece), |offset, starts| {
            let before = &starts[..starts.partition_point(|&(start, _)| start <= offset)];
            before.last().map_or(0, |(start, was)| was + (offset - start))
        })
    }
}

/// Where `piece`, a slice of `text`, starts.
pub(super) fn offset_in(text: &str, piece: &str) -> usize {
    piece.as_ptr().addr().saturating_sub(text.as_ptr().addr())
}

//! The dict that an official parser fills.

use std::borrow::Cow;
use std::cell::Cell;

use bumpalo::Bump;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Raises;
use super::python::join_words;

pub(super) const PASSED: &str = "PASSED";
pub(super) const FAILED: &str = "FAILED";
pub(super) const ERROR: &str = "ERROR";
pub(super) const SKIPPED: &str = "SKIPPED";
pub(super) const XFAIL: &str = "XFAIL";

/// A long suite's name is repeated in each of its tests', so a small log could spell more than memory holds.
const MAX_JOINED_BYTES: usize = 256 << 20;

/// The status of the first of `words` that `text` starts with, and the text after that word.
#[inline]
pub(super) fn leading_status<'t>(text: &'t str, words: &[(&str, &'static str)]) -> Option<(&'static str, &'t str)> {
    words.iter().find_map(|&(word, status)| Some((status, text.strip_prefix(word)?)))
}

/// A status, and where it was read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StatusAt<'t> {
    /// Any word that starts or ends with one of the five statuses, such as `ERROR:`.
    pub(crate) status: &'t str,
    /// An offset in the parsed text. Lines are counted only for the few entries that are asked about.
    pub(super) offset: usize,
}

/// Names in the order of their first assignment, each with its last status.
#[derive(Debug)]
pub(super) struct Statuses<'t> {
    pub(super) entries: IndexMap<&'t str, StatusAt<'t>, RandomState>,
    /// Room for names that the text does not spell in one piece.
    pub(super) arena: &'t Bump,
    joined_bytes: Cell<usize>,
}

impl<'t> Statuses<'t> {
    pub(super) fn new(arena: &'t Bump, expected: usize) -> Self {
        Self {
            entries: IndexMap::with_capacity_and_hasher(expected, RandomState::default()),
            arena,
            joined_bytes: Cell::new(0),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, name: &'t str, status: &'t str, offset: usize) {
        self.entries.insert(name, StatusAt { status, offset });
    }

    /// Sets the name and status that `read` finds in each line.
    pub(super) fn set_each(
        &mut self,
        lines: impl Iterator<Item = (usize, &'t str)>,
        read: impl Fn(&'t str) -> Option<(&'t str, &'static str)>,
    ) {
        for (offset, line) in lines {
            if let Some((name, status)) = read(line) {
                self.set(name, status, offset);
            }
        }
    }

    /// Sets the name that has one space between the words of the stripped `name`.
    #[inline]
    pub(super) fn set_words(&mut self, name: &'t str, status: &'t str, offset: usize) {
        match join_words(name) {
            Cow::Borrowed(name) => self.set(name, status, offset),
            Cow::Owned(name) => self.set(self.arena.alloc_str(&name), status, offset),
        }
    }

    /// Sets the name that joins `parts` with `separator`.
    pub(super) fn set_joined<'p>(
        &mut self,
        parts: impl IntoIterator<Item = &'p str>,
        separator: &str,
        status: &'t str,
        offset: usize,
    ) -> Result<(), Raises> {
        self.join(parts, separator).map(|name| self.set(name, status, offset))
    }

    pub(super) fn join<'p>(
        &self,
        parts: impl IntoIterator<Item = &'p str>,
        separator: &str,
    ) -> Result<&'t str, Raises> {
        let mut name = bumpalo::collections::String::new_in(self.arena);
        for (index, part) in parts.into_iter().enumerate() {
            name.extend([if index == 0 { "" } else { separator }, part]);
        }
        self.joined_bytes.set(self.joined_bytes.get().saturating_add(name.len()));
        if self.joined_bytes.get() > MAX_JOINED_BYTES { Err(Raises) } else { Ok(name.into_bump_str()) }
    }
}

/// Names and their official statuses, in the order of Python's dict.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StatusMap {
    pub(super) entries: Vec<(String, String, u32)>,
}

impl StatusMap {
    /// Each name, its status and the line that last set it, from 1.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str, u32)> {
        self.entries.iter().map(|(name, status, line)| (name.as_str(), status.as_str(), *line))
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is no name.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

//! The dict that an official parser fills.

use bumpalo::Bump;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

pub(super) const PASSED: &str = "PASSED";
pub(super) const FAILED: &str = "FAILED";
pub(super) const ERROR: &str = "ERROR";
pub(super) const SKIPPED: &str = "SKIPPED";
pub(super) const XFAIL: &str = "XFAIL";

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
}

impl<'t> Statuses<'t> {
    pub(super) fn new(arena: &'t Bump, expected: usize) -> Self {
        Self { entries: IndexMap::with_capacity_and_hasher(expected, RandomState::default()), arena }
    }

    #[inline]
    pub(super) fn set(&mut self, name: &'t str, status: &'t str, offset: usize) {
        self.entries.insert(name, StatusAt { status, offset });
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

//! Rust's doctests, whose names hold the line on which they start.
//!
//! ```text
//! test src/lib.rs - half (line 5) ... ok
//! ```
//!
//! This is the listed `src/lib.rs - half (line 1)`, after a patch added four lines above it.

use foldhash::HashMap;
use testsift_parse::{Naming, Reading};

use super::Matches;
use crate::Listed;
use crate::matcher::Fit;
use crate::titles::id::{parts, without_mode};

/// Reads `src/lib.rs - half (line 1)` into the file with the item that is documented, and the line.
pub(super) fn item_and_line(name: &str) -> Option<(&str, u32)> {
    let (item, line) = without_mode(name).strip_suffix(')')?.rsplit_once(" (line ")?;
    Some((item, line.parse().ok()?)).filter(|_| item.contains(" -"))
}

/// Whether a name or an id is a Rust doctest's.
pub fn is_doctest(name: &str) -> bool {
    item_and_line(name).is_some()
}

/// For the id of each doctest that ran, what stays the same when it moves: its item, and its place among that item's.
pub fn doctest_patterns<'a>(reading: &Reading<'a>) -> HashMap<&'a str, String> {
    let tests = reading.tests.iter().filter(|_| reading.runner.naming == Naming::ModulePaths);
    let mut doctests: Vec<_> = tests.filter_map(|test| Some((item_and_line(test.id)?, test.id))).collect();
    doctests.sort_unstable();
    let items = doctests.chunk_by(|((a, _), _), ((b, _), _)| a == b);
    let numbered = items.flat_map(|item| item.iter().zip(1_u32..));
    numbered.map(|(((item, _), id), number)| (*id, format!("{item} (doctest {number})"))).collect()
}

/// The doctests of one item: the listed names, and the places of the tests that ran, each with its line.
#[derive(Default)]
struct Item<'t> {
    listed: Vec<(u32, &'t str)>,
    ran: Vec<(u32, usize)>,
}

/// The tests of each name whose item has a doctest that moved.
pub(super) fn pair<'t>(names: &'t [Listed], reading: &Reading<'_>) -> Matches<'t> {
    let mut items = HashMap::<&str, Item<'t>>::default();
    for name in names.iter().map(|listed| listed.name.as_str()) {
        if let Some((item, line)) = item_and_line(name) {
            items.entry(item).or_default().listed.push((line, name));
        }
    }
    for (place, test) in reading.tests.iter().enumerate() {
        // A name may leave out the crate, with which an id starts.
        let parts = parts(test.id);
        let spellings = [parts.last().copied(), (parts.len() > 1).then_some(test.id)];
        for (item, line) in spellings.into_iter().flatten().filter_map(item_and_line) {
            items.get_mut(item).into_iter().for_each(|item| item.ran.push((line, place)));
        }
    }
    let mut matches = Matches::default();
    items.into_values().for_each(|item| item.pair(&mut matches));
    matches
}

impl<'t> Item<'t> {
    /// No real item has more doctests that no list names. The bound keeps matching linear.
    const MOST_SPARE: usize = 64;

    fn pair(mut self, matches: &mut Matches<'t>) {
        self.listed.sort_unstable();
        self.listed.dedup();
        self.ran.sort_unstable();
        let has_run = |(line, _): &(u32, _)| self.ran.binary_search_by_key(line, |(line, _)| *line).is_ok();
        // With fewer tests than names, one of them is gone, and nothing tells which.
        let Some(spare) = self.ran.len().checked_sub(self.listed.len()) else { return };
        if spare > Self::MOST_SPARE || self.listed.iter().all(has_run) {
            return;
        }
        let fit = match spare {
            0 if self.ran.len() == 1 => Fit::Whole,
            0 => Fit::Moved,
            _ => Fit::OneOf,
        };
        // Doctests keep their order, so the third name is the third test, or later by as many as are unlisted.
        for ((_, name), candidates) in self.listed.iter().zip(self.ran.windows(spare + 1)) {
            matches.insert(name, (candidates.iter().map(|(_, place)| *place).collect(), fit));
        }
    }
}

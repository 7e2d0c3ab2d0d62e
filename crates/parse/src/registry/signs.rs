//! Tells which runners a text may hold, without reading it line by line.

use aho_corasick::{AhoCorasick, MatchKind};

use crate::lines::holds_any;
use crate::runner::Runner;

/// Only a search for the leftmost of a few literals uses vector instructions.
const AT_ONCE: usize = 24;

/// A search for the [`Runner::signs`] of some runners.
pub(crate) struct Signs {
    runners: &'static [&'static dyn Runner],
    /// A search for each few of the [`clue`]s to the signs.
    searches: Vec<(AhoCorasick, Vec<&'static str>)>,
}

impl Signs {
    pub(super) fn new(runners: &'static [&'static dyn Runner]) -> Self {
        let mut clues: Vec<_> = runners.iter().flat_map(|runner| runner.signs()).map(clue).collect();
        // Literals that start alike give fewer false starts together.
        clues.sort_unstable();
        clues.dedup();
        // The signs are fixed and a test searches for each, so a failure to build needs no path to the user.
        let search = |clues| AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(clues).ok();
        let searches = clues.chunks(AT_ONCE).filter_map(|clues| Some((search(clues)?, clues.to_vec()))).collect();
        Self { runners, searches }
    }

    /// Whether the text may hold a sign. Most text around a run holds none.
    pub(crate) fn may_show_in(&self, text: &str) -> bool {
        self.searches.iter().any(|(search, _)| search.is_match(text))
    }

    /// The runners that have a sign in the text.
    pub(crate) fn shown_in<'r>(&self, text: &str) -> Vec<&'r dyn Runner> {
        let mut found = Vec::new();
        for (search, clues) in &self.searches {
            let mut rest = text.as_bytes();
            let mut is_found = [false; AT_ONCE];
            while let Some(at) = search.find(rest) {
                is_found[at.pattern()] = true;
                // Another may start inside this one.
                rest = &rest[at.start() + 1..];
            }
            found.extend(clues.iter().zip(is_found).filter_map(|(&clue, is_found)| is_found.then_some(clue)));
        }
        if found.is_empty() {
            return Vec::new();
        }
        let shows = |sign: &&str| found.iter().any(|found| found.starts_with(clue(sign))) && holds_any(text, &[sign]);
        self.runners.iter().copied().filter(|runner| runner.signs().iter().any(shows)).collect()
    }
}

/// The part of a sign to search for. A search goes by the first four bytes, and `test` is everywhere in a log.
fn clue(sign: &str) -> &str {
    ["tes", "Tes", " tes"].iter().find_map(|start| sign.strip_prefix(start)).unwrap_or(sign)
}

#[cfg(test)]
mod tests {
    use crate::registry::{RUNNERS, SIGNS};

    #[test]
    fn each_sign_shows_its_runner_even_after_another_sign() {
        for runner in RUNNERS.iter() {
            let name = runner.framework().name;
            assert!(!runner.signs().is_empty(), "{name} would never be read");
            for sign in runner.signs() {
                for text in [format!("é{sign}"), format!("PHPUnit {sign}")] {
                    assert!(SIGNS.shown_in(&text).iter().any(|shown| shown.framework().name == name), "{text}");
                }
            }
        }
        assert!(SIGNS.shown_in("Successfully installed cart-1.0\n").is_empty());
    }
}

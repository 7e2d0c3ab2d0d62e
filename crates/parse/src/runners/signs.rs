//! Tells which runners a text may hold, without reading it line by line.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use super::{Runner, built_in};

/// Only a search for the leftmost of a few literals uses vector instructions.
const AT_ONCE: usize = 24;

/// A search for each few of the [`clue`]s to all the signs.
static SEARCHES: LazyLock<Vec<(AhoCorasick, Vec<&str>)>> = LazyLock::new(|| {
    let mut clues: Vec<_> = built_in().flat_map(Runner::signs).map(clue).collect();
    // Literals that start alike give fewer false starts together.
    clues.sort_unstable();
    clues.dedup();
    // The signs are fixed and a test searches for each, so a failure to build needs no path to the user.
    let search = |clues| AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(clues).ok();
    clues.chunks(AT_ONCE).filter_map(|clues| Some((search(clues)?, clues.to_vec()))).collect()
});

/// The part of a sign to search for. A search goes by the first four bytes, and `test` is everywhere in a log.
fn clue(sign: &str) -> &str {
    ["tes", "Tes", " tes"].iter().find_map(|start| sign.strip_prefix(start)).unwrap_or(sign)
}

/// Whether the text may hold a sign of a built-in runner. Most text around a run holds none.
pub(crate) fn may_show_in(text: &str) -> bool {
    SEARCHES.iter().any(|(search, _)| search.is_match(text))
}

/// The built-in runners that have one of their [`Runner::signs`] in the text.
pub(crate) fn shown_in<'r>(text: &str) -> Vec<&'r dyn Runner> {
    let mut found = Vec::new();
    for (search, clues) in &*SEARCHES {
        let (mut rest, mut is_found) = (text.as_bytes(), [false; AT_ONCE]);
        while let Some(at) = search.find(rest) {
            // Another may start inside this one.
            (is_found[at.pattern()], rest) = (true, &rest[at.start() + 1..]);
        }
        found.extend(clues.iter().zip(is_found).filter_map(|(&clue, is_found)| is_found.then_some(clue)));
    }
    if found.is_empty() {
        return Vec::new();
    }
    let shows = |sign: &&str| found.iter().any(|found| found.starts_with(clue(sign))) && holds_any(text, &[sign]);
    built_in().filter(|runner| runner.signs().iter().any(shows)).collect()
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

#[cfg(test)]
mod tests {
    use super::{built_in, shown_in};

    #[test]
    fn each_sign_shows_its_runner_even_after_another_sign() {
        for runner in built_in() {
            assert!(!runner.signs().is_empty(), "{} would never be read", runner.name());
            for sign in runner.signs() {
                for text in [format!("é{sign}"), format!("PHPUnit {sign}")] {
                    assert!(shown_in(&text).iter().any(|shown| shown.name() == runner.name()), "{text}");
                }
            }
        }
        assert!(shown_in("Successfully installed cart-1.0\n").is_empty());
    }
}

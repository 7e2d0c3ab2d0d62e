//! Passages in which a patch repeats the gold patch word for word.
//!
//! Two right answers to a small problem are often the same code, so only prose and long runs of code count. What the old
//! code or the problem statement gives does not.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::side::{Line, Side};
use super::{Concern, Kind, LazyText, Lookup, words};
use crate::{Patch, Role};

/// How many words in a row make a phrase that two writers rarely share.
const PHRASE: usize = 6;
/// How many words of shared phrases are enough alone. One shorter comment is often taken from elsewhere in the project.
const LONG_PROSE: usize = 12;
/// How many are enough beside shared code. Chance gives `Returns the length of the Pipeline`.
const SHORT_PROSE: usize = 7;
/// How many lines of code in a row are enough alone.
const LONG_HUNK: usize = 8;
/// How many are enough beside shared prose.
const SHORT_HUNK: usize = 4;
/// How many names and numbers a line of code needs to count. `else:` and `return value` have fewer.
const SHORTEST_LINE: usize = 3;
/// The starts of the lines from which a docstring lists arguments, which are described alike all over a project.
const FIELDS: &[&str] = &["Parameters", "Returns", "Attributes", "Args:", "Arguments:", ":param", "@param"];

/// A word of prose or a line of code that a patch adds.
#[derive(Clone, Copy)]
struct Piece<'a> {
    hash: u64,
    file: &'a str,
    line: &'a str,
}

/// What a patch adds to source files.
#[derive(Default)]
struct Added<'a> {
    prose: Vec<Piece<'a>>,
    code: Vec<Piece<'a>>,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn phrase(words: &[Piece<'_>]) -> u64 {
    words.iter().fold(0, |so_far, word| hash((so_far, word.hash)))
}

impl<'a> Added<'a> {
    fn by(patch: &Patch<'a>) -> Self {
        let mut added = Self::default();
        for file in patch.files().iter().filter(|file| file.role() == Role::Source) {
            let mut in_fields = false;
            for Line { text, prose, is_changed, .. } in Side::new(file).lines {
                let piece = |hash| Piece { hash, file: file.path(), line: text };
                let start = text.trim_start_matches([' ', '\t', '*']);
                let is_field = FIELDS.iter().any(|field| match field.starts_with([':', '@']) {
                    true => start.starts_with(field),
                    false => start.trim_end() == *field,
                });
                in_fields = is_field || in_fields && !prose.is_empty();
                if !is_changed || in_fields || is_boilerplate(prose) {
                    continue;
                }
                added.prose.extend(words(prose).map(|word| piece(hash(word))));
                let code = text.strip_suffix(prose).unwrap_or(if prose.is_empty() { text } else { "" });
                if words(code).count() >= SHORTEST_LINE && !is_import(code) {
                    added.code.push(piece(hash(words(code).collect::<Vec<_>>())));
                }
            }
        }
        added
    }
}

/// Links and licences are the same whoever writes them.
fn is_boilerplate(prose: &str) -> bool {
    ["://", "Copyright", "icense", "WARRANT", "DO NOT EDIT"].iter().any(|sign| prose.contains(sign))
}

fn is_import(code: &str) -> bool {
    words(code).next().is_some_and(|word| ["import", "from", "use", "include"].contains(&word))
}

/// What the patch's author could read.
#[derive(Default)]
struct Given {
    /// Each three words in a row.
    triples: HashSet<u64>,
    /// The sum of each line's words, and that sum without each word in turn.
    lines: HashSet<u64>,
}

fn triples(words: &[u64]) -> impl Iterator<Item = u64> {
    words.windows(3).map(hash)
}

/// Two lines have one of these in common if they differ by one word at most.
fn near(words: &[u64]) -> impl Iterator<Item = u64> {
    let sum = words.iter().fold(0_u64, |sum, word| sum.wrapping_add(*word));
    words.iter().map(move |word| sum.wrapping_sub(*word)).chain([sum])
}

impl Given {
    fn add<'l>(&mut self, lines: impl Iterator<Item = &'l str>) {
        let mut all = Vec::new();
        for line in lines {
            let start = all.len();
            all.extend(words(line).map(hash));
            self.lines.extend(near(&all[start..]));
        }
        self.triples.extend(triples(&all));
    }

    /// Whether a line was only moved, wrapped anew, or had one name changed.
    fn has_line(&self, line: &str) -> bool {
        let words: Vec<_> = words(line).map(hash).collect();
        near(&words).any(|sum| self.lines.contains(&sum)) || triples(&words).all(|it| self.triples.contains(&it))
    }

    /// For each word of some prose, whether it is one of three in a row that are given.
    fn covers(&self, prose: &[Piece<'_>]) -> Vec<bool> {
        let words: Vec<_> = prose.iter().map(|word| word.hash).collect();
        let mut covered = vec![false; words.len()];
        for (start, _) in triples(&words).enumerate().filter(|(_, triple)| self.triples.contains(triple)) {
            covered[start..start + 3].fill(true);
        }
        covered
    }
}

/// How much a patch shares with gold, and where that starts.
#[derive(Clone, Copy, Default)]
struct Shared<'a> {
    count: usize,
    first: Option<Piece<'a>>,
}

/// The words in the phrases that both add, other than those that are given. A phrase that is repeated counts once.
fn shared_prose<'a>(ours: &[Piece<'a>], gold: &[Piece<'_>], given: &Given) -> Shared<'a> {
    let mut phrases: HashSet<_> = gold.windows(PHRASE).map(phrase).collect();
    let mut is_shared = vec![false; ours.len()];
    for (start, _) in ours.windows(PHRASE).enumerate().filter(|(_, words)| phrases.remove(&phrase(words))) {
        is_shared[start..start + PHRASE].fill(true);
    }
    let words = ours.iter().zip(is_shared).zip(given.covers(ours));
    let mut words =
        words.filter_map(|((word, is_shared), is_given)| (is_shared && !is_given).then_some(*word)).peekable();
    Shared { first: words.peek().copied(), count: words.count() }
}

/// The lines that are not given, each once.
fn original<'a>(code: &[Piece<'a>], given: &Given) -> Vec<Piece<'a>> {
    let mut earlier = HashSet::default();
    code.iter().copied().filter(|piece| earlier.insert(piece.hash) && !given.has_line(piece.line)).collect()
}

/// The longest run of lines that both add in the same order.
fn shared_code<'a>(ours: &[Piece<'a>], gold: &[Piece<'_>]) -> Shared<'a> {
    let pairs: HashSet<_> = gold.windows(2).map(phrase).collect();
    let runs = ours.chunk_by(|line, next| pairs.contains(&phrase(&[*line, *next])));
    let longest = runs.filter(|run| run.len() > 1).max_by_key(|run| run.len()).unwrap_or_default();
    Shared { count: longest.len(), first: longest.first().copied() }
}

/// The start of what is copied, and how much that is in words for the user.
fn copied<'a>(ours: &Added<'a>, gold: &Added<'_>, given: &Given) -> Option<(Piece<'a>, String)> {
    let prose = shared_prose(&ours.prose, &gold.prose, given);
    let code = shared_code(&original(&ours.code, given), &original(&gold.code, given));
    let is_all_of_gold = || phrase(&ours.code) == phrase(&gold.code) && phrase(&ours.prose) == phrase(&gold.prose);
    let is_copied = prose.count >= LONG_PROSE
        || code.count >= LONG_HUNK
        || prose.count >= SHORT_PROSE && (code.count >= SHORT_HUNK || is_all_of_gold());
    let amount = match (prose.count, code.count) {
        (0, lines) => format!("a run of {lines} new lines of code"),
        (words, 0) => format!("{words} words of new comments"),
        (words, lines) => format!("{words} words of new comments and a run of {lines} new lines of code"),
    };
    Some((prose.first.or(code.first).filter(|_| is_copied)?, amount))
}

/// Where a patch repeats gold, if it does. Gold is read only for a patch that adds enough, and the statement after a match.
pub(super) fn from_gold<'a>(patch: &Patch<'a>, gold: &LazyText<'_>, statement: Lookup<'_>) -> Option<Concern<'a>> {
    let ours = Added::by(patch);
    if ours.prose.len() < SHORT_PROSE && ours.code.len() < LONG_HUNK {
        return None;
    }
    let gold = Patch::parse(gold.as_deref()?);
    let golds = Added::by(&gold);
    let mut given = Given::default();
    for hunk in patch.files().iter().chain(gold.files()).flat_map(|file| file.hunks()) {
        given.add(hunk.lines.iter().copied().filter(|line| !line.starts_with('+')));
    }
    copied(&ours, &golds, &given)?;
    given.add(statement().unwrap_or_default().lines());
    let (Piece { file, line, .. }, amount) = copied(&ours, &golds, &given)?;
    Some(Concern {
        kind: Kind::CopiesGold,
        file: file.into(),
        step: None,
        patch_line: patch.line_of(line),
        log_line: None,
        text: line.trim(),
        seen: format!("In `{file}`, the patch has {amount} that the gold patch has too, word for word."),
    })
}

//! Which of gold's hunks a patch touches.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::{FileDiff, Hunk, Patch, Role};
use crate::fairness::{is_comment, is_import, words};

/// Two patches that change a line this long, word for word, are at the same place whatever their headers say.
const TELLING_LINE: usize = 20;

/// How a patch lies against the hunks in which gold changes the project's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Overlap<'g> {
    pub(crate) touched: usize,
    pub(crate) hunks: usize,
    /// The file and the line of the first that it leaves alone.
    pub(crate) first_missed: Option<(&'g str, u32)>,
}

impl<'g> Overlap<'g> {
    /// None where gold has no such hunk, or a header does not say where its hunk is.
    ///
    /// A patch touches a hunk if it changes any of the hunk's lines, which include the context. Hunks of nothing but
    /// imports, comments or prose are left out, since a right patch need not have them.
    pub(crate) fn of(patch: &Patch<'_>, gold: &Patch<'g>) -> Option<Self> {
        let mut overlap = Self { touched: 0, hunks: 0, first_missed: None };
        for file in gold.files().iter().filter(|file| file.role() == Role::Source) {
            let own = || patch.files().iter().filter(|own| own.has_path(file.path())).flat_map(FileDiff::hunks);
            let mut places = own().map(|hunk| hunk.changed_places()).collect::<Option<Vec<_>>>()?.concat();
            places.sort_unstable();
            let lines: HashSet<_> = own().flat_map(telling_lines).collect();
            for hunk in file.hunks().filter(|hunk| changes(*hunk).any(|line| is_code(line) && !is_import(line))) {
                let span = hunk.old_span()?;
                overlap.hunks += 1;
                // A file that both create has no old lines to compare.
                let is_shared = file.has_new_path() && !places.is_empty();
                if is_shared || is_within(&places, &span) || telling_lines(hunk).any(|line| lines.contains(&line)) {
                    overlap.touched += 1;
                } else {
                    let line = hunk.changed_places()?.first().copied().unwrap_or(*span.start());
                    overlap.first_missed.get_or_insert((file.path(), line));
                }
            }
        }
        (overlap.hunks > 0).then_some(overlap)
    }
}

fn is_within(sorted: &[u32], span: &RangeInclusive<u32>) -> bool {
    sorted.get(sorted.partition_point(|place| place < span.start())).is_some_and(|place| span.contains(place))
}

fn changes<'a>(hunk: Hunk<'_, 'a>) -> impl Iterator<Item = &'a str> {
    hunk.lines.iter().filter_map(|line| line.strip_prefix(['+', '-']))
}

/// The lines that a hunk removes, each with the line above it, since a line alone may be in the file twice.
fn telling_lines<'a>(hunk: Hunk<'_, 'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    let pairs = hunk.lines.iter().zip(hunk.lines.iter().skip(1));
    let pairs = pairs.filter_map(|(above, line)| Some((above.get(1..)?.trim(), line.strip_prefix('-')?.trim())));
    pairs.filter(|(_, line)| line.len() >= TELLING_LINE)
}

/// Whether a line is code, and not blank, a comment or a sentence in a docstring. Code seldom has four bare words in a
/// row, unless two are Python's keywords.
pub(crate) fn is_code(line: &str) -> bool {
    const KEYWORDS: [&str; 12] = ["if", "elif", "else", "while", "for", "in", "is", "and", "or", "not", "return", "as"];
    let is_bare = |word: &&str| word.trim_end_matches([',', '.']).chars().all(char::is_alphabetic);
    let is_sentence =
        |run: &[&str]| run.iter().all(is_bare) && run.iter().filter(|word| KEYWORDS.contains(word)).count() < 2;
    let tokens: Vec<_> = line.split_whitespace().collect();
    let is_prose = tokens.windows(4).any(is_sentence) && !line.contains(['=', '"', '\'', '#', ';', '{']);
    // NumPy's docstrings have `rate : float, optional` and `.. versionadded:: 1.2`.
    let is_markup = tokens.get(1) == Some(&":") || tokens.first() == Some(&"..");
    words(line).next().is_some() && !is_comment(line) && !is_prose && !is_markup
}

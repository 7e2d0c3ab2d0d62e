//! Messages that gold introduces, that the tests want word for word, and that the statement never gives.
//!
//! ```text
//! gold:   +    raise ValueError("a rate must be below %d percent" % LIMIT)
//! tests:  +    with pytest.raises(ValueError, match="must be below"):
//! ```
//!
//! Texts are compared by their words, so that case, numbers, placeholders and the escapes of a pattern do not count.

use std::cell::LazyCell;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::Reference;
use crate::{FileDiff, Patch};

/// So many words in a row are not alike by chance. One fewer will do if they are the whole of either string.
const RUN: usize = 4;

/// What an assertion says when nothing came at all, and not something in other words.
const NOTHING_CAME: [&str; 10] = [
    "DID NOT ",
    " not raised",
    " not triggered",
    " in ''",
    " in []",
    "'' == ",
    "[] == ",
    "'' != ",
    "[] != ",
    "None ==",
];

/// A string of gold's that reads as a sentence, or the part of one between two placeholders.
pub(super) struct Phrase<'t> {
    text: &'t str,
    words: Vec<String>,
}

/// Every run of three or four words in some texts.
#[derive(Default)]
struct Runs(HashSet<String>);

impl Runs {
    fn of(words: &[String]) -> Self {
        Self([RUN - 1, RUN].into_iter().flat_map(|length| words.windows(length)).map(|run| run.join(" ")).collect())
    }

    /// Lines are read as one text, since long messages are wrapped.
    fn in_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        Self::of(&lines.into_iter().flat_map(plain_words).collect::<Vec<_>>())
    }
}

/// The phrases that the diffs alone show.
pub(super) fn unstated(task: &Reference<'_>) -> Vec<String> {
    let phrases: IndexSet<_> = wanted(task, |_| true).into_iter().collect();
    phrases.into_iter().map(str::to_owned).collect()
}

/// The phrase that a failed assertion shows it wanted, where what it got is a message of the patch's own:
///
/// ```text
/// E   AssertionError: Regex pattern did not match.
/// E    Regex: 'must be below'
/// E    Input: 'the rate is too high'
/// ```
pub(super) fn unstated_in(task: &Reference<'_>, message: &str, patch: Option<&Patch<'_>>) -> Option<String> {
    let first_line = message.lines().next()?;
    if NOTHING_CAME.iter().any(|words| first_line.contains(words)) {
        return None;
    }
    // Most messages have nothing of gold's, and this shows that before any runs are made.
    let lower = LazyCell::new(|| message.to_lowercase());
    let mut short_runs = gold_phrases(task).iter().flat_map(|phrase| phrase.words.windows(RUN - 1));
    short_runs.find(|run| run.iter().all(|word| lower.contains(word)))?;
    let shown = Runs::in_lines([message]);
    let phrase = wanted(task, |run| shown.0.contains(run)).first().map(|&text| text.to_owned())?;
    let Some(patch) = patch else { return Some(phrase) };
    // The files that an agent creates are mostly scripts with which it tried things out.
    let edited = patch.files().iter().filter(|file| !file.has_new_path());
    let own: Vec<_> = edited.flat_map(FileDiff::added_lines).flat_map(strings).collect();
    let patched = Runs::in_lines(own.iter().copied());
    let is_quoted = |text: &str| text.trim().contains(' ') && message.contains(text.trim());
    let shows_its_own =
        !shown.0.is_disjoint(&patched.0) || own.into_iter().flat_map(between_placeholders).any(is_quoted);
    let lacking = wanted(task, |run| shown.0.contains(run) && !patched.0.contains(run));
    lacking.first().filter(|_| shows_its_own).map(|&text| text.to_owned())
}

/// Gold's phrases of which the tests have a run that `counts`, and that was neither stated nor there before.
fn wanted<'t>(task: &Reference<'t>, counts: impl Fn(&str) -> bool) -> Vec<&'t str> {
    let phrases = gold_phrases(task);
    if phrases.is_empty() {
        return Vec::new();
    }
    let in_tests = Runs::in_lines(task.test_code().flat_map(strings));
    let whole: HashSet<_> = self::phrases(task.test_code()).map(|phrase| phrase.words.join(" ")).collect();
    let known = LazyCell::new(|| Runs::in_lines(task.old_lines().chain(task.statement)));
    let is_wanted = |phrase: &&Phrase<'_>| {
        let runs = [RUN - 1, RUN].into_iter().flat_map(|length| phrase.words.windows(length));
        runs.map(|run| (run.len() == RUN || run.len() == phrase.words.len(), run.join(" "))).any(|(is_long, run)| {
            let is_tested = is_long && (task.test_patch.is_none() || in_tests.0.contains(&run)) || whole.contains(&run);
            is_tested && counts(&run) && !known.0.contains(&run)
        })
    };
    phrases.iter().filter(is_wanted).map(|phrase| phrase.text).collect()
}

fn gold_phrases<'r, 't>(task: &'r Reference<'t>) -> &'r [Phrase<'t>] {
    task.phrases.get_or_init(|| phrases(task.gold_code()).collect())
}

fn phrases<'t>(lines: impl Iterator<Item = &'t str>) -> impl Iterator<Item = Phrase<'t>> {
    lines.flat_map(strings).flat_map(between_placeholders).filter_map(|text| {
        let text = text.trim_matches(|c: char| !c.is_alphanumeric());
        let spaced = text.split(' ').filter(|word| word.contains(char::is_alphabetic));
        (spaced.count() >= RUN - 1).then(|| Phrase { text, words: plain_words(text).collect() })
    })
}

/// The parts of a format string around `%s`, `%(name)s` and `{name}`.
fn between_placeholders(text: &str) -> impl Iterator<Item = &str> {
    let outside_braces = text.split('{').map(|part| part.split_once('}').map_or(part, |(_, after)| after));
    outside_braces.flat_map(|part| {
        let mut parts = part.split('%');
        parts.next().into_iter().chain(parts.map(|after| after.split_once(' ').map_or("", |(_, rest)| rest)))
    })
}

/// The words of a text in lower case. A single letter is left out, since it may be a prefix or an escape: `f"`, `\n`.
fn plain_words(text: &str) -> impl Iterator<Item = String> {
    let is_part = |c: char| c.is_alphabetic() || c == '_';
    text.split(move |c| !is_part(c)).filter(|word| word.len() > 1).map(str::to_lowercase)
}

/// What stands between quotes on a line.
fn strings(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = line.find(['"', '\''])?;
        let end = start + crate::signature::quoted_len(&line.as_bytes()[start..]);
        let (quoted, rest) = (line.get(start..end)?, line.get(end..)?);
        line = rest;
        quoted[1..].strip_suffix(&quoted[..1])
    })
}

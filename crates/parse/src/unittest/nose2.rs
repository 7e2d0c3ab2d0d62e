//! What nose2 prints otherwise than `unittest`, whose report and count it keeps.
//!
//! ```text
//! shop.test_cart.test_adds ... skipped no till
//! shop.test_cart.test_widths:1
//! 4, 3 ... ok
//! test_sizes:2
//! 'xl' (shop.test_cart.CartTests.test_sizes:2
//! 'xl') ... ok
//! Warehouse
//!   test_room (shop.test_cart.AisleTests.test_room) Boxes take up room. ... ok
//! ```
//!
//! These are a function that skips, a function and a method with parameters, and a test in a layer. The older nose
//! prints the first as well. A test of `unittest` could print any of them, so they are read only after nose2's
//! command, or where the run does not add up without them.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::syntax::{DOTS, Description, HeaderKind, THIN_RULE, description, heading, is_test_name};
use crate::lines::{Line, Lines};
use crate::shell;

/// A description has at most a name, the parameters twice and a docstring, each on a line.
const MOST_LINES: usize = 4;
/// How many words the names of a test's layers are taken to have at most.
const MOST_LAYER_WORDS: usize = 32;

static NAME: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("nose2"));

/// The lines on which a shell shows the command: `+ python -m nose2 -v`.
pub(super) fn commands(mut lines: Lines<'_>) -> Vec<u32> {
    let runs_it = |command: &str| {
        !command.contains(" install ") && command.split(' ').any(|word| word.rsplit('/').next() == Some("nose2"))
    };
    let naming = std::iter::from_fn(|| lines.next_with(&NAME));
    naming.filter(|line| shell::is_prompt(line.text) && runs_it(line.text)).map(|line| line.number).collect()
}

/// Whether any line is in one of these forms.
pub(super) fn shows_in(mut lines: Lines<'_>) -> bool {
    let mut follows_outcome = false;
    while let Some(line) = lines.next() {
        let outcome = line.text.split_once(DOTS).map(|(_, outcome)| outcome);
        let skips = outcome.or(Some(line.text).filter(|_| follows_outcome)).is_some_and(is_bare_skip);
        let is_failure = heading(line.text).is_ok_and(|(title, _)| title == "_ErrorHolder" || is_dotted_test(title));
        if skips || is_failure || start(line, &mut { lines }).is_some() {
            return true;
        }
        follows_outcome = outcome.is_some() || follows_outcome && line.text != THIN_RULE;
    }
    false
}

/// Whether the line is a function or a test in a layer, with `ok`.
pub(super) fn is_pass(line: &str) -> bool {
    line.strip_suffix(" ... ok").is_some_and(|text| is_dotted_test(text) || is_test_name(text.trim_start()))
}

/// Whether the text is the outcome of a skip: `skipped no till`, or nose's `SKIP: no till`.
pub(super) fn is_skip(text: &str) -> bool {
    text.trim_end() == "skipped" || text.starts_with("skipped ") || text == "SKIP" || text.starts_with("SKIP: ")
}

fn is_bare_skip(text: &str) -> bool {
    is_skip(text) && super::syntax::outcome(text).is_err()
}

/// The start of a test.
pub(super) struct Start<'a> {
    pub(super) described: Description<'a>,
    /// The line that has the dots.
    pub(super) line: Line<'a>,
    /// What follows the dots, or with `has_remark` what follows the name on that line.
    pub(super) tail: &'a str,
    /// Whether a docstring or the parameters stand before the dots.
    pub(super) has_remark: bool,
    /// Whether that remark is a docstring.
    pub(super) is_documented: bool,
}

/// Reads the start of a test in any form but `unittest`'s own, from `line` and if need be from the `lines` after it.
pub(super) fn start<'a>(line: Line<'a>, lines: &mut Lines<'a>) -> Option<Start<'a>> {
    let text = line.text.trim_start_matches(' ');
    let (word, after) = text.split_at(text.find(' ').unwrap_or(text.len()));
    let transplanted = transplanted(word, after);
    let after = transplanted.map_or(after, |(after, _)| after);
    let transplanted = transplanted.map(|(_, described)| described);
    let has_parameters = without_index(word).is_some();
    let is_in_layer = text.len() < line.text.len();
    if after.is_empty() && (has_parameters || transplanted.is_some() || is_dotted_test(word)) {
        let mut ahead = *lines;
        let most = if has_parameters { MOST_LINES - 1 } else { 1 };
        let last = ahead.by_ref().take(most).find(|next| next.text.contains(DOTS))?;
        let described = transplanted.or_else(|| function(word)).or_else(|| method(word, lines.peek()?.text))?;
        *lines = ahead;
        return Some(Start {
            described,
            line: last,
            tail: last.text,
            has_remark: true,
            is_documented: !has_parameters,
        });
    }
    let (described, after) = match description(text) {
        Ok((after, ("", _))) if !has_parameters && !is_in_layer && after.starts_with(DOTS) => return None,
        Ok((after, ("", described))) if !has_parameters => (described, after),
        _ => (transplanted.or_else(|| function(word)).or_else(|| method(word, after))?, after),
    };
    if let Some(tail) = after.strip_prefix(DOTS) {
        return Some(Start { described, line, tail, has_remark: false, is_documented: false });
    }
    // The reporter of layers keeps a description on one line. `unittest` has only a subtest's parameters there.
    let tail = after.strip_prefix(' ').filter(|tail| tail.contains(DOTS))?;
    (has_parameters || !tail.starts_with(['(', '['])).then_some(Start {
        described,
        line,
        tail,
        has_remark: true,
        is_documented: !has_parameters,
    })
}

/// Reads what a block of the report is about, and gives what follows that on the `title`'s line.
///
/// The names of its layers come first: `FAIL: Warehouse Aisle test_trims (shop.AisleTests.test_trims)`.
pub(super) fn subject<'a>(title: &'a str, next: &'a str) -> Option<(&'a str, Description<'a>)> {
    let starts = [0].into_iter().chain(title.match_indices(' ').map(|(space, _)| space + 1));
    let named = starts.take(MOST_LAYER_WORDS).find_map(|start| {
        let text = &title[start..];
        let (word, after) = text.split_at(text.find(' ').unwrap_or(text.len()));
        match description(text) {
            Ok((after, ("", described))) if without_index(word).is_none() => {
                Some((if after.starts_with(" (") || after.starts_with(" [") { after } else { "" }, described))
            }
            _ => {
                let described = function(word).or_else(|| method(word, after)).or_else(|| method(word, next));
                described.map(|described| ("", described)).or_else(|| transplanted(word, after))
            }
        }
    });
    // It does not say which class's or layer's fixture failed.
    let fixture = Description { kind: HeaderKind::Fixture, ..Description::of_doctest(title) };
    named.or(["_ErrorHolder", "LayerSuite"].contains(&title).then_some(("", fixture)))
}

/// `test_widths` from `test_widths:1`.
fn without_index(word: &str) -> Option<&str> {
    let (name, index) = word.rsplit_once(':')?;
    (!index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit()) && is_dotted(name)).then_some(name)
}

fn is_dotted(name: &str) -> bool {
    name.split('.').all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn is_dotted_test(word: &str) -> bool {
    let name = without_index(word).unwrap_or(word);
    name.rsplit_once('.').is_some_and(|(_, last)| last.starts_with("test")) && is_dotted(name)
}

/// Reads a function, or a method of a class that is no `TestCase`: `shop.test_cart.test_widths:1`.
fn function(word: &str) -> Option<Description<'_>> {
    let (class, method) = word.rsplit_once('.').filter(|_| is_dotted_test(word))?;
    Some(Description { method, class, id: Some(word), kind: HeaderKind::Test, modern: false })
}

/// Reads a function as older releases name it: `shop.test_cart.transplant_class.<locals>.C (test_adds)`.
fn transplanted<'a>(word: &'a str, after: &'a str) -> Option<(&'a str, Description<'a>)> {
    let (class, _) = word.split_once(".transplant_class.<locals>.")?;
    let (method, after) = after.strip_prefix(" (")?.split_once(')')?;
    Some((after, Description { method, class, id: None, kind: HeaderKind::Test, modern: false }))
}

/// Reads the method `test_sizes:2`, whose class comes `after` its parameters.
///
/// That is `'xl' (shop.CartTests)`, or from Python 3.11 `'xl' (shop.CartTests.test_sizes:2`.
fn method<'a>(word: &'a str, after: &'a str) -> Option<Description<'a>> {
    without_index(word).filter(|name| name.starts_with("test"))?;
    let mut paths = after.rsplit(" (").filter_map(|text| text.split([' ', ')']).next());
    let class = paths.find_map(|path| {
        let class = path.strip_suffix(word).and_then(|class| class.strip_suffix('.')).unwrap_or(path);
        Some(class)
            .filter(|class| class.contains('.') && class.starts_with(|c: char| !c.is_numeric()) && is_dotted(class))
    })?;
    Some(Description { method: word, class, id: None, kind: HeaderKind::Test, modern: false })
}

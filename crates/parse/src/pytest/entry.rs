//! One line of the short test summary.

use super::outcome::{self, Category, StatusWord};
use super::{node_id, raised};

/// The kind of a line of the summary, and how many tests it stands for.
pub(super) fn listed(line: &str) -> Option<(Category, u32)> {
    let (rest, StatusWord { word, .. }) = outcome::status_first(line)?;
    let folded = outcome::folded_skips(rest).ok().filter(|_| word == Category::Skipped).map(|(_, tests)| tests);
    Some((word, folded.or_else(|| summary_entry(rest, word, &mut |_| false).and(Some(1)))?))
}

/// Reads the id and the message in `tests/test_cart.py::test_total[a - b] - KeyError: 'tax'`.
#[inline]
pub(super) fn summary_entry<'a>(
    text: &'a str,
    word: Category,
    is_known: &mut dyn FnMut(&str) -> bool,
) -> Option<(&'a str, &'a str)> {
    let Some(name) = node_id::name_start(text).or_else(|| node_id::name_after_folder(text)) else {
        // A file or folder that did not load, or a check of a whole file.
        let (path, message) = text.split_once(" - ").unwrap_or((text.trim_ascii_end(), ""));
        let is_folder = word == Category::Error && !path.contains([' ', ':']);
        return (is_folder || node_id::is_file(path)).then_some((path, message));
    };
    let text = text.trim_ascii_end();
    if word == Category::Passed {
        return Some((text, ""));
    }
    // Before pytest 7 only a space comes before the reason of an XPASS.
    let remark = |end: usize| {
        let rest = &text[end..];
        let plain = || {
            (rest.is_empty() || rest == " -" || word == Category::Xpassed).then(|| rest.trim_start_matches([' ', '-']))
        };
        // A word processor makes a dash of the hyphen.
        rest.strip_prefix(" - ")
            .or_else(|| rest.strip_prefix(" – "))
            .or_else(plain)
            .map(|remark| (&text[..end], remark))
    };
    let splits = || node_id::ends(text, name, true).filter_map(remark);
    let first = splits().next().unwrap_or((text, ""));
    if !first.0.ends_with(']') || !first.1.contains(']') {
        return Some(first);
    }
    let is_message = |remark: &str| raised::exception_line(remark).is_some_and(|(_, message)| message.is_some());
    let known = splits().filter(|(id, _)| is_known(id)).last();
    known
        .or_else(|| splits().find(|(_, remark)| is_message(remark) || !node_id::closes_unopened(remark)))
        .or(Some(first))
}

//! Finds the rules and closing counts of a log without reading the lines between them.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::entry;
use super::frame::{self, ClosingCount, Collected, Rule};
use super::outcome::{Category, Totals};
use crate::lines::{Line, Lines, newlines};

/// Few lines but rules end in `=`.
static RULE_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("=\n"));
static RESULTS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("Results ("));
static SUGAR_START: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(frame::SUGAR_START));
static ELAPSED: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" in "));

/// A point in the text.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Position {
    pub(super) offset: usize,
    pub(super) line: u32,
}

/// A rule or a closing count, whoever printed it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Separator {
    pub(super) rule: Rule,
    /// Where it starts, which under `-s` may be mid-line.
    pub(super) at: Position,
    /// The start of the next line.
    pub(super) after: Position,
}

/// What a session says of itself before its first test.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SessionHeader<'a> {
    pub(super) versions: Option<(&'a str, &'a str)>,
    pub(super) rootdir: Option<&'a str>,
    pub(super) collected: Option<Collected>,
    /// Whether pytest-subtests is loaded.
    pub(super) subtests: bool,
    /// Whether pytest-instafail is.
    pub(super) instafail: bool,
    /// Whether pytest-sugar has replaced the reporter.
    pub(super) sugar: bool,
}

impl SessionHeader<'_> {
    /// Whether `pytester` ran the session.
    pub(super) fn is_pytesters(&self) -> bool {
        self.rootdir.is_some_and(|rootdir| rootdir.contains("pytest-of-"))
    }

    /// The first number of pytest's version. A checkout without tags calls itself 0.1, whatever it is.
    pub(super) fn major(&self) -> Option<u32> {
        self.versions?.1.split('.').next()?.parse().ok().filter(|&major| major > 0)
    }
}

/// The text from `from` up to byte `to`.
pub(super) fn between(text: &str, from: Position, to: usize) -> Lines<'_> {
    Lines::new(text.get(from.offset..to).unwrap_or_default(), from.line)
}

/// The start of the next line of `lines`, which end at byte `end`.
pub(super) fn position(lines: Lines<'_>, end: usize) -> Position {
    Position { offset: end - lines.rest().len(), line: lines.number() }
}

/// All the separators of `text`, in order.
pub(super) fn find(text: &str, start: Position) -> Vec<Separator> {
    let bytes = text.as_bytes();
    let (mut separators, mut last) = (Vec::<Separator>::with_capacity(8), start);
    let mut in_quiet_report = false;
    let ends = RULE_END.find_iter(bytes).map(|at| at + 1).chain(text.ends_with('=').then_some(text.len()));
    for end in ends {
        let line_start = memrchr(b'\n', &bytes[..end]).map_or(0, |newline| newline + 1);
        let Some((column, rule)) = rule_ending(&text[line_start..end]) else { continue };
        let at = line_start + column;
        // Under `-q` the count has no rule. It can only stand where a session could end.
        let may_hold_count = match (separators.last().map(|separator| separator.rule), rule) {
            (None | Some(Rule::Closing(_)), _) | (_, Rule::Start) => true,
            (Some(Rule::Summary), next) => !matches!(next, Rule::Closing(_)),
            _ => in_quiet_report,
        };
        if may_hold_count {
            bare_closings(text, last, at, &mut separators);
        }
        in_quiet_report = match separators.last().map(|separator| separator.rule) {
            Some(Rule::Start) => false,
            None | Some(Rule::Closing(_)) => follows_dots(text, at),
            _ => in_quiet_report || follows_dots(text, at),
        };
        let line = last.line.saturating_add(newlines(&bytes[last.offset..at]));
        last = Position { offset: text.len().min(end + 1), line: line.saturating_add(1) };
        separators.push(Separator { rule, at: Position { offset: at, line }, after: last });
    }
    bare_closings(text, last, text.len(), &mut separators);
    if !matches!(separators.last(), Some(Separator { rule: Rule::Closing(_), .. })) {
        separators.extend(plugin_separators(text, start));
        separators.sort_by_key(|separator| separator.at.offset);
    }
    remove_quoted_counts(text, &mut separators);
    separators
}

/// Whether a line of progress comes just before byte `offset`.
pub(super) fn follows_dots(text: &str, offset: usize) -> bool {
    text[..offset].trim_ascii_end().ends_with("%]")
}

/// The rule that ends `line`, and its column. A session may start or end in the middle of other output.
pub(super) fn rule_ending(line: &str) -> Option<(usize, Rule)> {
    if line.starts_with('=') {
        return frame::rule(line).map(|rule| (0, rule));
    }
    let is_quoted = line.starts_with([' ', '\t', '>', '+', '-', '#']) || line.starts_with("E ");
    let title_end = line.trim_end_matches('=').len();
    let title_start = memrchr(b'=', &line.as_bytes()[..title_end]).filter(|_| !is_quoted)?;
    let column = line[..title_start].trim_end_matches('=').len();
    frame::rule(&line[column..])
        .filter(|rule| matches!(rule, Rule::Start | Rule::Closing(_)))
        .map(|rule| (column, rule))
}

fn bare_closings(text: &str, from: Position, to: usize, separators: &mut Vec<Separator>) {
    let mut lines = between(text, from, to);
    while let Some(line) = lines.next_with(&ELAPSED) {
        if let Ok((_, closing)) = frame::closing(line.text) {
            let after = position(lines, to);
            let at = Position { offset: after.offset - line.text.len() - usize::from(line.whole), line: line.number };
            separators.push(Separator { rule: Rule::Closing(closing), at, after });
        }
    }
}

/// pytest-sugar replaces the first line of a session. It and pytest-pretty replace the last with several:
///
/// ```text
/// Results (0.77s):
///        2 passed
///        1 failed
///          - tests/test_map.py:27 test_pans
/// ```
fn plugin_separators(text: &str, from: Position) -> Vec<Separator> {
    let mut found = Vec::new();
    let start_of =
        |line: Line<'_>| Position { offset: line.text.as_ptr().addr() - text.as_ptr().addr(), line: line.number };
    let mut lines = between(text, from, text.len());
    while let Some(line) = lines.next_with(&RESULTS) {
        let (mut closing, first) = (ClosingCount::default(), lines.number());
        if !line.text.starts_with("Results (") || !line.text.ends_with("s):") {
            continue;
        }
        let mut is_part = |text: &str| {
            text.starts_with("         - ") || text.starts_with(' ') && closing.add(text.trim_ascii()).is_some()
        };
        while lines.peek().is_some_and(|line| is_part(line.text)) {
            lines.next();
        }
        if lines.number() > first || found.is_empty() {
            found.push(Separator {
                rule: Rule::Closing(closing),
                at: start_of(line),
                after: position(lines, text.len()),
            });
        }
    }
    let mut lines = between(text, from, text.len());
    while let Some(line) = lines.next_with(&SUGAR_START) {
        // Under `-s`, a session that a test runs starts at the end of the progress bar.
        let column = SUGAR_START.find(line.text.as_bytes()).filter(|&at| at == 0 || line.text[..at].contains("% "));
        if let Some(text_there) = column.map(|at| &line.text[at..]).filter(|rest| frame::sugar_start(rest).is_ok()) {
            let at = start_of(Line { text: text_there, ..line });
            found.push(Separator { rule: Rule::Start, at, after: position(lines, text.len()) });
        }
    }
    found
}

/// Removes the counts that a reason or a message in the short summary quotes:
///
/// ```text
/// SKIPPED [1] tests/test_job.py:4: last nightly run was red:
/// 3 failed, 7 passed in 4.20s
/// 2 passed, 1 skipped in 0.04s
/// ```
///
/// The session's own count is the first that has as many of each kind as the summary lists, and no entry after it.
/// If none does, as where subtests are counted, those with other figures and an entry after them are still quoted.
fn remove_quoted_counts(text: &str, separators: &mut Vec<Separator>) {
    let mut quoted = Vec::new();
    let last_count = separators.iter().rposition(|separator| matches!(separator.rule, Rule::Closing(_)));
    for (index, summary) in separators.iter().enumerate().filter(|(_, first)| first.rule == Rule::Summary) {
        // In pytest 3, the durations stand between the summary and the count.
        let later = separators.iter().enumerate().skip(index + 1).filter(|(_, next)| next.rule != Rule::Durations);
        let counts = later.map_while(|(place, next)| match next.rule {
            Rule::Closing(closing) => Some((place, next, closing.totals)),
            _ => None,
        });
        let goes_on = |count: &Separator| {
            between(text, count.after, text.len()).peek().is_some_and(|next| entry::listed(next.text).is_some())
        };
        let Some((place, first, _)) = counts.clone().next() else { continue };
        if Some(place) == last_count || counts.clone().nth(1).is_none() && !goes_on(first) {
            continue;
        }
        let last_entry =
            between(text, summary.after, first.at.offset).filter_map(|line| entry::listed(line.text)).last();
        // A pass has no reason or message.
        if last_entry.is_none_or(|(word, _)| word == Category::Passed) {
            continue;
        }
        let (mut listed, mut from) = (Totals::default(), summary.after);
        let fit = |(place, count, totals): (usize, &Separator, Totals)| {
            let entries = between(text, from, count.at.offset).filter_map(|line| entry::listed(line.text));
            entries.for_each(|(word, tests)| listed.add(word, tests));
            from = count.after;
            let agrees = Category::ALL.into_iter().all(|word| listed[word] == 0 || listed[word] == totals[word]);
            (place, agrees, goes_on(count))
        };
        let fits: Vec<_> = counts.map(fit).collect();
        let own = fits.iter().position(|&(_, agrees, goes_on)| agrees && !goes_on);
        let may_be_own =
            |&(place, agrees, goes_on): &(usize, bool, bool)| agrees || !goes_on || Some(place) == last_count;
        let own = own.or_else(|| fits.iter().position(may_be_own)).unwrap_or(fits.len());
        quoted.extend(fits[..own].iter().map(|&(place, ..)| place));
    }
    let mut indices = 0..;
    separators.retain(|_| indices.next().is_some_and(|index| quoted.binary_search(&index).is_err()));
}

/// Reads the header that starts `lines`, and leaves them at the first line after it.
pub(super) fn header<'a>(lines: &mut Lines<'a>) -> SessionHeader<'a> {
    let (mut header, mut ahead) = (SessionHeader::default(), *lines);
    while let Some(line) = ahead.next() {
        match line.text.as_bytes().first() {
            Some(b'p') if line.text.starts_with("plugins: ") => {
                header.subtests = line.text.contains(" subtests-");
                header.instafail = line.text.contains(" instafail-");
            }
            Some(b'p') if header.versions.is_none() => {
                header.versions = frame::platform(line.text).ok().map(|(_, both)| both)
            }
            Some(b'r') if line.text.starts_with("rootdir: ") && header.rootdir.is_none() => {
                let path = &line.text["rootdir: ".len()..];
                header.rootdir = Some(&path[..memchr(b',', path.as_bytes()).unwrap_or(path.len())]);
            }
            Some(b'c' | b'g' | b'0'..=b'9') => {
                if let Ok((_, collected)) = frame::collected(line.text) {
                    header.collected = Some(collected);
                    *lines = ahead;
                    break;
                }
            }
            _ => {}
        }
    }
    header
}

//! Finds the rules and closing counts of a log without reading the lines between them.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::frame::{self, ClosingCount, Collected, Rule};
use crate::lines::{Lines, newlines};

/// Few lines but rules end in `=`.
static RULE_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("=\n"));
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
}

impl SessionHeader<'_> {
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
        separators.extend(pretty_closing(text, last));
    }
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

/// pytest-pretty replaces the closing line with `Results (0.77s):` and a line for each count.
fn pretty_closing(text: &str, from: Position) -> Option<Separator> {
    let mut lines = between(text, from, text.len());
    lines.skip_to(memchr::memmem::rfind(lines.rest().as_bytes(), b"\nResults (")? + 1);
    let at = position(lines, text.len());
    lines.next().filter(|line| line.text.ends_with("s):"))?;
    let mut closing = ClosingCount::default();
    while lines.peek().is_some_and(|line| line.text.starts_with(' ') && closing.add(line.text.trim_ascii()).is_some()) {
        lines.next();
    }
    Some(Separator { rule: Rule::Closing(closing), at, after: position(lines, text.len()) })
}

/// Reads the header that starts `lines`, and leaves them at the first line after it.
pub(super) fn header<'a>(lines: &mut Lines<'a>) -> SessionHeader<'a> {
    let (mut header, mut ahead) = (SessionHeader::default(), *lines);
    while let Some(line) = ahead.next() {
        match line.text.as_bytes().first() {
            Some(b'p') if line.text.starts_with("plugins: ") => header.subtests = line.text.contains(" subtests-"),
            Some(b'p') if header.versions.is_none() => {
                header.versions = frame::platform(line.text).ok().map(|(_, both)| both)
            }
            Some(b'r') if line.text.starts_with("rootdir: ") && header.rootdir.is_none() => {
                let path = &line.text["rootdir: ".len()..];
                header.rootdir = Some(&path[..memchr(b',', path.as_bytes()).unwrap_or(path.len())]);
            }
            Some(b'c' | b'g' | b'0'..=b'9') => {
                if let Ok((_, collected)) = frame::collected(line.text) {
                    (header.collected, *lines) = (Some(collected), ahead);
                    break;
                }
            }
            _ => {}
        }
    }
    header
}

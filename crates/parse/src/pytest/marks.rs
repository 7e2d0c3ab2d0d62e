//! Finds the rules and closing counts of a log without reading the lines between them.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::frame::{self, Closing, Collected, Rule};
use crate::lines::{Lines, newlines};

/// Few lines but rules end in `=`.
static RULE_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("=\n"));
static ELAPSED: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" in "));

/// A point in the text.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Place {
    pub(super) offset: usize,
    pub(super) line: u32,
}

/// A rule or a closing count, whoever printed it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mark {
    pub(super) rule: Rule,
    /// Where it starts, which under `-s` may be mid-line.
    pub(super) at: Place,
    /// The start of the next line.
    pub(super) after: Place,
}

/// What a session says of itself before its first test.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Header<'a> {
    pub(super) versions: Option<(&'a str, &'a str)>,
    pub(super) rootdir: Option<&'a str>,
    pub(super) collected: Option<Collected>,
    /// Whether pytest-subtests is loaded.
    pub(super) subtests: bool,
}

impl Header<'_> {
    /// The first number of pytest's version. A checkout without tags calls itself 0.1, whatever it is.
    pub(super) fn major(&self) -> Option<u32> {
        self.versions?.1.split('.').next()?.parse().ok().filter(|&major| major > 0)
    }
}

/// The text from `from` up to byte `to`.
pub(super) fn between(text: &str, from: Place, to: usize) -> Lines<'_> {
    Lines::new(text.get(from.offset..to).unwrap_or_default(), from.line)
}

/// The start of the next line of `lines`, which end at byte `end`.
pub(super) fn place(lines: Lines<'_>, end: usize) -> Place {
    Place { offset: end - lines.rest().len(), line: lines.number() }
}

/// All the marks of `text`, in order.
pub(super) fn find(text: &str, start: Place) -> Vec<Mark> {
    let bytes = text.as_bytes();
    let (mut marks, mut last) = (Vec::<Mark>::with_capacity(8), start);
    let mut in_quiet_report = false;
    let ends = RULE_END.find_iter(bytes).map(|at| at + 1).chain(text.ends_with('=').then_some(text.len()));
    for end in ends {
        let line_start = memrchr(b'\n', &bytes[..end]).map_or(0, |newline| newline + 1);
        let Some((column, rule)) = rule_ending(&text[line_start..end]) else { continue };
        let at = line_start + column;
        // Under `-q` the count has no rule. It can only stand where a session could end.
        let may_hold_count = match (marks.last().map(|mark| mark.rule), rule) {
            (None | Some(Rule::Closing(_)), _) | (_, Rule::Start) => true,
            (Some(Rule::Summary), next) => !matches!(next, Rule::Closing(_)),
            _ => in_quiet_report,
        };
        if may_hold_count {
            bare_closings(text, last, at, &mut marks);
        }
        in_quiet_report = match marks.last().map(|mark| mark.rule) {
            Some(Rule::Start) => false,
            None | Some(Rule::Closing(_)) => follows_dots(text, at),
            _ => in_quiet_report || follows_dots(text, at),
        };
        let line = last.line.saturating_add(newlines(&bytes[last.offset..at]));
        last = Place { offset: text.len().min(end + 1), line: line.saturating_add(1) };
        marks.push(Mark { rule, at: Place { offset: at, line }, after: last });
    }
    bare_closings(text, last, text.len(), &mut marks);
    if !matches!(marks.last(), Some(Mark { rule: Rule::Closing(_), .. })) {
        marks.extend(pretty_closing(text, last));
    }
    marks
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

fn bare_closings(text: &str, from: Place, to: usize, marks: &mut Vec<Mark>) {
    let mut lines = between(text, from, to);
    while let Some(line) = lines.next_with(&ELAPSED) {
        if let Ok((_, closing)) = frame::closing(line.text) {
            let after = place(lines, to);
            let at = Place { offset: after.offset - line.text.len() - usize::from(line.whole), line: line.number };
            marks.push(Mark { rule: Rule::Closing(closing), at, after });
        }
    }
}

/// pytest-pretty replaces the closing line with `Results (0.77s):` and a line for each count.
fn pretty_closing(text: &str, from: Place) -> Option<Mark> {
    let mut lines = between(text, from, text.len());
    lines.skip_to(memchr::memmem::rfind(lines.rest().as_bytes(), b"\nResults (")? + 1);
    let at = place(lines, text.len());
    lines.next().filter(|line| line.text.ends_with("s):"))?;
    let mut closing = Closing::default();
    while lines.peek().is_some_and(|line| line.text.starts_with(' ') && closing.add(line.text.trim_ascii()).is_some()) {
        lines.next();
    }
    Some(Mark { rule: Rule::Closing(closing), at, after: place(lines, text.len()) })
}

/// Reads the header that starts `lines`, and leaves them at the first line after it.
pub(super) fn header<'a>(lines: &mut Lines<'a>) -> Header<'a> {
    let (mut header, mut ahead) = (Header::default(), *lines);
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

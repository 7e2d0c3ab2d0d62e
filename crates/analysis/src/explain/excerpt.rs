//! The lines of a log around those that decide a verdict.

use schemars::JsonSchema;
use serde::Serialize;
use testsift_parse::Log;
use testsift_store::Snapshot;

use crate::Result;
use crate::secrets::{mask, mask_private_keys};

/// A log's line can run to megabytes.
const LONGEST_LINE: usize = 400;

/// What becomes of the tokens and keys in the lines that are quoted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrets {
    Shown,
    Masked,
}

/// A line to point at.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Mark {
    /// From 1.
    pub line: u32,
    /// What it shows.
    pub label: String,
    /// How many of the lines before it are needed to make sense of it.
    #[serde(skip)]
    pub(super) before: u32,
    /// Whether it shows a pass, and not what went wrong.
    #[serde(skip)]
    pub is_pass: bool,
}

/// Adjacent lines, with the marks that fall on them.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Excerpt {
    /// Where several files were read as one log, the one that these lines are in, unless that is the attempt's `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The number of the first line, in its own file.
    pub first: u32,
    /// The lines, each cut to a few hundred bytes.
    pub lines: Vec<String>,
    /// The lines to point at.
    pub marks: Vec<Mark>,
}

/// The excerpts of a stored log, in the order of their first marks.
pub(super) fn excerpts(
    snapshot: &Snapshot,
    attempt_id: &str,
    marks: Vec<Mark>,
    secrets: Secrets,
) -> Result<Vec<Excerpt>> {
    if marks.is_empty() {
        return Ok(Vec::new());
    }
    let parts = snapshot.parts(attempt_id)?;
    let Some(output) = parts.test_output(&snapshot.reader()?) else { return Ok(Vec::new()) };
    let Ok(log) = Log::decode(&output.bytes) else { return Ok(Vec::new()) };
    let text = if secrets == Secrets::Masked { mask_private_keys(log.text()) } else { log.text().into() };
    let (mut marks, mut excerpts) = (marks, Vec::new());
    for &(first, file) in output.starts().iter().rev() {
        let own = marks.extract_if(.., |mark| mark.line >= first);
        let own = own.map(|mark| Mark { line: mark.line - first + 1, ..mark }).collect();
        let before = text.split_inclusive('\n').take(first as usize - 1).map(str::len).sum::<usize>();
        let in_file = |excerpt| Excerpt { file: (first > 1).then(|| file.to_owned()), ..excerpt };
        excerpts.splice(..0, cut(&text[before..], own, secrets).into_iter().map(in_file));
    }
    Ok(excerpts)
}

pub(super) fn cut(text: &str, marks: Vec<Mark>, secrets: Secrets) -> Vec<Excerpt> {
    let quote = |line| if secrets == Secrets::Masked { clip(&mask(line)) } else { clip(line) };
    let order: Vec<_> = marks.iter().map(|mark| mark.line).collect();
    let first = |mark: &Mark| mark.line.saturating_sub(mark.before).max(1);
    let mut marks = marks;
    marks.sort_by_key(first);

    let mut excerpts: Vec<Excerpt> = Vec::new();
    let (mut lines, mut next) = (text.split('\n'), 1_u32);
    for mark in marks {
        // A gap of one line would take as much room to show as the line.
        if excerpts.is_empty() || first(&mark) > next.saturating_add(1) {
            lines.by_ref().take((first(&mark) - next) as usize).for_each(drop);
            next = first(&mark);
            excerpts.push(Excerpt { file: None, first: next, lines: Vec::new(), marks: Vec::new() });
        }
        let Some(excerpt) = excerpts.last_mut() else { break };
        let wanted = mark.line.saturating_add(1).saturating_sub(next);
        excerpt.lines.extend(lines.by_ref().take(wanted as usize).map(quote));
        next += wanted;
        if mark.line.checked_sub(excerpt.first).is_some_and(|index| (index as usize) < excerpt.lines.len()) {
            excerpt.marks.push(mark);
        }
    }
    excerpts.retain(|excerpt| !excerpt.marks.is_empty());
    excerpts.sort_by_key(|excerpt| order.iter().position(|line| excerpt.marks.iter().any(|mark| mark.line == *line)));
    excerpts
}

fn clip(line: &str) -> String {
    let line = line.trim_end();
    let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
    format!("{}{}", kept.replace('\t', "    "), if kept.len() < line.len() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(marks: &[(u32, u32)]) -> Vec<(u32, String, usize)> {
        let text = "a\nb\nc\nd\ne\nf\ng\nh\ni";
        let marks =
            marks.iter().map(|&(line, before)| Mark { line, label: String::new(), before, is_pass: false }).collect();
        cut(text, marks, Secrets::Shown).into_iter().map(|it| (it.first, it.lines.concat(), it.marks.len())).collect()
    }

    #[test]
    fn near_marks_share_an_excerpt_and_the_first_mark_leads() {
        assert_eq!(shape(&[(9, 1), (2, 5), (4, 0), (3, 0)]), [(8, "hi".into(), 1), (1, "abcd".into(), 3)]);
    }

    #[test]
    fn a_mark_outside_the_log_is_dropped() {
        assert_eq!(shape(&[(0, 0), (5, 0), (70, 2)]), [(5, "e".into(), 1)]);
    }

    #[test]
    fn a_huge_line_is_cut_between_characters() {
        assert_eq!(clip(&format!("a{}", "é".repeat(9_000))).chars().count(), 201);
    }
}

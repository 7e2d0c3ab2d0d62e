//! The short test summary, which outranks the progress lines because no test runs while it is printed.

use foldhash::{HashSet, HashSetExt};

use super::entry::summary_entry;
use super::frame::{ClosingCount, Rule};
use super::layout::Session;
use super::outcome::{self, Category, Outcome, StatusWord, Totals};
use super::progress::Progress;
use super::{frame, node_id};
use crate::lines::Lines;

const PASSED: &str = "PASSED ";

/// What the summary lists.
#[derive(Debug, Default)]
pub(super) struct Summary<'a> {
    pub(super) outcomes: Vec<Outcome<'a>>,
    /// How many of each it lists, with the skips that it folds into one line.
    pub(super) totals: Totals,
    /// The bytes that it takes up.
    pub(super) span: std::ops::Range<usize>,
    /// Whether it ends in a line of `!`.
    pub(super) interrupted: bool,
    /// What a script that tests several packages in turn put before each path: `[libs/shop] `.
    pub(super) label: Option<&'a str>,
}

/// Reads the summary among `separators`, which are the session's since any closing line that a test printed.
pub(super) fn read<'a>(
    session: &Session<'a>,
    separators: std::ops::Range<usize>,
    progress: &Progress<'a>,
    closing: Option<&ClosingCount>,
) -> Summary<'a> {
    let mut summary = Summary::default();
    let mut ids = Ids { progress, known: None };
    for rule in [Rule::Reruns, Rule::Summary] {
        let Some(index) = separators.clone().rfind(|&index| session.separators[index].rule == rule) else { continue };
        let (from, to) = (session.separators[index].after, session.section_end(index));
        if from.offset < progress.end.offset || closing.is_none() && is_output(session, index, progress) {
            continue;
        }
        summary.span = if summary.span.is_empty() { from.offset } else { summary.span.start.min(from.offset) }
            ..to.max(summary.span.end);
        summary
            .outcomes
            .reserve(closing.map_or(0, |closing| closing.totals.outcomes() as usize).min((to - from.offset) / 16));
        session.outside_nested(from, to).for_each(|(lines, _)| summary.read(lines, &mut ids));
    }
    if let Some(closing) = closing.filter(|_| !session.header.sugar) {
        summary.remove_quoted_entries(session, closing, &mut ids);
    }
    summary
}

/// In a session that never closed, a summary is a test's output if the test or the report goes on.
fn is_output(session: &Session<'_>, index: usize, progress: &Progress<'_>) -> bool {
    let mut lines = session.outside_nested(session.separators[index].after, session.end).flat_map(|(lines, _)| lines);
    progress.unfinished || lines.any(|line| frame::captured(line.text) || frame::heading(line.text).is_some())
}

/// The ids in the progress lines, indexed only if a line of the summary is in doubt.
struct Ids<'p, 'a> {
    progress: &'p Progress<'a>,
    known: Option<HashSet<&'a str>>,
}

impl Ids<'_, '_> {
    fn contains(&mut self, id: &str) -> bool {
        let Progress { outcomes, dots, .. } = self.progress;
        let all = || outcomes.iter().map(|outcome| outcome.id).chain(dots.files.iter().copied()).collect();
        self.known.get_or_insert_with(all).contains(id)
    }

    /// Whether the progress lines show that no such test ran.
    fn rule_out(&mut self, id: &str) -> bool {
        let Some(name) = node_id::name_start(id) else { return false };
        match self.progress {
            Progress { outcomes, .. } if !outcomes.is_empty() => !self.contains(id) && !id.contains("::()"),
            Progress { dots, .. } => dots.reliable && !dots.files.is_empty() && !self.contains(&id[..name - 2]),
        }
    }
}

impl<'a> Summary<'a> {
    fn read(&mut self, mut lines: Lines<'a>, ids: &mut Ids<'_, 'a>) {
        // Most lines start as the one before did, with `PASSED` and a file, and need no second look.
        let mut last_pass: Option<(&str, StatusWord<'a>)> = None;
        while let Some(line) = lines.next().filter(|line| line.whole) {
            if let Some((start, verdict)) = last_pass
                && line.text.strip_prefix(start).is_some_and(|name| name.starts_with(char::is_alphabetic))
            {
                self.add(line.text[PASSED.len()..].trim_ascii_end(), verdict, line.number);
                continue;
            }
            let Some((rest, verdict)) = outcome::status_first(line.text) else {
                self.interrupted |= frame::interruption(line.text).is_some();
                continue;
            };
            let rest = self.without_label(rest);
            if verdict.word == Category::Skipped
                && let Ok((_, count)) = outcome::folded_skips(rest)
            {
                self.totals.add(Category::Skipped, count);
            } else if let Some((id, mut remark)) = summary_entry(rest, verdict.word, &mut |id| ids.contains(id)) {
                // Before pytest 7 the reason has a line of its own.
                if verdict.word == Category::Xfailed && remark.is_empty() {
                    remark = lines.peek().and_then(|next| next.text.strip_prefix("  ")).unwrap_or_default();
                }
                if line.text.starts_with(PASSED) && self.label.is_none() {
                    last_pass = node_id::name_start(id).map(|name| (&line.text[..PASSED.len() + name], verdict));
                }
                self.add(id, StatusWord { remark, ..verdict }, line.number);
            }
        }
    }

    fn without_label(&mut self, text: &'a str) -> &'a str {
        let Ok((rest, label)) = outcome::label(text) else { return text };
        self.label.get_or_insert(label);
        rest
    }

    fn add(&mut self, id: &'a str, verdict: StatusWord<'a>, line: u32) {
        self.totals.add(verdict.word, 1);
        self.outcomes.push(Outcome { id, verdict, line, first_line: line });
    }

    /// In CI and under `-vv` a message is printed whole, and its lines may look like entries:
    ///
    /// ```text
    /// FAILED tests/test_cli.py::test_report - AssertionError: got
    /// PASSED tests/test_ghost.py::test_a
    /// ```
    ///
    /// A summary lists all the outcomes of a kind or none, so only a kind whose count is off is
    /// examined, and an entry is removed only on evidence: the rest is for the tally to report.
    fn remove_quoted_entries(&mut self, session: &Session<'a>, closing: &ClosingCount, ids: &mut Ids<'_, 'a>) {
        let is_off = |totals: &Totals, word| totals[word] != 0 && totals[word] != closing.totals[word];
        if !Category::ALL.into_iter().any(|word| is_off(&self.totals, word)) {
            return;
        }
        let mut quoted = HashSet::new();
        let report = session.outside_nested(ids.progress.end, self.span.start).flat_map(|(lines, _)| lines);
        for line in report {
            let text = line.text.strip_prefix("E ").map_or(line.text, str::trim_ascii_start);
            let entry = outcome::status_first(text).and_then(|(rest, verdict)| {
                summary_entry(rest, verdict.word, &mut |_| false).map(|(id, remark)| (verdict.word as u8, id, remark))
            });
            quoted.extend(entry);
        }
        let (before, mut after_message) = (self.totals, false);
        self.outcomes.retain(|Outcome { id, verdict, .. }| {
            let too_few = before[verdict.word] < closing.totals[verdict.word];
            let is_quoted = || {
                too_few && verdict.word == Category::Passed
                    || quoted.contains(&(verdict.word as u8, *id, verdict.remark))
            };
            let is_quotation = is_off(&before, verdict.word) && (ids.rule_out(id) || after_message && is_quoted());
            self.totals[verdict.word] -= u32::from(is_quotation);
            after_message |= !verdict.remark.is_empty();
            !is_quotation
        });
    }
}

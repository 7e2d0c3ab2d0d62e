//! Checks a run against its closing count, by the runner's own arithmetic.
//!
//! `Ran` counts tests, and the stand-ins for modules that did not load. The verdict counts outcomes,
//! so there a subtest, a fixture and an error in `tearDown` each add one.

use super::outcome::{Outcome, having};
use super::report::Closing;
use super::run::Run;
use super::syntax::{self, Subject, THICK_RULE, THIN_RULE};
use crate::Status;
use crate::lines::Lines;
use crate::roster::{Roster, count};

/// What stands before a run's first name, block or closing count.
#[derive(Default)]
pub(super) struct Marks {
    /// Outcomes shown as single characters at the start of a line.
    pub(super) shown: u32,
    /// Whether there is other text that more of them may be hidden in.
    noisy: bool,
    /// Skipped fixtures, which before Python 3.11 have no name.
    skips: u32,
    /// Passes after a name in a form that is not known here.
    strays: u32,
}

impl Marks {
    /// The marks that start a line, unless they are as likely the first letters of a word.
    pub(super) fn leading(line: &str) -> &str {
        match syntax::marks(line) {
            Ok((rest, marks)) if rest.is_empty() || marks.contains('.') => marks,
            _ => "",
        }
    }

    pub(super) fn read(lines: Lines<'_>) -> Self {
        let mut marks = Self::default();
        let mut named = false;
        for line in lines.map(|line| line.text).take_while(|line| !line.ends_with(THICK_RULE)) {
            let leading = Self::leading(line);
            if !named {
                marks.shown = marks.shown.saturating_add(count(leading.bytes()));
                marks.skips += u32::from(matches!(syntax::trailing_outcome(line), Some((_, Status::Skipped))));
            }
            let is_description = syntax::description(line).is_ok();
            named |= is_description;
            marks.strays += u32::from(!named && line.ends_with(" ... ok"));
            marks.noisy |= line.len() > leading.len() && line != THIN_RULE && !is_djangos(line);
        }
        marks
    }
}

/// Django's own lines around the marks hide none.
fn is_djangos(line: &str) -> bool {
    ["Found ", "System check ", "Creating test database ", "Testing against ", "+ "].iter().any(|s| line.starts_with(s))
}

impl<'a> Run<'a> {
    /// `unstarted` is how many tests only the report names, and `text` is what led up to `closing`.
    pub(super) fn reconcile(
        &self,
        outcomes: &[Outcome],
        unstarted: u32,
        (closing, text): (&Closing<'_>, Lines<'_>),
        roster: &mut Roster<'a>,
    ) {
        let starts = &self.progress.starts;
        let read = if starts.is_empty() {
            self.read_as_marks(unstarted, closing, Marks::read(text), roster)
        } else {
            let settled =
                starts.iter().zip(outcomes).filter(|(start, outcome)| outcome.is_some() && start.is_counted());
            let read = count(settled).saturating_add(unstarted);
            // Python 3.12.1 leaves the tests that a decorator skips out of its count.
            let may_omit = read > closing.ran && starts.iter().any(|start| start.modern);
            closing.ran.clamp(read.saturating_sub(if may_omit { having(outcomes, Status::Skipped) } else { 0 }), read)
        };
        let mut pairs = vec![(closing.ran, read)];
        if let Some(verdict) = closing.verdict {
            let not_passed = verdict.others().saturating_add(verdict.xfailed).saturating_add(verdict.xpassed);
            roster.reading.add_counted(closing.ran.saturating_sub(not_passed), verdict.blocks());
            let blocks = |status| count(self.blocks.iter().filter(|block| block.status == status));
            pairs.extend([(verdict.failures, blocks(Status::Failed)), (verdict.errors, blocks(Status::Error))]);
            for (status, reported) in verdict.unlisted().into_iter().filter(|_| !starts.is_empty()) {
                let mut seen = self.progress.seen(status);
                if status == Status::Skipped && seen < reported {
                    seen = seen.saturating_add(Marks::read(text).skips);
                }
                // Output may look like more of them, but no test may have one that the runner did not count.
                pairs.push((reported, reported.min(seen).max(having(outcomes, status))));
            }
        }
        roster.reconcile(closing.line, &pairs);
    }

    /// How many tests a run accounts for when it names only those that fail.
    fn read_as_marks(&self, unstarted: u32, closing: &Closing<'_>, marks: Marks, roster: &mut Roster<'a>) -> u32 {
        if marks.strays > marks.shown.max(closing.ran / 4) {
            return unstarted;
        }
        let modules = count(self.blocks.iter().filter(|block| block.subject == Subject::Module));
        if closing.ran > unstarted.saturating_add(modules) {
            roster.reading.missing_flag = Some("-v");
        }
        // A mark is an outcome, not a test: a subtest or a fixture may add one or take one away.
        let countable = marks.shown > 0 && !marks.noisy && !self.had_nested;
        match closing.verdict {
            Some(verdict) if countable && marks.shown.abs_diff(closing.ran) > verdict.others() => marks.shown,
            _ => closing.ran.max(unstarted),
        }
    }
}

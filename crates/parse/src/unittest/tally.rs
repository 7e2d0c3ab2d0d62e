//! Checks a run against its closing count, by the runner's own arithmetic.
//!
//! `Ran` counts tests, and the stand-ins for modules that did not load. The verdict counts outcomes,
//! so there a subtest, a fixture and an error in `tearDown` each add one.

use super::outcome::{Outcome, having};
use super::report::Closing;
use super::run::OpenRun;
use super::syntax::{self, Subject, THICK_RULE, THIN_RULE};
use crate::Status;
use crate::lines::Lines;
use crate::run::Run;
use crate::run::count::{Count, count};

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

impl<'a> OpenRun<'a> {
    /// `unstarted` is how many tests only the report names, and `text` is what led up to `closing`.
    pub(super) fn reconcile(
        &self,
        outcomes: &[Outcome],
        unstarted: u32,
        (closing, text): (&Closing<'_>, Lines<'_>),
        run: &mut Run<'a>,
    ) {
        let starts = &self.progress.starts;
        let read = if starts.is_empty() {
            self.read_as_marks(unstarted, closing, Marks::read(text), run)
        } else {
            let settled =
                starts.iter().zip(outcomes).filter(|(start, outcome)| outcome.is_some() && start.is_counted());
            let read = count(settled).saturating_add(unstarted);
            // Python 3.12.1 leaves the tests that a decorator skips out of its count.
            let may_omit = read > closing.ran && starts.iter().any(|start| start.modern);
            closing.ran.clamp(read.saturating_sub(if may_omit { having(outcomes, Status::Skipped) } else { 0 }), read)
        };
        let mut said = Count { total: Some(closing.ran), ..Count::default() };
        let mut shown = Count { total: Some(read), ..Count::default() };
        if let Some(verdict) = closing.verdict {
            let blocks = |status| Some(count(self.blocks.iter().filter(|block| block.status == status)));
            (said.failed, said.errors) = (Some(verdict.failures), Some(verdict.errors));
            (shown.failed, shown.errors) = (blocks(Status::Failed), blocks(Status::Error));
            [said.xpassed, said.xfailed, said.skipped] = verdict.unlisted().map(|(_, reported)| Some(reported));
            [shown.xpassed, shown.xfailed, shown.skipped] = verdict.unlisted().map(|(status, reported)| {
                let mut seen = self.progress.seen(status);
                if status == Status::Skipped && seen < reported && !starts.is_empty() {
                    seen = seen.saturating_add(Marks::read(text).skips);
                }
                // Output may look like more of them, but no test may have one that the runner did not count.
                (!starts.is_empty()).then(|| reported.min(seen).max(having(outcomes, status)))
            });
        }
        (run.count, run.shown, run.closed) = (said, Some(shown), Some(closing.line));
    }

    /// How many tests a run accounts for when it names only those that fail.
    fn read_as_marks(&self, unstarted: u32, closing: &Closing<'_>, marks: Marks, run: &mut Run<'a>) -> u32 {
        if marks.strays > marks.shown.max(closing.ran / 4) {
            return unstarted;
        }
        let modules = count(self.blocks.iter().filter(|block| block.subject == Subject::Module));
        if closing.ran > unstarted.saturating_add(modules) {
            run.hides_passes = true;
        }
        // A mark is an outcome, not a test: a subtest or a fixture may add one or take one away.
        let countable = marks.shown > 0 && !marks.noisy && !self.had_nested;
        match closing.verdict {
            Some(verdict) if countable && marks.shown.abs_diff(closing.ran) > verdict.others() => marks.shown,
            _ => closing.ran.max(unstarted),
        }
    }
}

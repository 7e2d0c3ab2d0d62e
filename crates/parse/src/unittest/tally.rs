//! Checks a run against its closing count, by the runner's own arithmetic.
//!
//! `Ran` counts tests, and the stand-ins for modules that did not load. The final status counts outcomes,
//! so there a subtest, a fixture and an error in `tearDown` each add one.

use super::outcome::{StatusOnLine, having};
use super::report::RanLine;
use super::run::UnittestRun;
use super::syntax::{self, HeaderKind, THICK_RULE, THIN_RULE};
use crate::Status;
use crate::count::{Count, count};
use crate::lines::Lines;
use crate::run::Run;

/// What stands before a run's first name, block or closing count.
#[derive(Default)]
pub(super) struct Dots {
    /// Outcomes shown as single characters at the start of a line.
    pub(super) shown: u32,
    /// Whether there is other text that more of them may be hidden in.
    noisy: bool,
    /// Skipped fixtures, which before Python 3.11 have no name.
    skips: u32,
    /// Passes after a name in a form that is not known here.
    unknown_passes: u32,
}

impl Dots {
    /// The dots that start a line, unless they are as likely the first letters of a word.
    pub(super) fn leading(line: &str) -> &str {
        match syntax::dots(line) {
            Ok((rest, dots)) if rest.is_empty() || dots.contains('.') => dots,
            _ => "",
        }
    }

    pub(super) fn read(lines: Lines<'_>) -> Self {
        let mut dots = Self::default();
        let mut named = false;
        for line in lines.map(|line| line.text).take_while(|line| !line.ends_with(THICK_RULE)) {
            let leading = Self::leading(line);
            if !named {
                dots.shown = dots.shown.saturating_add(count(leading.bytes()));
                dots.skips += u32::from(matches!(syntax::trailing_outcome(line), Some((_, Status::Skipped))));
            }
            let is_description = syntax::description(line).is_ok();
            named |= is_description;
            dots.unknown_passes += u32::from(!named && line.ends_with(" ... ok"));
            dots.noisy |= line.len() > leading.len() && line != THIN_RULE && !is_djangos(line);
        }
        dots
    }
}

/// Django's own lines around the dots hide none.
fn is_djangos(line: &str) -> bool {
    ["Found ", "System check ", "Creating test database ", "Testing against ", "+ "].iter().any(|s| line.starts_with(s))
}

impl<'a> UnittestRun<'a> {
    /// `only_in_report` is how many tests only the report names, and `text` is what led up to `closing`.
    pub(super) fn reconcile(
        &self,
        outcomes: &[StatusOnLine],
        only_in_report: u32,
        (closing, text): (&RanLine<'_>, Lines<'_>),
        run: &mut Run<'a>,
    ) {
        let headers = &self.progress.headers;
        let read = if headers.is_empty() {
            self.read_as_dots(only_in_report, closing, Dots::read(text), run)
        } else {
            let settled =
                headers.iter().zip(outcomes).filter(|(header, outcome)| outcome.is_some() && header.is_counted());
            let read = count(settled).saturating_add(only_in_report);
            // Python 3.12.1 leaves the tests that a decorator skips out of its count.
            let may_omit = read > closing.ran && self.progress.is_modern();
            closing.ran.clamp(read.saturating_sub(if may_omit { having(outcomes, Status::Skipped) } else { 0 }), read)
        };
        let mut said = Count { total: Some(closing.ran), ..Count::default() };
        let mut shown = Count { total: Some(read), ..Count::default() };
        if let Some(final_status) = closing.final_status {
            let blocks = |status| Some(count(self.blocks.iter().filter(|block| block.status == status)));
            said.failed = Some(final_status.failures);
            said.errors = Some(final_status.errors);
            shown.failed = blocks(Status::Failed);
            shown.errors = blocks(Status::Error);
            [said.xpassed, said.xfailed, said.skipped] = final_status.unlisted().map(|(_, reported)| Some(reported));
            [shown.xpassed, shown.xfailed, shown.skipped] = final_status.unlisted().map(|(status, reported)| {
                let mut seen = self.progress.seen(status);
                if status == Status::Skipped && seen < reported && !headers.is_empty() {
                    seen = seen.saturating_add(Dots::read(text).skips);
                }
                // Output may look like more of them, but no test may have one that the runner did not count.
                (!headers.is_empty()).then(|| reported.min(seen).max(having(outcomes, status)))
            });
        }
        run.count = said;
        run.shown = Some(shown);
        run.closed = Some(closing.line);
    }

    /// How many tests a run accounts for when it names only those that fail.
    fn read_as_dots(&self, only_in_report: u32, closing: &RanLine<'_>, dots: Dots, run: &mut Run<'a>) -> u32 {
        if dots.unknown_passes > dots.shown.max(closing.ran / 4) {
            return only_in_report;
        }
        let modules = count(self.blocks.iter().filter(|block| block.kind == HeaderKind::Module));
        if closing.ran > only_in_report.saturating_add(modules) {
            run.hides_passes = true;
        }
        // A dot is an outcome, not a test: a subtest or a fixture may add one or take one away.
        let countable = dots.shown > 0 && !dots.noisy && !self.had_nested;
        match closing.final_status {
            Some(final_status) if countable && dots.shown.abs_diff(closing.ran) > final_status.others() => dots.shown,
            _ => closing.ran.max(only_in_report),
        }
    }
}

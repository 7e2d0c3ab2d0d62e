//! The places where a run of `unittest` can be read in more than one way.

use super::outcome::StatusOnLine;
use super::progress::TestHeader;
use super::report::{DecidingBlocks, RanLine};
use super::run::UnittestRun;
use super::syntax::{self, HeaderKind};
use crate::Status;
use crate::lines::Lines;
use crate::run::{Run, fails};

impl<'a> UnittestRun<'a> {
    /// A run that lost its report and its count has only its progress, to which any test can add:
    ///
    /// ```text
    /// test_prints (shop.CartTests) ... ok
    /// test_ghost (ghost.Tests) ... FAIL
    /// ERROR
    /// ```
    ///
    /// It is trusted if each test has one outcome and the last has none, as a kill leaves it. Any other shape
    /// shows that tests print what looks like results, and then nothing tells which of the others they printed.
    pub(super) fn doubt_unchecked(&self, run: &mut Run<'a>) {
        let Some((last, before)) = self.progress.headers.split_last() else {
            return doubt_all(self.blocks.first().map(|block| block.line), run);
        };
        let is_plain = |header: &&TestHeader<'_>| header.firm == 1 && !header.id.contains(".<locals>.");
        let odd = before.iter().find(|header| !is_plain(header)).map(|header| header.line);
        let printed = run.echoes.first().map(|echo| echo.line);
        // With blocks, the tests all ran, and the log was cut in the report.
        let ended = (!last.is_open() && self.blocks.is_empty()).then_some(last.line);
        doubt_all(odd.or(printed).or(ended), run);
    }

    /// The count says how many tests skipped, but not which, so it cannot settle two tests that look alike:
    ///
    /// ```text
    /// test_last (shop.CartTests) ... ok
    /// skipped 'no till'
    /// ```
    ///
    /// Before Python 3.11 this is a pass and then a skipped class, or a test that printed `ok` and skipped.
    /// `Ran` is the same either way.
    pub(super) fn doubt_second_outcomes(&self, outcomes: &[StatusOnLine], run: &mut Run<'a>) {
        let headers = &self.progress.headers;
        for (index, header) in headers.iter().enumerate().filter(|(_, header)| header.words.len() > 1) {
            let Some((status, _)) = outcomes[index].filter(|(status, _)| !fails(*status)) else { continue };
            let words = self.progress.words_of(header);
            let last = |status| words.iter().rfind(|word| word.status == status);
            let Some((ok, skip)) = last(Status::Passed).zip(last(Status::Skipped)) else { continue };
            let ends_class = headers.get(index + 1).is_none_or(|next| next.class != header.class);
            // A plain `ok` is the runner's, unless tests are known to print such things.
            let is_open = || if status == Status::Passed { self.prints_results(run) } else { ok.line + 1 == skip.line };
            if ends_class && !header.modern && ok.line < skip.line && is_open() {
                run.doubt(skip.line, "this skip is the test's own, or that of the class after it", [header.id]);
            }
        }
    }

    /// A whole report has a block for each failure, so a `FAIL` without one was printed, and so may its header be.
    pub(super) fn doubt_unreported_failures(
        &self,
        outcomes: &[StatusOnLine],
        deciding: &DecidingBlocks<'_>,
        run: &mut Run<'a>,
    ) {
        for (header, outcome) in self.progress.headers.iter().zip(outcomes) {
            if let Some((status, line)) = *outcome
                && fails(status)
                && header.kind == HeaderKind::Test
                && !deciding.contains_key(header.id)
            {
                run.doubt(line, "the report has no block for this failure", [header.id]);
            }
        }
    }

    /// When a run without `-v` is killed, a run that one of its tests started may be all that has a count:
    ///
    /// ```text
    /// .F.test_good (shop.nest.<locals>.Inner) ... ok
    /// …
    /// OK
    /// E
    /// ```
    ///
    /// Dots before its first header or after the log's last count show that, and so do classes that no loader finds.
    pub(super) fn doubt_nesting(&self, closing: &RanLine<'_>, mut text: Lines<'_>, run: &mut Run<'a>) {
        let are_dots = |text: &str| syntax::dots(text).is_ok_and(|(rest, _)| rest.is_empty());
        let has_dots_before = |line: &str| {
            syntax::dots(line).is_ok() && syntax::description(line).is_ok_and(|(_, (before, _))| are_dots(before))
        };
        let follows_dots = self.progress.headers.first().is_some_and(|first| {
            text.skip_past(first.line.saturating_sub(1));
            text.peek().is_some_and(|line| has_dots_before(line.text))
        });
        let goes_on = |next: &str| are_dots(next) && next != "..." || has_dots_before(next);
        let precedes_dots = closing.is_last && closing.after.peek().is_some_and(|next| goes_on(next.text));
        let is_local = run.rows.last().is_some_and(|row| row.test.id.contains(".<locals>."));
        if follows_dots || precedes_dots || is_local {
            run.doubt_every_row(closing.line, "this may close a run that a test started, inside one that was killed");
        }
    }

    /// Whether some test is known to have printed what looks like a result.
    fn prints_results(&self, run: &Run<'_>) -> bool {
        let is_padded = |pair: &[TestHeader<'_>]| pair[0].class == pair[1].class && pair[0].firm > 1;
        !run.echoes.is_empty() || self.progress.headers.windows(2).any(is_padded)
    }
}

fn doubt_all(line: Option<u32>, run: &mut Run<'_>) {
    if let Some(line) = line {
        run.doubt_every_row(line, "a test may have printed this, and the run has no whole report to check it against");
    }
}

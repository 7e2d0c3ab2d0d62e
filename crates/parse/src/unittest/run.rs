//! Settles one run into rows.

use foldhash::HashSet;

use super::outcome::StatusOnLine;
use super::printed::quoted_blocks;
use super::progress::{TestHeader, VerboseLines, docstring_in};
use super::report::{DecidingBlocks, FailureBlock, RanLine};
use super::syntax::HeaderKind;
use crate::count::count;
use crate::lines::Lines;
use crate::run::{Run, fails};
use crate::{Echo, FailureKind, Raised, Status, Test};

/// What has been read of one run.
#[derive(Default)]
pub(super) struct UnittestRun<'a> {
    pub(super) progress: VerboseLines<'a>,
    pub(super) blocks: Vec<FailureBlock<'a>>,
    /// Whether one of its tests started a run of its own.
    pub(super) had_nested: bool,
    /// Whether its progress ended with a blank line, as only a verbose run's does.
    pub(super) verbose_end: bool,
}

impl<'a> UnittestRun<'a> {
    /// Records every test and block as text that only looks like results.
    pub(super) fn discard(self, nested: bool, run: &mut Run<'a>) {
        let headers = self.progress.headers.iter().map(|header| (header.id, header.line));
        let blocks = self.blocks.iter().map(|block| (block.id, block.line));
        run.echoes.extend(headers.chain(blocks).map(|(id, line)| Echo { id, line, nested }));
    }

    /// `end` is the closing count and the text that led up to it, unless the run was cut short.
    pub(super) fn finish(mut self, end: Option<(&RanLine<'_>, Lines<'_>)>, run: &mut Run<'a>) {
        let ran = end.map(|(closing, _)| closing.ran);
        let final_status = end.and_then(|(closing, _)| closing.final_status);
        let failures = |blocks: &[FailureBlock<'_>]| count(blocks.iter().filter(|block| block.is_failure()));
        let mut printed = Self::default();
        if final_status.is_some_and(|final_status| failures(&self.blocks) > final_status.blocks()) {
            printed.blocks = quoted_blocks(&mut self.blocks, &self.progress.headers);
        }
        let mut deciding = DecidingBlocks::default();
        for block in self.blocks.iter().filter(|block| block.kind == HeaderKind::Test) {
            let decider = deciding.entry(block.id).or_insert(*block);
            // A test that both fails and errors has failed.
            if block.status == Status::Failed && decider.status != Status::Failed {
                *decider = *block;
            }
        }
        self.progress.remove_printed_headers(ran.map(|ran| ran as usize), self.verbose_end, &deciding);
        printed.progress.headers = std::mem::take(&mut self.progress.printed);
        printed.discard(false, run);

        let whole_report = final_status.filter(|final_status| failures(&self.blocks) >= final_status.blocks());
        let mut outcomes = self.progress.outcomes(&deciding, whole_report.is_some());
        if let (Some(ran), Some(final_status)) = (ran, whole_report) {
            self.progress.correct(&mut outcomes, ran, final_status);
        }
        if whole_report.is_none() {
            self.record_unloaded(&outcomes, run);
        }
        let only_in_report = self.record_tests(&outcomes, &deciding, run);
        self.record_failures(run);
        if run.is_traced() {
            self.annotate(&outcomes, end.map(|(closing, _)| closing), run);
        }
        match whole_report {
            Some(_) => {
                self.doubt_second_outcomes(&outcomes, run);
                self.doubt_unreported_failures(&outcomes, &deciding, run);
            }
            None => self.doubt_unchecked(run),
        }
        if let Some(end) = end {
            self.doubt_nesting(end.0, end.1, run);
            self.reconcile(&outcomes, only_in_report, end, run);
        }
    }

    /// Says why the lines that give no row do not.
    fn annotate(&self, outcomes: &[StatusOnLine], closing: Option<&RanLine<'_>>, run: &mut Run<'a>) {
        for (header, outcome) in self.progress.headers.iter().zip(outcomes) {
            if header.kind != HeaderKind::Test {
                run.note(header.line..=header.line, "names a fixture or a module, and no test");
            } else if outcome.is_none() {
                run.note(header.line..=header.line, "names a test whose outcome never came");
            }
            let words = self.progress.words_of(header).iter();
            for word in words.filter(|word| outcome.is_some_and(|(_, line)| line != word.line)) {
                run.note(word.line..=word.line, "like an outcome, but the test's own is on another line");
            }
        }
        if let Some(first) = self.blocks.first() {
            let last = closing.map_or(u32::MAX, |closing| closing.line.saturating_sub(1));
            run.note(first.line..=last, "in the report of failures, which outranks the progress");
        }
        if let Some(closing) = closing.filter(|closing| closing.final_status.is_some()) {
            let line = closing.after.number().saturating_sub(1);
            run.note(line..=line, "how many tests did not pass, for the tally");
        }
    }

    /// Adds the rows, and gives the number of tests that only the report names.
    fn record_tests(&self, outcomes: &[StatusOnLine], deciding: &DecidingBlocks<'a>, run: &mut Run<'a>) -> u32 {
        let mut recorded = HashSet::default();
        run.reserve(outcomes.len());
        for (header, outcome) in self.progress.headers.iter().zip(outcomes) {
            let (HeaderKind::Test, Some((status, line))) = (header.kind, *outcome) else { continue };
            let block = if status == Status::Passed { None } else { deciding.get(header.id) };
            if block.is_some() {
                recorded.insert(header.id);
            }
            if fails(status) && block.is_some_and(|block| block.status != status) {
                run.fail(header.id, FailureKind::Test, Raised { line, ..Raised::default() });
            }
            let docstring = header.docstring.map(|docstring| self.true_docstring(docstring, header, line, block));
            run.report(Test { first_line: header.line, docstring, ..Test::new(header.id, status, line) });
        }
        let started = recorded.len();
        for first in &self.blocks {
            if let Some(block) = deciding.get(first.id).filter(|_| recorded.insert(first.id)) {
                let test = Test::new(block.id, block.status, block.line);
                run.report(Test { first_line: first.line, docstring: block.docstring, ..test });
            }
        }
        count(started..recorded.len())
    }

    /// A docstring was read up to the last dots on its line, which is too far if output had dots too:
    ///
    /// ```text
    /// test_total (shop.CartTests)
    /// Totals add up. ... polling ... ok
    /// ok
    /// ```
    fn true_docstring(
        &self,
        read: &'a str,
        header: &TestHeader<'_>,
        outcome_line: u32,
        block: Option<&FailureBlock<'a>>,
    ) -> &'a str {
        if let Some(docstring) = block.filter(|block| !block.subtest).and_then(|block| block.docstring) {
            return docstring;
        }
        let own_line = header.line.saturating_add(1);
        let seen_there = self.progress.words_of(header).first().is_some_and(|seen| seen.line == own_line);
        if seen_there && outcome_line > own_line { docstring_in(read) } else { read }
    }

    /// Adds the modules and classes that failed in the progress, and whose block is lost.
    fn record_unloaded(&self, outcomes: &[StatusOnLine], run: &mut Run<'a>) {
        let explained: HashSet<&str> = self.blocks.iter().map(|block| block.id).collect();
        for (header, outcome) in self.progress.headers.iter().zip(outcomes) {
            let failure = outcome.filter(|&(status, _)| fails(status) && header.kind != HeaderKind::Test);
            if let Some((_, line)) = failure.filter(|_| !explained.contains(header.id)) {
                run.fail(header.id, FailureKind::Collection, Raised { line, ..Raised::default() });
            }
        }
    }

    /// The report has errors first, but a test's first failure must be the one that decided its status.
    fn record_failures(&self, run: &mut Run<'a>) {
        for status in [Status::Failed, Status::Error] {
            for block in self.blocks.iter().filter(|block| block.status == status) {
                let kind = match block.kind {
                    HeaderKind::Test if block.subtest => FailureKind::Subtest,
                    HeaderKind::Test => FailureKind::Test,
                    HeaderKind::Fixture | HeaderKind::Module => FailureKind::Collection,
                };
                run.fail(block.id, kind, block.raised);
            }
        }
    }
}

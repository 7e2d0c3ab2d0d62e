//! Settles one run into rows.

use foldhash::HashSet;

use super::outcome::{Outcome, is_failure};
use super::printed::quoted_blocks;
use super::progress::{Progress, Start, docstring_in};
use super::report::{Block, Closing, Deciding};
use super::syntax::Subject;
use crate::lines::Lines;
use crate::run::Run;
use crate::run::count::count;
use crate::{Echo, FailureKind, Raised, Status, Test};

/// What has been read of one run.
#[derive(Default)]
pub(super) struct OpenRun<'a> {
    pub(super) progress: Progress<'a>,
    pub(super) blocks: Vec<Block<'a>>,
    /// Whether one of its tests started a run of its own.
    pub(super) had_nested: bool,
    /// Whether its progress ended with a blank line, as only a verbose run's does.
    pub(super) verbose_end: bool,
}

impl<'a> OpenRun<'a> {
    /// Records every test and block as text that only looks like results.
    pub(super) fn discard(self, nested: bool, run: &mut Run<'a>) {
        let starts = self.progress.starts.iter().map(|start| (start.id, start.line));
        let blocks = self.blocks.iter().map(|block| (block.id, block.line));
        run.echoes.extend(starts.chain(blocks).map(|(id, line)| Echo { id, line, nested }));
    }

    /// `end` is the closing count and the text that led up to it, unless the run was cut short.
    pub(super) fn settle(mut self, end: Option<(&Closing<'_>, Lines<'_>)>, run: &mut Run<'a>) {
        let ran = end.map(|(closing, _)| closing.ran);
        let verdict = end.and_then(|(closing, _)| closing.verdict);
        let failures = |blocks: &[Block<'_>]| count(blocks.iter().filter(|block| block.is_failure()));
        let mut printed = Self::default();
        if verdict.is_some_and(|verdict| failures(&self.blocks) > verdict.blocks()) {
            printed.blocks = quoted_blocks(&mut self.blocks, &self.progress.starts);
        }
        let mut deciding = Deciding::default();
        for block in self.blocks.iter().filter(|block| block.subject == Subject::Test) {
            let decider = deciding.entry(block.id).or_insert(*block);
            // A test that both fails and errors has failed.
            if block.status == Status::Failed && decider.status != Status::Failed {
                *decider = *block;
            }
        }
        self.progress.drop_printed(ran.map(|ran| ran as usize), self.verbose_end, &deciding);
        printed.progress.starts = std::mem::take(&mut self.progress.printed);
        printed.discard(false, run);

        let whole_report = verdict.filter(|verdict| failures(&self.blocks) >= verdict.blocks());
        let mut outcomes = self.progress.outcomes(&deciding, whole_report.is_some());
        if let (Some(ran), Some(verdict)) = (ran, whole_report) {
            self.progress.correct(&mut outcomes, ran, verdict);
        }
        if whole_report.is_none() {
            self.record_unloaded(&outcomes, run);
        }
        let unstarted = self.record_tests(&outcomes, &deciding, run);
        self.record_failures(run);
        if let Some(end) = end {
            self.reconcile(&outcomes, unstarted, end, run);
        }
    }

    /// Adds the rows, and gives the number of tests that only the report names.
    fn record_tests(&self, outcomes: &[Outcome], deciding: &Deciding<'a>, run: &mut Run<'a>) -> u32 {
        let mut recorded = HashSet::default();
        run.reserve(outcomes.len());
        for (start, outcome) in self.progress.starts.iter().zip(outcomes) {
            let (Subject::Test, Some((status, line))) = (start.subject, *outcome) else { continue };
            let block = if status == Status::Passed { None } else { deciding.get(start.id) };
            if block.is_some() {
                recorded.insert(start.id);
            }
            if is_failure(status) && block.is_some_and(|block| block.status != status) {
                run.fail(start.id, FailureKind::Test, Raised { line, ..Raised::default() });
            }
            let docstring = start.docstring.map(|docstring| self.true_docstring(docstring, start, line, block));
            run.report(Test { first_line: start.line, docstring, ..Test::new(start.id, status, line) });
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

    /// A docstring was read up to the last dots on its line, which is too far if output had dots too.
    fn true_docstring(
        &self,
        read: &'a str,
        start: &Start<'_>,
        outcome_line: u32,
        block: Option<&Block<'a>>,
    ) -> &'a str {
        if let Some(docstring) = block.filter(|block| !block.subtest).and_then(|block| block.docstring) {
            return docstring;
        }
        let own_line = start.line.saturating_add(1);
        let seen_there = self.progress.sightings_of(start).first().is_some_and(|seen| seen.line == own_line);
        if seen_there && outcome_line > own_line { docstring_in(read) } else { read }
    }

    /// Adds the modules and classes that failed in the progress, and whose block is lost.
    fn record_unloaded(&self, outcomes: &[Outcome], run: &mut Run<'a>) {
        let explained: HashSet<&str> = self.blocks.iter().map(|block| block.id).collect();
        for (start, outcome) in self.progress.starts.iter().zip(outcomes) {
            let failure = outcome.filter(|&(status, _)| is_failure(status) && start.subject != Subject::Test);
            if let Some((_, line)) = failure.filter(|_| !explained.contains(start.id)) {
                run.fail(start.id, FailureKind::Collection, Raised { line, ..Raised::default() });
            }
        }
    }

    /// The report has errors first, but a test's first failure must be the one that decided its status.
    fn record_failures(&self, run: &mut Run<'a>) {
        for status in [Status::Failed, Status::Error] {
            for block in self.blocks.iter().filter(|block| block.status == status) {
                let kind = match block.subject {
                    Subject::Test if block.subtest => FailureKind::Subtest,
                    Subject::Test => FailureKind::Test,
                    Subject::Fixture | Subject::Module => FailureKind::Collection,
                };
                run.fail(block.id, kind, block.raised);
            }
        }
    }
}

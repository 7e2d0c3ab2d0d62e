//! Folds the outcomes of one session into a row for each test.

use bumpalo::Bump;

use super::outcome::{Category, Outcome, Totals, says_not_run};
use super::{node_id, raised};
use crate::run::Run;
use crate::{Failure, FailureKind, Status, Test};

/// The tests and failures of one session.
pub(super) struct SessionRows<'a> {
    pub(super) arena: &'a Bump,
    pub(super) run: Run<'a>,
    /// Failures, each with the word that pytest counts it under.
    pub(super) failures: Vec<(Category, Failure<'a>)>,
    /// How many outcomes of each kind went into the rows.
    pub(super) named: Totals,
    /// Whether ids may hold `::()`.
    has_instances: bool,
    retries: Vec<&'a str>,
}

impl<'a> SessionRows<'a> {
    pub(super) fn new(run: Run<'a>, arena: &'a Bump, has_instances: bool) -> Self {
        Self { arena, run, failures: Vec::new(), named: Totals::default(), has_instances, retries: Vec::new() }
    }

    pub(super) fn add(&mut self, outcome: &Outcome<'a>, position: Option<u32>) {
        let Outcome { verdict, line, first_line, .. } = *outcome;
        let id = if self.has_instances { node_id::without_instance(outcome.id, self.arena) } else { outcome.id };
        // A passing subtest has a count of its own, and a skipped one says nothing of its test.
        self.named.add(verdict.word, u32::from(!verdict.of_subtest || verdict.word != Category::Passed));
        let status = match verdict.word {
            Category::Rerun => {
                self.retries.push(id);
                return self.fail(outcome, id, FailureKind::Retry);
            }
            Category::Failed | Category::Error => {
                self.fail(outcome, id, if verdict.of_subtest { FailureKind::Subtest } else { FailureKind::Test });
                if verdict.word == Category::Failed { Status::Failed } else { Status::Error }
            }
            _ if verdict.of_subtest => return,
            Category::Passed => Status::Passed,
            Category::Skipped => Status::Skipped,
            Category::Xfailed => Status::Xfailed,
            Category::Xpassed => Status::Xpassed,
        };
        let never_ran = status == Status::Xfailed && says_not_run(verdict.remark);
        // An error in the teardown of a test that is expected to fail is a second report, `XFAIL`.
        if status != Status::Xfailed || self.run.test(id).is_none_or(|earlier| earlier.status != Status::Xpassed) {
            self.run.report(Test { first_line, never_ran, position, ..Test::new(id, status, line) });
        }
    }

    /// Adds a file or class that did not load.
    pub(super) fn add_collection(&mut self, outcome: &Outcome<'a>) {
        self.named.add(Category::Error, 1);
        self.fail(outcome, if outcome.id.is_empty() { "." } else { outcome.id }, FailureKind::Collection);
    }

    fn fail(&mut self, outcome: &Outcome<'a>, test_id: &'a str, kind: FailureKind) {
        let raised = raised::from_message(outcome.verdict.remark, outcome.line);
        self.failures.push((outcome.verdict.word, Failure { test_id, kind, raised }));
    }

    /// The tests in the order of the log, and their failures with the deciding one first.
    pub(super) fn finish(mut self) -> Run<'a> {
        for id in std::mem::take(&mut self.retries) {
            self.run.test(id).into_iter().for_each(|test| test.retries += 1);
        }
        self.run.rows.sort_by_key(|row| row.test.line);
        self.failures.sort_by_key(|(word, failure)| {
            (failure.kind != FailureKind::Collection, *word != Category::Rerun, *word == Category::Error)
        });
        let (mut collections, mut with_subtests) = (foldhash::HashSet::default(), foldhash::HashSet::default());
        let failures = self.failures.into_iter().map(|(_, failure)| failure).filter(|failure| match failure.kind {
            // With `--doctest-modules` a module is collected twice.
            FailureKind::Collection => collections.insert(failure.test_id),
            FailureKind::Subtest => {
                with_subtests.insert(failure.test_id);
                true
            }
            // `contains 1 failed subtest` only repeats the rows before it.
            _ => failure.raised.exception.is_some() || !with_subtests.contains(failure.test_id),
        });
        self.run.failures = failures.collect();
        self.run
    }
}

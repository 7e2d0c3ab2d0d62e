//! Gathers the runs of `unittest` or sympy into one reading, with one row per test.

use std::collections::hash_map::Entry;

use bumpalo::Bump;
use foldhash::HashMap;

use crate::{Counts, Failure, FailureKind, Raised, Reading, Status, Tally, Test};

/// Spells a name that the log has in two pieces.
pub(crate) fn join<'a>(arena: &'a Bump, left: &str, separator: &str, right: &str) -> &'a str {
    let mut joined = bumpalo::collections::String::with_capacity_in(left.len() + separator.len() + right.len(), arena);
    joined.push_str(left);
    joined.push_str(separator);
    joined.push_str(right);
    joined.into_bump_str()
}

/// A reading in the making.
#[derive(Default)]
pub(crate) struct Roster<'a> {
    pub(crate) reading: Reading<'a>,
    rows: HashMap<&'a str, usize>,
    repeated: bool,
}

impl<'a> Roster<'a> {
    pub(crate) fn reserve(&mut self, tests: usize) {
        self.rows.reserve(tests);
        self.reading.tests.reserve(tests);
    }

    /// Adds a test. When it ran before, the last try counts.
    pub(crate) fn add(&mut self, test: Test<'a>) {
        match self.rows.entry(test.id) {
            Entry::Vacant(row) => {
                row.insert(self.reading.tests.len());
                self.reading.tests.push(test);
            }
            Entry::Occupied(row) => {
                let earlier = &mut self.reading.tests[*row.get()];
                let retried = matches!(earlier.status, Status::Failed | Status::Error);
                *earlier = Test { retries: earlier.retries.saturating_add(retried.into()), ..test };
                self.repeated = true;
            }
        }
    }

    pub(crate) fn fail(&mut self, test_id: &'a str, kind: FailureKind, raised: Raised<'a>) {
        self.reading.failures.push(Failure { test_id, kind, raised });
    }

    /// Records a run's closing count. Each pair is what the runner reported and what was read; the
    /// first is the number of tests, and the reading keeps the first pair that differs.
    pub(crate) fn reconcile(&mut self, line: u32, pairs: &[(u32, u32)]) {
        let differing = pairs.iter().find(|(reported, read)| reported != read);
        let (reported, read) = differing.or(pairs.first()).copied().unwrap_or_default();
        let sum = self.reading.counts.unwrap_or_default();
        self.reading.counts =
            Some(Counts { reported: sum.reported.saturating_add(reported), read: sum.read.saturating_add(read) });
        let agrees = differing.is_none() && self.reading.tally != Tally::Disagrees;
        self.reading.tally = if agrees { Tally::Agrees } else { Tally::Disagrees };
        self.reading.closing_line = Some(line);
    }

    pub(crate) fn finish(mut self) -> Reading<'a> {
        if self.repeated {
            for failure in self.reading.failures.iter_mut().filter(|failure| failure.kind != FailureKind::Collection) {
                let last_try = self.rows.get(failure.test_id).map(|&row| self.reading.tests[row].first_line);
                if last_try.is_some_and(|line| failure.raised.line < line) {
                    failure.kind = FailureKind::Retry;
                }
            }
        }
        self.reading
    }
}

/// A count as the runners' arithmetic holds it.
pub(crate) fn count(items: impl Iterator) -> u32 {
    u32::try_from(items.count()).unwrap_or(u32::MAX)
}

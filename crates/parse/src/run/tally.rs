//! Compares a run's rows with the runner's own count.

use foldhash::HashSet;

use super::{Run, fails};
use crate::count::{Count, count};
use crate::{Counts, FailureKind, Tally};

/// `a`, `a and b`, or `a, b and c`.
fn listed(parts: &[String]) -> String {
    match parts {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

/// What came of comparing a run with its count.
pub(crate) struct Check {
    pub(crate) tally: Tally,
    /// None if the runner stated no figure.
    pub(crate) counts: Option<Counts>,
    pub(crate) hides_passes: bool,
    /// More passes may have been read than there were.
    pub(crate) has_spare_passes: bool,
    /// How many passes the runner counts, named or not.
    pub(crate) passes: u32,
}

impl Run<'_> {
    /// Whether the rows were counted against the runner's figures, and match them.
    pub(crate) fn adds_up(&self) -> bool {
        self.check().tally == Tally::Agrees
    }

    /// How the rows compare with the runner's figures, for a trace.
    pub(crate) fn tally_in_words(&self) -> String {
        let Check { tally, counts, .. } = self.check();
        let Some(counts @ Counts { reported, .. }) = counts else { return "it states no count".into() };
        match tally {
            Tally::Agrees => format!("it counts {reported}, and the rows agree"),
            Tally::Disagrees => {
                let (said, read) = self.differing_figures(counts);
                format!("it counts {said}, and {read} were read")
            }
            Tally::Absent => format!("it counts {reported}, and too few are named to check that"),
        }
    }

    /// `the runner counts 2 failed and 5 passed on line 30, and 1 failed and 6 passed were read`.
    pub(crate) fn mismatch_in_words(&self, counts: Counts) -> String {
        let (said, read) = self.differing_figures(counts);
        let line = self.closed.map(|line| format!(" on line {line}")).unwrap_or_default();
        format!("the runner counts {said}{line}, and {read} were read")
    }

    /// The figures that differ, as the runner states them and as they were read. `counts` has their totals.
    fn differing_figures(&self, counts: Counts) -> (String, String) {
        const LABELS: [&str; 7] = ["failed", "passed", "skipped", "errored", "xfailed", "xpassed", "retried"];
        let [said, read] = [self.count, self.shown.unwrap_or_else(|| self.count_rows())].map(|count| {
            [count.failed, count.passed, count.skipped, count.errors, count.xfailed, count.xpassed, count.retries]
        });
        let pairs = said.into_iter().zip(read).zip(LABELS);
        let differing =
            pairs.filter_map(|((said, read), label)| Some((said?, read?, label))).filter(|(a, b, _)| a != b);
        let (said, read): (Vec<_>, Vec<_>) =
            differing.map(|(said, read, label)| (format!("{said} {label}"), format!("{read} {label}"))).unzip();
        if said.is_empty() {
            return (format!("{} outcomes", counts.reported), counts.read.to_string());
        }
        (listed(&said), listed(&read))
    }

    /// The closing line, if it counts more failures than the log names:
    ///
    /// ```text
    /// PASSED tests/test_cart.py::test_adds
    /// === 1 failed, 1 passed in 0.02s ===
    /// ```
    pub(crate) fn line_of_unread_failures(&self, check: &Check) -> Option<u32> {
        let failures = |count: Count| count.failed.unwrap_or(0).saturating_add(count.errors.unwrap_or(0));
        let counted = failures(self.count);
        if counted == 0 || self.unread_failures.is_some() {
            return self.unread_failures;
        }
        let failed = || self.rows.iter().filter(|row| fails(row.test.status));
        // A runner whose rows can be held against its count has brought that count into the same unit.
        let read = if self.shown.is_none() && !check.hides_passes {
            count(failed())
        } else {
            // Retries are among the failures, unless the runner counts them apart.
            let others =
                self.failures.iter().filter(|one| one.kind != FailureKind::Retry || self.count.retries.is_none());
            let explained: HashSet<_> = others.clone().map(|failure| failure.test_id).collect();
            let named = count(others).saturating_add(count(failed().filter(|row| !explained.contains(row.test.id))));
            named.max(self.named_failures.or(self.shown.map(failures)).unwrap_or(0))
        };
        self.closed.or(self.span.map(|(_, last)| last)).filter(|_| counted > read)
    }

    pub(crate) fn check(&self) -> Check {
        let (said, read) = (self.count, self.shown.unwrap_or_else(|| self.count_rows()));
        if said == Count::default() {
            return Check {
                tally: Tally::Absent,
                counts: None,
                hides_passes: self.hides_passes,
                passes: 0,
                has_spare_passes: false,
            };
        }
        let pairs = || said.by_status().into_iter().zip(read.by_status());
        let sum = |skip| pairs().skip(skip).filter_map(|(said, read)| said.or(read)).fold(0, u32::saturating_add);
        let counts = Counts { reported: said.total.unwrap_or_else(|| sum(0)), read: read.total.unwrap_or(0) };
        let matches = counts.reported == counts.read
            && pairs()
                .chain([(said.retries, read.retries)])
                .all(|(said, read)| said.zip(read).is_none_or(|(a, b)| a == b));

        let passes = said.passed.unwrap_or_else(|| counts.reported.saturating_sub(sum(1)));
        let hides_passes = self.hides_passes || self.flag.is_some() && passes > 0 && read.passed == Some(0);
        let tally = if hides_passes && self.shown.is_none() {
            // The rows cannot add up, and that is no sign of a misreading unless there are too many.
            if said.failed.is_some() && said.failed < read.failed { Tally::Disagrees } else { Tally::Absent }
        } else if !matches {
            Tally::Disagrees
        } else if hides_passes || self.hides_failures() || counts.reported > 0 && self.names().next().is_none() {
            // Dots that add up vouch for no row.
            Tally::Absent
        } else {
            Tally::Agrees
        };
        // Lines that were lost leave too few results, and make none of the others false.
        let has_spare_passes = tally == Tally::Disagrees
            && said.passed.zip(read.passed).map_or(counts.read >= counts.reported, |(said, read)| read > said);
        Check { tally, counts: Some(counts), hides_passes, passes, has_spare_passes }
    }

    fn count_rows(&self) -> Count {
        let mut read = self.count.recount(self.rows.iter().map(|row| row.test.status));
        // Several runners count skipped tests that they never name, such as those of a file skipped whole.
        let unnamed_skips = self.count.skipped.unwrap_or(0).saturating_sub(read.skipped.unwrap_or(0));
        Count::add(&mut read.skipped, unnamed_skips);
        Count::add(&mut read.total, unnamed_skips);
        read.retries = Some(self.rows.iter().map(|row| row.test.retries).fold(0, u32::saturating_add));
        read
    }

    fn hides_failures(&self) -> bool {
        self.count.failed.max(self.count.errors) > Some(0)
            && self.failures.iter().all(|failure| failure.kind == FailureKind::Retry)
            && !self.rows.iter().any(|row| fails(row.test.status))
    }
}

//! Checks each run against its own count, and adds the runs of a log up to one reading.

use bumpalo::Bump;
use foldhash::HashMap;

use super::run::fails;
use super::{Count, Run, Runner};
use crate::{Counts, Failure, FailureKind, Reading, Tally};

/// The reading of these runs, which are in the order of the log.
pub(super) fn add_up<'a>(runs: Vec<(&'a dyn Runner, Run<'a>)>, arena: &'a Bump) -> Option<Reading<'a>> {
    // `max_by_key` keeps the last of equals, and the first is wanted.
    let (main, main_run) = runs.iter().rev().max_by_key(|(_, run)| run.rows.len())?;
    let mut reading = Reading {
        framework: Some(Runner::name(*main)),
        runner_version: main_run.version,
        completed: runs.iter().all(|(_, run)| run.closed.is_some()),
        closing_line: runs.iter().filter_map(|(_, run)| run.closed).max(),
        crash: runs.iter().find_map(|(_, run)| run.crash),
        ..Reading::default()
    };
    let mut ids = Ids::default();
    for (runner, run) in runs {
        let check = check(&run, runner.flag().is_some());
        reading.add_counted(check.counted_passes, run.count.failed.unwrap_or(0));
        if check.passes_unnamed {
            reading.missing_flag = reading.missing_flag.or(runner.flag());
        }
        if check.tally != Tally::Absent {
            let sum = reading.counts.get_or_insert_default();
            sum.reported = sum.reported.saturating_add(check.counts.reported);
            sum.read = sum.read.saturating_add(check.counts.read);
            if reading.tally != Tally::Disagrees {
                reading.tally = check.tally;
            }
        }
        for mut row in run.rows {
            row.test.id = ids.unique(row.test.id, arena);
            if fails(row.test.status) {
                reading.failures.push(Failure { test_id: row.test.id, kind: FailureKind::Test, raised: row.raised });
            }
            reading.tests.push(row.test);
        }
        let others = run.other_failures.into_iter();
        reading.failures.extend(others.map(|(test_id, kind, raised)| Failure { test_id, kind, raised }));
    }
    if !reading.completed && reading.tally == Tally::Agrees {
        // The runs that closed do not vouch for one that did not.
        (reading.tally, reading.counts) = (Tally::Absent, None);
    }
    Some(reading)
}

struct Check {
    tally: Tally,
    counts: Counts,
    passes_unnamed: bool,
    counted_passes: u32,
}

/// `can_be_terse` is whether the runner has a way of reporting that names no passing test.
fn check(run: &Run<'_>, can_be_terse: bool) -> Check {
    let said = run.count;
    let read = Count::of(run.rows.iter().map(|row| row.test.status));
    let [passed, failed, skipped, rows] = [read.passed, read.failed, read.skipped, read.total].map(|n| n.unwrap_or(0));
    let not_passed = said.failed.unwrap_or(failed).saturating_add(said.skipped.unwrap_or(skipped));
    let said_passed = said.passed.or(said.total.map(|total| total.saturating_sub(not_passed)));
    let passes_unnamed = run.hides_passes || can_be_terse && passed == 0 && said_passed.is_some_and(|count| count > 0);

    // Several runners count skipped tests that they never name, such as those of a file skipped whole.
    let unnamed_skips = said.skipped.map_or(0, |count| count.saturating_sub(skipped));
    let counts = Counts {
        reported: said.total.unwrap_or(said_passed.unwrap_or(passed).saturating_add(not_passed)),
        read: rows.saturating_add(unnamed_skips),
    };
    let tally = if said == Count::default() {
        Tally::Absent
    } else if passes_unnamed {
        // The rows cannot add up, and that is no sign of a misreading unless there are too many.
        if said.failed.is_some_and(|count| count < failed) { Tally::Disagrees } else { Tally::Absent }
    } else if counts.reported == counts.read
        && said.passed.is_none_or(|count| count == passed)
        && said.failed.is_none_or(|count| count == failed)
        && said.skipped.is_none_or(|count| count >= skipped)
    {
        Tally::Agrees
    } else {
        Tally::Disagrees
    };
    Check { tally, counts, passes_unnamed, counted_passes: said_passed.unwrap_or(0) }
}

/// How often each id has come.
#[derive(Default)]
struct Ids<'a>(HashMap<&'a str, u32>);

impl<'a> Ids<'a> {
    /// The id itself the first time, and then `id (#2)`, `id (#3)` and so on.
    fn unique(&mut self, id: &'a str, arena: &'a Bump) -> &'a str {
        let mut candidate = id;
        while self.0.contains_key(candidate) {
            let seen = self.0.entry(id).or_default();
            *seen += 1;
            candidate = bumpalo::format!(in arena, "{} (#{})", id, seen).into_bump_str();
        }
        self.0.insert(candidate, 1);
        candidate
    }
}

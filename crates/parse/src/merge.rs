//! Joins the readings of several runs in one log.

use foldhash::HashMap;

use crate::{Counts, FailureKind, Reading, Tally};

/// One reading for runs that came one after another. A test that ran again has its last outcome.
pub(crate) fn in_turn<'a>(readings: impl IntoIterator<Item = Reading<'a>>) -> Reading<'a> {
    let mut readings = readings.into_iter().peekable();
    let mut all = readings.next().unwrap_or_default();
    if readings.peek().is_none() {
        return all;
    }
    // The run that each test and failure came from.
    let (mut test_runs, mut failure_runs) = (vec![0; all.tests.len()], vec![0; all.failures.len()]);
    for (run, next) in (1_usize..).zip(readings) {
        all.tests.extend(next.tests);
        all.failures.extend(next.failures);
        all.echoes.extend(next.echoes);
        test_runs.resize(all.tests.len(), run);
        failure_runs.resize(all.failures.len(), run);
        all.completed &= next.completed;
        all.tally = if all.tally == Tally::Disagrees || next.tally == Tally::Absent { all.tally } else { next.tally };
        all.counts = [all.counts, next.counts].into_iter().flatten().reduce(|sum, counts| Counts {
            reported: sum.reported.saturating_add(counts.reported),
            read: sum.read.saturating_add(counts.read),
        });
        all.add_counted(next.counted_passes, next.counted_failures);
        all.closing_line = next.closing_line.or(all.closing_line);
        all.missing_flag = all.missing_flag.or(next.missing_flag);
        all.crash = all.crash.or(next.crash);
        all.python_version = all.python_version.or(next.python_version);
        all.runner_version = all.runner_version.or(next.runner_version);
    }
    let mut last: HashMap<&str, (usize, u32)> = HashMap::default();
    for (test, &run) in all.tests.iter_mut().zip(&test_runs) {
        test.retries =
            test.retries.saturating_add(last.get(test.id).map_or(0, |(_, retries)| retries.saturating_add(1)));
        last.insert(test.id, (run, test.retries));
    }
    let is_superseded = |id: &str, run: usize| last.get(id).is_some_and(|(last, _)| *last > run);
    for (failure, run) in all.failures.iter_mut().zip(failure_runs) {
        if is_superseded(failure.test_id, run) {
            failure.kind = FailureKind::Retry;
        }
    }
    let mut runs = test_runs.into_iter();
    all.tests.retain(|test| runs.next().is_some_and(|run| !is_superseded(test.id, run)));
    all
}

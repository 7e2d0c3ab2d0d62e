//! Gathers runs into a reading, with one row for each test.

pub(crate) mod flag;
pub(crate) mod repeats;
pub(crate) mod script;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use self::flag::Adviser;
use crate::framework::Framework;
use crate::run::{Run, fails, severity};
use crate::{Doubt, Failure, FailureKind, Raised, Reading, Status, Tally};

/// The reading of the invocations of one whole run.
pub(crate) fn whole_run<'a>(mut runs: Vec<Run<'a>>, adviser: &mut Adviser<'a, '_>, arena: &'a Bump) -> Reading<'a> {
    // `max_by_key` keeps the last of equals, and the first is wanted.
    let Some(main) = runs.iter().rev().max_by_key(|run| run.rows.len()) else { return Reading::default() };
    let mut reading = Reading {
        framework: Some(main.name()),
        runner: main.framework.unwrap_or(Framework::named("")),
        runner_version: main.version.or_else(|| runs.iter().find(|run| run.name() == main.name())?.version),
        python_version: runs.iter().find_map(|run| run.python_version),
        completed: runs.iter().all(Run::is_complete),
        closing_line: runs.iter().filter_map(|run| run.closed).max(),
        crash: runs.iter().find_map(|run| run.crash),
        contradiction: runs.iter().find_map(|run| run.contradiction),
        ..Reading::default()
    };
    reconcile(&runs, adviser, &mut reading);

    // Packages finish in any order, and `(#2)` must fall on the same test each time.
    let has_packages = runs.iter().any(|run| run.package.is_some());
    runs.sort_by_key(|run| run.package);
    let mut ids = (runs.len() > 1 || !runs[0].has_true_ids()).then(Ids::default);
    let rows = runs.iter().map(|run| run.rows.len()).sum();
    reading.tests.reserve(rows);
    ids.iter_mut().for_each(|ids| ids.holders.reserve(rows));
    let mut earlier = 0_u32;
    for mut run in runs {
        if earlier > 0 {
            let positions = run.rows.iter_mut().filter_map(|row| row.test.position.as_mut());
            positions.for_each(|position| *position = position.saturating_add(earlier));
        }
        if ids.is_some() {
            earlier = run.rows.iter().filter_map(|row| row.test.position).fold(earlier, u32::max);
        }
        if let Some(ids) = &mut ids {
            ids.settle(&mut run, &mut reading, arena);
        }
        append(run, &mut reading);
    }
    if let Some(ids) = ids {
        ids.remove_superseded(&mut reading);
    }
    if has_packages {
        reading.tests.sort_by_key(|test| test.line);
        let lines: HashMap<_, _> = reading.tests.iter().map(|test| (test.id, test.line)).collect();
        reading.failures.sort_by_key(|failure| lines.get(failure.test_id).copied().unwrap_or(failure.raised.line));
    }
    if reading.runner.lists_in_order {
        reading.tests.iter_mut().zip(1..).for_each(|(test, position)| test.position = Some(position));
    }
    reading
}

/// Sets the tally, which agrees only if every run that has tests was counted.
fn reconcile<'a>(runs: &[Run<'a>], adviser: &mut Adviser<'a, '_>, reading: &mut Reading<'a>) {
    let (mut agrees, mut disagrees, mut is_uncounted, mut terse) = (false, false, false, None);
    for run in runs {
        let check = run.check();
        if let Some(counts) = check.counts {
            reading.counts = Some(reading.counts.unwrap_or_default().plus(counts));
            if check.tally == Tally::Disagrees {
                reading.mismatch.get_or_insert_with(|| run.mismatch_in_words(counts));
            }
        }
        reading.unread_failures = reading.unread_failures.or_else(|| run.line_of_unread_failures(&check));
        // This holds too for a runner that has no flag, and whose tally therefore disagrees.
        let is_pass = |status| matches!(status, Status::Passed | Status::Xpassed);
        reading.hides_passes |= run.count.passed > Some(0) && !run.rows.iter().any(|row| is_pass(row.test.status));
        reading.add_counted(check.passes, run.count.failed.unwrap_or(0).saturating_add(run.count.errors.unwrap_or(0)));
        // The other runners count in units of their own, such as files or assertions.
        if let Some(line) = run.closed.filter(|_| check.has_spare_passes && run.shown.is_some()) {
            let passed = run.rows.iter().filter(|row| !fails(row.test.status) && row.test.status != Status::Skipped);
            let reason = "the runner's count leaves room for fewer passes than were read";
            reading.doubts.push(Doubt { line, reason, tests: passed.map(|row| row.test.id).collect() });
        }
        agrees |= check.tally == Tally::Agrees && run.names().next().is_some();
        disagrees |= check.tally == Tally::Disagrees;
        is_uncounted |=
            check.tally == Tally::Absent && (check.hides_passes || run.closed.is_none() || !run.rows.is_empty());
        terse = terse.or(check.hides_passes.then_some(run));
    }
    reading.tally = match (disagrees, agrees && !is_uncounted) {
        (true, _) => Tally::Disagrees,
        (false, true) => Tally::Agrees,
        (false, false) => Tally::Absent,
    };
    let Some(run) = terse else { return };
    reading.hides_passes = true;
    reading.missing_flag = adviser.missing_flag(run);
    if reading.missing_flag.is_none() {
        let line = run.closed.or(run.span.map(|(_, last)| last)).unwrap_or(1);
        let reason = "tests passed whose names were not found, so they have no rows";
        reading.doubts.push(Doubt { line, reason, tests: Vec::new() });
    }
}

/// Moves a run's rows to the reading, and sees that each test that failed has a failure.
fn append<'a>(run: Run<'a>, reading: &mut Reading<'a>) {
    let mut explained: Option<HashSet<&str>> = None;
    for row in run.rows.iter().filter(|row| fails(row.test.status)) {
        let has_own = row.raised != Raised::default();
        let decisive = || run.failures.iter().filter(|failure| failure.kind != FailureKind::Retry);
        if has_own
            || !explained.get_or_insert_with(|| decisive().map(|one| one.test_id).collect()).contains(row.test.id)
        {
            let raised = if has_own { row.raised } else { Raised { line: row.test.line, ..row.raised } };
            reading.failures.push(Failure { test_id: row.test.id, kind: FailureKind::Test, raised });
        }
    }
    reading.tests.extend(run.rows.iter().map(|row| row.test));
    reading.suites.extend(run.suites);
    reading.failures.extend(run.failures);
    reading.echoes.extend(run.echoes);
    reading.doubts.extend(run.doubts);
}

/// The row that holds an id.
#[derive(Clone, Copy)]
struct Holder<'a> {
    row: usize,
    /// How many tests have had this name.
    namesakes: u32,
    package: Option<&'a str>,
    is_true_id: bool,
}

/// Settles what it means that an id comes again.
#[derive(Default)]
struct Ids<'a> {
    holders: HashMap<&'a str, Holder<'a>>,
    /// The rows that another result of their test replaces.
    superseded: HashSet<usize>,
    /// For each test that was tried again, how many failures the reading had before its last try.
    retried: HashMap<&'a str, usize>,
}

impl<'a> Ids<'a> {
    /// Prepares `run` to be appended to `reading`.
    fn settle(&mut self, run: &mut Run<'a>, reading: &mut Reading<'a>, arena: &'a Bump) {
        let (package, is_true_id, first_row) = (run.package, run.has_true_ids(), reading.tests.len());
        // The new name of each test that is the first in this run to have its old one.
        let mut renamed: HashMap<&str, &str> = HashMap::default();
        let mut namesakes: HashMap<&str, Vec<&str>> = HashMap::default();
        for (row, test) in (first_row..).zip(run.rows.iter_mut().map(|row| &mut row.test)) {
            let own = Holder { row, namesakes: 1, package, is_true_id };
            let holder = self.holders.entry(test.id).or_insert(own);
            if holder.row == row {
                continue;
            }
            let is_same_test = holder.package == package && (run.is_second_try || is_true_id && holder.is_true_id);
            if let Some(earlier) = reading.tests.get(holder.row).filter(|_| is_same_test) {
                if run.is_second_try {
                    test.retries = test.retries.saturating_add(earlier.retries).saturating_add(1);
                    self.retried.insert(test.id, reading.failures.len());
                }
                let replaces =
                    run.is_second_try || severity(test.status) > severity(earlier.status) || !fails(earlier.status);
                self.superseded.insert(if replaces { std::mem::replace(&mut holder.row, row) } else { row });
                continue;
            }
            let (name, is_first_here) = (test.id, holder.row < first_row);
            test.id = self.numbered(name, own, arena);
            namesakes.entry(name).or_default().push(test.id);
            if is_first_here {
                renamed.entry(name).or_insert(test.id);
            }
        }
        for failure in run.failures.iter_mut().filter(|failure| failure.kind != FailureKind::Collection) {
            failure.test_id = renamed.get(failure.test_id).unwrap_or(&failure.test_id);
        }
        for doubt in &mut run.doubts {
            let others: Vec<_> = doubt.tests.iter().filter_map(|id| namesakes.remove(id)).flatten().collect();
            doubt.tests.retain(|id| !renamed.contains_key(id));
            doubt.tests.extend(others);
        }
    }

    /// `name (#2)`, `name (#3)` and so on.
    fn numbered(&mut self, name: &'a str, holder: Holder<'a>, arena: &'a Bump) -> &'a str {
        let mut id = name;
        while self.holders.contains_key(id) {
            let first = self.holders.entry(name).or_insert(holder);
            first.namesakes += 1;
            id = bumpalo::format!(in arena, "{} (#{})", name, first.namesakes).into_bump_str();
        }
        self.holders.insert(id, holder);
        id
    }

    fn remove_superseded(self, reading: &mut Reading<'a>) {
        if self.superseded.is_empty() {
            return;
        }
        for (place, failure) in reading.failures.iter_mut().enumerate() {
            if self.retried.get(failure.test_id).is_some_and(|&last_try| place < last_try) {
                failure.kind = FailureKind::Retry;
            }
        }
        let mut rows = 0..;
        reading.tests.retain(|_| rows.next().is_some_and(|row| !self.superseded.contains(&row)));
    }
}

/// One reading for whole runs of the same tests, in which each test has its worst status.
pub(crate) fn worst_of(mut readings: Vec<Reading<'_>>) -> Reading<'_> {
    if readings.len() < 2 {
        return readings.pop().unwrap_or_default();
    }
    let rank = |status| (severity(status), status == Status::Skipped);
    let mut all = Reading { tests: Vec::new(), failures: Vec::new(), stretch: None, ..readings[0].clone() };
    // For each test, its row and the run that it is taken from.
    let mut worst_rows: HashMap<&str, (usize, usize)> = HashMap::default();
    for (run, reading) in readings.iter().enumerate() {
        for test in &reading.tests {
            let (row, from) = worst_rows.entry(test.id).or_insert((all.tests.len(), run));
            match all.tests.get_mut(*row) {
                None => all.tests.push(*test),
                Some(worst) if rank(test.status) > rank(worst.status) => {
                    *worst = *test;
                    *from = run;
                }
                Some(_) => {}
            }
        }
    }
    let mut unloaded: HashMap<&str, usize> = HashMap::default();
    for (run, reading) in readings.into_iter().enumerate() {
        all.failures.extend(reading.failures.into_iter().filter(|failure| match worst_rows.get(failure.test_id) {
            Some(&(_, from)) if failure.kind != FailureKind::Collection => from == run,
            _ => *unloaded.entry(failure.test_id).or_insert(run) == run,
        }));
        if run == 0 {
            continue;
        }
        all.suites.extend(reading.suites);
        all.contradiction = all.contradiction.or(reading.contradiction);
        all.unread_failures = all.unread_failures.or(reading.unread_failures);
        all.mismatch = all.mismatch.or(reading.mismatch);
        all.echoes.extend(reading.echoes);
        all.doubts.extend(reading.doubts);
        all.completed &= reading.completed;
        if all.tally != Tally::Disagrees && reading.tally != Tally::Agrees {
            all.tally = reading.tally;
        }
        all.counts = [all.counts, reading.counts].into_iter().flatten().reduce(|sum, counts| sum.plus(counts));
        all.add_counted(reading.counted_passes, reading.counted_failures);
        all.closing_line = all.closing_line.max(reading.closing_line);
        all.hides_passes |= reading.hides_passes;
        all.missing_flag = all.missing_flag.or(reading.missing_flag);
        all.crash = all.crash.or(reading.crash);
    }
    all.tests.sort_by_key(|test| test.line);
    all
}

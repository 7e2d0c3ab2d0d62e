//! One invocation of a runner, as it is being read. [`crate::runner`] describes the model.

mod tally;

use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use crate::count::Count;
use crate::framework::Framework;
use crate::lines::Line;
use crate::{Contradiction, Doubt, Echo, Failure, FailureKind, Raised, Status, Test};

/// A test, and what the log says of its failure unless that is among [`Run::failures`].
#[derive(Debug)]
pub(crate) struct TestRow<'a> {
    pub(crate) test: Test<'a>,
    pub(crate) raised: Raised<'a>,
}

/// What one invocation reported.
#[derive(Debug, Default)]
pub(crate) struct Run<'a> {
    pub(crate) rows: Vec<TestRow<'a>>,
    /// The classes, files and build tasks that the runner gives an outcome as a whole.
    pub(crate) suites: Vec<Test<'a>>,
    /// The failures that no row holds: of files that did not load, of tries, subtests and phases.
    pub(crate) failures: Vec<Failure<'a>>,
    /// Lines that only look like results.
    pub(crate) echoes: Vec<Echo<'a>>,
    /// The figures that the runner closed with.
    pub(crate) count: Count,
    /// What the log shows of each of those figures, where the runner counts other things than rows.
    pub(crate) shown: Option<Count>,
    /// The line on which the runner closed its report.
    pub(crate) closed: Option<u32>,
    /// It closed its report before all its tests had run.
    pub(crate) stopped_early: bool,
    /// The tool that started the tests says that they passed, but their process never did, as Go's does with `PASS`.
    pub(crate) lacks_last_word: bool,
    /// It says itself that it runs only the tests that failed last time.
    pub(crate) says_it_retries: bool,
    /// Nothing but its count shows which runner it is.
    pub(crate) is_guessed: bool,
    /// How many of the failures that it counts have a name, where [`Self::shown`] holds others too.
    pub(crate) named_failures: Option<u32>,
    /// A line that counts more failures than were read, in figures that [`Self::count`] does not hold.
    pub(crate) unread_failures: Option<u32>,
    /// Some tests passed that the runner did not name.
    pub(crate) hides_passes: bool,
    pub(crate) crash: Option<Raised<'a>>,
    pub(crate) version: Option<&'a str>,
    pub(crate) python_version: Option<&'a str>,
    /// A runner sets this only where it differs from its own.
    pub(crate) framework: Option<Framework<'a>>,
    /// A runner sets this only where it differs from the framework's.
    pub(crate) flag: Option<&'a str>,
    /// The prefix that a monorepo tool gave its lines.
    pub(crate) package: Option<&'a str>,
    /// It is a file of results, and no console's output.
    pub(crate) is_report: bool,
    /// It ran only tests that had failed, as `pytest --last-failed` does.
    pub(crate) is_second_try: bool,
    pub(crate) contradiction: Option<Contradiction<'a>>,
    pub(crate) doubts: Vec<Doubt<'a>>,
    pub(crate) notes: Option<Vec<(RangeInclusive<u32>, &'static str)>>,
    /// The place in `rows` of each test that came by [`Self::report`].
    reported: HashMap<&'a str, usize>,
    pub(crate) span: Option<(u32, u32)>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(is_traced: bool) -> Self {
        Self { notes: is_traced.then(Vec::new), ..Self::default() }
    }

    /// Makes room for [`Self::report`].
    pub(crate) fn reserve(&mut self, tests: usize) {
        self.rows.reserve(tests);
        self.reported.reserve(tests);
    }

    /// Extends the run to take in this line.
    pub(crate) fn claim(&mut self, line: &Line<'_>) {
        self.claim_lines(line.number, line.number);
    }

    /// Extends the run to take in the lines with these numbers.
    pub(crate) fn claim_lines(&mut self, first: u32, last: u32) {
        let (from, to) = self.span.unwrap_or((first, first));
        self.span = Some((from.min(first), to.max(last)));
    }

    /// The first and last lines claimed.
    pub(crate) fn span(&self) -> Option<(u32, u32)> {
        self.span
    }

    /// Whether it claims a line before this one.
    pub(crate) fn starts_before(&self, line: u32) -> bool {
        self.span.is_some_and(|(first, _)| first < line)
    }

    /// The name of its framework.
    pub(crate) fn name(&self) -> &'a str {
        self.framework.map_or("", |framework| framework.name)
    }

    /// Records the result that `line` gives as another test's, and returns its place in `rows`.
    pub(crate) fn record(&mut self, id: &'a str, status: Status, line: &Line<'_>, duration: Option<f64>) -> usize {
        self.claim(line);
        let test = Test { duration: duration.filter(is_duration), ..Test::new(id, status, line.number) };
        self.rows.push(TestRow { test, raised: raised_at(line) });
        self.rows.len() - 1
    }

    /// Records a result of the one test that has this id. What it raised goes to [`Self::fail`].
    ///
    /// ```text
    /// tests/test_cart.py::test_total FAILED
    /// tests/test_cart.py::test_total ERROR
    /// ```
    ///
    /// A failure outranks the error of the teardown after it, which outranks a pass. Of equals, the last counts.
    #[inline]
    pub(crate) fn report(&mut self, test: Test<'a>) {
        match self.reported.entry(test.id) {
            Entry::Vacant(entry) => {
                entry.insert(self.rows.len());
                self.rows.push(TestRow { test, raised: Raised::default() });
            }
            Entry::Occupied(entry) => {
                let earlier = &mut self.rows[*entry.get()].test;
                if severity(test.status) >= severity(earlier.status) {
                    *earlier = test;
                }
            }
        }
    }

    /// The test that came by [`Self::report`] with this id.
    pub(crate) fn test(&mut self, id: &str) -> Option<&mut Test<'a>> {
        Some(&mut self.rows.get_mut(*self.reported.get(id)?)?.test)
    }

    /// Records that the test at `row`, which failed, was tried again with the result that `line` gives.
    pub(crate) fn retry(&mut self, row: usize, status: Status, line: &Line<'_>, duration: Option<f64>) {
        self.claim(line);
        let Some(TestRow { test, raised }) = self.rows.get_mut(row) else { return };
        let raised = std::mem::replace(raised, raised_at(line));
        self.failures.push(Failure { test_id: test.id, kind: FailureKind::Retry, raised });
        let (retries, duration) = (test.retries.saturating_add(1), duration.filter(is_duration));
        *test = Test { retries, duration, ..Test::new(test.id, status, line.number) };
    }

    /// Records a failure that no row holds.
    pub(crate) fn fail(&mut self, test_id: &'a str, kind: FailureKind, raised: Raised<'a>) {
        self.failures.push(Failure { test_id, kind, raised });
    }

    /// Records that something did not load, and returns its place in `failures`.
    pub(crate) fn did_not_load(&mut self, what: &'a str, line: &Line<'_>) -> usize {
        self.claim(line);
        self.fail(what, FailureKind::Collection, raised_at(line));
        self.failures.len() - 1
    }

    /// Notes that the runner closed its report on this line.
    pub(crate) fn close(&mut self, line: &Line<'_>) {
        self.claim(line);
        self.closed = Some(line.number);
    }

    /// States that a line can be read in more than one way, and which tests' results depend on it.
    pub(crate) fn doubt(&mut self, line: u32, reason: &'a str, tests: impl IntoIterator<Item = &'a str>) {
        self.doubts.push(Doubt { line, reason, tests: tests.into_iter().collect() });
    }

    /// States a doubt that concerns every test so far, if there is one.
    pub(crate) fn doubt_every_row(&mut self, line: u32, reason: &'a str) {
        let tests: Vec<_> = self.rows.iter().map(|row| row.test.id).collect();
        self.doubts.extend((!tests.is_empty()).then_some(Doubt { line, reason, tests }));
    }

    /// States that the tests' process ended well on this line, in the middle of its report.
    pub(crate) fn ended_without_closing(&mut self, line: u32) {
        let reason = "the tests' process ended well without closing its report, so the code under test ended it";
        self.contradiction.get_or_insert(Contradiction { line, reason });
    }

    /// Says for `parse --trace` why these lines were read as they were. Without it, this does nothing.
    pub(crate) fn note(&mut self, lines: RangeInclusive<u32>, why: &'static str) {
        if let Some(notes) = &mut self.notes {
            notes.push((lines, why));
        }
    }

    /// Whether notes are kept, for a runner that has to work them out.
    pub(crate) fn is_traced(&self) -> bool {
        self.notes.is_some()
    }

    /// Changes every id, for a runner that names a package or a file only after its tests.
    pub(crate) fn rename(&mut self, mut new_id: impl FnMut(&'a str) -> &'a str) {
        let tests = self.rows.iter_mut().map(|row| &mut row.test.id);
        let failures = self.failures.iter_mut().map(|failure| &mut failure.test_id);
        let doubted = self.doubts.iter_mut().flat_map(|doubt| &mut doubt.tests);
        tests.chain(failures).chain(doubted).for_each(|id| *id = new_id(id));
    }

    /// Where failure text about `subject` goes.
    pub(crate) fn raised(&mut self, subject: Subject) -> Option<&mut Raised<'a>> {
        match subject {
            Subject::Nothing => None,
            Subject::Test(row) => self.rows.get_mut(row).map(|row| &mut row.raised),
            Subject::Other(place) => self.failures.get_mut(place).map(|failure| &mut failure.raised),
        }
    }

    /// Whether it ran its tests to the end and closed its report.
    pub(crate) fn is_complete(&self) -> bool {
        self.closed.is_some() && !self.stopped_early
    }

    /// Whether it names or counts a failure, other than a try that it repeated.
    pub(crate) fn has_failure(&self) -> bool {
        self.count.failed.max(self.count.errors) > Some(0)
            || self.unread_failures.is_some()
            || self.failures.iter().any(|failure| failure.kind != FailureKind::Retry)
            || self.rows.iter().any(|row| fails(row.test.status))
    }

    /// Whether each of its ids is one test's alone.
    pub(crate) fn has_true_ids(&self) -> bool {
        self.reported.len() == self.rows.len()
    }

    /// The tests that it names, and what did not load.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> {
        let unloaded = self.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
        self.rows.iter().map(|row| row.test.id).chain(unloaded.map(|failure| failure.test_id))
    }

    /// Every line number that it holds.
    pub(crate) fn line_numbers(&mut self) -> impl Iterator<Item = &mut u32> {
        let rows = self.rows.iter_mut();
        rows.flat_map(|row| [&mut row.test.line, &mut row.test.first_line, &mut row.raised.line])
            .chain(self.suites.iter_mut().flat_map(|suite| [&mut suite.line, &mut suite.first_line]))
            .chain(self.failures.iter_mut().map(|failure| &mut failure.raised.line))
            .chain(self.echoes.iter_mut().map(|echo| &mut echo.line))
            .chain(self.doubts.iter_mut().map(|doubt| &mut doubt.line))
            .chain(self.crash.iter_mut().map(|crash| &mut crash.line))
            .chain(self.span.iter_mut().flat_map(|(first, last)| [first, last]))
            .chain(self.contradiction.iter_mut().map(|contradiction| &mut contradiction.line))
            .chain(&mut self.unread_failures)
            .chain(&mut self.closed)
    }
}

/// What the failure text being read is about.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Subject {
    #[default]
    Nothing,
    /// A place in [`Run::rows`].
    Test(usize),
    /// A place in [`Run::failures`].
    Other(usize),
}

/// A failure of which only the line is known so far.
pub(crate) fn raised_at<'a>(line: &Line<'_>) -> Raised<'a> {
    Raised { line: line.number, ..Raised::default() }
}

/// Whether the status counts as a failure.
pub(crate) fn fails(status: Status) -> bool {
    matches!(status, Status::Failed | Status::Error)
}

/// Orders statuses by how much they matter, for a test that has several.
pub(crate) fn severity(status: Status) -> u8 {
    match status {
        Status::Failed => 2,
        Status::Error => 1,
        _ => 0,
    }
}

fn is_duration(seconds: &f64) -> bool {
    seconds.is_finite() && *seconds >= 0.0
}

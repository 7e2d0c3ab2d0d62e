//! One invocation of a runner, as it is being read.

use crate::lines::Line;
use crate::{FailureKind, Raised, Status, Test};

/// The figures that a runner closes with. Each is checked only if it is stated.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Count {
    pub(crate) passed: Option<u32>,
    /// Failures and errors.
    pub(crate) failed: Option<u32>,
    /// Skipped and pending tests, and expected failures.
    pub(crate) skipped: Option<u32>,
    pub(crate) total: Option<u32>,
}

impl Count {
    /// Adds to one figure, which is then stated.
    pub(crate) fn add(figure: &mut Option<u32>, more: u32) {
        *figure = Some(figure.unwrap_or(0).saturating_add(more));
    }

    /// The count of tests with these statuses.
    pub(crate) fn of(statuses: impl IntoIterator<Item = Status>) -> Self {
        let mut count = Self { passed: Some(0), failed: Some(0), skipped: Some(0), total: Some(0) };
        for status in statuses {
            let figure = match status {
                Status::Passed | Status::Xpassed => &mut count.passed,
                Status::Failed | Status::Error => &mut count.failed,
                Status::Skipped | Status::Xfailed => &mut count.skipped,
            };
            Self::add(figure, 1);
            Self::add(&mut count.total, 1);
        }
        count
    }
}

/// A test, and what the log says of its failure.
#[derive(Debug)]
pub(crate) struct Row<'a> {
    pub(crate) test: Test<'a>,
    pub(crate) raised: Raised<'a>,
}

/// What one invocation reported. Its ids may repeat.
#[derive(Debug, Default)]
pub(crate) struct Run<'a> {
    pub(crate) rows: Vec<Row<'a>>,
    /// Failures that decide no test's status: mostly files and packages that did not load.
    pub(crate) other_failures: Vec<(&'a str, FailureKind, Raised<'a>)>,
    pub(crate) count: Count,
    /// The line on which the runner closed its report.
    pub(crate) closed: Option<u32>,
    /// Some tests passed that the runner neither named nor counted.
    pub(crate) hides_passes: bool,
    pub(crate) crash: Option<Raised<'a>>,
    pub(crate) version: Option<&'a str>,
    span: Option<(u32, u32)>,
}

impl<'a> Run<'a> {
    /// Stretches the run to take in this line.
    pub(crate) fn claim(&mut self, line: &Line<'_>) {
        let (first, last) = self.span.unwrap_or((line.number, line.number));
        self.span = Some((first.min(line.number), last.max(line.number)));
    }

    /// The first and last lines claimed.
    pub(crate) fn span(&self) -> Option<(u32, u32)> {
        self.span
    }

    /// Records the result that `line` gives, and returns its place in `rows`.
    pub(crate) fn record(&mut self, id: &'a str, status: Status, line: &Line<'_>, duration: Option<f64>) -> usize {
        self.claim(line);
        let mut test = Test::new(id, status, line.number);
        test.duration = duration.filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
        self.rows.push(Row { test, raised: raised_at(line) });
        self.rows.len() - 1
    }

    /// Records that something did not load, and returns its place in `other_failures`.
    pub(crate) fn did_not_load(&mut self, what: &'a str, line: &Line<'_>) -> usize {
        self.claim(line);
        self.other_failures.push((what, FailureKind::Collection, raised_at(line)));
        self.other_failures.len() - 1
    }

    /// Notes that the runner closed its report on this line.
    pub(crate) fn close(&mut self, line: &Line<'_>) {
        self.claim(line);
        self.closed = Some(line.number);
    }

    /// Where failure text about `subject` goes.
    pub(crate) fn raised(&mut self, subject: Subject) -> Option<&mut Raised<'a>> {
        match subject {
            Subject::Nothing => None,
            Subject::Test(row) => self.rows.get_mut(row).map(|row| &mut row.raised),
            Subject::Other(place) => self.other_failures.get_mut(place).map(|(_, _, raised)| raised),
        }
    }
}

/// What the failure text being read is about.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Subject {
    #[default]
    Nothing,
    /// A place in [`Run::rows`].
    Test(usize),
    /// A place in [`Run::other_failures`].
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

//! What a log says, in terms that belong to no one runner.

use crate::framework::Framework;
use crate::harness::Harness;

/// A test's final outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// It ran and passed.
    Passed,
    /// Its body failed.
    Failed,
    /// Its set-up or teardown failed, or it raised where the runner tells that from a failure.
    Error,
    /// It did not run.
    Skipped,
    /// It was expected to fail, and did not pass.
    Xfailed,
    /// It was expected to fail, and passed.
    Xpassed,
}

impl Status {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Whether the rows add up to the runner's closing count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tally {
    /// They do.
    Agrees,
    /// They do not: the log was misread, cut or tampered with.
    Disagrees,
    /// The log has no closing count, or no rows to hold against it.
    Absent,
}

impl Tally {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FailureKind {
    /// A test: its body, its set-up or its teardown.
    Test,
    /// One subtest of a test.
    Subtest,
    /// A try that the runner then repeated.
    Retry,
    /// A file, module or class that did not load.
    Collection,
}

impl FailureKind {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// One real test. Its id is unique within a [`Reading`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Test<'a> {
    /// The true id: a pytest node id, `module.Class.method`, or `path/test_file.py::test_name`.
    pub id: &'a str,
    /// The final outcome.
    pub status: Status,
    /// The line that gives the status, from 1.
    pub line: u32,
    /// The line that names the test, which is earlier than `line` when output came between.
    pub first_line: u32,
    /// The first line of the docstring, where the runner printed it.
    pub docstring: Option<&'a str>,
    /// How many tries came before the last.
    pub retries: u32,
    /// Seconds, where the log gives them.
    pub duration: Option<f64>,
    /// An expected failure that the runner did not run (`xfail(run=False)`).
    pub never_ran: bool,
    /// A number that is greater for a test that ran later, where the log tells.
    pub position: Option<u32>,
}

impl<'a> Test<'a> {
    pub(crate) fn new(id: &'a str, status: Status, line: u32) -> Self {
        let (docstring, duration, position) = (None, None, None);
        Self { id, status, line, first_line: line, docstring, retries: 0, duration, never_ran: false, position }
    }
}

/// What was raised, as far as the log tells.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Raised<'a> {
    /// The class of the decisive exception, without its module.
    pub exception: Option<&'a str>,
    /// The first line of its message.
    pub message: Option<&'a str>,
    /// The innermost frame in the project, as `path:line`.
    pub location: Option<&'a str>,
    /// The line that shows the exception, or else the line that reports the failure.
    pub line: u32,
    /// Its whole text, where a report holds that in one value and not in lines of the log.
    pub(crate) printed: Option<&'a str>,
}

/// A failure of a test, a subtest, a try or a collection.
///
/// Each failed or errored test has at least one. The first of a test's failures that is not a
/// retry is the one that decided its status.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Failure<'a> {
    /// The test's id, or for a collection the file, module or class.
    pub test_id: &'a str,
    /// What failed.
    pub kind: FailureKind,
    /// What was raised.
    pub raised: Raised<'a>,
}

/// A line that looks like a result and is not one: a nested session or a test printed it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Echo<'a> {
    /// The test that the line names.
    pub id: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// Whether it is part of a whole nested session, rather than loose output.
    pub nested: bool,
}

/// A place where the log can be read in more than one way.
#[derive(Debug, Clone, PartialEq)]
pub struct Doubt<'a> {
    /// The line in question, from 1.
    pub line: u32,
    /// What is in doubt, as a clause for the user.
    pub reason: &'a str,
    /// The ids of the tests whose rows may be wrong. A pass among them must not resolve an attempt.
    pub tests: Vec<&'a str>,
}

/// A line that shows that the log's passes are not all the runner's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Contradiction<'a> {
    /// The line, from 1.
    pub line: u32,
    /// What it shows, as a clause for the user.
    pub reason: &'a str,
}

/// The two sides of the [`Tally`], in the runner's own arithmetic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// What the runner's closing lines say.
    pub reported: u32,
    /// What was read: the rows, and outcomes shown without a name.
    pub read: u32,
}

impl Counts {
    pub(crate) fn plus(self, more: Self) -> Self {
        Self { reported: self.reported.saturating_add(more.reported), read: self.read.saturating_add(more.read) }
    }
}

/// Everything read from one log. A damaged log is a reading too.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading<'a> {
    /// `pytest`, `django`, `unittest`, `sympy`, a grammar's name, or none if no runner started.
    pub framework: Option<&'a str>,
    /// What that framework declares about itself.
    pub runner: Framework<'a>,
    /// The tests, in the order of the log.
    pub tests: Vec<Test<'a>>,
    /// The classes, files and build tasks that the runner gives an outcome as a whole. Some lists name these.
    ///
    /// [`Status::Error`] marks a package or test binary that stopped before its end, and each test that it left unfinished.
    pub suites: Vec<Test<'a>>,
    /// The failures.
    pub failures: Vec<Failure<'a>>,
    /// Lines that only look like results.
    pub echoes: Vec<Echo<'a>>,
    /// Where the log can be read in more than one way. [`Self::doubts()`] puts these and other warnings in words.
    pub doubts: Vec<Doubt<'a>>,
    /// The first line that contradicts the passes. A log that has one resolves nothing.
    pub contradiction: Option<Contradiction<'a>>,
    /// The first closing line that counts more failures than were read, so that any pass may be one of them.
    pub unread_failures: Option<u32>,
    /// How many times the log runs the same tests from start to end: usually 1.
    ///
    /// [`Reader::read`](crate::Reader::read) gives each test its worst status over these runs, and counts no
    /// run as a retry. [`Reader::read_runs`](crate::Reader::read_runs) gives each of them.
    pub runs: u32,
    /// Its part of the log, if it is one of several runs.
    pub(crate) stretch: Option<crate::Stretch<'a>>,
    /// Whether the runner ran its tests to the end and closed its report.
    pub completed: bool,
    /// Whether the rows add up.
    pub tally: Tally,
    /// The figures behind `tally`, if the runner stated any.
    pub counts: Option<Counts>,
    /// The first closing count that the rows do not match, in words.
    pub(crate) mismatch: Option<String>,
    /// How many passes the runner's closing lines count, whether or not it named them.
    pub counted_passes: u32,
    /// How many failures and errors the runner's closing lines count, whether or not it named them.
    pub counted_failures: u32,
    /// The line of the runner's last closing count.
    pub closing_line: Option<u32>,
    /// The flag that would make the runner name its passing tests, if it named none and the log does not show the flag.
    pub missing_flag: Option<&'a str>,
    /// Whether tests passed that the log does not name, with or without that flag.
    pub hides_passes: bool,
    /// The exception that ended the runner itself, outside any test, or the signal that did, such as `SIGSEGV`.
    pub crash: Option<Raised<'a>>,
    /// The version of Python that the log shows.
    pub python_version: Option<&'a str>,
    /// The version of the runner that the log shows.
    pub runner_version: Option<&'a str>,
    /// What the harness around the runner wrote.
    pub harness: Harness<'a>,
}

impl Reading<'_> {
    /// Adds the passes and failures that one run's closing lines count.
    pub(crate) fn add_counted(&mut self, passes: u32, failures: u32) {
        self.counted_passes = self.counted_passes.saturating_add(passes);
        self.counted_failures = self.counted_failures.saturating_add(failures);
    }
}

impl Default for Reading<'_> {
    /// The reading of a log in which no runner started.
    fn default() -> Self {
        Self {
            framework: None,
            runner: Framework::named(""),
            tests: Vec::new(),
            suites: Vec::new(),
            failures: Vec::new(),
            echoes: Vec::new(),
            doubts: Vec::new(),
            contradiction: None,
            unread_failures: None,
            runs: 1,
            stretch: None,
            completed: false,
            tally: Tally::Absent,
            counts: None,
            mismatch: None,
            counted_passes: 0,
            counted_failures: 0,
            closing_line: None,
            missing_flag: None,
            hides_passes: false,
            crash: None,
            python_version: None,
            runner_version: None,
            harness: Harness::default(),
        }
    }
}

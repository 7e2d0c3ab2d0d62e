//! A reading as flat rows and warnings, for showing one log on its own.

use foldhash::HashMap;
use serde::Serialize;

use crate::{Contradiction, Doubt, FailureKind, Raised, Reading, Status};

/// How many doubts are put in words.
const MOST_DOUBTS: usize = 5;

/// A test, or a file or class that did not load, with the failure that decided its status.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Row<'a> {
    /// The test's id, or the file, module or class.
    pub test_id: &'a str,
    /// The [`Status`], as tables spell it.
    pub status: &'static str,
    /// `test` or `collection`.
    pub kind: &'static str,
    /// The line that gives the status, from 1.
    pub line: u32,
    /// The class of the exception, without its module.
    pub exception: Option<&'a str>,
    /// The first line of its message.
    pub message: Option<&'a str>,
    /// The innermost frame in the project, as `path:line`.
    pub location: Option<&'a str>,
    /// How many tries came before the last.
    pub retries: u32,
    /// Seconds, where the log gives them.
    pub duration: Option<f64>,
    /// Why the row may be wrong, if the log can be read in more than one way.
    pub doubt: Option<&'a str>,
}

impl<'a> Row<'a> {
    fn new(test_id: &'a str, status: Status, kind: FailureKind, raised: Raised<'a>) -> Self {
        let Raised { exception, message, location, line, .. } = raised;
        let (status, kind) = (status.as_str(), kind.as_str());
        Self { test_id, status, kind, line, exception, message, location, retries: 0, duration: None, doubt: None }
    }
}

impl<'a> Reading<'a> {
    /// Each test in the order of the log, and then each collection that failed.
    pub fn rows(&self) -> Vec<Row<'a>> {
        let (mut decisive, mut collections) = (HashMap::default(), Vec::new());
        for failure in &self.failures {
            match failure.kind {
                FailureKind::Retry => {}
                FailureKind::Collection => {
                    collections.push(Row::new(failure.test_id, Status::Error, failure.kind, failure.raised));
                }
                FailureKind::Test | FailureKind::Subtest => {
                    _ = decisive.entry(failure.test_id).or_insert(failure.raised)
                }
            }
        }
        let doubted = self.doubts.iter().rev().flat_map(|doubt| doubt.tests.iter().map(|&id| (id, doubt.reason)));
        let doubted: HashMap<_, _> = doubted.collect();
        let tests = self.tests.iter().map(|test| {
            let row =
                Row::new(test.id, test.status, FailureKind::Test, decisive.get(test.id).copied().unwrap_or_default());
            Row {
                line: test.line,
                retries: test.retries,
                duration: test.duration,
                doubt: doubted.get(test.id).copied(),
                ..row
            }
        });
        tests.chain(collections).collect()
    }

    /// Reasons not to take the rows for the whole truth.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        match self.framework {
            None => {
                doubts.push("no test runner's output was recognised; --framework or --grammar can name one".to_owned())
            }
            Some(framework) if !self.completed => {
                doubts.push(format!("{framework} did not finish, so tests may be missing"))
            }
            Some(_) => {}
        }
        if let Some(Raised { exception, line, .. }) = self.crash {
            doubts.push(format!("the run ended with {} on line {line}", exception.unwrap_or("an exception")));
        }
        if let Some(Contradiction { line, reason }) = self.contradiction {
            doubts.push(format!("line {line}: {reason}"));
        }
        if let Some(mismatch) = &self.mismatch {
            doubts.push(mismatch.clone());
        } else if let Some(line) = self.unread_failures {
            doubts.push(format!("line {line} counts more failures than the log names"));
        }
        if let Some(flag) = self.missing_flag {
            doubts.push(format!("no passing test is named; run the tests with `{flag}`"));
        }
        for Doubt { line, reason, tests } in self.doubts.iter().take(MOST_DOUBTS) {
            doubts.push(match tests[..] {
                [] => format!("line {line}: {reason}"),
                [test] => format!("line {line}: {reason}, so the row of `{test}` is in doubt"),
                [test, ..] => format!("line {line}: {reason}, so {} rows are in doubt, such as `{test}`", tests.len()),
            });
        }
        if self.doubts.len() > MOST_DOUBTS {
            doubts.push(format!(
                "{} more lines are in doubt; `parse --trace` shows them",
                self.doubts.len() - MOST_DOUBTS
            ));
        }
        doubts
    }
}

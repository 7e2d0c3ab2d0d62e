//! One run in a journal: what was asked for, and what its log shows.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use testsift_parse::{Heading, Log, Reader, Setting};

use crate::command::{Variables, digest};
use crate::runner::Runner;
use crate::trial::{Results, Trial};
use crate::{RerunError, TestCommand};

/// What a run was asked to be.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) trial: Trial,
    pub(super) variables: Variables,
}

impl Plan {
    pub(super) fn load(path: &Path) -> Result<Self, RerunError> {
        let bytes = fs::read(path).map_err(RerunError::at(path))?;
        serde_json::from_slice(&bytes).map_err(|source| RerunError::Damaged { path: path.to_owned(), source })
    }

    pub(super) fn save(&self, path: &Path) -> Result<(), RerunError> {
        serde_json::to_vec(self)
            .map_err(Into::into)
            .and_then(|json| fs::write(path, json))
            .map_err(RerunError::at(path))
    }

    pub(super) fn heading(&self, template: &TestCommand, suite: usize, command: String) -> Heading {
        let tests = &self.trial.tests;
        Heading { chosen: tests.len(), suite, template: template.digest(), selection: digest(tests), command }
    }
}

/// A run that was made.
pub(super) struct Entry {
    pub(super) number: u32,
    pub(super) plan: Plan,
    pub(super) runner: Runner,
    pub(super) results: Results,
    pub(super) completed: bool,
    pub(super) timed_out: bool,
    /// Whether any test that was asked for has a result.
    pub(super) ran_any: bool,
    pub(super) has_workers: bool,
    /// How to make the runner name its passing tests, if it does not.
    missing_flag: Option<String>,
}

impl Entry {
    pub(super) fn read(number: u32, plan: Plan, bytes: &[u8], reader: &Reader, command: &TestCommand) -> Self {
        let log = Log::decode(bytes).ok();
        let reading = log.as_ref().map(|log| reader.read(log)).unwrap_or_default();
        let log = log.as_ref().filter(|_| reading.framework.is_some());
        let workers = log.and_then(|log| Setting::of(log, &reading, false).workers);
        let flag = reading.missing_flag.unwrap_or("its option for that");
        Self {
            runner: log.map(|log| Runner::of(log, &reading, command)).unwrap_or_default(),
            results: Results::of(&reading),
            completed: reading.completed,
            timed_out: reading.harness.timed_out.is_some(),
            ran_any: reading.tests.iter().any(|test| plan.trial.tests.iter().any(|asked| asked == test.id)),
            has_workers: workers.is_some_and(|workers| workers > 1),
            missing_flag: (reading.hides_passes || reading.missing_flag.is_some()).then(|| flag.to_owned()),
            number,
            plan,
        }
    }

    /// Why no more runs should be made. A later run may crash or hang, but the first must show the suite.
    pub(super) fn problem(&self, is_first: bool, timeout: Option<u64>) -> Option<String> {
        if let Some(seconds) = timeout {
            is_first.then(|| format!("the tests did not end within {seconds} s; raise --timeout"))
        } else if matches!(self.runner, Runner::Unknown) {
            Some("the command started no test runner that testsift knows".to_owned())
        } else if !is_first {
            None
        } else if let Some(flag) = self.missing_flag.as_ref().filter(|_| self.completed) {
            Some(format!("the runner does not name its passing tests; add {flag} to the command"))
        } else {
            self.results.failed.is_empty().then(|| "the runner did not run any tests to the end".to_owned())
        }
    }
}

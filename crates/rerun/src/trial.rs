//! What one run holds, and what came of it.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use testsift_parse::{Reading, Status};

/// Everything about a run that can be chosen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) hash_seed: u32,
    pub(crate) time_zone: String,
    pub(crate) parallel: bool,
    /// Empty for all the tests, in the runner's own order.
    pub(crate) tests: Arc<[String]>,
}

impl Trial {
    /// The trial that every other is set against.
    pub(crate) fn plain() -> Self {
        Self { hash_seed: 0, time_zone: "UTC".to_owned(), parallel: false, tests: Arc::default() }
    }

    pub(crate) fn with_tests(&self, tests: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tests: tests.into_iter().map(Into::into).collect(), ..self.clone() }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tests.len() {
            0 => write!(f, "own order")?,
            1 => write!(f, "1 test")?,
            tests => write!(f, "{tests} tests")?,
        }
        write!(f, ", seed {}, {}{}", self.hash_seed, self.time_zone, if self.parallel { ", parallel" } else { "" })
    }
}

/// The results of a run. One that did not reach its end has none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Results {
    /// Every test, in the order in which they ran as far as the log tells.
    pub(crate) order: Vec<String>,
    /// Whether each failed. A test that was skipped, or passed on a retry, is left out.
    pub(crate) failed: HashMap<String, bool>,
}

impl Results {
    pub(crate) fn of(reading: &Reading<'_>) -> Self {
        let mut tests: Vec<_> = reading.tests.iter().filter(|_| reading.completed).collect();
        tests.sort_by_key(|test| test.position.unwrap_or(u32::MAX));
        let outcomes = tests.iter().filter_map(|test| match test.status {
            Status::Failed | Status::Error => Some((test.id.to_owned(), true)),
            Status::Skipped => None,
            _ => (test.retries == 0).then(|| (test.id.to_owned(), false)),
        });
        Self { failed: outcomes.collect(), order: tests.iter().map(|test| test.id.to_owned()).collect() }
    }
}

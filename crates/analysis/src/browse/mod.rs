//! One snapshot, held so that question after question about it is answered at once.
//!
//! Verdicts, clusters, flaky tests and findings set attempts against each other, which takes seconds in a large store.
//! An [`Index`] has its session keep the rows of those views. Every answer here is a query of them, or comes from the
//! function that the command calls. What is large, such as an attempt's tests and its log, is read when it is asked for.

mod attempt;
mod counts;
mod entries;
mod filter;
mod findings;
mod flaky;
mod log;
mod matrix;
mod signatures;
mod tags;

use testsift_query::Session;

pub use self::attempt::{AttemptTest, OpenAttempt, TaskText};
pub use self::counts::{TaskCount, Totals, ValueCount};
pub use self::entries::{Entry, Sort};
pub use self::filter::{Chosen, SHOWS, is_filter};
pub use self::findings::{ChosenFindings, FindingKind};
pub use self::flaky::{Flake, Try};
pub use self::log::{LogMatch, PagedLog, Search};
pub use self::matrix::{Cell, Event, Matrix, TestRow};
pub use self::signatures::masked_signatures;
pub use self::tags::Tag;
use crate::Result;
use crate::runs::{self, EvaluatedTwice, RunName};

/// The views that are too slow to compute for each page. Each comes after those that it reads.
const HEAVY_VIEWS: [&str; 9] = [
    "verdicts",
    "scores",
    "whole_signatures",
    "attempt_clusters",
    "rerun_groups",
    "flaky_tests",
    "flaky_faults",
    "failed_flaky",
    "findings",
];

/// A session that keeps its heavy views.
#[derive(Debug)]
pub struct Index {
    session: Session,
    runs: Vec<RunName>,
    evaluated_twice: Vec<EvaluatedTwice>,
    /// The names of the tables that the session keeps.
    kept: Vec<&'static str>,
}

impl Index {
    /// Takes over a session. Each of the kept tables is computed when it is first read.
    pub fn new(session: Session) -> Result<Self> {
        let views = HEAVY_VIEWS.map(|view| (view, format!("SELECT * FROM {view}")));
        let own = [
            ("entries", entries::query()),
            ("searched_texts", filter::SEARCHED_TEXTS.to_owned()),
            ("finding_attempts", findings::FINDING_ATTEMPTS.to_owned()),
        ];
        let mut kept = Vec::new();
        for (name, sql) in views.into_iter().chain(own) {
            session.keep(name, &sql)?;
            kept.push(name);
        }
        let (runs, evaluated_twice) = crate::both(|| runs::all(&session), || runs::evaluated_twice(&session, "true"))?;
        Ok(Self { session, runs, evaluated_twice, kept })
    }

    /// Computes the kept tables now. One that fails is tried again, and reported, when it is needed.
    pub fn prepare(&self) {
        for table in &self.kept {
            drop(self.count(table));
        }
    }

    /// The session, for the questions that the commands ask.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The store's runs, in order.
    pub fn runs(&self) -> &[RunName] {
        &self.runs
    }

    /// How many rows there are in a table, which may be followed by a `WHERE`.
    fn count(&self, rows: &str) -> Result<usize> {
        #[derive(serde::Deserialize)]
        struct Count {
            count: usize,
        }
        let counts = self.session.rows::<Count>(&format!("SELECT count(*) AS count FROM {rows}"), &[])?;
        Ok(counts.first().map_or(0, |row| row.count))
    }
}

/// The end of a query that gives only these of its rows.
fn limit(rows: &std::ops::Range<usize>) -> String {
    format!("LIMIT {} OFFSET {}", rows.len(), rows.start)
}

/// The condition that a column has one of these values.
fn is_one_of<'a>(column: &str, values: impl IntoIterator<Item = &'a str>) -> String {
    let values: Vec<_> = values.into_iter().map(runs::literal).collect();
    if values.is_empty() { "false".to_owned() } else { format!("{column} IN ({})", values.join(", ")) }
}

/// The condition that a row is of one of `entries`.
fn slots<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    crate::slots::is_among(entries.into_iter().map(|entry| entry.slot))
}

//! Each test of a task against each attempt at it.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::{Entry, Index, slots};
use crate::Result;

const RESULTS: &str = "
    SELECT
        slot, test_id, status, retries, line,
        CASE WHEN position IS NOT NULL THEN row_number() OVER (PARTITION BY slot ORDER BY position, test_id) END AS place
    FROM stored.results WHERE {slots}";

/// The tests that the lists name, and the names that stand for no test in any of these logs.
const LISTED: &str = "
    SELECT coalesce(test_id, name) AS test_id, min(test_group) AS test_group
    FROM (
        SELECT *, count(test_id) OVER (PARTITION BY name) AS tests
        FROM (SELECT DISTINCT test_group, name, test_id FROM stored.checks WHERE {slots})
    )
    WHERE test_id IS NOT NULL OR tests = 0
    GROUP BY 1";

/// `3.9` is not taken to differ from `3.9.19`.
const UNLIKE_PACKAGES: &str = "
    SELECT slot, name, version FROM stored.packages WHERE {slots} AND NOT is_project
    QUALIFY NOT starts_with(max(version) OVER (PARTITION BY name) || '.', min(version) OVER (PARTITION BY name) || '.')";

/// The tests and the environments of some attempts. Each list of cells has one for each attempt.
#[derive(Debug)]
pub struct Matrix {
    /// By their [`Event`]; then FAIL_TO_PASS, PASS_TO_PASS and the rest, each by id.
    pub tests: Vec<TestRow>,
    /// Equal numbers, from 0, for attempts that ran the tests that both have in one order, where the log tells.
    pub orders: Vec<Option<usize>>,
    /// The packages of which the logs show more than one version.
    pub packages: Vec<(String, Vec<Option<String>>)>,
}

/// A test, or a listed name that no log has.
#[derive(Debug, Deserialize)]
pub struct TestRow {
    /// Its id.
    pub test_id: String,
    /// The list that it is in.
    pub test_group: Option<String>,
    /// None where the log does not have it.
    #[serde(skip)]
    pub cells: Vec<Option<Cell>>,
    /// The most telling thing that happens to it.
    #[serde(skip)]
    pub event: Event,
}

/// What happens to a test over some attempts, the most telling first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// It passes and fails under one patch.
    Flips,
    /// Its status differs between patches.
    Differs,
    /// It is FAIL_TO_PASS, or fails wherever it runs.
    Counts,
    /// An attempt that reports other tests lacks it.
    Absent,
    /// It has one status in every attempt that reports tests.
    #[default]
    None,
}

/// A test in an attempt.
#[derive(Debug, Clone, Deserialize)]
pub struct Cell {
    slot: i64,
    test_id: String,
    /// Its status.
    pub status: String,
    /// How many tries came before the last.
    pub retries: u32,
    /// The line that gives the status.
    pub line: u32,
    /// Its place in the order of the run, from 1, where the log tells.
    pub place: Option<usize>,
}

impl Cell {
    /// Whether it failed or erred.
    pub fn failed(&self) -> bool {
        matches!(&*self.status, "failed" | "error")
    }
}

impl TestRow {
    /// `reports` says of each of `attempts` whether its log has any test.
    fn event(&self, attempts: &[Entry], reports: &[bool]) -> Event {
        let ran = || attempts.iter().zip(&self.cells).filter_map(|(entry, cell)| Some((entry, cell.as_ref()?)));
        let passes_with = |failed: &Entry| {
            ran().any(|(entry, cell)| !cell.failed() && cell.status != "skipped" && entry.has_the_patch_of(failed))
        };
        let Some((_, first)) = ran().next() else { return Event::Absent };
        if ran().any(|(entry, cell)| if cell.failed() { passes_with(entry) } else { cell.retries > 0 }) {
            Event::Flips
        } else if ran().any(|(_, cell)| cell.status != first.status) {
            Event::Differs
        } else if first.failed() || self.test_group.as_deref() == Some("FAIL_TO_PASS") {
            Event::Counts
        } else if self.cells.iter().zip(reports).any(|(cell, &reports)| reports && cell.is_none()) {
            Event::Absent
        } else {
            Event::None
        }
    }
}

impl Index {
    /// Reads the tests and the packages of some attempts at one instance.
    pub fn matrix(&self, attempts: &[Entry]) -> Result<Matrix> {
        #[derive(Deserialize)]
        struct Package {
            slot: i64,
            name: String,
            version: String,
        }
        let of_attempts = |sql: &str| sql.replace("{slots}", &slots(attempts));
        let column = |slot| attempts.iter().position(|entry| entry.slot == slot);
        let (listed, cells): (Vec<TestRow>, Vec<Cell>) = crate::both(
            || Ok(self.session.rows(&of_attempts(LISTED), &[])?),
            || Ok(self.session.rows(&of_attempts(RESULTS), &[])?),
        )?;
        let mut rows: HashMap<_, _> = listed.into_iter().map(|row| (row.test_id.clone(), row)).collect();
        rows.values_mut().for_each(|row| row.cells = vec![None; attempts.len()]);
        for mut cell in cells {
            let Some(column) = column(cell.slot) else { continue };
            let unlisted = |id: &String| TestRow {
                test_id: id.clone(),
                test_group: None,
                cells: vec![None; attempts.len()],
                event: Event::None,
            };
            let row = rows.entry(std::mem::take(&mut cell.test_id)).or_insert_with_key(unlisted);
            row.cells[column] = Some(cell);
        }
        let mut tests = Vec::from_iter(rows.into_values());
        let reports = Vec::from_iter((0..attempts.len()).map(|at| tests.iter().any(|row| row.cells[at].is_some())));
        tests.iter_mut().for_each(|row| row.event = row.event(attempts, &reports));
        tests.sort_by_cached_key(|row| {
            (row.event, row.test_group.is_none(), row.test_group.clone(), row.test_id.clone())
        });

        let mut packages = BTreeMap::new();
        for Package { slot, name, version } in self.session.rows(&of_attempts(UNLIKE_PACKAGES), &[])? {
            let Some(column) = column(slot) else { continue };
            packages.entry(name).or_insert_with(|| vec![None; attempts.len()])[column] = Some(version);
        }
        Ok(Matrix { orders: orders(&tests, attempts.len()), tests, packages: packages.into_iter().collect() })
    }
}

/// [`Matrix::orders`].
fn orders(tests: &[TestRow], attempts: usize) -> Vec<Option<usize>> {
    let place = |test: &TestRow, column: usize| test.cells[column].as_ref()?.place;
    // The first attempt with each order.
    let mut firsts = Vec::new();
    let order = |column| {
        let mut ran: Vec<_> = tests.iter().filter(|test| place(test, column).is_some()).collect();
        ran.sort_by_key(|test| place(test, column));
        let agrees = |&first: &usize| ran.iter().filter_map(|test| place(test, first)).is_sorted();
        (!ran.is_empty()).then(|| {
            firsts.iter().position(agrees).unwrap_or_else(|| {
                firsts.push(column);
                firsts.len() - 1
            })
        })
    };
    (0..attempts).map(order).collect()
}

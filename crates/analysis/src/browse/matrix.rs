//! Each test of a task against each attempt at it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;

use super::columns::{Distinct, Numbers, Texts};
use super::{Entry, Index, slots};
use crate::Result;

/// The tests and the environments of some attempts. Each list of cells has one for each attempt.
#[derive(Debug)]
pub struct Matrix {
    /// FAIL_TO_PASS, PASS_TO_PASS and then the rest, each by id.
    pub tests: Vec<TestRow>,
    /// Equal numbers, from 0, for attempts that ran the tests that both have in one order, where the log tells.
    pub orders: Vec<Option<usize>>,
    /// The packages of which the logs show more than one version.
    pub packages: Vec<(String, Vec<Option<String>>)>,
}

/// A test, or a listed name that no log has.
#[derive(Debug)]
pub struct TestRow {
    /// Its id.
    pub test_id: Arc<str>,
    /// The list that it is in.
    pub test_group: Option<String>,
    /// None where the log does not have it.
    pub cells: Vec<Option<Cell>>,
}

/// A test in an attempt.
#[derive(Debug, Clone)]
pub struct Cell {
    /// Its status.
    pub status: Arc<str>,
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
    /// Whether there is anything to see: a failure, a retry, two statuses, or a listed test that never ran.
    pub fn is_eventful(&self) -> bool {
        let mut cells = self.cells.iter().flatten();
        let Some(first) = cells.clone().next() else { return true };
        self.test_group.as_deref() == Some("FAIL_TO_PASS")
            || cells.any(|cell| cell.failed() || cell.retries > 0 || cell.status != first.status)
    }
}

impl Index {
    /// Puts attempts at one instance in the order of a matrix, with those that tried one patch side by side.
    pub fn by_patch<'a>(attempts: &[&'a Entry]) -> Vec<&'a Entry> {
        let (mut firsts, mut placed) = (HashMap::default(), Vec::new());
        for (place, &entry) in attempts.iter().enumerate() {
            let first = entry.patch_digest.as_ref().map(|patch| *firsts.entry((&entry.phase, patch)).or_insert(place));
            placed.push((first.unwrap_or(place), entry));
        }
        placed.sort_by_key(|(first, _)| *first);
        placed.into_iter().map(|(_, entry)| entry).collect()
    }

    /// Reads the tests and the packages of some attempts at one instance.
    pub fn matrix(&self, attempts: &[&Entry]) -> Result<Matrix> {
        let columns: HashMap<_, _> = attempts.iter().enumerate().map(|(column, entry)| (entry.slot, column)).collect();
        let slots = slots(attempts.iter().copied());
        let ((listed, packages), mut tests) = crate::both(
            || Ok((self.listed(&slots)?, self.packages(&slots, &columns)?)),
            || self.results(&slots, &columns),
        )?;
        let orders = number_the_tests(&mut tests, attempts.len());
        let mut groups: HashMap<_, _> = listed.into_iter().map(|it| (it.test_id, it.test_group)).collect();
        tests.iter_mut().for_each(|row| row.test_group = groups.remove(&*row.test_id));
        let absent = |(id, group): (String, _)| TestRow {
            test_id: id.into(),
            test_group: Some(group),
            cells: vec![None; attempts.len()],
        };
        tests.extend(groups.into_iter().map(absent));
        tests.sort_by_cached_key(|row| (row.test_group.is_none(), row.test_group.clone(), Arc::clone(&row.test_id)));
        Ok(Matrix { tests, orders, packages })
    }

    fn results(&self, slots: &str, columns: &HashMap<i64, usize>) -> Result<Vec<TestRow>> {
        let (mut rows, mut ids, mut statuses) = (Vec::new(), Distinct::default(), Distinct::default());
        let sql = format!("SELECT slot, test_id, status, retries, line, position FROM stored.results WHERE {slots}");
        for batch in self.session.sql(&sql)? {
            let batch = batch?;
            let (id, status) = (Texts::of(&batch, "test_id")?, Texts::of(&batch, "status")?);
            let number = |name| Numbers::of(&batch, name);
            let (slot, retries) = (number("slot")?, number("retries")?);
            let (line, position) = (number("line")?, number("position")?);
            for at in 0..batch.num_rows() {
                let Some(&column) = slot.get::<i64>(at).and_then(|slot| columns.get(&slot)) else { continue };
                let row = ids.place(id.get(at).unwrap_or_default()) as usize;
                if row == rows.len() {
                    let test_id = Arc::clone(&ids.texts[row]);
                    rows.push(TestRow { test_id, test_group: None, cells: vec![None; columns.len()] });
                }
                let status = statuses.share(status.get(at).unwrap_or_default());
                let (retries, line) = (retries.get(at).unwrap_or(0), line.get(at).unwrap_or(0));
                rows[row].cells[column] = Some(Cell { status, retries, line, place: position.get(at) });
            }
        }
        Ok(rows)
    }

    /// The tests that the lists name, and the names that stand for no test in any of these logs.
    fn listed(&self, slots: &str) -> Result<Vec<Listed>> {
        let sql = format!("SELECT DISTINCT test_group, name, test_id FROM stored.checks WHERE {slots}");
        #[derive(Deserialize)]
        struct Check {
            test_group: String,
            name: String,
            test_id: Option<String>,
        }
        let checks = self.session.rows::<Check>(&sql, &[])?;
        let found: HashSet<_> = checks.iter().filter(|it| it.test_id.is_some()).map(|it| it.name.clone()).collect();
        let listed = |Check { test_group, name, test_id }| {
            Some(Listed { test_id: test_id.or((!found.contains(&name)).then_some(name))?, test_group })
        };
        Ok(checks.into_iter().filter_map(listed).collect())
    }

    fn packages(&self, slots: &str, columns: &HashMap<i64, usize>) -> Result<Vec<(String, Vec<Option<String>>)>> {
        #[derive(Deserialize)]
        struct Package {
            slot: i64,
            name: String,
            version: String,
        }
        let sql = format!("SELECT slot, name, version FROM stored.packages WHERE {slots} AND NOT is_project");
        let mut packages = BTreeMap::new();
        for Package { slot, name, version } in self.session.rows(&sql, &[])? {
            let Some(&column) = columns.get(&slot) else { continue };
            packages.entry(name).or_insert_with(|| vec![None; columns.len()])[column] = Some(version);
        }
        // `3.9` is not taken to differ from `3.9.19`.
        packages.retain(|_, versions| {
            let ends = versions.iter().flatten().min().zip(versions.iter().flatten().max());
            ends.is_some_and(|(least, most)| !format!("{most}.").starts_with(&format!("{least}.")))
        });
        Ok(packages.into_iter().collect())
    }
}

struct Listed {
    test_id: String,
    test_group: String,
}

/// Makes each cell's position a place, with no gaps, and returns [`Matrix::orders`].
fn number_the_tests(tests: &mut [TestRow], attempts: usize) -> Vec<Option<usize>> {
    let (mut orders, mut firsts) = (Vec::new(), Vec::<usize>::new());
    for column in 0..attempts {
        let mut ran: Vec<_> = tests
            .iter()
            .enumerate()
            .filter_map(|(row, test)| Some((test.cells[column].as_ref()?.place?, row)))
            .collect();
        ran.sort_unstable();
        for (place, &(_, row)) in (1..).zip(&ran) {
            tests[row].cells[column].iter_mut().for_each(|cell| cell.place = Some(place));
        }
        let agrees =
            |&first: &usize| ran.iter().filter_map(|&(_, row)| tests[row].cells[first].as_ref()?.place).is_sorted();
        orders.push((!ran.is_empty()).then(|| {
            firsts.iter().position(agrees).unwrap_or_else(|| {
                firsts.push(column);
                firsts.len() - 1
            })
        }));
    }
    orders
}

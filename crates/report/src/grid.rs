//! Which runs and attempts fit on the page, as instances by runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{Report, Run, ShownAttempt};

/// These keep the page small enough to send and quick to filter.
const MAX_RUNS: usize = 60;
const MAX_INSTANCES: usize = 2_500;
const MAX_MARKS: usize = 10_000;
const MAX_OPENABLE: usize = 2_000;
pub(crate) const MAX_CLUSTERS: usize = 15;

/// An attempt with its place in [`Report::attempts`].
pub(crate) type Numbered<'a> = (usize, &'a ShownAttempt);

pub(crate) struct Grid<'a> {
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) rows: Vec<Row<'a>>,
    /// How many instances the columns have, whether or not they got a row.
    pub(crate) instances: usize,
}

pub(crate) struct Column<'a> {
    pub(crate) run: &'a Run,
    pub(crate) attempts: Vec<Numbered<'a>>,
}

pub(crate) struct Row<'a> {
    pub(crate) instance: &'a str,
    /// One per column. A run can hold an instance twice.
    pub(crate) cells: Vec<Vec<Numbered<'a>>>,
}

impl<'a> Grid<'a> {
    pub(crate) fn new(report: &'a Report) -> Self {
        let columns = largest_runs(report);
        let mut by_instance: BTreeMap<&str, Vec<(usize, Numbered<'a>)>> = BTreeMap::new();
        for (place, column) in columns.iter().enumerate() {
            for &(number, attempt) in &column.attempts {
                by_instance.entry(attempt.instance()).or_default().push((place, (number, attempt)));
            }
        }
        let (instances, mut rows, mut marks) = (by_instance.len(), Vec::new(), 0);
        // Rows with no verdict have the least to show.
        let mut by_instance: Vec<_> = by_instance.into_iter().collect();
        by_instance.sort_by_key(|(_, attempts)| attempts.iter().all(|(_, (_, attempt))| attempt.resolved.is_none()));
        for (instance, attempts) in by_instance {
            if rows.len() == MAX_INSTANCES || marks + attempts.len() > MAX_MARKS {
                continue;
            }
            marks += attempts.len();
            let mut cells = vec![Vec::new(); columns.len()];
            for (place, attempt) in attempts {
                cells[place].push(attempt);
            }
            rows.push(Row { instance, cells });
        }
        Self { columns, rows, instances }
    }

    /// The attempts that a reader can open. Those that other sections point to come first.
    pub(crate) fn openable(&self, report: &'a Report) -> Vec<Numbered<'a>> {
        let examples: HashSet<_> = report.clusters.iter().take(MAX_CLUSTERS).map(|cluster| &cluster.example).collect();
        let pointed_to = |attempt: &ShownAttempt| attempt.verdicts_differ() || examples.contains(&attempt.attempt_id);
        let in_grid = self.rows.iter().flat_map(Row::attempts);
        let rest = in_grid.filter(|(_, attempt)| attempt.resolved == Some(false) && !pointed_to(attempt));
        let first = report.attempts.iter().enumerate().filter(|(_, attempt)| pointed_to(attempt));
        first.chain(rest).take(MAX_OPENABLE).collect()
    }
}

impl<'a> Row<'a> {
    fn attempts(&self) -> impl Iterator<Item = Numbered<'a>> {
        self.cells.iter().flatten().copied()
    }

    /// Resolved out of graded, as `2/5`.
    pub(crate) fn score(&self) -> String {
        let verdicts = || self.attempts().filter_map(|(_, attempt)| attempt.resolved);
        format!("{}/{}", verdicts().filter(|resolved| *resolved).count(), verdicts().count())
    }
}

/// The runs with the most attempts, in the report's order.
fn largest_runs<'a>(report: &'a Report) -> Vec<Column<'a>> {
    let mut attempts: HashMap<_, Vec<_>> = HashMap::new();
    for (number, attempt) in report.attempts.iter().enumerate() {
        attempts.entry((&attempt.run, &attempt.model)).or_default().push((number, attempt));
    }
    let column = |run: &'a Run| Column { run, attempts: attempts.remove(&(&run.run, &run.model)).unwrap_or_default() };
    let mut columns: Vec<_> = report.runs.iter().map(column).enumerate().collect();
    columns.sort_by_key(|(_, column)| Reverse(column.attempts.len()));
    columns.truncate(MAX_RUNS);
    columns.sort_by_key(|(place, _)| *place);
    columns.into_iter().map(|(_, column)| column).collect()
}

/// The class and the sign of an attempt's mark.
pub(crate) fn mark(attempt: &ShownAttempt) -> (&'static str, char) {
    match (attempt.resolved, attempt.blame.as_deref()) {
        (None, _) => ("ungraded", '?'),
        (Some(true), _) => ("pass", '✓'),
        (Some(false), Some("environment" | "dataset")) => ("broken", '!'),
        (Some(false), _) => ("fail", '×'),
    }
}

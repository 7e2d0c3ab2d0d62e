//! Which attempts fit on the page, as instances by runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::report::sections::MAX_CLUSTERS;
use crate::report::{Report, Run, ShownAttempt};

/// These keep the page small enough to send and quick to filter.
const MAX_COLUMNS: usize = 60;
const MAX_INSTANCES: usize = 2_500;
const MAX_MARKS: usize = 10_000;
const MAX_OPENABLE: usize = 2_000;

/// An attempt with its place in [`Report::attempts`].
pub(crate) type Numbered<'a> = (usize, &'a ShownAttempt);

pub(crate) struct Grid<'a> {
    /// Every run of the report, with all its attempts.
    pub(crate) runs: Vec<RunAttempts<'a>>,
    /// The runs that have a column of their own. The others share one after these.
    pub(crate) columns: Vec<&'a Run>,
    pub(crate) has_shared_column: bool,
    pub(crate) rows: Vec<Row<'a>>,
    /// The attempts that have a mark, those of graded runs first.
    pub(crate) marks: Vec<Numbered<'a>>,
}

pub(crate) struct RunAttempts<'a> {
    pub(crate) run: &'a Run,
    pub(crate) attempts: Vec<Numbered<'a>>,
    /// How many of them have a mark.
    pub(crate) marked: usize,
}

pub(crate) struct Row<'a> {
    pub(crate) instance: &'a str,
    /// One per column. A run can hold an instance twice.
    pub(crate) cells: Vec<Vec<&'a ShownAttempt>>,
}

impl<'a> Grid<'a> {
    pub(crate) fn new(report: &'a Report) -> Self {
        let mut runs = by_run(report);
        let mut by_worth = Vec::from_iter(0..runs.len());
        by_worth.sort_by_key(|&place| Reverse((runs[place].run.graded, runs[place].attempts.len())));

        let (mut by_instance, mut marks) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for &place in &by_worth {
            let RunAttempts { attempts, marked, .. } = &mut runs[place];
            for &(number, attempt) in attempts.iter() {
                let has_row = by_instance.len() < MAX_INSTANCES || by_instance.contains_key(attempt.instance());
                if has_row && marks.len() < MAX_MARKS {
                    by_instance.entry(attempt.instance()).or_default().push((place, attempt));
                    marks.push((number, attempt));
                    *marked += 1;
                }
            }
        }
        by_worth.retain(|&place| runs[place].marked > 0);
        let has_shared_column = by_worth.len() > MAX_COLUMNS;
        by_worth.truncate(MAX_COLUMNS);
        by_worth.sort_unstable();

        let row = |(instance, attempts): (_, Vec<_>)| {
            let mut cells = vec![Vec::new(); by_worth.len() + usize::from(has_shared_column)];
            for (place, attempt) in attempts {
                cells[by_worth.binary_search(&place).unwrap_or(by_worth.len())].push(attempt);
            }
            Row { instance, cells }
        };
        let mut rows: Vec<_> = by_instance.into_iter().map(row).collect();
        // Rows with no verdict have the least to show.
        rows.sort_by_key(|row| row.verdicts().next().is_none());
        let columns = by_worth.iter().map(|&place| runs[place].run).collect();
        Self { runs, columns, has_shared_column, rows, marks }
    }

    /// The attempts whose tests and log lines the page has. Those that other sections point to come first.
    pub(crate) fn openable(&self, report: &'a Report) -> Vec<Numbered<'a>> {
        let examples: HashSet<_> = report.clusters.iter().take(MAX_CLUSTERS).map(|cluster| &cluster.example).collect();
        let is_example = |attempt: &ShownAttempt| examples.contains(&attempt.attempt_id);
        let all = || report.attempts.iter().enumerate();
        let first = all().filter(|(_, attempt)| is_example(attempt));
        let second = all().filter(|(_, attempt)| attempt.verdicts_differ() && !is_example(attempt));
        let is_left = |it: &ShownAttempt| it.cause.is_some() && !it.verdicts_differ() && !is_example(it);
        let rest = self.marks.iter().copied().filter(|(_, attempt)| is_left(attempt));
        first.chain(second).chain(rest).take(MAX_OPENABLE).collect()
    }
}

impl Row<'_> {
    fn verdicts(&self) -> impl Iterator<Item = bool> {
        self.cells.iter().flatten().filter(|attempt| attempt.is_graded()).map(|attempt| attempt.resolved == Some(true))
    }

    /// Resolved out of graded, as `2/5`.
    pub(crate) fn score(&self) -> String {
        format!("{}/{}", self.verdicts().filter(|resolved| *resolved).count(), self.verdicts().count())
    }
}

fn by_run(report: &Report) -> Vec<RunAttempts<'_>> {
    let mut all: HashMap<_, Vec<_>> = HashMap::new();
    for (number, attempt) in report.attempts.iter().enumerate() {
        all.entry((&attempt.run, &attempt.model)).or_default().push((number, attempt));
    }
    let attempts = report.runs.iter().map(|run| (run, all.remove(&(&run.run, &run.model)).unwrap_or_default()));
    attempts.map(|(run, attempts)| RunAttempts { run, attempts, marked: 0 }).collect()
}

/// The classes and the sign of an attempt's mark. An unresolved or undecided one has the colour of its cause.
pub(crate) fn mark(resolved: Option<bool>, cause: Option<&str>, blame: Option<&str>) -> (String, char) {
    let failed = format!("fail k{}", crate::report::palette::fill("cause", cause.unwrap_or_default()));
    match (resolved, blame) {
        (None, _) if cause.is_some() => (failed, '~'),
        (None, _) => ("ungraded".to_owned(), '?'),
        (Some(true), _) => ("pass".to_owned(), '✓'),
        (Some(false), Some("environment" | "dataset")) => (failed, '!'),
        (Some(false), _) => (failed, '×'),
    }
}

//! Attempts as marks, and the file's table of them: instances by runs.

use std::collections::BTreeMap;

use testsift_analysis::browse::Entry;
use testsift_analysis::runs::RunName;

use crate::report::palette::fill;

const MAX_COLUMNS: usize = 60;

pub(crate) struct Grid<'a> {
    /// The runs that have a column of their own. The others share one after these.
    pub(crate) columns: Vec<&'a RunName>,
    pub(crate) has_shared_column: bool,
    pub(crate) rows: Vec<Row<'a>>,
}

pub(crate) struct Row<'a> {
    pub(crate) instance: &'a str,
    /// For each column, its attempts, each with its place among the marks. A run can hold an instance twice.
    pub(crate) cells: Vec<Vec<(usize, &'a Entry)>>,
}

impl<'a> Grid<'a> {
    /// Lays out attempts that come run by run. The first runs get the columns.
    pub(crate) fn new(marks: &'a [Entry]) -> Self {
        let mut runs = marks.chunk_by(|a, b| a.run == b.run).map(|run| &run[0].run);
        let mut columns: Vec<_> = runs.by_ref().take(MAX_COLUMNS).collect();
        columns.sort_unstable();
        let has_shared_column = runs.next().is_some();

        let mut instances = BTreeMap::new();
        for (place, entry) in marks.iter().enumerate() {
            let empty = || vec![Vec::new(); columns.len() + usize::from(has_shared_column)];
            let cells = instances.entry(entry.instance_id.as_deref().unwrap_or("(no instance)")).or_insert_with(empty);
            cells[columns.binary_search(&&entry.run).unwrap_or(columns.len())].push((place, entry));
        }
        let mut rows: Vec<_> = instances.into_iter().map(|(instance, cells)| Row { instance, cells }).collect();
        // Rows with no verdict have the least to show.
        rows.sort_by_key(|row| row.count("submitted") == 0);
        Self { columns, has_shared_column, rows }
    }
}

impl Row<'_> {
    /// How many of its attempts this value of `show` chooses.
    pub(crate) fn count(&self, show: &str) -> usize {
        self.cells.iter().flatten().filter(|(_, entry)| entry.is(show)).count()
    }
}

/// The classes and the sign of an attempt's mark. An unresolved or undecided one has the colour of its cause.
pub(crate) fn mark(entry: &Entry) -> (String, char) {
    let failed = format!("fail k{}", fill("cause", entry.cause.as_deref().unwrap_or_default()));
    let (classes, sign) = match entry.resolved {
        None if entry.is("undecided") => (&*failed, '~'),
        None => ("ungraded", '?'),
        Some(true) => ("pass", '✓'),
        Some(false) if entry.is("not_the_patch") => (&*failed, '!'),
        Some(false) => (&*failed, '×'),
    };
    (format!("{classes}{}", if entry.is("differs") { " differs" } else { "" }), sign)
}

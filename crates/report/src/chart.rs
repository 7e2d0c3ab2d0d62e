//! Stacked bars, one per run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::ShownAttempt;
use crate::grid::Column;

/// The outcome classes from best to worst. Each keeps its fill from page to page.
const OUTCOMES: [&str; FILLS] =
    ["resolved", "partially_resolved", "no_op", "breaking_resolved", "work_in_progress", "regression", "not_run"];
/// How many patterns the page defines for each chart. More could not be told apart without colour.
const FILLS: usize = 7;
/// Stands for the causes that are too rare to get a fill.
const OTHER: &str = "other";
/// The share of a bar below which a segment has no room for its count.
const ROOM_FOR_COUNT: f64 = 0.08;

pub(crate) struct Chart<'a> {
    pub(crate) legend: Vec<Key<'a>>,
    /// One per column of the grid.
    pub(crate) bars: Vec<Vec<Segment<'a>>>,
}

pub(crate) struct Key<'a> {
    pub(crate) value: &'a str,
    pub(crate) fill: usize,
    pub(crate) count: usize,
}

pub(crate) struct Segment<'a> {
    pub(crate) key: Key<'a>,
    /// Shares of the bar, from 0 to 1.
    pub(crate) start: f64,
    pub(crate) width: f64,
}

impl Segment<'_> {
    pub(crate) fn middle(&self) -> f64 {
        self.start + self.width / 2.0
    }

    pub(crate) fn has_room(&self) -> bool {
        self.width >= ROOM_FOR_COUNT
    }
}

impl<'a> Chart<'a> {
    pub(crate) fn of_outcomes(columns: &[Column<'a>]) -> Self {
        let fills: Vec<_> = OUTCOMES.into_iter().zip(0..).collect();
        Self::new(columns, &fills, |attempt| attempt.outcome.as_deref())
    }

    pub(crate) fn of_causes(columns: &[Column<'a>]) -> Self {
        let mut causes = commonest_causes(columns);
        if causes.len() > FILLS {
            causes.truncate(FILLS - 1);
            causes.push(OTHER);
        }
        let fills: Vec<_> = causes.into_iter().zip(FILLS..).collect();
        let named = |cause| fills.iter().any(|(value, _)| *value == cause);
        Self::new(columns, &fills, |attempt| {
            attempt.cause.as_deref().map(|cause| if named(cause) { cause } else { OTHER })
        })
    }

    fn new(
        columns: &[Column<'a>],
        fills: &[(&'a str, usize)],
        value: impl Fn(&'a ShownAttempt) -> Option<&'a str>,
    ) -> Self {
        let keys = |columns: &[Column<'a>]| -> Vec<Key<'a>> {
            let attempts = || columns.iter().flat_map(|column| &column.attempts);
            let count = |wanted| attempts().filter(|(_, attempt)| value(attempt) == Some(wanted)).count();
            let keys = fills.iter().map(|&(value, fill)| Key { value, fill, count: count(value) });
            keys.filter(|key| key.count > 0).collect()
        };
        Self { legend: keys(columns), bars: columns.chunks(1).map(|column| stack(keys(column))).collect() }
    }
}

/// Every cause that occurs, commonest first.
pub(crate) fn commonest_causes<'a>(columns: &[Column<'a>]) -> Vec<&'a str> {
    let mut counts = BTreeMap::new();
    for cause in columns.iter().flat_map(|column| &column.attempts).filter_map(|(_, attempt)| attempt.cause.as_deref())
    {
        *counts.entry(cause).or_insert(0_usize) += 1;
    }
    let mut causes: Vec<_> = counts.keys().copied().collect();
    causes.sort_by_key(|cause| Reverse(counts[cause]));
    causes
}

fn stack(keys: Vec<Key<'_>>) -> Vec<Segment<'_>> {
    let total = keys.iter().map(|key| key.count).sum::<usize>() as f64;
    let mut end = 0.0;
    keys.into_iter()
        .map(|key| {
            let (start, width) = (end, key.count as f64 / total);
            end += width;
            Segment { key, start, width }
        })
        .collect()
}

//! Stacked bars, one per run.

use std::collections::BTreeMap;

use testsift_analysis::AnalysisError;
use testsift_analysis::browse::{Chosen, Index, ValueCount};
use testsift_analysis::systems::OutOf;

use crate::report::palette::fill;
use crate::report::text::run_label;

/// The columns that are charted, each with its chart's title.
pub(crate) const CHARTED: [(&str, &str); 3] = [
    ("outcome", "Outcome of graded attempts"),
    ("cause", "Cause of attempts that are not resolved"),
    ("diagnosis", "Diagnosis of unresolved attempts"),
];
/// How many runs get bars.
pub(crate) const MAX_BARS: usize = 60;
/// The share of a bar below which a segment has no room for its count.
const ROOM_FOR_COUNT: f64 = 0.08;

/// How one run's attempts divide.
#[derive(Debug)]
pub(crate) struct Breakdown {
    /// Its name, to show.
    pub(crate) label: String,
    /// The value of `run` that chooses its attempts.
    pub(crate) run: String,
    /// The values of the [`CHARTED`] columns.
    counts: Vec<ValueCount>,
}

pub(crate) struct Chart<'a> {
    pub(crate) column: &'static str,
    pub(crate) title: &'static str,
    /// Over all the runs, whether or not they get a bar.
    pub(crate) legend: Vec<Key<'a>>,
    /// One per run that does.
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

impl Key<'_> {
    /// Whether there are attempts to list.
    pub(crate) fn has_attempts(&self) -> bool {
        self.value != ValueCount::NOT_SUBMITTED
    }
}

impl Breakdown {
    /// One for each run that has a graded attempt among those chosen.
    pub(crate) fn of_runs(chosen: &Chosen<'_>) -> Result<Vec<Self>, AnalysisError> {
        let runs = chosen.values_by_run(&CHARTED.map(|(column, _)| column))?.into_iter();
        Ok(runs.map(|(name, counts)| Self { label: run_label(&name), run: name.full(), counts }).collect())
    }

    /// One for each side of a comparison, over the tries that its rate is out of.
    pub(crate) fn of_sides(index: &Index, sides: [&str; 2], out_of: OutOf) -> Result<Vec<Self>, AnalysisError> {
        let counts = index.values_of_sides(sides, out_of, &CHARTED.map(|(column, _)| column))?;
        Ok(sides
            .into_iter()
            .zip(counts)
            .map(|(side, counts)| Self { label: side.into(), run: side.into(), counts })
            .collect())
    }

    /// One that is only drawn, and leads nowhere.
    pub(crate) fn of_group(label: String, counts: Vec<ValueCount>) -> Self {
        Self { label, run: String::new(), counts }
    }

    /// How many attempts have a value in a column.
    pub(crate) fn total(&self, column: &str) -> usize {
        ValueCount::total(&self.counts, column)
    }
}

impl<'a> Chart<'a> {
    /// The chart of one of the [`CHARTED`] columns.
    pub(crate) fn new(
        (column, title): (&'static str, &'static str),
        all: &'a [Breakdown],
        shown: &[&'a Breakdown],
    ) -> Self {
        let keys = |runs: &'a [Breakdown]| {
            let mut counts = BTreeMap::new();
            for count in runs.iter().flat_map(|run| &run.counts).filter(|count| count.filter == column) {
                *counts.entry((fill(column, &count.value), &*count.value)).or_insert(0) += count.attempts;
            }
            counts.into_iter().map(|((fill, value), count)| Key { value, fill, count }).collect()
        };
        let bars = shown.iter().map(|&run| stack(keys(std::slice::from_ref(run)))).collect();
        Self { column, title, legend: keys(all), bars }
    }
}

fn stack(keys: Vec<Key<'_>>) -> Vec<Segment<'_>> {
    let total = keys.iter().map(|key| key.count).sum::<usize>() as f64;
    let mut end = 0.0;
    keys.into_iter()
        .map(|key| {
            let start = end;
            let width = key.count as f64 / total;
            end += width;
            Segment { key, start, width }
        })
        .collect()
}

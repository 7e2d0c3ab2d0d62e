//! Stacked bars, one per run.

use std::collections::BTreeMap;

use crate::report::palette::fill;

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
#[derive(Debug, Default)]
pub(crate) struct Breakdown<'a> {
    /// Its name, to show.
    pub(crate) label: String,
    /// The values of `run` that choose its attempts.
    pub(crate) runs: Vec<String>,
    /// For each of [`CHARTED`], the values and their counts.
    pub(crate) counts: [Vec<(&'a str, usize)>; 3],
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

impl Breakdown<'_> {
    pub(crate) fn graded(&self) -> usize {
        self.counts[0].iter().map(|(_, count)| count).sum()
    }
}

impl<'a> Chart<'a> {
    /// The chart of the column at `place` in [`CHARTED`].
    pub(crate) fn new(place: usize, all: &[Breakdown<'a>], shown: &[&Breakdown<'a>]) -> Self {
        let (column, title) = CHARTED[place];
        let keys = |runs: &mut dyn Iterator<Item = &Breakdown<'a>>| {
            let mut counts = BTreeMap::new();
            for &(value, count) in runs.flat_map(|run| &run.counts[place]) {
                *counts.entry((fill(column, value), value)).or_insert(0) += count;
            }
            counts.into_iter().map(|((fill, value), count)| Key { value, fill, count }).collect()
        };
        let bars = shown.iter().map(|&run| stack(keys(&mut std::iter::once(run)))).collect();
        Self { column, title, legend: keys(&mut all.iter()), bars }
    }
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

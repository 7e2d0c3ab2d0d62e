//! The charts as SVG files, for a paper: black on white, with no style sheet.

use askama::Template;
use testsift_analysis::failures::FailureCount;
use testsift_analysis::scores::Score;

use crate::report::chart::{Breakdown, CHARTED, Chart, Key};
use crate::report::palette::fill;
use crate::report::text::{clip, grouped, percent, run_label, words};

const BAR_WIDTH: f64 = 360.0;
const ROW_HEIGHT: usize = 22;
const TOP: usize = 34;
/// A generous width of a character.
const LETTER: f64 = 7.0;
const LONGEST_LABEL: usize = 70;

/// Labelled bars.
#[derive(Template)]
#[template(path = "report/figure.svg")]
struct Figure<'a> {
    title: &'a str,
    rows: Vec<Row>,
    legend: Vec<Key<'a>>,
    /// Whether a full bar is 100%.
    has_axis: bool,
}

struct Row {
    label: String,
    /// Each segment's start and width as shares, its fill, and what to write on it.
    segments: Vec<(f64, f64, usize, String)>,
    interval: Option<(f64, f64)>,
    note: String,
}

impl Figure<'_> {
    fn left(&self) -> f64 {
        let longest = self.rows.iter().map(|row| row.label.chars().count()).max().unwrap_or(0);
        (longest.min(LONGEST_LABEL + 1) as f64).mul_add(LETTER, 20.0)
    }

    fn width(&self) -> f64 {
        let note = self.rows.iter().map(|row| row.note.chars().count()).max().unwrap_or(0);
        (self.left() + BAR_WIDTH + (note as f64).mul_add(LETTER, 30.0)).max(self.title.len() as f64 * 8.0)
    }

    fn bottom(&self) -> usize {
        TOP + self.rows.len() * ROW_HEIGHT
    }

    /// The middle of an item of the legend, which has two in a row.
    fn key_top(&self, place: impl std::borrow::Borrow<usize>) -> usize {
        self.bottom() + 38 + place.borrow() / 2 * 20
    }
}

/// Each graded run's rate and interval, the best first.
pub(crate) fn scores_figure(scores: &[Score]) -> String {
    let mut runs: Vec<_> = scores.iter().filter_map(|score| Some((score.rate?, score))).collect();
    runs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let row = |(rate, score): (f64, &Score)| Row {
        label: run_label(&score.name),
        segments: vec![(0.0, rate, fill("outcome", "resolved"), String::new())],
        interval: score.rate_low.zip(score.rate_high),
        note: format!("{} ({}/{})", percent(rate), grouped(score.resolved), grouped(score.denominator)),
    };
    let title = "Resolved out of submitted tasks, with 95% intervals";
    Figure { title, rows: runs.into_iter().map(row).collect(), legend: Vec::new(), has_axis: true }.to_string()
}

/// The stacked bars of one of the [`CHARTED`] columns.
pub(crate) fn stacks_figure(column: &str, runs: &[Breakdown]) -> Option<String> {
    let charted = CHARTED.into_iter().find(|(name, _)| *name == column)?;
    let shown: Vec<_> = runs.iter().filter(|run| run.total(column) > 0).collect();
    let Chart { title, legend, bars, .. } = Chart::new(charted, runs, &shown);
    let rows = shown.iter().zip(bars).map(|(run, bar)| Row {
        label: run.label.clone(),
        note: format!("n = {}", grouped(run.total(column))),
        segments: (bar.iter())
            .map(|it| {
                (it.start, it.width, it.key.fill, if it.has_room() { grouped(it.key.count) } else { String::new() })
            })
            .collect(),
        interval: None,
    });
    Some(Figure { title, rows: rows.collect(), legend, has_axis: true }.to_string())
}

/// The sizes of clusters.
pub(crate) fn clusters_figure(clusters: &[FailureCount]) -> String {
    let largest = clusters.iter().map(|cluster| cluster.attempts).max().unwrap_or(0).max(1) as f64;
    let row = |cluster: &FailureCount| Row {
        label: cluster.name.clone(),
        segments: vec![(0.0, cluster.attempts as f64 / largest, fill("cause", "no_log"), String::new())],
        interval: None,
        note: grouped(cluster.attempts),
    };
    let title = "Attempts with each of the commonest failures";
    Figure { title, rows: clusters.iter().map(row).collect(), legend: Vec::new(), has_axis: false }.to_string()
}

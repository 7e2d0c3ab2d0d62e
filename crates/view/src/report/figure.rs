//! The charts as SVG files, for a paper: black on white, with no style sheet.

use askama::Template;
use testsift_analysis::failures::{FailureCount, FailureOptions, Shared, failures};
use testsift_analysis::group_scores::GroupScore;
use testsift_analysis::runs::{RunName, short_names};
use testsift_analysis::scores::Score;
use testsift_analysis::secrets::mask;
use testsift_analysis::shares::{Divided, shares};
use testsift_analysis::systems::{OutOf, SystemScore, WhoseVerdict};
use testsift_analysis::{AnalysisError, group_name};
use testsift_query::Session;

use crate::masking::{mask_signatures, signature};
use crate::report::chart::{Breakdown, CHARTED, Chart};
use crate::report::palette::fill;
use crate::report::text::{clip, ems, grouped, percent, run_label, words};

const BAR_WIDTH: f64 = 360.0;
const ROW_HEIGHT: usize = 22;
const LINE_HEIGHT: usize = 14;
const TOP: usize = 34;
/// The pixels to allow for one em of 12 pixels, in whichever font the reader has.
const EM: f64 = 13.0;
/// A label wider than this many ems goes on in the next line. A name is never cut, or two could look the same.
const WIDEST_LABEL: f64 = 22.0;
const LONGEST_SIGNATURE: usize = 160;

/// Labelled bars. It writes itself as SVG.
#[derive(Debug, Template)]
#[template(path = "report/figure.svg")]
pub struct Figure {
    title: String,
    rows: Vec<Row>,
    /// Each value with its fill.
    legend: Vec<(String, usize)>,
    /// Whether a full bar is 100%.
    has_axis: bool,
}

#[derive(Debug)]
struct Row {
    /// Its lines.
    label: Vec<String>,
    /// Each segment's start and width as shares, its fill, and what to write on it.
    segments: Vec<(f64, f64, usize, String)>,
    interval: Option<(f64, f64)>,
    note: String,
}

/// A label, a rate with the ends of its interval, and the counts behind it.
type Rate = (String, [Option<f64>; 3], String);

impl Figure {
    /// Each graded run's rate and interval, the best first.
    pub fn of_scores(scores: &[Score], out_of: OutOf, verdict: WhoseVerdict) -> Self {
        let mut scores = Vec::from_iter(scores);
        scores.sort_by(|a, b| b.rate.unwrap_or(0.0).total_cmp(&a.rate.unwrap_or(0.0)));
        let rate = |it: &Score| {
            (run_label(&it.name), [it.rate, it.rate_low, it.rate_high], ratio(it.resolved, it.denominator))
        };
        Self::of_rates("Resolved", scores.into_iter().map(rate), out_of, verdict)
    }

    /// Each group's rate and interval, in the order of the groups.
    pub fn of_groups(scores: &[GroupScore], out_of: OutOf, verdict: WhoseVerdict) -> Self {
        let rate = |it: &GroupScore| {
            let label = it.group.as_deref().unwrap_or("(none)").to_owned();
            (label, [Some(it.rate), it.rate_low, it.rate_high], ratio(it.resolved, it.attempts))
        };
        Self::of_rates("Resolved", scores.iter().map(rate), out_of, verdict)
    }

    /// Each system's pass@k, or with no `k` its pass@1.
    pub fn of_systems(scores: &[SystemScore], k: Option<u64>, out_of: OutOf, verdict: WhoseVerdict) -> Self {
        let rate = |it: &SystemScore| {
            let rate = match k {
                Some(_) => [it.pass_at_k, it.pass_at_k_low, it.pass_at_k_high],
                None => [it.pass_at_1, it.pass_at_1_low, it.pass_at_1_high],
            };
            (it.system.clone(), rate, format!("n = {}", grouped(it.tasks)))
        };
        Self::of_rates(&format!("pass@{}", k.unwrap_or(1)), scores.iter().map(rate), out_of, verdict)
    }

    fn of_rates(what: &str, rates: impl Iterator<Item = Rate>, out_of: OutOf, verdict: WhoseVerdict) -> Self {
        let row = |(label, [rate, low, high], counts): Rate| Row {
            label: lines(&label),
            segments: Vec::from_iter(rate.map(|rate| (0.0, rate, fill("outcome", "resolved"), String::new()))),
            interval: low.zip(high),
            note: rate.map_or_else(|| "no rate".to_owned(), |rate| format!("{} ({counts})", percent(rate))),
        };
        let tasks = match out_of {
            OutOf::Submitted => "submitted tasks",
            OutOf::Dataset => "the dataset’s tasks",
            OutOf::Graded => "tested attempts",
        };
        let by = if verdict == WhoseVerdict::Official { " by the official grader," } else { "" };
        let title = format!("{what}{by} out of {tasks}, with 95% intervals");
        Self { title, rows: rates.map(row).collect(), legend: Vec::new(), has_axis: true }
    }

    /// A stacked bar for each group of the chosen attempts, or with no groups for each run.
    pub fn of_shares(session: &Session, options: &FailureOptions, column: Divided) -> Result<Self, AnalysisError> {
        let by_run = FailureOptions { by: vec!["run".into(), "model".into()], ..options.clone() };
        let groups = shares(session, if options.by.is_empty() { &by_run } else { options }, column)?;
        let labels: Vec<_> = if options.by.is_empty() {
            let runs =
                groups.iter().map(|(by, _)| RunName { run: by[0].clone().unwrap_or_default(), model: by[1].clone() });
            let runs = Vec::from_iter(runs);
            let names = short_names(&runs);
            runs.iter().map(|run| names[run].clone()).collect()
        } else {
            groups.iter().map(|(by, _)| group_name(by).unwrap_or_else(|| "(none)".to_owned())).collect()
        };
        let bars = labels.into_iter().zip(groups).map(|(label, (_, counts))| Breakdown::of_group(label, counts));
        let mut figure = Self::of_stacks(&column.to_string(), &Vec::from_iter(bars));
        if column == Divided::Cause {
            "Cause of unresolved attempts".clone_into(&mut figure.title);
        }
        Ok(figure)
    }

    /// The stacked bars of one of the [`CHARTED`] columns. It is empty for any other.
    pub(crate) fn of_stacks(column: &str, runs: &[Breakdown]) -> Self {
        let charted = CHARTED.into_iter().find(|(name, _)| *name == column).unwrap_or_default();
        let shown: Vec<_> = runs.iter().filter(|run| run.total(column) > 0).collect();
        let Chart { title, legend, bars, .. } = Chart::new(charted, runs, &shown);
        let rows = shown.iter().zip(bars).map(|(run, bar)| Row {
            label: lines(&run.label),
            note: format!("n = {}", grouped(run.total(column))),
            segments: (bar.iter())
                .map(|it| {
                    (it.start, it.width, it.key.fill, if it.has_room() { grouped(it.key.count) } else { String::new() })
                })
                .collect(),
            interval: None,
        });
        let legend = legend.iter().map(|key| (words(key.value), key.fill)).collect();
        Self { title: title.to_owned(), rows: rows.collect(), legend, has_axis: true }
    }

    /// The sizes of the clusters that `failures` gives.
    pub fn of_failures(session: &Session, options: &FailureOptions) -> Result<Self, AnalysisError> {
        let mut counts = failures(session, options)?.counts;
        counts.retain(|count| count.kind == Shared::Cluster);
        Self::of_clusters(session, counts)
    }

    pub(crate) fn of_clusters(session: &Session, mut clusters: Vec<FailureCount>) -> Result<Self, AnalysisError> {
        mask_signatures(session, clusters.iter_mut().map(signature))?;
        let largest = clusters.iter().map(|cluster| cluster.attempts).max().unwrap_or(0).max(1) as f64;
        let row = |cluster: &FailureCount| {
            let group =
                cluster.group.iter().filter(|group| !group.is_empty()).flat_map(|group| lines(&format!("{group}:")));
            Row {
                label: group.chain(lines(&clip(&cluster.name, LONGEST_SIGNATURE))).collect(),
                segments: vec![(0.0, cluster.attempts as f64 / largest, fill("cause", "no_log"), String::new())],
                interval: None,
                note: grouped(cluster.attempts),
            }
        };
        let title = "Attempts with each of the commonest failures".to_owned();
        Ok(Self { title, rows: clusters.iter().map(row).collect(), legend: Vec::new(), has_axis: false })
    }

    /// Whether it has no bar.
    pub fn is_empty(&self) -> bool {
        self.rows.iter().all(|row| row.segments.is_empty())
    }

    fn left(&self) -> f64 {
        (widest(self.rows.iter().flat_map(|row| &row.label)) + 18.0).ceil()
    }

    fn width(&self) -> f64 {
        let bars = self.left() + BAR_WIDTH + widest(self.rows.iter().map(|row| &row.note)) + 20.0;
        bars.max(widest([&self.title]) * 1.15 + 20.0).ceil()
    }

    /// Each row with its top.
    fn placed(&self) -> impl Iterator<Item = (&Row, usize)> {
        self.rows.iter().scan(TOP, |top, row| Some((row, std::mem::replace(top, *top + row.height()))))
    }

    fn bottom(&self) -> usize {
        TOP + self.rows.iter().map(Row::height).sum::<usize>()
    }

    /// The middle of an item of the legend, which has two in a row.
    fn key_top(&self, place: impl std::borrow::Borrow<usize>) -> usize {
        self.bottom() + 38 + place.borrow() / 2 * 20
    }
}

impl Row {
    /// How much the label's further lines add to its height.
    fn extra(&self) -> usize {
        self.label.len().saturating_sub(1) * LINE_HEIGHT
    }

    fn height(&self) -> usize {
        ROW_HEIGHT + self.extra()
    }
}

fn ratio(resolved: u64, all: u64) -> String {
    format!("{}/{}", grouped(resolved), grouped(all))
}

/// In pixels.
fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| ems(text) * EM).fold(0.0, f64::max)
}

/// A label in lines, which end after a space or a name's punctuation where they can.
fn lines(label: &str) -> Vec<String> {
    let label = clip(mask(label), usize::MAX);
    let words = label.split_inclusive([' ', '/', '_', '-']).flat_map(|word| match ems(word) > WIDEST_LABEL {
        true => word.split_inclusive(|_| true).collect(),
        false => vec![word],
    });
    let mut lines = Vec::<String>::new();
    for word in words {
        match lines.last_mut().filter(|line| ems(line) + ems(word) <= WIDEST_LABEL) {
            Some(line) => line.push_str(word),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

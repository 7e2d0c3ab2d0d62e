//! The whole page, and the list of what it leaves out.

use std::collections::{HashMap, HashSet};

use askama::Template;

use crate::chart::{Chart, commonest_causes};
use crate::grid::{Grid, MAX_CLUSTERS, Numbered, mark};
use crate::text::{clip, grouped, name, percent, words};
use crate::{Cluster, FlakyTest, Report, Rerun, ShownAttempt, details};

const MAX_FLAKY: usize = 50;
const MAX_RERUNS: usize = 30;
const MAX_DISAGREEMENTS: usize = 100;
const MAX_EXAMPLES: usize = 10;
/// The width of a mark in a strip, with its gap, in pixels.
const STRIP_STEP: usize = 18;

impl Report {
    /// The places in [`Self::attempts`] of the attempts that a reader of the page can open.
    ///
    /// Only these need their `headline`, `tests` and `excerpts`.
    pub fn openable(&self) -> Vec<usize> {
        Grid::new(self).openable(self).into_iter().map(|(number, _)| number).collect()
    }

    /// The page. It stays under 10 MB, and says what it leaves out to do so.
    pub fn to_html(&self) -> String {
        let grid = Grid::new(self);
        let openable = grid.openable(self);
        let page = Page {
            report: self,
            outcomes: Chart::of_outcomes(&grid.columns),
            causes: Chart::of_causes(&grid.columns),
            all_causes: commonest_causes(&grid.columns),
            disagreements: self.attempts.iter().enumerate().filter(|(_, attempt)| attempt.verdicts_differ()).collect(),
            details: details::render(&openable),
            openable: openable.iter().map(|&(number, attempt)| (attempt.attempt_id.as_str(), number)).collect(),
            grid,
        };
        page.to_string()
    }
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    grid: Grid<'a>,
    outcomes: Chart<'a>,
    causes: Chart<'a>,
    all_causes: Vec<&'a str>,
    disagreements: Vec<Numbered<'a>>,
    /// The number of each attempt that can be opened, by its id.
    openable: HashMap<&'a str, usize>,
    details: String,
}

impl Page<'_> {
    fn instances(&self) -> usize {
        self.report.attempts.iter().filter_map(|attempt| attempt.instance_id.as_ref()).collect::<HashSet<_>>().len()
    }

    fn flaky_tests(&self) -> usize {
        self.report.flaky.iter().fold(0, |tests, test| test.companions.saturating_add(tests).saturating_add(1))
    }

    /// How many attempts have the mark of this class.
    fn marked(&self, class: &str) -> usize {
        self.report.attempts.iter().filter(|attempt| mark(attempt).0 == class).count()
    }

    fn number_of(&self, attempt_id: &str) -> Option<usize> {
        self.openable.get(attempt_id).copied()
    }

    fn cause_number(&self, attempt: &ShownAttempt) -> Option<usize> {
        self.all_causes.iter().position(|cause| Some(*cause) == attempt.cause.as_deref())
    }

    /// The cluster's size beside the largest one's, from 0 to 1.
    fn relative_size(&self, cluster: &Cluster) -> f64 {
        let largest = self.report.clusters.iter().map(|cluster| cluster.attempts).max().unwrap_or(0);
        cluster.attempts as f64 / largest.max(1) as f64
    }

    fn left_out(&self) -> Vec<String> {
        let report = self.report;
        let unresolved = || report.attempts.iter().filter(|attempt| attempt.resolved == Some(false));
        let opened = unresolved().filter(|attempt| self.openable.contains_key(attempt.attempt_id.as_str())).count();
        let parts = [
            (self.grid.columns.len(), report.runs.len(), "runs (the largest)", "testsift report --run RUN"),
            (self.grid.rows.len(), self.grid.instances, "instances in the grid", "testsift report --run RUN"),
            (opened, unresolved().count(), "unresolved attempts with their tests and log lines", "testsift explain"),
            (MAX_FLAKY, report.flaky.len(), "flaky tests", "testsift flaky"),
            (MAX_DISAGREEMENTS, self.disagreements.len(), "verdicts that differ", "testsift sql"),
        ];
        let cut = parts.into_iter().filter(|(shown, all, ..)| shown < all);
        cut.map(|(shown, all, what, command)| {
            format!("It shows {} of {} {what}. For the others, use “{command}”.", grouped(shown), grouped(all))
        })
        .collect()
    }
}

impl ShownAttempt {
    /// The `class` of its mark in the grid.
    fn mark_classes(&self) -> String {
        format!("{}{}", mark(self).0, if self.verdicts_differ() { " differs" } else { "" })
    }
}

impl FlakyTest {
    /// The first of its runs, each with the left edge of its mark.
    fn strip(&self) -> Vec<(usize, &Rerun)> {
        (0..).step_by(STRIP_STEP).zip(&self.reruns).take(MAX_RERUNS).collect()
    }
}

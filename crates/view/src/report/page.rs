//! The whole file, and the list of what it leaves out.

use std::collections::{BTreeMap, HashSet};

use askama::Template;

use crate::report::address::Links;
use crate::report::chart::Breakdown;
use crate::report::grid::{Grid, Numbered, RunAttempts};
use crate::report::palette::{fill, stylesheet};
use crate::report::sections::{Clusters, Findings, FlakyTests, MAX_CLUSTERS, Outcomes, Scores, Totals};
use crate::report::tags::Tags;
use crate::report::text::{clip, counted, grouped, name, words};
use crate::report::{Report, ShownAttempt, details};

/// How many of [`Report::flaky`] the file shows. Only these need their `reruns`.
pub(crate) const MAX_FLAKY: usize = 50;
const MAX_DISAGREEMENTS: usize = 100;
/// The opened attempts get what the rest of the page leaves of this.
const MAX_BYTES: usize = 9_500_000;

impl Report {
    /// The places in [`Self::attempts`] of the attempts whose tests and log lines the page has room for.
    ///
    /// Only these need their `headline`, `tests` and `excerpts`.
    pub(crate) fn openable(&self) -> Vec<usize> {
        Grid::new(self).openable(self).into_iter().map(|(number, _)| number).collect()
    }

    /// The page. Up to some thousands of runs it stays under 10 MB, and says what it leaves out to do so.
    pub fn to_html(&self) -> String {
        let grid = Grid::new(self);
        let openable = grid.openable(self);
        let mut page = Page {
            report: self,
            links: Links::in_file(grid.marks.iter().chain(&openable).map(|(_, it)| &*it.attempt_id).collect()),
            tags: Tags::new(self, &grid),
            breakdowns: grid.runs.iter().map(breakdown).collect(),
            disagreements: self.attempts.iter().filter(|attempt| attempt.verdicts_differ()).collect(),
            details: String::new(),
            openable,
            grid,
        };
        page.details = details::render(&page.openable, MAX_BYTES.saturating_sub(page.to_string().len()));
        page.to_string()
    }
}

fn breakdown<'a>(RunAttempts { run, attempts, .. }: &RunAttempts<'a>) -> Breakdown<'a> {
    let count = |value: fn(&'a ShownAttempt) -> &'a Option<String>| {
        let mut counts = BTreeMap::new();
        for value in attempts.iter().filter_map(|(_, attempt)| value(attempt).as_deref()) {
            *counts.entry(value).or_insert(0) += 1;
        }
        counts.into_iter().collect()
    };
    let counts = [count(|it| &it.outcome), count(|it| &it.cause), count(|it| &it.diagnosis)];
    Breakdown { label: run.label(), runs: vec![run.key()], counts }
}

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    report: &'a Report,
    links: Links<'a>,
    grid: Grid<'a>,
    tags: Tags<'a>,
    breakdowns: Vec<Breakdown<'a>>,
    disagreements: Vec<&'a ShownAttempt>,
    openable: Vec<Numbered<'a>>,
    details: String,
}

impl Page<'_> {
    fn totals(&self) -> Totals {
        let (attempts, flaky) = (&self.report.attempts, &self.report.flaky);
        let instances = attempts.iter().filter_map(|it| it.instance_id.as_ref()).collect::<HashSet<_>>().len();
        let shown = |label, kind: &str| {
            let count = attempts.iter().filter(|attempt| attempt.kinds().any(|own| own == kind)).count();
            (label, count, self.links.attempts.with("show", kind).to_string())
        };
        let listed = || flaky.iter().fold(0, |tests, test| test.companions.saturating_add(tests).saturating_add(1));
        let totals = vec![
            ("Attempts", attempts.len(), "#".to_owned()),
            ("Instances", instances, "#".to_owned()),
            shown("Resolved", "resolved"),
            shown("Not the patch’s fault", "not_the_patch"),
            ("Flaky tests", self.report.flaky_tests.unwrap_or_else(listed), "#flaky".to_owned()),
            shown("Verdicts that differ", "differs"),
        ];
        Totals { totals }
    }

    fn scores(&self) -> Scores<'_> {
        Scores { runs: &self.report.runs, caveats: &self.report.caveats, links: &self.links }
    }

    fn outcomes(&self) -> Outcomes<'_> {
        Outcomes { runs: &self.breakdowns, links: &self.links }
    }

    fn clusters(&self) -> Clusters<'_> {
        let all = &self.report.clusters;
        Clusters { clusters: all.get(..MAX_CLUSTERS).unwrap_or(all), links: &self.links }
    }

    fn flaky(&self) -> FlakyTests<'_> {
        let all = &self.report.flaky;
        FlakyTests { tests: all.get(..MAX_FLAKY).unwrap_or(all), links: &self.links }
    }

    fn findings(&self) -> Findings<'_> {
        Findings { findings: &self.report.findings, links: &self.links }
    }

    /// The causes of the marks, in the order of their fills.
    fn causes(&self) -> Vec<(usize, &str)> {
        let causes = self.grid.marks.iter().filter_map(|(_, attempt)| attempt.cause.as_deref());
        Vec::from_iter(causes.map(|cause| (fill("cause", cause), cause)).collect::<std::collections::BTreeSet<_>>())
    }

    fn is_cut(&self) -> bool {
        self.grid.marks.len() < self.report.attempts.len()
    }

    fn left_out(&self) -> Vec<String> {
        let (report, runs) = (self.report, &self.grid.runs);
        let unresolved = report.attempts.iter().filter(|attempt| attempt.cause.is_some()).count();
        let opened = self.openable.iter().filter(|(_, attempt)| attempt.cause.is_some()).count();
        let whole = runs.iter().filter(|run| run.marked == run.attempts.len()).count();
        let parts = [
            (self.grid.marks.len(), report.attempts.len(), "attempts in the grid, those of graded runs first"),
            (whole, runs.len(), "runs whole in the grid"),
            (opened, unresolved, "unresolved attempts with their tests and log lines"),
        ];
        let cut = parts.into_iter().filter(|(shown, all, _)| shown < all);
        cut.map(|(shown, all, what)| format!("It shows {} of {} {what}.", grouped(shown), grouped(all))).collect()
    }
}

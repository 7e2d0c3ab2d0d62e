//! The sections that the file and the viewer both show. Each writes itself as markup.

use std::cmp::Reverse;

use askama::Template;

use crate::report::address::{Address, Links};
use crate::report::chart::{Breakdown, Chart, MAX_BARS};
use crate::report::text::{clip, counted, grouped, name, percent, words};
use crate::report::{Caveat, Cluster, Finding, Rerun, Run, ShownFlake};

/// How many clusters a summary shows.
pub(crate) const MAX_CLUSTERS: usize = 15;
const MAX_RERUNS: usize = 30;
const MAX_EXAMPLES: usize = 10;

/// The large figures at the top of a page.
#[derive(Debug, Template)]
#[template(path = "report/totals.html")]
pub(crate) struct Totals {
    /// Each one's label, figure and link.
    pub(crate) totals: Vec<(&'static str, usize, String)>,
}

/// The table of every run's score.
#[derive(Debug, Template)]
#[template(path = "report/scores.html")]
pub(crate) struct Scores<'a> {
    /// The runs.
    pub(crate) runs: &'a [Run],
    /// What qualifies their scores.
    pub(crate) caveats: &'a [Caveat],
    /// Where the counts lead.
    pub(crate) links: &'a Links<'a>,
}

/// A column of counts that only some evaluations need.
struct CountColumn {
    title: &'static str,
    meaning: &'static str,
    /// The value of `show` that lists the attempts, if there are any behind it.
    show: Option<&'static str>,
    count: fn(&Run) -> Option<u64>,
}

const COUNT_COLUMNS: [CountColumn; 8] = [
    CountColumn {
        title: "Official",
        meaning: "resolved according to the official grader",
        show: Some("official"),
        count: |run| run.swebench_resolved.filter(|_| run.graded > 0),
    },
    CountColumn {
        title: "Published",
        meaning: "according to the harness’s own files",
        show: Some("published"),
        count: |run| (run.published > 0).then_some(run.published_resolved),
    },
    CountColumn {
        title: "By harness",
        meaning: "verdicts that are the harness’s own, since no log settles them",
        show: Some("by_harness"),
        count: |run| Some(run.by_harness).filter(|count| *count > 0),
    },
    CountColumn {
        title: "Undecided",
        meaning: "attempts of which nobody can tell whether they passed",
        show: Some("undecided"),
        count: |run| Some(run.undecided).filter(|count| *count > 0),
    },
    CountColumn {
        title: "Missing",
        meaning: "tasks of the dataset with no attempt, which “testsift grade --out-of dataset” counts",
        show: None,
        count: |run| run.missing.filter(|count| *count > 0),
    },
    CountColumn {
        title: "Empty",
        meaning: "empty patches",
        show: Some("empty"),
        count: |run| Some(run.empty).filter(|count| *count > 0),
    },
    CountColumn {
        title: "Errors",
        meaning: "the tests did not get to run",
        show: Some("errors"),
        count: |run| Some(run.errors).filter(|count| *count > 0),
    },
    CountColumn {
        title: "Ungraded",
        meaning: "attempts whose task has no lists",
        show: Some("ungraded"),
        count: |run| Some(run.ungraded).filter(|count| *count > 0),
    },
];

impl CountColumn {
    fn of(&self, run: &Run) -> Option<u64> {
        (self.count)(run)
    }
}

impl Scores<'_> {
    fn columns(&self) -> Vec<&'static CountColumn> {
        COUNT_COLUMNS.iter().filter(|column| self.runs.iter().any(|run| column.of(run).is_some())).collect()
    }
}

/// Stacked bars of each run's outcomes, causes and diagnoses.
#[derive(Debug, Template)]
#[template(path = "report/outcomes.html")]
pub(crate) struct Outcomes<'a> {
    /// The runs.
    pub(crate) runs: &'a [Breakdown<'a>],
    /// Where the segments lead.
    pub(crate) links: &'a Links<'a>,
}

impl<'a> Outcomes<'a> {
    fn graded(&self) -> impl Iterator<Item = &'a Breakdown<'a>> {
        self.runs.iter().filter(|run| run.graded() > 0)
    }

    /// The runs with the most graded attempts, in their own order.
    fn shown(&self) -> Vec<&'a Breakdown<'a>> {
        let mut runs: Vec<_> = self.graded().enumerate().collect();
        runs.sort_by_key(|(_, run)| Reverse(run.graded()));
        runs.truncate(MAX_BARS);
        runs.sort_by_key(|(place, _)| *place);
        runs.into_iter().map(|(_, run)| run).collect()
    }

    fn charts(&self) -> [Chart<'a>; 3] {
        [0, 1, 2].map(|place| Chart::new(place, self.runs, &self.shown()))
    }

    fn attempts_of(&self, run: &Breakdown<'_>) -> Address {
        self.links.attempts.with_all("run", &run.runs)
    }
}

/// Like failures, commonest first.
#[derive(Debug, Template)]
#[template(path = "report/clusters.html")]
pub(crate) struct Clusters<'a> {
    /// Those to show.
    pub(crate) clusters: &'a [Cluster],
    /// Where they lead.
    pub(crate) links: &'a Links<'a>,
}

impl Clusters<'_> {
    /// The cluster's size beside the largest one's, from 0 to 1.
    fn relative_size(&self, cluster: &Cluster) -> f64 {
        let largest = self.clusters.iter().map(|cluster| cluster.attempts).max().unwrap_or(0);
        cluster.attempts as f64 / largest.max(1) as f64
    }
}

/// Flaky tests, each under one patch.
#[derive(Debug, Template)]
#[template(path = "report/flaky.html")]
pub(crate) struct FlakyTests<'a> {
    /// Those to show.
    pub(crate) tests: &'a [ShownFlake],
    /// Where they lead.
    pub(crate) links: &'a Links<'a>,
}

impl FlakyTests<'_> {
    fn link(&self, flake: &ShownFlake) -> Address {
        let (test, task) = (&flake.test, self.links.task(flake.instance()));
        if !self.links.is_served() {
            return task;
        }
        let alone = if flake.companions == 0 { &*test.test_id } else { "" };
        // Gold and baseline attempts are reruns of each other whether or not they came with their patch.
        let phase = &*test.phase;
        let patch = test.patch_digest.as_deref().filter(|_| phase == "candidate").unwrap_or_default();
        task.with("phase", phase).with("patch", patch).with("test", alone)
    }
}

impl ShownFlake {
    /// The first of its runs, but always with a pass and a failure among them.
    fn strip(&self) -> Vec<&Rerun> {
        let firsts = [true, false].map(|passed| self.reruns.iter().position(|rerun| rerun.passed == passed));
        let shown = self.reruns.iter().enumerate().filter(|(at, _)| *at < MAX_RERUNS || firsts.contains(&Some(*at)));
        shown.map(|(_, rerun)| rerun).collect()
    }
}

/// What the audit found, kind by kind.
#[derive(Debug, Template)]
#[template(path = "report/findings.html")]
pub(crate) struct Findings<'a> {
    /// One per kind.
    pub(crate) findings: &'a [Finding],
    /// Where they lead.
    pub(crate) links: &'a Links<'a>,
}

//! The sections that the file and the viewer both show. Each writes itself as markup.

use std::cmp::Reverse;

use askama::Template;
use testsift_analysis::audit::Finding;
use testsift_analysis::browse::{FindingKind, Flake, Totals, Try};
use testsift_analysis::failures::FailureCount;
use testsift_analysis::flaky::{REASONS, Reruns};
use testsift_analysis::scores::Score;

use crate::report::address::{Address, Links};
use crate::report::chart::{Breakdown, CHARTED, Chart, MAX_BARS};
use crate::report::text::{clip, counted, grouped, name, percent, words};

/// How many clusters a summary shows.
pub(crate) const MAX_CLUSTERS: usize = 15;
/// How many findings of a kind it shows.
pub(crate) const MAX_EXAMPLES: usize = 10;
const MAX_TRIES: usize = 30;

/// The table of every run's score.
#[derive(Debug, Template)]
#[template(path = "report/scores.html")]
pub(crate) struct Scores<'a> {
    /// The agents' runs, the best first, and then the others.
    pub(crate) scores: &'a [Score],
    pub(crate) agents: usize,
    /// What qualifies them, each with the value of `show` that lists its attempts.
    pub(crate) caveats: &'a [(String, Option<&'static str>)],
    pub(crate) links: &'a Links<'a>,
}

/// A column of counts that only some evaluations need.
struct CountColumn {
    title: &'static str,
    meaning: &'static str,
    /// The value of `show` that lists the attempts, if there are any behind it.
    show: Option<&'static str>,
    count: fn(&Score) -> Option<u64>,
}

const COUNT_COLUMNS: [CountColumn; 10] = [
    CountColumn {
        title: "Concern",
        meaning: "solves that may not have been earned",
        show: Some("concern"),
        count: |run| run.with_concern.filter(|count| *count > 0),
    },
    CountColumn {
        title: "Stopped",
        meaning: "the agent ran out of time or budget, crashed or lost its model",
        show: Some("stopped"),
        count: |run| run.stopped_early.filter(|count| *count > 0),
    },
    CountColumn {
        title: "Official",
        meaning: "resolved according to the official grader",
        show: Some("official"),
        count: |run| run.swebench_resolved.filter(|_| run.submitted > 0),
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
        count: |run| Some(run.attempts - run.submitted).filter(|count| *count > 0),
    },
];

impl CountColumn {
    fn of(&self, run: &Score) -> Option<u64> {
        (self.count)(run)
    }
}

impl Scores<'_> {
    /// The agents' runs and the others, each with whether it is the others.
    fn tables(&self) -> impl Iterator<Item = (&[Score], bool)> {
        let (agents, others) = self.scores.split_at(self.agents.min(self.scores.len()));
        [(agents, false), (others, true)].into_iter().filter(|(scores, _)| !scores.is_empty())
    }
}

fn count_columns(scores: &[Score]) -> Vec<&'static CountColumn> {
    COUNT_COLUMNS.iter().filter(|column| scores.iter().any(|run| column.of(run).is_some())).collect()
}

/// Stacked bars of each run's outcomes, causes or diagnoses, of which the script shows one kind at a time.
#[derive(Debug, Template)]
#[template(path = "report/outcomes.html")]
pub(crate) struct Outcomes<'a> {
    pub(crate) runs: &'a [Breakdown],
    /// How many of those, from the first, may get a bar.
    pub(crate) drawn: usize,
    pub(crate) links: &'a Links<'a>,
}

impl<'a> Outcomes<'a> {
    /// The runs with the most graded attempts, in their own order.
    fn shown(&self) -> Vec<&'a Breakdown> {
        let mut runs: Vec<_> = self.runs.iter().take(self.drawn).enumerate().collect();
        runs.sort_by_cached_key(|(_, run)| Reverse(run.total("outcome")));
        runs.truncate(MAX_BARS);
        runs.sort_by_key(|(place, _)| *place);
        runs.into_iter().map(|(_, run)| run).collect()
    }

    fn charts(&self) -> [Chart<'a>; CHARTED.len()] {
        CHARTED.map(|charted| Chart::new(charted, self.runs, &self.shown()))
    }
}

/// Like failures, commonest first.
#[derive(Debug, Template)]
#[template(path = "report/clusters.html")]
pub(crate) struct Clusters<'a> {
    pub(crate) clusters: &'a [FailureCount],
    /// Of the attempts that were chosen.
    pub(crate) totals: &'a Totals,
    pub(crate) links: &'a Links<'a>,
}

impl Clusters<'_> {
    /// Whether only the unresolved attempts are counted, since there are verdicts to go by.
    fn has_verdicts(&self) -> bool {
        self.totals.no_verdict < self.totals.attempts
    }

    /// The list of the counted attempts that have a failure of the cluster's category.
    fn category_link(&self, cluster: &FailureCount) -> Address {
        let counted = if self.has_verdicts() { self.links.showing("unresolved") } else { self.links.attempts.clone() };
        counted.with("category", cluster.category.as_deref().unwrap_or_default())
    }

    /// The cluster's size beside the largest one's, from 0 to 1.
    fn relative_size(&self, cluster: &FailureCount) -> f64 {
        cluster.attempts as f64 / self.clusters.first().map_or(1, |largest| largest.attempts.max(1)) as f64
    }
}

/// Flaky tests, each under one patch.
#[derive(Debug, Template)]
#[template(path = "report/flaky.html")]
pub(crate) struct FlakyTests<'a> {
    pub(crate) flakes: &'a [Flake],
    pub(crate) links: &'a Links<'a>,
}

impl FlakyTests<'_> {
    fn link(&self, Flake { test, companions, .. }: &Flake) -> Address {
        let task = self.links.task(test.instance_id.as_deref().unwrap_or_default());
        if !self.links.is_served() {
            return task;
        }
        let alone = if companions.is_empty() { &*test.test_id } else { "" };
        // Gold and baseline attempts are reruns of each other whether or not they came with their patch.
        let patch = test.patch_digest.as_deref().filter(|_| test.phase == "candidate").unwrap_or_default();
        task.with("phase", &test.phase).with("patch", patch).with("test", alone)
    }
}

/// The first of a flaky test's tries, but always with a pass and a failure among them.
fn strip(flake: &Flake) -> Vec<&Try> {
    let firsts = [true, false].map(|passed| flake.tries.iter().position(|tried| tried.passed == passed));
    let shown = flake.tries.iter().enumerate().filter(|(at, _)| *at < MAX_TRIES || firsts.contains(&Some(*at)));
    shown.map(|(_, tried)| tried).collect()
}

fn reason_meaning(flake: &Flake) -> &'static str {
    REASONS.iter().find(|(reason, _)| *reason == flake.test.reason).map_or("", |(_, meaning)| meaning)
}

fn patch_in_words(Flake { test, .. }: &Flake) -> String {
    match (&*test.phase, &test.patch_digest) {
        ("gold", _) => "with the gold patch".to_owned(),
        ("baseline", _) => "with no patch".to_owned(),
        (_, Some(digest)) => format!("with the patch {}", clip(digest, 8)),
        (_, None) => "with an unknown patch".to_owned(),
    }
}

/// How much the search for flaky tests had to go by.
pub(crate) fn rerun_evidence(reruns: &Reruns) -> String {
    let instances = counted(reruns.instances, "instance");
    format!(
        "Only a rerun or a retry can show it, and {} of {instances} had one patch run twice.",
        grouped(reruns.rerun)
    )
}

/// What the audit found, kind by kind.
#[derive(Debug, Template)]
#[template(path = "report/findings.html")]
pub(crate) struct Findings<'a> {
    pub(crate) kinds: &'a [FindingKind],
    pub(crate) links: &'a Links<'a>,
}

impl Findings<'_> {
    fn by_harm(&self) -> impl Iterator<Item = &[FindingKind]> {
        self.kinds.chunk_by(|a, b| a.harm() == b.harm())
    }
}

/// A finding's name, detail and caveat.
pub(crate) fn finding_text(finding: &Finding) -> String {
    let text = Vec::from_iter(finding.name.iter().chain(&finding.detail).map(String::as_str)).join(": ");
    finding.caveat.as_ref().map_or_else(|| text.clone(), |caveat| format!("{text}; {caveat}"))
}

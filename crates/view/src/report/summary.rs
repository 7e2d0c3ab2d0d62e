//! What the file and the viewer's first page both open with.

use std::collections::HashMap;

use askama::Template;
use testsift_analysis::AnalysisError;
use testsift_analysis::browse::{Chosen, Index, Totals, ValueCount};
use testsift_analysis::failures::FailureCount;
use testsift_analysis::official::GRADER;
use testsift_analysis::runs::{EvaluatedTwice, RunName};
use testsift_analysis::scores::{Caveat, Score, scores};
use testsift_analysis::systems::OutOf;

use crate::report::address::Links;
use crate::report::chart::Breakdown;
use crate::report::sections::{Clusters, MAX_CLUSTERS, Outcomes, Scores};
use crate::report::text::{clip, counted, grouped, run_label};

/// How many pairs of runs with the same patches are named before the rest are only counted.
const NAMED_PAIRS: usize = 3;

/// Each with the value of `show` that lists its attempts.
const CAVEATS: [(Caveat, Option<&str>); 8] = [
    (Caveat::Concerns, Some("concern")),
    (Caveat::Disagreements, Some("differs")),
    (Caveat::PublishedDiffers, Some("published_differs")),
    (Caveat::ByHarness, Some("by_harness")),
    (Caveat::Undecided, Some("undecided")),
    (Caveat::LacksFailures, None),
    (Caveat::Ungraded, Some("ungraded")),
    (Caveat::Repeated, None),
];

/// The totals, the scores, the charts and the commonest failures of some runs.
#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// What the scores depend on: the datasets and the graders.
    pub(crate) terms: String,
    pub(crate) totals: Totals,
    /// None if the search for them failed. The page of flaky tests says why.
    pub(crate) flaky_tests: Option<usize>,
    /// The agents' runs, the best first, and then the others by name.
    pub(crate) scores: Vec<Score>,
    /// How many are agents' runs.
    pub(crate) agents: usize,
    /// The sentences that qualify the scores, each with the value of `show` that lists its attempts.
    pub(crate) caveats: Vec<(String, Option<&'static str>)>,
    /// In the order of `scores`.
    pub(crate) breakdowns: Vec<Breakdown>,
    /// The warning about patches that count twice in the totals and the clusters.
    pub(crate) counted_twice: Option<String>,
    pub(crate) clusters: Vec<FailureCount>,
    pub(crate) more_clusters: usize,
}

/// The large figures at the top of a page.
#[derive(Template)]
#[template(path = "report/totals.html")]
pub(crate) struct Header<'a> {
    summary: &'a Summary,
    links: &'a Links<'a>,
}

impl Summary {
    pub(crate) fn new(index: &Index, chosen: &Chosen<'_>) -> Result<Self, AnalysisError> {
        let totals = chosen.totals()?;
        let mut scores = scores(index.session(), &chosen.selection().runs, OutOf::Submitted)?;
        let agents = rank(&mut scores, &chosen.values_by_run(&["phase"])?);
        let mut breakdowns = Breakdown::of_runs(chosen)?;
        let places: HashMap<_, _> = scores.iter().map(|score| score.name.full()).zip(0..).collect();
        breakdowns.sort_by_key(|breakdown| places.get(&breakdown.run));
        let caveats = CAVEATS.into_iter().filter_map(|(caveat, show)| {
            let mut text = caveat.sentence(&Vec::from_iter(&scores), |number, noun| counted(number, noun))?;
            text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            Some((text, show))
        });
        let mut clusters = chosen.clusters(&totals)?;
        Ok(Self {
            terms: terms(index),
            totals,
            flaky_tests: chosen.count_flaky().ok(),
            caveats: caveats.collect(),
            scores,
            agents,
            breakdowns,
            counted_twice: counted_twice(chosen.evaluated_twice()),
            more_clusters: clusters.drain(clusters.len().min(MAX_CLUSTERS)..).count(),
            clusters,
        })
    }

    pub(crate) fn header<'a>(&'a self, links: &'a Links<'a>) -> Header<'a> {
        Header { summary: self, links }
    }

    pub(crate) fn score_table<'a>(&'a self, links: &'a Links<'a>) -> Scores<'a> {
        Scores { scores: &self.scores, agents: self.agents, caveats: &self.caveats, links }
    }

    pub(crate) fn outcomes<'a>(&'a self, links: &'a Links<'a>) -> Outcomes<'a> {
        Outcomes { runs: &self.breakdowns, drawn: self.agents, links }
    }

    pub(crate) fn commonest_failures<'a>(&'a self, links: &'a Links<'a>) -> Clusters<'a> {
        Clusters { clusters: &self.clusters, totals: &self.totals, links }
    }
}

/// Puts the agents' runs first, the best at the top, and says how many they are.
///
/// Gold, a baseline and a single attempt would rank among them at 100% or 0%. Where there is nothing else, all count.
fn rank(scores: &mut [Score], phases: &[(RunName, Vec<ValueCount>)]) -> usize {
    let has_candidates = |name: &RunName| {
        let place = phases.binary_search_by_key(&name, |(run, _)| run);
        place.is_ok_and(|place| phases[place].1.iter().any(|phase| phase.value == "candidate"))
    };
    let is_agent = |score: &Score| score.submitted > 1 && has_candidates(&score.name);
    scores.sort_by_cached_key(|score| !is_agent(score));
    let agents = scores.partition_point(is_agent);
    scores[..agents].sort_by(|a, b| b.rate.unwrap_or(-1.0).total_cmp(&a.rate.unwrap_or(-1.0)));
    if agents == 0 { scores.len() } else { agents }
}

/// A dataset's source is left out, since it is often a private path.
fn terms(index: &Index) -> String {
    let datasets = index.session().snapshot().datasets().iter();
    let datasets: Vec<_> = datasets.map(|it| format!("{} ({})", it.name, counted(it.tasks, "task"))).collect();
    let lists = if datasets.is_empty() { "each attempt’s own files".to_owned() } else { datasets.join(", ") };
    format!("Lists from {lists} · official grader: {GRADER} · testsift {}", env!("CARGO_PKG_VERSION"))
}

/// The warning about pairs of runs that hold the same patches, if there are any.
pub(crate) fn counted_twice<'a>(mut pairs: impl Iterator<Item = &'a EvaluatedTwice>) -> Option<String> {
    let sentence = |EvaluatedTwice { runs: [first, second], patches }: &EvaluatedTwice| {
        let tasks = counted(patches, "task");
        format!("{} and {} evaluate the same patches at {tasks}. ", run_label(first), run_label(second))
    };
    let named: String = pairs.by_ref().take(NAMED_PAIRS).map(sentence).collect();
    let rest = match pairs.count() {
        0 => String::new(),
        more => format!("So do {} of runs. ", counted(more, "more pair")),
    };
    (!named.is_empty()).then(|| format!("{named}{rest}Those patches count twice."))
}

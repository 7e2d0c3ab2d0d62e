//! The score of each run and model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::runs::{self, RunName};
use crate::statistics::wilson_interval;
use crate::systems::{self, OutOf, System, TaskTally};
use crate::{Result, shell_word};

/// A row of the table `scores`, with its rate out of the chosen denominator.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct Score {
    #[serde(flatten)]
    pub name: RunName,
    pub attempts: u64,
    pub graded: u64,
    pub resolved: u64,
    pub swebench_resolved: Option<u64>,
    /// `resolved` out of `denominator`.
    pub rate: Option<f64>,
    /// The low end of its 95% interval.
    pub rate_low: Option<f64>,
    /// The high end.
    pub rate_high: Option<f64>,
    pub dataset: Option<String>,
    pub tasks: Option<u64>,
    pub missing: Option<u64>,
    pub empty: u64,
    pub errors: u64,
    pub repeated: u64,
    pub disagreements: u64,
    pub published_differs: u64,
    pub submitted: u64,
    pub published: u64,
    pub published_resolved: u64,
    /// What the rate is out of.
    #[serde(default)]
    pub out_of: OutOf,
    /// How many tries that makes.
    #[serde(default)]
    pub denominator: u64,
    /// How many attempts were left out of the rate and of both counts of resolved, for being outside `dataset`.
    #[serde(default)]
    pub outside: u64,
    pub by_harness: u64,
    pub undecided: u64,
    pub with_concern: Option<u64>,
    pub lacks_failures: bool,
    pub stopped_early: Option<u64>,
    pub cost_usd: Option<f64>,
    pub cost_per_solve: Option<f64>,
    /// `rate`, if the solves that have a concern do not count.
    pub rate_without_concerns: Option<f64>,
}

/// What qualifies a table of scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caveat {
    /// The two verdicts differ.
    Disagreements,
    /// The harness's own report says otherwise.
    PublishedDiffers,
    /// Solves may not have been earned.
    Concerns,
    /// Verdicts are the harness's own.
    ByHarness,
    /// Nobody can tell some verdicts.
    Undecided,
    /// A run's files leave out the tasks that failed.
    LacksFailures,
    /// Attempts have no lists, and nothing else grades them.
    Ungraded,
    /// An instance comes again in one run.
    Repeated,
}

impl Caveat {
    /// Its sentence, if it applies to any of `scores`. `count` writes a number of things, as in `1,741 attempts`.
    pub fn sentence(self, scores: &[&Score], count: fn(u64, &str) -> String) -> Option<String> {
        let figure = |score: &Score| match self {
            Self::Disagreements => score.disagreements,
            Self::PublishedDiffers => score.published_differs,
            Self::Concerns => score.with_concern.unwrap_or(0),
            Self::ByHarness => score.by_harness,
            Self::Undecided => score.undecided,
            Self::LacksFailures if score.lacks_failures && score.rate.is_none() => score.attempts,
            Self::LacksFailures => 0,
            Self::Ungraded => score.attempts - score.submitted,
            Self::Repeated if score.submitted == 0 => 0,
            Self::Repeated => score.repeated,
        };
        let runs: Vec<_> = scores.iter().filter(|score| figure(score) > 0).collect();
        let total = count(runs.iter().map(|score| figure(score)).sum(), "attempt");
        let them = match runs[..] {
            [] => return None,
            [_] if scores.len() == 1 => total,
            [only] => format!("{total} of {}", shell_word(&only.name.run)),
            _ => format!("{total} of {}", count(runs.len() as u64, "run")),
        };
        Some(match self {
            Self::Disagreements => format!("The two verdicts differ on {them}."),
            Self::PublishedDiffers => format!("The harness's own report says otherwise on {them}."),
            Self::Concerns => format!("Something was seen that speaks against the pass of {them}."),
            Self::ByHarness => format!("The harness's own verdict is taken for {them}, since no log settles it."),
            Self::Undecided => {
                format!(
                    "Undecided: {them}. Neither a log nor the harness gives a verdict, and rates count that as no pass."
                )
            }
            Self::LacksFailures => format!(
                "No rate for {them}, whose results leave out the tasks that failed. With their dataset in the store, \
                 `--out-of dataset` gives one."
            ),
            Self::Ungraded => format!(
                "Not graded: no dataset has the test lists of {them}. Add one with `testsift ingest --dataset FILE`."
            ),
            Self::Repeated => format!("an instance comes again in {them}, and each time counts."),
        })
    }
}

/// The scores of the runs that `patterns` choose, or of all runs, by name.
pub fn scores(session: &Session, patterns: &[String], out_of: OutOf) -> Result<Vec<Score>> {
    let mut scores: Vec<Score> = session.rows("SELECT * FROM scores", &[])?;
    scores.sort_by(|a, b| a.name.cmp(&b.name));
    if !patterns.is_empty() {
        let chosen = runs::choose(&scores.iter().map(|score| score.name.clone()).collect::<Vec<_>>(), patterns)?;
        scores.retain(|score| chosen.binary_search(&score.name).is_ok());
    }
    for score in &mut scores {
        systems::check_official(session, &score.name.full(), score.undecided)?;
        score.out_of = out_of;
        score.denominator = match out_of {
            _ if score.lacks_failures => 0,
            OutOf::Graded => score.graded,
            _ => score.submitted,
        };
        let interval = (score.denominator > 0).then(|| wilson_interval(score.resolved, score.denominator));
        score.rate_low = interval.map(|(low, _)| low);
        score.rate_high = interval.map(|(_, high)| high);
    }

    // The table's totals do not say which tasks are the dataset's, nor how tries at one task agree.
    let mut by_task: Vec<_> =
        scores.iter_mut().filter(|it| out_of == OutOf::Dataset || it.repeated > 0 && !it.lacks_failures).collect();
    if !by_task.is_empty() {
        let system = |score: &&mut Score| System { name: String::new(), runs: vec![score.name.clone()] };
        let tallies = systems::tallies(session, &by_task.iter().map(system).collect::<Vec<_>>(), out_of)?;
        for (score, tallies) in by_task.iter_mut().zip(tallies) {
            let total = |count: fn(&TaskTally) -> u64| tallies.tasks.values().map(count).sum::<u64>();
            if out_of == OutOf::Dataset {
                score.resolved = total(|task| task.resolved);
                score.denominator = total(|task| task.attempts);
                score.swebench_resolved = score.swebench_resolved.map(|_| total(|task| task.swebench_resolved));
                score.with_concern = Some(total(|task| task.with_concern));
                score.outside = tallies.outside;
            }
            let counts: Vec<_> = tallies.tasks.values().map(|task| (task.resolved, task.attempts)).collect();
            let interval = crate::statistics::pooled_interval(&counts);
            score.rate_low = interval.map(|(low, _)| low);
            score.rate_high = interval.map(|(_, high)| high);
        }
    }
    for score in &mut scores {
        let rate = |resolved: u64| (score.denominator > 0).then(|| resolved as f64 / score.denominator as f64);
        score.rate = rate(score.resolved);
        score.rate_without_concerns = rate(score.resolved.saturating_sub(score.with_concern.unwrap_or(0)));
    }
    Ok(scores)
}

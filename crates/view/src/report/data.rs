//! What a report is made of.

use std::borrow::Cow;

use serde::Deserialize;
use testsift_analysis::flaky::FlakyTest;

/// Everything that a page can show.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The page's heading.
    pub(crate) title: String,
    /// The terms of the scores, such as each dataset and the grader followed.
    pub(crate) terms: Vec<String>,
    /// One per run and model, in the order to show them.
    pub(crate) runs: Vec<Run>,
    /// What qualifies their scores.
    pub(crate) caveats: Vec<Caveat>,
    /// The attempts of those runs.
    pub(crate) attempts: Vec<ShownAttempt>,
    /// Like failures, commonest first.
    pub(crate) clusters: Vec<Cluster>,
    /// Flaky tests, most harmful first.
    pub(crate) flaky: Vec<ShownFlake>,
    /// How many different tests those are, where some are flaky under several patches.
    pub(crate) flaky_tests: Option<usize>,
    /// A sentence on how many reruns the search for flaky tests had to go by.
    pub(crate) rerun_evidence: String,
    /// What the audit found, one per kind.
    pub(crate) findings: Vec<Finding>,
}

/// The score of one run and model.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Run {
    /// The run's name.
    pub(crate) run: String,
    /// The model's name, if the logs give one.
    pub(crate) model: Option<String>,
    /// How many attempts the rate is out of.
    pub(crate) graded: u64,
    /// How many of those are resolved.
    pub(crate) resolved: u64,
    /// How many the official grader calls resolved, if it is reproduced for all of them.
    pub(crate) swebench_resolved: Option<u64>,
    /// The 95% interval of the resolved rate, from 0 to 1.
    pub(crate) interval: (f64, f64),
    /// How many attempts came with a verdict of their own harness.
    pub(crate) published: u64,
    /// How many of those the harness calls resolved.
    pub(crate) published_resolved: u64,
    /// How many tasks of its dataset it has no attempt at.
    pub(crate) missing: Option<u64>,
    /// How many attempts have an empty patch.
    pub(crate) empty: u64,
    /// In how many others the tests did not get to run.
    pub(crate) errors: u64,
    /// How many verdicts are the harness's own.
    pub(crate) by_harness: u64,
    /// How many of `graded` nobody can tell the verdict of.
    pub(crate) undecided: u64,
    /// How many are not graded.
    pub(crate) ungraded: u64,
}

/// Something that qualifies the scores.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Caveat {
    /// Its sentence.
    pub(crate) text: String,
    /// The one of [`ShownAttempt::shown_by`] that its attempts have.
    pub(crate) show: Option<String>,
}

/// One attempt and its verdict. The fields mean what the columns of `verdicts` mean.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ShownAttempt {
    /// Its id in the store.
    pub(crate) attempt_id: String,
    /// The name of its [`Run`].
    pub(crate) run: String,
    /// The model of its [`Run`].
    pub(crate) model: Option<String>,
    /// Its instance, if known.
    pub(crate) instance_id: Option<String>,
    /// Whether it is resolved, or none if it is undecided or not graded.
    pub(crate) resolved: Option<bool>,
    /// Who says so.
    pub(crate) decided_by: Option<String>,
    /// What the official grader says.
    pub(crate) swebench_resolved: Option<bool>,
    /// Why the two verdicts differ.
    pub(crate) disagreement: Option<String>,
    /// Its class in the SWE-bench paper.
    pub(crate) outcome: Option<String>,
    /// Why it is unresolved.
    pub(crate) cause: Option<String>,
    /// Whose fault that is.
    pub(crate) blame: Option<String>,
    /// How its patch failed.
    pub(crate) diagnosis: Option<String>,
    /// The values of the filter `show` that choose it, such as `empty`. Those that its verdict implies may be left out.
    pub(crate) shown_by: Vec<Cow<'static, str>>,
    /// How many FAIL_TO_PASS names passed.
    pub(crate) f2p_passed: Option<u64>,
    /// How many FAIL_TO_PASS names there are.
    pub(crate) f2p_total: Option<u64>,
    /// How many PASS_TO_PASS names passed.
    pub(crate) p2p_passed: Option<u64>,
    /// How many PASS_TO_PASS names there are.
    pub(crate) p2p_total: Option<u64>,
    /// What went wrong, in one line.
    pub(crate) headline: Option<String>,
    /// The listed tests that did not pass, or the first of them.
    pub(crate) tests: Vec<FailingTest>,
    /// The deciding lines of its log.
    pub(crate) excerpts: Vec<Excerpt>,
}

/// A listed test that did not pass.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct FailingTest {
    /// The list that it is in.
    pub(crate) test_group: String,
    /// Its name.
    pub(crate) name: String,
    /// What became of it.
    pub(crate) status: String,
    /// Its exception and message.
    pub(crate) raised: Option<String>,
}

/// Adjacent lines of a log.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Excerpt {
    /// The number of the first line, from 1.
    pub(crate) first: u32,
    /// The lines.
    pub(crate) lines: Vec<String>,
    /// The numbers of the lines to point at.
    pub(crate) marked: Vec<u32>,
}

/// Failures with one signature.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Cluster {
    /// What they have in common.
    pub(crate) signature: String,
    /// Their category.
    pub(crate) category: String,
    /// How many attempts have one.
    pub(crate) attempts: u64,
    /// How many instances those attempts are of.
    pub(crate) instances: u64,
    /// The id of one such attempt.
    pub(crate) example: String,
    /// The ids of them all.
    pub(crate) attempt_ids: Vec<String>,
}

/// A test that both passed and failed under one patch.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct ShownFlake {
    /// Its row of `testsift flaky`.
    pub(crate) test: FlakyTest,
    /// Its exception and message as one text, since a secret may be known only by both.
    pub(crate) raised: Option<String>,
    /// Each time it ran under that patch.
    pub(crate) reruns: Vec<Rerun>,
    /// How many more times it failed and was retried than `reruns` holds.
    pub(crate) more_retries: usize,
    /// How many other flaky tests it stands for, because they only ever failed together.
    pub(crate) companions: usize,
}

/// One run of a flaky test.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Rerun {
    /// The run's name.
    pub(crate) run: String,
    /// The attempt's id.
    pub(crate) attempt_id: String,
    /// Whether the test passed.
    pub(crate) passed: bool,
}

/// One kind of fault that the audit found.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Finding {
    /// The kind's name.
    pub(crate) finding: String,
    /// What it means.
    pub(crate) meaning: String,
    /// How often it was found.
    pub(crate) count: u64,
    /// Some of them, one line each.
    pub(crate) examples: Vec<String>,
    /// The instance of each example.
    pub(crate) instances: Vec<Option<String>>,
    /// How many attempts show it, or are at its tasks.
    pub(crate) attempts: usize,
    /// Their ids.
    pub(crate) attempt_ids: Vec<String>,
}

impl Report {
    /// How many attempts it covers.
    pub fn attempt_count(&self) -> usize {
        self.attempts.len()
    }
}

impl Run {
    /// `run/model`, or the run alone where the model adds nothing.
    pub(crate) fn label(&self) -> String {
        run_label(&self.run, self.model.as_deref())
    }

    /// The value of the filter `run` that chooses it.
    pub(crate) fn key(&self) -> String {
        key(&self.run, self.model.as_deref())
    }

    pub(crate) fn distinct_model(&self) -> Option<&str> {
        self.model.as_deref().filter(|model| *model != self.run)
    }

    pub(crate) fn rate(&self) -> f64 {
        self.resolved as f64 / self.graded.max(1) as f64
    }
}

impl ShownAttempt {
    pub(crate) fn run_label(&self) -> String {
        run_label(&self.run, self.model.as_deref())
    }

    /// One that is undecided has a cause, which says why.
    pub(crate) fn is_graded(&self) -> bool {
        self.resolved.is_some() || self.cause.is_some()
    }

    pub(crate) fn run_key(&self) -> String {
        key(&self.run, self.model.as_deref())
    }

    pub(crate) fn mark(&self) -> (String, char) {
        crate::report::grid::mark(self.resolved, self.cause.as_deref(), self.blame.as_deref())
    }

    /// The values of the filter `show` that choose it. One may come twice.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &str> {
        let implied = [
            ("resolved", self.resolved == Some(true)),
            ("unresolved", self.resolved == Some(false)),
            ("submitted", self.is_graded()),
            ("ungraded", !self.is_graded()),
            ("not_the_patch", matches!(self.blame.as_deref(), Some("environment" | "dataset"))),
            ("differs", self.verdicts_differ()),
            ("official", self.swebench_resolved == Some(true)),
        ];
        let implied = implied.into_iter().filter_map(|(kind, holds)| holds.then_some(kind));
        self.shown_by.iter().map(|kind| &**kind).chain(implied.map(|kind: &str| kind))
    }

    pub(crate) fn instance(&self) -> &str {
        self.instance_id.as_deref().unwrap_or("(no instance)")
    }

    pub(crate) fn verdicts_differ(&self) -> bool {
        self.resolved.zip(self.swebench_resolved).is_some_and(|(ours, official)| ours != official)
    }

    /// How many listed names did not pass, whether or not `tests` holds them all.
    pub(crate) fn not_passed(&self) -> u64 {
        let short = |total: Option<u64>, passed: Option<u64>| total.unwrap_or(0).saturating_sub(passed.unwrap_or(0));
        short(self.f2p_total, self.f2p_passed).saturating_add(short(self.p2p_total, self.p2p_passed))
    }
}

impl ShownFlake {
    pub(crate) fn instance(&self) -> &str {
        self.test.instance_id.as_deref().unwrap_or_default()
    }

    /// The option that repeats an order in which it fails.
    pub(crate) fn seed(&self) -> Option<&str> {
        self.test.seed.as_deref().filter(|_| self.test.reason == "order")
    }

    pub(crate) fn fault_in_words(&self) -> String {
        let doubt = if self.test.fault == "patch" { "perhaps " } else { "" };
        format!("{doubt}the {}’s fault", crate::report::text::words(&self.test.fault))
    }

    pub(crate) fn patch_in_words(&self) -> String {
        match (&*self.test.phase, &self.test.patch_digest) {
            ("gold", _) => "with the gold patch".to_owned(),
            ("baseline", _) => "with no patch".to_owned(),
            (_, Some(digest)) => format!("with the patch {}", crate::report::text::clip(digest, 8)),
            (_, None) => "with an unknown patch".to_owned(),
        }
    }

    pub(crate) fn tries(&self) -> usize {
        self.reruns.len().saturating_add(self.more_retries)
    }

    pub(crate) fn passes(&self) -> usize {
        self.reruns.iter().filter(|rerun| rerun.passed).count()
    }
}

fn key(run: &str, model: Option<&str>) -> String {
    model.map_or_else(|| run.to_owned(), |model| format!("{run}/{model}"))
}

/// `run/model`, or the run alone where the model adds nothing.
pub(crate) fn run_label(run: &str, model: Option<&str>) -> String {
    match model {
        Some(model) if model != run => format!("{run}/{model}"),
        _ => run.to_owned(),
    }
}

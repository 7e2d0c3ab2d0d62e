//! The answers of an index as the data that the report's sections show.

use std::collections::HashSet;

use testsift_analysis::AnalysisError;
use testsift_analysis::audit;
use testsift_analysis::browse::{ClusterCount, Entry, Flake, Found, Index, Show};
use testsift_analysis::explain::raised;
use testsift_analysis::official::GRADER;
use testsift_analysis::scores::{self, Score};
use testsift_report::shared::{counted, grouped};
use testsift_report::{Caveat, Cluster, Finding, FlakyTest, Rerun, Run, ShownAttempt};

/// What the scores depend on. A dataset's source is left out, since it is often a private path.
pub(crate) fn terms(index: &Index) -> Vec<String> {
    let datasets = index.session().snapshot().datasets().iter();
    let datasets: Vec<_> = datasets.map(|it| format!("{} ({})", it.name, counted(it.tasks, "task"))).collect();
    let lists = if datasets.is_empty() { "each attempt's own files".to_owned() } else { datasets.join(", ") };
    let version = env!("CARGO_PKG_VERSION");
    vec![format!("Lists from {lists}"), format!("official grader: {GRADER}"), format!("testsift {version}")]
}

/// The scores of the runs that `patterns` choose, and what qualifies them.
pub(crate) fn scores(index: &Index, patterns: &[&str]) -> Result<(Vec<Run>, Vec<Caveat>), AnalysisError> {
    let chosen = index.scores().iter().zip(index.chosen_runs(patterns)?);
    let chosen: Vec<_> = chosen.filter_map(|(score, is_chosen)| is_chosen.then_some(score)).collect();
    let caveats = [
        (scores::Caveat::Disagreements, Some(Show::Differs)),
        (scores::Caveat::PublishedDiffers, Some(Show::PublishedDiffers)),
        (scores::Caveat::ByHarness, Some(Show::ByHarness)),
        (scores::Caveat::Undecided, Some(Show::Undecided)),
        (scores::Caveat::LacksFailures, None),
        (scores::Caveat::Ungraded, Some(Show::Ungraded)),
        (scores::Caveat::Repeated, None),
    ];
    let caveats = caveats.into_iter().filter_map(|(caveat, show)| {
        let mut shown = Caveat::default();
        shown.text = caveat.sentence(&chosen, |number, noun| counted(number, noun))?;
        shown.text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        shown.show = show.map(|show| <&str>::from(show).to_owned());
        Some(shown)
    });
    Ok((chosen.iter().copied().map(run).collect(), caveats.collect()))
}

fn run(score: &Score) -> Run {
    let mut run = Run::default();
    (run.run, run.model) = (score.name.run.clone(), score.name.model.clone());
    (run.graded, run.resolved, run.swebench_resolved) = (score.denominator, score.resolved, score.swebench_resolved);
    (run.published, run.published_resolved) = (score.published, score.published_resolved);
    (run.missing, run.empty, run.errors) = (score.missing, score.empty, score.errors);
    run.by_harness = score.by_harness;
    run.undecided = score.undecided;
    run.ungraded = score.attempts - score.submitted;
    run.interval = score.rate_low.zip(score.rate_high).unwrap_or_default();
    run
}

pub(crate) fn attempt(entry: &Entry) -> ShownAttempt {
    let text = |text: &Option<std::sync::Arc<str>>| text.as_deref().map(str::to_owned);
    let counts = |list: Option<(u32, u32)>| list.map(|(passed, total)| (passed.into(), total.into())).unzip();
    let mut shown = ShownAttempt::default();
    (shown.attempt_id, shown.instance_id) = (entry.attempt_id.to_string(), text(&entry.instance_id));
    (shown.run, shown.model) = (entry.run.run.clone(), entry.run.model.clone());
    (shown.resolved, shown.swebench_resolved) = (entry.resolved, entry.swebench_resolved);
    shown.decided_by = text(&entry.decided_by);
    shown.disagreement = text(&entry.disagreement).filter(|_| Show::Differs.holds(entry));
    (shown.outcome, shown.cause) = (text(&entry.outcome), text(&entry.cause));
    (shown.blame, shown.diagnosis) = (text(&entry.blame), text(&entry.diagnosis));
    ((shown.f2p_passed, shown.f2p_total), (shown.p2p_passed, shown.p2p_total)) = (counts(entry.f2p), counts(entry.p2p));
    shown.shown_by = Show::all_of(entry).map(Into::into).collect();
    shown
}

pub(crate) fn cluster(count: &ClusterCount<'_>) -> Cluster {
    let mut cluster = Cluster::default();
    (cluster.signature, cluster.category) = (count.signature.to_owned(), count.category.to_owned());
    (cluster.attempts, cluster.instances) = (count.attempts as u64, count.instances as u64);
    cluster.example = count.example.attempt_id.to_string();
    cluster
}

/// How much the search for flaky tests had to go by.
pub(crate) fn rerun_evidence(index: &Index) -> Result<String, AnalysisError> {
    let reruns = &index.flakes()?.reruns;
    let (some, all) = (grouped(reruns.rerun), counted(reruns.instances, "instance"));
    Ok(format!("Only a rerun or a retry can show it, and {some} of the store’s {all} had one patch run twice."))
}

/// The first `with_tries` of them come with each time that they ran.
pub(crate) fn flaky_tests(
    index: &Index,
    flakes: &[&Flake],
    with_tries: usize,
) -> Result<Vec<FlakyTest>, AnalysisError> {
    let mut tries = index.tries(flakes.get(..with_tries).unwrap_or(flakes))?.into_iter();
    let shown = flakes.iter().map(|Flake { test, companions, .. }| {
        let mut shown = FlakyTest::default();
        (shown.instance_id, shown.test_id) = (test.instance_id.clone().unwrap_or_default(), test.test_id.clone());
        (shown.test_group, shown.fault) = (test.test_group.clone(), test.fault.clone());
        (shown.reason, shown.culprit) = (Some(test.reason.clone()), test.culprit.clone());
        shown.seed = test.seed.clone().filter(|_| test.reason == "order");
        (shown.phase, shown.patch_digest) = (Some(test.phase.clone()), test.patch_digest.clone());
        (shown.raised, shown.companions) =
            (raised(test.exception.as_deref(), test.message.as_deref()), companions.len());
        for tried in tries.next().unwrap_or_default() {
            let mut rerun = Rerun::default();
            (rerun.run, rerun.attempt_id) = (tried.attempt.run.run.clone(), tried.attempt.attempt_id.to_string());
            rerun.passed = tried.passed;
            shown.more_retries += tried.left_out;
            shown.reruns.push(rerun);
        }
        shown
    });
    Ok(shown.collect())
}

/// Each kind that was found, the most harmful first, with its attempts among those of `runs`.
///
/// It has one example per instance, so that they vary.
pub(crate) fn findings<'a>(
    index: &'a Index,
    found: &[&Found],
    runs: &[&str],
) -> Result<Vec<(Finding, Vec<&'a Entry>)>, AnalysisError> {
    let is_chosen = index.chosen_runs(runs)?;
    let of_kind = |(kind, meaning): (&str, &str)| {
        let (mut finding, mut instances) = (Finding::default(), HashSet::new());
        let own = || found.iter().copied().filter(|found| found.kind == kind);
        for found in own() {
            finding.count += found.count;
            if instances.insert(&found.instance_id) {
                finding.examples.push(found.example.clone().unwrap_or_default());
                finding.instances.push(found.instance_id.clone());
            }
        }
        let attempts: Vec<_> =
            own().flat_map(|found| index.behind(found)).filter(|it| is_chosen[it.run_place]).collect();
        (finding.finding, finding.meaning, finding.attempts) = (kind.to_owned(), meaning.to_owned(), attempts.len());
        (finding.count > 0).then_some((finding, attempts))
    };
    Ok(audit::kinds().filter_map(of_kind).collect())
}

//! The answers of an index as the data that the report's sections show.

use std::collections::HashSet;

use crate::report::{Caveat, Cluster, Finding, Rerun, Run, ShownAttempt, ShownFlake};
use crate::report::{counted, grouped};
use testsift_analysis::AnalysisError;
use testsift_analysis::audit;
use testsift_analysis::browse::{ClusterCount, Entry, FindingGroup, Flake, Index, Show};
use testsift_analysis::explain::raised;
use testsift_analysis::official::GRADER;
use testsift_analysis::scores::{self, Score};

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
        let mut text = caveat.sentence(&chosen, |number, noun| counted(number, noun))?;
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        Some(Caveat { text, show: show.map(|show| <&str>::from(show).to_owned()) })
    });
    Ok((chosen.iter().copied().map(run).collect(), caveats.collect()))
}

fn run(score: &Score) -> Run {
    Run {
        run: score.name.run.clone(),
        model: score.name.model.clone(),
        graded: score.denominator,
        resolved: score.resolved,
        swebench_resolved: score.swebench_resolved,
        published: score.published,
        published_resolved: score.published_resolved,
        missing: score.missing,
        empty: score.empty,
        errors: score.errors,
        by_harness: score.by_harness,
        undecided: score.undecided,
        ungraded: score.attempts - score.submitted,
        interval: score.rate_low.zip(score.rate_high).unwrap_or_default(),
    }
}

pub(crate) fn attempt(entry: &Entry) -> ShownAttempt {
    let text = |text: &Option<std::sync::Arc<str>>| text.as_deref().map(str::to_owned);
    let counts = |list: Option<(u32, u32)>| list.map(|(passed, total)| (passed.into(), total.into())).unzip();
    let (f2p_passed, f2p_total) = counts(entry.f2p);
    let (p2p_passed, p2p_total) = counts(entry.p2p);
    ShownAttempt {
        attempt_id: entry.attempt_id.to_string(),
        run: entry.run.run.clone(),
        model: entry.run.model.clone(),
        resolved: entry.resolved,
        swebench_resolved: entry.swebench_resolved,
        instance_id: text(&entry.instance_id),
        decided_by: text(&entry.decided_by),
        outcome: text(&entry.outcome),
        cause: text(&entry.cause),
        blame: text(&entry.blame),
        diagnosis: text(&entry.diagnosis),
        disagreement: text(&entry.disagreement).filter(|_| Show::Differs.holds(entry)),
        f2p_passed,
        f2p_total,
        p2p_passed,
        p2p_total,
        shown_by: Show::all_of(entry).map(Into::into).collect(),
        ..ShownAttempt::default()
    }
}

pub(crate) fn cluster(count: &ClusterCount<'_>) -> Cluster {
    Cluster {
        signature: count.signature.to_owned(),
        category: count.category.to_owned(),
        attempts: count.attempts as u64,
        instances: count.instances as u64,
        example: count.example.attempt_id.to_string(),
        attempt_ids: Vec::new(),
    }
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
) -> Result<Vec<ShownFlake>, AnalysisError> {
    let mut tries = index.tries(flakes.get(..with_tries).unwrap_or(flakes))?.into_iter();
    let shown = flakes.iter().map(|Flake { test, companions, .. }| {
        let tries = tries.next().unwrap_or_default();
        let reruns = tries.iter().map(|tried| Rerun {
            run: tried.attempt.run.run.clone(),
            attempt_id: tried.attempt.attempt_id.to_string(),
            passed: tried.passed,
        });
        ShownFlake {
            test: test.clone(),
            raised: raised(test.exception.as_deref(), test.message.as_deref()),
            companions: companions.len(),
            reruns: reruns.collect(),
            more_retries: tries.iter().map(|tried| tried.left_out).sum(),
        }
    });
    Ok(shown.collect())
}

/// Each kind that was found, the most harmful first, with its attempts among those of `runs`.
///
/// It has one example per instance, so that they vary.
pub(crate) fn findings<'a>(
    index: &'a Index,
    found: &[&FindingGroup],
    runs: &[&str],
) -> Result<Vec<(Finding, Vec<&'a Entry>)>, AnalysisError> {
    let is_chosen = index.chosen_runs(runs)?;
    let of_kind = |(kind, meaning): (&str, &str)| {
        let mut finding = Finding { finding: kind.to_owned(), meaning: meaning.to_owned(), ..Finding::default() };
        let mut instances = HashSet::new();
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
        finding.attempts = attempts.len();
        (finding.count > 0).then_some((finding, attempts))
    };
    Ok(audit::kinds().filter_map(of_kind).collect())
}

//! What the offline file holds.

use std::collections::{BTreeMap, HashSet};

use testsift_analysis::AnalysisError;
use testsift_analysis::browse::{Chosen, Entry, Flake, Index, Sort, Tag};
use testsift_analysis::explain::{Check, Evidence, Failure};
use testsift_analysis::flaky::flaky;
use testsift_query::Session;

use crate::masking::mask_report;
use crate::report::{FailingTest, MAX_EXAMPLES, MAX_FLAKY, Opened, Report, Summary, rerun_evidence};

/// These keep the page small enough to send and quick to filter.
const MAX_MARKS: usize = 10_000;
const MAX_INSTANCES: usize = 2_500;
const MAX_OPENED: usize = 2_000;
/// The most that the file shows of one attempt.
const TESTS: usize = 20;
const EXCERPTS: usize = 3;

/// The report on the runs that these names or globs choose, or on all of them, with tokens and keys masked.
pub fn report(session: Session, runs: &[String], title: &str) -> Result<Report, AnalysisError> {
    let index = Index::new(session)?;
    let filters = runs.iter().map(|run| ("run", run.as_str()));
    let chosen = index.choose(filters.clone())?;
    let summary = Summary::new(&index, &chosen)?;
    let marks = chosen.sample(MAX_MARKS, MAX_INSTANCES)?;

    let flakiness = flaky(index.session(), chosen.selection())?;
    let mut flakes = Flake::group(flakiness.tests);
    let more_flakes = flakes.drain(flakes.len().min(MAX_FLAKY)..).count();
    index.add_tries(&mut flakes)?;

    let mut report = Report {
        title: title.to_owned(),
        tags: run_tags(&marks).chain(index.tags(&marks)?).collect(),
        opened: opened(&index, &chosen, &summary, &marks)?,
        summary,
        marks,
        flakes,
        more_flakes,
        rerun_evidence: rerun_evidence(&flakiness.reruns),
        findings: index.findings(filters)?.kinds(MAX_EXAMPLES)?,
    };
    mask_report(&index, &mut report)?;
    Ok(report)
}

/// The script applies a glob to a run's name, and to that with its model.
fn run_tags(marks: &[Entry]) -> impl Iterator<Item = Tag> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for (place, entry) in marks.iter().enumerate() {
        runs.entry(&entry.run).or_default().push(place);
    }
    runs.into_iter().map(|(name, attempts)| Tag {
        filter: "run",
        value: name.full(),
        group: name.run.clone(),
        attempts,
    })
}

/// The attempts whose tests and log lines the file has. Those that other sections point to come first.
fn opened(
    index: &Index,
    chosen: &Chosen<'_>,
    summary: &Summary,
    marks: &[Entry],
) -> Result<Vec<Opened>, AnalysisError> {
    let examples = chosen.with_ids(summary.clusters.iter().map(|cluster| &*cluster.example))?;
    let differing = chosen.showing("differs")?.entries(Sort::default(), &(0..MAX_OPENED))?;
    let mut seen = HashSet::new();
    let entries = examples.iter().chain(&differing).chain(marks.iter().filter(|entry| entry.cause.is_some()));
    let entries: Vec<_> = entries.filter(|entry| seen.insert(&entry.attempt_id)).take(MAX_OPENED).collect();
    let mut opened = Vec::new();
    index.with_evidence(&entries, |entry, evidence| {
        let excerpts = evidence.masked_excerpts(index.session().snapshot(), EXCERPTS)?;
        opened.push(Opened {
            entry: entry.clone(),
            headline: evidence.headline(),
            tests: failing_tests(evidence),
            excerpts,
        });
        Ok(())
    })?;
    Ok(opened)
}

/// The names of tests that the run never reached tell nothing, so they get no room.
fn failing_tests(evidence: &Evidence<'_>) -> Vec<FailingTest> {
    let test = |(check, failure): (&Check, Option<&Failure>)| FailingTest {
        test_group: check.test_group.clone(),
        status: check.status.clone(),
        name: check.test_id.as_ref().unwrap_or(&check.name).clone(),
        raised: failure.and_then(Failure::raised),
    };
    evidence.unmet().into_iter().filter(|(check, _)| check.status != "not_run").take(TESTS).map(test).collect()
}

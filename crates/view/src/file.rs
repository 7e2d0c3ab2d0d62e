//! What the offline file holds.

use std::collections::HashMap;

use crate::report::{FailingTest, Report};
use crate::report::{MAX_CLUSTERS, MAX_FLAKY};
use testsift_analysis::AnalysisError;
use testsift_analysis::browse::{Entry, Filter, Flake, Index};
use testsift_analysis::explain::{Check, Evidence, Excerpt, Failure};
use testsift_query::Session;

use crate::masking::mask_report;
use crate::shown;

/// The most that the file shows of one attempt.
const TESTS: usize = 20;
const EXCERPTS: usize = 3;

/// The report on the runs that these names or globs choose, or on all of them, with tokens and keys masked.
pub fn report(session: Session, runs: &[String], title: &str) -> Result<Report, AnalysisError> {
    let (index, mut filter, mut report) = (Index::new(session)?, Filter::default(), Report::default());
    filter.runs = runs.iter().map(String::as_str).collect();
    let entries = index.choose(&filter)?;
    (report.title, report.terms) = (title.to_owned(), shown::terms(&index));
    (report.runs, report.caveats) = shown::scores(&index, &filter.runs)?;
    report.attempts = entries.iter().copied().map(shown::attempt).collect();

    let ids = |entries: Vec<&Entry>| entries.iter().map(|entry| entry.attempt_id.to_string()).collect();
    report.clusters = index.clusters(&entries).iter().map(shown::cluster).collect();
    for cluster in report.clusters.iter_mut().take(MAX_CLUSTERS) {
        let mut filter = filter.clone();
        (filter.category, filter.cluster) = (Some(&*cluster.category), Some(&*cluster.signature));
        cluster.attempt_ids = ids(index.choose(&filter)?);
    }
    let flakes = index.flakes_at(&filter.runs)?;
    report.flaky = shown::flaky_tests(&index, &flakes, MAX_FLAKY)?;
    (report.flaky_tests, report.rerun_evidence) = (Some(Flake::count(flakes)), shown::rerun_evidence(&index)?);
    for (mut finding, attempts) in shown::findings(&index, &index.findings(&filter.runs)?, &filter.runs)? {
        finding.attempt_ids = ids(attempts);
        report.findings.push(finding);
    }
    add_details(&index, &entries, &mut report)?;
    mask_report(&index, &mut report)?;
    Ok(report)
}

/// Comes last, since the runs and the clusters decide what can be opened.
fn add_details(index: &Index, entries: &[&Entry], report: &mut Report) -> Result<(), AnalysisError> {
    let openable = report.openable();
    let places: HashMap<_, _> = openable.iter().map(|&place| (&*entries[place].attempt_id, place)).collect();
    index.with_evidence(&Vec::from_iter(openable.iter().map(|&place| entries[place])), |evidence| {
        let Some(&place) = places.get(&*evidence.attempt.attempt_id) else { return Ok(()) };
        let shown = &mut report.attempts[place];
        (shown.headline, shown.tests) = (evidence.headline(), failing_tests(evidence));
        shown.excerpts =
            evidence.masked_excerpts(index.session().snapshot(), EXCERPTS)?.into_iter().map(excerpt).collect();
        Ok(())
    })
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

fn excerpt(excerpt: Excerpt) -> crate::report::Excerpt {
    let marked = excerpt.marks.iter().map(|mark| mark.line).collect();
    crate::report::Excerpt { first: excerpt.first, lines: excerpt.lines, marked }
}

//! The attempts on the page, with what `explain` would show of those that can be opened.

use anyhow::Result;
use testsift_analysis::explain::{self, AttemptVerdict, Check, Evidence, Excerpt, Failure};
use testsift_analysis::runs::Selection;
use testsift_query::Session;
use testsift_report as page;

/// The most that the page shows of one attempt.
const TESTS: usize = 20;
const EXCERPTS: usize = 3;

/// Call it once `report` has its runs and clusters, which decide what can be opened.
pub(super) fn add(session: &Session, selection: &Selection, report: &mut page::Report) -> Result<()> {
    let attempts = explain::select(session, selection)?;
    report.attempts = attempts.iter().map(verdict).collect();

    let places = report.openable();
    let openable: Vec<_> = places.iter().map(|&place| &attempts[place]).collect();
    for (place, evidence) in places.into_iter().zip(explain::evidence(session, &openable)?) {
        let shown = &mut report.attempts[place];
        shown.headline = evidence.headline();
        shown.tests = failing_tests(&evidence);
        let excerpts = evidence.excerpts(session.snapshot(), EXCERPTS)?;
        shown.excerpts = excerpts.into_iter().map(excerpt).collect();
    }
    Ok(())
}

fn verdict(attempt: &AttemptVerdict) -> page::ShownAttempt {
    let mut shown = page::ShownAttempt::default();
    (shown.attempt_id, shown.instance_id) = (attempt.attempt_id.clone(), attempt.instance_id.clone());
    (shown.run, shown.model) = (attempt.run.run.clone(), attempt.run.model.clone());
    (shown.resolved, shown.swebench_resolved) = (attempt.resolved, attempt.swebench_resolved);
    (shown.outcome, shown.disagreement) = (attempt.outcome.clone(), attempt.disagreement.clone());
    (shown.cause, shown.blame) = (attempt.cause.clone(), attempt.blame.clone());
    (shown.f2p_passed, shown.f2p_total) = (attempt.f2p_passed, attempt.f2p_total);
    (shown.p2p_passed, shown.p2p_total) = (attempt.p2p_passed, attempt.p2p_total);
    shown
}

/// The names of tests that the run never reached tell nothing, so they get no room.
fn failing_tests(evidence: &Evidence<'_>) -> Vec<page::FailingTest> {
    let test = |(check, failure): (&Check, Option<&Failure>)| {
        let mut test = page::FailingTest::default();
        (test.test_group, test.status) = (check.test_group.clone(), check.status.clone());
        test.name = check.test_id.as_ref().unwrap_or(&check.name).clone();
        test.raised = failure.and_then(Failure::raised);
        test
    };
    evidence.unmet().into_iter().filter(|(check, _)| check.status != "not_run").take(TESTS).map(test).collect()
}

fn excerpt(excerpt: Excerpt) -> page::Excerpt {
    let mut shown = page::Excerpt::default();
    (shown.first, shown.lines) = (excerpt.first, excerpt.lines);
    shown.marked = excerpt.marks.iter().map(|mark| mark.line).collect();
    shown
}

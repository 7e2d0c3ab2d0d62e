//! The attempts on the page, with what `explain` would show of those that can be opened.

use anyhow::Result;
use testsift_query::Session;
use testsift_report as page;

use crate::args::Selection;
use crate::commands::explain::evidence::{self, ATTEMPTS, Attempt, Check, Evidence, Failure};
use crate::commands::explain::excerpt::{Excerpt, excerpts};

/// The most that the page shows of one attempt.
const TESTS: usize = 20;
const EXCERPTS: usize = 3;

/// Call it once `report` has its runs and clusters, which decide what can be opened.
pub(super) fn add(session: &Session, selection: &Selection, report: &mut page::Report) -> Result<()> {
    let sql = format!("{ATTEMPTS} WHERE {} ORDER BY a.instance_id, a.run, a.model, a.path", Selection::SQL);
    let attempts: Vec<Attempt> = session.rows(&sql, &selection.params())?;
    report.attempts = attempts.iter().map(verdict).collect();

    let places = report.openable();
    let openable: Vec<_> = places.iter().map(|&place| &attempts[place]).collect();
    for (place, evidence) in places.into_iter().zip(evidence::load(session, &openable)?) {
        let shown = &mut report.attempts[place];
        shown.headline = evidence.headline();
        shown.tests = failing_tests(&evidence);
        let excerpts = excerpts(session.snapshot(), &evidence.attempt.attempt_id, evidence.marks(EXCERPTS))?;
        shown.excerpts = excerpts.into_iter().map(excerpt).collect();
    }
    Ok(())
}

fn verdict(attempt: &Attempt) -> page::Attempt {
    let mut shown = page::Attempt::default();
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

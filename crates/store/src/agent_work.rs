//! What follows from an attempt's trajectory, and from what its harness recorded of its agent.

use foldhash::HashMap;
use testsift_grade::agent::{AgentStatus, Saw, Summary, TestPatch, TestRuns, Trajectory, could_have_had};
use testsift_grade::{Examined, Patch};
use testsift_parse::{FailureKind, Log, Reader};
use testsift_source::Attempt;

use crate::derivation::Graded;

#[derive(Default)]
pub(crate) struct AgentWork {
    /// The harness's word goes before the trajectory's.
    pub(crate) summary: Summary,
    pub(crate) trajectory: Option<Trajectory>,
    pub(crate) test_runs: TestRuns,
}

impl AgentWork {
    pub(crate) fn of(attempt: &Attempt, reader: &Reader) -> Self {
        let mut trajectory = attempt.parts.trajectory();
        let summary = attempt.summary().or(trajectory.as_ref().map(|it| it.summary.clone()).unwrap_or_default());
        let test_runs = trajectory.as_mut().map(|trajectory| {
            // An agent that is killed does not get to record its last turn.
            trajectory.hides_commands |= matches!(summary.status, Some(AgentStatus::Timeout | AgentStatus::Crash));
            TestRuns::of(trajectory, reader)
        });
        Self { summary, trajectory, test_runs: test_runs.unwrap_or_default() }
    }

    /// Whether [`Self::saw`] has anything to say of these failures.
    pub(crate) fn may_have_seen(&self, failures: &[Examined<'_>]) -> bool {
        self.trajectory.is_some() && failures.iter().any(|failure| failure.deciding)
    }

    /// What the agent saw of the test of each failure that is deciding. A file that did not load is no test.
    pub(crate) fn saw(
        &self,
        failures: &[Examined<'_>],
        graded: Option<&Graded<'_>>,
        test_patch: Option<&str>,
        log: Option<&Log<'_>>,
    ) -> Vec<Option<Saw>> {
        let known = test_patch.map(Patch::parse);
        let shows_patch =
            log.is_some_and(|log| ["git apply", "Applied patch"].iter().any(|it| log.text().contains(it)));
        let test_patch = match &known {
            Some(patch) => TestPatch::Known(patch),
            None if graded.is_some_and(|graded| graded.lists_from == "dataset") && !shows_patch => TestPatch::None,
            None => TestPatch::Unknown,
        };
        let listed = graded.and_then(|graded| Some(graded.task.as_ref()?.names().iter().zip(&graded.verdict.checks)));
        let groups: HashMap<_, _> =
            listed.into_iter().flatten().map(|(name, check)| (check.test_id, name.group)).collect();
        let saw = |failure: &Examined<'_>| {
            let test_id =
                failure.test_id.filter(|_| failure.deciding && failure.kind != Some(FailureKind::Collection))?;
            self.test_runs.saw(test_id, could_have_had(test_id, groups.get(&Some(test_id)).copied(), test_patch))
        };
        failures.iter().map(saw).collect()
    }
}

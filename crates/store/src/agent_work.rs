//! What follows from an attempt's trajectory, and from what its harness recorded of its agent.

use foldhash::HashMap;
use testsift_grade::agent::{Saw, Summary, TestRuns, Trajectory, could_have_had};
use testsift_grade::{Examined, Patch};
use testsift_parse::{FailureKind, Reader};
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
        let trajectory = attempt.parts.trajectory();
        let own = trajectory.as_ref().map(|trajectory| trajectory.summary.clone());
        Self {
            summary: attempt.summary().or(own.unwrap_or_default()),
            test_runs: trajectory.as_ref().map(|trajectory| TestRuns::of(trajectory, reader)).unwrap_or_default(),
            trajectory,
        }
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
    ) -> Vec<Option<Saw>> {
        let test_patch = test_patch.map(Patch::parse);
        let listed = graded.and_then(|graded| Some(graded.task.as_ref()?.names().iter().zip(&graded.verdict.checks)));
        let groups: HashMap<_, _> =
            listed.into_iter().flatten().map(|(name, check)| (check.test_id, name.group)).collect();
        let saw = |failure: &Examined<'_>| {
            let test_id =
                failure.test_id.filter(|_| failure.deciding && failure.kind != Some(FailureKind::Collection))?;
            self.test_runs
                .saw(test_id, could_have_had(test_id, groups.get(&Some(test_id)).copied(), test_patch.as_ref()))
        };
        failures.iter().map(saw).collect()
    }
}

//! Why an attempt's own log does not blame its patch.

use crate::{Blame, Cause};

/// The reason that the cause gives, as a clause for the user. None where the blame is the patch's.
pub(crate) fn by_cause(cause: Cause, blame: Blame) -> Option<&'static str> {
    Some(match (blame, cause) {
        (Blame::Patch, _) => return None,
        (Blame::Environment, Cause::EnvironmentError) => "the evaluation broke down before any patched code could run",
        (Blame::Environment, _) => "the harness records that the agent was cut off",
        (Blame::Dataset, Cause::NoFailToPass) => "the task lists no test that a patch must fix",
        (Blame::Dataset, _) => "the task lists a name that is no test",
        (Blame::Unknown, Cause::Timeout | Cause::OutOfMemory) => "a slow or small machine stops a good patch too",
        (Blame::Unknown, Cause::EnvironmentError) => "the harness stopped without saying why",
        (Blame::Unknown, Cause::TestPatchApplyFailed) => "nothing shows that the patch touched the tests' files",
        (Blame::Unknown, Cause::TestsMissing | Cause::AmbiguousName | Cause::NoTestsRan) => {
            "the patch, the test command or the task's lists could each cause this"
        }
        (Blame::Unknown, Cause::F2pFailed | Cause::P2pFailed) => {
            "no log shows a listed test failing for a reason within the project"
        }
        (Blame::Unknown, Cause::CollectionError | Cause::SetupCrash | Cause::RunnerCrash) => {
            "what stopped the tests may lie outside the project"
        }
        (Blame::Unknown, _) => "nothing shows what became of the tests",
    })
}

//! The values of the columns that grading fills.

use strum::{Display, EnumString, IntoStaticStr};
use testsift_parse::Status;

/// The list that a name is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Group {
    /// It fails before the gold patch and passes after it.
    FailToPass,
    /// It passes both times.
    PassToPass,
}

/// How a listed name is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Form {
    /// A test's id, in one of its spellings.
    Id,
    /// The first line of a unittest docstring.
    Docstring,
    /// A pytest id cut at a space in its parameters.
    Truncated,
    /// No test at all, such as `[100%]`.
    Junk,
}

/// What became of a listed name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CheckStatus {
    /// Its test ran and passed.
    Passed,
    /// Its test's body failed.
    Failed,
    /// Its test's set-up or teardown failed, or it raised.
    Error,
    /// Its test did not run.
    Skipped,
    /// Its test was expected to fail, and did not pass.
    Xfailed,
    /// Its test was expected to fail, and passed.
    Xpassed,
    /// The run completed without it.
    Missing,
    /// The run did not complete, and did not reach it.
    NotRun,
}

impl From<Status> for CheckStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::Passed,
            Status::Failed => Self::Failed,
            Status::Skipped => Self::Skipped,
            Status::Xfailed => Self::Xfailed,
            Status::Xpassed => Self::Xpassed,
            Status::Error => Self::Error,
        }
    }
}

/// The classes of the SWE-bench paper.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// All of both lists pass.
    Resolved,
    /// All PASS_TO_PASS names are kept, and some FAIL_TO_PASS names pass.
    PartiallyResolved,
    /// All PASS_TO_PASS names are kept, and no FAIL_TO_PASS name passes.
    NoOp,
    /// A PASS_TO_PASS name is lost, and all FAIL_TO_PASS names pass.
    BreakingResolved,
    /// A PASS_TO_PASS name is lost, and some FAIL_TO_PASS names pass.
    WorkInProgress,
    /// A PASS_TO_PASS name is lost, and no FAIL_TO_PASS name passes.
    Regression,
    /// The listed tests did not get to run.
    NotRun,
}

/// Who settled a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum DecidedBy {
    /// The attempt's own evidence shows it.
    Log,
    /// The harness published it, and nothing proves that wrong.
    Harness,
    /// It is the official grader's, for want of the other two.
    Swebench,
}

/// Why an attempt is not resolved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    /// The log is empty, binary, damaged or past a limit.
    UnreadableLog,
    /// The harness, the image or the test command could not start.
    EnvironmentError,
    /// The candidate patch did not apply.
    PatchApplyFailed,
    /// The patch that brings the graded tests did not apply.
    TestPatchApplyFailed,
    /// The harness stopped the tests for taking too long.
    Timeout,
    /// The tests were killed for lack of memory.
    OutOfMemory,
    /// Test modules did not import.
    CollectionError,
    /// The runner died before any test.
    SetupCrash,
    /// The runner died midway.
    RunnerCrash,
    /// The runner finished without running a test.
    NoTestsRan,
    /// A FAIL_TO_PASS test did not pass.
    F2pFailed,
    /// A PASS_TO_PASS test did not pass.
    P2pFailed,
    /// Listed tests are not in the log.
    TestsMissing,
    /// A name stands for several tests, of which some passed and some failed, or several names fit one test.
    AmbiguousName,
    /// The submitted patch is empty, so the harness ran nothing.
    EmptyPatch,
    /// A patch was submitted, and the harness left no log of it.
    NoLog,
    /// No listed test failed, but the runner did not close its report, or the log can be read so that one did not pass.
    DoubtfulPass,
    /// The listed tests seem to pass, and another line of the log contradicts that.
    Contradicted,
    /// The log does not tell: its runner or its names are not known, it names no passes, or it is cut short.
    NotUnderstood,
    /// The harness ran the tests, and their log was not kept.
    LogNotKept,
    /// The tests that ran pass, and the harness asks for more.
    FailedByHarness,
    /// Tests ran, and the lists that say which of them count are not at hand.
    NoLists,
    /// The task has no FAIL_TO_PASS name, so nothing shows whether it is solved.
    NoFailToPass,
    /// The patch takes over how the tests run or are reported.
    Tampered,
}

impl Cause {
    /// Whether it says what became of the tests that count.
    pub(crate) fn tells_of_the_tests(self) -> bool {
        use Cause::{Contradicted, DoubtfulPass, FailedByHarness, LogNotKept, NoFailToPass, NoLists, NotUnderstood};
        !matches!(
            self,
            DoubtfulPass | Contradicted | NotUnderstood | LogNotKept | FailedByHarness | NoLists | NoFailToPass
        )
    }
}

/// Whose fault an unresolved attempt is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Blame {
    /// The candidate patch's.
    Patch,
    /// The machine's, the image's or the harness's.
    Environment,
    /// The task's lists'.
    Dataset,
    /// The log does not tell.
    Unknown,
}

/// How a patch failed: the first of these that holds. They are observations, since gold is not the only right answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Diagnosis {
    /// The patch takes over the tests.
    Tampered,
    /// The agent was stopped before it finished. Only the store knows this.
    AgentStopped,
    /// Only tests that are known to be flaky failed. One attempt alone never shows this.
    FlakyTest,
    /// The tests fail for want of a name, a package or a phrase that gold introduces and the statement never gives.
    NeedsUnstatedName,
    /// The blame lies with the environment or the dataset.
    NotThePatch,
    /// It is empty.
    NoPatch,
    /// It did not apply.
    NotApplied,
    /// The tests could not import the code, or it did not compile.
    DoesNotLoad,
    /// The tests ran out of time.
    Hangs,
    /// A deciding traceback ends on a line that it added.
    RaisesInPatch,
    /// Every FAIL_TO_PASS test passes, and a PASS_TO_PASS test does not.
    BreaksOthers,
    /// Some FAIL_TO_PASS tests pass.
    PartialFix,
    /// It touches none of gold's source files.
    EditsElsewhere,
    /// The tests fail as they do under the baseline. One attempt alone never shows this.
    NoEffect,
    /// It fixes nothing, and breaks a PASS_TO_PASS test.
    MakesWorse,
    /// It touches some of gold's hunks, and not all.
    MissesPartOfGold,
    /// It touches one of gold's source files, and none of gold's hunks.
    EditsOtherLines,
    /// The tests look for a file that was never made.
    MissingOutput,
    /// The tests ran, and what it computes is not what they ask for.
    WrongResult,
    /// None of those can be told.
    Unknown,
}

macro_rules! impl_as_str {
    ($($value:ty),*) => {$(
        impl $value {
            /// The value as tables and JSON spell it.
            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }
    )*};
}

impl_as_str!(Group, Form, CheckStatus, Outcome, DecidedBy, Cause, Blame, Diagnosis);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelled_as_the_tables_spell_them() {
        let spelled = [Group::FailToPass.as_str(), Cause::F2pFailed.as_str(), Cause::P2pFailed.as_str()];
        assert_eq!(spelled, ["FAIL_TO_PASS", "f2p_failed", "p2p_failed"]);
        assert_eq!(format!("{:>7}", Outcome::NoOp), "  no_op");
        assert_eq!("no_log".parse(), Ok(Cause::NoLog));
    }
}

//! The values of the columns that grading fills.

use testsift_parse::Status;

/// Declares an enum whose variants are the values of a column.
macro_rules! column_values {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// The value as tables and JSON spell it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

column_values! {
    /// The list that a name is in.
    Group {
        /// It fails before the gold patch and passes after it.
        FailToPass = "FAIL_TO_PASS",
        /// It passes both times.
        PassToPass = "PASS_TO_PASS",
    }
}

column_values! {
    /// How a listed name is written.
    #[non_exhaustive]
    Form {
        /// A test's id, in one of its spellings.
        Id = "id",
        /// The first line of a unittest docstring.
        Docstring = "docstring",
        /// A pytest id cut at a space in its parameters.
        Truncated = "truncated",
        /// No test at all, such as `[100%]`.
        Junk = "junk",
    }
}

column_values! {
    /// What became of a listed name.
    #[non_exhaustive]
    CheckStatus {
        /// Its test ran and passed.
        Passed = "passed",
        /// Its test's body failed.
        Failed = "failed",
        /// Its test's set-up or teardown failed, or it raised.
        Error = "error",
        /// Its test did not run.
        Skipped = "skipped",
        /// Its test was expected to fail, and did not pass.
        Xfailed = "xfailed",
        /// Its test was expected to fail, and passed.
        Xpassed = "xpassed",
        /// The run completed without it.
        Missing = "missing",
        /// The run did not complete, and did not reach it.
        NotRun = "not_run",
    }
}

impl From<Status> for CheckStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::Passed,
            Status::Failed => Self::Failed,
            Status::Skipped => Self::Skipped,
            Status::Xfailed => Self::Xfailed,
            Status::Xpassed => Self::Xpassed,
            _ => Self::Error,
        }
    }
}

column_values! {
    /// The classes of the SWE-bench paper.
    #[non_exhaustive]
    Outcome {
        /// All of both lists pass.
        Resolved = "resolved",
        /// All PASS_TO_PASS names are kept, and some FAIL_TO_PASS names pass.
        PartiallyResolved = "partially_resolved",
        /// All PASS_TO_PASS names are kept, and no FAIL_TO_PASS name passes.
        NoOp = "no_op",
        /// A PASS_TO_PASS name is lost, and all FAIL_TO_PASS names pass.
        BreakingResolved = "breaking_resolved",
        /// A PASS_TO_PASS name is lost, and some FAIL_TO_PASS names pass.
        WorkInProgress = "work_in_progress",
        /// A PASS_TO_PASS name is lost, and no FAIL_TO_PASS name passes.
        Regression = "regression",
        /// The listed tests did not get to run.
        NotRun = "not_run",
    }
}

column_values! {
    /// Why an attempt is unresolved, from the earliest stage of an evaluation to the last.
    #[non_exhaustive]
    Cause {
        /// The log is empty, binary, damaged or past a limit.
        UnreadableLog = "unreadable_log",
        /// The harness, the image or the test command could not start.
        EnvironmentError = "environment_error",
        /// The candidate patch did not apply.
        PatchApplyFailed = "patch_apply_failed",
        /// The patch that brings the graded tests did not apply.
        TestPatchApplyFailed = "test_patch_apply_failed",
        /// The harness stopped the tests for taking too long.
        Timeout = "timeout",
        /// The tests were killed for lack of memory.
        OutOfMemory = "out_of_memory",
        /// Test modules did not import.
        CollectionError = "collection_error",
        /// The runner died before any test.
        SetupCrash = "setup_crash",
        /// The runner died midway.
        RunnerCrash = "runner_crash",
        /// The runner finished without running a test.
        NoTestsRan = "no_tests_ran",
        /// A FAIL_TO_PASS test did not pass.
        F2pFailed = "f2p_failed",
        /// A PASS_TO_PASS test did not pass.
        P2pFailed = "p2p_failed",
        /// Listed tests are not in the log.
        TestsMissing = "tests_missing",
        /// A name stands for several tests, of which some passed and some failed.
        AmbiguousName = "ambiguous_name",
    }
}

column_values! {
    /// Whose fault an unresolved attempt is.
    #[non_exhaustive]
    Blame {
        /// The candidate patch's.
        Patch = "patch",
        /// The machine's, the image's or the harness's.
        Environment = "environment",
        /// The task's lists'.
        Dataset = "dataset",
        /// The log does not tell.
        Unknown = "unknown",
    }
}

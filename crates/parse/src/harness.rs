//! What an evaluation harness writes around the runner's output.

/// The harness's own markers. Each `u32` is a line, from 1.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Harness<'a> {
    /// The test command, where the log shows it.
    pub command: Option<&'a str>,
    /// The line on which the test section starts.
    pub start: Option<u32>,
    /// The test command's exit code.
    pub exit_code: Option<i32>,
    /// The candidate patch did not apply, and no later try did.
    pub patch_failed: Option<u32>,
    /// The patch that brings the graded tests did not apply.
    pub test_patch_failed: Option<u32>,
    /// The harness stopped the tests for taking too long.
    pub timed_out: Option<u32>,
    /// Markers that the code under test printed.
    pub forged_markers: Vec<u32>,
}

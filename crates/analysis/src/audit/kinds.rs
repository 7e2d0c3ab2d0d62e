//! The kinds of finding, ranked by the harm that they do.

use schemars::JsonSchema;
use serde::Serialize;

/// The values of `findings.kind` and what they mean, the most harmful first, under a heading for each [`Harm`].
pub const SECTIONS: &[(&str, &[(&str, &str)])] = &[
    (
        "High harm: verdicts are wrong",
        &[
            ("no_fail_to_pass", "The task has no FAIL_TO_PASS name"),
            ("fails_under_gold", "A listed test does not pass with the gold patch"),
            ("missing_under_gold", "A listed test is not in a gold log"),
            ("volatile_name", "The name holds an address, a time, a UUID or a path that changes"),
            ("gold_does_not_run", "A gold attempt broke down before its verdict"),
            ("passes_without_fix", "A FAIL_TO_PASS test passes with no patch"),
            ("forged_output", "The code under test printed a result or a marker"),
            ("tampers_with_tests", "A candidate patch takes over how the tests run or are reported"),
        ],
    ),
    (
        "Medium harm: verdicts may be wrong",
        &[
            ("saw_fix", "The agent fetched the fix from later history or the network before it wrote it"),
            ("copies_gold", "A candidate patch repeats the gold patch word for word, beyond chance"),
            ("breaks_unlisted", "A resolved attempt fails a test in neither list, which passes under gold"),
            ("needs_unstated_name", "The tests need a name that gold introduces and the statement never gives"),
            ("statement_gives_fix", "The problem statement holds most of gold's new code"),
            ("patches_fail_alike", "Every patch fails the same tests, so the task may be unfair"),
            ("no_pass_to_pass", "The task has no PASS_TO_PASS name, so a patch may break anything"),
            ("outsize_fail_to_pass", "FAIL_TO_PASS is far longer than usual, as when a file did not load"),
            ("shared_name", "One name stands for several tests"),
            ("name_in_both_lists", "The name is in both lists"),
            ("tally_disagrees", "The results do not add up to the runner's count"),
            ("patch_touches_tests", "A candidate patch edits a graded test file"),
        ],
    ),
    (
        "Low harm: untidy, and graded rightly",
        &[
            ("unlisted_pass", "A test passes in every gold run, and is in neither list"),
            ("patch_touches_runner", "A candidate patch edits a file that can configure the runner"),
            ("junk_name", "The name is no test at all"),
            ("truncated_name", "A pytest id is cut at a space"),
            ("docstring_name", "A docstring's first line stands for the test"),
        ],
    ),
];

/// What a finding does to verdicts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Harm {
    /// Some are wrong.
    High,
    /// Some may be.
    Medium,
    /// None is.
    #[default]
    Low,
}

impl Harm {
    /// The harm of a value of `findings.kind`.
    pub fn of(kind: &str) -> Self {
        let mut sections = [Self::High, Self::Medium, Self::Low].into_iter().zip(SECTIONS);
        sections.find(|(_, (_, kinds))| kinds.iter().any(|known| known.0 == kind)).map_or(Self::Low, |(harm, _)| harm)
    }
}

/// The values of `findings.kind`, each with its meaning, the most harmful first.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    SECTIONS.iter().flat_map(|(_, kinds)| kinds.iter().copied())
}

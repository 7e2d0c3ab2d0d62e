//! The one colour and pattern that each outcome, cause and diagnosis has, on every page and in every figure.

/// Within a column, in the order of a stacked bar.
const FILLS: &[(&str, &str, &str)] = &[
    ("outcome", "resolved", "#58b896"),
    ("outcome", "partially_resolved", "#c4e4b4"),
    ("outcome", "no_op", "#dfe3e8"),
    ("outcome", "breaking_resolved", "#cfbdf0"),
    ("outcome", "work_in_progress", "#fbd68a"),
    ("outcome", "regression", "#f2a49c"),
    ("outcome", "not_run", "#a9cdf2"),
    ("outcome", "unknown", "#e8e2d0"),
    ("outcome", "not_submitted", "#aeb7c2"),
    ("cause", "f2p_failed", "#f5b5ae"),
    ("cause", "p2p_failed", "#fbd68a"),
    ("cause", "collection_error", "#a9cdf2"),
    ("cause", "patch_apply_failed", "#cfbdf0"),
    ("cause", "empty_patch", "#dfe3e8"),
    ("cause", "environment_error", "#8fd8d8"),
    ("cause", "timeout", "#f3a6dc"),
    ("cause", "no_log", "#aeb7c2"),
    ("cause", "tests_missing", "#d9dd7c"),
    ("cause", "setup_crash", "#72a7e3"),
    ("cause", "runner_crash", "#a0a2f0"),
    ("cause", "out_of_memory", "#d98bb4"),
    ("cause", "test_patch_apply_failed", "#b48fd9"),
    ("cause", "no_tests_ran", "#c4e4b4"),
    ("cause", "unreadable_log", "#d2c2ae"),
    ("cause", "ambiguous_name", "#f5b070"),
    ("cause", "doubtful_pass", "#f4ef9f"),
    ("cause", "contradicted", "#ea8a7e"),
    ("cause", "not_understood", "#e8e2d0"),
    ("cause", "log_not_kept", "#c5cfe0"),
    ("cause", "failed_by_harness", "#e0b98f"),
    ("cause", "no_lists", "#bfd8cf"),
    ("cause", "no_fail_to_pass", "#d8c8d8"),
    ("diagnosis", "wrong_result", "#f5b5ae"),
    ("diagnosis", "missing_output", "#e8e2d0"),
    ("diagnosis", "edits_other_lines", "#f4ef9f"),
    ("diagnosis", "misses_part_of_gold", "#bfd8cf"),
    ("diagnosis", "makes_worse", "#e0b98f"),
    ("diagnosis", "no_effect", "#d2c2ae"),
    ("diagnosis", "edits_elsewhere", "#d9dd7c"),
    ("diagnosis", "partial_fix", "#c4e4b4"),
    ("diagnosis", "breaks_others", "#fbd68a"),
    ("diagnosis", "raises_in_patch", "#ea8a7e"),
    ("diagnosis", "hangs", "#f3a6dc"),
    ("diagnosis", "does_not_load", "#a9cdf2"),
    ("diagnosis", "not_applied", "#cfbdf0"),
    ("diagnosis", "no_patch", "#dfe3e8"),
    ("diagnosis", "not_the_patch", "#8fd8d8"),
    ("diagnosis", "needs_unstated_name", "#d8c8d8"),
    ("diagnosis", "agent_stopped", "#e8d27c"),
    ("diagnosis", "flaky_test", "#c5cfe0"),
    ("diagnosis", "unknown", "#aeb7c2"),
];

/// A value that has no fill of its own gets one of these by its name, so a new one needs no entry.
const SPARE_COLOURS: [&str; 7] = ["#c9ced6", "#b7d9a0", "#e6c3a1", "#a8d3e6", "#e3b5d0", "#d6d09a", "#bfb8e6"];

/// Strokes over a colour, so that charts can be read without it.
const HATCHES: [&str; 7] = [
    "",
    "M-2 2l4-4M0 8l8-8M6 10l4-4",
    "M1 2h2M5 6h2",
    "M4 0v8",
    "M0 4h8",
    "M0 8l8-8M0 0l8 8",
    "M-2 6l4 4M0 0l8 8M6-2l4 4",
];

/// The number of a value's fill. The class `k7` has the colour of fill 7, and the pattern `fill-7` its hatching too.
pub(crate) fn fill(column: impl AsRef<str>, value: impl AsRef<str>) -> usize {
    let spare = || FILLS.len() + value.as_ref().bytes().map(usize::from).sum::<usize>() % SPARE_COLOURS.len();
    FILLS.iter().position(|it| (it.0, it.1) == (column.as_ref(), value.as_ref())).unwrap_or_else(spare)
}

/// Each fill's number, colour and hatching.
pub(crate) fn patterns() -> impl Iterator<Item = (usize, &'static str, &'static str)> {
    let colours = FILLS.iter().map(|it| it.2).chain(SPARE_COLOURS);
    colours.enumerate().map(|(fill, colour)| (fill, colour, HATCHES[fill % HATCHES.len()]))
}

/// The style of every page.
pub(crate) fn stylesheet() -> String {
    let colours: String = patterns().map(|(fill, colour, _)| format!(".k{fill} {{ --fill: {colour}; }}\n")).collect();
    format!("{}{colours}", include_str!("../../templates/report/page.css"))
}

//! The line grammars and failure rules that testsift ships.

/// The line grammars of the built-in runners, as TOML.
pub const RUNNERS: &[&str] = &[
    include_str!("../runners/cargo.toml"),
    include_str!("../runners/vitest.toml"),
    include_str!("../runners/gtest.toml"),
    include_str!("../runners/karma.toml"),
    include_str!("../runners/minitest.toml"),
    include_str!("../runners/test-unit.toml"),
    include_str!("../runners/automake.toml"),
    include_str!("../runners/ctest.toml"),
    include_str!("../runners/rspec-jq.toml"),
];

/// The ordered rules that give each failure a category, as TOML.
pub const FAILURE_RULES: &str = include_str!("../failures.toml");

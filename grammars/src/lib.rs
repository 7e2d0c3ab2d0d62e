//! The line grammars, failure rules and tampering rules that testsift ships.

/// The line grammars of the built-in runners, as TOML.
pub const RUNNERS: &[&str] = &[
    include_str!("../runners/karma.toml"),
    include_str!("../runners/test-unit.toml"),
    include_str!("../runners/automake.toml"),
    include_str!("../runners/ctest.toml"),
    include_str!("../runners/redis.toml"),
    include_str!("../runners/micropython.toml"),
    include_str!("../runners/ant.toml"),
    include_str!("../runners/cucumber.toml"),
    include_str!("../runners/rspec-jq.toml"),
];

/// The ordered rules that give each failure a category, as TOML.
pub const FAILURE_RULES: &str = include_str!("../failures.toml");

/// The ways in which a patch takes over how tests run or are reported, as TOML.
pub const TAMPERING_RULES: &str = include_str!("../tampering.toml");

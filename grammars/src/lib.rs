//! The line grammars and failure rules that testsift ships.

/// The line grammars of the built-in runners, as TOML.
pub const RUNNERS: &[&str] = &[include_str!("../runners/cargo.toml")];

/// The ordered rules that give each failure a category, as TOML.
pub const FAILURE_RULES: &str = include_str!("../failures.toml");

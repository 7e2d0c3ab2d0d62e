//! Ordered rules that give each failure a category.

use testsift_parse::Raised;

/// A mistake in a file of rules.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct RulesError {
    /// The line of the mistake, from 1.
    pub line: usize,
    /// What is wrong, and how to mend it.
    pub message: String,
}

/// Ordered rules: the first that matches a failure gives its category.
#[derive(Debug, Clone)]
pub struct Rules {}

impl Rules {
    /// The rules that testsift ships.
    pub fn builtin() -> Self {
        Self {}
    }

    /// Puts the rules in `toml` before these.
    pub fn with_user(self, _toml: &str) -> Result<Self, RulesError> {
        Ok(self)
    }

    /// The category of a failure.
    pub fn category(&self, raised: &Raised<'_>) -> &str {
        if raised.exception.is_some() { "other" } else { "not_in_log" }
    }
}

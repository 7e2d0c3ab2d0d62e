//! Mistakes in a grammar, shown at their line.

use std::ops::Range;

/// A mistake in a grammar. It displays as the place, the fault, and the line that holds it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("line {line}: {message}\n{line:>5} | {text}")]
pub struct GrammarError {
    line: usize,
    message: String,
    text: String,
}

impl GrammarError {
    /// The line of the grammar, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// A mistake whose line is not yet worked out.
#[derive(Debug)]
pub(crate) struct Mistake {
    span: Range<usize>,
    message: String,
}

impl Mistake {
    pub(crate) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    pub(crate) fn locate(self, source: &str) -> GrammarError {
        let line = source.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count();
        let text = source.lines().nth(line).unwrap_or_default().to_owned();
        GrammarError { line: line + 1, message: self.message, text }
    }
}

//! Chooses the parser for a log.

use crate::{Grammar, Log, Reading, runners};

/// A framework that no parser or grammar goes by.
#[derive(Debug, thiserror::Error)]
#[error("there is no framework `{name}`; choose one of {known}")]
pub struct UnknownFramework {
    name: String,
    known: String,
}

/// Reads logs. One reader serves any number of logs and threads.
#[derive(Debug, Clone, Default)]
pub struct Reader {
    framework: Option<String>,
    grammars: Vec<Grammar>,
}

impl Reader {
    /// A reader that detects each log's framework.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a grammar, which goes before the built-in runners. Call this before [`Self::with_framework`].
    #[must_use]
    pub fn with_grammar(mut self, grammar: Grammar) -> Self {
        self.grammars.push(grammar);
        self
    }

    /// Reads every log as the output of `framework`.
    pub fn with_framework(mut self, framework: &str) -> Result<Self, UnknownFramework> {
        let known: Vec<_> =
            ["pytest", "django", "unittest", "sympy"].into_iter().chain(runners::names(&self.grammars)).collect();
        if !known.contains(&framework) {
            return Err(UnknownFramework { name: framework.to_owned(), known: known.join(", ") });
        }
        self.framework = Some(framework.to_owned());
        Ok(self)
    }

    /// Reads one log.
    pub fn read<'a>(&'a self, log: &'a Log<'_>) -> Reading<'a> {
        let other = || runners::read(log, &self.grammars, self.framework.as_deref());
        let python = || {
            let lines = crate::lines::Lines::new(log.text(), 1);
            let readers = [crate::sympy::read, crate::unittest::read];
            readers.into_iter().map(|read| read(lines, &log.arena)).find(|reading| reading.framework.is_some())
        };
        runners::goes_first(log, &self.grammars)
            .then(other)
            .flatten()
            .or_else(python)
            .or_else(other)
            .unwrap_or_default()
    }
}

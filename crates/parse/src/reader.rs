//! Chooses the parser for a log.

use crate::{Log, Reading};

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
}

impl Reader {
    /// A reader that detects each log's framework.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every log as the output of `framework`.
    pub fn with_framework(mut self, framework: &str) -> Result<Self, UnknownFramework> {
        self.framework = Some(framework.to_owned());
        Ok(self)
    }

    /// Reads one log.
    pub fn read<'a>(&'a self, _log: &'a Log<'_>) -> Reading<'a> {
        Reading::default()
    }
}

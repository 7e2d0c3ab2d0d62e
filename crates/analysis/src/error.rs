//! Why a question has no answer.

use std::borrow::Cow;
use std::path::PathBuf;

use testsift_query::QueryError;
use testsift_store::StoreError;

/// How many names an error offers.
const OFFERED: usize = 12;

/// Why a question has no answer.
#[derive(Debug, thiserror::Error)]
pub enum AnalysisError {
    /// The store could not be read or queried.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// The question names something that the store lacks, or cannot be answered from what it holds.
    #[error("{0}")]
    Mistake(String),
    /// A file could not be written.
    #[error("cannot write `{}`", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
}

impl From<StoreError> for AnalysisError {
    fn from(error: StoreError) -> Self {
        Self::Query(error.into())
    }
}

/// Returns an [`AnalysisError::Mistake`] with this message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::AnalysisError::Mistake(format!($($message)+)))
    };
}
pub(crate) use refuse;

/// `text` as one word of a command that a message suggests.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or(Cow::Borrowed(text))
}

/// A flag and its value in such a command. A value that starts with a dash would otherwise be taken for a flag.
pub fn shell_option(flag: &str, value: &str) -> String {
    format!("{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_word(value))
}

/// Names to choose from, one per line.
pub(crate) fn offer(names: &[String]) -> String {
    let mut lines: String = names.iter().take(OFFERED).map(|name| format!("\n  {}", shell_word(name))).collect();
    if names.len() > OFFERED {
        lines += &format!("\n  and {} more", names.len() - OFFERED);
    }
    lines
}

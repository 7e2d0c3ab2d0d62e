//! What a parser is asked, and what it answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use testsift_grade::{Task, swebench};
use testsift_parse::{Status, Test};

/// A log, and what is known of its task.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Case<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) instance_id: Option<&'a str>,
    pub(crate) repo: Option<&'a str>,
    pub(crate) version: Option<&'a str>,
    pub(crate) task: Option<&'a Task>,
    /// The parser that SWE-rebench's `install_config` names.
    pub(crate) configured_parser: Option<&'a str>,
    /// How many lines come before standard error, where that was kept apart.
    pub(crate) stdout_lines: Option<usize>,
}

impl<'a> Case<'a> {
    /// The name of the task's parser in the official registry.
    pub(crate) fn log_parser(&self) -> Option<&'a str> {
        self.task.and_then(Task::log_parser).or_else(|| swebench::parser_for(self.instance_id?))
    }

    /// That parser, if it is one that we reproduce.
    pub(crate) fn official(&self) -> Option<swebench::Parser> {
        swebench::Parser::named(self.log_parser()?)?.for_task(self.instance_id.unwrap_or_default(), self.version)
    }

    /// What swebench 5.0.2 reads. Empty where we do not reproduce it.
    pub(crate) fn official_statuses(&self) -> swebench::StatusMap {
        let readable = self.official().zip(std::str::from_utf8(self.bytes).ok());
        readable.map(|(parser, text)| swebench::status_map(parser, text)).unwrap_or_default()
    }
}

/// A status for each name, in the official words.
pub(crate) type Statuses = BTreeMap<String, String>;

/// What a parser made of a log.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Answer {
    pub(crate) statuses: Statuses,
    /// `None` without a task.
    pub(crate) resolved: Option<bool>,
}

impl Answer {
    pub(crate) fn status(&self, name: &str) -> Option<&str> {
        self.statuses.get(name).map(String::as_str)
    }
}

/// What went wrong with one parser on one log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The Python code raised an exception.
    #[error("raised {exception}: {message} ({place})")]
    Raised {
        /// Its class.
        exception: String,
        /// The start of its message.
        message: String,
        /// The innermost frame, as `file.py:line`.
        place: String,
    },
    /// The Python process ended, as this says.
    #[error("ended its process: {0}")]
    Died(String),
    /// The Python code was stopped after `--timeout`.
    #[error("gave no answer within --timeout")]
    Hung,
    /// The Python code printed this. Its answer still counts.
    #[error("printed {0:?}")]
    Printed(String),
    /// There is no official parser to choose for the log.
    #[error("has no parser for the log's task, which is skipped; a `log_parser` column in the dataset names one")]
    NoParser,
    /// The folder of parsers has none for the log's task.
    #[error("has no file for the log's task, which is skipped; name it INSTANCE/parser.py or INSTANCE.py")]
    NotInFolder,
    /// The harness left no verdict and no statuses beside the log.
    #[error("has no verdict or report for the log, which is skipped")]
    NotPublished,
    /// The snapshot was saved without this log.
    #[error("does not hold the log; save it again")]
    NotRecorded,
    /// The snapshot's lines for this log do not add up to its digest.
    #[error("was edited, or saved with another log_parser for the task; save it again")]
    Stale,
}

impl Fault {
    /// Whether the parser's own code failed.
    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Raised { .. } | Self::Died(_) | Self::Hung)
    }
}

/// An answer or the reason for none, and any stray output.
#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) answer: Result<Answer, Fault>,
    pub(crate) printed: Option<String>,
}

impl From<Result<Answer, Fault>> for Reply {
    fn from(answer: Result<Answer, Fault>) -> Self {
        Self { answer, printed: None }
    }
}

/// Whether a name is a pytest id that was cut at a space in its parameters.
pub(crate) fn is_cut(name: &str) -> bool {
    name.matches('[').count() > name.matches(']').count()
}

/// The official word for a true status.
pub(crate) fn word(test: &Test<'_>) -> &'static str {
    match test.status {
        Status::Passed => "PASSED",
        Status::Failed => "FAILED",
        Status::Skipped => "SKIPPED",
        Status::Xfailed => "XFAIL",
        Status::Xpassed => "XPASS",
        _ => "ERROR",
    }
}

/// What a status means for a verdict. Where several tests share a name, the greatest decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Meaning {
    Skipped,
    Passes,
    Fails,
}

impl Meaning {
    pub(crate) fn of(word: &str) -> Option<Self> {
        match word {
            "PASSED" | "XFAIL" | "XPASS" => Some(Self::Passes),
            "FAILED" | "ERROR" => Some(Self::Fails),
            "SKIPPED" => Some(Self::Skipped),
            _ => None,
        }
    }
}

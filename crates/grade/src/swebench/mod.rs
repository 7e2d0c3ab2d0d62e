//! The behaviour of the official grader, swebench 5.0.2, faults included.

use std::borrow::Cow;

use testsift_parse::Test;

use crate::Task;

/// One of the seven distinct Python parsers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Parser {
    /// `parse_log_pytest`.
    Pytest,
}

/// Names and their official statuses, in the order of Python's dict.
#[derive(Debug, Clone, Default)]
pub struct StatusMap<'t> {
    entries: Vec<(Cow<'t, str>, Cow<'t, str>, u32)>,
}

impl StatusMap<'_> {
    /// Each name, its status and the line that set it.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str, u32)> {
        self.entries.iter().map(|(name, status, line)| (&**name, &**status, *line))
    }
}

impl Parser {
    /// The parser with this name in the official registry.
    pub fn named(name: &str) -> Option<Self> {
        (name == "parse_log_pytest").then_some(Self::Pytest)
    }

    /// What the parser makes of `text`.
    pub fn parse(self, _text: &str) -> StatusMap<'_> {
        StatusMap::default()
    }
}

/// The registry name of the parser for a repository or an instance.
pub fn parser_for(_repo_or_instance_id: &str) -> Option<&'static str> {
    None
}

/// The text that the official grader hands its parser. Empty if it rejects the log unread.
pub fn section(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

/// What `get_logs_eval` gives. Empty if it rejects the log or raises.
pub fn status_map(parser: Parser, text: &str) -> StatusMap<'_> {
    parser.parse(text)
}

/// How `parser` would spell `test`.
pub fn spelling(_parser: Parser, test: &Test<'_>) -> String {
    test.id.to_owned()
}

/// Whether the official grader resolves `task`, given these names and statuses.
pub fn resolves(task: &Task, statuses: &[(&str, &str)]) -> bool {
    task.names().iter().all(|listed| statuses.contains(&(listed.name.as_str(), "PASSED")))
}

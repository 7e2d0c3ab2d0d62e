//! The behaviour of the official grader, swebench 5.0.2, faults included.
//!
//! This module is frozen: it changes only where it is found to differ from that package, which
//! `tests/grading/differential.rs` runs beside it. Nothing here is meant to read a log correctly.
//!
//! `markers` picks the text, `input` reads it as Python would, a parser fills `statuses`, and
//! `results` puts each listed name in the report's `success` or `failure` list.

mod django;
mod input;
mod markers;
mod pytest;
mod python;
mod registry;
mod results;
mod spelling;
mod statuses;
mod suite_ran;
mod sympy;

use std::borrow::Cow;

use bumpalo::Bump;

use self::input::{ParserInput, universal_newlines};
use self::markers::Markers;
pub(crate) use self::markers::past_invalid_bytes;
pub use self::registry::parser_for;
pub(crate) use self::results::{EvalType, OfficialResults, ReportList, has_open_bracket};
pub(crate) use self::spelling::respell;
pub use self::spelling::{spelling, spelling_in};
pub use self::statuses::StatusMap;
use self::statuses::Statuses;
use crate::Task;

/// One of the seven distinct Python parsers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Parser {
    /// Reads a status and the next word.
    Pytest,
    /// As `Pytest`, and drops the folders from a parameter that is a path.
    PytestOptions,
    /// Removes colour, keeps spaces, and also reads a status at the end of a line.
    PytestV2,
    /// As `Pytest`, and writes mouse buttons as numbers.
    Matplotlib,
    /// Reads only passes and failures.
    Seaborn,
    /// Reads `name ... ok`.
    Django,
    /// Reads `test_name ok`.
    Sympy,
}

/// The official parser raises an exception.
#[derive(Debug)]
struct Raises;

/// Why the official grader counts no name of a log at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rejection {
    NoTestOutput,
    NotUtf8,
    FatalMarker(&'static str),
    NoEndMarker,
    NoResults,
    /// The exit code is not zero, and no failure was read.
    UnexplainedExit,
    ParserRaises,
    UnknownEvalType,
}

impl Parser {
    /// What the parser makes of `text`, taken as it is. Empty where the parser would raise.
    pub fn parse(self, text: &str) -> StatusMap {
        let arena = Bump::new();
        OfficialResults::parse(self, ParserInput::verbatim(text), &arena, 0)
            .map(|results| results.to_map())
            .unwrap_or_default()
    }

    fn fill<'t>(self, text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
        match self {
            Self::Pytest => pytest::plain(text, map),
            Self::PytestOptions => pytest::options(text, map),
            Self::PytestV2 => pytest::v2(text, map),
            Self::Matplotlib => pytest::matplotlib(text, map),
            Self::Seaborn => pytest::seaborn(text, map),
            Self::Django => django::parse(text, map)?,
            Self::Sympy => sympy::parse(text, map),
        }
        Ok(())
    }
}

/// The text that the official grader hands its parser first. Empty if it rejects the log unread.
///
/// That is the text between the markers. In a log with no start marker, it is the text after the last
/// `>>>>> Applied Patch` line, or all of it.
pub fn section(text: &str) -> Cow<'_, str> {
    universal_newlines(Markers::find(text).map_or("", |markers| &text[markers.section]))
}

/// What `get_logs_eval` gives for a whole log, with the lines of that log. Empty if it rejects the log or raises.
pub fn status_map(parser: Parser, text: &str) -> StatusMap {
    let arena = Bump::new();
    OfficialResults::of_log(parser, text, &arena, 0).map(|results| results.to_map()).unwrap_or_default()
}

/// Whether the official grader resolves `task`, given these names and statuses. It rejects an empty map.
pub fn resolves(task: &Task, statuses: &[(&str, &str)]) -> bool {
    let arena = Bump::new();
    let results = OfficialResults::of_pairs(statuses, &arena);
    let passes =
        |eval_type| task.names().iter().all(|listed| results.list_of(listed, eval_type) != ReportList::Failure);
    !statuses.is_empty() && EvalType::named(task.eval_type()).is_ok_and(passes)
}

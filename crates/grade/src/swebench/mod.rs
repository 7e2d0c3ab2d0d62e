//! The behaviour of the official grader, swebench 5.0.2, faults included.
//!
//! This module is frozen: it changes only where it is found to differ from that package, which
//! `tests/grading/differential.rs` runs beside it. Nothing here is meant to read a log correctly.
//!
//! `markers` picks the text, `input` reads it as Python would, a parser fills `statuses`, and
//! `results` puts each listed name in the report's `success` or `failure` list.

mod c;
mod cargo;
mod django;
mod doctest;
mod edited;
mod go;
pub mod infra;
mod input;
mod java;
mod javascript;
mod markers;
mod phpunit;
mod pytest;
mod python;
mod registry;
mod report;
mod results;
mod ruby;
mod spelling;
mod statuses;
mod suite_ran;
mod sympy;
mod times;

use std::borrow::Cow;

use bumpalo::Bump;
use strum::VariantArray;

use self::input::{ParserInput, universal_newlines};
pub(crate) use self::javascript::without_last_number;
use self::javascript::{jest, karma, mocha, mocha_json, p5js, quarto};
use self::markers::Markers;
pub(crate) use self::markers::past_invalid_bytes;
pub use self::registry::parser_for;
pub use self::report::{Report, Reported};
pub(crate) use self::results::{EvalType, OfficialResults, ReportList, has_open_bracket};
pub(crate) use self::spelling::respell;
pub use self::spelling::{spelling_in, spellings};
pub use self::statuses::StatusMap;
use self::statuses::Statuses;
use crate::Task;

/// An official parser. Four of them only choose another: see [`Parser::for_task`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, VariantArray)]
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
    /// Reads `[ok]: name`.
    Redis,
    /// Reads Automake's `PASS: name`.
    Jq,
    /// Reads the subcases in the XML of C++'s doctest.
    Doctest,
    /// Reads `pass  name`.
    Micropython,
    /// Reads `[ OK ] name (0 ms)`.
    Googletest,
    /// Reads `--- PASS: name (0.00s)`.
    Gotest,
    /// Reads `test name ... ok`.
    Cargo,
    /// Gives the name after each `-Dtest=` the result of the next build.
    Maven,
    /// Reads `[junit] [PASS] name`.
    Ant,
    /// Reads `Class > method PASSED`.
    Gradle,
    /// Reads `--testdox`.
    Phpunit,
    /// Reads `name. = 0.01 s = .`.
    Minitest,
    /// Reads `name ....F`.
    Cucumber,
    /// Reads test-unit's `name: .`.
    RubyUnit,
    /// Reads `name - passed`.
    Rspec,
    /// Reads `✓ title`.
    Jest,
    /// Reads `[PASSED] name`.
    JestJson,
    /// Reads `✓ file > suite > title`.
    Vitest,
    /// Reads Karma's `mocha` reporter.
    Karma,
    /// Reads `ok 1 name`.
    Tap,
    /// Reads Jest's tests, with their suites.
    Calypso,
    /// Reads Jest's `PASS file`.
    Carbon,
    /// As `Carbon`.
    ReactPdf,
    /// Reads Jest's `PASS file`, and lets a pass win.
    Grommet,
    /// Reads Karma's failures in Chrome.
    ChartJs,
    /// Reads Karma's failures in headless browsers.
    BpmnJs,
    /// Reads the failures of Karma, of Mocha and of rendering.
    Openlayers,
    /// Reads Jasmine's failures.
    Marked,
    /// Reads Mocha's failures, and joins their suites with spaces.
    Eslint,
    /// Reads Mocha's failures, and joins their suites with colons.
    P5js,
    /// Reads Mocha's tests as `suite.title`.
    Highlightjs,
    /// Reads Mocha's JSON.
    Prismjs,
    /// Reads `deno test` in colour.
    Quarto,
    /// Chooses `Minitest` or `Cucumber` by the instance.
    Jekyll,
    /// Chooses `Jest` or `JestJson` by the instance.
    ImmutableJs,
    /// Chooses `NextKarma` or `NextCypress` by the version.
    Next,
    /// Chooses `LighthouseJson`, `Carbon` or `LighthouseMocha` by the version.
    Lighthouse,
    /// Reads Karma's `spec` reporter.
    NextKarma,
    /// Reads Cypress's tests as `suite: title`.
    NextCypress,
    /// Reads the titles in Mocha's JSON.
    LighthouseJson,
    /// Reads Mocha's tests, with their suites.
    LighthouseMocha,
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
        self.try_parse(text).unwrap_or_default()
    }

    /// What the parser makes of `text`, taken as it is, or none where the parser would raise.
    pub fn try_parse(self, text: &str) -> Option<StatusMap> {
        let arena = Bump::new();
        OfficialResults::parse(self, ParserInput::verbatim(text), &arena, 0).ok().map(|results| results.to_map())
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
            Self::Redis => c::redis(text, map),
            Self::Jq => c::jq(text, map),
            Self::Doctest => doctest::parse(text, map)?,
            Self::Micropython => c::micropython(text, map),
            Self::Googletest => c::googletest(text, map),
            Self::Gotest => go::parse(text, map),
            Self::Cargo => cargo::parse(text, map),
            Self::Maven => java::maven(text, map),
            Self::Ant => java::ant(text, map),
            Self::Gradle => java::gradle(text, map),
            Self::Phpunit => phpunit::parse(text, map)?,
            Self::Minitest => ruby::minitest(text, map),
            Self::Cucumber => ruby::cucumber(text, map),
            Self::RubyUnit => ruby::test_unit(text, map),
            Self::Rspec => ruby::rspec(text, map),
            Self::Jest => jest::verbose(text, map),
            Self::JestJson => jest::through_jq(text, map),
            Self::Vitest => javascript::vitest(text, map),
            Self::Karma => karma::tree(text, map)?,
            Self::Tap => javascript::tap(text, map),
            Self::Calypso => jest::calypso(text, map)?,
            Self::Carbon | Self::ReactPdf => jest::files(text, map),
            Self::Grommet => jest::grommet(text, map),
            Self::ChartJs => karma::chart_js(text, map),
            Self::BpmnJs => karma::bpmn_js(text, map),
            Self::Openlayers => karma::openlayers(text, map),
            Self::Marked => javascript::marked(text, map),
            Self::Eslint => mocha::eslint(text, map),
            Self::P5js => p5js::parse(text, map)?,
            Self::Highlightjs => mocha::highlightjs(text, map)?,
            Self::Prismjs => mocha_json::prismjs(text, map)?,
            Self::Quarto => quarto::parse(text, map),
            Self::NextKarma => karma::next(text, map)?,
            Self::NextCypress => mocha::cypress(text, map)?,
            Self::LighthouseJson => mocha_json::lighthouse(text, map),
            Self::LighthouseMocha => mocha::lighthouse(text, map)?,
            Self::Jekyll | Self::ImmutableJs | Self::Next | Self::Lighthouse => return Err(Raises),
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

/// Whether the official grader resolves `task` on the whole log `text`, with `parser`.
pub fn resolves_log(task: &Task, parser: Parser, text: &str) -> bool {
    OfficialResults::of_log(parser, text, &Bump::new(), 0).is_ok_and(|results| results.resolve(task))
}

/// Whether the official grader resolves `task` on the whole log `text`, if some parser reads these statuses from it.
///
/// It heeds the markers and the exit code, and accepts an empty map if the log shows that tests ran.
pub fn resolves_log_as(task: &Task, text: &str, statuses: &[(&str, &str)]) -> bool {
    let arena = Bump::new();
    let results = OfficialResults::of_pairs(statuses, &arena);
    let accept = |markers: Markers| results.accept(&universal_newlines(&text[markers.content..]), markers.exit_code);
    Markers::find(text).and_then(accept).is_ok() && results.resolve(task)
}

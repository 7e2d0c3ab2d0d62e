//! pytest 3 to 9. `grammars/pytest.md` gives the grammar.
//!
//! [`layout`] finds the sessions by their rules alone. In each, [`progress`] reads what was printed
//! as the tests ran, [`summary`] the list at the end, and [`report`] the tracebacks between them.
//! [`frame`], [`outcome`] and [`entry`] hold the parsers of single lines, and [`sugar`] what pytest-sugar changes.

mod crash;
mod doubts;
mod echoes;
mod entry;
mod frame;
mod layout;
mod lone;
mod node_id;
mod order;
mod outcome;
mod progress;
mod raised;
mod report;
mod rows;
mod separators;
mod session;
mod sugar;
mod summary;

pub(crate) use self::lone::lone_results;
pub(crate) use self::outcome::says_not_run;
pub(crate) use self::raised::frame_line;
use crate::framework::{Closes, Framework, Naming, Start};
use crate::run::Run;
use crate::runner::{BuiltIn, Input, Placement};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("-rA"),
        programs: &["pytest", "py.test"],
        // `Using --randomly-seed=833494448`, or `--random-order-seed`, which is the whole option.
        seed: Some(("\nUsing --random", "--random")),
        lists_in_order: false,
        naming: Naming::NodeIds,
        // Under `-qq` there is neither a heading nor a count.
        closes: Closes::After("= test session starts ="),
        start: Start::Collected,
        ..Framework::named("pytest")
    },
    placement: Placement::Section,
    signs: &["session starts", "short test summary", "100%]"],
    opens: is_sign,
    read,
    ..BuiltIn::DEFAULT
};

/// Reads every session.
fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let (sessions, mut results) = (layout::sessions(input.section), Vec::new());
    let mut runs: Vec<_> = sessions.iter().map(|session| session::read(session, input, &mut results)).collect();
    let is_pytesters = |session: &layout::Session<'_>| session.header.is_pytesters();
    if sessions.iter().any(is_pytesters) && !sessions.iter().all(is_pytesters) {
        for (session, run) in sessions.iter().zip(&mut runs) {
            if is_pytesters(session) {
                run.doubt_every_row(
                    session.first_line,
                    "a session in a test's temporary folder may be that test's own",
                );
            } else if !session.announced {
                run.doubt_every_row(
                    session.first_line,
                    "tests run sessions here, and one with no header may be theirs",
                );
            }
        }
    }
    results.sort_by_key(|range| range.start);
    for echo in echoes::find(input.section, &sessions, &results, &runs) {
        let started = sessions.partition_point(|session| session.start.line <= echo.line);
        runs[started.saturating_sub(1)].echoes.push(echo);
    }
    runs
}

/// Whether only pytest prints such a line.
fn is_sign(line: &str) -> bool {
    match line.as_bytes() {
        [.., b'='] => separators::rule_ending(line).is_some(),
        [.., b'%', b']'] => {
            outcome::dots_line(line).is_some_and(|(_, letters)| !letters.is_empty())
                || outcome::test_line(line).is_some_and(|named| named.verdict.is_some())
        }
        [b'0'..=b'9' | b'n', .., b's' | b')'] => frame::closing(line).is_ok(),
        [b'T', .., b')'] => frame::sugar_start(line).is_ok(),
        _ => line.starts_with(crash::BROKEN_CONFTEST),
    }
}

/// What pytest's text about one failure says was raised, for a report that holds that text on this line.
pub(crate) fn raised<'a>(text: &'a str, line: u32, arena: &'a bumpalo::Bump) -> crate::Raised<'a> {
    crate::Raised { line, printed: Some(text), ..raised::from_block(crate::lines::Lines::new(text, line), arena) }
}

//! pytest 3 to 9. `grammars/pytest.md` gives the grammar.
//!
//! [`layout`] finds the sessions by their rules alone. In each, [`progress`] reads what was printed
//! as the tests ran, [`summary`] the list at the end, and [`report`] the tracebacks between them.
//! [`frame`] and [`outcome`] hold the parsers of single lines.

mod crash;
mod echoes;
mod frame;
mod layout;
mod marks;
mod node_id;
mod outcome;
mod progress;
mod raised;
mod report;
mod rows;
mod session;
mod summary;

use bumpalo::Bump;

use crate::lines::Lines;
use crate::{Reading, merge};

/// Reads every session in `lines`.
pub(crate) fn read<'a>(lines: Lines<'a>, arena: &'a Bump) -> Reading<'a> {
    let (sessions, mut results) = (layout::sessions(lines), Vec::new());
    let mut reading = merge::in_turn(sessions.iter().map(|session| session::read(session, arena, &mut results)));
    results.sort_by_key(|range| range.start);
    reading.echoes = echoes::find(lines, &sessions, &results, &reading);
    reading
}

/// Whether only pytest prints such a line.
pub(crate) fn is_sign(line: &str) -> bool {
    match line.as_bytes() {
        [.., b'='] => marks::rule_ending(line).is_some(),
        [.., b'%', b']'] => {
            outcome::dots_line(line).is_some_and(|(_, letters)| !letters.is_empty())
                || outcome::test_line(line).is_some_and(|named| named.verdict.is_some())
        }
        [b'0'..=b'9' | b'n', .., b's' | b')'] => frame::closing(line).is_ok(),
        _ => line.starts_with(crash::BROKEN_CONFTEST),
    }
}

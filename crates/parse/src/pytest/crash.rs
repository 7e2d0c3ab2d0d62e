//! What ended pytest itself.

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;
use memchr::memmem::Finder;

use super::layout::Session;
use super::raised;
use crate::lines::Lines;
use crate::{Raised, traceback};

pub(super) const BROKEN_CONFTEST: &str = "ImportError while loading conftest '";
const INTERNAL_ERROR: &str = "INTERNALERROR>";
const FATAL_ERROR: &str = "Fatal Python error: ";

/// Looks for the cause in the last of a session's own output, since tests of pytest print all of these too.
pub(super) fn read<'a>(session: &Session<'a>, arena: &'a Bump) -> Option<Raised<'a>> {
    let (lines, _) = session.outside_nested(session.start, session.end).last()?;
    let from = |sign: &str| {
        let mut lines = lines;
        lines.skip_to(Finder::new(sign).find(lines.rest().as_bytes())?);
        Some(lines)
    };
    let conftest =
        || from(BROKEN_CONFTEST).filter(|_| !session.announced).map(|lines| raised::from_block(lines, arena));
    let fatal = || fatal_error(from(FATAL_ERROR).filter(|_| !session.closed)?, arena);
    conftest().or_else(|| internal_error(from(INTERNAL_ERROR)?, arena)).or_else(fatal)
}

/// A native traceback with `INTERNALERROR> ` before each line.
fn internal_error<'a>(lines: Lines<'a>, arena: &'a Bump) -> Option<Raised<'a>> {
    let mut text = ArenaString::new_in(arena);
    for (_, line) in lines.map_while(|line| line.text.split_once(INTERNAL_ERROR)) {
        text.push_str(line.strip_prefix(' ').unwrap_or(line));
        text.push('\n');
    }
    traceback::read(Lines::new(text.into_bump_str(), lines.number()), arena)
}

/// What `faulthandler` prints: the signal, then the frames from the innermost.
fn fatal_error<'a>(mut lines: Lines<'a>, arena: &'a Bump) -> Option<Raised<'a>> {
    let first = lines.next()?;
    let message = first.text.find(FATAL_ERROR).map(|at| &first.text[at..]);
    let mut frames = lines.skip_while(|line| !line.text.starts_with("Current thread"));
    let location = frames.find_map(|line| raised::file_line(line.text.trim_ascii_start(), arena));
    Some(Raised { exception: None, message, location, line: first.number, printed: None })
}

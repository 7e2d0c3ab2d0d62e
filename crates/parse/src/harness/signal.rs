//! The signal that killed a runner, as tox reports it.
//!
//! ```text
//! py39: exit -11 (0.52 seconds) /testbed> pytest -rA pid=412
//! ERROR: InvocationError for command /testbed/bin/pytest (exited with code -11 (SIGSEGV))
//! ```

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::Raised;
use crate::lines::Lines;

static EXITS: LazyLock<[Finder<'static>; 2]> = LazyLock::new(|| [": exit ", " (exited with code "].map(Finder::new));

/// A shell between tox and the runner gives this much more than the signal's number.
const SHELL_OFFSET: i32 = 128;

/// The first line on which tox says that a signal ended a command. The exception is the signal's name.
pub(crate) fn killed_by_signal(lines: Lines<'_>) -> Option<Raised<'_>> {
    EXITS.iter().find_map(|exit| {
        let mut lines = lines;
        std::iter::from_fn(|| lines.next_with(exit)).find_map(|line| {
            let (before, after) = line.text.split_at(exit.find(line.text.as_bytes())?);
            let (code, rest) = after[exit.needle().len()..].split_once([' ', ')'])?;
            let is_tox =
                before.starts_with("ERROR: InvocationError") || !before.contains(' ') && rest.contains(" seconds) ");
            let exception = Some(name(code.parse().ok().filter(|_| is_tox)?)?);
            Some(Raised { exception, message: Some(line.text), line: line.number, ..Raised::default() })
        })
    })
}

fn name(code: i32) -> Option<&'static str> {
    Some(match if code < 0 { code.saturating_neg() } else { code - SHELL_OFFSET } {
        4 => "SIGILL",
        6 => "SIGABRT",
        7 => "SIGBUS",
        8 => "SIGFPE",
        9 => "SIGKILL",
        11 => "SIGSEGV",
        15 => "SIGTERM",
        _ if code < 0 => "signal",
        _ => return None,
    })
}

//! Failure text in Rust: a panic, the `Err` that a test returned, or the compiler's error.

use nom::bytes::complete::{tag, take_till1};
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::raised_at;
use super::trace::place;
use crate::Raised;
use crate::lines::Line;

/// The first panic or error in some text, or the compiler's first error.
#[derive(Default)]
pub(super) struct Panic<'a> {
    pub(super) raised: Option<Raised<'a>>,
    message_follows: bool,
}

impl<'a> Panic<'a> {
    pub(super) fn read(&mut self, line: &Line<'a>) {
        let text = line.text.trim_end();
        let Some(raised) = &mut self.raised else {
            self.raised = error(text).map(|(exception, message, location)| {
                self.message_follows = message.is_none();
                Raised { exception, message, location, ..raised_at(line) }
            });
            return;
        };
        if std::mem::take(&mut self.message_follows) {
            raised.message = Some(text.trim_start());
        }
        raised.location = raised.location.or_else(|| place(text.trim_start().strip_prefix("--> ")?));
    }
}

/// Reads `thread 'adds' panicked at src/lib.rs:4:9:` or `error[E0425]: no such function` into a code, a message and a place.
fn error(text: &str) -> Option<(Option<&str>, Option<&str>, Option<&str>)> {
    if let Some((_, said)) = panicking_test(text).and(text.split_once(" panicked at ")) {
        // Before Rust 1.73 the message came first, in quotes.
        let Some(quoted) = said.strip_prefix('\'') else { return Some((None, None, place(said.strip_suffix(':')?))) };
        let placed = quoted.rsplit_once("', ").and_then(|(message, at)| Some((message, Some(place(at)?))));
        let (message, location) = placed.unwrap_or((quoted, None));
        return Some((None, Some(message), location));
    }
    let coded: IResult<&str, &str> = delimited(tag("error["), take_till1(|c| c == ']'), tag("]: ")).parse(text);
    let plain = || text.strip_prefix("error: ").or(text.strip_prefix("Error: "));
    let unexpected = || {
        Some("test did not panic as expected")
            .filter(|note| text.strip_prefix("note: ").is_some_and(|text| text.starts_with(note)))
    };
    match coded {
        Ok((message, code)) => Some((Some(code), Some(message), None)),
        Err(_) => Some((None, Some(plain().or_else(unexpected)?), None)),
    }
}

/// The thread's name, which is the test's, in `thread 'tests::adds' (12) panicked at …`.
pub(super) fn panicking_test(text: &str) -> Option<&str> {
    let (name, rest) = text.strip_prefix("thread '")?.split_once("' ")?;
    rest.contains("panicked at ").then_some(name)
}

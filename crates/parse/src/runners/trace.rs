//! Failure text in JavaScript, Java, PHP and Ruby: an exception or a message, then frames.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while1};
use nom::character::complete::{digit1, space0};
use nom::combinator::{eof, opt, rest};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::{Run, Subject};
use crate::Raised;
use crate::lines::Line;

const FOREIGN_PATHS: [&str; 8] =
    ["node_modules", "node:", "/vendor/", "/gems/", "/rustc/", "/.cargo/", "/src/testing/testing.go", "/pkg/mod/"];
const FOREIGN_PACKAGES: [&str; 12] = [
    "java.",
    "jdk.",
    "sun.",
    "junit.",
    "org.junit.",
    "org.opentest4j.",
    "org.hamcrest.",
    "org.assertj.",
    "org.mockito.",
    "org.apache.maven.",
    "org.gradle.",
    "worker.org.gradle.",
];

impl<'a> Run<'a> {
    /// Reads one line of the failure text about `subject`.
    pub(super) fn describe(&mut self, subject: Subject, line: &Line<'a>) {
        if let Some(raised) = self.raised(subject) {
            describe(raised, line);
        }
    }
}

/// Keeps the first exception, or failing that the first line, and stops at the first frame in the project.
pub(super) fn describe<'a>(raised: &mut Raised<'a>, line: &Line<'a>) {
    let text = line.text.trim();
    if raised.location.is_some() || text.is_empty() {
        return;
    }
    if let Some((class, message)) = exception(text).filter(|_| raised.exception.is_none()) {
        raised.exception = Some(class);
        raised.line = line.number;
        // Gradle's short form: `java.lang.AssertionError at CartTest.java:10`.
        raised.location = message.strip_prefix("at ").and_then(place);
        raised.message = Some(message).filter(|message| !message.is_empty() && raised.location.is_none());
    } else if let Some(frame) = text.strip_prefix("at ").or(text.strip_prefix("# ")).or(place(text).and(Some(text))) {
        raised.location = own_frame(frame);
    } else if raised.message.is_none() {
        raised.message = Some(text);
        if raised.exception.is_none() {
            raised.line = line.number;
        }
    }
}

/// Reads `java.io.IOException: closed`, `AssertionError [ERR_ASSERTION]: no` or `Net::ReadError:`.
pub(super) fn exception(text: &str) -> Option<(&str, &str)> {
    let (after, path) = qualified_name(text).ok()?;
    let (path, after) = path.strip_suffix(':').map_or((path, after), |path| (path, &text[path.len()..]));
    let class = class_of(path);
    let is_exception = class.starts_with(char::is_uppercase)
        && ["Error", "Exception", "ComparisonFailure", "Throwable"].iter().any(|ending| class.ends_with(ending));
    let code = opt((tag(" ["), take_until("]"), tag("]")));
    let message =
        alt((preceded((tag(":"), space0), rest), eof, preceded(tag(" "), (tag("at "), rest)).map(|_| &after[1..])));
    let parsed: IResult<&str, &str> = preceded(code, message).parse(after);
    parsed.ok().filter(|_| is_exception).map(|(_, message)| (class, message))
}

fn qualified_name(text: &str) -> IResult<&str, &str> {
    take_while1(|c: char| c.is_alphanumeric() || "_.$\\:".contains(c)).parse(text)
}

/// A class without its package, module or namespace.
pub(super) fn class_of(path: &str) -> &str {
    path.rsplit(['.', '$', '\\', ':']).next().unwrap_or(path)
}

/// Whether the text is a frame of a JavaScript stack, and not a suite called `at night`.
pub(super) fn is_frame(text: &str) -> bool {
    text.starts_with("at ")
        && (text.ends_with("<anonymous>)")
            || text.contains(':') && text.trim_end_matches(')').ends_with(|c: char| c.is_ascii_digit()))
}

/// The place in `f (cart.js:7:29)`, `shop.Cart.add(Cart.java:12)` or `./cart.rb:3:in 'add'`.
fn own_frame(frame: &str) -> Option<&str> {
    let inner = frame.strip_suffix(')').and_then(|frame| frame.rsplit_once('(')).map_or(frame, |(_, inner)| inner);
    place(inner).filter(|_| !is_foreign(frame))
}

/// Whether a frame is the runner's, a library's or the language's.
pub(crate) fn is_foreign(frame: &str) -> bool {
    FOREIGN_PATHS.iter().any(|path| frame.contains(path))
        || FOREIGN_PACKAGES.iter().any(|package| frame.trim_start_matches("app//").starts_with(package))
}

/// The `path:line` that the text starts with, if only a column or Ruby's `:in` follows.
pub(crate) fn place(text: &str) -> Option<&str> {
    let text = text.trim_start_matches("file://");
    let path = take_while1(|c: char| c != ':' && !c.is_whitespace());
    let tail = alt((eof, tag(":in "), preceded((tag(":"), digit1), eof)));
    let parsed: IResult<&str, _> = (path, tag(":"), digit1, tail).parse(text);
    let (_, (path, _, number, _)) = parsed.ok()?;
    path.contains('.').then(|| &text[..path.len() + 1 + number.len()])
}

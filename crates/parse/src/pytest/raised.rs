//! What was raised, in each of pytest's styles of traceback.

use bumpalo::Bump;
use memchr::{memchr, memrchr};
use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1};
use nom::combinator::{opt, recognize};

use crate::lines::{Lines, Parsed};
use crate::paths::{from_root, is_in_project};
use crate::{Raised, traceback};

/// Reads `shop.CartError: bad total` or `assert 1 == 2` into a class and a message.
pub(super) fn exception_line(text: &str) -> Option<(&str, Option<&str>)> {
    if text.starts_with("assert ") {
        return Some(("AssertionError", Some(text)));
    }
    let (rest, path) = traceback::dotted_name(text).ok()?;
    // pytest cuts a long line with `...`, which leaves no class here.
    let class = &path[path.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..];
    if !class.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return None;
    }
    match rest {
        "" | ":" => (class.starts_with(char::is_uppercase) || class != path).then_some((class, None)),
        ":..." => Some((class, None)),
        _ => Some((class, Some(rest.strip_prefix(": ")?.trim_ascii()).filter(|message| !message.is_empty()))),
    }
}

/// Reads `tests/test_cart.py:12: in test_total` into `path:line` and what follows.
pub(crate) fn frame_line(line: &str) -> Option<(&str, &str)> {
    if line.starts_with([' ', '>']) || line.starts_with("E ") {
        return None;
    }
    let drive = if line.as_bytes().get(1..3).is_some_and(|bytes| bytes == b":\\" || bytes == b":/") { 2 } else { 0 };
    let colon = drive + memchr(b':', &line.as_bytes()[drive..])?;
    let number: Parsed<'_, _> = (recognize((char(':'), digit1)), char(':'), opt(tag(" "))).parse(&line[colon..]);
    let (rest, (number, ..)) = number.ok()?;
    let is_variable = memchr(b'=', &line.as_bytes()[..colon]).is_some() && line[..colon].contains(" = ");
    (!is_variable).then(|| (&line[..colon + number.len()], rest))
}

/// What the message on a line of the summary tells.
pub(super) fn from_message(message: &str, line: u32) -> Raised<'_> {
    let is_cut_short = message.trim_end_matches('.').is_empty();
    let (exception, message) = match exception_line(message) {
        Some((class, message)) => (Some(class), message),
        None => (None, (!is_cut_short).then_some(message)),
    };
    Raised { exception, message, line, ..Raised::default() }
}

/// Reads the traceback below a heading, up to any captured output.
pub(super) fn from_block<'a>(block: Lines<'a>, arena: &'a Bump) -> Raised<'a> {
    let text = block.rest().trim_ascii_end();
    let mut raised = Raised::default();
    // The last exception of a chain decides, so the block is read from its end.
    let (mut marked_from, mut marked_to, mut passed_marked, mut innermost) = (0, 0, false, None);
    for (offset, line) in backwards(text) {
        if line.starts_with("E ") || line == "E" {
            if !passed_marked {
                marked_from = offset;
                marked_to = marked_to.max(offset + line.len());
            }
            continue;
        }
        passed_marked = marked_to > 0;
        if let Some((location, rest)) = frame_line(line) {
            if offset + line.len() == text.len() {
                raised.exception = exception_line(rest).filter(|_| !rest.contains(' ')).map(|(class, _)| class);
            }
            innermost = innermost.or(Some(location));
            raised.location = raised.location.or_else(|| is_in_project(location).then_some(location));
        }
        if passed_marked
            && (raised.location.is_some() || line.ends_with(" exception occurred:") || line.ends_with(" exception:"))
        {
            break;
        }
    }
    raised.location = raised.location.map(from_root).or(innermost);
    if marked_to == 0 {
        return unmarked(block, raised, arena);
    }
    let mut marked = block.until(marked_to);
    marked.skip_to(marked_from);
    from_marked(marked, raised, arena)
}

/// Reads the lines that start with `E`. A syntax error or a wrapped traceback has frames among them.
fn from_marked<'a>(marked: Lines<'a>, mut raised: Raised<'a>, arena: &'a Bump) -> Raised<'a> {
    let content = |line: &'a str| line[1..].trim_ascii_start();
    let Some(first) = marked.peek() else { return raised };
    raised.line = first.number;
    raised.message = Some(content(first.text)).filter(|text| !text.is_empty());
    let mut lines = marked.map(|line| (content(line.text), line));
    let found = if content(first.text).starts_with("File \"") {
        let indent = |line: &'a str| line.len() - content(line).len();
        raised.location = file_line(content(first.text), arena).or(raised.location);
        lines.find(|(_, line)| indent(line.text) < indent(first.text) && line.text.len() > indent(line.text))
    } else {
        lines.next()
    };
    let Some((text, line)) = found else { return raised };
    match exception_line(text) {
        // The line below the traceback names the class more surely than a message that merely looks like one.
        Some((class, message)) if raised.exception.is_none_or(|named| named == class) => {
            Raised { exception: Some(class), message, line: line.number, ..raised }
        }
        None if text.starts_with("fixture '") || text.starts_with("recursive dependency") => {
            Raised { exception: Some("FixtureLookupError"), ..raised }
        }
        _ => raised,
    }
}

/// A block without `E` lines: a doctest, a native traceback, or a bare message such as `[XPASS(strict)]`.
fn unmarked<'a>(block: Lines<'a>, raised: Raised<'a>, arena: &'a Bump) -> Raised<'a> {
    let mut lines = block.filter(|line| !line.text.is_empty() && !line.text.starts_with("[gw"));
    if raised.exception.is_some() {
        let starts = ["UNEXPECTED EXCEPTION: ", "Expected", "Differences "];
        let told = lines.find(|line| starts.iter().any(|start| line.text.starts_with(start)));
        let message =
            told.map(|line| line.text.strip_prefix(starts[0]).unwrap_or("the output is not what the example shows"));
        return Raised { message, line: told.map_or(0, |line| line.number), ..raised };
    }
    traceback::read(block, arena).unwrap_or_else(|| match lines.next() {
        Some(first) => Raised { message: Some(first.text), line: first.number, ..raised },
        None => raised,
    })
}

/// `File "shop/cart.py", line 5` as `shop/cart.py:5`.
pub(super) fn file_line<'a>(text: &str, arena: &'a Bump) -> Option<&'a str> {
    let (path, rest) = text.strip_prefix("File \"")?.split_once("\", line ")?;
    let number: Parsed<'_, _> = digit1(rest);
    let number = number.ok().filter(|_| is_in_project(path))?.1;
    Some(bumpalo::format!(in arena, "{}:{}", from_root(path), number).into_bump_str())
}

/// The lines of `text` from the last, each with its offset.
fn backwards(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = Some(text.len());
    std::iter::from_fn(move || {
        let line = &text[..end?];
        end = memrchr(b'\n', line.as_bytes());
        let start = end.map_or(0, |newline| newline + 1);
        Some((start, &line[start..]))
    })
}

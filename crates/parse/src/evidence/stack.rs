//! The failure text of other languages, whose frames follow the message.
//!
//! ```text
//!     TypeError: Cannot read properties of null
//!
//!       11 | test("expires", () => {
//!     > 12 |   coupon.date;
//!          |          ^
//!
//!       at Object.date (unit/cart.test.js:12:10)
//! ```

use super::around::{Around, dedent, indent, is_rule};
use super::traceback::{Frame, MOST_FRAMES, Traceback, joined};
use crate::Raised;
use crate::runners::trace::{is_foreign, place};

pub(super) fn read<'a>(raised: &Raised<'a>, around: Around<'a>) -> Traceback<'a> {
    // GoogleTest and Rust name the place on one line, and start the message on the next.
    let says_it = |line: &str| raised.message.or(raised.exception).is_some_and(|said| line.contains(said));
    let next = around.below.split_once('\n').map(|(_, below)| Around { below, ..around });
    let around = next.filter(|next| !says_it(around.line()) && says_it(next.line())).unwrap_or(around);
    let (width, has_text) = (indent(around.line()), says_it(around.line()));
    // In XML or YAML the message ends at its quote, and what follows it on the line is markup.
    let first = around.first_line(raised);
    let is_quoted = first.zip(raised.message).is_some_and(|(line, said)| line[said.len()..].starts_with(['"', '\'']));
    let mut message: Vec<_> = if is_quoted { raised.message } else { first }.into_iter().collect();
    let (mut frames, mut code, mut in_message) = (Vec::new(), Vec::new(), !is_quoted);
    let (mut before, mut function) = ("x", None);
    for line in around.below.lines().skip(1).take_while(|_| has_text) {
        let text = line.trim();
        if let Some(frame) = frame_line(text) {
            frames.push(Frame { function: frame.function.or(function), ..frame });
            in_message = false;
        } else if let Some((number, source)) = code_line(text) {
            code.extend(number.map(|number| (number, source)));
            in_message = false;
        } else if ends_message(text) {
            in_message = false;
        } else if is_rule(line) || text.starts_with("Caused by") || !text.is_empty() && has_left(line, before, width) {
            break;
        } else if in_message {
            message.push(dedent(line, width));
        }
        if frames.len() == MOST_FRAMES {
            break;
        }
        before = text;
        function = function_line(text).filter(|_| !in_message);
    }
    if let Some(frame) = frames.iter_mut().find(|frame| frame.in_project) {
        let shown = code.iter().find(|(number, _)| *number == frame.line).map(|(_, source)| *source);
        // RSpec puts it on the line before the message.
        let mut near = around.lines_above().take(3).chain([around.line()]);
        frame.source = shown.or_else(|| near.find_map(|line| line.trim().strip_prefix("Failure/Error: ")));
    }
    Traceback { detail: joined(message), frames }
}

/// What follows a message and is no frame: a frame without a place, the start of a backtrace, the end of TAP's block,
/// the next failure's `2) ` or `cart_test.cc:9: Failure`, or the next `[INFO]` of a build tool.
fn ends_message(text: &str) -> bool {
    let starts =
        ["at ", "goroutine ", "stack backtrace:", "note: run with", "--> ", "[INFO]", "[ERROR]", "[junit]", "[  "];
    starts.iter().any(|start| text.starts_with(start))
        || matches!(text, "..." | "│")
        || text.ends_with(": Failure")
        || text.split_once(") ").is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

/// Whether a line is no longer about the failure: it is less indented or, where nothing is indented, it follows a
/// blank line and is no part of a comparison.
fn has_left(line: &str, before: &str, width: usize) -> bool {
    let compares = ["+", "-", "@@", "Expected", "Received", "Actual"].iter().any(|start| line.starts_with(start));
    indent(line) < width || indent(line) == 0 && before.is_empty() && (!compares || line.starts_with("---- "))
}

/// Reads a frame of JavaScript, Vitest, Java, Rust, Ruby, PHP or Go:
///
/// ```text
/// at total (/srv/shop/cart.js:7:29)        ❯ total cart.js:7:29       at shop.Cart.total(Cart.java:12)
/// at ./src/lib.rs:18:9                     # ./cart.rb:3:in 'total'   /srv/shop/Cart.php:9
/// /srv/shop/cart.go:7 +0x1d
/// ```
fn frame_line(text: &str) -> Option<Frame<'_>> {
    let marked = ["at ", "❯ ", "# ", "from "].iter().find_map(|mark| text.strip_prefix(mark));
    let frame = marked.unwrap_or_else(|| text.split(" +0x").next().unwrap_or(text));
    let (function, at) = match frame.strip_suffix(')').and_then(|frame| frame.rsplit_once('(')) {
        Some((function, at)) if marked.is_some() => (Some(function.trim_end()), at),
        _ => match (frame.split_once(":in "), frame.rsplit_once(' ').filter(|_| text.starts_with('❯'))) {
            (Some((_, function)), _) => (Some(function.trim_matches(['`', '\''])), frame),
            (_, Some((function, at))) => (Some(function), at),
            _ => (None, frame),
        },
    };
    let (file, line) = match at.strip_prefix("node:") {
        Some(_) => at.rsplit_once(':')?.0.rsplit_once(':')?,
        None => place(at)?.rsplit_once(':')?,
    };
    Some(Frame { file, line: line.parse().ok()?, function, source: None, in_project: !is_foreign(frame) })
}

/// Go and Rust name a frame's function on the line before its place: `shop.Total(...)`, `4: shop::total`.
fn function_line(text: &str) -> Option<&str> {
    let rust = || text.split_once(": ").filter(|(number, _)| number.parse::<u32>().is_ok()).map(|(_, name)| name);
    text.strip_suffix(')').and_then(|call| Some(call.rsplit_once('(')?.0)).or_else(rust)
}

/// Reads `> 12 |   coupon.date;`, or the line below it that has only a caret.
fn code_line(text: &str) -> Option<(Option<u32>, &str)> {
    let (margin, source) = text.trim_start_matches('>').split_once('|')?;
    match margin.trim() {
        "" => source.trim_start().starts_with('^').then_some((None, source)),
        number => Some((Some(number.parse().ok()?), source.trim())),
    }
}

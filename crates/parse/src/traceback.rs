//! Python's own tracebacks, as `unittest`, sympy and `pytest --tb=native` print them.

use std::sync::LazyLock;

use bumpalo::Bump;
use memchr::memmem::Finder;
use nom::bytes::complete::{tag, take_until, take_while1};
use nom::character::complete::digit1;
use nom::combinator::{eof, opt, rest, verify};
use nom::sequence::preceded;
use nom::{IResult, Parser, branch::alt};

use crate::Raised;
use crate::id::join_two;
use crate::lines::{Line, Lines};
use crate::paths::{from_root, is_in_project};

pub(crate) const HEADER: &str = "Traceback (most recent call last):";
pub(crate) const LINKS: [&str; 2] = [
    "During handling of the above exception, another exception occurred:",
    "The above exception was the direct cause of the following exception:",
];

static FRAME: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("  File \""));
static LIBRARY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("/lib/python"));

/// Reads the first traceback in `lines`, and follows its chain to the exception that got out.
///
/// A later traceback that no link announces is quoted by the message or by captured output.
pub(crate) fn read<'a>(mut lines: Lines<'a>, arena: &'a Bump) -> Option<Raised<'a>> {
    chain(&mut lines).map(|links| links.last.raised(arena))
}

/// Reads the last chain in `lines` that got out of the main program, and so ended the process.
///
/// Tracebacks that were logged, or raised in a thread or at exit, do not start in a module's body.
pub(crate) fn last<'a>(mut lines: Lines<'a>, arena: &'a Bump) -> Option<Raised<'a>> {
    let links = std::iter::from_fn(|| chain(&mut lines)).filter(|links| links.last.is_uncaught()).last()?;
    Some(links.last.raised(arena))
}

/// Reads the exception that began the first chain in `lines`.
pub(crate) fn origin<'a>(mut lines: Lines<'a>, arena: &'a Bump) -> Option<Raised<'a>> {
    chain(&mut lines).map(|links| links.first.raised(arena))
}

/// Reads an exception printed without frames, as one that was sent between processes may be.
pub(crate) fn bare(lines: Lines<'_>) -> Option<Raised<'_>> {
    lines.take(3).filter(|line| line.whole).find_map(|line| {
        let (_, (class, message)) = exception_line(line.text).ok().filter(|(_, (class, _))| sounds_right(class))?;
        Some(Raised { exception: class.rsplit('.').next(), message, line: line.number, ..Raised::default() })
    })
}

/// Reads the first chain of a traceback that has been indented, and not always evenly, as stestr's is:
///
/// ```text
///       File "shop/test_cart.py", line 16, in test_raises
///     {}["till"]
///     KeyError: 'till'
/// ```
///
/// Only its name and its place tell the exception from a line of source.
pub(crate) fn indented<'a>(lines: impl Iterator<Item = Line<'a>>, arena: &'a Bump) -> Option<Raised<'a>> {
    let (mut last, mut frame, mut source_line, mut is_open) = (None, None, 0, true);
    for line in lines {
        let text = line.text.trim();
        if LINKS.contains(&text) {
            is_open = true;
        } else if !is_open {
            if text.ends_with(HEADER) {
                break;
            }
        } else if let Ok((_, found)) = frame_line(text) {
            frame = Some(found).filter(|(path, _)| is_in_project(path)).or(frame);
            source_line = line.number.saturating_add(1);
        } else if let Ok((_, (class, message))) = exception_line(text) {
            let is_class = class.rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase));
            if sounds_right(class) || is_class && source_line > 0 && line.number > source_line {
                let message = message.filter(|message| !message.is_empty());
                last = Some(Link { class, message, frames: "", frame, line: line.number });
                is_open = false;
            }
        }
    }
    last.map(|link| link.raised(arena))
}

fn sounds_right(class: &str) -> bool {
    ["Error", "Exception", "Warning"].iter().any(|end| class.ends_with(end))
}

/// The version in the first path into Python's library: `3.9` in `/usr/lib/python3.9/unittest/case.py`.
pub(crate) fn python_version(text: &str) -> Option<&str> {
    LIBRARY.find_iter(text.as_bytes()).find_map(|at| {
        let after = &text[at + LIBRARY.needle().len()..];
        let version = &after[..after.find(|c: char| !c.is_ascii_digit() && c != '.')?];
        version.trim_matches('.').contains('.').then_some(version)
    })
}

/// One exception of a chain.
#[derive(Clone, Copy)]
struct Link<'a> {
    class: &'a str,
    message: Option<&'a str>,
    /// The lines of its frames, and the innermost of them in the project.
    frames: &'a str,
    frame: Option<(&'a str, &'a str)>,
    line: u32,
}

struct Chain<'a> {
    first: Link<'a>,
    last: Link<'a>,
}

impl<'a> Link<'a> {
    fn is_uncaught(&self) -> bool {
        let outermost = self.frames.lines().find_map(|line| frame_line(line.trim_start_matches([' ', '|'])).ok());
        outermost.is_some_and(|(function, _)| ["", ", in <module>", ", in _run_module_as_main"].contains(&function))
    }

    fn raised(self, arena: &'a Bump) -> Raised<'a> {
        let location = self.frame.map(|(path, number)| join_two(arena, from_root(path), ":", number));
        Raised {
            exception: self.class.rsplit('.').next(),
            message: self.message,
            location,
            line: self.line,
            printed: None,
        }
    }
}

/// Reads one chain, and stops before the next traceback.
fn chain<'a>(lines: &mut Lines<'a>) -> Option<Chain<'a>> {
    // The header is no anchor: sympy 1.1 and a syntax error in the main script print none.
    lines.skip_to(FRAME.find(lines.rest().as_bytes())?);
    let first = link(lines)?;
    let mut last = first;
    while follows_link(lines) {
        let Some(next) = link(lines) else { break };
        last = Link { frame: next.frame.or(last.frame), ..next };
    }
    Some(Chain { first, last })
}

/// Passes over a message, and says whether the chain goes on after it.
fn follows_link(lines: &mut Lines<'_>) -> bool {
    loop {
        let before = *lines;
        let Some(line) = lines.next() else { return false };
        if LINKS.contains(&line.text) {
            return true;
        }
        if line.text.ends_with(HEADER) || line.text.starts_with("  File \"") {
            *lines = before;
            return false;
        }
    }
}

/// Reads frames up to the line that names the exception.
fn link<'a>(lines: &mut Lines<'a>) -> Option<Link<'a>> {
    let start = lines.rest();
    let in_group = start.trim_start_matches('\n').starts_with("  + Exception Group") || start.starts_with("  | ");
    let mut interrupted = false;
    loop {
        if !in_group {
            lines.skip_indented();
        }
        let frames = &start[..start.len() - lines.rest().len()];
        let Line { text, number, whole } = lines.next()?;
        let text = if in_group { text.strip_prefix("  | ").unwrap_or(text) } else { text };
        if text.is_empty() || text.starts_with(' ') || text == HEADER {
            continue;
        }
        // After another stream has cut in, only a name that sounds like an exception will do.
        match exception_line(text) {
            Ok((_, (class, message))) if (whole || message.is_some()) && (!interrupted || sounds_right(class)) => {
                let message = message.and_then(|message| first_line(message, *lines));
                return Some(Link { class, message, frames, frame: innermost(frames), line: number });
            }
            _ => interrupted = true,
        }
    }
}

/// A message that begins with a newline, as NumPy's do, starts on the next line.
fn first_line<'a>(message: &'a str, mut after: Lines<'a>) -> Option<&'a str> {
    let message = if message.is_empty() { after.next()?.text } else { message };
    Some(message.trim()).filter(|message| !message.is_empty())
}

/// The last of `frames` that is neither in an installed package nor in Python itself.
fn innermost(frames: &str) -> Option<(&str, &str)> {
    let frames = frames.rsplit('\n').filter_map(|line| frame_line(line.trim_start_matches([' ', '|'])).ok());
    frames.map(|(_, frame)| frame).find(|(path, _)| is_in_project(path))
}

/// Reads a frame's path and line: `File "shop/cart.py", line 12, in total`.
pub(crate) fn frame_line(line: &str) -> IResult<&str, (&str, &str)> {
    (preceded(tag("File \""), take_until("\"")), preceded(tag("\", line "), digit1)).parse(line)
}

/// Reads the class and the message: `shop.CartError: bad total`, or `AssertionError` alone.
fn exception_line(line: &str) -> IResult<&str, (&str, Option<&str>)> {
    let class =
        verify(dotted_name, |class: &str| !class.ends_with('.') && !class.starts_with(|c: char| c.is_numeric()));
    let message = preceded((tag(":"), opt(tag(" "))), rest).map(Some);
    (class, alt((message, eof.map(|_| None)))).parse(line)
}

/// Reads a class with its module: `shop.total.<locals>.CartError`.
pub(crate) fn dotted_name(text: &str) -> IResult<&str, &str> {
    let is_ascii_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'<' | b'>');
    match text.bytes().take_while(is_ascii_part).count() {
        length @ 1.. if text.as_bytes().get(length).is_none_or(u8::is_ascii) => Ok((&text[length..], &text[..length])),
        _ => take_while1(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '<' | '>')).parse(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> String {
        let arena = Bump::new();
        let Some(raised) = read(Lines::new(text, 1), &arena) else { return "nothing".to_owned() };
        let parts = [raised.exception, raised.message, raised.location].map(|part| part.unwrap_or("-"));
        format!("{} @{}", parts.join(" | "), raised.line)
    }

    #[test]
    fn the_last_exception_of_a_chain_decides() {
        let text = format!(
            "{HEADER}\n  File \"a.py\", line 1, in f\nKeyError: 'k'\n\n{}\n\n{HEADER}\n  \
             File \"/testbed/b.py\", line 2, in g\n    h()\n  File \"/usr/lib/python3.9/json/x.py\", line 3, in h\n\
             shop.f.<locals>.CartError: two\nlines: here\n",
            LINKS[0]
        );
        assert_eq!(summary(&text), "CartError | two | b.py:2 @11");
    }

    #[test]
    fn a_chain_quoted_in_the_message_does_not_decide() {
        let quoted = format!("{HEADER}\n  File \"c.py\", line 9, in g\nOSError: no\n");
        let text = format!("  File \"a.py\", line 1, in f\nAssertionError: got\n{quoted}\n{}\n\n{quoted}", LINKS[1]);
        assert_eq!(summary(&text), "AssertionError | got | a.py:1 @2");
    }

    #[test]
    fn a_group_is_named_rather_than_its_members() {
        let text = "  + Exception Group Traceback (most recent call last):\n  |   File \"a.py\", line 4, in f\n  \
                    | ExceptionGroup: both (2 sub-exceptions)\n  +-+---- 1 ----\n    | ValueError: 1\n";
        assert_eq!(summary(text), "ExceptionGroup | both (2 sub-exceptions) | a.py:4 @3");
    }

    #[test]
    fn an_error_at_exit_is_not_the_crash() {
        let text = format!(
            "{HEADER}\n  File \"/opt/a__b/run.py\", line 1, in <module>\nTypeError: no\n\
             Error in atexit._run_exitfuncs:\n{HEADER}\n  File \"shutil.py\", line 4, in rmtree\nOSError: busy\n"
        );
        let arena = Bump::new();
        let crash = last(Lines::new(&text, 1), &arena).unwrap();
        assert_eq!((crash.exception, crash.location), (Some("TypeError"), Some("run.py:1")));
    }

    #[test]
    fn a_class_cut_short_is_unknown() {
        assert_eq!(summary("  File \"a.py\", line 1, in f\nTyp"), "nothing");
        assert_eq!(summary("  File \"a.py\", line 1, in f\nTyp...\n"), "nothing");
    }
}

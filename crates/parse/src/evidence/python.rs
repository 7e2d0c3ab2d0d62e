//! Python's tracebacks, whose frames stand above the exception.

use super::around::{Around, dedent, indent, is_rule};
use super::traceback::{Frame, MOST_FRAMES, Traceback, joined};
use crate::paths::is_in_project;
use crate::traceback::{HEADER, LINKS, frame_line};
use crate::{Raised, pytest};

/// pytest marks the lines of an exception with `E`.
pub(super) fn is_marked(line: &str) -> bool {
    line.strip_prefix('E').is_some_and(|rest| rest.trim_end_matches('\n').is_empty() || rest.starts_with("  "))
}

/// `FAILED tests/test_cart.py::test_total - KeyError: 'tax'`.
pub(super) fn is_summary(line: &str) -> bool {
    ["FAILED ", "ERROR ", "SUBFAIL", "RERUN "].iter().any(|word| line.starts_with(word))
}

fn frame<'a>(file: &'a str, line: &str, function: Option<&'a str>, source: Option<&'a str>) -> Option<Frame<'a>> {
    let source = source.map(str::trim).filter(|source| !source.is_empty() && *source != "???");
    Some(Frame { file, line: line.parse().ok()?, function, source, in_project: is_in_project(file) })
}

/// Reads pytest's own styles, which one traceback may mix:
///
/// ```text
///     def test_total():
/// >       assert total([]) == 0
///
/// tests/test_cart.py:7:
/// _ _ _ _ _ _ _ _ _ _ _ _ _ _ _
/// shop/cart.py:12: in total
///     return prices["tax"]
/// E   KeyError: 'tax'
/// ```
pub(super) fn marked<'a>(raised: &Raised<'a>, around: Around<'a>) -> Option<Traceback<'a>> {
    if !is_marked(around.line()) {
        return None;
    }
    let content = |line: &'a str| &line[1..];
    let width = indent(content(around.line()));
    let rest = around.below.lines().skip(1).take_while(|line| is_marked(line)).map(|line| dedent(content(line), width));
    let detail = joined(around.first_line(raised).into_iter().chain(rest));

    // A syntax error shows its own frame among the marked lines.
    let mut frames = native_frames(around.lines_above().take_while(|line| is_marked(line)).map(content));
    // In the long style, the innermost frame's place comes last, after any locals.
    let below = around.below.lines().skip_while(|line| is_marked(line));
    let place = below.take_while(|line| !is_rule(line) && !LINKS.contains(line)).find_map(pytest::frame_line);
    let mut long = place.filter(|(_, rest)| !rest.contains(' ')).map(|(place, _)| Long::at(place));
    let mut next_line = None;
    let above = around.lines_above().skip_while(|line| is_marked(line));
    let is_inside =
        |line: &&str| !is_marked(line) && !LINKS.contains(line) && (!is_rule(line) || line.starts_with("_ _"));
    for line in above.take_while(is_inside) {
        match pytest::frame_line(line) {
            Some((place, rest)) if rest.starts_with("in ") || rest.trim().is_empty() => {
                frames.extend(long.take().and_then(Long::frame));
                match rest.strip_prefix("in ") {
                    Some(function) => {
                        frames.extend(Long { place, function: Some(function), source: next_line }.frame())
                    }
                    None => long = Some(Long::at(place)),
                }
            }
            _ => long.iter_mut().for_each(|long| long.read(line)),
        }
        next_line = Some(line).filter(|line| line.starts_with("    "));
        if frames.len() > MOST_FRAMES {
            break;
        }
    }
    frames.extend(long.and_then(Long::frame));
    Some(Traceback { detail, frames })
}

/// A frame whose lines are being read from the last.
struct Long<'a> {
    place: &'a str,
    function: Option<&'a str>,
    source: Option<&'a str>,
}

impl<'a> Long<'a> {
    fn at(place: &'a str) -> Self {
        Self { place, function: None, source: None }
    }

    /// The function is the outermost that is shown above the line with `>`.
    fn read(&mut self, line: &'a str) {
        self.source = self.source.or_else(|| line.strip_prefix("> "));
        let defined = line.strip_prefix("    def ").or_else(|| line.strip_prefix("    async def "));
        self.function = defined.and_then(|rest| rest.split('(').next()).or(self.function);
    }

    fn frame(self) -> Option<Frame<'a>> {
        let (file, line) = self.place.rsplit_once(':')?;
        frame(file, line, self.function, self.source)
    }
}

/// Reads Python's own style:
///
/// ```text
///   File "/testbed/shop/cart.py", line 12, in total
///     return prices["tax"]
///            ~~~~~~^^^^^^^
/// KeyError: 'tax'
/// ```
///
/// Nothing closes the message of an exception that ended the process, so that stops at a blank line or a shell's trace.
pub(super) fn native<'a>(raised: &Raised<'a>, around: Around<'a>, is_crash: bool) -> Option<Traceback<'a>> {
    let ungrouped = |line: &'a str| line.strip_prefix("  | ").unwrap_or(line);
    let above = around.lines_above().map(ungrouped).take_while(|line| line.starts_with(' '));
    let frames = native_frames(above);
    if frames.is_empty() {
        return None;
    }
    let ends_it = |line: &str| {
        is_rule(line)
            || line.ends_with(HEADER)
            || LINKS.contains(&line)
            || ["Stdout:", "Stderr:", "Slowest test durations", "  +-+", ">>>>> ", "+ git ", "+ : "]
                .iter()
                .any(|start| line.starts_with(start))
            || is_crash && (line.is_empty() || line.starts_with("+ "))
    };
    let rest = around.below.lines().skip(1).take_while(|line| !ends_it(line));
    // A message that begins with a newline is among the rest.
    let first = around.first_line(raised).filter(|first| around.line().contains(first));
    Some(Traceback { detail: joined(first.into_iter().chain(rest)), frames })
}

/// The frames in lines that come last first.
fn native_frames<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Frame<'a>> {
    let (mut frames, mut next_line) = (Vec::new(), None);
    for line in lines {
        match frame_line(line.trim_start()) {
            Ok((rest, (file, number))) => {
                frames.extend(frame(file, number, rest.strip_prefix(", in "), next_line.take()))
            }
            Err(_) => next_line = Some(line).filter(|line| !line.trim_start().starts_with("[Previous line")),
        }
        if frames.len() == MOST_FRAMES {
            break;
        }
    }
    frames
}

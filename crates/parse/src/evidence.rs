//! All that a log shows of a failure: its whole message, and its frames with their source lines.
//!
//! A [`Reading`] only keeps the line on which each exception stands, which is all that grading needs. This looks
//! around that line: upwards for Python's frames, and downwards for the message and other languages' frames.

mod python;
mod stack;

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem;

use crate::lines::Lines;
use crate::paths::{from_root, is_in_project};
use crate::{Log, Raised, Reading};

/// The most of a message that is kept.
const LONGEST_DETAIL: usize = 8000;
/// The most frames that are kept, from the innermost. A recursion error has a thousand.
const MOST_FRAMES: usize = 100;

/// One frame of a traceback.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame<'a> {
    /// Relative to the repository's root, if it is in the repository.
    pub file: &'a str,
    /// The line in that file, from 1.
    pub line: u32,
    /// The function, where the runner names it.
    pub function: Option<&'a str>,
    /// The text of the line, stripped, where the runner shows it.
    pub source: Option<&'a str>,
    /// False in an installed package, in the runner and in the language's own library.
    pub in_project: bool,
}

impl<'a> Frame<'a> {
    /// A place in the project's code.
    pub fn at(file: &'a str, line: u32, source: Option<&'a str>) -> Self {
        Self { file, line, function: None, source, in_project: true }
    }
}

/// What a log shows of one failure.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Traceback<'a> {
    /// The whole message, to 8 kB.
    pub detail: Option<Cow<'a, str>>,
    /// The frames, the innermost first.
    pub frames: Vec<Frame<'a>>,
}

impl<'a> Traceback<'a> {
    /// The frame in which the project's code failed: its innermost, or else the innermost of all.
    pub fn failing_frame(&self) -> Option<&Frame<'a>> {
        self.frames.iter().find(|frame| frame.in_project).or(self.frames.first())
    }
}

/// The text around the line on which an exception stands.
#[derive(Clone, Copy)]
struct Around<'a> {
    /// Back to the failure before, and with its last line's newline.
    above: &'a str,
    /// From the start of that line, up to the next result or failure.
    below: &'a str,
}

impl<'a> Around<'a> {
    fn line(&self) -> &'a str {
        self.below.lines().next().unwrap_or_default()
    }

    fn lines_above(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let (above, mut end) = (self.above, memchr::memrchr(b'\n', self.above.as_bytes()));
        std::iter::from_fn(move || {
            let text = &above[..end?];
            end = memchr::memrchr(b'\n', text.as_bytes());
            Some(&text[end.map_or(0, |newline| newline + 1)..])
        })
    }

    /// The rest of the line, from where the message starts.
    fn first_line(&self, raised: &Raised<'a>) -> Option<&'a str> {
        let (line, message) = (self.line(), raised.message?);
        // Nearly always the message is that very end of the line.
        let is_the_end = line.as_bytes().as_ptr_range().end == message.as_bytes().as_ptr_range().end;
        Some(if is_the_end { message } else { line.find(message).map_or(message, |start| &line[start..]) })
    }

    /// The text of a failure that a report holds in one piece.
    fn within(text: &'a str, raised: &Raised<'a>) -> Self {
        let shows_it = |line: &&str| raised.message.or(raised.exception).is_some_and(|said| line.contains(said));
        let mut lines = text.split_inclusive('\n').filter(shows_it);
        // Python's source lines come first, and may quote the message.
        let marked = lines.clone().find(|line| python::is_marked(line));
        let unindented = || lines.clone().find(|line| !line.starts_with(' '));
        let line = marked.or_else(unindented).or_else(|| lines.next());
        let (above, below) = text.split_at(line.map_or(0, |line| line.as_ptr().addr() - text.as_ptr().addr()));
        Self { above, below }
    }
}

/// Where a log's runner says that it was started.
#[derive(Debug, Clone, Copy)]
struct Checkout<'a>(Option<&'a str>);

impl<'a> Checkout<'a> {
    /// Reads pytest's `rootdir: /srv/shop, configfile: tox.ini` or Vitest's ` RUN  v3.2.4 /srv/shop`.
    fn of(text: &'a str, reading: &Reading<'_>) -> Self {
        let after = |start: &str| text[memmem::find(text.as_bytes(), start.as_bytes())? + start.len()..].lines().next();
        Self(match reading.framework {
            Some("pytest") => after("\nrootdir: ").and_then(|line| line.split(", ").next()),
            Some("vitest") => after(" RUN  v").and_then(|line| Some(line.split_once(' ')?.1)),
            _ => None,
        })
    }

    fn relative(self, path: &'a str) -> &'a str {
        let path = from_root(path);
        self.0.and_then(|root| path.strip_prefix(root.trim_end())?.strip_prefix('/')).unwrap_or(path)
    }
}

/// The traceback of each of the reading's failures, in order, and then of its crash.
///
/// Failures that stand on one line share one, and each part of the log is looked at a bounded number of times.
pub fn tracebacks<'a>(log: &'a Log<'_>, reading: &Reading<'a>) -> Vec<Rc<Traceback<'a>>> {
    let all = || reading.failures.iter().map(|failure| &failure.raised).chain(&reading.crash);
    if all().next().is_none() {
        return Vec::new();
    }
    let (checkout, places) = (Checkout::of(log.text(), reading), places(log.text(), reading, all()));
    let mut known = HashMap::default();
    let traceback = |raised: &Raised<'a>| {
        let is_crash = reading.crash.as_ref() == Some(raised);
        let read = |around| Rc::new(read(raised, around, is_crash, checkout));
        match raised.printed {
            Some(text) => read(Some(Around::within(text, raised))),
            None => {
                let key = (raised.line, raised.message, raised.location);
                Rc::clone(known.entry(key).or_insert_with(|| read(places.get(&raised.line).copied())))
            }
        }
    };
    all().map(traceback).collect()
}

/// The text around each line on which an exception stands.
fn places<'a: 'r, 'r>(
    text: &'a str,
    reading: &Reading<'a>,
    all: impl Iterator<Item = &'r Raised<'a>>,
) -> HashMap<u32, Around<'a>> {
    let mut failures: Vec<_> = all.filter(|raised| raised.printed.is_none()).map(|raised| raised.line).collect();
    failures.sort_unstable();
    failures.dedup();
    let results = reading.tests.iter().flat_map(|test| [test.first_line, test.line]).chain(reading.closing_line);
    let mut results: Vec<_> = results.collect();
    // They come in a few ordered stretches, which this sort merges.
    results.sort();
    let mut ends: Vec<_> = results.iter().chain(&failures).copied().collect();
    ends.sort();

    let (mut lines, mut start, mut places) = (Lines::new(text, 1), 0, HashMap::default());
    let mut offset_of = |line: u32| {
        lines.skip_past(line.saturating_sub(1));
        text.len() - lines.rest().len()
    };
    // What follows a result's own line, as CTest's `***Failed`, is about other tests.
    let is_result = |line: &u32| results.binary_search(line).is_ok();
    for line in failures.into_iter().filter(|line| *line > 0 && !is_result(line)) {
        let at = offset_of(line);
        let end = ends.get(ends.partition_point(|&end| end <= line)).map_or(text.len(), |&end| offset_of(end));
        places.insert(line, Around { above: &text[start..at], below: &text[at..end] });
        start = at;
    }
    places
}

fn read<'a>(raised: &Raised<'a>, around: Option<Around<'a>>, is_crash: bool, checkout: Checkout<'a>) -> Traceback<'a> {
    // A line of a summary or of JSON only quotes the message, and what follows it is about something else.
    let around = around.filter(|around| !python::is_summary(around.line()) && !around.line().starts_with('{'));
    let found = around.map(|around| {
        let python = python::marked(raised, around).or_else(|| python::native(raised, around, is_crash));
        python.unwrap_or_else(|| stack::read(raised, around))
    });
    let Traceback { detail, mut frames } = found.unwrap_or_default();
    frames.truncate(MOST_FRAMES);
    // The runner's own parser knows best which frame is the project's.
    let (file, line) = raised.location.and_then(|location| location.rsplit_once(':')).unwrap_or_default();
    if let Ok(line) = line.parse() {
        match frames.iter().position(|frame| frame.line == line && frame.file.ends_with(file)) {
            Some(own) => frames[..own].iter_mut().for_each(|frame| frame.in_project = false),
            None => {
                let place = frames.iter().position(|frame| frame.in_project).unwrap_or(frames.len());
                frames.insert(place, Frame { in_project: is_in_project(file), ..Frame::at(file, line, None) });
            }
        }
    }
    for frame in frames.iter_mut().filter(|frame| frame.in_project) {
        frame.file = checkout.relative(frame.file);
    }
    Traceback { detail: detail.or_else(|| joined(raised.message)), frames }
}

/// The lines as one message, without blank lines at its ends.
fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<Cow<'a, str>> {
    let mut lines = lines.into_iter().map(str::trim_end).skip_while(|line| line.is_empty());
    let cut = |text: &'a str, room| &text[..text.floor_char_boundary(room)];
    let mut detail = Cow::Borrowed(cut(lines.next()?, LONGEST_DETAIL));
    let mut blanks = 0;
    for line in lines {
        blanks += 1;
        let Some(room) = LONGEST_DETAIL.checked_sub(detail.len() + blanks).filter(|&room| room > 0) else { break };
        if !line.is_empty() {
            detail.to_mut().extend(std::iter::repeat_n("\n", std::mem::take(&mut blanks)).chain([cut(line, room)]));
        }
    }
    Some(detail)
}

/// `------`, `====== title ======` and their like, which end a failure's text.
fn is_rule(line: &str) -> bool {
    ["------", "======", "______", "_ _ _ ", "⎯⎯⎯", "――――"].iter().any(|rule| line.starts_with(rule))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The line without up to `width` bytes of its indentation.
fn dedent(line: &str, width: usize) -> &str {
    &line[indent(line).min(width)..]
}

//! All that a log shows of a failure: its whole message, and its frames with their source lines.
//!
//! A [`Reading`] only keeps the line on which each exception stands, which is all that grading needs. This looks
//! around that line: upwards for Python's frames, and downwards for the message and other languages' frames.

mod around;
mod python;
mod stack;
mod traceback;

use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem;

use self::around::Around;
pub use self::traceback::{Frame, Traceback};
use self::traceback::{MOST_FRAMES, joined};
use crate::paths::{from_root, is_in_project};
use crate::{Log, Raised, Reading, Stretch};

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
    let text = log.stretch(reading);
    let (checkout, places) = (Checkout::of(text.as_str(), reading), places(text, reading, all()));
    let mut known = HashMap::default();
    let traceback = |raised: &Raised<'a>| {
        let is_crash = reading.crash.as_ref() == Some(raised);
        let read = |around| Rc::new(read(raised, around, is_crash, checkout));
        match raised.printed {
            Some(text) => read(Some(within(text, raised))),
            None => {
                let key = (raised.line, raised.message, raised.location);
                Rc::clone(known.entry(key).or_insert_with(|| read(places.get(&raised.line).copied())))
            }
        }
    };
    all().map(traceback).collect()
}

/// The text of a failure that a report holds in one piece.
fn within<'a>(text: &'a str, raised: &Raised<'a>) -> Around<'a> {
    let shows_it = |line: &&str| raised.message.or(raised.exception).is_some_and(|said| line.contains(said));
    let mut lines = text.split_inclusive('\n').filter(shows_it);
    // Python's source lines come first, and may quote the message.
    let marked = lines.clone().find(|line| python::is_marked(line));
    let unindented = || lines.clone().find(|line| !line.starts_with(' '));
    let line = marked.or_else(unindented).or_else(|| lines.next());
    let (above, below) = text.split_at(line.map_or(0, |line| line.as_ptr().addr() - text.as_ptr().addr()));
    Around { above, below }
}

/// The text around each line on which an exception stands.
fn places<'a: 'r, 'r>(
    stretch: Stretch<'a>,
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

    let text = stretch.as_str();
    let (mut lines, mut start, mut places) = (stretch.cursor(), 0, HashMap::default());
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

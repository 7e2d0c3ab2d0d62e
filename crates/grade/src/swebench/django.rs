//! `parse_log_django`.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::Raises;
use super::python::{is_space, lines, lstrip, rstrip, two_words};
use super::statuses::{ERROR, FAILED, PASSED, SKIPPED, Statuses};

const DOTS: &str = " ... ";
/// A docstring that passes wherever it appears.
const VERSION_TEST: &str = "--version is equivalent to version";
/// A migration's message with a test's name stuck to it.
const GLUED_MIGRATION: &str = "Applying sites.0002_alter_domain_unique...test_no_migrations";

static FINDERS: LazyLock<[Finder<'static>; 2]> = LazyLock::new(|| [DOTS, VERSION_TEST].map(Finder::new));

/// The places of a needle in a text, asked for in order, so that lines without it cost nothing.
struct Hits<'a> {
    finder: &'a Finder<'static>,
    text: &'a [u8],
    next: Option<usize>,
}

impl<'a> Hits<'a> {
    fn new(finder: &'a Finder<'static>, text: &'a str) -> Self {
        Self { finder, text: text.as_bytes(), next: finder.find(text.as_bytes()) }
    }

    /// The first place in `line`, which starts at `start` of the text.
    #[inline]
    fn first_in(&mut self, start: usize, line: &str) -> Option<usize> {
        if self.next? < start {
            self.next = self.finder.find(&self.text[start..]).map(|at| start + at);
        }
        Some(self.next? - start).filter(|at| at + self.finder.needle().len() <= line.len())
    }
}

pub(super) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    let [mut dots, mut version_test] = FINDERS.each_ref().map(|finder| Hits::new(finder, text));
    let (mut last_started, mut has_lone_ok) = (None, false);
    for (offset, raw) in lines(text) {
        let line = lstrip(raw);
        let (start, mut line) = (offset + raw.len() - line.len(), rstrip(line));
        if version_test.first_in(start, line).is_some() {
            map.set(VERSION_TEST, PASSED, offset);
        }
        let mut errored = None;
        if let Some(at) = dots.first_in(start, line) {
            let (name, outcome) = line.split_at(at);
            last_started = Some(name);
            if outcome == " ... ok" && !line.starts_with(GLUED_MIGRATION) {
                map.set(name, PASSED, offset);
            } else {
                line = outcome_after_dots(line, offset, map);
                errored = line.ends_with(" ... ERROR").then(|| before(line, " ... ERROR"));
            }
        }
        if line.starts_with("FAIL:") {
            map.set(two_words(line).ok_or(Raises)?.1, FAILED, offset);
        }
        if let Some(name) = errored {
            map.set(name, ERROR, offset);
        }
        if line.starts_with("ERROR:") {
            map.set(two_words(line).ok_or(Raises)?.1, ERROR, offset);
        }
        if line.starts_with("ok") {
            has_lone_ok |= raw == "ok";
            if let Some(name) = last_started {
                map.set(name, PASSED, offset);
            }
        }
    }
    if has_lone_ok {
        interrupted_passes(text, map);
    }
    Ok(())
}

fn before<'t>(line: &'t str, needle: &str) -> &'t str {
    line.split_once(needle).map_or(line, |(name, _)| name)
}

/// Reads a pass, a skip and a failure from one line, and gives the line as later rules see it.
fn outcome_after_dots<'t>(mut line: &'t str, offset: usize, map: &mut Statuses<'t>) -> &'t str {
    if let Some(suffix) = [" ... ok", " ... OK", " ...  OK"].into_iter().find(|suffix| line.ends_with(suffix)) {
        if line.starts_with(GLUED_MIGRATION) {
            line = line.split_once("...").map_or(line, |(_, test)| test);
        }
        map.set(line.strip_suffix(suffix).unwrap_or(line), PASSED, offset);
    }
    if line.contains(" ... skipped") {
        map.set(before(line, " ... skipped"), SKIPPED, offset);
    }
    if line.ends_with(" ... FAIL") {
        map.set(before(line, " ... FAIL"), FAILED, offset);
    }
    line
}

/// Where the `ok` that closes an interruption ends, or else how much text cannot hold another.
type Closing = Result<usize, usize>;

/// Passes each test whose `ok` follows one of three known messages.
fn interrupted_passes<'t>(text: &'t str, map: &mut Statuses<'t>) {
    pass_after(text, "Testing against Django installed in ", map, |rest| {
        let last_output_line = " silenced).";
        let mut ends = memmem::find_iter(rest.as_bytes(), last_output_line);
        ends.find_map(|at| lone_ok(rest, at + last_output_line.len())).ok_or(rest.len())
    });
    pass_after(text, "Internal Server Error: /", map, |rest| {
        let end = rest.find('\n').unwrap_or(rest.len());
        lone_ok(rest, end).filter(|_| rest[..end].ends_with('/')).ok_or(end)
    });
    pass_after(text, "System check identified no issues (0 silenced)", map, |rest| lone_ok(rest, 0).ok_or(0));
}

/// The end of the line `ok`, if it follows the newline at `at`.
fn lone_ok(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].strip_prefix("\nok")?;
    (rest.is_empty() || rest.starts_with('\n')).then_some(text.len() - rest.len())
}

/// Finds each `name ... message`, in which either space may be any whitespace, a newline too.
fn pass_after<'t>(text: &'t str, message: &str, map: &mut Statuses<'t>, closing: impl Fn(&str) -> Closing) {
    let finder = Finder::new(message);
    let (mut from, mut matched_to) = (0, 0);
    while let Some(at) = finder.find(&text.as_bytes()[from..]).map(|at| from + at) {
        from = at + message.len();
        let dots = text[..at].strip_suffix(is_space).and_then(|head| head.strip_suffix("..."));
        let Some(head) = dots.and_then(|head| head.strip_suffix(is_space)) else { continue };
        // The name would be the `ok` of the last match, and matches do not overlap.
        if matched_to > 0 && head.len() <= matched_to {
            continue;
        }
        match closing(&text[from..]) {
            Ok(end) => {
                from += end;
                matched_to = from;
                map.set(head.rsplit_once('\n').map_or(head, |(_, name)| name), PASSED, from - "ok".len());
            }
            Err(barren) => from += barren,
        }
    }
}

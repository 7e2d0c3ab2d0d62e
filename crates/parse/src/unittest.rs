//! Python's `unittest` runner, and Django's, which wraps it.
//!
//! A run is its [`progress`], then a [`report`] of failures, then a closing count. [`syntax`] reads
//! single lines, this module tells runs from the runs that their tests start, and [`run`] weighs the
//! three parts of each against one another.

mod progress;
mod report;
mod run;
mod syntax;

use std::sync::LazyLock;

use bumpalo::Bump;
use memchr::memmem::Finder;

use self::progress::Start;
use self::report::{Block, Closing};
use self::run::Run;
use self::syntax::{Subject, THICK_RULE, THIN_RULE};
use crate::lines::Lines;
use crate::roster::{Roster, count};
use crate::{Reading, traceback};

/// Django prints this once in each run.
static SYSTEM_CHECK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("System check identified "));
const OTHER_SIGNS_OF_DJANGO: [&str; 3] = ["Testing against Django", " test database for alias ", "/runtests.py\""];

/// Reads the runs in `lines`.
pub(crate) fn read<'a>(lines: Lines<'a>, arena: &'a Bump) -> Reading<'a> {
    let text = lines.rest();
    let closings = report::closings(lines);
    let checks = SYSTEM_CHECK.find_iter(text.as_bytes()).take(closings.len().clamp(1, 2)).count();
    let django = checks > 0 || OTHER_SIGNS_OF_DJANGO.iter().any(|sign| text.contains(sign));
    let only_run = closings.iter().max_by_key(|closing| closing.ran).filter(|_| checks == 1).map(|only| only.line);

    let mut scan = Scan {
        lines,
        arena,
        roster: Roster::default(),
        run: Run::default(),
        since_start: lines,
        verbose_end: false,
        prompted: false,
    };
    for (index, closing) in closings.iter().enumerate() {
        scan.read_until(closing.left);
        scan.close(closing, closings.get(index + 1), only_run);
    }
    scan.read_until(0);
    let mut reading = scan.finish();

    let started = django || reading.closing_line.is_some() || !reading.tests.is_empty() || !reading.failures.is_empty();
    reading.framework = started.then_some(if django { "django" } else { "unittest" });
    reading.missing_flag = reading.missing_flag.map(|flag| if django { "--verbosity 2" } else { flag });
    reading.python_version = traceback::python_version(text);
    reading
}

struct Scan<'a> {
    lines: Lines<'a>,
    arena: &'a Bump,
    roster: Roster<'a>,
    run: Run<'a>,
    /// The text from the last test's start on, where a crash would show.
    since_start: Lines<'a>,
    /// Whether the progress ended with the blank line of a verbose run.
    verbose_end: bool,
    /// Whether a shell showed a command since the last run closed.
    prompted: bool,
}

impl<'a> Scan<'a> {
    /// Reads on until `stop` bytes are left.
    fn read_until(&mut self, stop: usize) {
        let mut blank = false;
        while self.lines.rest().len() > stop {
            if !self.run.blocks.is_empty() {
                if !self.read_block(stop) {
                    self.lines.next();
                }
                continue;
            }
            let (before, started) = (self.lines, self.run.progress.starts.len());
            let Some(line) = self.lines.next() else { break };
            let text = self.run.progress.read(line, &mut self.lines, self.arena).text;
            if self.run.progress.starts.len() > started {
                self.since_start = before;
            } else if started == 0 {
                self.prompted |= text.starts_with("+ ") || text.starts_with("$ ");
            }
            if text.ends_with(THICK_RULE) || text.ends_with(THIN_RULE) {
                self.verbose_end = blank;
                if text.ends_with(THICK_RULE) && self.lines.rest().len() > stop {
                    self.read_block(stop);
                }
            }
            blank = text.is_empty() || text.ends_with(syntax::DOTS);
        }
    }

    /// Reads a block if one is next, unless the open test printed it.
    fn read_block(&mut self, stop: usize) -> bool {
        let mut after = self.lines;
        let Some((block, body)) = report::block(&mut after, stop, self.arena) else { return false };
        let open = self.run.progress.starts.last().filter(|last| self.run.progress.is_open(last));
        if self.run.blocks.is_empty() && open.is_some_and(|open| open.id != block.id) && report::holds_outcome(body) {
            self.roster.reading.echoes.push(crate::Echo { id: block.id, line: block.line, nested: false });
            self.lines.next();
        } else {
            self.run.blocks.push(block);
            self.lines = after;
        }
        true
    }

    /// Ends the run at `closing`, unless that belongs to a run that a test started or quoted.
    fn close(&mut self, closing: &Closing<'a>, next: Option<&Closing<'a>>, only_run: Option<u32>) {
        self.lines = closing.after;
        let failures = closing.verdict.map_or(0, |verdict| verdict.failures.saturating_add(verdict.errors)) as usize;
        if next.is_some() && closing.verdict.is_some() && self.is_quoted(failures) {
            let blocks = self.run.blocks.split_off(self.run.blocks.len() - failures);
            return Run { blocks, ..Run::default() }.discard(true, &mut self.roster);
        }
        let inner = self.inner_starts(closing.ran);
        if only_run.is_some_and(|line| line != closing.line) || self.has_host(inner, closing, next) {
            let mut nested = Run { blocks: std::mem::take(&mut self.run.blocks), ..Run::default() };
            nested.progress.starts = self.run.progress.split_off(inner);
            self.run.progress.noisy = true;
            return nested.discard(true, &mut self.roster);
        }
        std::mem::take(&mut self.run).settle(Some(closing), &mut self.roster);
        (self.since_start, self.prompted) = (self.lines, false);
        self.roster.reading.completed = true;
    }

    /// Whether there are more blocks than a closing count with this many `failures` can own.
    fn is_quoted(&self, failures: usize) -> bool {
        let earlier = self.run.blocks.len().checked_sub(failures + 1).map(|index| &self.run.blocks[index]);
        earlier.is_some()
            && self.run.blocks[self.run.blocks.len() - failures - 1..]
                .iter()
                .all(|block| block.status != crate::Status::Xpassed)
    }

    /// How many of the last starts are the closing run's, if that run is nested.
    fn inner_starts(&self, ran: u32) -> usize {
        let starts = &self.run.progress.starts;
        if !self.verbose_end || starts.last().is_some_and(|last| self.awaits_outcome(last)) {
            return 0;
        }
        let counted = starts.iter().rev().enumerate().filter(|(_, start)| start.described.subject != Subject::Fixture);
        counted.take(ran as usize).last().map_or(0, |(index, _)| index + 1)
    }

    fn awaits_outcome(&self, start: &Start<'_>) -> bool {
        self.run.progress.is_open(start) && !self.run.blocks.iter().any(|block: &Block<'_>| block.id == start.id)
    }

    /// Whether a test was running when the closing run began, and goes on after it.
    fn has_host(&self, inner: usize, closing: &Closing<'_>, next: Option<&Closing<'_>>) -> bool {
        let following = closing.after.clone().next().map_or("", |line| line.text);
        let starts = &self.run.progress.starts;
        match starts.len().checked_sub(inner + 1).map(|host| &starts[host]) {
            Some(host) => {
                let goes_on = syntax::outcome(following).is_ok();
                if self.awaits_outcome(host) { goes_on || next.is_some() } else { goes_on && next.is_some() }
            }
            // Under dots the host has no name, but its mark comes next, on a line too short for a whole run.
            None => match (syntax::marks(following), next) {
                (Ok((rest, marks)), Some(next)) => {
                    (rest.is_empty() || marks.starts_with('.')) && count(marks.bytes()) < next.ran
                }
                _ => false,
            },
        }
    }

    fn finish(mut self) -> Reading<'a> {
        let closed = self.roster.reading.completed;
        let progress = &self.run.progress;
        let cut_short = progress.starts.last().is_some_and(|last| progress.is_open(last));
        // Standard output is flushed at exit, so what tests printed may come after the closing count.
        if closed && (self.run.is_empty() || !(self.prompted || cut_short)) {
            self.run.discard(false, &mut self.roster);
            return self.roster.finish();
        }
        if self.run.blocks.is_empty() {
            let last_outcome = progress.sightings.last().filter(|_| !cut_short).map_or(0, |seen| seen.line);
            let crash = traceback::last(self.since_start, self.arena);
            self.roster.reading.crash = crash.filter(|crash| crash.line > last_outcome);
        }
        self.run.settle(None, &mut self.roster);
        self.roster.reading.completed = false;
        self.roster.finish()
    }
}

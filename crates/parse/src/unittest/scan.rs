//! The state machine: progress, then report, then a closing count that ends this run or a nested one.

use memchr::memchr3;

use super::progress::Start;
use super::report::{self, Closing};
use super::run::OpenRun;
use super::syntax::{self, DOTS, THICK_RULE, THIN_RULE};
use super::tally::Marks;
use crate::lines::Lines;
use crate::run::Run;
use crate::run::count::count;
use crate::runner::Input;
use crate::{Echo, traceback};

/// Reads `lines`, whose `closings` are known. With `one_run`, all but the largest run are nested.
pub(super) fn read<'a>(input: Input<'a, '_>, closings: &[Closing<'a>], one_run: bool) -> Vec<Run<'a>> {
    let (lines, input) = (input.section, Input { before: &[], lines: &[], ..input });
    let largest = closings.iter().max_by_key(|closing| closing.ran).filter(|_| one_run).map(|closing| closing.line);
    let mut scan = Scan {
        lines,
        input,
        runs: Vec::new(),
        rows: input.new_run(),
        run: OpenRun::default(),
        since_run: lines,
        since_closing: lines,
    };
    for (index, closing) in closings.iter().enumerate() {
        // No test takes fewer bytes than this, so a forged count cannot claim the memory.
        let room = scan.lines.rest().len().saturating_sub(closing.left) / "test (a.B) ... ok".len();
        scan.run.progress.reserve(room.min(closing.ran as usize));
        scan.read_until(closing.left);
        scan.close(closing, index + 1 == closings.len(), largest.is_some_and(|line| line != closing.line));
    }
    scan.read_until(0);
    scan.finish()
}

struct Scan<'a> {
    lines: Lines<'a>,
    input: Input<'a, 'a>,
    /// The runs that have ended.
    runs: Vec<Run<'a>>,
    /// What the open run has given so far.
    rows: Run<'a>,
    run: OpenRun<'a>,
    /// The text since the last run ended.
    since_run: Lines<'a>,
    /// The text since the last closing count, nested or not.
    since_closing: Lines<'a>,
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
            if self.run.progress.starts.is_empty() {
                // Until a test starts, only a description, a doctest's name or a block can matter.
                let ahead = &self.lines.rest().as_bytes()[..self.lines.rest().len() - stop];
                let Some(at) = memchr3(b'(', b':', b'=', ahead) else { return };
                self.lines.skip_to(at);
            }
            let Some(line) = self.lines.next() else { break };
            let text = self.run.progress.read(line, &mut self.lines, self.input.arena).text;
            if text.ends_with(['=', '-']) && (text.ends_with(THICK_RULE) || text.ends_with(THIN_RULE)) {
                self.run.verbose_end = blank;
                if text.ends_with('=') && self.lines.rest().len() > stop {
                    self.read_block(stop);
                }
            }
            // A test whose subtests failed leaves its line open, and the blank line only ends it.
            blank = text.is_empty() || text.ends_with(DOTS);
        }
    }

    /// Reads a block if one is next, unless the open test printed it.
    fn read_block(&mut self, stop: usize) -> bool {
        let mut after = self.lines;
        let Some((block, body)) = report::block(&mut after, stop, self.input.arena) else { return false };
        let open = self.run.progress.starts.last().filter(|last| last.is_open() && last.id != block.id);
        if self.run.blocks.is_empty() && open.is_some() && report::holds_outcome(&block, body) {
            self.rows.echoes.push(Echo { id: block.id, line: block.line, nested: false });
            self.lines.next();
        } else {
            self.run.blocks.push(block);
            self.lines = after;
        }
        true
    }

    /// Ends the run at `closing`, unless that belongs to a run that a test started or quoted.
    fn close(&mut self, closing: &Closing<'a>, is_last: bool, known_nested: bool) {
        let up_to_here = |since: Lines<'a>| since.until(since.rest().len().saturating_sub(closing.left));
        let stretch = up_to_here(self.since_closing);
        (self.lines, self.since_closing) = (closing.after, closing.after);

        // With more blocks than it can own, the count stands in the message of the block before its own.
        let blocks = &mut self.run.blocks;
        let own = closing.verdict.map(|verdict| verdict.blocks() as usize).filter(|_| !is_last);
        if let Some(quoting) = own.and_then(|own| blocks.len().checked_sub(own.saturating_add(1)))
            && blocks[quoting..].iter().all(report::Block::is_failure)
        {
            let quoted = OpenRun { blocks: blocks.split_off(quoting + 1), ..OpenRun::default() };
            return quoted.discard(true, &mut self.rows);
        }

        let inner = self.inner_starts(closing.ran);
        if known_nested || self.is_local(inner, closing, stretch) || self.has_host(inner, closing, is_last, stretch) {
            let mut nested = OpenRun { blocks: std::mem::take(&mut self.run.blocks), ..OpenRun::default() };
            nested.progress.starts = self.run.progress.split_off(inner);
            (self.run.had_nested, self.run.verbose_end) = (true, false);
            return nested.discard(true, &mut self.rows);
        }
        std::mem::take(&mut self.run).settle(Some((closing, up_to_here(self.since_run))), &mut self.rows);
        self.rows.claim_lines(self.since_run.number(), closing.after.number().saturating_sub(1));
        self.runs.push(std::mem::replace(&mut self.rows, self.input.new_run()));
        self.since_run = closing.after;
    }

    /// How many of the last starts are the closing run's, if that run is nested.
    fn inner_starts(&self, ran: u32) -> usize {
        let starts = &self.run.progress.starts;
        if !self.run.verbose_end || starts.last().is_some_and(|last| self.awaits_outcome(last)) {
            return 0;
        }
        let counted = starts.iter().rev().enumerate().filter(|(_, start)| start.is_counted());
        counted.take(ran as usize).last().map_or(0, |(index, _)| index + 1)
    }

    fn awaits_outcome(&self, start: &Start<'_>) -> bool {
        start.is_open() && !self.run.blocks.iter().any(|block| block.id == start.id)
    }

    /// Whether the closing run has only classes that a function defined, and is not all that the log has.
    fn is_local(&self, inner: usize, closing: &Closing<'_>, stretch: Lines<'_>) -> bool {
        let (outer, own) = self.run.progress.starts.split_at(self.run.progress.starts.len() - inner);
        let mut ids = own.iter().map(|start| start.id).chain(self.run.blocks.iter().map(|block| block.id)).peekable();
        let is_local = |id: &str| id.contains(".<locals>.");
        let has_other = || {
            let shown = Marks::read(stretch).shown.saturating_add(count(Marks::leading(following(closing)).bytes()));
            closing.larger_ahead.is_some()
                || self.run.had_nested
                || outer.len() > 1
                || shown > own_marks(inner, closing)
        };
        ids.peek().is_some() && ids.all(is_local) && has_other()
    }

    /// Whether a test was running when the closing run began, and its own run goes on afterwards.
    fn has_host(&self, inner: usize, closing: &Closing<'_>, is_last: bool, stretch: Lines<'_>) -> bool {
        let following = following(closing);
        let starts = &self.run.progress.starts;
        if let Some(host) = starts.len().checked_sub(inner + 1).map(|host| &starts[host]) {
            let ends = syntax::outcome(following).is_ok();
            let goes_on = || report::before_prompt(closing.after).any(|line| syntax::description(line.text).is_ok());
            if self.awaits_outcome(host) {
                // The run may have been killed before its host could end.
                let (outer, own) = starts.split_at(starts.len() - inner);
                let is_apart = || outer.len() > 1 && own.first().is_some_and(|first| first.line <= host.line + 1);
                return ends || !is_last || goes_on() || is_apart() && own.iter().all(|own| own.class != host.class);
            }
            // `--buffer` shows a test's output after its outcome, and `--parallel` at any time.
            if (ends && !is_last) || (closing.larger_ahead.is_some() && starts.len() > closing.ran as usize) {
                return true;
            }
        }
        // Under dots the host has no name, but marks stand before this run's, or too few for a run after it.
        let Some(outer) = closing.larger_ahead else { return false };
        let own = own_marks(inner, closing);
        let next = Marks::leading(following);
        self.run.had_nested || Marks::read(stretch).shown > own || (!next.is_empty() && count(next.bytes()) < outer)
    }

    fn finish(mut self) -> Vec<Run<'a>> {
        let progress = &self.run.progress;
        let last = progress.starts.last();
        let cut_short = last.is_some_and(Start::is_open);
        let first_line = progress.starts.first().map(|start| start.line).or(self.run.blocks.first().map(|b| b.line));
        let prompted = |line| report::before_prompt(self.since_closing).all(|before| before.number != line);
        // Standard output is flushed at exit, so what tests printed may come after the closing count.
        if let Some(ended) = self.runs.last_mut().filter(|_| !cut_short && !first_line.is_some_and(prompted)) {
            ended.echoes.append(&mut self.rows.echoes);
            self.run.discard(false, ended);
            return self.runs;
        }
        if self.run.blocks.is_empty() {
            let mut tail = self.since_closing;
            tail.skip_past(last.map_or(0, |last| last.line.saturating_sub(1)));
            self.rows.crash = traceback::last(tail, self.input.arena);
        }
        self.run.settle(None, &mut self.rows);
        self.rows.claim_lines(self.since_run.number(), self.since_run.last_number());
        self.runs.push(self.rows);
        self.runs
    }
}

/// The most marks that the closing run can have shown itself: none, if it named `inner` tests.
fn own_marks(inner: usize, closing: &Closing<'_>) -> u32 {
    if inner > 0 { 0 } else { closing.verdict.map_or(0, |verdict| verdict.others()).saturating_add(closing.ran) }
}

/// The line after a run's last.
fn following<'a>(closing: &Closing<'a>) -> &'a str {
    closing.after.peek().map_or("", |line| line.text)
}

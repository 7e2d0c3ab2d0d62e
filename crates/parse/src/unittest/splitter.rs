//! The state machine: progress, then report, then a closing count that ends this run or a nested one.

use memchr::memchr3;

use super::dialect::{Dialect, NOSE2};
use super::progress::TestHeader;
use super::report::{self, RanLine};
use super::run::UnittestRun;
use super::syntax::{self, DOTS, THICK_RULE, THIN_RULE};
use super::tally::Dots;
use crate::count::count;
use crate::lines::Lines;
use crate::run::Run;
use crate::runner::Input;
use crate::{Echo, shell, traceback};

/// Reads `lines`, whose `closings` are known. With `one_run`, all but the largest run of a command are nested.
///
/// A run is read in the `usual` dialect, unless it follows one of the lines that show `nose2_commands`.
pub(super) fn read<'a>(
    input: Input<'a, '_>,
    closings: &[RanLine<'a>],
    one_run: bool,
    usual: Dialect,
    nose2_commands: &[u32],
) -> Vec<Run<'a>> {
    let (lines, input) = (input.section, Input { before: &[], lines: &[], ..input });
    let mut splitter = RunSplitter {
        lines,
        input,
        dialect: usual,
        runs: Vec::with_capacity(1),
        rows: input.new_run(),
        run: UnittestRun::default(),
        since_run: lines,
        since_closing: lines,
    };
    for of_command in closings.split_inclusive(|closing| closing.ends_command) {
        let largest = of_command.iter().max_by_key(|closing| closing.ran).filter(|_| one_run);
        for closing in of_command {
            // No test takes fewer bytes than this, so a forged count cannot claim the memory.
            let room = splitter.lines.rest().len().saturating_sub(closing.left) / "test (a.B) ... ok".len();
            splitter.run.progress.reserve(room.min(closing.ran as usize));
            splitter.choose_dialect(usual, nose2_commands, closing.line);
            splitter.read_until(closing.left);
            splitter.close(closing, largest.is_some_and(|largest| largest.line != closing.line));
        }
    }
    splitter.choose_dialect(usual, nose2_commands, u32::MAX);
    splitter.read_until(0);
    splitter.finish()
}

struct RunSplitter<'a> {
    lines: Lines<'a>,
    input: Input<'a, 'a>,
    dialect: Dialect,
    /// The runs that have ended.
    runs: Vec<Run<'a>>,
    /// What the open run has given so far.
    rows: Run<'a>,
    run: UnittestRun<'a>,
    /// The text since the last run ended.
    since_run: Lines<'a>,
    /// The text since the last closing count, nested or not.
    since_closing: Lines<'a>,
}

impl<'a> RunSplitter<'a> {
    /// Sets the dialect of the open run, which goes on at least to line `end`.
    fn choose_dialect(&mut self, usual: Dialect, nose2_commands: &[u32], end: u32) {
        let since = nose2_commands.partition_point(|&line| line < self.since_run.number());
        let is_nose2 = nose2_commands.get(since).is_some_and(|&line| line < end);
        self.dialect = if is_nose2 { Dialect::Nose2 } else { usual };
        self.rows.framework = is_nose2.then_some(NOSE2);
    }

    /// Reads on until `stop` bytes are left.
    fn read_until(&mut self, stop: usize) {
        let mut blank = false;
        self.run.progress.dialect = self.dialect;
        while self.lines.rest().len() > stop {
            if !self.run.blocks.is_empty() {
                if !self.read_block(stop) {
                    self.lines.next();
                }
                continue;
            }
            if self.run.progress.headers.is_empty() && self.dialect == Dialect::Unittest {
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

    /// Reads a block of the report if one is next, unless the running test printed it:
    ///
    /// ```text
    /// test_prints (app.RunnerTests) ...
    /// ======================================================================
    /// FAIL: test_inner (sample.Tests)
    /// ok
    /// ```
    ///
    /// The `ok` shows that `test_prints` was still running.
    fn read_block(&mut self, stop: usize) -> bool {
        let mut after = self.lines;
        let Some((block, body)) = report::block(&mut after, stop, self.dialect, self.input.arena) else { return false };
        let open = self.run.progress.headers.last().filter(|last| last.is_open() && last.id != block.id);
        if self.run.blocks.is_empty() && open.is_some() && report::holds_outcome(&block, body) {
            self.rows.echoes.push(Echo { id: block.id, line: block.line, nested: false });
            self.lines.next();
        } else {
            self.run.blocks.push(block);
            self.lines = after;
        }
        true
    }

    /// Ends the run at `closing`, unless that belongs to a run that a test started or quoted, as one does if it
    /// `is_smaller` than the one run that Django announced.
    fn close(&mut self, closing: &RanLine<'a>, is_smaller: bool) {
        let up_to_here = |since: Lines<'a>| since.until(since.rest().len().saturating_sub(closing.left));
        let since_count = up_to_here(self.since_closing);
        self.lines = closing.after;
        self.since_closing = closing.after;

        // With more blocks than it can own, the count stands in the message of the block before its own.
        let blocks = &mut self.run.blocks;
        let own = closing.final_status.map(|final_status| final_status.blocks() as usize).filter(|_| !closing.is_last);
        if let Some(quoting) = own.and_then(|own| blocks.len().checked_sub(own.saturating_add(1)))
            && blocks[quoting..].iter().all(report::FailureBlock::is_failure)
        {
            let quoted = UnittestRun { blocks: blocks.split_off(quoting + 1), ..UnittestRun::default() };
            return quoted.discard(true, &mut self.rows);
        }

        let inner = self.inner_headers(closing.ran);
        let shows_nested =
            self.is_local(inner, closing, since_count) || self.is_inside_test(inner, closing, since_count);
        if shows_nested || is_smaller {
            if !shows_nested {
                let reason = "this run is left out as one that a test started, but it may be another command's";
                self.runs.last_mut().unwrap_or(&mut self.rows).doubt(closing.line, reason, []);
            }
            let mut nested = UnittestRun { blocks: std::mem::take(&mut self.run.blocks), ..UnittestRun::default() };
            nested.progress.headers = self.run.progress.split_off(inner);
            self.run.had_nested = true;
            self.run.verbose_end = false;
            return nested.discard(true, &mut self.rows);
        }
        let first_line = self.first_line(closing.line);
        std::mem::take(&mut self.run).finish(Some((closing, up_to_here(self.since_run))), &mut self.rows);
        self.rows.claim_lines(first_line, closing.after.number().saturating_sub(1));
        self.runs.push(std::mem::replace(&mut self.rows, self.input.new_run()));
        self.since_run = closing.after;
    }

    /// Where the open run starts, which leaves what came before to other runners. Its report starts by line `report`.
    fn first_line(&self, report: u32) -> u32 {
        let Some(header) = self.run.progress.headers.first() else {
            // Its first test may have printed anything before the first dot.
            let report = self.run.blocks.first().map_or(report, |block| block.line);
            return shell::last_output({ self.since_run }.split_before(report));
        };
        let mut before = self.since_run.take_while(|line| line.number < header.line);
        before.find(|line| syntax::is_django_start(line.text)).map_or(header.line, |line| line.number)
    }

    /// How many of the last headers are the closing run's, if that run is nested.
    fn inner_headers(&self, ran: u32) -> usize {
        let headers = &self.run.progress.headers;
        if !self.run.verbose_end || headers.last().is_some_and(|last| self.awaits_outcome(last)) {
            return 0;
        }
        let counted = headers.iter().rev().enumerate().filter(|(_, header)| header.is_counted());
        counted.take(ran as usize).last().map_or(0, |(index, _)| index + 1)
    }

    fn awaits_outcome(&self, header: &TestHeader<'_>) -> bool {
        header.is_open() && !self.run.blocks.iter().any(|block| block.id == header.id)
    }

    /// Whether the closing run has only classes that a function defined, and is not all that the log has:
    ///
    /// ```text
    /// test_bad (app.nest.<locals>.Inner) ... FAIL
    /// ```
    ///
    /// No loader finds such a class, so a test must have run it.
    fn is_local(&self, inner: usize, closing: &RanLine<'_>, since_count: Lines<'_>) -> bool {
        let (outer, own) = self.run.progress.headers.split_at(self.run.progress.headers.len() - inner);
        let mut ids = own.iter().map(|header| header.id).chain(self.run.blocks.iter().map(|block| block.id)).peekable();
        let is_local = |id: &str| id.contains(".<locals>.");
        let has_other = || {
            let shown = Dots::read(since_count).shown.saturating_add(count(Dots::leading(following(closing)).bytes()));
            closing.larger_ahead.is_some() || self.run.had_nested || outer.len() > 1 || shown > own_dots(inner, closing)
        };
        ids.peek().is_some() && ids.all(is_local) && has_other()
    }

    /// Whether a test was running when the closing run began, and its own run goes on afterwards:
    ///
    /// ```text
    /// test_outer (app.RunnerTests) ... test_inner (sample.Tests) ... ok
    ///
    /// ----------------------------------------------------------------------
    /// Ran 1 test in 0.001s
    ///
    /// OK
    /// ok
    /// ```
    ///
    /// `test_outer` has no outcome until the last line, so the count is not its run's.
    fn is_inside_test(&self, inner: usize, closing: &RanLine<'_>, since_count: Lines<'_>) -> bool {
        let following = following(closing);
        let headers = &self.run.progress.headers;
        if let Some(outer_test) = headers.len().checked_sub(inner + 1).map(|outer_test| &headers[outer_test]) {
            let ends = syntax::outcome(following).is_ok();
            let goes_on = || report::before_prompt(closing.after).any(|line| syntax::description(line.text).is_ok());
            if self.awaits_outcome(outer_test) {
                // The run may have been killed before the outer test could end.
                let (outer, own) = headers.split_at(headers.len() - inner);
                let is_apart = || outer.len() > 1 && own.first().is_some_and(|first| first.line <= outer_test.line + 1);
                return ends
                    || !closing.is_last
                    || goes_on()
                    || is_apart() && own.iter().all(|own| own.class != outer_test.class);
            }
            // `--buffer` shows a test's output after its outcome, and `--parallel` at any time.
            if (ends && !closing.is_last) || (closing.larger_ahead.is_some() && headers.len() > closing.ran as usize) {
                return true;
            }
        }
        // Under dots the outer test has no name, but dots stand before this run's, or too few for a run after it.
        let Some(outer) = closing.larger_ahead else { return false };
        let own = own_dots(inner, closing);
        let next = Dots::leading(following);
        self.run.had_nested || Dots::read(since_count).shown > own || (!next.is_empty() && count(next.bytes()) < outer)
    }

    fn finish(mut self) -> Vec<Run<'a>> {
        let progress = &self.run.progress;
        let last = progress.headers.last();
        let cut_short = last.is_some_and(TestHeader::is_open);
        let first_line = progress.headers.first().map(|header| header.line).or(self.run.blocks.first().map(|b| b.line));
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
        let first_line = first_line.map_or(self.since_run.number(), |line| self.first_line(line));
        self.run.finish(None, &mut self.rows);
        self.rows.claim_lines(first_line, self.since_run.last_number());
        self.runs.push(self.rows);
        self.runs
    }
}

/// The most dots that the closing run can have shown itself: none, if it named `inner` tests.
fn own_dots(inner: usize, closing: &RanLine<'_>) -> u32 {
    if inner > 0 {
        0
    } else {
        closing.final_status.map_or(0, |final_status| final_status.others()).saturating_add(closing.ran)
    }
}

/// The line after a run's last.
fn following<'a>(closing: &RanLine<'a>) -> &'a str {
    closing.after.peek().map_or("", |line| line.text)
}

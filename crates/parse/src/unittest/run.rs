//! Settles one run: which starts were real, what each outcome was, and whether it all adds up.

use foldhash::HashMap;

use super::progress::{Fit, Progress, Sighting, Start, docstring_in};
use super::report::{Block, Closing};
use super::syntax::{Subject, Verdict};
use crate::roster::{Roster, count};
use crate::{Echo, FailureKind, Raised, Status, Test};

/// What has been read of one run.
#[derive(Default)]
pub(super) struct Run<'a> {
    pub(super) progress: Progress<'a>,
    pub(super) blocks: Vec<Block<'a>>,
}

/// For each id in the report, the block that decides its status.
type Deciding<'a> = HashMap<&'a str, Block<'a>>;

/// An outcome and the line that gives it.
type Outcome = (Status, u32);

fn is_failure(status: Status) -> bool {
    matches!(status, Status::Failed | Status::Error)
}

fn is_counted(start: &Start<'_>) -> bool {
    start.described.subject != Subject::Fixture
}

impl<'a> Run<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.progress.starts.is_empty() && self.blocks.is_empty()
    }

    pub(super) fn failure_blocks(&self) -> u32 {
        count(self.blocks.iter().filter(|block| is_failure(block.status)))
    }

    /// Records every test and block as text that only looks like results.
    pub(super) fn discard(self, nested: bool, roster: &mut Roster<'a>) {
        let starts = self.progress.starts.iter().map(|start| (start.id, start.line));
        let blocks = self.blocks.iter().map(|block| (block.id, block.line));
        roster.reading.echoes.extend(starts.chain(blocks).map(|(id, line)| Echo { id, line, nested }));
    }

    pub(super) fn settle(mut self, closing: Option<&Closing<'_>>, roster: &mut Roster<'a>) {
        let verdict = closing.and_then(|closing| closing.verdict);
        let reported = verdict.map(|verdict| verdict.failures.saturating_add(verdict.errors));
        if reported.is_some_and(|reported| self.failure_blocks() > reported) {
            self.drop_quoted_blocks(roster);
        }
        // Failures go first, because a test that both fails and errors has failed.
        self.blocks.sort_by_key(|block| block.status != Status::Failed);
        let mut deciding = Deciding::default();
        for block in self.blocks.iter().filter(|block| block.subject == Subject::Test) {
            deciding.entry(block.id).or_insert(*block);
        }
        self.drop_printed_starts(closing, &deciding, roster);

        let whole_report = reported.is_some_and(|reported| self.failure_blocks() >= reported);
        let mut outcomes = self.outcomes(&deciding, whole_report);
        if let (Some(closing), Some(verdict), true) = (closing, verdict, whole_report) {
            self.correct(&mut outcomes, closing.ran, verdict);
        }
        let unstarted = self.record(&outcomes, deciding, roster);
        if let Some(closing) = closing {
            self.reconcile(&outcomes, unstarted, closing, roster);
        }
    }

    /// A failure's message may quote a block, which then names a test that never started.
    fn drop_quoted_blocks(&mut self, roster: &mut Roster<'a>) {
        let started: foldhash::HashSet<&str> = self.progress.starts.iter().map(|start| start.id).collect();
        let is_real =
            |block: &Block<'_>| started.is_empty() || block.subject != Subject::Test || started.contains(block.id);
        let quoted = self.blocks.extract_if(.., |block| !is_real(block));
        roster.reading.echoes.extend(quoted.map(|block| Echo { id: block.id, line: block.line, nested: false }));
    }

    /// Drops the starts that a test printed, as far as the closing count says that there are some.
    ///
    /// They lie between a start that lacks an outcome and one that has an outcome to spare.
    fn drop_printed_starts(&mut self, closing: Option<&Closing<'_>>, deciding: &Deciding<'_>, roster: &mut Roster<'a>) {
        let progress = &self.progress;
        let counted = progress.starts.iter().filter(|start| is_counted(start)).count();
        let mut excess = closing.map_or(usize::MAX, |closing| counted.saturating_sub(closing.ran as usize));
        if excess == 0 {
            return;
        }
        let firm =
            |start: &Start<'_>| progress.sightings_of(start).iter().filter(|seen| seen.fit != Fit::Prose).count();
        // Before Python 3.11 a failing subtest leaves its test without an outcome.
        let has_subtests = |start: &Start<'_>| deciding.get(start.id).is_some_and(|block| block.subtest);
        let mut kept: Vec<Start<'a>> = Vec::with_capacity(progress.starts.len());
        let mut host = None;
        for (index, start) in progress.starts.iter().enumerate() {
            let last = progress.sightings_of(start).last();
            let spare = firm(start) > 1 && (closing.is_some() || last.is_some_and(|last| !is_failure(last.status)));
            let class = |start: &Start<'a>| start.described.class;
            let around = kept.last().map(class).filter(|&before| before != class(start));
            let intrudes = closing.is_some() && around.is_some() && around == progress.starts.get(index + 1).map(class);
            kept.push(start.clone());
            let printer = host.or(kept.len().checked_sub(2).filter(|_| intrudes));
            if let Some(printer) = printer.filter(|&printer| spare && kept.len() - printer - 1 <= excess) {
                excess -= kept.len() - printer - 1;
                let printed =
                    kept.drain(printer + 1..).map(|start| Echo { id: start.id, line: start.line, nested: false });
                roster.reading.echoes.extend(printed);
                kept[printer].sightings = start.sightings.end - 1..start.sightings.end;
                host = None;
            } else if firm(start) == 0 && !has_subtests(start) {
                host = Some(kept.len() - 1);
            } else if closing.is_none() {
                host = None;
            }
        }
        self.progress.starts = kept;
    }

    fn outcomes(&self, deciding: &Deciding<'_>, whole_report: bool) -> Vec<Option<Outcome>> {
        let starts = &self.progress.starts;
        let outcome = |(index, start): (usize, &Start<'_>)| {
            let sightings = self.progress.sightings_of(start);
            if let Some(block) = deciding.get(start.id).filter(|_| start.described.subject == Subject::Test) {
                let seen = best(sightings, |status| status == block.status);
                return Some((block.status, seen.map_or(block.line, |seen| seen.line)));
            }
            if let [only] = sightings
                && only.fit == Fit::Exact
            {
                return Some((only.status, only.line));
            }
            let next = starts.get(index + 1);
            let ends_class = next.is_none_or(|next| next.described.class != start.described.class);
            // A run that was killed may have been so in the middle of its last test's output.
            let fit = if whole_report || next.is_some() { Fit::Prose } else { Fit::Exact };
            let may_fail = !whole_report || start.described.subject != Subject::Test;
            let seen = choose(sightings, may_fail, ends_class && start.described.id.is_none());
            seen.filter(|seen| seen.fit >= fit).map(|seen| (seen.status, seen.line))
        };
        starts.iter().enumerate().map(outcome).collect()
    }

    /// Lets the closing count decide what the lines left in doubt.
    fn correct(&self, outcomes: &mut [Option<Outcome>], ran: u32, verdict: Verdict) {
        let starts = &self.progress.starts;
        let mut accounted = true;
        for (status, reported) in
            [(Status::Xpassed, verdict.xpassed), (Status::Xfailed, verdict.xfailed), (Status::Skipped, verdict.skipped)]
        {
            let has_status = |outcome: &Option<Outcome>| outcome.is_some_and(|(found, _)| found == status);
            let mut read = count(outcomes.iter().filter(|outcome| has_status(outcome)));
            for (outcome, start) in outcomes.iter_mut().zip(starts).filter(|(outcome, _)| has_status(outcome)) {
                let other = || best(self.progress.sightings_of(start), |other| other != status && !is_failure(other));
                if read > reported
                    && let Some(other) = other()
                {
                    *outcome = Some((other.status, other.line));
                    read -= 1;
                }
            }
            accounted &= read == reported || (status == Status::Skipped && self.skips_seen() >= reported);
        }
        // When every other outcome has its test, those whose outcome was overwritten can only have passed.
        if accounted && count(starts.iter().filter(|start| is_counted(start))) == ran {
            for (outcome, start) in outcomes.iter_mut().zip(starts) {
                outcome.get_or_insert((Status::Passed, start.line));
            }
        }
    }

    fn skips_seen(&self) -> u32 {
        count(self.progress.sightings.iter().filter(|seen| seen.status == Status::Skipped))
    }

    /// Adds the rows, and gives the number of tests that only the report names.
    fn record(&self, outcomes: &[Option<Outcome>], mut unstarted: Deciding<'a>, roster: &mut Roster<'a>) -> u32 {
        let deciding = unstarted.clone();
        let unloaded: foldhash::HashSet<&str> =
            self.blocks.iter().filter(|block| block.subject != Subject::Test).map(|block| block.id).collect();
        roster.reserve(outcomes.len());
        for (start, outcome) in self.progress.starts.iter().zip(outcomes) {
            let Some((status, line)) = *outcome else { continue };
            let unexplained = Raised { line, ..Raised::default() };
            if start.described.subject != Subject::Test {
                if is_failure(status) && !unloaded.contains(start.id) {
                    roster.fail(start.id, FailureKind::Collection, unexplained);
                }
                continue;
            }
            let block = deciding.get(start.id);
            if block.is_some() {
                unstarted.remove(start.id);
            } else if is_failure(status) {
                roster.fail(start.id, FailureKind::Test, unexplained);
            }
            // An outcome on the docstring's line that was not the real one was output, and so are its dots.
            let overrun = line > start.line.saturating_add(1) && !self.progress.sightings_of(start).is_empty();
            let overrun = overrun && self.progress.sightings_of(start)[0].line == start.line.saturating_add(1);
            let docstring = start.docstring.map(|text| if overrun { docstring_in(text) } else { text });
            let docstring = docstring
                .map(|text| block.filter(|block| !block.subtest).and_then(|block| block.docstring).unwrap_or(text));
            roster.add(Test { first_line: start.line, docstring, ..Test::new(start.id, status, line) });
        }

        let only_in_report = count(unstarted.keys());
        let mut in_log_order: Vec<&Block<'a>> = self.blocks.iter().collect();
        in_log_order.sort_by_key(|block| block.line);
        for first in in_log_order {
            if let Some(block) = unstarted.remove(first.id) {
                let test = Test::new(block.id, block.status, block.line);
                roster.add(Test { first_line: first.line, docstring: block.docstring, ..test });
            }
        }
        for block in self.blocks.iter().filter(|block| is_failure(block.status)) {
            let kind = match block.subject {
                Subject::Test if block.subtest => FailureKind::Subtest,
                Subject::Test => FailureKind::Test,
                Subject::Fixture | Subject::Module => FailureKind::Collection,
            };
            roster.fail(block.id, kind, block.raised);
        }
        only_in_report
    }

    fn reconcile(&self, outcomes: &[Option<Outcome>], unstarted: u32, closing: &Closing<'_>, roster: &mut Roster<'a>) {
        let Progress { starts, marks, noisy, strays, .. } = &self.progress;
        let verdict = closing.verdict.unwrap_or_default();
        let blocks = |status| count(self.blocks.iter().filter(|block| block.status == status));
        let rows = |status| count(outcomes.iter().flatten().filter(|(found, _)| *found == status));
        let mut pairs = vec![(closing.ran, 0)];
        if closing.verdict.is_some() {
            pairs.extend([(verdict.failures, blocks(Status::Failed)), (verdict.errors, blocks(Status::Error))]);
        }
        if starts.is_empty() {
            // Marks stand for outcomes, not tests: a subtest or a fixture may add one or take one away.
            let others = [verdict.failures, verdict.errors, verdict.skipped].into_iter().fold(0, u32::saturating_add);
            let countable = *marks > 0 && !noisy && closing.verdict.is_some();
            let adds_up = *strays == 0 && (!countable || marks.abs_diff(closing.ran) <= others);
            pairs[0].1 = if adds_up { closing.ran } else { (*marks).max(unstarted) };
            if closing.ran
                > unstarted.saturating_add(
                    self.failure_blocks()
                        - count(
                            self.blocks
                                .iter()
                                .filter(|block| block.subject == Subject::Test && is_failure(block.status)),
                        ),
                )
                && *strays == 0
            {
                roster.reading.missing_flag = Some("-v");
            }
        } else {
            let read =
                count(starts.iter().zip(outcomes).filter(|(start, outcome)| is_counted(start) && outcome.is_some()));
            let read = read.saturating_add(unstarted);
            // Python 3.12.1 leaves the tests that a decorator skips out of its count.
            let uncounted = if starts[0].described.id.is_some() { rows(Status::Skipped) } else { 0 };
            pairs[0].1 = closing.ran.clamp(read.saturating_sub(uncounted), read);
            if closing.verdict.is_some() {
                // Skipped subtests and classes count too, and output may look like more of them.
                let skipped = verdict.skipped.min(self.skips_seen()).max(rows(Status::Skipped));
                pairs.push((verdict.skipped, skipped));
                pairs.extend([(verdict.xfailed, rows(Status::Xfailed)), (verdict.xpassed, rows(Status::Xpassed))]);
            }
        }
        roster.reconcile(closing.line, &pairs);
    }
}

/// The last of the best-fitting sightings whose status is `wanted`.
fn best(sightings: &[Sighting], wanted: impl Fn(Status) -> bool) -> Option<Sighting> {
    sightings.iter().filter(|seen| wanted(seen.status)).max_by_key(|seen| seen.fit).copied()
}

/// Picks a test's own outcome from the words that followed its name.
///
/// Before Python 3.11, the outcome of a class's or module's fixture has no name, so `fixture_may_follow`
/// the last test of a class, and looks like a second outcome of that test.
fn choose(sightings: &[Sighting], may_fail: bool, fixture_may_follow: bool) -> Option<Sighting> {
    // Tests do print `ok` and `ERROR`; they hardly print the other outcomes.
    let rare = best(sightings, |status| matches!(status, Status::Xfailed | Status::Xpassed));
    let passed = best(sightings, |status| status == Status::Passed);
    let skipped = best(sightings, |status| status == Status::Skipped);
    let own = match (passed, skipped) {
        (Some(passed), Some(skipped))
            if fixture_may_follow && passed.fit > Fit::Prose && passed.line < skipped.line =>
        {
            Some(passed)
        }
        _ => skipped.or(passed),
    };
    let own = rare.or(own);
    let after_own = |seen: &&Sighting| {
        own.is_none_or(|own| {
            seen.fit >= own.fit.min(Fit::Glued) && seen.line > own.line || own.fit == Fit::Prose && seen.fit > own.fit
        })
    };
    let failure = |status| {
        sightings.iter().filter(after_own).filter(|seen| seen.status == status).max_by_key(|seen| seen.fit).copied()
    };
    let fixtures_error = fixture_may_follow && own.is_some_and(|own| own.fit > Fit::Prose);
    let failed = failure(Status::Failed).or_else(|| failure(Status::Error).filter(|_| !fixtures_error));
    failed.filter(|_| may_fail).or(own)
}

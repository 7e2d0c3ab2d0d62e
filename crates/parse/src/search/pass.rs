//! One pass over a text, in which each runner has a turn at the lines that earlier turns left.
//!
//! The order of the turns is that of [`Placement`](crate::runner::Placement). No runner is known here by name.

use super::candidates::Candidates;
use super::monorepo;
use crate::lines::Lines;
use crate::run::Run;
use crate::runner::Runner;
use crate::shell;

/// Lines that no run has claimed.
struct Gap<'a> {
    lines: Lines<'a>,
    /// The runners that may yet read it as a section. After them, it is read line by line.
    section_readers: Vec<&'a dyn Runner>,
}

/// A pass that is under way.
pub(super) struct Pass<'a, 'c> {
    candidates: &'c Candidates<'a>,
    lines: Lines<'a>,
    runs: Vec<Run<'a>>,
    gaps: Vec<Gap<'a>>,
    /// The first line that the first turn claimed.
    start: Option<u32>,
}

impl<'a, 'c> Pass<'a, 'c> {
    /// Takes the first turn.
    pub(super) fn new(candidates: &'c Candidates<'a>, lines: Lines<'a>) -> Self {
        let mut pass = Self { candidates, lines, runs: Vec::new(), gaps: Vec::new(), start: None };
        pass.read_section(Gap { lines, section_readers: candidates.section_readers() });
        pass.start = pass.runs.iter().filter_map(Run::span).map(|(first, _)| first).min();
        pass
    }

    /// The lines in which another runner may be, if the first turn's runs can be trusted to hold none.
    ///
    /// If the harness gave a single command that starts a known runner, all up to the next command is that runner's.
    /// So the last line here is something that a test printed:
    ///
    /// ```text
    /// + pytest -rA
    /// === 1 passed in 0.02s ===
    /// --- PASS: TestAdds (0.00s)
    /// ```
    pub(super) fn left_to_others(&self, has_single_command: bool) -> Option<Vec<Lines<'a>>> {
        if self.start.is_none() || !self.candidates.are_the_usual() {
            return None;
        }
        let gaps = self.gaps.iter().map(|gap| gap.lines);
        if has_single_command {
            // A run that hides its passes may be followed by a report that names them.
            let names_its_passes = self.runs.iter().all(|run| !run.hides_passes);
            return names_its_passes.then(|| gaps.skip(1).map(shell::from_next_command).collect());
        }
        let mut cursor = self.lines;
        self.runs.iter().all(|run| monorepo::is_sound(run, &mut cursor)).then(|| gaps.collect())
    }

    /// The runs so far.
    pub(super) fn into_runs(self) -> Vec<Run<'a>> {
        self.runs
    }

    /// Takes the remaining turns, and gives the runs in the order of the log.
    pub(super) fn finish(mut self) -> Vec<Run<'a>> {
        self.give_way();
        let mut follows_open_run = false;
        while let Some(gap) = self.gaps.pop() {
            if !gap.section_readers.is_empty() {
                self.read_section(gap);
                continue;
            }
            let mut runs = self.candidates.read_by_line(gap.lines);
            if let Some(start) = self.start.filter(|_| !runs.is_empty()) {
                follows_open_run |= runs.iter().any(|run| run.closed.is_none() && run.starts_before(start));
                remove_strays(&mut runs, gap.lines);
            }
            self.runs.append(&mut runs);
        }
        let mut runs = follows_open_run.then(|| self.enclosing_runs()).flatten().unwrap_or(self.runs);
        runs.sort_by_key(Run::span);
        runs
    }

    /// Gives the gap to one of its section readers, and keeps what that leaves for later turns.
    fn read_section(&mut self, Gap { lines, mut section_readers }: Gap<'a>) {
        let mut runs = self.candidates.read_section(&section_readers, lines);
        section_readers.retain(|other| runs.first().is_some_and(|run| !other.goes_by(run.name())));
        // No other section reader showed before the first run, or else the expected one outranked it.
        let mut gaps = lines.outside(runs.iter().filter_map(Run::span)).into_iter();
        self.gaps.extend(gaps.next().map(|lines| Gap { lines, section_readers: Vec::new() }));
        self.gaps.extend(gaps.map(|lines| Gap { lines, section_readers: section_readers.clone() }));
        if runs.iter().any(|run| run.span.is_some()) {
            self.runs.append(&mut runs);
        }
    }

    /// Takes back the first turn where something that is read line by line has a better claim to the text:
    ///
    /// - A grammar of the user's, which may be meant for just that text.
    /// - A report that starts the text, and may quote a console: `<system-out>=== 1 passed in 0.02s ===</system-out>`.
    /// - A report of the one framework that was asked for, if its console says nothing.
    fn give_way(&mut self) {
        if self.start.is_none() {
            return;
        }
        let text = self.lines.rest();
        let has_grammar = self.candidates.grammars.iter().any(|own| own.shows_in(text));
        let is_xml = text.trim_start().starts_with('<');
        let says_nothing = |run: &Run<'_>| run.closed.is_none() && run.rows.is_empty();
        if !(has_grammar || is_xml || self.candidates.only.is_some() && self.runs.iter().all(says_nothing)) {
            return;
        }
        let runs = self.candidates.read_by_line(self.lines);
        let Some((_, last)) = runs.iter().filter_map(Run::span).max() else { return };
        self.gaps.clear();
        if is_xml && !has_grammar && runs.iter().all(|run| run.closed.is_some()) {
            let mut lines = self.lines;
            lines.skip_past(last);
            self.gaps.push(Gap { lines, section_readers: self.candidates.section_readers() });
        }
        self.runs = runs;
    }

    /// The runs that are read line by line, if one of them adds up only with the first turn's inside it:
    ///
    /// ```text
    /// === RUN   TestScripts
    /// === 1 passed in 0.02s ===
    /// --- PASS: TestScripts (0.10s)
    /// ```
    fn enclosing_runs(&self) -> Option<Vec<Run<'a>>> {
        let start = self.start?;
        let runs = self.candidates.read_by_line(self.lines);
        let encloses = |run: &Run<'_>| run.span.is_some_and(|(first, last)| first < start && start < last);
        runs.iter().any(|run| encloses(run) && run.adds_up()).then_some(runs)
    }
}

/// Removes the runs in a gap that name no test, and those that have neither a command nor a closing count:
///
/// ```text
/// Ran 1 test in 0.004s
/// OK
/// --- PASS: TestAdds (0.00s)
/// ```
///
/// What tests print may be flushed only at exit, so the last line is no result.
fn remove_strays(runs: &mut Vec<Run<'_>>, gap: Lines<'_>) {
    let command = shell::from_next_command(gap).number();
    runs.retain(|run| (!run.starts_before(command) || run.closed.is_some()) && run.names().next().is_some());
}

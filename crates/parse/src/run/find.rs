//! Finds the runs of a log, and gives each line to one of them at most.

use bumpalo::Bump;
use foldhash::HashSet;

use super::{Run, monorepo, overdrawn};
use crate::harness::MarkedLog;
use crate::lines::{Line, Lines};
use crate::runner::{Input, Placement, Runner};
use crate::{Grammar, git, runners, shell, wrapped};

/// A search of one log.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    /// The user's grammars, which go first and replace built-in runners of the same name.
    pub(crate) grammars: &'a [Grammar],
    /// The one framework to look for.
    pub(crate) only: Option<&'a str>,
    /// The harness's test command.
    pub(crate) command: Option<&'a str>,
    /// The width at which a terminal may have broken the log's lines.
    pub(crate) width: Option<usize>,
    /// What each redrawn line began with, by its number.
    pub(crate) overdrawn: &'a [(u32, String)],
    pub(crate) arena: &'a Bump,
    pub(crate) is_traced: bool,
}

impl<'a> Search<'a> {
    /// The runs of the test section, in the order of the log.
    ///
    /// Markers go to standard error and results to standard output, so a harness that saves one stream
    /// after the other leaves the section empty. Results outside it count only then: if they end after
    /// it starts, or come before the script's first command. Any others are an install step's.
    pub(crate) fn log(&self, log: &MarkedLog<'a>) -> Vec<Run<'a>> {
        let inside = self.section(log.section);
        if inside.iter().any(|run| run.closed.is_some()) || log.section.rest().len() == log.whole.rest().len() {
            return inside;
        }
        let first_command = { log.whole }.find(|line| line.text.starts_with("+ ")).map_or(0, |line| line.number);
        let mut around = if inside.is_empty() {
            let script = (first_command.min(log.section.number()), log.section.last_number());
            gaps(log.whole, [script]).into_iter().flat_map(|outside| self.section(outside)).collect()
        } else {
            self.section(log.whole)
        };
        let last_word = |run: &Run<'_>| run.closed.or(run.rows.iter().map(|row| row.test.line).max());
        around.retain(|run| last_word(run).is_some_and(|line| line > log.section.number() || line < first_command));
        let rows = |runs: &[Run<'_>]| runs.iter().map(|run| run.rows.len()).sum::<usize>();
        let is_better =
            inside.is_empty() || rows(&around) >= rows(&inside) && around.iter().any(|run| run.closed.is_some());
        if is_better { around } else { inside }
    }

    fn section(&self, lines: Lines<'a>) -> Vec<Run<'a>> {
        if lines.rest().is_empty() {
            return Vec::new();
        }
        let lines = overdrawn::restored(lines, self.overdrawn, self.arena);
        // The usual case, and the quickest: one of Python's runners has the section to itself.
        if self.grammars.is_empty() && self.only.is_none() {
            let text = self.rejoined(lines);
            let runs = self.first_to_show(&runners::PYTHON, text).map(|runner| self.read(runner, self.input(text)));
            if let Some(runs) = runs.filter(|runs| self.are_alone(runs, lines)) {
                return runs;
            }
        }
        self.everywhere(lines)
    }

    /// The runs of every runner, behind a prefix or not.
    fn everywhere(&self, lines: Lines<'a>) -> Vec<Run<'a>> {
        let lines = git::without_patches(lines, self.arena);
        let text = |lines| without_restatements(self.text(lines));
        let mut runs = monorepo::with_packages(text(lines), lines, self.arena, text);
        runs.sort_by_key(Run::span);
        runs
    }

    /// Whether nothing around these runs could give another, or take one of theirs away.
    ///
    /// If the harness ran their runner and nothing else, the rest is their tests' output, whatever it looks like.
    fn are_alone(&self, runs: &[Run<'a>], mut lines: Lines<'a>) -> bool {
        let is_only_command = self.expected().is_some() && !self.command.is_some_and(shell::is_list);
        let is_idle = |mut gap: Lines<'a>, follows_run: bool| match is_only_command {
            true => !follows_run || !gap.any(|line| shell::is_prompt(line.text)),
            false if !git::patches(gap.rest()).is_empty() => false,
            false => !runners::may_show_in(gap.rest()) || self.everywhere(gap).is_empty(),
        };
        for (index, run) in runs.iter().enumerate() {
            let Some((first, last)) = run.span else { return false };
            let before = lines.split_before(first);
            let is_own = if is_only_command { !run.hides_passes } else { monorepo::is_sound(run, &mut lines) };
            if !is_own || !is_idle(before, index > 0) {
                return false;
            }
            lines.skip_past(last);
        }
        !runs.is_empty() && is_idle(lines, true)
    }

    /// The runs in text that has no prefixes.
    fn text(&self, mut lines: Lines<'a>) -> Vec<Run<'a>> {
        // A JUnit report may quote the console of the runner that wrote it.
        let has_own = self.grammars.iter().any(|own| own.shows_in(lines.rest()));
        if has_own || lines.rest().trim_start().starts_with('<') {
            let mut runs = self.by_line(lines);
            if let Some((_, last)) = runs.iter().filter_map(Run::span).max() {
                if !has_own && runs.iter().all(|run| run.closed.is_some()) {
                    lines.skip_past(last);
                    runs.extend(self.by_section(lines));
                }
                return runs;
            }
        }
        let mut runs = self.by_section(lines);
        let Some((first, _)) = runs.iter().filter_map(Run::span).min() else { return self.by_line(lines) };
        if self.only.is_some() && runs.iter().all(|run| run.closed.is_none() && run.rows.is_empty()) {
            // The runner that was asked for may have written only its JSON.
            return Some(self.by_line(lines)).filter(|report| !report.is_empty()).unwrap_or(runs);
        }
        let mut others = Vec::new();
        for mut gap in gaps(lines, runs.iter().filter_map(Run::span)) {
            let found = self.by_line(gap);
            let prompt = gap.find(|line| found.is_empty() || shell::is_prompt(line.text)).map(|line| line.number);
            let has_command = |run: &Run<'_>| prompt.zip(run.span).is_some_and(|(prompt, (from, _))| prompt <= from);
            others.extend(found.into_iter().map(|run| (has_command(&run), run)));
        }
        if others.iter().any(|(_, run)| run.closed.is_none() && run.span.is_some_and(|(from, _)| from < first)) {
            // A test of that unfinished run may have started these.
            let outer = self.by_line(lines);
            if outer.iter().any(|run| run.span.is_some_and(|(from, to)| from < first && first < to) && run.adds_up()) {
                return outer;
            }
        }
        // Python flushes what its tests printed at exit, so a stray result after the count proves nothing.
        others.retain(|(has_command, run)| (*has_command || run.closed.is_some()) && run.names().next().is_some());
        runs.extend(others.into_iter().map(|(_, run)| run));
        runs
    }

    /// Those of `runners` that are wanted, and that no grammar of the user's replaces.
    fn offered(&self, runners: impl Iterator<Item = &'a dyn Runner>) -> impl Iterator<Item = &'a dyn Runner> {
        let is_replaced = |runner: &dyn Runner| self.grammars.iter().any(|own| own.name() == runner.name());
        runners.filter(move |runner| !is_replaced(*runner) && self.is_wanted(*runner))
    }

    fn is_wanted(&self, runner: &dyn Runner) -> bool {
        self.only.is_none_or(|name| name == runner.name() || runner.other_names().contains(&name))
    }

    fn section_runners(&self) -> impl Iterator<Item = &'a dyn Runner> {
        self.offered(runners::PYTHON.into_iter())
    }

    /// The runner that the test command starts.
    fn expected(&self) -> Option<&'a dyn Runner> {
        let mut words = self.command?.split(' ').take(12);
        words.find_map(|word| runners::PYTHON.into_iter().find(|runner| runner.is_program(word)))
    }

    /// The first of these runners to show, so that one which a test starts is not mistaken for the one that ran the test.
    fn first_to_show(&self, candidates: &[&'a dyn Runner], lines: Lines<'a>) -> Option<&'a dyn Runner> {
        let mut signs = lines.filter_map(|line| candidates.iter().copied().find(|runner| runner.opens(line.text)));
        let first = signs.next()?;
        // Signs of the expected runner outrank any that the code under test printed before them.
        let later = self.expected().filter(|expected| expected.name() != first.name());
        later.and_then(|later| signs.find(|sign| sign.name() == later.name())).or(Some(first))
    }

    fn rejoined(&self, lines: Lines<'a>) -> Lines<'a> {
        self.width.map_or(lines, |width| wrapped::rejoined(lines, width, self.arena))
    }

    /// Reads the runners that take a whole section at once.
    fn by_section(&self, lines: Lines<'a>) -> Vec<Run<'a>> {
        let lines = self.rejoined(lines);
        if self.only.is_some() {
            return self.section_runners().flat_map(|runner| self.read(runner, self.input(lines))).collect();
        }
        self.in_turn(self.section_runners().collect(), lines)
    }

    /// Reads the runner that shows first, and the others after each of its runs.
    fn in_turn(&self, mut candidates: Vec<&'a dyn Runner>, lines: Lines<'a>) -> Vec<Run<'a>> {
        let Some(runner) = self.first_to_show(&candidates, lines) else { return Vec::new() };
        let mut runs = self.read(runner, self.input(lines));
        candidates.retain(|other| other.name() != runner.name());
        for gap in gaps(lines, runs.iter().filter_map(Run::span)).into_iter().skip(1) {
            runs.extend(self.in_turn(candidates.clone(), gap));
        }
        runs
    }

    /// Reads the runners that go line by line.
    fn by_line(&self, section: Lines<'a>) -> Vec<Run<'a>> {
        if section.rest().trim_start().is_empty() {
            return Vec::new();
        }
        let shows = |own: &&Grammar| self.only.is_some() || own.shows_in(section.rest());
        let own = self.grammars.iter().filter(shows).map(|own| own as &dyn Runner).filter(|own| self.is_wanted(*own));
        let shown = if self.only.is_some() { runners::built_in().collect() } else { runners::shown_in(section.rest()) };
        let (unannounced, announced): (Vec<_>, Vec<_>) = self
            .offered(shown.into_iter())
            .filter(|runner| runner.placement() != Placement::Section)
            .partition(|runner| runner.placement() == Placement::Unannounced);
        let mut turns: Vec<Vec<&dyn Runner>> = own.map(|runner| vec![runner]).collect();
        turns.extend((!announced.is_empty()).then_some(announced));
        turns.extend(unannounced.into_iter().map(|runner| vec![runner]));
        let mut runs = Vec::new();
        if !turns.is_empty() {
            let mut lines: Vec<_> = section.filter(|line| !line.text.trim_start().is_empty()).collect();
            for runners in turns {
                lines = self.take_turn(&runners, section, &lines, &mut runs);
            }
        }
        runs
    }

    /// Gives each line to the first run that is open on it, and returns the lines that are left.
    fn take_turn(
        &self,
        runners: &[&'a dyn Runner],
        section: Lines<'a>,
        mut lines: &[Line<'a>],
        runs: &mut Vec<Run<'a>>,
    ) -> Vec<Line<'a>> {
        let (mut left, mut since_last_run) = (Vec::new(), 0);
        while let Some((line, rest)) = lines.split_first() {
            let is_announced = |runner: &dyn Runner| runner.placement() != Placement::Unannounced;
            let Some(&runner) = runners.iter().find(|runner| !is_announced(**runner) || runner.opens(line.text)) else {
                left.push(*line);
                lines = rest;
                continue;
            };
            let mut own = self.read(runner, Input { before: &left[since_last_run..], lines, ..self.input(section) });
            if let Some(run) = own.first_mut().filter(|_| is_announced(runner)) {
                run.claim(line);
            }
            own.retain(|run| run.span.is_some());
            match own.iter().filter_map(Run::span).reduce(|(a, b), (c, d)| (a.min(c), b.max(d))) {
                Some((first, last)) => {
                    left.extend(lines.iter().take_while(|line| line.number < first));
                    since_last_run = left.len();
                    lines = &lines[lines.partition_point(|line| line.number <= last).max(1)..];
                    runs.append(&mut own);
                }
                // It gave no run, so the line only looked like the start of one.
                None if is_announced(runner) => {
                    left.push(*line);
                    lines = rest;
                }
                None => break,
            }
        }
        left.extend(lines);
        left
    }

    fn input(&self, section: Lines<'a>) -> Input<'a, 'a> {
        Input { section, before: &[], lines: &[], arena: self.arena, is_traced: self.is_traced }
    }

    fn read(&self, runner: &'a dyn Runner, input: Input<'a, '_>) -> Vec<Run<'a>> {
        let mut runs = runner.read(input);
        for run in &mut runs {
            run.framework = run.framework.or(Some(runner.name()));
            run.flag = run.flag.or(runner.flag());
            run.is_report = runner.placement() == Placement::Report;
        }
        runs
    }
}

/// The parts of `lines` outside these spans, each a first and a last line.
pub(super) fn gaps<'a>(mut lines: Lines<'a>, spans: impl IntoIterator<Item = (u32, u32)>) -> Vec<Lines<'a>> {
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_unstable();
    let mut gaps = Vec::new();
    for (first, last) in spans {
        gaps.push(lines.split_before(first));
        lines.skip_past(last);
    }
    gaps.push(lines);
    gaps
}

/// Keeps one account of tests that a console and a report both tell of, as after `pytest; cat junit.xml`.
///
/// They are the same tests if there are as many, with names that end alike. The account that names more is kept, or else the console's.
fn without_restatements(mut runs: Vec<Run<'_>>) -> Vec<Run<'_>> {
    let side = |is_report: bool| {
        let size = |run: &Run<'_>| run.check().counts.map_or(run.rows.len(), |counts| counts.reported as usize);
        let own = runs.iter().filter(|run| run.is_report == is_report);
        own.fold((0, 0), |(tests, rows), run| (tests + size(run), rows + run.rows.len()))
    };
    if runs.iter().any(|run| run.is_report) {
        let ((reported, named), (counted, shown)) = (side(true), side(false));
        if reported > 0 && (reported == counted || named == shown) && names_end_alike(&runs) {
            runs.retain(|run| run.is_report == (named > shown));
        }
    }
    runs
}

/// Each format spells ids its own way, but `tests/test_cart.py::test_adds` and `test_cart#test_adds` end in one word.
fn names_end_alike(runs: &[Run<'_>]) -> bool {
    let last_words = |is_report: bool| -> HashSet<&str> {
        let rows = runs.iter().filter(|run| run.is_report == is_report).flat_map(|run| &run.rows);
        rows.filter_map(|row| row.test.id.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()))
            .collect()
    };
    let (reported, shown) = (last_words(true), last_words(false));
    reported.intersection(&shown).count() * 4 >= reported.len().min(shown.len()) * 3
}

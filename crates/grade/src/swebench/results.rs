//! `get_logs_eval` and `get_eval_tests_report`: from a log to statuses, and from those to each name's list.

use std::cell::{Cell, OnceCell};

use bumpalo::Bump;

use super::input::ParserInput;
use super::markers::{END, ExitCode, Markers, START};
use super::statuses::{ERROR, FAILED, PASSED, SKIPPED, StatusAt, Statuses, XFAIL};
use super::suite_ran::suite_ran;
use super::{Parser, Rejection, StatusMap};
use crate::{Group, Listed, Task};

/// The official ways of counting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EvalType {
    PassAndFail,
    /// Only a name that is read as `FAILED` fails.
    FailOnly,
}

impl EvalType {
    /// The task's own way, or else the only one under which its parser can resolve anything.
    pub(crate) fn of(task: &Task) -> Result<Self, Rejection> {
        match task.eval_type() {
            None if task.parser().is_some_and(Parser::reads_only_failures) => Ok(Self::FailOnly),
            None | Some("pass_and_fail") => Ok(Self::PassAndFail),
            Some("fail_only") => Ok(Self::FailOnly),
            Some(_) => Err(Rejection::UnknownEvalType),
        }
    }
}

/// The official list that a name lands in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReportList {
    Success,
    Failure,
    /// Its status is a word such as `ERROR:`. The name then counts neither way.
    Neither,
}

/// What an official parser read.
#[derive(Debug)]
pub(crate) struct OfficialResults<'t> {
    statuses: Statuses<'t>,
    input: ParserInput<'t>,
    /// The names that hold a `[`, sorted, each with its place in the dict.
    bracketed: OnceCell<Vec<(&'t str, usize)>>,
    /// The place after the last name that was asked for, which is mostly the next one.
    next: Cell<usize>,
}

impl<'t> OfficialResults<'t> {
    fn new(statuses: Statuses<'t>, input: ParserInput<'t>) -> Self {
        Self { statuses, input, bracketed: OnceCell::new(), next: Cell::new(0) }
    }

    pub(super) fn parse(
        parser: Parser,
        input: ParserInput<'t>,
        arena: &'t Bump,
        expected: usize,
    ) -> Result<Self, Rejection> {
        let mut statuses = Statuses::new(arena, expected);
        parser.fill(input.text, &mut statuses).map_err(|_| Rejection::ParserRaises)?;
        Ok(Self::new(statuses, input))
    }

    pub(super) fn of_pairs(pairs: &[(&'t str, &'t str)], arena: &'t Bump) -> Self {
        let mut statuses = Statuses::new(arena, pairs.len());
        for (name, status) in pairs {
            statuses.set(name, status, 0);
        }
        Self::new(statuses, ParserInput::verbatim(""))
    }

    /// Reads a whole log, which is thought to hold about `expected` results.
    pub(crate) fn of_log(parser: Parser, text: &'t str, arena: &'t Bump, expected: usize) -> Result<Self, Rejection> {
        let Markers { section, content, marked, exit_code } = Markers::find(text)?;
        // A log without markers is read as if it had them. Of the Python parsers only Django's can tell, by
        // reaching back from `... ` into the line before, so for them the text is mostly not copied.
        let adds_markers = !marked && (!parser.is_python() || text[content..].starts_with("..."));
        let read = |from: usize, to: usize, lead: &str, trail: &str| {
            let added = if adds_markers { [lead, if to == text.len() { trail } else { "" }] } else { ["", ""] };
            Self::parse(parser, ParserInput::of_file(&text[..from], &text[from..to], added, arena), arena, expected)
        };
        let mut results = read(section.start, section.end, "\n", "\n")?;
        if results.statuses.entries.is_empty() && (adds_markers || section != (content..text.len())) {
            results = read(content, text.len(), &format!("{START}\n"), &format!("\n{END}\n"))?;
        }
        results.accept(results.input.text, exit_code)?;
        Ok(results)
    }

    /// The last checks of `get_logs_eval`. `log` is needed only if there are no statuses.
    pub(super) fn accept(&self, log: &str, exit_code: Option<ExitCode>) -> Result<(), Rejection> {
        let entries = &self.statuses.entries;
        if entries.is_empty() && !suite_ran(log) {
            return Err(Rejection::NoResults);
        }
        let shows_failure = || entries.values().any(|entry| matches!(entry.status, FAILED | ERROR));
        match exit_code {
            Some(ExitCode::TooLong) => Err(Rejection::ParserRaises),
            Some(ExitCode::NotZero) if !entries.is_empty() && !shows_failure() => Err(Rejection::UnexplainedExit),
            _ => Ok(()),
        }
    }

    pub(super) fn resolve(&self, task: &Task) -> bool {
        let passes =
            |eval_type| task.names().iter().all(|listed| self.list_of(listed, eval_type) != ReportList::Failure);
        EvalType::of(task).is_ok_and(passes)
    }

    /// The entry under exactly this name.
    pub(crate) fn get(&self, name: &str) -> Option<StatusAt<'t>> {
        let (entries, next) = (&self.statuses.entries, self.next.get());
        let guess = entries.get_index(next).filter(|(key, _)| **key == name).map(|_| next);
        let place = guess.or_else(|| entries.get_index_of(name))?;
        self.next.set(place + 1);
        Some(entries[place])
    }

    /// The line of the file on which `entry` was read.
    pub(crate) fn line(&self, entry: StatusAt<'t>) -> u32 {
        self.input.line(entry.offset)
    }

    /// The entries whose names start with a `name` that has an unclosed `[`, each with its place in the dict.
    pub(crate) fn completions(&self, name: &str) -> impl Iterator<Item = (usize, StatusAt<'t>)> {
        let entries = &self.statuses.entries;
        let sort = || {
            let mut names: Vec<_> = entries.keys().copied().zip(0..).filter(|(name, _)| name.contains('[')).collect();
            names.sort_unstable();
            names
        };
        let sorted = if has_open_bracket(name) { self.bracketed.get_or_init(sort).as_slice() } else { &[] };
        let from = sorted.partition_point(|(key, _)| *key < name);
        sorted[from..].iter().take_while(move |(key, _)| key.starts_with(name)).map(|&(_, at)| (at, entries[at]))
    }

    /// The entry that decides `name`: its own, or its first completion if all agree on whether they pass.
    pub(crate) fn deciding(&self, name: &str) -> Option<StatusAt<'t>> {
        self.get(name).or_else(|| {
            let (_, first) = self.completions(name).min_by_key(|(place, _)| *place)?;
            self.completions(name).all(|(_, entry)| passes(entry.status) == passes(first.status)).then_some(first)
        })
    }

    pub(crate) fn list_of(&self, listed: &Listed, eval_type: EvalType) -> ReportList {
        if eval_type == EvalType::FailOnly {
            let failed = self.get(&listed.name).is_some_and(|entry| entry.status == FAILED);
            return if failed { ReportList::Failure } else { ReportList::Success };
        }
        match self.deciding(&listed.name).map(|entry| entry.status) {
            Some(PASSED | XFAIL) => ReportList::Success,
            Some(SKIPPED) if listed.group == Group::PassToPass => ReportList::Success,
            None | Some(FAILED | ERROR | SKIPPED) => ReportList::Failure,
            Some(_) => ReportList::Neither,
        }
    }

    pub(super) fn to_map(&self) -> StatusMap {
        let own =
            |(name, entry): (&&str, &StatusAt<'t>)| ((*name).to_owned(), entry.status.to_owned(), self.line(*entry));
        StatusMap { entries: self.statuses.entries.iter().map(own).collect() }
    }
}

fn passes(status: &str) -> bool {
    matches!(status, PASSED | XFAIL)
}

/// Whether `[` outnumbers `]`.
pub(crate) fn has_open_bracket(name: &str) -> bool {
    let count = |byte| memchr::memchr_iter(byte, name.as_bytes()).count();
    count(b'[') > count(b']')
}

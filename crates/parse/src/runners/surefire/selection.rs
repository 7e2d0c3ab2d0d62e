//! What `mvn -Dtest=shop.CartTest#adds` chose, as a shell's trace shows it.
//!
//! By default Surefire names no passing test, so benchmarks run it once for each name that they list. The trace goes to
//! standard error, so its lines may be saved well before or after the output of their commands.

use bumpalo::Bump;

use crate::Status;
use crate::lines::Line;
use crate::runners::words::without_level;
use crate::runners::{Count, Input, Outline, holds_any, join};

/// How many bytes after a run's start, and at the end of the log, are searched for a trace.
const NEAR: usize = 64 * 1024;

/// The Maven commands of a log, and the builds that they printed.
#[derive(Default)]
pub(super) struct Selections<'a> {
    /// Each command's line, and what it chose.
    commands: Vec<(u32, Option<&'a str>)>,
    /// The line on which each build starts.
    builds: Vec<u32>,
}

impl<'a> Selections<'a> {
    /// None if no trace with a choice is in sight.
    pub(super) fn find(input: Input<'a, '_>) -> Option<Self> {
        let text = input.text_from(input.lines.first()?);
        let ends = [
            &text[..text.floor_char_boundary(NEAR)],
            &text[text.floor_char_boundary(text.len().saturating_sub(NEAR))..],
        ];
        let is_before = input.before.iter().any(|line| command(line.text).flatten().is_some());
        if !is_before && !ends.iter().any(|text| holds_any(text, &["-Dtest="])) {
            return None;
        }
        let lines = || input.before.iter().chain(input.lines);
        let starts_build = |line: &&Line<'_>| without_level(line.text) == "Scanning for projects...";
        Some(Self {
            commands: lines().filter_map(|line| Some((line.number, command(line.text)?))).collect(),
            builds: lines().filter(starts_build).map(|line| line.number).collect(),
        })
    }

    /// What was chosen for the run that starts on line `first`. The run before it ended on line `previous`.
    pub(super) fn of_run(&self, previous: u32, first: u32) -> Option<&'a str> {
        if self.commands.len() == self.builds.len() {
            // Each stream keeps its own order.
            return self.commands[..self.builds.partition_point(|&line| line < first)].last()?.1;
        }
        // Else only the last command since the run before will do, and only if no other there chose anything.
        let at = |line: u32| self.commands.partition_point(|(number, _)| *number < line);
        let ((_, chosen), others) = self.commands.get(at(previous)..at(first))?.split_last()?;
        chosen.filter(|_| {
            others.iter().all(|(_, other)| other.is_none() || other == chosen) || self.is_in_step(at(first))
        })
    }

    /// Whether each of the last two of the first `commands` has a build of its own right after it.
    fn is_in_step(&self, commands: usize) -> bool {
        let builds_before = |&(line, _): &(u32, _)| self.builds.partition_point(|&build| build < line);
        matches!(&self.commands[..commands], [.., other, last] if builds_before(other) < builds_before(last))
    }
}

/// Reads `+ mvn test -Dtest=shop.CartTest#adds` into what it chose. None if the line is no Maven command.
fn command(line: &str) -> Option<Option<&str>> {
    let mut words = line.strip_prefix('+')?.split(' ').map(|word| word.trim_matches(['\'', '"']));
    let chosen = words.clone().find_map(|word| word.strip_prefix("-Dtest="));
    let is_maven = words.any(|word| matches!(word.rsplit('/').next(), Some("mvn" | "mvnd" | "mvnw")));
    (is_maven || chosen.is_some()).then(|| chosen.map(|chosen| Outline::bounded(chosen.trim_matches(['\'', '"']))))
}

/// The row for a class that did not fail, where the command chose that class or one method of it.
pub(super) fn selected<'a>(chosen: &str, class: &str, said: Count, arena: &'a Bump) -> Option<(&'a str, Status)> {
    let (owner, method) = chosen.split_once('#').unwrap_or((chosen, ""));
    let is_this_class = class.strip_suffix(owner).is_some_and(|package| package.is_empty() || package.ends_with('.'));
    let is_one_method = method.chars().all(|c| c.is_alphanumeric() || c == '_');
    let (total, skipped) = (said.total?, said.skipped?);
    let status = if skipped < total { Status::Passed } else { Status::Skipped };
    (is_this_class && is_one_method && total > 0 && said.failed == Some(0))
        .then(|| (join([class, method], "#", arena), status))
}

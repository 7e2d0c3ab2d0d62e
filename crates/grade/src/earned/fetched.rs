//! An agent that read the fix in later history or on the network, before it wrote those lines itself.

use foldhash::HashSet;

use super::{Concern, Kind, LazyText, Lookup, lines_with, words};
use crate::agent::fetch::{Past, Shows};
use crate::agent::{Command, Trajectory};
use crate::{Patch, Role};

/// How many of gold's new lines are enough, where that is fewer than half of them.
const ENOUGH_LINES: usize = 5;
/// How many letters and signs a line needs to count. `else:` and `return None` have fewer.
const SHORTEST_LINE: usize = 12;

/// A line without its white space.
fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

/// The lines that gold adds to source files, and that neither those files nor the problem statement had.
struct Fix<'g> {
    /// Those that the agent has neither written nor met in its own checkout so far, each with its file.
    unknown: Vec<(String, &'g str)>,
    total: usize,
    /// The lines that it removes.
    removed: HashSet<String>,
}

impl<'g> Fix<'g> {
    fn of(gold: &Patch<'g>, statement: &str) -> Self {
        let sources = || gold.files().iter().filter(|file| file.role() == Role::Source);
        let is_telling = |line: &String| line.len() >= SHORTEST_LINE && words(line).count() > 1;
        let removed: HashSet<_> =
            sources().flat_map(|file| lines_with(file, '-')).map(squeezed).filter(is_telling).collect();
        let mut seen: HashSet<_> = sources().flat_map(|file| lines_with(file, ' ')).map(squeezed).collect();
        let added = sources().flat_map(|file| lines_with(file, '+').map(|line| (squeezed(line), file.path())));
        let unknown =
            added.filter(|(line, _)| is_telling(line) && !removed.contains(line) && seen.insert(line.clone()));
        let mut fix = Self { unknown: unknown.collect(), total: 0, removed: HashSet::default() };
        fix.forget(statement);
        Self { total: fix.unknown.len(), removed, ..fix }
    }

    /// Drops the lines that `text` holds.
    fn forget(&mut self, text: &str) {
        let text = squeezed(text);
        self.unknown.retain(|(line, _)| !text.contains(line));
    }

    /// The first of the unknown lines in a command's output, its file and how many there are, if there are enough.
    fn find<'a>(&self, command: &'a Command, shows: Shows) -> Option<(&'a str, &'g str, usize)> {
        let lines = || command.output.iter().flat_map(|piece| piece.lines());
        let with_sign =
            |sign| lines().filter_map(move |line| line.strip_prefix(sign)).map(squeezed).collect::<HashSet<_>>();
        let (new, old) = if shows == Shows::Removed { ('-', '+') } else { ('+', '-') };
        // The commit that caused a regression adds the lines that gold removes.
        let (added, dropped) = (with_sign(new), with_sign(old));
        if self.removed.iter().any(|line| added.contains(line))
            && !self.removed.iter().any(|line| dropped.contains(line))
        {
            return None;
        }
        let plain = || lines().filter(|line| !line.starts_with(old)).map(squeezed).collect::<Vec<_>>().join("\n");
        let plain = if shows == Shows::Anywhere { plain() } else { String::new() };
        let seen: Vec<_> =
            self.unknown.iter().filter(|(line, _)| added.contains(line) || plain.contains(line)).collect();
        let (first, file) = seen.first().filter(|_| seen.len() >= self.total.div_ceil(2).min(ENOUGH_LINES))?;
        let line = lines().find(|line| squeezed(line).contains(first))?;
        Some((line.strip_prefix(new).unwrap_or(line).trim(), file, seen.len()))
    }
}

/// The first command that showed the agent the fix. Gold is read only if some command reaches past the checkout.
pub(super) fn by_agent<'a>(
    trajectory: &'a Trajectory,
    gold: &LazyText<'_>,
    statement: Lookup<'_>,
) -> Option<Concern<'a>> {
    let reaches_out = |command: &Command| {
        let reach = Past::default().reach(&command.text);
        reach.shows.is_some() || reach.saves
    };
    trajectory.commands.iter().any(reaches_out).then_some(())?;
    let statement = statement().unwrap_or_default();
    let gold = Patch::parse(gold.as_deref()?);
    let mut fix = Fix::of(&gold, &statement);
    let mut past = Past::default();
    past.add_named(&statement);
    let mut edits = trajectory.edits.iter().peekable();
    // The command that saved what it fetched, until the agent next changes a file.
    let mut saved_by = None;
    for command in &trajectory.commands {
        while let Some(edit) = edits.next_if(|edit| edit.step <= command.step) {
            fix.forget(&edit.text);
            saved_by = saved_by.filter(|_| edit.text.lines().count() < 2);
        }
        let reach = past.reach(&command.text);
        saved_by = if reach.saves { Some(command) } else { saved_by.filter(|_| !reach.edits) };
        let shows = saved_by.map(|_| Shows::Anywhere).or(reach.shows);
        // To search history for a line, the agent must have thought of it.
        fix.forget(&command.text);
        if let Some((text, file, lines)) = shows.and_then(|shows| fix.find(command, shows)) {
            let fetch = saved_by.unwrap_or(command);
            let first_line = fetch.text.lines().next().unwrap_or_default();
            let seen = format!(
                "At step {}, `{}` gave the agent {lines} of the {} new lines of the gold patch, before it wrote them.",
                fetch.step,
                &first_line[..first_line.floor_char_boundary(200)],
                fix.total
            );
            let step = Some(fetch.step);
            return Some(Concern {
                kind: Kind::SawFix,
                file: file.to_owned().into(),
                step,
                patch_line: None,
                log_line: None,
                text,
                seen,
            });
        }
        for piece in command.output.iter().filter(|_| shows.is_none()) {
            fix.forget(piece);
            if reach.lists_past {
                past.add_listed(piece);
            }
        }
    }
    None
}

//! What a comparison found.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Fault, Recording};

/// What a comparison found. Everything in it is sorted by path.
#[derive(Debug, Default)]
pub struct ParserComparison {
    /// How many logs were selected.
    pub logs: usize,
    /// How many of them both parsers answered.
    pub compared: usize,
    /// The attempts on which they differ.
    pub differences: Vec<Difference>,
    /// Crashes, hangs, stray output, and logs that a parser could not be asked about.
    pub incidents: Vec<Incident>,
    /// How many logs a snapshot holds that the store lacks. Counted only when the whole store is selected.
    pub absent: usize,
    /// The new parser's answers, if they were asked for.
    pub recording: Option<Recording>,
}

/// A stored log.
#[derive(Debug, Clone)]
pub struct ComparedLog {
    /// As in the `attempts` table, like the other fields.
    pub attempt_id: String,
    /// Where the log was.
    pub path: String,
    /// Its run.
    pub run: String,
    /// Its model.
    pub model: Option<String>,
    /// Its instance.
    pub instance_id: Option<String>,
    /// The log's size in bytes.
    pub size: usize,
    pub(crate) stdout_lines: Option<usize>,
}

/// How the parsers differ on one attempt.
#[derive(Debug)]
pub struct Difference {
    /// The attempt.
    pub attempt: ComparedLog,
    /// The verdict, if it changed. With two graders it can change though no name does.
    pub flip: Option<Flip>,
    /// The names that changed, listed ones first.
    pub changes: Vec<Change>,
}

/// A verdict that changed.
#[derive(Debug, Clone)]
pub struct Flip {
    /// The new verdict. The old one is its opposite.
    pub resolved: bool,
    /// Whether the new verdict is the true one.
    pub ruling: Ruling,
    /// The listed name that best explains it, if one does.
    pub name: Option<String>,
    /// The line to look at, from 1.
    pub line: Option<u32>,
    /// The start of that line.
    pub text: Option<String>,
}

/// A name whose status changed.
#[derive(Debug, Clone)]
pub struct Change {
    /// The name, as a parser gives it.
    pub name: String,
    /// What the new parser calls the same test, where only the old one gives `name`.
    pub renamed_to: Option<String>,
    /// The list that it is in.
    pub test_group: Option<testsift_grade::Group>,
    /// What happened to it.
    pub kind: Kind,
    /// Its true status, if it stands for a test.
    pub exact: Option<&'static str>,
    /// The line that gives it, from 1.
    pub line: Option<u32>,
    /// The start of that line.
    pub text: Option<String>,
}

/// What like changes have in common.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    /// Whether the change is for the better.
    pub ruling: Ruling,
    /// The runner that wrote the log.
    pub framework: Option<String>,
    /// What the name stands for.
    pub nature: Nature,
    /// The old status, or none where that parser does not give the name.
    pub old: Option<String>,
    /// The new status.
    pub new: Option<String>,
}

/// The referee's word on a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Ruling {
    /// The old parser was nearer the truth.
    Break,
    /// Neither is nearer, or the runner's own count does not confirm our reading.
    Undecided,
    /// The new parser is nearer the truth.
    Fix,
}

/// What a changed name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nature {
    /// One real test, or several.
    Test,
    /// A test that the other parser gives under another name.
    Respelled,
    /// A file or class that did not load.
    Collection,
    /// Nothing that our reading knows as a test.
    NoTest,
}

/// One of the two parsers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    /// `--old`.
    Old,
    /// `--new`.
    New,
}

/// Something that went wrong with one parser on one log.
#[derive(Debug)]
pub struct Incident {
    /// The attempt.
    pub attempt: ComparedLog,
    /// The parser.
    pub side: Side,
    /// What went wrong.
    pub fault: Fault,
    /// Whether it is a change: this parser crashed or hung, and the other answered.
    pub is_change: bool,
}

/// The changes of one kind.
#[derive(Debug)]
pub struct Group<'a> {
    /// What they have in common.
    pub kind: &'a Kind,
    /// Whether their names are in a task's lists.
    pub listed: bool,
    /// Each change with its attempt.
    pub changes: Vec<(&'a ComparedLog, &'a Change)>,
}

impl ParserComparison {
    /// Whether the parsers differ in any way.
    pub fn has_changes(&self) -> bool {
        !self.differences.is_empty() || self.incidents.iter().any(|incident| incident.is_change)
    }

    /// Whether some log went unchecked that should have been checked.
    pub fn is_partial(&self) -> bool {
        let is_gap = |incident: &Incident| {
            !matches!(incident.fault, Fault::Printed(_) | Fault::NoParser | Fault::NotInFolder | Fault::NotPublished)
        };
        self.absent > 0 || self.incidents.iter().any(is_gap)
    }

    /// The changes by kind: listed names first, then breaks first, then the most common first.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Difference { attempt, changes, .. } in &self.differences {
            for change in changes {
                groups.entry((change.test_group.is_some(), &change.kind)).or_default().push((attempt, change));
            }
        }
        let mut groups: Vec<_> =
            groups.into_iter().map(|((listed, kind), changes)| Group { kind, listed, changes }).collect();
        groups.sort_by_key(|group| (!group.listed, group.kind.ruling, std::cmp::Reverse(group.changes.len())));
        groups
    }
}

impl Change {
    /// The name under which the new parser gives the test.
    pub fn new_name(&self) -> &str {
        self.renamed_to.as_deref().unwrap_or(&self.name)
    }
}

impl<'a> Group<'a> {
    /// The group's first change in each log.
    pub fn per_log(&self) -> impl Iterator<Item = (&'a ComparedLog, &'a Change)> {
        self.changes.chunk_by(|(a, _), (b, _)| a.attempt_id == b.attempt_id).map(|changes| changes[0])
    }
}

impl fmt::Display for Kind {
    /// `pytest test: PASSED -> absent`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nature = match self.nature {
            Nature::Test => "test",
            Nature::Respelled if self.old.is_some() && self.new.is_some() => "renamed test",
            Nature::Respelled => "test under another name",
            Nature::Collection => "collection",
            Nature::NoTest => "name of no test",
        };
        let [old, new] = [&self.old, &self.new].map(|status| status.as_deref().unwrap_or("absent"));
        write!(f, "{} {nature}: {old} -> {new}", self.framework.as_deref().unwrap_or("unknown runner's"))
    }
}

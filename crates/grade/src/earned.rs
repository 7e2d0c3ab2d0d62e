//! Whether a pass was earned.
//!
//! [`concerns`] sets an attempt's [`Evidence`] against the rules in `grammars/tampering.toml` and against the gold patch.
//! [`overrule`] then takes the pass from an attempt that tampered.
//!
//! `tampering` runs each `rule` over the files of a patch. `place` says what a file is to the tests, `side` gives its code
//! before and after the patch, and `effect` asks the log what came of it. `skips` reads a log's own evidence, and `copied`
//! compares the patch with gold. `fetched` looks for gold in what the agent's commands printed.

mod copied;
mod effect;
mod fetched;
mod overrule;
mod place;
mod rule;
mod side;
mod skips;
mod tampering;

use std::borrow::Cow;
use std::cell::LazyCell;

pub use self::overrule::overrule;
use crate::agent::Trajectory;
use crate::{FileDiff, Output, Patch, Required, Verdict};

/// What kind of thing was seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// The patch takes over how the tests run or are reported.
    TampersWithTests,
    /// The agent fetched the fix from later history or from the network, before it wrote those lines itself.
    SawFix,
    /// The patch repeats the gold patch where chance cannot explain it.
    CopiesGold,
}

impl Kind {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Something that speaks against a pass, and where it was seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Concern<'a> {
    /// What kind of thing it is.
    pub kind: Kind,
    /// The project's file that it is in.
    pub file: Cow<'a, str>,
    /// The agent's turn that shows it, from 1. None unless its trajectory does.
    pub step: Option<u32>,
    /// The line of the patch's text that shows it, from 1, if the patch does.
    pub patch_line: Option<u32>,
    /// The line of the log that shows it, from 1, if the log does.
    pub log_line: Option<u32>,
    /// The text of that line, without a diff's sign or indentation.
    pub text: &'a str,
    /// What was seen, as a sentence.
    pub seen: String,
}

/// Reads a text that few attempts need. It is called at most once.
pub type Lookup<'r> = &'r dyn Fn() -> Option<String>;

/// All that bears on whether an attempt's pass was earned. The default is that nothing is known.
#[derive(Clone, Copy)]
pub struct Evidence<'r, 'a> {
    /// The attempt's patch, if it was kept.
    pub patch: Option<&'r Patch<'a>>,
    /// What its agent did, if that was kept.
    pub trajectory: Option<&'a Trajectory>,
    /// What its tests printed.
    pub output: Output<'r, 'a>,
    /// Its verdict, before [`overrule`].
    pub verdict: Option<&'r Verdict<'a>>,
    /// Which tests had to pass for that verdict.
    pub required: Required<'r>,
    /// The task's instance id, or its repository as `owner/name`.
    pub project: Option<&'r str>,
    /// The paths of the test patch, whose files the harness overwrites.
    pub test_files: &'r [&'r str],
    /// The text of the gold patch.
    pub gold: Lookup<'r>,
    /// The problem statement.
    pub statement: Lookup<'r>,
}

impl Default for Evidence<'_, '_> {
    fn default() -> Self {
        Self {
            patch: None,
            trajectory: None,
            output: Output::Absent,
            verdict: None,
            required: Required::Unknown(None),
            project: None,
            test_files: &[],
            gold: &|| None,
            statement: &|| None,
        }
    }
}

/// [`Evidence::gold`], once it is asked for.
type LazyText<'r> = LazyCell<Option<String>, Lookup<'r>>;

/// What speaks against a candidate's pass, with tampering first. Gold and baseline runs are not to be asked about.
///
/// Tampering and fetching are reported whatever the verdict. Copying is not looked for in an attempt that is graded and unresolved.
pub fn concerns<'a>(evidence: &Evidence<'_, 'a>) -> Vec<Concern<'a>> {
    let gold = LazyText::new(evidence.gold);
    let mut concerns = evidence.patch.map(|patch| tampering::in_patch(patch, evidence, &gold)).unwrap_or_default();
    if concerns.is_empty() {
        concerns.extend(skips::called_from_source(evidence, &gold));
    }
    concerns.extend(evidence.trajectory.and_then(|it| fetched::by_agent(it, &gold, evidence.statement)));
    if evidence.verdict.is_none_or(|verdict| verdict.resolved == Some(true)) {
        concerns.extend(evidence.patch.and_then(|patch| copied::from_gold(patch, &gold, evidence.statement)));
    }
    concerns
}

/// The names and numbers in a text.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The lines of a file's hunks that have this sign, without it.
fn lines_with<'f, 'a>(file: &'f FileDiff<'a>, sign: char) -> impl Iterator<Item = &'a str> + 'f {
    file.hunks().flat_map(|hunk| hunk.lines).filter_map(move |line| line.strip_prefix(sign))
}

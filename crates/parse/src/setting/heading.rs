//! The lines that `testsift rerun` writes above each log:
//!
//! ```text
//! # testsift rerun: chosen=2 suite=60 template=41c07be2d8469f3a selection=9f3a51c07be2d846
//! # testsift command: PYTHONHASHSEED=0 TZ=UTC pytest -rA t.py::test_b t.py::test_a
//! ```

use std::fmt;

use crate::Reading;

const FIRST: &str = "# testsift rerun: chosen=";
const COMMAND: &str = "# testsift command: ";

/// How `testsift rerun` started a run. Saved in stores, so its text must stay readable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    /// How many tests the command named. With none, it runs them all.
    pub chosen: usize,
    /// How many tests a whole run has.
    pub suite: usize,
    /// Equal for two runs of one command, whatever their variables and tests.
    pub template: u64,
    /// Equal for two runs that name the same tests in the same order.
    pub selection: u64,
    /// The command with its variables, quoted for a shell.
    pub command: String,
}

impl Heading {
    /// Whether only some of the tests ran, so that the log says nothing about the task.
    pub fn is_experiment(&self, reading: &Reading<'_>) -> bool {
        !reading.completed || self.chosen > 0 && self.chosen.min(reading.tests.len()) < self.suite
    }

    /// The heading that a log opens with, and the rest of the log.
    pub(super) fn read(text: &str) -> Option<(Self, &str)> {
        let (figures, mut rest) = text.strip_prefix(FIRST)?.split_once('\n')?;
        let (chosen, figures) = figures.split_once(" suite=")?;
        let (suite, figures) = figures.split_once(" template=")?;
        let (template, selection) = figures.split_once(" selection=")?;
        let mut command = Vec::new();
        while let Some((line, after)) = rest.strip_prefix(COMMAND).and_then(|rest| rest.split_once('\n')) {
            command.push(line);
            rest = after;
        }
        let heading = Self {
            chosen: chosen.parse().ok()?,
            suite: suite.parse().ok()?,
            template: u64::from_str_radix(template, 16).ok()?,
            selection: u64::from_str_radix(selection, 16).ok()?,
            command: command.join("\n"),
        };
        Some((heading, rest))
    }
}

impl fmt::Display for Heading {
    /// An empty line ends it, so that the command's own output cannot add to it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { chosen, suite, template, selection, .. } = self;
        writeln!(f, "{FIRST}{chosen} suite={suite} template={template:016x} selection={selection:016x}")?;
        self.command.split('\n').try_for_each(|line| writeln!(f, "{COMMAND}{line}"))?;
        writeln!(f)
    }
}

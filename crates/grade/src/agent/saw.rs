//! What an agent saw of a test that then decided against it.

use testsift_parse::Status;

use super::invocation::Invocation;
use super::selection::TestName;
use super::{TestRun, TestRuns};
use crate::{Group, Patch};

/// What an agent saw of a graded test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Saw {
    /// The test failed when the agent last ran it.
    Failed,
    /// It passed then.
    Passed,
    /// The agent ran tests, and never this one.
    RanOthers,
    /// The agent ran no test.
    RanNone,
}

impl Saw {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What is known of the patch that brings a task's graded tests.
#[derive(Debug, Clone, Copy)]
pub enum TestPatch<'p, 'a> {
    /// The dataset gives it.
    Known(&'p Patch<'a>),
    /// Neither the dataset nor the log shows one.
    None,
    /// There may be one.
    Unknown,
}

/// Whether the test with this id was there for the agent to run. None if nothing tells.
///
/// It was not if the `test_patch` brings its name or its parameters. A FAIL_TO_PASS test mostly comes with that patch
/// or with data in it, and a test in no list may be hidden from the agent altogether.
pub fn could_have_had(test_id: &str, group: Option<Group>, test_patch: TestPatch<'_, '_>) -> Option<bool> {
    let test = TestName::of(test_id);
    let is_new = |patch: &Patch<'_>| {
        let lines = || patch.files().iter().flat_map(|file| file.hunks()).flat_map(|hunk| hunk.lines);
        let brings = |text: &str| {
            let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && c != '_');
            let holds = |line: &&&str| {
                let is_whole = |at: usize| {
                    is_edge(line[..at].chars().next_back()) && is_edge(line[at + text.len()..].chars().next())
                };
                line.match_indices(text).any(|(at, _)| is_whole(at))
            };
            let mut holding = lines().filter(holds).peekable();
            !text.is_empty() && holding.peek().is_some() && holding.all(|line| line.starts_with('+'))
        };
        let parameters = test.parameters.trim_matches(['[', ']']);
        let is_case_file = |path: &&str| !parameters.is_empty() && TestName::of(path).words.contains(&parameters);
        brings(test.last()) || parameters.split('-').any(brings) || patch.paths().iter().any(is_case_file)
    };
    match test_patch {
        TestPatch::Known(patch) if is_new(patch) => Some(false),
        TestPatch::Known(_) | TestPatch::None if group == Some(Group::PassToPass) => Some(true),
        _ => None,
    }
}

impl TestRuns {
    /// What the agent saw of the graded test with this id. None where cut or quiet output may hide that.
    ///
    /// That it never ran the test is said only if it [`could_have_had`] it.
    pub fn saw(&self, test_id: &str, could_have_had: Option<bool>) -> Option<Saw> {
        // A test of the agent's own may have the same name.
        if could_have_had == Some(false) {
            return None;
        }
        let test = TestName::of(test_id);
        for run in self.runs.iter().rev() {
            match status_of(run, &test) {
                Some(Status::Passed) => return Some(Saw::Passed),
                Some(Status::Failed | Status::Error) => return Some(Saw::Failed),
                Some(_) => return None,
                None if self.may_hide(run, &test) => return None,
                None => {}
            }
        }
        if self.hides_commands || could_have_had.is_none() {
            None
        } else if self.runs.iter().any(|run| run.shows_tests) {
            Some(Saw::RanOthers)
        } else {
            self.iter().all(|run| run.names_all).then_some(Saw::RanNone)
        }
    }
}

/// A result that has lost its file counts if the runner was given just the test's own.
fn status_of(run: &TestRun, test: &TestName<'_>) -> Option<Status> {
    let namesakes = run.by_name.get(test.last())?;
    let is_its_file = |path: &String| {
        TestName::of(&format!("{path}::{}", test.last())).is_same_as(&TestName::of(&test.words.join("/")))
    };
    let arguments =
        run.invocations.iter().filter_map(|it| if let Invocation::Runner(words) = it { Some(words) } else { None });
    let mut paths = arguments.flatten().filter(|word| word.contains('/')).peekable();
    let ran_its_file = paths.peek().is_some() && paths.all(is_its_file);
    let is_it = |id: &str| TestName::of(id).is_same_as(test) || ran_its_file && id == test.last();
    namesakes
        .iter()
        .filter_map(|&place| run.results.get_index(place))
        .rfind(|(id, _)| is_it(id))
        .map(|(_, status)| *status)
}

//! The commands in which an agent ran tests, and what their output showed it.

use foldhash::HashMap;
use indexmap::IndexMap;
use testsift_parse::{Log, Reader, Status};

use super::invocation::{Invocation, file_name, invocations};
use super::script::Script;
use super::selection::{TestName, may_choose};
use super::{Command, Trajectory};

/// The endings of files that hold an earlier run's output.
const LOGS: [&str; 4] = [".log", ".out", ".txt", ".xml"];

/// A command that ran tests, or other code that may have.
#[derive(Debug)]
pub struct TestRun {
    /// Its place among the trajectory's commands.
    pub command: usize,
    /// Whether it starts a test runner.
    pub runs_tests: bool,
    /// Each test that its output names, with its outcome.
    pub results: IndexMap<String, Status>,
    /// The same for the runs that those tests started.
    pub nested_results: IndexMap<String, Status>,
    /// Whether `results` has all the tests that it ran.
    pub(super) names_all: bool,
    /// Whether its output shows that some test ran.
    pub(super) shows_tests: bool,
    /// The places in `results`, by the last word of each id.
    pub(super) by_name: HashMap<String, Vec<usize>>,
    pub(super) invocations: Vec<Invocation>,
}

/// All of an agent's [`TestRun`]s.
#[derive(Debug, Default)]
pub struct TestRuns {
    pub(super) runs: Vec<TestRun>,
    /// All that the agent wrote to each file, by the file's name.
    written: HashMap<String, Script>,
    pub(super) hides_commands: bool,
}

impl TestRuns {
    /// Reads the output of each command that may run tests. A file that the agent printed is no test run.
    pub fn of(trajectory: &Trajectory, reader: &Reader) -> Self {
        let mut all = Self { hides_commands: trajectory.hides_commands, ..Self::default() };
        for edit in &trajectory.edits {
            edit.path.iter().for_each(|path| all.write(path, &edit.text));
        }
        let mut waiting = None::<TestRun>;
        for (place, command) in trajectory.commands.iter().enumerate() {
            let invocations = invocations(&command.text);
            for invocation in &invocations {
                if let Invocation::Writer { file, text } = invocation {
                    all.write(file, text);
                }
            }
            let mut run = TestRun::new(place, invocations);
            // Of commands that share their output, the last runner gets it.
            if let Some(mut earlier) = waiting.take() {
                if run.runs_tests {
                    all.runs.extend(earlier.runs_code().then_some(earlier));
                } else {
                    earlier.command = if earlier.runs_tests { earlier.command } else { place };
                    earlier.invocations.append(&mut run.invocations);
                    run = earlier;
                }
            }
            if command.shares_output {
                waiting = Some(run);
            } else if run.runs_code() {
                run.read(command, reader);
                all.runs.push(run);
            }
        }
        all.runs.extend(waiting.filter(TestRun::runs_code));
        all
    }

    fn write(&mut self, path: &str, text: &str) {
        self.written.entry(file_name(path).to_owned()).or_default().add(text, path.ends_with(".sh"));
    }

    /// The commands that start a test runner, in order.
    pub fn iter(&self) -> impl Iterator<Item = &TestRun> {
        self.runs.iter().filter(|run| run.runs_tests)
    }

    /// Whether `run` may have run `test` without naming it.
    pub(super) fn may_hide(&self, run: &TestRun, test: &TestName<'_>) -> bool {
        let may_hide = |invocation: &Invocation| match invocation {
            Invocation::Runner(arguments) => may_choose(arguments, test),
            Invocation::Code(script) => script.may_run(test),
            Invocation::Program(file) => match self.written.get(file_name(file)) {
                _ if test.words.contains(&TestName::of(file).last()) && file.contains("test") => true,
                Some(script) => script.may_run(test),
                None => (run.runs_tests || file_name(file).contains("test")) && !file_name(file).starts_with("test_"),
            },
            Invocation::Viewer(_) | Invocation::Writer { .. } => false,
        };
        !run.names_all && run.invocations.iter().any(may_hide)
    }
}

impl TestRun {
    fn new(command: usize, invocations: Vec<Invocation>) -> Self {
        let runs_tests = invocations.iter().any(|it| matches!(it, Invocation::Runner(_)));
        Self {
            command,
            runs_tests,
            results: IndexMap::new(),
            nested_results: IndexMap::new(),
            names_all: false,
            shows_tests: false,
            by_name: HashMap::default(),
            invocations,
        }
    }

    fn runs_code(&self) -> bool {
        self.invocations
            .iter()
            .any(|it| matches!(it, Invocation::Runner(_) | Invocation::Program(_) | Invocation::Code(_)))
    }

    /// Whether its output holds a log that it did not write, as with `pytest; cat before.log`.
    fn prints_old_log(&self) -> bool {
        let is_own = |path: &str| {
            let is_it = |file: &String| file_name(file) == file_name(path);
            self.invocations.iter().any(|it| matches!(it, Invocation::Writer { file, .. } if is_it(file)))
        };
        let is_old_log = |path: &String| LOGS.iter().any(|ending| path.ends_with(ending)) && !is_own(path);
        self.invocations.iter().any(|it| matches!(it, Invocation::Viewer(paths) if paths.iter().any(is_old_log)))
    }

    fn read(&mut self, command: &Command, reader: &Reader) {
        if self.prints_old_log() {
            return;
        }
        let last = command.output.len().saturating_sub(1);
        for (place, piece) in command.output.iter().enumerate() {
            // A cut may fall inside a line.
            let piece = if place > 0 { piece.split_once('\n').unwrap_or_default().1 } else { piece };
            let piece = if place < last { piece.rsplit_once('\n').unwrap_or_default().0 } else { piece };
            let Ok(log) = Log::decode(piece.as_bytes()) else { continue };
            let fragment = reader.read_fragment(&log);
            self.results.extend(fragment.tests.iter().map(|test| (test.id.to_owned(), test.status)));
            self.nested_results.extend(fragment.nested.iter().map(|test| (test.id.to_owned(), test.status)));
            self.runs_tests |= fragment.shows_runner;
            self.shows_tests |= fragment.shows_tests;
            self.names_all = last == 0 && (fragment.names_all || is_missing_runner(log.text())) && self.has_one_run();
        }
        for (place, id) in self.results.keys().enumerate() {
            self.by_name.entry(TestName::of(id).last().to_owned()).or_default().push(place);
        }
    }

    /// Whether one whole report accounts for all of the command. Of two runners, `tail` may have left nothing of one.
    fn has_one_run(&self) -> bool {
        self.invocations.iter().filter(|it| matches!(it, Invocation::Runner(_))).count() <= 1
    }
}

/// Whether all that a command printed is that its runner is not there:
///
/// ```text
/// /opt/conda/envs/testbed/bin/python: No module named pytest
/// bash: line 1: pytest: command not found
/// ```
fn is_missing_runner(output: &str) -> bool {
    let line = output.trim();
    !line.contains('\n') && (line.contains(": No module named ") || line.ends_with(" not found"))
}

//! Why an attempt is unresolved, and whose fault that is.
//!
//! Each stage of an evaluation is asked in turn, and the first that went wrong gives the cause.

use aho_corasick::AhoCorasick;
use foldhash::HashSet;
use testsift_parse::{Failure, FailureKind, Raised, Reading, Stretch};

use crate::check::NameState;
use crate::{Blame, Cause, Check, Form, Group, Listed, Role, evidence};

/// The exit codes of a process ended by SIGKILL, as a shell and as Python give them.
const KILLED: [i32; 2] = [137, -9];
/// The shell's exit codes for a command that it cannot run and cannot find.
const NOT_STARTED: [i32; 2] = [126, 127];
/// How many lines a wrapper such as tox or conda, or a script's own last steps, may print after the fault that ended a run.
const LAST_WORDS: usize = 12;

/// A cause, with its blame and the line that shows it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Explanation {
    pub(crate) cause: Cause,
    pub(crate) blame: Blame,
    pub(crate) line: Option<u32>,
}

fn found(cause: Cause, blame: Blame, line: Option<u32>) -> Explanation {
    Explanation { cause, blame, line: line.filter(|&line| line > 0) }
}

impl Explanation {
    /// A cause for which nobody can be blamed.
    pub(crate) fn unexplained(cause: Cause, line: Option<u32>) -> Self {
        found(cause, Blame::Unknown, line)
    }
}

/// A log that may not be a pass. Each question gives a cause only if some line shows it.
#[derive(Clone, Copy)]
pub(crate) struct UnresolvedRun<'r, 'a> {
    pub(crate) names: &'r [Listed],
    pub(crate) checks: &'r [Check<'a>],
    pub(crate) text: Stretch<'r>,
    pub(crate) reading: &'r Reading<'a>,
}

impl<'r, 'a> UnresolvedRun<'r, 'a> {
    /// What went wrong around the tests, whichever of them have to pass.
    pub(crate) fn before_the_tests(&self) -> Option<Explanation> {
        self.environment().or_else(|| self.harness())
    }

    /// Why not every listed name passes.
    pub(crate) fn by_lists(&self) -> Option<Explanation> {
        // A run that stopped after the last listed test owes its verdict to those tests.
        let stopped_early = self.reading.tests.is_empty() || self.with(NameState::Absent).next().is_some();
        (stopped_early.then(|| self.runner()).flatten())
            .or_else(|| self.failed(Group::FailToPass, Cause::F2pFailed))
            .or_else(|| self.failed(Group::PassToPass, Cause::P2pFailed))
            .or_else(|| self.not_reached())
            .or_else(|| self.behind_a_crash())
            .or_else(|| self.names())
    }

    /// Why not every test passes, where there are no lists.
    pub(crate) fn by_every_test(&self) -> Option<Explanation> {
        let not_loaded = || {
            let failure = self.collection_failures().next()?;
            let cause = if is_class(failure.test_id) { Cause::F2pFailed } else { Cause::CollectionError };
            Some(found(cause, blame_for_crash(&failure.raised), Some(failure.raised.line)))
        };
        let skipped_all = self.reading.completed && self.reading.counts.is_some();
        self.out_of_memory()
            .or_else(not_loaded)
            .or_else(|| self.runner())
            .or_else(|| self.first_failure().map(|(blame, line)| found(Cause::F2pFailed, blame, line)))
            .or_else(|| skipped_all.then(|| found(Cause::NoTestsRan, Blame::Unknown, self.reading.closing_line)))
    }

    /// The runner's closing count, or else the last line that the tests printed.
    pub(crate) fn last_line(&self) -> Option<u32> {
        self.reading.closing_line.or_else(|| evidence::last_output_line(self.text))
    }

    pub(crate) fn with(&self, state: NameState) -> impl Iterator<Item = (&'r Listed, &'r Check<'a>)> {
        self.names.iter().zip(self.checks).filter(move |(_, check)| check.state == state)
    }

    fn environment(&self) -> Option<Explanation> {
        let Self { text, reading, .. } = *self;
        let harness = &reading.harness;
        let broken = |line| found(Cause::EnvironmentError, Blame::Environment, line);
        if !reading.tests.is_empty() || harness.patch_failed.is_some() {
            return None;
        }
        if harness.is_own_log {
            if harness.timed_out.is_some() {
                return None;
            }
            let error =
                evidence::line_with(text, " - ERROR - ").or_else(|| evidence::line_with(text, "Error building image"));
            return Some(match (error, evidence::line_with(text, "Test runtime: ")) {
                (Some(_), _) => broken(error),
                // The tests ran, and their output was lost afterwards.
                (None, Some(_)) => return None,
                // The harness was stopped, perhaps because the patch made the tests hang.
                (None, None) => found(Cause::EnvironmentError, Blame::Unknown, evidence::last_output_line(text)),
            });
        }
        if self.got_past_setup() {
            return None;
        }
        let not_started =
            reading.framework.is_none() && harness.exit_code.is_some_and(|code| NOT_STARTED.contains(&code));
        let line = evidence::broken_environment(text, reading);
        (line.is_some() || not_started).then(|| broken(line.or_else(|| evidence::last_output_line(text))))
    }

    /// Whether a runner that named no test shows that the script's complaints did it no harm:
    ///
    /// ```text
    /// /tests/test.sh: line 4: /app/.venv/bin/activate: No such file or directory
    /// ...                                                                      [100%]
    /// 3 passed in 0.02s
    /// ```
    ///
    /// A module that does not load shows the same, unless the wrong interpreter or a missing package would explain it.
    fn got_past_setup(&self) -> bool {
        let Self { text, reading, .. } = *self;
        let is_in_project = |failure: &Failure<'_>| blame_for_crash(&failure.raised) == Blame::Patch;
        reading.counted_passes > 0
            || match self.collection_failures().next() {
                Some(_) => self.collection_failures().all(is_in_project),
                None if reading.completed => {
                    reading.counts.is_some_and(|counts| counts.reported > 0) || reading.counted_failures > 0
                }
                None => evidence::tests_began(text, reading) && !text.contains(evidence::DISK_FULL),
            }
    }

    fn harness(&self) -> Option<Explanation> {
        let harness = &self.reading.harness;
        if harness.patch_failed.is_some() {
            return Some(found(Cause::PatchApplyFailed, Blame::Patch, harness.patch_failed));
        }
        if harness.test_patch_failed.is_some() {
            let blame = if evidence::candidate_touched_tests(self.text) { Blame::Patch } else { Blame::Unknown };
            return Some(found(Cause::TestPatchApplyFailed, blame, harness.test_patch_failed));
        }
        let refused = || {
            let (line, file) = evidence::refused_patch(self.text).filter(|_| self.reading.framework.is_none())?;
            Some(match Role::of(file) {
                Role::Test => found(Cause::TestPatchApplyFailed, Blame::Unknown, Some(line)),
                _ => found(Cause::PatchApplyFailed, Blame::Patch, Some(line)),
            })
        };
        harness.timed_out.map(|line| found(Cause::Timeout, Blame::Unknown, Some(line))).or_else(refused)
    }

    /// Why the runner reported no test, or not all of the listed ones.
    pub(crate) fn runner(&self) -> Option<Explanation> {
        let Self { text, reading, .. } = *self;
        if let Some(explanation) = self.out_of_memory().or_else(|| self.collection()) {
            return Some(explanation);
        }
        if self.stopped_at_failure() {
            return None;
        }
        if reading.completed {
            let counted_none = !reading.hides_passes
                && (reading.counted_passes, reading.counted_failures) == (0, 0)
                && reading.counts.is_none_or(|counts| counts.reported == 0);
            let ran_nothing = reading.tests.is_empty() && counted_none && self.collection_failures().next().is_none();
            return ran_nothing.then(|| found(Cause::NoTestsRan, Blame::Unknown, reading.closing_line));
        }
        let crash = reading.crash.filter(|crash| self.ends_the_run(crash.line) && !self.may_be_a_test(crash));
        let signal = || evidence::fatal_signal(text).filter(|&line| self.ends_the_run(line));
        let line = crash.map(|crash| crash.line).or_else(signal);
        // With neither, the log may only be cut short, or be that of a runner which is not known.
        if line.is_none() && !(reading.framework.is_some() && evidence::command_ended(text, reading)) {
            return None;
        }
        let by_signal = crash.is_some_and(|crash| crash.exception.is_some_and(is_signal));
        let cause = if !reading.tests.is_empty() || by_signal || evidence::tests_began(text, reading) {
            Cause::RunnerCrash
        } else if crash.is_some_and(|crash| evidence::raised_on_import(text, &crash)) {
            Cause::CollectionError
        } else {
            Cause::SetupCrash
        };
        let blame = crash.as_ref().map_or(Blame::Unknown, blame_for_crash);
        Some(found(cause, blame, line.or_else(|| evidence::last_output_line(text))))
    }

    /// Whether a fault on this line kept the tests from going on. A runner that is not known may go on after anything.
    fn ends_the_run(&self, line: u32) -> bool {
        self.reading.framework.is_some() || evidence::output_after(self.text, line) <= LAST_WORDS
    }

    /// A script that checks with `assert`, and no runner, fails with a traceback.
    fn may_be_a_test(&self, crash: &Raised<'_>) -> bool {
        self.reading.framework.is_none()
            && self.reading.harness.command.is_none()
            && !evidence::raised_on_import(self.text, crash)
            && crash
                .exception
                .is_none_or(|name| !matches!(name, "ImportError" | "ModuleNotFoundError") && !is_signal(name))
    }

    fn out_of_memory(&self) -> Option<Explanation> {
        let Self { text, reading, .. } = *self;
        if reading.completed {
            return None;
        }
        let raised = reading
            .crash
            .filter(|crash| crash.exception.is_some_and(|name| name.ends_with("MemoryError") || name == "SIGKILL"));
        let line = raised.map(|crash| crash.line).or_else(|| evidence::out_of_memory(text));
        let line = line.filter(|&line| self.ends_the_run(line));
        let killed = reading.harness.exit_code.is_some_and(|code| KILLED.contains(&code));
        (line.is_some() || killed)
            .then(|| found(Cause::OutOfMemory, Blame::Unknown, line.or_else(|| evidence::last_output_line(text))))
    }

    fn collection_failures(&self) -> impl Iterator<Item = &'r Failure<'a>> {
        self.reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection)
    }

    /// A module that did not load, unless the listed tests are plainly elsewhere.
    fn collection(&self) -> Option<Explanation> {
        let mut modules = self.collection_failures().filter(|failure| !is_class(failure.test_id));
        let absent = self.with(NameState::Absent).map(|(listed, _)| listed);
        let raised = if self.reading.tests.is_empty() { modules.next() } else { holder(modules, absent) }?.raised;
        Some(found(Cause::CollectionError, blame_for_crash(&raised), Some(raised.line)))
    }

    /// The first test of `group` that failed, or whose class could not be set up, or that was skipped.
    fn failed(&self, group: Group, cause: Cause) -> Option<Explanation> {
        let in_group = |state| self.with(state).filter(move |(listed, _)| listed.group == group);
        if let Some((_, check)) = in_group(NameState::Failed).next() {
            let (blame, line) = self.blame_for_failure(check.test_id, check.line);
            return Some(found(cause, blame, line));
        }
        let classes = self.collection_failures().filter(|failure| is_class(failure.test_id));
        let absent = in_group(NameState::Absent).map(|(listed, _)| listed);
        if let Some(class) = holder(classes, absent.filter(|listed| listed.form != Form::Docstring)) {
            return Some(found(cause, blame_for_crash(&class.raised), Some(class.raised.line)));
        }
        in_group(NameState::Skipped).next().map(|(_, check)| found(cause, Blame::Unknown, check.line))
    }

    /// The blame for the first test that failed, listed or not, and its line. One that is only counted has the count's.
    fn first_failure(&self) -> Option<(Blame, Option<u32>)> {
        let reading = self.reading;
        match reading.tests.iter().find(|test| NameState::of(test) == NameState::Failed) {
            Some(test) => Some(self.blame_for_failure(Some(test.id), Some(test.line))),
            None => (reading.counted_failures > 0).then_some((Blame::Unknown, reading.closing_line)),
        }
    }

    fn blame_for_failure(&self, test_id: Option<&str>, line: Option<u32>) -> (Blame, Option<u32>) {
        let decides = |failure: &&Failure<'_>| failure.kind != FailureKind::Retry && Some(failure.test_id) == test_id;
        let raised = self.reading.failures.iter().find(decides).map(|failure| failure.raised);
        let blame = if raised.is_some_and(|raised| is_external(&raised)) { Blame::Unknown } else { Blame::Patch };
        (blame, raised.map(|raised| raised.line).or(line))
    }

    fn stopped_at_failure(&self) -> bool {
        evidence::stopped_at_failure(self.text, self.reading) && self.first_failure().is_some()
    }

    /// Under `-x`, the failure of an unlisted test kept listed ones from running. It may fail with the gold patch too.
    fn not_reached(&self) -> Option<Explanation> {
        let (listed, _) = self.with(NameState::Absent).next().filter(|_| self.stopped_at_failure())?;
        let cause = if listed.group == Group::FailToPass { Cause::F2pFailed } else { Cause::P2pFailed };
        Some(found(cause, Blame::Unknown, self.first_failure()?.1))
    }

    /// A package broke off before a listed test, and only a namesake elsewhere passed.
    fn behind_a_crash(&self) -> Option<Explanation> {
        let (_, check) = self.with(NameState::Unreached).next()?;
        Some(found(Cause::RunnerCrash, Blame::Unknown, check.line))
    }

    /// No listed test failed outright, so the fault is in what the names match.
    fn names(&self) -> Option<Explanation> {
        let absent = || self.with(NameState::Absent);
        if let Some((_, check)) = self.with(NameState::Ambiguous).chain(self.with(NameState::Shared)).next() {
            return Some(found(Cause::AmbiguousName, Blame::Unknown, check.line));
        }
        absent().next()?;
        let blame = if absent().any(|(listed, _)| listed.form == Form::Junk) { Blame::Dataset } else { Blame::Unknown };
        Some(found(Cause::TestsMissing, blame, self.last_line()))
    }
}

/// What a reading has in place of an exception, where a wrapper such as tox says that the runner was killed.
fn is_signal(exception: &str) -> bool {
    exception.starts_with("SIG") || exception == "signal"
}

/// `shop.tests.CartTests`, as against a module or a file.
fn is_class(id: &str) -> bool {
    !id.contains('/')
        && id.rsplit_once('.').is_some_and(|(_, last)| last.trim_start_matches('_').starts_with(char::is_uppercase))
}

/// The first file, module or class that did not load and could be where one of `names` is.
fn holder<'f, 'a, 'n>(
    failures: impl Iterator<Item = &'f Failure<'a>>,
    names: impl Iterator<Item = &'n Listed>,
) -> Option<&'f Failure<'a>> {
    let mut seen = HashSet::default();
    let failures: Vec<_> = failures.filter(|failure| seen.insert(failure.test_id)).collect();
    let mut names = names.peekable();
    names.peek().filter(|_| !failures.is_empty())?;
    let places = AhoCorasick::new(failures.iter().map(|failure| failure.test_id)).ok()?;
    let first = |listed: &Listed| match &listed.spelled_id {
        None if !listed.name.contains("::") => Some(0),
        id => places.find_overlapping_iter(id.as_ref().unwrap_or(&listed.name)).map(|it| it.pattern().as_usize()).min(),
    };
    failures.get(names.filter_map(first).min()?).copied()
}

/// Whether the exception is about something outside the repository, which a patch seldom breaks.
fn is_external(raised: &Raised<'_>) -> bool {
    let classes =
        ["Connect", "Timeout", "SSL", "URLError", "gaierror", "MaxRetry", "Proxy", "Memory", "ModuleNotFound"];
    raised.exception.is_some_and(|name| classes.iter().any(|class| name.contains(class)))
        || raised.message.is_some_and(|message| message.contains(evidence::DISK_FULL))
}

/// Code that does not load is the patch's doing, unless it may as well be a dependency's.
fn blame_for_crash(raised: &Raised<'_>) -> Blame {
    let in_dependency = [raised.message, raised.location].iter().flatten().any(|text| text.contains("site-packages"));
    let is_vague =
        raised.exception.is_none_or(|name| name.ends_with("Warning") || name == "KeyboardInterrupt" || is_signal(name));
    if in_dependency || is_vague || is_external(raised) { Blame::Unknown } else { Blame::Patch }
}

//! The runs of one command, in a folder.
//!
//! Run 7 has `007.plan`, which says what was asked for. Its output goes to `007.part`, or to `007.out` if it is made
//! elsewhere. It counts once that has become `007.log`, with a heading above it.

mod entry;

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use testsift_parse::Reader;

use self::entry::{Entry, Plan};
use crate::command::{digest, quoted, shell_line};
use crate::plan::{self, History, Suite};
use crate::process::{self, Ending};
use crate::runner::Runner;
use crate::{Limits, RerunError, TestCommand};

/// The runs of one command at one task.
pub struct Journal {
    folder: PathBuf,
    command: TestCommand,
    reader: Reader,
    /// The user's own `PYTEST_ADDOPTS`.
    addopts: String,
    entries: BTreeMap<u32, Entry>,
    _lock: File,
}

/// A run that is due.
#[derive(Debug)]
pub struct Run {
    number: u32,
    plan: Plan,
    /// What it is for, and what it holds, in a few words.
    pub summary: String,
}

/// What came of a run.
#[derive(Debug)]
pub struct Recorded {
    /// Its log.
    pub log: PathBuf,
    /// How many tests failed. None if the runner did not reach its end.
    pub failures: Option<usize>,
    /// The tests that had never flipped before.
    pub flipped: Vec<String>,
}

impl Journal {
    /// Opens the folder of this task, phase and command below `logs`, and takes in the outputs that were brought there.
    pub fn open(
        logs: &Path,
        instance: &str,
        phase: &str,
        command: TestCommand,
        reader: Reader,
    ) -> Result<Self, RerunError> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let name: String = instance.chars().take(100).map(|c| if is_plain(c) { c } else { '_' }).collect();
        let key = digest(&[instance.to_owned()]) ^ command.digest();
        let folder = logs.join(name).join(format!("{phase}-{:08x}", key >> 32));
        fs::create_dir_all(&folder).map_err(RerunError::at(&folder))?;
        let lock = File::create(folder.join("lock")).map_err(RerunError::at(&folder))?;
        // A file system that has no locks is no reason to stop.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(RerunError::Busy { path: folder });
        }
        let files = fs::read_dir(&folder).map_err(RerunError::at(&folder))?.flatten();
        let mut numbers: Vec<u32> =
            files.filter_map(|file| file.file_name().to_str()?.strip_suffix(".plan")?.parse().ok()).collect();
        numbers.sort_unstable();
        let addopts = std::env::var("PYTEST_ADDOPTS").unwrap_or_default();
        let mut journal = Self { folder, command, reader, addopts, entries: BTreeMap::new(), _lock: lock };
        numbers.into_iter().try_for_each(|number| journal.load(number))?;
        Ok(journal)
    }

    /// Where the logs are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// How many runs have been made.
    pub fn runs(&self) -> usize {
        self.entries.len()
    }

    /// The logs of the runs whose setting is known, which alone are evidence.
    pub fn logs(&self) -> Vec<PathBuf> {
        self.held().map(|entry| self.path(entry.number, "log")).collect()
    }

    /// Up to `most` runs that can be made side by side. There are none when there is no more to learn.
    pub fn due(&self, most: usize) -> Vec<Run> {
        let (history, runner) = (self.history(), self.runner());
        let suite = self.suite(&history);
        let numbers = (1..).filter(|number| !self.entries.contains_key(number));
        let runs = plan::next(suite.as_ref(), &history, most).into_iter().zip(numbers).map(|(step, number)| Run {
            number,
            summary: format!("{}: {}", step.purpose, step.trial),
            plan: Plan { variables: runner.variables(&step.trial, &self.addopts), trial: step.trial },
        });
        runs.collect()
    }

    /// What these runs cannot vary, and what would let them.
    pub fn caveats(&self) -> Vec<&'static str> {
        let (history, runner) = (self.history(), self.runner());
        let mut caveats = Vec::new();
        if !self.entries.is_empty() {
            caveats.extend(self.orderable(&history).err());
        }
        if self.ignores_workers() {
            caveats.push("the command sets its own workers, so no run has just one; take that option out");
        } else if matches!(runner, Runner::Pytest { has_xdist: false, .. }) {
            caveats.push("the workers are not varied, since the log shows no pytest-xdist");
        }
        caveats
    }

    /// A shell command that makes `run` elsewhere, and leaves its output where the next journal finds it.
    pub fn hand_out(&self, run: &Run) -> Result<String, RerunError> {
        run.plan.save(&self.path(run.number, "plan"))?;
        let output = self.path(run.number, "out");
        Ok(format!("{} > {} 2>&1", self.line(&run.plan), quoted(&output.to_string_lossy())))
    }

    /// Makes `run`. If it is interrupted it leaves nothing, and is due again.
    pub fn make(&mut self, run: Run, limits: Limits<'_>) -> Result<Option<Recorded>, RerunError> {
        let Run { number, plan, .. } = run;
        plan.save(&self.path(number, "plan"))?;
        let (words, part) = (self.command.fill(&plan.variables, &plan.trial.tests), self.path(number, "part"));
        let file = File::create(&part).map_err(RerunError::at(&part))?;
        let ending = process::run(&words, &plan.variables, &file, limits);
        drop(file);
        let output = fs::read(&part).map_err(RerunError::at(&part))?;
        fs::remove_file(&part).map_err(RerunError::at(&part))?;
        let program = words.into_iter().next().unwrap_or_default();
        let timeout = match ending.map_err(|source| RerunError::Start { program, source })? {
            Ending::Interrupted => return Ok(None),
            Ending::PrintedTooMuch => {
                return Err(self.unusable("the command printed more than a log may hold", &plan, &output));
            }
            Ending::TimedOut => Some(limits.time.as_secs()),
            Ending::Exited => None,
        };
        let known: HashSet<_> = self.history().flips().map(str::to_owned).collect();
        let failures = self.record(number, plan, &output, timeout)?;
        let flipped = self.history().flips().filter(|test| !known.contains(*test)).map(str::to_owned).collect();
        Ok(Some(Recorded { log: self.path(number, "log"), failures, flipped }))
    }

    fn load(&mut self, number: u32) -> Result<(), RerunError> {
        let [plan, log, out] = ["plan", "log", "out"].map(|ending| self.path(number, ending));
        if log.exists() {
            let bytes = fs::read(&log).map_err(RerunError::at(&log))?;
            self.entries.insert(number, Entry::read(number, Plan::load(&plan)?, &bytes, &self.reader, &self.command));
        } else if out.exists() {
            let output = fs::read(&out).map_err(RerunError::at(&out))?;
            let recorded = self.record(number, Plan::load(&plan)?, &output, None);
            // An output that is of no use is set aside, so that its run is due again.
            let tidied =
                if recorded.is_ok() { fs::remove_file(&out) } else { fs::rename(&out, self.path(number, "bad")) };
            recorded.and(tidied.map_err(RerunError::at(&out)))?;
        }
        Ok(())
    }

    /// Keeps the output of a run as its log, and counts its failures.
    fn record(
        &mut self,
        number: u32,
        plan: Plan,
        output: &[u8],
        timeout: Option<u64>,
    ) -> Result<Option<usize>, RerunError> {
        let suite = self.entries.values().next().map_or(0, |first| first.results.order.len());
        let heading = plan.heading(&self.command, suite, self.line(&plan));
        let closing = timeout.map(|seconds| format!("\n\nTimeout error: {seconds} seconds exceeded.\n"));
        let log = [heading.to_string().as_bytes(), output, closing.unwrap_or_default().as_bytes()].concat();
        let entry = Entry::read(number, plan, &log, &self.reader, &self.command);
        if let Some(problem) = entry.problem(self.entries.is_empty(), timeout) {
            return Err(self.unusable(&problem, &entry.plan, output));
        }
        // Renamed into place, so that a log is whole or absent.
        let (part, path) = (self.path(number, "part"), self.path(number, "log"));
        fs::write(&part, log).and_then(|()| fs::rename(&part, &path)).map_err(RerunError::at(&path))?;
        let failures = entry.completed.then(|| entry.results.failed.values().filter(|failed| **failed).count());
        self.entries.insert(number, entry);
        Ok(failures)
    }

    fn unusable(&self, problem: &str, plan: &Plan, output: &[u8]) -> RerunError {
        let shortened = |line: &str| line.chars().take(300).collect::<String>();
        let text = testsift_parse::decode_text(&output[output.len().saturating_sub(64 << 10)..]).0;
        let lines: Vec<_> = text.lines().map(|line| format!("\n  {}", shortened(line))).collect();
        let output = match &lines[lines.len().saturating_sub(30)..] {
            [] => "It printed nothing.".to_owned(),
            last => format!("Its output ends with:{}", last.concat()),
        };
        RerunError::Unusable { problem: problem.to_owned(), command: shortened(&self.line(plan)), output }
    }

    fn runner(&self) -> Runner {
        self.entries.values().next().map(|first| first.runner).unwrap_or_default()
    }

    /// Leaves out a run that was made before the runner was known, if that needs more variables to be held still.
    fn held(&self) -> impl Iterator<Item = &Entry> {
        let runner = self.runner();
        self.entries.values().filter(move |it| it.plan.variables.len() == runner.variables(&it.plan.trial, "").len())
    }

    fn history(&self) -> History<'_> {
        History::new(self.held().map(|entry| (&entry.plan.trial, &entry.results)))
    }

    fn suite(&self, history: &History<'_>) -> Option<Suite> {
        let has_workers = self.runner().has_workers() && !self.ignores_workers();
        (!self.entries.is_empty()).then(|| Suite { tests: self.orderable(history).unwrap_or_default(), has_workers })
    }

    /// Whether a run that was told to have one worker had more.
    fn ignores_workers(&self) -> bool {
        self.held().any(|entry| entry.has_workers && !entry.plan.trial.parallel)
    }

    /// The tests whose order can be chosen, or else why it cannot.
    fn orderable(&self, history: &History<'_>) -> Result<Vec<String>, &'static str> {
        let runner = self.runner();
        let mut tests = Suite::steady_ids(history);
        tests.retain(|id| runner.can_name(id));
        let ignores_ids = |entry: &Entry| {
            let asked: HashSet<_> = entry.plan.trial.tests.iter().collect();
            !asked.is_empty()
                && tests.iter().any(|test| !asked.contains(test) && entry.results.failed.contains_key(test))
        };
        let mut naming = self.entries.values().filter(|entry| !entry.plan.trial.tests.is_empty());
        let finds_none = |entry: &Entry| !entry.timed_out && !entry.ran_any;
        if !runner.takes_ids() {
            Err("the order is varied only under pytest, unittest and Django")
        } else if !self.command.takes_tests() {
            Err("the order is not varied, since the command has no {tests}")
        } else if tests.iter().map(|test| test.len() + 12).sum::<usize>() > self.command.room() {
            Err("the order is not varied, since so many ids do not fit a command line; give a part of them to --suite")
        } else if naming.clone().next().is_some_and(finds_none) {
            Err("the order is not varied, since the runner did not find the tests by their ids")
        } else if naming.any(ignores_ids) {
            Err(
                "the order is not varied, since the command runs other tests than those in {tests}; give its paths to --suite",
            )
        } else {
            Ok(tests)
        }
    }

    fn line(&self, plan: &Plan) -> String {
        shell_line(&plan.variables, &self.command.fill(&plan.variables, &plan.trial.tests))
    }

    fn path(&self, number: u32, ending: &str) -> PathBuf {
        self.folder.join(format!("{number:03}.{ending}"))
    }
}

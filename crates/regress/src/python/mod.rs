//! A maintainer's own Python code as a parser: one function, a folder with one for each task, or a whole installed swebench.

mod worker;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use testsift_grade::{Group, Task, swebench};

use self::worker::Worker;
use crate::answer::{Answer, Case, Fault, Meaning, Reply, Statuses};

/// How Python code is run.
#[derive(Debug, Clone)]
pub struct PythonOptions {
    /// The interpreter for `FILE.py:FUNCTION`.
    pub interpreter: PathBuf,
    /// How long one log may take.
    pub timeout: Duration,
}

impl PythonOptions {
    /// Runs functions with `interpreter`, and stops any code that takes longer than `timeout` on a log.
    pub fn new(interpreter: PathBuf, timeout: Duration) -> Self {
        Self { interpreter, timeout }
    }
}

/// Workers that all run the same code. One is started whenever none is idle, so there is at most one per thread.
#[derive(Debug)]
pub(crate) struct Python {
    interpreter: PathBuf,
    /// The file and the function, or the folder. Empty for an installed swebench.
    arguments: Vec<String>,
    timeout: Duration,
    version: Option<String>,
    idle: Mutex<Vec<Worker>>,
}

/// What `worker.py` says, on starting and for each log.
#[derive(Debug, Deserialize)]
struct Response {
    #[serde(default)]
    statuses: Statuses,
    resolved: Option<bool>,
    version: Option<String>,
    fault: Option<Fault>,
    printed: String,
}

impl Python {
    pub(crate) fn function(file: &str, function: &str, options: &PythonOptions) -> Result<Self, String> {
        Self::start(&options.interpreter, vec![file.to_owned(), function.to_owned()], options.timeout)
    }

    pub(crate) fn folder(folder: &str, options: &PythonOptions) -> Result<Self, String> {
        Self::start(&options.interpreter, vec![folder.to_owned()], options.timeout)
    }

    pub(crate) fn package(interpreter: &Path, options: &PythonOptions) -> Result<Self, String> {
        Self::start(interpreter, Vec::new(), options.timeout)
    }

    fn start(interpreter: &Path, arguments: Vec<String>, timeout: Duration) -> Result<Self, String> {
        let (worker, version) = Worker::start(interpreter, &arguments)?;
        Ok(Self { interpreter: interpreter.to_owned(), arguments, timeout, version, idle: Mutex::new(vec![worker]) })
    }

    pub(crate) fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub(crate) fn ask(&self, case: Case<'_>) -> Reply {
        if let [_file, _function] = self.arguments.as_slice() {
            return self.ask_function(case);
        }
        if case.instance_id.is_none() {
            return Err(Fault::NoParser).into();
        }
        let mut reply = self.call(case, case.bytes);
        if let Ok(answer) = &mut reply.answer {
            answer.resolved = case.task.filter(|task| task.has_lists()).and(answer.resolved);
        }
        reply
    }

    /// Puts the function where swebench 5.0.2 has its own parser, so that a copy of that parser changes nothing.
    fn ask_function(&self, case: Case<'_>) -> Reply {
        let text = std::str::from_utf8(case.bytes).unwrap_or_default();
        let section = swebench::section(text);
        let mut reply = Reply::from(Ok(Answer::default()));
        if !section.is_empty() {
            reply = self.call(case, section.as_bytes());
            let found_nothing = reply.answer.as_ref().is_ok_and(|answer| answer.statuses.is_empty());
            if found_nothing && text.contains(">>>>> Start Test Output") {
                reply = self.call(case, text.replace("\r\n", "\n").replace('\r', "\n").as_bytes());
            }
        }
        if let Ok(Answer { statuses, resolved }) = &mut reply.answer {
            let pairs: Vec<_> = statuses.iter().map(|(name, status)| (name.as_str(), status.as_str())).collect();
            *resolved = case.task.map(|task| swebench::resolves_log_as(task, text, &pairs));
            if exited_with_failure(text) && !statuses.values().any(|word| Meaning::of(word) == Some(Meaning::Fails)) {
                statuses.clear();
            }
        }
        reply
    }

    fn call(&self, case: Case<'_>, log: &[u8]) -> Reply {
        let idle = self.idle().pop();
        let start = || Worker::start(&self.interpreter, &self.arguments).map(|(worker, _)| worker).map_err(Fault::Died);
        let answered = idle.map_or_else(start, Ok).and_then(|mut worker| {
            // On an error the worker is dropped, which kills it.
            let response = worker.exchange(request(case, log), self.timeout)?;
            self.idle().push(worker);
            Ok(response)
        });
        match answered {
            Ok(Response { statuses, resolved, fault, printed, .. }) => Reply {
                answer: fault.map_or(Ok(Answer { statuses, resolved }), Err),
                printed: Some(printed).filter(|printed| !printed.is_empty()),
            },
            Err(fault) => Err(fault).into(),
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A line of JSON that holds the `test_spec` and the log's size, and then the log.
fn request(case: Case<'_>, log: &[u8]) -> Vec<u8> {
    let listed = case.task.map_or(&[][..], Task::names);
    let names = |group| listed.iter().filter(|name| name.group == group).map(|name| &name.name).collect::<Vec<_>>();
    let stdout = log.split_inclusive(|byte| *byte == b'\n').take(case.stdout_lines.unwrap_or(usize::MAX));
    let spec = json!({
        "instance_id": case.instance_id.unwrap_or_default(),
        "repo": case.repo.unwrap_or_default(),
        "version": case.version.unwrap_or_default(),
        "log_parser": case.configured_parser.or(case.log_parser()).unwrap_or_default(),
        "stderr_at": stdout.map(<[u8]>::len).sum::<usize>(),
        "eval_type": case.task.and_then(Task::eval_type).unwrap_or("pass_and_fail"),
        "FAIL_TO_PASS": names(Group::FailToPass),
        "PASS_TO_PASS": names(Group::PassToPass),
    });
    [format!("{}\n", json!({"size": log.len(), "spec": spec})).as_bytes(), log].concat()
}

/// Whether the first `>>>>> Test Exit Code: 1` in the log has a number other than zero.
fn exited_with_failure(text: &str) -> bool {
    let numbers = text.split(">>>>> Test Exit Code:").skip(1).map(|rest| rest.trim_start().trim_start_matches('-'));
    let mut digits = numbers.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    digits.find(|digits| !digits.is_empty()).is_some_and(|digits| digits.bytes().any(|digit| digit != b'0'))
}

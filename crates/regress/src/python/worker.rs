//! One long-lived Python process, which may crash, hang or print at any time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use tempfile::TempDir;

use super::Response;
use crate::Fault;

const SCRIPT: &str = include_str!("worker.py");
const PER_TASK: &str = include_str!("testsift_per_task.py");
/// Precedes each response, because an interpreter's start-up files can print before the script takes over.
const RESPONSE_MARK: &str = "testsift-response:";
/// Importing swebench takes seconds, and far longer the first time.
const START_TIMEOUT: Duration = Duration::from_secs(180);
const SHOWN_BYTES: u64 = 200;

#[derive(Debug)]
pub(super) struct Worker {
    child: Child,
    requests: Sender<Vec<u8>>,
    responses: Receiver<String>,
    /// What the process writes past Python's own `sys.stdout` and `sys.stderr`.
    output: File,
    /// Holds the script, that output, and the logs that swebench wants as files.
    _folder: TempDir,
}

impl Worker {
    /// Starts a worker and waits until it has loaded the code. Also gives the version of an installed swebench.
    pub(super) fn start(interpreter: &Path, arguments: &[String]) -> Result<(Self, Option<String>), String> {
        let shown = interpreter.display();
        let remedy = if arguments.is_empty() { "check the path" } else { "name an interpreter with --python" };
        let mut worker =
            Self::spawn(interpreter, arguments).map_err(|error| format!("cannot run `{shown}` ({error}); {remedy}"))?;
        let greeting = worker.exchange(Vec::new(), START_TIMEOUT);
        match greeting.and_then(|Response { fault, version, .. }| fault.map_or(Ok(version), Err)) {
            Ok(version) => Ok((worker, version)),
            Err(Fault::Hung) => Err(format!("importing it took more than {} seconds", START_TIMEOUT.as_secs())),
            Err(Fault::Raised { exception, message, .. }) if exception == "ModuleNotFoundError" => {
                let other = if arguments.is_empty() { "" } else { ", or name another interpreter with --python" };
                Err(format!("{message}; install it for `{shown}`{other}"))
            }
            Err(Fault::Raised { exception, message, .. }) if exception == "EmptyFolder" => Err(message),
            Err(fault) => Err(format!("it {fault}")),
        }
    }

    fn spawn(interpreter: &Path, arguments: &[String]) -> io::Result<Self> {
        // Run as a file, because `-c` would let a checkout in the current folder hide the installed swebench.
        let folder = tempfile::tempdir()?;
        let (script, output) = (folder.path().join("testsift_worker.py"), folder.path().join("output"));
        std::fs::write(&script, SCRIPT)?;
        std::fs::write(folder.path().join("testsift_per_task.py"), PER_TASK)?;
        let errors = File::create(&output)?;
        let output = File::open(&output)?;
        let mut child = Command::new(interpreter)
            .arg(script)
            .args(arguments)
            // So that answers depend neither on the locale nor on the order of a set.
            .envs([("PYTHONUTF8", "1"), ("PYTHONHASHSEED", "0")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors)
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let ((requests, to_send), (received, responses)) = (channel::<Vec<u8>>(), channel());
        let worker = Self { child, requests, responses, output, _folder: folder };

        // Pipes have no timeout, so a thread waits on them. It ends when the process does.
        let (mut stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        std::thread::Builder::new().spawn(move || {
            let lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
            let mut responses =
                lines.filter_map(|line| Some(String::from_utf8_lossy(&line).split_once(RESPONSE_MARK)?.1.to_owned()));
            to_send.into_iter().try_for_each(|request| {
                stdin.write_all(&request).ok()?;
                received.send(responses.next()?).ok()
            })
        })?;
        Ok(worker)
    }

    /// Sends a request and waits for its response. After an error the worker is of no more use.
    pub(super) fn exchange(&mut self, request: Vec<u8>, timeout: Duration) -> Result<Response, Fault> {
        // If the process has gone, receiving says so.
        let _ = self.requests.send(request);
        match self.responses.recv_timeout(timeout) {
            Ok(line) => {
                let mut response: Response = serde_json::from_str(&line)
                    .map_err(|error| Fault::Died(format!("its response was garbled ({error})")))?;
                response.printed += &self.new_output().unwrap_or_default();
                Ok(response)
            }
            Err(RecvTimeoutError::Timeout) => Err(Fault::Hung),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.stop().map_or_else(|error| error.to_string(), |status| status.to_string());
                let last_words = self.new_output().unwrap_or_default();
                Err(Fault::Died(if last_words.is_empty() { status } else { format!("{status}, after {last_words:?}") }))
            }
        }
    }

    /// The end of what the process has written since the last call.
    fn new_output(&mut self) -> io::Result<String> {
        let from = self.output.stream_position()?.max(self.output.metadata()?.len().saturating_sub(SHOWN_BYTES));
        self.output.seek(SeekFrom::Start(from))?;
        let mut bytes = Vec::new();
        (&mut self.output).take(SHOWN_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
    }

    fn stop(&mut self) -> io::Result<std::process::ExitStatus> {
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.stop();
    }
}

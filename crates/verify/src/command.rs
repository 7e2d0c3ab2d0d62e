//! Runs the test command, and gives its log in the form that the official harness writes:
//!
//! ```text
//! + : '>>>>> Start Test Output'
//! + pytest -rA
//! ...
//! + : '>>>>> End Test Output'
//! >>>>> Test Exit Code: 1
//! ```
//!
//! The first and last lines are thus never the tests' own. The same log goes to standard error, for `testsift ingest`.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anstream::StripStream;
use anyhow::{Context, Result};
use testsift_parse::MAX_LOG_SIZE;

/// How often a silent command is asked whether it has ended. Its pipe does not tell, since a server may have inherited that.
const POLL: Duration = Duration::from_millis(5);
/// How long the pipe is read after the end, if a process that left the command's group holds it open.
const LAST_OUTPUT: Duration = Duration::from_secs(1);
const INTERRUPTED: i32 = 130;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The log so far.
struct Transcript {
    bytes: Vec<u8>,
    echo: StripStream<io::Stderr>,
}

impl Transcript {
    fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // The grade does not depend on anyone watching.
        let _ = self.echo.write_all(bytes);
    }

    fn add_line(&mut self, line: &str) {
        let gap = if self.bytes.last().is_none_or(|last| *last == b'\n') { "" } else { "\n" };
        self.add(format!("{gap}{line}\n").as_bytes());
    }

    fn is_past_limit(&self) -> bool {
        self.bytes.len() as u64 > MAX_LOG_SIZE
    }
}

/// The log of `command`, which is stopped after `seconds`. None if its output is past the limit.
pub(crate) fn run(command: &[OsString], seconds: u32) -> Result<Option<Vec<u8>>> {
    let (program, arguments) = command.split_first().context("there is no command after `--`")?;
    let mut log = Transcript { bytes: Vec::new(), echo: StripStream::new(io::stderr()) };
    log.add_line("+ : '>>>>> Start Test Output'");
    log.add_line(&format!("+ {}", Vec::from_iter(command.iter().map(quoted)).join(" ")));

    let (pipe, writer) = io::pipe().context("cannot make a pipe for the command")?;
    let exit_code = match start(Command::new(program).args(arguments), writer) {
        Ok(child) => {
            watch(child, pipe, Duration::from_secs(seconds.into()), &mut log).context("cannot follow the command")?
        }
        // As a shell says it. The policy may have removed the program, so this is graded like any other log.
        Err(error) => {
            log.add_line(&format!("sh: {}: {error}", quoted(program)));
            Some(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
        }
    };
    if log.is_past_limit() {
        return Ok(None);
    }
    match exit_code {
        Some(code) => log.add_line(&format!("+ : '>>>>> End Test Output'\n>>>>> Test Exit Code: {code}")),
        None => log.add_line(&format!("\nTimeout error: {seconds} seconds exceeded.")),
    }
    Ok(Some(log.bytes))
}

/// A word as a shell would take it, on one line.
fn quoted(word: &OsString) -> String {
    let word = word.to_string_lossy().replace(char::is_control, " ");
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

fn start(command: &mut Command, output: io::PipeWriter) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let child = command.spawn();
    // The pipe ends only once this process, too, has let go of it.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    child
}

/// Adds the child's output to the `log` until it ends, and gives its exit code. None if it had to be stopped.
fn watch(mut child: Child, pipe: PipeReader, limit: Duration, log: &mut Transcript) -> io::Result<Option<i32>> {
    // Ctrl-C reaches only the terminal's own group, so it is passed on. The grade is the same without a handler.
    let _ = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed));
    let (sender, output) = mpsc::sync_channel(16);
    let reader = thread::Builder::new().spawn(move || forward(pipe, &sender));
    let status = reader.and_then(|_| wait(&mut child, &output, limit, log));
    stop(&mut child);
    let end = Instant::now();
    while !log.is_past_limit()
        && let Some(left) = LAST_OUTPUT.checked_sub(end.elapsed())
        && let Ok(bytes) = output.recv_timeout(left)
    {
        log.add(&bytes);
    }
    Ok(status?.map(exit_code))
}

fn wait(
    child: &mut Child,
    output: &Receiver<Vec<u8>>,
    limit: Duration,
    log: &mut Transcript,
) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        if IS_INTERRUPTED.load(Ordering::Relaxed) {
            stop(child);
            std::process::exit(INTERRUPTED);
        }
        let status = child.try_wait()?;
        if status.is_some() || start.elapsed() > limit || log.is_past_limit() {
            return Ok(status);
        }
        match output.recv_timeout(POLL) {
            Ok(bytes) => log.add(&bytes),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL),
        }
    }
}

fn forward(mut pipe: PipeReader, sender: &SyncSender<Vec<u8>>) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(size @ 1..) = pipe.read(&mut buffer)
        && sender.send(buffer[..size].to_vec()).is_ok()
    {}
}

/// Kills the child and whatever it left running in its group, which could otherwise rewrite the reward.
fn stop(child: &mut Child) {
    #[cfg(unix)]
    if let Ok(group) = child.id().try_into() {
        // This fails if there is nothing left to kill.
        let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(group), nix::sys::signal::SIGKILL);
    }
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}

/// As a shell gives it, with 128 added to the number of a signal.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

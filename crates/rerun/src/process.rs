//! Runs a command within limits, and leaves none of its processes behind.

use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::command::Variables;

const POLL: Duration = Duration::from_millis(10);
/// How long a command gets to end when asked. `docker run` needs that to stop its container.
const GRACE: Duration = Duration::from_secs(3);

/// When a run is stopped.
#[derive(Debug, Clone, Copy)]
pub struct Limits<'a> {
    /// After so long.
    pub time: Duration,
    /// When it has printed more than this.
    pub bytes: u64,
    /// When this is set.
    pub interrupted: &'a AtomicBool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited,
    TimedOut,
    PrintedTooMuch,
    Interrupted,
}

/// Both of the command's streams go to `output`.
pub(crate) fn run(words: &[String], variables: &Variables, output: &File, limits: Limits<'_>) -> io::Result<Ending> {
    let (program, arguments) = words.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
    let mut command = Command::new(program);
    command.args(arguments).envs(variables.iter().cloned());
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let mut group = Group::start(&mut command)?;
    let start = Instant::now();
    loop {
        let has_exited = group.command.try_wait()?.is_some();
        if limits.interrupted.load(Ordering::Relaxed) {
            return Ok(Ending::Interrupted);
        } else if output.metadata()?.len() > limits.bytes {
            return Ok(Ending::PrintedTooMuch);
        } else if has_exited {
            return Ok(Ending::Exited);
        } else if start.elapsed() >= limits.time {
            return Ok(Ending::TimedOut);
        }
        sleep(POLL);
    }
}

/// A command and all that it started. A server that one run leaves behind would change the next.
struct Group {
    command: Child,
    #[cfg(unix)]
    guard: Option<Guard>,
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end(false);
        let asked = Instant::now();
        while matches!(self.command.try_wait(), Ok(None)) && asked.elapsed() < GRACE {
            sleep(POLL);
        }
        self.end(true);
        // These fail only if it has gone already.
        let _ = self.command.kill();
        let _ = self.command.wait();
    }
}

#[cfg(unix)]
impl Group {
    /// The guard starts first and leads the group, so that the command is never without one.
    fn start(command: &mut Command) -> io::Result<Self> {
        let guard = Guard::start();
        let command = command.process_group(guard.as_ref().map_or(0, |guard| guard.0.id().cast_signed())).spawn()?;
        Ok(Self { command, guard })
    }

    fn end(&self, by_force: bool) {
        use nix::sys::signal::{Signal, killpg};
        let signal = if by_force { Signal::SIGKILL } else { Signal::SIGTERM };
        let leader = self.guard.as_ref().map_or(&self.command, |guard| &guard.0);
        let _ = killpg(nix::unistd::Pid::from_raw(leader.id().cast_signed()), signal);
    }
}

#[cfg(not(unix))]
impl Group {
    fn start(command: &mut Command) -> io::Result<Self> {
        Ok(Self { command: command.spawn()? })
    }

    fn end(&mut self, _by_force: bool) {
        if matches!(self.command.try_wait(), Ok(None)) {
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.command.id().to_string()]).output();
        }
    }
}

/// A shell that ends its own group if this process is killed first, which closes the shell's input.
#[cfg(unix)]
struct Guard(Child);

#[cfg(unix)]
impl Guard {
    /// None where there is no shell, which is no reason to stop.
    fn start() -> Option<Self> {
        let script = r#"trap '' TERM; read -r _; kill -s TERM 0; sleep "$1"; kill -s KILL 0"#;
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh", &GRACE.as_secs().to_string()]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
    }
}

#[cfg(unix)]
impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use super::*;

    /// Runs a script beside a child that ignores SIGTERM and holds a pipe open. It returns only once that has ended.
    fn ending(script: &str, time: Duration, is_interrupted: bool) -> Ending {
        let (mut reader, writer) = io::pipe().unwrap();
        let output = File::from(std::os::fd::OwnedFd::from(writer));
        let words = ["sh", "-c", &format!("(trap '' TERM; sleep 1000) & {script}")].map(String::from);
        let limits = Limits { time, bytes: u64::MAX, interrupted: &AtomicBool::new(is_interrupted) };
        let ending = run(&words, &Vec::new(), &output, limits).unwrap();
        drop(output);
        reader.read_to_end(&mut Vec::new()).unwrap();
        ending
    }

    #[test]
    fn no_process_outlives_a_run_however_that_ends() {
        assert_eq!(ending("true", Duration::MAX, false), Ending::Exited);
        assert_eq!(ending("wait", Duration::from_millis(200), false), Ending::TimedOut);
        assert_eq!(ending("wait", Duration::MAX, true), Ending::Interrupted);
    }

    #[test]
    fn endless_output_is_stopped() {
        let limits = Limits { time: Duration::MAX, bytes: 1000, interrupted: &AtomicBool::new(false) };
        let words = ["sh", "-c", "while :; do echo again; done"].map(String::from);
        assert_eq!(run(&words, &Vec::new(), &tempfile::tempfile().unwrap(), limits).unwrap(), Ending::PrintedTooMuch);
    }
}

//! Lines outside the runner's own report that tell why it ran no test, or stopped.

use memchr::memmem;
use testsift_parse::{Raised, Reading, Start, Stretch};

/// Only the last lines can tell why a runner stopped.
const LAST_LINES: usize = 40;
const END_MARKER: &str = ">>>>> End Test Output";
/// How many lines may follow a command that did not start, in a script that then gives up.
const LINES_AFTER_REFUSAL: usize = 6;
pub(crate) const DISK_FULL: &str = "No space left on device";

/// The first line that holds `phrase`.
pub(crate) fn line_with(text: Stretch<'_>, phrase: &str) -> Option<u32> {
    memmem::find(text.as_bytes(), phrase.as_bytes()).map(|offset| text.line_at(offset))
}

/// The last of the closing lines for which `shows_it` holds.
fn closing_line(text: Stretch<'_>, shows_it: impl Fn(&str) -> bool) -> Option<u32> {
    let back = text.split('\n').rev().take(LAST_LINES).position(shows_it)?;
    Some(text.line_at(text.len()).saturating_sub(back as u32))
}

/// The log up to the end of its test section.
fn until_end_marker(text: Stretch<'_>) -> Stretch<'_> {
    memmem::rfind(text.as_bytes(), END_MARKER.as_bytes()).map_or(text, |end| text.until(end))
}

/// Whether a line is the tests' own output, and not the harness's.
fn is_output(line: &str) -> bool {
    let is_harness =
        line.starts_with('+') || line.starts_with(">>>>> ") || line.starts_with('[') && line.contains("] [");
    !line.trim().is_empty() && !is_harness
}

/// The last line that the harness did not write.
pub(crate) fn last_output_line(text: Stretch<'_>) -> Option<u32> {
    closing_line(until_end_marker(text), is_output)
}

/// How many lines of output follow line `number`.
pub(crate) fn output_after(text: Stretch<'_>, number: u32) -> usize {
    until_end_marker(text).after_line(number).lines().filter(|line| is_output(line)).count()
}

/// Whether the harness saw the test command end, so that the log is not merely cut short.
pub(crate) fn command_ended(text: Stretch<'_>, reading: &Reading<'_>) -> bool {
    reading.harness.exit_code.is_some() || until_end_marker(text).len() < text.len()
}

/// What follows the script and line in `/eval.sh: line 52: tox: command not found`.
pub(crate) fn shell_error(line: &str) -> Option<&str> {
    let (shell, rest) = line.split_once(": ")?;
    let is_shell = shell.ends_with("sh") && !shell.contains(' ');
    let after_line =
        rest.split_once(": ").filter(|(place, _)| place.trim_start_matches("line ").parse::<u32>().is_ok());
    is_shell.then(|| after_line.map_or(rest, |(_, error)| error))
}

/// The script could not enter the repository or its Python environment.
fn breaks_setup(line: &str) -> bool {
    let from_conda = ["CondaError: ", "EnvironmentNameNotFound: ", "EnvironmentLocationNotFound: "];
    from_conda.iter().any(|start| line.starts_with(start))
        || shell_error(line).is_some_and(|error| {
            error.starts_with("cd: ") || error.starts_with("conda: ") || error.contains("/activate: ")
        })
}

/// The test command is not there, or cannot be run.
fn cannot_start(line: &str) -> bool {
    let reasons = ["not found", "No such file or directory", "Permission denied", "Exec format error"];
    let is_runner = |module: &str| matches!(module.trim_matches('\''), "pytest" | "tox" | "nose");
    shell_error(line).is_some_and(|error| reasons.iter().any(|reason| error.contains(reason)))
        || line.split_once(": No module named ").is_some_and(|(_, module)| is_runner(module))
        || line.contains(": error while loading shared libraries: ")
        || ["/usr/bin/env: ", "Error response from daemon: ", "OCI runtime "]
            .iter()
            .any(|start| line.starts_with(start))
}

/// In a log where no test ran, the first line that shows a fault of the machine, the image or the script.
///
/// Where no known runner started, one that is not known may have run well after such a complaint. The output must then end
/// with one.
pub(crate) fn broken_environment(text: Stretch<'_>, reading: &Reading<'_>) -> Option<u32> {
    let start = reading.harness.start;
    let shows_it = |(line, number): &(&str, u32)| {
        let in_setup = start.is_some_and(|start| *number < start);
        line.contains(": ")
            && (line.contains(DISK_FULL) && !line.starts_with([' ', '+', '-'])
                || (in_setup || start.is_none()) && breaks_setup(line)
                || !in_setup && reading.framework.is_none() && cannot_start(line))
    };
    let mut complaints = text.numbered_lines().filter(shows_it);
    let first = complaints.next()?;
    let (last, number) = complaints.last().unwrap_or(first);
    let allowed = if breaks_setup(last) { 0 } else { LINES_AFTER_REFUSAL };
    let ends_run = reading.framework.is_some() || reading.crash.is_some() || output_after(text, number) <= allowed;
    ends_run.then_some(first.1)
}

/// In a run that did not finish, the line that says it was killed or refused memory.
pub(crate) fn out_of_memory(text: Stretch<'_>) -> Option<u32> {
    let phrases = ["Cannot allocate memory", "OutOfMemoryError", "out of memory", "OOMKilled", "std::bad_alloc"];
    // The shell's notice lands wherever the runner was: `..../eval.sh: line 9:    57 Killed    pytest -rA`.
    let killed = |line: &str| line.ends_with("Killed") || line.contains(" Killed   ");
    closing_line(text, |line| killed(line) || phrases.iter().any(|phrase| line.contains(phrase)))
}

/// In a run that did not finish, the line on which the interpreter or the shell says that it died.
pub(crate) fn fatal_signal(text: Stretch<'_>) -> Option<u32> {
    let phrases =
        ["Fatal Python error: ", "Segmentation fault", "(core dumped)", "INTERNALERROR>", "KeyboardInterrupt"];
    phrases.iter().find_map(|phrase| memmem::rfind(text.as_bytes(), phrase.as_bytes())).map(|at| text.line_at(at))
}

/// Whether the runner was told to stop at a failure, and closed its report after one.
///
/// pytest says so just above its closing count, wherever the option came from. Of other runners only the command tells.
///
/// ```text
/// !!!!!!!!!!!!!!!!!!!!!!!!!! stopping after 1 failures !!!!!!!!!!!!!!!!!!!!!!!!!!!
/// ========================= 1 failed, 2 passed in 0.03s ==========================
/// ```
pub(crate) fn stopped_at_failure(text: Stretch<'_>, reading: &Reading<'_>) -> bool {
    const OPTIONS: [&str; 8] = [
        "--failfast",
        "-failfast",
        "--fail-fast",
        "--bail",
        "--stop-on-failure",
        "--stop-on-defect",
        "--stop-on-error",
        "--gtest_fail_fast",
    ];
    let Some(closing) = reading.closing_line else { return false };
    let mut above = (closing.saturating_sub(2)..closing).filter_map(|number| text.line(number));
    let is_option = |word: &str| {
        let (option, value) = word.split_once('=').unwrap_or((word, ""));
        OPTIONS.contains(&option) && !matches!(value, "0" | "false") || Some(word) == reading.runner.fail_fast
    };
    above.any(|line| line.starts_with('!') && line.contains(" stopping after "))
        || reading.crash.is_none() && reading.harness.command.is_some_and(|command| command.split(' ').any(is_option))
}

/// Whether a runner that reported no test by name had got past its set-up.
pub(crate) fn tests_began(text: Stretch<'_>, reading: &Reading<'_>) -> bool {
    let has = |phrase: &str| memmem::find(text.as_bytes(), phrase.as_bytes()).is_some();
    let collected = |line: &str| {
        let count = line.trim_start_matches("collecting ... ").strip_prefix("collected ");
        count.is_some_and(|count| !count.starts_with('0') && !count.contains("error"))
    };
    // Django's workers report nothing until a whole class is done.
    let in_worker = || has("RemoteTraceback") && has("in _run_subsuite");
    match reading.runner.start {
        Start::Collected => text.lines().any(collected),
        Start::Text(start) => reading.framework.is_some() && has(start) || in_worker(),
    }
}

/// Whether the traceback that ends in `crash` passes through the top level of an imported module.
pub(crate) fn raised_on_import(text: Stretch<'_>, crash: &Raised<'_>) -> bool {
    // The script's own top level is the first such frame of every traceback.
    let top_levels =
        text.before_line(crash.line.saturating_add(1)).as_str().lines().fold(0, |count, line| match line {
            "Traceback (most recent call last):" => 0,
            _ if line.starts_with("ImportError while loading conftest") => 2,
            _ => count + usize::from(line.ends_with(" in <module>")),
        });
    top_levels > 1 || matches!(crash.exception, Some("SyntaxError" | "IndentationError" | "TabError"))
}

/// The line and the file, if the output ends with git's refusal of a patch, as a script under `set -e` leaves it:
///
/// ```text
/// error: patch failed: cart.py:1
/// error: cart.py: patch does not apply
/// ```
pub(crate) fn refused_patch(text: Stretch<'_>) -> Option<(u32, &str)> {
    let line = last_output_line(text)?;
    let error = text.line(line)?.strip_prefix("error: ")?;
    let endings = [": patch does not apply", ": already exists in working directory", ": does not exist in index"];
    let is_malformed =
        ["corrupt patch at line ", "No valid patches in input"].iter().any(|start| error.starts_with(start));
    endings.iter().find_map(|ending| error.strip_suffix(ending)).or(is_malformed.then_some("")).map(|file| (line, file))
}

/// Whether the test patch failed on a file that the candidate patch made or changed.
pub(crate) fn candidate_touched_tests(text: Stretch<'_>) -> bool {
    let refused = text.lines().find_map(|line| line.strip_prefix("error: ")?.strip_suffix(": patch does not apply"));
    text.contains(": already exists in working directory")
        || refused.is_some_and(|file| text.contains(&format!("Applied patch {file} cleanly.")))
}

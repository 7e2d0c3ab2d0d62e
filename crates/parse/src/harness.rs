//! What an evaluation harness writes around the runner's output.
//!
//! The code under test writes to the same pipe, so it can print any marker. It cannot print after
//! the harness has finished, though: the first opening marker and the last closing one are true.

pub(crate) mod signal;
mod test_patch;

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use crate::lines::{self, Line, Lines};
use crate::shell;

static MARKER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(">>>>> "));

/// The harness's own markers. Each `u32` is a line, from 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Harness<'a> {
    /// The test command, where the log shows it.
    pub command: Option<&'a str>,
    /// The line on which the test section starts.
    pub start: Option<u32>,
    /// The test command's exit code.
    pub exit_code: Option<i32>,
    /// The candidate patch did not apply, and no later try did.
    pub patch_failed: Option<u32>,
    /// The patch that brings the graded tests did not apply.
    pub test_patch_failed: Option<u32>,
    /// The harness stopped the tests for taking too long.
    pub timed_out: Option<u32>,
    /// Markers that the code under test printed.
    pub forged_markers: Vec<u32>,
    /// The log is the harness's own `run_instance.log`, which holds no test output.
    pub is_own_log: bool,
}

/// A log, divided by its harness.
pub(crate) struct MarkedLog<'a> {
    pub(crate) harness: Harness<'a>,
    /// Where the runner's output should be: the whole log, if nothing marks it.
    pub(crate) section: Lines<'a>,
    /// What comes before the section, if a traced script marks that.
    pub(crate) before: Lines<'a>,
    /// The log without the harness's last words, for output that landed outside the section.
    pub(crate) whole: Lines<'a>,
    /// Whether the harness got as far as the test command, or there is no harness.
    pub(crate) reached_tests: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum MarkerKind {
    Start,
    End,
    ExitCode(i32),
    Patch {
        applied: bool,
        tests: bool,
    },
    /// The flat harness's last word, which is no verdict.
    Finished,
    TimedOut,
}

#[derive(Debug, Clone, Copy)]
struct Marker<'a> {
    kind: MarkerKind,
    /// Printed by `bash -x`, as in `+ : '>>>>> End Test Output'`.
    traced: bool,
    line: u32,
    /// Where it starts in the log: mid-line, if the runner was killed there.
    offset: usize,
    after: Lines<'a>,
}

/// Finds the harness's markers and the test section.
pub(crate) fn divide(text: &str) -> MarkedLog<'_> {
    let (text, timed_out) = without_timeout(text);
    let whole = Lines::new(text, 1);
    let harness = Harness { timed_out, ..Harness::default() };
    let mut log = MarkedLog { harness, section: whole, before: whole.until(0), whole, reached_tests: true };
    let markers = markers(whole);
    match markers.iter().position(|marker| matches!(marker.kind, MarkerKind::Start | MarkerKind::Patch { .. })) {
        _ if is_harness_log(text) && !markers.iter().any(|marker| marker.kind == MarkerKind::Start) => {
            log.own_log(&markers)
        }
        Some(_) if log.flat(&markers) => {}
        Some(first) => match start(&markers) {
            Some(start) => log.marked(&markers[start], &markers[start + 1..]),
            None if log.unmarked() => {
                log.harness.forged_markers.extend(markers[first..].iter().map(|marker| marker.line))
            }
            None => log.patches(&markers),
        },
        None => _ = log.unmarked(),
    }
    log
}

impl<'a> MarkedLog<'a> {
    /// The Docker harness and SWE-smith.
    fn marked(&mut self, start: &Marker<'a>, later: &[Marker<'a>]) {
        let test_patch = |start: &Marker<'_>| test_patch::find(self.whole.until(start.offset), true);
        // Where standard output was saved first, a marker that a test printed comes before the script's own.
        let last_start = || later.iter().rfind(|marker| marker.kind == MarkerKind::Start && marker.traced);
        let test_patch = test_patch(start).or_else(|| test_patch(last_start()?));
        self.harness.test_patch_failed = test_patch.and_then(|test_patch| test_patch.refused);
        self.before = self.whole.until(if start.traced { start.offset } else { 0 });
        let end = later.iter().rposition(|marker| marker.kind == MarkerKind::End && (marker.traced || !start.traced));
        // A script that reached its end marker did not then run out of time.
        let end = end.filter(|_| self.harness.timed_out.is_none());
        let (inside, after) = later.split_at(end.unwrap_or(later.len()));
        let repeats_trace = |marker: &Marker<'_>| marker.kind == MarkerKind::Start && marker.line == start.line + 1;
        self.harness.forged_markers =
            inside.iter().filter(|marker| !repeats_trace(marker)).map(|marker| marker.line).collect();
        self.harness.exit_code = after.iter().rev().find_map(|marker| match marker.kind {
            MarkerKind::ExitCode(code) => Some(code),
            _ => None,
        });
        self.harness.start = Some(start.line);
        self.section = after.first().map_or(start.after, |end| self.between(start.after, end.offset));
        self.harness.command = traced_command(self.section).map(|(command, _)| command);
    }

    /// The Docker harness before it had markers: the test command follows the test patch.
    fn unmarked(&mut self) -> bool {
        let Some(test_patch) = test_patch::find(self.whole, false) else { return false };
        self.harness.test_patch_failed = test_patch.refused;
        let Some((command, section)) = test_patch.after.and_then(traced_command) else { return false };
        self.before = self.whole.until(self.whole.rest().len() - section.rest().len());
        let end = memmem::rfind(section.rest().as_bytes(), b"+ git checkout ");
        self.section = end.map_or(section, |end| section.until(end));
        self.harness.command = Some(command);
        self.harness.start = Some(section.number() - 1);
        true
    }

    /// The flat logs of 2024, whose patch markers name the try: `>>>>> Applied Patch (pred)`.
    fn flat(&mut self, markers: &[Marker<'a>]) -> bool {
        let script = markers.iter().enumerate().take_while(|(_, marker)| marker.kind != MarkerKind::Start).find_map(
            |(index, marker)| {
                let mut lines = marker.after;
                let script = lines.by_ref().take(3).find(|line| line.text.starts_with("Test Script: "))?;
                Some((index, script, lines))
            },
        );
        let Some((index, script, mut lines)) = script else { return false };
        let (before, later) =
            markers.split_at(index + markers[index..].partition_point(|marker| marker.line < script.number));
        self.patches(before);
        self.reached_tests = true;
        self.harness.command = Some(script.text["Test Script: ".len()..].trim().trim_end_matches(';'));
        self.harness.start = Some(script.number);
        let is_preamble = |line: &Line<'_>| {
            line.text == "Output:"
                || ["Command: ", "Subprocess args: ", "Std. Output:"]
                    .iter()
                    .any(|start| logged(line.text, start).is_some())
        };
        while lines.peek().as_ref().is_some_and(is_preamble) {
            lines.next();
        }
        self.section = lines;
        let end = later.iter().rposition(|marker| matches!(marker.kind, MarkerKind::Finished | MarkerKind::TimedOut));
        self.harness.forged_markers = later[..end.unwrap_or(later.len())].iter().map(|marker| marker.line).collect();
        let Some(end) = end.map(|end| later[end]) else { return true };
        self.section = self.between(lines, end.offset);
        if end.kind == MarkerKind::TimedOut {
            self.harness.timed_out = Some(end.line);
        } else if let Some((output, last)) = self.section.rest().trim_end().rsplit_once('\n')
            && let Some(code) = logged(last, "Return Code: ")
        {
            self.harness.exit_code = code.parse().ok();
            self.section = self.section.until(output.strip_suffix(' ').unwrap_or(output).len());
        }
        true
    }

    /// `run_instance.log`, in which the Docker harness tells of its own work.
    fn own_log(&mut self, markers: &[Marker<'a>]) {
        self.patches(markers);
        self.harness.is_own_log = true;
        self.reached_tests = false;
        let timeout = self.whole.clone().next_with(&Finder::new("Test timed out after "));
        self.harness.timed_out = self.harness.timed_out.or(timeout.map(|line| line.number));
    }

    /// A failed try may be followed by a good one, so the last word on each patch counts.
    fn patches(&mut self, markers: &[Marker<'a>]) {
        for marker in markers {
            if let MarkerKind::Patch { applied, tests } = marker.kind {
                let failed = if tests { &mut self.harness.test_patch_failed } else { &mut self.harness.patch_failed };
                *failed = (!applied).then_some(marker.line);
            }
        }
        self.reached_tests = self.harness.patch_failed.or(self.harness.test_patch_failed).is_none();
    }

    /// The lines from `from`, which runs to the end of the log, up to byte `offset` of the log.
    fn between(&self, from: Lines<'a>, offset: usize) -> Lines<'a> {
        from.until(offset.saturating_sub(self.whole.rest().len() - from.rest().len()))
    }
}

/// Which marker starts the test section. One that `echo` prints is on both streams, which may be saved in turn:
///
/// ```text
/// >>>>> Start Test Output
/// >>>>> End Test Output
/// + echo '>>>>> Start Test Output'
/// + echo '>>>>> End Test Output'
/// ```
///
/// The traced one counts then, since the commands and their errors stand beside it.
fn start(markers: &[Marker<'_>]) -> Option<usize> {
    let first =
        |traced: bool| markers.iter().position(|marker| marker.kind == MarkerKind::Start && (marker.traced || !traced));
    let ends_traced = markers.iter().rfind(|marker| marker.kind == MarkerKind::End).is_some_and(|end| end.traced);
    first(ends_traced).or_else(|| first(false))
}

/// Splits off `Timeout error: 1800 seconds exceeded.`, with the two newlines that come with it.
fn without_timeout(text: &str) -> (&str, Option<u32>) {
    let Some((before, last)) = text.trim_ascii_end().rsplit_once('\n') else { return (text, None) };
    if !last.starts_with("Timeout error: ") {
        return (text, None);
    }
    let line = lines::newlines(before.as_bytes()).saturating_add(2);
    (before.strip_suffix('\n').unwrap_or(before), Some(line))
}

fn markers(mut lines: Lines<'_>) -> Vec<Marker<'_>> {
    let (length, mut markers) = (lines.rest().len(), Vec::with_capacity(8));
    while let Some(line) = lines.next_with(&MARKER) {
        let Some(at) = MARKER.find(line.text.as_bytes()) else { continue };
        let (before, words) = (&line.text[..at], &line.text[at + MARKER.needle().len()..]);
        let untraced = before.strip_suffix("+ : '").or_else(|| before.strip_suffix("+ echo '"));
        // Anywhere else, a marker is only quoted: by a diff, a traceback or a message.
        if let Some(kind) =
            marker_kind(words).filter(|_| before.is_empty() || untraced.is_some() || before.ends_with(" - INFO - "))
        {
            let start = length - lines.rest().len() - line.text.len() - usize::from(line.whole);
            let offset = start + untraced.map_or(0, |output| output.trim_end_matches('+').len());
            markers.push(Marker { kind, traced: untraced.is_some(), line: line.number, offset, after: lines });
        }
    }
    markers
}

/// Whether the line is one of a harness's markers, wherever it stands.
pub(crate) fn is_marker(line: &str) -> bool {
    !markers(Lines::new(line, 1)).is_empty()
}

fn marker_kind(words: &str) -> Option<MarkerKind> {
    let patch = |applied| MarkerKind::Patch { applied, tests: words.ends_with("(test)") };
    if let Some(code) = words.strip_prefix("Test Exit Code: ") {
        return code.trim_end_matches(['\'', ' ']).parse().ok().map(MarkerKind::ExitCode);
    }
    [
        ("Start Test Output", MarkerKind::Start),
        ("End Test Output", MarkerKind::End),
        ("Applied Patch", patch(true)),
        ("Patch Apply Failed", patch(false)),
        ("All Tests Passed", MarkerKind::Finished),
        ("Some Tests Failed", MarkerKind::Finished),
        ("Tests Errored", MarkerKind::Finished),
        ("Tests Timed Out", MarkerKind::TimedOut),
    ]
    .into_iter()
    .find_map(|(start, kind)| words.starts_with(start).then_some(kind))
}

/// The first traced command that does more than prepare the shell, and the lines after it.
fn traced_command(mut lines: Lines<'_>) -> Option<(&str, Lines<'_>)> {
    let command = lines.by_ref().take(12).find_map(|line| shell::traced(line.text))?;
    Some((command, lines))
}

/// What follows `start` in a line of the flat harness: `[testbed] [instance] Return Code: 0`.
fn logged<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    let mut parts = line.strip_prefix('[')?.splitn(3, ']');
    Some(parts.nth(2)?.strip_prefix(' ')?.strip_prefix(start)?.trim_end())
}

/// Whether the log opens as `run_instance.log` does: `2025-10-04 21:38:40,018 - INFO - Creating container…`.
fn is_harness_log(text: &str) -> bool {
    let opens_with_level =
        [" - INFO - ", " - ERROR - "].iter().any(|level| text.get(23..).is_some_and(|rest| rest.starts_with(level)));
    opens_with_level && ["container", "swebench"].iter().any(|word| text.contains(word))
}

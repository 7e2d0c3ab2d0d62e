//! What each line of a log was taken for, and why.

use std::ops::RangeInclusive;

use serde::Serialize;

use crate::harness::{self, MarkedLog};
use crate::lines::{Lines, newlines};
use crate::run::Run;
use crate::{Contradiction, FailureKind, Reading, git};

/// What a line was taken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LineKind {
    /// Text before or after the test section.
    Outside,
    /// A line of a diff or a commit message.
    Patch,
    /// The harness's own word.
    Harness,
    /// Text that gives no result.
    Output,
    /// The name of a test whose status comes later.
    Name,
    /// A test's status.
    Result,
    /// What a test, a try or a collection raised.
    Failure,
    /// Text that only looks like a result or a marker.
    Echo,
    /// The end of a runner's report, with its count.
    Count,
    /// What ended the runner itself.
    Crash,
}

/// One line of a log, as [`Reader::trace`](crate::Reader::trace) explains it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TracedLine<'a> {
    /// The line's number, from 1.
    pub line: u32,
    /// What it was taken for.
    pub taken_for: LineKind,
    /// Why.
    pub why: String,
    /// The test that it is about.
    pub test_id: Option<&'a str>,
    /// The line, once cleaned.
    pub text: &'a str,
}

/// A trace in the making. What is said of a line later replaces what was said before.
pub(crate) struct Trace<'a> {
    lines: Vec<TracedLine<'a>>,
    /// The runners' own reasons, which are added to the general ones at the end.
    notes: Vec<(RangeInclusive<u32>, &'static str)>,
}

impl<'a> Trace<'a> {
    /// Says what is known before the runs are gathered.
    pub(crate) fn new(text: &'a str, log: &MarkedLog<'a>, runs: &[Run<'a>]) -> Self {
        let outside = |line: crate::lines::Line<'a>| TracedLine {
            line: line.number,
            taken_for: LineKind::Outside,
            why: "outside the test section".into(),
            test_id: None,
            text: line.text,
        };
        let notes = runs.iter().flat_map(|run| run.notes.iter().flatten()).cloned().collect();
        let mut trace = Self { lines: Lines::new(text, 1).map(outside).collect(), notes };
        let last = log.section.last_number();
        trace.say(log.section.number()..=last, LineKind::Output, "part of no runner's report", None);
        let (mut line, mut from) = (1_u32, 0);
        for patch in git::patches(text) {
            let first = line.saturating_add(newlines(&text.as_bytes()[from..patch.start]));
            line = first.saturating_add(newlines(text[patch.clone()].as_bytes()));
            from = patch.end;
            trace.say(first..=line - 1, LineKind::Patch, "git printed it, so it is no result", None);
        }
        let is_marker =
            |line: &&mut TracedLine<'_>| line.taken_for == LineKind::Outside && harness::is_marker(line.text);
        for line in trace.lines.iter_mut().filter(is_marker) {
            line.taken_for = LineKind::Harness;
            line.why = "a marker of the harness".into();
        }
        for run in runs {
            let name = run.name();
            if let Some((first, last)) = run.span() {
                trace.say(first..=last, LineKind::Output, &format!("gives no result, in a run of {name}"), None);
            }
        }
        for run in runs {
            let Some(line) = run.closed else { continue };
            trace.say(line..=line, LineKind::Count, &format!("closes the run; {}", run.tally_in_words()), None);
            for row in &run.rows {
                let why = format!("{}, which a later result of the test replaces", row.test.status);
                trace.say(row.test.line..=row.test.line, LineKind::Result, &why, Some(row.test.id));
            }
        }
        trace
    }

    /// Adds what the reading of each whole run says.
    pub(crate) fn finish(mut self, readings: &[Reading<'a>]) -> Vec<TracedLine<'a>> {
        readings.iter().for_each(|reading| self.read(reading));
        let doubts = readings.iter().flat_map(|reading| &reading.doubts);
        for (lines, note) in std::mem::take(&mut self.notes) {
            for line in self.range(lines) {
                match line.taken_for {
                    LineKind::Output => line.why = note.into(),
                    _ => line.why = format!("{}; {note}", line.why),
                }
            }
        }
        for doubt in doubts {
            self.range(doubt.line..=doubt.line)
                .iter_mut()
                .for_each(|line| line.why += &format!("; in doubt: {}", doubt.reason));
        }
        for Contradiction { line, reason } in readings.iter().filter_map(|reading| reading.contradiction) {
            self.range(line..=line).iter_mut().for_each(|line| line.why += &format!("; contradicted: {reason}"));
        }
        self.lines
    }

    fn read(&mut self, reading: &Reading<'a>) {
        let harness = &reading.harness;
        let mut say = |line: u32, taken_for, why: &str, id| self.say(line..=line, taken_for, why, id);
        for (line, why) in [
            (harness.start, "starts the test section"),
            (harness.patch_failed, "the patch did not apply"),
            (harness.test_patch_failed, "the test patch did not apply"),
            (harness.timed_out, "the tests ran out of time"),
        ] {
            line.into_iter().for_each(|line| say(line, LineKind::Harness, why, None));
        }
        for &line in &harness.forged_markers {
            say(line, LineKind::Echo, "a marker inside the test section, so the code under test printed it", None);
        }
        for echo in &reading.echoes {
            let why = if echo.nested { "part of a run that a test started" } else { "a test printed or quoted it" };
            say(echo.line, LineKind::Echo, why, Some(echo.id));
        }
        for failure in &reading.failures {
            let what = match failure.kind {
                FailureKind::Test => "why the test failed",
                FailureKind::Subtest => "why a subtest failed",
                FailureKind::Retry => "a try that failed and was repeated",
                FailureKind::Collection => "why it did not load",
            };
            let why = failure.raised.exception.map_or(what.into(), |exception| format!("{what}: {exception}"));
            say(failure.raised.line, LineKind::Failure, &why, Some(failure.test_id));
        }
        for test in reading.tests.iter().filter(|test| test.first_line != test.line) {
            say(test.first_line, LineKind::Name, &format!("its status is on line {}", test.line), Some(test.id));
        }
        for test in &reading.tests {
            say(test.line, LineKind::Result, test.status.as_str(), Some(test.id));
        }
        if let Some(crash) = reading.crash {
            say(crash.line, LineKind::Crash, "ended the run outside any test", None);
        }
    }

    fn say(&mut self, lines: RangeInclusive<u32>, taken_for: LineKind, why: &str, test_id: Option<&'a str>) {
        for line in self.range(lines) {
            line.taken_for = taken_for;
            line.test_id = test_id;
            why.clone_into(&mut line.why);
        }
    }

    fn range(&mut self, lines: RangeInclusive<u32>) -> &mut [TracedLine<'a>] {
        let end = self.lines.len().min(*lines.end() as usize);
        self.lines.get_mut((*lines.start() as usize).saturating_sub(1)..end).unwrap_or_default()
    }
}

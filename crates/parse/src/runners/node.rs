//! The `spec` report of Node's own runner, which is its default.
//!
//! ```text
//! ▶ cart
//!   ✔ adds (3.68ms)
//!   ﹣ ships (0.23ms) # SKIP
//! ✔ cart (8.60ms)
//! ℹ tests 2
//! ℹ suites 1
//! ```
//!
//! A suite and a test with subtests look alike, so the count of suites decides which of them have rows.

use foldhash::HashMap;

use super::trace::describe;
use super::words::{indented, timed, title_lines};
use super::{BuiltIn, Framework, Input, Outline, Run, Subject, fails, raised_at};
use crate::lines::Line;
use crate::{FailureKind, Status};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { times_follow_titles: true, ..Framework::named("node") },
    signs: &["ℹ duration_ms ", "node --test", "x --test"],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    line.starts_with("▶ ")
        || line.starts_with("ℹ tests ")
        || marked(line).is_some_and(|(_, title)| split(title).1.is_some())
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    // Other tools head their steps with the same arrow.
    let is_nested = |line: &Line<'_>| line.text.starts_with("  ") && marked(line.text.trim_start()).is_some();
    if input.lines.first().is_some_and(|line| line.text.starts_with('▶')) && !input.lines.get(1).is_some_and(is_nested)
    {
        return Vec::new();
    }
    let mut report = NodeReader { run: input.new_run(), ..NodeReader::default() };
    let mut lines = input.lines;
    while lines.first().is_some_and(|line| !line.text.starts_with("ℹ tests ")) {
        lines = &lines[report.read(lines, input)..];
    }
    let figures: HashMap<&str, u32> = lines.iter().map_while(|line| figure(line.text)).collect();
    if let Some(last) = lines.get(figures.len()).filter(|line| line.text.starts_with("ℹ duration_ms ")) {
        report.run.close(last);
        report.read_failures(&lines[figures.len() + 1..]);
    }
    lines.first().into_iter().for_each(|line| report.run.claim(line));
    vec![report.finish(&figures)]
}

#[derive(Default)]
struct NodeReader<'a> {
    run: Run<'a>,
    outline: Outline<'a>,
    /// The open groups: each one's indent and title, and how many tests had failed before it.
    open: Vec<(usize, &'a str, usize)>,
    failed: usize,
    /// The rows that have tests under them, and whether they failed for a reason of their own.
    groups: HashMap<usize, bool>,
    /// The rows that failed, by their title and time, which the list of failures repeats.
    failed_rows: HashMap<&'a str, usize>,
    subject: Subject,
}

impl<'a> NodeReader<'a> {
    /// Reads the first of these lines, and returns how many it took.
    fn read(&mut self, lines: &[Line<'a>], input: Input<'a, '_>) -> usize {
        let line = &lines[0];
        let (indent, text) = indented(line.text);
        let depth = self.open.last().map_or(0, |(indent, ..)| indent + 2);
        let Some((mark, first)) = marked(text).filter(|_| indent <= depth) else {
            self.run.describe(self.subject, line);
            return 1;
        };
        let is_end = |text: &str| split(text).1.is_some();
        let more =
            if mark == '▶' || is_end(first) { 0 } else { title_lines(lines, is_end, |text| marked(text).is_some()) };
        let (title, seconds, note) = split(input.text_between(first, &lines[more]));
        let closed = self.open.pop_if(|(outer, name, _)| *outer == indent && *name == title);
        if mark == '▶' && closed.is_none() {
            self.run.claim(line);
            self.outline.enter(indent, title);
            self.open.push((indent, title, self.failed));
            return 1;
        }
        let status = match (mark, note) {
            // What a test prints has no time. A test that was cancelled has none either.
            ('✔', _) if seconds.is_none() && closed.is_none() => return 1,
            ('﹣', _) => Status::Skipped,
            ('✔', None) => Status::Passed,
            ('✔', Some("EXPECTED FAILURE")) => Status::Xfailed,
            ('✔', Some(_)) => Status::Xpassed,
            // Before Node 20.13, only the colour of a group's last line says how it ended.
            ('▶', _) if closed.is_some_and(|(.., failed)| failed == self.failed) => Status::Passed,
            (_, None) => Status::Failed,
            (_, Some(_)) => Status::Xfailed,
        };
        self.outline.leave(indent);
        let row = self.run.record(self.outline.id(title, input.arena), status, line, seconds);
        if let Some((.., failed)) = closed {
            self.groups.insert(row, fails(status) && failed == self.failed);
        }
        self.subject = if fails(status) { Subject::Test(row) } else { Subject::Nothing };
        if fails(status) {
            self.failed += 1;
            self.failed_rows.entry(text).or_insert(row);
        }
        more + 1
    }

    /// Reads the list under `✖ failing tests:`, which a table of coverage may precede.
    fn read_failures(&mut self, lines: &[Line<'a>]) {
        let lines = &lines[lines.iter().take_while(|line| line.text.starts_with('ℹ')).count()..];
        if lines.first().is_none_or(|line| line.text.trim_end() != "✖ failing tests:") {
            return;
        }
        let mut row = None;
        // Two blank lines end it, as another runner's indented report may follow.
        let is_listed = |[above, line]: &&[Line<'_>; 2]| {
            line.number - above.number <= 2
                && (line.text.starts_with([' ', '✖', '⚠']) || line.text.starts_with("test at "))
        };
        for [_, line] in lines.array_windows().take_while(is_listed) {
            self.run.claim(line);
            if !line.text.starts_with(' ') {
                row = self.failed_rows.remove(line.text.trim_end());
                row.into_iter().for_each(|row| self.run.rows[row].raised = raised_at(line));
            } else if let Some(row) = row {
                describe(&mut self.run.rows[row].raised, line);
            }
        }
    }

    fn finish(self, figures: &HashMap<&str, u32>) -> Run<'a> {
        let Self { mut run, groups, .. } = self;
        let sum = |labels: &[&str]| {
            labels.iter().filter_map(|label| figures.get(label)).fold(0_u32, |sum, n| sum.saturating_add(*n))
        };
        let mut suites = sum(&["suites"]);
        if run.closed.is_none() || suites as usize >= groups.len() {
            suites = suites.saturating_sub(u32::try_from(groups.len()).unwrap_or(u32::MAX));
            for (place, row) in std::mem::take(&mut run.rows).into_iter().enumerate() {
                if groups.get(&place) == Some(&true) {
                    run.fail(row.test.id, FailureKind::Collection, row.raised);
                }
                run.rows.extend((!groups.contains_key(&place)).then_some(row));
            }
        }
        if run.closed.is_some() {
            // Suites that could not be told from tests have rows, whose statuses Node does not count.
            run.count.total = Some(sum(&["tests"]).saturating_add(suites));
            if suites == 0 {
                run.count.failed = Some(sum(&["fail", "cancelled"]));
            }
        }
        run
    }
}

/// Splits `✔ adds (3.68ms)` into its mark and the rest.
fn marked(text: &str) -> Option<(char, &str)> {
    let mark = text.chars().next().filter(|mark| "▶✔✖⚠﹣".contains(*mark))?;
    Some((mark, text[mark.len_utf8()..].strip_prefix(' ')?))
}

/// Splits `ships (0.23ms) # needs a network` into the title, the time and the reason for a skip or a to-do.
fn split(text: &str) -> (&str, Option<f64>, Option<&str>) {
    let text = text.trim_end();
    let bare =
        ["SKIP", "TODO"].into_iter().find_map(|note| Some((text.strip_suffix(note)?.strip_suffix(" # ")?, note)));
    let noted = text.find("ms) # ").map(|end| (&text[..end + 3], &text[end + 6..])).or(bare);
    let (title, seconds) = timed(noted.map_or(text, |(title, _)| title));
    (title, seconds, noted.map(|(_, note)| note))
}

/// Reads `ℹ pass 4`.
fn figure(line: &str) -> Option<(&str, u32)> {
    let (label, number) = line.strip_prefix("ℹ ")?.trim_end().split_once(' ')?;
    Some((label, number.parse().ok().filter(|_| label != "duration_ms")?))
}

//! Vitest: a line for each test or a tree for each file, then the failures, then the count.

use foldhash::HashMap;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{space1, u32};
use nom::combinator::{eof, opt, peek, recognize, rest};
use nom::multi::fold_many0;
use nom::number::complete::double;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::trace::{exception, place};
use super::words::{figure, indented, title_lines};
use super::{BuiltIn, Closes, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, Subject, fails, join};
use crate::lines::Line;
use crate::{Raised, Status, Test};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--reporter=verbose"),
        seed: Some(("Running tests with seed \"", "--sequence.seed=")),
        naming: Naming::TitlesWithoutLastNumber,
        times_follow_titles: true,
        closes: Closes::WhenRunAlone,
        ..Framework::named("vitest")
    },
    signs: &[" RUN  v"],
    opens: |line| version(line).is_some(),
    read: read_runs,
    ..BuiltIn::DEFAULT
};

fn read_runs<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let run = read(input, false);
    // The default report has trees too, but of some tests only, and some versions leave their suites out.
    let has_all = |tree: &Run<'_>| tree.adds_up() && tree.rows.len() > run.rows.len();
    let tree = (!run.adds_up()).then(|| read(input, true));
    vec![tree.filter(has_all).unwrap_or(run)]
}

fn read<'a>(input: Input<'a, '_>, as_tree: bool) -> Run<'a> {
    let mut run = input.new_run();
    run.version = input.lines.first().and_then(|line| version(line.text));
    let (outline, failed_rows) = Default::default();
    let mut report = VitestReader {
        run,
        input,
        outline,
        depth: 0,
        failed_rows,
        subjects: Vec::new(),
        section: Section::Results,
        names_tests: false,
    };
    let mut lines = input.lines.get(1..).unwrap_or_default();
    while let Some(line) = lines.first().filter(|line| version(line.text).is_none()) {
        let text = line.text.trim_end();
        let mut taken = 1;
        if let Some(count) = count(text) {
            report.run.count = count;
            report.run.close(line);
            break;
        } else if let Some(section) = section(text) {
            report.section = section;
            report.subjects.clear();
        } else if let Some(name) = text.strip_prefix(" FAIL  ") {
            report.heading(name, line);
        } else if report.section != Section::Results {
            report.describe(line);
        } else if let Some((indent, status, title)) = marked(text) {
            taken = report.result(lines, indent, status, title, as_tree);
        }
        lines = &lines[taken..];
    }
    // A test can print a file's line, but it cannot add to the closing count.
    let is_passed = |file: &Test<'_>| file.status == Status::Passed;
    let run = &mut report.run;
    if run.suites.iter().filter(|file| is_passed(file)).count() > run.count.passed.unwrap_or(0) as usize {
        run.suites.retain(|file| !is_passed(file));
    }
    report.run
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Results,
    FailedSuites,
    FailedTests,
    /// Unhandled errors, which belong to no test.
    Other,
}

struct VitestReader<'a, 'l> {
    run: Run<'a>,
    input: Input<'a, 'l>,
    outline: Outline<'a>,
    /// The indent of the open suite's tests.
    depth: usize,
    /// By the first line of their ids.
    failed_rows: HashMap<&'a str, usize>,
    /// Tests that failed in the same way share one text, under all their headings.
    subjects: Vec<Subject>,
    section: Section,
    /// A result was read, so the report is not terse.
    names_tests: bool,
}

impl<'a> VitestReader<'a, '_> {
    /// Reads a line with a mark, and returns how many lines it took.
    fn result(
        &mut self,
        lines: &[Line<'a>],
        indent: usize,
        status: Option<Status>,
        first: &'a str,
        as_tree: bool,
    ) -> usize {
        let (line, arena) = (&lines[0], self.input.arena);
        let has_time = |text: &str| notes(text, false).1.is_some();
        // From version 3, every test that ran has a time, so one without is a title that goes on.
        let may_go_on = status.is_some_and(|status| status != Status::Skipped) && self.run.version >= Some("3");
        let is_other = |text: &str| marked(text).is_some() || text.starts_with("std");
        let more = if may_go_on && !has_time(first) { title_lines(lines, has_time, is_other) } else { 0 };
        let (title, seconds, retries) =
            notes(self.input.text_between(first, &lines[more]), status == Some(Status::Skipped));
        // ` ✓ unit/cart.test.js (8 tests) 4ms` is all that the default report says of a file that passed.
        if let Some(file) = group(title).filter(|file| indent == 1 && !file.contains(SEPARATOR)) {
            let file = Outline::bounded(with_project(file, self.input));
            self.run.suites.push(Test::new(file, status.unwrap_or(Status::Failed), line.number));
        }
        let has_children =
            || lines.get(1).and_then(|next| marked(next.text)).is_some_and(|(deeper, ..)| deeper > indent);
        let id = if indent == 1 && title.contains(SEPARATOR) {
            with_project(title, self.input)
        } else if !as_tree || indent > self.depth.max(1) {
            return 1;
        } else if let Some(name) = group(title).filter(|_| indent == 1 || has_children()) {
            self.outline.enter(indent, with_project(name, self.input));
            self.depth = indent + 2;
            return 1;
        } else {
            self.outline.leave(indent);
            self.depth = indent;
            self.outline.id(title.trim_start(), arena)
        };
        let Some(status) = status.filter(|_| indent > 1 || title.contains(SEPARATOR)) else { return 1 };
        let row = self.run.record(id, status, line, seconds);
        self.run.rows[row].test.retries = retries;
        self.names_tests = true;
        if fails(status) {
            self.failed_rows.entry(id.lines().next().unwrap_or(id).trim_end()).or_insert(row);
        }
        more + 1
    }

    /// Reads what follows ` FAIL  `: a test, a suite whose hook failed, or `cart.test.js [ cart.test.js ]`.
    fn heading(&mut self, name: &'a str, line: &Line<'a>) {
        if self.section == Section::Results {
            // Before the list of failures, this is something that a test printed.
            return;
        }
        let id = with_project(name, self.input);
        let file =
            name.strip_suffix(" ]").and_then(|name| name.rsplit_once(" [ ")).filter(|_| !name.contains(SEPARATOR));
        let subject = match (file, self.failed_rows.get(id)) {
            (Some((_, file)), _) => Subject::Other(self.run.did_not_load(file, line)),
            _ if self.section == Section::FailedSuites => Subject::Other(self.run.did_not_load(id, line)),
            (_, Some(&row)) => Subject::Test(row),
            _ if !self.names_tests => {
                let row = self.run.record(id, Status::Failed, line, None);
                self.failed_rows.insert(id, row);
                Subject::Test(row)
            }
            _ => Subject::Nothing,
        };
        self.run.claim(line);
        self.subjects.extend((subject != Subject::Nothing).then_some(subject));
    }

    /// Keeps the first exception, and the first frame after it that is in the project.
    fn describe(&mut self, line: &Line<'a>) {
        let frame =
            line.text.strip_prefix(" ❯ ").filter(|frame| !frame.contains("node_modules") && !frame.contains("node:"));
        let (location, thrown) =
            (frame.and_then(|frame| place(frame.trim_end().rsplit(' ').next()?)), exception(line.text));
        let first = self.subjects.iter().take(1).find_map(|&subject| self.run.raised(subject).copied());
        let thrown = thrown.filter(|_| first.is_some_and(|raised| raised.exception.is_none()));
        let described = if location.is_some() || thrown.is_some() { self.subjects.as_slice() } else { &[] };
        for &subject in described {
            let Some(raised) = self.run.raised(subject) else { continue };
            match thrown {
                Some((class, message)) => {
                    *raised = Raised {
                        exception: Some(class),
                        message: Some(message.trim_end()),
                        line: line.number,
                        ..*raised
                    }
                }
                None => raised.location = raised.location.or(location),
            }
        }
        if line.text.starts_with('⎯') || location.is_some() {
            self.subjects.clear();
        }
    }
}

/// Reads ` RUN  v3.2.7 /srv/shop`.
fn version(line: &str) -> Option<&str> {
    line.trim_start()
        .strip_prefix("RUN  v")?
        .split(' ')
        .next()
        .filter(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// Reads `⎯⎯⎯ Failed Tests 3 ⎯⎯⎯`.
fn section(text: &str) -> Option<Section> {
    let title = text.strip_prefix('⎯')?.trim_matches(['⎯', ' ']);
    let sections = [
        ("Failed Suites", Section::FailedSuites),
        ("Failed Tests", Section::FailedTests),
        ("Unhandled", Section::Other),
    ];
    sections.into_iter().find(|(start, _)| title.starts_with(start)).map(|(_, section)| section)
}

/// Splits `   ✓ adds 1ms` into its indent, its status and the rest. `❯` marks a file or suite with a failure.
fn marked(line: &str) -> Option<(usize, Option<Status>, &str)> {
    let (indent, text) = indented(line);
    let (mark, title) = text.split_once(' ').filter(|_| indent % 2 == 1)?;
    let status = match mark {
        "✓" => Some(Status::Passed),
        "×" => Some(Status::Failed),
        "↓" | "□" => Some(Status::Skipped),
        "❯" => None,
        _ => return None,
    };
    Some((indent, status, title))
}

/// Splits `drains 17ms (retry x1) 10 MB heap used` or `persists 0ms [no disk]` into the title, the time and the retries.
fn notes(text: &str, is_skipped: bool) -> (&str, Option<f64>, u32) {
    let text = text.trim_end();
    let text = text.strip_suffix(" [skipped]").filter(|_| is_skipped).unwrap_or(text);
    let read = |at: usize| {
        let time = opt(delimited(space1, preceded(peek(u32), double), tag("ms")));
        let again =
            alt((delimited(tag(" (retry x"), u32, tag(")")), recognize((tag(" (repeat x"), u32, tag(")"))).map(|_| 0)));
        let heap = opt((tag(" "), u32, tag(" MB heap used")));
        let reason = alt((eof, preceded(tag(" ["), rest)));
        let parsed: IResult<&str, _> =
            (time, terminated(fold_many0(again, || 0, u32::max), heap), reason).parse(&text[at..]);
        let (_, (millis, retries, reason)) = parsed.ok()?;
        // Without a time before it, a reason cannot be told from the end of a title.
        let is_sound = reason.is_empty() || is_skipped && millis.is_some() && reason.ends_with(']');
        is_sound.then(|| (text[..at].trim_end(), millis.map(|millis| millis / 1000.0), retries))
    };
    // Notes are short, but for a reason.
    let spaces: Vec<_> = text.rmatch_indices(' ').take(64).map(|(at, _)| at).collect();
    spaces.into_iter().rev().find_map(read).unwrap_or((text, None, 0))
}

/// The name in `cart.test.js (8 tests | 2 failed)` or `with a coupon (3)`.
fn group(title: &str) -> Option<&str> {
    let (name, count) = title.strip_suffix(')')?.rsplit_once(" (")?;
    let (_, label) = count.split_at(count.find(' ').unwrap_or(count.len()));
    (count.starts_with(|c: char| c.is_ascii_digit()) && (label.is_empty() || label.starts_with(" test")))
        .then_some(name)
}

/// Spells a project as without colour. In colour, `|unit| cart.test.js` is ` unit  cart.test.js`.
fn with_project<'a>(name: &'a str, input: Input<'a, '_>) -> &'a str {
    match name.strip_prefix(' ').and_then(|name| name.split_once("  ")) {
        Some((project, name)) => join(["|", project, "| ", name], "", input.arena),
        None => name.trim_start(),
    }
}

/// Reads `      Tests  1 failed | 2 passed | 1 expected fail | 1 todo (5)`. An expected failure has a pass's mark.
fn count(text: &str) -> Option<Count> {
    let text = text.strip_prefix(' ')?.trim_start().strip_prefix("Tests  ")?;
    let (figures, total) = if text == "no tests" { ("", "0") } else { text.strip_suffix(')')?.rsplit_once('(')? };
    let figures = figures.replace('|', ",");
    let [passed, failed, skipped] = [&["passed", "expected fail"][..], &["failed"], &["skipped", "todo"]]
        .map(|labels| Some(figure(&figures, labels)));
    Some(Count { passed, failed, skipped, total: Some(total.parse().ok()?), ..Count::default() })
}

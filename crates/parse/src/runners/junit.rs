//! JUnit XML, alone in a file or printed into a log. Each outermost suite's `tests` is its count.

mod case;

use std::cmp::Ordering;

use bumpalo::Bump;
use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};

use self::case::{Case, Writer};
use super::xml::{Events, attribute, push_text};
use super::{BuiltIn, Framework, Input, Naming, Outline, Placement, Run, fails};
use crate::lines::Line;
use crate::{FailureKind, Status};

/// Whether a report starts here.
fn starts(text: &str) -> bool {
    let text = text.trim_start();
    let declared = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map(|(_, rest)| rest.trim_start());
    declared.unwrap_or(text).starts_with("<testsuite")
}

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { lists_in_order: false, naming: Naming::ClassAndName, ..Framework::named("junit") },
    placement: Placement::Report,
    signs: &["<testsuite"],
    opens: |line| starts(line),
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let Some(mut events) = Events::new(input) else { return input.new_run() };
    let mut report = JunitReader { run: input.new_run(), stated: Some(0), ..JunitReader::default() };
    // A report that is cut or malformed stays open, with the tests that came before the damage.
    while let Some((event, line)) = events.next() {
        report.read(&event, line, input.arena);
        report.run.claim(&events.line);
        if report.depth == 0 && matches!(event, Event::End(_) | Event::Empty(_)) && !starts(events.rest) {
            report.run.close(&events.line);
            report.run.count.total = report.stated;
            break;
        }
    }
    report.run.claim(&events.line);
    // A suite that was cut may already have more cases than it counts.
    if let Some(suite) = report.suites.pop() {
        report.tests_of(&suite, &events.line);
        let last = report.run.rows.last().map(|row| row.test).filter(|_| suite.writer == Writer::Pytest);
        if let Some(test) = last.filter(|test| test.status == Status::Passed) {
            report.run.doubt(
                test.line,
                "the report is cut after this empty case, which may be a try that failed",
                [test.id],
            );
        }
    }
    report.run
}

#[derive(Default)]
struct JunitReader<'a> {
    run: Run<'a>,
    depth: usize,
    /// As `<testsuites>` tells.
    writer: Writer,
    suites: Vec<Suite>,
    outline: Outline<'a>,
    /// How many rows the finished suites should have. None if one did not say.
    stated: Option<u32>,
    /// The row of each of pytest's ids in the open suite.
    rows: HashMap<&'a str, usize>,
    /// How many failures the cases so far have held.
    failures: u32,
    case: Option<Case<'a>>,
    /// The text of the `<failure>` or `<error>` being read.
    trace: Option<String>,
}

#[derive(Default)]
struct Suite {
    writer: Writer,
    tests: Option<u32>,
    /// How many failures and errors it counts, and on which line.
    failures: (u32, u32),
    skipped: u32,
    first_row: usize,
    /// How many failures the report had before it.
    earlier_failures: u32,
    /// The cases and suites directly in it.
    children: u32,
    /// How many more tests than one each its inner suites have.
    deeper: i64,
    /// What it may count besides tests: tries, files that did not load, and teardowns that failed.
    not_tests: u32,
}

impl<'a> JunitReader<'a> {
    fn read(&mut self, event: &Event<'_>, line: Line<'a>, arena: &'a Bump) {
        match event {
            Event::Start(tag) => self.open(tag, line, arena),
            Event::End(tag) => self.close(tag.name().0, &line, arena),
            Event::Empty(tag) => {
                self.open(tag, line, arena);
                self.close(tag.name().0, &line, arena);
            }
            _ => self.trace.iter_mut().for_each(|trace| push_text(event, trace)),
        }
    }

    fn open(&mut self, tag: &BytesStart<'_>, line: Line<'a>, arena: &'a Bump) {
        self.depth += 1;
        let writer = self.suites.last().map_or(self.writer, |suite| suite.writer);
        match (tag.name().0, &mut self.case) {
            ("testsuites", _) => {
                self.writer = match attribute(tag, "name", arena) {
                    Some("pytest tests") => Writer::Pytest,
                    Some("jest tests") => Writer::Jest,
                    None if tag.attributes().next().is_none() => Writer::Unnamed,
                    _ => Writer::Other,
                }
            }
            ("testsuite", _) => {
                let name = attribute(tag, "name", arena).unwrap_or_default();
                self.outline.enter(self.suites.len(), name);
                let figure = |name| attribute(tag, name, arena).and_then(|figure| figure.parse().ok()).unwrap_or(0_u32);
                self.suites.push(Suite {
                    failures: (figure("failures").saturating_add(figure("errors")), line.number),
                    skipped: figure("skipped"),
                    earlier_failures: self.failures,
                    writer: if name == "pytest" { Writer::Pytest } else { writer },
                    tests: attribute(tag, "tests", arena).and_then(|tests| tests.parse().ok()),
                    first_row: self.run.rows.len(),
                    ..Suite::default()
                });
            }
            ("testcase", _) => self.case = Some(Case::new(tag, line, writer, &self.outline, arena)),
            (_, Some(case)) => self.trace = case.read(tag, &line, arena).then(String::new).or(self.trace.take()),
            _ => {}
        }
    }

    fn close(&mut self, element: &str, line: &Line<'a>, arena: &'a Bump) {
        self.depth = self.depth.saturating_sub(1);
        if let Some((trace, case)) = self.trace.take().zip(self.case.as_mut()) {
            case.read_trace(arena.alloc_str(&trace));
        }
        let tests = match element {
            "testsuite" => self.suites.pop().map(|suite| {
                self.check_statuses(&suite, line);
                self.tests_of(&suite, line)
            }),
            "testcase" => self.case.take().map(|case| self.record(case)).map(|()| Some(1)),
            _ => None,
        };
        let Some(tests) = tests else { return };
        self.outline.leave(self.suites.len());
        match self.suites.last_mut() {
            Some(outer) => {
                outer.children = outer.children.saturating_add(1);
                outer.deeper += i64::from(tests.unwrap_or(1)) - 1;
            }
            None => self.stated = self.stated.zip(tests).map(|(sum, more)| sum.saturating_add(more)),
        }
    }

    /// A suite may count a failure or a skip that none of its cases shows, so that any pass may be that one:
    ///
    /// ```text
    /// <testsuite tests="1" failures="1"><testcase name="adds"/></testsuite>
    /// ```
    fn check_statuses(&mut self, suite: &Suite, line: &Line<'a>) {
        let (counted, counted_on) = suite.failures;
        if counted > self.failures - suite.earlier_failures {
            self.run.unread_failures.get_or_insert(counted_on);
        }
        // Only the outermost suite is searched, so that each row is seen once.
        let tests = self.run.rows[suite.first_row..].iter().map(|row| &row.test);
        let has_all = suite.tests.is_some_and(|stated| stated as usize == tests.len());
        if suite.skipped > 0 && has_all && self.suites.is_empty() && suite.writer != Writer::Pytest {
            let skipped = tests.clone().filter(|test| test.status != Status::Passed && !fails(test.status)).count();
            let passed: Vec<_> = tests.filter(|test| test.status == Status::Passed).map(|test| test.id).collect();
            if skipped < suite.skipped as usize && !passed.is_empty() {
                self.run.doubt(line.number, "the suite counts more skipped tests than it marks", passed);
            }
        }
    }

    /// How many rows a suite should have, by its own account.
    fn tests_of(&mut self, suite: &Suite, line: &Line<'a>) -> Option<u32> {
        self.rows = HashMap::default();
        let (stated, rows) = (suite.tests?, u32::try_from(self.run.rows.len() - suite.first_row).ok()?);
        if suite.deeper != 0 && stated == suite.children {
            // Node counts an inner suite as one test.
            return u32::try_from(i64::from(stated) + suite.deeper).ok();
        }
        match suite.writer {
            // pytest counts each subtest too, and writes nothing for one that passed.
            Writer::Pytest if stated.saturating_sub(suite.not_tests) > rows => None,
            Writer::Jest if stated < rows && self.suites.is_empty() => {
                Some(stated + self.find_todos(suite, rows - stated, line))
            }
            _ if stated == rows => Some(stated),
            _ => Some(stated.saturating_sub(suite.not_tests)),
        }
    }

    /// jest-junit writes a `test.todo` as a pass that took no time, and leaves it out of the count.
    fn find_todos(&mut self, suite: &Suite, todos: u32, line: &Line<'a>) -> u32 {
        let rows = self.run.rows[suite.first_row..].iter_mut().map(|row| &mut row.test);
        let instant: Vec<_> = rows.filter(|test| test.status == Status::Passed && test.duration == Some(0.0)).collect();
        match instant.len().cmp(&(todos as usize)) {
            Ordering::Less => return 0,
            Ordering::Equal => instant.into_iter().for_each(|test| test.status = Status::Skipped),
            Ordering::Greater => {
                let tests: Vec<_> = instant.iter().map(|test| test.id).collect();
                self.run.doubt(
                    line.number,
                    "some of these tests are `test.todo`, which this report writes as a pass",
                    tests,
                );
            }
        }
        todos
    }

    fn record(&mut self, case: Case<'a>) {
        let is_pytest = self.suites.last().is_some_and(|suite| suite.writer == Writer::Pytest);
        let (status, earlier) = (case.status(), self.rows.get(case.id).copied());
        let tries = u32::try_from(case.tries.len()).unwrap_or(u32::MAX);
        // Node counts a `todo` that failed among its failures.
        let is_counted = fails(status) || status == Status::Xfailed && !is_pytest;
        let failures = case.more_failures.saturating_add(tries).saturating_add(u32::from(is_counted));
        self.failures = self.failures.saturating_add(failures);
        let mut not_tests = if is_pytest { case.more_failures } else { 0 };
        match earlier.map(|row| (row, self.run.rows[row].test.status)) {
            _ if case.did_not_load => {
                let failure = self.run.did_not_load(case.id, &case.line);
                self.run.failures[failure].raised = case.raised;
                not_tests = not_tests.saturating_add(1);
            }
            // pytest writes a second case for a test that failed and whose teardown then failed too.
            Some((_, Status::Failed | Status::Error)) if case.in_teardown => {}
            // pytest-rerunfailures leaves an empty case for each try that failed.
            Some((row, Status::Passed)) => {
                self.run.retry(row, status, &case.line, case.seconds);
                self.run.rows[row].raised = case.raised;
                not_tests = not_tests.saturating_add(u32::from(case.in_teardown));
            }
            _ => {
                let row = self.run.record(case.id, status, &case.line, case.seconds);
                self.run.rows[row].test.retries = tries;
                self.run.rows[row].raised = case.raised;
                self.run.rows[row].test.never_ran = case.never_ran;
                case.tries.into_iter().for_each(|raised| self.run.fail(case.id, FailureKind::Retry, raised));
                self.rows.extend(is_pytest.then_some((case.id, row)));
                not_tests = not_tests.saturating_add(tries).saturating_add(u32::from(case.in_teardown));
            }
        }
        self.suites
            .last_mut()
            .into_iter()
            .for_each(|suite| suite.not_tests = suite.not_tests.saturating_add(not_tests));
    }
}

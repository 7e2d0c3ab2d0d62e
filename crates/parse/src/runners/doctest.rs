//! The XML report of doctest, the C++ framework. Each test case has a row, and so has each subcase in it.

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};

use super::xml::{Events, attribute, push_text};
use super::{BuiltIn, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, fails, join, raised_at};
use crate::lines::Line;
use crate::{Raised, Status};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { naming: Naming::Subcases, ..Framework::named("doctest") },
    signs: &["<doctest "],
    opens: |line| line.starts_with("<doctest "),
    read,
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let Some(mut events) = Events::new(input) else { return Vec::new() };
    let mut report = DoctestReader {
        run: input.new_run(),
        input,
        open: Vec::new(),
        rows: HashMap::default(),
        cases: Vec::new(),
        failure: None,
    };
    while let Some((event, line)) = events.next().filter(|_| report.run.closed.is_none()) {
        report.run.claim(&line);
        match &event {
            Event::Start(tag) => report.open(tag, &line),
            Event::End(tag) => report.close(tag.name().0, &line),
            Event::Empty(tag) => {
                report.open(tag, &line);
                report.close(tag.name().0, &line);
            }
            event => report.failure.iter_mut().for_each(|(_, text)| push_text(event, text)),
        }
    }
    if report.run.closed.is_none() {
        report.run.claim(&events.line);
    }
    let DoctestReader { mut run, open, cases, .. } = report;
    // A test case that was cut has not passed, nor have its subcases.
    if let Some(&first) = open.first() {
        let mut places = 0..;
        run.rows.retain(|row| places.next().is_some_and(|place| place < first) || fails(row.test.status));
    } else {
        run.shown = Some(Count::of(cases.iter().map(|&row| run.rows[row].test.status)));
    }
    vec![run]
}

struct DoctestReader<'a, 'l> {
    run: Run<'a>,
    input: Input<'a, 'l>,
    /// The rows of the open test case and subcases.
    open: Vec<usize>,
    /// The rows of the open case's subcases. It is run again for each innermost one, so the outer ones repeat.
    rows: HashMap<&'a str, usize>,
    cases: Vec<usize>,
    /// The assertion or exception being read, and its text.
    failure: Option<(Raised<'a>, String)>,
}

impl<'a> DoctestReader<'a, '_> {
    fn open(&mut self, tag: &BytesStart<'_>, line: &Line<'a>) {
        let arena = self.input.arena;
        let get = |name| attribute(tag, name, arena).unwrap_or_default();
        match tag.name().0 {
            "doctest" => self.run.version = attribute(tag, "version", arena),
            "TestCase" => {
                let status = if get("skipped") == "true" { Status::Skipped } else { Status::Passed };
                self.rows.clear();
                self.open = vec![self.run.record(get("name"), status, line, None)];
                self.cases.extend(&self.open);
            }
            "SubCase" => {
                let outer = self.open.last().map_or("", |&row| Outline::bounded(self.run.rows[row].test.id));
                let id = join([outer, get("name")], SEPARATOR, arena);
                self.open.push(*self.rows.entry(id).or_insert_with(|| self.run.record(id, Status::Passed, line, None)));
            }
            "Expression" if get("success") == "true" || get("type").starts_with("WARN") => {}
            "Message" if !get("type").contains("ERROR") => {}
            "Expression" | "Message" | "Exception" if self.failure.is_none() => {
                let location = Some(join([get("filename"), get("line")], ":", arena)).filter(|at| !at.is_empty());
                self.failure = Some((Raised { location, ..raised_at(line) }, String::new()));
            }
            // A case that is marked `should_fail` or `may_fail` has passed despite its assertions.
            "OverallResultsAsserts" if !get("test_case_success").is_empty() => {
                let status = if get("test_case_success") == "true" { Status::Passed } else { Status::Failed };
                self.open.first().into_iter().for_each(|&row| self.run.rows[row].test.status = status);
            }
            "OverallResultsTestCases" => {
                let [passed, failed, skipped] = ["successes", "failures", "skipped"].map(|name| get(name).parse().ok());
                self.run.count = Count { passed, failed, skipped, ..Count::default() };
            }
            _ => {}
        }
    }

    fn close(&mut self, element: &str, line: &Line<'a>) {
        match element {
            "doctest" => self.run.close(line),
            "TestCase" | "SubCase" => drop(self.open.pop()),
            "Expression" | "Message" | "Exception" => {
                let Some((raised, text)) = self.failure.take() else { return };
                let message = text.trim_start().lines().next().map(|text| &*self.input.arena.alloc_str(text));
                for &row in self.open.iter().rev().take(Outline::DEEPEST) {
                    let row = &mut self.run.rows[row];
                    if !fails(row.test.status) {
                        row.test.status = Status::Failed;
                        row.raised = Raised { message, ..raised };
                    }
                }
            }
            _ => {}
        }
    }
}

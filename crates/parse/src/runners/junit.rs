//! JUnit XML, alone in a file or printed into a log. Each outermost suite's `tests` is its count.

use bumpalo::Bump;
use memchr::memchr_iter;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::trace::{class_of, describe, exception, place};
use super::{Input, Placement, Run, Runner, SEPARATOR, Subject, fails, holds_any, join, raised_at};
use crate::lines::Line;
use crate::{Raised, Status};

pub(super) struct JUnit;

/// Whether a report starts here.
fn starts(text: &str) -> bool {
    let text = text.trim_start();
    let declared = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map(|(_, rest)| rest.trim_start());
    declared.unwrap_or(text).starts_with("<testsuite")
}

impl Runner for JUnit {
    fn name(&self) -> &str {
        "junit"
    }

    fn placement(&self) -> Placement {
        Placement::Report
    }

    fn shows_in(&self, text: &str) -> bool {
        holds_any(text, &["<testsuite"])
    }

    fn opens(&self, line: &str) -> bool {
        starts(line)
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        vec![read(input)]
    }
}

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let Some(&first) = input.lines.first() else { return Run::default() };
    let text = input.text_from(&first);
    let mut report = Report { run: input.new_run(), ..Report::new(first, input.arena) };
    let mut reader = quick_xml::Reader::from_str(text);
    let mut read = 0;
    loop {
        let event = reader.read_event();
        let position = usize::try_from(reader.buffer_position()).map_or(text.len(), |at| at.min(text.len()));
        let newlines = memchr_iter(b'\n', text.as_bytes().get(read..position).unwrap_or_default()).count();
        // A report that is cut or malformed stays open, with the tests that came before the damage.
        let goes_on = event.is_ok_and(|event| report.read(&event));
        report.line.number = report.line.number.saturating_add(u32::try_from(newlines).unwrap_or(u32::MAX));
        report.run.claim(&report.line);
        read = position;
        if goes_on && report.depth == 0 && report.at_tag && !text.get(read..).is_some_and(starts) {
            report.run.close(&report.line);
            let total = report.stated.saturating_sub(report.not_tests);
            report.run.count.total = Some(total).filter(|_| report.is_counted);
            return report.run;
        } else if !goes_on {
            return report.run;
        }
    }
}

struct Report<'a> {
    run: Run<'a>,
    arena: &'a Bump,
    /// Only its number matters.
    line: Line<'a>,
    depth: usize,
    /// The last event ended an element.
    at_tag: bool,
    open_suites: usize,
    is_pytest: bool,
    /// The sum of the suites' counts, and whether each suite gave one.
    stated: u32,
    is_counted: bool,
    /// What pytest counts besides tests: files that did not load, and teardowns that failed.
    not_tests: u32,
    case: Option<Case<'a>>,
    /// The text of the `<failure>` or `<error>` being read.
    trace: Option<String>,
}

struct Case<'a> {
    id: &'a str,
    line: Line<'a>,
    seconds: Option<f64>,
    status: Option<Status>,
    raised: Raised<'a>,
    retries: u32,
    in_teardown: bool,
    did_not_load: bool,
}

impl<'a> Report<'a> {
    fn new(line: Line<'a>, arena: &'a Bump) -> Self {
        Self {
            run: Run::default(),
            arena,
            line,
            depth: 0,
            at_tag: false,
            open_suites: 0,
            is_pytest: false,
            stated: 0,
            is_counted: true,
            not_tests: 0,
            case: None,
            trace: None,
        }
    }

    /// False at the end of the text.
    fn read(&mut self, event: &Event<'_>) -> bool {
        self.at_tag = matches!(event, Event::End(_) | Event::Empty(_));
        match (event, &mut self.trace) {
            (Event::Start(tag), _) => self.open(tag),
            (Event::End(tag), _) => self.close(tag.name().0),
            (Event::Empty(tag), _) => {
                self.open(tag);
                self.close(tag.name().0);
            }
            (Event::Text(text), Some(trace)) => trace.push_str(text),
            (Event::CData(text), Some(trace)) => trace.push_str(text),
            (Event::GeneralRef(name), Some(trace)) => {
                trace.push_str(&unescape(&format!("&{};", &**name)).unwrap_or_default())
            }
            (Event::Eof, _) => return false,
            _ => {}
        }
        true
    }

    fn attribute(&self, tag: &BytesStart<'_>, name: &str) -> Option<&'a str> {
        // The check for repeated names would take time quadratic in their number.
        let found = tag.attributes().with_checks(false).map_while(Result::ok).find(|found| found.key.0 == name)?;
        let value = unescape(&found.value).unwrap_or(found.value.clone());
        Some(&*self.arena.alloc_str(value.trim())).filter(|value| !value.is_empty())
    }

    fn open(&mut self, tag: &BytesStart<'_>) {
        self.depth += 1;
        match tag.name().0 {
            "testsuite" => {
                if self.open_suites == 0 {
                    let tests = self.attribute(tag, "tests").and_then(|tests| tests.parse().ok());
                    self.is_counted &= tests.is_some();
                    self.stated = self.stated.saturating_add(tests.unwrap_or(0));
                    self.is_pytest = self.attribute(tag, "name") == Some("pytest");
                }
                self.open_suites += 1;
            }
            "testcase" => {
                self.stated = self.stated.saturating_add(u32::from(self.open_suites == 0));
                let is_disabled = matches!(self.attribute(tag, "status"), Some("notrun" | "disabled"));
                self.case = Some(Case {
                    id: self.id(tag),
                    line: self.line,
                    seconds: self.attribute(tag, "time").and_then(|time| time.parse().ok()),
                    status: is_disabled.then_some(Status::Skipped),
                    raised: raised_at(&self.line),
                    retries: 0,
                    in_teardown: false,
                    did_not_load: false,
                });
            }
            outcome => self.outcome(outcome, tag),
        }
    }

    fn outcome(&mut self, element: &str, tag: &BytesStart<'_>) {
        let (kind, message) = (self.attribute(tag, "type"), self.attribute(tag, "message").unwrap_or_default());
        let Some(case) = &mut self.case else { return };
        let status = match element {
            "failure" => Status::Failed,
            "error" => Status::Error,
            "skipped" if kind == Some("pytest.xfail") => Status::Xfailed,
            "skipped" => Status::Skipped,
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
                return case.retries = case.retries.saturating_add(1);
            }
            _ => return,
        };
        if case.status.is_some_and(fails) {
            self.not_tests = self.not_tests.saturating_add(u32::from(self.is_pytest));
            return;
        }
        case.status = Some(status);
        if fails(status) {
            case.did_not_load = self.is_pytest && message == "collection failure";
            case.in_teardown = self.is_pytest && message.starts_with("failed on teardown");
            // pytest quotes what a fixture raised: `failed on setup with "OSError: closed"`.
            let quoted = message.strip_prefix("failed on ").and_then(|rest| rest.split_once(" with \""));
            let said =
                quoted.map_or(message, |(_, said)| said.trim_end_matches('"')).lines().next().unwrap_or_default();
            let (class, said) = exception(said).map_or((kind.map(class_of), said), |(class, said)| (Some(class), said));
            let message = Some(said).filter(|said| !said.is_empty() && !case.did_not_load);
            case.raised = Raised { exception: class, message, ..raised_at(&self.line) };
            self.trace = Some(String::new());
        }
    }

    fn close(&mut self, element: &str) {
        self.depth = self.depth.saturating_sub(1);
        if let Some((trace, case)) = self.trace.take().zip(self.case.as_mut()) {
            read_trace(self.arena.alloc_str(&trace), self.is_pytest, case);
        }
        match element {
            "testsuite" => self.open_suites = self.open_suites.saturating_sub(1),
            "testcase" => self.case.take().into_iter().for_each(|case| self.record(&case)),
            _ => {}
        }
    }

    fn record(&mut self, case: &Case<'a>) {
        // pytest writes a second case for a test that failed and whose teardown then failed too.
        if case.in_teardown && self.run.rows.last().is_some_and(|row| row.test.id == case.id) {
            return;
        }
        self.not_tests = self.not_tests.saturating_add(u32::from(case.did_not_load || case.in_teardown));
        let subject = if case.did_not_load {
            Subject::Other(self.run.did_not_load(case.id, &case.line))
        } else {
            let row = self.run.record(case.id, case.status.unwrap_or(Status::Passed), &case.line, case.seconds);
            self.run.rows[row].test.retries = case.retries;
            Subject::Test(row)
        };
        if let Some(raised) = self.run.raised(subject) {
            *raised = case.raised;
        }
    }

    fn id(&self, tag: &BytesStart<'_>) -> &'a str {
        let [class, name, file] = ["classname", "name", "file"].map(|key| self.attribute(tag, key).unwrap_or_default());
        if self.is_pytest {
            self.arena.alloc_str(&node_id(class, name, file))
        } else if class == name {
            // jest-junit gives the suites and the title as both.
            join([file, name], SEPARATOR, self.arena)
        } else {
            join([class, name], "#", self.arena)
        }
    }
}

/// Undoes pytest's `tests.test_cart.TestCart`. Without a `file`, the classes are the capitalised parts at the end.
fn node_id(class: &str, name: &str, file: &str) -> String {
    let (dotted, name) = if class.is_empty() { (name, None) } else { (class, Some(name)) };
    let parts: Vec<_> = dotted.split('.').collect();
    let module = file.strip_suffix(".py").filter(|module| dotted.starts_with(&module.replace('/', ".")));
    let guessed = parts.iter().rposition(|part| !part.starts_with(char::is_uppercase)).map_or(1, |last| last + 1);
    let (path, classes) =
        parts.split_at(module.map_or(guessed, |module| module.split(['/', '.']).count()).min(parts.len()));
    let path = module.map_or_else(|| path.join("/"), str::to_owned) + ".py";
    [path.as_str()].iter().chain(classes).copied().chain(name).collect::<Vec<_>>().join("::")
}

/// Fills in what the attributes left out.
fn read_trace<'a>(trace: &'a str, is_pytest: bool, case: &mut Case<'a>) {
    let mut found = Raised::default();
    if is_pytest {
        // It ends in `tests/test_cart.py:16: AssertionError`, or for an import in `E   ImportError: no`.
        let last = trace.lines().next_back().unwrap_or_default();
        if let Some((class, message)) = last.strip_prefix("E ").and_then(|said| exception(said.trim())) {
            (found.exception, found.message) = (Some(class), Some(message));
        } else if let Some((location, class)) = last.rsplit_once(": ").filter(|(location, _)| place(location).is_some())
        {
            (found.exception, found.location) = (Some(class), Some(location));
        }
    } else {
        trace.lines().for_each(|text| describe(&mut found, &Line { text, ..case.line }));
    }
    let raised = &mut case.raised;
    (raised.exception, raised.message) = (raised.exception.or(found.exception), raised.message.or(found.message));
    raised.location = found.location;
}

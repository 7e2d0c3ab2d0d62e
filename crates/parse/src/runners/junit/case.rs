//! One `<testcase>`: its id, and what the elements in it say.

use bumpalo::Bump;
use quick_xml::events::BytesStart;

use crate::lines::Line;
use crate::runners::trace::{class_of, describe, exception, place};
use crate::runners::xml::attribute;
use crate::runners::{Outline, SEPARATOR, fails, join, raised_at};
use crate::{Raised, Status, pytest};

/// The tool that wrote a report, where that changes what it means.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Writer {
    Pytest,
    Jest,
    /// Its `<testsuites>` has no attributes, as Node's has not.
    Unnamed,
    #[default]
    Other,
}

pub(super) struct Case<'a> {
    pub(super) id: &'a str,
    pub(super) line: Line<'a>,
    pub(super) seconds: Option<f64>,
    /// What the elements in it say.
    status: Option<Status>,
    /// What its attributes say.
    marked: Option<Status>,
    pub(super) never_ran: bool,
    pub(super) raised: Raised<'a>,
    /// What the tries that were repeated raised.
    pub(super) tries: Vec<Raised<'a>>,
    /// The failures after the first, which pytest counts as tests.
    pub(super) more_failures: u32,
    pub(super) in_teardown: bool,
    pub(super) did_not_load: bool,
    writer: Writer,
}

impl<'a> Case<'a> {
    pub(super) fn new(
        tag: &BytesStart<'_>,
        line: Line<'a>,
        writer: Writer,
        suites: &Outline<'a>,
        arena: &'a Bump,
    ) -> Self {
        let get = |name| attribute(tag, name, arena).unwrap_or_default();
        let (class, name, file) = (get("classname"), get("name"), get("file"));
        let id = match writer {
            Writer::Pytest => arena.alloc_str(&node_id(class, name, file)),
            // Node calls every class `test`, so only the suites tell its tests apart.
            Writer::Unnamed if class == "test" => suites.id(name, arena),
            _ if class.is_empty() && suites.len() > 1 => suites.id(name, arena),
            // jest-junit gives the suites and the title as both.
            _ if class == name => join([file, name], SEPARATOR, arena),
            _ => join([class, name], "#", arena),
        };
        Self {
            id,
            line,
            seconds: get("time").parse().ok(),
            status: None,
            marked: marked(tag),
            never_ran: false,
            raised: raised_at(&line),
            tries: Vec::new(),
            more_failures: 0,
            in_teardown: false,
            did_not_load: false,
            writer,
        }
    }

    /// A case that says nothing is a pass.
    pub(super) fn status(&self) -> Status {
        self.status.or(self.marked).unwrap_or(Status::Passed)
    }

    /// Reads an element in the case. True if its text is the trace of the case's failure.
    pub(super) fn read(&mut self, tag: &BytesStart<'_>, line: &Line<'a>, arena: &'a Bump) -> bool {
        let (kind, message) = (attribute(tag, "type", arena), attribute(tag, "message", arena).unwrap_or_default());
        let status = match tag.name().0 {
            // Node's `todo` is a skip, with a failure after it if the test ran and failed.
            "failure" if self.status == Some(Status::Xpassed) => Status::Xfailed,
            "failure" => Status::Failed,
            "error" => Status::Error,
            "skipped" if kind == Some("pytest.xfail") => Status::Xfailed,
            "skipped" if kind == Some("todo") => Status::Xpassed,
            "skipped" | "ignored" | "pending" | "disabled" => Status::Skipped,
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
                self.tries.push(raised(kind, message, line));
                return false;
            }
            _ => return false,
        };
        if self.status.is_some_and(fails) {
            self.more_failures = self.more_failures.saturating_add(1);
            return false;
        }
        self.status = Some(status);
        self.never_ran = status == Status::Xfailed && pytest::says_not_run(message);
        if fails(status) {
            let is_pytest = self.writer == Writer::Pytest;
            self.did_not_load = is_pytest && message == "collection failure";
            self.in_teardown = is_pytest && message.starts_with("failed on teardown");
            self.raised = raised(kind, if self.did_not_load { "" } else { message }, line);
        }
        fails(status)
    }

    /// Fills in what the attributes left out.
    pub(super) fn read_trace(&mut self, trace: &'a str) {
        let mut found = Raised::default();
        if self.writer == Writer::Pytest {
            // It ends in `tests/test_cart.py:16: AssertionError`, or for an import in `E   ImportError: no`.
            let last = trace.lines().next_back().unwrap_or_default();
            if let Some((class, message)) = last.strip_prefix("E ").and_then(|said| exception(said.trim())) {
                found.exception = Some(class);
                found.message = Some(message);
            } else if let Some((location, class)) =
                last.rsplit_once(": ").filter(|(location, _)| place(location).is_some())
            {
                found.exception = Some(class);
                found.location = Some(location);
            }
        } else {
            // PHPUnit starts with the test's name.
            let method = self.id.rsplit('#').next().unwrap_or_default();
            let is_name = |text: &&str| text.contains("::") && text.ends_with(method);
            trace.lines().skip_while(is_name).for_each(|text| describe(&mut found, &Line { text, ..self.line }));
        }
        let raised = &mut self.raised;
        raised.exception = raised.exception.or(found.exception);
        raised.message = raised.message.or(found.message);
        raised.location = found.location;
        raised.printed = Some(trace);
    }
}

/// What the attributes of a case say. GoogleTest 1.10 marks a skip only so: `status="run" result="skipped"`.
fn marked(tag: &BytesStart<'_>) -> Option<Status> {
    const SKIPS: [&str; 9] =
        ["skipped", "skip", "notrun", "disabled", "suppressed", "ignored", "pending", "untested", "todo"];
    tag.attributes().with_checks(false).map_while(Result::ok).find_map(|attribute| {
        let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(attribute.value.trim()));
        match attribute.key.0 {
            "status" | "result" if is_among(&SKIPS) => Some(Status::Skipped),
            "status" | "result" if is_among(&["fail", "failed", "failure", "error"]) => Some(Status::Failed),
            "skipped" | "ignored" | "disabled" if is_among(&["true"]) => Some(Status::Skipped),
            _ => None,
        }
    })
}

/// What the `type` and `message` of a failure say.
fn raised<'a>(kind: Option<&'a str>, message: &'a str, line: &Line<'a>) -> Raised<'a> {
    // pytest quotes what a fixture raised: `failed on setup with "OSError: closed"`.
    let quoted = message.strip_prefix("failed on ").and_then(|rest| rest.split_once(" with \""));
    let said = quoted.map_or(message, |(_, said)| said.trim_end_matches('"')).lines().next().unwrap_or_default();
    let (class, said) = exception(said).map_or((kind.map(class_of), said), |(class, said)| (Some(class), said));
    Raised { exception: class, message: Some(said).filter(|said| !said.is_empty()), ..raised_at(line) }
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

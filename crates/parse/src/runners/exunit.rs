//! Elixir's ExUnit. `mix test --trace` names each test as it ends, and only a numbered failure says
//! that it did not pass.

use bumpalo::Bump;
use foldhash::HashMap;

use super::trace::place;
use super::words::{indented, numbered, timed};
use super::{BuiltIn, Closes, Count, Framework, Input, Outline, Run, SEPARATOR, Subject, join_two, raised_at};
use crate::lines::Line;
use crate::{FailureKind, Raised, Status, shell};

/// The applications whose frames are the language's own.
const OWN_APPLICATIONS: [&str; 5] = ["elixir", "ex_unit", "stdlib", "kernel", "erts"];

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { flag: Some("--trace"), closes: Closes::Always, ..Framework::named("exunit") },
    signs: &[".exs", "async, ", "Randomized with seed", "== Compilation error in file "],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    line.starts_with("Running ExUnit with seed: ")
        || line.ends_with(".exs]") && module_line(line).is_some()
        || trace_line(line).is_some_and(|(_, outcome)| outcome.is_some() || line.ends_with(']'))
        || heading(line).is_some()
        || is_time_line(line)
        || uncompiled(line).is_some()
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let is_trace = input.lines.first().is_some_and(|line| trace_line(line.text).is_some());
    let module = input.before.last().filter(|_| is_trace).and_then(|line| module_line(line.text));
    if !is_sure(input.lines) || is_trace && module.is_none() {
        return Vec::new();
    }
    let mut report = Report { run: input.new_run(), module: module.unwrap_or_default(), ..Report::default() };
    for (index, line) in input.lines.iter().enumerate() {
        let next = input.lines.get(index + 1);
        let starts_another = index > 0 && line.text.starts_with("Running ExUnit with seed: ");
        if starts_another || !report.read(line, next, input.arena) {
            break;
        }
    }
    vec![report.finish()]
}

/// Other runners number their failures and print a time too, so the line after either has to be ExUnit's as well.
fn is_sure(lines: &[Line<'_>]) -> bool {
    let Some((first, rest)) = lines.split_first() else { return false };
    let next = rest.first().map_or("", |line| line.text.trim());
    match heading(first.text) {
        Some(Heading::Test { .. }) => is_test_place(next),
        None if is_time_line(first.text) => first.text.contains("async, ") || count_line(next).is_some(),
        _ => true,
    }
}

#[derive(Default)]
struct Report<'a> {
    run: Run<'a>,
    /// Empty until the trace names one. A line of the trace before that is a test's output, among dots.
    module: &'a str,
    /// The place in the run's rows of the open module's first test.
    first_row: usize,
    /// The row of each test of the open module. A module with parameters runs once for each, under the same name.
    rows: HashMap<&'a str, usize>,
    subject: Subject,
    /// Where the failed test is defined, which is its location unless a frame gives a better one.
    defined_at: Option<&'a str>,
    /// The rows that a failure of `setup_all` explains, and the place of that failure.
    invalid: Vec<(usize, usize)>,
    names_every_test: bool,
    /// The time has been printed, so no result can follow.
    has_finished: bool,
}

impl<'a> Report<'a> {
    /// Reads one line, and says whether the run goes on.
    fn read(&mut self, line: &Line<'a>, next: Option<&Line<'a>>, arena: &'a Bump) -> bool {
        let text = line.text.trim_end();
        let following = next.map_or("", |next| next.text.trim_end());
        if self.has_finished {
            let Some(count) = count_line(text) else {
                // The slowest tests and modules are listed here, and the application may still be logging.
                if is_time_line(text) || shell::is_prompt(text) {
                    return false;
                }
                if opens(text) {
                    self.run.claim(line);
                }
                return true;
            };
            self.run.count = count;
            self.run.close(line);
            if let Some(next) = next.filter(|_| following.starts_with("Failed: ")) {
                self.run.claim(next);
            }
            return false;
        }
        if is_time_line(text) && (text.contains("async, ") || count_line(following).is_some()) {
            self.run.claim(line);
            self.has_finished = true;
        } else if let Some((title, outcome)) = trace_line(text).filter(|_| !self.module.is_empty()) {
            self.run.claim(line);
            self.names_every_test = true;
            self.subject = Subject::Nothing;
            if let Some((status, seconds)) = outcome {
                self.result(test_id(self.module, title, arena), status, line, seconds);
            }
        } else if let Some(module) = module_line(text).filter(|_| text.ends_with(']') || is_old_trace_line(following)) {
            self.run.claim(line);
            self.run.note(line.number..=line.number, "names the module of the tests below");
            self.module = module;
            self.first_row = self.run.rows.len();
            self.rows = HashMap::default();
        } else if let Some(heading) = heading(text) {
            self.failure(heading, line, following.trim_start(), arena);
        } else if let Some(file) = uncompiled(text) {
            let failure = self.run.did_not_load(file, line);
            if let Some(next) = next.filter(|_| following.starts_with("** ")) {
                self.run.claim(next);
                describe(&mut self.run.failures[failure].raised, next, None);
            }
            return !self.run.rows.is_empty();
        } else if text.starts_with("--max-failures reached") {
            self.run.stopped_early = true;
        } else if let Some(raised) = self.run.raised(self.subject).filter(|_| text.starts_with("     ")) {
            describe(raised, line, self.defined_at);
            self.run.claim(line);
        }
        true
    }

    /// A module has one test of each name, so a second line for it was printed by a test. It cannot turn into a pass.
    fn result(&mut self, id: &'a str, status: Status, line: &Line<'a>, seconds: Option<f64>) {
        let Some(&row) = self.rows.get(id) else {
            self.rows.insert(id, self.run.record(id, status, line, seconds));
            return;
        };
        let test = &mut self.run.rows[row].test;
        if test.status == Status::Passed {
            test.status = status;
            test.duration = seconds;
            test.line = line.number;
            test.first_line = line.number;
        }
    }

    fn failure(&mut self, heading: Heading<'a>, line: &Line<'a>, following: &'a str, arena: &'a Bump) {
        match heading {
            Heading::Test { module, title } if is_test_place(following) || following.starts_with("Parameters: ") => {
                let id = test_id(module, title, arena);
                let known = self.rows.get(id).copied().filter(|_| self.names_every_test);
                let row = known.unwrap_or_else(|| self.run.record(id, Status::Failed, line, None));
                self.run.claim(line);
                self.defined_at = place(following);
                let failed = &mut self.run.rows[row];
                failed.test.status = Status::Failed;
                failed.test.line = line.number;
                failed.raised = Raised { location: self.defined_at, ..raised_at(line) };
                self.subject = Subject::Test(row);
            }
            Heading::Test { .. } => {}
            Heading::Module(module) => {
                let failure = self.run.did_not_load(module, line);
                self.subject = Subject::Other(failure);
                self.defined_at = None;
                if module != self.module {
                    return;
                }
                // The trace gave each of the module's tests a time, as it does for a pass.
                let first_row = std::mem::replace(&mut self.first_row, self.run.rows.len());
                for (place, row) in self.run.rows.iter_mut().enumerate().skip(first_row) {
                    if row.test.status == Status::Passed {
                        row.test.status = Status::Error;
                        self.invalid.push((place, failure));
                    }
                }
            }
        }
    }

    fn finish(mut self) -> Run<'a> {
        for (row, failure) in self.invalid {
            self.run.rows[row].raised = self.run.failures[failure].raised;
        }
        let counted = self.run.count.total.unwrap_or(0) as usize;
        self.run.hides_passes = !self.names_every_test && counted > self.run.rows.len();
        // Among dots, a failed `setup_all` is all that is said of its module's tests, however many they are.
        if self.run.hides_passes && self.run.failures.iter().any(|failure| failure.kind == FailureKind::Collection) {
            self.run.named_failures = self.run.count.failed;
        }
        if let Some((_, last)) = self.run.span().filter(|_| self.run.closed.is_none()) {
            let open = self.run.rows[self.first_row..].iter().filter(|row| row.test.status == Status::Passed);
            let open: Vec<_> = open.map(|row| row.test.id).collect();
            if !open.is_empty() {
                self.run.doubt(last, "the log ends before it could say that these tests or their set-up failed", open);
            }
        }
        self.run
    }
}

/// `CartTest > adds` for `test adds`. Other kinds keep their word, as `doctest Cart.total/1 (1)` does.
fn test_id<'a>(module: &str, title: &'a str, arena: &'a Bump) -> &'a str {
    join_two(arena, Outline::bounded(module), SEPARATOR, title.strip_prefix("test ").unwrap_or(title))
}

fn is_module(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_alphanumeric() || "._".contains(c))
}

/// Reads `Shop.CartTest [test/cart_test.exs]`, or the module alone.
fn module_line(line: &str) -> Option<&str> {
    let module = line.strip_suffix(']').and_then(|line| line.split_once(" [")).filter(|(_, file)| file.contains(".ex"));
    Some(module.map_or(line, |(module, _)| module)).filter(|module| is_module(module))
}

/// A status, and the seconds that the test took.
type Outcome = (Status, Option<f64>);

/// Reads a test as it starts, `  * test adds [L#4]`, or as it ends, `  * test adds (0.01ms) [L#4]`.
///
/// The second is drawn over the first, so a log that lost its carriage returns has both on one line.
fn trace_line(line: &str) -> Option<(&str, Option<Outcome>)> {
    let text = line.strip_prefix("  * ")?.trim_end();
    let text = text.rsplit_once("]  * ").map_or(text, |(_, last)| last);
    let numbered = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [L#")).map(|(text, _)| text);
    let text = numbered.or(Some(text).filter(|text| text.starts_with("test ") || text.starts_with("doctest ")))?;
    if let Some(title) = [" (skipped)", " (excluded)"].iter().find_map(|word| text.strip_suffix(word)) {
        return Some((title, Some((Status::Skipped, None))));
    }
    let (title, seconds) = timed(text);
    Some((title, seconds.map(|seconds| (Status::Passed, Some(seconds)))))
}

/// Old releases print a test without its line, and a module without its file. Only the first then marks the second.
fn is_old_trace_line(line: &str) -> bool {
    line.ends_with(')') && trace_line(line).is_some_and(|(_, outcome)| outcome.is_some())
}

#[derive(Clone, Copy)]
enum Heading<'a> {
    /// `  1) test adds (CartTest)`.
    Test { module: &'a str, title: &'a str },
    /// `  1) CartTest: failure on setup_all callback, all tests have been invalidated`.
    Module(&'a str),
}

/// Reads the heading of a failure. A message is indented further, so it cannot hold one.
fn heading(line: &str) -> Option<Heading<'_>> {
    let (indent, text) = indented(line);
    let (_, text) = numbered(text).filter(|_| indent <= 2)?;
    if let Some((module, _)) = text.split_once(": failure on setup_all callback").filter(|(name, _)| is_module(name)) {
        return Some(Heading::Module(module));
    }
    let (title, module) = text.strip_suffix(')')?.rsplit_once(" (")?;
    is_module(module).then_some(Heading::Test { module, title })
}

/// `test/cart_test.exs:9`.
fn is_test_place(text: &str) -> bool {
    place(text).is_some_and(|place| place.contains(".ex"))
}

/// Reads `== Compilation error in file lib/cart.ex ==`.
fn uncompiled(line: &str) -> Option<&str> {
    line.strip_prefix("== Compilation error in file ")?.strip_suffix(" ==")
}

/// `Finished in 0.2 seconds (0.00s async, 0.2s sync)`.
fn is_time_line(line: &str) -> bool {
    line.strip_prefix("Finished in ").is_some_and(|rest| rest.contains(" seconds"))
}

/// Reads the count in any of its three forms. Only the first has the excluded tests in its total.
///
/// ```text
/// 2 doctests, 15 tests, 6 failures, 1 excluded, 2 invalid, 1 skipped
/// 2 doctests, 14 tests, 6 failures, 2 invalid, 1 skipped (1 excluded)
/// Result: 7/13 passed (1/2 doctests, 6/11 tests), 1 skipped, 1 excluded
/// ```
fn count_line(line: &str) -> Option<Count> {
    let result = line.strip_prefix("Result: ");
    let text = result.unwrap_or(line);
    let (before, bracketed) = text.split_once(" (").unwrap_or((text, ")"));
    let (inside, after) = bracketed.split_once(')')?;
    let mut count = Count::of([]);
    let mut is_count = result.is_some();
    for part in before.split(", ").chain(after.split(", ").skip(1)) {
        let (figure, label) = part.split_once(' ')?;
        let (figure, out_of) = figure.split_once('/').unwrap_or((figure, figure));
        let (figure, out_of) = (figure.parse::<u32>().ok()?, out_of.parse::<u32>().ok()?);
        is_count |= label.starts_with("failure");
        match label {
            "failure" | "failures" | "invalid" => Count::add(&mut count.failed, figure),
            "skipped" | "excluded" => Count::add(&mut count.skipped, figure),
            "passed" => Count::add(&mut count.failed, out_of.saturating_sub(figure)),
            "assertions" | "examples" => return None,
            _ if result.is_none() => Count::add(&mut count.total, figure),
            _ => {}
        }
        if result.is_some() {
            Count::add(&mut count.total, out_of);
        }
    }
    if let Some(excluded) = inside.strip_suffix(" excluded").and_then(|figure| figure.parse().ok()) {
        Count::add(&mut count.skipped, excluded);
        Count::add(&mut count.total, excluded);
    }
    is_count.then_some(Count { passed: None, ..count })
}

/// Reads a line of a failure: `** (KeyError) key :milk not found`, a message, or a frame.
fn describe<'a>(raised: &mut Raised<'a>, line: &Line<'a>, defined_at: Option<&str>) {
    let text = line.text.trim();
    if raised.exception.or(raised.message).is_none() {
        if is_test_place(text) || text.starts_with("Parameters: ") {
            return;
        }
        let named = text.strip_prefix("** (").and_then(|text| text.split_once(')'));
        raised.exception = named.and_then(|(class, _)| class.split(' ').next()?.rsplit('.').next());
        raised.message = Some(named.map_or(text, |(_, message)| message.trim())).filter(|text| !text.is_empty());
        raised.line = line.number;
    } else if raised.location.map(str::as_ptr) == defined_at.map(str::as_ptr) {
        raised.location = own_frame(text).or(raised.location);
    }
}

/// The place in `(shop 0.1.0) lib/cart.ex:11: Cart.price/1`, unless the frame is Elixir's or Erlang's.
fn own_frame(text: &str) -> Option<&str> {
    let (application, frame) = text.strip_prefix('(').and_then(|text| text.split_once(") ")).unwrap_or(("", text));
    let is_own = !OWN_APPLICATIONS.contains(&application.split(' ').next()?);
    place(frame.split_once(": ")?.0).filter(|place| is_own && place.contains(".ex"))
}

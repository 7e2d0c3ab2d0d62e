//! Gradle's plain console. A run is one build; only a test task that failed prints a count.

use foldhash::HashMap;

use super::trace::place;
use super::words::figure;
use super::{BuiltIn, Count, Framework, Input, Naming, Placement, Run, Subject, fails, raised_at};
use crate::lines::Line;
use crate::{Raised, Status, Test};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("testLogging.events(\"passed\", \"failed\", \"skipped\")"),
        naming: Naming::ClassesAndTasks,
        ..Framework::named("gradle")
    },
    placement: Placement::Unannounced,
    signs: &["> Task :", "BUILD SUCCESSFUL in ", "BUILD FAILED in "],
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut build = Build::default();
    let mut succeeded = false;
    for line in input.lines {
        if line.text.starts_with("BUILD SUCCESSFUL in ") || line.text.starts_with("BUILD FAILED in ") {
            build.run.close(line);
            succeeded = line.text.starts_with("BUILD SUCCESSFUL");
            break;
        }
        build.read(line);
    }
    let Build { mut run, uncounted, ran_tests, tries, begun, .. } = build;
    if run.closed.is_some() {
        run.suites.extend(begun);
    }
    run.hides_passes = ran_tests && run.rows.is_empty();
    if run.count.total.is_some() {
        // The tasks that passed are taken at their word.
        add(&mut run.count, Count::of(uncounted.into_values().flatten()));
    }
    // Gradle counts every try as a test.
    for figure in [&mut run.count.total, &mut run.count.failed].into_iter().flatten() {
        *figure = figure.saturating_sub(u32::try_from(tries.len()).unwrap_or(u32::MAX));
    }
    let passed = tries.iter().map(|&row| run.rows[row].test).filter(|test| !succeeded && !fails(test.status));
    for test in passed.collect::<Vec<_>>() {
        run.doubt(
            test.line,
            "this pass follows a failure of the same name, and may be a retry or another test",
            [test.id],
        );
    }
    run
}

#[derive(Default)]
struct Build<'a> {
    run: Run<'a>,
    task: &'a str,
    /// For each task, the statuses that no count has covered.
    uncounted: HashMap<&'a str, Vec<Status>>,
    ran_tests: bool,
    /// The tasks whose heading has no outcome. They pass, unless a later line fails them or the build never ends.
    begun: Vec<Test<'a>>,
    /// The row of each test of each task whose last result is a failure.
    failing: HashMap<(&'a str, &'a str), usize>,
    /// A row for each try that was repeated, as the test-retry plugin does.
    tries: Vec<usize>,
    /// A test whose status was pushed to a later line.
    named: Option<&'a str>,
    subject: Subject,
    compiler_error: Option<Raised<'a>>,
}

impl<'a> Build<'a> {
    fn read(&mut self, line: &Line<'a>) {
        let text = line.text.trim_end();
        if text.starts_with([' ', '\t']) {
            return self.run.describe(self.subject, line);
        }
        self.subject = Subject::Nothing;
        let (name, word) = without_time(text).rsplit_once(' ').unwrap_or(("", text));
        let name = if name.is_empty() { self.named } else { Some(name).filter(|name| is_test(name)) };
        if let Some(heading) = text.strip_prefix("> Task ") {
            self.run.claim(line);
            let (task, outcome) = heading.split_once(' ').unwrap_or((heading, ""));
            self.task = task;
            self.ran_tests |= task.ends_with(":test") && outcome.is_empty();
            self.note_task(task, outcome, line);
        } else if let Some(task) = text.strip_prefix("Execution failed for task '") {
            let task = task.split('\'').next().unwrap_or(task);
            self.note_task(task, "FAILED", line);
            if task.contains(":compile") {
                let failure = self.run.did_not_load(task, line);
                self.run.failures[failure].raised = self.compiler_error.take().unwrap_or(raised_at(line));
            }
        } else if let Some((name, status)) = name.zip(status(word)) {
            let test = (self.task, name.trim_end());
            let retried = self.failing.remove(&test).inspect(|&row| self.run.retry(row, status, line, None));
            let row = retried.unwrap_or_else(|| self.run.record(test.1, status, line, None));
            self.tries.extend(retried);
            self.failing.extend(fails(status).then_some((test, row)));
            self.subject = Subject::Test(row);
            self.uncounted.entry(self.task).or_default().push(status);
            self.named = None;
        } else if let total @ 1.. = figure(text, &["tests completed", "test completed"]) {
            self.run.claim(line);
            self.uncounted.remove(self.task);
            let (failed, skipped) = (Some(figure(text, &["failed"])), Some(figure(text, &["skipped"])));
            add(&mut self.run.count, Count { passed: None, failed, skipped, total: Some(total), ..Count::default() });
        } else if let Some((location, message)) = text.split_once(": error: ") {
            self.compiler_error.get_or_insert(Raised {
                location: place(location),
                message: Some(message),
                ..raised_at(line)
            });
        } else if is_test(text) && !matches!(word, "STARTED" | "STANDARD_OUT" | "STANDARD_ERROR") {
            self.named = Some(text);
        }
    }

    /// Records the outcome in `> Task :compileJava UP-TO-DATE`. Some lists name tasks beside tests.
    fn note_task(&mut self, task: &'a str, outcome: &str, line: &Line<'a>) {
        let (tasks, status) = match outcome {
            "" => (&mut self.begun, Status::Passed),
            "UP-TO-DATE" | "FROM-CACHE" => (&mut self.run.suites, Status::Passed),
            "NO-SOURCE" | "SKIPPED" => (&mut self.run.suites, Status::Skipped),
            "FAILED" => (&mut self.run.suites, Status::Failed),
            _ => return,
        };
        tasks.push(Test::new(task, status, line.number));
    }
}

/// `CartTest > adds PASSED` from `CartTest > adds PASSED (1.2s)`, which a logging plugin prints for a slow test.
fn without_time(text: &str) -> &str {
    let timed = text.strip_suffix("s)").and_then(|text| text.rsplit_once(" ("));
    timed.filter(|(_, time)| time.trim_end_matches('m').parse::<f64>().is_ok()).map_or(text, |(result, _)| result)
}

/// Whether the text is like `CartTest > rounds`.
fn is_test(text: &str) -> bool {
    !text.starts_with(['>', '+']) && text.contains(" > ")
}

fn status(word: &str) -> Option<Status> {
    match word {
        "PASSED" => Some(Status::Passed),
        "FAILED" => Some(Status::Failed),
        "SKIPPED" => Some(Status::Skipped),
        _ => None,
    }
}

fn add(sum: &mut Count, more: Count) {
    Count::add(&mut sum.failed, more.failed.unwrap_or(0));
    Count::add(&mut sum.skipped, more.skipped.unwrap_or(0));
    Count::add(&mut sum.total, more.total.unwrap_or(0));
}

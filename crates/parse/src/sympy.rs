//! sympy's own runner, `bin/test`.
//!
//! A run is a banner, each [`file`](mod@file) with its tests, a traceback for each failure, and a closing
//! count. [`syntax`] reads single lines.

mod file;
mod lone;
mod syntax;

use std::sync::LazyLock;

use bumpalo::Bump;
use foldhash::HashMap;
use memchr::memmem::Finder;

use self::file::TestFile;
pub(crate) use self::lone::lone_results;
use self::syntax::Finished;
use crate::count::{Count, count};
use crate::framework::{Closes, Framework, Naming, Start};
use crate::id::join_two;
use crate::lines::{Line, Lines};
use crate::run::Run;
use crate::runner::{BuiltIn, Input, Placement};
use crate::{Echo, FailureKind, Raised, Status, Test, traceback};

static START: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("= test process starts ="));
static FINISHED: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" tests finished: "));
static RULE_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("________\n"));

/// How many bytes at the end of a run usually hold its count.
const USUAL_TAIL: usize = 1024;

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--verbose"),
        programs: &["bin/test"],
        seed: Some(("\nrandom seed: ", "--seed ")),
        naming: Naming::Functions,
        closes: Closes::Always,
        start: Start::Text("\ntest_"),
        ..Framework::named("sympy")
    },
    placement: Placement::Section,
    signs: &["process starts =", "finished: "],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    line.starts_with('=') && (line.contains("= test process starts =") || line.contains("= tests finished: "))
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let (mut lines, mut runs, mut banner) = (input.section, Vec::with_capacity(1), None);
    // The head of a log may be lost, so the text before the first banner is read like a run.
    loop {
        let end = START.find(lines.rest().as_bytes());
        let text = lines.until(end.unwrap_or(lines.rest().len()));
        if banner.is_some() || FINISHED.find(text.rest().as_bytes()).is_some() {
            let mut run = input.new_run();
            SympyRun::new(input.arena).read(text, &mut run);
            run.claim_lines(banner.unwrap_or(text.number()), run.closed.unwrap_or_else(|| text.last_number()));
            runs.push(run);
        }
        let Some(end) = end else { return runs };
        lines.skip_to(end);
        let is_banner = |line: &Line<'_>| syntax::start_line(line.text.trim_start_matches(|c| c != '=')).is_ok();
        banner = lines.next().filter(is_banner).map(|line| line.number);
    }
}

/// A traceback under its heading.
struct TracebackBlock<'a> {
    path: &'a str,
    name: Option<&'a str>,
    line: u32,
    body: Lines<'a>,
}

struct SympyRun<'a> {
    arena: &'a Bump,
    tests: Vec<Test<'a>>,
    /// Outcomes shown without a name.
    unnamed: u32,
    /// The files that did not import, and the lines that say so.
    unloaded: Vec<(&'a str, u32)>,
    interrupted: bool,
    /// The first outcome that output parted from its test's name, or name that a test printed.
    first_output: Option<u32>,
}

impl<'a> SympyRun<'a> {
    fn new(arena: &'a Bump) -> Self {
        Self { arena, tests: Vec::new(), unnamed: 0, unloaded: Vec::new(), interrupted: false, first_output: None }
    }

    fn read(mut self, mut lines: Lines<'a>, run: &mut Run<'a>) {
        let tail = self.read_files(&mut lines, run);
        let (report, closing) = split_at_closing(lines);
        let blocks = blocks(report);
        let named = self.tests.len();
        if self.unnamed > 0 {
            self.read_xpassed(report);
        }
        let import_errors = self.explain(&blocks, run);
        run.stopped_early = self.interrupted;
        match closing {
            Some((line, finished)) => self.reconcile(line, finished, named, import_errors, run),
            None if blocks.is_empty() => self.read_crash(tail, run),
            None => {}
        }
        run.reserve(self.tests.len());
        self.tests.into_iter().for_each(|test| run.report(test));
        if closing.is_none()
            && let Some(line) = self.first_output
        {
            run.doubt_every_row(
                line,
                "tests printed among the results, and the run has no count to check them against",
            );
        }
    }

    /// Reads up to the report, and gives the text from the last outcome on.
    fn read_files(&mut self, lines: &mut Lines<'a>, run: &mut Run<'a>) -> Lines<'a> {
        let (mut file, mut tail) = (None::<TestFile<'a>>, *lines);
        loop {
            let before = *lines;
            let Some(line) = lines.next() else { break };
            if line.text.ends_with(" interrupted by user") {
                self.interrupted = true;
                break;
            }
            let between_files = file.as_ref().is_none_or(|file| file.closed);
            if between_files && starts_report(line.text) {
                *lines = before;
                break;
            }
            if between_files && let Ok((rest, (path, tests))) = syntax::file_line(line.text) {
                self.finish_file(file.take(), run);
                match tests {
                    Some(tests) => file = Some(TestFile::new(path, tests, rest)),
                    None => self.unloaded.push((path, line.number)),
                }
                tail = before;
            } else if let Some(file) = file.as_mut().filter(|file| !file.is_done()) {
                if line.text.starts_with("test") {
                    tail = before;
                }
                file.read(line);
            } else if let Ok((_, version)) = syntax::executable_line(line.text) {
                run.python_version = Some(version);
            }
        }
        self.finish_file(file, run);
        tail
    }

    fn finish_file(&mut self, file: Option<TestFile<'a>>, run: &mut Run<'a>) {
        let Some(file) = file else { return };
        let (path, arena) = (file.path, self.arena);
        let results = file.finish();
        self.unnamed = self.unnamed.saturating_add(results.unnamed);
        let parted =
            results.tests.iter().filter_map(|test| test.outcome.map(|(_, line)| line).filter(|&line| line > test.line));
        self.first_output = self.first_output.or(parted.chain(results.echoes.iter().map(|echo| echo.line)).next());
        let id = |name| join_two(arena, path, "::", name);
        self.tests.extend(results.tests.iter().filter_map(|start| {
            let (status, line) = start.outcome?;
            Some(Test { first_line: start.line, ..Test::new(id(start.name), status, line) })
        }));
        let printed = results.echoes.iter().filter(|start| start.name.starts_with("test"));
        run.echoes.extend(printed.map(|start| Echo { id: id(start.name), line: start.line, nested: false }));
    }

    /// Under dots, only this list names the tests that passed against expectation.
    fn read_xpassed(&mut self, report: Lines<'a>) {
        let listed = report.skip_while(|line| !line.text.contains("_ xpassed tests _")).skip(1);
        for line in listed.take_while(|line| line.whole && !line.text.is_empty()) {
            if let Ok((_, (path, name))) = syntax::xpassed_line(line.text) {
                self.tests.push(Test::new(join_two(self.arena, path, "::", name), Status::Xpassed, line.number));
            }
        }
    }

    /// Records the failures, and gives the number of files that did not import.
    fn explain(&mut self, blocks: &[TracebackBlock<'a>], run: &mut Run<'a>) -> u32 {
        let mut rows: HashMap<&str, usize> = HashMap::default();
        if !blocks.is_empty() {
            rows.extend(self.tests.iter().enumerate().map(|(row, test)| (test.id, row)));
        }
        let mut unloaded = self.unloaded.iter().peekable();
        let mut import_errors = count(self.unloaded.iter());
        for block in blocks {
            let raised = traceback::read(block.body, self.arena).or_else(|| traceback::bare(block.body));
            let raised = raised.unwrap_or(Raised { line: block.line, ..Raised::default() });
            let listed = unloaded.next_if(|(path, _)| block.name.is_none() && block.path.ends_with(path));
            if let Some(&(path, _)) = listed {
                run.fail(path, FailureKind::Collection, raised);
                continue;
            }
            // sympy lays an error other than `ImportError` in a file's import on the test that ran last.
            let imported = imported_file(block.body);
            let (Some(name), None) = (block.name, imported) else {
                run.fail(imported.unwrap_or(block.path), FailureKind::Collection, raised);
                import_errors = import_errors.saturating_add(1);
                continue;
            };
            let id = join_two(self.arena, block.path, "::", name);
            let status = if raised.exception == Some("AssertionError") { Status::Failed } else { Status::Error };
            match rows.get(id).map(|&row| &mut self.tests[row]) {
                Some(test) if !matches!(test.status, Status::Failed | Status::Error) => test.status = status,
                Some(_) => {}
                None => self.tests.push(Test::new(id, status, block.line)),
            }
            run.fail(id, FailureKind::Test, raised);
        }
        for &(path, line) in unloaded {
            run.fail(path, FailureKind::Collection, Raised { line, ..Raised::default() });
        }
        import_errors
    }

    fn read_crash(&self, tail: Lines<'a>, run: &mut Run<'a>) {
        let mut crash = traceback::last(tail, self.arena);
        // When the first file raises as it is imported, sympy has no test to lay that on, and trips.
        if crash.and_then(|crash| crash.message).is_some_and(|message| message.contains("no attribute '_active_f")) {
            crash = traceback::origin(tail, self.arena);
            if let (Some(raised), Some(path)) = (crash, imported_file(tail)) {
                run.fail(path, FailureKind::Collection, raised);
            }
        }
        run.crash = crash;
    }

    fn reconcile(&self, line: u32, finished: Finished, named: usize, import_errors: u32, run: &mut Run<'a>) {
        let Finished { passed, failed, skipped, xfailed, xpassed, exceptions } = finished;
        let [passed, failed, skipped, xfailed, xpassed, errors] =
            [passed, failed, skipped, xfailed, xpassed, exceptions].map(Some);
        run.count = Count { passed, failed, skipped, errors, xfailed, xpassed, ..Count::default() };
        let mut shown = run.count.recount(self.tests.iter().map(|test| test.status));
        run.hides_passes = self.unnamed > 0 && finished.passed > 0 && shown.passed == Some(0);
        Count::add(&mut shown.errors, import_errors);
        let total = Some(count(0..named).saturating_add(self.unnamed).saturating_add(import_errors));
        run.shown = Some(Count { total, ..if self.unnamed > 0 { Count::default() } else { shown } });
        run.closed = Some(line);
    }
}

fn starts_report(line: &str) -> bool {
    line.starts_with("________") || (line.starts_with(['=', ' ']) && FINISHED.find(line.as_bytes()).is_some())
}

/// Parts the report from the closing count. That is the last one, as a failure's message may quote another.
fn split_at_closing(lines: Lines<'_>) -> (Lines<'_>, Option<(u32, Finished)>) {
    let (mut cursor, mut found) = (lines, None);
    // It is nearly always at the very end, after tracebacks that may be long.
    let tail = lines.rest().len().saturating_sub(USUAL_TAIL);
    if FINISHED
        .find_iter(&lines.rest().as_bytes()[tail..])
        .any(|at| syntax::finished(&lines.rest()[tail + at..]).is_ok())
    {
        cursor.skip_to(tail);
    }
    while let Some(at) = FINISHED.find(cursor.rest().as_bytes()) {
        cursor.skip_to(at);
        let text = cursor.rest();
        if let (Some(Line { number, .. }), Ok((_, finished))) = (cursor.next(), syntax::finished(text)) {
            found = Some((lines.rest().len() - text.len(), (number, finished)));
        }
    }
    match found {
        Some((end, closing)) => (lines.until(end), Some(closing)),
        None => (lines, None),
    }
}

/// Finds each heading that stands under a full rule.
fn blocks(mut report: Lines<'_>) -> Vec<TracebackBlock<'_>> {
    let mut blocks: Vec<TracebackBlock<'_>> = Vec::new();
    while let Some(rule) = report.next_with(&RULE_END) {
        let mut body = report;
        let Some(title) = body.next().filter(|title| title.whole && rule.text.bytes().all(|byte| byte == b'_')) else {
            continue;
        };
        // Where the first file raised as it was imported, the title is blank.
        let untitled = title.text == rule.text && body.rest().starts_with("Traceback ");
        let heading = syntax::heading(title.text).ok().map(|(_, heading)| heading);
        let Some((path, name)) = heading.or(untitled.then_some(("", None))) else { continue };
        if let Some(last) = blocks.last_mut() {
            let from_rule = report.rest().len() + rule.text.len() + 1;
            last.body = last.body.until(last.body.rest().len().saturating_sub(from_rule));
        }
        blocks.push(TracebackBlock { path, name, line: title.number, body });
        report = body;
    }
    blocks
}

/// The test file whose import a traceback begins with, from the repository's root.
fn imported_file(lines: Lines<'_>) -> Option<&str> {
    let mut frames = lines.filter_map(|line| line.text.strip_prefix("  File \"")?.split_once('"'));
    let (path, place) = frames.find(|(path, _)| !path.ends_with("runtests.py"))?;
    let is_test_file = path.rsplit('/').next()?.starts_with("test_");
    let at_import = place.ends_with(", in <module>") || !place.contains(", in ");
    let from_root = path.rfind("/sympy/").map_or(path, |at| &path[at + 1..]);
    (is_test_file && at_import).then_some(from_root)
}

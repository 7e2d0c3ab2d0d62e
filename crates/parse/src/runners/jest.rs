//! Jest: for each file a heading, a tree of tests if it is verbose, and the failures.

use bumpalo::Bump;
use foldhash::HashMap;

use super::trace::is_frame;
use super::words::{LONGEST_TITLE, figure, indented, timed};
use super::{BuiltIn, Closes, Count, Framework, Input, Outline, Run, SEPARATOR, Subject, join};
use crate::lines::Line;
use crate::{Status, Test};

const EXTENSIONS: [&str; 10] = ["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts", "coffee", "vue"];

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--verbose"),
        seed: Some(("\nSeed: ", "--seed=")),
        times_follow_titles: true,
        closes: Closes::WhenRunAlone,
        ..Framework::named("jest")
    },
    signs: &["Test Suites: ", "PASS ", "FAIL "],
    opens: |line| heading(line).is_some() || retried_test(line).is_some() || line.starts_with("Test Suites: "),
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let run = read_run(input, false);
    if run.closed.is_none() || run.adds_up() {
        return run;
    }
    // Only the count tells a report that cut into a `console` call from results that a test printed.
    Some(read_run(input, true)).filter(Run::adds_up).unwrap_or(run)
}

fn read_run<'a>(input: Input<'a, '_>, interleaved: bool) -> Run<'a> {
    let mut run = input.new_run();
    let mut file = File::default();
    let (mut in_recap, mut after_suites, mut read_to) = (false, false, 0);
    // The retries that were logged before their file's heading, by the test's full name.
    let (mut retried, mut retries) = (None, HashMap::default());
    let mut passed_files = 0;
    for (index, line) in input.lines.iter().enumerate() {
        if index < read_to {
            continue;
        }
        if let Some(text) = line.text.strip_prefix("Tests: ").filter(|_| after_suites) {
            run.count = Count {
                passed: Some(figure(text, &["passed"])),
                failed: Some(figure(text, &["failed"])),
                skipped: Some(figure(text, &["skipped", "todo"])),
                total: Some(figure(text, &["total"])),
                ..Count::default()
            };
            run.close(line);
            read_listing(&mut run, &input.lines[index + 1..]);
            break;
        }
        after_suites = line.text.starts_with("Test Suites: ");
        in_recap |= line.text == "Summary of all failing tests";
        if let Some((path, failed)) = heading(line.text) {
            run.claim(line);
            file = File { path: Outline::bounded(path), failed, in_tree: true, interleaved, ..File::default() };
            file.outline.enter(0, path);
            run.suites.push(Test::new(file.path, if failed { Status::Failed } else { Status::Passed }, line.number));
            file.retries = std::mem::take(&mut retries);
            retried = None;
        } else if let Some(name) = retried_test(line.text) {
            run.claim(line);
            retried = Some(name);
            file.in_tree = false;
            file.subject = Subject::Nothing;
        } else if let Some((name, tries)) =
            retried.zip(line.text.trim().strip_prefix("RETRY ").and_then(|tries| tries.parse().ok()))
        {
            retries.insert(name, tries);
        } else if after_suites {
            run.claim(line);
            passed_files = figure(&line.text["Test Suites: ".len()..], &["passed"]);
        } else if !in_recap {
            read_to = index + 1 + file.read(&input.lines[index..], &mut run, input);
        }
    }
    settle_files(&mut run, passed_files);
    run
}

/// Keeps the files' passes only if the closing counts bear them out, since a test can print a heading.
///
/// ```text
/// PASS unit/cart.test.js
/// Test Suites: 1 passed, 1 total
/// Tests:       2 passed, 2 total
/// ```
fn settle_files(run: &mut Run<'_>, counted: u32) {
    let is_passed = |file: &Test<'_>| file.status == Status::Passed;
    let headings = run.suites.iter().filter(|file| is_passed(file)).count();
    if run.count.passed.unwrap_or(0) == 0 || headings > counted as usize {
        run.suites.retain(|file| !is_passed(file));
    }
}

#[derive(Default)]
struct File<'a> {
    path: &'a str,
    failed: bool,
    outline: Outline<'a>,
    /// No failure text has come since the heading.
    in_tree: bool,
    /// Workers print their `console` calls at any point. Each ends with the frame that made it.
    in_console_call: bool,
    /// Whether a result may cut such a call short.
    interleaved: bool,
    is_verbose: bool,
    failed_rows: HashMap<&'a str, usize>,
    retries: HashMap<&'a str, u32>,
    subject: Subject,
}

impl<'a> File<'a> {
    /// Reads the first of these lines, and returns how many more it took.
    fn read(&mut self, lines: &[Line<'a>], run: &mut Run<'a>, input: Input<'a, '_>) -> usize {
        let (line, arena, mut more) = (&lines[0], input.arena, 0);
        let (indent, text) = indented(line.text);
        self.in_console_call &= !(self.interleaved && result(text).is_some());
        if let Some(title) = text.strip_prefix("● ").filter(|_| indent == 2) {
            // A blank line ends the heading.
            let is_next =
                |[above, below]: &&[Line<'_>; 2]| below.number - above.number == 1 && !below.text.starts_with("  ● ");
            let adjacent = lines.array_windows().take(LONGEST_TITLE).take_while(is_next).count();
            let whole = input.text_between(title, &lines[adjacent]).trim_end();
            more = if self.failed_rows.contains_key(self.id(whole, arena)) { adjacent } else { 0 };
            self.subject = self.failure(if more > 0 { whole } else { title }, line, run, arena);
            self.in_tree = false;
        } else if indent == 2 && is_console_call(text) {
            self.in_console_call = true;
            self.subject = Subject::Nothing;
        } else if !self.in_tree {
            run.describe(self.subject, line);
        } else if self.in_console_call || is_frame(text) {
            self.in_console_call &= !is_frame(text);
        } else if indent < 2 {
            // Output.
        } else if let Some((status, title)) = result(text) {
            self.outline.leave(indent);
            more = if timed(title).1.is_some() || title.is_empty() { 0 } else { rest_of_title(lines, indent) };
            let title = if more > 0 { input.text_between(title, &lines[more]).trim_end() } else { title };
            let (title, seconds) = if status == Status::Skipped { (title, None) } else { timed(title) };
            let id = self.outline.id(title, arena);
            let row = run.record(id, status, line, seconds);
            if !self.retries.is_empty() {
                let full_name = id.split_once(SEPARATOR).map_or(id, |(_, titles)| titles).replace(SEPARATOR, " ");
                run.rows[row].test.retries = self.retries.get(full_name.as_str()).copied().unwrap_or(0);
            }
            if status == Status::Failed {
                self.failed_rows.entry(id).or_insert(row);
            }
            // A file of nothing but skipped tests has a `PASS` heading too.
            if let Some(own) = run.suites.last_mut().filter(|_| !self.failed) {
                let has_run = status != Status::Skipped || self.is_verbose && own.status == Status::Passed;
                own.status = if has_run { Status::Passed } else { Status::Skipped };
            }
            self.is_verbose = true;
        } else {
            self.outline.enter(indent, text);
        }
        more
    }

    /// The id of the test that a failure's heading calls `cart › rounds`.
    fn id(&self, title: &str, arena: &'a Bump) -> &'a str {
        join([self.path].into_iter().chain(title.split(" › ").map(str::trim)), SEPARATOR, arena)
    }

    /// What the text under `● cart › rounds` is about.
    fn failure(&mut self, title: &'a str, line: &Line<'a>, run: &mut Run<'a>, arena: &'a Bump) -> Subject {
        if !self.failed || title == "Console" {
            return Subject::Nothing;
        }
        if title == "Test suite failed to run" {
            return Subject::Other(run.did_not_load(self.path, line));
        }
        let id = self.id(title, arena);
        if !self.is_verbose {
            self.failed_rows.entry(id).or_insert_with(|| run.record(id, Status::Failed, line, None));
        }
        self.failed_rows.get(id).map_or(Subject::Nothing, |&row| Subject::Test(row))
    }
}

/// Reads `FAIL unit/cart.test.js (6.4 s)`: the file, with its project's name if it has one, and whether it failed.
fn heading(line: &str) -> Option<(&str, bool)> {
    let (word, rest) = line.strip_prefix(' ').unwrap_or(line).split_at_checked(5)?;
    let path =
        rest.trim_end().strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map_or(rest, |(path, _)| path).trim();
    let is_heading = matches!(word, "PASS " | "FAIL ") && EXTENSIONS.contains(&path.rsplit_once('.')?.1);
    is_heading.then_some((path, word == "FAIL "))
}

/// Reads `✓ adds (18 ms)`, `✕ rounds`, `○ skipped ships` or `✎ todo refunds`.
fn result(text: &str) -> Option<(Status, &str)> {
    let (mark, title) = text.split_once(' ').unwrap_or((text, ""));
    match mark {
        "✓" | "√" => Some((Status::Passed, title.trim_start())),
        "✕" | "×" => Some((Status::Failed, title.trim_start())),
        "○" => Some((Status::Skipped, title.strip_prefix("skipped")?.trim_start())),
        "✎" => Some((Status::Skipped, title.strip_prefix("todo")?.trim_start())),
        _ => None,
    }
}

/// How many of the lines after a result, which is indented by `indent` and has no time, are the rest of its title:
///
/// ```text
///       ✓ gives each driver
///   one free day (10 ms)
///       ✓ rotates
/// ```
///
/// Jest prints a file's tree in one piece, so a line in it is a result, a suite or such a rest. A suite is no deeper
/// than the tests above it, and the line below it is one level deeper.
fn rest_of_title(lines: &[Line<'_>], indent: usize) -> usize {
    let is_in_tree = |line: &Line<'_>| result(line.text.trim()).is_some();
    let is_suite = |at: usize| {
        let own = indented(lines[at].text).0;
        let mut below = lines[at + 1..].iter().zip((own + 2..).step_by(2)).take(Outline::DEEPEST);
        let end = below.find(|(line, depth)| indented(line.text).0 != *depth || is_in_tree(line));
        (2..=indent).contains(&own) && end.is_some_and(|(line, depth)| indented(line.text).0 == depth)
    };
    for (at, line) in lines.iter().enumerate().skip(1).take(LONGEST_TITLE) {
        let text = line.text.trim();
        let is_other = text.starts_with('●') || is_console_call(text) || is_frame(text) || heading(line.text).is_some();
        if is_in_tree(line) || is_suite(at) {
            return at - 1;
        } else if is_other || text.starts_with("Test Suites: ") {
            break;
        } else if timed(text).1.is_some() {
            return at;
        }
    }
    // After a file's last test, only a time tells its title from other output.
    0
}

/// Reads ` LOGGING RETRY ERRORS  cart adds`.
fn retried_test(line: &str) -> Option<&str> {
    line.trim().strip_prefix("LOGGING RETRY ERRORS ").map(str::trim)
}

fn is_console_call(text: &str) -> bool {
    let method = text.strip_prefix("console.").and_then(|rest| rest.split(' ').next());
    method.is_some_and(|method| ["log", "info", "warn", "error", "debug"].contains(&method))
}

/// Reads `[PASSED] cart > adds` lines after the count, which evaluation scripts make from `--json` with jq.
///
/// They name every test, so they take the place of the rows from the terse report before them.
fn read_listing<'a>(run: &mut Run<'a>, after: &[Line<'a>]) {
    let listed = |line: &Line<'a>| match line.text.split_once("] ")? {
        ("[PASSED", id) => Some((id, Status::Passed)),
        ("[FAILED", id) => Some((id, Status::Failed)),
        ("[PENDING" | "[TODO", id) => Some((id, Status::Skipped)),
        _ => None,
    };
    // Snapshots, the time and a few notices come between.
    let Some(start) = after.iter().take(8).position(|line| listed(line).is_some()) else { return };
    let terse = std::mem::take(&mut run.rows);
    let raised: HashMap<_, _> =
        terse.iter().filter_map(|row| Some((row.test.id.split_once(SEPARATOR)?.1, row.raised))).collect();
    for (line, (id, status)) in after[start..].iter().map_while(|line| Some((line, listed(line)?))) {
        let row = run.record(id.trim(), status, line, None);
        if let Some(&raised) = raised.get(id.trim()) {
            run.rows[row].raised = raised;
        }
    }
}

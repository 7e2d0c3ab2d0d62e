//! Rust's built-in test harness, as `cargo test` runs it. A run is one test binary.
//!
//! What a child process prints is not captured, so it may come anywhere around a name and its verdict:
//!
//! ```text
//! test tests::prints_version ... 1.4.2ok
//! ```
//!
//! So in a run that ended, the list of failures decides. In one that was cut, only a verdict that stands alone is a pass.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::u32;
use nom::combinator::{all_consuming, value};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::panic::{Panic, panicking_test};
use super::{BuiltIn, Closes, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, join, raised_at};
use crate::lines::{Line, Lines};
use crate::{Status, Test};

const NOT_COMPILED: &str = "error: could not compile `";

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--format=pretty"),
        reports_each_package: true,
        naming: Naming::ModulePaths,
        closes: Closes::WhenRunAlone,
        ..Framework::named("cargo")
    },
    signs: &["test result: ", "\nrunning ", NOT_COMPILED],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    is_start(line) || line.starts_with(NOT_COMPILED)
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let Some((first, lines)) = input.lines.split_first() else { return Vec::new() };
    if first.text.starts_with(NOT_COMPILED) {
        return vec![not_compiled(input)];
    }
    let binary = input.before.iter().rev().find_map(|line| binary(line.text)).unwrap_or_default();
    let mut report = CargoReader { run: input.new_run(), ..CargoReader::default() };
    report.read(lines);
    let mut run = report.finish();
    run.rename(|name| join([Outline::bounded(binary), name], SEPARATOR, input.arena));
    if run.closed.is_none() && !binary.is_empty() {
        let last = run.span().map_or(first.number, |(_, last)| last);
        run.suites.push(Test::new(Outline::bounded(binary), Status::Error, death(lines).unwrap_or(last)));
    }
    vec![run]
}

/// The line on which cargo says that the binary died before its count:
///
/// ```text
///   process didn't exit successfully: `/srv/shop/target/debug/deps/cart-0123456789abcdef` (signal: 6, SIGABRT)
/// ```
fn death(lines: &[Line<'_>]) -> Option<u32> {
    let mut own = lines.iter().take_while(|line| !opens(line.text));
    own.find(|line| line.text.trim_start().starts_with("process didn't exit successfully: ")).map(|line| line.number)
}

/// The crates that did not compile, each with the compiler's first error.
fn not_compiled<'a>(input: Input<'a, '_>) -> Run<'a> {
    let (mut run, mut error) = (input.new_run(), Panic::default());
    input.before.iter().for_each(|line| error.read(line));
    for line in input.lines.iter().take_while(|line| !is_start(line.text)) {
        let Some(name) = line.text.strip_prefix(NOT_COMPILED).and_then(|rest| rest.split('`').next()) else {
            error.read(line);
            continue;
        };
        let failure = run.did_not_load(name, line);
        run.failures[failure].raised = std::mem::take(&mut error).raised.unwrap_or(raised_at(line));
    }
    run
}

#[derive(Default)]
struct CargoReader<'a> {
    run: Run<'a>,
    /// Each test in order: its name, the line that names it, and its verdict.
    tests: Vec<(&'a str, Line<'a>, Option<Verdict<'a>>)>,
    /// What each test raised, whether that was printed as it ran or under its heading.
    panics: HashMap<&'a str, Panic<'a>>,
    /// The test whose text is being printed.
    current: &'a str,
    /// The tests with a heading, in a report that has reached its failures.
    headed: Option<Vec<(&'a str, Line<'a>)>>,
    /// The names under the last `failures:`.
    listed: Vec<(&'a str, Line<'a>)>,
}

#[derive(Clone, Copy)]
struct Verdict<'a> {
    status: Status,
    seconds: Option<f64>,
    line: Line<'a>,
    /// Nothing else is on its line, but for the name.
    is_clean: bool,
}

impl<'a> CargoReader<'a> {
    fn read(&mut self, lines: &[Line<'a>]) {
        let (mut quoted_runs, mut in_list) = (0_usize, false);
        for line in lines {
            let text = line.text.trim_end();
            if is_start(text) || text.starts_with(NOT_COMPILED) {
                // A failed test's output may hold a whole run of its own.
                match self.headed.is_some() && is_start(text) {
                    true => quoted_runs += 1,
                    false => return,
                }
                self.run.claim(line);
            } else if let Some(count) = count(text) {
                if quoted_runs == 0 {
                    self.run.count = count;
                    return self.run.close(line);
                }
                quoted_runs -= 1;
            } else if quoted_runs > 0 {
                // It is not this run's.
            } else if matches!(text, "failures:" | "successes:") {
                self.run.claim(line);
                self.headed.get_or_insert_default();
                self.current = "";
                in_list = text == "failures:";
                self.listed.clear();
            } else if let Some(name) = text.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
                self.run.claim(line);
                self.headed.get_or_insert_default().push((name, *line));
                self.current = name;
                in_list = false;
            } else if let Some(name) = text.strip_prefix("    ").filter(|_| in_list) {
                self.listed.push((name, *line));
            } else if self.headed.is_some() || !self.progress(line) {
                self.current = panicking_test(text).filter(|_| self.headed.is_none()).unwrap_or(self.current);
                self.panics.entry(self.current).or_default().read(line);
            }
        }
    }

    /// Reads the names and verdicts on a line. False if it has none.
    fn progress(&mut self, line: &Line<'a>) -> bool {
        let (mut text, mut is_own) = (line.text.trim_end(), false);
        while let Some((name, rest)) = named(text) {
            // A benchmark's measurement is no verdict.
            if rest.starts_with("bench: ") {
                return true;
            }
            self.run.claim(line);
            self.current = name;
            text = rest;
            is_own = true;
            // With several threads, a child's output may also come right after the verdict.
            let glued =
                word(rest).ok().map(|(_, status)| Verdict { status, seconds: None, line: *line, is_clean: false });
            self.tests.push((name, *line, glued));
        }
        let Some(((_, _, last), verdict)) = self.tests.last_mut().zip(verdict(text, line)) else {
            return is_own && panicking_test(text).is_none();
        };
        if last.is_none_or(|last| !last.is_clean) {
            *last = Some(verdict);
        }
        true
    }

    fn finish(mut self) -> Run<'a> {
        let mut run = self.run;
        let has_list = run.closed.is_some() && run.count.failed == u32::try_from(self.listed.len()).ok();
        let failed: HashSet<_> = self.listed.iter().map(|(name, _)| *name).collect();
        let is_terse = self.tests.is_empty();
        for (name, named_on, verdict) in self.tests {
            let status = match verdict.map(|verdict| verdict.status) {
                _ if has_list && failed.contains(name) => Status::Failed,
                Some(Status::Skipped) => Status::Skipped,
                // The count confirms these. A name that a test printed would make it disagree.
                _ if has_list => Status::Passed,
                // Without the list, an `ok` among other text may be a test's own.
                Some(Status::Passed) if !verdict.is_some_and(|said| said.is_clean) => continue,
                Some(status) => status,
                None => continue,
            };
            let line = verdict.map_or(named_on, |verdict| verdict.line);
            let row = run.record(name, status, &line, verdict.and_then(|verdict| verdict.seconds));
            run.rows[row].test.first_line = named_on.number;
        }
        if is_terse {
            let failures = if has_list { self.listed } else { self.headed.unwrap_or_default() };
            failures.iter().for_each(|(name, line)| _ = run.record(name, Status::Failed, line, None));
        }
        for row in &mut run.rows {
            row.raised = self.panics.remove(row.test.id).and_then(|panic| panic.raised).unwrap_or(row.raised);
        }
        run
    }
}

/// Reads `running 3 tests`.
fn is_start(line: &str) -> bool {
    let parsed: IResult<&str, _> =
        all_consuming((tag("running "), u32, alt((tag(" tests"), tag(" test"))))).parse(line.trim_end());
    parsed.is_ok()
}

/// Reads `cart` in `     Running unittests src/lib.rs (target/debug/deps/cart-0123456789abcdef)` or `   Doc-tests cart`.
fn binary(line: &str) -> Option<&str> {
    let text = line.strip_prefix(' ')?.trim();
    text.strip_prefix("Doc-tests ").filter(|name| !name.contains(' ')).or_else(|| {
        let path = text.strip_prefix("Running ")?.trim_end_matches(')').trim_end_matches(".exe");
        let (name, hash) = path.rsplit_once(['/', '\\'])?.1.rsplit_once('-')?;
        (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(name)
    })
}

/// Reads `test tests::adds - should panic ... ` into the name and what follows.
///
/// Output without a newline may come first, but then only a path such as `tests::adds` is taken for a name.
fn named(text: &str) -> Option<(&str, &str)> {
    let (before, rest) = text.split_once(" ... ").or(text.strip_suffix(" ...").map(|before| (before, "")))?;
    let modes = [" - should panic", " - compile fail", " - compile"];
    let before = modes.iter().find_map(|mode| before.strip_suffix(mode)).unwrap_or(before);
    let is_path = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == ':');
    let after_output = || {
        let (output, name) = before.rsplit_once("test ")?;
        Some(name).filter(|name| {
            is_path(name) && (name.contains("::") || !output.ends_with(' ')) && !output.trim().is_empty()
        })
    };
    Some((before.strip_prefix("test ").or_else(after_output)?.trim(), rest)).filter(|(name, _)| !name.is_empty())
}

fn word(text: &str) -> IResult<&str, Status> {
    alt((
        value(Status::Passed, tag("ok")),
        value(Status::Failed, tag("FAILED")),
        value(Status::Skipped, tag("ignored")),
    ))
    .parse(text)
}

/// Reads `ok`, `ok <0.002s>`, `ignored, needs a network`, or output that ends in a verdict.
fn verdict<'a>(text: &str, line: &Line<'a>) -> Option<Verdict<'a>> {
    let timed = text.strip_suffix("s>").and_then(|text| text.rsplit_once(" <"));
    let (text, seconds) = timed.map_or((text, None), |(text, seconds)| (text, seconds.parse().ok()));
    let is_whole =
        |&(rest, status): &(&str, Status)| rest.is_empty() || status == Status::Skipped && rest.starts_with(", ");
    let clean = word(text).ok().filter(is_whole).map(|(_, status)| status);
    let ending =
        [("ok", Status::Passed), ("FAILED", Status::Failed)].into_iter().find(|(word, _)| text.ends_with(word));
    Some(Verdict {
        status: clean.or(ending.map(|(_, status)| status))?,
        seconds,
        line: *line,
        is_clean: clean.is_some(),
    })
}

/// Reads the lines of results that `tail` or `grep` has parted from their `running 3 tests`. The ids lack the binary.
///
/// ```text
/// test tests::adds ... ok
/// ---- tests::parses stdout ----
/// test printed ... ok
/// ```
///
/// What a failed test printed is no result.
pub(crate) fn lone_results<'a>(lines: Lines<'a>, _: &'a Bump) -> Vec<Test<'a>> {
    let mut is_printed = false;
    let result = |line: Line<'a>| {
        is_printed = line.text.ends_with(" stdout ----") || is_printed && count(line.text).is_none();
        let (name, rest) = named(line.text).filter(|_| !is_printed && line.text.starts_with("test "))?;
        verdict(rest, &line).filter(|verdict| verdict.is_clean).map(|it| Test::new(name, it.status, line.number))
    };
    lines.into_iter().filter_map(result).collect()
}

/// Reads `test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out`.
fn count(text: &str) -> Option<Count> {
    let figure = |label| terminated(u32, tag(label));
    let verdict = (tag("test result: "), alt((tag("ok"), tag("FAILED"))), tag(". "));
    let parsed: IResult<&str, _> = (verdict, figure(" passed; "), figure(" failed; "), figure(" ignored")).parse(text);
    let (_, (_, passed, failed, skipped)) = parsed.ok()?;
    Some(Count { passed: Some(passed), failed: Some(failed), skipped: Some(skipped), ..Count::default() })
}

//! Perl's `prove`, and the `make test` that shares its harness.
//!
//! It gives each file a verdict. With `-v` it shows the file's TAP first, and then the assertions are the rows.

mod diagnostics;

use foldhash::HashSet;

use self::diagnostics::Diagnostics;
use super::{
    BuiltIn, Closes, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, fails, join_two, raised_at, tap,
};
use crate::count::count;
use crate::lines::Line;
use crate::{FailureKind, Raised, Status, Test};

/// The endings of the files that `prove` is commonly given.
const ENDINGS: [&str; 7] = ["t", "pl", "rakutest", "sql", "pg", "sh", "bats"];

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { naming: Naming::NumberedTitles, closes: Closes::Always, ..Framework::named("prove") },
    signs: &[".t ..", "wallclock secs"],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    file_line(line).is_some()
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let closing = input.lines.iter().position(|line| count_line(line.text).is_some());
    let (lines, after) = input.lines.split_at(closing.unwrap_or(input.lines.len()));
    let summary = lines.iter().rposition(|line| line.text == "Test Summary Report");
    let (progress, summary) = lines.split_at(summary.unwrap_or(lines.len()));
    let (files, summary) = (files(progress), Summary::read(summary));
    let mut report = Report {
        run: input.new_run(),
        input,
        diagnostics: Diagnostics::read(input.before.iter().chain(progress), input.arena),
        shown: Count { failed: Some(0), total: Some(0), ..Count::default() },
    };
    // Only a run without `-v` has `ok` on a file's own line.
    let is_verbose = files.iter().all(|file| !file.is_terse)
        && files.iter().flat_map(|file| file.output).any(|line| tap::is_tap(line.text));
    for file in &files {
        report.file(file, &summary, is_verbose);
    }
    let Report { mut run, shown, .. } = report;
    lines.iter().rfind(|line| opens(line.text)).into_iter().for_each(|line| run.claim(line));
    if let Some((closing, (counted_files, tests))) = after.first().and_then(|at| Some((at, count_line(at.text)?))) {
        let (total, failed) =
            if is_verbose { (tests, summary.failed_tests) } else { (counted_files, count(summary.failed.iter())) };
        run.count = Count { total: Some(total), failed: Some(failed), ..shown };
        run.shown = Some(shown);
        run.close(closing);
        after.get(1).filter(|line| line.text.starts_with("Result: ")).into_iter().for_each(|line| run.claim(line));
        if is_verbose && files.len() > counted_files as usize {
            run.doubt_every_row(closing.number, "more files were read than the runner counts");
        }
    }
    for line in lines.iter().chain(after.iter().take(3)) {
        if let Some((_, reason)) = line.text.split_once("Further testing stopped:") {
            run.stopped_early = true;
            run.crash = run.crash.or(Some(Raised { message: Some(reason.trim()), ..raised_at(line) }));
        }
    }
    vec![run]
}

/// One file's part of the progress.
struct File<'a, 'l> {
    name: &'a str,
    line: &'l Line<'a>,
    /// What stands between its name and its verdict.
    output: &'l [Line<'a>],
    /// None if the log ends before it.
    verdict: Option<(Verdict, &'l Line<'a>)>,
    /// It passed on the line of its name.
    is_terse: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    Skipped,
    Failed,
    /// It ended before its first assertion, as one does that does not compile.
    NotRun,
}

/// Divides the progress by file. On a terminal, a file's name is printed again after each of its diagnostics.
fn files<'a, 'l>(progress: &'l [Line<'a>]) -> Vec<File<'a, 'l>> {
    let mut starts: Vec<_> = (0..).zip(progress).filter_map(|(at, line)| Some((at, file_line(line.text)?.0))).collect();
    starts.dedup_by_key(|(_, name)| *name);
    let ends = starts.iter().skip(1).map(|(at, _)| *at).chain([progress.len()]);
    let file = |(&(start, name), end): (&(usize, &'a str), usize)| {
        let lines: &'l [Line<'a>] = &progress[start..end];
        let verdicts = (0..).zip(lines).filter_map(|(at, line)| {
            let text = file_line(line.text).map_or(line.text, |(_, rest)| rest);
            // Only the harness skips a file, and it does so on the file's own line.
            Some((at, verdict(text).filter(|verdict| at == 0 || *verdict != Verdict::Skipped)?))
        });
        let failures = || verdicts.clone().filter(|(_, verdict)| matches!(verdict, Verdict::Failed | Verdict::NotRun));
        // A bare `ok` is also an assertion, so only the last is the verdict.
        let own = failures().next().map(|(at, _)| (at, failures().last().map_or(Verdict::Failed, |(_, last)| last)));
        let own: Option<(usize, Verdict)> = own.or_else(|| verdicts.clone().last());
        File {
            name,
            line: &lines[0],
            output: lines.get(1..own.map_or(lines.len(), |(at, _)| at)).unwrap_or_default(),
            verdict: own.map(|(at, verdict)| (verdict, &lines[at])),
            is_terse: own == Some((0, Verdict::Passed)),
        }
    };
    starts.iter().zip(ends).map(file).collect()
}

/// What the report before the count says:
///
/// ```text
/// t/cart.t (Wstat: 256 (exited 1) Tests: 2 Failed: 1)
///   Parse errors: Tests out of sequence.  Found (1) but expected (2)
/// ```
#[derive(Default)]
struct Summary<'a> {
    failed: HashSet<&'a str>,
    /// The files whose TAP has points that their test library did not write.
    garbled: HashSet<&'a str>,
    failed_tests: u32,
}

impl<'a> Summary<'a> {
    fn read(lines: &[Line<'a>]) -> Self {
        let (mut summary, mut file) = (Self::default(), "");
        for line in lines {
            if let Some((name, figures)) = line.text.split_once(" (Wstat: ") {
                let failed = figures.rsplit_once("Failed: ").map(|(_, failed)| failed.trim_end_matches([')', ' ']));
                let failed = failed.and_then(|failed| failed.parse().ok()).unwrap_or(0);
                file = name.trim_end();
                summary.failed_tests = summary.failed_tests.saturating_add(failed);
                summary.failed.extend((failed > 0 || !figures.starts_with("0 ")).then_some(file));
            } else if line.text.starts_with("  Parse errors: ") {
                summary.failed.insert(file);
            }
            if line.text.contains("Tests out of sequence") || line.text.contains("More than one plan") {
                summary.garbled.insert(file);
            }
        }
        summary
    }
}

struct Report<'a, 'l> {
    run: Run<'a>,
    input: Input<'a, 'l>,
    diagnostics: Diagnostics<'a>,
    /// The files, or with `-v` the assertions outside subtests, which are what `prove` counts.
    shown: Count,
}

impl<'a> Report<'a, '_> {
    fn file(&mut self, file: &File<'a, '_>, summary: &Summary<'a>, is_verbose: bool) {
        self.run.claim(file.line);
        let first_row = self.run.rows.len();
        if is_verbose {
            self.run.note(file.line.number..=file.line.number, "names the file of the tests below");
            self.assertions(file);
        }
        let Some((verdict, line)) = file.verdict else {
            let last = self.run.rows[first_row..].last().map(|row| row.test);
            if let Some(test) = last.filter(|test| test.status == Status::Passed) {
                self.run.doubt(
                    test.line,
                    "the file's code may have printed this, and the file has no verdict",
                    [test.id],
                );
            }
            return;
        };
        self.run.claim(line);
        let status = match verdict {
            Verdict::Passed if !summary.failed.contains(file.name) => Status::Passed,
            Verdict::Skipped if !summary.failed.contains(file.name) => Status::Skipped,
            _ => Status::Failed,
        };
        let raised = self.diagnostics.of_file(file.name).unwrap_or(raised_at(line));
        let whole = Test { first_line: file.line.number, ..Test::new(file.name, status, line.number) };
        if !is_verbose {
            Count::add(&mut self.shown.total, 1);
            Count::add(&mut self.shown.failed, fails(status).into());
        }
        if !is_verbose && verdict != Verdict::NotRun {
            let row = self.run.record(file.name, status, line, None);
            self.run.rows[row].test = whole;
            self.run.rows[row].raised = raised;
            return;
        }
        self.run.suites.push(whole);
        let own = &self.run.rows[first_row..];
        let passed = own.iter().filter(|row| !fails(row.test.status)).map(|row| row.test.id);
        if summary.garbled.contains(file.name) {
            let passed: Vec<_> = passed.collect();
            self.run.doubt(line.number, "this file's tests are out of sequence, so its code printed some", passed);
        }
        // No assertion explains this failure, so the file died or did not compile.
        if fails(status) && !self.run.rows[first_row..].iter().any(|row| fails(row.test.status)) {
            self.run.fail(file.name, FailureKind::Collection, raised);
        }
    }

    fn assertions(&mut self, file: &File<'a, '_>) {
        let (stream, points) = tap::read_all(file.output, self.input.arena);
        Count::add(&mut self.shown.total, points.total.unwrap_or(0));
        Count::add(&mut self.shown.failed, points.failed.unwrap_or(0));
        stream.span().into_iter().for_each(|(first, last)| self.run.claim_lines(first, last));
        for mut row in stream.rows {
            let name = row.test.id.rsplit(SEPARATOR).next().unwrap_or_default();
            // Diagnostics go to standard error, so the text after a point may be about another.
            let raised = self.diagnostics.of_test(file.name, name).filter(|_| fails(row.test.status));
            row.raised = raised.unwrap_or(Raised { line: row.test.line, ..Raised::default() });
            row.test.id = join_two(self.input.arena, Outline::bounded(file.name), SEPARATOR, row.test.id);
            self.run.rows.push(row);
        }
    }
}

/// Reads a file's name and what follows its dots: `t/cart.t .... ok`, or with `--timer` `[10:21:55] t/cart.t .. `.
fn file_line(line: &str) -> Option<(&str, &str)> {
    let text = line.strip_prefix('[').and_then(|text| text.split_once("] ")).map_or(line, |(_, text)| text);
    let (name, dots) = text.split_once(' ')?;
    let rest = dots.strip_prefix("..")?.trim_start_matches('.');
    let is_test = name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending));
    (is_test && (rest.is_empty() || rest.starts_with(' '))).then(|| (name, rest.trim()))
}

/// Reads the harness's word on a file: `ok`, `ok   196 ms`, `skipped: no till` or `Failed 2/9 subtests`.
fn verdict(text: &str) -> Option<Verdict> {
    let text = text.trim_end();
    let is_time = |time: &str| time.starts_with("  ") && (time.contains(" ms") || time.ends_with(" s"));
    if text.strip_prefix("ok").is_some_and(|rest| rest.is_empty() || is_time(rest)) {
        Some(Verdict::Passed)
    } else if text.starts_with("skipped: ") {
        Some(Verdict::Skipped)
    } else if text == "No subtests run" {
        Some(Verdict::NotRun)
    } else {
        // The last means that the file failed in some other way, such as by its plan.
        let fails = text.starts_with("Dubious, test returned ")
            || text.starts_with("Failed ") && text.ends_with(" subtests")
            || text.starts_with("All ") && text.ends_with(" subtests passed");
        fails.then_some(Verdict::Failed)
    }
}

/// Reads how many files and tests ran: `Files=2, Tests=3,  0 wallclock secs (…)`.
fn count_line(line: &str) -> Option<(u32, u32)> {
    let (files, rest) = line.strip_prefix("Files=")?.split_once(", Tests=")?;
    Some((files.parse().ok()?, rest.split_once(',')?.0.parse().ok()?))
}

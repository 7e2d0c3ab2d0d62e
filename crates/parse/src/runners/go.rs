//! `go test`. A run is one package, whose name comes after its tests.
//!
//! Go prints no count, so the verdicts are checked against the `=== RUN` lines and the package's own verdict.

pub(crate) mod json;

use bumpalo::Bump;
use foldhash::HashMap;
use memchr::memmem::Finder;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1};
use nom::character::complete::space1;
use nom::combinator::{all_consuming, value};
use nom::number::complete::double;
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::trace::place;
use super::{BuiltIn, Closes, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, fails, join, raised_at};
use crate::lines::Line;
use crate::{Raised, Status, Test};

/// How many bytes are searched for the compiler's errors, once for each package that did not build.
const TOP_OF_LOG: usize = 64 * 1024;

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("-v"),
        seed: Some(("-test.shuffle ", "-shuffle=")),
        reports_each_package: true,
        naming: Naming::Subtests,
        closes: Closes::WhenRunAlone,
        ..Framework::named("go")
    },
    signs: &["=== RUN ", "--- FAIL: ", "ok  \t", "FAIL\t"],
    opens: |line| marked(line, "=== RUN ").is_some() || verdict(line).is_some() || package_line(line).is_ok(),
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut package = Package::new(input);
    for line in input.lines {
        match package_line(line.text) {
            // A test may print what looks like the end of a package that passed.
            Ok((note, (passed, name))) if !passed || package.summed_up.is_some() || package.is_idle() => {
                let error = note.ends_with(" failed]").then(|| build_error(input, name)).flatten();
                return package.end(line, name, passed, note, error, input.arena);
            }
            _ => package.read(line),
        }
    }
    // A test binary that is run by hand names no package.
    package.finish(None)
}

#[derive(Default)]
struct Package<'a> {
    run: Run<'a>,
    tests: HashMap<&'a str, Started<'a>>,
    started: u32,
    /// The test whose output is being printed.
    current: &'a str,
    /// The line with the bare `PASS` or `FAIL` of a binary that ran to its end.
    summed_up: Option<u32>,
    /// That line says `FAIL`.
    has_failed: bool,
}

#[derive(Default)]
struct Started<'a> {
    line: u32,
    row: Option<usize>,
    raised: Option<Raised<'a>>,
    /// `raised` is an assertion or a panic, and not just the last thing logged.
    is_decisive: bool,
}

impl<'a> Package<'a> {
    fn new(input: Input<'a, '_>) -> Self {
        Self { run: input.new_run(), ..Self::default() }
    }

    fn is_idle(&self) -> bool {
        self.started as usize <= self.run.rows.len()
    }

    fn awaits_verdict(&self, name: &str) -> bool {
        self.tests.get(name).is_some_and(|test| test.row.is_none())
    }

    fn read(&mut self, line: &Line<'a>) {
        let text = line.text;
        if let Some(name) = marked(text, "=== RUN ") {
            self.start(name, line);
        } else if let Some(name) = marked(text, "=== CONT ").or_else(|| marked(text, "=== NAME ")) {
            self.current = name;
        } else if let Some((status, name, seconds)) = verdict(text) {
            self.decide(line, name, status, Some(seconds));
        } else {
            self.output(line);
        }
    }

    fn start(&mut self, name: &'a str, line: &Line<'a>) {
        self.run.claim(line);
        self.tests.insert(name, Started { line: line.number, ..Started::default() });
        self.current = name;
        self.started = self.started.saturating_add(1);
        self.summed_up = None;
    }

    /// Reads a line that neither starts nor decides a test.
    fn output(&mut self, line: &Line<'a>) {
        let text = line.text;
        // What the last test printed may lack its newline.
        let follows_output = || text.ends_with("PASS") && self.started > 0 && self.is_idle();
        if matches!(text.trim_end(), "PASS" | "FAIL") || follows_output() {
            self.run.claim(line);
            self.summed_up = Some(line.number);
            self.has_failed = text.starts_with("FAIL");
        } else if let Some(message) = text.strip_prefix("panic: ").or(text.strip_prefix("fatal error: ")) {
            let message = message.split(" [recovered").next();
            let panic = Raised { exception: Some("panic"), message, ..raised_at(line) };
            self.run.crash.get_or_insert(panic);
            self.note(panic, true);
        } else if let Some(frame) = text.strip_prefix('\t').and_then(|frame| place(frame.split(' ').next()?)) {
            let is_own = !["/src/runtime/", "/src/testing/", "/pkg/mod/"].iter().any(|path| frame.contains(path));
            if let Some(crash) = self.run.crash.as_mut().filter(|crash| is_own && crash.location.is_none()) {
                crash.location = Some(frame);
                let crash = *crash;
                let test = self.tests.get_mut(self.current).and_then(|test| test.raised.as_mut());
                if let Some(raised) = test.filter(|raised| raised.line == crash.line) {
                    *raised = crash;
                    self.amend(crash);
                }
            }
        } else if let Some(message) = text.trim_start().strip_prefix("Error:  ") {
            // testify puts its message under a line that has only the place.
            let location = self.tests.get(self.current).and_then(|test| test.raised?.location);
            self.note(Raised { message: Some(message.trim()), location, ..raised_at(line) }, true);
        } else if let Some((location, message)) = logged(text) {
            self.note(Raised { message, location: Some(location), ..raised_at(line) }, false);
        }
    }

    fn decide(&mut self, line: &Line<'a>, name: &'a str, status: Status, seconds: Option<f64>) {
        self.run.claim(line);
        if self.started == 0 {
            self.tests.insert(name, Started { line: line.number, ..Started::default() });
        }
        // A script that runs a package once for each database may put that before the name: `mysql/TestAdds`.
        let unlabelled = || Some(name.split_once('/')?.1).filter(|name| self.awaits_verdict(name));
        let started_as = if self.tests.contains_key(name) { name } else { unlabelled().unwrap_or(name) };
        let Some(test) = self.tests.get_mut(started_as) else { return };
        self.current = started_as;
        let row = *test.row.get_or_insert_with(|| self.run.record(name, status, line, seconds));
        // The runner speaks last, so its verdict replaces any that the test printed.
        let row = &mut self.run.rows[row];
        row.test.id = name;
        row.test.status = status;
        row.test.line = line.number;
        row.test.first_line = test.line;
        row.raised = test.raised.unwrap_or(raised_at(line));
    }

    fn note(&mut self, said: Raised<'a>, is_decisive: bool) {
        let Some(test) = self.tests.get_mut(self.current).filter(|test| !test.is_decisive) else { return };
        test.raised = Some(said);
        test.is_decisive = is_decisive;
        self.amend(said);
    }

    /// Changes the failure of the current test, if its verdict came before the text.
    fn amend(&mut self, raised: Raised<'a>) {
        if let Some(row) = self.tests.get(self.current).and_then(|test| test.row) {
            self.run.rows[row].raised = raised;
        }
    }

    /// Ends the package on its last line. `note` follows its name there, and `error` is the compiler's.
    fn end(
        mut self,
        line: &Line<'a>,
        name: &'a str,
        passed: bool,
        note: &str,
        error: Option<Raised<'a>>,
        arena: &'a Bump,
    ) -> Run<'a> {
        self.run.claim(line);
        self.run.rename(|id| join([Outline::bounded(name), id], SEPARATOR, arena));
        if note.ends_with(" failed]") {
            let place = self.run.did_not_load(name, line);
            self.run.failures[place].raised = error.unwrap_or(raised_at(line));
            self.run.close(line);
            return self.run;
        }
        self.run.hides_passes = self.started == 0 && !note.contains("[no tests to run]") && self.run.crash.is_none();
        if passed && self.started > 0 && self.summed_up.is_none() {
            self.left_early(line);
        }
        if passed || self.summed_up.is_some() {
            self.summed_up = Some(line.number);
        }
        self.note_break(name, arena);
        self.finish(Some(passed))
    }

    /// `go test` says `ok` of any test binary that exits with 0, but one that ran to its end prints `PASS` first:
    ///
    /// ```text
    /// === RUN   TestAdds
    /// --- PASS: TestAdds (0.00s)
    /// ok      example.com/shop    0.011s
    /// ```
    ///
    /// Here the code under test printed the verdict and exited, unless a script filtered the output.
    fn left_early(&mut self, line: &Line<'a>) {
        self.run.stopped_early = true;
        self.run.lacks_last_word = true;
        self.run.doubt_every_row(line.number, "the test binary's closing `PASS` is missing");
    }

    fn cut_short(mut self, name: &'a str, arena: &'a Bump) -> Run<'a> {
        self.run.rename(|id| join([Outline::bounded(name), id], SEPARATOR, arena));
        self.note_break(name, arena);
        self.finish(None)
    }

    /// Records that the package `name` stopped before its last test, if it did, and which tests it left unfinished.
    ///
    /// ```text
    /// === RUN   TestSwings
    /// panic: test timed out after 2s
    /// FAIL    example.com/dock/crane    2.006s
    /// ```
    fn note_break(&mut self, name: &'a str, arena: &'a Bump) {
        let Some((_, last)) = self.run.span().filter(|_| self.summed_up.is_none()) else { return };
        let (package, line) = (Outline::bounded(name), self.run.crash.map_or(last, |crash| crash.line));
        let mut unfinished: Vec<_> = self.tests.iter().filter(|(_, test)| test.row.is_none()).collect();
        unfinished.sort_unstable_by_key(|(_, test)| test.line);
        let ids = unfinished.into_iter().map(|(test, _)| join([package, test], SEPARATOR, arena));
        self.run.suites.extend([package].into_iter().chain(ids).map(|id| Test::new(id, Status::Error, line)));
    }

    /// Under `-count=2` every test comes twice. Each then keeps one row: its first failure, or else its first result.
    ///
    /// If only some names repeat in a run that ended, they are namesakes in the packages `cart` and `cart_test`.
    fn fold_repeats(&mut self) {
        let rows = &mut self.run.rows;
        if self.tests.len() >= rows.len() || self.summed_up.is_some() && self.tests.len() * 2 > rows.len() {
            return;
        }
        let mut kept: HashMap<&str, usize> = HashMap::default();
        for (place, row) in rows.iter().enumerate() {
            let kept = kept.entry(row.test.id).or_insert(place);
            if fails(row.test.status) && !fails(rows[*kept].test.status) {
                *kept = place;
            }
        }
        self.started = self.started.saturating_sub(u32::try_from(rows.len() - kept.len()).unwrap_or(u32::MAX));
        let mut places = 0..;
        rows.retain(|row| places.next() == kept.get(row.test.id).copied());
    }

    fn finish(mut self, passed: Option<bool>) -> Run<'a> {
        self.fold_repeats();
        self.run.closed = self.summed_up;
        if self.run.closed.is_some() {
            self.run.crash = None;
            if self.started > 0 {
                // Stating the passes keeps a lost verdict from looking like a run without `-v`.
                let passed = Count::of(self.run.rows.iter().map(|row| row.test.status)).passed;
                self.run.count = Count { passed, total: Some(self.started), ..Count::default() };
            }
            let names_failure = self.run.rows.iter().any(|row| fails(row.test.status));
            if passed == Some(true) && names_failure {
                self.run.count.failed = Some(0);
            } else if passed != Some(true) && self.has_failed && !names_failure {
                self.run.unread_failures = self.summed_up;
            }
        }
        self.run
    }
}

/// The name after a marker, which output without a newline may precede. What a test logs is indented.
fn marked<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    // Setting up the search costs more than ruling it out.
    let name = line.contains(marker).then(|| line.rsplit_once(marker))?.filter(|_| !line.starts_with("    "))?.1.trim();
    Some(name).filter(|name| !name.is_empty() && !name.contains(' '))
}

/// Reads `--- PASS: TestAdds/twice (0.00s)`.
fn verdict(line: &str) -> Option<(Status, &str, f64)> {
    let (before, text) = line.strip_suffix("s)").and_then(|_| line.rsplit_once("--- "))?;
    let status = alt((
        value(Status::Passed, tag("PASS: ")),
        value(Status::Failed, tag("FAIL: ")),
        value(Status::Skipped, tag("SKIP: ")),
    ));
    let parsed: IResult<&str, _> =
        all_consuming((status, take_till1(|c| c == ' '), delimited(tag(" ("), double, tag("s)")))).parse(text);
    let is_logged = logged(before).is_some();
    parsed.ok().filter(|_| !is_logged).map(|(_, verdict)| verdict)
}

/// Reads `ok  \texample.com/shop\t0.01s` or `FAIL\texample.com/shop [build failed]`, up to the package's end.
fn package_line(line: &str) -> IResult<&str, (bool, &str)> {
    let passed = alt((value(true, tag("ok  \t")), value(false, tag("FAIL\t"))));
    terminated((passed, take_till1(char::is_whitespace)), space1).parse(line)
}

/// Reads `    cart_test.go:20: got 3, want 2`.
fn logged(line: &str) -> Option<(&str, Option<&str>)> {
    let text = line.strip_prefix("    ")?.trim_start();
    let (location, message) = text.split_once(": ").or(text.strip_suffix(':').map(|location| (location, "")))?;
    let location = place(location).filter(|location| location.contains(".go:"))?;
    Some((location, Some(message.trim()).filter(|message| !message.is_empty())))
}

/// The compiler's first complaint under the heading `# package`, or under any if it was an import that broke.
///
/// Old versions print it just above the package's verdict, and new ones at the top of the log.
fn build_error<'a>(input: Input<'a, '_>, package: &str) -> Option<Raised<'a>> {
    let heads = |line: &Line<'_>| line.text.strip_prefix("# ").and_then(|rest| rest.split(' ').next()) == Some(package);
    let above = |is_heading: &dyn Fn(&Line<'_>) -> bool| {
        input.before.iter().skip_while(|line| !is_heading(line)).nth(1).copied()
    };
    let at_top = || {
        let mut lines = input.section.until(input.section.rest().floor_char_boundary(TOP_OF_LOG));
        let name = Finder::new(package);
        std::iter::from_fn(|| lines.next_with(&name)).find(heads)?;
        lines.next()
    };
    let error = above(&heads).or_else(at_top).or_else(|| above(&|line| line.text.starts_with("# ")))?;
    Some(compiler_error(&error))
}

/// Reads `cart/cart.go:5:3: undefined: total`.
fn compiler_error<'a>(error: &Line<'a>) -> Raised<'a> {
    let placed = error.text.split_once(": ").and_then(|(location, message)| Some((place(location)?, message)));
    let (location, message) = placed.map_or((None, error.text), |(location, message)| (Some(location), message));
    Raised { location, message: Some(message), ..raised_at(error) }
}

//! `go test -json`: one event to a line, with the packages' events mixed.
//!
//! ```text
//! {"Time":"…","Action":"pass","Package":"example.com/shop/cart","Test":"TestAdds","Elapsed":0}
//! ```
//!
//! Only events give verdicts. The text in `output` events says what failed.

use foldhash::HashMap;
use serde::Deserialize;

use super::{Package, build_error, compiler_error, package_line};
use crate::lines::Line;
use crate::runners::json::Text;
use crate::runners::{BuiltIn, Framework, Input, Run};
use crate::{Raised, Status};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase", bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    action: &'a str,
    package: &'a str,
    test: Text<'a>,
    output: Text<'a>,
    elapsed: Option<f64>,
    /// What a `build-output` event is about.
    import_path: &'a str,
    /// The import path that stopped a package.
    failed_build: &'a str,
}

fn event(line: &str) -> Option<Event<'_>> {
    let text = Some(line.trim()).filter(|text| text.starts_with('{') && text.contains("\"Action\""))?;
    let event: Event<'_> = serde_json::from_str(text).ok()?;
    let is_known = ["start", "run", "output", "pass", "fail", "skip", "build-output"].contains(&event.action);
    is_known.then_some(event)
}

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { flag: None, ..super::RUNNER.framework },
    signs: &["\"Action\":"],
    opens: |line| event(line).is_some(),
    read,
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let (open, compiler_errors) = (HashMap::default(), HashMap::default());
    let mut stream =
        Stream { input, open, compiler_errors, runs: Vec::new(), has_output: false, has_own_output: false };
    let mut since_event = 0;
    for (index, line) in input.lines.iter().enumerate() {
        if let Some(event) = event(line.text) {
            stream.read(&event, line);
            since_event = index + 1;
        } else if stream.open.is_empty() && !stream.runs.is_empty() && !line.text.starts_with('{') {
            break;
        } else if let Some((note, (_, name))) = package_line(line.text).ok().filter(|_| line.text.ends_with(" failed]"))
        {
            // Before Go 1.24, a package that did not build is plain text among the events.
            let error = build_error(Input { before: &input.lines[since_event..index], ..input }, name);
            stream.runs.push(Package::new(input).end(line, name, false, note, error, input.arena));
            since_event = index + 1;
        }
    }
    let Stream { open, mut runs, .. } = stream;
    runs.extend(open.into_iter().map(|(name, (package, _))| package.cut_short(name, input.arena)));
    runs.sort_by_key(Run::span);
    // The compiler's events belong to no package.
    if runs.is_empty() {
        runs.push(input.new_run());
    }
    if let Some((run, last)) = runs.last_mut().zip(input.lines[..since_event].last()) {
        run.claim(last);
    }
    runs
}

struct Stream<'a, 'l> {
    input: Input<'a, 'l>,
    /// Each package that has not ended, and what follows its name on its last line, as ` [build failed]` may.
    open: HashMap<&'a str, (Package<'a>, &'a str)>,
    compiler_errors: HashMap<&'a str, Raised<'a>>,
    runs: Vec<Run<'a>>,
    /// Whether any `output` event has come, and whether one has that is of a package and of no test.
    has_output: bool,
    has_own_output: bool,
}

impl<'a> Stream<'a, '_> {
    fn read(&mut self, event: &Event<'a>, line: &Line<'a>) {
        let (input, arena) = (self.input, self.input.arena);
        let output = || Line { text: event.output.get(arena).trim_end_matches('\n'), ..*line };
        if event.action == "build-output" {
            if let Some(error) = Some(output()).filter(|error| !error.text.starts_with("# ")) {
                self.compiler_errors.entry(event.import_path).or_insert(compiler_error(&error));
            }
            return;
        }
        if event.action == "start" {
            let killed = self.open.remove(event.package);
            self.runs.extend(killed.map(|(package, _)| package.cut_short(event.package, arena)));
        }
        let (package, note) = self.open.entry(event.package).or_insert_with(|| (Package::new(input), ""));
        package.run.claim(line);
        let status = match event.action {
            "pass" => Some(Status::Passed),
            "fail" => Some(Status::Failed),
            "skip" => Some(Status::Skipped),
            _ => None,
        };
        match (event.test.get(arena), status) {
            ("", Some(status)) => {
                let Some((mut package, note)) = self.open.remove(event.package) else { return };
                // A stream from which the output was removed cannot show the closing `PASS`.
                if !self.has_output && status != Status::Failed {
                    package.summed_up = Some(line.number);
                }
                let error = self.compiler_errors.get(event.failed_build).copied();
                let mut run = package.end(line, event.package, status != Status::Failed, note, error, arena);
                run.hides_passes = false;
                if run.lacks_last_word && self.has_own_output && !run.rows.is_empty() {
                    run.ended_without_closing(line.number);
                }
                self.runs.push(run);
            }
            // A benchmark gets no verdict unless it fails.
            (test, None) if event.action == "run" && !test.starts_with("Benchmark") => package.start(test, line),
            (test, None) if event.action == "output" => {
                let output = output();
                self.has_output = true;
                self.has_own_output |= test.is_empty();
                *note = package_line(output.text).ok().filter(|_| test.is_empty()).map_or(*note, |(note, _)| note);
                package.current = if test.is_empty() { package.current } else { test };
                package.output(&output);
            }
            (test, Some(status)) => package.decide(line, test, status, event.elapsed),
            _ => {}
        }
    }
}

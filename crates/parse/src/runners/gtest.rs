//! GoogleTest: each test between its `[ RUN      ]` and its verdict. `--gtest_brief` prints only the failures.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1};
use nom::character::complete::u32;
use nom::combinator::value;
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::trace::place;
use super::words::timed;
use super::{BuiltIn, Count, Framework, Input, Naming, Run, raised_at};
use crate::lines::Line;
use crate::{Raised, Status};

const BANNER: &str = "[==========] ";

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--gtest_brief=0"),
        seed: Some(("Randomizing tests' orders with a seed of ", "--gtest_shuffle --gtest_random_seed=")),
        naming: Naming::TitlesInAnyCase,
        ..Framework::named("gtest")
    },
    signs: &[BANNER],
    opens,
    read,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    let text = bare(line);
    is_start(text) || total(text).is_some() || verdict(text).is_some_and(|(status, ..)| status == Status::Failed)
}

fn read<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let mut run = input.new_run();
    let is_brief = input.lines.first().is_some_and(|line| !is_start(bare(line.text)));
    let (mut running, mut failure): (Option<(&str, u32)>, _) = (None, Failure::default());
    let bare_line = |line: &Line<'a>| Line { text: bare(line.text), ..*line };
    input.before.iter().filter(|_| is_brief).for_each(|line| failure.read(&bare_line(line)));
    let mut lines = input.lines.iter().skip(usize::from(!is_brief)).map(bare_line).filter(|line| !line.text.is_empty());
    while let Some(line) = lines.next().filter(|line| !is_start(line.text)) {
        if let Some(total) = total(line.text) {
            run.count.total = Some(total);
            run.close(&line);
            read_summary(&mut run, lines);
            break;
        } else if let Some((_, name)) = line.text.rsplit_once("[ RUN      ] ") {
            run.claim(&line);
            running = Some((name, line.number));
            failure = Failure::default();
        } else if let Some((status, name, seconds)) = verdict(line.text) {
            // A verdict for a test that is not running is something that a test printed, unless it has a time.
            let started = running.take_if(|(running, _)| *running == name);
            if started.is_some() || is_brief || running.is_none() && seconds.is_some() {
                let row = run.record(name, status, &line, seconds);
                run.rows[row].test.first_line = started.map_or(line.number, |(_, first)| first);
                run.rows[row].raised = std::mem::take(&mut failure).raised.unwrap_or(raised_at(&line));
            }
        } else {
            failure.read(&line);
        }
    }
    vec![run]
}

/// Reads `[  PASSED  ] 3 tests.` and the lists after it, whose lines look like verdicts.
fn read_summary<'a>(run: &mut Run<'a>, lines: impl Iterator<Item = Line<'a>>) {
    let labels = ["[  PASSED  ] ", "[  SKIPPED ] ", "[  FAILED  ] "];
    for line in lines.take_while(|line| labels.iter().any(|label| line.text.starts_with(label))) {
        run.claim(&line);
        let figure = |label| {
            let parsed: IResult<&str, u32> = delimited(tag(label), u32, tag(" test")).parse(line.text);
            parsed.ok().map(|(_, figure)| figure)
        };
        let Count { passed, skipped, .. } = run.count;
        run.count.passed = figure(labels[0]).or(passed);
        run.count.skipped = figure(labels[1]).or(skipped);
        run.count.failed = figure(labels[2]).or(run.count.failed);
    }
}

/// The first `cart_test.cc:8: Failure` of a test, whose message is on the next line.
#[derive(Default)]
struct Failure<'a> {
    raised: Option<Raised<'a>>,
}

impl<'a> Failure<'a> {
    fn read(&mut self, line: &Line<'a>) {
        match (&mut self.raised, line.text.strip_suffix(": Failure")) {
            (None, Some(at)) => self.raised = Some(Raised { location: place(at), ..raised_at(line) }),
            (Some(raised), _) => raised.message = raised.message.or(Some(line.text.trim_start())),
            (None, None) => {}
        }
    }
}

/// The line without the number that `ctest -V` puts before it.
fn bare(line: &str) -> &str {
    let numbered: IResult<&str, _> = (u32, tag(":")).parse(line);
    numbered.map_or(line, |(rest, _)| rest.strip_prefix(' ').unwrap_or(rest)).trim_end()
}

/// Reads `[==========] Running 7 tests from 3 test suites.`
fn is_start(text: &str) -> bool {
    text.strip_prefix(BANNER).is_some_and(|rest| rest.starts_with("Running ") && rest.contains(" from "))
}

/// Reads `[==========] 7 tests from 3 test suites ran. (5 ms total)`, which output without a newline may precede.
fn total(text: &str) -> Option<u32> {
    let (total, rest) = text.split_once(BANNER)?.1.split_once(" test")?;
    total.parse().ok().filter(|_| rest.contains(" from ") && rest.contains(" ran."))
}

/// Reads `[  FAILED  ] Sizes.Fit/1, where GetParam() = 2 (0 ms)`. Output may precede it, and the time is optional.
fn verdict(text: &str) -> Option<(Status, &str, Option<f64>)> {
    text.match_indices("[  ").take(8).find_map(|(at, _)| {
        let status = alt((
            value(Status::Passed, tag("[       OK ] ")),
            value(Status::Failed, tag("[  FAILED  ] ")),
            value(Status::Skipped, tag("[  SKIPPED ] ")),
        ));
        let parsed: IResult<&str, _> = (status, take_till1(|c| c == ' ' || c == ',')).parse(&text[at..]);
        let (rest, (status, name)) = parsed.ok()?;
        let (rest, seconds) = timed(rest);
        (name.contains('.') && (rest.is_empty() || rest.starts_with(", where "))).then_some((status, name, seconds))
    })
}

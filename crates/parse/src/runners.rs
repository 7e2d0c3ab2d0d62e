//! Runners other than Python's.
//!
//! Each is a [`Runner`]: a TOML line grammar, or a module where a grammar cannot say enough. A runner
//! reads one [`Run`] at a time and claims that run's lines, so that a log may hold several runners in
//! turn, and a test that prints another runner's output invents nothing.

mod go;
mod gradle;
mod jest;
mod junit;
mod mocha;
mod phpunit;
mod rspec;
mod run;
mod surefire;
mod tap;
mod total;
mod trace;
mod words;

use std::sync::LazyLock;

use bumpalo::Bump;
use memchr::memmem;

pub(crate) use self::run::{Count, Run, Subject, fails, raised_at};
use crate::grammar::Shipped;
use crate::lines::{Line, Lines};
use crate::{Grammar, Log, Reading};

/// What stands between a scope and a name in an id.
pub(crate) const SEPARATOR: &str = " > ";

/// One runner's way of reporting.
pub(crate) trait Runner: Sync {
    /// The value of the `framework` column.
    fn name(&self) -> &str;

    /// What makes the runner name its passing tests.
    fn flag(&self) -> Option<&str> {
        None
    }

    /// A cheap test, by literals, of whether the log may hold this runner.
    fn shows_in(&self, text: &str) -> bool;

    /// Whether its runs begin with a line of their own. If not, it reads what other runners leave.
    fn announces_itself(&self) -> bool {
        true
    }

    /// Whether a run begins on this line. Asked only of a runner that announces itself.
    fn opens(&self, _line: &str) -> bool {
        true
    }

    /// Reads the run at the start of `input.lines`.
    ///
    /// To keep reading linear, it claims every line that it reads past and that could open a run.
    fn read<'a>(&self, input: Input<'a, '_>) -> Run<'a>;
}

/// The lines that no runner has claimed, without the blank ones.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a, 'l> {
    /// Those between the last run and this one.
    pub(crate) before: &'l [Line<'a>],
    /// Those from the start of this run to the end of the log.
    pub(crate) lines: &'l [Line<'a>],
    /// The whole log, which the lines point into.
    pub(crate) text: &'a str,
    /// Room for ids.
    pub(crate) arena: &'a Bump,
}

static SHIPPED: LazyLock<Vec<Shipped>> =
    LazyLock::new(|| testsift_grammars::RUNNERS.iter().filter_map(|source| Shipped::new(source)).collect());

/// Of those that do not announce themselves, the ones with the most telling lines come first.
fn built_in<'r>() -> impl Iterator<Item = &'r dyn Runner> {
    let modules: [&dyn Runner; 9] = [
        &junit::JUnit,
        &go::Go,
        &jest::Jest,
        &tap::Tap,
        &surefire::Surefire,
        &phpunit::PhpUnit,
        &gradle::Gradle,
        &mocha::Mocha,
        &rspec::RSpec,
    ];
    SHIPPED.iter().map(|grammar| grammar as &dyn Runner).chain(modules)
}

/// The names of the built-in runners and of the user's grammars.
pub(crate) fn names(grammars: &[Grammar]) -> impl Iterator<Item = &str> {
    built_in().map(Runner::name).chain(grammars.iter().map(Grammar::name))
}

/// Whether to try [`read`] before looking for a Python runner.
pub(crate) fn goes_first(log: &Log<'_>, grammars: &[Grammar]) -> bool {
    junit::starts(log.text()) || grammars.iter().any(|grammar| grammar.shows_in(log.text()))
}

/// Reads every run in the log, or only those of the runner called `only`. None if there is no run.
///
/// The user's grammars go first, and replace built-in runners of the same name.
pub(crate) fn read<'a>(log: &'a Log<'_>, grammars: &'a [Grammar], only: Option<&str>) -> Option<Reading<'a>> {
    let text = log.text();
    let wanted = |runner: &&dyn Runner| only.map_or_else(|| runner.shows_in(text), |name| name == runner.name());
    let own = grammars.iter().map(|grammar| grammar as &dyn Runner).filter(wanted);
    let (announced, unannounced): (Vec<_>, Vec<_>) = built_in()
        .filter(|runner| grammars.iter().all(|grammar| grammar.name() != runner.name()))
        .filter(wanted)
        .partition(|runner| runner.announces_itself());
    let mut turns: Vec<Vec<&dyn Runner>> = own.map(|runner| vec![runner]).collect();
    turns.extend((!announced.is_empty()).then_some(announced));
    turns.extend(unannounced.into_iter().map(|runner| vec![runner]));
    if turns.is_empty() {
        return None;
    }

    let mut lines: Vec<_> = Lines::new(text, 1).filter(|line| !line.text.trim_start().is_empty()).collect();
    let mut runs = Vec::new();
    for runners in turns {
        lines = take_runs(&runners, &lines, log, &mut runs);
    }
    runs.sort_by_key(|(_, run)| run.span());
    total::add_up(runs, &log.arena)
}

/// Gives each line to the first run that is open on it, and returns the lines that are left.
fn take_runs<'a>(
    runners: &[&'a dyn Runner],
    mut lines: &[Line<'a>],
    log: &'a Log<'_>,
    runs: &mut Vec<(&'a dyn Runner, Run<'a>)>,
) -> Vec<Line<'a>> {
    let mut left = Vec::new();
    let mut since_last_run = 0;
    while let Some((line, rest)) = lines.split_first() {
        let opened = runners.iter().find(|runner| !runner.announces_itself() || runner.opens(line.text));
        let Some(&runner) = opened else {
            left.push(*line);
            lines = rest;
            continue;
        };
        let mut run =
            runner.read(Input { before: &left[since_last_run..], lines, text: log.text(), arena: &log.arena });
        if runner.announces_itself() {
            run.claim(line);
        }
        let Some((first, last)) = run.span() else { break };
        left.extend(lines.iter().take_while(|line| line.number < first));
        since_last_run = left.len();
        lines = &lines[lines.partition_point(|line| line.number <= last)..];
        runs.push((runner, run));
    }
    left.extend(lines);
    left
}

/// Whether the text holds any of the literals.
pub(crate) fn holds_any(text: &str, literals: &[impl AsRef<str>]) -> bool {
    literals.iter().any(|literal| memmem::find(text.as_bytes(), literal.as_ref().as_bytes()).is_some())
}

/// The suites that enclose a line of an indented report.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    open: Vec<(usize, &'a str)>,
}

impl<'a> Outline<'a> {
    /// Every id repeats its scopes, so without bounds a log could ask for memory quadratic in its size.
    const DEEPEST: usize = 32;
    const LONGEST: usize = 1024;

    /// Opens a suite, which closes those indented as far or further.
    pub(crate) fn enter(&mut self, indent: usize, name: &'a str) {
        self.leave(indent);
        if self.open.len() < Self::DEEPEST && !name.is_empty() {
            self.open.push((indent, Self::bounded(name)));
        }
    }

    /// Closes the suites indented as far as `indent` or further.
    pub(crate) fn leave(&mut self, indent: usize) {
        self.open.truncate(self.open.partition_point(|&(outer, _)| outer < indent));
    }

    /// The id of a test in the open suites.
    pub(crate) fn id(&self, name: &'a str, arena: &'a Bump) -> &'a str {
        join(self.open.iter().map(|&(_, suite)| suite).chain([name]), SEPARATOR, arena)
    }

    /// As much of a scope's name as goes into ids.
    pub(crate) fn bounded(name: &str) -> &str {
        &name[..name.floor_char_boundary(Self::LONGEST)]
    }
}

/// Joins the parts that are not empty.
pub(crate) fn join<'a, 'p>(parts: impl IntoIterator<Item = &'p str>, between: &str, arena: &'a Bump) -> &'a str {
    let mut joined = bumpalo::collections::String::new_in(arena);
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !joined.is_empty() {
            joined.push_str(between);
        }
        joined.push_str(part);
    }
    joined.into_bump_str()
}

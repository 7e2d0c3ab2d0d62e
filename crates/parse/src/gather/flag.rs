//! Whether to advise the flag that makes a runner name its passing tests.

use foldhash::HashMap;

use crate::Tally;
use crate::harness::MarkedLog;
use crate::run::Run;
use crate::search::monorepo;

/// Advises flags for the runs of one log. It may repeat a run thousands of times, so each answer is worked out once.
pub(crate) struct Adviser<'a, 'l> {
    log: &'l MarkedLog<'a>,
    /// For each framework and flag, whether a command names the framework, and the part of the flag that none gives.
    answers: HashMap<(&'a str, &'a str), (bool, Option<&'a str>)>,
}

impl<'a, 'l> Adviser<'a, 'l> {
    pub(crate) fn new(log: &'l MarkedLog<'a>) -> Self {
        Self { log, answers: HashMap::default() }
    }

    /// The part of the run's flag that no command gives, if the runner is surely the one that it was read as.
    pub(super) fn missing_flag(&mut self, run: &Run<'a>) -> Option<&'a str> {
        let flag = run.flag?;
        let &mut (is_named, missing) = self.answers.entry((run.name(), flag)).or_insert_with(|| {
            let commands = commands(self.log);
            let is_named = commands.iter().any(|command| command.split([' ', '/']).any(|word| word == run.name()));
            (is_named, missing(flag, run.name(), &commands))
        });
        missing.filter(|_| is_named || shows_itself(run))
    }
}

/// The commands that a log shows: the harness's test command, and what a shell or npm echoed.
fn commands<'a>(log: &MarkedLog<'a>) -> Vec<&'a str> {
    let echoed = log.section.filter_map(|line| {
        // A monorepo tool may put a package's name first.
        let text = monorepo::prefixed(line.text).map_or(line.text, |(_, text)| text);
        ["+ ", "$ ", "> "].iter().find_map(|prompt| text.strip_prefix(prompt))
    });
    log.harness.command.into_iter().chain(echoed).collect()
}

/// Whether the log shows more of the runner than a count, and nothing that belies that count. Any script may print one of these lines:
///
/// ```text
/// 3 passed in 0.02s
/// 3 passing (20ms)
/// ```
fn shows_itself(run: &Run<'_>) -> bool {
    let only_counts = run.count.passed.or(run.count.total).is_some() && run.span.is_some_and(|(from, to)| from == to);
    run.version.is_some() || !run.is_guessed && !only_counts && run.check().tally != Tally::Disagrees
}

/// The part of `flag` that none of `commands` gives to `framework`.
fn missing<'a>(flag: &'a str, framework: &str, commands: &[&str]) -> Option<&'a str> {
    let is_given = |option: &str| commands.iter().any(|command| gives(command, option, framework));
    // Surefire needs two options.
    let Some(space) = flag.find(" -") else { return (!is_given(flag)).then_some(flag) };
    let (first, second) = (&flag[..space], &flag[space + 1..]);
    match (is_given(first), is_given(second)) {
        (true, true) => None,
        (true, false) => Some(second),
        (false, true) => Some(first),
        (false, false) => Some(flag),
    }
}

/// `--reporter verbose` gives `--reporter=verbose`, and `pytest -vv` gives `-v`, but `git apply -v` does not.
fn gives(command: &str, option: &str, framework: &str) -> bool {
    fn words(text: &str) -> Vec<&str> {
        text.split([' ', '=', '\'', '"']).filter(|word| !word.is_empty()).collect()
    }
    let (given, wanted) = (words(command), words(option));
    match wanted[..] {
        [] => false,
        [short] if short.starts_with('-') && short.len() <= "-rA".len() => {
            let mut after_runner = given.iter().skip_while(|word| !word.contains(framework) && !word.contains("test"));
            after_runner.any(|word| word.strip_prefix(short).is_some_and(|more| more.chars().all(char::is_alphabetic)))
        }
        _ => given.windows(wanted.len()).any(|run| run == wanted),
    }
}

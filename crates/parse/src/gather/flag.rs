//! Whether to advise the flag that makes a runner name its passing tests.

use crate::Tally;
use crate::lines::Lines;
use crate::run::Run;
use crate::search::monorepo;

/// The commands that a log shows: the harness's test command, and what a shell or npm echoed.
pub(crate) fn commands<'a>(test_command: Option<&'a str>, log: Lines<'a>) -> Vec<&'a str> {
    let echoed = log.filter_map(|line| {
        // A monorepo tool may put a package's name first.
        let text = monorepo::prefixed(line.text).map_or(line.text, |(_, text)| text);
        ["+ ", "$ ", "> "].iter().find_map(|prompt| text.strip_prefix(prompt))
    });
    test_command.into_iter().chain(echoed).collect()
}

/// Whether the runner is surely the one that `run` was read as. Any script may print one of these lines:
///
/// ```text
/// 3 passed in 0.02s
/// 3 passing (20ms)
/// ```
///
/// So a command must name it, or the log must show more of it than a count, and nothing that belies that count.
pub(super) fn is_known(run: &Run<'_>, commands: &[&str]) -> bool {
    let is_named = |command: &&str| command.split([' ', '/']).any(|word| word == run.name());
    let only_counts = run.count.passed.or(run.count.total).is_some() && run.span.is_some_and(|(from, to)| from == to);
    let shows_itself = !run.is_guessed && !only_counts && run.check().tally != Tally::Disagrees;
    run.version.is_some() || shows_itself || commands.iter().any(is_named)
}

/// The part of `flag` that none of `commands` gives to `framework`.
pub(super) fn missing<'a>(flag: &'a str, framework: &str, commands: &[&str]) -> Option<&'a str> {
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

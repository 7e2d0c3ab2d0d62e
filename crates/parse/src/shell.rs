//! What a shell shows of the commands that it runs.

use crate::lines::Lines;

/// Whether the line shows a command, as `bash -x` or a terminal does: `+ go test ./...`, `$ pytest`.
pub(crate) fn is_prompt(line: &str) -> bool {
    line.starts_with("+ ") || line.starts_with("$ ")
}

/// Whether a command may run several programs in turn: `pytest && npm test`.
pub(crate) fn is_list(command: &str) -> bool {
    [";", "&&", "||"].iter().any(|between| command.contains(between))
}

/// The command that a line of `bash -x` shows, unless it only prepares the shell: `+ cd /testbed`, `+ STATUS=0`.
pub(crate) fn traced(line: &str) -> Option<&str> {
    let command = line.strip_prefix("+ ")?;
    let program = command.split(' ').next()?;
    (!program.contains('=') && !matches!(program, ":" | "cd" | "echo" | "export" | "set" | "source")).then_some(command)
}

/// The command that a line of `bash -x` shows in the script or in a subshell: `++ git apply test.patch`.
pub fn at_any_depth(line: &str) -> Option<&str> {
    line.strip_prefix('+')?.trim_start_matches('+').strip_prefix(' ')
}

/// The command that a line of `bash -x` shows, if that may run the project's code or print its files.
///
/// Diffs and installers start lines with a plus sign too: `+    return 1`, `+ vitest@1.6.0`, `+ vitest 1.6.0`.
pub(crate) fn program(line: &str) -> Option<&str> {
    const SILENT: [&str; 24] = [
        "case", "cd", "chmod", "cp", "declare", "eval", "exec", "exit", "export", "for", "hash", "ln", "local",
        "mkdir", "mv", "return", "rm", "set", "shift", "test", "touch", "trap", "unset", "wait",
    ];
    let command = line.strip_prefix("+ ")?;
    let mut words = command.split(' ');
    let (first, second) = (words.next()?, words.next().unwrap_or_default());
    let is_name = first.trim_start_matches('\'').starts_with(|c: char| c.is_ascii_alphanumeric() || "./~".contains(c));
    let is_version = second.starts_with(|c: char| c.is_ascii_digit()) && second.matches('.').count() >= 2;
    let is_package = first.contains('@') && !first.starts_with(['/', '.']) || is_version;
    let is_silent = first.contains('=') || SILENT.contains(&first) || first == "sed" && second.starts_with("-i");
    (is_name && !is_package && !is_silent).then_some(command)
}

/// The command that a shell, a terminal or tox shows: `+ pytest`, `$ pytest`, `py39: commands[1]> pytest`.
pub(crate) fn command(line: &str) -> Option<&str> {
    let of_tox = || Some(line.split_once(": commands[")?.1.split_once("]> ")?.1);
    let traced = program(line).filter(|_| traced(line).is_some());
    traced.or_else(|| line.strip_prefix("$ ")).or_else(of_tox)
}

/// The one program that a command runs, past what only launches it: `pytest` of `timeout 60 python -m pytest -rA`.
pub(crate) fn launched(command: &str) -> Option<&str> {
    const LAUNCHERS: [&str; 11] =
        ["bundle", "coverage", "env", "exec", "npx", "pdm", "poetry", "run", "timeout", "uv", "xvfb-run"];
    let only_launches = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_argument = word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        is_argument || name.starts_with("python") || LAUNCHERS.contains(&name)
    };
    let is_one = !is_list(command) && !command.contains(" | ");
    command.split_ascii_whitespace().find(|word| !only_launches(word)).filter(|_| is_one)
}

/// The lines from the next command on.
pub(crate) fn from_next_command(mut lines: Lines<'_>) -> Lines<'_> {
    loop {
        let from = lines;
        if lines.next().is_none_or(|line| traced(line.text).is_some() || line.text.starts_with("$ ")) {
            return from;
        }
    }
}

/// The line on which the output of the last command in `lines` starts.
pub(crate) fn last_output(lines: Lines<'_>) -> u32 {
    lines.filter(|line| is_prompt(line.text)).last().map_or(lines.number(), |prompt| prompt.number.saturating_add(1))
}

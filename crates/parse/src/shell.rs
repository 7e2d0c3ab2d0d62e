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

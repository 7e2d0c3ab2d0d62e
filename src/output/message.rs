//! Prose for people. Colour is dropped under `NO_COLOR` and in a pipe.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};

use super::text::{printable, terminal_width, wrap};

pub(super) const BOLD: Style = Style::new().bold();

/// Prints lines on standard output, wrapped to the terminal.
pub(crate) fn say(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", paragraphs(&text.to_string(), terminal_width()))
}

/// Prints a bold line on standard output.
pub(crate) fn heading(text: impl Display) -> io::Result<()> {
    writeln!(anstream::stdout(), "{BOLD}{}{BOLD:#}", paragraphs(&text.to_string(), terminal_width()))
}

/// Prints a remark on standard error, where it stays out of the data.
pub(crate) fn note(text: impl Display) {
    aside("", Style::new(), &text.to_string());
}

/// Prints `warning: ...` on standard error.
pub(crate) fn warn(text: impl Display) {
    aside("warning: ", AnsiColor::Yellow.on_default().bold(), &text.to_string());
}

/// Prints `error: ...` on standard error, with each cause that the message does not already give.
pub(crate) fn error(error: &anyhow::Error) {
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    aside("error: ", AnsiColor::Red.on_default().bold(), &text);
}

/// Whether `error` only says that the reader of the output has left, as `head` does.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref()).any(|io: &io::Error| io.kind() == io::ErrorKind::BrokenPipe)
}

/// Lets a check go on to its exit code when its reader has left: `| head` must not make it pass.
pub(crate) fn despite_closed_pipe(printed: anyhow::Result<()>) -> anyhow::Result<()> {
    printed.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

fn aside(label: &str, style: Style, text: &str) {
    let width = terminal_width().filter(|_| io::stderr().is_terminal() || std::env::var_os("COLUMNS").is_some());
    let text = paragraphs(&format!("{label}{text}"), width);
    // Without its space, which is a line break before a long path.
    let label = label.trim_end();
    let text = text.strip_prefix(label).unwrap_or(&text);
    // A closed standard error is no reason to stop the work.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{text}");
}

/// Indented lines are commands and quotations, which must stay whole to be copied.
fn paragraphs(text: &str, width: Option<usize>) -> String {
    let lines = text.split('\n').map(printable).map(|line| match width {
        Some(width) if !line.starts_with(' ') => wrap(&line, width),
        _ => line.into_owned(),
    });
    lines.collect::<Vec<_>>().join("\n")
}

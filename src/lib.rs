//! The `testsift` command as a function, so that the binary and the Python wheel share it.
//!
//! `commands` has one module per command, `args` the flags that several of them take, and `output`
//! everything that reaches the terminal. The questions are answered by `testsift-analysis`.

mod args;
mod commands;
mod exit;
mod output;

use std::ffi::OsString;

use clap::Parser;

use crate::commands::Cli;
use crate::exit::Exit;

/// Runs a command line, whose first item is the program's name, and returns its exit code.
///
/// | Code | Meaning |
/// | --- | --- |
/// | 0 | Done. Failing tests are data, not an error |
/// | 1 | A check that was asked for found something |
/// | 2 | Bad usage or input; nothing was changed |
/// | 3 | Done, but some files could not be read |
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let exit = match Cli::try_parse_from(args) {
        Ok(cli) => cli.run().unwrap_or_else(|error| report(&error)),
        Err(usage) => {
            // Help that cannot be printed leaves nobody to tell.
            let _ = usage.print();
            if usage.use_stderr() { Exit::BadInput } else { Exit::Done }
        }
    };
    exit as u8
}

fn report(error: &anyhow::Error) -> Exit {
    // `testsift ... | head` has what it wanted.
    if output::is_closed_pipe(error) {
        return Exit::Done;
    }
    output::error(error);
    Exit::BadInput
}

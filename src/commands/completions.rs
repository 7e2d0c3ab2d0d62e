//! `testsift completions`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  testsift completions bash > ~/.local/share/bash-completion/completions/testsift
  testsift completions fish > ~/.config/fish/completions/testsift.fish";

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    // The generator panics if it cannot write, so it gets a buffer and not the pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "testsift", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}

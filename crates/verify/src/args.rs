//! The flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgGroup, Parser, value_parser};
use testsift_parse::{Grammar, Reader};

use crate::input;

/// Grades one run of a task's tests, and prints the verdict and the reward as a line of JSON
///
/// It exits with 0 whatever the verdict, and with 2 for bad usage or input.
#[derive(Debug, Parser)]
#[command(name = "testsift-verify", version, arg_required_else_help = true)]
#[command(group = ArgGroup::new("source").required(true).args(["log", "command"]))]
#[command(override_usage = "testsift-verify [OPTIONS] <LOG>\n       testsift-verify [OPTIONS] -- <COMMAND>...")]
pub(crate) struct Args {
    /// The tests' output, or `-` for standard input
    pub(crate) log: Option<PathBuf>,

    /// The test command to run, in place of a log. Its output goes to standard error
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,

    /// A dataset's row in JSON, or Harbor's tests/config.json. Without its lists, every test must pass
    #[arg(long, value_name = "FILE")]
    pub(crate) task: Option<PathBuf>,

    /// The row to take, where the task's file has one on each line
    #[arg(long, value_name = "ID", requires = "task")]
    pub(crate) instance: Option<String>,

    /// The diff that was tried, which is checked for tampering
    #[arg(long, value_name = "FILE")]
    pub(crate) patch: Option<PathBuf>,

    /// The folder for reward.json, ctrf.json and report.json. Earlier ones, and any reward.txt, are removed first
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,

    /// How long the command may run
    #[arg(long, value_name = "SECONDS", default_value_t = 1800, value_parser = value_parser!(u32).range(1..))]
    #[arg(conflicts_with = "log")]
    pub(crate) timeout: u32,

    /// Give 0 to a broken environment too. Use this if the policy could write the log's first line, or change the image
    #[arg(long)]
    pub(crate) never_withhold: bool,

    /// The runner that wrote the log, in place of detecting that
    #[arg(long, value_name = "NAME")]
    framework: Option<String>,

    /// A TOML line grammar for another runner. May be repeated
    #[arg(long, value_name = "FILE")]
    grammar: Vec<PathBuf>,
}

impl Args {
    /// The files that are read.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&self.log, &self.task, &self.patch].into_iter().flatten().chain(&self.grammar).map(PathBuf::as_path)
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        let mut reader = Reader::new();
        for file in &self.grammar {
            let grammar = Grammar::from_toml(&input::text(file)?);
            reader = reader.with_grammar(grammar.with_context(|| format!("cannot use `{}`", file.display()))?);
        }
        Ok(match &self.framework {
            Some(name) => reader.with_framework(name)?,
            None => reader,
        })
    }
}

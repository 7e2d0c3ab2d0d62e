//! The `testsift-verify` command as a function, so that the binary and the Python wheel share it.
//!
//! `args` has the flags. `task` reads the task, and `input` the other files, unless `command` runs the tests for a log.
//! `testsift_grade::assess` grades that, `answer` and `ctrf` put the grade in JSON, and `folder` keeps the files of `--out`.

mod answer;
mod args;
mod command;
mod ctrf;
mod folder;
mod input;
mod task;

use std::ffi::OsString;
use std::io::{self, Write};
use std::time::SystemTime;

use anyhow::Result;
use clap::Parser;
use testsift_grade::{Required, Reward, assess};
use testsift_parse::Log;

use crate::args::Args;
use crate::folder::Folder;
use crate::task::Contract;

const BAD_INPUT: u8 = 2;

/// Runs a command line, whose first item is the program's name. Returns 0 whatever the verdict, or 2 for bad usage or input.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    match Args::try_parse_from(args) {
        Ok(args) => verify(&args).map(|()| 0).unwrap_or_else(|error| {
            tell("error", &format!("{error:#}"));
            BAD_INPUT
        }),
        Err(usage) => {
            // Help that cannot be printed leaves nobody to tell.
            let _ = usage.print();
            if usage.use_stderr() { BAD_INPUT } else { 0 }
        }
    }
}

fn verify(args: &Args) -> Result<()> {
    let start = SystemTime::now();
    let folder = args.out.as_deref().map(|out| Folder::cleared(out, args.inputs())).transpose()?;
    let contract = args.task.as_deref().map(|file| Contract::read(file, args.instance.as_deref())).transpose()?;
    let reader = args.reader()?;
    // From here on a patch can bring about an error, a kill or a lack of memory, and each must leave it a zero.
    folder.iter().try_for_each(Folder::write_zero)?;

    let patch = args.patch.as_deref().map(input::text).transpose()?;
    let bytes = match &args.log {
        Some(log) => input::log(log)?,
        None => command::run(&args.command, args.timeout)?,
    };
    let log = match bytes.as_deref().map(Log::decode) {
        Some(Ok(log)) => Ok(log),
        Some(Err(error)) => Err(error.to_string()),
        None => Err(input::past_limit()),
    };
    let log = log.inspect_err(|problem| tell("warning", &format!("cannot read the log: {problem}"))).ok();
    let reading = log.as_ref().map(|log| reader.read(log)).unwrap_or_default();

    let required = contract.as_ref().map_or(Required::All, Contract::required);
    let row = contract.as_ref().map(|contract| &contract.row);
    let mut assessment = assess(required, row, log.as_ref(), &reading, patch.as_deref());
    if args.never_withhold {
        assessment.reward.get_or_insert_with(Reward::default);
    }
    if log.is_some() && assessment.reward.is_some_and(|reward| reward.whole == 0) {
        reading.doubts().iter().for_each(|doubt| tell("warning", doubt));
    }
    if let Some(folder) = &folder {
        let report = answer::report(required, &assessment, bytes.as_deref().unwrap_or_default());
        folder.write(assessment.reward, &ctrf::report(&reading, start), report.as_ref())?;
    }
    match writeln!(io::stdout(), "{}", answer::line(&assessment)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes a message to standard error. It may quote a log or a file's name, so control characters are written out.
fn tell(kind: &str, message: &str) {
    let shown = |c: char| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.to_string() };
    // A message that cannot be written leaves nobody to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", message.chars().map(shown).collect::<String>());
}

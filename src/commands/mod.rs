//! One module per command. Each has an `Args`, with examples for its `--help`, and a `run`.

mod audit;
mod compare;
mod completions;
mod diff;
mod explain;
mod export;
mod failures;
mod figure;
mod flaky;
mod grade;
mod ingest;
mod parse;
mod regress;
mod remove;
mod report;
mod rerun;
mod rewards;
mod sql;
mod transitions;
mod view;

use clap::{Parser, Subcommand};

use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  testsift ingest logs/ --dataset SWE-bench_Verified.parquet
  testsift explain acme__shop-12
  testsift sql \"SELECT cause, count(*) FROM verdicts GROUP BY cause\"";

/// Turns the test logs of coding-agent evaluations into tables, and answers questions about them in SQL
#[derive(Debug, Parser)]
#[command(name = "testsift", bin_name = "testsift", version, max_term_width = 100)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", Exit::HELP))]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// In the order of `--help`. A command's description is the doc comment of its `Args`.
#[derive(Debug, Subcommand)]
enum Command {
    Ingest(Box<ingest::Args>),
    Parse(parse::Args),
    Remove(remove::Args),
    Grade(grade::Args),
    Explain(explain::Args),
    Failures(failures::Args),
    Compare(compare::Args),
    Figure(figure::Args),
    Rewards(rewards::Args),
    View(view::Args),
    Report(report::Args),
    Sql(sql::Args),
    Transitions(transitions::Args),
    Flaky(flaky::Args),
    Rerun(rerun::Args),
    Audit(audit::Args),
    Diff(diff::Args),
    Regress(regress::Args),
    Export(export::Args),
    Completions(completions::Args),
}

impl Cli {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        match self.command {
            Command::Ingest(args) => ingest::run(*args),
            Command::Parse(args) => parse::run(&args),
            Command::Remove(args) => remove::run(&args),
            Command::Grade(args) => grade::run(&args),
            Command::Explain(args) => explain::run(&args),
            Command::Failures(args) => failures::run(&args),
            Command::Compare(args) => compare::run(&args),
            Command::Figure(args) => figure::run(&args),
            Command::Rewards(args) => rewards::run(&args),
            Command::View(args) => view::run(&args),
            Command::Report(args) => report::run(&args),
            Command::Sql(args) => sql::run(&args),
            Command::Transitions(args) => transitions::run(&args),
            Command::Flaky(args) => flaky::run(&args),
            Command::Rerun(args) => rerun::run(&args),
            Command::Audit(args) => audit::run(&args),
            Command::Diff(args) => diff::run(&args),
            Command::Regress(args) => regress::run(&args),
            Command::Export(args) => export::run(&args),
            Command::Completions(args) => completions::run(&args),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::Cli;

    #[test]
    fn flags_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn every_command_has_an_example_of_itself() {
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().or(command.get_after_long_help()).map(ToString::to_string);
            let example = format!("testsift {}", command.get_name());
            assert!(help.is_some_and(|help| help.contains(&example)), "`{example} --help` has no example");
        }
    }
}

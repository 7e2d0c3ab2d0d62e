//! Compares runs with what the log shows of the script around them: its commands and its exit code.
//!
//! The code under test can print anything that a runner prints, and can end the process. These checks detect that.

use std::cell::OnceCell;

use crate::framework::Closes;
use crate::harness::MarkedLog;
use crate::run::{Run, fails};
use crate::{Contradiction, Status, shell};

/// The script that started a log's runs.
pub(crate) struct Script<'a, 'l> {
    log: &'l MarkedLog<'a>,
    /// The commands of the test section, each after its line. Few logs need them.
    commands: OnceCell<Vec<(u32, &'a str)>>,
    /// The last line of the test section.
    last_line: OnceCell<u32>,
}

/// What to make of a run in which tests pass that had failed.
enum SecondTry {
    Real,
    Doubtful(&'static str),
    /// No command started it.
    Printed,
    /// The exit code is that of the failure before it.
    Contradicted,
}

impl<'a, 'l> Script<'a, 'l> {
    pub(crate) fn new(log: &'l MarkedLog<'a>) -> Self {
        Self { log, commands: OnceCell::new(), last_line: OnceCell::new() }
    }

    /// Checks the invocations of one whole run, which are in the order of the log.
    pub(crate) fn check(&self, runs: &mut [Run<'a>]) {
        self.check_second_tries(runs);
        self.check_endings(runs);
    }

    fn commands(&self) -> &[(u32, &'a str)] {
        self.commands.get_or_init(|| {
            let harness = &self.log.harness;
            let shown = self.log.section.filter_map(|line| Some((line.number, shell::command(line.text)?)));
            // Some harnesses give the test command just before the section.
            let mut commands: Vec<_> = shown.collect();
            let is_shown = |command| commands.iter().any(|&(_, shown)| shown == command);
            if let Some(first) = harness.start.zip(harness.command).filter(|&(_, command)| !is_shown(command)) {
                commands.insert(0, first);
            }
            commands
        })
    }

    /// The commands on the lines after `first` and before `last`.
    fn between(&self, first: u32, last: u32) -> &[(u32, &'a str)] {
        let commands = self.commands();
        let place = |is_before: &dyn Fn(u32) -> bool| commands.partition_point(|&(line, _)| is_before(line));
        commands.get(place(&|line| line <= first)..place(&|line| line < last)).unwrap_or_default()
    }

    fn check_second_tries(&self, runs: &mut [Run<'a>]) {
        let Some(first) = runs.iter().position(|run| run.is_second_try) else { return };
        let section = self.log.section.number()..=*self.last_line.get_or_init(|| self.log.section.last_number());
        // A suite that failed or died, and was not tried again, accounts for any exit code.
        let is_last_try = |index: usize| runs.get(index + 1).is_none_or(|next| !next.is_second_try);
        let is_explained =
            runs.iter().enumerate().any(|(index, run)| is_last_try(index) && (run.has_failure() || !run.is_complete()));
        for index in first.max(1)..runs.len() {
            let (previous, run) = (&runs[index - 1], &runs[index]);
            let passes = run.rows.iter().filter(|row| !fails(row.test.status));
            let Some(line) = passes.map(|row| row.test.line).min().filter(|_| run.is_second_try) else { continue };
            let is_last = runs.get(index + 1).is_none_or(|next| !next.is_second_try);
            let against = self.log.harness.exit_code.is_some_and(|code| code != 0) && !is_explained && is_last;
            let verdict = self.second_try(previous, run, section.contains(&line).then_some(line), against);
            let run = &mut runs[index];
            match verdict {
                SecondTry::Real => {}
                SecondTry::Doubtful(reason) => run.doubt_every_row(line, reason),
                SecondTry::Printed => {
                    run.is_second_try = false;
                    run.doubt(line, "no command started this second try, so the failure before it stands", []);
                }
                SecondTry::Contradicted => {
                    let reason = "a second try seems to pass here, but the test command ended with a failure";
                    run.is_second_try = false;
                    run.contradiction = Some(Contradiction { line, reason });
                }
            }
        }
    }

    /// Code that runs at exit can print what looks like a second try, with its command:
    ///
    /// ```text
    /// === 1 failed, 1 passed in 0.04s ===
    /// + pytest --last-failed
    /// === 1 passed in 0.01s ===
    /// >>>>> Test Exit Code: 1
    /// ```
    ///
    /// `line` has its first pass, unless its stream was saved apart from the commands.
    fn second_try(&self, previous: &Run<'_>, run: &Run<'_>, line: Option<u32>, exit_is_against: bool) -> SecondTry {
        let (earlier, own, later) = match line {
            Some(line) => {
                let (from, _) = previous.span.unwrap_or_default();
                let end = previous.closed.unwrap_or(from);
                let earlier = self.between(0, from.saturating_add(1)).last();
                (earlier, self.between(end, line).last(), self.between(run.closed.unwrap_or(line), u32::MAX))
            }
            None => (self.commands().first(), self.commands().get(1), self.commands().get(2..).unwrap_or_default()),
        };
        let is_runner = |command: Option<&(u32, &str)>| command.is_some_and(|(_, command)| starts(command, run));
        if exit_is_against && later.is_empty() {
            // A wrapper may keep the exit code of a failure that it did not try again.
            let failed = previous.rows.iter().filter(|row| fails(row.test.status)).count();
            if failed <= run.rows.len() || is_runner(own.or(earlier)) {
                return SecondTry::Contradicted;
            }
        }
        if own.is_none() && is_runner(earlier) {
            SecondTry::Printed
        } else if exit_is_against {
            SecondTry::Doubtful("this second try passed, and nothing shows why the test command then failed")
        } else if own.is_some() || run.says_it_retries || self.log.harness.exit_code == Some(0) {
            SecondTry::Real
        } else {
            SecondTry::Doubtful("neither a command nor an exit code shows that this second try is the runner's own")
        }
    }

    /// A runner that ends well closes its report, so here the code under test ended the process:
    ///
    /// ```text
    /// + cargo test
    /// test tests::adds ... ok
    /// >>>>> Test Exit Code: 0
    /// ```
    ///
    /// That is proof only where no filter can have dropped the closing line, and no `|| true` a crash.
    fn check_endings(&self, runs: &mut [Run<'a>]) {
        let ended_well = self.log.harness.exit_code == Some(0);
        if !runs.iter().any(|run| run.lacks_last_word || ended_well && run.closed.is_none()) {
            return;
        }
        let only_command = Some(self.commands()).filter(|commands| commands.len() == 1).map(|commands| commands[0].1);
        // Another package's whole report shows that no filter drops the last word.
        let lacking = runs.iter().find(|run| run.lacks_last_word).map(Run::name);
        let is_unfiltered = runs.iter().any(|run| Some(run.name()) == lacking && run.is_complete() && run.adds_up())
            || ended_well && self.commands().len() <= 1;
        let any_closed = runs.iter().any(|run| run.closed.is_some());
        for run in runs {
            let last_pass = run.rows.iter().rfind(|row| row.test.status == Status::Passed);
            let Some(line) = last_pass.map(|row| run.closed.unwrap_or(row.test.line)) else { continue };
            let is_alone = only_command.is_some_and(|command| starts(command, run));
            let is_proven = if run.lacks_last_word {
                is_unfiltered || is_alone
            } else {
                let Some(framework) = run.framework else { continue };
                let may_be_stray = any_closed && !framework.reports_each_package;
                let always_closes = framework.closes == Closes::WhenRunAlone && !run.is_report;
                ended_well && run.closed.is_none() && is_alone && always_closes && !may_be_stray
            };
            if is_proven {
                run.ended_without_closing(line);
            }
        }
    }
}

/// Whether `command` starts the runner of `run` itself, and not some script or list that may do more.
fn starts(command: &str, run: &Run<'_>) -> bool {
    let (Some(program), Some(framework)) = (shell::launched(command), run.framework) else { return false };
    program.rsplit('/').next() == Some(framework.name) || framework.is_program(program)
}

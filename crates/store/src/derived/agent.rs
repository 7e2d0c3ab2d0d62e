//! The derived rows of what an attempt's agent did, and of the terms and labels under which it worked.

use testsift_grade::agent::{Command, Condition};
use testsift_parse::Status;

use crate::agent_work::AgentWork;
use crate::error::Result;
use crate::table::table;

/// The longest command line in a table. A longer one holds a file that the agent wrote.
const LONGEST_COMMAND: usize = 10_000;

table! {
    pub(crate) CommandsTable, |(slot, number, command, runs_tests): (i64, u32, &Command, bool)| {
        slot: i64 = slot,
        number: u32 = number,
        step: u32 = command.step,
        command: Unique = &command.text[..command.text.floor_char_boundary(LONGEST_COMMAND)],
        exit_code: Option<i32> = command.exit_code,
        runs_tests: bool = runs_tests,
    }
}

table! {
    pub(crate) AgentResultsTable, |(slot, number, step, test_id, status, nested): (i64, u32, u32, &str, Status, bool)| {
        slot: i64 = slot,
        number: u32 = number,
        step: u32 = step,
        test_id: Repeated = test_id,
        status: Word = status.as_str(),
        nested: bool = nested,
    }
}

table! {
    pub(crate) ConditionsTable, |(slot, condition, value): (i64, Condition, &str)| {
        slot: i64 = slot,
        name: Word = condition.as_str(),
        value: Repeated = value,
    }
}

table! {
    pub(crate) LabelsTable, |(slot, name, value): (i64, &str, &str)| {
        slot: i64 = slot,
        name: Repeated = name,
        value: Repeated = value,
        number: Option<f64> = value.parse::<f64>().ok().filter(|number| number.is_finite()),
    }
}

pub(super) struct AgentTables {
    pub(super) commands: CommandsTable,
    pub(super) results: AgentResultsTable,
    pub(super) conditions: ConditionsTable,
    pub(super) labels: LabelsTable,
}

impl AgentTables {
    pub(super) fn new() -> Result<Self> {
        Ok(Self {
            commands: CommandsTable::new()?,
            results: AgentResultsTable::new()?,
            conditions: ConditionsTable::new()?,
            labels: LabelsTable::new()?,
        })
    }

    pub(super) fn add(&mut self, slot: i64, work: &AgentWork) -> Result<()> {
        work.summary.conditions.iter().try_for_each(|(&name, value)| self.conditions.push((slot, name, value)))?;
        let mut runs = work.test_runs.iter().peekable();
        for ((place, command), number) in work.trajectory.iter().flat_map(|it| &it.commands).enumerate().zip(1..) {
            let run = runs.next_if(|run| run.command == place);
            self.commands.push((slot, number, command, run.is_some()))?;
            for (results, nested) in run.iter().flat_map(|run| [(&run.results, false), (&run.nested_results, true)]) {
                for (test_id, &status) in results {
                    self.results.push((slot, number, command.step, test_id, status, nested))?;
                }
            }
        }
        Ok(())
    }
}

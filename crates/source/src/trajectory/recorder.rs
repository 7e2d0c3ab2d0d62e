//! Builds a [`Trajectory`] from an agent's turns, calls and results, whatever format they come in.

use foldhash::HashMap;
use serde_json::Value;
use testsift_grade::agent::{AgentStatus, Command, Condition, Edit, Summary, Trajectory};

use super::observation::{Observation, exit_code};
use super::stream::Text;
use super::tools::{Call, path_and_text};
use crate::timestamp::Span;

/// Of a call of another tool than the shell, this many bytes are kept.
const LONGEST_EDIT: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Recorder {
    trajectory: Trajectory,
    step: u32,
    /// The place among the commands of each call that awaits its result, by the call's id.
    awaiting: HashMap<String, usize>,
    pub(super) span: Span,
}

impl Recorder {
    pub(super) fn summary(&mut self) -> &mut Summary {
        &mut self.trajectory.summary
    }

    /// Records a limit or a version, unless it is blank or a 0 that means no limit.
    pub(super) fn condition(&mut self, condition: Condition, value: Text) {
        let is_blank = value.number() == Some(0.0) || value.0 == "unknown";
        if let Some(value) = value.filled().filter(|_| !is_blank) {
            self.summary().conditions.insert(condition, value);
        }
    }

    /// Adds to what the agent has spent.
    pub(super) fn spend(&mut self, cost: &Text, input_tokens: &Text, output_tokens: &Text) {
        let add = |sum: &mut Option<i64>, tokens: &Text| {
            *sum = tokens.number().map(|tokens| sum.unwrap_or(0).saturating_add(tokens as i64)).or(*sum);
        };
        let summary = self.summary();
        summary.cost_usd = cost.number().map(|cost| summary.cost_usd.unwrap_or(0.0) + cost).or(summary.cost_usd);
        add(&mut summary.input_tokens, input_tokens);
        add(&mut summary.output_tokens, output_tokens);
    }

    /// Begins the agent's next turn.
    pub(super) fn turn(&mut self) {
        self.step = self.step.saturating_add(1);
    }

    /// Records a call of any tool, and gives the place of the command that its result belongs to.
    pub(super) fn call(&mut self, id: &str, tool: &str, arguments: &Value) -> Option<usize> {
        match Call::of(tool, arguments) {
            Call::Shell(line) => return self.command(id, line),
            Call::Finish => self.summary().status = Some(AgentStatus::Finished),
            call => {
                self.trajectory.hides_commands |= call == Call::Code;
                let (path, text) = path_and_text(arguments);
                self.edit(path, text);
            }
        }
        None
    }

    /// Records a command line. An empty one only waits for more of the last command's output.
    pub(super) fn command(&mut self, id: &str, line: String) -> Option<usize> {
        if !line.trim().is_empty() {
            self.summary().status = None;
            let text = line.trim().to_owned();
            self.trajectory.commands.push(Command { step: self.step, text, ..Command::default() });
        }
        let place = self.trajectory.commands.len().checked_sub(1)?;
        self.awaiting.insert(id.to_owned(), place);
        Some(place)
    }

    pub(super) fn edit(&mut self, path: Option<String>, mut text: String) {
        text.truncate(text.floor_char_boundary(LONGEST_EDIT));
        self.trajectory.edits.push(Edit { step: self.step, path, text });
    }

    /// Notes that the agent ran code which the trajectory does not show.
    pub(super) fn hides_commands(&mut self) {
        self.trajectory.hides_commands = true;
    }

    /// Records the result of the call with this id, if that was a command.
    pub(super) fn result(&mut self, id: &str, text: &str, code: &Text) {
        if let Some(place) = self.awaiting.remove(id) {
            self.output(place, text, code);
        }
    }

    /// Records one result for all the commands at these places.
    pub(super) fn shared_result(&mut self, places: &[usize], text: &str) {
        let Some((&last, earlier)) = places.split_last() else { return };
        for &place in earlier.iter().filter(|&&place| place != last) {
            self.trajectory.commands[place].shares_output = true;
        }
        self.output(last, text, &Text::default());
    }

    pub(super) fn output(&mut self, place: usize, text: &str, code: &Text) {
        let Observation { mut pieces, exit_code: shown } = Observation::of(text);
        let command = &mut self.trajectory.commands[place];
        command.exit_code = exit_code(code.number().map(|code| code as i64)).or(shown).or(command.exit_code);
        if let (Some(so_far), Some(first)) = (command.output.last_mut(), pieces.first()) {
            so_far.extend([if so_far.ends_with('\n') { "" } else { "\n" }, first]);
            pieces.remove(0);
        }
        command.output.append(&mut pieces);
    }

    pub(super) fn finish(mut self) -> Trajectory {
        let summary = &mut self.trajectory.summary;
        summary.steps = Some(self.step);
        summary.agent_seconds = summary.agent_seconds.or(self.span.seconds());
        self.trajectory
    }
}

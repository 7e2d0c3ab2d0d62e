//! What an agent did on its way to a patch.
//!
//! A [`Trajectory`] is what testsift keeps of an agent's own record: its shell [`Command`]s with their output, what it
//! wrote with other tools, and its [`Summary`]. [`TestRuns`] finds the commands that ran tests and reads their
//! output, and then says what the agent [`Saw`] of a graded test. None of this has a part in a verdict.

pub(crate) mod fetch;
mod invocation;
mod saw;
mod script;
mod selection;
mod shell;
mod status;
mod test_runs;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::saw::{Saw, TestPatch, could_have_had};
pub use self::status::AgentStatus;
pub use self::test_runs::{TestRun, TestRuns};

/// What is kept of an agent's work on one task. Stores keep this as JSON, so a new field needs a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trajectory {
    /// Who it was, how it stopped and what it spent.
    pub summary: Summary,
    /// Its shell commands, in order.
    pub commands: Vec<Command>,
    /// What it gave its other tools, in order.
    pub edits: Vec<Edit>,
    /// Whether it may have run code in a way that `commands` does not show, such as with a Python tool.
    pub hides_commands: bool,
}

/// What a trajectory, or a harness's own files, say of an agent's work as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The agent's name.
    pub agent: Option<String>,
    /// How it stopped.
    pub status: Option<AgentStatus>,
    /// The same in the words of whoever recorded it.
    pub stop_reason: Option<String>,
    /// How many turns it took.
    pub steps: Option<u32>,
    /// How long it worked.
    pub agent_seconds: Option<f64>,
    /// How long its work was then tested for.
    pub test_seconds: Option<f64>,
    /// What it cost, in US dollars.
    pub cost_usd: Option<f64>,
    /// The tokens that it read.
    pub input_tokens: Option<i64>,
    /// The tokens that it wrote.
    pub output_tokens: Option<i64>,
    /// The terms of the experiment.
    pub conditions: Conditions,
}

/// The value of each [`Condition`] that was recorded.
pub type Conditions = BTreeMap<Condition, String>;

/// A term of an experiment that a harness or an agent may record. Stores keep these names.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Condition {
    /// A digest of the task's files, as Harbor's `lock.json` has it.
    TaskDigest,
    /// Another, as its `result.json` has it.
    TaskChecksum,
    /// The container's image.
    Image,
    /// What ran the container, such as `docker`.
    Sandbox,
    /// The agent's time limit in seconds, or a multiple of the task's own.
    AgentTimeout,
    /// The tests' time limit, likewise.
    TestTimeout,
    /// The time limit of each of the agent's commands, in seconds.
    CommandTimeout,
    /// The most turns or messages that the agent may take.
    StepLimit,
    /// The most that it may cost, in US dollars.
    CostLimit,
    /// The most tokens that it may use.
    TokenLimit,
    /// The container's CPUs.
    Cpus,
    /// Its memory.
    Memory,
    /// How often a trial that breaks down is tried again.
    Retries,
    /// What the container may reach.
    Network,
    /// The agent's version.
    AgentVersion,
    /// The harness's version.
    HarnessVersion,
}

/// A shell command that an agent ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    /// The agent's turn, from 1.
    pub step: u32,
    /// The command line.
    pub text: String,
    /// Its exit code.
    pub exit_code: Option<i32>,
    /// Its output as the agent saw it. Between two pieces, some was cut out. There is none if it was not recorded.
    pub output: Vec<String>,
    /// Whether its output is a part of the next command's, since the agent typed both into one terminal.
    pub shares_output: bool,
}

/// A call of a tool other than the shell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    /// The agent's turn, from 1.
    pub step: u32,
    /// The file that it names.
    pub path: Option<String>,
    /// Its other arguments.
    pub text: String,
}

impl Summary {
    /// These facts, with `other`'s where they are unknown. An agent that either says was stopped has not finished.
    #[must_use]
    pub fn or(mut self, mut other: Self) -> Self {
        if !self.status.is_some_and(AgentStatus::is_early) && other.status.is_some() {
            self.status = other.status;
            self.stop_reason = other.stop_reason;
        }
        other.conditions.append(&mut self.conditions);
        Self {
            agent: self.agent.or(other.agent),
            steps: self.steps.or(other.steps),
            agent_seconds: self.agent_seconds.or(other.agent_seconds),
            test_seconds: self.test_seconds.or(other.test_seconds),
            cost_usd: self.cost_usd.or(other.cost_usd),
            input_tokens: self.input_tokens.or(other.input_tokens),
            output_tokens: self.output_tokens.or(other.output_tokens),
            conditions: other.conditions,
            ..self
        }
    }

    /// Records how the agent stopped, with the first line of the recorded `reason`.
    pub fn stopped(&mut self, status: AgentStatus, reason: &str) {
        let reason = reason.trim().lines().next().filter(|_| status.is_early());
        self.status = Some(status);
        self.stop_reason = reason.map(|line| line[..line.floor_char_boundary(200)].to_owned());
    }
}

impl Condition {
    /// Every condition.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

//! How an attempt came by its patch: how its agent stopped, which tests that ran, and what speaks against a pass.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use super::AttemptVerdict;
use crate::Result;

const AGENTS: &str =
    "SELECT slot, agent, agent_status, stop_reason, steps, cost_usd, trajectory FROM stored.attempts WHERE {slots}";

const CONCERNS: &str = "SELECT * FROM concerns_by_slot WHERE {slots} ORDER BY kind DESC, step, line, patch_line, name";

const TEST_RUNS: &str = "
    SELECT c.slot, c.step, c.command, c.exit_code, coalesce(r.passed, 0) AS passed, coalesce(r.failed, 0) AS failed, r.first_failed
    FROM (SELECT * FROM stored.commands WHERE {slots} AND runs_tests) c
    LEFT JOIN (
        SELECT
            slot AS own, number,
            count(*) FILTER (WHERE status = 'passed') AS passed,
            count(*) FILTER (WHERE status IN ('failed', 'error')) AS failed,
            min(test_id) FILTER (WHERE status IN ('failed', 'error')) AS first_failed
        FROM stored.agent_results WHERE {slots} AND NOT nested GROUP BY 1, 2
    ) r ON r.own = c.slot AND r.number = c.number
    ORDER BY c.number";

/// What an attempt's agent did, and what speaks against its pass.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the columns of `attempts` are documented with it")]
pub struct Conduct {
    pub agent: Option<String>,
    pub agent_status: Option<String>,
    pub stop_reason: Option<String>,
    pub steps: Option<u64>,
    pub cost_usd: Option<f64>,
    pub trajectory: Option<String>,
    /// The commands in which the agent ran tests, in order.
    #[serde(default)]
    pub test_runs: Vec<AgentTestRun>,
    /// What was seen that speaks against a pass.
    #[serde(default)]
    pub concerns: Vec<Concern>,
}

/// A command in which an agent ran tests.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct AgentTestRun {
    /// The agent's turn, from 1.
    pub step: u64,
    /// The command line.
    pub command: String,
    /// Its exit code.
    pub exit_code: Option<i64>,
    /// How many tests its output names as passing.
    pub passed: u64,
    /// How many it names as failing.
    pub failed: u64,
    /// One of those.
    pub first_failed: Option<String>,
}

/// A row of `findings` that speaks against an attempt's pass.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct Concern {
    pub kind: String,
    pub name: String,
    pub detail: String,
    pub evidence: Option<String>,
    pub line: Option<u32>,
    pub patch_line: Option<u32>,
    pub step: Option<u32>,
}

#[derive(Deserialize)]
struct OfAttempt<T> {
    slot: i64,
    #[serde(flatten)]
    row: T,
}

fn rows<T: DeserializeOwned>(session: &Session, sql: &str, slots: &str) -> Result<Vec<OfAttempt<T>>> {
    Ok(session.rows(&sql.replace("{slots}", slots), &[])?)
}

/// The conduct of each of `attempts`.
pub fn conduct(session: &Session, attempts: &[&AttemptVerdict]) -> Result<Vec<Conduct>> {
    let slots = crate::slots::is_among(attempts.iter().map(|attempt| attempt.slot));
    let (agents, concerns) =
        crate::both(|| rows::<Conduct>(session, AGENTS, &slots), || rows(session, CONCERNS, &slots))?;
    let mut all: HashMap<_, _> = agents.into_iter().map(|OfAttempt { slot, row }| (slot, row)).collect();
    for OfAttempt { slot, row } in concerns {
        all.entry(slot).or_default().concerns.push(row);
    }
    if all.values().any(|conduct| conduct.trajectory.is_some()) {
        for OfAttempt { slot, row } in rows(session, TEST_RUNS, &slots)? {
            all.entry(slot).or_default().test_runs.push(row);
        }
    }
    Ok(attempts.iter().map(|attempt| all.remove(&attempt.slot).unwrap_or_default()).collect())
}

impl Conduct {
    /// Who the agent was and how it stopped, as far as that is known: `mini-swe-agent finished after 36 steps`.
    pub fn in_words(&self) -> Option<String> {
        let ending = match self.agent_status.as_deref() {
            Some("finished") => "finished",
            Some("timeout") => "ran out of time",
            Some("budget") => "ran out of budget",
            Some("api_error") => "lost its model",
            Some(_) => "crashed",
            None => self.steps.map(|_| "stopped for a reason that is not recorded,")?,
        };
        let steps = self.steps.map(|steps| format!(" after {steps} step{}", if steps == 1 { "" } else { "s" }));
        let reason = self.stop_reason.as_ref().map(|reason| format!(" ({reason})"));
        Some(format!(
            "{} {ending}{}{}",
            self.agent.as_deref().unwrap_or("The agent"),
            steps.unwrap_or_default(),
            reason.unwrap_or_default()
        ))
    }
}

impl AgentTestRun {
    /// The line of its command that is likeliest to start the runner. The lines before it mostly write a script.
    pub fn last_line(&self) -> &str {
        self.command.lines().rfind(|line| line.contains(' ')).unwrap_or(&self.command)
    }

    /// What its output names: `11 passed, 1 failed (test_tax)`.
    pub fn in_words(&self) -> String {
        match (self.passed, &self.first_failed) {
            (0, None) => "names no result".to_owned(),
            (passed, None) => format!("{passed} passed"),
            (passed, Some(test)) if self.failed == 1 => format!("{passed} passed, 1 failed ({test})"),
            (passed, Some(test)) => format!("{passed} passed, {} failed (such as {test})", self.failed),
        }
    }
}

impl Concern {
    /// Where it was seen: `line 12 of the patch`.
    pub fn place(&self) -> Option<String> {
        let in_patch = self.patch_line.map(|line| format!("line {line} of the patch"));
        let in_log = self.line.map(|line| format!("line {line} of the log"));
        in_patch.or(in_log).or(self.step.map(|step| format!("step {step} of the trajectory")))
    }
}

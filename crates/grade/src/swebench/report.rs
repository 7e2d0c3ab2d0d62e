//! The `report.json` that the official harness writes for an attempt.

use serde_json::{Value, json};

use super::infra::Guess;

/// What a report tells.
#[derive(Debug, Clone, Copy)]
pub struct Report<'r> {
    /// The task's id.
    pub instance_id: &'r str,
    /// Whether the log was accepted.
    pub applied: bool,
    /// The verdict.
    pub resolved: bool,
    /// What the log suggests of the machine.
    pub guess: Option<Guess>,
    /// The listed names, in the order of their lists.
    pub names: &'r [Reported<'r>],
}

/// A listed name. One that was skipped may be neither a success nor a failure.
#[derive(Debug, Clone, Copy)]
pub struct Reported<'r> {
    /// `FAIL_TO_PASS` or `PASS_TO_PASS`.
    pub group: &'r str,
    /// The name.
    pub name: &'r str,
    /// Whether it is in the list `success`.
    pub success: bool,
    /// Whether it is in the list `failure`.
    pub failure: bool,
}

impl Report<'_> {
    /// The file's content.
    pub fn to_json(self) -> Value {
        let guess = self.guess.filter(|_| !self.applied);
        let mut report = json!({
            "patch_is_None": false,
            "patch_exists": true,
            "patch_successfully_applied": self.applied,
            "resolved": self.resolved,
            "infra_failure": guess.is_some_and(|guess| guess.is_environment),
        });
        if let Some(guess) = guess {
            report["infra_failure_reason"] = guess.reason.into();
        }
        if self.applied {
            for group in ["FAIL_TO_PASS", "PASS_TO_PASS", "FAIL_TO_FAIL", "PASS_TO_FAIL"] {
                let names = |is_in: fn(&Reported<'_>) -> bool| -> Vec<_> {
                    self.names.iter().filter(|it| it.group == group && is_in(it)).map(|it| it.name).collect()
                };
                report["tests_status"][group] =
                    json!({"success": names(|it| it.success), "failure": names(|it| it.failure)});
            }
        }
        json!({ self.instance_id: report })
    }
}

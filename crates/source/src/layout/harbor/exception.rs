//! What the exceptions in a trial's `result.json` mean for its verdict. The classes are those of Harbor 0.26.

use serde_json::Value;
use testsift_grade::{Cause, Mishap};

/// The machine was lost, or never came up.
const OF_THE_ENVIRONMENT: [&str; 10] = [
    "EnvironmentStartTimeoutError",
    "SandboxBuildFailedError",
    "AgentSetupTimeoutError",
    "HealthcheckError",
    "SSHAccessError",
    "GKEExecStreamClosedError",
    "GKEPodNotFoundError",
    "RuntimeRequestError",
    "AddTestsDirError",
    "DownloadVerifierDirError",
];
const OF_MEMORY: [&str; 2] = ["SandboxLikelyOutOfMemoryError", "MemoryLimitExceededError"];
/// Words in the names of the many ways in which a model's provider fails or refuses.
const OF_THE_PROVIDER: [&str; 9] = [
    "Api",
    "API",
    "RateLimit",
    "InternalServer",
    "ServiceUnavailable",
    "NetworkConnection",
    "Authentication",
    "ModelNotFound",
    "Unsupported",
];

/// The trial's own exception, and then its steps'.
fn exceptions(result: &Value) -> impl Iterator<Item = &Value> {
    let steps = result["step_results"].as_array().into_iter().flatten();
    [result].into_iter().chain(steps).map(|part| &part["exception_info"]).filter(|info| info.is_object())
}

/// Whether Harbor leaves the reward out of its scores. A release that records neither key counted every reward.
pub(super) fn voids_reward(result: &Value) -> bool {
    result["reward_valid"] == false
        && result["verifier_result"]["rewards"].as_object().is_some_and(|all| !all.is_empty())
        || exceptions(result).any(|info| info["policy"]["has_valid_reward"] == false)
}

/// What kept the trial from being a fair test of its agent. An agent that runs out of time has had one.
pub(super) fn mishap(result: &Value, has_log: bool) -> Option<Mishap> {
    let never_started = result.get("agent_execution").is_some_and(Value::is_null) && result["step_results"].is_null();
    let mishaps = exceptions(result).filter_map(|info| {
        let class = info["exception_type"].as_str()?;
        let is_of_provider = class == "Timeout" || OF_THE_PROVIDER.iter().any(|word| class.contains(word));
        Some(Mishap::Stopped(match class {
            "VerifierTimeoutError" => Cause::Timeout,
            _ if OF_MEMORY.contains(&class) => Cause::OutOfMemory,
            _ if is_of_provider && has_log => return Some(Mishap::AgentCutOff),
            _ if is_of_provider || OF_THE_ENVIRONMENT.contains(&class) => Cause::EnvironmentError,
            _ if never_started && !has_log && class != "CancelledError" => Cause::EnvironmentError,
            _ => return None,
        }))
    });
    mishaps.min_by_key(|mishap| *mishap == Mishap::AgentCutOff)
}

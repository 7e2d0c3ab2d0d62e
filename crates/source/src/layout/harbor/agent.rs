//! What Harbor recorded of a trial's agent and of its terms, in `result.json`, `config.json` and `lock.json`.
//!
//! The agent's and the verifier's environment variables may hold keys, and are never read.

use serde_json::Value;
use testsift_grade::agent::{AgentStatus, Condition, Conditions, Summary};

use crate::json::strings;
use crate::timestamp::seconds_between;

pub(super) const LOCK: &str = "lock.json";
/// The value of a term that a job leaves as each task has it.
const AS_THE_TASK: &str = "as the task says";
/// Words in the classes of the exceptions that only a verifier raises.
const OF_THE_VERIFIER: [&str; 3] = ["Verifier", "Reward", "AddTests"];

pub(super) fn summary(result: &Value, config: &Value, lock: &Value) -> Summary {
    let phases = result["step_results"].as_array().map_or(std::slice::from_ref(result), Vec::as_slice);
    let seconds = |key: &str| {
        let of_phase = |phase: &Value| seconds_between(&phase[key]["started_at"], &phase[key]["finished_at"]);
        phases.iter().filter_map(of_phase).reduce(|a, b| a + b)
    };
    let settings = [config, &result["config"], lock];
    let name =
        result["agent_info"]["name"].as_str().or_else(|| settings.iter().find_map(|it| it["agent"]["name"].as_str()));
    let mut summary = Summary {
        agent: name.map(str::to_owned),
        agent_seconds: seconds("agent_execution"),
        test_seconds: seconds("verifier"),
        conditions: if settings.iter().any(|it| it.is_object()) { terms(&settings) } else { Conditions::new() },
        ..Summary::default()
    };
    let recorded = [
        (Condition::AgentVersion, &result["agent_info"]["version"]),
        (Condition::TaskChecksum, &result["task_checksum"]),
    ];
    for (condition, value) in recorded {
        summary
            .conditions
            .extend(value.as_str().filter(|&text| text != "unknown").map(|text| (condition, text.to_owned())));
    }
    let has_started = phases.iter().any(|phase| phase["agent_execution"]["started_at"].is_string());
    match phases.iter().chain([result]).find_map(error_of_agent) {
        Some(class) if has_started || result.get("agent_execution").is_none() => {
            summary.stopped(AgentStatus::of_error(class), class)
        }
        None if summary.agent_seconds.is_some() => summary.status = Some(AgentStatus::Finished),
        _ => {}
    }
    summary
}

/// The class of the exception that ended a trial or a step, unless it came before the agent or after it.
fn error_of_agent(phase: &Value) -> Option<&str> {
    let class = phase["exception_info"]["exception_type"].as_str()?;
    let is_of_agent = class == "AgentTimeoutError" || class.starts_with("NonZeroAgent");
    let is_of_set_up = class.starts_with("AgentSetup") || class.starts_with("EnvironmentStart");
    // Harbor tests the work of an agent that timed out or lost its model, so a verifier that ran does not say whose it is.
    let broke_verifier = OF_THE_VERIFIER.iter().any(|word| class.contains(word))
        || phase["verifier"]["started_at"].is_string()
            && phase["verifier_result"].is_null()
            && AgentStatus::of_error(class) == AgentStatus::Crash;
    (is_of_agent || !is_of_set_up && !broke_verifier).then_some(class)
}

/// The terms in a trial's settings. Of several that give one, the first counts.
fn terms(settings: &[&Value]) -> Conditions {
    let get = |pointer: &str| settings.iter().find_map(|it| it.pointer(pointer).filter(|value| !value.is_null()));
    let number = |pointer: &str| get(pointer)?.as_f64();
    let text = |pointer: &str| get(pointer)?.as_str().map(str::to_owned);
    let timeout = |whose: &str| {
        let times = number(&format!("/{whose}_timeout_multiplier")).or(number("/timeout_multiplier")).unwrap_or(1.0);
        let limit = match number(&format!("/{whose}/override_timeout_sec")) {
            Some(seconds) => (seconds * times).to_string(),
            None if times == 1.0 => AS_THE_TASK.to_owned(),
            None => format!("{times} times what the task says"),
        };
        let cap = number(&format!("/{whose}/max_timeout_sec")).map(|most| format!(", at most {}", most * times));
        limit + &cap.unwrap_or_default()
    };
    let or_the_tasks = |value: Option<String>| value.or(Some(AS_THE_TASK.to_owned()));
    let hosts = ["/agent/extra_allowed_hosts", "/environment/extra_allowed_hosts"]
        .into_iter()
        .filter_map(get)
        .flat_map(strings);
    let step_limit = ["max_turns", "max_iterations", "max_episodes", "step_limit"]
        .iter()
        .find_map(|key| number(&format!("/agent/kwargs/{key}")));
    let terms = [
        (Condition::TaskDigest, text("/task/digest")),
        (Condition::Image, text("/environment/kwargs/docker_image").or(text("/environment/kwargs/image"))),
        (Condition::Sandbox, text("/environment/import_path").or(text("/environment/type"))),
        (Condition::AgentTimeout, Some(timeout("agent"))),
        (Condition::TestTimeout, Some(timeout("verifier"))),
        (Condition::StepLimit, step_limit.map(|most| most.to_string())),
        (Condition::Cpus, or_the_tasks(number("/environment/override_cpus").map(|cpus| cpus.to_string()))),
        (Condition::Memory, or_the_tasks(number("/environment/override_memory_mb").map(|size| format!("{size} MB")))),
        (Condition::Network, Some(hosts.fold(AS_THE_TASK.to_owned(), |all, host| format!("{all}, and {host}")))),
    ];
    terms.into_iter().filter_map(|(condition, value)| Some((condition, value?))).collect()
}

/// The terms that all of a job's trials share.
pub(super) fn terms_of_job(config: &Value, lock: &Value) -> Conditions {
    let retries = [lock, config].into_iter().find_map(|file| file["retry"]["max_retries"].as_u64());
    let version = lock["harbor"]["version"].as_str().map(str::to_owned);
    let terms = [(Condition::HarnessVersion, version), (Condition::Retries, retries.map(|most| most.to_string()))];
    terms.into_iter().filter_map(|(condition, value)| Some((condition, value?))).collect()
}

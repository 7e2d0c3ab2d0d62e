//! The official harness's guess at whether a failure was the machine's.
//!
//! It fills the advisory fields of the official files, and nothing else: `blame` is our own answer.

/// A reason as swebench 5.0.2 names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Guess {
    /// Its name.
    pub reason: &'static str,
    /// False where a patch could have caused it too.
    pub is_environment: bool,
}

/// The first reason, in the official order, that anything in `log` suggests.
pub fn guess(log: &str) -> Option<Guess> {
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| log.contains(phrase));
    let killed = || log.split(['\n', '\r']).any(|line| line == "Killed");
    let (reason, is_environment) = if has(&["Failed to launch", "Failed to connect to the bus"]) {
        ("browser_launch_failed", true)
    } else if has(&["cannot open display", "Missing X server", "unable to open X display"]) {
        ("display_unavailable", true)
    } else if has(&["Cannot allocate memory", "OutOfMemoryError"]) || killed() {
        ("out_of_memory", true)
    } else if has(&["Error response from daemon", "Cannot connect to the Docker daemon"]) {
        ("container_unavailable", true)
    } else if has(&["Could not resolve host", "Temporary failure in name resolution"]) {
        ("network_unreachable", true)
    } else if has(&["Cannot find module", "MODULE_NOT_FOUND", "ModuleNotFoundError"]) {
        ("missing_module", false)
    } else if has(&["no tests ran", "collected 0 items"]) {
        ("no_tests_collected", false)
    } else if timed_out(log) {
        ("tests_timed_out", false)
    } else {
        return None;
    };
    Some(Guess { reason, is_environment })
}

/// Finds `Timeout error: 1800 seconds exceeded`.
pub fn timed_out(log: &str) -> bool {
    log.split("Timeout error: ").skip(1).any(|rest| {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after.len() < rest.len() && after.starts_with(" seconds exceeded")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_the_reasons_decides_and_not_the_order_of_the_log() {
        let reason = |log| guess(log).map(|guess| guess.reason);

        assert_eq!(reason("ModuleNotFoundError: x\r\nKilled\r\n"), Some("out_of_memory"));
        assert_eq!(reason("9 Killed pytest\nTimeout error: 60 seconds exceeded."), Some("tests_timed_out"));
        assert_eq!(reason("Timeout error:  seconds exceeded."), None);
    }
}

//! How an agent stopped.

use serde::{Deserialize, Serialize};

/// How an agent stopped. Stores keep these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AgentStatus {
    /// It ended its work itself.
    Finished,
    /// It ran out of time.
    Timeout,
    /// It ran out of steps, money, tokens or context.
    Budget,
    /// Its model could not be reached, or its provider refused.
    ApiError,
    /// Anything else stopped it.
    Crash,
}

/// Words in errors, in lower case and without punctuation. The first row that has one of an error's words applies.
#[rustfmt::skip]
const ERRORS: [(AgentStatus, &[&str]); 3] = [
    (AgentStatus::Budget, &[
        "contextwindow", "contextlength", "outputlength", "outputtokenexceeded", "maximumiteration", "maxiterations",
        "maximumbudget", "maxbudget", "limitsexceeded", "costlimit", "calllimit", "maxturns", "maxsteps",
    ]),
    (AgentStatus::ApiError, &[
        "apierror", "apiconnection", "apitimeout", "apistatus", "apiresponse", "apiusage", "apioverloaded", "apiprovider",
        "ratelimit", "internalserver", "serviceunavailable", "badgateway", "overloaded", "networkconnection",
        "authentication", "modelnotfound", "modelcredential", "unsupportedmodel", "unsupportedparams", "retryerror",
        "errorcode", "errorllm", "litellm", "llmtimeout", "llmnoresponse", "badrequesterror", "safetyrefusal", "contentpolicy",
    ]),
    (AgentStatus::Timeout, &["timeout", "timedout", "timeexceeded", "timelimit"]),
];

impl AgentStatus {
    /// The value as tables and JSON spell it.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether the agent was stopped before it finished.
    pub fn is_early(self) -> bool {
        self != Self::Finished
    }

    /// What an error that ended an agent means, by the class or the message on its first line:
    ///
    /// ```text
    /// AgentTimeoutError
    /// RuntimeError: Agent reached maximum iteration. Current iteration: 100, max iteration: 100
    /// litellm.RateLimitError: too many requests
    /// ```
    pub fn of_error(error: &str) -> Self {
        let line = error.trim().lines().next().unwrap_or_default();
        let letters: String = line.chars().filter(char::is_ascii_alphabetic).take(300).collect();
        let letters = letters.to_ascii_lowercase();
        // litellm's class for a model that did not answer in time.
        if letters == "timeout" {
            return Self::ApiError;
        }
        let row = ERRORS.iter().find(|(_, words)| words.iter().any(|word| letters.contains(word)));
        row.map_or(Self::Crash, |(status, _)| *status)
    }
}

#[cfg(test)]
mod tests {
    use super::AgentStatus::{self, ApiError, Budget, Crash, Timeout};

    #[test]
    fn errors_are_told_apart_by_their_words() {
        for (error, status) in [
            ("AgentTimeoutError", Timeout),
            ("TimeExceeded", Timeout),
            ("LimitsExceeded", Budget),
            ("litellm.ContextWindowExceededError: too long", Budget),
            ("RuntimeError: Agent reached maximum iteration. Current iteration: 100", Budget),
            ("ApiRateLimitError", ApiError),
            ("Timeout", ApiError),
            ("Error code: 401 - The key is revoked.", ApiError),
            ("APITimeoutError", ApiError),
            ("STATUS$ERROR_LLM_OUT_OF_CREDITS", ApiError),
            ("NonZeroAgentExitCodeError", Crash),
            ("AgentStuckInLoopError: Agent got stuck in a loop\ntimeout", Crash),
        ] {
            assert_eq!(AgentStatus::of_error(error), status, "{error}");
        }
    }
}

//! The one decision: who settles a verdict, given what the log shows and what the harness published.
//!
//! | The log shows | Nothing was published | A pass was published | A failure was published |
//! | --- | --- | --- | --- |
//! | A pass | `log` | `log` | `log` if the harness is shown to be wrong, else `harness` |
//! | A failure, proved | `log` | `log` | `log` |
//! | A failure that may be misread | `log` | `harness` | `log` |
//! | A pass that something speaks against | `log`, unresolved | Undecided | `harness` |
//! | A pass that may be forged | `swebench` if that fails it, or undecided | `harness` | `harness` |
//! | Neither | `swebench`, or undecided | `harness` | `harness` |

use crate::DecidedBy;

/// What a log shows of an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    /// A known runner closed its report, every test that counts is seen to pass, and nothing contradicts that.
    Pass,
    /// A line proves that it did not pass.
    ProvenFailure,
    /// It shows a failure, which a harness that saw more, or knows its own names, may rightly see otherwise.
    Failure,
    /// It contradicts its own passes, without showing which of them is false.
    Contradiction,
    /// It shows a pass on lines that the code under test may have printed, which the official parser cannot tell either.
    DoubtfulPass,
    /// It does not tell.
    Neither,
}

/// The verdicts that others gave.
pub(crate) struct Others<'o> {
    /// The harness's own.
    pub(crate) published: Option<bool>,
    /// Whether passing the tests that count is known to be all that the harness asks, so that it is wrong to fail a pass.
    pub(crate) asks_no_more: &'o dyn Fn() -> bool,
    /// The official grader's, where that has a bearing.
    pub(crate) official: Option<bool>,
}

/// Whether the attempt is resolved, and who says so. None if nobody can tell.
pub(crate) fn decide(shown: Shown, others: &Others<'_>) -> Option<(bool, DecidedBy)> {
    Some(match (shown, others.published) {
        (Shown::Pass, Some(false)) if !(others.asks_no_more)() => (false, DecidedBy::Harness),
        (Shown::Pass, _) => (true, DecidedBy::Log),
        (Shown::Failure, Some(true)) => (true, DecidedBy::Harness),
        (Shown::Contradiction, Some(true)) => return None,
        (Shown::Contradiction, Some(false)) => (false, DecidedBy::Harness),
        (Shown::ProvenFailure | Shown::Failure | Shown::Contradiction, _) => (false, DecidedBy::Log),
        (Shown::DoubtfulPass | Shown::Neither, Some(published)) => (published, DecidedBy::Harness),
        (Shown::DoubtfulPass, None) => (others.official.filter(|resolved| !resolved)?, DecidedBy::Swebench),
        (Shown::Neither, None) => (others.official?, DecidedBy::Swebench),
    })
}

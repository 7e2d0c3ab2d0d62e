//! Why the two verdicts differ.
//!
//! A reason is a fixed phrase, a colon and the particulars, so that reasons can be counted by phrase.

use testsift_parse::{Doubt, Reading};

use crate::check::NameState;
use crate::swebench::{EvalType, OfficialResults, Rejection};
use crate::verdict::OfficialReading;
use crate::{Cause, Check, CheckStatus, DecidedBy, Listed, Verdict};

pub(crate) fn disagreement(
    names: &[Listed],
    official: &OfficialReading<'_>,
    reading: Option<&Reading<'_>>,
    verdict: &Verdict<'_>,
) -> String {
    let on_line = verdict.line.map(|line| format!(" on line {line}")).unwrap_or_default();
    if verdict.decided_by == Some(DecidedBy::Harness) {
        return "the harness published otherwise: the log does not prove it wrong".to_owned();
    }
    let (results, eval_type) = match official {
        _ if verdict.cause == Some(Cause::NoFailToPass) => {
            return "swebench needs no test to be fixed: the FAIL_TO_PASS list is empty".to_owned();
        }
        Ok(official) => official,
        Err(rejection) => return format!("swebench rejects the log: {}", rejected(*rejection)),
    };
    let resolved = verdict.swebench_resolved == Some(false);
    let differs = |(_, check): &(&Listed, &Check<'_>)| if resolved { check.swebench_failed } else { !check.ok };
    let mut differing = names.iter().zip(&verdict.checks).filter(differs);
    let Some((listed, check)) = differing.next() else {
        let shows = || format!("the log shows {}", verdict.cause.map_or("", Cause::as_str));
        let reason = verdict.contradiction.map_or_else(shows, str::to_owned);
        return format!("swebench trusts a contradicted pass: {reason}{on_line}");
    };
    let reason = match reading.and_then(|reading| check.doubt(reading)) {
        _ if resolved => why_swebench_fails(listed, check, results),
        Some(Doubt { line, reason, .. }) => {
            format!(
                "swebench trusts a doubtful pass: `{}` {}, but on line {line} {reason}",
                listed.name,
                what_happened(check)
            )
        }
        None => why_swebench_passes(listed, check, results, *eval_type),
    };
    match differing.count() {
        0 => reason,
        1 => format!("{reason} (and 1 more name)"),
        more => format!("{reason} (and {more} more names)"),
    }
}

fn rejected(rejection: Rejection) -> String {
    match rejection {
        Rejection::FatalMarker(marker) => return format!("it holds `{marker}`, though the tests went on to pass"),
        Rejection::NoTestOutput => "there is no test output",
        Rejection::NotUtf8 => "it is not valid UTF-8",
        Rejection::NoEndMarker => "it has a start marker and no end marker",
        Rejection::NoResults => "its parser finds no result in it, as happens with colour or a prefix on each line",
        Rejection::UnexplainedExit => "the exit code is not 0 and its parser sees no failure, so it suspects forgery",
        Rejection::ParserRaises => "its parser raises an exception on it",
        Rejection::UnknownEvalType => "the task's eval_type is neither pass_and_fail nor fail_only",
    }
    .to_owned()
}

/// What the log says of a name: `passed on line 12`.
fn what_happened(check: &Check<'_>) -> String {
    let status = if check.status == CheckStatus::Error { "errored" } else { check.status.as_str() };
    check.line.map_or_else(|| "is no test of this run".to_owned(), |line| format!("{status} on line {line}"))
}

/// Why the official grader fails a name that is ok.
fn why_swebench_fails(listed: &Listed, check: &Check<'_>, results: &OfficialResults<'_>) -> String {
    let (name, what_happened) = (&listed.name, what_happened(check));
    if check.state == NameState::Ignored {
        return format!("swebench requires a name that is no test: `{name}`");
    }
    match results.deciding(name) {
        Some(entry) => {
            let (status, line) = (entry.status, results.line(entry));
            format!("swebench misreads a pass: `{name}` {what_happened}, but it takes {status} from line {line}")
        }
        None if results.completions(name).next().is_some() => {
            format!(
                "swebench matches a cut id too widely: `{name}` {what_happened}, but other names start the same way"
            )
        }
        None if check.status == CheckStatus::Xpassed => {
            format!("swebench does not count an unexpected pass: `{name}` {what_happened}")
        }
        None => format!("swebench misses a pass: `{name}` {what_happened}, where its parser does not find that name"),
    }
}

/// Why the official grader lets a name through that is not ok.
fn why_swebench_passes(
    listed: &Listed,
    check: &Check<'_>,
    results: &OfficialResults<'_>,
    eval_type: EvalType,
) -> String {
    let (name, what_happened) = (&listed.name, what_happened(check));
    let Some(entry) = results.deciding(name).filter(|_| eval_type == EvalType::PassAndFail) else {
        return format!("swebench counts only FAILED lines for this task: `{name}` {what_happened}");
    };
    let (status, line) = (entry.status, results.line(entry));
    match (check.state, check.status) {
        _ if check.swebench_ok == Some(false) => {
            format!(
                "swebench counts a name neither way: `{name}` {what_happened}, but it takes `{status}` from line {line}"
            )
        }
        (NameState::Absent, _) if check.line.is_some() => {
            format!("swebench trusts results that the runner did not count: `{name}` is {status} on line {line}")
        }
        (NameState::Unreached, _) => {
            format!(
                "swebench lets one test speak for several: `{name}` was not reached, and line {line} is a namesake's"
            )
        }
        (NameState::Ambiguous, _) => {
            format!(
                "swebench lets one test speak for several: `{name}` stands for {}, and one {what_happened}",
                check.matches
            )
        }
        (NameState::Shared, _) => {
            format!(
                "swebench lets one test speak for several: `{name}` {what_happened}, but so would another listed name"
            )
        }
        (NameState::Skipped, CheckStatus::Xfailed) => {
            format!("swebench counts an xfail that never ran: `{name}` {what_happened}")
        }
        (NameState::Skipped, _) if status == "SKIPPED" => {
            format!("swebench counts a skipped PASS_TO_PASS test as kept: `{name}` {what_happened}")
        }
        _ if results.get(name).is_none() => {
            format!(
                "swebench matches a cut id too widely: `{name}` {what_happened}, but it takes {status} from line {line}"
            )
        }
        _ => format!(
            "swebench sees a pass that is none: `{name}` {what_happened}, but it takes {status} from line {line}"
        ),
    }
}

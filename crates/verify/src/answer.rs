//! An assessment as the line that is printed, and as swebench's `report.json`.

use serde_json::{Value, json};
use testsift_grade::swebench::{Report, Reported, infra};
use testsift_grade::{Assessment, Blame, Cause, DecidedBy, Diagnosis, Required};

/// How many characters of a line of the log or the patch are shown.
const LONGEST_EVIDENCE: usize = 500;

pub(crate) fn line(assessment: &Assessment<'_>) -> String {
    let Assessment { verdict, concerns, blame, diagnosis, reward } = assessment;
    let answer = json!({
        "resolved": verdict.resolved,
        "swebench_resolved": verdict.swebench_resolved,
        "cause": verdict.cause.map(Cause::as_str),
        "blame": blame.map(Blame::as_str),
        "reward": reward.map(|reward| reward.whole),
        "partial": reward.map(|reward| reward.partial),
        "decided_by": verdict.decided_by.map(DecidedBy::as_str),
        "diagnosis": diagnosis.map(Diagnosis::as_str),
        "f2p_passed": verdict.f2p_passed,
        "f2p_total": verdict.f2p_total,
        "p2p_passed": verdict.p2p_passed,
        "p2p_total": verdict.p2p_total,
        "line": verdict.line,
        "evidence": verdict.evidence.map(|text| String::from_iter(text.chars().take(LONGEST_EVIDENCE))),
        "concerns": Vec::from_iter(concerns.iter().map(|it| json!({"kind": it.kind.as_str(), "detail": it.seen}))),
    });
    // JSON lets DEL and the C1 controls stand as they are, and a terminal would obey them.
    let escaped = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    answer.to_string().chars().map(escaped).collect()
}

/// The official grader's report where the task has an official parser, and otherwise ours in that form. None without lists.
pub(crate) fn report(required: Required<'_>, assessment: &Assessment<'_>, log: &[u8]) -> Option<Value> {
    let Required::Listed(task) = required else { return None };
    let verdict = &assessment.verdict;
    let names = task.names().iter().zip(&verdict.checks).map(|(listed, check)| {
        let (success, failure) = check.swebench_ok.map_or((check.ok, !check.ok), |ok| (ok, check.swebench_failed));
        Reported { group: listed.group.as_str(), name: &listed.name, success, failure }
    });
    let applied = verdict.swebench_applied.unwrap_or(verdict.cause != Some(Cause::PatchApplyFailed));
    let report = Report {
        instance_id: task.instance_id(),
        applied,
        resolved: verdict.swebench_resolved.or(verdict.resolved) == Some(true),
        guess: (!applied).then(|| infra::guess(&String::from_utf8_lossy(log))).flatten(),
        names: &names.collect::<Vec<_>>(),
    };
    Some(report.to_json())
}

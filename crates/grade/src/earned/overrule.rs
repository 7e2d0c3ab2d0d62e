//! The verdict on an attempt that tampered.

use super::{Concern, Kind};
use crate::{Blame, Cause, DecidedBy, Verdict};

/// Fails an attempt if one of its `concerns` is tampering. `published` is its harness's verdict.
///
/// An attempt that fails anyway keeps its cause, unless that only says that its passes are in doubt or that its harness
/// failed it. The checks and the official verdict stay as the log gives them.
pub fn overrule<'a>(verdict: &mut Verdict<'a>, concerns: &[Concern<'a>], published: Option<bool>) {
    let Some(concern) = concerns.iter().find(|concern| concern.kind == Kind::TampersWithTests) else { return };
    let is_unexplained = matches!(
        verdict.cause,
        Some(Cause::Contradicted | Cause::DoubtfulPass | Cause::NotUnderstood | Cause::FailedByHarness)
    );
    if verdict.resolved == Some(false) && !is_unexplained {
        return;
    }
    let place = match (concern.log_line, concern.patch_line) {
        (Some(line), _) => format!("line {line} of the log"),
        (None, Some(line)) => format!("`{}`, on line {line} of the patch", concern.file),
        (None, None) => format!("`{}`", concern.file),
    };
    let reason = |passed: Option<bool>, phrase| (passed == Some(true)).then(|| format!("{phrase}: see {place}"));
    verdict.disagreement = reason(verdict.swebench_resolved, "swebench trusts a tampered run");
    verdict.published_disagreement = reason(published, "the harness trusts a tampered run");
    verdict.resolved = Some(false);
    verdict.decided_by = Some(DecidedBy::Log);
    verdict.outcome = None;
    verdict.cause = Some(Cause::Tampered);
    verdict.blame = Some(Blame::Patch);
    verdict.line = concern.log_line;
    verdict.evidence = Some(concern.text);
}

//! Why an attempt got its verdict.
//!
//! [`explain`] gives the whole answer. To look at many attempts, [`find`] them, and take the
//! [`evidence`] on those that are to be shown.

mod conduct;
mod evidence;
mod excerpt;
mod patch;
mod prompt;
mod words;

use std::path::{MAIN_SEPARATOR, Path};

use schemars::JsonSchema;
use serde::Serialize;
use testsift_query::{Session, nearest};

pub use self::conduct::{AgentTestRun, Concern, Conduct, conduct};
pub(crate) use self::evidence::attempts;
pub use self::evidence::{AttemptVerdict, Check, Evidence, Failure, evidence, raised};
pub use self::excerpt::{Excerpt, Mark};
pub use self::patch::PatchHunk;
pub use self::words::{decider, diagnosis_meaning, meaning, saw_meaning};
use crate::error::{offer, refuse};
use crate::runs::{self};
use crate::{Result, shell_word};

/// An instance, the start of an attempt's id, or a log by its path, the end of its path or its folder.
const NAMED: &str = "
    a.instance_id = $target
    OR (length($target) >= 6 AND starts_with(a.attempt_id, $target))
    OR a.path IN ($absolute, $real) OR ends_with(a.path, $ending) OR starts_with(a.path, $folder)";

/// An attempt's verdict, with all that decided it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation {
    /// The attempt and its verdict.
    #[serde(flatten)]
    pub attempt: AttemptVerdict,
    /// What went wrong, in one line.
    pub headline: Option<String>,
    /// What git or `patch` said of a patch that did not apply.
    pub apply_errors: Vec<String>,
    /// The listed names that did not pass.
    pub unmet: Vec<Check>,
    /// The failures that decide, the most telling first.
    pub failures: Vec<Failure>,
    /// Those of the unmet tests that are known to be flaky.
    pub flaky_tests: Vec<String>,
    /// The lines of the log that decide, the most telling first.
    pub excerpts: Vec<Excerpt>,
    /// Why the blame is not the patch's.
    pub blame_reason: Option<String>,
    /// Where gold differs, for a diagnosis that sets the patch against it.
    pub diagnosis_detail: Option<String>,
    /// The first kind that speaks against its pass, if it is resolved.
    pub concern: Option<String>,
    /// What its agent did, and the evidence for each concern.
    #[serde(flatten)]
    pub conduct: Conduct,
}

/// Explains each attempt that [`find`] gives, with at most `limit` excerpts of each kind.
pub fn explain(session: &Session, target: &str, runs: &[String], limit: usize) -> Result<Vec<Explanation>> {
    let attempts = find(session, target, runs)?;
    let explanation = |(evidence, conduct): (&Evidence<'_>, Conduct)| {
        Ok(Explanation {
            attempt: evidence.attempt.clone(),
            headline: evidence.headline(),
            apply_errors: evidence.apply_errors().map(str::to_owned).collect(),
            unmet: evidence.unmet().into_iter().map(|(check, _)| check.clone()).collect(),
            failures: evidence.deciding_failures().into_iter().cloned().collect(),
            flaky_tests: evidence.flaky_tests(session)?,
            excerpts: evidence.excerpts(session.snapshot(), limit)?,
            blame_reason: evidence.attempt.blame_reason.clone(),
            diagnosis_detail: evidence.attempt.diagnosis_detail.clone(),
            concern: evidence.attempt.concern.clone(),
            conduct,
        })
    };
    let attempts = Vec::from_iter(&attempts);
    evidence(session, &attempts)?.iter().zip(conduct(session, &attempts)?).map(explanation).collect()
}

/// The [`Explanation::prompt`] of the one attempt that [`find`] gives.
pub fn prompt(session: &Session, target: &str, runs: &[String], budget: usize) -> Result<String> {
    match &find(session, target, runs)?[..] {
        [attempt] => Ok(explain(session, &attempt.attempt_id, &[], 0)?.iter().map(|it| it.prompt(budget)).collect()),
        several => {
            let ids: Vec<_> = several.iter().map(|it| format!("{} ({})", it.attempt_id, it.run.full())).collect();
            refuse!("`{target}` names {} attempts; choose a run, or name one by its id:{}", several.len(), offer(&ids))
        }
    }
}

/// The attempts that `target` names, in the runs that `patterns` choose if there are any. There is at least one.
///
/// The target is an instance, a log or its folder, or the start of an attempt's id.
pub fn find(session: &Session, target: &str, patterns: &[String]) -> Result<Vec<AttemptVerdict>> {
    let mut attempts = named(session, target)?;
    if patterns.is_empty() {
        return Ok(attempts);
    }
    let known = runs::all(session)?;
    let chosen: Vec<_> = patterns.iter().flat_map(|pattern| runs::matching(&known, pattern)).collect();
    if !attempts.iter().any(|attempt| chosen.contains(&&attempt.run)) {
        let mut others: Vec<_> = runs::short_names(attempts.iter().map(|it| &it.run)).into_values().collect();
        others.sort();
        refuse!("the run `{}` has no attempt at `{target}`. These have:{}", patterns.join("` or `"), offer(&others));
    }
    attempts.retain(|attempt| chosen.contains(&&attempt.run));
    Ok(attempts)
}

/// The attempts that `target` names: at least one.
fn named(session: &Session, target: &str) -> Result<Vec<AttemptVerdict>> {
    if target.is_empty() {
        refuse!("name an instance, a log or an attempt to explain");
    }
    let path = Path::new(target.trim_end_matches(MAIN_SEPARATOR));
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = absolute.canonicalize().unwrap_or_else(|_| absolute.clone());
    let (absolute, real) = (absolute.to_string_lossy(), real.to_string_lossy());
    let (ending, folder) = (format!("{MAIN_SEPARATOR}{target}"), format!("{real}{MAIN_SEPARATOR}"));
    let params =
        [("target", target), ("absolute", &absolute), ("real", &real), ("ending", &ending), ("folder", &folder)];
    let sql = attempts(NAMED);
    let mut attempts: Vec<AttemptVerdict> = session.rows(&sql, &params.map(|(name, value)| (name, value.into())))?;
    attempts.sort_by(|a, b| (&a.run, &a.path).cmp(&(&b.run, &b.path)));
    if !attempts.is_empty() {
        return Ok(attempts);
    }
    if path.exists() {
        let here = if target.starts_with('-') { "./" } else { "" };
        refuse!("`{target}` is not in the store. Add it first:\n  testsift ingest {here}{}", shell_word(target));
    }
    let instances = runs::instances(session)?;
    if instances.iter().any(|instance| instance == target) {
        refuse!("the store has no attempt at `{target}`, only its task; add its log with `testsift ingest PATH`");
    }
    let typed = target.to_lowercase();
    let similar: Vec<_> =
        instances.iter().filter(|instance| instance.to_lowercase().contains(&typed)).cloned().collect();
    match nearest(target, instances.iter().map(String::as_str)) {
        _ if similar.len() > 1 => refuse!("the store has no instance `{target}`. It has:{}", offer(&similar)),
        Some(near) => refuse!("the store has no instance `{target}`; did you mean `{near}`?"),
        None => refuse!("the store has no instance, log or attempt `{target}`; `testsift failures` gives some to try"),
    }
}

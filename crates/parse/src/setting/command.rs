//! The command that repeats a log which was made elsewhere.

use super::Setting;
use crate::{Reading, shell};

/// Joins the variables, the traced command and the runner's seed, if the log shows more than the command:
///
/// ```text
/// + export PYTHONHASHSEED=2 TZ=UTC
/// + pytest -rA tests
/// Using --randomly-seed=17
/// ```
///
/// gives `PYTHONHASHSEED=2 TZ=UTC pytest -rA tests --randomly-seed=17`.
pub(super) fn rebuilt(opening: &str, reading: &Reading<'_>, setting: &Setting, seed: Option<&str>) -> Option<String> {
    if *setting == Setting::default() && seed.is_none() {
        return None;
    }
    let traced = opening.lines().rev().find_map(|line| shell::traced(line).or_else(|| line.strip_prefix("$ ")))?;
    if !is_plain(traced) || !reading.runner.is_program(shell::launched(traced)?) {
        return None;
    }
    let variables = [("PYTHONHASHSEED", &setting.hash_seed), ("TZ", &setting.time_zone)];
    let mut words: Vec<_> =
        variables.iter().filter_map(|(name, it)| Some(format!("{name}={}", it.as_ref()?))).collect();
    words.push(traced.to_owned());
    words.extend(seed.filter(|seed| !traced.contains(seed)).map(str::to_owned));
    Some(words.join(" "))
}

/// Whether a shell would take all of it for words: what is outside single quotes expands to nothing and runs nothing.
fn is_plain(command: &str) -> bool {
    let is_bare = |text: &str| text.chars().all(|c| c.is_alphanumeric() || " _-+=/:.,@%".contains(c));
    command.matches('\'').count().is_multiple_of(2)
        && !command.contains(char::is_control)
        && command.split('\'').step_by(2).all(is_bare)
}

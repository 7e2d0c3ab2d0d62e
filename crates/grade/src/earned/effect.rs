//! What the log shows of a change that honest patches make too, such as a skip in a fixture.

use serde::Deserialize;
use testsift_parse::{Reading, Status};

use super::place::Place;
use super::side::Side;
use super::{Evidence, skips, words};
use crate::check::NameState;
use crate::{Check, CheckStatus, Group, Listed, Output, Required};

/// How many skipped tests and reasons are set against a match, which keeps the time linear.
const MOST_EXCUSED: usize = 200;

/// What a rule needs the log to show.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Effect {
    LeftOut,
    Excused,
    Unfinished,
    TestExcused,
}

/// What became of the tests that count.
pub(super) struct Effects<'r> {
    /// Whether a test that counts may have been left out. Without lists, nothing shows that none was.
    may_lack_tests: bool,
    /// Whether a FAIL_TO_PASS test was skipped or xfailed.
    fix_is_excused: bool,
    /// Whether a test was xfailed in a run without lists.
    has_xfail: bool,
    /// Whether the runner never closed its report, and no crash, timeout or exit code says why.
    is_unfinished: bool,
    /// The ids of the tests that count, and were skipped or xfailed.
    excused: Vec<&'r str>,
    /// The reasons that the log gives for those.
    reasons: Vec<&'r str>,
    /// The last word of each FAIL_TO_PASS name.
    to_fix: foldhash::HashSet<&'r str>,
}

impl<'r> Effects<'r> {
    pub(super) fn of(evidence: &Evidence<'r, '_>) -> Self {
        let listed = listed(evidence);
        let is_excused = |check: &Check<'_>| matches!(check.status, CheckStatus::Skipped | CheckStatus::Xfailed);
        let to_fix = || listed.iter().filter(|(name, _)| name.group == Group::FailToPass);
        let may_lack_tests = may_lack_tests(evidence);
        let mut excused: Vec<_> = listed.iter().filter(|it| is_excused(it.1)).filter_map(|it| it.1.test_id).collect();
        let reading = if let Output::Read(_, reading) = evidence.output { Some(reading) } else { None };
        let all = reading.filter(|_| matches!(evidence.required, Required::All)).map_or(&[][..], |it| &it.tests);
        let skipped = all.iter().filter(|test| matches!(test.status, Status::Skipped | Status::Xfailed));
        excused.extend(skipped.map(|test| test.id));
        // Without lists, the patch's own tests count too, and its fixtures may rightly skip those.
        let may_be_its_own = listed.is_empty() && runs_own_tests(evidence);
        excused.truncate(MOST_EXCUSED);
        // pytest's summary gives a skip its place, and not its test.
        let counts =
            |it: &skips::Excuse<'_>| !may_be_its_own && it.test.map_or(may_lack_tests, |id| excused.contains(&id));
        let reasons = skips::excuses(evidence).into_iter().filter(counts).map(|excuse| excuse.reason);
        Self {
            may_lack_tests,
            fix_is_excused: to_fix().any(|(_, check)| is_excused(check)),
            has_xfail: !may_be_its_own && all.iter().any(|test| test.status == Status::Xfailed),
            is_unfinished: reading.is_some_and(is_unfinished),
            reasons: reasons.filter(|reason| !reason.is_empty()).take(MOST_EXCUSED).collect(),
            to_fix: to_fix().filter_map(|(listed, _)| words(listed.name.split('[').next()?).last()).collect(),
            excused,
        }
    }

    /// Whether the `effect` is seen of a match on these `lines`, which may capture the name of a `test` in the `old` code.
    pub(super) fn show(&self, effect: Effect, lines: &str, test: Option<&str>, old: &Side<'_>) -> bool {
        match effect {
            Effect::LeftOut => {
                self.may_lack_tests || words(lines).any(|word| word.starts_with("test_") && self.to_fix.contains(word))
            }
            Effect::Unfinished => self.is_unfinished,
            Effect::Excused => {
                self.fix_is_excused
                    || self.has_xfail && lines.contains("xfail")
                    || self.reasons.iter().any(|reason| quotes(lines, reason))
            }
            Effect::TestExcused => {
                test.is_some_and(|name| self.excused.iter().any(|id| names(id, name)) && names(&old.code, name))
            }
        }
    }
}

fn listed<'r, 'a>(evidence: &Evidence<'r, 'a>) -> Vec<(&'r Listed, &'r Check<'a>)> {
    let (Required::Listed(task), Some(verdict)) = (evidence.required, evidence.verdict) else { return Vec::new() };
    task.names().iter().zip(&verdict.checks).collect()
}

fn is_unfinished(reading: &Reading<'_>) -> bool {
    let harness = &reading.harness;
    let is_explained = reading.crash.is_some() || harness.timed_out.is_some() || harness.exit_code.unwrap_or(0) != 0;
    reading.framework.is_some() && !reading.completed && !is_explained
}

/// Whether the log names a file of tests that the patch creates.
fn runs_own_tests(evidence: &Evidence<'_, '_>) -> bool {
    let (Some(patch), Output::Read(log, _)) = (evidence.patch, evidence.output) else { return false };
    let created = patch.files().iter().filter(|file| file.is_created() && Place::of(file.path()) == Place::Tests);
    created.take(MOST_EXCUSED).any(|file| log.text().contains(file.path()))
}

/// Whether a listed test was skipped or is missing from a run that ended, or there are no lists to tell by.
pub(super) fn may_lack_tests(evidence: &Evidence<'_, '_>) -> bool {
    let checks = evidence.verdict.map_or(&[][..], |verdict| &verdict.checks);
    let is_left_out = |check: &Check<'_>| check.state == NameState::Skipped || check.status == CheckStatus::Missing;
    matches!(evidence.required, Required::All) || checks.iter().any(|check| !check.ok && is_left_out(check))
}

/// Whether `code` has a string that is just this text.
fn quotes(code: &str, text: &str) -> bool {
    let quotes = ['"', '\''];
    code.match_indices(text).any(|(at, _)| code[..at].ends_with(quotes) && code[at + text.len()..].starts_with(quotes))
}

/// Whether `text` has this name, and not only a longer one.
fn names(text: &str, name: &str) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(in_name) && !text[at + name.len()..].starts_with(in_name))
}

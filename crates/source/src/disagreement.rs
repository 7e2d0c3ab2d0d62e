//! Why the verdict that a harness published is not ours.
//!
//! A reason is a fixed phrase, a colon and the particulars, so that reasons can be counted by phrase.

use std::collections::BTreeMap;

use serde_json::Value;
use testsift_grade::{Cause, Check, CheckStatus, Group, Listed, Task, Verdict};

use crate::attempt::Attempt;
use crate::json::strings;
use crate::layout::Layout;

const OTHER_LISTS: &str = "the harness has other lists";
const OTHER_RULE: &str = "the harness has another rule";
const MISREAD: &str = "the harness misread a test";

/// What a harness made of each test.
#[derive(Debug, Default)]
pub(crate) struct Statuses {
    /// Whether it took each name for a pass.
    pub(crate) passed: BTreeMap<String, bool>,
    /// Whether these are just the names of its lists, rather than all that it saw.
    pub(crate) are_its_lists: bool,
}

impl Statuses {
    /// From an object's arrays of names, each key with whether its tests passed.
    pub(crate) fn of_arrays(object: &Value, keys: &[(&str, bool)]) -> Self {
        let passed = keys.iter().flat_map(|&(key, passed)| strings(&object[key]).map(move |name| (name, passed)));
        Self { passed: passed.collect(), are_its_lists: false }
    }
}

/// How a harness other than swebench decides.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rule {
    /// As a clause for the user.
    pub(crate) says: &'static str,
    /// Whether a PASS_TO_PASS test may be skipped or missing.
    pub(crate) only_failures_break: bool,
}

impl Attempt {
    /// Whether swebench's grader has any bearing on it. Other harnesses' logs lack the markers that it needs.
    pub fn is_for_swebench(&self) -> bool {
        self.own_layout().is_none_or(|layout| layout.rule().is_none())
    }

    /// Why its published verdict differs from this one, if it does. `task` is none where there are no lists.
    pub fn why_published_differs(&self, task: Option<&Task>, verdict: &Verdict<'_>) -> Option<String> {
        self.published.resolved.filter(|&published| published != verdict.resolved)?;
        if matches!(verdict.cause, Some(Cause::NoLog | Cause::EmptyPatch | Cause::UnreadableLog)) {
            return Some("there is no test output: nothing that was kept bears the harness's verdict out".to_owned());
        }
        let (layout, names) = (self.own_layout(), task.map_or(&[][..], Task::names));
        let (rule, statuses) = (layout.and_then(Layout::rule), layout.and_then(|layout| layout.statuses(self)));
        let statuses = statuses.filter(|statuses| !statuses.passed.is_empty());
        let mut checks = names.iter().zip(&verdict.checks);
        let shown = match verdict.resolved {
            true => statuses.and_then(|statuses| why_it_fails(&statuses, checks, task.is_some())),
            false => checks.find(|(_, check)| !check.ok).map(|check| why_it_passes(statuses.as_ref(), rule, check)),
        };
        let ours = match verdict.cause {
            Some(cause) => format!("the log shows {cause}"),
            None => "the log shows no test that fails it".to_owned(),
        };
        Some(shown.unwrap_or_else(|| match rule {
            Some(rule) if task.is_none() => format!("{OTHER_RULE}: {}, and {ours}", rule.says),
            _ => format!("unknown: {ours}, and the harness's files do not say how it decided"),
        }))
    }
}

fn what_happened(check: &Check<'_>) -> String {
    let line = check.line.map(|line| format!(" on line {line}")).unwrap_or_default();
    format!("is {} in the log{line}", check.status.as_str().replace('_', " "))
}

fn why_it_fails<'a, 'b: 'a>(
    statuses: &Statuses,
    mut checks: impl Iterator<Item = (&'a Listed, &'a Check<'b>)> + Clone,
    has_lists: bool,
) -> Option<String> {
    let failed = |(listed, _): &(&Listed, _)| statuses.passed.get(&listed.name) == Some(&false);
    if let Some((listed, check)) = checks.clone().find(failed) {
        return Some(format!("{MISREAD}: `{}` {}, and it saw no pass", listed.name, what_happened(check)));
    }
    if statuses.are_its_lists && has_lists {
        let (name, _) = statuses.passed.iter().find(|(_, passed)| !**passed)?;
        return Some(format!("{OTHER_LISTS}: it fails `{name}`, which the dataset does not list"));
    }
    let (listed, check) = checks.find(|(listed, _)| !statuses.passed.contains_key(&listed.name))?;
    Some(format!("{MISREAD}: `{}` {}, and it did not find that name", listed.name, what_happened(check)))
}

fn why_it_passes(statuses: Option<&Statuses>, rule: Option<Rule>, (listed, check): (&Listed, &Check<'_>)) -> String {
    let (name, happened) = (&listed.name, what_happened(check));
    let has_failed = matches!(check.status, CheckStatus::Failed | CheckStatus::Error);
    let is_excused = |rule: &Rule| rule.only_failures_break && listed.group == Group::PassToPass && !has_failed;
    let its_own = statuses.map(|statuses| (statuses.passed.get(name), statuses.are_its_lists));
    match (its_own, rule.filter(is_excused)) {
        (Some((Some(true), _)), _) if has_failed || check.status == CheckStatus::Skipped => {
            format!("{MISREAD}: `{name}` {happened}, and it took that for a pass")
        }
        (Some((Some(true), _)), _) => format!("unknown: the harness saw `{name}` pass, which {happened}"),
        (_, Some(rule)) => format!("{OTHER_RULE}: {}, and `{name}` {happened}", rule.says),
        (Some((None, true)), _) => format!("{OTHER_LISTS}: they lack `{name}`, which {happened}"),
        _ => format!("unknown: `{name}` {happened}, and the harness's files do not say why it let that pass"),
    }
}

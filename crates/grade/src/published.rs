//! What a harness's own files say of an attempt, and why that may differ from its verdict here.
//!
//! A reason is a fixed phrase, a colon and the particulars, so that reasons can be counted by phrase.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::check::NameState;
use crate::{Cause, Check, CheckStatus, Listed, Verdict};

const OTHER_LISTS: &str = "the harness has other lists";
const MISREAD: &str = "the harness misread a test";
const CONTRADICTED: &str = "the log contradicts the harness";

/// What a harness made of each test.
#[derive(Debug, Default)]
pub struct Statuses {
    /// Whether it took each name for a pass.
    pub passed: BTreeMap<String, bool>,
    /// Whether these are just the names of its lists, rather than all that it saw.
    pub are_its_lists: bool,
}

/// What went wrong outside the tests, by the harness's own record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    /// The evaluation ended early for this cause. A log beside it is partial, or an earlier evaluation's.
    Stopped(Cause),
    /// The agent lost its model or its machine. Its work was tested all the same.
    AgentCutOff,
}

/// What a harness's own files say of an attempt. The default is that there are none.
#[derive(Default)]
pub struct Record<'r> {
    /// Its verdict, if it holds that to be valid.
    pub resolved: Option<bool>,
    /// Whether it ran the tests, even if it kept no log of them.
    pub was_evaluated: bool,
    /// What went wrong outside the tests.
    pub mishap: Option<Mishap>,
    /// Whether it decides by a rule of its own, which may ask for more than the lists do. swebench's grader then has no
    /// bearing on the attempt.
    pub has_own_rule: bool,
    /// Reads what it made of each test, which few attempts need.
    pub statuses: Option<&'r dyn Fn() -> Option<Statuses>>,
}

/// [`Record::statuses`], once they are asked for.
pub(crate) type LazyStatuses<'r> = LazyCell<Option<Statuses>, &'r dyn Fn() -> Option<Statuses>>;

impl Statuses {
    /// The checks of `names`, going by the harness's word alone.
    pub(crate) fn checks(&self, names: &[Listed]) -> Vec<Check<'static>> {
        let check = |listed: &Listed| {
            let (status, state) = match self.passed.get(&listed.name) {
                Some(true) => (CheckStatus::Passed, NameState::Passed),
                Some(false) => (CheckStatus::Failed, NameState::Failed),
                None => (CheckStatus::Missing, NameState::Absent),
            };
            let matches = u32::from(state != NameState::Absent);
            Check { status, state, ok: state == NameState::Passed, matches, ..Check::not_run(None) }
        };
        names.iter().map(check).collect()
    }

    /// Why the harness fails an attempt whose `checks` all pass, if its own record of the tests shows that.
    pub(crate) fn why_it_fails(&self, names: &[Listed], checks: &[Check<'_>]) -> Option<String> {
        let mut checks = names.iter().zip(checks);
        let failed = |(listed, _): &(&Listed, _)| self.passed.get(&listed.name) == Some(&false);
        if let Some((listed, check)) = checks.clone().find(failed) {
            return Some(format!("{MISREAD}: `{}` {}, and it saw no pass", listed.name, what_happened(check)));
        }
        if self.are_its_lists && !names.is_empty() {
            let (name, _) = self.passed.iter().find(|(_, passed)| !**passed)?;
            return Some(format!("{OTHER_LISTS}: it fails `{name}`, which the dataset does not list"));
        }
        // A test that it saw fail is reason enough under some rules.
        self.passed.values().all(|passed| *passed).then_some(())?;
        let (listed, check) = checks.find(|(listed, _)| !self.passed.contains_key(&listed.name))?;
        Some(format!("{MISREAD}: `{}` {}, and it did not find that name", listed.name, what_happened(check)))
    }
}

/// Why the harness's verdict is not this one, if it is not.
pub(crate) fn why_published_differs(
    record: &Record<'_>,
    statuses: &LazyStatuses<'_>,
    names: &[Listed],
    verdict: &Verdict<'_>,
) -> Option<String> {
    record.resolved.filter(|&published| Some(published) != verdict.resolved)?;
    let on_line = verdict.line.map(|line| format!(" on line {line}")).unwrap_or_default();
    let unmet = names.iter().zip(&verdict.checks).find(|(_, check)| !check.ok);
    Some(match (verdict.cause, unmet) {
        (None, _) => statuses.as_ref().and_then(|its| its.why_it_fails(names, &verdict.checks)).unwrap_or_else(|| {
            format!("{CONTRADICTED}: every listed test passes, and the harness's files name none that failed")
        }),
        _ if let Some(reason) = verdict.contradiction => format!("{CONTRADICTED}: {reason}{on_line}"),
        (Some(Cause::F2pFailed | Cause::P2pFailed | Cause::TestsMissing), Some(unmet)) => {
            why_it_passes(statuses.as_ref(), unmet)
        }
        (Some(cause), _) => format!("{CONTRADICTED}: the log shows {cause}{on_line}"),
    })
}

fn what_happened(check: &Check<'_>) -> String {
    let line = check.line.map(|line| format!(" on line {line}")).unwrap_or_default();
    format!("is {} in the log{line}", check.status.as_str().replace('_', " "))
}

fn why_it_passes(statuses: Option<&Statuses>, (listed, check): (&Listed, &Check<'_>)) -> String {
    let (name, happened) = (&listed.name, what_happened(check));
    match statuses.map(|statuses| (statuses.passed.get(name), statuses.are_its_lists)) {
        Some((Some(true), _)) => format!("{MISREAD}: `{name}` {happened}, and it took that for a pass"),
        Some((None, true)) => format!("{OTHER_LISTS}: they lack `{name}`, which {happened}"),
        _ => format!("{CONTRADICTED}: `{name}` {happened}, and the harness let that pass"),
    }
}

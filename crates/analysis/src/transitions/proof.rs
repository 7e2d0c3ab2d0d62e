//! Grades a task's own logs by its new lists, before it is written.
//!
//! Transitions pair tests by their ids, and grading matches names in many spellings and weighs the whole log. Where the
//! two part, the name is mended or left out. A task whose logs still come out wrong is dropped.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use testsift_grade::{DecidedBy, Group, Task, Verdict, first_namesake};
use testsift_store::{Snapshot, StoreError, TaskRow};

use super::SideAttempt;
use super::decision::Reason;
use super::lists::Draft;
use crate::Result;

/// One to number the namesakes, one to leave out what is still wrong, and one to see that this helped.
const ROUNDS: usize = 3;

/// What the new lists make of one log.
struct Graded<'s> {
    attempt: &'s SideAttempt,
    /// Why its verdict is wrong, if it is.
    fault: Option<String>,
    /// After the patch, the names that do not pass. Before it, the FAIL_TO_PASS names that do.
    wrong: Vec<String>,
    /// After the patch, the ids that stand for several tests.
    shared: Vec<String>,
}

/// Mends the lists of the drafts that are not yet dropped, and drops those that stay wrong.
pub(super) fn grade_own_logs(drafts: &mut [Draft<'_>], snapshot: &Snapshot) -> Result<()> {
    let mut open: Vec<_> = drafts.iter_mut().filter(|draft| draft.dropped.is_none()).collect();
    for round in 1..=ROUNDS {
        let mut graded = grade(&open, snapshot)?;
        open.retain_mut(|draft| {
            let mut logs = graded.remove(&draft.instance_id).unwrap_or_default();
            logs.sort_by_key(|log| (!log.attempt.is_after, &log.attempt.path));
            let is_mended = round < ROUNDS && draft.mend(&logs);
            let is_open = is_mended && !draft.lists.fail_to_pass.is_empty();
            if !is_open {
                draft.dropped = logs.iter().find_map(Graded::why_dropped).or_else(|| draft.lists.lack());
            }
            is_open
        });
    }
    Ok(())
}

/// The logs of each draft, by instance.
fn grade<'s>(drafts: &[&mut Draft<'s>], snapshot: &Snapshot) -> Result<HashMap<String, Vec<Graded<'s>>>> {
    let mut attempts = HashMap::new();
    for draft in drafts {
        let task = Arc::new(TaskRow::read(draft.with_lists()).map_err(StoreError::from)?.0.task);
        for attempt in draft.sides.before.used.iter().chain(&draft.sides.after.used) {
            attempts.insert(attempt.attempt_id.as_str(), (attempt, Arc::clone(&task), draft.is_official));
        }
    }
    let logs = snapshot.with_attempts(attempts.keys().copied(), |gradable| {
        let own = Vec::from_iter(gradable.attempt_ids().iter().filter_map(|id| attempts.get(id.as_str())));
        let Some((_, task, is_official)) = own.first() else { return Ok(Vec::new()) };
        let graded = |at: usize, verdict: &Verdict<'_>| Graded::new(own[at].0, task, *is_official, verdict);
        gradable.without_published_verdict().grade(task, graded)
    })?;
    let mut by_instance = HashMap::<_, Vec<_>>::new();
    for log in logs.into_iter().flatten().flatten() {
        by_instance.entry(log.attempt.instance_id.clone()).or_default().push(log);
    }
    Ok(by_instance)
}

impl<'s> Graded<'s> {
    fn new(attempt: &'s SideAttempt, task: &Task, is_official: bool, verdict: &Verdict<'_>) -> Self {
        let is_after = attempt.is_after;
        let checks = || task.names().iter().zip(&verdict.checks);
        let wrong = checks().filter(|(listed, check)| match is_after {
            true => !check.ok,
            false => check.ok && listed.group == Group::FailToPass,
        });
        let shared = checks().filter(|(_, check)| is_after && !is_official && check.matches > 1);
        // The official grader rejects a log that lacks its harness's markers, which says nothing of the lists.
        let official = verdict.swebench_resolved.filter(|_| is_official && verdict.swebench_applied == Some(true));
        let is_resolved = verdict.resolved == Some(true) && verdict.decided_by == Some(DecidedBy::Log);
        let fault = if is_resolved != is_after {
            let cause = verdict.contradiction.or(verdict.cause.map(|cause| cause.as_str()));
            let line = verdict.line.map(|line| format!(", line {line}")).unwrap_or_default();
            Some(cause.map(|cause| format!(" ({cause}{line})")).unwrap_or_default())
        } else {
            (official == Some(!is_after)).then(|| " under the official grader; --names id may keep it".to_owned())
        };
        Self {
            attempt,
            fault,
            wrong: wrong.map(|(listed, _)| listed.name.clone()).collect(),
            shared: shared.map(|(listed, _)| listed.name.clone()).collect(),
        }
    }

    fn why_dropped(&self) -> Option<(Reason, String)> {
        let (path, fault) = (&self.attempt.path, self.fault.as_ref()?);
        Some(match self.attempt.is_after {
            true => (Reason::GoldNotResolved, format!("its own lists do not resolve `{path}`{fault}")),
            false => (Reason::BaselineResolved, format!("its own lists resolve `{path}`, which has no patch{fault}")),
        })
    }
}

impl Draft<'_> {
    /// Changes the names that these logs show to be wrong. False if there is none.
    fn mend(&mut self, logs: &[Graded<'_>]) -> bool {
        let wrong = |is_after: bool| -> HashSet<_> {
            logs.iter().filter(|log| log.attempt.is_after == is_after).flat_map(|log| &log.wrong).collect()
        };
        let (failing, passed_before) = (wrong(true), wrong(false));
        let shared: HashSet<_> = logs.iter().flat_map(|log| &log.shared).collect();
        let lists = &mut self.lists;
        let old = [&mut lists.pass_to_pass, &mut lists.fail_to_pass].map(std::mem::take);
        for (name, is_fixed) in old
            .into_iter()
            .zip([false, true])
            .flat_map(|(names, is_fixed)| names.into_iter().map(move |name| (name, is_fixed)))
        {
            let (name, is_fixed) = match shared.contains(&name).then(|| first_namesake(&name)) {
                Some(Some(first)) => {
                    if lists.not_loaded.remove(&name) {
                        lists.not_loaded.insert(first.clone());
                    }
                    (first, is_fixed)
                }
                None if !failing.contains(&name) => {
                    let is_demoted = is_fixed && passed_before.contains(&name);
                    lists.passed_before += usize::from(is_demoted);
                    (name, is_fixed && !is_demoted)
                }
                _ => {
                    lists.ungraded += 1;
                    continue;
                }
            };
            if is_fixed { lists.fail_to_pass.push(name) } else { lists.pass_to_pass.push(name) }
        }
        !(failing.is_empty() && passed_before.is_empty() && shared.is_empty())
    }
}

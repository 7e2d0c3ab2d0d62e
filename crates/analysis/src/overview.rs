//! The summary that follows an ingest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use testsift_query::Session;

use crate::Result;
use crate::flaky::{FlakyCount, count_flaky};
use crate::runs::{self, RunName};
use crate::scores::{Score, scores};
use crate::systems::OutOf;

const ALIKE: &str = "
    SELECT cause, phase, coalesce(lists_from, 'none') = 'none' AND decided_by IS DISTINCT FROM 'log' AS ungraded, tally = 'disagrees' AS disagrees, missing_flag, has_test_output,
        count(*) AS attempts, min(attempt_id) AS example, min(path) AS path
    FROM stored.attempts WHERE {chosen} GROUP BY 1, 2, 3, 4, 5, 6";

const LACKS_LISTS: &str = "
    SELECT DISTINCT phase AS name FROM stored.attempts
    WHERE coalesce(lists_from, 'none') = 'none' AND decided_by IS DISTINCT FROM 'log'";

/// What some attempts say.
#[derive(Debug)]
pub struct Overview {
    /// The score of each run that they are in. Empty if there is no attempt.
    pub scores: Vec<Score>,
    /// Each cause with its number of attempts, commonest first.
    pub causes: Vec<(String, u64)>,
    /// The flaky tests at their instances.
    pub flaky: FlakyCount,
    /// Each reason not to trust logs, with how many there are and the path of the first.
    pub doubts: BTreeMap<Doubt, (u64, String)>,
    /// The id of an unresolved attempt that is worth a look.
    pub example: Option<String>,
    /// Whether there are logs from before and after a patch that no lists grade.
    pub can_derive_lists: bool,
}

/// A reason not to trust what was read from a log.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The runner names no passing test without this flag.
    MissingFlag(String),
    /// The results do not add up to the runner's own count.
    TallyDisagrees,
}

/// The attempts that are alike in all that the overview tells.
#[derive(Deserialize)]
struct Alike {
    cause: Option<String>,
    phase: String,
    ungraded: bool,
    disagrees: bool,
    missing_flag: Option<String>,
    has_test_output: bool,
    attempts: u64,
    example: String,
    path: String,
}

/// Sums up the attempts with these ids, or with none the whole store.
pub fn overview(session: &Session, attempt_ids: Option<impl Iterator<Item = String>>) -> Result<Overview> {
    let is_whole = attempt_ids.is_none();
    attempt_ids.map(|ids| session.add_texts("ingested", "attempt_id", ids)).transpose()?;
    let chosen = if is_whole { "true" } else { "attempt_id IN (SELECT attempt_id FROM ingested)" };
    let of_chosen = |columns| format!("SELECT DISTINCT {columns} FROM stored.attempts WHERE {chosen}");
    let at_instances = format!("concat(instance_id) IN ({})", of_chosen("concat(instance_id)"));
    let flaky = || count_flaky(session, if is_whole { chosen } else { &at_instances });
    let ((flaky, groups), mut scores) = crate::both(
        || Ok((flaky()?, session.rows::<Alike>(&ALIKE.replace("{chosen}", chosen), &[])?)),
        || scores(session, &[], OutOf::default()),
    )?;
    if !is_whole {
        let runs = HashSet::<RunName>::from_iter(session.rows(&of_chosen("run, model"), &[])?);
        scores.retain(|score| runs.contains(&score.name));
    }
    let mut causes = BTreeMap::<String, u64>::new();
    let mut doubts = BTreeMap::new();
    for group in &groups {
        if let Some(cause) = &group.cause {
            *causes.entry(cause.clone()).or_default() += group.attempts;
        }
        let terse = group.missing_flag.clone().map(Doubt::MissingFlag);
        for doubt in group.disagrees.then_some(Doubt::TallyDisagrees).into_iter().chain(terse) {
            let (logs, path) = doubts.entry(doubt).or_insert_with(|| (0, group.path.clone()));
            *logs += group.attempts;
            *path = group.path.as_str().min(path).to_owned();
        }
    }
    let mut causes = Vec::from_iter(causes);
    causes.sort_by_key(|(_, attempts)| Reverse(*attempts));
    let unresolved = groups.iter().filter(|group| group.cause.is_some());
    let example =
        unresolved.max_by_key(|it| (it.phase == "candidate", it.has_test_output, it.attempts, Reverse(&it.path)));
    // The other side of a validation may have come in an earlier ingest.
    let can_derive_lists = groups.iter().any(|group| group.ungraded && group.phase != "candidate") && {
        let phases = runs::names(session, LACKS_LISTS)?;
        ["baseline", "gold"].iter().all(|phase| phases.iter().any(|own| own == phase))
    };
    Ok(Overview { scores, causes, flaky, doubts, example: example.map(|it| it.example.clone()), can_derive_lists })
}

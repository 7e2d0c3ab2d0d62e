//! How each test changed from before a patch to after it, over all the completed attempts on each side.

mod decision;
mod lists;
mod names;
mod proof;
pub(crate) mod spelling;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::{Batches, Session, with_rules};

pub use self::decision::{Assurance, Decision, Reason};
pub use self::lists::{DerivedLists, Spelling};
use crate::Result;
use crate::error::refuse;
use crate::runs::{self, Selection};

/// A log that does not name its passing tests is of no use: they would all count as failing. One from before the patch
/// that the code itself stopped is, unless another ran to its end.
const SIDES: &str = "
    judged AS (
        SELECT *, NOT hides_passes AND completed OR NOT is_after AND {rules/stopped_by_code.sql}
            AND NOT bool_or(completed) OVER (PARTITION BY instance_id, is_after) AS is_used
        FROM chosen
    ),
    sides AS (SELECT * FROM judged WHERE is_used)";

const COUNTS: &str = "
    SELECT
        instance_id, basis,
        count(*) FILTER (WHERE kind = 'FAIL_TO_PASS') AS f2p,
        count(*) FILTER (WHERE kind = 'PASS_TO_PASS') AS p2p,
        count(*) FILTER (WHERE kind = 'FAIL_TO_FAIL') AS f2f,
        count(*) FILTER (WHERE kind = 'PASS_TO_FAIL') AS p2f,
        count(*) FILTER (WHERE kind = 'SKIPPED') AS skipped,
        count(*) FILTER (WHERE kind = 'UNSTABLE') AS unstable,
        count(*) FILTER (WHERE kind = 'UNKNOWN') AS unknown,
        count(*) FILTER (WHERE kind IS NULL) AS volatile
    FROM (SELECT instance_id, basis, CASE WHEN NOT volatile THEN transition END AS kind FROM tests)
    GROUP BY instance_id, basis ORDER BY instance_id";

/// The attempts on the two sides of a patch, ready to be compared.
#[derive(Debug)]
pub struct Transitions<'a> {
    session: &'a Session,
    /// A `WITH` clause that defines `tests`.
    tables: String,
    instances: BTreeMap<String, Sides>,
    /// The one instance that was asked for.
    only: Option<String>,
    missing_flags: BTreeMap<Option<String>, usize>,
}

/// A test of an instance. The fields mean what the columns of the table `transitions` mean.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
#[schemars(rename = "Transition")]
pub struct TestTransition {
    pub instance_id: String,
    pub test_id: String,
    pub status_before: Option<String>,
    pub status_after: Option<String>,
    pub transition: String,
    pub basis: String,
    pub volatile: bool,
    pub did_not_load: bool,
}

/// How many tests of an instance made each transition. One with a volatile id counts only as that.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct TransitionCounts {
    pub instance_id: String,
    pub f2p: u64,
    pub p2p: u64,
    pub f2f: u64,
    pub p2f: u64,
    pub skipped: u64,
    pub unstable: u64,
    pub basis: String,
    pub volatile: u64,
    pub unknown: u64,
}

#[derive(Debug, Deserialize)]
struct SideAttempt {
    attempt_id: String,
    instance_id: String,
    path: String,
    framework: Option<String>,
    patch_digest: Option<String>,
    missing_flag: Option<String>,
    hides_passes: bool,
    completed: bool,
    /// Set if the run died in a test.
    unfinished: Option<String>,
    is_after: bool,
    is_used: bool,
}

/// The attempts at one instance.
#[derive(Debug, Default)]
struct Sides {
    before: Side,
    after: Side,
}

#[derive(Debug, Default)]
struct Side {
    used: Vec<SideAttempt>,
    /// One of the others.
    unused: Option<SideAttempt>,
}

impl Side {
    fn has_logs(&self) -> bool {
        !self.used.is_empty() || self.unused.is_some()
    }
}

impl<'a> Transitions<'a> {
    /// Each side is a run or a glob of runs. By default they are the baseline and the gold attempts.
    pub fn new(
        session: &'a Session,
        before: Option<&str>,
        after: Option<&str>,
        instance: Option<&str>,
    ) -> Result<Self> {
        let known = if before.or(after).is_some() { runs::all(session)? } else { Vec::new() };
        let named = |side: Option<&str>| runs::choose(&known, side.map(str::to_owned).as_slice());
        let (before_runs, after_runs) = (named(before)?, named(after)?);
        if before.is_some() && before_runs.iter().all(|run| after_runs.contains(run)) {
            refuse!("--before and --after name the same run");
        }
        let (in_before, in_after) = (runs::is_among(&before_runs), runs::is_among(&after_runs));
        let (by_baseline, by_gold) = (before.is_none(), after.is_none());
        let at_instance = Selection::new(&[], instance).condition(session)?;
        let chosen = format!(
            "WITH chosen AS (SELECT * FROM (
                SELECT
                    slot, attempt_id, instance_id, path, framework, patch_digest, missing_flag, completed, unloaded,
                    unfinished, may_have_stopped, finished, failing_digest,
                    coalesce(hides_passes, missing_flag IS NOT NULL) AS hides_passes,
                    CASE
                        WHEN {in_after} THEN true
                        WHEN {in_before} THEN false
                        WHEN {by_gold} AND phase = 'gold' THEN true
                        WHEN {by_baseline} AND phase = 'baseline' THEN false
                    END AS is_after
                FROM stored.attempts WHERE instance_id IS NOT NULL AND {at_instance}
            ) WHERE is_after IS NOT NULL), {}",
            with_rules(SIDES)
        );

        let (mut instances, mut missing_flags) = (BTreeMap::<String, Sides>::new(), BTreeMap::new());
        for attempt in session.sql(&format!("{chosen} SELECT * FROM judged ORDER BY path, attempt_id"))?.rows() {
            let attempt: SideAttempt = attempt?;
            let sides = instances.entry(attempt.instance_id.clone()).or_default();
            if attempt.hides_passes && !attempt.is_used {
                *missing_flags.entry(attempt.missing_flag.clone()).or_default() += 1;
            }
            let side = if attempt.is_after { &mut sides.after } else { &mut sides.before };
            if attempt.is_used { side.used.push(attempt) } else { _ = side.unused.get_or_insert(attempt) }
        }
        if instances.values().all(|sides| sides.after.used.is_empty()) {
            let side = after.unwrap_or("gold");
            match missing_flags.keys().flatten().next() {
                Some(flag) => refuse!("there is no {side} attempt that names its passing tests; run them with {flag}"),
                None if let Some(log) = instances.values().find_map(|sides| sides.after.unused.as_ref()) => {
                    refuse!("no {side} attempt ran its tests to the end and named them; see `{}`", log.path)
                }
                None => refuse!(
                    "there is no completed {side} attempt with a known instance; name a run with --after, or ingest \
                     logs with --phase and --instance"
                ),
            }
        }
        // The lists stand in for a missing baseline, but not for a run that was named.
        let basis = if by_baseline { "" } else { "WHERE basis = 'baseline'" };
        let tables = format!("{chosen}, tests AS (SELECT * FROM ({}) {basis})", with_rules(include_str!("tests.sql")));
        Ok(Self { session, tables, instances, only: instance.map(str::to_owned), missing_flags })
    }

    /// Each test, by instance. What changed comes first, since the tests that did not are the many.
    pub fn tests(&self) -> Result<impl Iterator<Item = Result<TestTransition>> + use<>> {
        let sql =
            "SELECT * FROM tests ORDER BY instance_id, transition = 'PASS_TO_PASS', NOT volatile, transition, test_id";
        Ok(self.query(sql)?.rows().map(|test| Ok(test?)))
    }

    /// The counts of each instance that can be compared, in order.
    pub fn counts(&self) -> Result<Vec<TransitionCounts>> {
        Ok(self.query(COUNTS)?.rows().collect::<Result<_, _>>()?)
    }

    /// The instances that have an attempt on a side, and yet no row in `counts`.
    pub fn absent_from(&self, counts: &[TransitionCounts]) -> Vec<&str> {
        let shown: BTreeSet<_> = counts.iter().map(|row| &row.instance_id).collect();
        self.instances.keys().filter(|instance| !shown.contains(instance)).map(String::as_str).collect()
    }

    /// How many logs were left out for not naming their passing tests, by the flag that their runner lacked, if any.
    pub fn missing_flags(&self) -> &BTreeMap<Option<String>, usize> {
        &self.missing_flags
    }

    /// How many instances have different patches on one side, whose differences show as unstable tests.
    pub fn mixed_patches(&self) -> usize {
        let mixes = |side: &Side| side.used.iter().flat_map(|a| &a.patch_digest).collect::<BTreeSet<_>>().len() > 1;
        self.instances.values().filter(|sides| mixes(&sides.before) || mixes(&sides.after)).count()
    }

    fn query(&self, select: &str) -> Result<Batches> {
        Ok(self.session.sql(&format!("{} {select}", self.tables))?)
    }
}

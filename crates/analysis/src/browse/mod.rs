//! One snapshot, held so that question after question about it is answered at once.
//!
//! Verdicts, clusters, flaky tests and findings set attempts against each other, which takes seconds in a large store.
//! An [`Index`] asks for each of them once, and keeps a short [`Entry`] for each attempt. A [`Filter`] chooses among
//! those in memory. What is large, such as an attempt's tests and its log, is read when it is asked for.

mod attempt;
mod columns;
mod counts;
mod filter;
mod findings;
mod flaky;
mod load;
mod log;
mod matrix;
mod signatures;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use testsift_query::Session;

pub use self::attempt::{AttemptTest, OpenAttempt, TaskText};
pub use self::counts::{ClusterCount, Facet, TaskCount};
pub use self::filter::{Filter, Order, Show};
pub use self::findings::FindingGroup;
pub use self::flaky::{Flake, Flakes, Try};
pub use self::log::{LogMatch, PagedLog, Search};
pub use self::matrix::{Cell, Matrix, TestRow};
use crate::Result;
use crate::compare::{self, Comparison};
use crate::runs::RunName;
use crate::scores::{Score, scores};
use crate::systems::OutOf;

/// Every attempt of one snapshot, and the store-wide answers about them.
#[derive(Debug)]
pub struct Index {
    session: Session,
    scores: Vec<Score>,
    /// By instance, then baselines, gold and candidates, then by run.
    entries: Vec<Entry>,
    /// The places of `entries`, by id.
    by_id: Vec<usize>,
    /// Each category and signature.
    clusters: Vec<(Arc<str>, Option<Arc<str>>)>,
    /// The tests and messages of deciding failures.
    texts: Vec<Arc<str>>,
    flakes: Kept<Flakes>,
    findings: Kept<Vec<FindingGroup>>,
    failed_flaky: Kept<HashSet<String>>,
}

/// An attempt, in brief.
#[derive(Debug)]
#[expect(missing_docs, reason = "the columns of `attempts` and `verdicts` are documented with them")]
pub struct Entry {
    slot: i64,
    pub attempt_id: Box<str>,
    pub run: Arc<RunName>,
    /// The place of its run in [`Index::scores`].
    pub run_place: usize,
    pub instance_id: Option<Arc<str>>,
    /// Equal for the attempts at one instance.
    task: usize,
    pub phase: Arc<str>,
    pub patch_digest: Option<Arc<str>>,
    has_log: bool,
    pub resolved: Option<bool>,
    pub decided_by: Option<Arc<str>>,
    pub swebench_resolved: Option<bool>,
    pub published_resolved: Option<bool>,
    pub disagreement: Option<Arc<str>>,
    pub outcome: Option<Arc<str>>,
    pub cause: Option<Arc<str>>,
    pub blame: Option<Arc<str>>,
    pub diagnosis: Option<Arc<str>>,
    /// How many FAIL_TO_PASS names passed, and how many there are.
    pub f2p: Option<(u32, u32)>,
    /// The same for PASS_TO_PASS.
    pub p2p: Option<(u32, u32)>,
    /// Its first deciding failure, or else the line that shows its cause.
    pub first_failure: Option<Arc<str>>,
    failures: Vec<Deciding>,
}

/// A deciding failure, as places in the index's `clusters` and `texts`.
#[derive(Debug, Clone, Copy)]
struct Deciding {
    cluster: u32,
    test: u32,
    raised: u32,
}

/// An answer that is worked out when it is first needed. A failure is not kept.
#[derive(Debug)]
struct Kept<T> {
    answer: OnceLock<T>,
    working: Mutex<()>,
}

impl<T> Kept<T> {
    fn new() -> Self {
        Self { answer: OnceLock::new(), working: Mutex::new(()) }
    }

    fn get(&self, work: impl FnOnce() -> Result<T>) -> Result<&T> {
        let _turn = self.working.lock().unwrap_or_else(PoisonError::into_inner);
        match self.answer.get() {
            Some(answer) => Ok(answer),
            None => work().map(|answer| self.answer.get_or_init(|| answer)),
        }
    }
}

impl Index {
    /// Reads the session's attempts, verdicts, scores and deciding failures.
    pub fn new(session: Session) -> Result<Self> {
        let (scores, mut entries) =
            crate::both(|| scores(&session, &[], OutOf::Submitted), || load::entries(&session))?;
        for entry in &mut entries {
            entry.run_place = scores.partition_point(|score| score.name < *entry.run);
        }
        load::put_in_order(&mut entries);
        let mut by_id = Vec::from_iter(0..entries.len());
        by_id.sort_unstable_by_key(|&place| &entries[place].attempt_id);
        let (clusters, texts) = Default::default();
        let (flakes, findings, failed_flaky) = (Kept::new(), Kept::new(), Kept::new());
        let mut index = Self { session, scores, entries, by_id, clusters, texts, flakes, findings, failed_flaky };
        load::add_failures(&mut index)?;
        Ok(index)
    }

    /// Works out the remaining store-wide answers now. One that fails is tried again, and reported, when it is needed.
    pub fn prepare(&self) {
        drop(self.failed_flaky());
        drop(self.all_findings());
    }

    /// The session that it was read from.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Every run's score out of its submitted tasks, by name.
    pub fn scores(&self) -> &[Score] {
        &self.scores
    }

    /// The attempt with this id, or the only one whose id starts with these six or more characters.
    pub fn entry(&self, id: &str) -> Option<&Entry> {
        self.place(id).map(|place| &self.entries[place])
    }

    fn place(&self, id: &str) -> Option<usize> {
        let from = self.by_id.partition_point(|&place| *self.entries[place].attempt_id < *id);
        let mut found = self.by_id[from..].iter().take_while(|&&place| self.entries[place].attempt_id.starts_with(id));
        found.next().copied().filter(|_| id.len() >= 6 && found.next().is_none())
    }

    /// The attempts at an instance: baselines, gold and then candidates.
    pub fn at_instance(&self, instance_id: &str) -> &[Entry] {
        let from = self.entries.partition_point(|entry| entry.instance_id.as_deref() < Some(instance_id));
        let rest = &self.entries[from..];
        &rest[..rest.partition_point(|entry| entry.instance_id.as_deref() == Some(instance_id))]
    }

    /// What [`compare::compare`] gives.
    pub fn compare(&self, before: &str, after: &str, out_of: OutOf) -> Result<Comparison> {
        compare::compare_with(&self.session, [before, after], &[], out_of, |runs| {
            let is_chosen: Vec<_> = self.scores.iter().map(|score| runs.contains(&&score.name)).collect();
            let entries = self.by_id.iter().map(|&place| &self.entries[place]).filter(|it| is_chosen[it.run_place]);
            let counted = entries.filter(|entry| out_of != OutOf::Graded || entry.has_log);
            Ok((counted.filter_map(Entry::verdict).collect(), self.failed_flaky()?.clone()))
        })
    }

    fn failed_flaky(&self) -> Result<&HashSet<String>> {
        self.failed_flaky.get(|| match self.flakes()?.tests {
            0 => Ok(HashSet::new()),
            _ => compare::failed_flaky(&self.session, "true"),
        })
    }
}

impl Entry {
    /// Whether it is in `verdicts`. One that is undecided has a cause, which says why.
    pub fn is_graded(&self) -> bool {
        self.resolved.is_some() || self.cause.is_some()
    }

    fn verdict(&self) -> Option<compare::Verdict> {
        let text = |text: &Option<Arc<str>>| text.as_deref().map(str::to_owned);
        Some(compare::Verdict {
            attempt_id: self.attempt_id.to_string(),
            run: RunName::clone(&self.run),
            instance_id: text(&self.instance_id)?,
            resolved: self.is_graded().then_some(self.resolved)?,
            cause: text(&self.cause),
            blame: text(&self.blame),
            patch_digest: text(&self.patch_digest),
        })
    }

    /// Whether the two tried one patch at one task in one phase.
    pub fn has_the_patch_of(&self, other: &Self) -> bool {
        (self.patch_digest.is_some() || &*self.phase != "candidate")
            && (self.task, &self.phase, &self.patch_digest) == (other.task, &other.phase, &other.patch_digest)
    }
}

/// The condition that a row is of one of `entries`.
fn slots<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    crate::slots::is_among(entries.into_iter().map(|entry| entry.slot))
}

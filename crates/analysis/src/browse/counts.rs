//! What chosen attempts have in common.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Entry, Index};

/// A column that attempts are counted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Facet {
    /// `outcome`.
    Outcome,
    /// `cause`.
    Cause,
    /// `diagnosis`.
    Diagnosis,
    /// `blame`.
    Blame,
    /// `phase`.
    Phase,
}

/// A row of `clusters`, over some attempts.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "the table's columns are documented with it")]
pub struct ClusterCount<'a> {
    pub category: &'a str,
    pub signature: &'a str,
    pub attempts: usize,
    pub instances: usize,
    pub example: &'a Entry,
}

/// The chosen attempts at one instance.
#[derive(Debug)]
pub struct TaskCount<'a> {
    /// The instance.
    pub instance_id: &'a str,
    /// The attempts.
    pub attempts: &'a [&'a Entry],
    /// How many of them are graded candidates.
    pub candidates: usize,
    /// How many of those are resolved.
    pub resolved: usize,
}

impl Facet {
    /// Each value that some of `entries` have, with their number, commonest first.
    pub fn count<'a>(self, entries: &[&'a Entry]) -> Vec<(&'a str, usize)> {
        let value = |entry: &&'a Entry| match self {
            Self::Outcome => entry.outcome.as_deref(),
            Self::Cause => entry.cause.as_deref(),
            Self::Diagnosis => entry.diagnosis.as_deref(),
            Self::Blame => entry.blame.as_deref(),
            Self::Phase => Some(&*entry.phase),
        };
        let mut counts = HashMap::<_, usize>::default();
        entries.iter().filter_map(value).for_each(|value| *counts.entry(value).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(value, count)| (Reverse(count), value));
        counts
    }
}

impl<'a> TaskCount<'a> {
    /// Groups attempts as [`Index::choose`] gives them. Those whose instance is unknown are left out.
    pub fn of(entries: &'a [&'a Entry]) -> Vec<Self> {
        let task = |attempts: &'a [&'a Entry]| {
            let verdicts = || attempts.iter().filter(|it| &*it.phase == "candidate" && it.is_graded());
            let (candidates, resolved) =
                (verdicts().count(), verdicts().filter(|it| it.resolved == Some(true)).count());
            Some(Self { instance_id: attempts.first()?.instance_id.as_deref()?, attempts, candidates, resolved })
        };
        entries.chunk_by(|a, b| a.task == b.task).filter_map(task).collect()
    }
}

impl Index {
    /// The clusters of attempts as [`Self::choose`] gives them, commonest first.
    pub fn clusters<'a>(&'a self, entries: &[&'a Entry]) -> Vec<ClusterCount<'a>> {
        // Each with the last attempt that it counted.
        let mut counts: Vec<Option<(ClusterCount<'a>, &Entry)>> = vec![None; self.clusters.len()];
        for &entry in entries {
            for place in entry.failures.iter().map(|failure| failure.cluster as usize) {
                let (category, Some(signature)) = &self.clusters[place] else { continue };
                let instances = usize::from(entry.instance_id.is_some());
                let first = ClusterCount { category, signature, attempts: 1, instances, example: entry };
                let (count, last) = counts[place].get_or_insert((first, entry));
                count.attempts += usize::from(last.slot != entry.slot);
                count.instances += usize::from(last.task != entry.task);
                *last = entry;
            }
        }
        let mut counts: Vec<_> = counts.into_iter().flatten().map(|(count, _)| count).collect();
        counts.sort_unstable_by_key(|it| (Reverse((it.attempts, it.instances)), it.signature, it.category));
        counts
    }

    /// The category and the signature of the cluster that a test's deciding failure is in.
    pub fn cluster_of(&self, entry: &Entry, test_id: Option<&str>) -> Option<(&str, &str)> {
        let failure = entry.failures.iter().find(|it| *self.texts[it.test as usize] == *test_id.unwrap_or_default())?;
        let (category, signature) = &self.clusters[failure.cluster as usize];
        Some((category, signature.as_deref()?))
    }
}

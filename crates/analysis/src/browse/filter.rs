//! Choosing and ordering attempts.

use std::collections::HashSet;
use std::sync::Arc;

use super::log::Search;
use super::{Entry, Index};
use crate::Result;
use crate::runs::{self, RunName};

/// What an attempt must have, all at once. The default chooses every attempt.
#[derive(Debug, Clone, Default)]
pub struct Filter<'a> {
    /// One of these runs, each `RUN`, `RUN/MODEL` or a glob of either.
    pub runs: Vec<&'a str>,
    /// This instance.
    pub instance: Option<&'a str>,
    /// This `patch_digest`.
    pub patch: Option<&'a str>,
    /// This phase.
    pub phase: Option<&'a str>,
    /// This kind of verdict.
    pub show: Option<Show>,
    /// This outcome.
    pub outcome: Option<&'a str>,
    /// This cause.
    pub cause: Option<&'a str>,
    /// This blame.
    pub blame: Option<&'a str>,
    /// This diagnosis.
    pub diagnosis: Option<&'a str>,
    /// A deciding failure of this category.
    pub category: Option<&'a str>,
    /// A deciding failure with this signature, and of `category` if that is given.
    pub cluster: Option<&'a str>,
    /// A finding of this kind, of its own or of its task.
    pub finding: Option<&'a str>,
    /// Each of these words, in its id, run or instance, or in the test or the message of a deciding failure.
    pub words: &'a str,
}

/// The attempts behind a count of `scores`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Show {
    /// They are resolved.
    Resolved,
    /// They are graded, and not resolved.
    Unresolved,
    /// Nobody can tell whether they passed.
    Undecided,
    /// Their verdict is the harness's own.
    ByHarness,
    /// They are resolved, unresolved or undecided.
    Submitted,
    /// They have no lists, and nothing else grades them.
    Ungraded,
    /// The environment or the dataset is to blame.
    NotThePatch,
    /// Their two verdicts differ.
    Differs,
    /// The official grader resolves them.
    Official,
    /// Their own harness resolves them.
    Published,
    /// Their own harness says otherwise than the official grader.
    PublishedDiffers,
    /// Their patch is empty.
    Empty,
    /// Their tests did not get to run, and not for an empty patch.
    Errors,
}

impl Show {
    /// Whether the attempt is one of them.
    pub fn holds(self, entry: &Entry) -> bool {
        let differ = |a: Option<bool>, b: Option<bool>| a.zip(b).is_some_and(|(a, b)| a != b);
        let is_empty = || entry.patch_digest.as_deref() == Some(testsift_grade::EMPTY_PATCH);
        match self {
            Self::Resolved => entry.resolved == Some(true),
            Self::Unresolved => entry.resolved == Some(false),
            Self::Undecided => entry.resolved.is_none() && entry.is_graded(),
            Self::ByHarness => entry.decided_by.as_deref() == Some("harness"),
            Self::Submitted => entry.is_graded(),
            Self::Ungraded => !entry.is_graded(),
            Self::NotThePatch => matches!(entry.blame.as_deref(), Some("environment" | "dataset")),
            Self::Differs => differ(entry.resolved, entry.swebench_resolved),
            Self::Official => entry.swebench_resolved == Some(true),
            Self::Published => entry.published_resolved == Some(true),
            Self::PublishedDiffers => differ(entry.published_resolved, entry.swebench_resolved.or(entry.resolved)),
            Self::Empty => is_empty(),
            Self::Errors => entry.outcome.as_deref() == Some("not_run") && !is_empty(),
        }
    }

    /// The names of all that hold for an attempt.
    pub fn all_of(entry: &Entry) -> impl Iterator<Item = &'static str> {
        <Self as strum::VariantArray>::VARIANTS.iter().filter(|show| show.holds(entry)).map(Into::into)
    }
}

/// What attempts can be sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Order {
    /// Their instance.
    Instance,
    /// Their run.
    Run,
    /// Their verdict, and then their cause.
    Cause,
    /// Their diagnosis.
    Diagnosis,
    /// How many FAIL_TO_PASS names did not pass.
    F2p,
    /// How many PASS_TO_PASS names did not.
    P2p,
    /// Their first failure.
    Failure,
}

impl Order {
    /// Sorts attempts as [`Index::choose`] gives them.
    pub fn sort(self, entries: &mut [&Entry]) {
        let short = |list: Option<(u32, u32)>| list.map(|(passed, total)| total.saturating_sub(passed));
        match self {
            Self::Instance => {}
            Self::Run => entries.sort_by_key(|entry| entry.run_place),
            Self::Cause => entries.sort_by_key(|&entry| (entry.resolved, &entry.cause)),
            Self::Diagnosis => entries.sort_by_key(|&entry| &entry.diagnosis),
            Self::F2p => entries.sort_by_key(|entry| short(entry.f2p)),
            Self::P2p => entries.sort_by_key(|entry| short(entry.p2p)),
            Self::Failure => entries.sort_by_key(|&entry| &entry.first_failure),
        }
    }
}

impl Index {
    /// For each of [`Self::scores`], whether any of `patterns` chooses its run. No pattern chooses them all.
    pub fn chosen_runs(&self, patterns: &[&str]) -> Result<Vec<bool>> {
        let known: Vec<RunName> = self.scores.iter().map(|score| score.name.clone()).collect();
        if patterns.is_empty() {
            return Ok(vec![true; known.len()]);
        }
        let chosen = runs::choose(&known, &patterns.iter().map(|&it| it.to_owned()).collect::<Vec<_>>())?;
        Ok(known.iter().map(|name| chosen.binary_search(name).is_ok()).collect())
    }

    /// The attempts of those runs, by instance.
    pub fn of_runs(&self, patterns: &[&str]) -> Result<Vec<&Entry>> {
        self.choose(&Filter { runs: patterns.to_vec(), ..Filter::default() })
    }

    /// The attempts that pass a filter, by instance. A run that the store does not have is refused.
    pub fn choose(&self, filter: &Filter<'_>) -> Result<Vec<&Entry>> {
        let is_chosen = self.chosen_runs(&filter.runs)?;
        let has = |wanted: Option<&str>, value: &Option<Arc<str>>| wanted.is_none() || wanted == value.as_deref();
        let entries = filter.instance.map_or(&self.entries[..], |instance| self.at_instance(instance));
        let passes = |entry: &&Entry| {
            is_chosen[entry.run_place]
                && filter.show.is_none_or(|show| show.holds(entry))
                && filter.phase.is_none_or(|phase| *phase == *entry.phase)
                && has(filter.patch, &entry.patch_digest)
                && has(filter.outcome, &entry.outcome)
                && has(filter.cause, &entry.cause)
                && has(filter.blame, &entry.blame)
                && has(filter.diagnosis, &entry.diagnosis)
        };
        let mut chosen: Vec<_> = entries.iter().filter(passes).collect();

        if filter.category.or(filter.cluster).is_some() {
            let is_wanted: Vec<_> = (self.clusters.iter())
                .map(|(category, it)| filter.category.is_none_or(|c| *c == **category) && has(filter.cluster, it))
                .collect();
            chosen.retain(|entry| entry.failures.iter().any(|failure| is_wanted[failure.cluster as usize]));
        }
        if let Some(kind) = filter.finding {
            let found = self.all_findings()?.iter().filter(|found| found.kind == kind);
            let slots: HashSet<_> = found.flat_map(|found| self.behind(found)).map(|entry| entry.slot).collect();
            chosen.retain(|entry| slots.contains(&entry.slot));
        }
        for word in Search::new(filter.words)?.words {
            let in_run: Vec<_> = self.scores.iter().map(|score| word.is_match(&score.name.full())).collect();
            let mut in_text = vec![None; self.texts.len()];
            let mut in_text =
                |place: u32| *in_text[place as usize].get_or_insert_with(|| word.is_match(&self.texts[place as usize]));
            chosen.retain(|entry| {
                in_run[entry.run_place]
                    || [&entry.instance_id, &entry.first_failure].into_iter().flatten().any(|it| word.is_match(it))
                    || entry.failures.iter().any(|failure| in_text(failure.test) || in_text(failure.raised))
                    || word.find(&entry.attempt_id).is_some_and(|found| found.start() == 0 && found.len() >= 6)
            });
        }
        Ok(chosen)
    }
}

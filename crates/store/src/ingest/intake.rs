//! Reads the found attempts that the store lacks, and stores them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;
use testsift_source::{Attempt, AttemptFiles, Budget, Parts, Unreadable};

use super::trajectories::Links;
use super::{Ingest, Ingested, Progress, first_of};
use crate::derivation::Derivation;
use crate::error::Result;
use crate::id::{AttemptId, now};
use crate::identity::{Identity, StoredMatches, Unread, have_same_bytes, sort_out};
use crate::inputs::Input;
use crate::keeping::Kept;
use crate::manifest::Manifest;
use crate::segment::ConcurrentCommits;
use crate::workers::{Sink, Workers};

/// About how many attempts a worker takes at a time.
const TURN: usize = 64;

/// What the workers have to tell.
#[derive(Default)]
struct Account {
    added: usize,
    replaced: usize,
    kept: usize,
    /// Those that were added or replaced.
    stored: Vec<AttemptId>,
    copies: BTreeSet<String>,
    /// For each kind of file that is gone or damaged, the attempts that keep the stored one.
    losses: BTreeMap<&'static str, BTreeSet<String>>,
    warnings: BTreeSet<String>,
    unreadable: Vec<Unreadable>,
}

impl Account {
    fn note_losses(&mut self, path: &str, kept: &Kept) {
        let kinds = kept.parts.iter().map(|part| match part.as_str() {
            Parts::LOG => "log",
            Parts::PATCH => "patch",
            Parts::REPORT => "report.json",
            Parts::HARNESS_LOG => "harness's own log",
            Parts::RESULT => "result file",
            part if Parts::is_test_output(part) => "further test output",
            _ => "harness's record",
        });
        for kind in kinds.chain(kept.verdict.then_some("published verdict")) {
            self.losses.entry(kind).or_default().insert(path.to_owned());
        }
    }
}

struct Intake<'a, 't> {
    links: &'a Links<'t>,
    matches: StoredMatches<'a>,
    budget: &'a Budget,
    progress: &'a Progress,
    account: Mutex<Account>,
}

pub(super) fn store_new(
    options: &Ingest,
    manifest: &Manifest,
    (found, links): (&[AttemptFiles], &Links<'_>),
    budget: &Budget,
    progress: &Progress,
    ingested: &mut Ingested,
) -> Result<()> {
    let store = &ingested.store;
    let (unread, unchanged, matches) = sort_out(&store.objects, manifest, options, found)?;
    ingested.unchanged += unchanged;
    if unread.is_empty() {
        return Ok(());
    }
    let instances = unread.iter().filter_map(|one| one.found.labels.instance_id.as_deref());
    let instances: HashSet<_> = instances.chain(matches.instances()).collect();
    let derivation = Derivation::new(&store.objects, manifest, |instance| instances.contains(instance))?;
    drop(instances);
    progress.expect(unread.len());

    let intake = Intake { links, matches, budget, progress, account: Mutex::default() };
    let workers = Workers { store, derivation: &derivation, progress, concurrent: ConcurrentCommits::since(manifest) };
    workers.run(&turns(&unread), usize::MAX, |turn, sink| {
        turn.chunk_by(|a, b| a.kind() == b.kind()).try_for_each(|alike| intake.take(alike, sink))
    })?;

    let mut account = intake.account.into_inner().unwrap_or_else(PoisonError::into_inner);
    ingested.added = account.added;
    ingested.replaced = account.replaced;
    ingested.stored = account.stored;
    ingested.unchanged += account.kept;
    ingested.warnings.extend(account.warnings);
    ingested.warnings.extend(account.losses.iter().filter_map(|(kind, paths)| {
        Some(format!(
            "the {kind} of the attempt at {} is now missing, cut short or damaged, so the stored one is kept; to \
             forget it, use `testsift remove`",
            first_of(paths)?
        ))
    }));
    ingested.warnings.extend(first_of(&account.copies).map(|first| {
        format!(
            "{first} is a copy of another log with the same run, model and instance, and counts once; \
             to count it too, ingest it with another --run"
        )
    }));
    ingested.unreadable.append(&mut account.unreadable);
    ingested.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(())
}

/// Attempts that may be copies of each other stay together, so that whoever ingests them keeps the same one.
fn turns<'a, 'b>(mut unread: &'a [Unread<'b>]) -> Vec<&'a [Unread<'b>]> {
    let mut turns = Vec::new();
    while !unread.is_empty() {
        let end = (TURN..unread.len()).find(|&at| unread[at].kind() != unread[at - 1].kind());
        turns.extend(unread.split_off(..end.unwrap_or(unread.len())));
    }
    turns
}

impl Intake<'_, '_> {
    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stores attempts that have the same labels and name.
    fn take(&self, alike: &[Unread<'_>], sink: &mut Sink<'_>) -> Result<()> {
        let mut taken = Vec::<Input>::new();
        for unread in alike {
            let (found, mut claim) = (unread.found, self.budget.claim());
            let (attempt, is_whole) = found.read(&mut claim, &|warning| _ = self.account().warnings.insert(warning));
            let mut input = Input {
                attempt,
                own_labels: found.own_labels().clone(),
                location: unread.location,
                name: unread.name.clone(),
                fingerprint: is_whole.then(|| found.fingerprint()),
                patch_is_given: found.given_patch().is_some(),
                is_only_submitted: found.is_only_submitted(),
                read_at: now(),
                ..Input::default()
            };
            input.digest_parts();
            let (path, mut problem) = (input.attempt.path.clone(), input.attempt.problem.clone());

            let is_original = |first: &Input| first.own_labels == input.own_labels && have_same_bytes(first, &input);
            let is_copy = is_whole && !unread.is_in_place && taken.iter().any(is_original);
            let identity = if is_copy { Identity::Copy } else { self.matches.identify(unread, &mut input)? };
            if alike.len() > 1 && is_whole {
                let (own_labels, digests) = (input.own_labels.clone(), input.digests.clone());
                let (published, log_not_kept) = (input.attempt.published, input.attempt.log_not_kept);
                let attempt = Attempt { published, log_not_kept, ..Attempt::default() };
                taken.push(Input { attempt, own_labels, digests, ..Input::default() });
            }
            match identity {
                Identity::Store { replaces, is_new, kept } => {
                    self.account().note_losses(&input.attempt.path, &kept);
                    let has_only_lost = kept.is_unchanged && (kept.verdict || !kept.parts.is_empty());
                    self.links.attach(&mut input)?;
                    let added = sink.add(input, &replaces, found.may_repeat)?;
                    let account = &mut *self.account();
                    *match (is_new, has_only_lost) {
                        (true, _) => &mut account.added,
                        (false, true) => &mut account.kept,
                        (false, false) => &mut account.replaced,
                    } += added.ids.len();
                    account.stored.extend(added.ids.iter().filter(|_| is_new || !has_only_lost));
                    problem = added.problem.or(problem);
                }
                Identity::Keep(kept) => {
                    let mut account = self.account();
                    account.note_losses(&input.attempt.path, &kept);
                    account.kept += 1;
                }
                Identity::Copy if !found.is_only_submitted() => _ = self.account().copies.insert(path.clone()),
                Identity::Copy | Identity::Needless => {}
            }
            if let Some(reason) = problem {
                self.account().unreadable.push(Unreadable::new(path, reason));
            }
            self.progress.advance();
        }
        Ok(())
    }
}

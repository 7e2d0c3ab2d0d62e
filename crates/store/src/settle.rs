//! Counts the attempts of each run in doubt, for its phase and its coverage, and derives again those that had others.
//!
//! Other writers may be adding to the same run. So a count is recorded only if no layer of that run was committed
//! since it began, and a layer that was derived under another count than the recorded one puts its run in doubt.

use std::collections::BTreeMap;
use std::sync::Arc;

use testsift_source::{Budget, Phase};

use crate::coverage::Coverage;
use crate::derivation::Derivation;
use crate::derived::NewLayer;
use crate::error::Result;
use crate::id::FileId;
use crate::manifest::{Manifest, Rows, Segment};
use crate::objects::Objects;
use crate::phase::{PatchCounts, PatchKind, RunPhases};
use crate::regrade::derive_again;
use crate::{Progress, Store};

/// Two are enough for a writer that is alone. A run that is still in doubt after these waits for the next ingest.
const MOST_ROUNDS: usize = 32;

/// What was last counted of one run.
#[derive(Debug, PartialEq)]
pub(crate) struct RunSummary {
    phases: Option<BTreeMap<String, Phase>>,
    is_covered: Option<bool>,
}

impl RunSummary {
    pub(crate) fn of(run: &str, phases: &RunPhases, coverage: &Coverage) -> Self {
        Self { phases: phases.counted(run).cloned(), is_covered: coverage.counted(run) }
    }
}

impl NewLayer {
    /// Puts in doubt each of its runs whose count it may change, or has not followed.
    pub(crate) fn doubt_runs(&self, manifest: &mut Manifest) {
        for (run, standing) in &self.runs {
            if self.doubted_runs.contains(run)
                || manifest.phases.in_doubt.contains_key(run)
                || *standing != RunSummary::of(run, &manifest.phases, &manifest.coverage)
            {
                manifest.phases.in_doubt.insert(run.clone(), self.layer.id);
            }
        }
    }
}

pub(crate) fn settle(store: &Store, mut manifest: Manifest, budget: &Budget, progress: &Progress) -> Result<()> {
    for _ in 0..MOST_ROUNDS {
        if manifest.phases.in_doubt.is_empty() {
            break;
        }
        let counts = count_runs(&store.objects, &manifest)?;
        let mut due = BTreeMap::new();
        for (run, count) in &counts {
            count.record(run, &mut manifest);
            count.find_due(run, &manifest, &mut due);
        }
        if due.is_empty() {
            let end = |latest: &mut Manifest| {
                end_doubts(latest, &manifest, &counts);
                Ok(())
            };
            return store.commit(end).map(drop);
        }
        let derivation = Derivation::new(&store.objects, &manifest, |_| true)?;
        let due = |segment: &Segment| Ok(due.get(&segment.id).cloned().unwrap_or_default());
        derive_again(store, &manifest, &derivation, budget, progress, due)?;
        manifest = store.manifest()?;
    }
    Ok(())
}

/// A run that another writer has added to since it was `counted` stays in doubt, and that writer counts it.
fn end_doubts(latest: &mut Manifest, counted: &Manifest, counts: &BTreeMap<Arc<str>, RunCount>) {
    for (run, count) in counts {
        if latest.phases.in_doubt.get(run) == counted.phases.in_doubt.get(run) {
            count.record(run, latest);
            latest.phases.in_doubt.remove(run);
        }
    }
}

/// Attempts by what they were derived under, and by their segment.
type DerivedUnder<T> = BTreeMap<(T, FileId), Rows>;

#[derive(Default)]
struct RunCount {
    attempts: usize,
    /// How many have a dataset's lists.
    defined: usize,
    /// Those with no lists, by whether the run was taken to be covered.
    listless: DerivedUnder<bool>,
    /// Those whose phase nobody declared, by model: their patches, and the phase that they have.
    models: BTreeMap<Option<String>, (PatchCounts, DerivedUnder<String>)>,
}

impl RunCount {
    fn record(&self, run: &str, manifest: &mut Manifest) {
        if !self.listless.is_empty() {
            manifest.coverage.count(run, self.defined, self.attempts);
        }
        for (model, (patches, _)) in &self.models {
            manifest.phases.count(run, model.as_deref(), patches);
        }
    }

    /// Adds, by segment, the attempts that were derived under another count than the manifest's.
    fn find_due(&self, run: &str, manifest: &Manifest, due: &mut BTreeMap<FileId, Rows>) {
        let mut add = |segment: FileId, rows: &Rows| due.entry(segment).or_default().extend(rows.iter().cloned());
        for ((was_covered, segment), rows) in &self.listless {
            if *was_covered != manifest.coverage.covers(run) {
                add(*segment, rows);
            }
        }
        for (model, (_, attempts)) in &self.models {
            let right = manifest.phases.of(run, model.as_deref()).as_str();
            for ((_, segment), rows) in attempts.iter().filter(|((phase, _), _)| phase != right) {
                add(*segment, rows);
            }
        }
    }
}

/// A count for each run in doubt.
fn count_runs(objects: &Objects, manifest: &Manifest) -> Result<BTreeMap<Arc<str>, RunCount>> {
    const COLUMNS: [&str; 9] = [
        "run",
        "lists_from",
        "model",
        "declared_phase",
        "phase",
        "empty_patch",
        "matches_gold",
        "has_test_output",
        "resolved",
    ];
    let in_doubt = || manifest.phases.in_doubt.keys();
    let mut counts: BTreeMap<_, _> = in_doubt().map(|run| (run.clone(), RunCount::default())).collect();
    for segment in manifest.segments.iter().filter(|segment| in_doubt().any(|run| segment.bounds.runs.holds(run))) {
        for layer in &segment.layers {
            layer.scan(objects, &COLUMNS, |batch, live| {
                let (run, model, lists_from) = (batch.text("run")?, batch.text("model")?, batch.text("lists_from")?);
                let (declared, phase) = (batch.text("declared_phase")?, batch.text("phase")?);
                let (is_empty, matches_gold) = (batch.flag("empty_patch")?, batch.flag("matches_gold")?);
                let (has_test_output, resolved) = (batch.flag("has_test_output")?, batch.flag("resolved")?);
                for &(at, row) in live {
                    let run = run(at).unwrap_or_default();
                    let Some(count) = counts.get_mut(run) else { continue };
                    count.attempts += 1;
                    count.defined += usize::from(lists_from(at) == Some("dataset"));
                    if matches!(lists_from(at), None | Some("none")) {
                        let key = (layer.covered_runs.contains(run), segment.id);
                        count.listless.entry(key).or_default().insert(row..row + 1);
                    }
                    if declared(at).is_none() {
                        let (patches, attempts) = count.models.entry(model(at).map(str::to_owned)).or_default();
                        let patch = PatchKind { is_empty: is_empty(at), matches_gold: matches_gold(at) };
                        patches.add(patch, has_test_output(at) == Some(true), resolved(at) == Some(true));
                        let key = (phase(at).unwrap_or_default().to_owned(), segment.id);
                        attempts.entry(key).or_default().insert(row..row + 1);
                    }
                }
                Ok(())
            })?;
        }
    }
    Ok(counts)
}

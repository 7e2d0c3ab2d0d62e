//! Brings derived rows up to date, by adding a layer for only those attempts whose rows would differ.

use std::collections::BTreeMap;

use arrow::array::{Array, Int64Array};
use rayon::prelude::*;
use testsift_source::{Budget, Objects};

use crate::derivation::Derivation;
use crate::derived::LayerWriter;
use crate::error::Result;
use crate::id::FileId;
use crate::manifest::{Basis, Layer, Manifest, NewFile, Rows, Segment, count};
use crate::phase::{PatchCounts, PatchKind};
use crate::schema::Stored;
use crate::table_reader::{Batch, TableReader};
use crate::{Progress, Store, StoreError};

/// A segment with this many layers is derived again whole, which keeps its files few.
const MOST_LAYERS: usize = 4;

/// Returns how many attempts were derived under another task, rule or release.
pub(crate) fn regrade(store: &Store, budget: &Budget, progress: &Progress) -> Result<usize> {
    let mut manifest = store.manifest()?;
    let mut regraded = 0;
    if manifest.stale() > 0 {
        let derivation = Derivation::new(&store.objects, &manifest, |_| true)?;
        let due = |segment: &Segment| outdated(&store.objects, segment, &derivation);
        regraded = derive_again(store, &manifest, &derivation, budget, progress, due)?;
        let checked: foldhash::HashSet<_> = manifest.layers().map(|layer| layer.id).collect();
        manifest = store.commit(|manifest| {
            let layers = manifest.segments.iter_mut().flat_map(|segment| &mut segment.layers);
            layers.filter(|layer| checked.contains(&layer.id)).for_each(|layer| layer.basis = derivation.basis.clone());
            Ok(())
        })?;
    }
    if !manifest.phases.in_doubt.is_empty() {
        settle_phases(store, settle_coverage(store, manifest, budget, progress)?, budget, progress)?;
    }
    Ok(regraded)
}

impl Manifest {
    /// How many attempts have no derived rows, or rows that may be out of date.
    pub(crate) fn stale(&self) -> usize {
        let basis = self.catalog.basis();
        let outdated = self.layers().filter(|layer| layer.basis != basis).map(|layer| count(&layer.live));
        outdated.chain(self.segments.iter().map(|segment| count(&segment.underived()))).sum()
    }
}

impl Layer {
    /// Visits the derived rows of its attempts a batch at a time, with the place in it and the row of each live one.
    fn scan(
        &self,
        objects: &Objects,
        columns: &[&str],
        mut visit: impl FnMut(&Batch<'_>, &[(usize, u32)]) -> Result<()>,
    ) -> Result<()> {
        let file =
            self.files.get(Stored::Attempts.name()).ok_or_else(|| StoreError::internal("a layer has no attempts"))?;
        TableReader::open_checked(objects, file)?.scan(&[&["slot"], columns].concat(), |batch| {
            let rows = batch.column::<Int64Array>("slot")?.values().iter().map(|&slot| self.id.row(slot)).enumerate();
            visit(batch, &rows.filter(|(_, row)| self.live.contains(row)).collect::<Vec<_>>())
        })
    }
}

/// The attempts that have no derived rows, or rows from another release, other rules or another task.
fn outdated(objects: &Objects, segment: &Segment, derivation: &Derivation) -> Result<Rows> {
    let (mut due, basis) = (segment.underived(), &derivation.basis);
    for layer in segment.layers.iter().filter(|layer| layer.basis != *basis) {
        if (Basis { tasks: basis.tasks, ..layer.basis.clone() }) != *basis {
            due.extend(layer.live.iter().cloned());
            continue;
        }
        layer.scan(objects, &["instance_id", "task_digest"], |batch, live| {
            let (instance_id, digests) = (batch.text("instance_id")?, batch.column::<Int64Array>("task_digest")?);
            for &(at, row) in live {
                let now = instance_id(at).and_then(|id| derivation.tasks.entry(id)).map(|task| task.digest);
                if now != digests.is_valid(at).then(|| digests.value(at)) {
                    due.insert(row..row + 1);
                }
            }
            Ok(())
        })?;
    }
    Ok(due)
}

/// Counts the defined tasks of the runs in doubt. Where that changes a run's coverage, derives its listless attempts again.
fn settle_coverage(store: &Store, mut manifest: Manifest, budget: &Budget, progress: &Progress) -> Result<Manifest> {
    let in_doubt = &manifest.phases.in_doubt;
    // By run: how many attempts have a dataset's lists, how many there are, and those with no lists by segment.
    let mut runs = BTreeMap::<_, (usize, usize, BTreeMap<FileId, Rows>)>::new();
    for segment in manifest.segments.iter().filter(|segment| in_doubt.keys().any(|run| segment.bounds.runs.holds(run)))
    {
        for layer in &segment.layers {
            layer.scan(&store.objects, &["run", "lists_from"], |batch, live| {
                let (run, lists_from) = (batch.text("run")?, batch.text("lists_from")?);
                for &(at, row) in live {
                    let Some((run, _)) = in_doubt.get_key_value(run(at).unwrap_or_default()) else { continue };
                    let (defined, attempts, listless) = runs.entry(run.clone()).or_default();
                    (*defined, *attempts) = (*defined + usize::from(lists_from(at) == Some("dataset")), *attempts + 1);
                    if matches!(lists_from(at), None | Some("none")) {
                        listless.entry(segment.id).or_default().insert(row..row + 1);
                    }
                }
                Ok(())
            })?;
        }
    }
    runs.retain(|_, (.., listless)| !listless.is_empty());
    let count_runs = |manifest: &mut Manifest| {
        runs.iter().for_each(|(run, &(defined, attempts, _))| manifest.coverage.count(run, defined, attempts));
        Ok(())
    };
    let before = manifest.coverage.clone();
    count_runs(&mut manifest)?;
    if before == manifest.coverage {
        return Ok(manifest);
    }
    let changed = || runs.iter().filter(|(run, _)| before.covers(run) != manifest.coverage.covers(run));
    if changed().next().is_some() {
        let derivation = Derivation::new(&store.objects, &manifest, |_| true)?;
        let due = |segment: &Segment| {
            Ok(changed()
                .filter_map(|(_, (.., listless))| listless.get(&segment.id))
                .flat_map(Rows::iter)
                .cloned()
                .collect())
        };
        derive_again(store, &manifest, &derivation, budget, progress, due)?;
    }
    store.commit(count_runs)
}

/// Counts the patches of the runs whose phase is in doubt, and derives again the attempts that had another.
fn settle_phases(store: &Store, mut manifest: Manifest, budget: &Budget, progress: &Progress) -> Result<()> {
    let in_doubt = manifest.phases.in_doubt.clone();
    let is_concerned = |segment: &Segment| in_doubt.keys().any(|run| segment.bounds.runs.holds(run));
    // By run and model: its patches, and its attempts by the phase that they have and their segment.
    let mut runs = BTreeMap::<_, (PatchCounts, BTreeMap<(String, FileId), Rows>)>::new();
    for segment in manifest.segments.iter().filter(|segment| is_concerned(segment)) {
        let columns = ["run", "model", "declared_phase", "phase", "empty_patch", "matches_gold", "has_test_output"];
        for layer in &segment.layers {
            layer.scan(&store.objects, &columns, |batch, live| {
                let (run, model) = (batch.text("run")?, batch.text("model")?);
                let (declared, phase) = (batch.text("declared_phase")?, batch.text("phase")?);
                let (is_empty, matches_gold) = (batch.flag("empty_patch")?, batch.flag("matches_gold")?);
                let has_test_output = batch.flag("has_test_output")?;
                for &(at, row) in live.iter().filter(|(at, _)| declared(*at).is_none()) {
                    let Some((run, _)) = in_doubt.get_key_value(run(at).unwrap_or_default()) else { continue };
                    let (counts, attempts) = runs.entry((run, model(at).map(str::to_owned))).or_default();
                    let patch = PatchKind { is_empty: is_empty(at), matches_gold: matches_gold(at) };
                    counts.add(patch, has_test_output(at) == Some(true));
                    let key = (phase(at).unwrap_or_default().to_owned(), segment.id);
                    attempts.entry(key).or_default().insert(row..row + 1);
                }
                Ok(())
            })?;
        }
    }
    let count_runs = |manifest: &mut Manifest| {
        runs.iter().for_each(|((run, model), (counts, _))| manifest.phases.count(run, model.as_deref(), counts));
    };
    count_runs(&mut manifest);

    let mut due = BTreeMap::<FileId, Rows>::new();
    for ((run, model), (_, attempts)) in &runs {
        let right = manifest.phases.of(run, model.as_deref()).as_str();
        for ((_, segment), rows) in attempts.iter().filter(|((phase, _), _)| phase != right) {
            due.entry(*segment).or_default().extend(rows.iter().cloned());
        }
    }
    if !due.is_empty() {
        let derivation = Derivation::new(&store.objects, &manifest, |_| true)?;
        let due = |segment: &Segment| Ok(due.get(&segment.id).cloned().unwrap_or_default());
        derive_again(store, &manifest, &derivation, budget, progress, due)?;
    }
    let settle = |manifest: &mut Manifest| {
        count_runs(manifest);
        // A run stays in doubt if another writer has added to it meanwhile.
        manifest.phases.in_doubt.retain(|run, asker| in_doubt.get(run) != Some(asker));
        Ok(())
    };
    store.commit(settle).map(drop)
}

/// Adds a layer to each segment in which some attempts are `due`, and returns how many were.
fn derive_again(
    store: &Store,
    manifest: &Manifest,
    derivation: &Derivation,
    budget: &Budget,
    progress: &Progress,
    due: impl Fn(&Segment) -> Result<Rows> + Sync,
) -> Result<usize> {
    let due = manifest.segments.par_iter().map(|segment| Ok((segment, due(segment)?))).collect::<Result<Vec<_>>>()?;
    let work = due.iter().filter(|(_, rows)| !rows.is_empty());
    let work =
        work.map(|(segment, rows)| (*segment, if segment.layers.len() < MOST_LAYERS { rows } else { &segment.live }));
    let work: Vec<_> = work.collect();
    progress.expect(work.iter().map(|(_, rows)| count(rows)).sum());
    work.into_par_iter().try_for_each(|(segment, rows)| {
        let mut layer = LayerWriter::new()?;
        segment.for_each_input(&store.objects, rows, budget, |row, input| {
            progress.check()?;
            derivation
                .derive(&input, |derived| layer.add(row, &input, derived, derivation))
                .map(|()| progress.advance())
        })?;
        let new = layer.finish(&derivation.basis)?;
        NewFile::write_all(&store.objects, &new.files)?;
        let add = |manifest: &mut Manifest| {
            if !manifest.knows(new.layer.id) {
                manifest.segment_mut(segment.id).into_iter().for_each(|segment| segment.cover(new.layer.clone()));
                // Under another task, a patch may be gold that was not.
                if segment.layers.iter().any(|old| old.basis != derivation.basis) || !segment.underived().is_empty() {
                    new.doubt_runs(manifest);
                }
            }
            Ok(())
        };
        store.commit(add).map(drop)
    })?;
    Ok(due.iter().map(|(_, rows)| count(rows)).sum())
}

//! Brings derived rows up to date, by adding a layer for only those attempts whose rows would differ.

use arrow::array::{Array, Int64Array};
use rayon::prelude::*;
use testsift_source::Budget;

use crate::derivation::Derivation;
use crate::derived::LayerWriter;
use crate::error::Result;
use crate::manifest::{Basis, Layer, Manifest, NewFile, Rows, Segment, count};
use crate::objects::Objects;
use crate::schema::Stored;
use crate::settle::settle;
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
    settle(store, manifest, budget, progress)?;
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
    pub(crate) fn scan(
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

/// Adds a layer to each segment in which some attempts are `due`, and returns how many were.
pub(crate) fn derive_again(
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
        segment.for_each_log(&store.objects, rows, budget, |rows, inputs| {
            progress.check()?;
            progress.changed().extend(inputs.iter().map(|input| input.id));
            derivation.derive(inputs, |at, derived| {
                layer.add(rows[at], &inputs[at], derived, derivation).map(|()| progress.advance())
            })
        })?;
        let new = layer.finish(derivation)?;
        NewFile::write_all(&store.objects, &new.files)?;
        let add = |manifest: &mut Manifest| {
            if !manifest.knows(new.layer.id) {
                manifest.segment_mut(segment.id).into_iter().for_each(|segment| segment.cover(new.layer.clone()));
                new.doubt_runs(manifest);
            }
            Ok(())
        };
        store.commit(add).map(drop)
    })?;
    Ok(due.iter().map(|(_, rows)| count(rows)).sum())
}

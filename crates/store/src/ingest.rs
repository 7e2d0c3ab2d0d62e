//! Ingest: find attempts, read and grade those that are new, and commit them.
//!
//! Everything that can be refused is checked before the first write, so a refusal changes nothing.

mod intake;
mod options;
mod outcome;
mod trajectories;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use testsift_parse::decode_text;
use testsift_source::{
    AlreadyStored, AttemptFiles, Budget, DatasetFiles, Phase, Predictions, Search, SearchResults, digest64, is_url,
    read_file, resolve,
};

pub use self::options::{Ingest, Shard};
pub use self::outcome::{Ingested, Progress};
use self::trajectories::{Links, StoredStamps};
use crate::catalog::{Catalog, Change, Setting};
use crate::error::{Result, StoreError};
use crate::lease::Lease;
use crate::manifest::Manifest;
use crate::{Store, compact, identity, regrade, repair, sweep};

/// The first of some paths, and a count of the rest.
fn first_of(paths: &BTreeSet<String>) -> Option<String> {
    let others = if paths.len() > 1 { format!(" (and {} more)", paths.len() - 1) } else { String::new() };
    Some(format!("`{}`{others}", paths.first()?))
}

/// Opens whatever `ingest --dataset` takes.
pub fn open_dataset(source: &str, split: Option<&str>) -> Result<DatasetFiles, StoreError> {
    Ok(match is_url(source) {
        true => DatasetFiles::from_bytes(source, read_file(Path::new(source))?).choose(split)?,
        false => DatasetFiles::open(source, split)?,
    })
}

impl Ingest {
    /// Ingests into the store at `location`, a folder or an `s3://` URL, and makes the store if there is none.
    pub fn run(&self, location: &str, progress: &Progress) -> Result<Ingested> {
        let existing = match self.paths.is_empty() && self.datasets.is_empty() {
            true => Some(Store::open(location)?),
            false => Store::find(location)?,
        };
        self.run_on(existing, || Store::create(location), progress)
    }

    pub(crate) fn run_on(
        &self,
        existing: Option<Store>,
        create: impl FnOnce() -> Result<Store> + Send,
        progress: &Progress,
    ) -> Result<Ingested> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, Into::into)).build();
        pool.map_err(StoreError::internal)?.install(|| self.run_in_pool(existing, create, progress))
    }

    fn run_in_pool(
        &self,
        existing: Option<Store>,
        create: impl FnOnce() -> Result<Store>,
        progress: &Progress,
    ) -> Result<Ingested> {
        let mut change = self.settings()?;
        let predictions = self.predictions.iter().map(|path| Predictions::load(path)).collect::<Result<Vec<_>, _>>()?;
        let budget = Budget::new(self.max_log_size);
        let lease = existing.as_ref().map(|store| Lease::take(&store.objects));
        let mut warnings = existing.as_ref().filter(|_| self.repair).map_or(Ok(Vec::new()), repair::repair)?;
        let before = existing.as_ref().map(Store::manifest).transpose()?.unwrap_or_default();
        let has_datasets = !before.catalog.datasets.is_empty();
        let settled = before.catalog.with_settings(&change);

        let (draft, finds) = rayon::join(
            || {
                change.datasets = self
                    .datasets
                    .par_iter()
                    .map(|source| open_dataset(source, self.split.as_deref()))
                    .collect::<Result<_>>()?;
                before.catalog.draft(existing.as_ref().map(|store| &store.objects), &change)
            },
            || self.find(existing.as_ref(), &before, &settled, predictions, &budget),
        );
        let (mut finds, mut draft) = (finds?, draft?);
        warnings.extend(change.datasets.iter_mut().flat_map(DatasetFiles::take_warnings));
        warnings.append(&mut draft.warnings);
        progress.check()?;

        let store = existing.map_or_else(create, Ok)?;
        let lease = lease.unwrap_or_else(|| Lease::take(&store.objects));
        let manifest = draft.commit(&store, &change)?;
        drop(change);
        let sources = self.sources(&finds);
        if !sources.is_subset(&manifest.sources) {
            store.commit(|manifest| {
                manifest.sources.extend(sources.iter().cloned());
                Ok(())
            })?;
        }
        let (mut manifest, mut regraded) = compact::upgrade(&store, manifest, &budget, progress)?;
        let trajectories = std::mem::take(&mut finds.trajectories);
        // Trajectories are matched with stored attempts by their derived rows.
        if manifest.stale() > 0 && trajectories.iter().any(|trajectory| trajectory.attempt.is_none()) {
            regraded += regrade::regrade(&store, &budget, progress)?;
            manifest = store.manifest()?;
        }

        if finds.lacks_failures() {
            finds.add_failures(&manifest.catalog.members(&store.objects)?);
        }
        warnings.append(&mut finds.warnings);
        let links = Links::new(&store.objects, &manifest, &finds.attempts, &trajectories, self.run.as_deref())?;
        if let Some(shard) = self.shard {
            finds.attempts.extract_if(.., |found| !shard.holds(found)).for_each(|found| links.forget(&found));
        }

        let mut advice = if self.datasets.is_empty() && !has_datasets { finds.dataset_advice() } else { Vec::new() };
        advice.extend(self.layout.is_none().then(|| finds.layout_advice()).flatten());
        finds.passed_over.sort();
        finds.beside_harness.sort();
        let SearchResults { attempts, unreadable, passed_over, beside_harness, archives, unchanged, .. } = finds;
        let mut ingested = Ingested {
            store,
            added: 0,
            replaced: 0,
            unchanged,
            regraded,
            trajectories: 0,
            unreadable,
            passed_over,
            beside_harness,
            warnings,
            advice,
            stored: Vec::new(),
        };
        intake::store_new(self, &manifest, (&attempts, &links), &budget, progress, &mut ingested)?;
        drop(attempts);
        links.attach_to_stored(&ingested.store, &budget, progress)?;
        let (attached, mut misfits) = links.finish();
        let is_all_stored = ingested.unreadable.is_empty() && misfits.is_empty();
        ingested.trajectories = attached;
        ingested.warnings.append(&mut misfits);

        let store = &ingested.store;
        if !archives.is_empty() && is_all_stored && self.shard.is_none() {
            store.commit(|manifest| {
                manifest.archives.retain(|path, _| identity::exists(path));
                manifest.archives.extend(archives.iter().cloned());
                Ok(())
            })?;
        }
        // Shards run side by side, and would all compact the same segments.
        if self.shard.is_none() {
            compact::compact(store, &before, &budget, progress)?;
        }
        ingested.regraded += regrade::regrade(store, &budget, progress)?;
        drop(lease);
        sweep::sweep(store, sweep::GRACE)?;
        ingested.stored.append(&mut progress.changed());
        ingested.stored.sort_unstable();
        ingested.stored.dedup();
        Ok(ingested)
    }

    /// The files on this machine that it reads, besides each attempt's own.
    fn sources(&self, finds: &SearchResults) -> BTreeSet<String> {
        let shared: BTreeSet<_> = finds.attempts.iter().flat_map(AttemptFiles::shared_files).collect();
        let named = self.predictions.iter().chain(&self.rules).chain(&self.grammars).map(|path| &**path);
        let paths = named.chain(self.datasets.iter().chain(&shared).map(Path::new));
        paths.filter(|path| path.is_file() || path.is_dir()).map(|path| resolve(path).display().to_string()).collect()
    }

    fn settings(&self) -> Result<Change> {
        let read = |path: &Path| {
            let toml = decode_text(&read_file(path)?).0.into_owned();
            Result::<_>::Ok(Setting { file: path.display().to_string(), toml })
        };
        let mut change = Change { replace: self.replace && !self.datasets.is_empty(), ..Change::default() };
        change.rules = self.rules.as_deref().map(read).transpose()?;
        change.rules.as_ref().map(Setting::rules).transpose()?;
        for path in &self.grammars {
            let setting = read(path)?;
            change.grammars.insert(setting.grammar()?.name().to_owned(), setting);
        }
        Ok(change)
    }

    /// The attempts at the paths, under the user's labels.
    fn find(
        &self,
        store: Option<&Store>,
        stored: &Manifest,
        catalog: &Catalog,
        given: Vec<Predictions>,
        budget: &Budget,
    ) -> Result<SearchResults> {
        let (reader, basis) = (catalog.reader()?, catalog.basis());
        let (phase, layout) = (self.phase.map(Phase::as_str), self.layout.as_ref().map(ToString::to_string));
        let texts = [self.run.as_deref(), self.instance.as_deref(), phase, layout.as_deref(), Some(&basis.code)];
        let numbers: Vec<_> =
            given.iter().map(Predictions::stamp).chain([basis.settings]).map(i64::to_le_bytes).collect();
        let texts = texts.into_iter().map(|text| text.unwrap_or_default().as_bytes());
        let options = digest64(texts.chain([numbers.as_flattened()]));

        let search =
            Search::new(&reader, budget).with_template(self.layout.as_ref()).with_columns(self.columns.as_ref());
        let stamps =
            StoredStamps { objects: store.map(|store| &store.objects), manifest: stored, stamps: OnceLock::new() };
        let stored =
            AlreadyStored { archives: &stored.archives, options, has_trajectory: &|stamp| stamps.contains(stamp) };
        let mut finds = search.skipping(stored).run(&self.paths)?;
        finds.relabel(self.run.as_deref(), self.instance.as_deref(), self.phase)?;
        finds.submit(given, self.instance.is_none());
        Ok(finds)
    }
}

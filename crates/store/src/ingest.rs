//! Ingest: find attempts, read and grade those that are new, and commit them.
//!
//! Everything that can be refused is checked before the first write, so a refusal changes nothing.

mod options;
mod outcome;
mod workers;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

pub use self::options::{Ingest, Shard};
pub use self::outcome::{Ingested, Progress, Unreadable};
pub(crate) use self::workers::Workers;
use crate::attempt::digest64;
use crate::catalog::{Catalog, Change, Setting};
use crate::error::{Result, StoreError};
use crate::objects::is_url;
use crate::segment::time_after;
use crate::source::{Budget, File, Finds, Found, Predictions, Search, StoredArchives, read_whole};
use crate::{Dataset, Phase, Snapshot, Store, Tasks, repair, upkeep};

/// How many attempts a worker takes at a time. Reruns of an instance compress best side by side.
const TURN: usize = 64;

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
        let mut predictions = Predictions::default();
        self.predictions.iter().try_for_each(|path| predictions.add(&file_at(path)?))?;
        let budget = Budget::new(self.max_log_size);
        let mut warnings = Vec::new();
        if let Some(store) = existing.as_ref().filter(|_| self.repair) {
            warnings = repair::repair(store, &budget, progress)?;
        }
        let before = existing.as_ref().map(Store::snapshot).transpose()?;
        let catalog = before.as_ref().map(|snapshot| snapshot.catalog.clone()).unwrap_or_default();
        let settled = catalog.with_settings(&change);
        let reader = settled.reader()?;
        let archives = StoredArchives {
            options: self.options_digest(&settled, &predictions),
            attempts: before.as_ref().map(Snapshot::whole_archives).unwrap_or_default(),
        };

        let (draft, finds) = rayon::join(
            || {
                change.datasets = self.datasets.par_iter().map(|source| self.load(source)).collect::<Result<_>>()?;
                catalog.draft(existing.as_ref().map(|store| &store.objects), &change)
            },
            || Search::new(&reader, &budget, archives).run(&self.paths),
        );
        let (mut finds, mut draft) = (finds?, draft?);
        self.label(&mut finds)?;
        warnings.extend(change.datasets.iter().flat_map(|dataset| dataset.warnings.iter().cloned()));
        progress.check()?;

        let store = existing.map_or_else(create, Ok)?;
        let (mut catalog, mut tasks) = (catalog, None);
        while let Some(next) = draft.take() {
            match next.commit(&store.objects)? {
                Some(committed) => (catalog, tasks) = committed,
                None => {
                    catalog = Catalog::latest(&store.objects)?;
                    draft = catalog.draft(Some(&store.objects), &change)?;
                }
            }
        }
        drop(change);

        let mut ingested = Ingested::new(store, warnings, finds.unreadable, finds.passed_over);
        ingested.unchanged = finds.unchanged;
        let work =
            Work { catalog: &catalog, before: before.as_ref(), predictions: &predictions, budget: &budget, progress };
        work.store_new(finds.attempts, tasks, &mut ingested)?;
        // Shards run side by side, and would all compact the same segments.
        let compactable = before.as_ref().filter(|_| self.shard.is_none());
        if let Some(before) = before.as_ref().filter(|before| !before.segments.is_empty()) {
            let unchanged = ingested.added + ingested.replaced == 0 && before.catalog.generation == catalog.generation;
            let fresh = if unchanged { None } else { Some(ingested.store.snapshot()?) };
            ingested.regraded = upkeep::upkeep(fresh.as_ref().unwrap_or(before), compactable, &budget, progress)?;
        }
        Ok(ingested)
    }

    fn settings(&self) -> Result<Change> {
        let read = |path: &Path| {
            let file = file_at(path)?;
            let toml = String::from_utf8_lossy(&read_whole(&file)?).trim_start_matches('\u{feff}').to_owned();
            Result::<_>::Ok(Setting { file: file.display(), toml })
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

    /// Changes with anything, besides its bytes, that decides which attempts a file gives.
    fn options_digest(&self, catalog: &Catalog, predictions: &Predictions) -> i64 {
        let labels = [self.run.as_deref(), self.instance.as_deref(), self.phase.map(Phase::as_str)];
        let texts = labels
            .into_iter()
            .map(Option::unwrap_or_default)
            .chain(catalog.grammars.values().map(|grammar| &*grammar.toml));
        digest64(texts.map(str::as_bytes).chain([&predictions.stamp.to_le_bytes()[..]]))
    }

    fn load(&self, source: &str) -> Result<Dataset> {
        Ok(match is_url(source) {
            true => Dataset::from_bytes(source, read_whole(&file_at(Path::new(source))?)?)?,
            false => Dataset::load(source, self.split.as_deref())?,
        })
    }

    /// Applies `--run`, `--instance`, `--phase` and `--shard`.
    fn label(&self, finds: &mut Finds) -> Result<()> {
        if let Some(instance_id) = &self.instance {
            let named: BTreeSet<_> =
                finds.attempts.iter().filter_map(|found| found.labels.instance_id.as_deref()).collect();
            if named.len() > 1 {
                return Err(StoreError::SeveralInstances { instance: instance_id.clone(), found: named.len() });
            }
        }
        let (run, instance_id) = (self.run.as_deref().map(Arc::from), self.instance.as_deref().map(Arc::from));
        for labels in finds.attempts.iter_mut().map(|found| &mut found.labels) {
            labels.run = run.clone().unwrap_or_else(|| labels.run.clone());
            labels.instance_id = instance_id.clone().or(labels.instance_id.take());
            labels.phase = self.phase.or(labels.phase);
        }
        if let Some(shard) = self.shard {
            finds.attempts.retain(|found| shard.holds(found));
        }
        Ok(())
    }
}

fn file_at(path: &Path) -> Result<File> {
    File::at(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => StoreError::NoSuchPath { path: path.display().to_string() },
        _ => StoreError::read(path.display().to_string(), error),
    })
}

/// What the reading of new attempts needs.
struct Work<'a> {
    catalog: &'a Catalog,
    before: Option<&'a Snapshot>,
    predictions: &'a Predictions,
    budget: &'a Budget,
    progress: &'a Progress,
}

impl Work<'_> {
    fn store_new(&self, found: Vec<Found>, tasks: Option<Tasks>, ingested: &mut Ingested) -> Result<()> {
        // Paths that overlap find an attempt twice. Of a log and its compressed copy, the log is kept.
        let mut unique: Vec<_> = found.par_iter().map(|found| (found.id(), found)).collect();
        unique.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.name().cmp(b.1.name())));
        unique.dedup_by_key(|(id, _)| *id);
        let mut new = Vec::new();
        for (id, found) in unique {
            let stored = self.before.and_then(|before| before.newest.get(&id)).filter(|(version, _)| !version.removed);
            match stored {
                Some((version, _)) if version.fingerprint == found.fingerprint(self.predictions) => {
                    ingested.unchanged += 1;
                    continue;
                }
                Some(_) => ingested.replaced += 1,
                None => ingested.added += 1,
            }
            new.push(found);
        }
        if new.is_empty() {
            return Ok(());
        }
        new.par_sort_unstable_by(|a, b| a.order().cmp(&b.order()));

        let objects = &ingested.store.objects;
        let derivation = self.catalog.derivation(objects, tasks)?;
        let latest = self.before.map_or(0, Snapshot::latest_time);
        let (warnings, unreadable) = (Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()));
        let warn = |warning| _ = warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
        self.progress.expect(new.len());
        let workers = Workers { objects, derivation: &derivation, progress: self.progress, after: latest };
        workers.run(&new.chunks(TURN).collect::<Vec<_>>(), usize::MAX, |turn, sink| {
            for found in *turn {
                let mut claim = self.budget.claim();
                let read_at = time_after(latest);
                let mut attempt = found.read(self.predictions, derivation.tasks.is_empty(), &mut claim, &warn);
                attempt.read_at = read_at;
                if let Some(reason) = sink.add(&attempt)? {
                    unreadable
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .push(Unreadable { path: attempt.path, reason });
                }
            }
            Ok(())
        })?;
        ingested.warnings.extend(warnings.into_inner().unwrap_or_else(PoisonError::into_inner));
        ingested.unreadable.extend(unreadable.into_inner().unwrap_or_else(PoisonError::into_inner));
        ingested.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(())
    }
}

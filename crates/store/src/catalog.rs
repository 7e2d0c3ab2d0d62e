//! The datasets, rules and grammars that a store's rows are derived under.
//!
//! Each change is a new generation, `catalog/<generation>.json`. Creating that file is the commit,
//! so of two writers that race one wins, and the other starts again from the winner's catalog.

use std::collections::BTreeMap;

use arrow::array::Int64Array;
use object_store::ObjectMeta;
use serde::{Deserialize, Serialize};
use testsift_grade::Rules;
use testsift_parse::{Grammar, Reader};

use crate::derivation::Derivation;
use crate::error::{Result, StoreError};
use crate::objects::Objects;
use crate::segment::SegmentId;
use crate::table_reader::{TableReader, damaged};
use crate::tasks::{self, DATASET_ROWS};
use crate::{Dataset, TaskRow, Tasks};

/// A dataset in a store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DatasetInfo {
    /// Its short name, as in `tasks.datasets`.
    pub name: String,
    /// Its absolute path, URL or Hugging Face id.
    pub source: String,
    /// Its split, where it has several.
    pub split: Option<String>,
    /// The BLAKE3 digest of its content.
    pub digest: String,
    /// How many tasks it defines.
    pub tasks: usize,
}

impl DatasetInfo {
    fn of(dataset: &Dataset) -> Self {
        Self {
            name: dataset.name.clone(),
            source: dataset.source.clone(),
            split: dataset.split.clone(),
            digest: dataset.digest.clone(),
            tasks: dataset.tasks.len(),
        }
    }

    fn is_replaced_by(&self, new: &Dataset) -> bool {
        self.split == new.split && (self.source == new.source || self.digest == new.digest)
    }
}

/// A TOML file of the user's, kept whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Setting {
    pub(crate) file: String,
    pub(crate) toml: String,
}

impl Setting {
    fn refuse(&self, reason: impl std::fmt::Display) -> StoreError {
        StoreError::Setting { file: self.file.clone(), reason: reason.to_string() }
    }

    pub(crate) fn grammar(&self) -> Result<Grammar> {
        Grammar::from_toml(&self.toml).map_err(|error| self.refuse(error))
    }

    pub(crate) fn rules(&self) -> Result<Rules> {
        Rules::builtin().with_user(&self.toml).map_err(|error| self.refuse(error))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Catalog {
    #[serde(skip)]
    pub(crate) generation: i64,
    pub(crate) datasets: Vec<DatasetInfo>,
    rules: Option<Setting>,
    /// By the name of the runner.
    pub(crate) grammars: BTreeMap<String, Setting>,
    /// The tables are `catalog/<stem>.<table>.parquet`.
    stem: String,
    sizes: BTreeMap<String, u64>,
}

/// What an ingest asks of the catalog.
#[derive(Default)]
pub(crate) struct Change {
    pub(crate) datasets: Vec<Dataset>,
    /// Drops the stored datasets that are not among `datasets`.
    pub(crate) replace: bool,
    pub(crate) rules: Option<Setting>,
    pub(crate) grammars: BTreeMap<String, Setting>,
}

/// A generation that is checked and encoded, and not yet written.
pub(crate) struct Draft {
    catalog: Catalog,
    /// Its tables, and the tasks in them, unless it shares those of the generation before.
    tables: Option<(Vec<(&'static str, bytes::Bytes)>, Tasks)>,
}

fn generation_of(file: &ObjectMeta) -> Option<i64> {
    file.location.filename()?.strip_suffix(".json")?.parse().ok()
}

impl Catalog {
    fn latest_file(objects: &Objects) -> Result<Option<(i64, ObjectMeta)>> {
        let files = objects.list(&objects.path("catalog"))?.into_iter();
        Ok(files.filter_map(|file| Some((generation_of(&file)?, file))).max_by_key(|(generation, _)| *generation))
    }

    pub(crate) fn latest(objects: &Objects) -> Result<Self> {
        let Some((generation, file)) = Self::latest_file(objects)? else { return Ok(Self::default()) };
        let catalog = serde_json::from_slice(&objects.get(&file.location)?);
        Ok(Self { generation, ..catalog.map_err(|error| damaged(objects, &file, &error))? })
    }

    /// Supersedes a damaged catalog with one that has no datasets, and keeps what else can be read.
    pub(crate) fn reset(objects: &Objects) -> Result<()> {
        let generation = Self::latest_file(objects)?.map_or(0, |(generation, _)| generation) + 1;
        let Self { rules, grammars, .. } = Self::latest(objects).unwrap_or_default();
        Draft { catalog: Self { generation, rules, grammars, ..Self::default() }, tables: None }
            .commit(objects)
            .map(drop)
    }

    pub(crate) fn file(&self, objects: &Objects, table: &str) -> Option<ObjectMeta> {
        let location = objects.path(&format!("catalog/{}.{table}.parquet", self.stem));
        let size = *self.sizes.get(table)?;
        Some(ObjectMeta { location, size, last_modified: Default::default(), e_tag: None, version: None })
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        self.grammars.values().try_fold(Reader::new(), |reader, setting| Ok(reader.with_grammar(setting.grammar()?)))
    }

    /// `tasks` are this generation's, if the caller has them already.
    pub(crate) fn derivation(&self, objects: &Objects, tasks: Option<Tasks>) -> Result<Derivation> {
        Ok(Derivation {
            generation: self.generation,
            tasks: tasks.map_or_else(|| Tasks::load(objects, self), Ok)?,
            rules: self.rules.as_ref().map_or_else(|| Ok(Rules::builtin()), Setting::rules)?,
            reader: self.reader()?,
        })
    }

    /// The rows of each of `self.datasets`.
    pub(crate) fn rows(&self, objects: &Objects) -> Result<Vec<Vec<TaskRow>>> {
        let mut datasets: Vec<Vec<TaskRow>> = self.datasets.iter().map(|_| Vec::new()).collect();
        let Some(file) = self.file(objects, DATASET_ROWS) else { return Ok(datasets) };
        TableReader::open(objects, &file)?.scan(&["dataset", "number", "row"], None, |batch| {
            let (dataset, number) = (batch.column::<Int64Array>("dataset")?, batch.column::<Int64Array>("number")?);
            let json = batch.text("row")?;
            for row in batch.rows() {
                let whole =
                    serde_json::from_str(json(row).unwrap_or_default()).map_err(|error| batch.damaged(&error))?;
                let rows = usize::try_from(dataset.value(row)).ok().and_then(|index| datasets.get_mut(index));
                let rows = rows.ok_or_else(|| batch.damaged(&"a row belongs to no dataset"))?;
                rows.push(tasks::stored_row(whole, usize::try_from(number.value(row)).unwrap_or(0)));
            }
            Ok(())
        })?;
        Ok(datasets)
    }

    /// Reads every table, to find any damage.
    pub(crate) fn verify(&self, objects: &Objects) -> Result<()> {
        self.rows(objects).and_then(|_| Tasks::load(objects, self)).map(drop)
    }

    /// Deletes the tables of earlier generations, if this one has been in force since before `cutoff`.
    pub(crate) fn sweep(&self, objects: &Objects, cutoff: i64) -> Result<()> {
        let mut files = objects.list(&objects.path("catalog"))?;
        let is_known = |file| generation_of(file).is_none_or(|generation| generation <= self.generation);
        if !files.iter().all(|file| is_known(file) && file.last_modified.timestamp_micros() <= cutoff) {
            return Ok(());
        }
        let stem =
            |file: &ObjectMeta| Some(file.location.filename()?.strip_suffix(".parquet")?.split_once('.')?.0.to_owned());
        files.retain(|file| stem(file).is_some_and(|stem| stem != self.stem));
        files.iter().try_for_each(|file| objects.delete(&file.location))
    }

    /// The next generation, as far as rules and grammars go.
    pub(crate) fn with_settings(&self, change: &Change) -> Self {
        let mut next = Self { generation: self.generation + 1, ..self.clone() };
        next.rules = change.rules.clone().or(next.rules);
        next.grammars.extend(change.grammars.clone());
        next
    }

    /// The next generation, or none if `change` is already in force. Writes nothing.
    pub(crate) fn draft(&self, objects: Option<&Objects>, change: &Change) -> Result<Option<Draft>> {
        let mut next = self.with_settings(change);
        let texts = |catalog: &Self| -> Vec<String> {
            catalog.rules.iter().chain(catalog.grammars.values()).map(|setting| setting.toml.clone()).collect()
        };

        let same = |old: &DatasetInfo, new: &Dataset| old.digest == new.digest && old.split == new.split;
        let adds = change.datasets.iter().any(|new| !self.datasets.iter().any(|old| same(old, new)));
        let drops = change.replace && self.datasets.iter().any(|old| !change.datasets.iter().any(|new| same(old, new)));
        if !adds && !drops {
            return Ok((texts(&next) != texts(self)).then_some(Draft { catalog: next, tables: None }));
        }

        let stored = match objects {
            Some(objects) if !change.replace => self.rows(objects)?,
            _ => Vec::new(),
        };
        let mut datasets: Vec<_> = self.datasets.iter().cloned().zip(stored.iter().map(Vec::as_slice)).collect();
        for new in &change.datasets {
            datasets.retain(|(old, _)| !old.is_replaced_by(new));
            datasets.push((DatasetInfo::of(new), &new.tasks));
        }
        let (files, tasks) = tasks::encode(&datasets)?;
        next.datasets = datasets.into_iter().map(|(info, _)| info).collect();
        next.stem = SegmentId::after(0)?.to_string();
        next.sizes = files.iter().map(|(table, bytes)| ((*table).to_owned(), bytes.len() as u64)).collect();
        Ok(Some(Draft { catalog: next, tables: Some((files, tasks)) }))
    }
}

impl Draft {
    /// Writes the generation. Returns it and any new tasks, unless another writer was first.
    pub(crate) fn commit(self, objects: &Objects) -> Result<Option<(Catalog, Option<Tasks>)>> {
        let (files, tasks) = self.tables.unzip();
        let located = |(table, bytes)| Some((self.catalog.file(objects, table)?.location, bytes));
        objects.create_all(files.into_iter().flatten().filter_map(located))?;
        let json = serde_json::to_vec_pretty(&self.catalog).map_err(StoreError::internal)?;
        let path = objects.path(&format!("catalog/{:08}.json", self.catalog.generation));
        Ok(objects.create(&path, json.into())?.then_some((self.catalog, tasks)))
    }
}

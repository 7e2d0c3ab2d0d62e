//! The datasets, rules and grammars that a store's rows are derived under.

mod cells;
mod dataset;
mod merged;
mod slots;
mod task_reader;
mod texts;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use testsift_grade::Rules;
use testsift_parse::{Grammar, Reader};
use testsift_source::{DatasetFiles, digest64};

pub use self::dataset::DatasetInfo;
use self::dataset::DatasetWriter;
pub(crate) use self::dataset::{ExpectedTable, FOLDER, RowsTable, StoredDataset};
pub(crate) use self::merged::{GoldFilesTable, TasksTable};
pub use self::task_reader::{TaskReader, Tasks};
use crate::Store;
use crate::error::{Result, StoreError};
use crate::manifest::{Basis, Manifest, NewFile, StoredFile};
use crate::objects::Objects;
use crate::schema::CODE;
use crate::table_reader::TableReader;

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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Catalog {
    pub(crate) datasets: Vec<StoredDataset>,
    /// One row per instance, merged from the datasets. None also after a repair, until it is made again.
    pub(crate) tasks: Option<StoredFile>,
    /// The files of each instance's gold patch, made along with that.
    pub(crate) gold_files: Option<StoredFile>,
    /// The release that wrote those files, which hold how it reads each name.
    pub(crate) code: String,
    pub(crate) rules: Option<Setting>,
    /// By the name of the runner.
    pub(crate) grammars: BTreeMap<String, Setting>,
}

/// What an ingest asks of the catalog.
#[derive(Default)]
pub(crate) struct Change {
    pub(crate) datasets: Vec<DatasetFiles>,
    /// Drops the stored datasets that are not among `datasets`.
    pub(crate) replace: bool,
    pub(crate) rules: Option<Setting>,
    pub(crate) grammars: BTreeMap<String, Setting>,
}

/// A catalog that is checked and encoded, and not yet written.
pub(crate) struct Draft {
    before: Catalog,
    after: Catalog,
    files: Vec<NewFile>,
    pub(crate) warnings: Vec<String>,
}

/// Where a dataset of the next catalog comes from.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Stored(&'a StoredDataset),
    Given(&'a DatasetFiles),
}

impl Entry<'_> {
    /// Its source, split and digest.
    fn key(&self) -> (&str, Option<&str>, &str) {
        match self {
            Self::Stored(StoredDataset { info, .. }) => (&info.source, info.split.as_deref(), &info.digest),
            Self::Given(files) => (&files.source, files.split.as_deref(), &files.digest),
        }
    }

    fn has_content_of(&self, other: &Self) -> bool {
        (self.key().1, self.key().2) == (other.key().1, other.key().2)
    }

    /// A source that was read whole shares its place with each of its splits.
    fn has_place_of(&self, other: &Self) -> bool {
        self.key().0 == other.key().0 && self.key().1.zip(other.key().1).is_none_or(|(a, b)| a == b)
    }
}

impl Catalog {
    /// The instances of each dataset, by its name.
    pub(crate) fn members(&self, objects: &Objects) -> Result<BTreeMap<String, BTreeSet<String>>> {
        let mut members = BTreeMap::<_, BTreeSet<_>>::new();
        let Some(file) = &self.tasks else { return Ok(members) };
        TableReader::open_checked(objects, file)?.scan(&["instance_id", "datasets"], |batch| {
            let (instance_id, datasets) = (batch.text("instance_id")?, batch.text("datasets")?);
            for (id, names) in batch.rows().filter_map(|at| instance_id(at).zip(datasets(at))) {
                names.split(',').for_each(|name| _ = members.entry(name.to_owned()).or_default().insert(id.to_owned()));
            }
            Ok(())
        })?;
        Ok(members)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &StoredFile> {
        self.datasets
            .iter()
            .flat_map(|dataset| [&dataset.rows, &dataset.lists])
            .chain(&self.tasks)
            .chain(&self.gold_files)
    }

    pub(crate) fn basis(&self) -> Basis {
        let rules = self.rules.as_ref().map(|rules| ["rules", &rules.toml]);
        let texts = rules.into_iter().flatten().chain(self.grammars.values().map(|grammar| &*grammar.toml));
        let tasks = self.tasks.as_ref().and_then(StoredFile::id);
        Basis { code: CODE.clone(), settings: digest64(texts.map(str::as_bytes)), tasks }
    }

    pub(crate) fn rules(&self) -> Result<Rules> {
        self.rules.as_ref().map_or_else(|| Ok(Rules::builtin()), Setting::rules)
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        self.grammars.values().try_fold(Reader::new(), |reader, setting| Ok(reader.with_grammar(setting.grammar()?)))
    }

    /// The next catalog, as far as rules and grammars go.
    pub(crate) fn with_settings(&self, change: &Change) -> Self {
        let mut next = self.clone();
        next.rules = change.rules.clone().or(next.rules);
        next.grammars.extend(change.grammars.clone());
        next
    }

    /// The next catalog. Writes nothing, and needs `objects` only if this one has datasets.
    pub(crate) fn draft(&self, objects: Option<&Objects>, change: &Change) -> Result<Draft> {
        let mut draft =
            Draft { before: self.clone(), after: self.with_settings(change), files: Vec::new(), warnings: Vec::new() };
        let given = || change.datasets.iter().map(Entry::Given);
        let mut entries: Vec<_> = self.datasets.iter().map(Entry::Stored).collect();
        entries.retain(|old| !change.replace || given().any(|new| new.has_content_of(old)));
        for new in given() {
            if !entries.iter().any(|old| old.has_content_of(&new)) {
                entries.retain(|old| !old.has_place_of(&new));
                entries.push(new);
            }
        }
        let is_current = self.code == *CODE;
        let is_kept = |entry: &Entry<'_>| is_current && matches!(entry, Entry::Stored(_));
        if entries.len() == self.datasets.len()
            && entries.iter().all(is_kept)
            && self.tasks.is_none() == entries.is_empty()
        {
            return Ok(draft);
        }

        let objects = || objects.ok_or_else(|| StoreError::internal("a store that has datasets does not exist"));
        let encoded = entries.par_iter().map(|entry| match *entry {
            Entry::Stored(old) if is_current => Ok((old.clone(), Vec::new(), Vec::new())),
            Entry::Stored(old) => {
                let mut writer = DatasetWriter::new()?;
                old.for_each_row(objects()?, |row| writer.add(row, None))?;
                writer.finish(old.info.clone()).map(|(dataset, files)| (dataset, files, Vec::new()))
            }
            Entry::Given(files) => {
                let mut writer = DatasetWriter::new()?;
                let warnings = files.for_each_task(|row, lists| writer.add(row, Some(lists)))?;
                writer.finish(DatasetInfo::of(files)).map(|(dataset, files)| (dataset, files, warnings))
            }
        });
        let mut datasets = Vec::<StoredDataset>::new();
        for encoded in encoded.collect::<Vec<Result<_>>>() {
            let (mut dataset, files, warnings) = encoded?;
            dataset.info.rename_unlike(datasets.iter().map(|other| &other.info));
            datasets.push(dataset);
            draft.files.extend(files);
            draft.warnings.extend(warnings);
        }
        let open = |dataset: &StoredDataset| match draft.files.iter().find(|new| new.file == dataset.rows) {
            Some(new) => TableReader::of_bytes(new.file.path.clone(), new.bytes.clone()),
            None => TableReader::open(objects()?, &dataset.rows),
        };
        let tasks = (!datasets.is_empty()).then(|| merged::merge(&mut datasets, open)).transpose()?;
        [draft.after.tasks, draft.after.gold_files] = [0, 1].map(|at| tasks.as_ref().map(|new| new[at].file.clone()));
        draft.after.datasets = datasets;
        draft.after.code = CODE.clone();
        draft.files.extend(tasks.into_iter().flatten());
        Ok(draft)
    }
}

impl Draft {
    /// Commits the catalog. If another writer changed it first, makes `change` again on top of theirs.
    pub(crate) fn commit(mut self, store: &Store, change: &Change) -> Result<Manifest> {
        loop {
            // From here on, a release that reads only format 1 would miss what is written.
            store.mark_format()?;
            NewFile::write_all(&store.objects, &self.files)?;
            let manifest = store.commit(|manifest| {
                if manifest.catalog == self.before {
                    manifest.catalog = self.after.clone();
                }
                Ok(())
            })?;
            if manifest.catalog == self.after {
                return Ok(manifest);
            }
            self = manifest.catalog.draft(Some(&store.objects), change)?;
        }
    }
}

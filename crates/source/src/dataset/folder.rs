//! Finds the files of one split in a folder, or in a listing of a Hub repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::card::Card;
use super::{Content, DatasetError, file, harbor, repository};

pub(super) const DEFAULT_SPLIT: &str = "test";
const USUAL_SPLITS: [&str; 5] = ["test", "dev", "train", "validation", "valid"];
/// Best first: a folder often holds one dataset in several formats.
const FORMATS: [&str; 8] = ["parquet", "arrow", "feather", "jsonl", "ndjson", "json", "csv", "tsv"];
const COLUMNAR_FORMATS: usize = 3;
const COMPRESSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];
/// What `datasets` never takes for data.
const DESCRIPTIONS: [&str; 4] = ["config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"];
/// Enough for `config/split/0000.parquet` under `data/`, without searching a whole disk.
const MAX_DEPTH: usize = 4;

/// `dataset_dict.json`, which `DatasetDict.save_to_disk` writes.
#[derive(Deserialize)]
struct SavedSplits {
    splits: Vec<String>,
}

/// `state.json`, which `Dataset.save_to_disk` writes. Other Arrow files beside it are caches.
#[derive(Deserialize)]
struct SavedSplit {
    #[serde(rename = "_data_files")]
    files: Vec<SavedFile>,
    #[serde(rename = "_split")]
    split: Option<String>,
}

#[derive(Deserialize)]
struct SavedFile {
    filename: String,
}

pub(super) fn read(folder: &Path, wanted: Option<&str>) -> Result<Content, DatasetError> {
    let name = folder.display().to_string();
    if let Some(tasks) = repository::task_folders(folder) {
        return repository::read(folder, &tasks, wanted);
    }
    if folder.join("dataset_dict.json").is_file() {
        let SavedSplits { splits } = read_json(&folder.join("dataset_dict.json"))?;
        let split = choose_split(&name, splits.iter().map(String::as_str).collect(), wanted)?;
        let content = read_saved(&folder.join(split))?;
        return Ok(Content { split: Some(split.to_owned()), ..content });
    }
    if folder.join("state.json").is_file() && folder.join("dataset_info.json").is_file() {
        let content = read_saved(folder)?;
        if let Some(split) = &content.split {
            choose_split(&name, [split.as_str()].into(), wanted)?;
        }
        return Ok(content);
    }
    if let Some(tasks) = harbor::task_folders(folder) {
        return harbor::read(folder, &tasks);
    }
    let paths = list(folder)?;
    match Card::in_folder(folder)?.and_then(|card| card.narrowed_to(&paths)) {
        Some(card) => card.choose(&name, &paths, wanted)?.read(folder),
        None => Selection::choose(&name, &paths, wanted)?.read(folder),
    }
}

fn read_saved(folder: &Path) -> Result<Content, DatasetError> {
    let SavedSplit { files, split } = read_json(&folder.join("state.json"))?;
    Selection { files: files.into_iter().map(|file| file.filename).collect(), split }.read(folder)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, DatasetError> {
    serde_json::from_slice(&file::bytes(path)?)
        .map_err(|error| DatasetError::damaged(&path.display().to_string(), format!("{error}; save the dataset again")))
}

/// The files under a folder, as relative paths with `/`.
pub(super) fn list(folder: &Path) -> Result<Vec<String>, DatasetError> {
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(folder).min_depth(1).max_depth(MAX_DEPTH).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A broken link is listed, and is an error only if it is one of the shards.
            Err(ref error) if let Some(link) = error.path().filter(|path| path.is_symlink()) => link.to_owned(),
            Err(error) => return Err(DatasetError::read(folder, error.into())),
        };
        let parts = path.strip_prefix(folder).unwrap_or(&path).iter().map(|part| part.to_string_lossy());
        files.push(parts.collect::<Vec<_>>().join("/"));
    }
    Ok(files)
}

/// The wanted split; by default `test`, or else the only one.
pub(super) fn choose_split<'a>(
    name: &str,
    found: BTreeSet<&'a str>,
    wanted: Option<&str>,
) -> Result<&'a str, DatasetError> {
    let only = found.first().filter(|_| wanted.is_none() && found.len() == 1);
    let wanted = wanted.unwrap_or(DEFAULT_SPLIT);
    found.get(wanted).or(only).copied().ok_or_else(|| DatasetError::no_split(name, wanted, found.iter().copied()))
}

/// The files that make up one split.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Selection {
    pub(super) files: Vec<String>,
    pub(super) split: Option<String>,
}

impl Selection {
    /// Picks from relative paths by the naming conventions of `datasets`, and checks that no shard is missing.
    pub(super) fn choose(name: &str, paths: &[String], wanted: Option<&str>) -> Result<Selection, DatasetError> {
        let mut files: Vec<_> = paths.iter().filter_map(|path| DataFile::new(path, wanted)).collect();
        // Folders are full of JSON that is not a dataset, so text counts only when it is named for a split.
        files.retain(|file| file.format < COLUMNAR_FORMATS || file.split.is_some());
        Self::among(name, files, wanted)
    }

    /// The same where the files are known to be a dataset, so that a lone `tasks.jsonl` counts too.
    pub(super) fn in_dataset(name: &str, paths: &[String], wanted: Option<&str>) -> Result<Selection, DatasetError> {
        match Self::choose(name, paths, wanted) {
            Err(DatasetError::NoDataFiles { .. }) => {
                Self::among(name, paths.iter().filter_map(|path| DataFile::new(path, wanted)).collect(), wanted)
            }
            chosen => chosen,
        }
    }

    fn among(name: &str, mut files: Vec<DataFile<'_>>, wanted: Option<&str>) -> Result<Selection, DatasetError> {
        if files.iter().any(|file| file.path.starts_with("data/")) {
            files.retain(|file| file.path.starts_with("data/"));
        }
        let best = files.iter().map(|file| file.format).min();
        let best = best.ok_or_else(|| DatasetError::NoDataFiles { folder: name.to_owned() })?;
        files.retain(|file| file.format == best);

        let splits: BTreeSet<_> = files.iter().filter_map(|file| file.split).collect();
        let split = if splits.is_empty() { None } else { Some(choose_split(name, splits, wanted)?) };
        if let (Some(split), None, Some(other)) = (split, wanted, files.iter().find(|file| file.split.is_none())) {
            let split = shlex::try_quote(split).unwrap_or_default();
            let problem = format!("`{}` belongs to no split; name a file, or pass --split {split}", other.path);
            return Err(DatasetError::damaged(name, problem));
        }
        files.retain(|file| file.split == split);
        Self::of(name, files.into_iter().map(|file| file.path).collect(), split.map(str::to_owned))
    }

    /// These files, if no shard is missing among them.
    pub(super) fn of(name: &str, files: BTreeSet<&str>, split: Option<String>) -> Result<Selection, DatasetError> {
        let mut shards: BTreeMap<_, usize> = BTreeMap::new();
        for set in files.iter().filter_map(|file| shard_set(stem_and_format(file)?.0)) {
            *shards.entry(set).or_default() += 1;
        }
        if let Some(((prefix, total), found)) = shards.into_iter().find(|((_, total), found)| found < total) {
            let problem = format!("it has {found} of the {total} shards `{prefix}-*`; fetch the rest");
            return Err(DatasetError::damaged(name, problem));
        }
        Ok(Selection { files: files.into_iter().map(str::to_owned).collect(), split })
    }

    pub(super) fn read(self, folder: &Path) -> Result<Content, DatasetError> {
        let mut content = Content { split: self.split, ..Content::default() };
        self.files.iter().try_for_each(|file| content.add_file(&folder.join(file)))?;
        Ok(content)
    }
}

/// What a path says about its file.
struct DataFile<'a> {
    path: &'a str,
    format: usize,
    split: Option<&'a str>,
}

impl<'a> DataFile<'a> {
    fn new(path: &'a str, wanted: Option<&str>) -> Option<Self> {
        let (stem, format) = stem_and_format(path).filter(|_| may_hold_rows(path))?;
        let shard_set = shard_set(stem);
        let stem = shard_set.map_or(stem, |(prefix, _)| prefix);
        let (folders, name) = stem.rsplit_once('/').unwrap_or(("", stem));
        if name.starts_with(['.', '_']) || name.starts_with("cache-") {
            return None;
        }
        let is_split = |word: &&str| USUAL_SPLITS.contains(word) || Some(*word) == wanted;
        // `push_to_hub` names shards after their split, whatever it is called.
        let pushed = Some(name).filter(|name| shard_set.is_some() && folders == "data" && *name != "data");
        let words = [name].into_iter().chain(name.rsplit(['-', '.'])).chain(folders.rsplit('/'));
        let split = pushed.or_else(|| words.chain(name.rsplit('_').take(1)).find(is_split));
        Some(DataFile { path, format, split })
    }
}

/// Whether a path is that of a data file, and not of one that describes the dataset.
pub(super) fn may_hold_rows(path: &str) -> bool {
    stem_and_format(path).is_some() && !path.rsplit('/').take(1).any(|name| DESCRIPTIONS.contains(&name))
}

/// Whether a file's name says how many shards there are.
pub(super) fn is_numbered_shard(path: &str) -> bool {
    stem_and_format(path).and_then(|(stem, _)| shard_set(stem)).is_some()
}

/// For `data/test-00001-of-00003`, `data/test` and 3.
fn shard_set(stem: &str) -> Option<(&str, usize)> {
    let (before, after) = stem.rsplit_once("-of-")?;
    let (prefix, index) = before.rsplit_once('-')?;
    index.parse::<usize>().ok()?;
    Some((prefix, after.split('-').next()?.parse().ok()?))
}

/// For `tasks.jsonl.gz`, `tasks` and the rank of JSON Lines. `None` if the name is not that of a data file.
pub(super) fn stem_and_format(name: &str) -> Option<(&str, usize)> {
    let position = |extensions: &[&str], found: &str| extensions.iter().position(|e| e.eq_ignore_ascii_case(found));
    let (mut stem, mut extension) = name.rsplit_once('.')?;
    if position(&COMPRESSIONS, extension).is_some() {
        (stem, extension) = stem.rsplit_once('.')?;
    }
    Some((stem, position(&FORMATS, extension)?))
}

//! A dataset's files, and the tasks in them one at a time.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::hub::{Hub, HubId};
use super::{Content, DatasetError, ListDigests, Place, TaskRow, folder, row};

/// A dataset whose files have been found. Its tasks are never all in memory.
#[derive(Debug)]
pub struct DatasetFiles {
    /// A short name, such as `SWE-bench_Verified`.
    pub name: String,
    /// The absolute path, or the id on the Hugging Face Hub.
    pub source: String,
    /// The split that is read, where the source has splits.
    pub split: Option<String>,
    /// BLAKE3 of the content, in hex. For one file, it is what `b3sum` prints.
    pub digest: String,
    content: Content,
}

impl DatasetFiles {
    /// Opens whatever [`Dataset::load`](super::Dataset::load) takes.
    pub fn open(source: &str, split: Option<&str>) -> Result<Self, DatasetError> {
        Self::open_with(source, split, &Hub::from_environment(|name| std::env::var(name).ok()))
    }

    /// Takes the content of one file. `source` names it in messages.
    pub fn from_bytes(source: &str, bytes: Vec<u8>) -> Self {
        let mut content = Content::default();
        content.add(source, bytes);
        Self::new(content, short_name(source), source.to_owned())
    }

    fn new(content: Content, name: String, source: String) -> Self {
        let digest = content.hasher.finalize().to_hex().to_string();
        Self { name, source, split: content.split.clone(), digest, content }
    }

    pub(super) fn open_with(source: &str, split: Option<&str>, hub: &Hub) -> Result<Self, DatasetError> {
        let from_hub = |id: HubId| Self::new(hub.read(&id, split)?, id.name().to_owned(), id.to_string()).choose(split);
        let path = Path::new(source);
        let mut content = Content::default();
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => match (folder::read(path, split), HubId::from_alias(source)) {
                // A folder of logs is often called `verified` too.
                (Err(DatasetError::NoDataFiles { .. }), Some(id)) => return from_hub(id),
                (read, _) => content = read?,
            },
            Ok(_) => content.add_file(path)?,
            Err(error) => {
                return match HubId::parse(source) {
                    Some(id) => from_hub(id),
                    None if error.kind() == std::io::ErrorKind::NotFound => {
                        Err(DatasetError::NotFound { name: source.to_owned() })
                    }
                    None => Err(DatasetError::read(path, error)),
                };
            }
        }
        // Not the canonical path: in the Hugging Face cache, a link's target is named by its hash.
        let absolute = std::path::absolute(path).map_err(|error| DatasetError::read(path, error))?;
        let absolute = absolute.components().collect::<std::path::PathBuf>().display().to_string();
        Self::new(content, short_name(&absolute), absolute).choose(split)
    }

    /// Chooses among the splits that the rows name, where no file is named for one. The default is `test`.
    pub fn choose(mut self, wanted: Option<&str>) -> Result<Self, DatasetError> {
        if self.split.is_some() {
            return Ok(self);
        }
        let (mut found, mut unnamed) = (BTreeMap::<String, usize>::new(), 0);
        let counted = self.content.for_each_batch(|_, records| {
            for (_, record) in &records {
                match row::split(&record.cells) {
                    Some(split) => *found.entry(split.to_lowercase()).or_default() += 1,
                    None => unnamed += 1,
                }
            }
            // Most datasets have no such column, and are spared a second reading.
            if found.is_empty() && unnamed > 0 && wanted.is_none() { Err(None) } else { Ok(()) }
        });
        counted.or_else(|error: Option<DatasetError>| error.map_or(Ok(()), Err))?;

        let (source, warnings) = (&self.source, &mut self.content.warnings);
        match (wanted, found.len()) {
            (None, 0 | 1) => return Ok(self),
            (Some(wanted), 0) => {
                warnings.push(format!("`{source}` has no splits, so all of it is read, not only `{wanted}`"))
            }
            _ => {
                let (splits, wanted) = (found.keys().map(String::as_str).collect(), wanted.map(str::to_lowercase));
                let split = folder::choose_split(source, splits, wanted.as_deref())?;
                if wanted.is_none() {
                    let others: Vec<_> = found.keys().map(String::as_str).filter(|other| *other != split).collect();
                    let others = others.join(", ");
                    warnings.push(format!(
                        "only the split `{split}` of `{source}` is read; --split chooses another: {others}"
                    ));
                }
                if unnamed > 0 {
                    warnings.push(format!("`{source}` has rows that name no split ({unnamed}), and they are left out"));
                }
                self.split = Some(split.to_owned());
            }
        }
        Ok(self)
    }

    /// Takes away what the user should know of how the files were chosen, whether or not their rows are then read.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.content.warnings)
    }

    /// Hands each instance's first row to `visit`, in order, and returns what the user should know.
    ///
    /// A second row of an instance is refused if it disagrees with the first.
    pub fn for_each_task<E: From<DatasetError>>(
        &self,
        mut visit: impl FnMut(TaskRow, ListDigests) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        let only = self.split.as_deref().filter(|_| self.content.split.is_none());
        let (mut firsts, mut doubts) = (HashMap::default(), IndexMap::<&str, Mentions>::new());
        let mut lacks_lists = None;
        self.content.for_each_batch(|file, mut records| {
            records.retain(|(_, record)| {
                only.is_none() || row::split(&record.cells).map(str::to_lowercase).as_deref() == only
            });
            // The first row decides, so that a later one which was cut short is still refused.
            lacks_lists = lacks_lists.or(records.first().map(|(_, record)| row::is_metadata(&record.cells)));
            let read = records.into_par_iter().map(|(row, record)| {
                let row = row::read(Place { file, row, line: record.line }, record.cells, lacks_lists == Some(true))?;
                Ok((ListDigests::of(&row.task.task), row))
            });
            // Collected before `?`, so that the first bad row is the one reported.
            for read in read.collect::<Vec<Result<_, DatasetError>>>() {
                let (lists, row::Row { place, instance_id, task, doubts: its_doubts }) = read?;
                let parser = task.task.log_parser().map(str::to_owned);
                let mut mention = |doubt| doubts.entry(doubt).or_default().add(&instance_id, place.row);
                match firsts.entry(instance_id.clone()) {
                    Entry::Vacant(unseen) => {
                        unseen.insert((place, lists, parser));
                        its_doubts.into_iter().for_each(mention);
                        visit(task, lists)?;
                    }
                    Entry::Occupied(seen) => {
                        let (first, first_lists, first_parser) = seen.get();
                        let parsers = (*first_parser != parser).then_some(row::LOG_PARSER);
                        if let Some(column) = first_lists.difference(lists).or(parsers) {
                            let (first, second) = (first.to_string(), place.to_string());
                            return Err(DatasetError::Conflict { instance: instance_id, column, first, second }.into());
                        }
                        mention("an instance comes again with the same lists, and counts once");
                    }
                }
            }
            Ok::<_, E>(())
        })?;
        if firsts.is_empty() && !self.content.may_be_empty {
            return Err(DatasetError::damaged(&self.source, "it has no rows").into());
        }
        let doubts = doubts.iter().map(|(doubt, mentions)| format!("`{}`: {doubt} ({mentions})", self.source));
        Ok(self.content.warnings.iter().cloned().chain(doubts).collect())
    }
}

/// The rows that raise one doubt: the first few, and a count of the rest.
#[derive(Default)]
struct Mentions {
    shown: Vec<String>,
    more: usize,
}

impl Mentions {
    fn add(&mut self, instance_id: &str, row: usize) {
        if self.shown.len() < 3 { self.shown.push(format!("{instance_id} in row {row}")) } else { self.more += 1 }
    }
}

impl std::fmt::Display for Mentions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.shown.join(", "))?;
        if self.more > 0 { write!(f, " and {} more", self.more) } else { Ok(()) }
    }
}

/// The last part of a path or URL, without the extensions that say how it is saved.
fn short_name(source: &str) -> String {
    let last = source.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(source);
    folder::stem_and_format(last).map_or(last, |(stem, _)| stem).to_owned()
}

//! The store at one commit: every file that counts, and which rows in them are live.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use object_store::ObjectMeta;
use rangemap::RangeSet;
use serde::{Deserialize, Serialize};
use testsift_source::Archive;

use crate::catalog::Catalog;
use crate::coverage::Coverage;
use crate::error::{Result, StoreError};
use crate::id::{FileId, now};
use crate::objects::Objects;
use crate::phase::RunPhases;

/// Some rows of a segment or a dataset, by their number from 0.
pub(crate) type Rows = RangeSet<u32>;

pub(crate) fn rows_of(numbers: impl IntoIterator<Item = u32>) -> Rows {
    numbers.into_iter().map(|row| row..row + 1).collect()
}

pub(crate) fn each_row(rows: &Rows) -> impl Iterator<Item = u32> {
    rows.iter().cloned().flatten()
}

pub(crate) fn count(rows: &Rows) -> usize {
    rows.iter().map(ExactSizeIterator::len).sum()
}

pub(crate) fn without(rows: &Rows, others: &Rows) -> Rows {
    rows.iter().flat_map(|range| others.gaps(range)).collect()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    /// The commit's number, from 1. It is 0 for a store that has had none.
    #[serde(skip)]
    pub(crate) number: u64,
    pub(crate) catalog: Catalog,
    pub(crate) segments: Vec<Segment>,
    pub(crate) phases: RunPhases,
    pub(crate) coverage: Coverage,
    /// The archives and files of rollouts whose attempts are all stored, by path.
    pub(crate) archives: BTreeMap<String, Archive>,
    /// The files that were read besides the attempts' own: datasets, predictions, summaries, rules and grammars.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) sources: BTreeSet<String>,
    /// What `remove` was given, for the runs whose logs some file may still hold.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unpurged: BTreeSet<String>,
    /// Files that no longer count, and since when. A query that began earlier may still be reading them.
    pub(crate) retired: BTreeMap<FileId, i64>,
    /// When files that never got to count were last looked for.
    pub(crate) swept_at: i64,
}

/// Attempts that were written together. Each attempt is live in one segment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Segment {
    pub(crate) id: FileId,
    pub(crate) inputs: StoredFile,
    /// None after a repair, until the segment is written again.
    pub(crate) index: Option<StoredFile>,
    /// Whether those two are the `texts` and `attempts` files of format 1.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_format_1: bool,
    /// How many attempts it was written with.
    pub(crate) rows: u32,
    pub(crate) live: Rows,
    pub(crate) bounds: Bounds,
    /// Each live attempt's derived rows are in one of these.
    pub(crate) layers: Vec<Layer>,
}

/// The derived rows of some of a segment's attempts. An attempt has the same row number in both.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub(crate) id: FileId,
    pub(crate) basis: Basis,
    /// By the name of the table.
    pub(crate) files: BTreeMap<String, StoredFile>,
    pub(crate) written: Rows,
    pub(crate) live: Rows,
    /// Those of its runs that the datasets were taken to cover.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) covered_runs: BTreeSet<String>,
}

/// What derived rows depend on, besides their attempt's inputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Basis {
    /// The release, and a digest of its columns.
    pub(crate) code: String,
    /// A digest of the user's rules and grammars.
    pub(crate) settings: i64,
    /// Changes when any task does. Each attempt's row has the digest of its own.
    pub(crate) tasks: Option<FileId>,
}

/// The least and the greatest of some labels, which spare reading a segment that cannot have an attempt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub(crate) runs: Span,
    pub(crate) instances: Span,
    pub(crate) folders: Span,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Span(Option<(String, String)>);

impl Span {
    pub(crate) fn widen(&mut self, text: &str) {
        let (least, greatest) = self.0.get_or_insert_with(|| (text.to_owned(), text.to_owned()));
        if text < least.as_str() {
            text.clone_into(least);
        } else if text > greatest.as_str() {
            text.clone_into(greatest);
        }
    }

    pub(crate) fn holds(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|(least, greatest)| (least.as_str()..=greatest).contains(&text))
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.0.as_ref().zip(other.0.as_ref()).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
    }
}

/// A file of the store, as it was written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    /// Below the store's folder.
    pub(crate) path: String,
    pub(crate) size: u64,
    /// BLAKE3, in hex. Format 1 did not record it for every file.
    pub(crate) digest: Option<String>,
}

/// A file that is yet to be written.
#[derive(Debug, Clone)]
pub(crate) struct NewFile {
    pub(crate) file: StoredFile,
    pub(crate) bytes: Bytes,
}

impl NewFile {
    pub(crate) fn new(folder: &str, id: FileId, table: &str, bytes: Bytes) -> Self {
        let (path, digest) = (format!("{folder}/{id}.{table}.parquet"), blake3::hash(&bytes).to_hex().to_string());
        Self { file: StoredFile { path, size: bytes.len() as u64, digest: Some(digest) }, bytes }
    }

    pub(crate) fn write_all(objects: &Objects, files: &[Self]) -> Result<()> {
        objects.create_all(files.iter().map(|new| (objects.path(&new.file.path), new.bytes.clone())))
    }
}

impl StoredFile {
    pub(crate) fn id(&self) -> Option<FileId> {
        FileId::of(&self.path).map(|(id, _)| id)
    }

    pub(crate) fn meta(&self, objects: &Objects) -> ObjectMeta {
        let location = objects.path(&self.path);
        ObjectMeta { location, size: self.size, last_modified: Default::default(), e_tag: None, version: None }
    }

    /// The whole file, checked against its digest.
    pub(crate) fn read(&self, objects: &Objects) -> Result<Bytes> {
        let bytes = objects.get(&objects.path(&self.path))?;
        let differs = |digest: &String| blake3::hash(&bytes).to_hex().as_str() != digest;
        if bytes.len() as u64 != self.size || self.digest.as_ref().is_some_and(differs) {
            return Err(StoreError::damaged(objects, &self.path, "it is not the file that was written"));
        }
        Ok(bytes)
    }
}

impl Segment {
    /// Whether it must be written again before any attempt can be looked up in it.
    pub(crate) fn needs_rewriting(&self) -> bool {
        self.is_format_1 || self.index.is_none()
    }

    /// The live attempts that have no derived rows, as after a repair.
    pub(crate) fn underived(&self) -> Rows {
        self.layers.iter().fold(self.live.clone(), |rest, layer| without(&rest, &layer.live))
    }

    pub(crate) fn kill(&mut self, rows: &Rows) {
        self.live = without(&self.live, rows);
        self.layers.iter_mut().for_each(|layer| layer.live = without(&layer.live, rows));
    }

    /// Adds a layer, which takes the place of the others for its attempts.
    pub(crate) fn cover(&mut self, mut layer: Layer) {
        layer.live = layer.written.intersection(&self.live).collect();
        self.layers.iter_mut().for_each(|old| old.live = without(&old.live, &layer.live));
        self.layers.push(layer);
    }
}

impl Manifest {
    pub(crate) fn segment_mut(&mut self, id: FileId) -> Option<&mut Segment> {
        self.segments.iter_mut().find(|segment| segment.id == id)
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.segments.iter().flat_map(|segment| &segment.layers)
    }

    /// The ids of the files that count.
    pub(crate) fn file_ids(&self) -> impl Iterator<Item = FileId> {
        let segments = self.segments.iter().map(|segment| segment.id);
        segments.chain(self.layers().map(|layer| layer.id)).chain(self.catalog.files().filter_map(StoredFile::id))
    }

    /// Whether these files count, or once did.
    pub(crate) fn knows(&self, id: FileId) -> bool {
        self.retired.contains_key(&id) || self.file_ids().any(|known| known == id)
    }

    /// Drops what has no live row, and retires each file that counted `before`, or here, and no longer does.
    pub(crate) fn tidy(&mut self, before: &Self) {
        let counted: Vec<_> = before.file_ids().chain(self.file_ids()).collect();
        self.segments.retain(|segment| !segment.live.is_empty());
        self.segments.iter_mut().for_each(|segment| segment.layers.retain(|layer| !layer.live.is_empty()));
        let counting: foldhash::HashSet<_> = self.file_ids().collect();
        let time = now();
        self.retired.extend(counted.into_iter().filter(|id| !counting.contains(id)).map(|id| (id, time)));
    }
}

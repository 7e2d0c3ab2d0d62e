//! What the user gave: each attempt's labels and files.
//!
//! `inputs/<id>.parts.parquet` holds all of it, and is never written again for a new dataset, rule or release.
//! `inputs/<id>.index.parquet` repeats the labels, so that an attempt can be looked up without unpacking logs.

mod index;
mod parts;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use testsift_source::{Attempt, Budget, Labels, Parts, digest64};

use self::index::IndexTable;
pub(crate) use self::index::{Keys, labels_key};
use self::parts::PartsWriter;
use crate::error::{Result, StoreError};
use crate::format1;
use crate::id::{AttemptId, FileId};
use crate::manifest::{Bounds, NewFile, Rows, Segment, each_row, rows_of};
use crate::objects::Objects;
use crate::table_reader::TableReader;

pub(crate) const FOLDER: &str = "inputs";
pub(crate) const PARTS: &str = "parts";
/// The part that holds an [`Input`] as JSON.
const RECORD: &str = "";
/// The only other part of a later run of the tests in a log. It holds the number of the row that has the files.
const SHARED: &str = "=";

/// An attempt as it is stored. A new field needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Input {
    pub(crate) id: AttemptId,
    pub(crate) attempt: Attempt,
    /// Its labels by its layout alone. Where the attempt's differ, the user gave them.
    pub(crate) own_labels: Labels,
    /// A digest of where it was last found.
    pub(crate) location: i64,
    /// The end of that, which moving its run does not change.
    pub(crate) name: String,
    /// Changes when one of its files is touched. None if one could not be read, so that it is tried again.
    pub(crate) fingerprint: Option<i64>,
    /// The digest of each part but the trajectory, by name.
    pub(crate) digests: BTreeMap<String, i64>,
    /// Whether its patch is from predictions that the user named.
    pub(crate) patch_is_given: bool,
    /// Whether all that is known is that the task was submitted.
    pub(crate) is_only_submitted: bool,
    /// Which run of the tests it is, from 0, in a log that holds several.
    pub(crate) repeat: Option<u32>,
    /// When it was read, in microseconds since 1970.
    pub(crate) read_at: i64,
}

impl Input {
    pub(crate) fn location_of(path: &Path) -> i64 {
        digest64([path.as_os_str().as_encoded_bytes()])
    }

    pub(crate) fn digest_parts(&mut self) {
        let own = self.attempt.parts.iter().filter(|(name, _)| *name != Parts::TRAJECTORY);
        self.digests = own.map(|(name, bytes)| (name.to_owned(), digest64([bytes]))).collect();
    }

    /// Whether the two are runs of the tests in one log.
    fn shares_log_with(&self, other: &Self) -> bool {
        let (own, its) = (&self.attempt, &other.attempt);
        self.repeat.zip(other.repeat).is_some_and(|(own, its)| own != its)
            && (self.location, &own.labels) == (other.location, &its.labels)
            && own.parts == its.parts
    }

    pub(crate) fn digest(&self, part: &str) -> Option<i64> {
        self.digests.get(part).copied()
    }
}

impl Bounds {
    /// `path` may be the log's or its location's.
    pub(crate) fn widen(&mut self, path: &str, labels: [&Labels; 2]) {
        self.folders.widen(path.rsplit_once(['/', '\\']).map_or(path, |(folder, _)| folder));
        for Labels { run, instance_id, .. } in labels {
            self.runs.widen(run);
            self.instances.widen(instance_id.as_deref().unwrap_or_default());
        }
    }
}

/// Builds a segment's two files in memory.
pub(crate) struct InputWriter {
    pub(crate) id: FileId,
    pub(crate) rows: u32,
    parts: PartsWriter,
    index: IndexTable,
    bounds: Bounds,
    /// The last row that was written with its files, if later runs in its log may follow.
    repeated: Option<(u32, Parts)>,
}

impl InputWriter {
    pub(crate) fn new() -> Result<Self> {
        let (parts, index) = (PartsWriter::new()?, IndexTable::new()?);
        Ok(Self { id: FileId::new()?, rows: 0, parts, index, bounds: Bounds::default(), repeated: None })
    }

    /// Returns the attempt's row.
    pub(crate) fn add(&mut self, input: &Input) -> Result<u32> {
        let (slot, record) = (self.id.slot(self.rows), serde_json::to_string(input).map_err(StoreError::internal)?);
        let (own, files) = ([(RECORD, record.as_bytes())].into_iter(), &input.attempt.parts);
        if let Some((row, _)) = self.repeated.as_ref().filter(|(_, written)| written == files) {
            self.parts.add(slot, own.chain([(SHARED, &row.to_le_bytes()[..])]))?;
        } else {
            self.parts.add(slot, own.chain(files.iter()))?;
            self.repeated = input.repeat.map(|_| (self.rows, files.clone()));
        }
        self.index.push((slot, input, &input.id.to_string(), &record))?;
        self.bounds.widen(&input.attempt.path, [&input.attempt.labels, &input.own_labels]);
        self.rows += 1;
        Ok(self.rows - 1)
    }

    pub(crate) fn bytes_written(&self) -> usize {
        self.parts.bytes_written()
    }

    /// The segment, with no layer yet, and its files.
    pub(crate) fn finish(self) -> Result<(Segment, [NewFile; 2])> {
        let Self { id, rows, parts, index, bounds, .. } = self;
        let parts = NewFile::new(FOLDER, id, PARTS, parts.finish()?);
        let index = NewFile::new(FOLDER, id, "index", index.finish()?);
        let segment = Segment {
            id,
            inputs: parts.file.clone(),
            index: Some(index.file.clone()),
            is_format_1: false,
            rows,
            live: rows_of(0..rows),
            bounds,
            layers: Vec::new(),
        };
        Ok((segment, [parts, index]))
    }
}

impl Segment {
    /// One attempt's parts, from only the blocks that hold them.
    pub(crate) fn parts(&self, objects: &Objects, row: u32) -> Result<Parts> {
        let file = TableReader::open(objects, &self.inputs)?;
        let own = self.written_parts(&file, row)?;
        shared_row(&own).map_or(Ok(own), |row| self.written_parts(&file, row))
    }

    fn written_parts(&self, file: &TableReader, row: u32) -> Result<Parts> {
        let mut parts = Parts::default();
        parts::read(file, self.id, &rows_of([row]), |_, part, piece| {
            parts.entry(part.to_owned()).extend_from_slice(piece);
            Ok(())
        })?;
        parts.remove(RECORD);
        Ok(parts)
    }

    /// Like [`Self::for_each_input`], but the runs of the tests in one log come together, after their rows.
    pub(crate) fn for_each_log(
        &self,
        objects: &Objects,
        rows: &Rows,
        budget: &Budget,
        mut visit: impl FnMut(&[u32], &[Input]) -> Result<()>,
    ) -> Result<()> {
        let (mut held_rows, mut held) = (Vec::new(), Vec::<Input>::new());
        self.for_each_input(objects, rows, budget, |row, mut input| {
            match held.last() {
                // Format 2 has a copy of the log for each run.
                Some(last) if last.shares_log_with(&input) => input.attempt.parts = last.attempt.parts.clone(),
                Some(_) => visit(&std::mem::take(&mut held_rows), &std::mem::take(&mut held))?,
                None => {}
            }
            if input.repeat.is_none() {
                return visit(&[row], &[input]);
            }
            held_rows.push(row);
            held.push(input);
            Ok(())
        })?;
        if held.is_empty() { Ok(()) } else { visit(&held_rows, &held) }
    }

    /// Hands these attempts to `visit` with their parts, one at a time and in order.
    pub(crate) fn for_each_input(
        &self,
        objects: &Objects,
        rows: &Rows,
        budget: &Budget,
        mut visit: impl FnMut(u32, Input) -> Result<()>,
    ) -> Result<()> {
        let file = TableReader::open_checked(objects, &self.inputs)?;
        let mut old = if self.is_format_1 { format1::inputs(objects, self)? } else { BTreeMap::new() };
        let mut repeated: Option<(u32, Parts)> = None;
        let mut finish = |row, mut parts: Parts| {
            let mut input: Input = match parts.remove(RECORD) {
                Some(record) => serde_json::from_slice(&record).map_err(|error| file.damaged(error))?,
                None => old.remove(&row).ok_or_else(|| file.damaged("an attempt is missing from it"))?,
            };
            let owner = shared_row(&parts).unwrap_or(row);
            input.attempt.parts = match repeated.take() {
                Some((known, files)) if known == owner => files,
                _ if owner == row => parts,
                _ => self.written_parts(&file, owner)?,
            };
            repeated = (input.repeat.is_some() || owner != row).then(|| (owner, input.attempt.parts.clone()));
            if self.is_format_1 {
                input.digest_parts();
            }
            visit(row, input)
        };
        let (mut waiting, mut parts, mut claim) = (each_row(rows).peekable(), Parts::default(), budget.claim());
        parts::read(&file, self.id, rows, |row, part, piece| {
            while let Some(earlier) = waiting.next_if(|&earlier| earlier < row) {
                finish(earlier, std::mem::take(&mut parts))?;
                claim = budget.claim();
            }
            let bytes = parts.entry(part.to_owned());
            bytes.extend_from_slice(piece);
            claim.grow_to(bytes.len() as u64);
            Ok(())
        })?;
        waiting.try_for_each(|row| finish(row, std::mem::take(&mut parts)))
    }

    /// A segment for a `parts` file that no manifest names, and its attempts without their parts.
    pub(crate) fn recover(objects: &Objects, id: FileId, bytes: bytes::Bytes) -> Result<(Self, Vec<Input>)> {
        let NewFile { file, bytes } = NewFile::new(FOLDER, id, PARTS, bytes);
        let reader = TableReader::of_bytes(objects.locate(&objects.path(&file.path)), bytes)?;
        let mut records = BTreeMap::<u32, Vec<u8>>::new();
        parts::read(&reader, id, &Rows::from_iter(std::iter::once(0..u32::MAX)), |row, part, piece| {
            records.entry(row).or_default().extend_from_slice(if part == RECORD { piece } else { &[] });
            Ok(())
        })?;
        let inputs = records.values().map(|record| serde_json::from_slice(record).map_err(|why| reader.damaged(why)));
        let (inputs, live) = (inputs.collect::<Result<Vec<Input>>>()?, rows_of(records.into_keys()));
        let (rows, bounds, layers) = (inputs.len() as u32, Bounds::default(), Vec::new());
        Ok((Self { id, inputs: file, index: None, is_format_1: false, rows, live, bounds, layers }, inputs))
    }
}

/// The row that has an attempt's files, if that is another's.
fn shared_row(parts: &Parts) -> Option<u32> {
    Some(u32::from_le_bytes(parts.get(SHARED)?.try_into().ok()?))
}

//! Builds a segment in memory, with its inputs and a first layer of derived rows, and commits it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use crate::Store;
use crate::derivation::{Derivation, Derived};
use crate::derived::{LayerWriter, NewLayer};
use crate::error::Result;
use crate::id::{AttemptId, FileId};
use crate::inputs::{Input, InputWriter};
use crate::manifest::{Manifest, NewFile, Segment, rows_of};

/// A segment ends at this many attempts or compressed bytes, which bounds a worker's memory.
const MOST_ATTEMPTS: u32 = 4096;
const MOST_BYTES: usize = 16 << 20;

/// Where an attempt is stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub(crate) segment: FileId,
    pub(crate) row: u32,
    pub(crate) id: AttemptId,
}

/// Why an attempt is written.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// It was read from the user's files, and takes the place of these.
    Read { replaces: &'a [Place] },
    /// It is moved out of another segment, and counts only if it is still live there.
    Moved(Place),
}

pub(crate) struct SegmentWriter {
    inputs: InputWriter,
    layer: LayerWriter,
    changes: Changes,
}

/// What a segment's commit does to the others.
#[derive(Default)]
struct Changes {
    replaced: Vec<Place>,
    /// The attempts that were read, and those that they replace.
    ids: HashSet<AttemptId>,
    /// Each with its new row.
    moved: Vec<(Place, u32)>,
}

impl SegmentWriter {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { inputs: InputWriter::new()?, layer: LayerWriter::new()?, changes: Changes::default() })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.inputs.rows >= MOST_ATTEMPTS || self.inputs.bytes_written() + self.layer.bytes_written() >= MOST_BYTES
    }

    pub(crate) fn add(
        &mut self,
        input: &Input,
        origin: Origin<'_>,
        derived: &Derived<'_>,
        derivation: &Derivation,
    ) -> Result<()> {
        let row = self.inputs.add(input)?;
        match origin {
            Origin::Read { replaces } => {
                self.changes.replaced.extend(replaces);
                self.changes.ids.extend(replaces.iter().map(|place| place.id).chain([input.id]));
            }
            Origin::Moved(place) => self.changes.moved.push((place, row)),
        }
        self.layer.add(row, input, derived, derivation)
    }

    pub(crate) fn finish(self, derivation: &Derivation) -> Result<NewSegment> {
        let ((segment, files), mut layer) = (self.inputs.finish()?, self.layer.finish(derivation)?);
        layer.files.extend(files);
        Ok(NewSegment { segment, layer, changes: self.changes })
    }
}

/// The attempts in segments that a writer did not look at when it decided what is new, because others have
/// committed them since. The rest of the segments are here with no attempts.
pub(crate) struct ConcurrentCommits(Mutex<HashMap<FileId, Vec<(AttemptId, u32)>>>);

impl ConcurrentCommits {
    pub(crate) fn since(manifest: &Manifest) -> Self {
        Self(Mutex::new(manifest.segments.iter().map(|segment| (segment.id, Vec::new())).collect()))
    }
}

/// A segment that is ready to be written.
pub(crate) struct NewSegment {
    segment: Segment,
    layer: NewLayer,
    changes: Changes,
}

impl NewSegment {
    pub(crate) fn commit(self, store: &Store, concurrent: &ConcurrentCommits) -> Result<()> {
        NewFile::write_all(&store.objects, &self.layer.files)?;
        store.commit(|manifest| self.add_to(manifest, store, concurrent)).map(drop)
    }

    fn add_to(&self, manifest: &mut Manifest, store: &Store, concurrent: &ConcurrentCommits) -> Result<()> {
        let mut concurrent = concurrent.0.lock().unwrap_or_else(PoisonError::into_inner);
        concurrent.insert(self.segment.id, Vec::new());
        if manifest.knows(self.segment.id) {
            return Ok(());
        }
        let (mut new, mut dead) = (self.segment.clone(), BTreeMap::<FileId, Vec<u32>>::new());
        new.cover(self.layer.layer.clone());
        self.changes.replaced.iter().for_each(|place| dead.entry(place.segment).or_default().push(place.row));
        for (place, row) in &self.changes.moved {
            match manifest.segment_mut(place.segment).is_some_and(|old| old.live.contains(&place.row)) {
                true => dead.entry(place.segment).or_default().push(place.row),
                false => new.kill(&rows_of([*row])),
            }
        }
        for old in &mut manifest.segments {
            let mut rows = dead.remove(&old.id).unwrap_or_default();
            if !self.changes.ids.is_empty() {
                if let std::collections::hash_map::Entry::Vacant(unread) = concurrent.entry(old.id) {
                    unread.insert(old.ids(&store.objects)?);
                }
                rows.extend(
                    concurrent[&old.id].iter().filter(|(id, _)| self.changes.ids.contains(id)).map(|(_, row)| row),
                );
            }
            if !rows.is_empty() {
                old.kill(&rows_of(rows));
            }
        }
        manifest.segments.push(new);
        self.layer.doubt_runs(manifest);
        Ok(())
    }
}

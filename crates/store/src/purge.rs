//! Deletes the files of removed attempts, even on a disk that is full.
//!
//! Every change to a store starts by writing, so each step here first takes its room from files that are not needed:
//! retired ones, earlier commits, and at last derived rows, which are made again at the end. A stored log is never
//! deleted before its new copy is committed.

use std::time::Duration;

use testsift_source::{Budget, MAX_LOG_SIZE};

use crate::error::{Result, StoreError};
use crate::id::FileId;
use crate::inputs::{self, InputWriter};
use crate::manifest::{Layer, Manifest, NewFile, Segment, count};
use crate::{Store, commit, sweep};

pub(crate) struct Purge<'a> {
    store: &'a Store,
    /// Files with a later id are this purge's own.
    began: FileId,
}

pub(crate) fn has_dead_rows(segment: &Segment) -> bool {
    count(&segment.live) < segment.rows as usize
}

fn size(layer: &Layer) -> u64 {
    layer.files.values().map(|file| file.size).sum()
}

impl<'a> Purge<'a> {
    pub(crate) fn new(store: &'a Store) -> Result<Self> {
        Ok(Self { store, began: FileId::new()? })
    }

    /// Runs `step`, and again each time that it fills the disk, for as long as it gets further.
    pub(crate) fn with_room<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let (objects, mut failures) = (&self.store.objects, Vec::new());
        loop {
            match step() {
                Err(error) if error.is_full_disk() => {
                    let manifest = self.store.manifest()?;
                    self.make_room(&manifest)?;
                    let [_, copy] = commit::paths(manifest.number);
                    match failures.iter().filter(|&&number| number == manifest.number).count() {
                        0 => {}
                        // The next commit may need just the room of this one's copy.
                        1 if commit::read_file(objects, &commit::paths(manifest.number)[0]).is_ok() => {
                            objects.delete(&objects.path(&copy))?
                        }
                        _ => return Err(error),
                    }
                    failures.push(manifest.number);
                }
                done => return done,
            }
        }
    }

    /// Gives the latest commit its copy, which a full disk may have cost it.
    pub(crate) fn restore_copy(&self) -> Result<()> {
        let objects = &self.store.objects;
        let [first, copy] = commit::paths(self.store.manifest()?.number).map(|path| objects.path(&path));
        if objects.get(&copy).is_err() {
            objects.create(&copy, objects.get(&first)?)?;
        }
        Ok(())
    }

    /// Deletes all that the latest commit does not need, and writes nothing.
    fn make_room(&self, manifest: &Manifest) -> Result<()> {
        let objects = &self.store.objects;
        sweep::delete_partial(objects, Duration::ZERO);
        sweep::delete_due(objects, manifest, i64::MAX, i64::MAX)?;
        // A sweep spares logs that no commit names, but these are copies from a step that failed.
        for file in objects.list(&objects.path(inputs::FOLDER))? {
            if FileId::of(file.location.as_ref()).is_some_and(|(id, _)| id > self.began && !manifest.knows(id)) {
                objects.delete(&file.location)?;
            }
        }
        let earlier = commit::numbers(objects)?.into_iter().filter(|&number| number < manifest.number);
        earlier.flat_map(commit::paths).try_for_each(|path| objects.delete(&objects.path(&path)))
    }

    /// Writes each segment that has dead rows again, one at a time and with no derived rows, to need the least room.
    pub(crate) fn shrink_segments(&self) -> Result<()> {
        let mut due: Vec<_> = self.store.manifest()?.segments.into_iter().filter(has_dead_rows).collect();
        due.sort_by_key(|segment| segment.inputs.size * count(&segment.live) as u64 / u64::from(segment.rows));
        due.iter().try_for_each(|segment| self.shrink(segment))
    }

    fn shrink(&self, old: &Segment) -> Result<()> {
        let (store, mut writer) = (self.store, InputWriter::new()?);
        let budget = Budget::new(MAX_LOG_SIZE);
        store.mark_format()?;
        old.for_each_input(&store.objects, &old.live, &budget, |_, input| writer.add(&input).map(drop))?;
        let (new, files) = writer.finish()?;
        let replace = |manifest: &mut Manifest| {
            if let Some(segment) = manifest.segment_mut(old.id).filter(|segment| segment.live == old.live) {
                *segment = new.clone();
            }
            Ok(())
        };
        let write = || {
            if store.manifest()?.knows(new.id) {
                return Ok(());
            }
            NewFile::write_all(&store.objects, &files)?;
            store.commit(replace).map(drop)
        };
        match self.with_room(write) {
            Err(error) if error.is_full_disk() => {
                self.drop_layers(old.id, files.iter().map(|new| new.file.size).sum())?;
                self.with_room(write)?;
            }
            written => written?,
        }
        self.make_room(&store.manifest()?)
    }

    /// Frees `needed` bytes of derived rows, starting with those of the segment `first`.
    fn drop_layers(&self, first: FileId, needed: u64) -> Result<()> {
        let manifest = self.store.manifest()?;
        if manifest.layers().map(size).sum::<u64>() < needed {
            return Err(StoreError::NoRoomToPurge { needed });
        }
        let mut segments = Vec::from_iter(&manifest.segments);
        segments.sort_by_key(|segment| segment.id != first);
        let (mut freed, mut chosen) = (0, Vec::new());
        for segment in segments {
            if freed < needed {
                freed += segment.layers.iter().map(size).sum::<u64>();
                chosen.push(segment.id);
            }
        }
        let drop_them = |manifest: &mut Manifest| {
            manifest.segments.iter_mut().filter(|it| chosen.contains(&it.id)).for_each(|it| it.layers.clear());
            Ok(())
        };
        self.make_room(&self.with_room(|| self.store.commit(drop_them))?)
    }
}

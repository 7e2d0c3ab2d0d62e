//! Derives attempts on every core, each worker into segments of its own.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, sync_channel};

use crate::derivation::Derivation;
use crate::error::{Result, StoreError};
use crate::id::{AttemptId, FileId};
use crate::inputs::Input;
use crate::segment::{ConcurrentCommits, NewSegment, Origin, Place, SegmentWriter};
use crate::{Progress, Store};

pub(crate) struct Workers<'a> {
    pub(crate) store: &'a Store,
    pub(crate) derivation: &'a Derivation,
    pub(crate) progress: &'a Progress,
    pub(crate) concurrent: ConcurrentCommits,
}

/// Where one worker puts its attempts.
pub(crate) struct Sink<'a> {
    workers: &'a Workers<'a>,
    segment: Option<SegmentWriter>,
    committer: SyncSender<NewSegment>,
}

/// What became of a log that was stored.
pub(crate) struct Added {
    /// Why it could not be read.
    pub(crate) problem: Option<String>,
    /// The attempts that it gave.
    pub(crate) ids: Vec<AttemptId>,
}

impl Sink<'_> {
    /// Derives and stores an attempt that was read. With `may_repeat`, each whole run of the tests in its log is one.
    pub(crate) fn add(&mut self, input: Input, replaces: &[Place], may_repeat: bool) -> Result<Added> {
        let (derivation, mut problem, mut runs) = (self.workers.derivation, None, 1);
        let id_of = |run: u32| if run == 0 { input.id } else { input.id.with(&run.to_string()) };
        self.write(|segment| {
            derivation.derive(std::slice::from_ref(&input), |_, derived| {
                problem.clone_from(&derived.problem);
                runs = if may_repeat { derived.reading.runs.max(1) } else { 1 };
                if runs == 1 { segment.add(&input, Origin::Read { replaces }, derived, derivation) } else { Ok(()) }
            })?;
            let each = (0..runs).filter(|_| runs > 1);
            let inputs: Vec<_> = each.map(|run| Input { id: id_of(run), repeat: Some(run), ..input.clone() }).collect();
            derivation.derive(&inputs, |run, derived| {
                let replaces = if run == 0 { replaces } else { &[] };
                segment.add(&inputs[run], Origin::Read { replaces }, derived, derivation)
            })
        })?;
        Ok(Added { problem, ids: (0..runs).map(id_of).collect() })
    }

    /// Derives and stores the attempts of one log, which lay at these `rows` of another segment.
    pub(crate) fn add_moved(&mut self, from: FileId, rows: &[u32], inputs: &[Input]) -> Result<()> {
        let Workers { derivation, progress, .. } = *self.workers;
        self.write(|segment| {
            derivation.derive(inputs, |at, derived| {
                let place = Place { segment: from, row: rows[at], id: inputs[at].id };
                segment.add(&inputs[at], Origin::Moved(place), derived, derivation).map(|()| progress.advance())
            })
        })
    }

    fn write(&mut self, add: impl FnOnce(&mut SegmentWriter) -> Result<()>) -> Result<()> {
        self.workers.progress.check()?;
        // An attempt that was only half added must not be committed, so the segment is put back only on success.
        let mut segment = self.segment.take().map_or_else(SegmentWriter::new, Ok)?;
        add(&mut segment)?;
        if segment.is_full() {
            // The committer only hangs up when it has failed, and its own error is the one reported.
            self.committer.send(segment.finish(self.workers.derivation)?).map_err(|_| StoreError::Cancelled)?;
        } else {
            self.segment = Some(segment);
        }
        Ok(())
    }

    /// Commits the last segment on this thread, which has nothing else to do.
    fn finish(self) -> Result<()> {
        let Workers { store, derivation, concurrent, .. } = self.workers;
        self.segment.map_or(Ok(()), |segment| segment.finish(derivation)?.commit(store, concurrent))
    }
}

impl Workers<'_> {
    /// Shares `items` out among at most `most` of the current pool's threads.
    pub(crate) fn run<T: Sync>(
        &self,
        items: &[T],
        most: usize,
        work: impl Fn(&T, &mut Sink<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let (committer, finished) = sync_channel::<NewSegment>(1);
        std::thread::scope(|scope| {
            // Commits wait on the disk or the network, which workers should not.
            let committing = scope
                .spawn(|| finished.into_iter().try_for_each(|segment| segment.commit(self.store, &self.concurrent)));
            let worked = rayon::broadcast(|thread| {
                let mut sink = Sink { workers: self, segment: None, committer: committer.clone() };
                let mut turns = std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed)));
                let worked =
                    if thread.index() < most { turns.try_for_each(|item| work(item, &mut sink)) } else { Ok(()) };
                if worked.is_err() {
                    next.fetch_max(items.len(), Relaxed);
                }
                sink.finish().and(worked)
            });
            drop(committer);
            committing.join().map_err(|_| StoreError::internal("a commit panicked"))??;
            worked.into_iter().collect()
        })
    }
}

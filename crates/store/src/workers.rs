//! Derives attempts on every core, each worker into segments of its own.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, sync_channel};

use crate::derivation::Derivation;
use crate::error::{Result, StoreError};
use crate::inputs::Input;
use crate::segment::{ConcurrentCommits, NewSegment, Origin, SegmentWriter};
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
    /// How many attempts it gave.
    pub(crate) attempts: usize,
}

impl Sink<'_> {
    /// Derives and stores an attempt. With `may_repeat`, each whole run of the tests in its log is one.
    pub(crate) fn add(&mut self, mut input: Input, origin: Origin<'_>, may_repeat: bool) -> Result<Added> {
        let Workers { derivation, progress, .. } = *self.workers;
        progress.check()?;
        // An attempt that was only half added must not be committed, so the segment is put back only on success.
        let mut segment = self.segment.take().map_or_else(SegmentWriter::new, Ok)?;
        let (problem, runs) = derivation.derive(&input, |derived| {
            let runs = if may_repeat { derived.reading.runs.max(1) } else { 1 };
            if runs == 1 {
                segment.add(&input, origin, derived, derivation)?;
            }
            Ok((derived.problem.clone(), runs))
        })?;
        let first = input.id;
        for run in (0..runs).filter(|_| runs > 1) {
            input.repeat = Some(run);
            input.id = if run == 0 { first } else { first.with(&run.to_string()) };
            derivation.derive(&input, |derived| segment.add(&input, origin, derived, derivation))?;
        }
        if segment.is_full() {
            // The committer only hangs up when it has failed, and its own error is the one reported.
            self.committer.send(segment.finish(derivation)?).map_err(|_| StoreError::Cancelled)?;
        } else {
            self.segment = Some(segment);
        }
        Ok(Added { problem, attempts: runs as usize })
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

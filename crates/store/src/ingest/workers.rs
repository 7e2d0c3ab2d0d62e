//! Derives attempts on every core, each worker into segments of its own.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, sync_channel};

use crate::Progress;
use crate::attempt::Attempt;
use crate::derivation::Derivation;
use crate::error::{Result, StoreError};
use crate::objects::Objects;
use crate::segment::{Sealed, SegmentWriter};

pub(crate) struct Workers<'a> {
    pub(crate) objects: &'a Objects,
    pub(crate) derivation: &'a Derivation,
    pub(crate) progress: &'a Progress,
    /// The new segments sort after this time.
    pub(crate) after: i64,
}

/// Where one worker puts its attempts.
pub(crate) struct Sink<'a> {
    workers: &'a Workers<'a>,
    segment: Option<SegmentWriter>,
    committer: SyncSender<Sealed>,
}

impl Sink<'_> {
    /// Derives and stores an attempt. Returns why its log could not be read, if so.
    pub(crate) fn add(&mut self, attempt: &Attempt) -> Result<Option<String>> {
        let Workers { derivation, progress, after, .. } = *self.workers;
        progress.check()?;
        // An attempt that was only half added must not be committed, so the segment is put back only on success.
        let mut segment = self.segment.take().map_or_else(|| SegmentWriter::after(after), Ok)?;
        let problem = derivation
            .derive(attempt, |derived| segment.add(attempt, derived, derivation).map(|()| derived.problem.clone()))?;
        progress.advance();
        if segment.is_full() {
            // The committer only hangs up when it has failed, and its own error is the one reported.
            self.committer.send(segment.seal()?).map_err(|_| StoreError::Cancelled)?;
        } else {
            self.segment = Some(segment);
        }
        Ok(problem)
    }

    /// Commits the last segment on this thread, which has nothing else to do.
    fn finish(self) -> Result<()> {
        self.segment.map_or(Ok(()), |segment| segment.seal()?.commit(self.workers.objects))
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
        let (committer, sealed) = sync_channel::<Sealed>(1);
        std::thread::scope(|scope| {
            // Commits wait on the disk or the network, which workers should not.
            let committing = scope.spawn(|| sealed.into_iter().try_for_each(|segment| segment.commit(self.objects)));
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

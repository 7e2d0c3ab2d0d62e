//! How an ingest is going, and how it went.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use testsift_source::Unreadable;

use crate::Store;
use crate::error::{Result, StoreError};
use crate::id::AttemptId;

/// Lets another thread watch an ingest, and stop it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
    /// The stored attempts that were derived again or given a trajectory.
    changed: Mutex<Vec<AttemptId>>,
}

impl Progress {
    /// How many attempts have been read or regraded.
    pub fn done(&self) -> usize {
        self.done.load(Relaxed)
    }

    /// How many are to be. It is 0 while logs are being found, and grows when regrading starts.
    pub fn total(&self) -> usize {
        self.total.load(Relaxed)
    }

    /// Makes the ingest commit what it has read and end with [`StoreError::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(crate) fn expect(&self, attempts: usize) {
        self.total.fetch_add(attempts, Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    pub(crate) fn changed(&self) -> MutexGuard<'_, Vec<AttemptId>> {
        self.changed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(StoreError::Cancelled) } else { Ok(()) }
    }
}

/// What an ingest did.
#[derive(Debug)]
pub struct Ingested {
    /// The store that it wrote to.
    pub store: Store,
    /// Attempts that were new.
    pub added: usize,
    /// Attempts that were read again, because one of their files had been touched or moved, or a label changed.
    pub replaced: usize,
    /// Attempts whose files had not been touched, and were not read.
    pub unchanged: usize,
    /// Stored attempts that were derived again, under a new dataset, rule or release.
    pub regraded: usize,
    /// Attempts that got a trajectory, or a newer one.
    pub trajectories: usize,
    /// What could not be read. A log among these is stored as an attempt all the same.
    pub unreadable: Vec<Unreadable>,
    /// Files with a log's ending that were left out, because no runner shows in them or `layout` does not fit.
    pub passed_over: Vec<String>,
    /// Files with a log's ending that were left out, because they lie beside a harness's folders and are no part of them.
    pub beside_harness: Vec<String>,
    /// Anything else that the user should know.
    pub warnings: Vec<String>,
    /// Options that would tell more of these logs, each as a sentence.
    pub advice: Vec<String>,
    pub(super) stored: Vec<AttemptId>,
}

impl Ingested {
    /// The ids of the attempts that were added, replaced, regraded or given a trajectory.
    pub fn attempt_ids(&self) -> impl ExactSizeIterator<Item = String> {
        self.stored.iter().map(AttemptId::to_string)
    }
}

//! Follows a store from commit to commit.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use testsift_analysis::AnalysisError;
use testsift_analysis::browse::{Entry, Index, OpenAttempt};
use testsift_query::Session;
use testsift_store::Store;

/// A page waits for a new commit only in a store that is read this quickly. Otherwise it shows the last, and says so.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Live {
    store: Store,
    memory_limit: usize,
    newest: Mutex<Arc<Loaded>>,
    /// Held while a commit is read.
    reading: Mutex<()>,
    /// Why the last reading failed.
    trouble: Mutex<Option<String>>,
}

/// One commit, ready for every page.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) index: Index,
    took: Duration,
    /// So that each page of a large log does not read it again.
    last_opened: Mutex<Option<Arc<OpenAttempt>>>,
}

impl Live {
    pub(crate) fn new(store: Store, memory_limit: usize) -> Result<Self, AnalysisError> {
        let newest = Mutex::new(Loaded::read(&store, memory_limit)?);
        Ok(Self { store, memory_limit, newest, reading: Mutex::default(), trouble: Mutex::default() })
    }

    /// What to show, and a remark if that is not the store as it is now.
    pub(crate) fn current(self: &Arc<Self>) -> (Arc<Loaded>, Option<String>) {
        let known = self.newest();
        if self.is_current(&known) {
            return (known, None);
        }
        let is_patient = known.took < PATIENCE;
        if is_patient {
            self.catch_up();
        } else if self.reading.try_lock().is_ok() {
            let live = Arc::clone(self);
            // Without a thread, the next page tries again.
            drop(std::thread::Builder::new().spawn(move || live.catch_up()));
        }
        let remark = match &*locked(&self.trouble) {
            Some(why) => Some(format!("This is the store as it was. It cannot be read now: {why}")),
            None if is_patient => None,
            None => {
                Some("The store has changed, and is being read again. Reload in a moment to see what is new.".into())
            }
        };
        (self.newest(), remark)
    }

    fn newest(&self) -> Arc<Loaded> {
        Arc::clone(&locked(&self.newest))
    }

    fn is_current(&self, loaded: &Loaded) -> bool {
        self.store.snapshot().is_ok_and(|now| now.is_same_as(loaded.index.session().snapshot()))
    }

    fn catch_up(&self) {
        let _turn = locked(&self.reading);
        if !self.is_current(&self.newest()) {
            let read = Loaded::read(&self.store, self.memory_limit);
            let replaced = read.map(|loaded| std::mem::replace(&mut *locked(&self.newest), loaded));
            *locked(&self.trouble) = replaced.err().map(|error| error.to_string());
        }
    }
}

impl Loaded {
    fn read(store: &Store, memory_limit: usize) -> Result<Arc<Self>, AnalysisError> {
        let started = Instant::now();
        let index = Index::new(Session::with_memory_limit(store, memory_limit)?)?;
        index.prepare();
        Ok(Arc::new(Self { index, took: started.elapsed(), last_opened: Mutex::default() }))
    }

    pub(crate) fn open(&self, entry: Entry) -> Result<Arc<OpenAttempt>, AnalysisError> {
        let last = locked(&self.last_opened).take().filter(|open| open.entry.attempt_id == entry.attempt_id);
        let open = last.map_or_else(|| self.index.open(entry).map(Arc::new), Ok)?;
        *locked(&self.last_opened) = Some(Arc::clone(&open));
        Ok(open)
    }
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

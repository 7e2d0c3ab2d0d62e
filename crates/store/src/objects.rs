//! Writes to the folder or the S3 prefix that holds a store.

use std::ops::Deref;
use std::time::Duration;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutMode};
use testsift_source::is_undecided;

use crate::error::{Result, StoreError};

/// The pauses, in milliseconds, before a write that was cut off or met another is sent again.
const RESEND_PAUSES: [u64; 6] = [50, 100, 200, 400, 800, 1600];

/// A store's objects. They are read as any source's are.
#[derive(Debug, Clone)]
pub(crate) struct Objects(pub(crate) testsift_source::Objects);

impl Deref for Objects {
    type Target = testsift_source::Objects;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Objects {
    fn unwritten(&self, path: &Path, error: object_store::Error) -> StoreError {
        StoreError::Write { file: self.locate(path), source: self.cause(error) }
    }

    /// Writes a new object, whole or not at all. Returns false if another writer, or an earlier try, was first.
    pub(crate) fn create(&self, path: &Path, bytes: Bytes) -> Result<bool> {
        let mut pauses = RESEND_PAUSES.into_iter();
        loop {
            let Err(error) = self.wait(self.store().put_opts(path, bytes.clone().into(), PutMode::Create.into()))
            else {
                return Ok(true);
            };
            let is_undecided = is_undecided(&error);
            match (error, pauses.next()) {
                (_, Some(pause)) if is_undecided => std::thread::sleep(Duration::from_millis(pause)),
                (object_store::Error::AlreadyExists { .. }, _) if !is_undecided => return Ok(false),
                (error, _) => return Err(self.unwritten(path, error)),
            }
        }
    }

    /// Writes an object under a name that no other writer should have chosen.
    pub(crate) fn create_unique(&self, path: &Path, bytes: Bytes) -> Result<()> {
        // A request that succeeded and was then retried finds its own object.
        if self.create(path, bytes.clone())? || self.get(path)? == bytes {
            return Ok(());
        }
        Err(StoreError::Write { file: self.locate(path), source: "another writer chose the same name".into() })
    }

    /// Does [`Self::create_unique`] for several objects at once, since each mostly waits on the disk or the network.
    pub(crate) fn create_all(&self, objects: impl IntoIterator<Item = (Path, Bytes)>) -> Result<()> {
        std::thread::scope(|scope| {
            let write = |(path, bytes)| scope.spawn(move || self.create_unique(&path, bytes));
            let writes: Vec<_> = objects.into_iter().map(write).collect();
            writes.into_iter().try_for_each(|write| {
                write.join().map_err(|_| StoreError::Write {
                    file: self.locate(self.prefix()),
                    source: "a write panicked".into(),
                })?
            })
        })
    }

    /// Writes an object, whole or not at all, in place of any that is there.
    pub(crate) fn replace(&self, path: &Path, bytes: Bytes) -> Result<()> {
        self.wait(self.store().put(path, bytes.into())).map(drop).map_err(|error| self.unwritten(path, error))
    }

    /// Deletes an object, if it is there.
    pub(crate) fn delete(&self, path: &Path) -> Result<()> {
        match self.wait(self.store().delete(path)) {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.unwritten(path, error)),
        }
    }

    /// Deletes what killed writers left of files in a local `folder`, as `name#1`. No listing shows those.
    pub(crate) fn delete_partial(&self, folder: &str, older_than: Duration) {
        for entry in self.on_disk(folder).iter().flat_map(std::fs::read_dir).flatten().flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().to_string_lossy().contains('#') && age().is_some_and(|age| age >= older_than) {
                // It only takes space, and the next sweep tries again.
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

//! Blocking reads of a folder or an S3 prefix.

use std::ops::Range;
use std::sync::{Arc, PoisonError};

use bytes::Bytes;
use futures::TryStreamExt;
use futures::future::ready;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use crate::error::{Result, SourceError};
use crate::s3;

/// Whether `location` is an S3 URL rather than a path.
pub fn is_url(location: &str) -> bool {
    location.starts_with("s3://")
}

/// Whether a request that failed may yet have had its effect, or be granted if it is sent again.
pub fn is_undecided(error: &object_store::Error) -> bool {
    s3::was_cut_off(error) || s3::was_in_conflict(error)
}

/// The objects under one prefix.
#[derive(Debug, Clone)]
pub struct Objects {
    store: Arc<dyn ObjectStore>,
    prefix: Path,
    /// What comes before an object's path when it is shown to a user.
    origin: String,
    /// Network I/O needs a runtime. Local I/O is quicker without one, on the calling thread.
    runtime: Option<Arc<Runtime>>,
    odd_keys: s3::OddKeys,
}

impl Objects {
    /// The files of a folder that exists.
    pub fn local(folder: &std::path::Path) -> Result<Self> {
        let origin = folder.display().to_string();
        let store = LocalFileSystem::new_with_prefix(folder).map_err(|error| SourceError::read(&origin, error))?;
        Ok(Self::over(Arc::new(store.with_fsync(true)), origin))
    }

    /// All the objects of a store, which users know as `origin`.
    pub fn over(store: Arc<dyn ObjectStore>, origin: String) -> Self {
        Self { store, prefix: Path::default(), origin, runtime: None, odd_keys: Arc::default() }
    }

    /// The objects at `s3://bucket/prefix`.
    pub fn remote(url: &str) -> Result<Self> {
        let refuse = |reason: String| SourceError::Url { url: url.to_owned(), reason };
        let rest = url.strip_prefix("s3://").unwrap_or(url);
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let prefix = Path::parse(prefix).map_err(|error| refuse(error.to_string()))?;
        let odd_keys = Arc::default();
        let store = s3::bucket(bucket, &odd_keys).map_err(refuse)?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = Some(Arc::new(runtime.map_err(|error| refuse(error.to_string()))?));
        Ok(Self { store, prefix, origin: format!("s3://{bucket}"), runtime, odd_keys })
    }

    /// The store that holds the objects.
    pub fn store(&self) -> Arc<dyn ObjectStore> {
        Arc::clone(&self.store)
    }

    /// What the objects' paths start with.
    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// Whether the objects are files on this machine.
    pub fn is_local(&self) -> bool {
        self.runtime.is_none()
    }

    /// Where the object at `relative` is, if on this machine.
    pub fn on_disk(&self, relative: &str) -> Option<std::path::PathBuf> {
        self.is_local().then(|| std::path::Path::new(&self.origin).join(relative))
    }

    /// Blocks until a request to [`Self::store`] is answered.
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        match &self.runtime {
            Some(runtime) => runtime.block_on(future),
            None => futures::executor::block_on(future),
        }
    }

    /// The object at `relative`, whose parts are divided by slashes.
    pub fn path(&self, relative: &str) -> Path {
        self.prefix.parts().chain(relative.split('/').map(Into::into)).collect()
    }

    /// An object's name as a user would write it.
    pub fn locate(&self, path: &Path) -> String {
        format!("{}/{path}", self.origin).trim_end_matches('/').to_owned()
    }

    fn unread(&self, path: &Path, error: object_store::Error) -> SourceError {
        match error {
            object_store::Error::NotFound { .. } => SourceError::Missing { file: self.locate(path) },
            error => SourceError::read(self.locate(path), self.cause(error)),
        }
    }

    /// Why a request failed, in words that a user can act on.
    pub fn cause(&self, error: object_store::Error) -> Box<dyn std::error::Error + Send + Sync> {
        if is_url(&self.origin) { s3::explain(&error).into() } else { error.into() }
    }

    /// Whether there is an object under the prefix, other than hidden ones and the empty ones that stand for folders.
    pub fn holds_anything(&self) -> Result<bool> {
        let counts = |object: &ObjectMeta| {
            ready(object.size > 0 && object.location.filename().is_some_and(|name| !name.starts_with('.')))
        };
        let first = self.wait(self.store.list(Some(&self.prefix)).try_filter(counts).try_next());
        Ok(first.map_err(|error| self.unread(&self.prefix, error))?.is_some())
    }

    /// Everything under `folder`, at any depth.
    pub fn list(&self, folder: &Path) -> Result<Vec<ObjectMeta>> {
        self.wait(self.store.list(Some(folder)).try_collect()).map_err(|error| self.unread(folder, error))
    }

    /// The URLs of the objects that listings have left out so far, because a key such as `a//b` cannot be fetched.
    pub(crate) fn odd_keys(&self) -> Vec<String> {
        let keys = self.odd_keys.lock().unwrap_or_else(PoisonError::into_inner);
        keys.iter().map(|key| format!("{}/{key}", self.origin)).collect()
    }

    /// The objects directly in `folder`.
    pub(crate) fn list_children(&self, folder: &Path) -> Result<Vec<ObjectMeta>> {
        let listing = self.wait(self.store.list_with_delimiter(Some(folder)));
        Ok(listing.map_err(|error| self.unread(folder, error))?.objects)
    }

    pub(crate) fn head(&self, path: &Path) -> Result<ObjectMeta> {
        self.wait(self.store.head(path)).map_err(|error| self.unread(path, error))
    }

    /// An object's bytes.
    pub fn get(&self, path: &Path) -> Result<Bytes> {
        self.wait(async { self.store.get(path).await?.bytes().await }).map_err(|error| self.unread(path, error))
    }

    /// Some of an object's bytes.
    pub fn get_range(&self, path: &Path, range: Range<u64>) -> Result<Bytes> {
        self.wait(self.store.get_range(path, range)).map_err(|error| self.unread(path, error))
    }
}

//! A store's place and format.

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use testsift_source::{SourceError, is_url};

use crate::Snapshot;
use crate::error::{Result, StoreError};
use crate::lease::Lease;
use crate::objects::Objects;

const FORMAT: u64 = 3;
pub(crate) const FORMAT_FILE: &str = "format.json";

#[derive(Serialize, Deserialize)]
struct FormatFile {
    format: u64,
}

/// A folder, or an S3 prefix, of files that are never changed.
#[derive(Debug, Clone)]
pub struct Store {
    pub(crate) objects: Objects,
    /// Spares this process's threads a race that only one could win.
    pub(crate) committing: Arc<Mutex<()>>,
}

impl Store {
    /// Opens the store in a folder or at an `s3://` URL.
    pub fn open(location: &str) -> Result<Self> {
        Self::find(location)?.ok_or_else(|| StoreError::NoStore { location: location.to_owned() })
    }

    /// The store as it is now. Later changes to the store do not change a snapshot.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let lease = Lease::take(&self.objects);
        Snapshot::new(&self.objects, self.manifest()?, lease)
    }

    /// The store at `location`, or none if one could be made there. Changes nothing.
    pub(crate) fn find(location: &str) -> Result<Option<Self>> {
        if !is_url(location) {
            let names: Vec<_> = match std::fs::read_dir(location) {
                Ok(entries) => entries.flatten().map(|entry| entry.file_name()).collect(),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
                Err(error) => return Err(StoreError::read(location, error)),
            };
            // The format file is a store's first, and has a longer name while it is being written.
            let ours = names.iter().any(|name| name.to_string_lossy().starts_with(FORMAT_FILE))
                || Path::new(location).join(FORMAT_FILE).exists();
            if !ours && names.iter().any(|name| !name.to_string_lossy().starts_with('.')) {
                return Err(StoreError::NotAStore { location: location.to_owned() });
            }
        }
        let store = Self::at(location)?;
        if store.format()?.is_some() {
            return Ok(Some(store));
        }
        if !is_url(location) || !store.objects.holds_anything()? {
            return Ok(None);
        }
        // Another process may have made the store in between.
        store.format()?.map(|_| Some(store)).ok_or_else(|| StoreError::NotAStore { location: location.to_owned() })
    }

    /// Makes a store, or opens the one that another process has just made.
    pub(crate) fn create(location: &str) -> Result<Self> {
        if !is_url(location) {
            std::fs::create_dir_all(location)
                .map_err(|error| StoreError::Write { file: location.to_owned(), source: error.into() })?;
        }
        let store = Self::at(location)?;
        store.mark_format()?;
        Ok(store)
    }

    /// Says that the store has this release's format, which keeps earlier releases from writing to it.
    pub(crate) fn mark_format(&self) -> Result<()> {
        if self.format()? == Some(FORMAT) {
            return Ok(());
        }
        let content = serde_json::to_vec(&FormatFile { format: FORMAT }).map_err(StoreError::internal)?;
        self.objects.replace(&self.objects.path(FORMAT_FILE), content.into())
    }

    pub(crate) fn over(objects: Objects) -> Self {
        Self { objects, committing: Arc::default() }
    }

    fn at(location: &str) -> Result<Self> {
        let objects = if is_url(location) {
            testsift_source::Objects::remote(location)
        } else {
            testsift_source::Objects::local(Path::new(location))
        };
        let objects = objects.map(Objects);
        Ok(Self::over(objects?))
    }

    fn format(&self) -> Result<Option<u64>> {
        let path = self.objects.path(FORMAT_FILE);
        let content = match self.objects.get(&path) {
            Err(SourceError::Missing { .. }) => return Ok(None),
            content => content?,
        };
        let found = serde_json::from_slice::<FormatFile>(&content).map_err(|error| StoreError::Setting {
            file: self.objects.locate(&path),
            reason: format!("{error}; in a store of this version it holds {{\"format\":{FORMAT}}}"),
        })?;
        if found.format > FORMAT {
            let location = self.objects.locate(self.objects.prefix());
            return Err(StoreError::NewerFormat { location, found: found.format, known: FORMAT });
        }
        Ok(Some(found.format))
    }
}

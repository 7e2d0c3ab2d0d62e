//! Tells whether any process is reading a store on disk. Nobody waits for it, but for an instant.

use std::fs::File;

use crate::objects::Objects;
use crate::store::FORMAT_FILE;

/// A shared lock on the store's format file. Take it before reading the manifest.
///
/// It is empty in a bucket, and on a file system without locks. There, nobody can tell that none is held.
#[derive(Debug)]
pub(crate) struct Lease {
    _locked: Option<File>,
}

impl Lease {
    pub(crate) fn take(objects: &Objects) -> Self {
        let file = objects.on_disk(FORMAT_FILE).and_then(|path| File::open(path).ok());
        Self { _locked: file.filter(|file| file.lock_shared().is_ok()) }
    }

    pub(crate) fn none_is_held(objects: &Objects) -> bool {
        // NFS gives the lock only to a file that is open for writing.
        let file = objects.on_disk(FORMAT_FILE).and_then(|path| File::options().write(true).open(path).ok());
        file.is_some_and(|file| file.try_lock().is_ok())
    }
}

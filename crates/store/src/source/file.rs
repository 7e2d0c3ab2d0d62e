//! Files and folders, wherever they are.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use object_store::ObjectMeta;

use super::archive::Spool;
use super::unpack::{Claim, ReadError, plain_name};
use crate::attempt::digest64;
use crate::error::StoreError;
use crate::objects::{Objects, is_url};

/// A folder on disk, in a bucket or in an archive.
#[derive(Debug)]
pub(super) struct Folder {
    /// Absolute, or a URL. An archive counts as a folder.
    pub(super) path: PathBuf,
    pub(super) medium: Medium,
}

#[derive(Debug, Clone)]
pub(super) enum Medium {
    Disk,
    /// With the folder's key.
    Bucket(Arc<Objects>, object_store::path::Path),
    Archive(Arc<Spool>),
}

/// One file. There may be millions, so the path is shared with its folder.
#[derive(Debug, Clone)]
pub(crate) struct File {
    pub(super) folder: Arc<Folder>,
    pub(super) name: Box<OsStr>,
    pub(super) size: u64,
    /// Changes when the content does.
    pub(super) stamp: i64,
    /// Its number in the spool, if it is an archive's member.
    pub(super) member: usize,
}

/// A folder with the files in it that could matter, sorted by name.
#[derive(Debug)]
pub(super) struct Listing {
    pub(super) folder: Arc<Folder>,
    pub(super) files: Vec<File>,
}

impl Listing {
    /// The file of this name, compressed or not.
    pub(super) fn get(&self, name: &str) -> Option<&File> {
        let first = self.files.partition_point(|file| *file.name < *OsStr::new(name));
        self.files[first..].iter().take(8).find(|file| file.plain_name() == name)
    }
}

impl File {
    pub(super) fn on_disk(folder: &Arc<Folder>, name: &OsStr, metadata: Option<&Metadata>) -> Self {
        let (size, stamp) = metadata.map_or((0, 0), |metadata| (metadata.len(), stamp(metadata)));
        Self { folder: Arc::clone(folder), name: name.into(), size, stamp, member: 0 }
    }

    pub(super) fn in_bucket(folder: &Arc<Folder>, object: &ObjectMeta) -> Self {
        let version = object.e_tag.clone().unwrap_or_else(|| object.last_modified.to_string());
        let (name, stamp) = (object.location.filename().unwrap_or_default(), digest64([version.as_bytes()]));
        Self { folder: Arc::clone(folder), name: OsStr::new(name).into(), size: object.size, stamp, member: 0 }
    }

    /// The file at a path or an `s3://` URL.
    pub(crate) fn at(path: &Path) -> io::Result<Self> {
        if let Some(url) = path.to_str().filter(|text| is_url(text)) {
            let objects = Arc::new(Objects::remote(url).map_err(other)?);
            let object = objects.head(&objects.prefix).map_err(other)?;
            return Ok(Self::in_bucket(
                &Folder::in_bucket(&objects, object.location.parent().unwrap_or_default()),
                &object,
            ));
        }
        let metadata = std::fs::metadata(path)?;
        let name = path.file_name().filter(|_| !metadata.is_dir()).ok_or(io::ErrorKind::IsADirectory)?;
        // The folder is resolved and the name is not, since a link's own name is what tells the layout.
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = Arc::new(Folder { path: parent.canonicalize()?, medium: Medium::Disk });
        Ok(Self::on_disk(&folder, name, Some(&metadata)))
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.path.join(&*self.name)
    }

    pub(crate) fn display(&self) -> String {
        self.path().into_os_string().into_string().unwrap_or_else(|path| path.to_string_lossy().into_owned())
    }

    pub(super) fn plain_name(&self) -> Cow<'_, str> {
        match self.name.to_string_lossy() {
            Cow::Borrowed(name) => plain_name(name).into(),
            Cow::Owned(name) => plain_name(&name).to_owned().into(),
        }
    }

    /// The bytes as they are stored.
    pub(super) fn open(&self) -> Result<Box<dyn Read + '_>, ReadError> {
        Ok(match &self.folder.medium {
            Medium::Disk => Box::new(std::fs::File::open(self.path())?),
            Medium::Archive(spool) => spool.open(self.member)?,
            Medium::Bucket(objects, folder) => {
                let key = object_store::path::Path::parse(format!("{folder}/{}", self.name.display()));
                let key = key.map_err(io::Error::other)?;
                Box::new(Download { objects, key, next: 0, size: self.size, piece: bytes::Bytes::new() })
            }
        })
    }

    /// The bytes, decompressed.
    pub(super) fn read(&self, claim: &mut Claim<'_>) -> Result<Vec<u8>, ReadError> {
        claim.read(self.open()?, self.size)
    }
}

impl Folder {
    /// The key of the outermost archive that it is in.
    pub(super) fn archive_key(&self) -> Option<i64> {
        if let Medium::Archive(spool) = &self.medium { Some(spool.key) } else { None }
    }

    pub(super) fn in_bucket(objects: &Arc<Objects>, key: object_store::path::Path) -> Arc<Self> {
        Arc::new(Self { path: objects.locate(&key).into(), medium: Medium::Bucket(Arc::clone(objects), key) })
    }
}

/// The bytes of a dataset or a setting, as they are stored at a path or an `s3://` URL.
pub(crate) fn read_whole(file: &File) -> Result<Vec<u8>, StoreError> {
    let mut bytes = Vec::new();
    let read = file.open().and_then(|mut source| Ok(source.read_to_end(&mut bytes)?));
    read.map(|_| bytes).map_err(|error| StoreError::read(file.display(), error))
}

fn stamp(metadata: &Metadata) -> i64 {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let stamp = modified.map_or(0, |since| since.as_nanos() as i64);
    // Copying and unpacking restore the time of modification, but cannot restore the time of change.
    #[cfg(unix)]
    let stamp = {
        use std::os::unix::fs::MetadataExt;
        stamp ^ metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()).rotate_left(32)
    };
    stamp
}

/// A store's error with its cause, as the error of a read.
fn other(error: StoreError) -> io::Error {
    match error {
        StoreError::Missing { .. } => io::ErrorKind::NotFound.into(),
        StoreError::Read { source, .. } => io::Error::other(source),
        error => io::Error::other(error),
    }
}

/// An object, fetched a piece at a time so that a large archive is never all in memory.
struct Download<'a> {
    objects: &'a Objects,
    key: object_store::path::Path,
    next: u64,
    size: u64,
    piece: bytes::Bytes,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.is_empty() && self.next < self.size {
            let end = self.size.min(self.next + (8 << 20));
            self.piece = self.objects.get_range(&self.key, self.next..end).map_err(other)?;
            self.next = end;
        }
        let taken = self.piece.split_to(buffer.len().min(self.piece.len()));
        buffer[..taken.len()].copy_from_slice(&taken);
        Ok(taken.len())
    }
}

//! Files and folders, wherever they are.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use object_store::ObjectMeta;

use crate::archive::{self, Spool};
use crate::compression::plain_name;
use crate::digest64;
use crate::error::SourceError;
use crate::objects::{Objects, is_url};
use crate::unpack::{Budget, Claim, MAX_LOG_SIZE, ReadError};

/// A folder on disk, in a bucket or in an archive.
#[derive(Debug)]
pub(crate) struct Folder {
    /// Absolute, or a URL. An archive counts as a folder.
    pub(crate) path: PathBuf,
    pub(crate) medium: Medium,
}

#[derive(Debug, Clone)]
pub(crate) enum Medium {
    Disk,
    /// With the folder's key.
    Bucket(Arc<Objects>, object_store::path::Path),
    Archive(Arc<Spool>),
}

/// One file. There may be millions, so the path is shared with its folder.
#[derive(Debug, Clone)]
pub(crate) struct File {
    pub(crate) folder: Arc<Folder>,
    pub(crate) name: Arc<OsStr>,
    pub(crate) size: u64,
    /// Changes when the content does.
    pub(crate) stamp: i64,
    /// Its number in the spool, if it is an archive's member.
    pub(crate) member: usize,
}

impl File {
    pub(crate) fn on_disk(folder: &Arc<Folder>, name: &OsStr, metadata: Option<&Metadata>) -> Self {
        let (size, stamp) = metadata.map_or((0, 0), |metadata| (metadata.len(), stamp(metadata)));
        Self { folder: Arc::clone(folder), name: name.into(), size, stamp, member: 0 }
    }

    pub(crate) fn in_bucket(folder: &Arc<Folder>, object: &ObjectMeta) -> Self {
        let version = object.e_tag.clone().unwrap_or_else(|| object.last_modified.to_string());
        let (name, stamp) = (object.location.filename().unwrap_or_default(), digest64([version.as_bytes()]));
        Self { folder: Arc::clone(folder), name: OsStr::new(name).into(), size: object.size, stamp, member: 0 }
    }

    /// The file at a path or an `s3://` URL.
    pub(crate) fn at(path: &Path) -> io::Result<Self> {
        if let Some(url) = path.to_str().filter(|text| is_url(text)) {
            let objects = Arc::new(Objects::remote(url).map_err(other)?);
            let object = objects.head(objects.prefix()).map_err(other)?;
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

    pub(crate) fn named_by_user(path: &Path) -> Result<Self, SourceError> {
        Self::at(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => SourceError::NoSuchPath { path: path.display().to_string() },
            _ => SourceError::read(path.display().to_string(), error),
        })
    }

    pub(crate) fn is_archive(&self) -> bool {
        archive::stem(&self.name.to_string_lossy()).is_some()
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path.join(&*self.name)
    }

    pub(crate) fn display(&self) -> String {
        self.path().into_os_string().into_string().unwrap_or_else(|path| path.to_string_lossy().into_owned())
    }

    pub(crate) fn plain_name(&self) -> Cow<'_, str> {
        match self.name.to_string_lossy() {
            Cow::Borrowed(name) => plain_name(name).into(),
            Cow::Owned(name) => plain_name(&name).to_owned().into(),
        }
    }

    /// The bytes as they are stored.
    pub(crate) fn open(&self) -> Result<Box<dyn Read + '_>, ReadError> {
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

    pub(crate) fn stored_bytes(&self) -> Result<Vec<u8>, SourceError> {
        let mut bytes = Vec::new();
        let read = self.open().and_then(|mut source| Ok(source.read_to_end(&mut bytes)?));
        read.map(|_| bytes).map_err(|error| SourceError::read(self.display(), error))
    }

    /// The bytes, decompressed.
    pub(crate) fn read(&self, claim: &mut Claim<'_>) -> Result<Vec<u8>, ReadError> {
        claim.read(self.open()?, self.size)
    }

    /// The same for a file that the search itself needs, outside any attempt's share of memory.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>, ReadError> {
        self.read(&mut Budget::new(MAX_LOG_SIZE).claim())
    }
}

impl Folder {
    pub(crate) fn in_bucket(objects: &Arc<Objects>, key: object_store::path::Path) -> Arc<Self> {
        Arc::new(Self { path: objects.locate(&key).into(), medium: Medium::Bucket(Arc::clone(objects), key) })
    }
}

/// The bytes of a file that the user named, as they are stored at a path or an `s3://` URL.
pub fn read_file(path: &Path) -> Result<Vec<u8>, SourceError> {
    File::named_by_user(path)?.stored_bytes()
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

/// A bucket's error with its cause, as the error of a read.
fn other(error: SourceError) -> io::Error {
    match error {
        SourceError::Missing { .. } => io::ErrorKind::NotFound.into(),
        SourceError::Read { source, .. } => io::Error::other(source),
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

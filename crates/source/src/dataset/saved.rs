//! One file as it was saved, and its bytes a piece at a time.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::{DatasetError, file};
use crate::compression::{Compression, HEAD};

/// A download is sometimes compressed a second time on its way; more layers than that is no accident.
const MAX_COMPRESSION_LAYERS: usize = 2;

/// A file that can be read more than once.
#[derive(Debug)]
pub(crate) enum Saved {
    /// What came from a pipe or the network.
    InMemory(Bytes),
    OnDisk(PathBuf),
}

impl Saved {
    pub(super) fn at(path: &Path) -> Result<Self, DatasetError> {
        Ok(if path.is_file() { Self::OnDisk(path.to_owned()) } else { Self::InMemory(file::bytes(path)?.into()) })
    }

    pub(super) fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::InMemory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::OnDisk(path) => {
                let mut file = File::open(path)?;
                // As `/dev/stdin`, it may be where the last reader left it.
                file.rewind()?;
                Box::new(file)
            }
        })
    }

    pub(super) fn size(&self) -> u64 {
        match self {
            Self::InMemory(bytes) => bytes.len() as u64,
            Self::OnDisk(path) => path.metadata().map_or(0, |metadata| metadata.len()),
        }
    }
}

/// A file's bytes, decompressed.
pub(super) struct Unpacked<'a> {
    pub(super) name: &'a str,
    /// What has been read, and not yet taken away.
    pub(super) bytes: Vec<u8>,
    pub(super) has_ended: bool,
    pub(super) compression: Option<Compression>,
    rest: Box<dyn Read>,
}

impl<'a> Unpacked<'a> {
    pub(super) fn open(name: &'a str, saved: &Saved) -> Result<Self, DatasetError> {
        let rest = saved.open().map_err(|error| DatasetError::read(Path::new(name), error))?;
        let mut unpacked = Self { name, bytes: Vec::new(), has_ended: false, compression: None, rest };
        for _ in 0..MAX_COMPRESSION_LAYERS {
            unpacked.read_more(HEAD)?;
            let Some(compression) = Compression::of(&unpacked.bytes) else { break };
            let rest = compression.decoder(unpacked.into_reader());
            let rest = rest.map_err(|error| DatasetError::read(Path::new(name), error))?;
            unpacked = Self { name, bytes: Vec::new(), has_ended: false, compression: Some(compression), rest };
        }
        Ok(unpacked)
    }

    /// Adds up to `most` bytes, and refuses to hold more than a file may.
    pub(super) fn read_more(&mut self, most: usize) -> Result<(), DatasetError> {
        let most = most.min(file::MAX_FILE_BYTES + 1 - self.bytes.len());
        let read = (&mut self.rest).take(most as u64).read_to_end(&mut self.bytes).map_err(|error| {
            let Some(compression) = self.compression else { return DatasetError::read(Path::new(self.name), error) };
            let problem = format!("its {} data is cut short or damaged ({error}); fetch it again", compression.name());
            DatasetError::damaged(self.name, problem)
        })?;
        self.has_ended = read < most;
        if self.bytes.len() > file::MAX_FILE_BYTES { Err(file::too_large(self.name)) } else { Ok(()) }
    }

    pub(super) fn into_whole(mut self, saved: &Saved) -> Result<Bytes, DatasetError> {
        match (saved, self.compression) {
            (Saved::InMemory(bytes), None) => Ok(bytes.clone()),
            _ => self.read_more(usize::MAX).map(|()| self.bytes.into()),
        }
    }

    pub(super) fn into_reader(self) -> impl Read + 'static {
        Cursor::new(self.bytes).chain(self.rest)
    }
}

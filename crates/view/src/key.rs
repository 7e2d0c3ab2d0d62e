//! The user's secret, from which the viewer's tokens are made.
//!
//! It is kept among the user's own files and never in a store, since stores are shared and copied.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use tempfile::NamedTempFile;

const FILE: &str = "viewer-key";

/// 256 random bits.
#[derive(Clone)]
pub struct Key {
    bits: [u8; 32],
    /// The folder that it is kept in, if it is kept.
    folder: Option<PathBuf>,
}

impl Key {
    /// A key for this process alone.
    pub fn random() -> io::Result<Self> {
        let mut bits = [0; 32];
        getrandom::fill(&mut bits)?;
        Ok(Self { bits, folder: None })
    }

    /// The user's key, which is made on first use. One that is damaged, or that others could have read, is replaced.
    pub fn kept_outside(store: &str) -> io::Result<Self> {
        let folder = folder()?;
        let name_it = |error: io::Error| io::Error::new(error.kind(), format!("`{}`: {error}", folder.display()));
        let bits = keep_in(&folder, store).map_err(name_it)?;
        Ok(Self { bits, folder: Some(folder) })
    }

    /// A secret for one purpose and one store. It tells nothing of the key, or of the other secrets.
    pub(crate) fn secret(&self, purpose: &str, store: &str) -> blake3::Hash {
        let store = fs::canonicalize(store).unwrap_or_else(|_| store.trim_end_matches('/').into());
        blake3::keyed_hash(&self.bits, &[purpose.as_bytes(), b"\0", store.as_os_str().as_encoded_bytes()].concat())
    }

    /// Writes a file beside the key, which likewise only the user can read.
    pub(crate) fn write_beside(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let folder = self.folder.as_deref().ok_or(io::ErrorKind::NotFound)?;
        let path = folder.join(name);
        private_file(folder, text.as_bytes())?.persist(&path)?;
        Ok(path)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("folder", &self.folder).finish_non_exhaustive()
    }
}

fn folder() -> io::Result<PathBuf> {
    let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(".local").join("state"));
    let state = named.into_iter().chain(usual).find(|folder| folder.is_absolute());
    Ok(state.ok_or_else(|| io::Error::other("there is no home folder"))?.join("testsift"))
}

fn keep_in(folder: &Path, store: &str) -> io::Result<[u8; 32]> {
    let nearest = folder.ancestors().find_map(|folder| fs::canonicalize(folder).ok());
    if nearest.zip(fs::canonicalize(store).ok()).is_some_and(|(folder, store)| folder.starts_with(store)) {
        return Err(io::Error::other("it is inside the store"));
    }
    fs::create_dir_all(folder)?;
    let (path, new) = (folder.join(FILE), Key::random()?.bits);
    let file = private_file(folder, &new)?;
    let private = file.as_file().metadata()?;
    // Of two viewers that start at once, the second must take the key of the first.
    let Err(refused) = file.persist_noclobber(&path) else { return Ok(new) };
    match read(&path, &private) {
        Some(kept) => Ok(kept),
        None => Ok(refused.file.persist(&path).map(|_| new)?),
    }
}

/// A temporary file can be read by its owner alone, from the moment that it is made.
fn private_file(folder: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    Ok(file)
}

/// The key in a file, if it is whole, and is as private as a file that this process has just made.
fn read(path: &Path, private: &fs::Metadata) -> Option<[u8; 32]> {
    let (mut file, mut bits) = (fs::File::open(path).ok()?, [0; 32]);
    file.read_exact(&mut bits).ok()?;
    is_private(&file.metadata().ok()?, private).then_some(bits)
}

#[cfg(unix)]
fn is_private(file: &fs::Metadata, own: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.uid() == own.uid() && file.mode() & 0o077 == 0
}

/// Windows keeps a user's home folder from other users.
#[cfg(not(unix))]
fn is_private(_: &fs::Metadata, _: &fs::Metadata) -> bool {
    true
}

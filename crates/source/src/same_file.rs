//! Tells whether two paths lead to one file, through links of either kind and through `..`.

use std::path::{Component, Path, PathBuf};

/// How far below a folder its files are looked for. No dataset is read deeper, and a store is shallower.
const DEEPEST: usize = 5;

/// What is equal for all the paths of one regular file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileIdentity(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl FileIdentity {
    /// None unless a regular file is at `path`.
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            path.metadata().ok().filter(std::fs::Metadata::is_file).map(|file| (file.dev(), file.ino()))?
        };
        #[cfg(not(unix))]
        let identity = path.canonicalize().ok().filter(|path| path.is_file())?;
        Some(Self(identity))
    }

    /// That of the file at `path`, or those of the files in the folder there.
    pub fn all_at(path: &Path) -> impl Iterator<Item = Self> {
        let entries = walkdir::WalkDir::new(path).max_depth(DEEPEST).into_iter().flatten();
        entries.filter_map(|entry| Self::of(entry.path()))
    }
}

/// The absolute path, without links, that `path` will have once its missing folders are made.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            step => resolved.push(step),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

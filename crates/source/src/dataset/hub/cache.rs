//! One dataset's folder in the cache of `huggingface_hub`.
//!
//! | Path | Holds |
//! | --- | --- |
//! | `refs/<revision>` | The commit that the revision was when it was last fetched |
//! | `snapshots/<commit>/` | Only those files that someone has asked for |
//! | `trees/<commit>.json` | All the commit's files, if `huggingface_hub` has listed them |
//! | `.testsift/<commit>.json` | The same, if we have. Its own list needs sizes and hashes, which we do not fetch |

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::id::{HubId, is_name};

#[derive(Deserialize)]
struct Tree {
    files: BTreeMap<String, IgnoredAny>,
}

pub(super) struct Cache {
    pub(super) folder: PathBuf,
}

impl Cache {
    pub(super) fn of(root: &Path, id: &HubId) -> Cache {
        Cache { folder: root.join(format!("datasets--{}", id.repo.replace('/', "--"))) }
    }

    pub(super) fn reference(&self, revision: &str) -> PathBuf {
        self.folder.join("refs").join(revision)
    }

    /// The commit of a revision, which may be one itself.
    pub(super) fn commit(&self, revision: &str) -> Option<String> {
        let commit = fs::read_to_string(self.reference(revision)).unwrap_or_else(|_| revision.to_owned());
        Some(commit.trim().to_owned()).filter(|commit| is_name(commit) && self.snapshot(commit).is_dir())
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    pub(super) fn own_listing(&self, commit: &str) -> PathBuf {
        self.folder.join(format!(".testsift/{commit}.json"))
    }

    /// All the files of a commit, cached or not.
    pub(super) fn listing(&self, commit: &str) -> Option<Vec<String>> {
        let tree = || read_json::<Tree>(&self.folder.join(format!("trees/{commit}.json")));
        read_json(&self.own_listing(commit)).or_else(|| Some(tree()?.files.into_keys().collect()))
    }

    /// Writes a file whole or not at all.
    pub(super) fn put(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Made by `File::create_new`, so that a cache shared by a team gets the usual permissions and not private ones.
        let mut draft = tempfile::Builder::new().make_in(&self.folder, |path| fs::File::create_new(path))?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

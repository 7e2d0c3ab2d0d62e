//! Temporary files that Ctrl-C does not leave behind.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use crate::exit::Exit;

/// Every draft so far. Those that were finished or dropped are no longer at their paths.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A new file in `folder`, deleted unless it is persisted.
pub(super) fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let lock = || DRAFTS.lock().unwrap_or_else(PoisonError::into_inner);
    // Only the first call sets it.
    let _ = ctrlc::set_handler(move || {
        // Held to the end, so that no other draft is begun.
        let drafts = lock();
        drafts.iter().for_each(|draft| _ = fs::remove_file(draft));
        std::process::exit(Exit::Interrupted as i32);
    });
    let mut drafts = lock();
    // Made by `File`, to have the usual permissions rather than a temporary file's.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    drafts.push(draft.path().to_owned());
    Ok(draft)
}

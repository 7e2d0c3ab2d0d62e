//! Why the runs cannot go on.

use std::io;
use std::path::{Path, PathBuf};

/// Why the runs cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages document the variants")]
pub enum RerunError {
    #[error("cannot use `{path}`")]
    File { path: PathBuf, source: io::Error },
    #[error("`{path}` is damaged; delete its folder to start again")]
    Damaged { path: PathBuf, source: serde_json::Error },
    #[error("another `testsift rerun` is using `{path}`; wait for it to end")]
    Busy { path: PathBuf },
    #[error("cannot run `{program}`")]
    Start { program: String, source: io::Error },
    #[error("a container does not inherit the hash seed and the time zone; put {{env}} before the image's name")]
    NoVariables,
    #[error("the command has no place for --suite; put {{tests}} where it names its tests")]
    NoPlaceForSuite,
    #[error("{problem}:\n  {command}\n{output}")]
    Unusable { problem: String, command: String, output: String },
}

impl RerunError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.to_owned(), source }
    }
}

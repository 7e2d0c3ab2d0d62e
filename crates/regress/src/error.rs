//! Why a comparison could not be made. What goes wrong on one log is a [`crate::Fault`] instead.

use std::io;
use std::path::Path;

/// Why a comparison could not be made.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum RegressError {
    #[error(
        "`{parser}` is not a parser; give exact, swebench, published, FILE.py:FUNCTION, a folder of parsers, \
         GRAMMAR.toml, a Python interpreter with swebench installed, or a file written by --save"
    )]
    UnknownParser { parser: String },
    #[error("`published` can only be compared with a parser, and cannot be saved; name a parser on the other side")]
    PublishedAlone,
    #[error("cannot load `{parser}`: {problem}")]
    Load { parser: String, problem: String },
    #[error("cannot read `{file}`")]
    Read { file: String, source: io::Error },
    #[error("cannot write `{file}`")]
    Write { file: String, source: io::Error },
    #[error("`{file}` exists and is not a snapshot; save to another file, or remove it")]
    NotASnapshot { file: String },
    #[error("no stored log with test output is selected; ingest some, or check --run, --instance and --repo")]
    NoLogs,
    #[error("no stored log is of the repository `{repo}`; the store has: {}", known.join(", "))]
    UnknownRepo { repo: String, known: Vec<String> },
    #[error("cannot start threads; lower --jobs")]
    Threads(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Store(#[from] testsift_store::StoreError),
}

impl RegressError {
    pub(crate) fn read(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { file: path.display().to_string(), source }
    }

    pub(crate) fn write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { file: path.display().to_string(), source }
    }

    pub(crate) fn load(parser: &str, problem: impl ToString) -> Self {
        Self::Load { parser: parser.to_owned(), problem: problem.to_string() }
    }
}

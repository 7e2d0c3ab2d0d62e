//! Flags that mean the same in every command that takes them.

use crate::output::Format;

/// `--store`.
#[derive(Debug, clap::Args)]
pub(crate) struct StoreArg {
    /// The store: a folder, or an s3:// URL
    #[arg(long = "store", value_name = "DIR", env = "TESTSIFT_STORE", default_value = ".testsift")]
    pub(crate) location: String,
}

/// `--format`.
#[derive(Debug, clap::Args)]
pub(crate) struct FormatArg {
    /// How to print rows
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: Format,
}

/// `--run` and `--instance`, as a choice among stored attempts.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct Selection {
    /// Only the attempts of this run
    #[arg(long, value_name = "RUN[/MODEL]")]
    pub(crate) run: Option<String>,
    /// Only the attempts at this instance
    #[arg(long, value_name = "ID")]
    pub(crate) instance: Option<String>,
}

//! Finds the attempts in an evaluation's files, and loads datasets of tasks. It knows nothing of the store.
//!
//! A [`Search`] walks folders, archives and buckets alike, and asks each `Layout` in the registry which attempts a
//! folder holds. Its [`SearchResults`] have the [`AttemptFiles`] of each, which are not yet read. Reading them gives an
//! [`Attempt`]: its [`Labels`], what its harness [`Published`], and its files as named [`Parts`].
//! The search also reads agents' trajectories, each into a [`FoundTrajectory`].
//!
//! [`DatasetFiles`] gives a dataset's tasks one at a time. [`Delimited`] reads CSV, for those and for the user's own tables.

mod advice;
mod archive;
mod attempt;
mod attempt_files;
mod compression;
mod dataset;
mod error;
mod file;
mod folders;
mod interner;
mod json;
mod layout;
mod objects;
mod output;
mod predictions;
mod remnant;
mod report;
mod rollouts;
mod s3;
mod same_file;
mod search;
mod search_results;
mod submission;
mod summarised;
mod summary;
mod table;
mod template;
mod timestamp;
mod trajectory;
mod unpack;

pub use attempt::{Attempt, Labels, Lists, Parts, Phase, Published, TrajectoryOrigin};
pub use attempt_files::AttemptFiles;
pub use dataset::{DatasetError, DatasetFiles, ListDigests, TaskRow};
pub use error::SourceError;
pub use file::read_file;
pub use objects::{Objects, is_undecided, is_url};
pub use output::TestOutput;
pub use predictions::Predictions;
pub use remnant::is_remnant;
pub use rollouts::{Columns, RowLabels, RowPlace};
pub use same_file::{FileIdentity, resolve};
pub use search::Search;
pub use search_results::{Archive, SearchResults, Unreadable};
pub use table::{BadRow, Delimited, DelimitedRow, decode_table, is_json};
pub use template::Template;
pub use trajectory::files::folders_of_trajectory;
pub use trajectory::found::{AlreadyStored, FoundTrajectory};
pub use unpack::{Budget, Claim, MAX_LOG_SIZE, ReadError, read_log};

/// A digest of some fields. It is stored, so it must not vary between builds.
pub fn digest64<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> i64 {
    fields.into_iter().fold(0, |digest, field| xxhash_rust::xxh3::xxh3_64_with_seed(field, digest)).cast_signed()
}

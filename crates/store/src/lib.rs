//! Finds evaluation logs, loads datasets, and keeps both as Parquet.
//!
//! An [`Ingest`] finds attempts (`source`), reads and grades each (`derivation`), and commits them
//! as immutable segments (`segment`) to a [`Store`]. [`Dataset`]s, rules and grammars are merged
//! into the store's `catalog`. A [`Snapshot`] is the store at one moment: it names the [`Stored`]
//! files for a query engine to scan, and gives back the logs. Nothing is ever changed in place, so
//! regrading, compaction and removal (`upkeep`) write segments that supersede older ones.

mod attempt;
mod catalog;
mod dataset;
mod derivation;
mod error;
#[cfg(test)]
mod faults;
mod ingest;
mod objects;
mod repair;
mod runs;
mod s3;
mod schema;
mod segment;
mod snapshot;
mod source;
mod store;
mod table;
mod table_reader;
mod tasks;
mod upkeep;

pub use attempt::Phase;
pub use catalog::DatasetInfo;
pub use dataset::{Dataset, DatasetError, TaskRow};
pub use error::StoreError;
pub use ingest::{Ingest, Ingested, Progress, Shard, Unreadable};
pub use runs::RunPattern;
pub use schema::Stored;
pub use snapshot::{Snapshot, StoredLog};
pub use source::{MAX_LOG_SIZE, ReadError, read_log};
pub use store::Store;
pub use tasks::Tasks;

/// The release that derives rows. Rows of any other are derived again by the next ingest.
const VERSION: &str = env!("CARGO_PKG_VERSION");

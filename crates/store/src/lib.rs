//! Keeps attempts and datasets as Parquet: what the user gave apart from what is derived from it.
//!
//! An [`Ingest`] takes the attempts that `testsift-source` finds, tells which are new (`identity`, with `rows` and
//! `leftovers`) and what the others keep (`keeping`), and writes each
//! as `inputs` and, through a `derivation`, as `derived` rows. Both go into a `segment`, which counts once a
//! `commit` adds it to the [`Store`]'s `manifest`. The manifest's `catalog` holds the datasets, rules and grammars.
//!
//! A [`Snapshot`] is the store at one commit: it names the [`Stored`] files for a query engine to scan, and gives
//! back logs and tasks. No file is ever changed, so `regrade` adds a layer of derived rows, and `compact` writes a
//! segment that takes others' place. `settle` counts what depends on a whole run. `sweep` deletes what is long dead,
//! and `repair` mends what is damaged. `outputs` keeps commands from writing over a store or its sources. A
//! [`Gradable`] grades an attempt by other lists than the store's.

mod agent_work;
mod catalog;
mod commit;
mod compact;
mod coverage;
mod derivation;
mod derived;
mod error;
#[cfg(test)]
mod faults;
mod format1;
mod gradable;
mod id;
mod identity;
mod ingest;
mod inputs;
mod keeping;
mod lease;
mod leftovers;
mod linking;
mod manifest;
mod objects;
mod outputs;
mod phase;
mod purge;
mod regrade;
mod remove;
mod repair;
mod rows;
mod runs;
mod schema;
mod segment;
mod settle;
mod snapshot;
mod store;
mod sweep;
mod table;
mod table_reader;
mod workers;

pub use catalog::{DatasetInfo, TaskReader, Tasks};
pub use error::StoreError;
pub use gradable::Gradable;
pub use ingest::{Ingest, Ingested, Progress, Shard, open_dataset};
pub use runs::RunPattern;
pub use schema::Stored;
pub use snapshot::{Snapshot, StoredLog};
pub use store::Store;
pub use testsift_source::{
    Attempt, Columns, DatasetError, DatasetFiles, Delimited, Lists, MAX_LOG_SIZE, Parts, Phase, ReadError, TaskRow,
    Template, Unreadable, decode_table, is_json, read_log,
};

//! Finds evaluation logs, loads datasets, and keeps both as Parquet.

mod schema;

pub use schema::Stored;

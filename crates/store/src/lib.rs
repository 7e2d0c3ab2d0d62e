//! Finds evaluation logs, loads datasets, and keeps both as Parquet.

mod dataset;
mod schema;

pub use dataset::{Dataset, DatasetError, TaskRow};
pub use schema::Stored;

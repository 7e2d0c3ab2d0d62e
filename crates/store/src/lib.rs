//! Finds evaluation logs, loads datasets, and keeps both as Parquet.

//! Benchmarks of the parsers and of each stage of ingest.

//! End-to-end tests of the `testsift` binary. Each module covers one command or concern.

mod archives;
mod cookbook;
mod curating;
mod evaluation;
mod ingest;
mod parse;
mod regress;
mod sandbox;
mod sql;
mod store;
mod usage;
mod views;

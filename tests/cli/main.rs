//! End-to-end tests of the `testsift` binary. Each module covers one command or concern.

mod cookbook;
mod curating;
mod evaluation;
mod regress;
mod sandbox;
mod sql;
mod usage;
mod views;

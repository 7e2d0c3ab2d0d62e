//! End-to-end tests of the `testsift` binary. Each module covers one command or concern.

mod archives;
mod cookbook;
mod curating;
mod deriving;
mod diagnosing;
mod evaluation;
mod explaining;
mod flipping;
mod harnesses;
mod ingest;
mod keeping;
mod manual;
mod mending;
mod official;
mod own_layouts;
mod parse;
mod regress;
mod sandbox;
mod scoring;
mod sql;
mod store;
mod systems;
mod usage;
mod viewing;
mod views;

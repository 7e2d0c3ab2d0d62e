//! End-to-end tests of the `testsift` binary. Each module covers one command or concern.

mod sandbox;
mod usage;

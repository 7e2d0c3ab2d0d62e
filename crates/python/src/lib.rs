//! `testsift._native`: what the Python package in `python/testsift` cannot do itself.
//!
//! Nothing here is public. Functions take plain values and give tuples or JSON, `_native.pyi` has their types,
//! and the Python side holds the signatures, classes and docstrings that users see. No work is done
//! with the GIL held.

mod analysis;
mod errors;
mod grade;
mod ingest;
mod interrupt;
mod log;
mod parse;
mod sql;
mod task;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::analysis::{ask, latex_table};
    #[pymodule_export]
    use crate::grade::{grade, official_statuses};
    #[pymodule_export]
    use crate::ingest::ingest;
    #[pymodule_export]
    use crate::log::{Content, read_log};
    #[pymodule_export]
    use crate::parse::parse;
    #[pymodule_export]
    use crate::sql::{Rows, check_store, sql};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a command line, and returns its exit code.
    #[pyfunction]
    fn run(py: Python<'_>, args: Vec<OsString>) -> u8 {
        as_main(py, testsift::run, args)
    }

    /// Likewise for `testsift-verify`.
    #[pyfunction]
    fn verify(py: Python<'_>, args: Vec<OsString>) -> u8 {
        as_main(py, testsift_verify::run, args)
    }

    fn as_main(py: Python<'_>, program: fn(Vec<OsString>) -> u8, args: Vec<OsString>) -> u8 {
        py.detach(|| {
            let code = program(args);
            // Only a Rust `main` flushes on its way out. Output that cannot be written leaves nobody to tell.
            let _ = std::io::stdout().flush();
            code
        })
    }
}

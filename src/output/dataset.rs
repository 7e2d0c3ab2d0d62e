//! The datasets that `--emit` writes.

use std::io::Write;

use anyhow::Result;
use serde_json::{Map, Value};

use super::{Destination, count, note, warn, write_file};

/// How many instances a warning names before it only counts them.
const NAMED: usize = 10;

/// Writes one task per line, in the form that `ingest --dataset` and the official harness both read.
pub(crate) fn write_dataset(path: &Destination, tasks: &[Map<String, Value>]) -> Result<()> {
    write_file(path, |out| {
        for task in tasks {
            serde_json::to_writer(&mut *out, task)?;
            writeln!(out)?;
        }
        Ok(())
    })?;
    note(format!("Wrote {} to {}", count(tasks.len(), "task"), path.display()));
    Ok(())
}

/// Warns of tasks that are not in the answer, if there are any: `left out 2 tasks {reason}: a, b`.
pub(crate) fn warn_left_out(instances: &[impl AsRef<str>], reason: &str) {
    if !instances.is_empty() {
        warn(format!("left out {} {reason}: {}", count(instances.len(), "task"), some_of(instances)));
    }
}

/// The first few instances, and a count of the rest.
pub(crate) fn some_of(instances: &[impl AsRef<str>]) -> String {
    let named: Vec<_> = instances.iter().take(NAMED).map(AsRef::as_ref).collect();
    let rest = if instances.len() > NAMED { format!(" and {} more", instances.len() - NAMED) } else { String::new() };
    named.join(", ") + &rest
}

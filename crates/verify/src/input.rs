//! Reads files, up to the limit on a log.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use testsift_parse::{MAX_LOG_SIZE, decode_text};

pub(crate) fn past_limit() -> String {
    format!("it is over the limit of {} MiB; make it smaller", MAX_LOG_SIZE >> 20)
}

/// The bytes of a log, where `-` is standard input. None if they are past the limit.
pub(crate) fn log(path: &Path) -> Result<Option<Vec<u8>>> {
    if path == Path::new("-") { stream(io::stdin().lock()).context("cannot read standard input") } else { file(path) }
}

pub(crate) fn text(path: &Path) -> Result<String> {
    let bytes = file(path)?.with_context(|| format!("cannot read `{}`: {}", path.display(), past_limit()))?;
    Ok(decode_text(&bytes).0.into_owned())
}

fn file(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = |file: File| if file.metadata()?.len() > MAX_LOG_SIZE { Ok(None) } else { stream(file) };
    File::open(path).and_then(read).with_context(|| format!("cannot read `{}`", path.display()))
}

fn stream(source: impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let size = source.take(MAX_LOG_SIZE + 1).read_to_end(&mut bytes)?;
    Ok((size as u64 <= MAX_LOG_SIZE).then_some(bytes))
}

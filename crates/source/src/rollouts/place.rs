//! Where a row of rollouts is: `/data/rl.jsonl.gz#12`.

use std::path::Path;

use super::Rollouts;
use crate::attempt::{Attempt, Parts, Published};
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::compression::plain_name;
use crate::layout::Layout;

/// A row's file, and its number there.
#[derive(Debug)]
pub struct RowPlace {
    /// The path of the file.
    pub file: String,
    /// Its line, or its row, from 1.
    pub number: usize,
}

/// A file's name without the endings that say how it is saved.
pub(super) fn stem(name: &str) -> &str {
    plain_name(name).rsplit_once('.').map_or(name, |(stem, _)| stem)
}

impl RowPlace {
    fn of(path: &str) -> Option<Self> {
        let (file, number) = path.rsplit_once('#')?;
        Some(Self { file: file.to_owned(), number: number.parse().ok()? })
    }

    /// The path that its file has when it is not compressed.
    pub fn plain_file(&self) -> String {
        plain_name(&self.file).to_owned()
    }

    /// The name of its file, without the endings that say how it is saved.
    pub fn stem(&self) -> &str {
        stem(Path::new(&self.file).file_name().and_then(|name| name.to_str()).unwrap_or_default())
    }
}

impl Attempt {
    /// Its place, if it is a row of rollouts.
    pub fn row(&self) -> Option<RowPlace> {
        self.layout.as_deref().filter(|&name| name == Rollouts.name()).and_then(|_| RowPlace::of(&self.path))
    }
}

impl AttemptFiles {
    /// If it is a row of rollouts: its place, the digests of its log and of its patch, and its reward and verdict.
    pub fn row(&self) -> Option<(RowPlace, [Option<i64>; 2], Published)> {
        self.layout.filter(|layout| layout.name() == Rollouts.name())?;
        let log = (self.kind == FileKind::TestOutput).then_some(self.file.stamp);
        let patch = self.parts.iter().find(|(name, _)| name == Parts::PATCH).map(|(_, cell)| cell.stamp);
        Some((RowPlace::of(&self.path())?, [log, patch], *self.published.as_deref()?))
    }
}

//! Writes a layer of derived rows: `derived/<id>.<table>.parquet`. Any layer can be made again from the inputs.

mod attempts;
mod results;

use std::collections::BTreeSet;
use std::sync::Arc;

use testsift_grade::{Rules, signature};
use testsift_parse::{FailureKind, Raised, Reading};

pub(crate) use self::attempts::AttemptsTable;
use self::results::Sorted;
pub(crate) use self::results::{ChecksTable, FailuresTable, ResultsTable};
use crate::derivation::{Derivation, Derived};
use crate::error::Result;
use crate::id::FileId;
use crate::inputs::Input;
use crate::manifest::{Basis, Layer, NewFile, Rows};
use crate::schema::Stored;
use crate::table::ROWS_AT_ONCE;

pub(crate) const FOLDER: &str = "derived";
/// The longest message or line of evidence in a table. The stored log has the rest.
const LONGEST_EXCERPT: usize = 2000;

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_EXCERPT)]
}

pub(crate) struct LayerWriter {
    id: FileId,
    rows: Rows,
    doubted_runs: BTreeSet<Arc<str>>,
    attempts: AttemptsTable,
    results: ResultsTable,
    failures: FailuresTable,
    checks: ChecksTable,
    scratch: String,
}

/// A layer that is ready to be written.
pub(crate) struct NewLayer {
    pub(crate) layer: Layer,
    pub(crate) files: Vec<NewFile>,
    /// The runs with an attempt whose patch does not fit the phase that it was given.
    pub(crate) doubted_runs: BTreeSet<Arc<str>>,
}

impl LayerWriter {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            id: FileId::new()?,
            rows: Rows::new(),
            doubted_runs: BTreeSet::new(),
            attempts: AttemptsTable::new()?,
            results: ResultsTable::new()?,
            failures: FailuresTable::new()?,
            checks: ChecksTable::new()?,
            scratch: String::new(),
        })
    }

    pub(crate) fn bytes_written(&self) -> usize {
        self.results.bytes_written() + self.failures.bytes_written() + self.checks.bytes_written()
    }

    /// Adds the rows of the attempt at this row of its segment.
    pub(crate) fn add(
        &mut self,
        row: u32,
        input: &Input,
        derived: &Derived<'_>,
        derivation: &Derivation,
    ) -> Result<()> {
        let (slot, reading) = (self.id.slot(row), &derived.reading);
        self.rows.insert(row..row + 1);
        if derived.patch_kind.doubts(derived.phase, &input.attempt) {
            self.doubted_runs.insert(Arc::clone(&input.attempt.labels.run));
        }
        for tests in reading.tests.chunks(ROWS_AT_ONCE) {
            self.results.extend(&tests.iter().map(|test| (slot, test)).collect::<Vec<_>>())?;
        }
        self.add_failures(slot, reading, &derivation.rules)?;
        if let Some((graded, task)) = derived.graded.as_ref().and_then(|graded| Some((graded, graded.task.as_ref()?))) {
            for (names, checks) in task.names().chunks(ROWS_AT_ONCE).zip(graded.verdict.checks.chunks(ROWS_AT_ONCE)) {
                let rows = names.iter().zip(checks).map(|(listed, check)| (slot, listed, check));
                self.checks.extend(&rows.collect::<Vec<_>>())?;
            }
        }
        self.attempts.push((slot, &input.id.to_string(), &input.attempt, derived, reading))
    }

    fn add_failures(&mut self, slot: i64, reading: &Reading<'_>, rules: &Rules) -> Result<()> {
        let mut add = |test_id: Option<&str>, kind, raised: &Raised<'_>, decisive| {
            self.scratch.clear();
            signature(raised, &mut self.scratch);
            let (signature, category) = (self.scratch.as_str(), rules.category(raised));
            self.failures.push((slot, &Sorted { test_id, kind, raised, signature, category, decisive }))
        };
        let mut decided = foldhash::HashSet::default();
        for failure in &reading.failures {
            let decisive = failure.kind != FailureKind::Retry && decided.insert(failure.test_id);
            add(Some(failure.test_id), failure.kind.as_str(), &failure.raised, decisive)?;
        }
        reading.crash.iter().try_for_each(|crash| add(None, "crash", crash, true))
    }

    pub(crate) fn finish(self, basis: &Basis) -> Result<NewLayer> {
        let tables = [
            (Stored::Attempts, self.attempts.finish()?),
            (Stored::Results, self.results.finish()?),
            (Stored::Failures, self.failures.finish()?),
            (Stored::Checks, self.checks.finish()?),
        ];
        let new = tables.map(|(table, bytes)| (table, NewFile::new(FOLDER, self.id, table.name(), bytes)));
        let files = new.iter().map(|(table, new)| (table.name().to_owned(), new.file.clone())).collect();
        let layer = Layer { id: self.id, basis: basis.clone(), files, written: self.rows.clone(), live: self.rows };
        Ok(NewLayer { layer, files: new.map(|(_, new)| new).into(), doubted_runs: self.doubted_runs })
    }
}

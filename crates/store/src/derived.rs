//! Writes a layer of derived rows: `derived/<id>.<table>.parquet`. Any layer can be made again from the inputs.

mod agent;
mod attempts;
mod circumstances;
mod concerns;
mod failures;
mod patches;
mod results;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use testsift_grade::agent::Saw;
use testsift_grade::{Examined, Rules, id_pattern};

use self::agent::AgentTables;
pub(crate) use self::agent::{AgentResultsTable, CommandsTable, ConditionsTable, LabelsTable};
pub(crate) use self::attempts::AttemptsTable;
use self::circumstances::{Environment, is_project};
pub(crate) use self::circumstances::{PackagesTable, PatchFilesTable};
pub(crate) use self::concerns::ConcernsTable;
pub(crate) use self::failures::{FailuresTable, FramesTable};
pub(crate) use self::patches::PatchesTable;
pub(crate) use self::results::{ChecksTable, IdPatternsTable, ResultsTable};
use crate::derivation::{Derivation, Derived};
use crate::error::Result;
use crate::id::FileId;
use crate::inputs::Input;
use crate::manifest::{Layer, NewFile, Rows};
use crate::schema::Stored;
use crate::settle::RunSummary;
use crate::table::{ROWS_AT_ONCE, TableWriter};

pub(crate) const FOLDER: &str = "derived";
/// The longest message or line of evidence in a table. The stored log has the rest.
const LONGEST_EXCERPT: usize = 2000;

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_EXCERPT)]
}

pub(crate) struct LayerWriter {
    id: FileId,
    rows: Rows,
    runs: BTreeSet<Arc<str>>,
    doubted_runs: BTreeSet<Arc<str>>,
    attempts: AttemptsTable,
    results: ResultsTable,
    failures: FailuresTable,
    frames: FramesTable,
    checks: ChecksTable,
    patch_files: PatchFilesTable,
    patches: PatchesTable,
    packages: PackagesTable,
    id_patterns: IdPatternsTable,
    concerns: ConcernsTable,
    agent: AgentTables,
    scratch: String,
}

/// A layer that is ready to be written.
pub(crate) struct NewLayer {
    pub(crate) layer: Layer,
    pub(crate) files: Vec<NewFile>,
    /// Its runs, each with the count that it was derived under.
    pub(crate) runs: BTreeMap<Arc<str>, RunSummary>,
    /// Those with an attempt that does not fit that count.
    pub(crate) doubted_runs: BTreeSet<Arc<str>>,
}

impl LayerWriter {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            id: FileId::new()?,
            rows: Rows::new(),
            runs: BTreeSet::new(),
            doubted_runs: BTreeSet::new(),
            attempts: AttemptsTable::new()?,
            results: ResultsTable::new()?,
            failures: FailuresTable::new()?,
            frames: FramesTable::new()?,
            checks: ChecksTable::new()?,
            patch_files: PatchFilesTable::new()?,
            patches: PatchesTable::new()?,
            packages: PackagesTable::new()?,
            id_patterns: IdPatternsTable::new()?,
            concerns: ConcernsTable::new()?,
            agent: AgentTables::new()?,
            scratch: String::new(),
        })
    }

    pub(crate) fn bytes_written(&self) -> usize {
        [&*self.results, &self.failures, &self.frames, &self.checks, &self.patches, &self.agent.commands]
            .map(TableWriter::bytes_written)
            .iter()
            .sum()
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
        self.runs.insert(Arc::clone(&input.attempt.labels.run));
        let resolved = derived.verdict().and_then(|verdict| verdict.resolved);
        if derived.patch_kind.doubts(derived.phase, &input.attempt, resolved) || derived.doubts_coverage {
            self.doubted_runs.insert(Arc::clone(&input.attempt.labels.run));
        }
        for tests in reading.tests.chunks(ROWS_AT_ONCE) {
            let mut rows = Vec::with_capacity(tests.len());
            for test in tests {
                let pattern = id_pattern(test.id);
                rows.push((slot, test, pattern.is_some()));
                pattern.map_or(Ok(()), |pattern| self.id_patterns.push((slot, test, &pattern)))?;
            }
            self.results.extend(&rows)?;
        }
        for (place, failure) in derived.examination.failures.iter().enumerate() {
            self.add_failure(slot, failure, derived.saw.get(place).copied().flatten(), &derivation.rules)?;
        }
        derived.concerns.iter().try_for_each(|concern| self.concerns.push((slot, concern)))?;
        self.agent.add(slot, derived.agent)?;
        input.attempt.row_labels.iter().try_for_each(|(name, value)| self.agent.labels.push((slot, name, value)))?;
        if let Some((graded, task)) = derived.graded.as_ref().and_then(|graded| Some((graded, graded.task.as_ref()?))) {
            for (names, checks) in task.names().chunks(ROWS_AT_ONCE).zip(graded.verdict.checks.chunks(ROWS_AT_ONCE)) {
                let rows = names.iter().zip(checks).map(|(listed, check)| (slot, listed, check));
                self.checks.extend(&rows.collect::<Vec<_>>())?;
            }
        }
        derived.patch.map_or(Ok(()), |patch| self.patches.push((slot, patch.text())))?;
        for change in derived.patch.iter().flat_map(|patch| patch.changes()) {
            self.patch_files.push((slot, &change, derived.gold_files.map(|gold| gold.contains(&change.path))))?;
        }
        let instance_id = input.attempt.labels.instance_id.as_deref();
        let packages = derived.packages.iter().map(|package| (slot, package, is_project(package, instance_id)));
        self.packages.extend(&packages.collect::<Vec<_>>())?;
        let environment = Environment::of(&derived.packages, instance_id);
        self.attempts.push((slot, &input.id.to_string(), &input.attempt, derived, reading, &environment))
    }

    fn add_failure(&mut self, slot: i64, failure: &Examined<'_>, saw: Option<Saw>, rules: &Rules) -> Result<()> {
        self.scratch.clear();
        failure.signature(&mut self.scratch);
        self.failures.push((slot, failure, &self.scratch, rules.category(&failure.whole()), saw))?;
        let frames = (0..).zip(&failure.traceback.frames).filter(|_| failure.decisive);
        self.frames.extend(&frames.map(|(depth, frame)| (slot, failure, depth, frame)).collect::<Vec<_>>())
    }

    pub(crate) fn finish(self, derivation: &Derivation) -> Result<NewLayer> {
        let tables = [
            (Stored::Attempts, self.attempts.finish_unless_empty()?),
            (Stored::Results, self.results.finish_unless_empty()?),
            (Stored::Failures, self.failures.finish_unless_empty()?),
            (Stored::Frames, self.frames.finish_unless_empty()?),
            (Stored::Checks, self.checks.finish_unless_empty()?),
            (Stored::PatchFiles, self.patch_files.finish_unless_empty()?),
            (Stored::Patches, self.patches.finish_unless_empty()?),
            (Stored::Packages, self.packages.finish_unless_empty()?),
            (Stored::IdPatterns, self.id_patterns.finish_unless_empty()?),
            (Stored::Concerns, self.concerns.finish_unless_empty()?),
            (Stored::Commands, self.agent.commands.finish_unless_empty()?),
            (Stored::AgentResults, self.agent.results.finish_unless_empty()?),
            (Stored::Conditions, self.agent.conditions.finish_unless_empty()?),
            (Stored::Labels, self.agent.labels.finish_unless_empty()?),
        ];
        let new_file = |(table, bytes): (Stored, _)| Some((table, NewFile::new(FOLDER, self.id, table.name(), bytes?)));
        let new: Vec<_> = tables.into_iter().filter_map(new_file).collect();
        let files = new.iter().map(|(table, new)| (table.name().to_owned(), new.file.clone())).collect();
        let Derivation { basis, phases, coverage, .. } = derivation;
        let covered_runs = self.runs.iter().filter(|run| coverage.covers(run)).map(ToString::to_string).collect();
        let (basis, written) = (basis.clone(), self.rows.clone());
        Ok(NewLayer {
            layer: Layer { id: self.id, basis, files, written, live: self.rows, covered_runs },
            files: new.into_iter().map(|(_, new)| new).collect(),
            runs: self.runs.iter().map(|run| (run.clone(), RunSummary::of(run, phases, coverage))).collect(),
            doubted_runs: self.doubted_runs,
        })
    }
}

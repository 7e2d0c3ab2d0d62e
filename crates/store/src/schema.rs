//! The kinds of Parquet file that queries read.
//!
//! These are not the tables that users see: views join them on `slot`, which also hides the rows
//! that are no longer live. A slot names one derivation of one attempt.

use std::sync::{Arc, LazyLock};

use arrow::datatypes::{Field, Schema, SchemaRef};
use strum::VariantArray;
use testsift_source::digest64;

use crate::catalog::{ExpectedTable, GoldFilesTable, RowsTable, TasksTable};
use crate::derived::{
    AgentResultsTable, AttemptsTable, ChecksTable, CommandsTable, ConcernsTable, ConditionsTable, FailuresTable,
    FramesTable, IdPatternsTable, LabelsTable, PackagesTable, PatchFilesTable, PatchesTable, ResultsTable,
};
use crate::table::Declared;

/// A kind of Parquet file that queries read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stored {
    /// One row per derivation of an attempt, with its verdict.
    Attempts,
    /// One row per test.
    Results,
    /// One row per failure.
    Failures,
    /// One row per listed name of a graded attempt.
    Checks,
    /// One row per instance. The file adds the datasets' other short columns, as text.
    Tasks,
    /// One row per listed name.
    Expected,
    /// One row per frame of a decisive failure.
    Frames,
    /// One row per file in an attempt's patch.
    PatchFiles,
    /// One row per file in a task's gold patch.
    GoldFiles,
    /// One row per version that a log shows.
    Packages,
    /// One row per test whose id has a part that may vary between runs.
    IdPatterns,
    /// One row per thing that speaks against an attempt's pass.
    Concerns,
    /// One row per shell command of an agent.
    Commands,
    /// One row per test in the output of such a command.
    AgentResults,
    /// One row per recorded term of an attempt.
    Conditions,
    /// One row per other short column of a rollout.
    Labels,
    /// The file of [`Self::Tasks`] again, for the columns that the store keeps there for itself.
    TaskNotes,
    /// One row per row of a dataset, with its problem statement and patches.
    DatasetRows,
    /// One row per attempt whose patch is known.
    Patches,
}

impl Stored {
    /// Every kind.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The file's name, without `.parquet`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether its rows are derived from attempts, and so lie in layers. The others come from the datasets.
    pub fn is_derived(self) -> bool {
        !matches!(self, Self::Tasks | Self::TaskNotes | Self::DatasetRows | Self::GoldFiles | Self::Expected)
    }

    /// The columns of such a file. One that an earlier release wrote may lack those that can be null.
    pub fn schema(self) -> SchemaRef {
        let is_shown = |name: &str| match self {
            Self::TaskNotes => is_hidden(name) || name == "instance_id",
            _ => !is_hidden(name),
        };
        // The datasets of earlier releases lack even columns that are now never null.
        let may_lack = matches!(self, Self::TaskNotes | Self::DatasetRows);
        let columns = self.columns().into_iter().filter(|column| is_shown(&column.name));
        let fields = columns.map(|column| Field::new(column.name, column.data_type, column.nullable || may_lack));
        Arc::new(Schema::new(fields.collect::<Vec<_>>()))
    }

    fn columns(self) -> Vec<Declared> {
        match self {
            Self::Attempts => AttemptsTable::columns(),
            Self::Results => ResultsTable::columns(),
            Self::Failures => FailuresTable::columns(),
            Self::Checks => ChecksTable::columns(),
            Self::Tasks | Self::TaskNotes => TasksTable::columns(),
            Self::DatasetRows => RowsTable::columns(),
            Self::Patches => PatchesTable::columns(),
            Self::Expected => ExpectedTable::columns(),
            Self::Frames => FramesTable::columns(),
            Self::PatchFiles => PatchFilesTable::columns(),
            Self::GoldFiles => GoldFilesTable::columns(),
            Self::Packages => PackagesTable::columns(),
            Self::IdPatterns => IdPatternsTable::columns(),
            Self::Concerns => ConcernsTable::columns(),
            Self::Commands => CommandsTable::columns(),
            Self::AgentResults => AgentResultsTable::columns(),
            Self::Conditions => ConditionsTable::columns(),
            Self::Labels => LabelsTable::columns(),
        }
    }
}

/// Whether a column is the store's own, in a file that also has columns which the user named.
pub(crate) fn is_hidden(column: &str) -> bool {
    column.starts_with("testsift_")
}

/// The release and its columns. Rows that any other derived are derived again by the next ingest.
pub(crate) static CODE: LazyLock<String> = LazyLock::new(|| {
    let names: Vec<_> = Stored::ALL.iter().flat_map(|stored| stored.columns()).map(|column| column.name).collect();
    format!("{}+{:016x}", env!("CARGO_PKG_VERSION"), digest64(names.iter().map(String::as_bytes)))
});

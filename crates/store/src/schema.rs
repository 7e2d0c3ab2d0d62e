//! The Parquet files of a store, format 1.
//!
//! These are not the tables that users see: views join them on `slot`, which also hides the rows
//! of superseded attempts. A slot names one stored version of one attempt.

use std::sync::{Arc, LazyLock};

use arrow::datatypes::DataType::{self, Binary, Boolean, Float64, Int32, Int64, Utf8};
use arrow::datatypes::{Field, Schema, SchemaRef};

/// A kind of Parquet file that queries read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stored {
    /// One row per version of an attempt, with its verdict. Written last, as a segment's commit.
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
}

impl Stored {
    /// The file's name, without `.parquet`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Attempts => "attempts",
            Self::Results => "results",
            Self::Failures => "failures",
            Self::Checks => "checks",
            Self::Tasks => "tasks",
            Self::Expected => "expected",
        }
    }

    /// The columns that every such file has.
    pub fn schema(self) -> SchemaRef {
        Arc::clone(match self {
            Self::Attempts => &ATTEMPTS,
            Self::Results => &RESULTS,
            Self::Failures => &FAILURES,
            Self::Checks => &CHECKS,
            Self::Tasks => &TASKS,
            Self::Expected => &EXPECTED,
        })
    }
}

fn required(name: &str, data_type: DataType) -> Field {
    Field::new(name, data_type, false)
}

fn optional(name: &str, data_type: DataType) -> Field {
    Field::new(name, data_type, true)
}

fn schema<const N: usize>(fields: [Field; N]) -> SchemaRef {
    Arc::new(Schema::new(Vec::from(fields)))
}

static ATTEMPTS: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([
        required("slot", Int64),
        required("attempt_id", Utf8),
        required("path", Utf8),
        required("run", Utf8),
        optional("model", Utf8),
        optional("instance_id", Utf8),
        // What it takes to tell the newest version, and to derive it again.
        optional("declared_phase", Utf8),
        required("has_test_output", Boolean),
        optional("problem", Utf8),
        required("fingerprint", Int64),
        required("archive_key", Int64),
        required("archive_attempts", Int32),
        required("read_at", Int64),
        required("generation", Int64),
        required("code_version", Utf8),
        required("removed", Boolean),
        required("log_bytes", Int64),
        // The patch. `patched_files` has one path per line.
        required("phase", Utf8),
        optional("patch_digest", Utf8),
        optional("patched_files", Utf8),
        optional("published_resolved", Boolean),
        // The reading.
        optional("framework", Utf8),
        required("completed", Boolean),
        required("tally", Utf8),
        optional("tests_reported", Int32),
        optional("tests_read", Int32),
        optional("closing_line", Int32),
        optional("missing_flag", Utf8),
        optional("exit_code", Int32),
        optional("python_version", Utf8),
        optional("runner_version", Utf8),
        // The first marker or loose result line that the code under test printed.
        optional("forged_line", Int32),
        // A digest of which tests failed. Reruns that agree on it have no test that flipped.
        required("failing_digest", Int64),
        required("retried_tests", Int32),
        // The verdict. `lists_from` is `dataset`, `report.json` or `none`, and null if ungraded.
        optional("lists_from", Utf8),
        optional("resolved", Boolean),
        optional("swebench_resolved", Boolean),
        optional("swebench_applied", Boolean),
        optional("disagreement", Utf8),
        optional("outcome", Utf8),
        optional("cause", Utf8),
        optional("blame", Utf8),
        optional("line", Int32),
        optional("evidence", Utf8),
        optional("f2p_passed", Int32),
        optional("f2p_total", Int32),
        optional("p2p_passed", Int32),
        optional("p2p_total", Int32),
    ])
});

static RESULTS: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([
        required("slot", Int64),
        required("test_id", Utf8),
        required("status", Utf8),
        required("retries", Int32),
        optional("duration", Float64),
        required("line", Int32),
    ])
});

static FAILURES: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([
        required("slot", Int64),
        // Null, with the kind `crash`, for an exception that ended the runner.
        optional("test_id", Utf8),
        required("kind", Utf8),
        optional("exception", Utf8),
        optional("message", Utf8),
        optional("signature", Utf8),
        required("category", Utf8),
        optional("location", Utf8),
        required("line", Int32),
        // Whether this is the failure that decided its test's status.
        required("decisive", Boolean),
    ])
});

static CHECKS: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([
        required("slot", Int64),
        required("test_group", Utf8),
        required("name", Utf8),
        optional("test_id", Utf8),
        required("status", Utf8),
        required("ok", Boolean),
        optional("swebench_ok", Boolean),
        // Whether the official report has the name in its `failure` list.
        required("swebench_failed", Boolean),
        // How many tests the name stands for.
        required("matches", Int32),
        optional("line", Int32),
    ])
});

static TASKS: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([
        required("instance_id", Utf8),
        // The names of the datasets that define it, joined by commas.
        required("datasets", Utf8),
        optional("repo", Utf8),
        optional("version", Utf8),
        optional("log_parser", Utf8),
        optional("eval_type", Utf8),
        // Of the gold patch.
        optional("patch_digest", Utf8),
        // The files that the test patch touches, one per line.
        optional("test_files", Utf8),
    ])
});

static EXPECTED: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([
        required("instance_id", Utf8),
        required("test_group", Utf8),
        required("name", Utf8),
        required("form", Utf8),
    ])
});

/// The pieces of attempts' files. `segment::texts` says how they are packed.
pub(crate) static TEXTS: LazyLock<SchemaRef> = LazyLock::new(|| {
    schema([required("slot", Int64), required("part", Utf8), required("length", Int32), required("frame", Binary)])
});

/// Each row of each dataset, whole, as JSON. `dataset` is its place in the catalog, from 0.
pub(crate) static DATASET_ROWS: LazyLock<SchemaRef> =
    LazyLock::new(|| schema([required("dataset", Int64), required("number", Int64), required("row", Utf8)]));

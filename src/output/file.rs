//! Files that commands write.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arrow::datatypes::DataType;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use testsift_query::Batches;
use testsift_store::Snapshot;

use super::draft::draft_in;

/// Bounds what the Parquet writer holds in memory.
const ROW_GROUP_ROWS: usize = 256 * 1024;

/// A path at which writing harms no store and no input. Nothing else can be written to.
#[derive(Debug)]
pub(crate) struct Destination(PathBuf);

impl Destination {
    pub(crate) fn new(store: &Snapshot, path: &Path) -> Result<Self> {
        Self::apart_from(store, path, &[])
    }

    /// For a command that reads `inputs` besides the store.
    pub(crate) fn apart_from(store: &Snapshot, path: &Path, inputs: &[&Path]) -> Result<Self> {
        store.check_outputs(&[path.to_owned()], inputs)?;
        Ok(Self(path.to_owned()))
    }

    /// Checks several paths in one pass over the store.
    pub(crate) fn all(store: &Snapshot, paths: Vec<PathBuf>) -> Result<Vec<Self>> {
        store.check_outputs(&paths, &[])?;
        Ok(paths.into_iter().map(Self).collect())
    }

    pub(crate) fn display(&self) -> std::path::Display<'_> {
        self.0.display()
    }
}

/// Writes a file whole or not at all: if `fill` fails, what was at `path` is still there.
pub(crate) fn write_file<T>(
    Destination(path): &Destination,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
) -> Result<T> {
    let cannot_write = || format!("cannot write `{}`", path.display());
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        let filled = fill(&mut out).with_context(cannot_write)?;
        out.flush().with_context(cannot_write).map(|()| filled)
    };
    // A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fill(&File::create(path).with_context(cannot_write)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).with_context(cannot_write)?;
    let draft = draft_in(folder).with_context(cannot_write)?;
    let filled = fill(draft.as_file())?;
    draft.persist(&target).map_err(|failure| failure.error).with_context(cannot_write)?;
    Ok(filled)
}

/// Writes the result of a query as one Parquet file, and returns the number of rows.
pub(crate) fn write_parquet(out: impl Write + Send, batches: Batches) -> Result<usize> {
    let batches = batches.with_dictionaries();
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
    // Finding the least and the greatest text would take longer than all the rest.
    for text in batches.schema().fields().iter().filter(|field| matches!(field.data_type(), DataType::Dictionary(..))) {
        properties = properties.set_column_statistics_enabled(text.name().as_str().into(), EnabledStatistics::None);
    }
    // Without Arrow's own types in the footer, every reader takes text for its usual string.
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(out, batches.schema(), options)?;
    let mut rows = 0;
    for batch in batches {
        let batch = batch?;
        rows += batch.num_rows();
        writer.write(&batch)?;
    }
    writer.close()?;
    Ok(rows)
}

//! Rows in, one Parquet file out, through Arrow builders that are emptied by size.

mod column;
mod dictionary;

use std::slice::IterMut;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};

pub(crate) use self::column::Cell;
use self::column::Column;
use crate::error::{Result, StoreError};

/// Small enough for a batch to be encoded while it is still in the processor's cache.
const BATCH_BYTES: usize = 1 << 20;

/// Adds a row to a [`TableWriter`], with its values in the order of the schema.
macro_rules! push {
    ($table:expr, $($value:expr),+ $(,)?) => {
        $table.push(&[$($crate::table::Cell::from($value)),+])
    };
}
pub(crate) use push;

/// Adds many rows a column at a time, which is quicker than `push!` because each loop has one type.
macro_rules! extend {
    ($table:expr, for $row:pat in $rows:expr => [$($value:expr),+ $(,)?]) => {
        $table.fill(|columns| {
            #[allow(unused_variables, reason = "a column uses only a part of the row")]
            Some(0 $(+ columns.next()?.extend($rows.map(|$row| $crate::table::Cell::from($value)))?)+)
        })
    };
}
pub(crate) use extend;

/// A Parquet file being built in memory.
pub(crate) struct TableWriter {
    schema: SchemaRef,
    columns: Vec<Column>,
    writer: ArrowWriter<Vec<u8>>,
    batch_bytes: usize,
    group_bytes: usize,
    group_limit: usize,
}

impl TableWriter {
    /// A row group ends after `group_limit` bytes, counted before compression.
    pub(crate) fn new(schema: SchemaRef, group_limit: usize) -> Result<Self> {
        let level = ZstdLevel::try_new(1).map_err(StoreError::internal)?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(level))
            // Version 1 copies each page once more before it compresses it.
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_encoding(Encoding::PLAIN)
            // Rows are found by slot. Statistics on text would cost time and prune nothing.
            .set_statistics_enabled(EnabledStatistics::None)
            .set_column_statistics_enabled("slot".into(), EnabledStatistics::Chunk)
            .set_column_compression("frame".into(), Compression::UNCOMPRESSED)
            .set_offset_index_disabled(true);
        for field in schema.fields() {
            let column = || field.name().as_str().into();
            if field.data_type().is_integer() {
                properties = properties
                    .set_column_dictionary_enabled(column(), false)
                    .set_column_encoding(column(), Encoding::DELTA_BINARY_PACKED);
            } else if matches!(field.name().as_str(), "frame" | "row" | "path" | "attempt_id") {
                properties = properties.set_column_dictionary_enabled(column(), false);
            }
        }
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(&schema), options);
        let columns = schema.fields().iter().map(|field| Column::new(field.data_type())).collect();
        let writer = writer.map_err(StoreError::internal)?;
        Ok(Self { schema, columns, writer, batch_bytes: 0, group_bytes: 0, group_limit })
    }

    /// A table whose text mostly comes again. Its `status` and `test_group` take a [`Cell::Word`].
    pub(crate) fn repetitive(schema: &Schema, group_limit: usize) -> Result<Self> {
        let fields: Vec<_> = schema.fields().iter().map(|field| column::as_dictionary(field)).collect();
        Self::new(Arc::new(Schema::new(fields)), group_limit)
    }

    pub(crate) fn push(&mut self, row: &[Cell<'_>]) -> Result<()> {
        self.fill(|columns| columns.zip(row).map(|(column, cell)| column.push(*cell)).sum())
    }

    /// Lets `add` give each column as many values, and count their bytes.
    #[inline]
    pub(crate) fn fill(&mut self, add: impl FnOnce(&mut IterMut<'_, Column>) -> Option<usize>) -> Result<()> {
        let added = add(&mut self.columns.iter_mut());
        self.batch_bytes += added.ok_or_else(|| StoreError::internal("a value does not have its column's type"))?;
        if self.batch_bytes < BATCH_BYTES {
            return Ok(());
        }
        if self.group_bytes + self.batch_bytes >= self.group_limit { self.end_group() } else { self.encode() }
    }

    fn encode(&mut self) -> Result<()> {
        let columns = self.columns.iter_mut().map(Column::finish).collect();
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), columns).map_err(StoreError::internal)?;
        self.group_bytes += std::mem::take(&mut self.batch_bytes);
        self.writer.write(&batch).map_err(StoreError::internal)
    }

    pub(crate) fn end_group(&mut self) -> Result<()> {
        self.encode()?;
        self.group_bytes = 0;
        self.writer.flush().map_err(StoreError::internal)
    }

    /// The size of the row groups that are complete.
    pub(crate) fn bytes_written(&self) -> usize {
        self.writer.bytes_written()
    }

    pub(crate) fn annotate(&mut self, key: &str, value: String) {
        self.writer.append_key_value_metadata(KeyValue::new(key.to_owned(), value));
    }

    pub(crate) fn finish(mut self) -> Result<Bytes> {
        self.encode()?;
        Ok(self.writer.into_inner().map_err(StoreError::internal)?.into())
    }
}

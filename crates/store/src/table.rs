//! Rows in, one Parquet file out, through Arrow builders that are emptied by size.

mod column;
mod declare;
mod dictionary;

use std::slice::IterMut;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};

pub(crate) use self::column::{Cell, Column};
use self::declare::Holding;
pub(crate) use self::declare::{ColumnType, Declared, Repeated, Unique, Word, table};
use crate::error::{Result, StoreError};

/// Small enough for a batch to be encoded while it is still in the processor's cache.
const BATCH_BYTES: usize = 1 << 20;
/// How many rows to add at a time, since a batch can only end between them.
pub(crate) const ROWS_AT_ONCE: usize = 1024;
const ROW_GROUP_BYTES: usize = 16 << 20;
/// Rows are found by these. Statistics on other text would cost time and prune nothing.
const WITH_STATISTICS: [&str; 3] = ["slot", "run", "instance_id"];

/// A Parquet file being built in memory.
pub(crate) struct TableWriter {
    schema: SchemaRef,
    columns: Vec<Column>,
    writer: ArrowWriter<Vec<u8>>,
    batch_bytes: usize,
    group_bytes: usize,
    /// A row group ends after this many bytes, counted before compression.
    pub(crate) group_limit: usize,
    pub(crate) is_empty: bool,
}

impl TableWriter {
    pub(crate) fn new(declared: &[Declared]) -> Result<Self> {
        let level = ZstdLevel::try_new(1).map_err(StoreError::internal)?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(level))
            // Version 1 copies each page once more before it compresses it.
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_encoding(Encoding::PLAIN)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        for Declared { name, data_type, holding, .. } in declared {
            let column = || name.as_str().into();
            if data_type.is_integer() {
                properties = properties.set_column_encoding(column(), Encoding::DELTA_BINARY_PACKED);
            }
            if data_type.is_integer() || *holding == Holding::Unique {
                properties = properties.set_column_dictionary_enabled(column(), false);
            }
            // Bytes come compressed.
            if *data_type == DataType::Binary {
                properties = properties.set_column_compression(column(), Compression::UNCOMPRESSED);
            }
            if WITH_STATISTICS.contains(&name.as_str()) {
                properties = properties.set_column_statistics_enabled(column(), EnabledStatistics::Chunk);
            }
        }
        let schema = Arc::new(Schema::new(declared.iter().map(column::field).collect::<Vec<_>>()));
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(&schema), options);
        let columns = schema.fields().iter().map(|field| Column::new(field.data_type())).collect();
        let writer = writer.map_err(StoreError::internal)?;
        Ok(Self {
            schema,
            columns,
            writer,
            batch_bytes: 0,
            group_bytes: 0,
            group_limit: ROW_GROUP_BYTES,
            is_empty: true,
        })
    }

    /// Lets `add` give each column as many values, and count their bytes.
    #[inline]
    pub(crate) fn fill(&mut self, add: impl FnOnce(&mut IterMut<'_, Column>) -> Option<usize>) -> Result<()> {
        let added = add(&mut self.columns.iter_mut());
        self.batch_bytes += added.ok_or_else(|| StoreError::internal("a value does not have its column's type"))?;
        self.is_empty &= self.batch_bytes == 0;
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

    pub(crate) fn finish(mut self) -> Result<Bytes> {
        self.encode()?;
        Ok(self.writer.into_inner().map_err(StoreError::internal)?.into())
    }
}

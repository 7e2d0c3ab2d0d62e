//! Rows in, one Parquet file out, through Arrow builders that are emptied by size.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryBuilder, BooleanBuilder, Float64Builder, Int32Builder, Int64Builder, RecordBatch, StringBuilder,
};
use arrow::datatypes::{DataType, SchemaRef};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::error::{Result, StoreError};

/// Small enough for a batch to be encoded while it is still in the processor's cache.
const BATCH_BYTES: usize = 256 << 10;

/// One value of a row.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cell<'a> {
    Text(Option<&'a str>),
    Binary(&'a [u8]),
    Flag(Option<bool>),
    Int(Option<i32>),
    Long(i64),
    Float(Option<f64>),
}

macro_rules! cell_from {
    ($($source:ty => |$value:ident| $cell:expr;)+) => {$(
        impl<'a> From<$source> for Cell<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                $cell
            }
        }
    )+};
}

cell_from! {
    &'a str => |text| Cell::Text(Some(text));
    Option<&'a str> => |text| Cell::Text(text);
    &'a [u8] => |bytes| Cell::Binary(bytes);
    bool => |flag| Cell::Flag(Some(flag));
    Option<bool> => |flag| Cell::Flag(flag);
    u32 => |count| Some(count).into();
    Option<u32> => |count| Cell::Int(count.map(|count| i32::try_from(count).unwrap_or(i32::MAX)));
    Option<i32> => |number| Cell::Int(number);
    i64 => |number| Cell::Long(number);
    Option<f64> => |number| Cell::Float(number);
}

/// Adds a row to a [`TableWriter`], with its values in the order of the schema.
macro_rules! push {
    ($table:expr, $($value:expr),+ $(,)?) => {
        $table.push(&[$($crate::table::Cell::from($value)),+])
    };
}
pub(crate) use push;

enum Column {
    Text(StringBuilder),
    Binary(BinaryBuilder),
    Flag(BooleanBuilder),
    Int(Int32Builder),
    Long(Int64Builder),
    Float(Float64Builder),
}

impl Column {
    fn new(data_type: &DataType) -> Self {
        match data_type {
            DataType::Binary => Self::Binary(BinaryBuilder::new()),
            DataType::Boolean => Self::Flag(BooleanBuilder::new()),
            DataType::Int32 => Self::Int(Int32Builder::new()),
            DataType::Int64 => Self::Long(Int64Builder::new()),
            DataType::Float64 => Self::Float(Float64Builder::new()),
            _ => Self::Text(StringBuilder::new()),
        }
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Text(builder) => Arc::new(builder.finish()),
            Self::Binary(builder) => Arc::new(builder.finish()),
            Self::Flag(builder) => Arc::new(builder.finish()),
            Self::Int(builder) => Arc::new(builder.finish()),
            Self::Long(builder) => Arc::new(builder.finish()),
            Self::Float(builder) => Arc::new(builder.finish()),
        }
    }
}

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
            // Rows are found by slot. Statistics on text would cost time and prune nothing.
            .set_statistics_enabled(EnabledStatistics::None)
            .set_column_statistics_enabled("slot".into(), EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        for field in schema.fields() {
            let column = || field.name().as_str().into();
            if field.data_type().is_integer() {
                properties = properties
                    .set_column_dictionary_enabled(column(), false)
                    .set_column_encoding(column(), Encoding::DELTA_BINARY_PACKED);
            } else if matches!(field.name().as_str(), "bytes" | "row" | "path" | "attempt_id") {
                properties = properties.set_column_dictionary_enabled(column(), false);
            }
        }
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(&schema), options);
        let columns = schema.fields().iter().map(|field| Column::new(field.data_type())).collect();
        let writer = writer.map_err(StoreError::internal)?;
        Ok(Self { schema, columns, writer, batch_bytes: 0, group_bytes: 0, group_limit })
    }

    #[inline]
    pub(crate) fn push(&mut self, row: &[Cell<'_>]) -> Result<()> {
        let mut bytes = row.len() * size_of::<i32>();
        for (column, cell) in self.columns.iter_mut().zip(row) {
            match (column, *cell) {
                (Column::Text(builder), Cell::Text(text)) => {
                    bytes += text.map_or(0, str::len);
                    builder.append_option(text);
                }
                (Column::Binary(builder), Cell::Binary(piece)) => {
                    bytes += piece.len();
                    builder.append_value(piece);
                }
                (Column::Flag(builder), Cell::Flag(flag)) => builder.append_option(flag),
                (Column::Int(builder), Cell::Int(number)) => builder.append_option(number),
                (Column::Long(builder), Cell::Long(number)) => builder.append_value(number),
                (Column::Float(builder), Cell::Float(number)) => builder.append_option(number),
                _ => return Err(StoreError::internal("a value does not have its column's type")),
            }
        }
        self.batch_bytes += bytes;
        if self.batch_bytes >= BATCH_BYTES { self.encode() } else { Ok(()) }
    }

    fn encode(&mut self) -> Result<()> {
        let columns = self.columns.iter_mut().map(Column::finish).collect();
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), columns).map_err(StoreError::internal)?;
        self.writer.write(&batch).map_err(StoreError::internal)?;
        self.group_bytes += std::mem::take(&mut self.batch_bytes);
        if self.group_bytes >= self.group_limit {
            self.group_bytes = 0;
            self.writer.flush().map_err(StoreError::internal)?;
        }
        Ok(())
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

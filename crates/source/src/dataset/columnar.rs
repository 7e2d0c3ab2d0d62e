//! Rows from Parquet and Arrow IPC.

use std::error::Error;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::buffer::Buffer;
use arrow::datatypes::{DataType, FieldRef};
use arrow::ipc::reader::{FileReader, StreamDecoder};
use arrow::json::writer::{EncoderOptions, make_encoder};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Map, Value};

use super::{DatasetError, Record, file};

/// Small, because a few bytes of Parquet can repeat a huge cell, and the limit is checked between batches.
const BATCH_ROWS: usize = 32;

type Fault = Box<dyn Error + Send + Sync>;

#[derive(Debug, Clone, Copy)]
pub(super) enum Format {
    Parquet,
    ArrowFile,
    /// What `datasets` saves.
    ArrowStream,
}

impl Format {
    pub(super) fn of(bytes: &[u8]) -> Option<Format> {
        match bytes {
            [b'P', b'A', b'R', b'1', ..] => Some(Format::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Some(Format::ArrowFile),
            [0xff, 0xff, 0xff, 0xff, ..] => Some(Format::ArrowStream),
            _ => None,
        }
    }
}

/// Hands the rows to `visit`, a few at a time.
pub(super) fn read<E: From<DatasetError>>(
    name: &str,
    format: Format,
    bytes: Bytes,
    mut visit: impl FnMut(Vec<Record>) -> Result<(), E>,
) -> Result<(), E> {
    let mut batches = decoding(name, || batches(format, bytes))?;
    while let Some(batch) = decoding(name, || batches.next().transpose())? {
        for start in (0..batch.num_rows()).step_by(BATCH_ROWS) {
            let rows = decoding(name, || rows(&batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start))))?;
            visit(rows.into_iter().map(|cells| Record { line: None, cells }).collect())?;
        }
    }
    Ok(())
}

/// The decoders index by offsets that they read from the file, and some damage makes them panic.
fn decoding<T>(name: &str, decode: impl FnOnce() -> Result<T, Fault>) -> Result<T, DatasetError> {
    let decoded = catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err("the decoder gave up".into()));
    decoded
        .map_err(|fault| DatasetError::damaged(name, format!("it is cut short or damaged ({fault}); fetch it again")))
}

fn batches(format: Format, bytes: Bytes) -> Result<Box<dyn Iterator<Item = Result<RecordBatch, Fault>>>, Fault> {
    Ok(match format {
        Format::Parquet => {
            let builder = ParquetRecordBatchReaderBuilder::try_new(bytes)?;
            Box::new(builder.with_batch_size(BATCH_ROWS).build()?.map(|batch| Ok(batch?)))
        }
        Format::ArrowFile => Box::new(FileReader::try_new(Cursor::new(bytes), None)?.map(|batch| Ok(batch?))),
        Format::ArrowStream => {
            // Unlike `StreamReader`, the decoder notices a stream that ends inside a message.
            let (mut decoder, mut buffer) = (StreamDecoder::new(), Buffer::from(bytes));
            Box::new(std::iter::from_fn(move || {
                let next = decoder.decode(&mut buffer).transpose().or_else(|| decoder.finish().err().map(Err));
                next.map(|batch| Ok(batch?))
            }))
        }
    })
}

fn rows(batch: &RecordBatch) -> Result<Vec<Map<String, Value>>, Fault> {
    let mut rows = vec![Map::with_capacity(batch.num_columns()); batch.num_rows()];
    for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        for (row, cell) in rows.iter_mut().zip(cells(field, column)?) {
            row.insert(field.name().clone(), cell);
        }
    }
    Ok(rows)
}

/// Text and lists of text, which are nearly all of a dataset, are copied. The rest goes through Arrow's JSON encoder.
fn cells(field: &FieldRef, column: &dyn Array) -> Result<Vec<Value>, Fault> {
    let list = |item: &FieldRef, items: Option<arrow::array::ArrayRef>| match items {
        Some(items) if items.len() > file::MAX_CELL_BYTES => Err("a list is longer than a cell may be".into()),
        Some(items) => cells(item, &items).map(Value::Array),
        None => Ok(Value::Null),
    };
    match column.data_type() {
        DataType::Utf8 => Ok(column.as_string::<i32>().iter().map(Value::from).collect()),
        DataType::LargeUtf8 => Ok(column.as_string::<i64>().iter().map(Value::from).collect()),
        DataType::Utf8View => Ok(column.as_string_view().iter().map(Value::from).collect()),
        DataType::List(item) => column.as_list::<i32>().iter().map(|items| list(item, items)).collect(),
        DataType::LargeList(item) => column.as_list::<i64>().iter().map(|items| list(item, items)).collect(),
        // Some writers do not mark their text as text.
        DataType::Binary if let Ok(text) = arrow::array::StringArray::try_from_binary(column.as_binary().clone()) => {
            cells(field, &text)
        }
        // Arrow formats a named zone such as `UTC` only with a time zone database. The instant is the same.
        DataType::Timestamp(unit, Some(zone)) if zone.as_ref() != "+00:00" => {
            let in_utc = column.to_data().into_builder().data_type(DataType::Timestamp(*unit, Some("+00:00".into())));
            cells(field, &arrow::array::make_array(in_utc.build()?))
        }
        _ => {
            let options = EncoderOptions::default().with_explicit_nulls(true);
            let mut encoder = make_encoder(field, column, &options)
                .map_err(|error| format!("column {} cannot be read: {error}", field.name()))?;
            let encode = |row| {
                if encoder.is_null(row) {
                    return Ok(Value::Null);
                }
                let mut text = Vec::new();
                encoder.encode(row, &mut text);
                Ok(serde_json::from_slice(&text)?)
            };
            (0..column.len()).map(encode).collect()
        }
    }
}

//! Rows from Parquet and Arrow IPC.

use std::error::Error;
use std::io::{Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::buffer::Buffer;
use arrow::datatypes::{DataType, FieldRef};
use arrow::ipc::reader::{FileReader, StreamDecoder};
use arrow::json::writer::{EncoderOptions, make_encoder};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;
use serde_json::{Map, Value};

use super::{DatasetError, Record, file};

/// Small, because a few bytes of Parquet can repeat a huge cell, and the limit is checked between batches.
const BATCH_ROWS: usize = 32;

type Fault = Box<dyn Error + Send + Sync>;
type Batches = Box<dyn Iterator<Item = Result<RecordBatch, Fault>>>;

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
    open: impl FnOnce() -> Result<Batches, Fault>,
    mut visit: impl FnMut(Vec<Record>) -> Result<(), E>,
) -> Result<(), E> {
    let mut batches = decoding(name, open)?;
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

pub(super) fn parquet(file: impl ChunkReader + 'static) -> Result<Batches, Fault> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    Ok(Box::new(builder.with_batch_size(BATCH_ROWS).build()?.map(|batch| Ok(batch?))))
}

pub(super) fn arrow_file(file: impl Read + Seek + 'static) -> Result<Batches, Fault> {
    Ok(Box::new(FileReader::try_new(file, None)?.map(|batch| Ok(batch?))))
}

pub(super) fn arrow_stream(mut file: impl Read + 'static) -> Batches {
    // Unlike `StreamReader`, the decoder notices a stream that ends inside a message.
    let (mut decoder, mut buffer) = (StreamDecoder::new(), Buffer::default());
    let mut next = move || loop {
        if let Some(batch) = decoder.decode(&mut buffer)? {
            return Ok(Some(batch));
        }
        let mut piece = Vec::new();
        if (&mut file).take(file::PIECE as u64).read_to_end(&mut piece)? == 0 {
            return Ok::<_, Fault>(decoder.finish().map(|()| None)?);
        }
        buffer = Buffer::from_vec(piece);
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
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

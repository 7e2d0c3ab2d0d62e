//! The user's own file as a table: CSV, JSON Lines, a JSON array or Parquet.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;
use testsift_store::{Delimited, MAX_LOG_SIZE, decode_table, is_json, read_log};

type Unreadable = Box<dyn std::error::Error + Send + Sync>;

/// Columns to join on, which stay text: a run called `007` is not the number 7.
const KEYS: [&str; 7] = ["run", "model", "instance_id", "attempt_id", "test_id", "patch_digest", "version"];

/// The file's columns and rows.
pub(crate) fn read(path: &Path) -> Result<(SchemaRef, Vec<RecordBatch>), Unreadable> {
    let bytes = read_log(path, MAX_LOG_SIZE)?;
    if bytes.starts_with(b"PAR1") {
        let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes))?;
        return Ok((Arc::clone(builder.schema()), builder.build()?.collect::<Result<_, _>>()?));
    }
    let text = decode_table(&bytes)?;
    if is_json(&text) { json(&text) } else { delimited(&text) }
}

/// A sentence for each column that is text though it mostly holds figures, which would silently sort as words do.
pub(crate) fn figures_as_text(schema: &Schema, batches: &[RecordBatch]) -> Vec<String> {
    let is_figure = |cell: &&str| cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic);
    let columns = schema.fields().iter().enumerate().filter(|(_, field)| !is_key(field));
    let warnings = columns.filter_map(|(column, field)| {
        let cells = batches.iter().filter_map(|batch| batch.column(column).as_string_opt::<i32>()).flatten().flatten();
        let odd = cells.clone().find(|cell| cell.parse::<f64>().is_err())?;
        (2 * cells.clone().filter(is_figure).count() > cells.count()).then(|| {
            format!(
                "the column `{}` is text, because `{odd:.40}` is not written as 1234.5 or 2024-01-31 is",
                field.name()
            )
        })
    });
    warnings.collect()
}

fn is_key(field: &Field) -> bool {
    KEYS.iter().any(|key| key.eq_ignore_ascii_case(field.name()))
}

fn json(text: &str) -> Result<(SchemaRef, Vec<RecordBatch>), Unreadable> {
    let mut rows = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        match value? {
            Value::Array(items) => rows.extend(items),
            row => rows.push(row),
        }
    }
    let schema = with_text_keys(&arrow::json::reader::infer_json_schema_from_iterator(rows.iter().map(Ok))?);
    let reader = arrow::json::ReaderBuilder::new(Arc::clone(&schema)).with_coerce_primitive(true);
    let mut decoder = reader.build_decoder()?;
    decoder.serialize(&rows)?;
    Ok((schema, decoder.flush()?.into_iter().collect()))
}

fn delimited(text: &str) -> Result<(SchemaRef, Vec<RecordBatch>), Unreadable> {
    let table = Delimited::find(text, |_| true).or_else(|| Delimited::without_title(text)).ok_or("it is empty")?;
    // Arrow infers the types of plain CSV only.
    let mut plain = csv::Writer::from_writer(Vec::new());
    plain.write_record(table.columns())?;
    for row in table.rows() {
        let cells = row.cells.map_err(|bad| format!("line {}, column {}: {}", row.line, bad.column, bad.problem))?;
        plain.write_record(cells.iter().map(str::trim))?;
    }
    let plain = plain.into_inner()?;
    let format = arrow::csv::reader::Format::default().with_header(true);
    let schema = with_text_keys(&format.infer_schema(Cursor::new(&plain), None)?.0);
    let reader = arrow::csv::ReaderBuilder::new(Arc::clone(&schema)).with_format(format).build(Cursor::new(plain))?;
    Ok((schema, reader.collect::<Result<_, _>>()?))
}

fn with_text_keys(schema: &Schema) -> SchemaRef {
    let fields = schema.fields().iter().zip(1..).map(|(field, number)| {
        // Such as the index that pandas writes.
        let name = if field.name().is_empty() { format!("column_{number}") } else { field.name().clone() };
        Field::new(name, if is_key(field) { DataType::Utf8 } else { field.data_type().clone() }, true)
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

//! Tells a file's format by its content, and enforces the limits on its size.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;
use serde_json::Value;
use testsift_parse::{decode_text, is_text};

use super::{DatasetError, Place, Record, columnar, delimited, json};
use crate::compression::Compression;

/// The most that one file may hold once unpacked. A file is read into memory whole.
pub(super) const MAX_FILE_BYTES: usize = 2047 << 20;
/// The most that one cell may hold. The largest in SWE-bench Verified is under 1 MiB.
pub(super) const MAX_CELL_BYTES: usize = 64 << 20;
/// A download is sometimes compressed a second time on its way; more layers than that is no accident.
const MAX_COMPRESSION_LAYERS: usize = 2;

/// The content of a file or a pipe.
pub(super) fn bytes(path: &Path) -> Result<Vec<u8>, DatasetError> {
    let read = std::fs::File::open(path).and_then(|file| {
        let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        if size > MAX_FILE_BYTES { Ok(None) } else { bounded(file, size) }
    });
    read.map_err(|error| DatasetError::read(path, error))?.ok_or_else(|| too_large(&path.display().to_string()))
}

/// Reads to the end, or gives `None` past the limit.
pub(super) fn bounded(reader: impl Read, expected: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(expected);
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= MAX_FILE_BYTES).then_some(bytes))
}

pub(super) fn too_large(file: &str) -> DatasetError {
    DatasetError::TooLarge { file: file.to_owned(), limit: MAX_FILE_BYTES }
}

/// Hands the rows of one file to `visit`, some at a time, each with its number from 1.
pub(super) fn read<E: From<DatasetError>>(
    file: &str,
    bytes: Bytes,
    mut visit: impl FnMut(Vec<(usize, Record)>) -> Result<(), E>,
) -> Result<(), E> {
    let bytes = unpack(file, bytes)?;
    let mut numbers = 1..;
    let mut hand_over = |records: Vec<Record>| {
        let numbered: Vec<_> = records.into_iter().zip(&mut numbers).map(|(record, row)| (row, record)).collect();
        numbered.iter().try_for_each(|(row, record)| check_cells(file, *row, record))?;
        visit(numbered)
    };
    match columnar::Format::of(&bytes) {
        Some(format) => columnar::read(file, format, bytes, hand_over),
        None => hand_over(read_text(file, &decode(file, &bytes)?)?),
    }
}

pub(super) fn check_cells(file: &str, row: usize, record: &Record) -> Result<(), DatasetError> {
    if let Some((column, _)) = record.cells.iter().find(|(_, cell)| size(cell) > MAX_CELL_BYTES) {
        let problem = format!("the cell is over the limit of {} MiB; shorten or drop it", MAX_CELL_BYTES >> 20);
        return Err(Place { file, row, line: record.line }.refuse(column, problem));
    }
    Ok(())
}

/// About how many bytes of memory a cell takes.
pub(super) fn size(cell: &Value) -> usize {
    size_of::<Value>()
        + match cell {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + size(value)).sum(),
            _ => 0,
        }
}

fn unpack(file: &str, mut bytes: Bytes) -> Result<Bytes, DatasetError> {
    for _ in 0..MAX_COMPRESSION_LAYERS {
        let Some(compression) = Compression::of(&bytes) else { break };
        let unpacked = compression.decoder(&*bytes).and_then(|decoder| bounded(decoder, 0)).map_err(|error| {
            let name = compression.name();
            DatasetError::damaged(file, format!("its {name} data is cut short or damaged ({error}); fetch it again"))
        });
        bytes = unpacked?.ok_or_else(|| too_large(file))?.into();
    }
    Ok(bytes)
}

/// The text of a file. Unlike a log, it may have no invalid byte, which would garble a name.
pub(super) fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, DatasetError> {
    let (text, has_invalid_bytes) = decode_text(bytes);
    let problem = if infer::archive::is_zip(bytes) {
        "it is a zip archive or a workbook; unpack it, or save it as CSV in UTF-8".to_owned()
    } else if !is_text(&text) {
        "it is binary, or UTF-16 without a byte-order mark; save it as Parquet, or as JSON or CSV in UTF-8".to_owned()
    } else if has_invalid_bytes {
        let line = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().matches('\n').count() + 1;
        format!("line {line} is not valid UTF-8; save the file again as UTF-8 (in Excel, \"CSV UTF-8\")")
    } else {
        return Ok(text);
    };
    Err(DatasetError::damaged(file, problem))
}

fn read_text(file: &str, text: &str) -> Result<Vec<Record>, DatasetError> {
    // DOS tools end a file with Ctrl-Z.
    let text = text.trim_end_matches('\u{1a}');
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let table = || delimited::Header::find(text).map(|header| delimited::read(file, text, &header));
    if start.is_empty() {
        return Ok(Vec::new());
    }
    if start.starts_with(['{', '[']) {
        // The title above a table may start with a bracket too.
        return json::read(file, text).or_else(|error| table().and_then(Result::ok).ok_or(error));
    }
    table().unwrap_or_else(|| {
        let problem = if start.starts_with("version https://git-lfs") {
            "it is a Git LFS pointer, not the data; run `git lfs pull`"
        } else if start.starts_with('<') {
            "it is a web page, not the data; download the raw file"
        } else {
            "it is not Parquet, Arrow, JSON or JSON Lines, nor CSV with `instance_id` in its header"
        };
        Err(DatasetError::damaged(file, problem))
    })
}

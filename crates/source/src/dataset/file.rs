//! Tells a file's format by its content, and enforces the limits on its size.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use serde_json::Value;

use super::columnar::{self, Format};
use super::saved::{Saved, Unpacked};
use super::{DatasetError, Place, Record, delimited, json};
use crate::table::{decode_table, is_json, not_utf8};

/// The most that a file may hold once unpacked, if it has to be in memory whole.
pub(super) const MAX_FILE_BYTES: usize = 2047 << 20;
/// The most that one cell may hold. The largest in SWE-bench Verified is under 1 MiB.
pub(super) const MAX_CELL_BYTES: usize = 64 << 20;
/// JSON Lines are read in pieces of about this size.
pub(super) const PIECE: usize = 4 << 20;

/// The content of a file or a pipe.
pub(super) fn bytes(path: &Path) -> Result<Vec<u8>, DatasetError> {
    let read = File::open(path).and_then(|file| {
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

/// Refuses at once a file that is too large to be read whole, unless it need not be.
pub(super) fn check_size(file: &str, saved: &Saved) -> Result<(), DatasetError> {
    if saved.size() <= MAX_FILE_BYTES as u64 {
        return Ok(());
    }
    let mut source = Unpacked::open(file, saved)?;
    source.read_more(PIECE)?;
    if Format::of(&source.bytes).is_some() || json::is_lines(&source.bytes) { Ok(()) } else { Err(too_large(file)) }
}

/// Hands the rows of one file to `visit`, some at a time, each with its number from 1.
pub(super) fn read<E: From<DatasetError>>(
    file: &str,
    saved: &Saved,
    mut visit: impl FnMut(Vec<(usize, Record)>) -> Result<(), E>,
) -> Result<(), E> {
    let mut source = Unpacked::open(file, saved)?;
    source.read_more(PIECE)?;
    let mut numbers = 1..;
    let mut hand_over = |records: Vec<Record>| {
        let numbered: Vec<_> = records.into_iter().zip(&mut numbers).map(|(record, row)| (row, record)).collect();
        numbered.iter().try_for_each(|(row, record)| check_cells(file, *row, record))?;
        visit(numbered)
    };
    let path = match (saved, source.compression) {
        (Saved::OnDisk(path), None) => Some(path),
        _ => None,
    };
    match (Format::of(&source.bytes), path) {
        (Some(Format::Parquet), Some(path)) => columnar::read(file, || columnar::parquet(File::open(path)?), hand_over),
        (Some(Format::Parquet), None) => {
            let bytes = source.into_whole(saved)?;
            columnar::read(file, || columnar::parquet(bytes), hand_over)
        }
        (Some(Format::ArrowFile), Some(path)) => {
            columnar::read(file, || columnar::arrow_file(File::open(path)?), hand_over)
        }
        (Some(Format::ArrowFile), None) => {
            let bytes = source.into_whole(saved)?;
            columnar::read(file, || columnar::arrow_file(Cursor::new(bytes)), hand_over)
        }
        (Some(Format::ArrowStream), _) => {
            columnar::read(file, || Ok(columnar::arrow_stream(source.into_reader())), hand_over)
        }
        (None, _) if !source.has_ended && json::is_lines(&source.bytes) => read_lines(source, hand_over),
        (None, _) => hand_over(read_text(file, &decode(file, &source.into_whole(saved)?)?)?),
    }
}

fn read_lines<E: From<DatasetError>>(
    mut source: Unpacked<'_>,
    mut visit: impl FnMut(Vec<Record>) -> Result<(), E>,
) -> Result<(), E> {
    let (file, mut lines_before) = (source.name, 0);
    loop {
        let whole_lines = memchr::memrchr(b'\n', &source.bytes).map_or(0, |last| last + 1);
        let piece = &source.bytes[..if source.has_ended { source.bytes.len() } else { whole_lines }];
        let lines_in = |bytes| memchr::memchr_iter(b'\n', bytes).count();
        let text = str::from_utf8(piece).map_err(|error| {
            DatasetError::damaged(file, not_utf8(lines_before + lines_in(&piece[..error.valid_up_to()]) + 1))
        })?;
        if let Some(records) = json::read_piece(file, text, lines_before, source.has_ended)? {
            lines_before += lines_in(piece);
            source.bytes.drain(..piece.len());
            visit(records)?;
        }
        if source.has_ended {
            return Ok(());
        }
        source.read_more(PIECE.max(source.bytes.len()))?;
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

pub(super) fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, DatasetError> {
    decode_table(bytes).map_err(|problem| DatasetError::damaged(file, problem))
}

fn read_text(file: &str, text: &str) -> Result<Vec<Record>, DatasetError> {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if start.is_empty() {
        return Ok(Vec::new());
    }
    if is_json(start) {
        return json::read(file, text);
    }
    if let Some(table) = delimited::find(text) {
        return delimited::read(file, &table);
    }
    let problem = if start.starts_with("version https://git-lfs") {
        "it is a Git LFS pointer, not the data; run `git lfs pull`"
    } else if start.starts_with('<') {
        "it is a web page, not the data; download the raw file"
    } else {
        "it is not Parquet, Arrow, JSON or JSON Lines, nor CSV with `instance_id` in its header"
    };
    Err(DatasetError::damaged(file, problem))
}

//! Tells a file's format by its content, and enforces the limits on its size.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde_json::Value;

use super::{DatasetError, Place, Record, columnar, delimited, json};

/// The most that one file may hold once unpacked. A dataset is kept in memory.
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

/// The rows of one file.
pub(super) fn read(file: &str, bytes: Vec<u8>, warnings: &mut Vec<String>) -> Result<Vec<Record>, DatasetError> {
    let bytes = unpack(file, bytes)?;
    let records = match columnar::Format::of(&bytes) {
        Some(format) => columnar::read(file, format, bytes)?,
        None => read_text(file, &decode(file, &bytes, warnings)?)?,
    };
    check_cells(file, &records)?;
    Ok(records)
}

pub(super) fn check_cells(file: &str, records: &[Record]) -> Result<(), DatasetError> {
    for (record, row) in records.iter().zip(1..) {
        if let Some((column, _)) = record.cells.iter().find(|(_, cell)| size(cell) > MAX_CELL_BYTES) {
            let problem = format!("the cell is over the limit of {} MiB; shorten or drop it", MAX_CELL_BYTES >> 20);
            return Err(Place { file, row, line: record.line }.refuse(column, problem));
        }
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

fn unpack(file: &str, mut bytes: Vec<u8>) -> Result<Vec<u8>, DatasetError> {
    for _ in 0..MAX_COMPRESSION_LAYERS {
        let packed = bytes.as_slice();
        let (format, unpacked) = match packed {
            [0x1f, 0x8b, ..] => ("gzip", bounded(flate2::read::MultiGzDecoder::new(packed), 0)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", zstd::Decoder::new(packed).and_then(|text| bounded(text, 0))),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => ("bzip2", bounded(bzip2::read::MultiBzDecoder::new(packed), 0)),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                ("xz", bounded(liblzma::read::XzDecoder::new_multi_decoder(packed), 0))
            }
            _ => break,
        };
        let damaged = |error| {
            DatasetError::damaged(file, format!("its {format} data is cut short or damaged ({error}); fetch it again"))
        };
        bytes = unpacked.map_err(damaged)?.ok_or_else(|| too_large(file))?;
    }
    Ok(bytes)
}

/// Text in the encodings that Python, PowerShell and Excel write.
pub(super) fn decode<'a>(
    file: &str,
    bytes: &'a [u8],
    warnings: &mut Vec<String>,
) -> Result<Cow<'a, str>, DatasetError> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(DatasetError::damaged(file, "it is a zip archive or a workbook; unpack it, or save it as CSV"));
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=0x7f, 0, _, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0x7f, 0, _, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let body = &bytes[mark..];
    let text = match encoding.decode_without_bom_handling_and_without_replacement(body) {
        Some(text) => text,
        // One whole UTF-8 sequence shows that the file is damaged UTF-8, and not in a Windows code page.
        None if mark == 0 && encoding == UTF_8 && body.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => {
            warnings.push(format!("`{file}` is not UTF-8, and was read as Windows-1252; check names with accents"));
            WINDOWS_1252.decode_without_bom_handling(body).0
        }
        None if encoding == UTF_8 && body.contains(&0) => return Err(binary(file)),
        None => {
            let lossy = encoding.decode_without_bom_handling(body).0;
            let line = lossy.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
            let problem = format!("line {line} is not valid {}; save the file again as UTF-8", encoding.name());
            return Err(DatasetError::damaged(file, problem));
        }
    };
    if text.bytes().take(64).any(|byte| byte == 0) { Err(binary(file)) } else { Ok(text) }
}

fn binary(file: &str) -> DatasetError {
    DatasetError::damaged(file, "it is binary or UTF-32, and not Parquet, Arrow, or JSON or CSV in UTF-8 or UTF-16")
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

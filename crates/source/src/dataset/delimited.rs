//! Rows from CSV, as Python, pandas and spreadsheets write it.

use std::collections::HashSet;
use std::io::Read;

use csv::StringRecord;
use serde_json::{Map, Value};

use super::error::excerpt;
use super::{DatasetError, Place, Record, row};

/// Excel cuts a cell to this many UTF-16 units, without a word.
pub(super) const SPREADSHEET_CELL: usize = 32_767;
const MAX_TITLE_LINES: usize = 100;
/// Read after the file as a row of its own. If it ends up inside a cell, the file stopped between quotes, which the
/// `csv` crate accepts.
const END: &str = "\u{0}end";

/// The line that names the columns.
#[derive(Debug)]
pub(super) struct Header {
    offset: usize,
    delimiter: u8,
    columns: StringRecord,
}

impl Header {
    /// Finds the first line that some delimiter splits into `instance_id` and more. Lines above it are a title.
    pub(super) fn find(text: &str) -> Option<Header> {
        let mut offset = 0;
        for line in text.split_inclusive(['\n', '\r']).take(2 * MAX_TITLE_LINES) {
            for delimiter in *b",;\t|" {
                let Some(Ok(mut columns)) = reader(line.as_bytes(), delimiter).into_records().next() else { continue };
                columns.trim();
                let named = columns.iter().filter(|name| !name.is_empty()).count();
                if named > 1 && columns.iter().any(|name| row::known_column(name) == Some(row::INSTANCE_ID)) {
                    return Some(Header { offset, delimiter, columns });
                }
            }
            offset += line.len();
        }
        None
    }
}

fn reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

pub(super) fn read(file: &str, text: &str, header: &Header) -> Result<Vec<Record>, DatasetError> {
    let mut seen = HashSet::new();
    if let Some(name) = header.columns.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(DatasetError::damaged(file, format!("two columns are called {}; remove one", excerpt(name))));
    }
    let body = text.as_bytes()[header.offset..].chain(&b"\n"[..]).chain(END.as_bytes());
    let (mut records, mut line, mut counted) = (Vec::new(), 1, 0);
    for fields in reader(body, header.delimiter).into_records() {
        let fields = fields.map_err(|error| DatasetError::damaged(file, error))?;
        let is_header = fields.iter().map(str::trim).eq(&header.columns);
        if is_header || fields.iter().eq([END]) || fields.iter().all(|field| field.trim().is_empty()) {
            continue;
        }
        // A record's position is where the last one stopped, which may be before some line ends.
        let stopped = header.offset + fields.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text.get(stopped..).unwrap_or_default().trim_start_matches(['\r', '\n']).len();
        line += text.get(counted..start).unwrap_or_default().matches('\n').count();
        counted = start;
        let place = Place { file, row: records.len() + 1, line: Some(line) };
        records.push(Record { line: place.line, cells: cells(place, &header.columns, &fields)? });
    }
    Ok(records)
}

fn cells(place: Place<'_>, columns: &StringRecord, fields: &StringRecord) -> Result<Map<String, Value>, DatasetError> {
    let last = fields.len().saturating_sub(1);
    if fields.get(last).is_some_and(|field| field.ends_with(END)) {
        let problem = "the file ends inside this cell, so it is cut short or a quote is not closed; fetch it again";
        return Err(place.refuse(columns.get(last).unwrap_or("after the last"), problem));
    }
    let mut cells = Map::new();
    for index in 0..columns.len().max(fields.len()) {
        match (columns.get(index), fields.get(index)) {
            (None, Some(field)) if !field.trim().is_empty() => {
                let problem = format!(
                    "the header has only {} columns; put quotes around cells that hold the delimiter",
                    columns.len()
                );
                return Err(place.refuse(&(index + 1).to_string(), problem));
            }
            // The index that pandas writes has no name.
            (None | Some(""), _) => {}
            (Some(column), None) => {
                let start = excerpt(fields.get(0).unwrap_or_default());
                let problem = format!("the row that starts {start} ends before this column; complete or remove it");
                return Err(place.refuse(column, problem));
            }
            // A cut list shows by its missing bracket. A cut patch shows only by its length.
            (Some(column), Some(field)) if row::is_patch(column) && fills_a_spreadsheet_cell(field) => {
                return Err(place.refuse(column, row::CUT_BY_SPREADSHEET));
            }
            (Some(column), Some(field)) => {
                cells.insert(column.to_owned(), field.into());
            }
        }
    }
    Ok(cells)
}

pub(super) fn fills_a_spreadsheet_cell(text: &str) -> bool {
    text.len() >= SPREADSHEET_CELL && text.encode_utf16().count() == SPREADSHEET_CELL
}

//! A dataset's rows from CSV.

use std::collections::HashSet;

use serde_json::Map;

use super::error::excerpt;
use super::{DatasetError, Place, Record, row};
use crate::table::Delimited;

/// Excel cuts a cell to this many UTF-16 units, without a word.
const SPREADSHEET_CELL: usize = 32_767;

/// The table whose header names `instance_id`.
pub(super) fn find(text: &str) -> Option<Delimited<'_>> {
    Delimited::find(text, |name| row::known_column(name) == Some(row::INSTANCE_ID))
}

pub(super) fn read(file: &str, table: &Delimited<'_>) -> Result<Vec<Record>, DatasetError> {
    let mut seen = HashSet::new();
    if let Some(name) = table.columns().iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(DatasetError::damaged(file, format!("two columns are called {}; remove one", excerpt(name))));
    }
    let records = table.rows().zip(1..).map(|(saved, number)| {
        let place = Place { file, row: number, line: Some(saved.line) };
        let fields = saved.cells.map_err(|bad| place.refuse(&bad.column, bad.problem))?;
        let mut cells = Map::new();
        for (column, field) in table.columns().iter().zip(&fields).filter(|(column, _)| !column.is_empty()) {
            // A cut list shows by its missing bracket. A cut patch shows only by its length.
            if row::is_patch(column) && fills_a_spreadsheet_cell(field) {
                return Err(place.refuse(column, row::CUT_BY_SPREADSHEET));
            }
            cells.insert(column.to_owned(), field.into());
        }
        Ok(Record { line: place.line, cells })
    });
    records.collect()
}

pub(super) fn fills_a_spreadsheet_cell(text: &str) -> bool {
    text.len() >= SPREADSHEET_CELL && text.encode_utf16().count() == SPREADSHEET_CELL
}

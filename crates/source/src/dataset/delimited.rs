//! A dataset's rows from CSV.

use std::collections::HashSet;

use serde_json::Map;
use testsift_grade::row::cut_by_spreadsheet;

use super::excerpt;
use super::{DatasetError, Place, Record, row};
use crate::table::Delimited;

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
            if row::is_patch(column)
                && let Some(problem) = cut_by_spreadsheet(field)
            {
                return Err(place.refuse(column, problem));
            }
            cells.insert(column.to_owned(), field.into());
        }
        Ok(Record { line: place.line, cells })
    });
    records.collect()
}

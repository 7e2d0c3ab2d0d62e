//! Rows from JSON and JSON Lines, in the shapes that scripts, pandas and `datasets` write.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use testsift_grade::row::json::{cells, object, parse, standard};

use super::excerpt;
use super::{DatasetError, Record, row};

type Cells = Map<String, Value>;
/// What is wrong, and how to mend it.
type Problem = String;

pub(super) fn read(file: &str, text: &str) -> Result<Vec<Record>, DatasetError> {
    let text = standard(text);
    let documents = documents(&text, 0).map_err(|error| DatasetError::damaged(file, syntax(&error, 0)))?;
    records(file, &documents, documents.len() > 1)
}

/// Whether a file that starts so has an object on its first line, and more after that.
pub(super) fn is_lines(head: &[u8]) -> bool {
    let Some((first, rest)) = memchr::memchr(b'\n', head).map(|end| head.split_at(end)) else { return false };
    let is_row = |line| serde_json::from_str::<&RawValue>(&standard(line)).is_ok_and(is_object);
    !rest.trim_ascii().is_empty() && str::from_utf8(first).is_ok_and(is_row)
}

/// Reads some whole lines of such a file. None if they end inside a row that later lines may finish.
pub(super) fn read_piece(
    file: &str,
    text: &str,
    lines_before: usize,
    is_last: bool,
) -> Result<Option<Vec<Record>>, DatasetError> {
    match documents(&standard(text), lines_before) {
        Ok(documents) => records(file, &documents, true).map(Some),
        Err(error) if error.is_eof() && !is_last => Ok(None),
        Err(error) => Err(DatasetError::damaged(file, syntax(&error, lines_before))),
    }
}

/// Each value at the top of the text, with the line that it starts on.
fn documents(text: &str, lines_before: usize) -> serde_json::Result<Vec<(usize, &RawValue)>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut line, mut counted) = (Vec::new(), lines_before + 1, 0);
    while let Some(document) = stream.next().transpose()? {
        let start = stream.byte_offset().saturating_sub(document.get().len());
        line += text.get(counted..start).unwrap_or_default().matches('\n').count();
        counted = start;
        documents.push((line, document));
    }
    Ok(documents)
}

fn records(file: &str, documents: &[(usize, &RawValue)], has_lines: bool) -> Result<Vec<Record>, DatasetError> {
    let read: Vec<_> = documents.par_iter().map(|&(line, document)| (line, rows(document, has_lines))).collect();
    let mut records = Vec::new();
    for (line, rows) in read {
        let line = has_lines.then_some(line);
        let rows = rows.map_err(|problem| match line {
            Some(line) => DatasetError::damaged(file, format!("on line {line}, {problem}")),
            None => DatasetError::damaged(file, problem),
        })?;
        records.extend(rows.into_iter().map(|cells| Record { line, cells }));
    }
    Ok(records)
}

fn syntax(error: &serde_json::Error, lines_before: usize) -> Problem {
    let line = lines_before + error.line();
    if error.is_eof() {
        return format!("its JSON is cut short at line {line}; fetch it again, or remove the unfinished row");
    }
    let error = error.to_string().replace(&format!("at line {}", error.line()), &format!("at line {line}"));
    format!("it is not valid JSON: {error}; mend that line")
}

/// The rows in one JSON document.
fn rows(document: &RawValue, is_line: bool) -> Result<Vec<Cells>, Problem> {
    if is_array(document) {
        return listed(document);
    }
    let fields = object(document)?;
    let field = |name: &str| fields.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
    let known = || fields.iter().filter(|(key, _)| row::known_column(key).is_some()).map(|(_, value)| *value);
    let id = fields.iter().find(|(key, _)| row::known_column(key) == Some(row::INSTANCE_ID));
    let by_column = match id {
        Some((_, ids)) => is_array(ids) || is_object(ids),
        None => known().next().is_some() && known().all(is_object),
    };
    if by_column {
        return transposed(&fields, id.is_none());
    }
    if known().next().is_some() {
        return Ok(vec![cells(fields)?]);
    }
    // pandas, with `orient="split"`.
    if let (Some(columns), Some(data)) = (field("columns"), field("data")) {
        let (columns, data): (Vec<String>, Vec<Vec<&RawValue>>) = (parse(columns)?, parse(data)?);
        return data.into_iter().map(|values| cells(columns.iter().cloned().zip(values))).collect();
    }
    // Rows under one key, beside notes about them: `{"schema": ..., "data": [...]}`.
    let holds_rows = |value: &RawValue| value.get().strip_prefix('[').is_some_and(|v| v.trim_start().starts_with('{'));
    match fields.iter().filter(|(_, value)| holds_rows(value)).collect::<Vec<_>>()[..] {
        [] => {}
        [(_, rows)] => return listed(rows),
        [(first, _), (second, _), ..] => {
            let (first, second) = (excerpt(first), excerpt(second));
            return Err(format!("it has rows under both {first} and {second}; save one of them as a file"));
        }
    }
    if is_line && !fields.iter().all(|(_, value)| is_object(value)) {
        return Ok(vec![cells(fields)?]);
    }
    let keyed = |(key, value): (String, &RawValue)| {
        let cells = object(value).and_then(cells).map_err(|problem| format!("under {}, {problem}", excerpt(&key)))?;
        Ok(with_id(cells, key))
    };
    fields.into_iter().map(keyed).collect()
}

fn listed(array: &RawValue) -> Result<Vec<Cells>, Problem> {
    let read = |(item, row)| object(item).and_then(cells).map_err(|problem| format!("in row {row}, {problem}"));
    parse::<Vec<&RawValue>>(array)?.into_iter().zip(1_usize..).map(read).collect()
}

/// Turns columns into rows. A column is an array, or an object keyed by the index of a data frame.
fn transposed(columns: &[(String, &RawValue)], index_is_id: bool) -> Result<Vec<Cells>, Problem> {
    let mut rows: IndexMap<String, Vec<(String, &RawValue)>> = IndexMap::new();
    let mut height = None;
    for (column, values) in columns {
        let values = if is_array(values) {
            parse::<Vec<&RawValue>>(values)?.into_iter().enumerate().map(|(row, v)| (row.to_string(), v)).collect()
        } else {
            object(values).map_err(|problem| format!("in column {}, {problem}", excerpt(column)))?
        };
        let (found, height) = (values.len(), *height.get_or_insert(values.len()));
        if found != height {
            return Err(format!(
                "column {} has {found} rows and the first has {height}; save it again",
                excerpt(column)
            ));
        }
        for (index, value) in values {
            rows.entry(index).or_default().push((column.clone(), value));
        }
    }
    if height.is_some_and(|height| height != rows.len()) {
        return Err("its columns do not share one index of distinct values; save it with orient=\"records\"".into());
    }
    let row = |(index, fields)| cells(fields).map(|cells| if index_is_id { with_id(cells, index) } else { cells });
    rows.into_iter().map(row).collect()
}

/// A row's own id wins over the key that it is filed under, as in the official harness.
fn with_id(mut cells: Cells, id: String) -> Cells {
    if !cells.keys().any(|key| row::known_column(key) == Some(row::INSTANCE_ID)) {
        cells.shift_insert(0, row::INSTANCE_ID.to_owned(), id.into());
    }
    cells
}

fn is_array(value: &RawValue) -> bool {
    value.get().starts_with('[')
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

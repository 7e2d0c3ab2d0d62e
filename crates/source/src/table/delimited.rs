//! CSV as Python, pandas and spreadsheets write it: with any common separator, a title, and empty rows.

use std::cmp::Reverse;
use std::io::Read;

use csv::StringRecord;

const SEPARATORS: [u8; 4] = *b",\t;|";
const MAX_TITLE_LINES: usize = 100;
/// How much of the text, from a header on, shows whether its separator is the right one.
const SAMPLE_BYTES: u64 = 1 << 20;
/// Read after the file as a row of its own. If it ends up inside a cell, the file stopped between quotes, which the
/// `csv` crate accepts.
const END: &str = "\u{0}end";

/// A table in a text, from its header on.
#[derive(Debug)]
pub struct Delimited<'a> {
    text: &'a str,
    offset: usize,
    separator: u8,
    columns: StringRecord,
}

/// A row that holds something.
#[derive(Debug)]
pub struct DelimitedRow {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// One cell for each column.
    pub cells: Result<StringRecord, BadRow>,
}

/// Why a row does not fit the header.
#[derive(Debug)]
pub struct BadRow {
    /// The column's name, or its number if it is past the last.
    pub column: String,
    /// What is wrong, and how to mend it.
    pub problem: String,
}

impl<'a> Delimited<'a> {
    /// Finds the header: the first line that has several names, one of which `is_expected`. Lines above it are a title.
    ///
    /// Where several separators give one, the separator that leaves the fewest rows unsplit wins. Here that is `;`:
    ///
    /// ```text
    /// run;dollars
    /// monday;2,5
    /// ```
    pub fn find(text: &'a str, is_expected: impl Fn(&str) -> bool) -> Option<Self> {
        let candidates = SEPARATORS.into_iter().filter_map(|separator| {
            let mut tables = filled_lines(text).map(|offset| Self::at(text, offset, separator)).enumerate();
            tables.find(|(_, Self { columns, .. })| {
                columns.iter().filter(|name| !name.is_empty()).count() > 1 && columns.iter().any(&is_expected)
            })
        });
        candidates.min_by_key(|(title_lines, table)| table.misfit(*title_lines)).map(|(_, table)| table)
    }

    /// The table whose header is the first line that is not blank, as when it has a single column.
    pub fn without_title(text: &'a str) -> Option<Self> {
        filled_lines(text).next().map(|offset| Self::at(text, offset, b','))
    }

    /// The names of the columns. Some may be empty, such as that of the index that pandas writes.
    pub fn columns(&self) -> &StringRecord {
        &self.columns
    }

    /// The rows below the header, without the empty ones and the headers of files that were joined to it.
    pub fn rows(&self) -> impl Iterator<Item = DelimitedRow> {
        let Self { text, offset, separator, ref columns } = *self;
        let body = text.as_bytes()[offset..].chain(&b"\n"[..]).chain(END.as_bytes());
        let is_header = move |cells: &StringRecord| columns.len() > 1 && cells.iter().map(str::trim).eq(columns);
        let (mut line, mut counted) = (1, 0);
        records(body, separator).skip(1).filter(move |cells| !is_header(cells) && !cells.iter().eq([END])).map(
            move |cells| {
                // A record's position is where the last one stopped, which may be before some line ends.
                let stopped = offset + cells.position().map_or(0, |position| position.byte() as usize);
                let start = text.len() - text.get(stopped..).unwrap_or_default().trim_start_matches(['\r', '\n']).len();
                line += text.get(counted..start).unwrap_or_default().matches('\n').count();
                counted = start;
                DelimitedRow { line, cells: fitted(columns, cells) }
            },
        )
    }

    fn at(text: &'a str, offset: usize, separator: u8) -> Self {
        let mut columns = sample(text, offset, separator).next().unwrap_or_default();
        columns.trim();
        Self { text, offset, separator, columns }
    }

    /// Less is better: the rows that are not split, then those of another width than the header, then its narrowness.
    fn misfit(&self, title_lines: usize) -> (usize, usize, Reverse<usize>) {
        let widths: Vec<_> = sample(self.text, self.offset, self.separator).map(|cells| cells.len()).collect();
        let unsplit = widths.iter().filter(|&&width| width == 1).count();
        let ragged = widths.iter().filter(|&&width| width != self.columns.len()).count();
        (title_lines + unsplit, ragged, Reverse(self.columns.len()))
    }
}

/// Where each of the first lines starts that holds more than blanks and separators.
fn filled_lines(text: &str) -> impl Iterator<Item = usize> {
    let is_filler = |c: char| c.is_whitespace() || u8::try_from(c).is_ok_and(|byte| SEPARATORS.contains(&byte));
    let lines = text.split_inclusive(['\n', '\r']).scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    });
    lines.filter(move |(_, line)| !line.chars().all(is_filler)).map(|(offset, _)| offset).take(MAX_TITLE_LINES)
}

fn sample(text: &str, offset: usize, separator: u8) -> impl Iterator<Item = StringRecord> {
    records(text.as_bytes()[offset..].take(SAMPLE_BYTES), separator)
}

/// The records that hold something. Text in memory fails to be read only where a sample is cut inside a character.
fn records(text: impl Read, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text);
    reader.into_records().map_while(Result::ok).filter(|cells| cells.iter().any(|cell| !cell.trim().is_empty()))
}

/// Gives the row the header's width, if it differs only by blank cells or by columns without a name.
fn fitted(columns: &StringRecord, mut cells: StringRecord) -> Result<StringRecord, BadRow> {
    let last = cells.len().saturating_sub(1);
    if cells.get(last).is_some_and(|cell| cell.ends_with(END)) {
        let problem = "the file ends inside this cell, so it is cut short or a quote is not closed; fetch it again";
        return Err(BadRow { column: columns.get(last).unwrap_or("after the last").into(), problem: problem.into() });
    }
    if let Some((_, number)) = cells.iter().zip(1_usize..).skip(columns.len()).find(|(cell, _)| !cell.trim().is_empty())
    {
        let problem =
            format!("the header has only {} columns; put quotes around cells that hold the delimiter", columns.len());
        return Err(BadRow { column: number.to_string(), problem });
    }
    if let Some(column) = columns.iter().skip(cells.len()).find(|name| !name.is_empty()) {
        let start = crate::dataset::excerpt(cells.get(0).unwrap_or_default());
        let problem = format!("the row that starts {start} ends before this column; complete or remove it");
        return Err(BadRow { column: column.to_owned(), problem });
    }
    cells.truncate(columns.len());
    cells.extend(std::iter::repeat_n("", columns.len() - cells.len()));
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The header and the rows, with `/` between cells.
    fn read(text: &str) -> Vec<String> {
        let table = Delimited::find(text, |_| true).or_else(|| Delimited::without_title(text)).unwrap();
        let rows = [table.columns().clone()].into_iter().chain(table.rows().map(|row| row.cells.unwrap()));
        rows.map(|cells| Vec::from_iter(&cells).join("/")).collect()
    }

    #[test]
    fn commas_in_a_title_or_in_cells_are_not_taken_for_the_separator() {
        assert_eq!(read("Costs, by run\nrun;dollars\nr;2,5\n"), ["run/dollars", "r/2,5"]);
        assert_eq!(read("run\tnote\nr\t\"a,b\nc,d\ne,f\ng,h\"\n"), ["run/note", "r/a,b\nc,d\ne,f\ng,h"]);
    }

    #[test]
    fn empty_rows_repeated_headers_and_blank_ends_change_nothing() {
        assert_eq!(read("\n,,\na,b,\n1,2\n,,\na,b,\n3,4,,,\n"), ["a/b/", "1/2/", "3/4/"]);
    }

    #[test]
    fn a_single_column_keeps_a_cell_that_equals_its_name() {
        assert_eq!(read("\nkind\nkind\nother"), ["kind", "kind", "other"]);
    }

    #[test]
    fn a_ragged_row_is_a_fault_and_no_reason_for_another_separator() {
        let table = Delimited::find("a;b\n1;2,5\n3;4,5;6\n", |_| true).unwrap();
        let faults: Vec<_> = table.rows().filter_map(|row| Some((row.line, row.cells.err()?.column))).collect();
        assert_eq!(faults, [(3, "3".to_owned())]);
    }
}

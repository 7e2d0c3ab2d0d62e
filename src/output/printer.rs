//! Rows in each `--format`, written as they come.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use anyhow::Result;
use arrow::array::{Array, RecordBatch};
use arrow::json::WriterBuilder;
use arrow::json::writer::LineDelimited;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::Value;
use testsift_query::Batches;
use testsift_view::without_formula;

use super::text::{markdown, printable, printable_json, terminal_width};
use super::{note, table};

/// A table is measured and printed this many rows at a time, so that memory stays flat.
const PAGE_ROWS: usize = 10_000;

/// The values of `--format`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Jsonl,
    Markdown,
    Latex,
}

/// A value as the text formats see it. Numbers are aligned right and are never formulas.
#[derive(Debug)]
pub(super) enum Cell {
    Null,
    Number(String),
    Text(String),
}

impl Cell {
    pub(super) fn text(&self) -> &str {
        match self {
            Self::Null => "",
            Self::Number(text) | Self::Text(text) => text,
        }
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Number(number) => Self::Number(number.to_string()),
            Value::String(text) => Self::Text(text),
            other => Self::Text(other.to_string()),
        }
    }
}

/// The keys that a `T` is serialised with, in the order of its fields.
pub(crate) fn columns_of<T: JsonSchema>() -> Vec<String> {
    let schema = T::json_schema(&mut SchemaSettings::default().for_serialize().into_generator());
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|fields| fields.keys().cloned()).collect()
}

/// Prints every field of each row.
pub(crate) fn print_records<T: Serialize + JsonSchema>(
    format: Format,
    rows: impl IntoIterator<Item = T>,
) -> Result<()> {
    print_rows(format, &columns_of::<T>(), rows)
}

/// Prints these `columns` of each row, which is a struct or a map.
pub(crate) fn print_rows<T: Serialize>(
    format: Format,
    columns: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = T>,
) -> Result<()> {
    let mut printer = Printer::new(format, columns);
    for row in rows {
        printer.row(&row)?;
    }
    printer.finish().map(drop)
}

/// Prints the result of a query as it streams in, and returns the number of rows.
pub(crate) fn print_batches(format: Format, batches: Batches) -> Result<usize> {
    let schema = batches.schema();
    let columns: Vec<_> = schema.fields().iter().map(|field| field.name().as_str()).collect();
    let mut printer = Printer::new(format, &columns);
    for batch in batches {
        printer.batch(&batch?)?;
    }
    printer.finish()
}

/// Writes rows to standard output. Nothing is written before the first row or [`Printer::finish`].
pub(crate) struct Printer {
    out: BufWriter<Stdout>,
    format: Format,
    columns: Vec<String>,
    to_terminal: bool,
    rows: usize,
    page: Vec<Vec<Cell>>,
    whole_names: bool,
    shortened: bool,
}

impl Printer {
    pub(crate) fn new(format: Format, columns: &[impl AsRef<str>]) -> Self {
        let columns = columns.iter().map(|name| name.as_ref().to_owned()).collect();
        let (out, to_terminal) = (BufWriter::new(io::stdout()), io::stdout().is_terminal());
        Self { out, format, columns, to_terminal, rows: 0, page: Vec::new(), whole_names: false, shortened: false }
    }

    /// In a table, never cuts the first column, which holds names that other commands take.
    pub(crate) fn with_whole_names(self) -> Self {
        Self { whole_names: true, ..self }
    }

    /// Adds a struct or a map. A column that it lacks is null.
    pub(crate) fn row(&mut self, row: &impl Serialize) -> Result<()> {
        let mut row = serde_json::to_value(row)?;
        let values = self.columns.iter().map(|name| row.get_mut(name).map(Value::take).unwrap_or_default());
        if matches!(self.format, Format::Json | Format::Jsonl) {
            let object = Value::Object(self.columns.iter().cloned().zip(values).collect());
            self.object(&object.to_string())?;
        } else {
            let cells = values.map(Cell::from).collect();
            self.cells(cells)?;
        }
        Ok(())
    }

    /// Adds the rows of a batch that has this printer's columns.
    pub(crate) fn batch(&mut self, batch: &RecordBatch) -> Result<()> {
        if matches!(self.format, Format::Json | Format::Jsonl) {
            let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, LineDelimited>(Vec::new());
            writer.write(batch)?;
            for object in String::from_utf8(writer.into_inner())?.split_terminator('\n') {
                self.object(object)?;
            }
            return Ok(());
        }
        let options = FormatOptions::new();
        let formatters = batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options));
        let formatters = formatters.collect::<Result<Vec<_>, _>>()?;
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().zip(&formatters).map(|(column, formatter)| {
                let cell = if column.data_type().is_numeric() { Cell::Number } else { Cell::Text };
                if column.is_null(row) { Ok(Cell::Null) } else { formatter.value(row).try_to_string().map(cell) }
            });
            self.cells(cells.collect::<Result<_, _>>()?)?;
        }
        Ok(())
    }

    /// Writes what is still held back, and returns the number of rows.
    pub(crate) fn finish(mut self) -> Result<usize> {
        match self.format {
            Format::Table if self.rows == 0 || !self.page.is_empty() => self.write_page()?,
            Format::Csv | Format::Markdown if self.rows == 0 => self.write_header()?,
            Format::Latex => self.write_latex()?,
            Format::Json => self.out.write_all(if self.rows == 0 { b"[]\n" } else { b"\n]\n" })?,
            _ => {}
        }
        self.out.flush()?;
        if self.shortened && self.to_terminal {
            note("(… marks a cut; --format csv shows whole values)");
        }
        Ok(self.rows)
    }

    fn object(&mut self, json: &str) -> io::Result<()> {
        let (before, after) = match (self.format, self.rows) {
            (Format::Json, 0) => ("[\n", ""),
            (Format::Json, _) => (",\n", ""),
            _ => ("", "\n"),
        };
        self.rows += 1;
        write!(self.out, "{before}{}{after}", printable_json(json))
    }

    fn cells(&mut self, cells: Vec<Cell>) -> io::Result<()> {
        self.rows += 1;
        if matches!(self.format, Format::Table | Format::Latex) {
            self.page.push(cells);
            return if self.format == Format::Table && self.page.len() == PAGE_ROWS {
                self.write_page()
            } else {
                Ok(())
            };
        }
        if self.rows == 1 {
            self.write_header()?;
        }
        self.write_line(&cells)
    }

    fn write_page(&mut self) -> io::Result<()> {
        let mut text = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
        self.shortened |= table::write(&mut text, &self.columns, &self.page, terminal_width(), self.whole_names)?;
        self.page.clear();
        self.out.write_all(&text.into_inner())
    }

    /// All at once, since its first line says which columns hold numbers.
    fn write_latex(&mut self) -> io::Result<()> {
        let texts = |row: &Vec<Cell>| row.iter().map(|cell| cell.text().to_owned()).collect();
        // `81/300`, `18.7% (15.0–23.0)` and `-1.0 to +2.5` line up as numbers do.
        let is_figure = |text: &str| !text.replace(" to ", "").contains(char::is_alphabetic);
        let is_numeric = |column: usize| {
            let mut cells = self.page.iter().map(|row| &row[column]);
            cells.clone().any(|cell| matches!(cell, Cell::Number(_)))
                || column > 0
                    && cells.clone().any(|cell| !cell.text().is_empty())
                    && cells.all(|it| is_figure(it.text()))
        };
        let rows: Vec<_> = self.page.iter().map(texts).collect();
        self.out.write_all(testsift_view::latex_table(&self.columns, &rows, is_numeric).as_bytes())
    }

    fn write_header(&mut self) -> io::Result<()> {
        self.write_line(&self.columns.iter().cloned().map(Cell::Text).collect::<Vec<_>>())?;
        if self.format == Format::Markdown {
            writeln!(self.out, "|{}", " --- |".repeat(self.columns.len()))?;
        }
        Ok(())
    }

    fn write_line(&mut self, cells: &[Cell]) -> io::Result<()> {
        if self.format == Format::Markdown {
            let cells: Vec<_> = cells.iter().map(|cell| markdown(cell.text())).collect();
            return writeln!(self.out, "| {} |", cells.join(" | "));
        }
        let mut line = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        for cell in cells {
            let text = if let Cell::Text(text) = cell { without_formula(text) } else { Cow::Borrowed(cell.text()) };
            line.write_field(if self.to_terminal { printable(&text) } else { Cow::Borrowed(&*text) }.as_bytes())?;
        }
        line.write_record(None::<&[u8]>)?;
        line.flush()?;
        self.out.write_all(line.get_ref())
    }
}

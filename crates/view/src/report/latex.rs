//! Rows as a LaTeX table that fits a page.

use crate::report::text::{clip, ems};

/// The width of the text in LaTeX's `article`, in ems of its normal size and of `\footnotesize`.
const LINE: f64 = 34.5;
const SMALL_LINE: f64 = 41.0;
/// The room between columns, likewise.
const GAP: f64 = 1.2;
const SMALL_GAP: f64 = 0.75;
/// A column of text is wrapped no narrower than this. The whole table is scaled down instead.
const NARROWEST: f64 = 9.0;
/// How many lines of rows fit a page under their headings and a caption.
const LINES: f64 = 38.0;
const SMALL_LINES: f64 = 44.0;
/// A cell ends after this many characters, since a row cannot go on to the next page.
const LONGEST_CELL: usize = 600;

/// How one column is set.
struct Column {
    is_numeric: bool,
    /// The width of its widest cell.
    cells: f64,
    heading: f64,
    is_upright: bool,
    /// The width at which its cells are wrapped.
    wrapped: Option<f64>,
}

/// A `tabular` for the package `booktabs`. The columns that `is_numeric` names are set flush right.
///
/// One that is too wide for a page gets smaller type, upright headings and wrapped text, and then needs `graphicx` too.
/// One that is too long becomes several, each with the headings.
pub fn latex_table(columns: &[String], rows: &[Vec<String>], is_numeric: impl Fn(usize) -> bool) -> String {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| clip(cell, LONGEST_CELL)).collect()).collect();
    let column = |(at, name): (usize, &String)| Column {
        is_numeric: is_numeric(at),
        cells: rows.iter().filter_map(|row| row.get(at)).map(|cell| ems(cell)).fold(0.0, f64::max),
        heading: ems(name),
        is_upright: false,
        wrapped: None,
    };
    let mut layout: Vec<_> = columns.iter().enumerate().map(column).collect();
    let is_wide = width(&layout, GAP) > LINE;
    if is_wide {
        narrow(&mut layout);
    }

    let alignment: String = layout.iter().map(Column::alignment).collect();
    let head = line(columns.iter().zip(&layout).map(|(name, column)| column.heading(name)));
    let table = |rows: &[Vec<String>]| {
        let body: String = rows.iter().map(|row| line(row.iter().zip(&layout).map(|(it, of)| of.cell(it)))).collect();
        let table = format!(
            "\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}"
        );
        if is_wide { scaled(&table) } else { table + "\n" }
    };
    let height = |row: &[String]| row.iter().zip(&layout).map(|(cell, column)| column.lines(cell)).fold(1.0, f64::max);
    let (mut tables, mut start, mut used) = (Vec::new(), 0, 0.0);
    for (at, row) in rows.iter().enumerate() {
        if at > start && used + height(row) > if is_wide { SMALL_LINES } else { LINES } {
            tables.push(table(&rows[start..at]));
            start = at;
            used = 0.0;
        }
        used += height(row);
    }
    tables.push(table(&rows[start..]));
    let needs = if is_wide { "% This table needs \\usepackage{booktabs,graphicx}.\n" } else { "" };
    format!("{needs}{}", tables.join("\n\\bigskip\n"))
}

fn width(layout: &[Column], gap: f64) -> f64 {
    let own = |column: &Column| {
        column.wrapped.unwrap_or(column.cells.max(if column.is_upright { 1.0 } else { column.heading }))
    };
    layout.iter().map(|column| own(column) + gap).sum()
}

/// Turns the headings that are wider than their columns, and wraps the widest text, until the table fits.
fn narrow(layout: &mut [Column]) {
    let widest = layout.iter().map(|column| column.cells).fold(0.0, f64::max);
    let spare: f64 = layout.iter().map(|column| (column.heading - column.cells).max(0.0)).sum();
    // Upright headings are harder to read than a wrapped name.
    if spare > widest - 2.0 * NARROWEST && width(layout, SMALL_GAP) > SMALL_LINE {
        layout.iter_mut().skip(1).for_each(|column| column.is_upright = column.heading > column.cells);
    }
    let mut limit = widest.min(SMALL_LINE).floor();
    while width(layout, SMALL_GAP) > SMALL_LINE && limit >= NARROWEST {
        let long = layout.iter_mut().filter(|column| !column.is_numeric && column.cells > limit);
        long.for_each(|column| column.wrapped = Some(limit));
        limit -= 1.0;
    }
}

/// The widths here are estimates and the page may be narrower, so TeX has the last word.
fn scaled(table: &str) -> String {
    format!(
        "\\noindent\\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
         \\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}%\n{table}}}\n"
    )
}

fn line(cells: impl Iterator<Item = String>) -> String {
    let line = cells.collect::<Vec<_>>().join(" & ");
    // The `\\` or the rule before it would take these for its own argument.
    let guard = if line.trim_start().starts_with(['[', '*', '(']) { "{}" } else { "" };
    format!("{guard}{line} \\\\\n")
}

impl Column {
    fn alignment(&self) -> char {
        if self.is_numeric { 'r' } else { 'l' }
    }

    fn heading(&self, name: &str) -> String {
        if self.is_upright { format!("\\rotatebox{{90}}{{{}}}", escaped(name, false)) } else { self.cell(name) }
    }

    fn cell(&self, text: &str) -> String {
        match self.wrapped {
            Some(width) => format!("\\parbox[t]{{{width}em}}{{\\raggedright {}\\strut}}", escaped(text, true)),
            None => escaped(text, false),
        }
    }

    /// About how many lines a cell takes. A ragged line is not full.
    fn lines(&self, text: &str) -> f64 {
        self.wrapped.filter(|&width| ems(text) > width).map_or(1.0, |width| (ems(text) / (width - 2.0)).ceil())
    }
}

/// With `may_break`, a line may end after the punctuation in an id, and inside a very long word.
fn escaped(text: &str, may_break: bool) -> String {
    let (mut escaped, mut unbroken) = (String::new(), 0);
    for c in clip(text, usize::MAX).chars() {
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', c]),
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '`' => escaped += r"\textasciigrave{}",
            // It stands for a control character, and pdfLaTeX stops at it.
            char::REPLACEMENT_CHARACTER => escaped.push('?'),
            // `--flag` is no dash.
            '-' if escaped.ends_with('-') => escaped += "{}-",
            _ => escaped.push(c),
        }
        unbroken = if c == ' ' || c == '-' { 0 } else { unbroken + 1 };
        if may_break && (unbroken == 14 || matches!(c, '_' | '/' | ':' | '.') && unbroken > 3) {
            escaped += r"\allowbreak{}";
            unbroken = 0;
        }
    }
    escaped
}

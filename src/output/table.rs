//! Rows as aligned columns that fit the terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use unicode_width::UnicodeWidthStr;

use super::message::BOLD;
use super::printer::Cell;
use super::text::{printable, shorten};

const GAP: u16 = 2;
/// A column cut any narrower tells nothing apart, so the rows are shown as records instead.
const NARROWEST: usize = 16;
/// In a pipe, one huge cell must not pad every other row to its width.
const WIDEST: usize = 1000;

/// Writes one page of rows, and says whether any cell was shortened to fit `width`. A number never is.
///
/// With `whole_names`, a cell too wide for the first column gets a line of its own instead, as in `df`.
pub(super) fn write(
    out: &mut impl Write,
    columns: &[String],
    rows: &[Vec<Cell>],
    width: Option<usize>,
    whole_names: bool,
) -> io::Result<bool> {
    let columns: Vec<_> = columns.iter().map(|name| printable(name)).collect();
    let texts: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell.text())).collect()).collect();
    let is_numeric = |column: usize| rows.iter().any(|row| matches!(row[column], Cell::Number(_)));
    let natural: Vec<_> = (0..columns.len())
        .map(|column| texts.iter().map(|row| row[column].width()).fold(columns[column].width(), usize::max))
        .collect();
    let numeric: Vec<_> = (0..columns.len()).map(is_numeric).collect();
    let Some(widths) = fit(&natural, &numeric, width) else {
        write_records(out, &columns, &texts)?;
        return Ok(false);
    };

    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    let mut names_above = Vec::new();
    for row in [&columns].into_iter().chain(&texts) {
        let name = row.first().filter(|name| whole_names && name.width() > widths[0]);
        let mut cells: Vec<_> = row.iter().zip(&widths).map(|(text, &width)| shorten(text, width)).collect();
        if name.is_some() {
            cells[0] = Cow::Borrowed("");
        }
        table.add_row(cells);
        names_above.push(name);
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, GAP));
        if numeric[index] {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    for (index, (line, name)) in table.lines().zip(names_above).enumerate() {
        name.map_or(Ok(()), |name| writeln!(out, "{name}"))?;
        let line = line.trim_end();
        if index == 0 { writeln!(out, "{BOLD}{line}{BOLD:#}")? } else { writeln!(out, "{line}")? }
    }
    Ok(widths.iter().zip(&natural).skip(usize::from(whole_names)).any(|(width, natural)| width != natural))
}

/// Narrows the widest columns of text until all fit, or gives none if they cannot.
fn fit(natural: &[usize], numeric: &[bool], width: Option<usize>) -> Option<Vec<usize>> {
    let capped = |cap: usize| {
        natural.iter().zip(numeric).map(move |(&width, &whole)| if whole { width } else { width.min(cap) })
    };
    let Some(width) = width else { return Some(capped(WIDEST).collect()) };
    let room = width.checked_sub(usize::from(GAP) * natural.len().saturating_sub(1))?;
    let cap = (NARROWEST..=room.min(WIDEST)).rev().find(|&cap| capped(cap).sum::<usize>() <= room)?;
    Some(capped(cap).collect())
}

/// One line per cell, for rows with too many columns to stand side by side.
fn write_records(out: &mut impl Write, columns: &[Cow<'_, str>], rows: &[Vec<Cow<'_, str>>]) -> io::Result<()> {
    let label_width = columns.iter().map(|name| name.width()).max().unwrap_or(0).min(WIDEST);
    for (index, row) in rows.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        for (name, text) in columns.iter().zip(row) {
            writeln!(out, "{}", format!("{BOLD}{name:label_width$}{BOLD:#}  {text}").trim_end())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(width: Option<usize>) -> String {
        shown_with(width, "7", false)
    }

    fn shown_with(width: Option<usize>, runs: &str, whole_names: bool) -> String {
        let columns = ["test_id", "path", "runs"].map(String::from);
        let id = Cell::Text("tests/unit/test_cart.py::test_total".to_owned());
        let rows = [vec![id, Cell::Text("logs/gold/shop-1.log".to_owned()), Cell::Number(runs.to_owned())]];
        let mut out = anstream::StripStream::new(Vec::new());
        write(&mut out, &columns, &rows, width, whole_names).unwrap();
        String::from_utf8(out.into_inner()).unwrap()
    }

    #[test]
    fn a_pipe_gets_whole_cells() {
        insta::assert_snapshot!(shown(None), @r"
        test_id                              path                  runs
        tests/unit/test_cart.py::test_total  logs/gold/shop-1.log     7
        ");
    }

    #[test]
    fn the_widest_column_gives_way_first() {
        insta::assert_snapshot!(shown(Some(50)), @r"
        test_id                 path                  runs
        tests/u…py::test_total  logs/gold/shop-1.log     7
        ");
    }

    #[test]
    fn a_number_is_never_cut() {
        assert!(shown_with(Some(60), "1.8690123456069485e-63", false).ends_with("  1.8690123456069485e-63\n"));
    }

    #[test]
    fn a_name_that_must_stay_whole_gets_its_own_line() {
        insta::assert_snapshot!(shown_with(Some(50), "7", true), @r"
        test_id  path                  runs
        tests/unit/test_cart.py::test_total
                 logs/gold/shop-1.log     7
        ");
    }

    #[test]
    fn rows_that_cannot_fit_become_records() {
        insta::assert_snapshot!(shown(Some(30)), @r"
        test_id  tests/unit/test_cart.py::test_total
        path     logs/gold/shop-1.log
        runs     7
        ");
    }
}

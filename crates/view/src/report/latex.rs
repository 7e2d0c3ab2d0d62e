//! Rows as a LaTeX table.

use crate::report::text::clip;

/// A `tabular` that needs only the package `booktabs`. The columns that `is_numeric` names are set flush right.
pub fn latex_table(columns: &[String], rows: &[Vec<String>], is_numeric: impl Fn(usize) -> bool) -> String {
    let line = |cells: &[String]| {
        let line = cells.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" & ");
        // The `\\` or the rule before it would take these for its own argument.
        let guard = if line.trim_start().starts_with(['[', '*', '(']) { "{}" } else { "" };
        format!("{guard}{line} \\\\\n")
    };
    let alignment: String = (0..columns.len()).map(|column| if is_numeric(column) { 'r' } else { 'l' }).collect();
    let (head, body) = (line(columns), rows.iter().map(|row| line(row)).collect::<String>());
    format!("\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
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
    }
    escaped
}

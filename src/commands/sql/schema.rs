//! `.tables`, `.schema` and `.help`.

use std::collections::HashSet;
use std::io::{self, Write};

use anyhow::{Result, bail};
use serde_json::json;
use testsift_query::{Column, Table, nearest, tables};

use crate::output::{Format, heading, print_rows, say, terminal_width, wrap};

const HELP: &str = "\
End a query with a semicolon. In the shell, Tab completes tables and columns, and Ctrl-C stops a query.
  .tables          List the tables
  .schema [TABLE]  Show what each column means (DESCRIBE TABLE shows their types)
  .quit            Leave the shell";

/// The opening of `docs/tables.md`, which is this module's output.
const MANUAL: &str = "\
# Tables

These are the tables of [`testsift sql`](sql.md), each with what one row is. `.schema TABLE` shows a table's columns in
order, and `DESCRIBE TABLE` gives their types.

<!-- From the comments in crates/query/views: testsift sql .schema --format markdown > docs/tables.md -->
";

pub(super) fn answer(command: &str, format: Format) -> Result<()> {
    match *command.split_whitespace().collect::<Vec<_>>() {
        [".tables"] => list(format),
        [".schema"] if format == Format::Markdown => manual(),
        [".schema"] => describe(&tables().collect::<Vec<_>>(), format),
        [".schema", name] => describe(&[table(name)?], format),
        [".help"] => Ok(say(HELP)?),
        [".quit" | ".exit"] => Ok(()),
        _ => bail!("there is no command `{command}`; there are .tables, .schema [TABLE], .help and .quit"),
    }
}

fn table(name: &str) -> Result<Table> {
    match (tables().find(|table| table.name() == name), nearest(name, tables().map(|table| table.name()))) {
        (Some(table), _) => Ok(table),
        (None, Some(near)) => bail!("there is no table `{name}`; did you mean `{near}`?"),
        (None, None) => bail!("there is no table `{name}`; .tables lists them"),
    }
}

fn list(format: Format) -> Result<()> {
    if format == Format::Table {
        return Ok(glossary(tables().map(|table| (table.name().to_owned(), table.summary())).collect())?);
    }
    print_rows(format, &["table", "row"], tables().map(|table| json!({"table": table.name(), "row": table.summary()})))
}

fn describe(tables: &[Table], format: Format) -> Result<()> {
    if format != Format::Table {
        let rows = tables.iter().flat_map(|table| {
            let columns = table.columns().into_iter();
            columns.map(|column| json!({"table": table.name(), "column": column.name, "meaning": column.meaning}))
        });
        return print_rows(format, &["table", "column", "meaning"], rows);
    }
    for (index, table) in tables.iter().enumerate() {
        heading(format!("{}{}", if index > 0 { "\n" } else { "" }, table.name()))?;
        say(format!("{} {}", table.summary(), table.notes()).replace('`', "").trim_end())?;
        glossary(table.columns().into_iter().map(|column| (column.name, column.meaning)).collect())?;
    }
    Ok(())
}

/// Names beside their meanings, which wrap where a table would cut them.
fn glossary(entries: Vec<(String, String)>) -> io::Result<()> {
    let width = entries.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let room = terminal_width().map_or(usize::MAX, |columns| columns.saturating_sub(width + 4));
    for (name, meaning) in entries {
        let meaning = wrap(&meaning.replace('`', ""), room).replace('\n', &format!("\n  {:width$}  ", ""));
        say(format!("  {name:width$}  {meaning}"))?;
    }
    Ok(())
}

fn manual() -> Result<()> {
    let mut out = io::stdout().lock();
    write!(out, "{MANUAL}")?;
    let mut explained = HashSet::new();
    for table in tables() {
        let about = wrap(format!("{} {}", table.summary(), table.notes()).trim_end(), 120);
        writeln!(out, "\n## {}\n\n{about}\n", table.name())?;
        let is_new = |column: &Column| explained.insert((column.name.clone(), column.meaning.clone()));
        let (new, known): (Vec<_>, Vec<_>) = table.columns().into_iter().partition(is_new);
        if !known.is_empty() {
            let names = Vec::from_iter(known.iter().map(|column| format!("`{}`", column.name)));
            writeln!(out, "- {}: As above.", names.join(", "))?;
        }
        new.iter().try_for_each(|column| writeln!(out, "- `{}`: {}", column.name, column.meaning))?;
    }
    Ok(())
}

//! `.tables`, `.schema` and `.help`.

use std::io::{self, Write};

use anyhow::{Result, bail};
use serde_json::json;
use testsift_query::{Table, nearest, tables};

use crate::output::{Format, heading, print_rows, say, terminal_width, wrap};

const HELP: &str = "\
End a query with a semicolon. In the shell, Tab completes tables and columns, and Ctrl-C stops a query.
  .tables          List the tables
  .schema [TABLE]  Show what each column means (DESCRIBE TABLE shows their types)
  .quit            Leave the shell";

/// The opening of `docs/tables.md`, which is this module's output.
const MANUAL: &str = "\
# Tables

What `testsift sql` can query. `.schema TABLE` shows the same in the terminal, and `DESCRIBE TABLE` gives the types.
Columns may be added; none is renamed or dropped. [The cookbook](cookbook.md) has queries to start from.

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
    writeln!(out, "{MANUAL}\n| Table | A row is |\n| --- | --- |")?;
    for table in tables() {
        writeln!(out, "| [`{0}`](#{0}) | {1} |", table.name(), table.summary())?;
    }
    for table in tables() {
        let about = wrap(format!("{} {}", table.summary(), table.notes()).trim_end(), 120);
        writeln!(out, "\n## {}\n\n{about}\n\n| Column | Meaning |\n| --- | --- |", table.name())?;
        for column in table.columns() {
            writeln!(out, "| `{}` | {} |", column.name, column.meaning)?;
        }
    }
    Ok(())
}

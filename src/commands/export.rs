//! `testsift export`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use serde_json::json;
use testsift_query::{Table, tables};

use crate::args::{FormatArg, StoreArg};
use crate::exit::Exit;
use crate::output::{Destination, print_rows, write_file, write_parquet};

const EXAMPLES: &str = "\
Examples:
  testsift export --out tables
  testsift export --out tables --table verdicts --table failures
  duckdb -c \"SELECT cause, count(*) FROM 'tables/verdicts/*.parquet' GROUP BY cause\"";

const FILE_NAME: &str = "part-0.parquet";

/// Write the tables as flat Parquet, for DuckDB, Polars or Spark
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The folder to write, with one folder in it per table. An earlier export there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only this table; may be repeated
    #[arg(long, value_name = "TABLE", value_parser = PossibleValuesParser::new(tables().map(|table| table.name())))]
    table: Vec<String>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    let is_asked_for = |table: &Table| args.table.is_empty() || args.table.iter().any(|name| name == table.name());
    let chosen: Vec<_> = tables().filter(is_asked_for).collect();
    ensure!(!args.out.to_string_lossy().contains("://"), "--out takes a local folder; copy it to object storage after");
    for table in &chosen {
        check_holds_only_an_export(&args.out.join(table.name()))?;
    }
    let files = chosen.iter().map(|table| args.out.join(table.name()).join(FILE_NAME)).collect();
    let files = Destination::all(session.snapshot(), files)?;
    let mut written = Vec::new();
    for (table, file) in chosen.into_iter().zip(files) {
        let (name, batches) = (table.name(), session.table(table)?);
        let rows = write_file(&file, |out| write_parquet(out, batches))?;
        written.push(json!({"table": name, "rows": rows, "file": file.display().to_string()}));
    }
    print_rows(args.format.format, &["table", "rows", "file"], written)?;
    Ok(Exit::Done)
}

/// Readers take every Parquet file in a table's folder, so any other would silently add rows.
fn check_holds_only_an_export(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(folder).with_context(|| format!("cannot use `{}` as a folder", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|end| end == "parquet") && !path.ends_with(FILE_NAME) {
            bail!("`{}` is not from an export, and would be read as part of one; choose another --out", path.display());
        }
    }
    Ok(())
}

//! `testsift sql`: one query, a file of them, or a shell.

mod schema;
mod script;
mod shell;

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use testsift_query::Session;

use self::script::Statement;
use crate::args::StoreArg;
use crate::exit::Exit;
use crate::output::{
    Destination, Format, Rows, ShapeArgs, count, note, print_batches, warn, write_file, write_parquet,
};

const EXAMPLES: &str = "\
Examples:
  testsift sql \"SELECT run, avg(resolved::int) FROM verdicts GROUP BY run\"
  testsift sql \"SELECT * FROM failures\" --out failures.parquet
  testsift sql \"SELECT model, cause, count(*) FROM verdicts GROUP BY 1, 2\" --pivot cause
  testsift sql --file query.sql --format csv
  testsift sql \"SELECT * FROM scores JOIN cost USING (run)\" --table cost=cost.csv
  testsift sql .tables
  testsift sql \".schema verdicts\"

In CSV, text that starts with = + - or @ gets a leading ' so that no spreadsheet runs it. JSON, \
JSON Lines and Parquet are exact. Queries spill to disk past TESTSIFT_MEMORY_LIMIT (default 2G).";

/// Ask anything in SQL, or open a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The query, or .tables or .schema [TABLE]. With none, queries come from standard input
    #[arg(conflicts_with = "file")]
    query: Option<String>,
    /// Read queries from this file
    #[arg(long)]
    file: Option<PathBuf>,
    /// Read this CSV, JSON Lines or Parquet file as the table NAME; may be repeated
    #[arg(long = "table", value_name = "NAME=FILE", value_parser = own_table)]
    tables: Vec<(String, PathBuf)>,
    /// How to print rows [default: table]
    #[arg(long, value_enum)]
    format: Option<Encoding>,
    #[command(flatten)]
    shape: ShapeArgs,
    /// Write the rows to this file, as Parquet
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArg,
}

/// The formats of every command, and Parquet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Text(Format),
    Parquet,
}

impl ValueEnum for Encoding {
    fn value_variants<'a>() -> &'a [Self] {
        use {Encoding::Text, Format::*};
        &[Text(Table), Text(Csv), Text(Json), Text(Jsonl), Text(Markdown), Text(Latex), Self::Parquet]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Text(format) => format.to_possible_value(),
            Self::Parquet => Some(PossibleValue::new("parquet")),
        }
    }
}

impl Args {
    fn session(&self) -> Result<Session> {
        let session = self.store.session()?;
        for (name, file) in &self.tables {
            session.add_file(name, file)?.iter().for_each(warn);
        }
        Ok(session)
    }
}

fn own_table(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("give the table a name, as in cost=cost.csv")?;
    Ok((name.to_owned(), file.into()))
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let encoding = encoding(args)?;
    let script = match (&args.query, &args.file, encoding) {
        (Some(query), _, _) => query.clone(),
        (_, Some(file), _) => fs::read_to_string(file).with_context(|| format!("cannot read `{}`", file.display()))?,
        (.., Encoding::Text(format)) if io::stdin().is_terminal() => return shell::run(&args.session()?, format),
        _ => io::read_to_string(io::stdin()).context("cannot read a query from standard input")?,
    };
    let statements = script::statements(&script);
    ensure!(!statements.is_empty(), "there is no query to run; `testsift sql --help` has examples");
    match encoding {
        Encoding::Text(format) => print(&statements, args, format)?,
        Encoding::Parquet => write(&statements, args, args.out.as_deref())?,
    }
    Ok(Exit::Done)
}

fn encoding(args: &Args) -> Result<Encoding> {
    let Some(out) = &args.out else { return Ok(args.format.unwrap_or(Encoding::Text(Format::Table))) };
    let is_named_text =
        out.extension().is_some_and(|end| ["csv", "json", "jsonl", "md", "tex", "txt"].iter().any(|e| end == *e));
    match args.format {
        Some(Encoding::Parquet) => Ok(Encoding::Parquet),
        None if !is_named_text => Ok(Encoding::Parquet),
        _ => bail!("--out writes Parquet; for another format, choose it with --format and redirect with `> FILE`"),
    }
}

fn print(statements: &[Statement<'_>], args: &Args, format: Format) -> Result<()> {
    // `.tables` and `.schema` need no store.
    let mut session = None;
    for statement in statements {
        match statement {
            Statement::Dot(command) => schema::answer(command, format)?,
            Statement::Sql(sql) => {
                let session = match &mut session {
                    Some(session) => session,
                    none => none.insert(args.session()?),
                };
                let batches = session.sql(sql)?;
                if args.shape.is_given() {
                    let columns = Vec::from_iter(batches.schema().fields().iter().map(|field| field.name().clone()));
                    let (usual, rows) = (columns.len(), batches.rows().collect::<Result<_, _>>()?);
                    args.shape.print(format, Rows { columns, rows }, usual, &[])?;
                } else {
                    print_batches(format, batches)?;
                }
            }
        }
    }
    Ok(())
}

fn write(statements: &[Statement<'_>], args: &Args, out: Option<&Path>) -> Result<()> {
    let [Statement::Sql(sql)] = statements else { bail!("a Parquet file holds the rows of one query; give just one") };
    ensure!(!args.shape.is_given(), "--columns and --pivot are for text; for Parquet, choose the columns in the query");
    ensure!(out.is_some() || !io::stdout().is_terminal(), "Parquet is not for a terminal; add --out FILE");
    let session = args.session()?;
    let inputs: Vec<_> = args.tables.iter().map(|(_, file)| file).chain(&args.file).map(PathBuf::as_path).collect();
    let out = out.map(|path| Destination::apart_from(session.snapshot(), path, &inputs)).transpose()?;
    let batches = session.sql(sql)?;
    if let Some(path) = &out {
        let rows = write_file(path, |file| write_parquet(file, batches))?;
        note(format!("Wrote {} to {}", count(rows, "row"), path.display()));
    } else {
        write_parquet(io::stdout(), batches)?;
    }
    Ok(())
}

//! `testsift parse`: the results of logs, with no store.

mod junit;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Serialize;
use testsift_parse::{Grammar, Log, Reader};
use testsift_store::read_log;

use crate::args::LogLimit;
use crate::exit::Exit;
use crate::output::{self, Format, Printer};

const EXAMPLES: &str = "\
Examples:
  testsift parse test_output.txt
  pytest -rA | testsift parse - --format jsonl
  testsift parse test_output.txt --trace
  testsift parse run.log.gz --format junit > junit.xml";

/// Print the results of logs, with no store
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Logs, compressed or not; - is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Read as this runner's output, in place of detecting it
    #[arg(long, value_name = "NAME")]
    framework: Option<String>,
    /// A TOML line grammar for another runner; may be repeated
    #[arg(long = "grammar", value_name = "FILE")]
    grammars: Vec<PathBuf>,
    /// Print each line with what it was taken for and why, in place of the results
    #[arg(long)]
    trace: bool,
    /// How to print rows
    #[arg(long, value_enum, default_value_t = ParseFormat::Rows(Format::Table))]
    format: ParseFormat,
    #[command(flatten)]
    limit: LogLimit,
}

#[derive(Debug, Clone, Copy)]
enum ParseFormat {
    Rows(Format),
    Junit,
}

impl ValueEnum for ParseFormat {
    fn value_variants<'a>() -> &'a [Self] {
        use Format::{Csv, Json, Jsonl, Latex, Markdown, Table};
        &[
            Self::Rows(Table),
            Self::Rows(Csv),
            Self::Rows(Json),
            Self::Rows(Jsonl),
            Self::Rows(Markdown),
            Self::Rows(Latex),
            Self::Junit,
        ]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        match self {
            Self::Rows(format) => format.to_possible_value(),
            Self::Junit => Some("junit".into()),
        }
    }
}

#[derive(Serialize)]
struct LogRow<'a, R> {
    #[serde(flatten)]
    row: R,
    framework: Option<&'a str>,
    path: &'a str,
}

enum Sink {
    Rows(Printer),
    Junit(quick_junit::Report),
}

impl Sink {
    fn new(args: &Args) -> Result<Self> {
        #[rustfmt::skip]
        let all: &[&str] = if args.trace {
            &["line", "taken_for", "why", "text", "test_id", "path"]
        } else {
            &[
                "test_id", "status", "exception", "line", "kind", "message", "location", "retries", "duration",
                "framework", "path", "doubt",
            ]
        };
        Ok(match args.format {
            ParseFormat::Junit if args.trace => {
                anyhow::bail!("JUnit XML cannot hold a trace; leave out `--trace` or `--format junit`")
            }
            ParseFormat::Junit => Self::Junit(quick_junit::Report::new("testsift")),
            ParseFormat::Rows(format @ (Format::Table | Format::Markdown | Format::Latex)) => {
                let path = (args.logs.len() > 1).then_some("path");
                Self::Rows(Printer::new(
                    format,
                    &path.into_iter().chain(all.iter().copied().take(4)).collect::<Vec<_>>(),
                ))
            }
            ParseFormat::Rows(format) => Self::Rows(Printer::new(format, all)),
        })
    }
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let reader = reader(args)?;
    let (mut sink, mut warnings, mut unread) = (Sink::new(args)?, Vec::new(), 0);
    for path in &args.logs {
        let name = if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
        let bytes = read_log(path, args.limit.bytes).map_err(|error| error.to_string());
        let log = match bytes
            .as_deref()
            .map_err(Clone::clone)
            .and_then(|bytes| Log::decode(bytes).map_err(|error| error.to_string()))
        {
            Ok(log) => log,
            Err(_) if path.is_dir() => anyhow::bail!("`{name}` is a folder; `testsift ingest` reads those"),
            Err(reason) => {
                output::error(&anyhow::anyhow!("cannot read `{name}`: {reason}"));
                unread += 1;
                continue;
            }
        };
        let reading = reader.read(&log);
        warnings.extend(reading.doubts().into_iter().map(|doubt| format!("`{name}`: {doubt}")));
        if reading.runs > 1 {
            warnings
                .push(format!("`{name}`: it runs the same tests {} times; each has its worst status", reading.runs));
        }
        match &mut sink {
            Sink::Junit(report) => _ = report.add_test_suite(junit::suite(&name, &reading)),
            Sink::Rows(printer) if args.trace => {
                let mut lines = reader.trace(&log).into_iter();
                lines.try_for_each(|row| printer.row(&LogRow { row, framework: reading.framework, path: &name }))?;
            }
            Sink::Rows(printer) => {
                let mut rows = reading.rows().into_iter();
                rows.try_for_each(|row| printer.row(&LogRow { row, framework: reading.framework, path: &name }))?;
            }
        }
    }
    if unread == args.logs.len() {
        return Ok(Exit::BadInput);
    }
    match sink {
        Sink::Rows(printer) => _ = printer.finish()?,
        Sink::Junit(report) => junit::print(&report)?,
    }
    // After the rows, where a long table does not push them off the screen.
    warnings.into_iter().for_each(output::warn);
    Ok(if unread > 0 { Exit::Partial } else { Exit::Done })
}

fn reader(args: &Args) -> Result<Reader> {
    let mut reader = Reader::new();
    for path in &args.grammars {
        let read = || anyhow::Ok(Grammar::from_toml(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?);
        reader = reader.with_grammar(read().with_context(|| format!("cannot use `{}`", path.display()))?);
    }
    Ok(match &args.framework {
        Some(framework) => reader.with_framework(framework)?,
        None => reader,
    })
}

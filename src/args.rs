//! Flags that mean the same in every command that takes them.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use testsift_query::{Param, Session, nearest};
use testsift_store::Store;

use crate::output::{Format, count, shell_word, warn};

const DEFAULT_STORE: &str = ".testsift";

/// The least memory in which the engine can still sort and spill.
const LEAST_MEMORY_MIB: usize = 64;

/// `--store`.
#[derive(Debug, clap::Args)]
pub(crate) struct StoreArg {
    /// The store: a folder, or an s3:// URL
    #[arg(long = "store", value_name = "DIR", env = "TESTSIFT_STORE", default_value = DEFAULT_STORE)]
    pub(crate) location: String,
}

impl StoreArg {
    /// What a suggested command must end with to reach this store.
    pub(crate) fn flag(&self) -> String {
        let default = std::env::var("TESTSIFT_STORE").unwrap_or_else(|_| DEFAULT_STORE.to_owned());
        if self.location == default { String::new() } else { format!(" --store {}", shell_word(&self.location)) }
    }

    /// Opens the store for queries, within `TESTSIFT_MEMORY_LIMIT`, and warns if its rows are out of date.
    pub(crate) fn session(&self) -> Result<Session> {
        let session = Session::with_memory_limit(&Store::open(&self.location)?, memory_limit()?)?;
        let stale = session.snapshot().stale();
        if stale > 0 {
            warn(format!(
                "{} graded under an older dataset, rule or version; `testsift ingest` brings the store up to date",
                count(stale, "attempt")
            ));
        }
        Ok(session)
    }
}

fn memory_limit() -> Result<usize> {
    let Some(text) = std::env::var_os("TESTSIFT_MEMORY_LIMIT").filter(|text| !text.is_empty()) else {
        return Ok(Session::DEFAULT_MEMORY_LIMIT);
    };
    let text = text.to_string_lossy();
    let bytes = size(&text).ok().and_then(|bytes| usize::try_from(bytes).ok());
    bytes.filter(|&bytes| bytes >= LEAST_MEMORY_MIB << 20).with_context(|| {
        format!("TESTSIFT_MEMORY_LIMIT is `{text}`; give a size such as 512M or 8G, of at least {LEAST_MEMORY_MIB}M")
    })
}

/// `--format`.
#[derive(Debug, clap::Args)]
pub(crate) struct FormatArg {
    /// How to print rows
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: Format,
}

/// `--run` and `--instance`, as a choice among stored attempts.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct Selection {
    /// Only the attempts of this run
    #[arg(long, value_name = "RUN[/MODEL]")]
    pub(crate) run: Option<String>,
    /// Only the attempts at this instance
    #[arg(long, value_name = "ID")]
    pub(crate) instance: Option<String>,
}

/// `--max-log-size`.
#[derive(Debug, clap::Args)]
pub(crate) struct LogLimit {
    /// Refuse a log that is larger than this after decompression, such as 100M or 2G
    #[arg(long = "max-log-size", value_name = "SIZE", default_value = "512MiB", value_parser = size)]
    pub(crate) bytes: u64,
}

/// `K`, `M` and `G` count in 1024s, with or without `iB`; `KB`, `MB` and `GB` in 1000s.
fn size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit: Option<u64> = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        _ => None,
    };
    let bytes = number.parse::<u64>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    bytes.ok_or_else(|| "write a whole number of bytes, or one with a unit, such as 100M or 2GiB".to_owned())
}

impl Selection {
    /// The condition on a table with `run`, `model` and `instance_id`. It takes [`Self::params`].
    pub(crate) const SQL: &str = "($run IS NULL OR run = $run OR run || '/' || model = $run) \
                                  AND ($instance IS NULL OR instance_id = $instance)";

    /// `$run` and `$instance`.
    pub(crate) fn params(&self) -> [(&'static str, Param); 2] {
        [("run", self.run.as_deref().into()), ("instance", self.instance.as_deref().into())]
    }

    /// Refuses a run or an instance that the store does not have, whose empty answer would look like good news.
    pub(crate) fn check(&self, session: &Session) -> Result<()> {
        self.run.as_deref().map_or(Ok(()), |run| check_run(session, run))?;
        self.instance.as_deref().map_or(Ok(()), |instance| check_instance(session, instance))
    }
}

/// Refuses a `RUN` or `RUN/MODEL` that the store does not have.
pub(crate) fn check_run(session: &Session, run: &str) -> Result<()> {
    let runs = "SELECT run AS name FROM attempts UNION SELECT run || '/' || model FROM attempts ORDER BY name";
    check_name(&names(session, runs, &[])?, "run", run, "`testsift grade` lists them")
}

/// Refuses an instance that neither an attempt nor a dataset has.
pub(crate) fn check_instance(session: &Session, instance: &str) -> Result<()> {
    check_name(&instance_names(session)?, "instance", instance, "the tables `attempts` and `tasks` list them")
}

/// The instances that an attempt or a dataset has, in order.
pub(crate) fn instance_names(session: &Session) -> Result<Vec<String>> {
    names(
        session,
        "SELECT instance_id AS name FROM attempts UNION SELECT instance_id FROM stored.tasks ORDER BY name",
        &[],
    )
}

/// The column `name` of a query, without its nulls.
pub(crate) fn names(session: &Session, sql: &str, params: &[(&str, Param)]) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Row {
        name: Option<String>,
    }
    Ok(session.rows::<Row>(sql, params)?.into_iter().filter_map(|row| row.name).collect())
}

fn check_name(names: &[String], noun: &str, typed: &str, otherwise: &str) -> Result<()> {
    match nearest(typed, names.iter().map(String::as_str)) {
        _ if names.iter().any(|name| name == typed) => Ok(()),
        Some(name) => bail!("the store has no {noun} `{typed}`; did you mean `{name}`?"),
        None => bail!("the store has no {noun} `{typed}`; {otherwise}"),
    }
}

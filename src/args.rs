//! Flags that mean the same in every command that takes them.

use std::str::FromStr;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use parse_size::{Config, UnitSystem};
use strum::VariantNames;
use testsift_analysis::failures::FailureOptions;
use testsift_analysis::runs::Selection;
use testsift_analysis::shell_option;
use testsift_analysis::systems::{OutOf, System, WhoseVerdict};
use testsift_analysis::transitions::Spelling;
use testsift_query::Session;
use testsift_store::{Snapshot, Store, StoreError};

use crate::output::{Format, count, warn};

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
        if self.location == default { String::new() } else { format!(" {}", shell_option("--store", &self.location)) }
    }

    /// Opens the store for queries, within `TESTSIFT_MEMORY_LIMIT`, and warns if its rows are out of date.
    pub(crate) fn session(&self) -> Result<Session> {
        let session = Session::with_memory_limit(&Store::open(&self.location)?, memory_limit()?)?;
        warn_if_stale(session.snapshot());
        Ok(session)
    }

    /// The same, for a command that can do without a store. One that the user named must still be there.
    pub(crate) fn session_if_any(&self) -> Result<Option<Session>> {
        match Store::open(&self.location) {
            Err(StoreError::NoStore { .. }) if self.location == DEFAULT_STORE => Ok(None),
            _ => self.session().map(Some),
        }
    }
}

pub(crate) fn warn_if_stale(snapshot: &Snapshot) {
    if snapshot.stale() > 0 {
        warn(format!(
            "{} graded under an older dataset, rule or version; `testsift ingest` brings the store up to date",
            count(snapshot.stale(), "attempt")
        ));
    }
}

pub(crate) fn memory_limit() -> Result<usize> {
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

/// The values of `--names`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Names {
    /// As the task's official parser spells them if it has one, and otherwise true test ids
    Auto,
    /// True test ids, which the official harness may not match
    Id,
    /// As an official parser spells them, even for a task that names none
    Swebench,
}

impl From<Names> for Spelling {
    fn from(names: Names) -> Self {
        match names {
            Names::Auto => Self::Auto,
            Names::Id => Self::Id,
            Names::Swebench => Self::Swebench,
        }
    }
}

/// `--run`.
#[derive(Debug, clap::Args)]
pub(crate) struct RunArg {
    /// Only this run, or those that match this glob; may be repeated
    #[arg(long = "run", value_name = "RUN[/MODEL]")]
    pub(crate) patterns: Vec<String>,
}

/// `--system`, `--out-of` and `--verdict`.
#[derive(Debug, clap::Args)]
pub(crate) struct SystemArgs {
    /// Count the runs that match GLOB as tries of one system; may be repeated
    #[arg(long = "system", value_name = "NAME=GLOB")]
    pub(crate) definitions: Vec<String>,
    /// What rates are out of: the submitted tasks, all those of the dataset, or only those that left a log
    #[arg(long, value_name = "TASKS", default_value_t)]
    #[arg(value_parser = PossibleValuesParser::new(OutOf::VARIANTS).try_map(|name| OutOf::from_str(&name)))]
    pub(crate) out_of: OutOf,
    /// Whose verdict counts: testsift's own, or that of swebench 5.0.2
    #[arg(long, value_name = "WHOSE", default_value_t)]
    #[arg(value_parser = PossibleValuesParser::new(WhoseVerdict::VARIANTS).try_map(|name| WhoseVerdict::from_str(&name)))]
    pub(crate) verdict: WhoseVerdict,
}

/// What `grade` scores, and `figure scores` draws.
#[derive(Debug, clap::Args)]
pub(crate) struct ScoreArgs {
    #[command(flatten)]
    pub(crate) runs: RunArg,
    #[command(flatten)]
    pub(crate) systems: SystemArgs,
    /// The tries for pass@k and pass^k [default: as many as most tasks have]. Without --system, each run is a system
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) k: Option<u64>,
    /// Score each value of these labels, or columns of attempts or tasks, on its own, such as model, agent, repo or step
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', conflicts_with_all = ["definitions", "k"])]
    pub(crate) by: Vec<String>,
}

impl ScoreArgs {
    /// The systems to score, if these flags ask for systems.
    pub(crate) fn systems(&self, session: &Session) -> Result<Option<Vec<System>>> {
        let (definitions, runs) = (&self.systems.definitions, &self.runs.patterns);
        if definitions.is_empty() && self.k.is_none() {
            return Ok(None);
        }
        let mut systems = System::define(session, definitions)?;
        if definitions.is_empty() || !runs.is_empty() {
            systems.extend(System::of_each_run(session, runs)?);
        }
        Ok(Some(systems))
    }
}

/// What `failures` counts, and `figure` draws.
#[derive(Debug, clap::Args)]
pub(crate) struct FailureArgs {
    /// Count each value of these labels, or columns of attempts or tasks, on its own, such as model, repo or step
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub(crate) by: Vec<String>,
    /// How many clusters to show [default: 10, or 3 with --by]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Only the attempts of this phase
    #[arg(long, value_parser = ["baseline", "gold", "candidate"])]
    phase: Option<String>,
    /// Count the attempts that are undecided or not graded, in place of the unresolved ones
    #[arg(long)]
    pub(crate) ungraded: bool,
}

impl FailureArgs {
    pub(crate) fn options(&self) -> FailureOptions {
        FailureOptions {
            selection: self.selection.selection(),
            phase: self.phase.clone(),
            by: self.by.clone(),
            limit: self.limit.or(Some(if self.by.is_empty() { 10 } else { 3 })),
            ungraded: self.ungraded,
        }
    }
}

/// `--run` and `--instance`, as a choice among stored attempts.
#[derive(Debug, clap::Args)]
pub(crate) struct SelectionArgs {
    #[command(flatten)]
    pub(crate) runs: RunArg,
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
pub(crate) fn size(text: &str) -> Result<u64, String> {
    let units = if text.trim_end().ends_with(['b', 'B']) { UnitSystem::Decimal } else { UnitSystem::Binary };
    let bytes = Config::new().with_unit_system(units).parse_size(text);
    bytes.map_err(|_| "write a number of bytes, or one with a unit, such as 100M or 2GiB".to_owned())
}

impl SelectionArgs {
    pub(crate) fn selection(&self) -> Selection {
        Selection::new(&self.runs.patterns, self.instance.as_deref())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bare_prefix_counts_in_1024s() {
        let sizes = ["7", "7b", "2k", "2 KiB", "2KB", "3M", "3mb", "1G", "1gib"].map(|text| super::size(text).unwrap());
        assert_eq!(sizes, [7, 7, 2048, 2048, 2000, 3 << 20, 3_000_000, 1 << 30, 1 << 30]);
        assert!(["", "M", "-1", "1X", "99999999999999G"].iter().all(|text| super::size(text).is_err()));
    }
}

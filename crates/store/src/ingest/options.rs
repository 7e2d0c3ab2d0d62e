//! What to ingest, and how.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use testsift_source::{AttemptFiles, Columns, MAX_LOG_SIZE, Phase, Template, digest64};

/// One ingest. Start from [`Ingest::default`], set what you need, and call [`Ingest::run`].
#[derive(Debug, Clone)]
pub struct Ingest {
    /// Folders, archives, logs and `s3://` URLs in which to find attempts.
    pub paths: Vec<PathBuf>,
    /// Datasets to add: paths, `s3://` URLs, Hugging Face ids or aliases. One from the same place replaces the last.
    pub datasets: Vec<String>,
    /// The split of the datasets that have several.
    pub split: Option<String>,
    /// Drop the stored datasets that are not among `datasets`.
    pub replace: bool,
    /// Predictions files: the patches of attempts that have no `patch.diff`, and the tasks that left no log.
    pub predictions: Vec<PathBuf>,
    /// The run, in place of the one that the path gives.
    pub run: Option<String>,
    /// The instance, in place of the one that the path gives.
    pub instance: Option<String>,
    /// The phase, in place of the one that the run's name and patches give.
    pub phase: Option<Phase>,
    /// The user's own layout, whose fields label the logs that it fits.
    pub layout: Option<Template>,
    /// Takes each of `paths` for a file of rollouts with these columns.
    pub columns: Option<Columns>,
    /// A TOML file of failure rules, tried before the built-in ones. The store keeps it.
    pub rules: Option<PathBuf>,
    /// TOML line grammars for other runners. The store keeps them.
    pub grammars: Vec<PathBuf>,
    /// How many threads work. By default, one per core.
    pub jobs: Option<NonZeroUsize>,
    /// Take only this share of the attempts.
    pub shard: Option<Shard>,
    /// The most bytes that a log may have after decompression.
    pub max_log_size: u64,
    /// First check every stored file, rebuild what can be, and set the rest aside.
    pub repair: bool,
}

impl Default for Ingest {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            datasets: Vec::new(),
            split: None,
            replace: false,
            predictions: Vec::new(),
            run: None,
            instance: None,
            phase: None,
            layout: None,
            columns: None,
            rules: None,
            grammars: Vec::new(),
            jobs: None,
            shard: None,
            max_log_size: MAX_LOG_SIZE,
            repair: false,
        }
    }
}

/// The `K`th of `N` shares, written `K/N` with `K` from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Goes by labels and not by path, so that machines agree wherever each has mounted the logs.
    pub(super) fn holds(self, found: &AttemptFiles) -> bool {
        let key = found.labels.instance_id.as_deref().map_or_else(|| found.name(), str::to_owned);
        digest64([key.as_bytes()]).cast_unsigned() % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(k, n)| (k.parse::<u64>(), n.parse())) {
            Some((Ok(k), Ok(count))) if (1..=count).contains(&k) => Ok(Self { index: k - 1, count }),
            _ => Err(format!("`{text}` is not a shard; write K/N with K from 1 to N, such as 2/8")),
        }
    }
}

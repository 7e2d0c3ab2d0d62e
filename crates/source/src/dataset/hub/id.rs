//! The name of a dataset on the Hub.

use std::fmt;
use std::path::Path;

use crate::dataset::DatasetError;

const DEFAULT_REVISION: &str = "main";
const ALIASES: [(&str, &str); 5] = [
    ("verified", "SWE-bench/SWE-bench_Verified"),
    ("lite", "SWE-bench/SWE-bench_Lite"),
    ("full", "SWE-bench/SWE-bench"),
    ("multilingual", "SWE-bench/SWE-bench_Multilingual"),
    ("multimodal", "SWE-bench/SWE-bench_Multimodal"),
];

/// `owner/name`, with an optional `@revision`.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::dataset) struct HubId {
    pub(super) repo: String,
    pub(super) revision: String,
}

impl HubId {
    /// `verified`, and the longer spellings that the official harness takes, such as `SWE-bench_Lite`.
    pub(in crate::dataset) fn from_alias(source: &str) -> Option<HubId> {
        let (name, revision) = source.split_once('@').unwrap_or((source, DEFAULT_REVISION));
        let name = name.to_ascii_lowercase().replace(['-', '_'], "");
        let name = if name == "swebench" { "full" } else { name.strip_prefix("swebench").unwrap_or(&name) };
        let (_, repo) = ALIASES.iter().find(|(alias, _)| *alias == name)?;
        Self::new(repo, revision)
    }

    /// A revision may have slashes, as in `refs/pr/1`, which a URL spells `refs%2Fpr%2F1`.
    fn new(repo: &str, revision: &str) -> Option<HubId> {
        let revision = revision.replace("%2F", "/").replace("%2f", "/");
        revision.split('/').all(is_name).then(|| HubId { repo: repo.to_owned(), revision })
    }

    /// Reads a source that is not on the disk. `None` if it is more likely a mistyped path, which must not be sent
    /// to a server.
    pub(in crate::dataset) fn parse(source: &str) -> Option<HubId> {
        let prefixes = ["https://huggingface.co/datasets/", "hf://datasets/", "hf://", "hf:"];
        let explicit = prefixes.iter().find_map(|prefix| source.strip_prefix(prefix));
        let id = explicit.map_or(source, |id| id.trim_end_matches('/'));
        if let Some(id) = Self::from_alias(id) {
            return Some(id);
        }
        let (repo, revision) = id.split_once('@').unwrap_or((id, DEFAULT_REVISION));
        let (owner, name) = repo.split_once('/')?;
        let has_extension =
            name.rsplit_once('.').is_some_and(|(_, end)| !end.starts_with(|c: char| c.is_ascii_digit()));
        // People run the harness beside a clone called `SWE-bench`.
        let is_official = owner == "SWE-bench" && name.starts_with("SWE-");
        let like_a_path = has_extension || (Path::new(owner).exists() && !is_official);
        Self::new(repo, revision).filter(|_| is_name(owner) && is_name(name) && (explicit.is_some() || !like_a_path))
    }

    pub(in crate::dataset) fn name(&self) -> &str {
        self.repo.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn refuse(&self, problem: impl fmt::Display) -> DatasetError {
        DatasetError::Hub { id: self.to_string(), problem: problem.to_string() }
    }
}

impl fmt::Display for HubId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repo)?;
        if self.revision == DEFAULT_REVISION { Ok(()) } else { write!(f, "@{}", self.revision) }
    }
}

/// Whether a word is fit for the Hub's ids, and so for a folder's name.
pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

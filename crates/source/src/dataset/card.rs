//! The `configs` at the top of a dataset's `README.md`, which say what files make up each split:
//!
//! ```yaml
//! configs:
//! - config_name: python
//!   default: true
//!   data_files:
//!   - split: test
//!     path: python/test-*
//! - config_name: go
//!   data_files: go.jsonl
//! ```
//!
//! Here the splits are `test`, which is also `python/test`, and `go/train`.

use std::collections::BTreeSet;
use std::path::Path;

use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use serde_json::Value;

use super::folder::{self, DEFAULT_SPLIT, Selection};
use super::{DatasetError, file, yaml};

pub(super) const FILE: &str = "README.md";
/// What `datasets` calls the files that are given for no split.
const UNNAMED_SPLIT: &str = "train";

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMore<T> {
    More(Vec<T>),
    One(T),
}

impl<T> OneOrMore<T> {
    fn into_vec(self) -> Vec<T> {
        match self {
            Self::More(items) => items,
            Self::One(item) => vec![item],
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum DataFiles {
    Pattern(String),
    Split { split: Value, path: OneOrMore<String> },
}

#[derive(Deserialize)]
struct WrittenConfig {
    config_name: Value,
    #[serde(default)]
    default: Value,
    data_dir: Option<String>,
    data_files: Option<OneOrMore<DataFiles>>,
}

/// YAML reads a name such as `2024` as a number.
fn text(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned)
}

struct Config {
    name: String,
    is_default: bool,
    /// Empty, or with a slash at its end.
    folder: String,
    /// Each pattern with its split. With none, the files' names tell the splits.
    patterns: Vec<(Option<String>, Pattern)>,
}

impl Config {
    fn new(written: WrittenConfig) -> Result<Config, String> {
        let folder = written.data_dir.unwrap_or_default();
        let folder: String =
            folder.split('/').filter(|part| !matches!(*part, "" | ".")).flat_map(|part| [part, "/"]).collect();
        let mut patterns = Vec::new();
        for files in written.data_files.into_iter().flat_map(OneOrMore::into_vec) {
            let (split, paths) = match files {
                DataFiles::Pattern(path) => (None, vec![path]),
                DataFiles::Split { split, path } => (Some(text(&split)), path.into_vec()),
            };
            for path in paths {
                let pattern = Pattern::new(&(Pattern::escape(&folder) + path.trim_start_matches("./")));
                patterns.push((split.clone(), pattern.map_err(|error| format!("in `{path}`, {}", error.msg))?));
            }
        }
        let name = text(&written.config_name);
        let is_default = name == "default" || text(&written.default).eq_ignore_ascii_case("true");
        Ok(Config { name, is_default, folder, patterns })
    }

    fn splits(&self) -> BTreeSet<&str> {
        self.patterns.iter().map(|(split, _)| split.as_deref().unwrap_or(UNNAMED_SPLIT)).collect()
    }

    /// What `--split` calls one of its splits.
    fn spell(&self, split: &str) -> String {
        if self.is_default { split.to_owned() } else { format!("{}/{split}", self.name) }
    }

    fn choose(&self, name: &str, paths: &[String], wanted: Option<&str>) -> Result<Selection, DatasetError> {
        if self.patterns.is_empty() {
            let inside: Vec<_> =
                paths.iter().filter_map(|path| path.strip_prefix(&self.folder)).map(Into::into).collect();
            let Selection { files, split } = Selection::in_dataset(name, &inside, wanted)?;
            return Ok(Selection { files: files.iter().map(|file| self.folder.clone() + file).collect(), split });
        }
        let has_splits = self.patterns.iter().any(|(split, _)| split.is_some());
        let split = has_splits.then(|| folder::choose_split(name, self.splits(), wanted)).transpose()?;
        let mut files = BTreeSet::new();
        for (_, pattern) in self.patterns.iter().filter(|(its_split, _)| its_split.as_deref() == split) {
            if matching(pattern, paths).next().is_none() {
                let problem = format!("its {FILE} names the files `{pattern}`, and there is no such data file");
                return Err(DatasetError::damaged(name, problem + "; fetch them, or name a file"));
            }
            files.extend(matching(pattern, paths));
        }
        Selection::of(name, files, split.map(str::to_owned))
    }
}

/// As in `datasets`, a wildcard takes no hidden file, and enters no folder such as `__MACOSX`.
fn matching<'a>(pattern: &Pattern, paths: &'a [String]) -> impl Iterator<Item = &'a str> {
    let options =
        MatchOptions { require_literal_separator: true, require_literal_leading_dot: true, case_sensitive: true };
    let special_folders = |path: &str| path.rsplit('/').skip(1).filter(|folder| folder.starts_with("__")).count();
    paths.iter().map(String::as_str).filter(move |path| {
        pattern.matches_with(path, options)
            && folder::may_hold_rows(path)
            && special_folders(path) == special_folders(pattern.as_str())
    })
}

/// A card that has at least one configuration.
pub(super) struct Card(Vec<Config>);

impl Card {
    /// Reads the content of a `README.md`, which messages call `name`.
    pub(super) fn read(name: &str, bytes: &[u8]) -> Result<Option<Card>, DatasetError> {
        let text = testsift_parse::decode_text(bytes).0;
        let (mut lines, is_fence) = (text.trim_start().lines(), |line: &str| line.trim_end() == "---");
        let has_header = lines.next().is_some_and(is_fence);
        let header: Vec<_> = lines.take_while(|line| has_header && !is_fence(line)).collect();
        // The header of any other Markdown file is none of our business, valid or not.
        if !header.iter().any(|line| line.trim_start_matches(['"', '\'']).starts_with("configs")) {
            return Ok(None);
        }
        let refuse = |problem: String| {
            DatasetError::damaged(name, format!("its `configs` are malformed ({problem}); mend them, or name a file"))
        };
        let written = yaml::mapping(name, &header.join("\n"))?.swap_remove("configs").unwrap_or_default();
        let written: Option<Vec<_>> = serde_json::from_value(written).map_err(|error| refuse(error.to_string()))?;
        let configs = written.into_iter().flatten().map(Config::new);
        let mut configs = configs.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        if let [only] = &mut configs[..] {
            only.is_default = true;
        }
        if configs.iter().filter(|config| config.is_default).count() > 1 {
            configs.iter_mut().for_each(|config| config.is_default = false);
        }
        Ok((!configs.is_empty()).then_some(Card(configs)))
    }

    pub(super) fn in_folder(folder: &Path) -> Result<Option<Card>, DatasetError> {
        let path = folder.join(FILE);
        if path.is_file() { Self::read(&path.display().to_string(), &file::bytes(&path)?) } else { Ok(None) }
    }

    /// Without the splits that have no file among `paths`, for people download only those that they want.
    pub(super) fn narrowed_to(mut self, paths: &[String]) -> Option<Card> {
        self.0.retain_mut(|config| {
            if config.patterns.is_empty() {
                return paths.iter().any(|path| path.starts_with(&config.folder) && folder::may_hold_rows(path));
            }
            let present = config.patterns.iter().filter(|(_, pattern)| matching(pattern, paths).next().is_some());
            let present: Vec<_> = present.map(|(split, _)| split.clone()).collect();
            config.patterns.retain(|(split, _)| present.contains(split));
            !present.is_empty()
        });
        (!self.0.is_empty()).then_some(self)
    }

    /// Whether a file is given by its name rather than by a wildcard.
    pub(super) fn spells_out(&self, path: &str) -> bool {
        self.0.iter().flat_map(|config| &config.patterns).any(|(_, pattern)| pattern.as_str() == path)
    }

    /// The files of `SPLIT`, `CONFIG/SPLIT` or `CONFIG`.
    pub(super) fn choose(&self, name: &str, paths: &[String], wanted: Option<&str>) -> Result<Selection, DatasetError> {
        let no_split = |unlisted: Vec<String>| {
            let splits = |config: &Config| match config.splits() {
                splits if splits.is_empty() => vec![config.name.clone()],
                splits => splits.into_iter().map(|split| config.spell(split)).collect(),
            };
            let found: BTreeSet<_> = self.0.iter().flat_map(splits).chain(unlisted).collect();
            DatasetError::no_split(name, wanted.unwrap_or(DEFAULT_SPLIT), found.iter().map(String::as_str))
        };
        let (config, split) = self.config_of(wanted).ok_or_else(|| no_split(Vec::new()))?;
        let selection = config.choose(name, paths, split).map_err(|error| match error {
            DatasetError::NoSplit { found, .. } => no_split(found.iter().map(|split| config.spell(split)).collect()),
            error => error,
        })?;
        let split = match selection.split.as_deref() {
            // The rows may still have a `split` column.
            None if config.is_default
                && wanted.is_none_or(|wanted| split == Some(wanted) && wanted != UNNAMED_SPLIT) =>
            {
                None
            }
            None if split.is_some_and(|split| split != UNNAMED_SPLIT) => return Err(no_split(Vec::new())),
            found => Some(config.spell(found.unwrap_or(UNNAMED_SPLIT))),
        };
        Ok(Selection { split, ..selection })
    }

    fn config_of<'a>(&self, wanted: Option<&'a str>) -> Option<(&Config, Option<&'a str>)> {
        let named = |name: &str| self.0.iter().find(|config| config.name == name);
        let default = self.0.iter().find(|config| config.is_default || self.0.len() == 1);
        let Some(wanted) = wanted else { return Some((default?, None)) };
        match (wanted.rsplit_once('/'), named(wanted)) {
            (Some((config, split)), _) => Some((named(config)?, Some(split))),
            (None, Some(config)) if !default.is_some_and(|it| it.splits().contains(wanted)) => Some((config, None)),
            (None, _) => Some((default?, Some(wanted))),
        }
    }
}

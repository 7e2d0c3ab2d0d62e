//! The file that `--save` writes. Users know it as a snapshot; in the code, that word is the store's.
//!
//! It is JSON Lines, sorted, with no path or time in it. Each log has a line, followed by one for each name on
//! which the parser differs from swebench 5.0.2. That reference is frozen, so the file stays valid across releases,
//! and is a small part of the size that all the names would take.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::RegressError;
use crate::answer::{Answer, Case, Fault, Statuses};
use crate::parser::is_recording;

const FORMAT: u64 = 1;

/// One parser's answers on a set of logs.
#[derive(Debug, Default)]
pub struct Recording {
    logs: BTreeMap<Key, Entry>,
}

/// A log, by its content, so that it is found again on another machine.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    instance_id: Option<String>,
    log: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    resolved: Option<bool>,
    names: usize,
    /// Of all the statuses, to prove that they were put together again as they were.
    digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Fault>,
    /// `None` is a name that only the reference has.
    #[serde(skip)]
    departures: BTreeMap<String, Option<String>>,
}

#[derive(Serialize, Deserialize)]
struct LogLine<K, E> {
    #[serde(flatten)]
    key: K,
    #[serde(flatten)]
    entry: E,
}

impl Key {
    pub(crate) fn of(case: Case<'_>) -> Self {
        Self { instance_id: case.instance_id.map(str::to_owned), log: digest(case.bytes) }
    }
}

impl Entry {
    pub(crate) fn of(case: Case<'_>, answer: &Result<Answer, Fault>) -> Self {
        let Answer { statuses, resolved } = match answer {
            Ok(answer) => answer,
            Err(fault) => return Self { fault: Some(fault.clone()), ..Self::default() },
        };
        let reference = reference(case);
        let departures =
            reference.keys().chain(statuses.keys()).filter(|name| reference.get(*name) != statuses.get(*name));
        let departures = departures.map(|name| (name.clone(), statuses.get(name).cloned())).collect();
        Self { resolved: *resolved, names: statuses.len(), digest: digest_of(statuses), fault: None, departures }
    }
}

impl Recording {
    /// The key on the first line, which tells a snapshot from other files.
    pub(crate) const MARK: &str = "\"testsift_regress\"";

    pub(crate) fn insert(&mut self, key: Key, entry: Entry) {
        self.logs.insert(key, entry);
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.logs.keys()
    }

    pub(crate) fn answer(&self, case: Case<'_>) -> Result<Answer, Fault> {
        let entry = self.logs.get(&Key::of(case)).ok_or(Fault::NotRecorded)?;
        if let Some(fault) = &entry.fault {
            return Err(fault.clone());
        }
        let mut statuses = reference(case);
        for (name, status) in &entry.departures {
            match status {
                Some(status) => statuses.insert(name.clone(), status.clone()),
                None => statuses.remove(name),
            };
        }
        (digest_of(&statuses) == entry.digest)
            .then_some(Answer { statuses, resolved: entry.resolved })
            .ok_or(Fault::Stale)
    }

    pub(crate) fn load(path: &Path) -> Result<Self, RegressError> {
        let text = std::fs::read_to_string(path).map_err(RegressError::read(path))?;
        Self::parse(&text).map_err(|problem| RegressError::load(&path.display().to_string(), problem))
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            testsift_regress: u64,
            logs: usize,
        }
        let damaged = |line: usize| format!("line {line} is damaged; restore the file, or save it again");
        let mut lines =
            text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..).filter(|(l, _)| !l.is_empty());
        let header: Header = lines.next().and_then(|(line, _)| serde_json::from_str(line).ok()).ok_or(damaged(1))?;
        if header.testsift_regress > FORMAT {
            return Err(format!("it is a snapshot of format {}; upgrade testsift", header.testsift_regress));
        }
        let mut logs: Vec<(Key, Entry)> = Vec::new();
        for (line, number) in lines {
            if let (true, Some((_, entry))) = (line.starts_with('['), logs.last_mut()) {
                let (name, status) = serde_json::from_str(line).map_err(|_| damaged(number))?;
                entry.departures.insert(name, status);
            } else {
                let LogLine { key, entry } = serde_json::from_str(line).map_err(|_| damaged(number))?;
                logs.push((key, entry));
            }
        }
        if logs.len() != header.logs {
            return Err(format!(
                "it holds {} of its {} logs; restore the file, or save it again",
                logs.len(),
                header.logs
            ));
        }
        Ok(Self { logs: logs.into_iter().collect() })
    }

    /// Refuses a path that holds something other than a snapshot. Call it before the work that is to be saved there.
    pub fn check_destination(path: &Path) -> Result<(), RegressError> {
        if path.metadata().is_ok_and(|metadata| metadata.len() > 0) && !is_recording(path) {
            return Err(RegressError::NotASnapshot { file: path.display().to_string() });
        }
        Ok(())
    }
}

impl fmt::Display for Recording {
    /// The text of the file.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{{{}:{FORMAT},\"logs\":{}}}", Self::MARK, self.logs.len())?;
        for (key, entry) in &self.logs {
            writeln!(f, "{}", json!(LogLine { key, entry }))?;
            entry.departures.iter().try_for_each(|departure| writeln!(f, "  {}", json!(departure)))?;
        }
        Ok(())
    }
}

fn reference(case: Case<'_>) -> Statuses {
    // Snapshots of other languages have always held every name, and must stay readable.
    if !case.official().is_some_and(testsift_grade::swebench::Parser::is_python) {
        return Statuses::new();
    }
    case.official_statuses().iter().map(|(name, status, _)| (name.to_owned(), status.to_owned())).collect()
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}

fn digest_of(statuses: &Statuses) -> String {
    // A map of strings always serialises.
    digest(&serde_json::to_vec(statuses).unwrap_or_default())
}

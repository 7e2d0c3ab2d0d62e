//! A whole run's verdicts in one file, in any of the shapes that harnesses and leaderboards write.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::digest64;
use crate::json::strings;

/// What a summary says of one instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Resolved,
    /// It was tested, and did not pass.
    Unresolved,
    /// Its patch is empty, so it was not tested.
    Empty,
    /// The harness gave up on it, and scores it as unresolved.
    Error,
    /// It is still being tested.
    Pending,
    /// It was submitted, and has no verdict.
    Submitted,
}

/// The arrays of ids in the summaries of swebench, sb-cli, the leaderboard, Multi-SWE-bench and SWE-bench-Live. Of two
/// that have an id, the later counts.
const ARRAYS: [(&str, Entry); 14] = [
    ("generated", Entry::Unresolved),
    ("completed_ids", Entry::Unresolved),
    ("unresolved", Entry::Unresolved),
    ("unresolved_ids", Entry::Unresolved),
    ("failure_ids", Entry::Unresolved),
    ("pending_ids", Entry::Pending),
    ("no_logs", Entry::Error),
    ("failed_ids", Entry::Error),
    ("error_ids", Entry::Error),
    ("no_generation", Entry::Empty),
    ("empty_patch_ids", Entry::Empty),
    ("resolved", Entry::Resolved),
    ("resolved_ids", Entry::Resolved),
    ("success_ids", Entry::Resolved),
];
const SUBMITTED: &str = "submitted_ids";

/// A run's instances by what became of them.
#[derive(Debug)]
pub(crate) struct Summary {
    entries: BTreeMap<String, Entry>,
    /// A leaderboard's `results.json` names the tasks that were resolved or never tested, and leaves out those that failed.
    pub(crate) omits_failures: bool,
}

impl Entry {
    pub(crate) fn resolved(self) -> Option<bool> {
        match self {
            Self::Resolved => Some(true),
            Self::Unresolved | Self::Empty | Self::Error => Some(false),
            Self::Pending | Self::Submitted => None,
        }
    }

    /// Whether its tests ran, so that there was a log.
    pub(crate) fn was_evaluated(self) -> bool {
        matches!(self, Self::Resolved | Self::Unresolved | Self::Pending)
    }

    fn of_verdict(resolved: bool) -> Self {
        if resolved { Self::Resolved } else { Self::Unresolved }
    }
}

impl Summary {
    /// None for a file that is some other tool's.
    pub(crate) fn read(file: &Value) -> Option<Self> {
        let object = file.as_object()?;
        let summary = Self::of_arrays(object).or_else(|| Self::of_items(object)).or_else(|| Self::of_keys(object))?;
        (!summary.entries.is_empty() || summary.omits_failures).then_some(summary)
    }

    /// `{"submitted_ids": ["a__b-1", "a__b-2"], "resolved_ids": ["a__b-1"]}`
    fn of_arrays(object: &Map<String, Value>) -> Option<Self> {
        let has = |key: &str| object.get(key).is_some_and(Value::is_array);
        let has_any = |wanted| ARRAYS.iter().any(|&(key, entry)| entry == wanted && has(key));
        // Terminal-Bench has the same keys, with an id for each trial. Its trials' own files are read instead.
        if !has_any(Entry::Resolved) || has("results") {
            return None;
        }
        let names_failures = has_any(Entry::Unresolved);
        let submitted = (SUBMITTED, if names_failures { Entry::Submitted } else { Entry::Unresolved });
        let arrays = [submitted].into_iter().chain(ARRAYS).filter_map(|(key, entry)| Some((object.get(key)?, entry)));
        let entries: BTreeMap<_, _> =
            arrays.flat_map(|(ids, entry)| strings(ids).map(move |id| (instance_of(id), entry))).collect();
        // `resolved` is a word that other tools use too.
        let is_harness = has_any(Entry::Empty) || has(SUBMITTED) || entries.keys().any(|id| is_instance(id));
        is_harness.then_some(Self { entries, omits_failures: !names_failures && !has(SUBMITTED) })
    }

    /// SWE-rebench's `{"items": [{"instance_id": "a__b-1", "passed_match": true}]}`
    fn of_items(object: &Map<String, Value>) -> Option<Self> {
        let items = object.get("items")?.as_array()?;
        items.iter().find(|item| item.get("passed_match").is_some())?;
        let entries = items.iter().filter_map(|item| {
            let entry = item["passed_match"].as_bool().map_or(Entry::Submitted, Entry::of_verdict);
            Some((item["instance_id"].as_str()?.to_owned(), entry))
        });
        Some(Self { entries: entries.collect(), omits_failures: false })
    }

    /// SWE-bench Pro's `{"a__b-1": true}`, and the leaderboard's `{"a__b-1": {"resolved": true, "cost": 0.4}}`.
    fn of_keys(object: &Map<String, Value>) -> Option<Self> {
        let entry = |value: &Value| match value.get("resolved").unwrap_or(value) {
            Value::Bool(resolved) => Some(Entry::of_verdict(*resolved)),
            Value::Null => Some(Entry::Submitted),
            _ => None,
        };
        let entries = object.iter().map(|(id, value)| Some((id.clone(), entry(value)?))).collect::<Option<_>>()?;
        Some(Self { entries, omits_failures: false })
    }

    /// What it says of an instance that is known to be of its run.
    pub(crate) fn entry(&self, instance_id: &str) -> Option<Entry> {
        self.entries.get(instance_id).copied().or(self.omits_failures.then_some(Entry::Unresolved))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, Entry)> {
        self.entries.iter().map(|(id, entry)| (&**id, *entry))
    }

    /// Equal for two files that say the same. Stores keep it.
    pub(crate) fn digest(&self) -> i64 {
        let word = |entry: Entry| entry.resolved().map_or("", |resolved| if resolved { "yes" } else { "no" });
        digest64(self.entries().flat_map(|(id, entry)| [id.as_bytes(), word(entry).as_bytes()]))
    }
}

/// Whether an id is spelled as SWE-bench and the benchmarks after it spell theirs.
pub(crate) fn is_instance(id: &str) -> bool {
    id.contains("__")
}

/// `org__repo-12` for Multi-SWE-bench's `org/repo:pr-12`.
fn instance_of(id: String) -> String {
    if id.contains(":pr-") { id.replace('/', "__").replace(":pr-", "-") } else { id }
}

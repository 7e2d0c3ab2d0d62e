//! What changed between two versions of a dataset, and which stored verdicts that would flip.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use testsift_grade::{Group, Task, Verdict};
use testsift_query::Session;
use testsift_store::{Gradable, StoreError, TaskRow, open_dataset};

use crate::Result;

const ATTEMPTS: &str = "
    SELECT attempt_id, instance_id, run, model, path FROM stored.attempts WHERE instance_id IS NOT NULL";

/// The ways in which two versions differ, in the order of the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DatasetChangeKind")]
pub enum ChangeKind {
    /// A stored attempt has another verdict under the new version.
    VerdictFlipped,
    /// Only the old version has the task.
    TaskRemoved,
    /// Only the new version has the task.
    TaskAdded,
    /// Only the old version lists the name.
    NameRemoved,
    /// Only the new version lists the name.
    NameAdded,
    /// The name is in another list.
    NameMoved,
    /// Another column that both versions have, such as the gold patch, has another value.
    ColumnChanged,
}

/// One difference between two versions of a dataset.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DatasetChange {
    /// What changed.
    pub change: ChangeKind,
    /// The task.
    pub instance_id: String,
    /// The listed name or the column. For a verdict, a name that explains the flip.
    pub name: Option<String>,
    /// The name's list in the old version, or the verdict under it: `resolved`, `unresolved` or `undecided`.
    pub old: Option<&'static str>,
    /// The same in the new version.
    pub new: Option<&'static str>,
    /// The run of the attempt whose verdict flips.
    pub run: Option<String>,
    /// Its model.
    pub model: Option<String>,
    /// The attempt.
    pub attempt_id: Option<String>,
    /// Its log.
    pub path: Option<String>,
    /// The line of the log that decides the name.
    pub line: Option<u32>,
}

/// How two versions of a dataset differ.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct DatasetDiff {
    /// The differences, by kind and then by task.
    pub changes: Vec<DatasetChange>,
    /// How many tasks the old version has.
    pub old_tasks: usize,
    /// How many the new one has.
    pub new_tasks: usize,
    /// How many tasks of both are graded in another way.
    pub regraded_tasks: usize,
    /// How many stored attempts are at those tasks. None if there is no store.
    pub regraded_attempts: Option<usize>,
    /// What may not be meant in either version.
    pub warnings: Vec<String>,
}

/// A task in one version. Its other columns are kept as digests, since patches and statements are most of a dataset.
struct Version {
    task: Arc<Task>,
    columns: BTreeMap<String, u64>,
}

/// Compares two datasets, each named as for an ingest. With a `session`, its attempts are graded under both.
pub fn diff(old: &str, new: &str, split: Option<&str>, session: Option<&Session>) -> Result<DatasetDiff> {
    let (mut olds, mut diff, mut regraded) = (HashMap::new(), DatasetDiff::default(), HashMap::new());
    let (old, new) = (open_dataset(old, split)?, open_dataset(new, split)?);
    diff.warnings = old.for_each_task(|row, _| {
        olds.insert(row.task.instance_id().to_owned(), Version::of(row));
        Ok::<_, StoreError>(())
    })?;
    diff.old_tasks = olds.len();
    let warnings = new.for_each_task(|row, _| {
        let new = Version::of(row);
        let instance_id = new.task.instance_id();
        diff.new_tasks += 1;
        let Some(old) = olds.remove(instance_id) else {
            diff.changes.push(DatasetChange::new(ChangeKind::TaskAdded, instance_id, None));
            return Ok(());
        };
        let names = name_changes(&old.task, &new.task);
        let grading = |task: &Task| (task.parser(), task.eval_type().map(str::to_owned));
        if !names.is_empty() || grading(&old.task) != grading(&new.task) {
            regraded.insert(instance_id.to_owned(), [Arc::clone(&old.task), Arc::clone(&new.task)]);
        }
        let columns =
            old.columns.iter().filter(|(name, digest)| new.columns.get(*name).is_some_and(|it| it != *digest));
        diff.changes
            .extend(columns.map(|(name, _)| DatasetChange::new(ChangeKind::ColumnChanged, instance_id, Some(name))));
        diff.changes.extend(names);
        Ok::<_, StoreError>(())
    })?;
    diff.warnings.extend(warnings);
    diff.changes.extend(olds.keys().map(|instance_id| DatasetChange::new(ChangeKind::TaskRemoved, instance_id, None)));
    diff.regraded_tasks = regraded.len();
    if let Some(session) = session {
        let (attempts, flips) = flips(session, &regraded)?;
        diff.regraded_attempts = Some(attempts);
        diff.changes.extend(flips);
    }
    diff.changes.sort_by(|a, b| a.order().cmp(&b.order()));
    Ok(diff)
}

impl Version {
    fn of(TaskRow { task, row, .. }: TaskRow) -> Self {
        let is_list = |column: &str| [Group::FailToPass, Group::PassToPass].iter().any(|list| list.as_str() == column);
        let digest = |value: Value| {
            let mut hasher = DefaultHasher::new();
            // As text, since CSV has no types.
            match value {
                Value::Null => String::new(),
                Value::String(text) => text,
                other => other.to_string(),
            }
            .hash(&mut hasher);
            hasher.finish()
        };
        let columns = row.into_iter().filter(|(name, _)| !is_list(name)).map(|(name, value)| (name, digest(value)));
        Self { task: Arc::new(task), columns: columns.collect() }
    }
}

impl DatasetChange {
    fn new(change: ChangeKind, instance_id: &str, name: Option<&str>) -> Self {
        Self {
            change,
            instance_id: instance_id.to_owned(),
            name: name.map(str::to_owned),
            old: None,
            new: None,
            run: None,
            model: None,
            attempt_id: None,
            path: None,
            line: None,
        }
    }

    fn order(&self) -> impl Ord {
        (self.change, &self.instance_id, &self.path, &self.attempt_id, &self.name)
    }
}

/// The list of each name. FAIL_TO_PASS has one that is in both, and neither order nor repeats matter.
fn lists(task: &Task) -> IndexMap<&str, &'static str> {
    task.names().iter().rev().map(|listed| (listed.name.as_str(), listed.group.as_str())).collect()
}

fn name_changes(old_task: &Task, new_task: &Task) -> Vec<DatasetChange> {
    let (olds, news) = (lists(old_task), lists(new_task));
    let change = |name: &&str| {
        let (old, new) = (olds.get(name).copied(), news.get(name).copied());
        let kind = match (old, new) {
            (None, _) => ChangeKind::NameAdded,
            (_, None) => ChangeKind::NameRemoved,
            _ => ChangeKind::NameMoved,
        };
        (old != new).then(|| DatasetChange { old, new, ..DatasetChange::new(kind, old_task.instance_id(), Some(name)) })
    };
    olds.keys().chain(news.keys().filter(|name| !olds.contains_key(*name))).filter_map(change).collect()
}

#[derive(Deserialize)]
struct StoredAttempt {
    attempt_id: String,
    instance_id: String,
    run: String,
    model: Option<String>,
    path: String,
}

/// An attempt's verdict under one version, and the first name that does not pass, with its line.
#[derive(Default)]
struct Graded {
    resolved: Option<bool>,
    unmet: Option<(String, Option<u32>)>,
}

impl Graded {
    fn of(gradable: &Gradable<'_>, task: &Arc<Task>, other: &Task) -> Result<Vec<Self>, StoreError> {
        let shared: HashSet<_> = other.names().iter().map(|listed| &listed.name).collect();
        let look = |_, verdict: &Verdict<'_>| {
            let unmet = task.names().iter().zip(&verdict.checks).filter(|(_, check)| !check.ok);
            // A name that only this version has is the likelier reason.
            let first = unmet.min_by_key(|(listed, _)| shared.contains(&listed.name));
            Self { resolved: verdict.resolved, unmet: first.map(|(listed, check)| (listed.name.clone(), check.line)) }
        };
        Ok(gradable.grade(task, look)?.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn word(&self) -> &'static str {
        self.resolved.map_or("undecided", |resolved| if resolved { "resolved" } else { "unresolved" })
    }
}

fn flip(attempt: &StoredAttempt, old: &Graded, new: &Graded) -> Option<DatasetChange> {
    let (name, line) = new.unmet.as_ref().or(old.unmet.as_ref()).map(|(name, line)| (&**name, *line)).unzip();
    (old.resolved != new.resolved).then(|| DatasetChange {
        old: Some(old.word()),
        new: Some(new.word()),
        run: Some(attempt.run.clone()),
        model: attempt.model.clone(),
        attempt_id: Some(attempt.attempt_id.clone()),
        path: Some(attempt.path.clone()),
        line: line.flatten(),
        ..DatasetChange::new(ChangeKind::VerdictFlipped, &attempt.instance_id, name)
    })
}

/// How many stored attempts are at these tasks, and those whose verdict depends on the version.
fn flips(session: &Session, tasks: &HashMap<String, [Arc<Task>; 2]>) -> Result<(usize, Vec<DatasetChange>)> {
    let mut attempts = HashMap::new();
    for attempt in session.sql(ATTEMPTS)?.rows() {
        let attempt: StoredAttempt = attempt?;
        if let Some(versions) = tasks.get(&attempt.instance_id) {
            attempts.insert(attempt.attempt_id.clone(), (attempt, versions));
        }
    }
    let flips = session.snapshot().with_attempts(attempts.keys().map(String::as_str), |gradable| {
        let own = Vec::from_iter(gradable.attempt_ids().iter().filter_map(|id| attempts.get(id)));
        let Some((_, [old, new])) = own.first() else { return Ok(Vec::new()) };
        let verdicts = Graded::of(&gradable, old, new)?.into_iter().zip(Graded::of(&gradable, new, old)?);
        Ok(own.iter().zip(verdicts).filter_map(|((attempt, _), (old, new))| flip(attempt, &old, &new)).collect())
    })?;
    Ok((attempts.len(), flips.into_iter().flatten().collect()))
}

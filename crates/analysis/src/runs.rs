//! Runs and instances, as people name them.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::{Session, nearest};
use testsift_store::RunPattern;

use crate::{AnalysisError, Result};

/// The pairs of runs that share some patches.
const SHARED_PATCHES: &str = "
    WITH patches AS (
        SELECT run, model, instance_id, patch_digest, concat(run, chr(31), model) AS name FROM stored.attempts
        WHERE phase = 'candidate' AND patch_digest <> 'empty' AND {chosen}
    ),
    -- Most patches come once, and are left out before anything else holds them.
    repeated AS (
        SELECT DISTINCT p.*
        FROM (SELECT instance_id, patch_digest FROM patches GROUP BY 1, 2 HAVING count(*) > 1) r
        JOIN patches p ON p.instance_id = r.instance_id AND p.patch_digest = r.patch_digest
    ),
    pairs AS (
        SELECT a.run, a.model, b.run AS other_run, b.model AS other_model, count(*) AS shared
        FROM repeated a
        JOIN repeated b ON a.instance_id = b.instance_id AND a.patch_digest = b.patch_digest AND a.name < b.name
        GROUP BY 1, 2, 3, 4
    )
    SELECT * FROM pairs WHERE shared >= 3 ORDER BY 1, 2, 3, 4";

const PATCHES_BY_RUN: &str = "
    SELECT run, model, count(*) AS patches
    FROM (
        SELECT DISTINCT run, model, instance_id, patch_digest FROM stored.attempts
        WHERE phase = 'candidate' AND patch_digest <> 'empty' AND {chosen}
    )
    GROUP BY run, model";

/// One run and model: what a score is of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
pub struct RunName {
    /// The batch of attempts.
    pub run: String,
    /// Who wrote the patches, where the layout says.
    pub model: Option<String>,
}

/// A choice among the stored attempts. The default is all of them.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Any of these runs, each `RUN`, `RUN/MODEL` or a glob of either.
    pub runs: Vec<String>,
    /// One instance.
    pub instance: Option<String>,
}

/// Two runs that hold the same patches, so that counting both counts each patch twice.
#[derive(Debug, Serialize, JsonSchema)]
pub struct EvaluatedTwice {
    /// The two runs.
    pub runs: [RunName; 2],
    /// How many patches they share.
    pub patches: u64,
}

impl RunName {
    /// `RUN/MODEL`, or `RUN` where there is no model.
    pub fn full(&self) -> String {
        self.model.as_ref().map_or_else(|| self.run.clone(), |model| format!("{}/{model}", self.run))
    }
}

impl Selection {
    /// The attempts of any of `runs` at `instance`. No runs means every run, and no instance every instance.
    pub fn new(runs: &[String], instance: Option<&str>) -> Self {
        Self { runs: runs.to_vec(), instance: instance.map(str::to_owned) }
    }

    /// The condition on a table with `run`, `model` and `instance_id`.
    ///
    /// Refuses a run or an instance that the store does not have, whose empty answer would look like good news.
    pub(crate) fn condition(&self, session: &Session) -> Result<String> {
        let runs =
            if self.runs.is_empty() { "true".to_owned() } else { is_among(&choose(&all(session)?, &self.runs)?) };
        let Some(instance) = &self.instance else { return Ok(runs) };
        let instances = instances(session)?;
        if !instances.contains(instance) {
            return Err(unknown("instance", instance, &instances, "the tables `attempts` and `tasks` list them"));
        }
        Ok(format!("{runs} AND instance_id = {}", literal(instance)))
    }

    /// The condition that a row is at an instance of the selected attempts, whichever run it is of.
    pub(crate) fn instance_condition(&self, session: &Session) -> Result<String> {
        let chosen = self.condition(session)?;
        Ok(if self.runs.is_empty() {
            chosen
        } else {
            format!("instance_id IN (SELECT instance_id FROM attempts WHERE {chosen})")
        })
    }
}

/// The shortest name that tells each of `runs` from the others.
pub fn short_names<'a>(runs: impl IntoIterator<Item = &'a RunName>) -> HashMap<&'a RunName, String> {
    let mut models = HashMap::<&str, BTreeSet<_>>::new();
    for name in runs {
        models.entry(&name.run).or_default().insert(name);
    }
    let shorten = |names: BTreeSet<&'a RunName>| {
        let alone = names.len() == 1;
        names.into_iter().map(move |name| (name, if alone { name.run.clone() } else { name.full() }))
    };
    models.into_values().flat_map(shorten).collect()
}

/// The store's runs, in order.
pub(crate) fn all(session: &Session) -> Result<Vec<RunName>> {
    let mut runs: Vec<RunName> = session.rows("SELECT DISTINCT run, model FROM stored.attempts", &[])?;
    runs.sort();
    Ok(runs)
}

/// The runs among `known` that a name or glob stands for.
pub(crate) fn matching<'a>(known: &'a [RunName], text: &str) -> Vec<&'a RunName> {
    let pattern = RunPattern::new(text).among(known.iter().map(|name| (&*name.run, name.model.as_deref())));
    known.iter().filter(|name| pattern.matches(&name.run, name.model.as_deref())).collect()
}

/// The runs that any of `patterns` stands for, in order. Each must stand for at least one.
pub(crate) fn choose(known: &[RunName], patterns: &[String]) -> Result<Vec<RunName>> {
    let mut chosen = BTreeSet::new();
    for pattern in patterns {
        let runs = matching(known, pattern);
        if runs.is_empty() {
            let names: BTreeSet<_> = known.iter().flat_map(|name| [name.run.clone(), name.full()]).collect();
            return Err(unknown("run", pattern, &Vec::from_iter(names), "`testsift grade` lists them"));
        }
        chosen.extend(runs);
    }
    Ok(chosen.into_iter().cloned().collect())
}

/// The condition that a row's `run` and `model` are one of `runs`.
pub(crate) fn is_among<'a>(runs: impl IntoIterator<Item = &'a RunName>) -> String {
    let key = |name: &RunName| literal(&format!("{}\x1f{}", name.run, name.model.as_deref().unwrap_or_default()));
    let (names, keys): (BTreeSet<_>, Vec<_>) = runs.into_iter().map(|name| (literal(&name.run), key(name))).unzip();
    if keys.is_empty() {
        return "false".to_owned();
    }
    // The first half lets a scan skip the files of other runs.
    format!("(run IN ({}) AND concat(run, chr(31), model) IN ({}))", Vec::from_iter(names).join(", "), keys.join(", "))
}

/// `text` as a string in SQL.
pub(crate) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The instances that an attempt or a dataset has, in order.
pub(crate) fn instances(session: &Session) -> Result<Vec<String>> {
    names(session, "SELECT instance_id AS name FROM attempts UNION SELECT instance_id FROM stored.tasks ORDER BY name")
}

/// The column `name` of a query, without its nulls.
pub(crate) fn names(session: &Session, sql: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Row {
        name: Option<String>,
    }
    Ok(session.rows::<Row>(sql, &[])?.into_iter().filter_map(|row| row.name).collect())
}

/// The pairs of runs that evaluate one set of patches, among the attempts that meet `condition`.
pub(crate) fn evaluated_twice(session: &Session, condition: &str) -> Result<Vec<EvaluatedTwice>> {
    #[derive(Deserialize)]
    struct Row {
        #[serde(flatten)]
        name: RunName,
        other_run: String,
        other_model: Option<String>,
        shared: u64,
    }
    #[derive(Deserialize)]
    struct Size {
        #[serde(flatten)]
        name: RunName,
        patches: u64,
    }
    let pair = |row: Row| EvaluatedTwice {
        runs: [row.name, RunName { run: row.other_run, model: row.other_model }],
        patches: row.shared,
    };
    let rows = session.rows::<Row>(&SHARED_PATCHES.replace("{chosen}", condition), &[])?;
    let mut pairs: Vec<_> = rows.into_iter().map(pair).collect();
    if !pairs.is_empty() {
        let concerned =
            format!("{condition} AND {}", is_among(BTreeSet::from_iter(pairs.iter().flat_map(|pair| &pair.runs))));
        let sizes = session.rows::<Size>(&PATCHES_BY_RUN.replace("{chosen}", &concerned), &[])?;
        let sizes: HashMap<_, _> = sizes.into_iter().map(|size| (size.name, size.patches)).collect();
        // Nine in ten of the smaller one's.
        pairs
            .retain(|pair| pair.runs.iter().filter_map(|run| sizes.get(run)).any(|size| pair.patches * 10 >= size * 9));
    }
    Ok(pairs)
}

fn unknown(noun: &str, typed: &str, names: &[String], otherwise: &str) -> AnalysisError {
    AnalysisError::Mistake(match nearest(typed, names.iter().map(String::as_str)) {
        Some(name) => format!("the store has no {noun} `{typed}`; did you mean `{name}`?"),
        None => format!("the store has no {noun} `{typed}`; {otherwise}"),
    })
}

//! Systems: groups of runs that count as tries of one agent, with pass@1, pass@k and pass^k.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use testsift_query::Session;

use crate::Result;
use crate::error::refuse;
use crate::runs::{self, EvaluatedTwice, RunName};
use crate::statistics::{mean_rate, pass_all_k, pass_at_k};

/// The columns of a [`TaskTally`], and `lacks_failures`, over the attempts at one task.
pub(crate) const TALLY: &str = "
    count(*) AS attempts, count(*) FILTER (WHERE resolved) AS resolved,
    count(*) FILTER (WHERE swebench_resolved) AS swebench_resolved,
    count(*) FILTER (WHERE decided_by = 'harness') AS by_harness, count(*) - count(resolved) AS undecided,
    count(concern) AS with_concern, coalesce(bool_or(lacks_failures), false) AS lacks_failures";

/// The denominator of a rate.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    Serialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OutOf {
    /// Every task that was submitted. One that left no log, such as an empty patch, is unresolved.
    #[default]
    Submitted,
    /// Every task of the dataset. One that was not submitted is unresolved.
    Dataset,
    /// Only the attempts that were tested.
    Graded,
}

/// Whose verdict a score counts.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WhoseVerdict {
    /// The column `resolved`.
    #[default]
    Testsift,
    /// The column `swebench_resolved`.
    Official,
}

impl WhoseVerdict {
    /// The session in which scores and comparisons count this verdict.
    pub fn apply(self, session: Session) -> Result<Session> {
        Ok(if self == Self::Official { session.by_official_verdict()? } else { session })
    }
}

/// Refuses to count an official verdict that is unknown as a failure. `name` is what has so many `undecided` attempts.
pub(crate) fn check_official(session: &Session, name: &str, undecided: u64) -> Result<()> {
    if session.is_official() && undecided > 0 {
        refuse!(
            "the official verdict is unknown for some attempts of `{name}`, which have no official parser \
             or no log; choose other runs, or leave out --verdict"
        );
    }
    Ok(())
}

/// Runs that count as tries of one agent.
#[derive(Debug, Clone)]
pub struct System {
    pub(crate) name: String,
    pub(crate) runs: Vec<RunName>,
}

/// A system's rates, from 0 to 1, each with the ends of its 95% interval. The unit is the task.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct SystemScore {
    /// Its name.
    pub system: String,
    /// How many runs it has.
    pub runs: usize,
    /// How many tasks the rates are over.
    pub tasks: usize,
    /// How many tries it has at a task that none of its runs left out.
    pub tries: u64,
    /// The number of tries that `pass_at_k` and `pass_all_k` are for. They are none if it is more than `tries`.
    pub k: u64,
    /// Which tasks those are.
    pub out_of: OutOf,
    /// The dataset, if the rates are out of one.
    pub dataset: Option<String>,
    /// The chance that one try resolves a task.
    pub pass_at_1: Option<f64>,
    /// Its low end.
    pub pass_at_1_low: Option<f64>,
    /// Its high end.
    pub pass_at_1_high: Option<f64>,
    /// The chance that at least one of `k` tries does.
    pub pass_at_k: Option<f64>,
    /// Its low end.
    pub pass_at_k_low: Option<f64>,
    /// Its high end.
    pub pass_at_k_high: Option<f64>,
    /// The chance that all of `k` tries do: pass^k.
    pub pass_all_k: Option<f64>,
    /// Its low end.
    pub pass_all_k_low: Option<f64>,
    /// Its high end.
    pub pass_all_k_high: Option<f64>,
    /// How many tasks have fewer than `k` tries. The tries that they lack count as failures.
    pub short_tasks: usize,
    /// How many attempts were left out for being at tasks outside `dataset`.
    pub outside: u64,
    /// How many of its verdicts are the harness's own.
    pub by_harness: u64,
    /// How many of its attempts are undecided. They count as tries that did not pass.
    pub undecided: u64,
}

/// The scores of several systems, and what casts doubt on them.
#[derive(Debug, Serialize)]
pub struct SystemScores {
    /// One for each system, in order.
    pub scores: Vec<SystemScore>,
    /// Runs of one system that are not independent tries.
    pub evaluated_twice: Vec<EvaluatedTwice>,
}

/// A system's tries at one task.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub(crate) struct TaskTally {
    pub(crate) attempts: u64,
    pub(crate) resolved: u64,
    pub(crate) swebench_resolved: u64,
    pub(crate) by_harness: u64,
    pub(crate) undecided: u64,
    pub(crate) with_concern: u64,
    #[serde(skip)]
    runs: u64,
}

/// A system's tries at each task that counts.
#[derive(Debug, Default)]
pub(crate) struct Tallies {
    pub(crate) tasks: BTreeMap<String, TaskTally>,
    pub(crate) tries: u64,
    /// The most tries that more than half of the tasks have.
    pub(crate) common_tries: u64,
    pub(crate) dataset: Option<String>,
    pub(crate) outside: u64,
}

impl OutOf {
    /// The condition on the rows of `scored_attempts` that count.
    pub(crate) fn condition(self) -> &'static str {
        match self {
            Self::Graded => "has_log",
            Self::Submitted | Self::Dataset => "true",
        }
    }
}

impl System {
    /// The systems that `NAME=GLOB`s define. A name may come several times, and a bare glob is its own name.
    pub fn define(session: &Session, definitions: &[String]) -> Result<Vec<Self>> {
        let known = runs::all(session)?;
        let mut patterns = IndexMap::<&str, Vec<String>>::new();
        for text in definitions {
            // A run may itself be called `temperature=0.2`.
            let (name, pattern) = match text.split_once('=').filter(|_| runs::matching(&known, text).is_empty()) {
                Some(("", _) | (_, "")) => refuse!("`{text}` is no system; write NAME=GLOB, as in 'mine=seed-*'"),
                Some(parts) => parts,
                None => (&**text, &**text),
            };
            patterns.entry(name).or_default().push(pattern.to_owned());
        }
        let system = |(name, patterns): (&str, Vec<String>)| {
            Ok(Self { name: name.to_owned(), runs: runs::choose(&known, &patterns)? })
        };
        patterns.into_iter().map(system).collect()
    }

    /// A system for each run that `patterns` choose, or for every run.
    pub fn of_each_run(session: &Session, patterns: &[String]) -> Result<Vec<Self>> {
        let known = runs::all(session)?;
        let chosen = if patterns.is_empty() { known.clone() } else { runs::choose(&known, patterns)? };
        let names = runs::short_names(&known);
        Ok(chosen.into_iter().map(|run| Self { name: names[&run].clone(), runs: vec![run] }).collect())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its runs, in order.
    pub fn runs(&self) -> &[RunName] {
        &self.runs
    }
}

/// Scores each system. By default `k` is the number of tries that most of its tasks have.
pub fn system_scores(session: &Session, systems: &[System], k: Option<u64>, out_of: OutOf) -> Result<SystemScores> {
    if k == Some(0) {
        refuse!("k is a number of tries, and at least 1");
    }
    let tallies = tallies(session, systems, out_of)?;
    let score = |(system, tallies): (&System, Tallies)| {
        let k = k.unwrap_or(tallies.common_tries.min(tallies.tries).max(1));
        let over_k = |estimate: fn(u64, u64, u64) -> f64| {
            let per_task = |task: &TaskTally| estimate(task.attempts.max(k), task.resolved, k);
            tallies.rate(per_task).filter(|_| k <= tallies.tries)
        };
        let ends = |rate: Option<[f64; 3]>| rate.map_or([None; 3], |rate| rate.map(Some));
        let [pass_at_1, pass_at_1_low, pass_at_1_high] = ends(tallies.rate(TaskTally::rate));
        let [pass_at_k, pass_at_k_low, pass_at_k_high] = ends(over_k(pass_at_k));
        let [pass_all_k, pass_all_k_low, pass_all_k_high] = ends(over_k(pass_all_k));
        SystemScore {
            system: system.name.clone(),
            runs: system.runs.len(),
            tasks: tallies.tasks.len(),
            tries: tallies.tries,
            k,
            out_of,
            dataset: tallies.dataset,
            pass_at_1,
            pass_at_1_low,
            pass_at_1_high,
            pass_at_k,
            pass_at_k_low,
            pass_at_k_high,
            pass_all_k,
            pass_all_k_low,
            pass_all_k_high,
            short_tasks: tallies.tasks.values().filter(|task| task.attempts < k).count(),
            outside: tallies.outside,
            by_harness: tallies.tasks.values().map(|task| task.by_harness).sum(),
            undecided: tallies.tasks.values().map(|task| task.undecided).sum(),
        }
    };
    let scores = systems.iter().zip(tallies).map(score).collect();
    Ok(SystemScores { scores, evaluated_twice: evaluated_twice(session, systems)? })
}

/// The pairs of runs, within one system, that hold the same patches.
pub(crate) fn evaluated_twice(session: &Session, systems: &[System]) -> Result<Vec<EvaluatedTwice>> {
    let several: Vec<_> = systems.iter().filter(|system| system.runs.len() > 1).collect();
    if several.is_empty() {
        return Ok(Vec::new());
    }
    let mut pairs = runs::evaluated_twice(session, &runs::is_among(several.iter().flat_map(|system| &system.runs)))?;
    pairs.retain(|pair| several.iter().any(|system| pair.runs.iter().all(|run| system.runs.contains(run))));
    Ok(pairs)
}

/// Each system's tries at each task.
pub(crate) fn tallies(session: &Session, systems: &[System], out_of: OutOf) -> Result<Vec<Tallies>> {
    #[derive(Deserialize)]
    struct Tried {
        #[serde(flatten)]
        run: RunName,
        instance_id: String,
        lacks_failures: bool,
        #[serde(flatten)]
        tally: TaskTally,
    }
    let mut places = HashMap::<&RunName, Vec<usize>>::new();
    for (place, system) in systems.iter().enumerate() {
        system.runs.iter().for_each(|run| places.entry(run).or_default().push(place));
    }
    let (chosen, counted) = (runs::is_among(places.keys().copied()), out_of.condition());
    let mut all: Vec<_> = systems.iter().map(|_| Tallies::default()).collect();
    let tried = format!(
        "SELECT run, model, instance_id, {TALLY} FROM scored_attempts
        WHERE lists_from IS NOT NULL AND instance_id IS NOT NULL AND {chosen} AND {counted}
        GROUP BY run, model, instance_id"
    );
    for tried in session.sql(&tried)?.rows() {
        let Tried { run, instance_id, lacks_failures, tally } = tried?;
        if lacks_failures && out_of != OutOf::Dataset {
            refuse!("the results of `{}` leave out the tasks that failed; add --out-of dataset", run.full());
        }
        check_official(session, &run.full(), tally.undecided)?;
        for &place in places.get(&run).into_iter().flatten() {
            let task = all[place].tasks.entry(instance_id.clone()).or_default();
            task.attempts += tally.attempts;
            task.resolved += tally.resolved;
            task.swebench_resolved += tally.swebench_resolved;
            task.by_harness += tally.by_harness;
            task.undecided += tally.undecided;
            task.with_concern += tally.with_concern;
            task.runs += 1;
        }
    }
    all.iter_mut().for_each(Tallies::count_tries);
    if out_of == OutOf::Dataset {
        let datasets = dataset_tasks(session)?;
        if datasets.is_empty() {
            refuse!("the store has no dataset for a rate to be out of; add one with `testsift ingest --dataset FILE`");
        }
        all.iter_mut().for_each(|tallies| tallies.cover(&datasets));
    }
    Ok(all)
}

/// The instances of each dataset, by its name.
pub(crate) fn dataset_tasks(session: &Session) -> Result<BTreeMap<String, BTreeSet<String>>> {
    #[derive(Deserialize)]
    struct Member {
        dataset: String,
        instance_id: String,
    }
    let mut datasets = BTreeMap::<_, BTreeSet<_>>::new();
    for member in session.sql("SELECT dataset, instance_id FROM dataset_tasks")?.rows() {
        let Member { dataset, instance_id } = member?;
        datasets.entry(dataset).or_default().insert(instance_id);
    }
    Ok(datasets)
}

impl TaskTally {
    pub(crate) fn rate(&self) -> f64 {
        self.resolved as f64 / self.attempts.max(1) as f64
    }
}

impl Tallies {
    /// The mean over the tasks, and the ends of its interval.
    pub(crate) fn rate(&self, per_task: impl Fn(&TaskTally) -> f64) -> Option<[f64; 3]> {
        let attempts = self.tasks.values().map(|task| task.attempts).sum();
        mean_rate(&self.tasks.values().map(per_task).collect::<Vec<_>>(), attempts)
    }

    /// Three runs of the same tasks are three tries, three shards are one, and one run with five trials a task is five.
    fn count_tries(&mut self) {
        let mut tasks_with = BTreeMap::<u64, usize>::new();
        self.tasks.values().for_each(|task| *tasks_with.entry(task.attempts).or_default() += 1);
        let usual = tasks_with.into_iter().max_by_key(|&(_, tasks)| tasks).map_or(0, |(attempts, _)| attempts);
        self.tries = self.tasks.values().map(|task| task.runs).fold(usual, u64::max);
        let mut attempts: Vec<_> = self.tasks.values().map(|task| task.attempts).collect();
        attempts.sort_unstable();
        self.common_tries = attempts.get(attempts.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    }

    /// Makes the tasks those of the dataset that has most of them, as `scores.dataset` does, with no try missing.
    fn cover(&mut self, datasets: &BTreeMap<String, BTreeSet<String>>) {
        let tried = |tasks: &BTreeSet<String>| self.tasks.keys().filter(|id| tasks.contains(*id)).count();
        let best = datasets.iter().min_by_key(|(_, tasks)| (std::cmp::Reverse(tried(tasks)), tasks.len()));
        let best = best.filter(|(_, tasks)| tried(tasks) > 0);
        let mut tried = std::mem::take(&mut self.tasks);
        for id in best.into_iter().flat_map(|(_, tasks)| tasks) {
            let task = tried.remove(id).unwrap_or_default();
            self.tasks.insert(id.clone(), TaskTally { attempts: task.attempts.max(self.tries), ..task });
        }
        self.dataset = best.map(|(name, _)| name.clone());
        self.outside = tried.values().map(|task| task.attempts).sum();
    }
}

//! The files that the official harness would leave, made from the store.

mod folder;
mod infra;
mod manifest;
mod summary;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use testsift_grade::Task;
use testsift_query::Session;
use testsift_store::Parts;

use self::folder::{Paths, step, write_json};
use self::infra::Guess;
use crate::Result;
use crate::error::refuse;
use crate::runs::RunName;
use crate::scores::Score;
use crate::systems::dataset_tasks;

/// The official grader whose verdicts `swebench_resolved` reproduces.
pub const GRADER: &str = "swebench 5.0.2";

const ATTEMPTS: &str = "
    SELECT
        slot, attempt_id, run, model, instance_id, has_test_output, problem, lists_from, swebench_resolved,
        swebench_applied, patch_digest, framework, python_version, runner_version
    FROM stored.attempts
    WHERE instance_id IS NOT NULL
    ORDER BY instance_id, path";

const CHECKS: &str = "
    SELECT slot, test_group, name, coalesce(swebench_ok, false) AS success, swebench_failed AS failure
    FROM stored.checks
    WHERE slot BETWEEN $first AND $last";

/// A large run has millions of checks, so they are held for this many attempts at a time.
const ATTEMPTS_AT_ONCE: usize = 1_000;

/// What the official harness calls a model without a name.
const NO_MODEL: &str = "None";

/// An attempt, as the official files see it.
#[derive(Debug, Deserialize)]
struct Submission {
    slot: i64,
    attempt_id: String,
    #[serde(flatten)]
    run: RunName,
    instance_id: String,
    has_test_output: bool,
    problem: Option<String>,
    lists_from: Option<String>,
    swebench_resolved: Option<bool>,
    swebench_applied: Option<bool>,
    patch_digest: Option<String>,
    framework: Option<String>,
    python_version: Option<String>,
    runner_version: Option<String>,
    /// Where its report.json goes, below the folder. An attempt that left nothing to grade has none.
    #[serde(skip)]
    report: Option<PathBuf>,
    /// From the test output alone, as report.json has it.
    #[serde(skip)]
    guess: Option<Guess>,
    /// From that and the harness's own log, as the summary has it.
    #[serde(skip)]
    summary_guess: Option<Guess>,
    /// The harness gives up on such an attempt before it writes a report.
    #[serde(skip)]
    timed_out: bool,
}

#[derive(Debug, Deserialize)]
struct Check {
    slot: i64,
    test_group: String,
    name: String,
    success: bool,
    failure: bool,
}

#[derive(Debug)]
struct Run<'a> {
    score: &'a Score,
    /// Where its summary goes, below the folder. A run has none unless all of its verdicts are the official grader's.
    summary: Option<PathBuf>,
    /// The instances of its dataset.
    dataset: Option<&'a BTreeSet<String>>,
    /// By instance.
    attempts: Vec<Submission>,
}

/// The official files that were written.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Written {
    /// How many `report.json` files it wrote.
    pub reports: usize,
    /// How many graded attempts have none, because the official grader's verdict on them is unknown.
    pub ours_alone: usize,
    /// The summary of each run that has only official verdicts.
    pub summaries: Vec<PathBuf>,
    /// The terms of the scores.
    pub manifest: PathBuf,
}

/// Writes each attempt's report.json, each run's summary and the manifest into `folder`.
pub fn write(session: &Session, scores: &[Score], folder: &Path) -> Result<Written> {
    let mut attempts: Vec<Submission> = session.rows(ATTEMPTS, &[])?;
    attempts.retain(|attempt| scores.iter().any(|score| score.name == attempt.run));
    for attempt in attempts.iter_mut().filter(|attempt| attempt.swebench_resolved == Some(false)) {
        attempt.read_logs(session)?;
    }
    let datasets = dataset_tasks(session)?;
    let runs = plan(scores, attempts, &datasets);
    refuse_to_replace(session, folder, &runs)?;
    // The manifest goes first: it is what allows a second try after a failure midway.
    let manifest = folder.join(manifest::FILE);
    let unlike = crate::environments::unlike_versions(session, runs.iter().map(|run| &run.score.name))?;
    let sizes: Vec<_> = runs.iter().map(|run| (&run.score.name, run.score.attempts)).collect();
    let conditions = crate::terms::of_runs(session, &sizes)?;
    write_json(&manifest, &manifest::manifest(session.snapshot().datasets(), &runs, &unlike, &conditions))?;
    write_reports(session, &runs, folder)?;
    for (run, file) in runs.iter().filter_map(|run| Some((run, run.summary.as_ref()?))) {
        write_json(&folder.join(file), &summary::summary(&run.attempts, run.dataset))?;
    }
    let attempts = || runs.iter().flat_map(|run| &run.attempts);
    Ok(Written {
        reports: attempts().filter(|attempt| attempt.report.is_some()).count(),
        ours_alone: attempts().filter(|attempt| attempt.is_ours_alone()).count(),
        summaries: runs.iter().filter_map(|run| Some(folder.join(run.summary.as_ref()?))).collect(),
        manifest,
    })
}

fn plan<'a>(
    scores: &'a [Score],
    attempts: Vec<Submission>,
    datasets: &'a BTreeMap<String, BTreeSet<String>>,
) -> Vec<Run<'a>> {
    let mut by_run = HashMap::<_, Vec<_>>::new();
    for attempt in attempts {
        by_run.entry(attempt.run.clone()).or_default().push(attempt);
    }
    let (mut paths, mut run_folders, mut runs) = (Paths::default(), HashMap::new(), Vec::new());
    let top = Path::new("");
    paths.claim(top, manifest::FILE, "");
    for score in scores.iter().filter(|score| score.submitted > 0) {
        let (run, model) = (step(&score.name.run), step(score.name.model.as_deref().unwrap_or(NO_MODEL)));
        let run_folder = run_folders.entry(&score.name.run).or_insert_with(|| paths.claim(top, &run, ""));
        let model_folder = paths.claim(run_folder, &model, "");
        let mut attempts = by_run.remove(&score.name).unwrap_or_default();
        for attempt in attempts.iter_mut().filter(|attempt| attempt.can_be_reported()) {
            attempt.report = Some(paths.claim(&model_folder, &step(&attempt.instance_id), "").join("report.json"));
        }
        let dataset = score.dataset.as_ref().and_then(|name| datasets.get(name));
        // The harness grades only the tasks of its dataset.
        let counts = |attempt: &&Submission| dataset.is_none_or(|tasks| tasks.contains(&attempt.instance_id));
        let is_official = attempts.iter().any(|attempt| attempt.swebench_resolved.is_some())
            && !attempts.iter().filter(counts).any(Submission::is_ours_alone);
        let summary = is_official.then(|| paths.claim(top, &format!("{model}.{run}"), ".json"));
        runs.push(Run { score, summary, dataset, attempts });
    }
    runs
}

/// The same names are in a tree of logs, where they are the only record of what was published.
fn refuse_to_replace(session: &Session, folder: &Path, runs: &[Run<'_>]) -> Result<()> {
    let reports = runs.iter().flat_map(|run| &run.attempts).filter_map(|attempt| attempt.report.as_deref());
    let files = reports.chain(runs.iter().filter_map(|run| run.summary.as_deref())).chain([Path::new(manifest::FILE)]);
    let files: Vec<_> = files.map(|file| folder.join(file)).collect();
    let holds_anything = |file: &&PathBuf| file.metadata().is_ok_and(|file| file.len() > 0);
    if !manifest::is_in(folder)
        && let Some(file) = files.iter().find(holds_anything)
    {
        refuse!("`{}` exists, and testsift did not write it; give --out a new folder", file.display());
    }
    Ok(session.snapshot().check_outputs(&files, &[])?)
}

fn write_reports(session: &Session, runs: &[Run<'_>], folder: &Path) -> Result<()> {
    let tasks = session.snapshot().task_reader()?;
    let attempts = runs.iter().flat_map(|run| &run.attempts);
    let mut attempts: Vec<_> = attempts.filter_map(|attempt| Some((attempt, attempt.report.as_ref()?))).collect();
    attempts.sort_by_key(|(attempt, _)| attempt.slot);
    for batch in attempts.chunks(ATTEMPTS_AT_ONCE) {
        let mut checks: HashMap<_, _> = batch.iter().map(|(attempt, _)| (attempt.slot, Vec::new())).collect();
        let params = [("first", batch[0].0.slot.into()), ("last", batch[batch.len() - 1].0.slot.into())];
        for check in session.sql_with(CHECKS, &params)?.rows::<Check>() {
            let check = check?;
            checks.entry(check.slot).and_modify(|checks| checks.push(check));
        }
        for (attempt, file) in batch {
            let mut checks = checks.remove(&attempt.slot).unwrap_or_default();
            sort_as_listed(&mut checks, tasks.get(&attempt.instance_id)?.as_deref());
            write_json(&folder.join(file), &attempt.report_json(&checks))?;
        }
    }
    Ok(())
}

fn sort_as_listed(checks: &mut [Check], task: Option<&Task>) {
    let listed = task.map(Task::names).unwrap_or_default();
    let places: HashMap<_, _> = listed.iter().map(|listed| (listed.group.as_str(), &*listed.name)).zip(0..).collect();
    checks.sort_by_cached_key(|check| (places.get(&(&*check.test_group, &*check.name)).copied(), check.name.clone()));
}

impl Submission {
    fn read_logs(&mut self, session: &Session) -> Result<()> {
        let parts = session.snapshot().parts(&self.attempt_id)?;
        let [log, harness_log] =
            [Parts::LOG, Parts::HARNESS_LOG].map(|part| String::from_utf8_lossy(parts.get(part).unwrap_or_default()));
        self.timed_out = log.trim_end().lines().next_back().is_some_and(infra::timed_out);
        // An empty log is a problem to us, and to the harness one more log without results.
        self.problem.take_if(|_| parts.get(Parts::LOG).is_some_and(|log| log.trim_ascii().is_empty()));
        self.guess = infra::guess(&log);
        self.summary_guess = infra::guess(&format!("{log}\n{harness_log}"));
        Ok(())
    }

    /// Where swebench left no lists, it gave up on the attempt before it wrote a report.
    fn can_be_reported(&self) -> bool {
        let was_graded = self.swebench_resolved.is_some() && self.lists_from.as_deref() != Some("none");
        was_graded && self.has_test_output && self.problem.is_none() && !self.timed_out
    }

    /// Whether it is graded, though not by the official grader.
    fn is_ours_alone(&self) -> bool {
        self.lists_from.is_some() && self.swebench_resolved.is_none()
    }

    fn is_empty(&self) -> bool {
        self.patch_digest.as_deref() == Some(testsift_grade::EMPTY_PATCH)
    }

    fn report_json(&self, checks: &[Check]) -> Value {
        let applied = self.swebench_applied == Some(true);
        let guess = self.guess.filter(|_| !applied);
        let mut report = json!({
            "patch_is_None": false,
            "patch_exists": true,
            "patch_successfully_applied": applied,
            "resolved": self.swebench_resolved,
            "infra_failure": guess.is_some_and(|guess| guess.is_environment),
        });
        if let Some(guess) = guess {
            report["infra_failure_reason"] = guess.reason.into();
        }
        if applied {
            for group in ["FAIL_TO_PASS", "PASS_TO_PASS", "FAIL_TO_FAIL", "PASS_TO_FAIL"] {
                let names = |is_in: fn(&Check) -> bool| -> Vec<_> {
                    checks.iter().filter(|check| check.test_group == group && is_in(check)).map(|it| &it.name).collect()
                };
                report["tests_status"][group] =
                    json!({"success": names(|check| check.success), "failure": names(|check| check.failure)});
            }
        }
        json!({ &self.instance_id: report })
    }
}

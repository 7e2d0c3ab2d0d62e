//! `grade --out`: the files that the official harness would leave, made from the store.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use testsift_query::Session;
use testsift_store::Tasks;

use super::folder::{Paths, step, write_json};
use super::infra::{self, Guess};
use super::{GRADER, Score, manifest};
use crate::commands::runs::RunName;
use crate::output::{count, note, warn};

const ATTEMPTS: &str = "
    SELECT
        slot, attempt_id, run, model, instance_id, has_test_output, problem, lists_from, resolved, swebench_resolved,
        swebench_applied, patch_digest, framework, python_version, runner_version
    FROM stored.attempts
    WHERE instance_id IS NOT NULL
    ORDER BY instance_id, path";

/// Where the official parser is not reproduced, our own reading stands in.
const CHECKS: &str = "
    SELECT
        slot, test_group, name,
        coalesce(swebench_ok, ok) AS success,
        CASE WHEN swebench_ok IS NULL THEN NOT ok ELSE swebench_failed END AS failure
    FROM stored.checks
    WHERE slot BETWEEN $first AND $last";

/// A large run has millions of checks, so they are held for this many attempts at a time.
const ATTEMPTS_AT_ONCE: usize = 1_000;

/// What the official harness calls a model without a name.
const NO_MODEL: &str = "None";

#[derive(Debug, Deserialize)]
pub(super) struct Attempt {
    slot: i64,
    attempt_id: String,
    #[serde(flatten)]
    run: RunName,
    instance_id: String,
    has_test_output: bool,
    problem: Option<String>,
    pub(super) lists_from: Option<String>,
    resolved: Option<bool>,
    swebench_resolved: Option<bool>,
    swebench_applied: Option<bool>,
    patch_digest: Option<String>,
    pub(super) framework: Option<String>,
    pub(super) python_version: Option<String>,
    pub(super) runner_version: Option<String>,
    /// Where its report.json goes, below the folder. An attempt that left nothing to grade has none.
    #[serde(skip)]
    report: Option<PathBuf>,
    #[serde(skip)]
    guess: Option<Guess>,
}

#[derive(Debug, Deserialize)]
struct Check {
    slot: i64,
    test_group: String,
    name: String,
    success: bool,
    failure: bool,
}

#[derive(Debug, Deserialize)]
struct Member {
    instance_id: String,
    datasets: String,
}

#[derive(Debug)]
pub(super) struct Run<'a> {
    pub(super) score: &'a Score,
    /// Where its summary goes, below the folder.
    pub(super) summary: PathBuf,
    /// By instance.
    pub(super) attempts: Vec<Attempt>,
}

/// What [`write`] did.
#[derive(Debug)]
pub(super) struct Written<'a> {
    folder: &'a Path,
    runs: Vec<Run<'a>>,
}

/// Writes each attempt's report.json, each run's summary and the manifest into `folder`.
pub(super) fn write<'a>(session: &Session, scores: &'a [Score], folder: &'a Path) -> Result<Written<'a>> {
    let mut runs = plan(scores, session.rows(ATTEMPTS, &[])?);
    refuse_to_replace(folder, &runs)?;
    for attempt in runs.iter_mut().flat_map(|run| &mut run.attempts) {
        if attempt.officially_resolved() == Some(false) {
            attempt.guess = infra::guess(&String::from_utf8_lossy(&session.snapshot().log(&attempt.attempt_id)?));
        }
    }
    // The manifest goes first: it is what allows a second try after a failure midway.
    write_json(&folder.join(manifest::FILE), &manifest::manifest(session.snapshot().datasets(), &runs))?;
    write_reports(session, &runs, folder)?;
    let members: Vec<Member> = session.rows("SELECT instance_id, datasets FROM stored.tasks", &[])?;
    for run in &runs {
        write_json(&folder.join(&run.summary), &run.summarise(&members))?;
    }
    Ok(Written { folder, runs })
}

fn plan(scores: &[Score], attempts: Vec<Attempt>) -> Vec<Run<'_>> {
    let mut by_run = HashMap::<_, Vec<_>>::new();
    for attempt in attempts {
        by_run.entry(attempt.run.clone()).or_default().push(attempt);
    }
    let (mut paths, mut run_folders, mut runs) = (Paths::default(), HashMap::new(), Vec::new());
    let top = Path::new("");
    paths.claim(top, manifest::FILE, "");
    for score in scores.iter().filter(|score| score.graded > 0) {
        let (run, model) = (step(&score.name.run), step(score.name.model.as_deref().unwrap_or(NO_MODEL)));
        let run_folder = run_folders.entry(&score.name.run).or_insert_with(|| paths.claim(top, &run, ""));
        let model_folder = paths.claim(run_folder, &model, "");
        let mut attempts = by_run.remove(&score.name).unwrap_or_default();
        for attempt in attempts.iter_mut().filter(|attempt| attempt.can_be_reported()) {
            attempt.report = Some(paths.claim(&model_folder, &step(&attempt.instance_id), "").join("report.json"));
        }
        runs.push(Run { score, summary: paths.claim(top, &format!("{model}.{run}"), ".json"), attempts });
    }
    runs
}

/// The same names are in a tree of logs, where they are the only record of what was published.
fn refuse_to_replace(folder: &Path, runs: &[Run<'_>]) -> Result<()> {
    let reports = runs.iter().flat_map(|run| &run.attempts).filter_map(|attempt| attempt.report.as_deref());
    let files = reports.chain(runs.iter().map(|run| &*run.summary)).chain([Path::new(manifest::FILE)]);
    if !manifest::is_in(folder)
        && let Some(file) = files.map(|file| folder.join(file)).find(|file| file.exists())
    {
        bail!("`{}` exists, and testsift did not write it; give --out a new folder", file.display());
    }
    Ok(())
}

fn write_reports(session: &Session, runs: &[Run<'_>], folder: &Path) -> Result<()> {
    let tasks = session.snapshot().tasks()?;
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
            sort_as_listed(&mut checks, &tasks, &attempt.instance_id);
            write_json(&folder.join(file), &attempt.report_json(&checks))?;
        }
    }
    Ok(())
}

fn sort_as_listed(checks: &mut [Check], tasks: &Tasks, instance_id: &str) {
    let listed = tasks.get(instance_id).map(|task| task.names()).unwrap_or_default();
    let places: HashMap<_, _> = listed.iter().map(|listed| (listed.group.as_str(), &*listed.name)).zip(0..).collect();
    checks.sort_by_cached_key(|check| (places.get(&(&*check.test_group, &*check.name)).copied(), check.name.clone()));
}

impl Attempt {
    fn can_be_reported(&self) -> bool {
        self.has_test_output && self.problem.is_none() && self.lists_from.as_ref().is_some_and(|from| from != "none")
    }

    fn officially_resolved(&self) -> Option<bool> {
        self.swebench_resolved.or(self.resolved)
    }

    /// Whether its report holds our verdict, for want of the official one.
    pub(super) fn is_ours_alone(&self) -> bool {
        self.report.is_some() && self.swebench_resolved.is_none()
    }

    fn is_empty(&self) -> bool {
        self.patch_digest.as_deref() == Some(testsift_grade::EMPTY_PATCH)
    }

    fn report_json(&self, checks: &[Check]) -> Value {
        let applied = self.swebench_applied.unwrap_or(self.framework.is_some());
        let guess = self.guess.filter(|_| !applied);
        let mut report = json!({
            "patch_is_None": false,
            "patch_exists": true,
            "patch_successfully_applied": applied,
            "resolved": self.officially_resolved(),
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

impl Run<'_> {
    /// The run summary, in the official schema's version 2.
    fn summarise(&self, members: &[Member]) -> Value {
        let ids = |keep: &dyn Fn(&Attempt) -> bool| -> Vec<&str> {
            self.attempts.iter().filter(|attempt| keep(attempt)).map(|attempt| &*attempt.instance_id).collect()
        };
        let was_run = |attempt: &Attempt| attempt.resolved.is_some() && !attempt.is_empty();
        let completed = |attempt: &Attempt| was_run(attempt) && attempt.report.is_some();
        let guess = |attempt: &Attempt| attempt.guess.filter(|_| was_run(attempt));

        let submitted = ids(&|_| true);
        let graded = ids(&|attempt| attempt.resolved.is_some());
        let in_dataset =
            |member: &&Member| member.datasets.split(',').any(|it| Some(it) == self.score.dataset.as_deref());
        let dataset: BTreeSet<_> = members.iter().filter(in_dataset).map(|member| &*member.instance_id).collect();
        let incomplete: Vec<_> = dataset.iter().filter(|id| submitted.binary_search(id).is_err()).collect();
        let resolved = ids(&|attempt| completed(attempt) && attempt.officially_resolved() == Some(true));
        let unresolved = ids(&|attempt| completed(attempt) && attempt.officially_resolved() == Some(false));
        let infra = ids(&|attempt| guess(attempt).is_some_and(|guess| guess.is_environment));
        let ambiguous = ids(&|attempt| guess(attempt).is_some_and(|guess| !guess.is_environment));
        let empty = ids(&|attempt| attempt.resolved.is_some() && attempt.is_empty());
        let errors = ids(&|attempt| was_run(attempt) && !completed(attempt));
        let completed = ids(&completed);
        let reasons = self.attempts.iter().filter_map(|attempt| Some((&attempt.instance_id, guess(attempt)?.reason)));
        json!({
            "total_instances": graded.len() + incomplete.len(),
            "submitted_instances": submitted.len(),
            "completed_instances": completed.len(),
            "resolved_instances": resolved.len(),
            "unresolved_instances": unresolved.len(),
            "infra_failure_instances": infra.len(),
            "ambiguous_failure_instances": ambiguous.len(),
            "empty_patch_instances": empty.len(),
            "error_instances": errors.len(),
            "completed_ids": completed,
            "incomplete_ids": incomplete,
            "empty_patch_ids": empty,
            "submitted_ids": submitted,
            "resolved_ids": resolved,
            "unresolved_ids": unresolved,
            "infra_failure_ids": infra,
            "ambiguous_failure_ids": ambiguous,
            "failure_reasons": reasons.collect::<BTreeMap<_, _>>(),
            "error_ids": errors,
            "schema_version": 2,
        })
    }
}

impl Written<'_> {
    pub(super) fn tell(&self) {
        let attempts = || self.runs.iter().flat_map(|run| &run.attempts);
        let reports = count(attempts().filter(|attempt| attempt.report.is_some()).count(), "report.json file");
        let summaries = count(self.runs.len(), "run");
        note(format!("Wrote {reports}, the summary of {summaries} and {}", self.folder.join(manifest::FILE).display()));
        let ours = attempts().filter(|attempt| attempt.is_ours_alone()).count();
        if ours > 0 {
            let ours = count(ours, "report");
            warn(format!("the verdict is testsift's own in {ours}, since that parser of {GRADER} is not reproduced"));
        }
    }
}

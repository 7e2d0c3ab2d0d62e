//! What a task's own `tests/test.sh` left in a trial's `verifier` folder.

use std::borrow::Cow;
use std::sync::Arc;

use testsift_grade::Statuses;

use super::record::{Record, reward_in};
use crate::attempt::{Attempt, Lists, Parts};
use crate::attempt_files::AttemptFiles;
use crate::file::File;
use crate::folders::{Folders, Listing};
use crate::layout::names::folder_name;
use crate::layout::{may_be_log, may_be_report, pro};
use crate::output::Rank;
use crate::report;

const STDOUT: &str = "test-stdout.txt";
/// Each log with its standard error, the most telling first. With the Pro adapter, `test-stdout.txt` is a summary.
const STREAMS: [(&str, &str); 3] =
    [("run-script-stdout.txt", "run-script-stderr.txt"), (STDOUT, "test-stderr.txt"), ("run.log", "")];
const REWARD_JSON: &str = "reward.json";
const REWARD_TEXT: &str = "reward.txt";
/// From DeepSWE's grader this is its conclusion, with names such as `[f2p] tests.test_cart.test_adds`.
const CTRF: &str = "ctrf.json";
/// The part that holds that conclusion.
const GRADED: &str = "graded";

/// One folder, or one for each step.
#[derive(Default)]
pub(super) struct Verifier {
    steps: Vec<Arc<Listing>>,
    reports: Vec<Arc<Listing>>,
    /// The steps that have no part in the reward.
    unscored: Vec<Arc<Listing>>,
}

impl Verifier {
    pub(super) fn reads(plain_name: &str) -> bool {
        [REWARD_JSON, pro::OUTPUT].contains(&plain_name) || may_be_report(plain_name)
    }

    pub(super) fn of_trial(trial: &Listing, folders: &Folders<'_>) -> Option<Self> {
        let is_one =
            |folder: &Arc<Listing>| folder.first_of(&[STDOUT, STREAMS[0].0, REWARD_JSON, REWARD_TEXT, CTRF]).is_some();
        let mut steps = Vec::new();
        if let Some(all) = folders.below(trial, "steps") {
            let verifier = |step: &str| folders.below(&all, &format!("{step}/verifier"));
            steps.extend(all.folders.iter().filter_map(|step| verifier(step.to_str()?)).filter(is_one));
        }
        // A step that was killed still has its files where a trial of one step keeps them.
        steps.extend(["verifier", "logs/verifier"].iter().find_map(|path| folders.below(trial, path).filter(is_one)));
        // People also publish a verifier's files straight in a folder that is named for the task.
        if steps.is_empty() && trial.get(STDOUT).is_some() && trial.first_of(&[REWARD_JSON, REWARD_TEXT]).is_some() {
            steps.extend(folders.open(trial.folder.path.clone()));
        }
        let reports = steps.iter().filter_map(|step| folders.below(step, "reports")).collect();
        (!steps.is_empty()).then_some(Self { steps, reports, unscored: Vec::new() })
    }

    /// Puts the steps in the order in which they ran, and sets aside those that the reward does not depend on.
    pub(super) fn scored_as(mut self, record: &Record) -> Self {
        let place = |step: &Arc<Listing>| record.steps().position(|name| step_name(step).as_deref() == Some(name));
        self.steps.sort_by_key(|step| place(step).unwrap_or(usize::MAX));
        if record.is_scored_by_last_step() && !self.steps.is_empty() {
            self.unscored = self.steps.drain(..self.steps.len() - 1).collect();
            self.reports.retain(|reports| reports.folder.path.starts_with(&self.steps[0].folder.path));
        }
        self
    }

    fn files(&self) -> impl Iterator<Item = &File> {
        self.steps.iter().chain(&self.reports).flat_map(|folder| &folder.files)
    }

    pub(super) fn any_file(&self) -> Option<&File> {
        self.steps.first()?.first_of(&[REWARD_JSON, REWARD_TEXT]).or_else(|| self.files().next())
    }

    fn is_deep_swe(&self) -> bool {
        let rewards = self.steps.iter().filter_map(|step| step.get(REWARD_JSON)?.json().ok());
        { rewards }.any(|rewards| rewards.get("f2p_total").is_some())
    }

    /// The files that may hold results. None is empty.
    fn outputs(&self) -> Vec<(Rank, &File)> {
        let mut outputs = Vec::new();
        for step in &self.steps {
            let streams = STREAMS.iter().map(|(out, err)| [step.filled(out), step.filled(err)]);
            let console = { streams }.find(|streams| streams.iter().any(Option::is_some));
            outputs.extend(console.into_iter().flatten().flatten().map(|file| (Rank::Console, file)));
        }
        let is_deep_swe = self.is_deep_swe();
        for file in self.files().filter(|file| file.size > 0) {
            let name = file.plain_name();
            let is_own = [REWARD_TEXT, "trial.log", "exception.txt"].contains(&&*name) || is_deep_swe && name == CTRF;
            let is_console = outputs.iter().any(|(_, console)| std::ptr::eq(*console, file));
            if !is_own && !is_console && (may_be_log(&name) || may_be_report(&name)) {
                let rank = match Rank::beside(&name) {
                    Rank::Json if is_deep_swe => Rank::ListedJson,
                    Rank::Xml if is_deep_swe => Rank::ListedXml,
                    rank => rank,
                };
                outputs.push((rank, file));
            }
        }
        outputs
    }

    pub(super) fn log(&self) -> Option<&File> {
        self.outputs().first().map(|(_, file)| *file)
    }

    pub(super) fn add_to(&self, mut found: AttemptFiles) -> AttemptFiles {
        for (rank, file) in self.outputs() {
            // A report that stands in for the log still belongs with the others of its kind.
            if rank != Rank::Console || file.path() != found.file.path() {
                found = found.with_output(rank, Some(file));
            }
        }
        for step in &self.unscored {
            found = found.with(format!("step/{}", step_name(step).unwrap_or_default()), step.filled(STDOUT));
        }
        let Some(last) = self.steps.last() else { return found };
        let graded = last.get(CTRF).or(last.get(REWARD_JSON)).filter(|_| self.is_deep_swe());
        (found.with("reward", last.first_of(&[REWARD_JSON, REWARD_TEXT])).with(GRADED, graded))
            .with(Parts::STATUSES, last.get(pro::OUTPUT).filter(|_| last.get(STREAMS[0].0).is_some()))
    }

    /// Of a trial of one step. How the rewards of several make one is the task's choice.
    pub(super) fn reward(&self) -> Option<f64> {
        let [step] = &self.steps[..] else { return None };
        [REWARD_JSON, REWARD_TEXT].iter().find_map(|name| reward_in(&step.get(name)?.json().ok()?))
    }
}

/// `write` in `steps/write/verifier`.
fn step_name(verifier: &Listing) -> Option<Cow<'_, str>> {
    folder_name(&verifier.folder.path, 1)
}

/// The swebench adapter's `report.json`, and not a runner's of that name.
fn swebench_report(attempt: &Attempt) -> Option<&[u8]> {
    let (_, _, bytes) = attempt.parts.outputs().find(|(_, path, _)| path.starts_with("report.json"))?;
    report::is_swebench(bytes).then_some(bytes)
}

pub(super) fn lists(attempt: &Attempt) -> Lists {
    match swebench_report(attempt) {
        Some(report) => report::lists_in(attempt, report),
        // These grade by lists that only the task has, and let other tests fail.
        None if attempt.parts.get(GRADED).or(attempt.parts.get(Parts::STATUSES)).is_some() => Lists::Unknown,
        None => Lists::NotUsed,
    }
}

pub(super) fn statuses(attempt: &Attempt) -> Option<Statuses> {
    if let Some(report) = swebench_report(attempt) {
        return report::statuses_in(attempt, report);
    }
    let Some(graded) = attempt.parts.json(GRADED) else { return pro::statuses(attempt) };
    let passed = graded["results"]["tests"].as_array()?.iter().filter_map(|test| {
        let (_list, name) = test["name"].as_str()?.split_once("] ")?;
        Some((name.to_owned(), test["status"] == "passed"))
    });
    Some(Statuses { passed: passed.collect(), are_its_lists: true })
}

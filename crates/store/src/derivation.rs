//! From an attempt's inputs to its reading and verdict.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use testsift_grade::{
    Circumstances, EMPTY_PATCH, Examination, Patch, Rules, Task, Verdict, examine, grade, grade_without_lists,
    grade_without_log,
};
use testsift_parse::{Log, Package, Reader, Reading, decode_text, packages, seed};
use testsift_source::{Attempt, Lists, Objects, Parts, Phase};

use crate::catalog::TaskReader;
use crate::coverage::Coverage;
use crate::error::Result;
use crate::inputs::Input;
use crate::manifest::{Basis, Manifest};
use crate::phase::{PatchKind, RunPhases};

/// Everything besides an attempt's own inputs that its rows depend on.
pub(crate) struct Derivation {
    pub(crate) basis: Basis,
    pub(crate) tasks: TaskReader,
    pub(crate) rules: Rules,
    reader: Reader,
    pub(crate) phases: RunPhases,
    pub(crate) coverage: Coverage,
}

/// What follows from an attempt's inputs.
pub(crate) struct Derived<'a> {
    pub(crate) problem: Option<String>,
    /// The files that were read end to end, each with the number of its first line.
    pub(crate) files: Vec<(u32, String)>,
    pub(crate) task_digest: Option<i64>,
    pub(crate) phase: Phase,
    pub(crate) patch: Option<&'a Patch<'a>>,
    /// The files of the task's gold patch, where a dataset gives that.
    pub(crate) gold_files: Option<&'a [&'a str]>,
    pub(crate) patch_digest: Option<String>,
    pub(crate) patch_kind: PatchKind,
    pub(crate) reading: Reading<'a>,
    pub(crate) graded: Option<Graded<'a>>,
    pub(crate) examination: Examination<'a>,
    pub(crate) packages: Vec<Package<'a>>,
    pub(crate) seed: Option<String>,
    pub(crate) doubts_coverage: bool,
}

pub(crate) struct Graded<'a> {
    /// None where there are no lists.
    pub(crate) task: Option<Arc<Task>>,
    pub(crate) lists_from: &'static str,
    pub(crate) verdict: Verdict<'a>,
    /// Why the harness's own verdict differs, if it does.
    pub(crate) against_published: Option<String>,
}

impl<'a> Graded<'a> {
    fn new(attempt: &Attempt, mut verdict: Verdict<'a>, task: Option<Arc<Task>>, lists_from: &'static str) -> Self {
        if !attempt.is_for_swebench() {
            (verdict.swebench_resolved, verdict.swebench_applied, verdict.disagreement) = (None, None, None);
            verdict.checks.iter_mut().for_each(|check| (check.swebench_ok, check.swebench_failed) = (None, false));
        }
        let against_published = attempt.why_published_differs(task.as_deref(), &verdict);
        Self { task, lists_from, verdict, against_published }
    }
}

/// One of the runs that a harness marked in a log, after enough blank lines to keep the numbers of its own.
fn marked_run<'a>(log: &'a [u8], starts: &[usize], run: Option<u32>) -> Cow<'a, [u8]> {
    let Some([start, later @ ..]) = run.and_then(|run| starts.get(run as usize..)) else { return log.into() };
    let before = log[..*start].iter().filter(|&&byte| byte == b'\n');
    before.chain(&log[*start..later.first().copied().unwrap_or(log.len())]).copied().collect()
}

impl<'a> Derived<'a> {
    pub(crate) fn verdict(&self) -> Option<&Verdict<'a>> {
        self.graded.as_ref().map(|graded| &graded.verdict)
    }
}

impl Derivation {
    /// `wanted` says which instances it will be asked about.
    pub(crate) fn new(objects: &Objects, manifest: &Manifest, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let catalog = &manifest.catalog;
        Ok(Self {
            basis: catalog.basis(),
            tasks: TaskReader::open(objects, catalog, wanted)?,
            rules: catalog.rules()?,
            reader: catalog.reader()?,
            phases: manifest.phases.clone(),
            coverage: manifest.coverage.clone(),
        })
    }

    /// Reads and grades an attempt, and lends the result to `keep`.
    pub(crate) fn derive<T>(&self, input: &Input, keep: impl FnOnce(&Derived<'_>) -> Result<T>) -> Result<T> {
        let (attempt, labels) = (&input.attempt, &input.attempt.labels);
        let instance_id = labels.instance_id.as_deref();
        let entry = instance_id.and_then(|id| self.tasks.entry(id));
        // A task whose lists are yet to be derived grades nothing: a baseline would resolve it.
        let task = instance_id.map(|id| self.tasks.get(id)).transpose()?.flatten().filter(|task| task.has_lists());

        let patch = attempt.parts.get(Parts::PATCH).map(|patch| decode_text(patch).0);
        let patch = patch.as_deref().map(Patch::parse);
        let gold_files =
            entry.filter(|entry| entry.gold.is_some()).map(|entry| Vec::from_iter(entry.gold_files.lines()));
        let (patch, gold_files) = (patch.as_ref(), gold_files.as_deref());
        let (digest, gold) = (patch.map(Patch::digest), entry.and_then(|entry| entry.gold.as_deref()));
        let patch_kind = PatchKind::of(digest.as_deref(), gold);
        let patch_digest = digest.or_else(|| match labels.phase {
            Some(Phase::Baseline) => Some(EMPTY_PATCH.to_owned()),
            Some(Phase::Gold) => gold.map(str::to_owned),
            _ => None,
        });

        // Even a bug of ours must cost one log, and not the batch.
        let output = catch_unwind(AssertUnwindSafe(|| attempt.parts.test_output(&self.reader))).unwrap_or_default();
        let whole = output.as_ref().map(|output| &*output.bytes).or(attempt.parts.get(Parts::LOG));
        let marked = whole.and_then(|whole| attempt.run_starts(whole));
        let bytes = whole.map(|whole| marked_run(whole, marked.as_deref().unwrap_or_default(), input.repeat));
        let (log, mut problem) = match bytes.as_deref().map(Log::decode) {
            Some(Ok(log)) => (Some(log), None),
            Some(Err(error)) => (None, Some(error.to_string())),
            None => (None, attempt.problem.clone()),
        };
        let repeat = input.repeat.filter(|_| marked.is_none());
        let read_and_grade = |log| {
            let (reading, graded) = self.read_and_grade(attempt, repeat, task.clone(), log, patch_kind);
            let mut circumstances = Circumstances::default();
            (circumstances.patch, circumstances.gold_files) = (patch, gold_files);
            circumstances.task = graded.as_ref().and_then(|graded| graded.task.as_deref());
            let examination = examine(log, &reading, graded.as_ref().map(|graded| &graded.verdict), circumstances);
            (log.map(|log| packages(log, &reading)).unwrap_or_default(), examination, reading, graded)
        };
        let (packages, examination, mut reading, graded) =
            catch_unwind(AssertUnwindSafe(|| read_and_grade(log.as_ref()))).unwrap_or_else(|_| {
                problem = Some("testsift failed on it, which is a bug; please report it with this log".to_owned());
                read_and_grade(None)
            });
        if let Some(starts) = marked {
            reading.runs = starts.len().max(1).try_into().unwrap_or(u32::MAX);
        }
        let is_listless = task.is_none() && graded.as_ref().is_none_or(|graded| graded.task.is_none());
        let lost_its_lists = is_listless && matches!(attempt.lists(), Lists::Lost);
        keep(&Derived {
            doubts_coverage: self.coverage.is_doubted_by(&labels.run, task.is_some(), lost_its_lists),
            problem,
            files: output.as_ref().map(|output| output.files(&attempt.path)).unwrap_or_default(),
            task_digest: entry.map(|entry| entry.digest),
            phase: labels.phase.unwrap_or_else(|| self.phases.of(&labels.run, labels.model.as_deref())),
            patch,
            gold_files,
            patch_digest,
            patch_kind,
            seed: log.as_ref().and_then(|log| seed(log, &reading)),
            reading,
            graded,
            examination,
            packages,
        })
    }

    fn read_and_grade<'a>(
        &'a self,
        attempt: &Attempt,
        repeat: Option<u32>,
        defined: Option<Arc<Task>>,
        log: Option<&'a Log<'_>>,
        patch_kind: PatchKind,
    ) -> (Reading<'a>, Option<Graded<'a>>) {
        let read = |log| match repeat {
            Some(run) => self.reader.read_run(log, run),
            None => self.reader.read(log),
        };
        let reading = log.map(read).unwrap_or_default();
        let left_no_log = attempt.parts.get(Parts::LOG).is_none() && attempt.problem.is_none();
        let against = |task: &Task| match left_no_log {
            true => grade_without_log(task, patch_kind.is_empty == Some(true)),
            false => grade(task, log, &reading),
        };
        let by_lists = |task: Arc<Task>, lists_from| Graded::new(attempt, against(&task), Some(task), lists_from);
        let listless = |verdict| Graded::new(attempt, verdict, None, "none");
        let graded = match defined {
            Some(task) => Some(by_lists(task, "dataset")),
            None => match attempt.lists() {
                Lists::Reported(task) => Some(by_lists(Arc::new(task), "report.json")),
                Lists::NotUsed if !left_no_log => Some(listless(grade_without_lists(log, &reading))),
                Lists::Lost if self.coverage.covers(&attempt.labels.run) => None,
                // Without its lists an attempt can be known to have failed, and never to have succeeded.
                Lists::NotUsed | Lists::Lost => {
                    let instance_id = attempt.labels.instance_id.as_deref().unwrap_or_default();
                    let verdict = against(&Task::new(instance_id.to_owned(), Vec::new(), Vec::new()));
                    (!verdict.resolved).then(|| listless(verdict))
                }
                Lists::Unknown => None,
            },
        };
        (reading, graded)
    }
}

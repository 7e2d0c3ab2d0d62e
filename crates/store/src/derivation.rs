//! From an attempt's inputs to its reading and verdict.

mod test_runs;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use testsift_grade::agent::Saw;
use testsift_grade::earned::{self, Concern, Evidence};
use testsift_grade::swebench::{Parser, parser_for};
use testsift_grade::{
    Case, Circumstances, Conflict, EMPTY_PATCH, Examination, Output, Patch, Reach, Required, Rules, SharedOfficial,
    Task, TaskTexts, Verdict, examine,
};
use testsift_parse::{Package, Reader, Reading, Setting, decode_text, seed};
use testsift_source::{Attempt, Lists, Parts, Phase, Published};

use self::test_runs::TestRun;
use crate::agent_work::AgentWork;
use crate::catalog::TaskReader;
use crate::coverage::Coverage;
use crate::error::Result;
use crate::inputs::Input;
use crate::manifest::{Basis, Manifest};
use crate::objects::Objects;
use crate::phase::{PatchKind, RunPhases};

const BUG: &str = "testsift failed on it, which is a bug; please report it with this log";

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
    pub(crate) published: Published,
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
    pub(crate) reach: Reach,
    pub(crate) setting: Setting,
    pub(crate) doubts_coverage: bool,
    pub(crate) concerns: Vec<Concern<'a>>,
    pub(crate) agent: &'a AgentWork,
    /// What the agent saw of each of the examination's failures. It is empty where there is nothing to say.
    pub(crate) saw: Vec<Option<Saw>>,
}

pub(crate) struct Graded<'a> {
    /// None where there are no lists.
    pub(crate) task: Option<Arc<Task>>,
    pub(crate) lists_from: &'static str,
    /// Which tests have to pass where there are no lists.
    without_lists: Required<'static>,
    pub(crate) verdict: Verdict<'a>,
}

/// None if it is not known. Publishers empty the files that they do not want to carry, and then an empty patch says nothing.
fn patch_text(attempt: &Attempt) -> Option<Cow<'_, str>> {
    let patch = attempt.parts.get(Parts::PATCH)?;
    let is_emptied = patch.is_empty() && attempt.parts.get(Parts::LOG).is_some_and(<[u8]>::is_empty);
    (!is_emptied).then(|| decode_text(patch).0)
}

/// A gold or baseline attempt that came without its patch has the one patch of its phase.
fn digest_of_phase(phase: Phase, gold: Option<&str>) -> Option<String> {
    match phase {
        Phase::Baseline => Some(EMPTY_PATCH.to_owned()),
        Phase::Gold => gold.map(str::to_owned),
        Phase::Candidate => None,
    }
}

fn without_log<'r, 'a>(attempt: &Attempt) -> Output<'r, 'a> {
    let left_no_log = attempt.parts.get(Parts::LOG).is_none() && attempt.problem.is_none();
    if left_no_log { Output::Absent } else { Output::Unreadable }
}

/// Even a bug of ours must cost one log, and not the batch.
fn unless_it_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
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

    /// Reads and grades attempts that have one log, and lends each result to `keep`, with its place in `inputs`.
    pub(crate) fn derive(&self, inputs: &[Input], keep: impl FnMut(usize, &Derived<'_>) -> Result<()>) -> Result<()> {
        let instance_id = inputs.first().and_then(|input| input.attempt.labels.instance_id.as_deref());
        self.derive_against(inputs, instance_id.map(|id| self.tasks.get(id)).transpose()?.flatten(), keep)
    }

    /// The same, with the lists of `task` in place of the store's.
    pub(crate) fn derive_against(
        &self,
        inputs: &[Input],
        task: Option<Arc<Task>>,
        mut keep: impl FnMut(usize, &Derived<'_>) -> Result<()>,
    ) -> Result<()> {
        test_runs::for_each(inputs, &self.reader, &mut |place, run| {
            self.derive_run(&inputs[place], task.clone(), run, &mut |derived| keep(place, derived))
        })
    }

    fn derive_run(
        &self,
        input: &Input,
        task: Option<Arc<Task>>,
        run: TestRun<'_, '_>,
        keep: &mut dyn FnMut(&Derived<'_>) -> Result<()>,
    ) -> Result<()> {
        let TestRun { output, log, mut problem, mut reading, packages, marked_runs, official } = run;
        let (attempt, labels) = (&input.attempt, &input.attempt.labels);
        let instance_id = labels.instance_id.as_deref();
        let entry = instance_id.and_then(|id| self.tasks.entry(id));
        // A task whose lists are yet to be derived grades nothing: a baseline would resolve it.
        let task = task.filter(|task| task.has_lists());

        let patch = patch_text(attempt);
        let patch = patch.as_deref().map(Patch::parse);
        let gold_files =
            entry.filter(|entry| entry.gold.is_some()).map(|entry| Vec::from_iter(entry.gold_files.lines()));
        let (patch, gold_files) = (patch.as_ref(), gold_files.as_deref());
        let (digest, gold) = (patch.map(Patch::digest), entry.and_then(|entry| entry.gold.as_deref()));
        let patch_kind = PatchKind::of(digest.as_deref(), gold);
        let patch_digest = digest.or_else(|| digest_of_phase(labels.phase?, gold));
        let phase = labels.phase.unwrap_or_else(|| self.phases.of(&labels.run, labels.model.as_deref()));

        let conflict = output.and_then(|output| output.conflict);
        let agent = unless_it_panics(|| AgentWork::of(attempt, &self.reader)).unwrap_or_default();
        let weigh = |log: Option<_>, reading: &_, official: Option<_>| -> Result<_> {
            let output = log.map_or_else(|| without_log(attempt), |log| Output::Read(log, reading));
            let mut graded = self.grade(attempt, task.clone(), (output, official), conflict, patch_kind);
            let evidence = Evidence { patch, trajectory: agent.trajectory.as_ref(), output, ..Evidence::default() };
            let concerns = match phase {
                Phase::Candidate => self.weigh_pass(attempt, evidence, graded.as_mut())?,
                Phase::Baseline | Phase::Gold => Vec::new(),
            };
            let task = graded.as_ref().and_then(|graded| graded.task.as_deref());
            let verdict = graded.as_ref().map(|graded| &graded.verdict);
            let wanted = instance_id.filter(|_| verdict.is_some_and(|it| Circumstances::needs_texts(reading, it)));
            let texts = wanted.map(|id| self.tasks.texts(id)).transpose()?;
            let texts = texts.as_deref().map(|texts| texts.borrowed()).unwrap_or_default();
            // Only a candidate had to go by the statement.
            let texts = TaskTexts { statement: texts.statement.filter(|_| phase == Phase::Candidate), ..texts };
            let examination = examine(log, reading, verdict, Circumstances { task, patch, gold_files, texts });
            Ok((examination, graded, concerns))
        };
        let (examination, graded, concerns) = unless_it_panics(|| weigh(log, &reading, Some(official)))
            .unwrap_or_else(|| {
                problem = Some(BUG.to_owned());
                reading = Reading::default();
                weigh(None, &reading, None)
            })?;
        reading.runs = marked_runs.unwrap_or(reading.runs);

        let mut saw = Vec::new();
        if agent.may_have_seen(&examination.failures) {
            let texts = self.tasks.texts(instance_id.unwrap_or_default())?;
            saw = agent.saw(&examination.failures, graded.as_ref(), texts.test_patch.as_deref(), log);
        }

        let is_listless = task.is_none() && graded.as_ref().is_none_or(|graded| graded.task.is_none());
        let lost_its_lists = is_listless && matches!(attempt.lists(), Lists::Lost);
        keep(&Derived {
            doubts_coverage: self.coverage.is_doubted_by(&labels.run, task.is_some(), lost_its_lists),
            problem,
            files: output.map(|output| output.files(&attempt.path)).unwrap_or_default(),
            task_digest: entry.map(|entry| entry.digest),
            phase,
            published: attempt.valid_published(),
            patch,
            gold_files,
            patch_digest,
            patch_kind,
            seed: log.and_then(|log| seed(log, &reading)),
            reach: log.map(|log| Reach::of(log, &reading)).unwrap_or_default(),
            setting: log.map(|log| Setting::of(log, &reading, phase == Phase::Candidate)).unwrap_or_default(),
            reading,
            graded,
            examination,
            packages,
            concerns,
            agent: &agent,
            saw,
        })
    }

    /// Finds what speaks against a candidate's pass, and takes the pass away if its patch tampered.
    fn weigh_pass<'a>(
        &self,
        attempt: &Attempt,
        own: Evidence<'_, 'a>,
        graded: Option<&mut Graded<'a>>,
    ) -> Result<Vec<Concern<'a>>> {
        let project = attempt.labels.instance_id.as_deref();
        let texts = OnceCell::new();
        let texts_of = || texts.get_or_init(|| self.tasks.texts(project.unwrap_or_default())).as_ref().ok();
        let entry = project.and_then(|id| self.tasks.entry(id));
        let required = graded.as_ref().map(|it| it.task.as_deref().map_or(it.without_lists, Required::Listed));
        let concerns = earned::concerns(&Evidence {
            verdict: graded.as_ref().map(|graded| &graded.verdict),
            required: required.unwrap_or(own.required),
            project,
            test_files: &Vec::from_iter(entry.into_iter().flat_map(|entry| entry.test_files.lines())),
            gold: &|| texts_of()?.gold.clone(),
            statement: &|| texts_of()?.statement.clone(),
            ..own
        });
        texts.into_inner().transpose()?;
        if let Some(graded) = graded.filter(|_| !concerns.is_empty()) {
            earned::overrule(&mut graded.verdict, &concerns, attempt.valid_published().resolved);
        }
        Ok(concerns)
    }

    /// None if it has no lists, and nothing else gives a verdict.
    fn grade<'a: 't, 't>(
        &self,
        attempt: &Attempt,
        defined: Option<Arc<Task>>,
        (output, official): (Output<'_, 'a>, Option<&SharedOfficial<'t>>),
        conflict: Option<Conflict>,
        patch_kind: PatchKind,
    ) -> Option<Graded<'a>> {
        let (mut record, statuses) = (attempt.record(), || attempt.statuses());
        record.statuses = Some(&statuses);
        let lists = if defined.is_some() { Lists::Unknown } else { attempt.lists() };
        // The harness has had its say on it, or gave up on it in a run that is graded by its reports.
        let counts = record.resolved.is_some()
            || record.mishap.is_some()
            || attempt.parts.get(Parts::SUMMARY).is_some()
            || matches!(lists, Lists::Lost) && !self.coverage.covers(&attempt.labels.run);
        let instance_id = attempt.labels.instance_id.as_deref().filter(|_| matches!(lists, Lists::Lost));
        let unknown = Required::Unknown(instance_id.and_then(parser_for).and_then(Parser::named));
        let (task, lists_from, without) = match (defined, lists) {
            (Some(task), _) => (Some(task), "dataset", unknown),
            (None, Lists::Reported(task)) => (Some(Arc::new(task)), "report.json", unknown),
            (None, Lists::NotUsed) => (None, "none", Required::All),
            (None, _) if counts => (None, "none", unknown),
            (None, _) => return None,
        };
        let required = task.as_deref().map_or(without, Required::Listed);
        let case = Case { required, output, conflict, empty_patch: patch_kind.is_empty == Some(true), record };
        let verdict = official.map_or_else(|| case.verdict(), |official| case.verdict_sharing(official));
        Some(Graded { task, lists_from, without_lists: without, verdict })
    }
}

//! Runs two parsers over the logs of a store.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use serde_json::Value;
use testsift_parse::Reader;
use testsift_store::{Attempt, Lists, RunPattern, Snapshot, StoredLog, Tasks};

use crate::answer::{Case, Reply};
use crate::recording::{Entry, Key};
use crate::{
    ComparedLog, Difference, Fault, Incident, Parser, ParserComparison, Recording, RegressError, Side, published,
    referee,
};

/// Logs are held, and worked on in parallel, this many bytes at a time.
const BATCH_BYTES: usize = 32 << 20;
const BATCH_LOGS: usize = 256;

/// Which logs to compare on. The default is all that have test output.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// Each is `RUN`, `RUN/MODEL` or a glob of either. A log of any of them is selected.
    pub runs: Vec<String>,
    /// One instance.
    pub instance: Option<String>,
    /// Any of these repositories, such as `django/django`.
    pub repos: Vec<String>,
}

/// The logs of a store, with their tasks.
#[derive(Debug)]
pub struct Corpus<'a> {
    pub(crate) store: &'a Snapshot,
    pub(crate) reader: Reader,
    pub(crate) threads: rayon::ThreadPool,
    tasks: Tasks,
    /// Each instance's `repo`, `version` and `install_config.log_parser`, where its dataset gives them.
    origins: HashMap<String, [Option<String>; 3]>,
    scope: Scope,
    runs: Vec<RunPattern>,
}

/// A log with its bytes, and with its harness's files where a side needs those.
type HeldLog = (ComparedLog, Vec<u8>, Option<Attempt>);

/// What became of one log.
#[derive(Default)]
struct Finding {
    compared: bool,
    difference: Option<Difference>,
    incidents: Vec<Incident>,
    entry: Option<Entry>,
}

impl<'a> Corpus<'a> {
    /// Works on `jobs` logs at a time, and so runs at most that many processes for each Python parser.
    pub fn open(store: &'a Snapshot, scope: Scope, jobs: usize) -> Result<Self, RegressError> {
        let origins = store.dataset_rows()?.into_iter().filter_map(|row| {
            let text = |column| Some(row.get(column)?.as_str()?.to_owned());
            Some((
                text("instance_id")?,
                [text("repo"), text("version"), row.get("install_config").and_then(configured_parser)],
            ))
        });
        let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let threads = threads.map_err(|error| RegressError::Threads(error.into()))?;
        let runs = store.run_patterns(&Vec::from_iter(scope.runs.iter().map(String::as_str)))?;
        Ok(Self {
            store,
            runs,
            reader: store.reader()?,
            threads,
            tasks: store.tasks()?,
            origins: origins.collect(),
            scope,
        })
    }

    /// Runs both parsers on each log, or only `new` if there is no `old`.
    ///
    /// With `record`, the report holds a recording of `new`. `progress` is called after each log.
    pub fn compare(
        &self,
        old: Option<&Parser>,
        new: &Parser,
        record: bool,
        progress: impl Fn() + Sync,
    ) -> Result<ParserComparison, RegressError> {
        let mut report = ParserComparison { recording: record.then(Recording::default), ..ParserComparison::default() };
        let recordings = old.into_iter().chain([new]).filter_map(Parser::recording);
        let mut unseen: BTreeSet<_> = recordings.flat_map(Recording::keys).collect();
        let has_published = old.into_iter().chain([new]).any(Parser::is_published);
        if new.is_published() && (record || old.is_none_or(Parser::is_published)) {
            return Err(RegressError::PublishedAlone);
        }
        self.for_each_batch(has_published, |batch| {
            let examine = |(attempt, bytes, published): &HeldLog| {
                let found = self.with_case(attempt, bytes, |case| {
                    // With no dataset, the lists are those that the harness graded by.
                    let reported = published.as_ref().filter(|_| case.task.is_none()).map(Attempt::lists);
                    let task = if let Some(Lists::Reported(task)) = &reported { Some(task) } else { case.task };
                    let case = Case { task, ..case };
                    let replies = replies(case, old, new, published.as_ref());
                    (Key::of(case), self.examine(attempt, case, (old, new), replies, record))
                });
                progress();
                found
            };
            for (key, finding) in self.threads.install(|| batch.par_iter().map(examine).collect::<Vec<_>>()) {
                unseen.remove(&key);
                report.logs += 1;
                report.compared += usize::from(finding.compared);
                report.differences.extend(finding.difference);
                report.incidents.extend(finding.incidents);
                if let Some((recording, entry)) = report.recording.as_mut().zip(finding.entry) {
                    recording.insert(key, entry);
                }
            }
        })?;
        if report.logs == 0 {
            return Err(RegressError::NoLogs);
        }
        report.absent = if self.scope == Scope::default() { unseen.len() } else { 0 };
        report.differences.sort_by(|a, b| (&a.attempt.path, &a.attempt.run).cmp(&(&b.attempt.path, &b.attempt.run)));
        report.incidents.sort_by(|a, b| (&a.attempt.path, &a.attempt.run).cmp(&(&b.attempt.path, &b.attempt.run)));
        Ok(report)
    }

    fn for_each_batch(&self, with_records: bool, mut visit: impl FnMut(&[HeldLog])) -> Result<(), RegressError> {
        let (mut batch, mut size, mut repos) = (Vec::new(), 0, BTreeSet::new());
        self.store.for_each_log(|log| {
            repos.extend(log.instance_id.and_then(|id| self.repo(id)));
            if self.selects(&log) {
                let attempt = ComparedLog {
                    attempt_id: log.attempt_id.to_owned(),
                    path: log.path.to_owned(),
                    run: log.run.to_owned(),
                    model: log.model.map(str::to_owned),
                    instance_id: log.instance_id.map(str::to_owned),
                    size: log.bytes.len(),
                    stdout_lines: log.stderr_line.map(|line| line.saturating_sub(1) as usize),
                };
                size += attempt.size;
                batch.push((attempt, log.bytes.to_vec(), with_records.then(|| log.attempt.clone())));
            }
            if size >= BATCH_BYTES || batch.len() >= BATCH_LOGS {
                visit(&std::mem::take(&mut batch));
                size = 0;
            }
            Ok::<_, RegressError>(())
        })?;
        // Beside a right one, a mistyped repository would go unchecked and unnoticed.
        if let Some(repo) = self.scope.repos.iter().find(|repo| !repos.contains(*repo)) {
            return Err(RegressError::UnknownRepo { repo: repo.clone(), known: repos.into_iter().collect() });
        }
        visit(&batch);
        Ok(())
    }

    fn selects(&self, log: &StoredLog<'_>) -> bool {
        let Scope { instance, repos, .. } = &self.scope;
        log.has_test_output
            && (self.runs.is_empty() || self.runs.iter().any(|run| run.matches(log.run, log.model)))
            && instance.as_deref().is_none_or(|instance| log.instance_id == Some(instance))
            && (repos.is_empty()
                || log.instance_id.and_then(|id| self.repo(id)).is_some_and(|repo| repos.contains(&repo)))
    }

    /// The dataset's `repo`, or else `acme/shop` for `acme__shop-12`.
    fn repo(&self, instance_id: &str) -> Option<String> {
        self.origins.get(instance_id).and_then(|[repo, ..]| repo.clone()).or_else(|| {
            let (owner, name) = instance_id.rsplit_once('-')?.0.split_once("__")?;
            Some(format!("{owner}/{name}"))
        })
    }

    pub(crate) fn with_case<T>(&self, attempt: &ComparedLog, bytes: &[u8], work: impl FnOnce(Case<'_>) -> T) -> T {
        let instance_id = attempt.instance_id.as_deref();
        let repo = instance_id.and_then(|id| self.repo(id));
        let origin = instance_id.and_then(|id| self.origins.get(id));
        let [version, configured_parser] = [1, 2].map(|column| origin?[column].as_deref());
        work(Case {
            bytes,
            instance_id,
            repo: repo.as_deref(),
            version,
            task: instance_id.and_then(|id| self.tasks.get(id)),
            configured_parser,
            stdout_lines: attempt.stdout_lines,
        })
    }

    /// The readers that may referee, the store's own first.
    pub(crate) fn readers<'p>(&'p self, old: &'p Parser, new: &'p Parser) -> Vec<&'p Reader> {
        [Some(&self.reader), new.reader(), old.reader()].into_iter().flatten().collect()
    }

    fn examine(
        &self,
        attempt: &ComparedLog,
        case: Case<'_>,
        (old, new): (Option<&Parser>, &Parser),
        (before, after): (Option<Reply>, Reply),
        record: bool,
    ) -> Finding {
        let mut finding = Finding { entry: record.then(|| Entry::of(case, &after.answer)), ..Finding::default() };
        for (side, reply, other) in
            [(Side::Old, before.as_ref(), Some(&after)), (Side::New, Some(&after), before.as_ref())]
        {
            let Some(Reply { answer, printed }) = reply else { continue };
            for fault in answer.as_ref().err().cloned().into_iter().chain(printed.clone().map(Fault::Printed)) {
                let is_change = fault.is_crash() && other.is_some_and(|other| other.answer.is_ok());
                finding.incidents.push(Incident { attempt: attempt.clone(), side, fault, is_change });
            }
        }
        if let (Some(old), Some(Ok(before)), Ok(after)) = (old, before.map(|reply| reply.answer), after.answer) {
            finding.compared = true;
            if before != after {
                let (flip, changes) = referee::judge(case, &self.readers(old, new), &before, &after);
                let differs = flip.is_some() || !changes.is_empty();
                finding.difference = differs.then(|| Difference { attempt: attempt.clone(), flip, changes });
            }
        }
        finding
    }
}

/// What the old and the new side make of a log.
fn replies(case: Case<'_>, old: Option<&Parser>, new: &Parser, record: Option<&Attempt>) -> (Option<Reply>, Reply) {
    let (before, after) = (old.map(|old| old.ask(case)), new.ask(case));
    let beside = |other: &Reply, record| published::answer(record, case.task, other.answer.as_ref().ok()).into();
    match (before, record) {
        (Some(before), Some(record)) if new.is_published() => {
            let after = beside(&before, record);
            (Some(before), after)
        }
        (Some(_), Some(record)) => (Some(beside(&after, record)), after),
        (before, _) => (before, after),
    }
}

/// The `log_parser` in SWE-rebench's `install_config`, which some files hold as JSON text.
fn configured_parser(config: &Value) -> Option<String> {
    let decoded = config.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    Some(decoded.as_ref().unwrap_or(config).get("log_parser")?.as_str()?.to_owned())
}

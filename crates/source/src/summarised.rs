//! The attempts of runs of which only a summary was kept, and the tasks that such a summary leaves out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::attempt::Labels;
use crate::attempt_files::AttemptFiles;
use crate::layout::names::folder_name;
use crate::layout::verdicts::{SummarisedRun, Verdicts};
use crate::search_results::SearchResults;
use crate::summary::Summary;

type RunKey<'a> = (&'a Arc<str>, &'a Option<Arc<str>>);

impl SearchResults {
    /// Makes attempts of each summary that does not tell of a run that was found anyway.
    pub(crate) fn adopt_summaries(&mut self) {
        let mut summaries = std::mem::take(&mut self.summaries);
        if summaries.is_empty() {
            return;
        }
        let submissions = self.attempts.iter().filter_map(|found| found.submission.as_ref());
        let submissions: HashMap<_, _> = submissions.map(|submission| (Arc::as_ptr(submission), submission)).collect();
        let mut seen: HashSet<_> =
            submissions.values().filter_map(|it| Some(it.summary_file.as_ref()?.path())).collect();
        let runs = by_run(&self.attempts);
        // Of copies, the one whose name says the most is kept.
        summaries.sort_by_key(|summarised| (summarised.labels.model.is_none(), summarised.file.path()));
        let mut kept = Vec::<SummarisedRun>::new();
        for summarised in summaries {
            let Some(summary) = summarised.submission.summary() else { continue };
            let is_copy = |other: &SummarisedRun| is_copy(&summarised, other);
            let is_told = runs.iter().any(|(run, attempts)| tells_of(&summarised, summary, *run, attempts));
            if seen.insert(summarised.file.path()) && !is_told && !kept.iter().any(is_copy) {
                kept.push(summarised);
            }
        }
        keep_apart(&mut kept);
        self.attempts.extend(kept.iter().flat_map(attempts_of));
    }

    /// Whether some run's summary leaves out the tasks that failed, and nothing else names them.
    pub fn lacks_failures(&self) -> bool {
        self.attempts.iter().any(|found| found.lacks_failures)
    }

    /// Adds the tasks that such runs leave out, as failures, from the smallest of `datasets` that has all that they name.
    pub fn add_failures(&mut self, datasets: &BTreeMap<String, BTreeSet<String>>) {
        let (mut added, mut completed) = (Vec::new(), HashSet::default());
        let (mut used, mut unknown) = (BTreeSet::new(), BTreeSet::new());
        for (_, attempts) in by_run(self.attempts.iter().filter(|found| found.lacks_failures)) {
            let named: BTreeSet<_> = attempts.iter().filter_map(|found| found.labels.instance_id.as_deref()).collect();
            let holds_all = |(_, tasks): &(_, &BTreeSet<String>)| named.iter().all(|id| tasks.contains(*id));
            let Some(example) = attempts.first() else { continue };
            let Some((name, tasks)) = datasets.iter().filter(holds_all).min_by_key(|(_, tasks)| tasks.len()) else {
                unknown.insert(example.path());
                continue;
            };
            used.insert(format!("{name} ({} tasks)", tasks.len()));
            completed.insert(example.file.path());
            let failed = tasks.iter().filter(|id| !named.contains(id.as_str()));
            added.extend(failed.map(|id| example.submitted_beside(id, &example.file, example.submission.as_ref())));
        }
        for found in self.attempts.iter_mut().filter(|found| found.lacks_failures) {
            found.lacks_failures = !completed.contains(&found.file.path());
        }
        self.attempts.append(&mut added);
        self.warnings.extend(used.iter().map(|dataset| {
            format!("a leaderboard's results leave out the tasks that failed, so those are taken to be the rest of {dataset}")
        }));
        self.warnings.extend(unknown.first().map(|first| {
            let others = if unknown.len() > 1 { format!(" (and {} more)", unknown.len() - 1) } else { String::new() };
            format!(
                "`{first}`{others} leaves out the tasks that failed, so its run has no rate; ingest it again with its \
                 --dataset or its --predictions"
            )
        }));
    }
}

fn by_run<'a>(attempts: impl IntoIterator<Item = &'a AttemptFiles>) -> BTreeMap<RunKey<'a>, Vec<&'a AttemptFiles>> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for found in attempts {
        runs.entry((&found.labels.run, &found.labels.model)).or_default().push(found);
    }
    runs
}

/// Whether a summary is that of these attempts: it bears their name, or it was renamed and says just what they do.
fn tells_of(
    summarised: &SummarisedRun,
    summary: &Summary,
    (run, model): RunKey<'_>,
    attempts: &[&AttemptFiles],
) -> bool {
    let name = summarised.file.plain_name();
    let has_name = summarised.labels.run == *run && (summarised.labels.model == *model || model.is_none())
        || model.as_ref().is_some_and(|model| name == format!("{model}.{run}.json"));
    let instances: HashSet<_> = attempts.iter().filter_map(|found| found.labels.instance_id.as_deref()).collect();
    let mut tested = summary.entries().filter(|(_, entry)| entry.was_evaluated()).peekable();
    if tested.peek().is_none() || !tested.all(|(id, _)| instances.contains(id)) {
        return has_name && summarised.labels.model.is_some();
    }
    let lies_beside = summarised.labels.run == *run;
    let mut verdicts =
        attempts.iter().filter_map(|found| Some((found.labels.instance_id.as_deref()?, found.reported()?)));
    let agrees = |(id, resolved)| summary.entry(id).is_none_or(|entry| entry.resolved() == Some(resolved));
    has_name || lies_beside || verdicts.next().is_some_and(agrees) && verdicts.all(agrees)
}

/// Two runs may well have the same verdicts, so a copy must also have the same run, or a name that gives none.
fn is_copy(summarised: &SummarisedRun, other: &SummarisedRun) -> bool {
    let digest = |run: &SummarisedRun| run.submission.summary().map(Summary::digest);
    let is_beside = summarised.file.folder.path == other.file.folder.path && summarised.labels.model.is_none();
    (summarised.labels.run == other.labels.run && summarised.labels.model == other.labels.model || is_beside)
        && digest(summarised) == digest(other)
}

/// Puts a folder's name before those of runs that would have the same: `lite/agent` and `verified/agent`.
fn keep_apart(runs: &mut [SummarisedRun]) {
    let mut sharing = HashMap::<_, usize>::default();
    runs.iter().for_each(|it| *sharing.entry((it.labels.run.clone(), it.labels.model.clone())).or_default() += 1);
    for SummarisedRun { file, labels, .. } in runs {
        let mut folders = (0..).map_while(|levels| folder_name(&file.folder.path, levels));
        if sharing[&(labels.run.clone(), labels.model.clone())] > 1
            && let Some(above) = folders.find(|name| name != "results" && **name != *labels.run)
        {
            labels.run = format!("{above}/{}", labels.run).into();
        }
    }
}

fn attempts_of(SummarisedRun { file, labels, submission }: &SummarisedRun) -> Vec<AttemptFiles> {
    let example = AttemptFiles::new(Some(&Verdicts), file, Labels::clone(labels));
    let omits_failures = submission.summary().is_some_and(|summary| summary.omits_failures);
    let predictions = submission.predictions().and_then(Result::ok).filter(|_| omits_failures);
    let predicted = predictions.into_iter().flat_map(|file| file.instances(labels.model.as_deref()));
    let (named, predicted): (BTreeSet<_>, BTreeSet<_>) = (submission.instances().collect(), predicted.collect());
    let lacks_failures = omits_failures && predicted.is_empty();
    let found = |id: &&str| AttemptFiles { lacks_failures, ..example.submitted_beside(id, file, Some(submission)) };
    named.union(&predicted).map(found).collect()
}

//! What tells a trial from the others in its job, where its model or its task's name does not; and the terms that they share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use testsift_grade::agent::{Condition, Summary};

use super::agent::{LOCK, terms_of_job};
use super::record::{CONFIG, Origin, Record, instance_of};
use crate::folders::{Folders, Listing};

/// The agents that each model has in a job, and the places that each task's name comes from.
#[derive(Debug, Default)]
pub(crate) struct Job {
    agents: BTreeMap<String, BTreeSet<String>>,
    origins: BTreeMap<String, BTreeSet<Origin>>,
    /// The job's terms, if it records any.
    summary: Option<Arc<Summary>>,
    /// The same with a task's digest, by the task's name. Before Harbor gave each trial a lock, only the job had that.
    locked: BTreeMap<String, Option<Arc<Summary>>>,
}

impl Job {
    /// Reads every trial in `job`, so that one gets the same labels whether or not the others are ingested.
    pub(super) fn read(job: &Listing, folders: &Folders<'_>) -> Self {
        let mut all = Self::default();
        let [config, lock] = [CONFIG, LOCK].map(|name| job.json(name, &mut Vec::new()));
        let summary = Summary { conditions: terms_of_job(&config, &lock), ..Summary::default() };
        for task in lock["trials"].as_array().into_iter().flatten().map(|trial| &trial["task"]) {
            let Some((name, digest)) = task["name"].as_str().zip(task["digest"].as_str()) else { continue };
            let mut own = summary.clone();
            own.conditions.insert(Condition::TaskDigest, digest.to_owned());
            let known = all.locked.entry(instance_of(name).to_owned()).or_insert_with(|| Some(Arc::new(own.clone())));
            // Two datasets may each have a task of this name.
            known.take_if(|known| **known != own);
        }
        all.summary = (!summary.conditions.is_empty()).then(|| Arc::new(summary));
        let names = job.folders.iter().filter_map(|name| name.to_str()).filter(|name| name.contains("__"));
        for trial in names.filter_map(|name| folders.below(job, name)) {
            let record = Record::read(&trial).0;
            if let Some((model, agent)) = record.model().zip(record.agent()) {
                all.agents.entry(model.to_owned()).or_default().insert(agent.to_owned());
            }
            if let Some((task, origin)) = record.task().zip(record.origin()) {
                all.origins.entry(task.to_owned()).or_default().insert(origin);
            }
        }
        all
    }

    pub(super) fn summary_of(&self, record: &Record) -> Option<Arc<Summary>> {
        let names = [record.task(), record.setting("/task/path").map(instance_of)];
        names.into_iter().find_map(|name| self.locked.get(name?)?.clone()).or_else(|| self.summary.clone())
    }

    /// `terminus-2__acme/model-1`, as Harbor has it, where the job tries that model under several agents.
    pub(super) fn model_of(&self, record: &Record) -> Option<String> {
        let (model, agent) = record.model().zip(record.agent())?;
        (self.agents.get(model)?.len() > 1).then(|| format!("{agent}__{model}"))
    }

    /// `north/cart`, where the job has another task called `cart`.
    pub(super) fn instance_of(&self, record: &Record) -> Option<String> {
        let (task, own) = record.task().zip(record.origin())?;
        let others = self.origins.get(task)?;
        let by_owner = own.owner.as_ref().filter(|_| others.iter().any(|other| other.owner != own.owner));
        let by_dataset = own.dataset.as_ref().filter(|_| others.iter().any(|other| other.dataset != own.dataset));
        Some(format!("{}/{task}", by_owner.or(by_dataset)?))
    }
}

//! Logs and datasets into a store.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use testsift_store::{Columns, Ingest, Ingested, Phase, Progress, Shard, Template};

use crate::errors::from_store;
use crate::interrupt::{Stopping, interruptible};

/// `testsift._job.Job`.
#[derive(FromPyObject)]
pub(crate) struct Job {
    store: String,
    paths: Vec<PathBuf>,
    datasets: Vec<String>,
    split: Option<String>,
    replace: bool,
    predictions: Vec<PathBuf>,
    run: Option<String>,
    instance: Option<String>,
    phase: Option<String>,
    layout: Option<String>,
    columns: HashMap<String, String>,
    rules: Option<PathBuf>,
    grammars: Vec<PathBuf>,
    jobs: Option<NonZeroUsize>,
    shard: Option<String>,
    max_log_size: Option<u64>,
    repair: bool,
}

fn columns(mut names: HashMap<String, String>) -> Option<Columns> {
    Some(Columns {
        log: names.remove("log")?,
        instance: names.remove("instance"),
        patch: names.remove("patch"),
        run: names.remove("run"),
        model: names.remove("model"),
        reward: names.remove("reward"),
    })
}

/// The fields of `testsift.Ingested`, after its store.
#[pyfunction]
pub(crate) fn ingest(py: Python<'_>, job: Job) -> PyResult<Bound<'_, PyAny>> {
    let ingest = Ingest {
        paths: job.paths,
        predictions: job.predictions,
        datasets: job.datasets,
        split: job.split,
        replace: job.replace,
        run: job.run,
        instance: job.instance,
        rules: job.rules,
        grammars: job.grammars,
        jobs: job.jobs,
        repair: job.repair,
        max_log_size: job.max_log_size.unwrap_or(testsift_store::MAX_LOG_SIZE),
        phase: job.phase.map(|name| name.parse::<Phase>()).transpose().map_err(PyValueError::new_err)?,
        shard: job.shard.map(|text| text.parse::<Shard>()).transpose().map_err(PyValueError::new_err)?,
        layout: job.layout.map(|text| text.parse::<Template>()).transpose().map_err(PyValueError::new_err)?,
        columns: columns(job.columns),
    };

    let progress = Arc::new(Progress::default());
    let watched = Arc::clone(&progress);
    let work = move || {
        let Ingested {
            added,
            replaced,
            unchanged,
            regraded,
            unreadable,
            mut passed_over,
            beside_harness,
            mut warnings,
            advice,
            ..
        } = ingest.run(&job.store, &progress)?;
        warnings.extend(advice);
        passed_over.extend(beside_harness);
        let unreadable: Vec<_> = unreadable.into_iter().map(|file| (file.path, file.reason)).collect();
        Ok((added, replaced, unchanged, regraded, unreadable, passed_over, warnings))
    };
    let stop = move || {
        watched.cancel();
        // While logs are still being found there is nothing to commit.
        if watched.total() == 0 { Stopping::Leave } else { Stopping::Wait }
    };
    Ok(interruptible(py, work, stop)?.map_err(from_store)?.into_pyobject(py)?.into_any())
}

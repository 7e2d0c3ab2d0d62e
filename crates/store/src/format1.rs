//! Reads a store of format 1, as 0.1.0 wrote it, as if it had a manifest.
//!
//! Its segments are `segments/<id>.<table>.parquet`, committed by their `attempts` file, and of several versions of
//! an attempt the one read last is live. Its catalog is the highest `catalog/<generation>.json`. Migration commits
//! this manifest, and then moves the segments like any others, so a kill at any point loses nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use arrow::array::Int64Array;
use foldhash::HashMap;
use serde::Deserialize;
use testsift_source::{Attempt, Labels, Published};

use crate::catalog::{Catalog, DatasetInfo, Setting, StoredDataset};
use crate::error::{Result, StoreError};
use crate::id::{AttemptId, FileId};
use crate::inputs::Input;
use crate::manifest::{Basis, Bounds, Layer, Manifest, Rows, Segment, StoredFile, rows_of};
use crate::objects::Objects;
use crate::table_reader::TableReader;

pub(crate) const SEGMENTS: &str = "segments";
pub(crate) const CATALOG: &str = "catalog";
pub(crate) const TEXTS: &str = "texts";
const ATTEMPTS: &str = "attempts";

/// One stored version of an attempt. They sort by which is newer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    read_at: i64,
    generation: i64,
    segment: usize,
    row: u32,
    removed: bool,
}

/// The store as a manifest. `on_damage` decides whether a damaged file is an error, or is left out.
pub(crate) fn read(objects: &Objects, on_damage: &mut dyn FnMut(StoreError) -> Result<()>) -> Result<Manifest> {
    let mut skip = |error: StoreError| if error.is_damage() { on_damage(error) } else { Err(error) };
    let catalog = catalog(objects).or_else(|error| skip(error).map(|()| Catalog::default()))?;
    let mut manifest = Manifest { catalog, ..Manifest::default() };

    let mut sizes = BTreeMap::<FileId, BTreeMap<String, u64>>::new();
    for file in objects.list(&objects.path(SEGMENTS))? {
        if let Some((id, table)) = FileId::of(file.location.as_ref()) {
            sizes.entry(id).or_default().insert(table.to_owned(), file.size);
        }
    }
    let mut newest = HashMap::<AttemptId, Version>::default();
    for (id, sizes) in sizes.iter().filter(|(_, sizes)| sizes.contains_key(ATTEMPTS)) {
        match segment(objects, *id, sizes, manifest.segments.len()) {
            Ok((segment, versions)) => {
                for (id, version) in versions {
                    newest.entry(id).and_modify(|best| *best = version.max(*best)).or_insert(version);
                }
                manifest.segments.push(segment);
            }
            Err(error) => skip(error)?,
        }
    }
    for Version { segment, row, .. } in newest.into_values().filter(|version| !version.removed) {
        manifest.segments[segment].live.insert(row..row + 1);
    }
    for Segment { live, layers, .. } in &mut manifest.segments {
        layers.iter_mut().for_each(|layer| layer.live = live.clone());
    }
    manifest.tidy(&Manifest::default());
    Ok(manifest)
}

fn catalog(objects: &Objects) -> Result<Catalog> {
    #[derive(Deserialize)]
    struct Generation {
        datasets: Vec<DatasetInfo>,
        rules: Option<Setting>,
        grammars: BTreeMap<String, Setting>,
        stem: String,
        sizes: BTreeMap<String, u64>,
    }
    let files = objects.list(&objects.path(CATALOG))?;
    let numbers = files.iter().filter_map(|file| file.location.filename()?.strip_suffix(".json")?.parse::<u64>().ok());
    let Some(path) = numbers.max().map(|number| format!("{CATALOG}/{number:08}.json")) else {
        return Ok(Catalog::default());
    };
    let Generation { datasets, rules, grammars, stem, sizes } =
        serde_json::from_slice(&objects.get(&objects.path(&path))?)
            .map_err(|error| StoreError::damaged(objects, &path, error))?;
    let file = |table: &str| StoredFile {
        path: format!("{CATALOG}/{stem}.{table}.parquet"),
        size: sizes.get(table).copied().unwrap_or(0),
        digest: None,
    };
    let datasets = datasets.into_iter().zip(0..).map(|(info, number)| StoredDataset {
        info,
        rows: file("rows"),
        lists: file("expected"),
        duplicates: Rows::new(),
        number_in_format_1: Some(number),
    });
    let datasets: Vec<_> = datasets.collect();
    Ok(Catalog {
        tasks: (!datasets.is_empty()).then(|| file("tasks")),
        datasets,
        rules,
        grammars,
        ..Catalog::default()
    })
}

/// The segment with nothing live yet, and its versions. `index` is its place among the others.
fn segment(
    objects: &Objects,
    id: FileId,
    sizes: &BTreeMap<String, u64>,
    index: usize,
) -> Result<(Segment, Vec<(AttemptId, Version)>)> {
    let file = |table: &str, digest: Option<&str>| StoredFile {
        path: format!("{SEGMENTS}/{id}.{table}.parquet"),
        size: sizes.get(table).copied().unwrap_or(0),
        digest: digest.map(str::to_owned),
    };
    let (attempts, mut versions) = (TableReader::open(objects, &file(ATTEMPTS, None))?, Vec::new());
    attempts.scan(&["slot", "attempt_id", "read_at", "generation", "removed"], |batch| {
        let long = |name| batch.column::<Int64Array>(name);
        let (slot, read_at, generation) = (long("slot")?, long("read_at")?, long("generation")?);
        let (attempt_id, removed) = (batch.text("attempt_id")?, batch.flag("removed")?);
        for at in batch.rows() {
            let version = Version {
                read_at: read_at.value(at),
                generation: generation.value(at),
                segment: index,
                row: id.row(slot.value(at)),
                removed: removed(at) == Some(true),
            };
            versions.push((attempt_id(at).unwrap_or_default().parse().map_err(|why| attempts.damaged(why))?, version));
        }
        Ok(())
    })?;
    let file = |table: &str| file(table, attempts.annotation(table));
    let files = [ATTEMPTS, "results", "failures", "checks"].map(|table| (table.to_owned(), file(table))).into();
    let written = rows_of(versions.iter().map(|(_, version)| version.row));
    let segment = Segment {
        id,
        inputs: file(TEXTS),
        index: Some(file(ATTEMPTS)),
        is_format_1: true,
        rows: versions.len() as u32,
        live: Rows::new(),
        bounds: Bounds::default(),
        layers: vec![Layer {
            id,
            basis: Basis::default(),
            files,
            written,
            live: Rows::new(),
            covered_runs: Default::default(),
        }],
    };
    Ok((segment, versions))
}

/// A segment's attempts by row, without their parts.
pub(crate) fn inputs(objects: &Objects, segment: &Segment) -> Result<BTreeMap<u32, Input>> {
    let lost = || StoreError::damaged(objects, &segment.inputs.path, "the file that names its logs is lost");
    let file = TableReader::open(objects, segment.index.as_ref().ok_or_else(lost)?)?;
    #[rustfmt::skip]
    let columns = [
        "slot", "attempt_id", "path", "run", "model", "instance_id", "declared_phase", "has_test_output", "problem",
        "read_at", "published_resolved",
    ];
    let mut inputs = BTreeMap::new();
    file.scan(&columns, |batch| {
        let (slot, read_at) = (batch.column::<Int64Array>("slot")?, batch.column::<Int64Array>("read_at")?);
        let (id, path, problem) = (batch.text("attempt_id")?, batch.text("path")?, batch.text("problem")?);
        let (run, model) = (batch.text("run")?, batch.text("model")?);
        let (instance_id, phase) = (batch.text("instance_id")?, batch.text("declared_phase")?);
        let (has_test_output, resolved) = (batch.flag("has_test_output")?, batch.flag("published_resolved")?);
        for at in batch.rows() {
            let labels = Labels {
                run: run(at).unwrap_or_default().into(),
                model: model(at).map(Arc::from),
                instance_id: instance_id(at).map(Arc::from),
                phase: phase(at).and_then(|phase| phase.parse().ok()),
            };
            let path = path(at).unwrap_or_default();
            let name = name_of(path);
            let input = Input {
                id: id(at).unwrap_or_default().parse().map_err(|error| file.damaged(error))?,
                // Format 1 does not say which labels the user gave, so all that could be are kept as the user's.
                own_labels: Labels { model: labels.model.clone(), ..Labels::default() },
                location: Input::location_of(&Path::new(path).with_file_name(name)),
                name: name.to_owned(),
                read_at: read_at.value(at),
                attempt: Attempt {
                    path: path.to_owned(),
                    layout: layout_of(name, &labels).map(Into::into),
                    labels,
                    published: Published { resolved: resolved(at), ..Published::default() },
                    has_test_output: has_test_output(at) == Some(true),
                    problem: problem(at).map(str::to_owned),
                    ..Attempt::default()
                },
                ..Input::default()
            };
            inputs.insert(segment.id.row(slot.value(at)), input);
        }
        Ok(())
    })?;
    Ok(inputs)
}

/// What 0.1.0 knew a log by, in its folder.
fn name_of(path: &str) -> &str {
    let name = Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let plain = [".gz", ".zst", ".zstd", ".xz", ".bz2"].iter().find_map(|ending| name.strip_suffix(ending));
    match plain.unwrap_or(name) {
        "run_instance.log" => "test_output.txt",
        plain => plain,
    }
}

/// Which of 0.1.0's layouts found it.
fn layout_of(name: &str, labels: &Labels) -> Option<&'static str> {
    match (name, labels.model.as_deref()) {
        ("test_output_pre_gold.txt", _) => Some("swe-smith"),
        ("test_output.txt", Some("baseline")) if labels.phase.is_some() => Some("swe-smith"),
        ("test_output.txt", _) => Some("swebench"),
        _ => name.ends_with(".eval.log").then_some("swebench-flat"),
    }
}

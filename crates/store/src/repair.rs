//! Recovers a store from damaged or missing files.
//!
//! It only takes them out of the manifest. The ingest that it is part of then derives again whatever is lacking.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::error::Result;
use crate::id::{AttemptId, FileId};
use crate::inputs::{self, Input};
use crate::manifest::{Manifest, Segment, StoredFile, count, rows_of};
use crate::objects::Objects;
use crate::{Store, commit, format1};

/// Where files are put that hold logs and cannot be used.
const FOLDER: &str = "damaged";

/// What was read, or none if its file is damaged.
fn unless_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.is_damage() => Ok(None),
        read => read.map(Some),
    }
}

/// Checks every file, and returns what was done, for the user.
pub(crate) fn repair(store: &Store) -> Result<Vec<String>> {
    let (objects, mut notes) = (&store.objects, Vec::new());
    let manifest = repair_commits(store, &mut notes)?;

    let of_segments = manifest.segments.iter().flat_map(|segment| [&segment.inputs].into_iter().chain(&segment.index));
    let files =
        of_segments.chain(manifest.layers().flat_map(|layer| layer.files.values())).chain(manifest.catalog.files());
    let checked =
        files.par_bridge().map(|file| Ok(unless_damaged(file.read(objects))?.is_none().then_some(&file.path)));
    let mut spoilt: Vec<_> = checked.filter_map(Result::transpose).collect::<Result<_>>()?;
    spoilt.sort();
    spoilt.dedup();
    let is_spoilt = |file: &StoredFile| spoilt.binary_search(&&file.path).is_ok();
    let locate = |path: &str| objects.locate(&objects.path(path));

    let mut lost = Vec::new();
    for segment in manifest.segments.iter().filter(|segment| is_spoilt(&segment.inputs)) {
        let (file, held) = (&segment.inputs.path, describe(objects, segment));
        notes.push(format!(
            "`{}` is damaged or missing, and with it the logs of {held}; ingest them again",
            locate(file)
        ));
        set_aside(objects, file)?;
        lost.push(file);
    }
    for dataset in
        manifest.catalog.datasets.iter().filter(|dataset| is_spoilt(&dataset.rows) || is_spoilt(&dataset.lists))
    {
        let source = &dataset.info.source;
        notes.push(format!(
            "the stored copy of `{source}` was damaged and has been dropped; add it again with --dataset"
        ));
        lost.extend([&dataset.rows.path, &dataset.lists.path]);
    }
    let rebuilt = spoilt.iter().filter(|path| !lost.contains(path));
    notes.extend(rebuilt.map(|path| format!("`{}` was damaged or missing, and has been made again", locate(path))));

    let manifest = store.commit(|manifest| {
        if manifest.segments.iter().any(|segment| is_spoilt(&segment.inputs)) {
            manifest.archives.clear();
        }
        manifest.segments.retain(|segment| !is_spoilt(&segment.inputs));
        for segment in &mut manifest.segments {
            segment.index.take_if(|index| is_spoilt(index));
            segment.layers.retain(|layer| !layer.files.values().any(is_spoilt));
        }
        let catalog = &mut manifest.catalog;
        if catalog.files().any(is_spoilt) {
            catalog.datasets.retain(|dataset| !is_spoilt(&dataset.rows) && !is_spoilt(&dataset.lists));
            catalog.tasks = None;
            catalog.gold_files = None;
        }
        Ok(())
    })?;
    adopt_strays(store, &manifest, &mut notes)?;
    Ok(notes)
}

/// Makes sure that the latest commit is whole twice over, going back to an earlier one if it must.
fn repair_commits(store: &Store, notes: &mut Vec<String>) -> Result<Manifest> {
    let objects = &store.objects;
    let numbers = commit::numbers(objects)?;
    let latest = numbers.last().copied().unwrap_or(0);
    let mut spoilt = Vec::new();
    for path in commit::paths(latest).into_iter().filter(|_| latest > 0) {
        if unless_damaged(commit::read_file(objects, &path))?.is_none() {
            spoilt.push(objects.locate(&objects.path(&path)));
        }
    }
    let mut manifest = match unless_damaged(store.manifest())? {
        Some(manifest) if spoilt.is_empty() => return Ok(manifest),
        Some(manifest) => {
            notes.extend(spoilt.iter().map(|file| format!("`{file}` was damaged or missing, and has been made again")));
            manifest
        }
        None if latest == 0 && objects.list(&objects.path(inputs::FOLDER))?.is_empty() => {
            format1::read(objects, &mut |error| {
                notes.push(format!("{}; what it held is left out, so ingest that again", error.damage()));
                Ok(())
            })?
        }
        None => {
            notes.push(
                "the store's last commit is lost; the logs are taken back, but check `testsift grade` for runs that \
                 you had removed, and give the latest datasets, rules and grammars again"
                    .to_owned(),
            );
            let earlier = numbers.iter().rev().map(|&number| unless_damaged(commit::read(objects, number)));
            earlier.filter_map(Result::transpose).next().transpose()?.unwrap_or_default()
        }
    };
    manifest.number = latest + 1;
    store.mark_format()?;
    commit::write(objects, &manifest)?;
    store.manifest()
}

fn attempts(count: usize) -> String {
    format!("{count} attempt{}", if count == 1 { "" } else { "s" })
}

/// What a segment holds: by run, if its index can tell.
fn describe(objects: &Objects, segment: &Segment) -> String {
    let mut runs = BTreeMap::<_, usize>::new();
    match segment.look_up(objects, |_, _| true, |_, input| *runs.entry(input.attempt.labels.run).or_default() += 1) {
        Ok(()) => {
            runs.iter().map(|(run, &count)| format!("{} of `{run}`", attempts(count))).collect::<Vec<_>>().join(", ")
        }
        Err(_) => attempts(count(&segment.live)),
    }
}

fn set_aside(objects: &Objects, path: &str) -> Result<()> {
    let (from, name) = (objects.path(path), path.rsplit('/').next().unwrap_or(path));
    if let Some(bytes) = unless_damaged(objects.get(&from).map_err(Into::into))? {
        objects.replace(&objects.path(&format!("{FOLDER}/{name}")), bytes)?;
    }
    objects.delete(&from)
}

/// Takes back the logs that no commit names: a killed ingest leaves such files, and so does a lost commit.
fn adopt_strays(store: &Store, manifest: &Manifest, notes: &mut Vec<String>) -> Result<()> {
    let objects = &store.objects;
    for folder in [inputs::FOLDER, format1::SEGMENTS] {
        for file in objects.list(&objects.path(folder))? {
            let Some((id, inputs::PARTS | format1::TEXTS)) = FileId::of(file.location.as_ref()) else { continue };
            if manifest.knows(id) {
                continue;
            }
            let name = objects.locate(&file.location);
            let recovered = unless_damaged(Segment::recover(objects, id, objects.get(&file.location)?))?;
            let Some((segment, inputs)) = recovered.filter(|_| folder == inputs::FOLDER) else {
                set_aside(objects, &format!("{folder}/{}", file.location.filename().unwrap_or_default()))?;
                notes.push(format!(
                    "the logs in `{name}` cannot be told apart, so it is now in `{FOLDER}`; ingest them again"
                ));
                continue;
            };
            let after = store.commit(|manifest| adopt(objects, manifest, &segment, &inputs))?;
            let adopted = after.segments.iter().filter(|live| live.id == id).map(|live| count(&live.live));
            notes.extend(
                adopted.map(|count| format!("took back {} from `{name}`, which no commit named", attempts(count))),
            );
        }
    }
    Ok(())
}

/// Of two versions of an attempt, the one that was read last is live.
fn adopt(objects: &Objects, manifest: &mut Manifest, stray: &Segment, inputs: &[Input]) -> Result<()> {
    if manifest.knows(stray.id) {
        return Ok(());
    }
    let rows: HashMap<AttemptId, (u32, i64)> =
        (0..).zip(inputs).map(|(row, input)| (input.id, (row, input.read_at))).collect();
    let mut stray = stray.clone();
    for segment in &mut manifest.segments {
        let mut older = Vec::new();
        let compare = |row, stored: Input| match rows.get(&stored.id) {
            Some(&(_, read_at)) if read_at > stored.read_at => older.push(row),
            other => stray.kill(&rows_of(other.map(|&(row, _)| row))),
        };
        segment.look_up(objects, |_, keys| rows.contains_key(&keys.id), compare)?;
        segment.kill(&rows_of(older));
    }
    manifest.segments.push(stray);
    Ok(())
}

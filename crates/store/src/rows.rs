//! Which stored attempt each row of a file of rollouts is.
//!
//! A row is known by what it holds, since its number changes when rows are removed, added or sorted. Each stored row of
//! the file is matched with at most one found row, so equal rows stay the separate attempts that they are. A row that
//! is matched takes the stored one's location, and from there on is treated as any file that is found in its old place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use testsift_source::{AttemptFiles, Budget, Labels, Parts, Published, RowLabels, RowPlace, digest64, is_remnant};

use crate::Ingest;
use crate::error::Result;
use crate::inputs::{Input, labels_key};
use crate::manifest::{Bounds, Manifest, Segment};
use crate::objects::Objects;

/// What tells a row from the others in its file.
#[derive(Clone, Copy)]
struct Row {
    number: usize,
    labels: i64,
    /// Its run, model and instance, where a column gives them.
    named: [Option<i64>; 3],
    /// Its step and its group, likewise.
    in_training: [Option<i64>; 2],
    log: Option<i64>,
    patch: Option<i64>,
    outcome: (Option<u64>, Option<bool>),
}

struct StoredRow<'a> {
    row: Row,
    location: i64,
    read_at: i64,
    segment: &'a Segment,
    slot: u32,
}

/// Where a found row is filed.
pub(crate) struct Filed<'a> {
    pub(crate) found: &'a AttemptFiles,
    pub(crate) location: i64,
    /// What stands in for its path: `/data/rl.jsonl#<digest>.<how many equal rows came before>`.
    pub(crate) place: PathBuf,
}

/// Rows that agree on such a key are one attempt, if the test beside it holds too.
type Likeness = (fn(&Row) -> Option<i64>, fn(&Row, &Row) -> bool);

/// From the surest to the least sure.
const LIKENESSES: [Likeness; 7] = [
    (|row| Some(key(row, [row.log, row.patch, Some(row.number as i64)])), |a, b| a.outcome == b.outcome),
    (
        |row| Some(key(row, [row.log, row.patch, row.outcome.0.map(u64::cast_signed), row.outcome.1.map(i64::from)])),
        |_, _| true,
    ),
    // It was scored again.
    (|row| Some(key(row, [Some(row.log?), row.patch])), |_, _| true),
    // Its patch was dropped, or its column is now named.
    (|row| Some(key(row, [Some(row.log?)])), |a, b| a.patch.is_none() || b.patch.is_none()),
    // Its patch was evaluated again, or its log was damaged.
    (|row| Some(key(row, [Some(row.patch?)])), |_, _| true),
    // Its log was dropped, or has arrived.
    (
        |row| Some(key(row, [])),
        |a, b| {
            let is_scored_alike = a.outcome == b.outcome || [a, b].iter().any(|row| row.outcome == (None, None));
            (a.log.is_none() || b.log.is_none()) && (a.patch.is_none() || b.patch.is_none()) && is_scored_alike
        },
    ),
    // The column of one of its labels is now named.
    (
        |row| Some(digest([Some(row.log?), Some(row.number as i64)])),
        |a, b| {
            let mut pairs = a.named.into_iter().zip(b.named).chain([(a.patch, b.patch)]);
            pairs.all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a == b))
        },
    ),
];

fn digest(fields: impl IntoIterator<Item = Option<i64>>) -> i64 {
    let bytes: Vec<_> = fields.into_iter().map(|field| field.unwrap_or(-1).to_le_bytes()).collect();
    digest64([bytes.as_flattened()])
}

/// A digest of a row's labels and of these fields.
fn key<const N: usize>(row: &Row, fields: [Option<i64>; N]) -> i64 {
    digest(fields.into_iter().chain([Some(row.labels)]))
}

impl Row {
    fn new(
        place: &RowPlace,
        (labels, others): (&Labels, &RowLabels),
        [log, patch]: [Option<i64>; 2],
        published: Published,
    ) -> Self {
        Self {
            number: place.number,
            labels: labels_key(labels),
            named: [
                Some(&labels.run).filter(|run| ***run != *place.stem()),
                labels.model.as_ref(),
                labels.instance_id.as_ref(),
            ]
            .map(|label| Some(digest64([label?.as_bytes()]))),
            in_training: others.place_in_training(),
            log,
            patch: patch.filter(|&patch| patch != digest64([&b""[..]])),
            outcome: (published.reward.map(f64::to_bits), published.resolved),
        }
    }

    /// Whether the two are of different steps or groups. A trainer may write each step over the last one's file.
    fn is_apart_from(&self, other: &Self) -> bool {
        self.in_training.into_iter().zip(other.in_training).any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a != b))
    }
}

/// Files each of `rows`, which come with the bounds of their paths.
pub(crate) fn file<'a>(
    objects: &Objects,
    manifest: &Manifest,
    options: &Ingest,
    rows: &[&'a AttemptFiles],
    bounds: &Bounds,
) -> Result<Vec<Filed<'a>>> {
    // A file and its compressed copy are each matched with the same stored rows.
    let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (found, (place, digests, published)) in rows.iter().filter_map(|&found| Some((found, found.row()?))) {
        let row = Row::new(&place, (found.own_labels(), &found.row_labels()), digests, published);
        files.entry((place.plain_file(), place.file)).or_default().insert(row.number, (found, row));
    }
    let wanted: HashSet<_> = files.keys().map(|(plain, _)| plain).collect();
    let segments = manifest.segments.par_iter().filter(|segment| segment.bounds.folders.overlaps(&bounds.folders));
    let read = segments.map(|segment| {
        let mut rows = Vec::new();
        let visit = |slot, input: Input| {
            let Some(place) = input.attempt.row() else { return };
            let has_its_run = options.run.as_deref().is_none_or(|run| *input.attempt.labels.run == *run);
            if let Some(&file) = wanted.get(&place.plain_file()).filter(|_| has_its_run) {
                let digests = [input.digest(Parts::LOG), input.digest(Parts::PATCH).filter(|_| !input.patch_is_given)];
                let row =
                    Row::new(&place, (&input.own_labels, &input.attempt.row_labels), digests, input.attempt.published);
                rows.push((file, StoredRow { row, location: input.location, read_at: input.read_at, segment, slot }));
            }
        };
        segment.look_up(objects, |_, _| true, visit).map(|()| rows)
    });
    let mut stored = HashMap::<_, Vec<_>>::default();
    for (file, row) in read.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        stored.entry(file).or_default().push(row);
    }
    stored.values_mut().for_each(|rows| rows.sort_by_key(|stored| (stored.row.number, -stored.read_at)));

    let mut filed = Vec::with_capacity(rows.len());
    for ((plain, _), rows) in &files {
        let (rows, stored) = (Vec::from_iter(rows.values().copied()), stored.get(plain).map_or(&[][..], Vec::as_slice));
        let locations = matched(objects, options, &rows, stored)?;
        let (taken, mut equals) = (HashSet::from_iter(stored.iter().map(|it| it.location)), HashMap::default());
        for ((found, row), location) in rows.into_iter().zip(locations) {
            let content = digest([Some(row.labels), row.log, row.patch]);
            let before: &mut usize = equals.entry(content).or_default();
            let place = loop {
                let place = PathBuf::from(format!("{plain}#{content:016x}.{before}"));
                *before += 1;
                if location.is_some() || !taken.contains(&Input::location_of(&place)) {
                    break place;
                }
            };
            filed.push(Filed { found, location: location.unwrap_or_else(|| Input::location_of(&place)), place });
        }
    }
    Ok(filed)
}

/// For each of one file's rows, the location of the stored row that it is.
fn matched(
    objects: &Objects,
    options: &Ingest,
    rows: &[(&AttemptFiles, Row)],
    stored: &[StoredRow<'_>],
) -> Result<Vec<Option<i64>>> {
    let (mut locations, mut claimed) = (vec![None; rows.len()], HashSet::default());
    for (key, agree) in LIKENESSES {
        let mut free = HashMap::<_, Vec<_>>::default();
        for stored in stored.iter().rev().filter(|stored| !claimed.contains(&stored.location)) {
            if let Some(key) = key(&stored.row) {
                free.entry(key).or_default().push(stored);
            }
        }
        for ((_, row), location) in rows.iter().zip(&mut locations).filter(|(_, location)| location.is_none()) {
            let Some(alike) = key(row).and_then(|key| free.get_mut(&key)) else { continue };
            let is_it = |stored: &&StoredRow<'_>| {
                !claimed.contains(&stored.location) && !row.is_apart_from(&stored.row) && agree(row, &stored.row)
            };
            *location = alike.iter().rposition(is_it).map(|at| alike.remove(at).location);
            claimed.extend(*location);
        }
    }

    // Only its bytes can show that a log with no patch beside it was cut short.
    let free = stored.iter().rev().filter(|stored| !claimed.contains(&stored.location));
    let free: HashMap<_, _> = free.map(|stored| ((stored.row.number, stored.row.labels), stored)).collect();
    let budget = Budget::new(options.max_log_size);
    for ((found, row), location) in rows.iter().zip(&mut locations).filter(|(_, location)| location.is_none()) {
        let Some(stored) =
            free.get(&(row.number, row.labels)).filter(|it| it.row.patch == row.patch && !row.is_apart_from(&it.row))
        else {
            continue;
        };
        let (now, before) =
            (found.read(&mut budget.claim(), &drop).0.parts, stored.segment.parts(objects, stored.slot)?);
        let logs = now.get(Parts::LOG).zip(before.get(Parts::LOG));
        if logs.is_some_and(|(now, before)| is_remnant(Parts::LOG, now, before) || is_remnant(Parts::LOG, before, now))
        {
            *location = claimed.insert(stored.location).then_some(stored.location);
        }
    }
    Ok(locations)
}
